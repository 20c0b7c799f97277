"""Checks the search that splits neurons. Its networks have many inputs but read only two sums of
them, so their exact maxima come from enumerating the linear pieces of a rectangle."""

import copy
import itertools
import math

import edits
from complete import over, relu_network
from functions import RELU, SMOOTH, clip
from gmpy2 import mpq
from mutants import matrix, require_caught
from network import Network
from product import Imprecise, Unsound
from properties import decide, number, spell
from reference import Reference

INPUTS = 64
BOX = [(-1.0, 1.0)] * INPUTS
SQUARE = [(mpq(-1), mpq(1))] * 2
#: How near to the true maximum a property's limit is.
MARGIN = 1e-5


def widened(network):
    """Each input of the network becomes the mean of half of the new ones. That rounds nothing."""
    wide = copy.deepcopy(network)
    wide.inputs = INPUTS
    (rows,) = wide.layers[0].terms[0].matrices
    wide.layers[0].terms[0].matrices = [
        [[2 * weight / INPUTS for weight in rows[i % 2]] for i in range(INPUTS)]
    ]
    return wide


def row(*weights):
    return [0.0] * INPUTS + list(weights)


def greatest_least(network):
    """The maximum of min(y0, y1), which is relu(y0) - relu(-y0) - relu(y0 - y1)."""
    least = copy.deepcopy(network).dense([[1.0, -1.0, 1.0], [0.0, 0.0, -1.0]], [0.0] * 3)
    least.activate(RELU).dense([[1.0], [-1.0], [-1.0]], [0.0])
    return float(max(y for (y,) in over(least, SQUARE)))


def limits_of(network):
    """Pairs of the rows that must all be at least a limit, and the greatest limit they reach."""
    corners = over(network, SQUARE)
    limits = [([row(1.0, 0.0), row(0.0, 1.0)], greatest_least(network))]
    for a, b in [(1.0, 0.0), (-1.0, 0.0), (1.0, -1.0), (-0.5, 2.0)]:
        limits.append(([row(a, b)], float(max(mpq(a) * y0 + mpq(b) * y1 for y0, y1 in corners))))
    return limits


def require(verdict, expected, verifier):
    if verdict != expected:
        failure = Unsound if verdict in ("sat", "unsat") else Imprecise
        raise failure(f"{verdict} and not {expected}: {verifier.command}")


def check_limits(product, verifier, wide, limits, rng, margin=MARGIN, seconds=20):
    """Just below a maximum the witnesses are too few for samples to meet."""
    reference = Reference(wide, rng)
    for (shift, expected), (rows, most) in itertools.product(
        [(-margin, "sat"), (margin, "unsat")], limits
    ):
        case = [(weights, most + shift) for weights in rows]
        options = ["--timeout", seconds, "--no-attack"]
        require(decide(product, verifier, reference, BOX, [case], *options), expected, verifier)
    return 2 * len(limits)


def check_disjunctions(product, verifier, wide, most):
    """The first two are multiplied out, so only a branch finds that the last cannot hold."""
    anything = "(assert (or (>= Y_0 -99) (>= Y_1 -99)))" * 2
    for shift, expected in [(-MARGIN, "sat"), (MARGIN, "unsat")]:
        limit = number(most + shift)
        last = f"(assert (or (>= Y_0 99) (and (>= Y_0 {limit}) (>= Y_1 {limit})) (>= X_0 2)))"
        text = spell(wide, BOX, [[(row(1.0, 0.0), -99.0)]]) + anything + last
        path = product.write("property.vnnlib", text)
        (record,) = verifier.ask(1, "verify", path, "--timeout", 60, "--no-attack")
        require(record["verdict"], expected, verifier)
    return 2


def rescale(network, factor):
    """Multiplies the first hidden layer, and leaves the function as it is."""
    first, _, second, *_ = network.layers
    for table, by in [
        (first.terms[0].matrices[0], factor),
        (first.bias, factor),
        (second.terms[0].matrices[0], 1 / factor),
    ]:
        table[:] = [[by * entry for entry in entries] for entries in table]


def case(index, product, rng):
    network = relu_network(rng, [2, *[rng.randint(6, 10)] * (2 + index % 2), 2])
    rescale(network, [1, 1, 2.0**-30, 2.0**30][index % 4])
    wide, limits = widened(network), limits_of(network)
    verifier = product.compile(wide, "--analyses=verify")
    checked = check_limits(product, verifier, wide, limits, rng)
    return f"{checked + check_disjunctions(product, verifier, wide, limits[0][1])} properties"


