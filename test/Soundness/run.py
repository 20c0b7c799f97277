#!/usr/bin/python3
"""Checks compiled verifiers against exact arithmetic. A failed case's files are kept."""

import argparse
import platform
import random
import shutil
import sys
import tempfile
import traceback
from functools import partial
from pathlib import Path

import bounds
import complete
import curves
import depth
import differences
import edits
import freestanding
import fusion
import jacobians
import jumps
import mutants
import neurons
import paper
import precision
import probabilities
import product_mutants
import products
import properties
import questions
import radii
import regions
import screens
import segments
import steepness
import teams
from functions import PIECEWISE_LINEAR, SMOOTH, SOFTSIGN, STEPS, ZIGZAG
from generate import plane, random_network, side_by_side
from neighbourhoods import random_boxes
from product import Product

#: Compiling takes longer than checking, so activations share a network.
ACTIVATION_GROUPS = 2
MANY_BOXES = 600
MANY_SEGMENTS = 120
MANY_JACOBIANS = 120

PORTABLE_BUILDS = [[], ["--no-fuse"]]
BUILDS = [*PORTABLE_BUILDS]
if platform.machine() == "x86_64":
    BUILDS += [["--cpu=x86-64-v3"], ["--cpu=x86-64-v2"]]


def build(product, network, index, analysis):
    """Successive networks take turns with the ways to build, of those that run here. A module
    of kernels has no `analysis`."""
    builds = PORTABLE_BUILDS if product.target else BUILDS
    options = builds[index % len(builds)]
    verifier = product.compile(network, *([f"--analyses={analysis}"] if analysis else []), *options)
    if options and not verifier.runs_here():
        return build(product, network, 0, analysis)
    return " ".join(options) or "native", verifier


def check_segments(product, verifier, network, rng):
    if network.is_piecewise_linear:
        checked = segments.check(product, verifier, segments.random_segments(network, rng), rng)
    else:
        checked = curves.check(product, verifier, network, rng)
    return f"{checked} probabilities"


def check_bounds(product, verifier, network, rng):
    return f"{bounds.check(product, verifier, bounds.Questions(network, rng))} bounds"


CHECKS = {"segment": check_segments, "bounds": check_bounds}


def check_network(name, network, index, analyses, product, rng):
    options, verifier = build(product, network, index, ",".join(analyses))
    checked = [CHECKS[analysis](product, verifier, network, rng) for analysis in analyses]
    return f"{name}, {options}: {', '.join(checked)}"


def random_case(analysis, functions, index, product, rng):
    return check_network(*random_network(rng, index, functions), index, [analysis], product, rng)


def questions_case(index, product, rng):
    name, network = random_network(rng, index, PIECEWISE_LINEAR)
    options, verifier = build(product, network, index, "segment")
    return f"{name}, {options}: {questions.check(product, verifier, network, rng)}"


def bounds_case(index, product, rng):
    """Curves take long to compile, so only every third network has them."""
    functions = PIECEWISE_LINEAR + (SMOOTH if index % 3 == 2 else [])
    return random_case("bounds", functions, index, product, rng)


def many_boxes_case(index, product, rng):
    """Each box is asked about by every method, in both precisions, for each kind of target."""
    name, network = random_network(rng, index, PIECEWISE_LINEAR + (SMOOTH if index % 3 else []))
    options, verifier = build(product, network, index, "bounds")
    questions = bounds.Questions(network, rng, [random_boxes(network.inputs, rng, MANY_BOXES)])
    checked = bounds.check(product, verifier, questions)
    return f"{name}, {options}: {verifier.answered} queries, {checked} bounds"


def many_segments_case(index, product, rng):
    name, network = random_network(rng, index, PIECEWISE_LINEAR)
    options, verifier = build(product, network, index, "segment")
    segments.check(product, verifier, segments.scaled_segments(network, rng, MANY_SEGMENTS), rng)
    return f"{name}, {options}: {verifier.answered} queries"


def many_jacobians_case(index, product, rng):
    name, network = random_network(rng, index, PIECEWISE_LINEAR + (SMOOTH if index % 3 else []))
    options, verifier = build(product, network, index, "jacobian")
    boxes = random_boxes(network.inputs, rng, MANY_JACOBIANS)
    jacobians.check(product, verifier, network, rng, [boxes])
    return f"{name}, {options}: {verifier.answered} queries"


