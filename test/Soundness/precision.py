"""Chains in twice float64's precision. An edit gives it to networks whose errors can be seen."""

import struct
from functools import partial

import bounds
import depth
import edits
import segments
from functions import PIECEWISE_LINEAR, RELU
from generate import random_network
from gmpy2 import mpq
from mutants import anywhere, is_seed, matrix, require_caught
from neighbourhoods import Box
from network import Network
from product import Imprecise, Product

#: The most inputs that a layer sums in one run.
LONG = 510


class ExactProduct(Product):
    """Gives segments as binary numbers, which cannot be rounded decimals."""

    def table(self, name, rows):
        if name != "segments":
            return super().table(name, rows)
        header = str({"descr": "<f8", "fortran_order": False, "shape": (len(rows), len(rows[0]))})
        numbers = b"".join(struct.pack(f"<{len(row)}d", *row) for row in rows)
        path = self.directory / "segments.npy"
        path.write_bytes(b"\x93NUMPY\1\0\x76\0" + header.encode().ljust(117) + b"\n" + numbers)
        return path


def exact_segments(network, rng, count=None):
    """Their ends are short in binary and in decimal, so the reference reads them alike."""
    ends = segments.random_ends(network, rng)[:count]
    return [
        segments.Segment(network, rng, *([round(256 * x) / 256 for x in end] for end in pair))
        for pair in ends
    ]


def precise_kernels(product, network):
    module = product.dump(network, "--analyses=segment", "--stage=approx")
    module = module.replace("end = f64, from", "end = f64, exact = i64, from")
    marked = edits.add_attribute("precise")
    for program in ("segment", "segment-general"):
        module = edits.edit_lines(module, program, r"approx\.(segment|linear) ", marked)
    return product.run_passes(module, "--approx-to-kernel")


def random_case(build, index, product, rng):
    name, network = random_network(rng, index, PIECEWISE_LINEAR)
    options, verifier = build(product, precise_kernels(product, network), index, None)
    checked = segments.check(product, verifier, segments.random_segments(network, rng), rng)
    exact = ExactProduct(**vars(product))
    checked += segments.check(exact, verifier, exact_segments(network, rng), rng)
    return f"{name}, {options}: {checked} probabilities"


def depth_case(product, rng):
    """The radius grows by over 1e20, and yet one run decides a point."""
    network = depth.stack(rng, 44, 24, RELU)
    verifier = product.compile(network, "--analyses=segment")
    start = [0.25, -1.0, 2.0]
    query = segments.Segment(network, rng, start, start)
    exact = ExactProduct(**vars(product))
    words = ["segment", "--segments", exact.table("segments", [query.ends]), "--above"]
    for shift, holds in ((-1e-7, True), (1e-7, False)):
        levels = [[float(y.at(mpq(0))) + shift for y in query.outputs]]
        (record,) = verifier.ask(1, *words, product.table("levels", levels))
        if record["lower"] != record["upper"] or set(record["lower"]) != {holds}:
            raise Imprecise(f"{verifier.command} gives {record}")
    return "both sides"


def dead_case(product, rng):
    """Half of a wide layer is surely dead, and gets no rows. Others are dead only at the start."""
    network = Network(3).dense(matrix(rng, 3, 260), matrix(rng, 1, 260)[0]).activate(RELU)
    network.dense(matrix(rng, 260, 34, 0.1), [0.0, -99.0] * 17).activate(RELU)
    network = (
        depth.stack(rng, 40, 5, RELU, network).dense([[1.0, -1.0]] * 5).skip(matrix(rng, 34, 2), 4)
    )
    module = product.dump(network, "--analyses=segment", "--stage=approx")
    queries = exact_segments(network, rng, 1)
    check = partial(check_module, ExactProduct(**vars(product)), queries, rng)
    kernels = product.run_passes(module, "--approx-to-kernel")
    is_test = lambda kernel: "cmpf ole" in kernel and "scan" not in kernel  # noqa: E731
    at_lower_end = edits.replace(r"(kernel\.get %\d+)#1", r"\1#0")
    return require_caught(
        check, module, edits.edit_kernels(kernels, "segment", at_lower_end, is_test)
    )


