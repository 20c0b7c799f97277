"""The command lines of `bounds` and `radius`, on a network whose answers follow by hand."""

import re

from network import Network
from product import execute

BAD_INPUT = 2

#: Words, and the exact bounds of the first query. The outputs are (a, b, -a).
BOUNDS = {
    "--center 3,1 --eps 0.5": ([2.5, 0.5, -3.5], [3.5, 1.5, -2.5]),
    "--center 3,1 --eps 0.5,2 --clip 0,inf": ([2.5, 0, -3.5], [3.5, 3, -2.5]),
    "--center 3,1 --eps 1/2,2 --clip-lower 11/4,-inf --clip-upper 9,2": (
        [2.75, -1, -3.5],
        [3.5, 2, -2.75],
    ),
    "--lower 0,0 --upper 4,4 --clip 1,9 --clip-upper 2,3": ([1, 1, -2], [2, 3, -1]),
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
    ("bounds --center 3,1 --eps 1 --clip-lower 0,3", BAD_INPUT, r"input 1, .* outside \[3, inf"),
    ("bounds --center 3,1 --eps 1 --clip-lower 0,nan", BAD_INPUT, "--clip-lower .* no number"),
    ("bounds --center 3,1 --eps 1 --clip-lower 2 --clip-upper 4,1", BAD_INPUT, "for input 1"),
    ("bounds --center 3,1 --eps 1 --clip-upper 4,4,4", BAD_INPUT, "--clip-upper .* has shape"),
    ("bounds --center 3,1 --eps 1 --label 3", BAD_INPUT, "--label 3: .* from 0 to 2"),
    ("bounds --center 3,1 --eps 1 --steps 5", BAD_INPUT, "--steps 5: .* alpha-crown"),
    ("bounds --center 3,1 --eps 1 --require", BAD_INPUT, "Give --label"),
    ("radius --center 3,1 --require 0.99", 0, r"all +0\.999\d* +1\.000\d*"),
    ("radius --center 3,1 --clip-upper 9,3/2 --require 149/100", 0, r"all +1\.49\d* +1\.50\d*"),
    ("radius --center 3,1 --clip 0,9", 0, "radius and the clip, and loses"),
    ("radius --center 3,1 --clip-upper 9,0", BAD_INPUT, "leaves nothing"),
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


def check_values_for_each_query(product, verifier):
    def uppers(*words):
        records = verifier.ask(3, "bounds", *product.with_tables(words), "--precision", "f64")
        return [round(record["upper"][0], 9) for record in records]

    column = [[2], [1], [3]]
    for norm in ("inf", 2):
        assert uppers("--center", "0,0", "--eps", column, "--norm", norm) == [2, 1, 3]
    clips = ["--clip-upper", column]
    assert uppers("--center", [[0, 0]] * 3, "--eps", 2.5, *clips) == [2, 1, 2.5]


def check_clip_keeps_decimals(verifier):
    """Both numbers round to 1000, and the region begins at their difference."""
    region = ["--center", "1000.00000000000001,0", "--eps", "1000.00000000000005"]
    words = ["bounds", *region, "--clip-upper", "1e-9,9", "--method", "ibp", "--precision", "f64"]
    (record,) = verifier.ask(1, *words)
    assert record["lower"][0] <= -4e-14 and 1e-9 <= record["upper"][0] < 2e-9, record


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
    check_values_for_each_query(product, verifier)
    check_clip_keeps_decimals(verifier)
    column = ["--center", [[3, 1], [1, 3]], "--eps", [[0.1], [2]]]
    refusal = execute([verifier.path, "bounds", *product.with_tables(column)], [BAD_INPUT]).stderr
    assert "could be one for each query" in refusal, refusal
    return f"{len(BOUNDS)} regions, {len(OUTCOMES)} outcomes"
