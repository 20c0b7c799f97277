#!/usr/bin/python3
"""Builds a folder of verifiers and questions for agree.py. The networks are small, and shaped so
that every skeleton meets partial tiles, several tiles, and each kind of term."""

import argparse
import json
import random
import struct
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "Soundness"))

import depth
import edits
import joint_networks
import scalars
from functions import RELU, Function
from generate import Builder, window_edges
from network import Network, Shape, flat
from product import Product, execute

METHODS = ["ibp", "zonotope", "forward", "crown-ibp", "fast-lin", "crown", "alpha-crown"]


def image_network(rng):
    b = Builder(rng, "plain", [RELU])
    small, wide = Shape(3, 3, 9), Shape(3, 3, 49)
    first = b.activate(b.dense(b.begin(flat(5)), small))
    second = b.activate(b.linear(wide, (first, window_edges(small, wide, 2, 1), False)))
    joined = b.linear(
        small, (second, window_edges(wide, small, 3, 1), False), (first, b.same_site(first), True)
    )
    return b.end(b.dense(b.activate(joined), flat(4)))


def residual_network(rng):
    """Smaller, since every method and precision is a program that has to be compiled."""
    b = Builder(rng, "plain", [RELU])
    narrow, wide = Shape(2, 2, 3), Shape(2, 2, 49)
    first = b.activate(b.linear(wide, (b.begin(narrow), window_edges(narrow, wide, 2, 1), False)))
    joined = b.linear(
        wide, (first, window_edges(wide, wide, 2, 1), False), (first, b.same_site(first), True)
    )
    return b.end(b.dense(b.activate(joined), flat(3)))


def smooth_network(rng):
    """Its bodies are the longest, and use integers and bit patterns."""
    b = Builder(rng, "plain", [Function("tanh", (), None, None)])
    return b.end(b.dense(b.activate(b.dense(b.begin(flat(12)), flat(9))), flat(3)))


def attention_network(rng):
    """Gathers, and has indexed terms that are dense and diagonal."""
    b = Builder(rng, "plain", [RELU])
    tokens = b.begin(Shape(3, 1, 4))
    keys, values = (joint_networks.each_site(b, tokens, width) for width in (4, 35))
    scores = joint_networks.matrix_product(b, tokens, keys, transposes=True)
    weights = joint_networks.softmax_of_sites(b, scores)
    mixed = joint_networks.matrix_product(b, weights, values, transposes=False)
    return b.end(b.dense(joint_networks.elementwise(b, mixed, b.activate(values)), flat(3)))


def crowded_network(rng):
    """Has more breakpoints than one window of a merge holds."""
    width = 34000
    first, bias = ([rng.gauss(0, 1) for _ in range(width)] for _ in range(2))
    last = [[rng.gauss(0, 1 / width)] for _ in range(width)]
    return Network(1).dense([first], [b * 300 for b in bias]).activate(RELU).dense(last)


class Folder(Product):
    def __init__(self, compiler, directory, options):
        super().__init__(compiler, "", directory)
        self.options, self.cases = options, {}

    def build(self, name, module, *options):
        source = self.write(f"{name}.mlir", str(module))
        output = ["-o", self.directory / name]
        execute([self.compiler, source, "--emit=verifier", *output, *self.options, *options])

    def ask(self, verifier, name, tolerance, *words):
        words = [word.name if isinstance(word, Path) else str(word) for word in words]
        case = {"verifier": verifier, "words": words, "tolerance": tolerance}
        self.cases[f"{verifier}-{name}"] = case

    def points(self, name, rng, count, size):
        return self.table(name, [[rng.gauss(0, 1) for _ in range(size)] for _ in range(count)])

    def singles(self, name, rows):
        """A .npy file of float32."""
        header = repr({"descr": "<f4", "fortran_order": False, "shape": (len(rows), len(rows[0]))})
        numbers = b"".join(struct.pack(f"<{len(row)}f", *row) for row in rows)
        path = self.directory / f"{name}.npy"
        path.write_bytes(b"\x93NUMPY\1\0\x76\0" + f"{header:117}\n".encode() + numbers)
        return path


