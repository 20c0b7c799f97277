"""A network as plain data, and as the `net` dialect. Value 0 is the input; layer i gives i + 1."""

import math
import struct
from dataclasses import dataclass, field

from functions import Function


@dataclass(frozen=True)
class Shape:
    height: int
    width: int
    channels: int

    @property
    def sites(self):
        return self.height * self.width

    @property
    def neurons(self):
        return self.sites * self.channels

    def __str__(self):
        return f"tensor<{self.sites}x{self.channels}xf64>"


def flat(neurons):
    return Shape(1, 1, neurons)


def to_f32(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def literal(numbers):
    """MLIR's spelling, which always has a decimal point."""
    if isinstance(numbers, list | tuple):
        return "[" + ", ".join(map(literal, numbers)) + "]"
    if isinstance(numbers, int):
        return str(numbers)
    return f"{numbers:.17e}" if math.isfinite(numbers) else "0x" + struct.pack(">d", numbers).hex()


def table(numbers, element):
    sizes, part = [], numbers
    while isinstance(part, list | tuple):
        sizes.append(f"{len(part)}x")
        part = part[0]
    return f"dense<{literal(numbers)}> : tensor<{''.join(sizes)}{element}>"


@dataclass
class Term:
    source: int
    #: (output site, input site, matrix)
    edges: list
    #: [matrix][input channel][output channel], or [matrix][channel] if diagonal.
    matrices: list
    element: str = "f64"
    slack: float = 0.0

    def entries(self, matrix):
        """(input channel, output channel, weight)"""
        rows = self.matrices[matrix]
        if isinstance(rows[0], float):
            return [(i, i, weight) for i, weight in enumerate(rows)]
        return [(i, j, weight) for i, row in enumerate(rows) for j, weight in enumerate(row)]

    def __str__(self):
        slack = f", slack = {literal(self.slack)} : f64" if self.slack else ""
        return (
            f"#net.term<edges = {table(sorted(self.edges), 'i32')}, "
            f"matrices = {table(self.matrices, self.element)}{slack}>"
        )


@dataclass
class Linear:
    shape: Shape
    terms: list
    #: Both are [site][channel], or one row for all sites.
    bias: list | None = None
    bias_radius: list | None = None

    def spell(self, shapes):
        tables = {"bias": self.bias, "bias_radius": self.bias_radius}
        attributes = [f"{name} = {table(rows, 'f64')}" for name, rows in tables.items() if rows]
        return "net.linear {} [{}] {{{}}} : ({}) -> {}".format(
            ", ".join(f"%{term.source}" for term in self.terms),
            ", ".join(map(str, self.terms)),
            ", ".join(attributes),
            ", ".join(str(shapes[term.source]) for term in self.terms),
            self.shape,
        )


@dataclass
class Activation:
    shape: Shape
    source: int
    function: Function

    def spell(self, shapes):
        parameters = [f"{literal(number)} : f64" for number in self.function.parameters]
        listed = f", [{', '.join(parameters)}]" if parameters else ""
        return f'net.activation <"{self.function.name}"{listed}> %{self.source} : {self.shape}'


@dataclass
class Reorder:
    shape: Shape
    source: int
    order: list

    def spell(self, shapes):
        return (
            f"net.reorder %{self.source} {{order = {table(self.order, 'i32')}}}"
            f" : {shapes[self.source]} -> {self.shape}"
        )


@dataclass
class Products:
    shape: Shape
    a: int
    b: int
    #: For each neuron, equally many (neuron of a, neuron of b). A pair of -1 is left out.
    pairs: list

    def spell(self, shapes):
        left, right = (
            table([[pair[side] for pair in row] for row in self.pairs], "i32") for side in (0, 1)
        )
        return (
            f"net.product %{self.a}, %{self.b} {{left = {left}, right = {right}}}"
            f" : ({shapes[self.a]}, {shapes[self.b]}) -> {self.shape}"
        )


@dataclass
class LogSumExp:
    shape: Shape
    source: int
    #: For each neuron, equally many scores. A -1 is left out.
    groups: list

    def spell(self, shapes):
        return (
            f"net.log_sum_exp %{self.source} {{groups = {table(self.groups, 'i32')}}}"
            f" : ({shapes[self.source]}) -> {self.shape}"
        )


@dataclass
class LogSoftmax:
    shape: Shape
    source: int
    #: The value of a LogSumExp of `source`, and its groups.
    totals: int
    groups: list

    def spell(self, shapes):
        return (
            f"net.log_softmax %{self.source} less %{self.totals}"
            f" : {self.shape}, {shapes[self.totals]}"
        )


#: The layers whose neurons are curved in several neurons at once.
Joint = Products | LogSumExp


@dataclass
class Network:
    inputs: int
    layers: list = field(default_factory=list)

    @property
    def shapes(self):
        return [flat(self.inputs)] + [layer.shape for layer in self.layers]

    @property
    def outputs(self):
        return self.shapes[-1].neurons

    @property
    def is_piecewise_linear(self):
        if any(isinstance(layer, Joint) for layer in self.layers):
            return False
        activations = [layer for layer in self.layers if isinstance(layer, Activation)]
        return all(layer.function.kinks is not None for layer in activations)

    def add(self, layer):
        self.layers.append(layer)
        return len(self.layers)

    def dense(self, matrix, bias=None, *, slack=0.0, bias_radius=None):
        """Appends a layer with the weights [input][output]."""
        term = Term(len(self.layers), [(0, 0, 0)], [matrix], slack=slack)
        tables = [row and [row] for row in (bias, bias_radius)]
        self.add(Linear(flat(len(matrix[0])), [term], *tables))
        return self

    def skip(self, matrix, source=0):
        """Adds a value times the weights [input][output] to the last layer, which is dense."""
        self.layers[-1].terms.append(Term(source, [(0, 0, 0)], [matrix]))
        return self

    def activate(self, function):
        self.add(Activation(self.shapes[-1], len(self.layers), function))
        return self

    def multiply(self, pairs):
        """Appends sums of products of the last layer's neurons."""
        self.add(Products(flat(len(pairs)), len(self.layers), len(self.layers), pairs))
        return self

    def log_sum_exp(self, groups):
        self.add(LogSumExp(flat(len(groups)), len(self.layers), groups))
        return self

    def log_softmax(self, groups):
        scores = len(self.layers)
        self.log_sum_exp(groups).add(LogSoftmax(self.shapes[scores], scores, scores + 1, groups))
        return self

    def __str__(self):
        shapes = self.shapes
        lines = [f"func.func @network(%0: {shapes[0]}) -> {shapes[-1]} {{"]
        lines += [f"  %{i + 1} = {layer.spell(shapes)}" for i, layer in enumerate(self.layers)]
        return "\n".join([*lines, f"  return %{len(self.layers)} : {shapes[-1]}", "}", ""])
