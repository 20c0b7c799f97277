"""VNN-LIB 2.0's several networks, hidden values and dynamic sizes."""

import pickle
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from common import CONTROLLER, EXAMPLES
from numpy.testing import assert_allclose, assert_array_equal

import approxnn


def model(graph):
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> graph {graph}')


def ramps(slope):
    """h = (x0 - x1, x0 + x1), and y = relu(h0) + slope * relu(h1), for each row of x."""
    return model(f"""(float[N, 2] x) => (float[N, 1] y)
        <float[2, 2] a = {{1, 1, -1, 1}}, float[2, 1] b = {{1, {slope}}}>
        {{ h = MatMul(x, a)  r = Relu(h)  y = MatMul(r, b) }}""")


def network(name, more="", inputs="1,2", outputs="1,1"):
    return (
        f"(declare-network {name} (declare-input X{name} real [{inputs}]) {more} "
        f"(declare-output Y{name} real [{outputs}]))\n"
    )


def query(declarations, *assertions):
    return f"(vnnlib-version <2.0>)\n{declarations}" + "".join(f"(assert {a})" for a in assertions)


def assigned(result):
    """Reads the standard's format of an assignment."""
    values = {}
    for line in result.assignment[0].splitlines():
        if " real " in line:
            last = values[line.split()[0]] = []
        else:
            last.append(float(line))
    return values


SQUARE = ["(<= 0 Xf[0,0] 1)", "(<= 0 Xf[0,1] 1)"]
TIED = [*SQUARE, "(== Xf[0,0] Xg[0,0])", "(== Xf[0,1] Xg[0,1])"]


