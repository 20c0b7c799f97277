#!/usr/bin/env python3
"""Prints what can be measured of the CUDA target without a card: the table in docs/cuda.md.

The networks are seeded stand-ins of the usual sizes, unless --use names others.
"""

import argparse
import fnmatch
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

MEGABYTE = 1e6
#: An H100's multiprocessors and memory.
CARD = {"MULTIPROCESSORS": 132, "MEMORY": 80 << 30}
#: As in Skeletons/Tile.cuh: a stage's multiply-adds are a loop of this many rounds.
ROUNDS_IN_STAGE = 4
DENSE = {"mnist": [784, 256, 256, 256, 256, 10], "acasxu": [5, *[50] * 6, 5]}
DENSE["cifar"] = [3072, 100, 100, 10]


def stand_in(sizes, path):
    rng, nodes, weights = np.random.default_rng(0), [], []
    for at, (inputs, outputs) in enumerate(pairwise(sizes)):
        matrix = rng.normal(0, (2 / inputs) ** 0.5, (inputs, outputs)).astype(np.float32)
        weights.append(numpy_helper.from_array(matrix, f"w{at}"))
        nodes.append(helper.make_node("MatMul", [f"x{at}", f"w{at}"], [f"y{at}"]))
        nodes.append(helper.make_node("Relu", [f"y{at}"], [f"x{at + 1}"]))
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, size])]
        for name, size in (("x0", sizes[0]), (nodes[-1].input[0], sizes[-1]))
    ]
    onnx.save(helper.make_model(helper.make_graph(nodes[:-1], "dense", *ends, weights)), path)
    return path, rng.uniform(-0.5, 0.5, (64, sizes[0])).astype(np.float32)


class Bench:
    def __init__(self, build, folder, given):
        self.build, self.folder = build, folder
        self.models = {name: (Path(model), np.load(points)) for name, model, points in given}
        for name in DENSE.keys() - self.models.keys():
            self.models[name] = stand_in(DENSE[name], folder / f"{name}.onnx")

    def verifier(self, name):
        if not (self.folder / name).exists():
            command = [
                self.build / "bin/approx-opt",
                self.models[name][0],
                "-o",
                self.folder / name,
            ]
            subprocess.run(command, check=True, capture_output=True)
        return self.folder / name

    def points(self, name, *shape):
        given = self.models[name][1]
        rows = given.reshape(len(given), -1)[np.arange(np.prod(shape)) % len(given)]
        np.save(self.folder / "points.npy", rows.reshape(*shape, -1))
        return self.folder / "points.npy"

    def run(self, name, words, libraries, cache, settings):
        environment = {f"APPROX_SIMULATOR_{key}": str(to) for key, to in settings.items()}
        environment |= {"LD_LIBRARY_PATH": ":".join(map(str, libraries)), "XDG_CACHE_HOME": cache}
        command = [self.verifier(name), *map(str, words), "--device", "cuda"]
        return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)

    def trace(self, name, *words, **settings):
        """A list of (event, amount, detail)."""
        path, simulator = self.folder / "trace", self.build / "simulator"
        path.unlink(missing_ok=True)
        done = self.run(name, words, [simulator], simulator / "cache", settings | {"TRACE": path})
        assert done.returncode == 0, done.stderr
        lines = (line.split(" ") for line in path.read_text().splitlines())
        return [(event, int(amount), detail) for event, amount, detail in lines]

    def bounds(self, name, queries, method, eps=0.01):
        region = ["--center", self.points(name, queries), "--eps", eps]
        return ["bounds", *region, "--method", method, "--precision", "f32"]

    def on_idle_card(self, name, queries, method):
        return self.trace(name, *self.bounds(name, queries, method), IDLE=1, **CARD)

    def cold(self, name):
        """The seconds that the real NVRTC takes for CROWN, and the cubins that it leaves."""
        cache = Path(tempfile.mkdtemp(dir=self.folder))
        (cache / "libcuda.so.1").symlink_to(self.build / "simulator/libcuda.so.1")
        libraries = [cache, *self.build.glob("nvrtc/nvidia/*/lib")]
        words = self.bounds(name, 1, "crown")
        self.verifier(name)
        began = time.monotonic()
        done = self.run(name, words, libraries, cache, CARD)
        assert "cuModuleLoadData" in done.stderr, done.stderr  # The simulator cannot load a cubin.
        entries = [entry.read_bytes() for entry in cache.glob("approx/compiled/*")]
        return time.monotonic() - began, [entry[entry.index(b"\x7fELF") :] for entry in entries]


def total(trace, event, detail="*"):
    return sum(n for kind, n, of in trace if kind == event and fnmatch.fnmatch(of, detail))


def crown_launches(bench):
    return total(bench.on_idle_card("mnist", 1, "crown"), "kernel")


