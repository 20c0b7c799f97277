"""Random networks with products and softmax. Each takes a `generate.Builder`."""

import itertools
import math
from dataclasses import replace

from functions import SMOOTH
from network import Activation, Linear, LogSoftmax, LogSumExp, Products, Shape, Term, flat

EXP, SIGMOID = (next(f for f in SMOOTH if f.name == name) for name in ("exp", "sigmoid"))
#: Of a logarithm of a probability, which needs no guard.
PROBABILITY = replace(EXP, steepest=1, guard=None)
MASKS = [-1e9, -3.4e38]
LEFT_OUT = (-1, -1)


def multiply(b, shape, first, second, pairs):
    scale = min(max(b.scales[first] * b.scales[second], 1e-150), 1e150)
    return b.add(Products(shape, first, second, pairs), scale)


def elementwise(b, first, second):
    """`second` is broadcast, if it has fewer sites or channels."""
    shape, other = b.shape(first), b.shape(second)
    places = itertools.product(range(shape.sites), range(shape.channels))
    pairs = [
        [(neuron, site % other.sites * other.channels + channel % other.channels)]
        for neuron, (site, channel) in enumerate(places)
    ]
    return multiply(b, shape, first, second, pairs)


def matrix_product(b, first, second, *, transposes):
    """A value is a matrix with a row for each site. It is `second` that may be transposed."""
    (rows, inner), width = (b.shape(first).sites, b.shape(first).channels), b.shape(second).channels
    columns = b.shape(second).sites if transposes else width
    pairs = [
        [(i * inner + k, j * width + k if transposes else k * width + j) for k in range(inner)]
        for i, j in itertools.product(range(rows), range(columns))
    ]
    return multiply(b, Shape(rows, 1, columns), first, second, pairs)


def log_sum_exp(b, scores, groups):
    return b.add(LogSumExp(Shape(len(groups), 1, 1), scores, groups), b.scales[scores])


def log_softmax(b, scores, groups):
    totals = log_sum_exp(b, scores, groups)
    return b.add(LogSoftmax(b.shape(scores), scores, totals, groups), b.scales[scores])


def softmax_of_sites(b, scores):
    shape = b.shape(scores)
    groups = [
        list(range(first, first + shape.channels))
        for first in range(0, shape.neurons, shape.channels)
    ]
    return b.add(Activation(shape, log_softmax(b, scores, groups), PROBABILITY), 1.0)


def masked(b, scores):
    """The last scores of all sites but the last are vastly negative."""
    shape = b.shape(scores)
    bias = [
        [b.rng.choice(MASKS) * (channel > site) for channel in range(shape.channels)]
        for site in range(shape.sites)
    ]
    copy = Term(scores, b.same_site(scores), [[1.0] * shape.channels])
    return b.add(Linear(shape, [copy], bias), b.scales[scores])


def each_site(b, value, channels):
    shape = replace(b.shape(value), channels=channels)
    return b.linear(shape, (value, b.same_site(value), False))


def gates(b):
    """Products neuron by neuron: of the input, of one another, and with each kind of broadcast."""
    shape = Shape(2, 1, b.pick(2, 3, 9))
    x = b.begin(shape)
    gated = elementwise(b, x, b.activate(each_site(b, x, shape.channels)))
    by_site = elementwise(b, gated, each_site(b, x, 1))
    by_channel = elementwise(b, each_site(b, by_site, 3), b.dense(x, flat(3)))
    return b.end(b.dense(by_channel, flat(3)))


def tangle(b):
    """Products of a value with itself, in which any pair may be left out."""
    value = b.begin(flat(b.pick(3, 5)))
    for run in b.rng.sample([1, b.pick(2, 3)], 2):
        count = b.shape(value).neurons
        pairs = [
            [
                LEFT_OUT if b.rng.random() < 0.2 else ((n + k) % count, (2 * n + k) % count)
                for k in range(run)
            ]
            for n in range(count)
        ]
        value = multiply(b, flat(count), value, value, pairs)
        value = b.dense(value, flat(5)) if b.pick(False, True) else value
    return b.end(value)


def attention(b):
    tokens = b.begin(Shape(3, 1, 2))
    queries, keys, values = (each_site(b, tokens, width) for width in (2, 2, b.pick(2, 9)))
    scores = matrix_product(b, queries, keys, transposes=True)
    weights = softmax_of_sites(b, masked(b, scores) if b.pick(False, True) else scores)
    return b.end(b.dense(matrix_product(b, weights, values, transposes=False), flat(3)))


def groups(b):
    """Uneven groups of scores, one of which has a single score."""
    scores = b.dense(b.begin(flat(b.pick(1, 3))), b.pick(flat(6), Shape(2, 1, 3)))
    order = b.rng.sample(range(6), 6)
    table = [order[:3], [order[3], -1, -1], [*order[4:], -1]]
    totals = log_sum_exp(b, b.activate(log_softmax(b, scores, table)), b.rng.sample(table, 3))
    return b.end(totals)


def recurrence(b):
    """Too many steps for each to be bounded by a back-substitution of its own."""
    x = b.begin(flat(2))
    state = b.dense(x, flat(2))
    for _ in range(20):
        sums = b.linear(flat(2), *[(source, [(0, 0, 0)], False) for source in (state, x)])
        b.network.layers[-1].bias = [[math.e] * 2]  # The gates are mostly open.
        state = elementwise(b, state, b.add(Activation(flat(2), sums, SIGMOID), 1.0))
    return b.end(state)


TOPOLOGIES = [gates, tangle, attention, groups]
