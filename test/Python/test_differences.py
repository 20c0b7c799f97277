"""One model less another, and two networks whose inputs a property ties."""

import pickle
import tempfile
import unittest
from pathlib import Path

import numpy as np
from common import CONTROLLER, EXAMPLES
from numpy.testing import assert_allclose, assert_array_equal
from test_networks import SQUARE, TIED, model, network, query, ramps

import approxnn


def scaled(factor):
    return model(f"(float[1, 1] u) => (float[1, 1] v) <float k = {{{factor}}}> {{ v = Mul(u, k) }}")


def evaluator(first, minus, **options):
    return approxnn.compile(first, minus=minus, analyses=["eval"], **options)


class Minus(unittest.TestCase):
    def test_a_chain_is_subtracted_and_its_pickle_compiles_the_same(self):
        verifier = evaluator(ramps(3), [ramps(2), scaled(4)])
        function, (_, source) = verifier.__reduce__()
        copy = function(b"for another architecture", pickle.loads(pickle.dumps(source)))
        for each in (verifier, copy):
            assert_array_equal(each.eval([3, 1]).output, [[14 - 4 * 10]])
            self.assertEqual(each.info().options, {"minus": "model1.onnx model2.onnx"})

    def test_inputs_and_outputs_with_the_same_names_go_by_name(self):
        body = "{ p = Sub(a, b)  q = Add(a, a) }"
        first = model(f"(float[1] a, float[1] b) => (float[1] p, float[1] q) {body}")
        second = model(f"(float[1] b, float[1] a) => (float[1] q, float[1] p) {body}")
        assert_array_equal(evaluator(first, second).eval([3, 1]).output, [[0, 0]])

    def test_models_that_do_not_match_are_refused(self):
        first = model("(float[2, 3] a, float[1] b) => (float[2, 3] y) { y = Add(a, b) }")
        for graph, message in [
            ("(float[2, 3] a) => (float[2, 3] y) { y = Neg(a) }", r"It has 1 input\(s\)"),
            ("(float[3, 2] a, float[1] b) => (float[3, 2] y) { y = Add(a, b) }", r"\[3, 2\]"),
            ("(float[1] b, float[2, 3] c) => (float[2, 3] y) { y = Add(c, b) }", "another place"),
            ("(float[2, 3] a, float[1] b) => (float[1] y) { y = Neg(b) }", 'output "y" has'),
        ]:
            with self.assertRaisesRegex(approxnn.BadInput, f"(?s)model1.onnx.*{message}"):
                evaluator(first, model(graph))
        with self.assertRaisesRegex(approxnn.BadInput, "at least one"):
            evaluator(first, [])

    def test_a_difference_of_softmaxes_has_no_logits_and_a_cut_applies_to_both(self):
        def scores(k):
            return model(f"""(float[1, 2] x) => (float[1, 2] y) <float k = {{{k}}}>
                {{ z = Mul(x, k)  y = Softmax(z) }}""")

        verifier = evaluator(scores(1), scores(2))
        self.assertEqual(list(verifier.info().programs), ["eval"])
        gap = 1 / (1 + np.exp(-1)) - 1 / (1 + np.exp(-2))
        assert_allclose(verifier.eval([1, 0]).output, [[gap, -gap]])
        cut = evaluator(scores(1), scores(2), output="z")
        assert_array_equal(cut.eval([1, 0]).output, [[-1, 0]])

    def test_deployed_engines_may_each_round_their_own_way(self):
        """In float32 the sum is 1024 or the next float, by its order."""
        shifted = model("""(float[1, 3] x) => (float[1, 1] y) <float[3, 1] w = {1, 1, 1}>
            { h = MatMul(x, w)  y = Relu(h) }""")
        verifier = approxnn.compile(
            shifted, minus=shifted, arithmetic="deployed", analyses="bounds"
        )
        point = np.float32([2**-14, 2**-14, 1024])
        apart = ((point[0] + point[1]) + point[2]) - (point[0] + (point[1] + point[2]))
        self.assertEqual(apart, 2**-13)
        found = verifier.bounds(point, 0, method="crown")
        for reach in (found.upper[0, 0], -found.lower[0, 0]):
            self.assertTrue(apart <= reach <= 16 * apart, reach)


class Ties(unittest.TestCase):
    def test_each_kind_of_tie_gets_its_verdict(self):
        declarations = network("f") + network("g")
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), "query.vnnlib")
        path.write_text(query(declarations))
        models = {"f": ramps(2), "g": ramps(2.125)}
        verifier = approxnn.compile(models, vnnlib=path, analyses=["verify"])
        self.assertIn("tied.eval", verifier.info().programs)
        first = "(== Xf[0,0] Xg[0,0])"
        # The most that g exceeds f by, with each kind of tie.
        for region, most in [
            (TIED, 0.25),
            ([*SQUARE, first, "(== (+ Xf[0,1] 1) Xg[0,1])"], 2.375),
            ([*SQUARE, first, "(== (* 2 Xf[0,1]) Xg[0,1])"], 2.375),
            ([*SQUARE, first, "(<= 0 Xg[0,1] 1)"], 2.125),
        ]:
            for shift, verdict in [(-0.01, "sat"), (0.01, "unsat")]:
                claim = f"(> (- Yg[0,0] Yf[0,0]) {most + shift})"
                found = verifier.verify(text=query(declarations, *region, claim), timeout=60)
                self.assertEqual(found.verdict[0], verdict, (region, claim))
            # The first ramp cancels, so one bound is enough. Side by side it must be split.
            if region is TIED:
                self.assertEqual(found.subproblems[0], 1)

    def test_one_network_at_near_inputs(self):
        text = (EXAMPLES / "cruise" / "jitter.vnnlib").read_text()
        verifier = approxnn.compile(
            CONTROLLER, vnnlib=EXAMPLES / "cruise" / "jitter.vnnlib", analyses=["verify"]
        )
        states = np.random.default_rng(0).uniform([0, 0, -1], [1, 1, 1], (100_000, 3))
        scores = verifier.eval(np.hstack([states, states + np.array([0.01, 0, 0])])).output
        most = abs(scores[:, 0] - scores[:, 3]).max()
        for share, verdict in [(0.98, "sat"), (1.1, "unsat")]:
            found = verifier.verify(text=text.replace(" 5)", f" {share * most})"), timeout=60)
            self.assertEqual(found.verdict[0], verdict)
            if verdict == "sat":
                near, far = found.witness[0].reshape(2, 3)
                self.assertTrue(abs(near[0] - far[0]) <= 0.01 and (near[1:] == far[1:]).all())
            else:  # Side by side it must be split.
                self.assertEqual(found.subproblems[0], 1)
