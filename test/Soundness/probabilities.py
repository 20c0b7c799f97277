"""Checks `probability` against exact masses. A ReLU network is affine on each polygon of a plane,
and those are cut out in rationals."""

import math
from fractions import Fraction
from functools import partial

import edits
from functions import RELU, STEPS, Function
from mutants import drop_rounding, matrix
from network import Network
from product import Imprecise, Unsound

OUTPUTS = 3


def at(form, point):
    return form[0] * point[0] + form[1] * point[1] + form[2]


def clipped(polygon, form):
    """The part where the form is not negative."""
    kept = []
    for a, b in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        here, there = at(form, a), at(form, b)
        if here >= 0:
            kept.append(a)
        if here * there < 0:
            kept.append(
                tuple(p + (q - p) * here / (here - there) for p, q in zip(a, b, strict=True))
            )
    return kept


def area(polygon):
    edges = zip(polygon, polygon[1:] + polygon[:1], strict=True)
    return sum((a[0] * b[1] - a[1] * b[0] for a, b in edges), Fraction(0)) / 2


def combined(weights, forms, constant=0):
    sums = [
        sum(Fraction(w) * form[k] for w, form in zip(weights, forms, strict=True)) for k in range(3)
    ]
    return (sums[0], sums[1], sums[2] + Fraction(constant))


def rectangle(lower, upper):
    (left, bottom), (right, top) = (map(Fraction, corner) for corner in (lower, upper))
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


class Perceptron:
    def __init__(self, layers):
        self.layers, self.network = layers, Network(len(layers[0][0]))
        for weights, bias in layers[:-1]:
            self.network.dense(weights, bias).activate(RELU)
        self.network.dense(*layers[-1])

    @classmethod
    def random(cls, rng, *sizes):
        shapes = zip(sizes, [*sizes[1:], OUTPUTS], strict=True)
        return cls([(matrix(rng, a, b, a**-0.5), matrix(rng, 1, b, 0.3)[0]) for a, b in shapes])

    def pieces(self, polygon, forms, layer=0):
        """Each polygon on which it is affine, with the outputs' forms there."""
        weights, bias = self.layers[layer]
        sums = [
            combined(w, forms, b) for w, b in zip(zip(*weights, strict=True), bias, strict=True)
        ]
        if layer + 1 == len(self.layers):
            return [(polygon, sums)]
        parts = [(polygon, [])]
        for form in sums:
            sides = [(form, form), (combined([-1], [form]), (0, 0, 0))][: 2 if any(form) else 1]
            parts = [(clipped(p, cut), [*done, value]) for p, done in parts for cut, value in sides]
            parts = [part for part in parts if area(part[0]) > 0]
        return [piece for part in parts for piece in self.pieces(*part, layer + 1)]


def mass(pieces, atoms):
    """Of the set where each (weights, constant) makes a positive sum of the outputs."""
    total = 0
    for polygon, outputs in pieces:
        for weights, constant in atoms:
            form = combined(weights, outputs, constant)
            polygon = clipped(polygon, form) if any(form) else []
        total += area(polygon)
    return total / sum(area(polygon) for polygon, _ in pieces)


def unit(output, rival=None):
    return [(j == output) - (j == rival) for j in range(OUTPUTS)]


def events_for(product, rng, outputs):
    """Each has its options, and gives its events' exact probabilities from the pieces. Thresholds
    are near `outputs`."""
    levels = [float(y) + rng.gauss(0, 0.02) for y in outputs]
    label = max(range(OUTPUTS), key=lambda j: outputs[j])
    above = [[(unit(j), -Fraction(repr(levels[j])))] for j in range(OUTPUTS)]
    below = [[([-w for w in weights], -constant)] for ((weights, constant),) in above]
    declared = "".join(f"(declare-const Y_{j} Real)\n" for j in range(OUTPUTS))
    some = " ".join(f"(<= Y_{j} {levels[j]:.20f})" for j in (1, 2))
    spec = product.write(
        "spec.vnnlib", declared + f"(assert (> Y_0 {levels[0]:.20f})) (assert (or {some}))"
    )
    written = [(unit(j), -Fraction(f"{levels[j]:.20f}")) for j in range(OUTPUTS)]
    mixed = [above[0], below[1], above[2]]
    return [
        (["--above", [levels]], lambda pieces: [mass(pieces, atoms) for atoms in above]),
        (
            ["--attributes", "1,0,1", "--threshold", [levels]],
            lambda pieces: [mass(pieces, atoms) for atoms in mixed],
        ),
        (
            ["--label", label],
            lambda pieces: [
                mass(pieces, [(unit(label, j), 0) for j in range(OUTPUTS) if j != label])
            ],
        ),
        (["--spec", spec], lambda pieces: [mass(pieces, written[:1]) - mass(pieces, written)]),
    ]