def crown_submissions(bench):
    """Of the fifth batch."""
    words = [*bench.bounds("mnist", 5, "crown"), "--threads", 1]
    one = {"IDLE": 1, "MULTIPROCESSORS": 1}
    counts = []
    for batches in (4, 5):
        words[2] = bench.points("mnist", 64 * batches)
        trace = bench.trace("mnist", *words, **one)
        counts.append(Counter(event for event, _, _ in trace))
    more = counts[1] - counts[0]
    return more["submit"] / more["wait"]


def live_share(bench, name, eps):
    trace = bench.trace(name, *bench.bounds(name, 1, "crown", eps), COUNTS=1, OPTIMIZE=2)
    live, dead = (total(trace, event, "*_rows*") for event in ("live", "dead"))
    return 100 * live / (live + dead)


def waits_for_segments(bench):
    """For each batch, which sends its arguments once."""
    trace = bench.trace(
        "acasxu", "segment", "--segments", bench.points("acasxu", 16, 2), "--above", 0
    )
    return total(trace, "wait") / sum(event == "upload" for event, _, _ in trace)


def loops_in(listing):
    """Each loop of a kernel's machine code, as a list of operations."""
    code = [
        (int(at, 16), text) for at, text in re.findall(r"/\*([0-9a-f]{4,})\*/\s+(.*?);", listing)
    ]
    for end, text in code:
        if (jump := re.search(r"BRA.* 0x([0-9a-f]+)", text)) and int(jump[1], 16) < end:
            yield [text for at, text in code if int(jump[1], 16) <= at <= end]


def tile_loop_share(bench):
    """The least among CROWN's products of rows with full tiles."""
    shares = []
    for cubin in bench.cold("mnist")[1]:
        (bench.folder / "unit.cubin").write_bytes(cubin)
        listing = subprocess.check_output(
            ["cuobjdump", "-sass", bench.folder / "unit.cubin"], text=True
        )
        for kernel in re.split(r"Function : (?=\w)", listing):
            loops = [loop for loop in loops_in(kernel) if sum("FFMA" in op for op in loop) >= 128]
            if re.match(r"contract\w*_rows", kernel) and loops:
                inner, stage = sorted(loops, key=len)[:2]
                products = ROUNDS_IN_STAGE * sum("FFMA" in op for op in inner)
                shares.append(100 * products / (len(stage) + (ROUNDS_IN_STAGE - 1) * len(inner)))
    return min(shares)


def measurements(bench):
    """Each is a title, its value, and the range that the tests hold it to."""
    yield "Launches for CROWN on mnist", crown_launches(bench), (1, 25)
    yield (
        "Driver calls that start them, once a batch has come twice",
        crown_submissions(bench),
        (1, 1),
    )
    boxes = bench.on_idle_card("acasxu", 40_000, "crown")
    yield "Launches for 40,000 boxes on acasxu", total(boxes, "kernel"), (1, 20)
    held = max(amount for event, amount, _ in boxes if event == "held")
    yield "Card memory for those, in MB", held / MEGABYTE, (1, 1000)
    alpha = bench.on_idle_card("mnist", 1, "alpha-crown")
    yield "Launches for one alpha-CROWN query on mnist", total(alpha, "kernel"), (1, 930)
    yield (
        "Multiply-adds of rows whose input is not zero, in %: mnist",
        live_share(bench, "mnist", 0.01),
        (60, 100),
    )
    images = bench.on_idle_card("cifar", 8000, "ibp")
    yield "Upload for 8,000 images of 98.3 MB, in MB", total(images, "upload") / MEGABYTE, (98, 99)
    yield "Host waits for each batch of segments", waits_for_segments(bench), (1, 1.1)


def further_measurements(bench):
    yield (
        "Multiply-adds of rows whose input is not zero, in %: cifar",
        live_share(bench, "cifar", 0.035),
    )
    if shutil.which("cuobjdump"):
        yield "Multiply-adds among the tile loop's instructions, in %", tile_loop_share(bench)
    for name in ["mnist", *sorted(bench.models.keys() - DENSE.keys())]:
        yield f"Cold NVRTC for CROWN, in s: {name}", bench.cold(name)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default="build")
    parser.add_argument(
        "--use",
        nargs=3,
        action="append",
        default=[],
        metavar=("NAME", "ONNX", "NPY"),
        help=f"a model and its inputs, for {', '.join(DENSE)} or one more to time NVRTC on",
    )
    parser.add_argument("--check", action="store_true", help="hold the counts to their ranges")
    arguments = parser.parse_args()
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.build.resolve(), Path(folder), arguments.use)
        for title, value, (least, most) in measurements(bench):
            print(f"| {title} | {value:.4g} |", flush=True)
            if arguments.check and not least <= value <= most:
                print(f"FAILED: it should be from {least} to {most}")
                failed += 1
        for title, value in [] if arguments.check else further_measurements(bench):
            print(f"| {title} | {value:.4g} |", flush=True)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
