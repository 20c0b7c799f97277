"""Compares `segment --label predicted` with `eval` on a grid. Usage: VERIFIER SEGMENTS.npy"""

import array
import json
import re
import subprocess
import sys
from pathlib import Path

SAMPLES = 500
verifier, path = sys.argv[1:]


def ask(*words, table=None):
    command = [verifier, *words, "--json"]
    lines = subprocess.check_output(command, input=table, text=True).splitlines()
    return [record for record in map(json.loads, lines) if "query" in record]


question = ["segment", "--segments", path, "--label", "predicted", "--threads", "1"]
records = ask(*question)

# With barely enough memory the segments are cut finer, and the answers stay.
refusal = subprocess.run([verifier, *question, "--memory", "1M"], capture_output=True, text=True)
least = re.search(r"needs at least (\d+M)", refusal.stderr)[1]
for cramped, record in zip(ask(*question, "--memory", least), records, strict=True):
    assert cramped["runs"] > record["runs"] and cramped["ending"] == "done", cramped
    assert cramped["lower"] <= record["upper"] and record["lower"] <= cramped["upper"], cramped

header, _, data = Path(path).read_bytes().partition(b"\n")
assert b"'<f4'" in header
numbers = array.array("f", data)
size = len(numbers) // (2 * len(records))
grid = [(i + 0.5) / SAMPLES for i in range(SAMPLES)]

for index, record in enumerate(records):
    start, end = (numbers[(2 * index + i) * size :][:size] for i in (0, 1))
    points = [[a + t * (b - a) for a, b in zip(start, end, strict=True)] for t in grid]
    table = "".join(" ".join(map(repr, point)) + "\n" for point in points)
    outputs = [found["output"] for found in ask("eval", "--input", "/dev/stdin", table=table)]
    wins = [y.index(max(y)) == record["label"] for y in outputs]
    violations = record["violations"]
    assert wins == [not any(a <= t <= b for a, b in violations) for t in grid], record
    # Each end of a violation can be half a step from where the grid puts it.
    sampled, error = sum(wins) / SAMPLES, len(violations) / SAMPLES + 1e-6
    assert sampled - error <= record["lower"][0] <= record["upper"][0] <= sampled + error, record
    print(f"segment {index} agrees: {sampled}")
