"""Checks `bounds` against exact values at corners, at random points and at those of an attack."""

import itertools
import math

from functions import RELU, SMOOTH, clip
from generate import Builder
from gmpy2 import mpq
from line import between
from neighbourhoods import random_regions
from network import Activation, Network, flat
from product import Imprecise, Unsound
from reference import Reference, real

METHODS = ["ibp", "zonotope", "forward", "crown-ibp", "fast-lin", "crown", "alpha-crown", "auto"]
PRECISIONS = ["f32", "f64"]
#: Over a single point, f64 loses less than this share of its operands in each step.
ROUNDING = 1e-12


def programs_for(method, precision):
    """The method's program, and those that the runtime may fall back on."""
    fallbacks = ["ibp", "ibp-objective"] + ["crown"] * (method != "ibp")
    return [f"{name}.{precision}" for name in (method, *fallbacks)]


def dot(row, values):
    return sum(weight * value for weight, value in zip(row, values, strict=True) if weight)


def attack(reference, region, rows, rng):
    """The outputs at points of the region, some of which push one of `rows` up or down."""
    start = reference.trace(region.center)
    if region.is_point:
        return [start[-1]]
    corners = [region.furthest([rng.gauss(0, 1) for _ in region.center]) for _ in range(3)]
    inner = between(corners[0], corners[1], mpq(rng.random()))
    found = [start[-1], *map(reference.at, [*corners, inner])]
    for row, sign in itertools.product(rows, (-1, 1)):
        trace = start
        for _ in range(2):
            pull = reference.gradient(trace, [sign * float(weight) for weight in row])
            point = region.furthest(pull)
            if point == trace[0]:
                break
            trace = reference.trace(point)
            found.append(trace[-1])
    return found


class Query:
    def __init__(self, reference, region, objective, rng):
        size = reference.network.outputs
        center = reference.at(region.center)
        self.label = center.index(max(center))
        others = [j for j in range(size) if j != self.label]
        rows = {
            "outputs": [[int(i == j) for i in range(size)] for j in range(size)],
            "objective": [[*map(real, row)] for row in objective],
            "label": [[(i == self.label) - (i == j) for i in range(size)] for j in others],
        }
        found = attack(reference, region, [rng.choice(r) for r in rows.values() if r], rng)
        #: For each target, the least and the most that each of its rows was seen to reach.
        self.reached = {}
        for target, matrix in rows.items():
            values = [[dot(row, outputs) for outputs in found] for row in matrix]
            self.reached[target] = [(min(seen), max(seen)) for seen in values]
        self.tolerance = None
        if region.is_point:
            errors = reference.tolerance([abs(float(x)) for x in region.center], ROUNDING)
            self.tolerance = {
                target: [dot(map(abs, row), errors) for row in matrix]
                for target, matrix in rows.items()
            }

    def check(self, record, target):
        lowers = [-math.inf if bound is None else bound for bound in record["lower"]]
        uppers = [math.inf if bound is None else bound for bound in record["upper"]]
        rows = list(zip(lowers, uppers, self.reached[target], strict=True))
        for row, (lower, upper, (least, most)) in enumerate(rows):
            if not lower <= least <= most <= upper:
                seen = f"[{float(least)}, {float(most)}]"
                raise Unsound(f"row {row} reaches {seen}, outside [{lower}, {upper}]")
        if target == "label" and record["verified"] != (min(lowers) > 0):
            raise Unsound(f"verified is {record['verified']}, with the margins {lowers}")
        if not record["complete"]:
            raise Imprecise(f"the query ended with {record['ending']}")
        if self.tolerance and record["precision"] == "f64":
            for (lower, upper, _), doubt in zip(rows, self.tolerance[target], strict=True):
                if doubt < 1e250 and upper - lower > 4 * doubt:
                    raise Imprecise(f"a single point gives [{lower}, {upper}]")
        return 2 * len(rows)


class Questions:
    def __init__(self, network, rng, regions=None):
        self.objective = [[rng.gauss(0, 1) for _ in range(network.outputs)] for _ in range(3)]
        self.commands = []
        for options, group in regions or random_regions(network.inputs, rng):
            reference = Reference(network, rng)
            queries = [Query(reference, region, self.objective, rng) for region in group]
            self.commands.append((options, queries))


def check_same(record, expected):
    """Sums may take another order, so the last digits may differ."""
    rows = zip(record["lower"], record["upper"], expected["lower"], expected["upper"], strict=True)
    for row in rows:
        lower, upper, least, most = row
        if None in row:
            same = (lower is None, upper is None) == (least is None, most is None)
        else:
            slack = 1e-3 * (most - least) + 1e-12 * max(abs(least), abs(most))
            same = abs(lower - least) <= slack and abs(upper - most) <= slack
        if not same:
            raise Imprecise(f"the bounds moved from [{least}, {most}] to [{lower}, {upper}]")


