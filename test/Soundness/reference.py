"""One real network that the IR allows, evaluated in rational arithmetic."""

import math
from fractions import Fraction
from functools import cached_property, partial

import joints
from gmpy2 import mpfr, mpq
from network import Activation, Joint, Linear, LogSoftmax


def real(number):
    """The decimal that the verifier is given for a float, which is seldom that float."""
    return mpq(Fraction(repr(float(number))))


def entry(rows, site, channel):
    return rows[site % len(rows)][channel] if rows else 0


def unroll(layer, shapes, weight, bias):
    """For each neuron, its bias and a list of (source value, source neuron, weight)."""
    if isinstance(layer, LogSoftmax):
        group = {i: row for row, members in enumerate(layer.groups) for i in members}
        plus, minus = weight(1.0, 0), weight(-1.0, 0)
        return [
            (bias(0, 0), [(layer.source, i, plus), (layer.totals, group[i], minus)])
            for i in range(layer.shape.neurons)
        ]
    channels = layer.shape.channels
    neurons = []
    for neuron in range(layer.shape.neurons):
        place = divmod(neuron, channels)
        neurons.append((bias(entry(layer.bias, *place), entry(layer.bias_radius, *place)), []))
    for term in layer.terms:
        matrices = [
            [(i, j, weight(w, term.slack)) for i, j, w in term.entries(matrix) if w]
            for matrix in range(len(term.matrices))
        ]
        width = shapes[term.source].channels
        for output, source, matrix in term.edges:
            for i, j, w in matrices[matrix]:
                neurons[output * channels + j][1].append((term.source, source * width + i, w))
    return neurons


class Reference:
    """Puts every weight at an end of its slack, and every bias at an end of its radius."""

    def __init__(self, network, rng):
        self.network = network
        self.sums = self.unrolled(
            lambda w, slack: mpq(w) * (1 + rng.choice((-1, 1)) * mpq(slack)) if slack else mpq(w),
            lambda bias, radius: mpq(bias) + rng.choice((-1, 1)) * mpq(radius),
        )

    @cached_property
    def rough(self):
        return self.unrolled(lambda w, slack: w, lambda bias, radius: bias)

    @cached_property
    def limits(self):
        return self.unrolled(lambda w, slack: (abs(w), slack), lambda *pair: pair)

    def unrolled(self, weight, bias):
        shapes = self.network.shapes
        return [
            unroll(layer, shapes, weight, bias) if isinstance(layer, Linear | LogSoftmax) else None
            for layer in self.network.layers
        ]

    def run(self, inputs, sums, combine, activate, join=None):
        """Every value, given how to `combine(bias, [(weight, x)])` and `activate(function, x)`.

        `join(layer, values)` gives the whole of a Joint layer.
        """
        values = [inputs]
        for layer, neurons in zip(self.network.layers, sums, strict=True):
            if neurons:
                value = [
                    combine(bias, [(w, values[source][i]) for source, i, w in products])
                    for bias, products in neurons
                ]
            elif isinstance(layer, Activation):
                value = [activate(layer.function, x) for x in values[layer.source]]
            elif isinstance(layer, Joint):
                value = join(layer, values)
            else:
                value = [values[layer.source][i] for i in layer.order]
            values.append(value)
        return values

    def trace(self, point):
        return self.run(
            point,
            self.sums,
            lambda bias, products: sum([w * x for w, x in products if x], bias),
            lambda function, x: function.exact(x),
            joints.exact,
        )

    def at(self, point):
        return self.trace(point)[-1]

    def gradient(self, trace, row):
        """Roughly, that of `row` times the outputs at a traced point."""
        pulls = [[0.0] * len(value) for value in trace[:-1]] + [list(row)]
        for index, layer in reversed(list(enumerate(self.network.layers))):
            sums = joints.partials(layer, trace) if isinstance(layer, Joint) else self.rough[index]
            for neuron, pull in enumerate(pulls[index + 1]):
                if not pull:
                    continue
                if sums:
                    for source, i, weight in sums[neuron][1]:
                        pulls[source][i] += float(mpfr(weight)) * pull
                elif isinstance(layer, Activation):
                    x, y = trace[layer.source][neuron], trace[index + 1][neuron]
                    step = (abs(x) or 1) * mpq(1, 2**30)
                    slope = (layer.function.exact(x + step) - y) / step
                    pulls[layer.source][neuron] += float(slope) * pull
                else:
                    pulls[layer.source][layer.order[neuron]] += pull
        return [pull if math.isfinite(pull) else 0.0 for pull in pulls[0]]

    def tolerance(self, sizes, rounding):
        """For each output, an error that an analysis has no excuse to exceed.

        `sizes` bound the inputs, and each step may lose the share `rounding` of its operands.
        """

        def combine(bias, products):
            size, error = abs(bias[0]), bias[1]
            for (weight, slack), x in products:
                size += weight * x[0]
                error += weight * (x[1] + slack * x[0])
            return size, 2 * error + rounding * size + 1e-250

        def activate(function, x):
            anchor = 1 if function.kinks is None else 0  # Not every curve is defined at 0.
            size = function.steepest * (x[0] + anchor) + abs(float(function.exact(mpq(anchor))))
            size += sum(abs(float(kink)) for kink in function.kinks or ())
            return size, function.steepest * x[1] + rounding * size

        inputs = [(size, rounding * size + 1e-250) for size in sizes]
        join = partial(joints.tolerance, rounding)
        outputs = self.run(inputs, self.limits, combine, activate, join)[-1]
        return [mpq(error if math.isfinite(error) else 1e308) for _, error in outputs]
