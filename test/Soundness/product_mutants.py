"""Shows that the checks fail once a rule for products or softmax is broken."""

import re
from functools import partial

import bounds
import edits
from functions import clip
from mutants import edit_op, require_caught
from neighbourhoods import Box
from network import Network, Term, to_f32
from products import only_bounds

#: Directed rounding steps by this share in float32. A sum's share is several times larger.
STEP = (1.19e-7, 1.2e-7)


def scaling(low, high, factor):
    return partial(edit_op, change=edits.scale_constants(low, high, factor))


#: What was rounded outward moves inward by about 1%.
inward = scaling(*STEP, -1e5)


def shifting(distance):
    """Moves the box that is the op's last result, so that one of its sides cuts into the truth."""

    def shift(line):
        name = re.search(r"%(\w+) = ", line)[1]
        box, channels = re.findall(r"(!approx\.box<1x(\d+)xf32>)", line)[-1]
        copy = Term(0, [(0, 0, 0)], [[1.0] * int(channels)])
        return line.replace(f"%{name} = ", f"%sound_{name} = ") + (
            f"    %{name} = approx.linear %sound_{name} [{copy}]"
            f" {{bias = dense<{distance}> : tensor<1x{channels}xf64>}} : ({box}) -> {box}\n"
        )

    return lambda _, module, program, op: edits.edit_lines(module, program, op, shift)


# Each gives a network, and the centres of its boxes. Their radius is 0.5, since a single point
# would catch a change to any part of a rule.


def saturated():
    """A clip's ends are exact, so no earlier rounding covers that of their products."""
    network = Network(2).activate(clip(to_f32(-0.3), to_f32(0.7))).multiply([[(0, 1)]])
    return network, [[9, 9], [9, -9], [-9, -9]]


def long_sum():
    """A running sum in float32 loses every term after the first."""
    network = Network(40).activate(clip(2.0**-13, 1.0)).multiply([[(k, k) for k in range(40)]])
    return network, [[9] + [-9] * 39]


def pair():
    return Network(2).multiply([[(0, 1)]]), [[1, 1], [1, -1]]


def dot():
    return Network(4).multiply([[(0, 1), (2, 3)]]), [[1, 1, 1, 1], [1, -1, 1, -1]]


def opposed():
    """The scores' linear terms cancel, which leaves the remainder."""
    return Network(1).dense([[1.0, -1.0]]).log_sum_exp([[0, 1]]), [[0]]


def total():
    return Network(3).log_sum_exp([[0, 1, 2]]), [[0, 1, 2]]


def shares():
    return Network(2).log_softmax([[0, 1]]), [[0, 1]]


def case(make, method, op, mutate, product, rng):
    network, centers = make()
    boxes = [Box.around(center, [0.5] * network.inputs) for center in centers]
    questions = bounds.Questions(network, rng, [(["--center", centers, "--eps", 0.5], boxes)])
    module = only_bounds(product, network, [method], ["f32"])
    return require_caught(
        lambda module: bounds.check(product, product.compile(module), questions, [method], ["f32"]),
        module,
        mutate(product, module, f"{method}.f32", rf"approx\.{op}"),
    )


#: name: (network and boxes, method, op, how to break it)
MUTANTS = {
    "corners": (saturated, "ibp", "product ", scaling(*STEP, 0)),
    "sum": (long_sum, "ibp", "product ", scaling(1e-6, 1e-4, 0)),
    "intercepts": (pair, "crown", "relax_product", inward),
    "symbol": (pair, "zonotope", r"linear .* plus ", inward),
}
for side, sign in (("below", 1), ("above", -1)):
    MUTANTS |= {
        f"remainder-{side}": (dot, "crown", "linearise_product", shifting(sign * 0.001)),
        f"tangent-{side}": (opposed, "zonotope", "linearise_log_sum_exp", shifting(sign * 0.01)),
        f"total-{side}": (total, "ibp", "log_sum_exp", shifting(sign * 0.001)),
        f"softmax-{side}": (shares, "ibp", "log_softmax", shifting(sign * 0.001)),
    }
CASES = {name: partial(case, *mutant) for name, mutant in MUTANTS.items()}
