"""Checks the rest of `segment` against exact sets of t: methods, specs, paths and distributions."""

import itertools
import math

import gmpy2
import line
from gmpy2 import mpq
from product import Imprecise, Unsound
from reference import real
from segments import ROUNDING, Segment, check_probability, check_record, near, random_segments

#: These networks have short chains, which the default relaxation would leave alone.
COARSE = [
    ["box"],
    ["zonotope"],
    ["approxline", "--nodes", 0, "--percentile", 0.5, "--clusters", 3],
    ["approxline", "--nodes", 2, "--percentile", 1, "--clusters", 1000],
]
WIDTH = 1e-7


def check_all(verifier, words, truths, width=1):
    """A width of 1 asks only for soundness."""
    options = [] if "--method" in words else ["--width", width]
    records = verifier.ask(len(truths), "segment", *words, *options)
    for record, truth in zip(records, truths, strict=True):
        with verifier.blamed(record):
            check_record(record, truth, width)
    return records


def check_methods(verifier, words, truths):
    for method in COARSE:
        check_all(verifier, [*words, "--method", *method], truths)


def check_sampling(verifier, words, probabilities):
    """Each comes with the share of t at which rounding may decide a sample."""
    words = ["segment", *words, "--method", "sampling", "--width", 0.05, "--confidence", 1 - 1e-9]
    for record, truth in zip(verifier.ask(len(probabilities), *words), probabilities, strict=True):
        assert record["statistical"] and record["holds"] is None and not record["violations"]
        for lower, upper, (p, unsure) in zip(record["lower"], record["upper"], truth, strict=True):
            if not lower - unsure <= p <= upper + unsure or upper - lower > 0.05:
                raise Unsound(f"sampled [{lower}, {upper}] for {float(p)}: {verifier.command}")


def measures(truths):
    return [[(line.measure(ranges), unsure) for ranges, unsure in truth] for truth in truths]


def union(sets):
    return line.complement(line.intersection(map(line.complement, sets)))


def random_constraint(segment, rng):
    """Its text, where it holds, and how much t is near a tie."""
    outputs = rng.sample(range(len(segment.outputs)), min(len(segment.outputs), 3))
    weights = {output: rng.choice([1, -1, 0.1, -2.7]) for output in outputs}
    total = line.Hinges.combine(0, [(real(w), segment.outputs[i]) for i, w in weights.items()])
    level = float(total.at(mpq(rng.random())))
    relation = rng.choice([">", "<="])
    terms = " ".join(f"(* {weight} Y_{output})" for output, weight in weights.items())
    above = total.above(real(level))
    doubt = sum(abs(w) * segment.tolerance[i] for i, w in weights.items()) + ROUNDING * abs(level)
    return (
        f"({relation} (+ 0 {terms}) {level!r})",
        above if relation == ">" else line.complement(above),
        near(total, real(level), doubt),
    )


