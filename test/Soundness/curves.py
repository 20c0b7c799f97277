"""Checks `segment` on networks with curved activations, whose exact crossings are not known.

An event and its opposite are both asked about. Their violations are checked at their ends, where
they are tightest, and on a grid. The probabilities must then be those of the violations.
"""

import line
from gmpy2 import mpq
from product import Imprecise, Unsound
from questions import COARSE
from reference import Reference, real
from segments import random_ends

GRID = [mpq(i, 8) for i in range(9)]
WIDTHS = [1e-2, 1e-9]


class Curve:
    def __init__(self, network, rng, start, end):
        self.reference = Reference(network, rng)
        self.ends = start + end
        self.start, self.end = [*map(real, start)], [*map(real, end)]
        self.known = {}
        # Between two values, and so off any flat part, where nothing could be decided.
        pairs = zip(self.at(GRID[2]), self.at(GRID[7]), strict=True)
        self.thresholds = [float(0.4 * a + 0.6 * b) if a != b else float(a) + 1 for a, b in pairs]

    def at(self, t):
        if t not in self.known:
            self.known[t] = self.reference.at(line.between(self.start, self.end, t))
        return self.known[t]

    def check_violations(self, record, above, rng):
        violations = record["event_violations"]
        ends = [mpq(t) for stretches in violations for stretch in stretches for t in stretch]
        for t in GRID + rng.sample(ends, min(len(ends), 12)):
            for output, y in enumerate(self.at(t)):
                holds = (y > real(self.thresholds[output])) == above
                if holds and any(begin <= t <= end for begin, end in violations[output]):
                    raise Unsound(f"event {output} holds at t = {float(t)}, in a violation")
                if not holds and record["event_holds"][output]:
                    raise Unsound(f"event {output} is proved, but fails at t = {float(t)}")


def check_probabilities(record, opposite, width):
    for event, (lower, upper) in enumerate(zip(record["lower"], record["upper"], strict=True)):
        failing, holding = (
            sum(end - begin for begin, end in side["event_violations"][event])
            for side in (record, opposite)
        )
        if upper < 1 - failing - 1e-12 or lower > holding + 1e-12:
            raise Unsound(f"event {event} has [{lower}, {upper}], not [{holding}, {1 - failing}]")
        if record["ending"] == "done" and upper - lower > width:
            raise Imprecise(f"event {event} has [{lower}, {upper}], which is wider than {width}")
    if not record["complete"]:
        raise Imprecise(f"the query ended with {record['ending']}")


def check(product, verifier, network, rng):
    curves = [Curve(network, rng, start, end) for start, end in random_ends(network, rng)]
    thresholds = product.table("thresholds", [curve.thresholds for curve in curves])
    words = ["segment", "--segments", product.table("segments", [curve.ends for curve in curves])]
    never = product.table("never", [[0] * network.outputs])
    events = [["--above", thresholds], ["--attributes", never, "--threshold", thresholds]]
    for width in WIDTHS:
        options = ["--width", width, "--threads", 1]
        sides = [verifier.ask(len(curves), *words, *event, *options) for event in events]
        for curve, above, below in zip(curves, *sides, strict=True):
            with verifier.blamed(above):
                curve.check_violations(above, True, rng)
                curve.check_violations(below, False, rng)
                check_probabilities(above, below, width)
                check_probabilities(below, above, width)
    for method in COARSE if "segment-general" in verifier.kernel_counts() else []:
        records = verifier.ask(len(curves), *words, *events[0], "--method", *method)
        for curve, record in zip(curves, records, strict=True):
            with verifier.blamed(record):
                curve.check_violations(record, True, rng)
    verifier.raise_imprecision()
    return 2 * len(WIDTHS) * len(curves) * network.outputs
