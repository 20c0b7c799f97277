"""Random networks. A topology says how layers connect, and a flavour what their numbers are."""

import itertools
import math

from functions import RELU
from network import Activation, Linear, Network, Reorder, Shape, Term, flat, to_f32

FLAVOURS = ["plain", "cancelling", "inexact", "scaled", "coinciding", "doubles", "extreme"]


def window_edges(wide, narrow, size, stride):
    """(site of `narrow`, site of `wide`, tap) for a padded window that slides over `wide`."""
    edges = []
    for y, x, dy, dx in itertools.product(*map(range, (narrow.height, narrow.width, size, size))):
        row, column = (at * stride + tap - (size - 1) // 2 for at, tap in ((y, dy), (x, dx)))
        if 0 <= row < wide.height and 0 <= column < wide.width:
            edges.append((y * narrow.width + x, row * wide.width + column, dy * size + dx))
    return edges


class Builder:
    def __init__(self, rng, flavour, functions):
        self.rng, self.flavour, self.functions = rng, flavour, functions
        self.network = None
        #: The typical magnitude of each value.
        self.scales = [1.0]

    def shape(self, value):
        return self.network.shapes[value]

    def add(self, layer, scale):
        self.scales.append(scale)
        return self.network.add(layer)

    def begin(self, shape):
        self.network = Network(shape.neurons)
        return self.reorder(0, shape)

    def reorder(self, value, shape):
        if shape.sites == 1 == self.shape(value).sites:
            return value
        order = self.rng.sample(range(shape.neurons), shape.neurons)
        return self.add(Reorder(shape, value, order), self.scales[value])

    def end(self, value):
        self.reorder(value, flat(self.shape(value).neurons))
        return self.network

    def activate(self, value):
        function = self.rng.choice(self.functions)
        # ReLU is what most models use, and what makes values sparse.
        if RELU in self.functions and self.rng.random() < 0.3:
            function = RELU
        for step in filter(None, (function.guard, function)):
            value = self.add(Activation(self.shape(value), value, step), self.scales[value])
        return value

    def numbers(self, sizes, scale, element="f64"):
        if sizes:
            return [self.numbers(sizes[1:], scale, element) for _ in range(sizes[0])]
        if self.flavour == "coinciding":
            return self.rng.choice([-1.0, -0.5, 0.0, 0.0, 0.5, 1.0])
        number = self.rng.gauss(0, 1) * scale
        return to_f32(number) if element == "f32" else number

    def term(self, source, edges, channels, scale):
        """Without `channels` it is diagonal. Its products sum to about `scale`."""
        inputs = self.shape(source).channels
        sizes = [max(edge[2] for edge in edges) + 1, inputs] + ([channels] if channels else [])
        fan_in = len(edges) / len({edge[0] for edge in edges}) * (inputs if channels else 1)
        gain = scale / self.scales[source] * math.sqrt(2 / fan_in)
        element = "f32" if self.flavour != "doubles" and 1e-44 < gain < 1e37 else "f64"
        slack = self.rng.choice([0, 2**-53, 2**-24, 1e-3]) if self.flavour == "inexact" else 0
        return Term(source, edges, self.numbers(sizes, gain, element), element, slack)

    def next_scale(self):
        """Scaled values stay where f32 holds the weights. Extreme ones leave f32 on both sides."""
        reach = {"scaled": 15, "extreme": 100}.get(self.flavour, 0)
        return 10 ** self.rng.uniform(-reach, reach)

    def linear(self, shape, *parts):
        """Each part is (source, edges, whether it is diagonal)."""
        scale = self.next_scale()
        terms = [
            self.term(source, edges, 0 if diagonal else shape.channels, scale)
            for source, edges, diagonal in parts
        ]
        layer = Linear(shape, terms)
        sizes = [self.rng.choice([1, shape.sites]), shape.channels]
        if self.flavour != "coinciding" and self.rng.random() < 0.8:
            layer.bias = self.numbers(sizes, scale / 2)
        if self.flavour == "inexact" and self.rng.random() < 0.5:
            radius = self.rng.choice([1e-16, 1e-8, 1e-3])
            layer.bias_radius = [[radius * self.rng.random() for _ in range(sizes[1])]] * sizes[0]
        value = self.add(layer, scale)
        return self.cancel(value) if self.flavour == "cancelling" else value

    def cancel(self, value):
        """Adds two huge multiples of the layer's input that nearly cancel, and likewise biases."""
        layer = self.network.layers[value - 1]
        first, size = layer.terms[0], 10 ** self.rng.uniform(2, 10)
        dense = not isinstance(first.matrices[0][0], float)
        huge = self.term(first.source, first.edges, layer.shape.channels if dense else 0, size)
        lift = self.numbers([1, layer.shape.channels], size)
        lifted = Linear(layer.shape, [*layer.terms, huge], lift)
        self.network.layers[value - 1] = lifted
        terms = [
            Term(value, self.same_site(value), [[1.0] * layer.shape.channels]),
            Term(huge.source, huge.edges, negated(huge.matrices), huge.element),
        ]
        return self.add(Linear(layer.shape, terms, negated(lift)), 1.0)

    def maximum(self, a, b):
        """As the importer writes it: a + relu(b - a)."""
        shape, scale = self.shape(a), max(self.scales[a], self.scales[b])

        def times(sign, value):
            return Term(value, self.same_site(value), [[sign] * shape.channels])

        lead = self.add(Linear(shape, [times(-1.0, a), times(1.0, b)]), scale)
        gain = self.add(Activation(shape, lead, RELU), scale)
        return self.add(Linear(shape, [times(1.0, a), times(1.0, gain)]), scale)

    def same_site(self, value):
        return [(site, site, 0) for site in range(self.shape(value).sites)]

    def dense(self, value, shape):
        pairs = itertools.product(range(shape.sites), range(self.shape(value).sites))
        return self.linear(shape, (value, [(*pair, i) for i, pair in enumerate(pairs)], False))

    def convolve(self, value, channels, stride=1):
        """Without `channels` it is depthwise."""
        wide = self.shape(value)
        shape = Shape(
            -(-wide.height // stride), -(-wide.width // stride), channels or wide.channels
        )
        edges = window_edges(wide, shape, self.rng.choice([1, 2, 3, 3]), stride)
        return self.linear(shape, (value, edges, not channels))

    def convolve_transposed(self, value, channels):
        """A window of 1 leaves most sites with no edge."""
        narrow = self.shape(value)
        shape = Shape(2 * narrow.height, 2 * narrow.width, channels)
        edges = window_edges(shape, narrow, self.rng.choice([1, 2, 3, 4]), 2)
        return self.linear(shape, (value, [(o, i, tap) for i, o, tap in edges], False))

    def pick(self, *choices):
        return self.rng.choice(choices)


def negated(numbers):
    return [negated(part) for part in numbers] if isinstance(numbers, list) else -numbers


def perceptron(b):
    value = b.begin(flat(b.pick(1, 2, 5, 9)))
    for width in b.rng.sample([1, 3, 8, 9, 17, 33, 70], b.pick(2, 3)):
        value = b.activate(b.dense(value, flat(width)))
    return b.end(b.dense(value, flat(b.pick(1, 3, 9))))


def classifier(b):
    value = b.begin(Shape(b.pick(3, 4, 5), b.pick(3, 4), b.pick(1, 3)))
    value = b.activate(b.convolve(value, b.pick(1, 3, 4, 9), b.pick(1, 2)))
    blurred = b.convolve(value, 0)
    value = blurred if b.pick(False, True) else b.maximum(value, blurred)
    value = b.activate(b.convolve(value, b.pick(2, 5, 17), 2))
    return b.end(b.dense(value, flat(b.pick(2, 3, 5))))


def decoder(b):
    value = b.begin(flat(b.pick(2, 3)))
    value = b.activate(b.dense(value, Shape(b.pick(1, 2), b.pick(1, 2), b.pick(3, 9, 17))))
    value = b.activate(b.convolve_transposed(value, b.pick(1, 3, 8)))
    return b.end(b.convolve(value, b.pick(1, 2)))


def residual(b):
    """Each layer reads the last value and any earlier ones, perhaps the same one twice."""
    side = b.pick(1, 2, 3)
    shape = Shape(side, b.pick(1, side), b.pick(1, 3, 5, 9))
    values = [b.begin(shape)]
    for _ in range(b.pick(3, 4)):
        parts = [(values[-1], window_edges(shape, shape, b.pick(1, 2), 1), False)]
        for skipped in b.rng.choices(values, k=b.pick(0, 1, 1, 2)):
            parts.append((skipped, b.same_site(skipped), b.pick(True, True, False)))
        values.append(b.linear(shape, *parts))
        if b.pick(True, True, False):
            values.append(b.activate(values[-1]))
    return b.end(values[-1])


def unusual(b):
    """Activations first, last, twice or nowhere, and linear layers likewise."""
    value = b.begin(b.pick(flat(1), flat(3), flat(17), Shape(2, 2, 3)))
    for step in b.pick("ALALA", "LAAL", "ALA", "LAA", "ADAL", "L", "LL", "A", "AA", "D", ""):
        if step == "A":
            value = b.activate(value)
        elif step == "D":
            value = b.linear(b.shape(value), (value, b.same_site(value), True))
        else:
            value = b.dense(value, b.pick(flat(1), flat(9), Shape(1, 3, 2)))
    return b.end(value)


def plane(b):
    """Has two inputs and few neurons, so all its linear regions can be listed."""
    values = [b.begin(flat(2))]
    for _ in range(b.pick(2, 3, 4)):
        sources = [values[-1], *b.rng.choices(values, k=b.pick(0, 0, 0, 1))]
        parts = [(source, [(0, 0, 0)], False) for source in sources]
        values.append(b.activate(b.linear(flat(b.pick(3, 4, 6)), *parts)))
    return b.end(b.dense(values[-1], flat(b.pick(1, 2, 3))))


def side_by_side(rng, functions):
    """Each function gets three neurons, and each output sums those of one function."""
    b = Builder(rng, "plain", [])
    inputs, terms = b.begin(flat(2)), []
    for output, function in enumerate(functions):
        b.functions = [function]
        matrix = [
            [rng.gauss(0, 1) * (j == output) for j in range(len(functions))] for _ in range(3)
        ]
        terms.append(Term(b.activate(b.dense(inputs, flat(3))), [(0, 0, 0)], [matrix]))
    return b.end(b.add(Linear(flat(len(functions)), terms), 1.0))


TOPOLOGIES = [perceptron, classifier, decoder, residual, unusual]


def random_network(rng, index, functions, topologies=TOPOLOGIES):
    """The lists' lengths are coprime, so successive indices reach every pairing."""
    topology, flavour = topologies[index % len(topologies)], FLAVOURS[index % len(FLAVOURS)]
    return f"{flavour} {topology.__name__}", topology(Builder(rng, flavour, functions))
