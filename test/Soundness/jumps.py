"""Checks the search on networks with steps, which it must split at their jumps."""

import itertools
import math

from functions import RELU, SMOOTH, STEPS
from gmpy2 import mpq
from network import Network
from neurons import require
from product import Imprecise, Unsound
from properties import decide
from reference import Reference

STEP, SIGN, FLOOR, ROUND, TRUNCATE = STEPS
MARGIN = 1e-3


def staircases(rng, function, inputs):
    """Steps of the inputs' mean, mixed and then stepped again. Also returns where it may jump."""
    width = 5
    slopes = [rng.gauss(0, 2) for _ in range(width)]
    shifts = [rng.gauss(0, 1) for _ in range(width)]
    network = Network(inputs).dense([[slope / inputs for slope in slopes]] * inputs, shifts)
    mixing = [[rng.gauss(0, 1) for _ in range(width)] for _ in range(width)]
    network.activate(function).dense(mixing, [0.3] * width).activate(FLOOR)
    network.dense([[rng.gauss(0, 1)] for _ in range(width)])
    halves = [mpq(k, 2) for k in range(-40, 41)]
    jumps = {(k - mpq(b)) / mpq(w) for k in halves for w, b in zip(slopes, shifts, strict=True)}
    return network, [mpq(-1), *sorted(x for x in jumps if abs(x) < 1), mpq(1)]


def case(index, product, rng):
    """It is constant between its jumps, so the middles of those stretches give its exact range."""
    function = [FLOOR, STEP, TRUNCATE, ROUND][index % 4]
    inputs = [2, 64, 1][index % 3]
    network, ends = staircases(rng, function, inputs)
    verifier = product.compile(network, "--analyses=verify")
    reference = Reference(network, rng)
    middles = [(a + b) / 2 for a, b in itertools.pairwise(ends)]
    values = [float(reference.at([x] * inputs)[0]) for x in middles]
    for sign in (1.0, -1.0):
        most = max(sign * y for y in values)
        for shift, expected in [(-MARGIN, "sat"), (MARGIN, "unsat")]:
            limit = [([0.0] * inputs + [sign], most + shift)]
            arguments = (product, verifier, reference, [(-1.0, 1.0)] * inputs, [limit])
            require(decide(*arguments, "--no-attack", "--timeout", 20), expected, verifier)
    return f"{function.name} of {inputs} inputs, {len(middles)} stretches"


def ties_case(product, _rng):
    """With s = sign(x), the outputs are tanh of s, and of sign(s - 1), which is 0 for all x > 0."""
    network = Network(1).activate(SIGN).dense([[1.0, 1.0]], [0.0, -1.0])
    verifier = product.compile(network.activate(SIGN).activate(SMOOTH[0]), "--analyses=verify")
    declared = " ".join(f"(declare-const {name} Real)" for name in ("X_0", "Y_0", "Y_1"))
    cases = [
        ("(<= -1 X_0 2) (<= -0.5 Y_0 0.5)", "sat"),  # Only on the jump itself.
        ("(<= 0 X_0 2) (<= Y_0 0.5)", "sat"),
        ("(<= 0 X_0 2) (<= Y_0 -0.5)", "unsat"),
        ("(<= -1 X_0 0) (>= Y_1 -0.5)", "unsat"),
        ("(<= -1 X_0 2) (>= Y_1 -0.5)", "sat"),
        ("(<= -1 X_0 2) (>= Y_1 0.5)", "unsat"),
        ("(<= -1 X_0 2) (>= Y_0 0.5) (<= Y_1 -0.5)", "unsat"),
        ("(<= -1 X_0 2) (<= 0.1 Y_0 0.5)", "unsat"),
    ]
    for formula, expected in cases:
        path = product.write("property.vnnlib", f"{declared} (assert (and {formula}))")
        (record,) = verifier.ask(1, "verify", path, "--timeout", 20)
        assert record["verdict"] == expected, (formula, record["verdict"], verifier.command)
    return f"{len(cases)} properties"


def lattice_case(product, _rng):
    """A sum that is just above 0 must not be taken for 0, and one that is 0 must be."""
    tiny = 2.0**-40
    network = Network(1).activate(FLOOR).dense([[1.0, 1.0, 1.0]], [-1.0, tiny - 1, 0.0])
    # The second has a bias off the lattice. The third has such a weight, and then such an operand.
    network.activate(SIGN).dense([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, tiny]])
    network.activate(RELU).dense([[2.0 * (i == j) for j in range(3)] for i in range(3)])
    verifier = product.compile(network.activate(SIGN), "--analyses=bounds")
    for precision in ("f32", "f64"):
        region = ["--lower=1.25", "--upper=1.75", "--precision", precision]
        (record,) = verifier.ask(1, "bounds", *region, "--method", "ibp")
        for lower, upper, value in zip(record["lower"], record["upper"], (0, 1, 1), strict=True):
            if not lower <= value <= upper:
                raise Unsound(f"{value} is not in [{lower}, {upper}]: {verifier.command}")
    exact = Network(1).activate(FLOOR).dense([[-1.0]], [1.0]).activate(STEP)
    verifier = product.compile(exact, "--analyses=bounds")
    (record,) = verifier.ask(1, "bounds", "--lower=1.25", "--upper=3.5", "--method", "crown")
    if not math.isclose(record["upper"][0], 0, abs_tol=1e-6):
        raise Imprecise(f"floor(x) may be below 1: {verifier.command}")
    return "3 boxes"


CASES = {"ties": ties_case, "lattice": lattice_case}
