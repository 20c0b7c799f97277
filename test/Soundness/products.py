"""Checks every analysis on networks with products and softmax."""

import itertools
import math

import bounds
import curves
import jacobians
import joint_networks
import neurons
import properties
from edits import PROGRAM, keep_programs
from functions import PIECEWISE_LINEAR, SMOOTH, clip
from generate import random_network
from neighbourhoods import random_boxes
from network import Linear, Network, Products, flat
from product import Imprecise, Unsound
from reference import Reference, real

#: Between them these run every rule of `bounds` but tuning.
METHODS = ["ibp", "zonotope", "crown"]


def only_bounds(product, network, methods, precisions):
    """A module with just the programs that these need."""
    pairs = itertools.product(methods, precisions)
    programs = [name for pair in pairs for name in bounds.programs_for(*pair)]
    return keep_programs(product.dump(network, "--analyses=bounds", "--stage=approx"), programs)


def check_eval(product, verifier, network, rng):
    reference = Reference(network, rng)
    points = [[rng.gauss(0, size) for _ in range(network.inputs)] for size in (0, 1, 1, 1, 30)]
    records = verifier.ask(len(points), "eval", "--input", product.table("points", points))
    for point, record in zip(points, records, strict=True):
        exact = reference.at([*map(real, point)])
        doubts = reference.tolerance([*map(abs, point)], bounds.ROUNDING)
        for found, y, doubt in zip(record["output"], exact, doubts, strict=True):
            if doubt < 1e250 and (found is None or abs(found - y) > doubt):
                raise Unsound(f"{found} and not {float(y)} at {point}: {verifier.command}")


def check_bounds(product, verifier, network, rng):
    return f"{bounds.check(product, verifier, bounds.Questions(network, rng))} bounds"


def check_segments(product, verifier, network, rng):
    return f"{curves.check(product, verifier, network, rng)} probabilities"


CHECKS = {
    "bounds": check_bounds,
    "segment": check_segments,
    "jacobian": jacobians.check,
    "verify": properties.check,
}
#: Compiling takes longer than checking, so the first cases may leave an analysis out.
LEFT_OUT = ["verify", "segment", None, "verify"]


def case(build, index, product, rng):
    name, network = random_network(rng, index, PIECEWISE_LINEAR, joint_networks.TOPOLOGIES)
    analyses = [a for a in CHECKS if index >= len(LEFT_OUT) or a != LEFT_OUT[index]]
    options, verifier = build(product, network, index, ",".join(analyses))
    check_eval(product, verifier, network, rng)
    checked = [CHECKS[analysis](product, verifier, network, rng) for analysis in analyses]
    return f"{name}, {options}: {', '.join(checked)}"


def recurrence_case(product, rng):
    _, network = random_network(rng, 0, [], [joint_networks.recurrence])
    methods = [*METHODS, "alpha-crown"]
    module = only_bounds(product, network, methods, ["f32"])
    (crown,) = (found[0] for found in PROGRAM.finditer(module) if found[1] == "crown.f32")
    assert "approx.tighten" not in crown, "the recurrence is too short for this case"
    questions = bounds.Questions(network, rng, [random_boxes(network.inputs, rng)])
    return f"{bounds.check(product, product.compile(module), questions, methods, ['f32'])} bounds"


def maxima_case(product, rng):
    """(1 + u) (0.5 - u) peaks at u = -0.25, and the first log-softmax of (0, w, -w) at w = 0."""
    network = Network(2).dense([[1.0, -1.0, 0.0], [0.0, 0.0, 2.0]], [1.0, 0.5, -0.5])
    network.multiply([[(0, 1)]])
    network.add(Linear(flat(3), []))
    network.skip([[0.0] * 3, [0.0] * 3, [0.0, 1.0, -1.0]], source=1)
    network.log_softmax([[0, 1, 2]]).dense([[0.0, 1.0], [0.0, 0.0], [0.0, 0.0]])
    network.skip([[1.0, 0.0]], source=2)
    wide = neurons.widened(network)
    limits = [([neurons.row(1.0, 0.0)], 0.5625), ([neurons.row(0.0, 1.0)], -math.log(3))]
    verifier = product.compile(wide, "--analyses=verify")
    checked = neurons.check_limits(product, verifier, wide, limits, rng, 1e-3)
    return f"{checked} properties, and {properties.check(product, verifier, wide, rng)}"


def undefined_case(product, _rng):
    """Below 0 the first root is undefined. A zero factor or a leading rival must not hide that."""
    (sqrt,) = (function for function in SMOOTH if function.name == "sqrt")
    times_zero = Network(2).activate(sqrt).activate(clip(0.0, 0.0))
    times_zero.add(Products(flat(2), 1, 2, [[(0, 1)], [(1, 0)]]))
    for network in (
        times_zero,
        Network(2).activate(sqrt).log_sum_exp([[0, 1]]),
        Network(2).activate(sqrt).log_softmax([[0, 1]]),
    ):
        network.activate(clip(-1.0, 1.0))
        verifier = product.compile(only_bounds(product, network, METHODS, ["f64"]))
        for method, x in itertools.product(METHODS, (-1, 0, 1)):
            words = [f"--center={x},1e30", "--eps", 0.1, "--method", method, "--precision", "f64"]
            (record,) = verifier.ask(1, "bounds", *words)
            if any((bound is None) != (x < 1) for bound in record["lower"] + record["upper"]):
                raise (Unsound if x < 1 else Imprecise)(f"{verifier.command} gave {record}")
    return "no bound"


def overflow_case(product, _rng):
    """No product overflows, and the whole sum is negative. The sum of the first two is infinite."""
    network = Network(8).multiply([[(k, 4 + k) for k in range(4)]])
    for _ in ("as it is", "clipped"):
        verifier = product.compile(only_bounds(product, network, METHODS, ["f32"]))
        center = ",".join(["1.5e19"] * 6 + ["-1.6e19"] * 2)
        for method in METHODS:
            words = ["--center", center, "--eps", 0, "--method", method, "--precision", "f32"]
            (record,) = verifier.ask(1, "bounds", *words)
            if record["lower"][0] is not None and record["lower"][0] >= 0:
                raise Unsound(f"{verifier.command} gave {record}")
        network.activate(clip(-1.0, 1.0))
    return "no false bound"


CASES = {
    "recurrence": recurrence_case,
    "maxima": maxima_case,
    "undefined": undefined_case,
    "overflow": overflow_case,
}
