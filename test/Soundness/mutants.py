"""Shows that the checks have power: they pass a program, and fail it once a rule is broken."""

from functools import partial

import edits
import segments
from functions import RELU, leaky_relu
from network import Network
from product import Unsound

#: Error terms are multiples of the unit roundoff. No other constant is so small.
drop_rounding = edits.scale_constants(1e-300, 1e-12, 0)


def matrix(rng, rows, columns, scale=1):
    return [[rng.gauss(0, scale) for _ in range(columns)] for _ in range(rows)]


def ordinary(rng, function=RELU):
    network = Network(3).dense(matrix(rng, 3, 9), matrix(rng, 1, 9)[0]).activate(function)
    return network.dense(matrix(rng, 9, 4), matrix(rng, 1, 4)[0])


def leaky(rng):
    return ordinary(rng, leaky_relu(2.7))


def shallow(rng):
    return Network(1).dense(matrix(rng, 1, 8))


def cancelling(rng):
    """The second layer subtracts neurons that share a huge bias."""
    differences = [[float((i == j) - (i == j + 1)) for j in range(8)] for i in range(9)]
    return Network(3).dense(matrix(rng, 3, 9), [1e9] * 9).dense(differences)


def with_slack(rng):
    return Network(1).dense(matrix(rng, 1, 8), slack=1e-3)


def with_bias_radius(rng):
    return Network(1).dense(matrix(rng, 1, 8), [0.5] * 8, bias_radius=[1e-3] * 8)


def underflowing(rng):
    tiny = Network(1).dense(matrix(rng, 1, 4, 1e-160)).dense(matrix(rng, 4, 4, 1e-160))
    return tiny.dense(matrix(rng, 4, 4, 1e300))


def is_seed(kernel):
    return "kernel.read" in kernel and not any(op in kernel for op in ("contract", "kernel.get"))


def emits(kernel):
    return "kernel.emit" in kernel


def anywhere(kernel):
    return True


#: name: (network, change, the kernels that it applies to)
CHAIN = {
    "all-rounding": (ordinary, drop_rounding, anywhere),
    "seed-rounding": (shallow, drop_rounding, is_seed),
    "linear-rounding": (cancelling, drop_rounding, lambda k: not is_seed(k) and not emits(k)),
    "shrunk-rounding": (cancelling, edits.scale_constants(1e-20, 1e-12, 1 / 64), anywhere),
    "underflow": (underflowing, edits.scale_constants(1e-300, 1e-200, 0), anywhere),
    "slack": (with_slack, edits.scale_constants(0.9e-3, 1.1e-3, 0.9), anywhere),
    "bias-radius": (with_bias_radius, edits.replace(r"<1\.0+e-03>", "<0.9e-03>"), anywhere),
    "kink": (leaky, edits.scale_constants(1.69, 1.71, 1 + 1e-9), emits),
}


def require_caught(check, original, mutant):
    check(original)
    try:
        check(mutant)
    except Unsound as failure:
        return f"caught: {failure}"
    raise AssertionError("the mutant passed")


def chain_case(make, change, where, product, rng):
    network = make(rng)
    module = product.kernels(network, "--analyses=segment", "--no-fuse")
    queries = [query for _ in range(3) for query in segments.random_segments(network, rng)]
    return require_caught(
        lambda module: segments.check(product, product.compile(module), queries, rng),
        module,
        edits.edit(module, "segment", change, where),
    )


CASES = {f"chain-{name}": partial(chain_case, *mutant) for name, mutant in CHAIN.items()}
