#!/usr/bin/env python3
"""Asks prebuilt verifiers the same questions on the CPU and with CUDA, and compares the answers.

It needs only Python's own library, so it also runs on a machine that has nothing but a card.
"""

import argparse
import fnmatch
import json
import math
import shlex
import subprocess
import sys
from pathlib import Path

SECONDS_TO_HANG = 600
#: The fields of a record that hold numbers, and those that must be equal.
NUMBERS = ["output", "lower", "upper"]
EXACT = ["query", "label", "complete", "method"]


def start(folder, case, *options, environment=None, wrapper=(), timeout=SECONDS_TO_HANG):
    command = [*wrapper, f"./{case['verifier']}", *case["words"], "--json", *options]
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=timeout
    )


def records(done):
    if done.returncode != 0:
        raise AssertionError(f"exit status {done.returncode}\n{done.stdout[-2000:]}{done.stderr}")
    lines = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    return [record for record in lines if "query" in record]


def flattened(field):
    return [x for part in field for x in flattened(part)] if type(field) is list else [field]


def numbers(record):
    return flattened([record[field] for field in NUMBERS if field in record])


def is_finite(number):
    return isinstance(number, int | float) and math.isfinite(number)


def compare(expected, actual, tolerance):
    """`tolerance` is a share of a record's largest number. Returns the largest share seen."""
    assert expected and len(expected) == len(actual), "a query is missing"
    worst = 0.0
    for cpu, cuda in zip(expected, actual, strict=True):
        assert (cpu["device"], cuda["device"]) == ("cpu", "cuda"), "the wrong device ran"
        assert numbers(cpu), "the answer has no numbers"
        for field in EXACT:
            assert cpu.get(field) == cuda.get(field), f"{field} differs:\n{cpu}\n{cuda}"
        scale = max([abs(number) for number in numbers(cpu) if is_finite(number)] + [1])
        for at, (a, b) in enumerate(zip(numbers(cpu), numbers(cuda), strict=True)):
            apart = abs(a - b) if is_finite(a) and is_finite(b) else math.inf
            assert a == b or apart < tolerance * scale, (
                f"number {at} of query {cpu['query']} is {a} on the CPU and {b} with CUDA"
            )
            worst = max(worst, 0 if a == b else apart / scale)
    return worst


def check(folder, case, *options, **how):
    expected = records(start(folder, case, "--device", "cpu"))
    actual = records(start(folder, case, "--device", "cuda", *options, **how))
    return compare(expected, actual, case["tolerance"])


def read_cases(folder):
    return json.loads((folder / "cases.json").read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="as cases.py leaves it")
    parser.add_argument("--only", nargs="+", default=["*"], help="patterns over the cases' names")
    parser.add_argument("--wrapper", default="", help="a command that runs each CUDA verifier")
    arguments = parser.parse_args()
    cases = read_cases(arguments.folder)
    names = [name for name in cases if any(fnmatch.fnmatch(name, to) for to in arguments.only)]
    failed = 0
    for name in names:
        try:
            apart = check(arguments.folder, cases[name], wrapper=shlex.split(arguments.wrapper))
            print(f"ok     {name}: {apart:.1e} apart", flush=True)
        except (AssertionError, subprocess.TimeoutExpired) as failure:
            print(f"FAILED {name}: {failure}", flush=True)
            failed += 1
    print(f"{len(names) - failed} of {len(names)} cases agree")
    return 1 if failed or not names else 0


if __name__ == "__main__":
    sys.exit(main())
