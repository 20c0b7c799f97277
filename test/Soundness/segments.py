"""Checks `segment` against the exact set of t on which each event holds."""

import line
from gmpy2 import mpq
from product import Imprecise, Unsound
from reference import Reference, real

#: Far above f64's own 1e-16, since a chain's error grows with its breakpoints.
ROUNDING = 1e-11


class Segment:
    def __init__(self, network, rng, start, end):
        self.ends = start + end
        reference = Reference(network, rng)
        self.outputs = line.outputs_along(reference, [*map(real, start)], [*map(real, end)])
        sizes = [abs(a) + abs(b) for a, b in zip(start, end, strict=True)]
        self.tolerance = reference.tolerance(sizes, ROUNDING)

    def thresholds(self, rng):
        """Levels that the outputs cross, or just touch at a corner, or zero."""
        levels = []
        for y in self.outputs:
            crossed, touched = y.at(mpq(rng.random())), rng.choice(y.corners)[1]
            levels.append(float(rng.choice([crossed, crossed, crossed, touched, 0])))
        return levels

    def sides(self, thresholds, wanted):
        """For each output: where (y > threshold) is as wanted, and how much t is near a tie."""
        truths = []
        for y, level, above, doubt in zip(
            self.outputs, map(real, thresholds), wanted, self.tolerance, strict=True
        ):
            ranges = y.above(level) if above else line.complement(y.above(level))
            truths.append((ranges, near(y, level, doubt + ROUNDING * abs(level))))
        return truths

    def wins(self, label):
        """The same for the one event that output `label` exceeds all others."""
        sets, unsure = [], 0
        for other, y in enumerate(self.outputs):
            if other != label:
                margin = line.Hinges.combine(0, [(1, self.outputs[label]), (-1, y)])
                sets.append(margin.above(0))
                unsure += near(margin, 0, self.tolerance[label] + self.tolerance[other])
        return [(line.intersection(sets), unsure)]


def near(y, level, doubt):
    return line.measure(y.above(level - mpq(doubt))) - line.measure(y.above(level + mpq(doubt)))


def random_ends(network, rng):
    def point(scale=1):
        return [rng.gauss(0, scale) for _ in range(network.inputs)]

    x, far = point(), point(1e6)
    return [
        (point(), point()),
        (point(3), point(3)),
        (x, x),
        (x, [a + b for a, b in zip(x, point(1e-13), strict=True)]),
        # Without biases, every neuron has a kink at the origin.
        (x, [-a for a in x]),
        ([0.0] * len(x), [float(round(a)) for a in point(2)]),
        (far, [b - 1.7 * a for a, b in zip(far, x, strict=True)]),
    ]


def random_segments(network, rng):
    return [Segment(network, rng, start, end) for start, end in random_ends(network, rng)]


def scaled_segments(network, rng, count):
    """Of every length, and from subnormal to huge."""
    made = []
    for _ in range(count):
        scale = rng.choice([1, 1, 1, 1, 30, 1e-30, 1e-310, 1e30])
        length = scale * rng.choice([1, 1, 0.03, 1e-6, 1e-13, 0])
        start = [rng.gauss(0, scale) for _ in range(network.inputs)]
        made.append(Segment(network, rng, start, [x + rng.gauss(0, length) for x in start]))
    return made


def check_claim(ranges, holds, violations):
    if holds is not None and holds != (not line.complement(ranges)):
        raise Unsound(f"holds is {holds}, but the probability is {float(line.measure(ranges))}")
    for begin, end in violations:
        stretch = [((mpq(begin), line.AT), (mpq(end), line.AFTER))]
        if overlap := line.intersection([ranges, stretch]):
            t = float(overlap[0][0][0])
            raise Unsound(f"the event holds at t = {t}, in the violation [{begin}, {end}]")


def check_probability(name, probability, lower, upper):
    if not 0 <= mpq(lower) <= probability <= mpq(upper) <= 1:
        raise Unsound(f"{name} has probability {float(probability)}, outside [{lower}, {upper}]")


def check_record(record, truths, width):
    sets = [ranges for ranges, _ in truths]
    bounds = list(zip(record["lower"], record["upper"], strict=True))
    for event, (ranges, (lower, upper)) in enumerate(zip(sets, bounds, strict=True)):
        check_probability(f"event {event}", line.measure(ranges), lower, upper)
        if "event_holds" in record:
            check_claim(ranges, record["event_holds"][event], record["event_violations"][event])
    check_claim(line.intersection(sets), record["holds"], record["violations"])
    if "mean_lower" in record:
        mean = mpq(sum(map(line.measure, sets))) / len(sets)
        check_probability("the mean", mean, record["mean_lower"], record["mean_upper"])
    if not record["complete"]:
        raise Imprecise(f"the query ended with {record['ending']}")
    for event, ((_, unsure), (lower, upper)) in enumerate(zip(truths, bounds, strict=True)):
        if upper - lower > width and (record["ending"] == "done" or unsure + 1e-12 < width / 2):
            raise Imprecise(f"event {event} has [{lower}, {upper}], which is wider than {width}")


def check(product, verifier, segments, rng):
    """Asks about each kind of event, and returns how many probabilities were checked."""
    queries = segments * 2
    outputs = len(segments[0].outputs)
    levels = [segment.thresholds(rng) for segment in queries]
    wanted = [[rng.randrange(2) for _ in range(outputs)] for _ in queries]
    level_file, wanted_file = product.table("thresholds", levels), product.table("wanted", wanted)
    above = [q.sides(row, [1] * outputs) for q, row in zip(queries, levels, strict=True)]
    sides = [q.sides(*rows) for q, *rows in zip(queries, levels, wanted, strict=True)]
    events = [
        (["--above", level_file], above),
        (["--attributes", wanted_file, "--threshold", level_file], sides),
    ]
    if outputs > 1:
        leaders = [[y.at(mpq(rng.random())) for y in q.outputs] for q in queries]
        labels = [values.index(max(values)) for values in leaders]
        wins = [q.wins(label) for q, label in zip(queries, labels, strict=True)]
        events.append((["--label", product.table("labels", zip(labels))], wins))

    ends = ["segment", "--segments", product.table("segments", [q.ends for q in queries])]
    checked = 0
    for event, truths in events:
        memory = verifier.least_memory(*ends, *event)
        # A width of 0 refines until rounding alone is left, which is where a fault would show.
        for width, *options in [
            (1e-6, "--threads", 1),
            (0, "--threads", 1),
            (1e-9, "--threads", 3),
            (1e-6, "--memory", memory),
        ]:
            records = verifier.ask(len(queries), *ends, *event, "--width", width, *options)
            for record, truth in zip(records, truths, strict=True):
                with verifier.blamed(record):
                    check_record(record, truth, width)
                checked += len(truth)
    verifier.raise_imprecision()
    return checked