class Networks(unittest.TestCase):
    def compile(self, models, declarations, **options):
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), "query.vnnlib")
        path.write_text(query(declarations))
        return approxnn.compile(models, vnnlib=path, **{"analyses": ["verify"]} | options)

    def check_threshold(self, verifier, declarations, region, term, most):
        """The term's greatest value is `most`. Gives a witness that comes near it."""
        above, below = (
            verifier.verify(text=query(declarations, *region, f"(>= {term} {limit})"), timeout=60)
            for limit in (most + 0.01, most - 0.01)
        )
        self.assertEqual((above.verdict, below.verdict), (["unsat"], ["sat"]))
        self.assertFalse(above.empty_region[0])
        return assigned(below)

    def test_a_declared_size_holds_for_a_fixed_input(self):
        summed = model("""(float[N] x, float[N] z) => (float[N] y)
            { s = ReduceSum(z)  y = Add(x, s) }""")
        declarations = network("f", inputs="3", outputs="3")
        verifier = self.compile({"f": summed}, declarations, fix={"z": 1})
        region = [f"(<= 0 Xf[{at}] 1)" for at in range(3)]
        self.check_threshold(verifier, declarations, region, "Yf[0]", 4)

    def test_a_hidden_value_needs_its_inputs_too(self):
        shaped = model("""(float[2] x) => (float[2] y)
            { h = Relu(x)  e = Neg(h)  s = Shape(x)  y = Reshape(e, s) }""")
        before, at = (network("f", f'(declare-hidden H real [2] "{n}")', "2", "2") for n in "he")
        with self.assertRaisesRegex(approxnn.Error, 'also needs its input "x"'):
            self.compile({"f": shaped}, before, input="e")
        verifier = self.compile({"f": shaped}, at, input="e")
        self.check_threshold(verifier, at, ["(<= 0 Xf[0] 1)", "(<= 0 Xf[1] 2)"], "H[1]", 2)

    def test_each_network_has_the_model_of_its_name(self):
        declarations = network("f") + network("g", "(isomorphic-to f)")
        models = {"g": ramps(3), "f": ramps(2)}
        verifier = self.compile(models, declarations)
        self.assertEqual(verifier.info().inputs, {"f.x": (1, 2), "g.x": (1, 2)})
        witness = self.check_threshold(verifier, declarations, TIED, "(- Yg[0,0] Yf[0,0])", 2)
        self.assertEqual(list(witness), ["Xf", "Yf", "Xg", "Yg"])
        self.assertEqual(witness["Xf"], witness["Xg"])
        for name, proto in models.items():
            engine = onnxruntime.InferenceSession(proto.SerializeToString())
            y = engine.run(None, {"x": np.float32([witness[f"X{name}"]])})[0]
            assert_allclose(witness[f"Y{name}"], y[0], rtol=1e-6)

    def test_equal_networks_have_inputs_of_their_own(self):
        declarations = network("f") + network("g", "(equal-to f)")
        region = [*SQUARE, "(<= 0 Xg[0,0] 1)", "(<= 0 (- Xg[0,0] Xf[0,0]) 0.25)", TIED[-1]]
        for models in (ramps(2), {"f": ramps(2), "g": ramps(2)}):
            verifier = self.compile(models, declarations)
            self.check_threshold(verifier, declarations, region, "(- Yg[0,0] Yf[0,0])", 0.75)
        with self.assertRaisesRegex(approxnn.BadInput, '"g" equal to "f", whose model'):
            self.compile({"f": ramps(2), "g": ramps(3)}, declarations)
        # That verifier has no second model, so it cannot answer for one.
        with self.assertRaisesRegex(approxnn.BadInput, "approx-opt f=MODEL.onnx g=MODEL.onnx"):
            verifier.verify(text=query(network("f") + network("g", "(isomorphic-to f)"), *TIED))

    def test_a_narrow_band_between_inputs_does_not_mislead_the_splits(self):
        path = EXAMPLES / "cruise" / "jitter.vnnlib"
        verifier = approxnn.compile(CONTROLLER, vnnlib=path, analyses=["verify"])
        result = verifier.verify(path, threads=1, timeout=120)
        self.assertEqual(result.verdict, ["unsat"])
        self.assertLess(result.subproblems[0], 100_000)

    def test_hidden_values_are_found_by_name(self):
        h, r, y = (
            f'(declare-hidden {name.upper()} real [{size}] "{name}")'
            for name, size in [("h", 2), ("r", 2), ("y", 1)]
        )
        verifier = self.compile(ramps(2), network("f", h + r + y))
        assert_array_equal(verifier.eval([0.25, 1]).output, [[2.5, -0.75, 1.25, 0, 1.25]])
        reordered = network("f", y + r + h)
        witness = self.check_threshold(verifier, reordered, SQUARE, "(- R[0] H[0])", 1)
        self.assertEqual(list(witness), ["Xf", "Y", "R", "H", "Yf"])
        a, b = witness["Xf"]
        assert_allclose(witness["H"], [a - b, a + b])
        self.assertEqual(witness["Y"], witness["Yf"])
        self.check_threshold(verifier, network("f", r), SQUARE, "(* R[0] R[1])", 1)

    def test_each_network_has_its_own_hidden_values(self):
        other = model("""(float[3] u, float[1] v) => (float[3] y)
            { h = Add(u, v)  y = Neg(h) }""")
        declarations = (
            network("f", '(declare-hidden A real [1,2] "h")')
            + "(declare-network g (declare-input U real [3]) (declare-input V real [])"
            + '(declare-hidden B real [3] "h") (declare-output W real [3]))'
        )
        verifier = self.compile({"f": ramps(2), "g": other}, declarations)
        region = [*SQUARE, "(== V 10)", *(f"(<= 0 U[{i}] {i})" for i in range(3))]
        self.check_threshold(verifier, declarations, region, "(+ A[0,1] B[2])", 14)

    def test_declarations_fix_dynamic_sizes(self):
        sums = model("""(float[A, B] x) => (float[A, 1] y) <int64[1] axes = {1}>
            { y = ReduceSum(x, axes) }""")
        wide, tall = network("f", "", "1,3", "1,1"), network("f", "", "3,1", "3,1")
        verifier = self.compile(sums, wide)
        assert_array_equal(verifier.eval([1, 2, 3]).output.ravel(), [6])
        assert_array_equal(self.compile(sums, tall).eval([1, 2, 3]).output.ravel(), [1, 2, 3])
        with self.assertRaisesRegex(approxnn.BadInput, r'"Xf" has the shape \[3, 1\].*--vnnlib'):
            verifier.verify(text=query(network("f", "", "3,1", "1,1"), "(>= Yf[0,0] 0)"))

    def test_the_cache_tells_batch_sizes_apart(self):
        for rows in (1, 2):
            declarations = network("f", "", f"{rows},2", f"{rows},1")
            verifier = self.compile(ramps(2), declarations, analyses=["eval"])
            self.assertEqual(verifier.info().outputs, {"y": (rows, 1)})

    def test_an_input_with_a_stored_value_varies_only_if_it_is_declared(self):
        shifted = model("""(float[1] w, float[1] x) => (float[1] y) <float[1] w = {5}>
            { y = Sub(x, w) }""")
        options = {"analyses": ["eval"]}
        stored = self.compile(shifted, network("f", "", "1", "1"), **options)
        assert_array_equal(stored.eval([1]).output, [[-4]])
        both = network("f", "(declare-input Z real [1])", "1", "1")
        assert_array_equal(self.compile(shifted, both, **options).eval([1, 3]).output, [[2]])

    def test_a_pickle_is_compiled_again_for_the_same_declarations(self):
        declarations = network("f", '(declare-hidden H real [2] "h")') + network("g")
        original = self.compile({"g": ramps(3), "f": ramps(2)}, declarations, analyses=["eval"])
        function, (_, source) = original.__reduce__()
        copy = function(b"for another architecture", pickle.loads(pickle.dumps(source)))
        assert_array_equal(copy.eval([1, 0, 1, 0]).output, [[3, 1, 1, 4]])

    def test_models_that_do_not_fit_are_refused(self):
        named = ramps(2)
        named.graph.node[1].name = "kink"
        pair = network("f") + network("g")
        for models, declarations, message in [
            (named, pair, "Give each model as NAME=MODEL.onnx"),
            ({"f": named}, pair, '"g" has no model'),
            ({"f": named, "h": named}, pair, 'a model is given for "h"'),
            ({"f": named, "g": named}, "", "declares no network"),
            (named, network("f", "", "1,3"), r'declares "Xf" with \[1, 3\]'),
            (named, network("f", "", "0,2"), "no elements"),
            (named, network("f", "", "2,2"), r'"y" has the shape \[2, 1\]'),
            (named, network("f", "(declare-input Z real [1])"), r"1 input\(s\)"),
            (named, network("f", "(declare-output Z real [1])"), r"1 output\(s\)"),
            (named, network("f", '(declare-hidden H real [3] "h")'), r'declares "H" with \[3\]'),
            (named, network("f", '(declare-hidden H real [2] "kink")'), 'Write "r" there'),
            (named, network("f", '(declare-hidden H real [2] "x")'), "no node computes"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(approxnn.BadInput, message):
                self.compile(models, declarations)
        with self.assertRaisesRegex(approxnn.BadInput, "need vnnlib"):
            approxnn.compile({"f": named})
        with self.assertRaisesRegex(approxnn.BadInput, "cannot read"):
            approxnn.compile(named, vnnlib="/missing.vnnlib")
