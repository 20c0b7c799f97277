"""Deep networks, in which the product of |W| would turn rounding errors into whole outputs."""

import math

import bounds
import segments
from edits import keep_programs
from functions import RELU, leaky_relu
from gmpy2 import mpq
from neighbourhoods import random_boxes
from network import Network
from product import Imprecise


def stack(rng, layers, width, function, network=None):
    """Weights have few bits, which keeps the reference quick."""
    network = network or Network(3)
    inputs = network.outputs
    for _ in range(layers):
        spread = 16 * math.sqrt(2 / inputs)
        network.dense(
            [[round(rng.gauss(0, spread)) / 16 for _ in range(width)] for _ in range(inputs)],
            [round(rng.gauss(0, 2)) / 16 for _ in range(width)],
        ).activate(function)
        inputs = width
    return network


def widest(record):
    return max(b - a for a, b in zip(record["lower"], record["upper"], strict=True))


def points_case(product, rng):
    network = stack(rng, 48, 24, RELU)
    module = product.dump(network, "--analyses=bounds", "--stage=approx")
    verifier = product.compile(
        keep_programs(module, ["enclose", *bounds.programs_for("zonotope", "f64")])
    )
    questions = bounds.Questions(network, rng, [random_boxes(network.inputs, rng)])
    bounds.check(product, verifier, questions, ["ibp", "zonotope"], ["f64"])
    for method in ("ibp", "zonotope"):
        words = ["--center", "0.3,-1,2", "--eps", 0, "--method", method, "--precision", "f64"]
        (record,) = verifier.ask(1, "bounds", *words)
        if record["method"] != method or widest(record) > 1e-4 * max(record["upper"]):
            raise Imprecise(f"a single point gives {record}")
    (record,) = verifier.ask(1, "bounds", *words[:4], "--timeout", 600)
    if record["method"] != "ibp" or widest(record) > 1e-4 * max(record["upper"]):
        raise Imprecise(f"the default method gives {record}")
    return f"a width of {widest(record):.1e}"


def witness_case(product, rng):
    """Output 1 is output 0 plus x[0], so it wins exactly where x[0] > 0."""
    network = stack(rng, 48, 24, RELU).dense([[1.0, 1.0]] * 24)
    network.skip([[0.0, 1.0], [0.0, 0.0], [0.0, 0.0]])
    lines = [f"(declare-const {name} Real)" for name in ("X_0", "X_1", "X_2", "Y_0", "Y_1")]
    lines += [f"(assert (and (>= X_{i} -1) (<= X_{i} 1)))" for i in range(3)]
    file = product.write("wins.vnnlib", "\n".join([*lines, "(assert (>= Y_1 Y_0))"]))
    verifier = product.compile(network, "--analyses=verify")
    (record,) = verifier.ask(1, "verify", file, "--timeout", 60)
    if record["verdict"] != "sat":
        raise Imprecise(f"no witness was confirmed: {record}")
    return "a witness"


def segments_case(product, rng):
    network = stack(rng, 40, 10, leaky_relu(0.25)).dense([[1.0, -1.0]] * 5 + [[-1.0, 0.5]] * 5)
    verifier = product.compile(network, "--analyses=segment")
    ends = segments.random_ends(network, rng)[:2]
    queries = [segments.Segment(network, rng, *pair) for pair in ends]
    checked = segments.check(product, verifier, queries, rng)

    file = product.table("segments", [query.ends for query in queries])
    middles = [[float(y.at(mpq(2, 5))) for y in query.outputs] for query in queries]
    words = ["segment", "--segments", file, "--above", product.table("middles", middles)]
    for record in verifier.ask(len(queries), *words):
        if record["ending"] != "done" or widest(record) > 1e-6:
            raise Imprecise(f"{verifier.command} gives {record}")
    return f"{checked} probabilities"


def symbols_case(product, rng):
    """Slack becomes symbols, which then meet kinks with very different slopes."""
    network = Network(1).dense([[rng.gauss(0, 1) for _ in range(8)]], [1.0] * 8, slack=0.1)
    network.activate(RELU).dense([[float(i == j) for i in range(8)] for j in range(8)], [-1.0] * 8)
    network.activate(leaky_relu(8.0))
    verifier = product.compile(network, "--analyses=segment")
    queries = [query for _ in range(3) for query in segments.random_segments(network, rng)]
    return f"{segments.check(product, verifier, queries, rng)} probabilities"


CASES = {
    "points": points_case,
    "witness": witness_case,
    "segments": segments_case,
    "symbols": symbols_case,
}
