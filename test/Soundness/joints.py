"""Sums of products and log-sum-exp, from their definitions. `values` are those of all layers."""

import gmpy2
from gmpy2 import mpfr, mpq
from network import Products


def pairs_of(layer):
    return [[pair for pair in row if pair[0] >= 0] for row in layer.pairs]


def groups_of(layer):
    return [[i for i in row if i >= 0] for row in layer.groups]


def shares_of(scores):
    """The largest score, and exp(score - largest) for each score."""
    top = max(scores)
    return top, [mpq(gmpy2.exp(mpfr(score - top))) for score in scores]


def exact(layer, values):
    if isinstance(layer, Products):
        a, b = values[layer.a], values[layer.b]
        return [sum([a[i] * b[j] for i, j in row], mpq(0)) for row in pairs_of(layer)]
    groups = [shares_of([values[layer.source][i] for i in row]) for row in groups_of(layer)]
    return [top + mpq(gmpy2.log1p(mpfr(sum(shares) - 1))) for top, shares in groups]


def partials(layer, values):
    """The derivative as a linear layer: for each neuron 0, and (source value, neuron, slope)."""
    if isinstance(layer, Products):
        a, b = values[layer.a], values[layer.b]
        return [
            (0, [(layer.a, i, b[j]) for i, j in row] + [(layer.b, j, a[i]) for i, j in row])
            for row in pairs_of(layer)
        ]
    neurons = []
    for row in groups_of(layer):
        _, shares = shares_of([values[layer.source][i] for i in row])
        slopes = [share / sum(shares) for share in shares]
        neurons.append((0, [(layer.source, *pair) for pair in zip(row, slopes, strict=True)]))
    return neurons


def tolerance(rounding, layer, values):
    """As `Reference.tolerance`, where each neuron is (size, error)."""
    if isinstance(layer, Products):
        a, b = values[layer.a], values[layer.b]
        parts = [
            [(a[i][0] * b[j][0], a[i][1] * (b[j][0] + b[j][1]) + a[i][0] * b[j][1]) for i, j in row]
            for row in pairs_of(layer)
        ]
    else:
        parts = [
            [(len(row), 0), *(values[layer.source][i] for i in row)] for row in groups_of(layer)
        ]
    sums = [(sum(size for size, _ in row), sum(error for _, error in row)) for row in parts]
    return [(size, 2 * error + rounding * size + 1e-250) for size, error in sums]
