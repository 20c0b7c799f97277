"""Checks every analysis on a network less a copy of it whose weights have been changed."""

import copy
import math

import bounds
import complete
import edits
import jacobians
import neurons
import probabilities
import properties
import radii
import segments
from functions import PIECEWISE_LINEAR, RELU, SMOOTH, STEPS, Function, clip
from generate import negated, random_network
from gmpy2 import mpq
from mutants import edit_op, matrix, require_caught
from neighbourhoods import Box
from network import Linear, Network, Term, flat, to_f32
from product import Imprecise, Unsound
from products import METHODS, check_eval, only_bounds

#: By what share a copy's weights differ. The last is about as far as layers still pair.
NOISES = [1e-3, 0.05, 0.0, 1e-9, 0.3, 0.01]


class Difference(Network):
    """As the importer writes it, of two networks whose layers are linear or read one value."""

    def __init__(self, first, second):
        super().__init__(first.inputs, copy.deepcopy(first.layers))
        shift = len(first.layers)
        for layer in copy.deepcopy(second.layers):
            for reader in layer.terms if isinstance(layer, Linear) else [layer]:
                reader.source += shift if reader.source else 0
            self.add(layer)
        ends = [(shift, 1.0), (len(self.layers), -1.0)]
        terms = [Term(end, [(0, 0, 0)], [[sign] * first.outputs]) for end, sign in ends]
        self.add(Linear(flat(first.outputs), terms))

    def __str__(self):
        return super().__str__().replace(" {\n", " attributes {net.subtracts} {\n", 1)


def changed(network, noise, rng):
    """Also prunes some weights, and some whole edges. Terms that only copy stay as they are."""

    def change(numbers, element):
        if isinstance(numbers, list):
            return [change(part, element) for part in numbers]
        if abs(numbers) == 1:
            return numbers
        number = 0.0 if rng.random() < noise / 2 else numbers * (1 + rng.gauss(0, noise))
        return to_f32(number) if element == "f32" else number

    other = copy.deepcopy(network)
    for layer in other.layers:
        if isinstance(layer, Linear):
            layer.bias = layer.bias and change(layer.bias, "f64")
            for term in layer.terms:
                term.matrices = change(term.matrices, term.element)
                term.edges[1:] = [edge for edge in term.edges[1:] if rng.random() >= noise / 4]
    return other


def case(build, index, product, rng):
    """Compiling takes longer than checking, so the first case has one precision."""
    index += 1  # Convolutions come first.
    functions = PIECEWISE_LINEAR + (SMOOTH if index % 4 == 3 else [])
    name, first = random_network(rng, index, functions)
    noise = NOISES[index % len(NOISES)]
    network = Difference(first, changed(first, noise, rng))
    questions = bounds.Questions(network, rng)
    if index == 1:
        options, precisions = "native", ["f32"]
        module = only_bounds(product, network, METHODS, precisions)
        checked = bounds.check(product, product.compile(module), questions, METHODS, precisions)
    else:
        options, verifier = build(product, network, index, "bounds")
        checked = bounds.check(product, verifier, questions)
        properties.check(product, verifier, network, rng)
    return f"{name} with noise {noise}, {options}: {checked} bounds"


def merged(first, second):
    """The difference of two perceptrons as one, whose linear pieces can be listed. Of their last
    biases, one must be within twice the other, so that their difference is exact."""
    network = Network(first.inputs)
    for a, b in zip(first.layers[::2], second.layers[::2], strict=True):
        (left,), (right,) = a.terms[0].matrices, b.terms[0].matrices
        zeros, bias = [0.0] * a.shape.channels, a.bias[0] + b.bias[0]
        if a is first.layers[0]:
            network.dense([x + y for x, y in zip(left, right, strict=True)], bias)
        elif a is first.layers[-1]:
            bias = [x - y for x, y in zip(a.bias[0], b.bias[0], strict=True)]
            network.activate(RELU).dense(left + negated(right), bias)
        else:
            rows = [row + zeros for row in left] + [zeros + row for row in right]
            network.activate(RELU).dense(rows, bias)
    return network


def analyses_case(product, rng):
    first = complete.relu_network(rng, [2, 8, probabilities.OUTPUTS])
    second = changed(first, 0.02, rng)
    network, plain = Difference(first, second), merged(first, second)
    verifier = product.compile(network)
    check_eval(product, verifier, network, rng)
    segments.check(product, verifier, segments.random_segments(network, rng), rng)
    jacobians.check(product, verifier, network, rng)
    radii.check(product, verifier, network, 0, rng)
    properties.check(product, verifier, network, rng)
    bounds.check(product, verifier, bounds.Questions(network, rng), ["alpha-crown"], ["f32"])
    words = ["--center=0,0", "--eps", 1, *complete.COMPLETE, "--tolerance", complete.TOLERANCE]
    (record,) = verifier.ask(1, "bounds", *words, "--timeout", 60)
    rows = [[int(i == j) for i in range(plain.outputs)] for j in range(plain.outputs)]
    complete.check_extrema(record, plain, neurons.SQUARE, rows)
    model = probabilities.Perceptron(
        [(x.terms[0].matrices[0], x.bias[0]) for x in plain.layers[::2]]
    )
    probabilities.check_plane(product, verifier, model, rng, has_directions=True, width=1e-3)
    verifier.raise_imprecision()
    return f"{verifier.answered} queries"