def check_record(verifier, record, exact, width):
    with verifier.blamed(record):
        for lower, truth, upper in zip(record["lower"], exact, record["upper"], strict=True):
            if not lower <= truth <= upper:
                raise Unsound(f"{float(truth)} is not in [{lower}, {upper}]")
            if upper - lower > width:
                raise Imprecise(f"[{lower}, {upper}] is wider than {width}")


def check_plane(product, verifier, model, rng, has_directions, width=1e-5, options=()):
    """Returns how many probabilities and violations it has checked."""
    inputs = model.network.inputs
    origin = [round(x, 3) for x in matrix(rng, 1, inputs, 0.5)[0]]
    lower, upper = [-0.7, 0.1], [0.9, 1.3]
    if has_directions:
        directions = [[round(x, 3) for x in row] for row in matrix(rng, 2, inputs)]
        words = [
            "--origin",
            [origin],
            "--directions",
            directions,
            "--lower",
            [lower],
            "--upper",
            [upper],
        ]
    else:
        directions, origin = (
            [[int(i == k) for i in range(inputs)] for k in range(2)],
            [0, 0, *origin[2:]],
        )
        words = ["--lower", [lower + origin[2:]], "--upper", [upper + origin[2:]]]
    forms = [
        tuple(Fraction(repr(x)) for x in form) for form in zip(*directions, origin, strict=True)
    ]
    pieces = model.pieces(rectangle(map(repr, lower), map(repr, upper)), forms)
    polygon, outputs = rng.choice(pieces)
    checked = 0
    for event, exact in events_for(product, rng, [at(form, polygon[0]) for form in outputs]):
        question = product.with_tables([*words, *event, "--width", width, *options])
        (record,) = verifier.ask(1, "probability", *question)
        check_record(verifier, record, exact(pieces), width)
        for box in record["violations"][::5]:
            within = model.pieces(rectangle(box["lower"][:2], box["upper"][:2]), forms)
            if exact(within)[box["event"]] != 0:
                raise Unsound(f"the event holds in {box}, from {verifier.command}")
            checked += 1
        checked += len(record["lower"])
    return checked


def random_case(index, product, rng):
    model = Perceptron.random(rng, *[(2, 8), (4, 7, 6), (20, 6, 5)][index % 3])
    verifier = product.compile(model.network, "--analyses=probability")
    width = 1e-5 if product.device == "cpu" else 0.05
    checked = sum(check_plane(product, verifier, model, rng, kind, width) for kind in (False, True))
    verifier.raise_imprecision()
    return f"{checked} probabilities and violations"


def memory_case(product, rng):
    """With no room for the boxes that wait, it goes depth first, and still meets the width."""
    model = Perceptron.random(rng, 2, 16)
    verifier = product.compile(model.network, "--analyses=probability")
    least = verifier.least_memory("probability", "--lower=0,0", "--upper=1,1", "--above=0")
    checked = check_plane(product, verifier, model, rng, False, 1e-9, ["--memory", least])
    verifier.raise_imprecision()
    return f"{checked} probabilities and violations in {least}"


def normal_case(product, rng):
    """The network gives |x0|, |x0| + |x1|, and x0 + 2 x1."""
    signs = [[1.0, -1.0, 0.0, 0.0], [0.0, 0.0, 1.0, -1.0]]
    sums = [[1.0, 1.0, 1.0], [1.0, 1.0, -1.0], [0.0, 1.0, 2.0], [0.0, 1.0, -2.0]]
    verifier = product.compile(
        Network(2).dense(signs).activate(RELU).dense(sums), "--analyses=probability"
    )
    sigma, level = rng.uniform(0.5, 2), rng.uniform(0.5, 2)

    def beyond(spread):
        return math.erfc(level / (spread * sigma * math.sqrt(2)))

    plane = [beyond(1), 1 - (1 - beyond(2**0.5)) ** 2, beyond(5**0.5) / 2]
    turned = [[0.6, 0.8], [-0.8, 0.6]]
    for words, exact in [
        (["--center", "0,0", "--sigma", sigma], plane),
        (["--origin", "0,0", "--directions", turned, "--sigma", sigma], plane),
        (["--center", "0,0", "--sigma", [[sigma, 0]]], [beyond(1), beyond(1), beyond(1) / 2]),
        (
            ["--origin", "0,0", "--directions", "1,1", "--sigma", sigma],
            [beyond(1), beyond(2), beyond(3) / 2],
        ),
    ]:
        for width, method in ((1e-6, "auto"), (0.1, "auto"), (0.01, "sampling")):
            question = [*words, "--above", level, "--width", width, "--method", method]
            (record,) = verifier.ask(1, "probability", *product.with_tables(question))
            check_record(verifier, record, exact, width)
    verifier.raise_imprecision()
    return "planes and lines"


