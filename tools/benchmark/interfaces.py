"""Runs one job through the command line, C or Python, and returns the seconds that it took."""

import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from networks import Network

import approxnn

#: Samples and baselines would never meet the default.
SEGMENT_WIDTH = 1e-2


@dataclass(frozen=True)
class Job:
    command: str
    method: str

    def queries(self, network: Network, count: int) -> torch.Tensor:
        if self.command != "segment":
            return network.points(count)
        start, end = network.points(2 * count).view(count, 2, *network.shape).unbind(1)
        return torch.stack([start, start.lerp(end, 0.25)], 1)

    def arguments(self, network: Network, queries: Any) -> dict[str, Any]:
        """By the names that the command line and Python share. The first holds the queries."""
        if self.command == "eval":
            return {"input": queries}
        if self.command == "segment":
            width = SEGMENT_WIDTH if self.method == "sampling" else 1e-6
            refining = {"width": width} if self.method in ("auto", "exact", "sampling") else {}
            return {"segments": queries, "above": 0, "method": self.method} | refining
        eps = {} if self.command == "radius" else {"eps": network.eps}
        return {"center": queries, **eps, "method": self.method}


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def robustness(network: Network, center: torch.Tensor) -> str:
    """The VNN-LIB property that some point of the region has another label."""
    outputs = network.module(center)[0].tolist()
    label = outputs.index(max(outputs))
    lines = [f"(declare-const Y_{j} Real)" for j in range(len(outputs))]
    for i, x in enumerate(center.flatten().tolist()):
        lines.append(f"(declare-const X_{i} Real)")
        lines.append(f"(assert (and (>= X_{i} {x - network.eps}) (<= X_{i} {x + network.eps})))")
    rivals = " ".join(f"(>= Y_{j} Y_{label})" for j in range(len(outputs)) if j != label)
    return "\n".join([*lines, f"(assert (or {rivals}))"])


class Interfaces:
    def __init__(self, network: Network, programs: Path, folder: Path) -> None:
        self.network, self.programs, self.folder = network, programs, folder
        self.has_stalled = False
        """Whether the last Python call left some answer wider than was asked."""
        model = folder / "model.onnx"
        torch.onnx.export(network.module, (network.points(1),), model, dynamo=False)
        compiler = [programs / "approx-opt", model, "--no-cache", "-o"]
        self.compile_seconds = seconds(lambda: self._run(*compiler, folder / "verifier"))
        self._run(*compiler, folder / "module.so", "--emit=module")
        self.verifier = approxnn.Verifier((folder / "module.so").read_bytes())

    def command_line(self, job: Job, queries: torch.Tensor) -> float:
        """The whole process, from its start to its last line of JSON."""
        file = self._save(job, queries)
        named = job.arguments(self.network, file).items()
        words = [file] if job.command == "verify" else [f"--{k}={v}" for k, v in named]
        return seconds(lambda: self._run(self.folder / "verifier", job.command, *words, "--json"))

    def c(self, job: Job, queries: torch.Tensor) -> float:
        arguments = job.arguments(self.network, None)
        size = arguments.get("width", self.network.eps)
        words = [self.folder / "module.so", job.command, job.method, self._save(job, queries), size]
        return float(subprocess.check_output([self.programs / "benchmark-calls", *map(str, words)]))

    def python(self, job: Job, queries: torch.Tensor) -> float:
        call = getattr(self.verifier, job.command)
        if job.command == "verify":
            file = self._save(job, queries)
            return seconds(lambda: call(file))
        named = job.arguments(self.network, queries.numpy())
        first = [named.pop("input")] if "input" in named else []
        results = []
        taken = seconds(lambda: results.append(call(*first, **named)))
        self.has_stalled = "stalled" in results[0].ending
        return taken

    def _save(self, job: Job, queries: torch.Tensor) -> Path:
        if job.command == "verify":
            (self.folder / "property.vnnlib").write_text(robustness(self.network, queries))
            return self.folder / "property.vnnlib"
        np.save(self.folder / "queries.npy", queries.numpy())
        return self.folder / "queries.npy"

    def _run(self, *words: object) -> None:
        subprocess.run(list(map(str, words)), stdout=subprocess.DEVNULL, check=True)
