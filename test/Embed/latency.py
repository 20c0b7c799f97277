"""Times CROWN from C, from Python and from the command line, for tools/check-embedding.

Usage: latency.py MODEL, in a folder that holds its `verifier` and Latency.c built as `latency`.
"""

import math
import resource
import statistics
import subprocess
import sys
import time

import numpy as np

import approxnn

EPS, QUERIES, SINGLE_QUERIES, ROUNDS = 0.005, 20000, 2000, 5

verifier = approxnn.compile(sys.argv[1], analyses=["bounds"])
size = sum(map(math.prod, verifier.info().inputs.values()))
centers = np.random.default_rng(0).uniform(-0.5, 0.5, (QUERIES, size))
centers.tofile("centers.f64")
np.save("centers.npy", centers)


def seconds(clock, function, *arguments, **named):
    began = clock()
    function(*arguments, **named)
    return clock() - began


def childrens_time():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def from_python(clock, center):
    return seconds(clock, verifier.bounds, center, EPS, method="crown")


def one_round():
    command = f"./verifier bounds --center centers.npy --eps {EPS} --method crown --json".split()
    return [
        *map(float, subprocess.check_output(["./latency", "centers.f64", str(EPS)]).split()),
        statistics.median(from_python(time.perf_counter, x) for x in centers[:SINGLE_QUERIES]),
        from_python(time.process_time, centers),
        seconds(childrens_time, subprocess.check_call, command, stdout=subprocess.DEVNULL),
    ]


c_one, c_all, python_one, python_all, command_all = np.min([one_round() for _ in range(ROUNDS)], 0)
print(f"One query, median: {c_one * 1e6:.0f} us from C, {python_one * 1e6:.0f} us from Python")
print(
    f"{QUERIES} queries, CPU time: {c_all:.3f} s from C, {python_all:.3f} s from Python, "
    f"{command_all:.3f} s from the command line"
)
if c_one > 150e-6 or python_one > 200e-6 or max(c_all, python_all) > 1.05 * command_all:
    sys.exit("The goals are 150 us, 200 us, and batches within 5% of the command line")
