"""The ApproxLine paper's worked example, and other questions about it that follow by hand."""

from functions import RELU
from network import Network
from product import execute

SEGMENT = ["segment", "--from", 0, "--to", 1]
#: Of its five nodes, the two shortest pieces become one box.
RELAXED = ["--method", "approxline", "--nodes", 4, "--percentile", 0.5, "--clusters", 2]
DECLARATIONS = "(declare-const X_0 Real) (declare-const Y_0 Real) (declare-const Y_1 Real)\n"


def network():
    """Passes (1, 1), (2, 2), (3, 2), (5, 1) and (7, 5) at t = 0, 0.1, 0.2, 0.7 and 1.

    The second layer holds x, u and v, with y = v - u. Only it has all five nodes.
    """
    hinges = Network(1).dense([[1.0, 1.0, 1.0]], [1.0, -0.2, -0.7]).activate(RELU)
    slopes = [[10.0, -10.0, 0.0], [-6.0, 0.0, -2.0], [8 / 3, 0.0, 46 / 3]]
    chain = hinges.dense(slopes, [-9.0, 11.0, 2.0]).activate(RELU)
    return chain.dense([[1.0, 0.0], [0.0, -1.0], [0.0, 1.0]])


def expect(verifier, words, lower, upper, event=0):
    (record,) = verifier.ask(1, *words)
    found = record["lower"][event], record["upper"][event]
    assert abs(found[0] - lower) < 1e-6 and abs(found[1] - upper) < 1e-6, (verifier.command, record)
    return record


def check_worked_example(verifier, spec):
    forbidden = spec("(assert (or (< Y_0 1) (> Y_0 1) (< Y_1 2) (> Y_1 2)))")
    record = expect(verifier, [*SEGMENT, "--spec", forbidden, *RELAXED], 0.8, 1)
    assert record["boxes"] == 1 and record["holds"] is None, record
    assert expect(verifier, [*SEGMENT, "--spec", forbidden], 1, 1)["holds"] is True
    # The box is [1, 3] x [1, 2], and no larger. The chain has x + y > 5.01 from t = 0.205 on.
    expect(verifier, [*SEGMENT, "--spec", spec("(assert (> Y_1 0.99))"), *RELAXED], 1, 1)
    beyond = spec("(assert (> (+ Y_0 Y_1) 5.01))")
    expect(verifier, [*SEGMENT, "--spec", beyond, *RELAXED], 0.795, 0.795)


def check_box_of_spec(verifier, spec):
    """The event is about outputs alone, and the answer says when the inputs stray."""
    path = ["segment", "--path", verifier.path.parent / "path.txt"]
    for words, box, leaves in [
        (SEGMENT, "true", False),
        (SEGMENT, "(<= 0 X_0 1)", False),
        (["segment", "--from", 0.1, "--to", 0.7], "(<= 0.3 (* 3 X_0) 2.1)", False),
        (SEGMENT, "(<= 0 X_0 0.999)", True),
        (SEGMENT, "(> X_0 0)", True),
        (path, "(<= X_0 0.5)", True),
    ]:
        asked = [*words, "--spec", spec(f"(assert {box}) (assert (> Y_0 0))")]
        record = expect(verifier, asked, 1, 1)
        assert (record["constraints"], record["leaves_box"]) == ("outputs", leaves), (box, record)
        for probability in ([], [0.5]):
            table = execute([verifier.path, *asked, "--require", *probability], [leaves]).stdout
            assert "constraints on outputs" in table and f"box: {leaves:d} of 1." in table


def check_label_of_one_output(product):
    verifier = product.compile(Network(1).dense([[1.0]]), "--analyses=segment")
    for label in (0, 1, "predicted"):
        message = execute([verifier.path, *SEGMENT, "--label", label, "--require"], [2]).stderr
        assert "1 output" in message and "--above" in message, message


def check_options(verifier):
    above = [*SEGMENT, "--above", 2.5]  # x passes 2.5 at t = 0.15.
    expect(verifier, [*above, *RELAXED], 0.8, 1)
    expect(verifier, [*above, "--method", "approxline"], 0.85, 0.85)
    expect(verifier, [*above, "--method", "box"], 0, 1)
    expect(verifier, [*above, "--distribution", "beta:2,1"], 1 - 0.15**2, 1 - 0.15**2)
    back = ["segment", "--path", verifier.path.parent / "path.txt", "--above", 2.5]
    violations = expect(verifier, back, 0.85, 0.85)["event_violations"][0]
    assert [[round(t, 6) for t in span] for span in violations] == [[0, 0.075], [0.925, 1]]
    (banded,) = verifier.ask(1, *above, "--method", "zonotope")
    assert 0 < banded["lower"][0] < 0.849 and banded["breakpoints"] == 0, banded
    sampled = execute([verifier.path, *above, "--method", "sampling", "--width", 0.1]).stdout
    assert "Statistical, not proved" in sampled and "0.9999" in sampled, sampled
    for probability, status in ((0.79, 0), (0.81, 1)):
        required = [*SEGMENT, "--above", "2.5,0", *RELAXED, "--require", probability]
        execute([verifier.path, *required], [status])


def check_refusals(verifier, spec):
    above = [*SEGMENT, "--above", 0]
    for words, cause in [
        ([*above, "--distribution", "beta:0,0"], "two positive numbers"),
        ([*above, "--distribution", "beta:-1,2"], "two positive numbers"),
        ([*above, "--distribution", "beta:nan,2"], "two positive numbers"),
        ([*above, "--distribution", "beta:2"], "beta:A,B"),
        ([*above, "--distribution", "beta:1e9,2"], "from 0.001 to 1000"),
        (["segment", "--path", 0.5, "--above", 0], "has 1 waypoint"),
        ([*SEGMENT, "--spec", spec("(assert (> Y_7 0))")], "Y_7"),
        ([*SEGMENT, "--spec", spec("(assert (> X_0 0))")], "no constraint on an output"),
        ([*SEGMENT, "--spec", spec("(assert (> X_0 Y_0))")], "Constrain only outputs"),
        ([*above, "--clusters", 5], "only with --method approxline"),
        ([*above, "--method", "sampling", "--require"], "sampling gives none"),
        ([*above, "--method", "sampling", "--distribution", "beta:1,0.01"], "within rounding"),
        ([*above, "--method", "sampling", "--width", 1e-9], "at least"),
        ([*above, "--method", "sampling", "--confidence", 1], "less than 1"),
    ]:
        message = execute([verifier.path, *words], [2]).stderr
        assert cause in message, (words, message)


def check(product, rng):
    verifier = product.compile(network(), "--analyses=segment")
    product.table("path", [[0], [1], [0]])

    def spec(text):
        return product.write(f"{rng.random()}.vnnlib", DECLARATIONS + text)

    check_worked_example(verifier, spec)
    check_box_of_spec(verifier, spec)
    check_options(verifier)
    check_refusals(verifier, spec)
    check_label_of_one_output(product)
    return "bounds of 0.8 and 1, options and refusals"
