"""A piecewise-linear network along a segment, exactly."""

import itertools
from bisect import bisect_left
from functools import cached_property

from gmpy2 import mpq

# A set of t is a sorted list of half-open ranges. (t, AT) stands for t, and (t, AFTER) for just
# beyond it, so that a range can include or exclude either of its ends.
AT, AFTER = 0, 1
EVERYWHERE = [((0, AT), (1, AFTER))]


def complement(ranges):
    ends = [EVERYWHERE[0][0], *itertools.chain(*ranges), EVERYWHERE[0][1]]
    return [(begin, end) for begin, end in zip(ends[::2], ends[1::2], strict=True) if begin < end]


def intersection(sets):
    common = EVERYWHERE
    for ranges in sets:
        pairs = itertools.product(common, ranges)
        common = [(max(a, c), min(b, d)) for (a, b), (c, d) in pairs if max(a, c) < min(b, d)]
    return common


def measure(ranges):
    return sum(end[0] - begin[0] for begin, end in ranges)


class Knot:
    """A value of t. It hashes by identity, which is far faster than by value."""

    def __init__(self, t):
        self.t = t


class Hinges:
    """offset + the sum of bends[knot] * max(0, t - knot.t), for t in [0, 1]."""

    def __init__(self, offset, bends):
        self.offset, self.bends = offset, bends

    @staticmethod
    def combine(offset, products):
        bends = {}
        for weight, x in products:
            offset += weight * x.offset
            for knot, bend in x.bends.items():
                bends[knot] = bends.get(knot, 0) + weight * bend
        return Hinges(offset, bends)

    @cached_property
    def corners(self):
        """(knot, value there, slope up to there), in order from t = 0 to t = 1."""
        t, value, slope = mpq(0), self.offset, mpq(0)
        corners = [(Knot(t), value, slope)]
        for knot in [*sorted(self.bends, key=lambda knot: knot.t), Knot(mpq(1))]:
            value += slope * (knot.t - t)
            corners.append((knot, value, slope))
            t, slope = knot.t, slope + self.bends.get(knot, 0)
        return corners

    def at(self, t):
        knot, value, slope = self.corners[bisect_left(self.corners, t, key=lambda c: c[0].t)]
        return value + slope * (t - knot.t)

    def stretches(self, levels):
        """(first knot, its value, last knot, its value, slope) for parts that cross no level."""
        for (knot, before, _), (last, after, slope) in itertools.pairwise(self.corners):
            if knot.t == last.t:
                continue
            crossed = [level for level in levels if min(before, after) < level < max(before, after)]
            for level in sorted(crossed, reverse=slope < 0):
                crossing = Knot(knot.t + (level - before) / slope)
                yield knot, before, crossing, level, slope
                knot, before = crossing, level
            yield knot, before, last, after, slope

    def through(self, function):
        bends, previous = {}, 0
        for knot, before, _, after, slope in self.stretches(function.kinks):
            if slope:
                slope *= (function.exact(after) - function.exact(before)) / (after - before)
            if slope != previous:
                bends[knot] = slope - previous
            previous = slope
        return Hinges(function.exact(self.offset), bends)

    def above(self, level):
        """The set of t where it exceeds `level`."""
        ranges = []
        for knot, before, last, after, _ in self.stretches([level]):
            if max(before, after) <= level:
                continue
            begin = (knot.t, AT if before > level else AFTER)
            if ranges and ranges[-1][1] >= begin:
                begin = ranges.pop()[0]
            ranges.append((begin, (last.t, AFTER if after > level else AT)))
        return ranges


def between(start, end, t):
    return [a + t * (b - a) for a, b in zip(start, end, strict=True)]


def outputs_along(reference, start, end):
    origin = Knot(mpq(0))
    inputs = [Hinges(a, {origin: b - a}) for a, b in zip(start, end, strict=True)]
    outputs = reference.run(inputs, reference.sums, Hinges.combine, lambda f, x: x.through(f))[-1]
    t = mpq(5, 7)
    if [y.at(t) for y in outputs] != reference.at(between(start, end, t)):
        raise RuntimeError("the reference disagrees with itself")
    return outputs
