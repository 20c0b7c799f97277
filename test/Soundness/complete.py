"""Compares `--method complete` with the exact answers, from every linear piece of a network."""

import itertools
import json
import os
import pty
import re
import subprocess

from functions import RELU
from gmpy2 import mpq
from network import Linear, Network, to_f32
from product import Imprecise, Unsound, execute
from reference import real

QUERIES = 6
TOLERANCE = 1e-4
COMPLETE = ["--method", "complete"]


def relu_network(rng, sizes):
    network = Network(sizes[0])
    for inputs, outputs in itertools.pairwise(sizes):
        if network.layers:
            network.activate(RELU)
        weights = [
            [rng.gauss(0, (2 / inputs) ** 0.5) for _ in range(outputs)] for _ in range(inputs)
        ]
        network.dense(weights, [rng.gauss(0, 0.2) for _ in range(outputs)])
    return network


def halves(polygon, neuron):
    """Cuts a convex polygon where that one of its corners' values changes sign."""
    if min(c[neuron] for c in polygon) >= 0 or max(c[neuron] for c in polygon) <= 0:
        return [polygon]
    corners = []
    for a, b in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        corners.append(a)
        if a[neuron] * b[neuron] < 0:
            share = a[neuron] / (a[neuron] - b[neuron])
            corners.append([x + share * (y - x) for x, y in zip(a, b, strict=True)])
    return [[c for c in corners if sign * c[neuron] >= 0] for sign in (-1, 1)]


def corner_outputs(network, polygon):
    """The outputs at the corners of each piece of a polygon on which the network is affine."""
    polygons = [polygon]
    for layer in network.layers:
        if isinstance(layer, Linear):
            columns = zip(layer.bias[0], *layer.terms[0].matrices[0], strict=True)
            neurons = [[mpq(number) for number in column] for column in columns]
            polygons = [[[dot(n, [1, *c]) for n in neurons] for c in piece] for piece in polygons]
            continue
        for neuron in range(layer.shape.neurons):
            polygons = [half for piece in polygons for half in halves(piece, neuron)]
        polygons = [[[max(x, 0) for x in c] for c in piece] for piece in polygons]
    return [corner for piece in polygons for corner in piece]


def dot(row, values):
    return sum(weight * value for weight, value in zip(row, values, strict=True))


def box_around(center, eps, clip):
    return [(max(real(x) - eps, real(clip[0])), min(real(x) + eps, real(clip[1]))) for x in center]


def over(network, box):
    (left, right), (bottom, top) = box
    return corner_outputs(network, [[left, bottom], [right, bottom], [right, top], [left, top]])


def at_witness(network, witness, box):
    for x, (low, high) in zip(witness, box, strict=True):
        if to_f32(x) != x or not low <= mpq(x) <= high:
            raise Unsound(f"{witness} is no float32 point of the region")
    return corner_outputs(network, [[mpq(x) for x in witness]])[0]


def least_margin(corners, label):
    return min(y[label] - rival for y in corners for j, rival in enumerate(y) if j != label)


def check_extrema(record, network, box, rows):
    corners = over(network, box)
    for (index, row), (end, sign) in itertools.product(
        enumerate(rows), [("lower", -1), ("upper", 1)]
    ):
        bound, attained = (sign * mpq(record[key][index]) for key in (end, f"{end}_attained"))
        if bound < max(sign * dot(row, y) for y in corners):
            raise Unsound(f"row {index} passes its {end} bound")
        if sign * dot(row, at_witness(network, record[f"{end}_witness"][index], box)) < attained:
            raise Unsound(f"row {index} does not attain its {end} value")
        if bound - attained > TOLERANCE or record["ending"] != "done":
            raise Imprecise(f"row {index} has a gap of {float(bound - attained)} at its {end} end")


def check_label(record, network, box):
    label, witness = record["label"], record["witness"]
    if record["verified"] and least_margin(over(network, box), label) <= 0:
        raise Unsound("the label does not win throughout")
    if witness and least_margin([at_witness(network, witness, box)], label) > 0:
        raise Unsound("the label wins at the witness")
    if record["verified"] == bool(witness):
        raise Imprecise("there is neither a proof nor a counterexample")