def decimals_case(product, rng):
    """The origin and the directions nearly cancel, so their rounding far exceeds the input's."""
    verifier = product.compile(Network(2).dense([[1.0], [0.0]]), "--analyses=probability")
    origin, offset, step = Fraction("-1e12") + Fraction("0.1"), Fraction("1e13"), Fraction("0.1")
    for upper in ("10000000000001,0", "10000000000001,1"):
        words = ["--origin=-999999999999.9,0", "--directions", [[0.1, 0], [0, 1]]]
        words += ["--lower", f"{offset},0", "--upper", upper, "--above", "0.15", "--width", 1e-9]
        (record,) = verifier.ask(1, "probability", *product.with_tables(words))
        check_record(verifier, record, [1 - (Fraction("0.15") - origin - offset * step) / step], 1)
    return "a line and a plane"


def jump_case(product, rng):
    """The middle of the plane is on both steps, whose height is not rounding."""
    step = next(function for function in STEPS if function.name == "floor")
    network = Network(2).activate(step).dense([[1.0], [1.0]])
    verifier = product.compile(network, "--analyses=probability")
    words = ["--origin", "0,0", "--directions", [[1, 0], [0, 1]], "--eps", 0.9, "--above=-0.5"]
    (record,) = verifier.ask(1, "probability", *product.with_tables(words))
    check_record(verifier, record, [Fraction(1, 4)], 1e-3)
    verifier.raise_imprecision()
    return "a quarter"


def undefined_case(product, rng):
    """One query has no outputs at all. It is never decided, and must not take the other's time."""
    network = Network(2).activate(Function("log", (), None, None)).dense([[1.0], [1.0]])
    verifier = product.compile(network, "--analyses=probability")
    words = ["--center", [[-1, -1], [1, 1]], "--eps", 0.5, "--attributes", 0, "--threshold", 0]
    exact = 2 * math.log(1.5) - 0.25  # The area under x y = 1.
    hopeless, other = verifier.ask(
        2, "probability", *product.with_tables([*words, "--width", 1e-6, "--timeout", 2])
    )
    assert (hopeless["lower"], hopeless["upper"]) == ([0], [1])
    check_record(verifier, other, [exact], 1e-6)
    hopeless, _ = verifier.ask(
        2, "probability", *product.with_tables([*words, "--method", "sampling", "--width", 0.1])
    )
    assert hopeless["upper"][0] < 0.1
    verifier.raise_imprecision()
    return "the other query is answered"


def shifted(rng):
    """Its hidden layer is far from zero, so that rounding shows in the outputs."""
    first = (matrix(rng, 2, 4), [1e11] * 4)
    last = [[float((i == j) - (i == j + 1)) for j in range(OUTPUTS)] for i in range(4)]
    return Perceptron([first, (last, [0.0] * OUTPUTS)])


def ordinary(rng):
    return Perceptron.random(rng, 3, 8, 6)


#: name: (network, change, the kernels of the program "directions" that it applies to)
MUTANTS = {
    "rounding": (shifted, drop_rounding, lambda kernel: True),
    "symbols-in-a-ball": (
        ordinary,
        edits.replace(r'kernel\.read "ball"', "arith.constant 1.0e-200 : f64"),
        lambda kernel: "kernel.scan" in kernel and "math.sqrt" in kernel,
    ),
}


def mutant_case(make, change, where, product, rng):
    model = make(rng)
    module = edits.keep_programs(
        product.dump(model.network), ["directions", "zonotope.f64", "ibp.f64", "ibp-objective.f64"]
    )
    state = rng.getstate()

    def check(source):
        rng.setstate(state)
        verifier = product.compile(source)
        for _ in range(4):
            check_plane(product, verifier, model, rng, True, 1e-4)

    check(module)
    try:
        check(edits.edit_kernels(module, "directions", change, where))
    except (Unsound, RuntimeError) as failure:
        if isinstance(failure, Unsound) or "both holds and fails" in str(failure):
            return "caught"
        raise
    raise AssertionError("the mutant survives")


CASES = {"memory": memory_case, "normal": normal_case, "decimals": decimals_case}
CASES |= {"jump": jump_case, "undefined": undefined_case}
CASES |= {name: partial(mutant_case, *mutant) for name, mutant in MUTANTS.items()}
