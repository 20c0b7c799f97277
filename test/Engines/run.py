"""Compares the importer with onnxruntime and with ONNX's text, on seeded random nodes."""

import argparse
import sys
import tempfile
import textwrap
from collections import Counter
from contextlib import closing
from pathlib import Path

import onnxruntime
from case import NEWEST_OPSET_RUN, OPSETS, Case, schema_of, supported_operators
from generators import GENERATORS, NOT_DRAWN
from opinions import Engine, Importer
from verdicts import Failure, Verdict, has_values, judge

#: With fewer cases for an operator, chance alone may leave out one of its attributes.
DEFAULT_CASES = 34
FAILURES_SHOWN = 3


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operators", nargs="*", help="default: all")
    parser.add_argument("--importer", type=Path, default="build/bin/import-and-evaluate")
    parser.add_argument(
        "--cases",
        type=int,
        default=DEFAULT_CASES,
        help="for each operator, times its generator's weight (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", type=int, metavar="CASE", help="run the one case of this number")
    parser.add_argument("--optimize", action="store_true", help="let onnxruntime rewrite graphs")
    return parser.parse_args()


def describe(opinion):
    if not has_values(opinion):
        return str(opinion)
    return ", ".join(
        f"{list(x.shape)} {x.ravel()[:12].astype(float).round(5).tolist()}" for x in opinion
    )


def report(case, index, failure, seed):
    print(f"FAILED {case.op} --seed {seed} --only {index}, at opset {case.opset}: {failure}")
    opinions = [f"{name}: {describe(opinion)}" for name, opinion in failure.opinions.items()]
    print(textwrap.indent("\n".join([str(case), *opinions]), "    "))


def gaps(op, opsets, drawn, counts):
    """What a generator has left untested."""
    schemas = [schema_of(op, opset) for opset in opsets]
    names = {name for schema in schemas for name in schema.attributes}
    names |= {each.name for schema in schemas for each in schema.inputs}
    for name in sorted(names - drawn - NOT_DRAWN.get(op, set())):
        yield f"no case has its {name}"
    compared = Verdict.AGREED if min(opsets) <= NEWEST_OPSET_RUN else Verdict.TEXT_ONLY
    if counts[compared] < counts.total() / 4:
        yield f"under a quarter of its cases {compared.value}"


def check_operator(op, importer, engine, arguments):
    """Successive cases take turns with the opsets. Of the newest, only changes count."""
    generate, weight = GENERATORS[op]
    opsets = [
        opset
        for opset in OPSETS
        if (schema := schema_of(op, opset))
        and (opset <= NEWEST_OPSET_RUN or opset == schema.since_version)
    ]
    counts, drawn = Counter(), set()
    for index in range(arguments.cases * weight) if arguments.only is None else [arguments.only]:
        case = Case(op, opsets[index % len(opsets)], f"{arguments.seed} {op} {index}")
        generate(case)
        drawn |= case.drawn
        try:
            counts[judge(case, importer, engine)] += 1
        except Failure as failure:
            counts[Verdict.FAILED] += 1
            if counts[Verdict.FAILED] <= FAILURES_SHOWN:
                report(case, index, failure, arguments.seed)
    if arguments.only is None and arguments.cases >= DEFAULT_CASES:
        for gap in gaps(op, opsets, drawn, counts):
            print(f"FAILED {op}: {gap}")
            counts[Verdict.FAILED] += 1
    return counts


def print_row(name, cells):
    print(f"{name:34}" + "".join(f"{cell:>11}" for cell in cells))


def main():
    arguments = parse_arguments()
    sys.stdout.reconfigure(line_buffering=True)
    if unmatched := sorted(supported_operators().keys() ^ GENERATORS.keys()):
        return f"Either docs/operators.md or test/Engines/generators lacks {', '.join(unmatched)}."
    if unknown := sorted(set(arguments.operators) - GENERATORS.keys()):
        return f"docs/operators.md does not list {', '.join(unknown)}."
    totals = Counter()
    print_row("", [verdict.name.lower() for verdict in Verdict])
    with (
        tempfile.TemporaryDirectory(prefix="approx-engines-") as folder,
        closing(Importer(arguments.importer, Path(folder))) as importer,
        closing(Engine(arguments.optimize)) as engine,
    ):
        for op in arguments.operators or supported_operators():
            counts = check_operator(op, importer, engine, arguments)
            print_row(op, [counts[verdict] for verdict in Verdict])
            totals += counts
    version = onnxruntime.__version__
    print(f"\n{totals.total():8} cases, with --seed {arguments.seed} and onnxruntime {version}")
    for verdict in Verdict:
        print(f"{totals[verdict]:8} {verdict.value}")
    return 1 if totals[Verdict.FAILED] else 0


if __name__ == "__main__":
    sys.exit(main())
