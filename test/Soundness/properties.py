"""Checks `verify`: a property with a planted witness is never unsat, and each witness holds."""

import gzip
import hashlib

from functions import MODERATE, RELU
from gmpy2 import mpq
from network import Network, to_f32
from product import Imprecise, Unsound, execute
from reference import Reference, real

PROPERTIES = 8
SECONDS = 0.1


def number(value):
    return f"(- {-value!r})" if value < 0 else repr(value)


def spell(network, box, cases):
    """A constraint (weights, least) says that weights . (inputs, outputs) >= least."""
    names = [f"X_{i}" for i in range(network.inputs)] + [f"Y_{j}" for j in range(network.outputs)]

    def constraint(weights, least):
        terms = [f"(* {number(w)} {name})" for w, name in zip(weights, names, strict=True) if w]
        return f"(>= (+ 0 {' '.join(terms)}) {number(least)})"

    lines = [f"(declare-const {name} Real)" for name in names]
    lines += [f"(assert (<= {low!r} X_{i} {high!r}))" for i, (low, high) in enumerate(box)]
    disjuncts = [f"(and {' '.join(constraint(*c) for c in case)})" for case in cases]
    return "\n".join([*lines, f"(assert (or {' '.join(disjuncts)}))"])


def values_at(reference, point):
    exact = [mpq(x) for x in point]
    return [*exact, *reference.at(exact)]


def dot(weights, values):
    return sum(real(w) * value for w, value in zip(weights, values, strict=True) if w)


def decide(product, verifier, reference, box, cases, *options):
    path = product.write("property.vnnlib", spell(reference.network, box, cases))
    (record,) = verifier.ask(1, "verify", path, *options)
    if witness := record.get("witness"):
        pairs = zip(witness, box, strict=True)
        if not all(to_f32(x) == x and real(low) <= x <= real(high) for x, (low, high) in pairs):
            raise Unsound(f"the witness is not float32, or is outside the box: {verifier.command}")
        values = values_at(reference, witness)
        if not any(all(dot(w, values) >= real(least) for w, least in case) for case in cases):
            raise Unsound(f"the witness satisfies no case: {verifier.command}")
    return record["verdict"]


def check(product, verifier, network, rng):
    """Opposite rows fence the planted point in, so a plane that cuts too much loses it."""
    reference = Reference(network, rng)
    size = network.inputs + network.outputs
    verdicts = []
    for _ in range(PROPERTIES):
        point = [rng.randint(-64, 64) / 64 for _ in range(network.inputs)]
        box = [(x, x) for x in point]
        for i in rng.sample(range(len(box)), min(len(box), rng.choice((1, 2, 3, 40)))):
            box[i] = (point[i] - rng.choice((0, rng.random())), point[i] + rng.random())
        values = values_at(reference, point)
        planted, unlikely = [], []
        for _ in range(rng.randint(1, 4)):
            weights = [0.0] * size
            for place in (rng.randrange(network.inputs, size), *rng.sample(range(size), 1)):
                weights[place] = rng.choice((1.0, -1.0, 0.1, rng.gauss(0, 1)))
            value = float(dot(weights, values))
            if abs(value) < 1e90:
                slack = rng.choice((1e-12, 1e-6, 1e-2)) * abs(value) + 1e-30
                planted += [(weights, value - slack), ([-w for w in weights], -value - slack)]
                unlikely.append((weights, value + abs(value) * rng.random()))
        if not planted:
            continue
        options = ["--timeout", SECONDS, *rng.choice(([], ["--no-attack"]))]
        verdicts.append(decide(product, verifier, reference, box, [unlikely], *options))
        least = verifier.least_memory("verify", product.directory / "property.vnnlib")
        verdicts.append(
            decide(product, verifier, reference, box, [unlikely], *options, "--memory", least)
        )
        if decide(product, verifier, reference, box, [planted], *options) == "unsat":
            raise Unsound(f"unsat, though it holds at {point}: {verifier.command}")
    return ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in sorted(set(verdicts)))


