"""The command lines of `jacobian` and `lipschitz`, on networks whose answers follow by hand."""

import math

from functions import RELU, Function
from network import Network
from regions import BAD_INPUT, check_outcomes

#: The outputs are relu(a) + 2 relu(b) and -relu(a).
KINKED = [
    ("jacobian --center 1,1 --eps 0.5", 0, r"y\[0\] +x\[1\] +1\.99999\d* +2\.00000\d* +rises"),
    ("jacobian --center 0,1 --eps 0", 0, r"y\[1\] +x\[0\] +-1\.00000\d* +\S+ +undecided"),
    ("jacobian --center 1,1 --eps 0.5 --direction 1,1 --objective 1,0 --require", 0, "1 of 1"),
    ("jacobian --center 1,1 --eps 0.5 --direction 1,1 --require", 1, "falls"),
    ("jacobian --center 1,1 --eps 2 --direction 1,1 --objective 1,0 --require", 1, "undecided"),
    ("jacobian --center 1,1 --eps 1 --label predicted --timeout 0 --json", 0, r"\[\[null,null\]\]"),
    ("jacobian --center 1,1 --eps 1 --direction 1,2,3", BAD_INPUT, r"--direction.*3\].*\[2\]"),
    ("jacobian --center 1,1 --eps 1 --objective 1,2,3", BAD_INPUT, r"--objective.*3\].*\[2\]"),
    ("jacobian --center 1,1 --eps 1 --require", BAD_INPUT, "Give --direction"),
    ("jacobian --center 1,1 --eps 1 --method crown", BAD_INPUT, "recurjac"),
    ("lipschitz --center 1,1 --eps 0.5 --require 3.001", 0, r"2\.99999\d* +3\.00000"),
    ("lipschitz --center 1,1 --eps 0.5 --require 3", 1, "not proved for 1 of 1"),
    ("lipschitz --center 1,-1 --eps 0.5 --norm 2", 0, r"1\.414213 +1\.414214"),
    ("lipschitz --global --norm 1", 0, r"1\.99999\d* +2\.00000"),
    ("lipschitz --global --clip -2,-1 --require 1e-100", 0, "within the clip"),
    ("lipschitz --center 1,1 --eps 1 --label predicted --timeout 0 --require 9", 1, "inf +none"),
    ("lipschitz --global --eps 1", BAD_INPUT, "exactly one of"),
    ("lipschitz --global --label predicted", BAD_INPUT, "no centre"),
    ("radius --center 1,2 --stationary", 0, r"none +1\.99\d* "),
    ("radius --center -1,-1 --stationary --require 0", 1, "none +none"),
    ("radius --center 1,1 --method recurjac", 0, r"all +0\.99\d* "),
]

#: The output is the square root of the input.
ROOT = [
    ("jacobian --lower 0 --upper 4 --json", 0, r'"upper":\[\[null\]\]'),
    ("jacobian --lower 1 --upper 4", 0, r"0\.24999\d* +0\.50000\d* +rises"),
    ("jacobian --lower -1 --upper 4 --json", 0, r'"upper":\[\[null\]\]'),
    ("lipschitz --lower 0 --upper 4 --json --require 1e300", 1, '"upper":null'),
    ("lipschitz --global --norm 2 --json", 0, '"upper":null'),
]


#: The outputs are -1000 softplus(x), which jumps up by 2.06e-6 at x = 20, and a constant.
JUMPING = [
    ("lipschitz --lower 19 --upper 21 --json", 0, r'"upper":1000\.0.*"allowance":2\.06\d*e-0?6'),
    ("lipschitz --lower 19 --upper 21", 0, r"plus an allowance of 2\.07e-06"),
    ("lipschitz --global --norm 2 --json", 0, r'"allowance":2\.06\d*e-0?6'),
    ("lipschitz --lower 0 --upper 19 --json", 0, r'"allowance":0,'),
    ("lipschitz --lower 21 --upper 30 --json", 0, r'"allowance":0,'),
    ("jacobian --lower 19 --upper 21 --direction -1 --objective 1,0 --require", 1, "undecided"),
    ("jacobian --lower 19 --upper 21", 0, r"y\[0\] +x\[0\] +\S+ +\S+ +undecided"),
    ("jacobian --lower 21 --upper 22 --direction -1 --objective 1,0 --require", 0, "rises"),
]


def jumping_case(product, _):
    softplus = Function("threshold_softplus", (20.0,), None, None)
    network = Network(1).activate(softplus).dense([[-1000.0, 0.0]], [0.0, -20000.000001])
    verifier = product.compile(network, "--analyses=radius")
    check_outcomes(verifier, JUMPING)
    # Output 0 leads by 9e-7 at the centre. It rises to the left, but falls back where it jumps.
    words = ["--center=20.0000000001", "--label=0", "--method=recurjac"]
    (record,) = verifier.ask(1, "radius", *words)
    assert record["verified"] and record["lower"] < 1.001e-10, record
    return f"{len(JUMPING)} outcomes"


def kinked_case(product, _):
    network = Network(2).activate(RELU).dense([[1.0, -1.0], [2.0, 0.0]])
    verifier = product.compile(network, "--analyses=radius")
    check_outcomes(verifier, KINKED)
    page, names = product.directory / "page.html", product.write("names", "<b>&\nother\n")
    verifier.ask(1, "lipschitz", "--center=1,1", "--eps=0.5", "--names", names, "--report", page)
    for text in ["signs of the Jacobian", "proved by fast-lip", "attained", "&#60;b&#62;&#38;"]:
        assert text in page.read_text(), text
    return f"{len(KINKED)} outcomes"


def root_case(product, _):
    network = Network(1).activate(Function("sqrt", (), None, None))
    check_outcomes(product.compile(network, "--analyses=jacobian"), ROOT)
    return f"{len(ROOT)} outcomes"


def rotations_case(product, _):
    """Intervals grow by the root of 2 at each of these layers, whose norms are 1."""
    network, half = Network(2), math.sqrt(0.5)
    for _ in range(6):
        network.dense([[half, half], [-half, half]]).activate(Function("abs", (), None, None))
    verifier = product.compile(network.dense([[3.0, 0.0], [0.0, 2.0]]), "--analyses=jacobian")
    for target, constant in [([], 3), (["--objective", "2,0"], 6)]:
        (record,) = verifier.ask(1, "lipschitz", "--global", "--norm", 2, *target)
        assert 0.8 * constant < record["lower"] < constant < record["upper"] < 1.01 * constant, (
            record
        )
    return "the product of the norms"


CASES = {
    "kinked": kinked_case,
    "root": root_case,
    "rotations": rotations_case,
    "jumping": jumping_case,
}