def activations_case(index, product, rng):
    """The first cases build only the programs that between them use an activation's every rule."""
    functions = (PIECEWISE_LINEAR + SMOOTH)[index % ACTIVATION_GROUPS :: ACTIVATION_GROUPS]
    name, network = " ".join(f.name for f in functions), side_by_side(rng, functions)
    if index >= ACTIVATION_GROUPS:
        return check_network(name, network, index // ACTIVATION_GROUPS, CHECKS, product, rng)
    programs = ["segment", *bounds.programs_for("crown", "f32")]
    verifier = product.compile(edits.keep_programs(product.dump(network), programs))
    questions = bounds.Questions(network, rng)
    checked = bounds.check(product, verifier, questions, ["ibp", "fast-lin", "crown"], ["f32"])
    return f"{name}: {check_segments(product, verifier, network, rng)}, {checked} bounds"


def steps_case(index, product, rng):
    return check_network("steps", side_by_side(rng, STEPS), index, CHECKS, product, rng)


def extension_case(index, product, rng):
    function = (ZIGZAG, SOFTSIGN)[index % 2]
    network = mutants.ordinary(rng, function)
    return check_network(function.name, network, index, CHECKS, product, rng)


def radius_case(index, product, rng):
    name, network = random_network(rng, index, PIECEWISE_LINEAR)
    if network.outputs == 1:
        network.dense([[1.0, -1.0]])
    options, verifier = build(product, network, index, "radius")
    return f"{name}, {options}: {radii.check(product, verifier, network, index, rng)}"


def check_jacobians(name, network, index, product, rng):
    options, verifier = build(product, network, index, "jacobian")
    return f"{name}, {options}: {jacobians.check(product, verifier, network, rng)}"


def linear_regions_case(index, product, rng):
    name, network = random_network(rng, index, PIECEWISE_LINEAR, [plane])
    return check_jacobians(name, network, index, product, rng)


def jacobian_case(index, product, rng):
    """The first cases have every activation between them."""
    functions = PIECEWISE_LINEAR + SMOOTH
    if index >= ACTIVATION_GROUPS:
        return check_jacobians(*random_network(rng, index, functions), index, product, rng)
    network = side_by_side(rng, functions[index::ACTIVATION_GROUPS])
    return check_jacobians("activations", network, index, product, rng)


def verify_case(index, product, rng):
    name, network = random_network(rng, index, PIECEWISE_LINEAR)
    options, verifier = build(product, network, index, "verify")
    return f"{name}, {options}: {properties.check(product, verifier, network, rng)}"


def numbered(case, default):
    return lambda count: {str(index): partial(case, index) for index in range(count or default)}


#: From the number of networks to the cases by name. A case raises an error or returns a summary.
SUITES = {
    "segment": numbered(partial(random_case, "segment", PIECEWISE_LINEAR), 21),
    "curves": numbered(partial(random_case, "segment", SMOOTH), 5),
    "questions": numbered(questions_case, 5),
    "probability": lambda count: (
        numbered(probabilities.random_case, 3)(count) | probabilities.CASES
    ),
    "paper": lambda _: {"example": paper.check},
    "bounds": numbered(bounds_case, 5),
    "many-boxes": numbered(many_boxes_case, 42),
    "many-segments": numbered(many_segments_case, 35),
    "many-jacobians": numbered(many_jacobians_case, 35),
    "activations": numbered(activations_case, ACTIVATION_GROUPS),
    "steps": numbered(steps_case, 1),
    "extension": numbered(extension_case, 2),
    "radius": numbered(radius_case, 7),
    "linear-regions": numbered(linear_regions_case, 3),
    "jacobian": numbered(jacobian_case, 4),
    "steepness": lambda _: steepness.CASES,
    "regions": lambda _: {"commands": regions.check},
    "verify": numbered(verify_case, 5),
    "complete": numbered(complete.case, 4),
    "neurons": lambda count: numbered(neurons.case, 4)(count) | {"dead": neurons.dead_output_case},
    "refined-neurons": numbered(lambda _, *rest: neurons.refined_case(*rest), 2),
    "curved-neurons": lambda _: {"tanh": neurons.curves_case},
    "neuron-mutants": lambda _: {
        name: partial(neurons.mutant_case, change) for name, change in neurons.MUTANTS.items()
    },
    "jumps": lambda count: numbered(jumps.case, 2)(count) | jumps.CASES,
    "cut-short": lambda _: {"cut-short": complete.cut_short_case},
    "cancellation": lambda _: {"cancellation": properties.cancellation_case},
    "ties": lambda _: {"ties": properties.ties_case},
    "fusion": numbered(fusion.case, 1),
    "exact-mutants": lambda _: mutants.CHAIN_CASES,
    "relaxed-mutants": lambda _: mutants.RELAXED_CASES,
    "products": lambda count: numbered(partial(products.case, build), 4)(count) | products.CASES,
    "product-mutants": lambda _: product_mutants.CASES,
    "differences": lambda count: (
        numbered(partial(differences.case, build), 1)(count) | differences.CASES
    ),
    "deep": lambda _: depth.CASES,
    "precise": lambda count: (
        numbered(partial(precision.random_case, build), 5)(count) | precision.CASES
    ),
    "screens": lambda count: numbered(screens.random_case, 3)(count) | screens.CASES,
    "freestanding": lambda count: numbered(freestanding.random_case, 4)(count) | freestanding.CASES,
    "teams": lambda _: {"teams": teams.case, "flags": teams.flags_case},
    "undefined": lambda _: {"sqrt": bounds.undefined_case},
    "overflow": lambda _: {"overflow": bounds.overflow_case},
    "long-sum": lambda _: {"planes": bounds.long_sum_case, "rows": bounds.long_row_case},
}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--compiler", type=Path, default="build/bin/approx-opt")
    parser.add_argument("--device", default="cpu", help="passed to each verifier")
    parser.add_argument("--target", help="run verifiers under QEMU: see tools/cross-runtime")
    parser.add_argument("--networks", type=int, help="how many (default: a few, for CI)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", metavar="CASE", help="run the one case of this name")
    return parser.parse_args()


def passes(name, case, arguments):
    directory = Path(tempfile.mkdtemp(prefix="approx-soundness-"))
    product = Product(arguments.compiler, arguments.device, directory, arguments.target)
    try:
        print(f"ok     {name}: {case(product, random.Random(f'{arguments.seed} {name}'))}")
    except Exception:
        print(f"FAILED {name}: see {directory}\n{traceback.format_exc(limit=-2)}")
        return False
    shutil.rmtree(directory)
    return True


def main():
    arguments = parse_arguments()
    sys.stdout.reconfigure(line_buffering=True)
    cases = SUITES[arguments.suite](arguments.networks)
    outcomes = [
        passes(name, case, arguments)
        for name, case in cases.items()
        if arguments.only in (None, name)
    ]
    print(f"{sum(outcomes)} of {len(outcomes)} cases passed, with --seed {arguments.seed}")
    return 0 if outcomes and all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