def dead_output_case(product, rng):
    """A last ReLU that is always off, though no single bound shows it, is never above 0."""
    network = relu_network(rng, [2, 10, 10, 1])
    network.layers[-1].bias[0][0] -= float(max(y for (y,) in over(network, SQUARE))) + 1e-3
    wide = widened(network.activate(RELU))
    verifier = product.compile(wide, "--analyses=verify")
    text = spell(wide, BOX, [[(row(1.0), 0.0)]]).replace("(>= (+", "(> (+")
    (record,) = verifier.ask(1, "verify", product.write("property.vnnlib", text), "--timeout", 20)
    require(record["verdict"], "unsat", verifier)
    assert record["boxes"] > 1, record
    return f"{record['boxes']} subproblems"


def refined_case(product, rng):
    """Enough neurons for nodes to be refined, with one activation straight after another.

    The last input's range holds no float32, so no witness can end the search early.
    """
    inputs = 30
    neurons = []
    for column in matrix(rng, 40, inputs):  # Each is scaled to reach 1, just past the second kink.
        bias = rng.gauss(0, 1)
        neurons.append([entry / (sum(map(abs, column)) / 2 + bias) for entry in (*column, bias)])
    *weights, biases = map(list, zip(*neurons, strict=True))
    network = Network(inputs).dense(weights, biases).activate(RELU)
    network.activate(clip(-math.inf, 0.9375))
    network.dense(matrix(rng, 40, 1))
    verifier = product.compile(network, "--analyses=bounds,verify")
    box = [(-0.5, 0.5)] * (inputs - 1) + [(1e-60, 1e-59)]
    ends = [",".join([end] * (inputs - 1) + ["0"]) for end in ("-0.5", "0.5")]
    region = [f"--lower={ends[0]}", f"--upper={ends[1]}"]
    (found,) = verifier.ask(1, "bounds", *region, "--method", "complete", "--timeout", 0.3)
    verdicts = []
    for sign, attained in [(1.0, found["upper_attained"]), (-1.0, found["lower_attained"])]:
        case = [([0.0] * inputs + [sign], sign * attained[0] - MARGIN)]
        arguments = (product, verifier, Reference(network, rng), box, [case])
        verdicts.append(decide(*arguments, "--no-attack", "--threads", 1, "--timeout", 1))
        if verdicts[-1] == "unsat":
            raise Unsound(f"unsat, though a point attains {attained}: {verifier.command}")
    return ", ".join(verdicts)


def curves_case(product, rng):
    """tanh(u + 1) - tanh(u - 1) - tanh(v + 0.5) + tanh(v - 0.5) peaks at u = 0 and v = 1."""
    network = Network(2).dense([[1.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 1.0]], [1.0, -1.0, 0.5, -0.5])
    wide = widened(network.activate(SMOOTH[0]).dense([[1.0], [-1.0], [-1.0], [1.0]]))
    most = 2 * math.tanh(1) - math.tanh(1.5) + math.tanh(0.5)
    verifier = product.compile(wide, "--analyses=verify")
    return f"{check_limits(product, verifier, wide, [([row(1.0)], most)], rng, 1e-3)} properties"


def is_replay(kernel):
    return "tuned_beta" in kernel


#: In the sound pass through an activation, a multiplier's term is its product with the end of the
#: range that its sign selects, which is taken from its error.
TERM = r"(arith\.select %\d+, )(%\d+), (%\d+)( : f\d+\n.*mulf.*\n.*)(subf)(.*\n.*select.*\n.*yield)"
MUTANTS = {
    "multiplier-sign": edits.replace(TERM, r"\1\3, \2\4\5\6"),
    "intercepts": edits.replace(r"kernel\.tally 0, %\d+#1 : f\d+", ""),
}


def mutant_case(change, product, rng):
    network = relu_network(rng, [2, 10, 10, 2])
    wide, limits = widened(network), limits_of(network)
    mutant = module = product.dump(wide, "--analyses=verify", "--no-fuse")
    for program in ("beta-crown.f32", "beta-crown.f64"):
        mutant = edits.edit_kernels(mutant, program, change, is_replay)
    return require_caught(
        lambda module: check_limits(product, product.compile(module), wide, limits, rng),
        module,
        mutant,
    )