def add_segments(folder, rng):
    network = image_network(rng)
    folder.build("image", network, "--analyses=segment")
    folder.build("unfused", network, "--analyses=segment", "--no-fuse")
    points = ["eval", "--input", folder.points("points", rng, 70, 5)]
    segments = ["segment", "--segments", folder.points("segments", rng, 5, 10), "--width", 1e-8]
    folder.ask("image", "eval", 1e-12, *points)
    folder.ask("image", "above", 2e-8, *segments, "--above", 0.1)
    relaxed = ["approxline", "--nodes", 50, "--percentile", 0.1, "--clusters", 10]
    for method in (["box"], ["zonotope"], relaxed, ["sampling", "--width", 0.3]):
        words = [*segments[:3], "--above", 0.1, "--method", *method]
        folder.ask("image", method[0], 1e-8, *words)
    names = [f"X_{i}" for i in range(5)] + [f"Y_{i}" for i in range(4)]
    declared = "".join(f"(declare-const {name} Real)\n" for name in names)
    spec = folder.write("spec.vnnlib", declared + "(assert (or (> Y_0 Y_1) (< (+ Y_2 Y_3) 0)))\n")
    path = ["--path", folder.points("path", rng, 4, 5), "--distribution", "arcsine"]
    folder.ask("image", "spec", 2e-6, "segment", *path, "--spec", spec)
    for verifier in ("image", "unfused"):
        folder.ask(verifier, "label", 2e-8, *segments, "--label", "predicted")
    kernels = folder.dump(network, "--analyses=segment")
    subtracting = edits.edit_lines(kernels, "eval", r"arith\.addf", edits.replace("addf", "subf"))
    folder.build("edited", subtracting)
    folder.ask("edited", "eval", 1e-12, *points)

    folder.build("crowded", crowded_network(rng), "--analyses=segment")
    folder.ask("crowded", "above", 2e-6, "segment", "--from=-1e4", "--to=1e4", "--above", 1)


def add_bounds(folder, rng):
    folder.build("residual", residual_network(rng))
    folder.build("smooth", smooth_network(rng))
    region = ["bounds", "--center", folder.points("centers", rng, 3, 12), "--eps", 0.3]
    for precision, tolerance in (("f32", 1e-3), ("f64", 1e-9)):
        for method in METHODS:
            words = [*region, "--method", method, "--precision", precision]
            words += ["--steps", 2] if method == "alpha-crown" else []
            folder.ask("residual", f"{method}-{precision}", tolerance, *words)
            folder.ask("residual", f"{method}-{precision}-label", tolerance, *words, "--label", 1)
            folder.ask("residual", f"{method}-{precision}-ball", tolerance, *words, "--norm", 2)
        folder.ask("smooth", f"crown-{precision}", tolerance, *region, "--precision", precision)
    folder.ask("residual", "radius", 1e-3, "radius", *region[1:3], "--precision", "f64")


def add_batches(folder, rng):
    """Its tiles are full, its rows pass one survey of live channels, and the same batch recurs."""
    b = Builder(rng, "plain", [RELU])
    hidden = b.activate(b.dense(b.activate(b.dense(b.begin(flat(20)), flat(64))), flat(530)))
    module = folder.dump(b.end(b.dense(hidden, flat(3))), "--analyses=bounds")
    folder.build("wide", edits.keep_programs(module, ["ibp.f32", "crown.f32"]))
    few, many = (folder.points(f"wide{count}", rng, count, 20) for count in (2, 400))
    effort = ["--eps", 0.1, "--precision", "f32", "--method"]
    folder.ask("wide", "crown", 1e-3, "bounds", "--center", few, *effort, "crown")
    folder.ask("wide", "ibp", 1e-3, "bounds", "--center", many, *effort, "ibp")
    # Its whole program is one launch, whose blocks each serve several queries.
    region = ["bounds", "--center", folder.points("more", rng, 20, 12), "--eps", 0.3]
    folder.ask("smooth", "batch", 1e-3, *region, "--precision", "f32")
    # The card itself widens float32 arrays.
    centers, radii = ([[rng.random() for _ in range(12)] for _ in range(20)] for _ in range(2))
    region = ["--center", folder.singles("centers", centers), "--eps", folder.singles("eps", radii)]
    folder.ask("smooth", "singles", 1e-9, "bounds", *region, "--precision", "f64")


