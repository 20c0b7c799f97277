"""Checks `jacobian` and `lipschitz` against exact Jacobians, and the methods against each other."""

import math

from bounds import dot
from derivatives import jacobian_at, linear_regions, norm_is_below
from gmpy2 import mpq
from neighbourhoods import random_regions
from product import Imprecise, Unsound
from reference import Reference, real

METHODS = ["fast-lip", "recurjac", "recurjac-f0", "recurjac-f1", "linear", "auto"]
NORMS = ["inf", "1", "2"]
#: Counterclockwise. The points that are furthest along these are all corners of a box or an l1
#: ball in the plane, and twelve points on a circle.
COMPASS = [(math.cos(turn), math.sin(turn)) for turn in (0.1 + i * math.pi / 6 for i in range(12))]


def is_enumerable(network):
    return network.inputs == 2 and network.is_piecewise_linear


def jacobians_in(reference, region, rng):
    """All that the region has if they can be enumerated, and otherwise those of a few points."""
    found = [jacobian_at(reference, region.center, side) for side in (-1, 1)]
    if region.is_point:
        return found
    if is_enumerable(reference.network):
        corners = dict.fromkeys(tuple(region.furthest(direction)) for direction in COMPASS)
        points = linear_regions(reference, [*map(list, corners)])
    else:
        points = [region.furthest([rng.gauss(0, 1) for _ in region.center]) for _ in range(2)]
    return found + [jacobian_at(reference, point) for point in points]


def times(rows, matrix):
    return [[dot(row, column) for column in zip(*matrix, strict=True)] for row in rows]


def flattened(field, missing):
    rows = field if isinstance(field, list) else [field]
    entries = [x for row in rows for x in (row if isinstance(row, list) else [row])]
    return [missing if x is None else x for x in entries]


def check_entries(record, matrices):
    lowers, uppers = flattened(record["lower"], -math.inf), flattened(record["upper"], math.inf)
    entries = zip(*(flattened(matrix, None) for matrix in matrices), strict=True)
    for index, (lower, seen, upper) in enumerate(zip(lowers, entries, uppers, strict=True)):
        if not lower <= min(seen) <= max(seen) <= upper:
            reached = f"[{float(min(seen))}, {float(max(seen))}]"
            raise Unsound(f"entry {index} reaches {reached}, outside [{lower}, {upper}]")


def check_no_looser(record, other, has_entries):
    pairs = [(flattened(record["upper"], math.inf), flattened(other["upper"], math.inf))]
    if has_entries:
        pairs += [(flattened(other["lower"], -math.inf), flattened(record["lower"], -math.inf))]
    if any(a > b for least, most in pairs for a, b in zip(least, most, strict=True)):
        raise Imprecise(f"{record['method']} is looser than {other['method']}")


class Checker:
    def __init__(self, product, verifier, network, rng):
        self.product, self.verifier, self.rng = product, verifier, rng
        self.reference = Reference(network, rng)
        size = network.outputs
        objective = [[rng.gauss(0, 1) for _ in range(size)] for _ in range(rng.choice([1, 3]))]
        #: The options of each target, and its rows.
        self.targets = [
            ([], [[int(i == j) for i in range(size)] for j in range(size)]),
            (["--objective", objective], [[*map(real, row)] for row in objective]),
        ]
        if size > 1:
            margins = [[(i == 0) - (i == j) for i in range(size)] for j in range(1, size)]
            self.targets.append((["--label", 0], margins))

    def ask(self, words, truths, check):
        """Runs every method, and calls `check(record, truth)` for each query."""
        words, answers = self.product.with_tables(words), {}
        for method in METHODS:
            answers[method] = self.verifier.ask(len(truths), *words, "--method", method)
            rivals = [*answers] if method == "auto" else ["fast-lip"]
            if method == "auto" and not is_enumerable(self.reference.network):
                ran = {"fast-lip", "recurjac", "linear", *answers[method][0]["method"].split("+")}
                rivals = [rival for rival in rivals if rival in ran]
            for query, (record, truth) in enumerate(zip(answers[method], truths, strict=True)):
                with self.verifier.blamed(record):
                    check(record, truth)
                    if not record["complete"]:
                        raise Imprecise(f"the query ended with {record['ending']}")
                    for rival in rivals:
                        check_no_looser(record, answers[rival][query], words[0] == "jacobian")

    def check_jacobians(self, region, jacobians):
        target, rows = self.rng.choice(self.targets)
        truths = [[times(rows, matrix) for matrix in seen] for seen in jacobians]
        self.ask(["jacobian", *region, *target], truths, check_entries)
        direction = [self.rng.gauss(0, 1) for _ in range(self.reference.network.inputs)]
        column = [[real(x)] for x in direction]
        truths = [[times(matrix, column) for matrix in seen] for seen in truths]
        self.ask(["jacobian", *region, *target, "--direction", [direction]], truths, check_entries)

    def check_constants(self, region, jacobians, norm):
        target, rows = self.rng.choice(self.targets)
        at_witness = {}

        def check(record, matrices):
            if record["upper"] is not None:
                above = mpq(record["upper"]) * (1 + mpq(1, 2**200)) + mpq(1, 2**2000)
                if not all(norm_is_below(matrix, norm, above) for matrix in matrices):
                    raise Unsound(f"a Jacobian's norm exceeds {record['upper']}")
                if record["lower"] > record["upper"]:
                    raise Unsound("the bounds cross")
            witness = tuple(map(mpq, record["witness"]))
            if witness not in at_witness:
                at_witness[witness] = times(rows, jacobian_at(self.reference, list(witness)))
            if norm_is_below(at_witness[witness], norm, mpq(record["lower"])):
                raise Unsound(f"the witness does not attain {record['lower']}")

        truths = [[times(rows, matrix) for matrix in seen] for seen in jacobians]
        self.ask(["lipschitz", *region, *target], truths, check)


def check(product, verifier, network, rng, commands=None):
    checker, everywhere = Checker(product, verifier, network, rng), []
    for options, regions in commands or random_regions(network.inputs, rng):
        jacobians = [jacobians_in(checker.reference, region, rng) for region in regions]
        everywhere += [matrix for seen in jacobians for matrix in seen]
        checker.check_jacobians(options, jacobians)
        norm = str(options[-1]) if "--norm" in options else "inf"
        checker.check_constants(options, jacobians, norm)
    some = rng.sample(everywhere, 20)
    for norm in NORMS:
        checker.check_constants(["--global", "--norm", norm], [some], norm)
    verifier.raise_imprecision()
    return f"{len(everywhere)} Jacobians"