def neurons_case(product, rng):
    """With 64 inputs the search splits neurons, and must end where both networks are linear."""
    first = complete.relu_network(rng, [2, 3, 3, 2])
    second = changed(first, 0.02, rng)
    wide = Difference(neurons.widened(first), neurons.widened(second))
    module = product.dump(wide, "--analyses=verify", "--stage=approx")
    assert "approx.linearise_difference" in module
    limits = neurons.limits_of(merged(first, second))[1:]
    checked = neurons.check_limits(product, product.compile(module), wide, limits, rng)
    return f"{checked} properties"


def around(network, centers, eps, rng):
    boxes = [Box.around(center, [eps] * network.inputs) for center in centers]
    return bounds.Questions(network, rng, [(["--center", centers, "--eps", eps], boxes)])


def errors_case(product, rng):
    """A network less itself is as far from zero as both networks' errors allow, and no further."""
    row = [[1.0] * 32]
    with_errors = Network(1).dense(row, slack=1e-3).activate(RELU)
    with_errors.dense([[float(i == j) * 3 for j in range(32)] for i in range(32)], slack=1e-3)
    with_errors.layers[-1].bias, with_errors.layers[-1].bias_radius = row, [[3e-3] * 32]
    network = Difference(with_errors, with_errors)
    verifier = product.compile(only_bounds(product, network, METHODS, ["f64"]))
    most = 3 * 2 * 3e-3  # Each of the three errors is 3e-3 in each network, at the input 1.
    for method in METHODS:
        words = ["--lower", 0.999, "--upper", 1, "--method", method, "--precision", "f64"]
        (record,) = verifier.ask(1, "bounds", *words)
        least = min(*record["upper"], *(-bound for bound in record["lower"]))
        if not most <= least <= 2 * most:
            raise (Unsound if least < most else Imprecise)(f"{verifier.command} gave {record}")
    return f"{least / most:.3f} times the true range"


def edges_case(product, rng):
    """Slopes say nothing across a jump, or of a value that may be undefined."""
    (sqrt,) = (function for function in SMOOTH if function.name == "sqrt")

    def softplus(x):
        return x if x > 1 else mpq(math.log1p(math.exp(x)))

    def ends(*functions, shift=0.0):
        network = Network(1).dense([[2.0]], [shift])
        for function in functions:
            network.activate(function)
        return network.dense([[2.0]])

    def ask(first, second, center):
        verifier = product.compile(
            only_bounds(product, Difference(first, second), ["ibp"], ["f64"])
        )
        words = [f"--center={center}", "--eps", 0.01, "--method", "ibp", "--precision", "f64"]
        return verifier.ask(1, "bounds", *words)[0]

    record = ask(*[ends(sqrt, clip(5.0, 6.0))] * 2, -1)
    if record["lower"] + record["upper"] != [None, None]:
        raise Unsound(f"an undefined difference has the bounds {record}")
    jump = Function("threshold_softplus", (1.0,), softplus, None)
    for function, height in [(jump, softplus(1) - 1), (STEPS[2], 1)]:
        record = ask(ends(function), ends(function, shift=1e-6), 0.5)
        if max(-record["lower"][0], record["upper"][0]) < 1.9 * height:
            raise Unsound(f"the jump of {function.name} is missing from {record}")
    return "no false bound"


def remainder_case(product, rng):
    """The copy's kinks are a little to the side, so the remainder is all of the difference."""
    first = Network(1).dense([[1.0, 1.0]], [0.0, 0.0]).activate(RELU).dense(matrix(rng, 2, 2))
    second = copy.deepcopy(first)
    second.layers[0].bias = [[0.01, -0.01]]
    network = Difference(first, second)
    questions = around(network, [[0]], 0.5, rng)
    module = only_bounds(product, network, ["crown"], ["f32"])
    inward = edits.scale_constants(1.19e-7, 1.2e-7, -1e5)
    return require_caught(
        lambda module: bounds.check(
            product, product.compile(module), questions, ["crown"], ["f32"]
        ),
        module,
        edit_op(product, module, "crown.f32", r"approx\.linearise_difference", inward),
    )


CASES = {
    "analyses": analyses_case,
    "neurons": neurons_case,
    "errors": errors_case,
    "edges": edges_case,
    "remainder": remainder_case,
}