def check_module(product, queries, rng, module):
    segments.check(product, product.compile(module), queries, rng)


def beside_a_billion(rng):
    return Network(1).dense([[1.0]], [-1e9]), [([1e9 + 0.1], [1e9 + 0.7])]


def three_scales(rng):
    """Neurons share two biases, which leave a pair of floats no room for the rest."""
    copy = [[float(i == j) for j in range(9)] for i in range(9)]
    differences = [[float((i == j) - (i == j + 1)) for j in range(8)] for i in range(9)]
    network = Network(3).dense(matrix(rng, 3, 9), [1e9] * 9).activate(RELU)
    network.dense(copy, [1e26] * 9).activate(RELU).dense(differences)
    return network, [([0.5, -1.0, 2.0], [1.5, 0.25, -1.0])]


def long_low_sum(rng):
    """The low sum takes hundreds of products, which the last two cancel."""
    columns = []
    for _ in range(8):
        small = [rng.uniform(1, 2) * 2.0**39 for _ in range(LONG - 5)]
        total = sum(map(mpq, small))
        rest = total - mpq(float(total))
        columns.append([2.0**93, *small, -(2.0**93), -float(total), -float(rest), 1.0])
    network = Network(LONG).dense([list(row) for row in zip(*columns, strict=True)])
    return network, [([1.0] * (LONG - 1) + [0.0], [1.0] * LONG)]


def long_row_sum(rng):
    """A breakpoint's entry loses every product but the first and the last, which cancel."""
    network = Network(1).activate(RELU).dense([[1.0] * LONG], [1.0] * LONG).activate(RELU)
    weights = [2.0**44, *[0.99 * 2.0**-9] * (LONG - 2), -(2.0**44)]
    return network.dense([[weight] for weight in weights]), [([-0.5], [0.5])]


def without(low, high):
    return edits.scale_constants(low, high, 0)


#: name: (network and ends, whether those are binary, change, the kernels that it applies to)
MUTANTS = {
    "decimal": (beside_a_billion, False, without(1e-17, 1e-15), is_seed),
    "double-words": (three_scales, True, without(1e-34, 1e-24), anywhere),
    "low-sum": (long_low_sum, True, without(1e-28, 1e-24), anywhere),
    "rows": (long_row_sum, True, without(2e-14, 1e-12), anywhere),
}


def mutant_case(make, is_exact, change, where, product, rng):
    network, ends = make(rng)
    module = precise_kernels(product, network)
    queries = [segments.Segment(network, rng, *pair) for pair in ends] * 4
    check = partial(
        check_module, ExactProduct(**vars(product)) if is_exact else product, queries, rng
    )
    return require_caught(check, module, edits.edit_kernels(module, "segment", change, where))


def centre_case(product, rng):
    network = depth.stack(rng, 30, 24, RELU, Network(1).dense([[1.0]], [-1e9]).activate(RELU))
    module = product.dump(network, "--analyses=bounds", "--no-fuse")
    module = edits.keep_programs(module, ["enclose", *bounds.programs_for("ibp", "f64")])
    center = [1e9 + 0.1]
    region = (["--center", [center], "--eps", 0], [Box.around(center, [0])])
    questions = bounds.Questions(network, rng, [region])
    return require_caught(
        lambda module: bounds.check(product, product.compile(module), questions, ["ibp"], ["f64"]),
        module,
        edits.edit_kernels(module, "enclose", without(1e-17, 1e-15), is_seed),
    )


CASES = {"depth": depth_case, "dead": dead_case, "centre": centre_case}
CASES |= {name: partial(mutant_case, *mutant) for name, mutant in MUTANTS.items()}
