"""Engines that round as badly as deployed arithmetic allows, and a check of whole models.

As a command, it compiles each model with --arithmetic=deployed, and requires that the bounds at
random points hold the outputs of those engines, of onnxruntime with all its optimisations, and of
PyTorch if it is installed.
"""

import argparse
import importlib.util
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun
from onnx.reference.ops.op_conv import Conv as ReferenceConv
from opinions import run_session

torch = importlib.import_module("torch") if importlib.util.find_spec("torch") else None

#: Of the terms that are left, so many are tried as the next.
CHOICES = 32


def worst_sums(terms, sign, fuses=True):
    """Adds up each row of exact products in float32. Each step takes the term that errs most."""
    terms = np.array(terms if fuses else np.float32(terms), float)
    terms = np.take_along_axis(terms, np.argsort(-abs(terms), axis=1), axis=1)
    rows, totals = np.arange(len(terms)), np.zeros(len(terms))
    for done in range(terms.shape[1]):
        exact = totals[:, None] + terms[:, done : done + CHOICES]
        rounded = exact.astype(np.float32)
        choice = (sign * (rounded - exact)).argmax(axis=1)
        totals = rounded[rows, choice].astype(float)
        terms[rows, done + choice] = terms[:, done]
    return totals.astype(np.float32)


def engine_with(multiply):
    """Operators for onnx.reference, from a function that gives a @ b + c for matrices."""

    def product(a, b, c=0):
        if b.ndim != 2 or a.dtype != np.float32:
            return a @ b + c
        rows = a.reshape(-1, len(b))
        shift = np.broadcast_to(np.float32(c), (len(rows), b.shape[1]))
        return multiply(rows, b, shift).reshape(*a.shape[:-1], -1)

    class MatMul(OpRun):
        def _run(self, a, b):
            return (product(a, b),)

    class Gemm(OpRun):
        def _run(self, a, b, c=0, alpha=1, beta=1, transA=0, transB=0, **_):
            return (product(a.T if transA else a, alpha * (b.T if transB else b), beta * c),)

    class Conv(ReferenceConv):
        def _run(self, x, w, b=None, **options):
            if options["group"] != 1:
                return super()._run(x, w, b, **options)
            taps = np.eye(w[0].size, dtype=x.dtype).reshape(-1, *w.shape[1:])
            patches = super()._run(x, taps, None, **options)[0]
            sums = product(
                np.moveaxis(patches, 1, -1), w.reshape(len(w), -1).T, 0 if b is None else b
            )
            return (np.moveaxis(sums, -1, 1),)

    return [MatMul, Gemm, Conv]


def worst_engine(sign, fuses):
    def multiply(a, b, c):
        terms = np.concatenate([a[:, None, :] * b.T.astype(float), c[:, :, None]], axis=2)
        return worst_sums(terms.reshape(c.size, -1), sign, fuses).reshape(c.shape)

    return engine_with(multiply)


def outputs_of_engines(model, feed):
    """Flat, by the engine's name."""
    operators = {
        f"worst {sign:+} {'fused' if fuses else 'plain'}": worst_engine(sign, fuses)
        for sign in (1, -1)
        for fuses in (True, False)
    }
    if torch:
        operators["PyTorch"] = engine_with(
            lambda a, b, c: torch.addmm(*(torch.tensor(x) for x in (c, a, b))).numpy()
        )
    results = {
        name: ReferenceEvaluator(model, new_ops=ops).run(None, feed)
        for name, ops in operators.items()
    }
    results["onnxruntime"] = run_session(model.SerializeToString(), None, feed, optimizes=True)
    return {name: np.concatenate([y.ravel() for y in ys]) for name, ys in results.items()}


def share_used(path, compiler, points):
    """The most that any engine uses of the way from the middle of a bound to its end."""
    model, random, most = onnx.load(path), np.random.default_rng(0), 0.0
    with tempfile.TemporaryDirectory() as folder:
        verifier, center = Path(folder, "verifier"), Path(folder, "x.npy")

        def run(*words):
            done = subprocess.run([verifier, *words, "--json"], check=True, stdout=subprocess.PIPE)
            return json.loads(done.stdout.splitlines()[0])

        options = ["--arithmetic=deployed", "--analyses=bounds", "-o", verifier]
        subprocess.run([compiler, path, *options], check=True)
        inputs = run("info")["inputs"]
        declared = next(x for x in model.graph.input if x.name == inputs[0]["name"])
        kind = onnx.helper.tensor_dtype_to_np_dtype(declared.type.tensor_type.elem_type)
        for _ in range(points):
            feed = {x["name"]: random.uniform(-1, 1, x["shape"]).astype(kind) for x in inputs}
            np.save(center, np.concatenate([x.ravel() for x in feed.values()]))
            outputs = np.array(list(outputs_of_engines(model, feed).values()), float)
            for method in ("ibp", "zonotope", "crown", "alpha-crown"):
                found = run("bounds", "--center", center, "--eps", "0", "--method", method)
                lower, upper = np.array([found["lower"], found["upper"]], float)
                widths = np.maximum(upper - lower, sys.float_info.min)  # A dead neuron has none.
                most = np.max(abs(2 * outputs - lower - upper) / widths, initial=most)
    return most


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--compiler", default="build/bin/approx-opt")
    parser.add_argument("--points", type=int, default=3)
    arguments = parser.parse_args()
    failures = 0
    for path in arguments.models:
        share = share_used(path, arguments.compiler, arguments.points)
        failures += not share <= 1
        print(f"{'ok' if share <= 1 else 'FAILED':7}{share:8.4f}  {path.name}", flush=True)
    return failures


if __name__ == "__main__":
    sys.exit(main())