def check_command_line(product, verifier):
    """For a network of one input and one output, which is x on [1, 2]."""
    declared = "(declare-const X_0 Real) (declare-const Y_0 Real) (assert (>= Y_0 3))"
    path = product.directory / "property.gz"
    for box, is_empty in [("1 X_0 2", False), ("2 X_0 1", True)]:
        stored = gzip.compress(f"{declared} (assert (<= {box}))".encode())
        path.write_bytes(stored)
        (record,) = verifier.ask(1, "verify", path)
        assert (record["verdict"], record["empty_region"]) == ("unsat", is_empty), record
        assert record["property_sha256"] == hashlib.sha256(stored).hexdigest(), record
        assert record["arithmetic"] == "real" and record["options"]["property"] == str(path), record
        table = execute([verifier.path, "verify", path, "--require"], [is_empty]).stdout
        assert ("region is empty" in table) == is_empty, table
        execute([verifier.path, "verify", path, "--result", path], [2])
        assert path.read_bytes() == stored
    (record,) = verifier.ask(1, "verify", path, "--timeout", 0)
    assert (record["open_boxes"], record["proved_share"]) == (1, 0), record


def cancellation_case(product, rng):
    """1e8 relu(x) + relu(x) - 1e8 relu(x) is x on [1, 2], and 0 if it is summed in float32."""
    network = Network(1).dense([[1.0] * 3]).activate(RELU).dense([[1e8], [1.0], [-1e8]])
    verifier = product.compile(network, "--analyses=verify")
    above, below, gain = [0.0, 1.0], [0.0, -1.0], [-1.0, 1.0]
    for case, expected in [
        ([(above, 0.5)], "sat"),
        ([(above, 1.999)], "sat"),
        ([(above, 1.3), (below, -1.301)], "sat"),
        ([(above, 2.001)], "unsat"),
        ([(below, -0.999)], "unsat"),
        ([(gain, 0.001)], "unsat"),
    ]:
        for options in ([], ["--no-attack"]):
            arguments = (product, verifier, Reference(network, rng), [(1.0, 2.0)], [case])
            if (verdict := decide(*arguments, *options)) != expected:
                failure = Unsound if verdict in ("sat", "unsat") else Imprecise
                raise failure(f"{verdict} for {case}: {verifier.command}")
    check_command_line(product, verifier)
    return "6 properties"


def ties_case(product, _rng):
    """Properties that no bound with a rounding error decides, and inputs with no bounds."""
    declared = "(declare-const X_0 Real) (declare-const X_1 Real) (declare-const Y_0 Real)"
    square = "(<= -1 X_0 1) (<= -1 X_1 1)"
    point = "(= X_0 1) (= X_1 1)"

    def negated(**folding):
        hidden = Network(2).dense([[1.0], [2.0**-60]], **folding)
        return hidden.activate(RELU).dense([[-3.0]])

    clipped = Network(2).dense([[3.0], [4.0]]).activate(MODERATE)
    networks = [
        (
            negated(),
            [
                (f"{square} (>= Y_0 0)", "sat"),
                (f"{square} (= Y_0 -1.5)", "sat"),
                (f"{point} (= Y_0 -3)", "unknown"),  # Float64 rounds the output to -3.
                (f"{point} (< Y_0 -3)", "unknown"),
                ("(= X_0 1) (= X_1 0) (< Y_0 -3)", "unsat"),
                ("(<= -1 X_0 1) (= X_1 0) (= Y_0 -1)", "real"),
            ],
        ),
        (negated(slack=2.0**-51), [("(= X_0 1) (= X_1 0) (= Y_0 -3)", "unknown")]),
        (clipped, [("(>= Y_0 3.5)", "unsat"), ("(<= X_0 -50) (>= Y_0 2.5)", "sat")]),
    ]
    for network, cases in networks:
        verifier = product.compile(network, "--analyses=verify")
        for formula, expected in cases:
            path = product.write("property.vnnlib", f"{declared} (assert (and {formula}))")
            (record,) = verifier.ask(1, "verify", path)
            verdict = "real" if record.get("real_witness") else record["verdict"]
            if verdict != expected:
                failure = Imprecise if verdict == "unknown" else Unsound
                raise failure(f"{verdict} for {formula}: {verifier.command}")
    return f"{sum(len(cases) for _, cases in networks)} properties"
