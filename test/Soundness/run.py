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

import mutants
import radii
import regions
import segments
from functions import PIECEWISE_LINEAR
from generate import random_network
from product import Product

BUILDS = [[], ["--no-fuse"]]
if platform.machine() == "x86_64":
    BUILDS += [["--cpu=x86-64-v3"], ["--cpu=x86-64-v2"]]


def build(product, network, index, analysis):
    """Successive networks take turns with the ways to build, of those that run here."""
    options = BUILDS[index % len(BUILDS)]
    verifier = product.compile(network, f"--analyses={analysis}", *options)
    if options and not verifier.runs_here():
        return build(product, network, 0, analysis)
    return " ".join(options) or "native", verifier


def segment_case(index, product, rng):
    name, network = random_network(rng, index, PIECEWISE_LINEAR)
    options, verifier = build(product, network, index, "segment")
    checked = segments.check(product, verifier, segments.random_segments(network, rng), rng)
    return f"{name}, {options}: {checked} probabilities"


def radius_case(index, product, rng):
    name, network = random_network(rng, index, PIECEWISE_LINEAR)
    if network.outputs == 1:
        network.dense([[1.0, -1.0]])
    options, verifier = build(product, network, index, "radius")
    return f"{name}, {options}: {radii.check(product, verifier, network, index, rng)}"


def numbered(case):
    return lambda count: {str(index): partial(case, index) for index in range(count)}


#: From the number of networks to the cases by name. A case raises an error or returns a summary.
SUITES = {
    "segment": numbered(segment_case),
    "radius": lambda count: numbered(radius_case)(-(-count // 4)),
    "regions": lambda _: {"commands": regions.check},
    "mutants": lambda _: mutants.CASES,
}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--compiler", type=Path, default="build/bin/approx-opt")
    parser.add_argument("--device", default="cpu", help="passed to each verifier")
    parser.add_argument("--networks", type=int, default=28, help="how many random ones")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", metavar="CASE", help="run the one case of this name")
    return parser.parse_args()


def passes(name, case, arguments):
    directory = Path(tempfile.mkdtemp(prefix="approx-soundness-"))
    product = Product(arguments.compiler, arguments.device, directory)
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