def commands(product, questions):
    """Yields each command's words, its target and its queries."""
    for options, queries in questions.commands:
        words = ["bounds", *product.with_tables(options)]
        yield words, "outputs", queries
        objective = product.table("objective", questions.objective)
        yield [*words, "--objective", objective], "objective", queries
        if queries[0].reached["label"]:
            labels = product.table("labels", [[query.label] for query in queries])
            yield [*words, "--label", labels], "label", queries


def check(product, verifier, questions, methods=METHODS, precisions=PRECISIONS):
    """Asks every question in every way, and returns how many bounds were checked."""
    precisions = [p for p in precisions if any(p in name for name in verifier.kernel_counts())]
    checked = 0

    def ask(words, target, queries):
        nonlocal checked
        records = verifier.ask(len(queries), *words)
        for record, query in zip(records, queries, strict=True):
            with verifier.blamed(record):
                checked += query.check(record, target)
        return records

    for index, (region, target, queries) in enumerate(commands(product, questions)):
        for method, precision in itertools.product(methods, precisions):
            words = [*region, "--method", method, "--precision", precision, "--threads", 1]
            words += ["--steps", 5] * (method == "alpha-crown")
            records = ask(words, target, queries)
            if index < 2 and precision == "f64" and method in ("fast-lin", "crown"):
                cramped = ask([*words, "--memory", verifier.least_memory(*words)], target, queries)
                for record, expected in zip(cramped, records, strict=True):
                    with verifier.blamed(record):
                        check_same(record, expected)
        if "auto" in methods:
            ask([*region, "--threads", 3], target, queries)
    verifier.raise_imprecision()
    return checked


def undefined_case(product, rng):
    """Output 0 is 9 + clip(sqrt(x)), or 9 + max(sqrt(x), 1). It is undefined below 0."""
    (sqrt,) = (function for function in SMOOTH if function.name == "sqrt")
    clipped = Network(1).dense([[1.0]]).activate(sqrt).activate(clip(0.0, 6.0))
    builder = Builder(rng, "plain", [])
    one = builder.network = Network(1).dense([[0.0]], [1.0])
    one.add(Activation(flat(1), 0, sqrt))
    builder.scales *= 3
    builder.maximum(1, 2)
    for network in (clipped, one):
        verifier = product.compile(network.dense([[1.0, 0.0]], [9.0, 0.0]), "--analyses=bounds")
        for method, (x, is_defined) in itertools.product(METHODS, [(-1, False), (1, True)]):
            words = ["bounds", "--center", x, "--eps", 0.1, "--label", 0, "--method", method]
            (record,) = verifier.ask(1, *words)
            if record["verified"] != is_defined:
                raise Unsound(f"{verifier.command} gave {record}")
    return "no proof"


def long_sum_case(product, rng):
    """One running sum in float32 would lose every term after the first."""
    size, small = 1000, 2.0**-24
    network = Network(size).activate(RELU).dense([[1.0]] * size)
    network.skip([[1.0]] * size)
    verifier = product.compile(network, "--analyses=bounds")
    center = product.table("center", [[1.0] + [small] * (size - 1)] * 7)
    for method in ("ibp", "zonotope", "crown"):
        words = ["--center", center, "--eps", 0, "--method", method, "--precision", "f32"]
        for record in verifier.ask(7, "bounds", *words):
            (lower,), (upper,) = record["lower"], record["upper"]
            if not lower <= 2 + 2 * (size - 1) * small <= upper:
                raise Unsound(f"{verifier.command} gave {record}")
            if upper - lower > size * small / 2:
                raise Imprecise(f"{verifier.command} gave {record}")
    return f"a width of {upper - lower:.1e}"


def long_row_case(product, rng):
    """The same loss in back-substitution, where only the region's size can cover it."""
    size, small = 250, 2.0**-24
    verifier = product.compile(Network(1).dense([[1.0] * size]), "--analyses=bounds")
    objective = product.table("objective", [[1.0] + [small] * (size - 1)])
    for norm in ("inf", 1, 2):
        words = ["--center", 0, "--eps", 1, "--norm", norm, "--objective", objective]
        (record,) = verifier.ask(1, "bounds", *words, "--method", "crown", "--precision", "f32")
        if min(-record["lower"][0], record["upper"][0]) < 1 + (size - 1) * small:
            raise Unsound(f"{verifier.command} gave {record}")
    return "three norms"


def overflow_case(product, rng):
    """Output 0 is 1e60 |x|, and output 1 exceeds it by half. No float holds either."""
    network = Network(1).dense([[1e30, -1e30]]).activate(RELU).dense([[1e30, 1.5e30]] * 2)
    verifier = product.compile(network, "--analyses=bounds")
    for method, (precision, x) in itertools.product(METHODS, [("f32", 1), ("f64", 1e300)]):
        words = ["bounds", "--center", x, "--method", method, "--precision", precision]
        for eps in (0, 2 * x):
            (outputs,) = verifier.ask(1, *words, "--eps", eps)
            (margins,) = verifier.ask(1, *words, "--eps", eps, "--label", 0)
            if outputs["upper"] != [None] * 2 or margins["lower"] != [None] or margins["verified"]:
                raise Unsound(f"{verifier.command} gave {outputs} and {margins}")
    return "no bound, and no proof"
