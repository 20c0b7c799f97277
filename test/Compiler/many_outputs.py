"""Networks with many outputs, against exact arithmetic and the same rows as an objective."""

import itertools
import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "Soundness"))

from derivatives import jacobian_at
from functions import RELU
from generate import Builder
from gmpy2 import mpq
from network import Shape, flat
from product import Product
from reference import Reference, real

METHODS = ["ibp", "zonotope", "forward", "crown-ibp", "fast-lin", "crown", "alpha-crown"]
EPS = 0.25
product = Product(Path("approx-opt"), "cpu", Path(sys.argv[1]))
rng = random.Random(1)


def dense(builder, outputs=2100):
    value = builder.begin(flat(3))
    for _ in range(2):
        value = builder.activate(builder.dense(value, flat(6)))
    return builder.dense(value, flat(outputs))


def skipping(builder):
    """The last layer reads the input, and one hidden value twice."""
    hidden = builder.activate(builder.dense(builder.begin(flat(3)), flat(5)))
    return builder.linear(flat(2100), *[(v, [(0, 0, 0)], False) for v in (hidden, 0, hidden)])


def spatial(builder):
    """The outputs lie on several sites, and are in another order for the user."""
    return builder.convolve(
        builder.activate(builder.convolve(builder.begin(Shape(2, 2, 1)), 2)), 520
    )


def activated(builder):
    return builder.activate(dense(builder))


def network_of(topology, flavour):
    builder = Builder(rng, flavour, [RELU])
    return builder.end(topology(builder))


def check_encloses(record, reference, point):
    outputs = reference.at(point)
    own = outputs.pop(record["label"])
    for lower, upper, rival in zip(record["lower"], record["upper"], outputs, strict=True):
        assert mpq(lower) <= own - rival <= mpq(upper), (lower, upper, float(own - rival))


def check_margins(network):
    verifier = product.compile(network, "--analyses=bounds")
    assert "margins.ibp" in verifier.kernel_counts()
    reference = Reference(network, rng)
    center = [rng.uniform(-1, 1) for _ in range(network.inputs)]
    label = rng.randrange(20, network.outputs)
    rows = [[(j == label) - (j == rival) for j in range(network.outputs)] for rival in range(20)]
    objective = product.table("objective", rows)
    for method, (norm, eps) in itertools.product(METHODS, [("inf", EPS), ("1", EPS), ("inf", 0)]):
        words = ["bounds", "--center", product.table("center", [center]), "--eps", eps]
        words += ["--norm", norm, "--method", method, "--precision", "f64"]
        (margins,) = verifier.ask(1, *words, "--label", label)
        for axis in range(2):
            signs = [rng.choice((-1, 1)) * (norm == "inf" or i == axis) for i in range(len(center))]
            corner = [real(x) + sign * mpq(eps) for x, sign in zip(center, signs, strict=True)]
            check_encloses(margins, reference, corner)
        (forms,) = verifier.ask(1, *words, "--objective", objective)
        widths = [sum(r["upper"][:20]) - sum(r["lower"][:20]) for r in (margins, forms)]
        assert widths[0] <= 1.01 * widths[1] + 1e-6, (verifier.command, widths)


def check_linear_cost():
    """Each takes a second at most. With a cost that is quadratic, each takes many minutes."""
    network = network_of(lambda builder: dense(builder, 200_000), "plain")
    verifier = product.compile(network, "--analyses=radius,jacobian")
    center = [0.5, -0.25, 1.0]
    common = ["--center", product.table("center", [center]), "--timeout", 60, "--label", 7]
    for words in [
        *(["bounds", "--eps", EPS, "--method", method] for method in ("ibp", "crown", "auto")),
        ["radius", "--label", "predicted"],
        ["lipschitz", "--eps", EPS, "--method", "fast-lip", "--norm", 2],
    ]:
        (record,) = verifier.ask(1, *words, *(common[:-2] if "--label" in words else common))
        assert record["ending"] == "done", verifier.command


def check_linear_cost_after_activation():
    network = network_of(lambda builder: builder.activate(dense(builder, 100_000)), "plain")
    verifier = product.compile(network, "--analyses=bounds")
    center = [0.5, -0.25, 1.0]
    words = ["--center", product.table("center", [center]), "--eps", EPS, "--label", 7]
    (record,) = verifier.ask(1, "bounds", *words, "--method", "crown", "--timeout", 60)
    assert record["ending"] == "done", verifier.command
    check_encloses(record, Reference(network, rng), [real(x) + mpq(EPS) for x in center])


def check_fast_lip():
    network = network_of(lambda builder: dense(builder, 17_000), "inexact")
    verifier = product.compile(network, "--analyses=jacobian")
    center = [0.5, -0.25, 1.0]
    rows = jacobian_at(Reference(network, rng), [mpq(x) for x in center])
    margins = [[own - other for own, other in zip(rows[0], row, strict=True)] for row in rows[1:]]
    words = ["jacobian", "--center", product.table("center", [center]), "--method", "fast-lip"]
    for target, truths in [([], rows), (["--label", 0], margins)]:
        (record,) = verifier.ask(1, *words, "--eps", 1e-3, *target)
        for lowers, uppers, row in zip(record["lower"], record["upper"], truths, strict=True):
            for lower, upper, truth in zip(lowers, uppers, row, strict=True):
                assert mpq(lower) <= truth <= mpq(upper), verifier.command


for case in [(dense, "doubles"), (skipping, "inexact"), (spatial, "plain"), (activated, "plain")]:
    check_margins(network_of(*case))
check_linear_cost()
check_linear_cost_after_activation()
check_fast_lip()