def add_searches(folder, rng):
    """On the verifiers of `add_bounds`."""
    region = ["--center", "centers.txt", "--eps", 0.02]
    complete = ["--method", "complete", "--objective", "1,-1,0", "--tolerance", 1e-4]
    folder.ask("residual", "complete", 2e-4, "bounds", *region, *complete)
    plane = ["--origin", "centers.txt", "--directions", folder.points("turns", rng, 2, 12)]
    event = ["--above", 0, "--width", 0.2]
    folder.ask("residual", "probability", 0.2, "probability", *plane, "--eps", 0.1, *event)


def add_derivatives(folder):
    """On the verifiers of `add_bounds`."""
    region = ["--center", "centers.txt", "--eps", 0.1]
    for method in ["fast-lip", "recurjac-f1", "auto"]:
        words = ["jacobian", *region, "--objective", "1,-1,0", "--method", method]
        folder.ask("residual", f"jacobian-{method}", 1e-9, *words)
    folder.ask("smooth", "jacobian", 1e-9, "jacobian", *region, "--direction", "centers.txt")
    folder.ask("smooth", "lipschitz", 1e-6, "lipschitz", *region, "--norm", 2)


def add_products(folder, rng):
    """With the centres of `add_bounds`. Each query has matrices of its own."""
    folder.build("attention", attention_network(rng), "--analyses=bounds")
    folder.ask("attention", "eval", 1e-12, "eval", "--input", "centers.txt")
    region = ["bounds", "--center", "centers.txt", "--eps", 0.05]
    folder.ask("attention", "ibp-f64", 1e-9, *region, "--method", "ibp", "--precision", "f64")
    folder.ask("attention", "crown-f32", 1e-3, *region, "--method", "crown", "--precision", "f32")
    tuned = ["--method", "alpha-crown", "--steps", 2, "--precision", "f64"]
    folder.ask("attention", "alpha-crown-f64", 1e-9, *region, *tuned)


def add_depth(folder, rng):
    """Has compensated sums, symbols for whole layers, screens and checkpoints."""
    module = folder.dump(depth.stack(rng, 30, 12, RELU), "--analyses=segment,bounds")
    kept = ["segment", "enclose", "ibp.f64", "ibp-objective.f64", "crown.f64"]
    folder.build("deep", edits.keep_programs(module, kept))
    folder.ask("deep", "above", 2e-6, "segment", "--from=1,2,3", "--to=1,2.5,3", "--above", 0.1)
    region = ["bounds", "--center", "1,2,3", "--precision", "f64", "--method"]
    folder.ask("deep", "point", 1e-9, *region, "ibp", "--eps", 0)
    folder.ask("deep", "crown", 1e-6, *region, "crown", "--eps", 1e-3)


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--compiler", type=Path, default="build/bin/approx-opt")
    arguments, options = parser.parse_known_args()  # The compiler gets the rest.
    arguments.folder.mkdir(parents=True, exist_ok=True)
    folder = Folder(arguments.compiler, arguments.folder, options)
    rng = random.Random(0)
    folder.build("scalars", scalars.program())
    folder.ask("scalars", "eval", 0, "eval", "--input", folder.table("pairs", scalars.inputs()))
    add_segments(folder, rng)
    add_bounds(folder, rng)
    add_derivatives(folder)
    add_products(folder, rng)
    add_depth(folder, rng)
    add_batches(folder, rng)
    add_searches(folder, rng)
    folder.write("cases.json", json.dumps(folder.cases, indent=1))


if __name__ == "__main__":
    main()
