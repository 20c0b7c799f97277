"""The command lines of `bounds` and `radius`, on a network whose answers follow by hand."""

import re

from network import Network
from product import execute

BAD_INPUT = 2

#: Words, and the exact bounds of the first query. The outputs are (a, b, -a).
BOUNDS = {
    "--center 3,1 --eps 0.5": ([2.5, 0.5, -3.5], [3.5, 1.5, -2.5]),
    "--center 3,1 --eps 0.5,2 --clip 0,inf": ([2.5, 0, -3.5], [3.5, 3, -2.5]),
    "--lower -1,2 --upper 1,2 --objective 1,1,1": ([2], [2]),
    "--center 3,1 --eps 1 --norm 1 --label predicted": ([1, 4], [3, 8]),
    "--center 3,1 --eps 1 --norm 2 --objective 3,4,0": ([8], [18]),
}

#: Words, the exit status, and a pattern in what is printed.
OUTCOMES = [
    (
        "bounds --center 3,1 --eps 0.5 --label 0 --require",
        0,
        r"y\[0\] - y\[1\] +0\.9999\d+ +3\.0000",
    ),
    ("bounds --center 3,1 --eps 1 --label 0 --require", 1, "not verified"),
    (
        "bounds --center 3,1 --eps 0 --label 0 --require --timeout 0",
        1,
        r"-inf +inf +none \(timeout",
    ),
    ("bounds --center 3,1 --eps 1 --timeout 0 --json", 0, r'\[null,null,null\].*"complete":false'),
    ("bounds --center 1e39,1 --eps 1 --precision f32 --label 0 --require", 1, "-inf"),
    ("bounds --center 1e39,1 --eps 1 --label 0 --json --require", 0, '"precision":"f64"'),
    ("bounds --center 3,1 --eps -1", BAD_INPUT, "--eps -1: .* not negative"),
    ("bounds --center 3,nan --eps 1", BAD_INPUT, "--center .* is NaN"),
    ("bounds --center 3,1", BAD_INPUT, "--eps is needed"),
    ("bounds --lower 1,1 --upper 0,1", BAD_INPUT, "--lower .* above its upper end"),
    ("bounds --lower 0,0 --upper 1,1 --eps 1", BAD_INPUT, "exactly one of --eps or --upper"),
    ("bounds --lower 0,0 --upper 1,1 --norm 2", BAD_INPUT, "--norm 2: has no meaning"),
    ("bounds --center 3,1 --eps 1 --clip 0,1", BAD_INPUT, "--clip .* leaves nothing"),
    ("bounds --center 3,1 --eps 1 --clip 1,0", BAD_INPUT, "--clip .* no number lies"),
    ("bounds --center 3,1 --eps 1 --label 3", BAD_INPUT, "--label 3: .* from 0 to 2"),
    ("bounds --center 3,1 --eps 1 --steps 5", BAD_INPUT, "--steps 5: .* alpha-crown"),
    ("bounds --center 3,1 --eps 1 --require", BAD_INPUT, "Give --label"),
    ("radius --center 3,1 --require 0.99", 0, r"all +0\.999\d* +1\.000\d*"),
    ("radius --center 3,1 --require 1", 1, "not proved for 1 of 1"),
    ("radius --center 3,1 --target least-likely", 0, r"y\[2\] +2\.99\d* +3\.00\d*"),
    ("radius --center 3,1 --label 1 --require 0", 1, "all +none +0 "),
    ("radius --center 3,1 --label 1 --target 1", BAD_INPUT, "--target 1: is the label"),
    ("radius --center 3,1 --target 3", BAD_INPUT, "--target 3: .* from 0 to 2"),
]


def check_outcomes(verifier, outcomes):
    for words, status, pattern in outcomes:
        done = execute([verifier.path, *words.split(), "--device", verifier.device], [status])
        assert re.search(pattern, done.stdout + done.stderr), (words, done.stdout, done.stderr)


def check(product, _):
    network = Network(2).dense([[1.0, 0.0, -1.0], [0.0, 1.0, 0.0]])
    verifier = product.compile(network, "--analyses=radius")
    for method in ["auto", "ibp", "zonotope", "forward", "fast-lin", "crown", "alpha-crown"]:
        for words, (lower, upper) in BOUNDS.items():
            (record,) = verifier.ask(1, "bounds", *words.split(), "--method", method)
            gaps = [
                a - b for a, b in zip(lower + record["upper"], record["lower"] + upper, strict=True)
            ]
            assert all(0 <= gap < 1e-3 for gap in gaps), (verifier.command, record)
    check_outcomes(verifier, OUTCOMES)
    column = ["--center", [[3, 1], [1, 3]], "--eps", [[0.1], [2]]]
    refusal = execute([verifier.path, "bounds", *product.with_tables(column)], [BAD_INPUT]).stderr
    assert "could be one for each query" in refusal, refusal
    return f"{len(BOUNDS)} regions, {len(OUTCOMES)} outcomes"