def check_spec(product, verifier, segment, cases, rng):
    """With many cases, the constraints need several runs of each stretch."""
    common, *rest = (random_constraint(segment, rng) for _ in range(1 + 2 * cases))
    # With these there are more disjunctions than get multiplied out.
    choices = [[random_constraint(segment, rng) for _ in range(2)] for _ in range(2)]
    pairs = list(zip(rest[::2], rest[1::2], strict=True))
    text = "".join(f"(declare-const X_{i} Real)\n" for i in range(len(segment.ends) // 2))
    text += "".join(f"(declare-const Y_{i} Real)\n" for i in range(len(segment.outputs)))
    either = " ".join(f"(and {a[0]} {b[0]})" for a, b in pairs)
    text += f"(assert {common[0]})\n(assert (or {either}))\n"
    text += "".join(f"(assert (or {a[0]} {b[0]}))\n" for a, b in choices)
    spec = product.write("spec.vnnlib", text)
    holds = line.intersection([common[1], union(line.intersection([a[1], b[1]]) for a, b in pairs)])
    holds = line.intersection([holds, *(union([a[1], b[1]]) for a, b in choices)])
    truths = [[(holds, sum(unsure for _, _, unsure in [common, *rest, *choices[0], *choices[1]]))]]
    words = ["--segments", product.table("segment", [segment.ends]), "--spec", spec]
    check_all(verifier, words, truths, WIDTH)
    check_methods(verifier, words, truths)
    check_sampling(verifier, words, measures(truths))


def check_path(product, verifier, network, count, rng):
    points = [[rng.gauss(0, 1) for _ in range(network.inputs)] for _ in range(count + 1)]
    state = rng.getstate()
    legs = []
    for start, end in itertools.pairwise(points):
        rng.setstate(state)  # Every leg meets the same weights.
        legs.append(Segment(network, rng, start, end))
    levels = legs[0].thresholds(rng)
    truth = []
    for sides in zip(*(leg.sides(levels, [1] * len(levels)) for leg in legs), strict=True):
        sets = [
            [tuple((mpq(leg + t) / count, side) for t, side in ends) for ends in ranges]
            for leg, (ranges, _) in enumerate(sides)
        ]
        truth.append((union(sets), sum(unsure for _, unsure in sides)))
    words = ["--path", product.table("path", points), "--above", product.table("levels", [levels])]
    check_all(verifier, words, [truth], WIDTH)
    check_methods(verifier, words, [truth])
    check_sampling(verifier, words, measures([truth]))


def beta_below(a, b):
    n = a + b - 1
    return lambda t: sum(math.comb(n, k) * t**k * (1 - t) ** (n - k) for k in range(a, n + 1))


def arcsine_below(t):
    with gmpy2.local_context(precision=400):
        return mpq(2 * gmpy2.asin(gmpy2.sqrt(t)) / gmpy2.const_pi())


DISTRIBUTIONS = {
    "arcsine": arcsine_below,
    "beta:2,5": beta_below(2, 5),
    "beta:40,1": beta_below(40, 1),
}


def check_distributions(verifier, words, truths):
    for name, below in DISTRIBUTIONS.items():
        asked = [*words, "--distribution", name]
        records = verifier.ask(len(truths), "segment", *asked, "--width", WIDTH)
        masses = [
            [
                (sum(below(mpq(end[0])) - below(mpq(begin[0])) for begin, end in ranges), unsure)
                for ranges, unsure in truth
            ]
            for truth in truths
        ]
        for record, truth in zip(records, masses, strict=True):
            bounds = zip(record["lower"], record["upper"], truth, strict=True)
            with verifier.blamed(record):
                for lower, upper, (mass, unsure) in bounds:
                    check_probability(name, mass, lower, upper)
                    if upper - lower > WIDTH and (record["ending"] == "done" or unsure == 0):
                        raise Imprecise(f"[{lower}, {upper}] is wider than {WIDTH}")
        # These densities gather a share s of t into at most 40 * sqrt(s).
        gathered = [[(mass, 40 * math.sqrt(unsure)) for mass, unsure in row] for row in masses]
        check_sampling(verifier, asked, gathered)


def check(product, verifier, network, rng):
    queries = random_segments(network, rng)
    levels = [segment.thresholds(rng) for segment in queries]
    truths = [q.sides(row, [1] * len(row)) for q, row in zip(queries, levels, strict=True)]
    ends = ["--segments", product.table("segments", [q.ends for q in queries])]
    words = [*ends, "--above", product.table("thresholds", levels)]
    check_methods(verifier, words, truths)
    check_distributions(verifier, words, truths)
    if network.outputs > 1:
        wins = [q.wins(0) for q in queries]
        check_methods(verifier, [*ends, "--label", 0], wins)
        check_sampling(verifier, [*ends, "--label", 0], measures(wins))
    for segment, cases in zip(queries, (2, 9), strict=False):
        check_spec(product, verifier, segment, cases, rng)
    for legs in (2, 3):
        check_path(product, verifier, network, legs, rng)
    verifier.raise_imprecision()
    return "methods, distributions, specs and paths"