def check_radius(record, network, center, clip):
    label, lower = record["label"], mpq(record["lower"])
    if least_margin(over(network, box_around(center, lower, clip)), label) <= 0:
        raise Unsound(f"the label does not win within {record['lower']}")
    if not record["witness"]:
        if least_margin(over(network, box_around(center, 99, clip)), label) <= 0:
            raise Imprecise("a counterexample was missed")
        return
    upper = mpq(record["upper"])
    outputs = at_witness(network, record["witness"], box_around(center, upper, clip))
    if least_margin([outputs], label) > 0:
        raise Unsound("the label wins at the witness")
    if upper - lower > TOLERANCE * min(1, upper):
        raise Imprecise(f"the radius is only known to {float(upper - lower)}")


def case(index, product, rng):
    network = relu_network(rng, [2, *[rng.randint(6, 10)] * (2 + index % 2), 3])
    verifier = product.compile(network, "--analyses=" + ("radius" if index % 2 else "bounds"))
    centers = [[round(rng.uniform(-1, 1), 2) for _ in range(2)] for _ in range(QUERIES)]
    eps, clip = rng.choice([0.3, 0.7, 1.1]), (-1.3, 1.2)
    boxes = [box_around(center, real(eps), clip) for center in centers]
    around = ["--center", product.table("centers", centers), "--clip", "{},{}".format(*clip)]
    words = [*around, *COMPLETE, "--timeout", 60]
    searched = 0

    def check_each(command, check):
        nonlocal searched
        for query, record in enumerate(verifier.ask(QUERIES, *command, *words)):
            with verifier.blamed(record):
                check(record, query)
            searched += record["boxes"] > 0

    ranges = ["bounds", "--eps", eps, "--tolerance", TOLERANCE]
    outputs = [[int(i == j) for j in range(3)] for i in range(3)]
    check_each(ranges, lambda record, q: check_extrema(record, network, boxes[q], outputs))
    objective = [[0.1, -0.7, 0.0], [1.5, 0.3, -2.0]]
    rows = [[real(weight) for weight in row] for row in objective]
    check_each(
        [*ranges, "--objective", product.table("objective", objective)],
        lambda record, q: check_extrema(record, network, boxes[q], rows),
    )
    for label in ("predicted", 0):
        check_each(
            ["bounds", "--eps", eps, "--label", label],
            lambda record, q: check_label(record, network, boxes[q]),
        )
    if index % 2:
        check_each(
            ["radius", "--tolerance", TOLERANCE],
            lambda record, q: check_radius(record, network, centers[q], clip),
        )
    verifier.raise_imprecision()
    if not searched:
        raise Imprecise("no query needed the search")
    return f"{searched} of {verifier.answered} queries were searched"


def cut_short_case(product, rng):
    """A search that cannot finish shows its progress, and keeps what it has found."""
    inputs = 8
    verifier = product.compile(relu_network(rng, [inputs, *[48] * 6, 1]), "--analyses=bounds")
    words = [verifier.path, "bounds", "--center", ",".join("0" * inputs), "--eps", "1", "--json"]
    first = json.loads(execute(words).stdout.splitlines()[0])
    terminal, its_end = pty.openpty()
    printed = subprocess.check_output([*words, *COMPLETE, "--timeout", "2"], stderr=its_end)
    os.write(its_end, b"\n")
    shown = os.read(terminal, 1 << 16).decode()
    if not re.search(r"\d+ subproblems/s, worst bound \S+, \S+% proved", shown):
        raise Imprecise(f"the terminal showed {shown!r}")
    record = json.loads(printed.splitlines()[0])
    keys = ["lower", "lower_attained", "upper_attained", "upper"]
    ends = [first["lower"][0], *(record[key][0] for key in keys), first["upper"][0]]
    if ends != sorted(ends):
        raise Unsound(f"these are out of order: {ends}")
    has_progress = record["subproblems_per_second"] > 0 and 0 <= record["proved_share"] < 1
    if record["ending"] != "timeout" or record["complete"] or not has_progress:
        raise Imprecise(f"the record does not say how far it got: {record}")
    return f"{ends}"
