"""Shows how time and memory grow at ten times each size, as docs/benchmarks.md explains."""

import argparse
import subprocess
import tempfile
import warnings
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from interfaces import Job, seconds
from networks import dense, network

COLUMNS = "{:<24}{:>10}{:>10}{:>8}{:>8}{:>8}"


@dataclass(frozen=True)
class Size:
    queries: int = 1
    depth: int = 2
    width: int = 100


@dataclass(frozen=True)
class Cost:
    seconds: float
    kilobytes: float


BASE = Size()
LARGER = {
    "queries": replace(BASE, queries=10),
    "depth": replace(BASE, depth=20),
    "width": replace(BASE, width=1000),
}
#: How many queries fill a batch at the base size, and whether each neuron can make a row.
JOBS = {
    Job("eval", "auto"): (100_000, False),
    Job("bounds", "ibp"): (50_000, False),
    Job("bounds", "crown"): (2_000, True),
    Job("segment", "exact"): (2_000, True),
    Job("jacobian", "linear"): (100, True),
}
INPUTS = 100


def cost(*words: object) -> Cost:
    """GNU time measures the memory, since a child of this process would start with PyTorch's."""
    command = ["time", "--format=%M", *map(str, words)]
    with tempfile.TemporaryFile() as messages:
        run = partial(subprocess.run, command, stdout=subprocess.DEVNULL, stderr=messages)
        taken = seconds(partial(run, check=True))
        messages.seek(0)
        return Cost(taken, float(messages.read().split()[-1]))


def work(size: Size, makes_rows: bool) -> float:
    """Multiply-adds of a dense method: a pass for each query, or for each of its neurons."""
    weights = INPUTS * size.width + (size.depth - 1) * size.width**2 + 10 * size.width
    return weights * (size.depth * size.width if makes_rows else 1)


def measure(size: Size, compiler: Path, folder: Path) -> dict[str, tuple[Cost, float]]:
    """Each step's cost, and its work."""
    torch.manual_seed(0)
    made = network((INPUTS,), 1e-3, dense(INPUTS, *[size.width] * size.depth, 10))
    model, verifier, file = folder / "model.onnx", folder / "verifier", folder / "queries.npy"
    torch.onnx.export(made.module, (made.points(1),), model, dynamo=False)
    found = {"compile": (cost(compiler, model, "--no-cache", "-o", verifier), work(size, False))}
    for job, (batch, makes_rows) in JOBS.items():
        np.save(file, job.queries(made, batch * size.queries).numpy())
        words = [f"--{name}={value}" for name, value in job.arguments(made, file).items()]
        whole = cost(verifier, job.command, *words, "--json", "--threads=1")
        found[f"{job.command}/{job.method}"] = whole, size.queries * work(size, makes_rows)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", type=Path, default="build/bin/approx-opt")
    compiler = parser.parse_args().compiler.resolve()
    warnings.showwarning = lambda *_: None
    print(COLUMNS.format("", "seconds", "MB", "work", "time", "memory"))
    with tempfile.TemporaryDirectory() as folder:
        base = measure(BASE, compiler, Path(folder))
        for name, size in LARGER.items():
            for step, (large, amount) in measure(size, compiler, Path(folder)).items():
                small, least = base[step]
                ratios = (
                    amount / least,
                    large.seconds / small.seconds,
                    large.kilobytes / small.kilobytes,
                )
                cells = [f"{large.seconds:.2f}", f"{large.kilobytes / 1024:.0f}"]
                print(COLUMNS.format(f"{name}/{step}", *cells, *(f"{x:.1f}x" for x in ratios)))


if __name__ == "__main__":
    main()
