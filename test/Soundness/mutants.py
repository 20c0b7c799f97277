"""Shows that the checks have power: they pass a program, and fail it once a rule is broken."""

import re
from functools import partial

import bounds
import curves
import edits
import segments
from functions import RELU, SMOOTH, leaky_relu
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
    module = product.dump(network, "--analyses=segment", "--no-fuse")
    queries = [query for _ in range(3) for query in segments.random_segments(network, rng)]
    return require_caught(
        lambda module: segments.check(product, product.compile(module), queries, rng),
        module,
        edits.edit_kernels(module, "segment", change, where),
    )


def curve_case(product, rng):
    network = ordinary(rng, SMOOTH[0])
    module = product.dump(network, "--analyses=segment", "--stage=approx")
    return require_caught(
        lambda module: curves.check(product, product.compile(module), network, rng),
        module,
        edits.edit_lines(module, "segment", "approx.activate", edits.replace("tanh", "erf")),
    )


def cancelling_weights(rng, precision):
    """The second layer subtracts neurons that share huge weights."""
    shared = matrix(rng, 1, 3, {"f32": 1e4, "f64": 1e10}[precision])[0]
    first = [[huge + rng.gauss(0, 1) for _ in range(9)] for huge in shared]
    sizes = matrix(rng, 1, 8)[0]
    second = [[((i == j) - (i == j + 1)) * sizes[j] for j in range(8)] for i in range(9)]
    return Network(3).dense(first).dense(second)


def edit_op(product, module, program, op, change):
    """Lowers the module, and applies `change` to only the kernels of `op`."""
    marked = edits.edit_lines(module, program, op, lambda line: line.rstrip() + ' loc("mutant")\n')
    kernels = product.run_passes(marked, "--approx-to-kernel", "--mlir-print-debuginfo")
    alias = re.search(r'(#loc\d*) = loc\("mutant"\)', kernels)[1]
    return edits.edit_lines(kernels, program, f"{alias}\\)", change)


without_rounding = partial(edit_op, change=edits.scale_constants(1e-300, 1e-4, 0))


def symbols_case(op, product, rng):
    """Slack stalls each query, and so brings in symbols. The mutant shrinks what `op` inflates."""
    network = with_slack(rng).activate(leaky_relu(2.7))
    module = product.dump(network, "--analyses=segment", "--stage=approx")
    queries = [query for _ in range(3) for query in segments.random_segments(network, rng)]
    return require_caught(
        lambda module: segments.check(product, product.compile(module), queries, rng),
        module,
        edit_op(product, module, "segment-general", op, edits.scale_constants(1 + 1e-9, 1.01, 0.3)),
    )


def with_wrong_slope(product, module, program, op):
    return edits.edit_lines(module, program, op, edits.replace(r"2\.70+e\+00", "2.699"))


#: method: (the op that answers for a linear layer's rounding, the op that relaxes an activation)
BOUNDS = {
    "ibp": (r"approx\.linear .*-> !approx\.box", r"approx\.activate .*!approx\.box"),
    "zonotope": (r"approx\.linear .*-> !approx\.zonotope", r"approx\.activate .*!approx\.zonotope"),
    "crown": (r"approx\.offset", r"approx\.relax"),
    "alpha-crown": (r"approx\.offset", r"approx\.relax"),
}


def bounds_case(method, precision, breaks_relaxation, product, rng):
    if breaks_relaxation:
        network = leaky(rng)
    else:
        # Going backward, a bias is tallied with an error term of its own.
        network = cancelling_weights(rng, precision) if "crown" in method else cancelling(rng)
    mutate = with_wrong_slope if breaks_relaxation else without_rounding
    program, op = f"{method}.{precision}", BOUNDS[method][breaks_relaxation]
    module = product.dump(network, "--analyses=bounds", "--stage=approx")
    module = edits.keep_programs(module, bounds.programs_for(method, precision))
    questions = bounds.Questions(network, rng)

    def check(module):
        bounds.check(product, product.compile(module), questions, [method], [precision])

    return require_caught(check, module, mutate(product, module, program, op))


CHAIN_CASES = {f"chain-{name}": partial(chain_case, *mutant) for name, mutant in CHAIN.items()}
for op in ("coarsen", "settle"):
    CHAIN_CASES[f"chain-{op}"] = partial(symbols_case, rf"approx\.{op}")
RELAXED_CASES = {"chain-band": curve_case}
for method in BOUNDS:
    for precision in bounds.PRECISIONS:
        RELAXED_CASES[f"{method}-{precision}"] = partial(bounds_case, method, precision, False)
    RELAXED_CASES[f"{method}-relaxation"] = partial(bounds_case, method, "f64", True)
