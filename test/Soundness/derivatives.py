"""Exact Jacobians: at a point, and on every linear region that a polygon of inputs meets."""

from itertools import product

import joints
from functions import size_of
from gmpy2 import mpfr, mpq
from line import between
from network import Activation


def slope(function, x, side):
    """The derivative to the right of x, or with a side of -1 to its left."""
    gaps = [abs(x - mpq(kink)) for kink in function.kinks or () if x != kink]
    step = side * min([mpq(1, 2**150), size_of(x) / 2**150, *gaps])
    return (function.exact(x + step) - function.exact(x)) / step


def activations_of(network):
    return [layer for layer in network.layers if isinstance(layer, Activation)]


def jacobian_at(reference, point, side=1):
    """[outputs][inputs]"""
    trace = reference.trace(point)
    slopes = [
        slope(layer.function, x, side)
        for layer in activations_of(reference.network)
        for x in trace[layer.source]
    ]

    def combine(_, products):
        return sum([w * x for w, x in products if x], mpq(0))

    def join(layer, tangents):
        return [
            combine(bias, [(w, tangents[source][i]) for source, i, w in products])
            for bias, products in joints.partials(layer, trace)
        ]

    def column(index):
        left = iter(slopes)
        return reference.run(
            [mpq(i == index) for i in range(len(point))],
            reference.sums,
            combine,
            lambda _, x: next(left) * x,
            join,
        )[-1]

    return [list(row) for row in zip(*map(column, range(len(point))), strict=True)]


def cut(polygon, axis, level):
    """The parts of a convex polygon on each side of the plane on which that coordinate is level."""
    heights = [corner[axis] - level for corner in polygon]
    if min(heights) >= 0 or max(heights) <= 0:
        return [polygon]
    below, above = [], []
    for i, corner in enumerate(polygon):
        if heights[i - 1] * heights[i] < 0:
            crossing = between(
                polygon[i - 1], corner, heights[i - 1] / (heights[i - 1] - heights[i])
            )
            below.append(crossing)
            above.append(crossing)
        below += [corner] * (heights[i] <= 0)
        above += [corner] * (heights[i] >= 0)
    return [below, above]


def linear_regions(reference, polygon):
    """Cuts it into polygons on which the network is affine, and returns a point inside each."""
    inputs, cells = reference.network.inputs, [polygon]
    for layer in activations_of(reference.network):
        # The activation's inputs are affine on each cell, so they are cut along with its corners.
        cells = [[x + reference.trace(x)[layer.source] for x in cell] for cell in cells]
        for neuron, kink in product(range(layer.shape.neurons), layer.function.kinks):
            cells = [part for cell in cells for part in cut(cell, inputs + neuron, mpq(kink))]
        cells = [[corner[:inputs] for corner in cell] for cell in cells]
    return [[sum(axis) / len(cell) for axis in zip(*cell, strict=True)] for cell in cells]


def is_positive_definite(matrix):
    while matrix and matrix[0][0] > 0:
        top, *rest = matrix
        matrix = [
            [x - row[0] * y / top[0] for x, y in zip(row, top, strict=True)][1:] for row in rest
        ]
    return not matrix


def norm_is_below(matrix, norm, bound):
    """Whether the operator norm is less than the bound."""
    columns = list(zip(*matrix, strict=True))
    if norm != "2":
        return all(sum(map(abs, line)) < bound for line in (columns if norm == "1" else matrix))
    if bound <= 0:
        return False
    lines = [[mpfr(x / mpq(bound)) for x in line] for line in min(matrix, columns, key=len)]
    return is_positive_definite(
        [[(a is b) - sum(x * y for x, y in zip(a, b, strict=True)) for b in lines] for a in lines]
    )
