"""Back-substitution that does less: one row for both sides, checkpoints, and skipped neurons."""

import bounds
import depth
import edits
from functions import PIECEWISE_LINEAR, RELU
from generate import Builder, random_network
from mutants import matrix, require_caught
from neighbourhoods import Box, random_boxes
from network import Network, Shape
from product import Imprecise


def only_crown(product, network):
    module = product.dump(network, "--analyses=bounds", "--stage=approx")
    kept = [name for each in bounds.PRECISIONS for name in bounds.programs_for("crown", each)]
    return edits.keep_programs(module, kept)


def screening(module):
    """No second pass then mends what a screen has got wrong."""
    for precision in bounds.PRECISIONS:
        module = edits.edit_lines(
            module, f"crown.{precision}", r"approx\.tighten ", edits.add_attribute("screens")
        )
    return module


def check(product, module, questions):
    checked = bounds.check(product, product.compile(module), questions, ["fast-lin", "crown"])
    return f"{checked} bounds"


def random_case(index, product, rng):
    """Its two last layers give every topology a hidden layer to screen."""
    name, network = random_network(rng, index, PIECEWISE_LINEAR)
    network.activate(RELU).dense(matrix(rng, network.outputs, 7)).activate(RELU).dense(
        matrix(rng, 7, 2)
    )
    module = screening(only_crown(product, network))
    return f"{name}: {check(product, module, bounds.Questions(network, rng))}"


def gap_case(product, rng):
    """relu(z) - z reaches 0.2. The row for z takes a slope of 1, and the chord has another."""
    network = Network(1).activate(RELU).dense([[-1.0]], [0.5]).skip([[1.0]])
    network.activate(RELU).dense([[1.0]]).skip([[-1.0]], 2)
    region = (["--center", 0.3, "--eps", 1], [Box.around([0.3], [1])])
    questions = bounds.Questions(network, rng, [region])
    module = product.run_passes(screening(only_crown(product, network)), "--approx-to-kernel")
    mutant = edits.edit_lines(
        module, "crown.f64", "constant", edits.scale_constants(1.12, 1.13, 0.25)
    )
    return require_caught(lambda module: check(product, module, questions), module, mutant)


def checkpoints_case(product, rng):
    """The layers are wide enough for their live channels to be packed."""
    network = depth.stack(rng, 20, 40, RELU).dense(matrix(rng, 40, 3))
    module = only_crown(product, network)
    if "live" not in module:
        raise RuntimeError("the network has no checkpoint")
    questions = bounds.Questions(network, rng, [random_boxes(network.inputs, rng, 4)])
    return check(product, module, questions)


def reach_case(product, rng):
    """An objective on one output leaves most neurons out, and is no looser for it."""
    builder = Builder(rng, "plain", [RELU])
    value = builder.begin(Shape(1, 40, 5))
    for _ in range(3):
        value = builder.activate(builder.convolve(value, 6))
    network = builder.end(builder.convolve(value, 5))
    module = only_crown(product, network)
    if "approx.reach" not in module:
        raise RuntimeError("nothing is marked")
    verifier = product.compile(module)
    center = product.table("center", matrix(rng, 1, network.inputs))
    words = ["bounds", "--center", center, "--eps", 0.1, "--method", "crown", "--precision", "f64"]
    (whole,) = verifier.ask(1, *words)
    chosen = rng.sample(range(network.outputs), 2)
    rows = [[int(i == output) for i in range(network.outputs)] for output in chosen]
    (part,) = verifier.ask(1, *words, "--objective", product.table("rows", rows))
    for side in ("lower", "upper"):
        if any(
            abs(whole[side][i] - bound) > 1e-9 for i, bound in zip(chosen, part[side], strict=True)
        ):
            raise Imprecise(f"{verifier.command} gives {part}")
    return "the same bounds"


CASES = {"gap": gap_case, "checkpoints": checkpoints_case, "reach": reach_case}
