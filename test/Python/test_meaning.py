"""A proof is about the user's network: casts round, and an undefined value stays so."""

import itertools
import unittest

import numpy as np
import onnx
import onnxruntime

import approxnn

METHODS = ["ibp", "zonotope", "forward", "crown-ibp", "fast-lin", "crown", "alpha-crown"]


def model(graph):
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> graph {graph}')


def engine(proto, points):
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    return np.array([session.run(None, {"x": np.float32(x)})[0] for x in points])


def declared(assertions):
    return "(declare-const X_0 Real) (declare-const Y_0 Real)" + "".join(
        f"(assert {each})" for each in assertions
    )


class Cuts(unittest.TestCase):
    proto = model("""(int64[N,T] ids, int64[N,T] mask) => (float y) <float[2] table = {1, 2}>
        { e = Gather(table, ids)  m = Cast<to = 1>(mask)  y = Mul(e, m) }""")

    def test_the_cache_tells_fixed_values_apart(self):
        for mask in [[1, 0]], [[0, 1]]:
            verifier = approxnn.compile(self.proto, input="e", fix={"mask": mask}, analyses="eval")
            np.testing.assert_array_equal(
                verifier.eval([[3, 4]]).output.ravel(), np.multiply(mask[0], [3, 4])
            )

    def test_a_batch_is_not_taken_for_one_sentence(self):
        with self.assertRaisesRegex(approxnn.BadInput, "flat list"):
            approxnn.compile(self.proto, input="e", fix={"mask": np.ones((2, 2))})


class Norms(unittest.TestCase):
    def test_a_norm_of_any_order_has_bounds_around_zero(self):
        proto = model("""(float[1,1,8] x) => (float pooled, float odd, float fractional)
            <float p = {3}, float q = {1.5}, float by_p = {0.33333334}, float by_q = {0.6666667}> {
            pooled = GlobalLpPool<p = 3>(x)  a = Abs(x)
            b = Pow(a, p)  s = ReduceSum(b)  odd = Pow(s, by_p)
            c = Pow(a, q)  t = ReduceSum(c)  fractional = Pow(t, by_q) }""")
        bounds = approxnn.compile(proto, analyses="bounds").bounds(np.zeros(8), eps=0.5)
        np.testing.assert_allclose(bounds.lower.ravel(), 0, atol=1e-4)
        np.testing.assert_allclose(bounds.upper.ravel(), [1, 1, 2], atol=1e-4)


class Rounding(unittest.TestCase):
    """The outputs are x - half(x), and half(x)."""

    @classmethod
    def setUpClass(cls):
        cls.proto = model("""(float[1] x) => (float[2] y) { h = Cast<to = 10>(x)
            w = Cast<to = 1>(h)  d = Sub(x, w)  y = Concat<axis = 0>(d, w) }""")
        cls.verifier = approxnn.compile(cls.proto)

    def test_eval_rounds_as_the_engine_does(self):
        rng = np.random.default_rng(1)
        points = np.float32(rng.normal(size=500) * 10 ** rng.uniform(-9, 4, 500))
        points = np.append(points, np.float32([2049, 2051, 2**-25, 3 * 2**-25, 65519]))[:, None]
        np.testing.assert_array_equal(self.verifier.eval(points).output, engine(self.proto, points))

    def test_bounds_cover_the_rounding_and_little_more(self):
        for method, precision in itertools.product(METHODS[1:], ["f32", "f64"]):
            bounds = self.verifier.bounds([48], 15, method=method, precision=precision)
            for end in (-bounds.lower[0, 0], bounds.upper[0, 0]):
                self.assertTrue(2**-6 <= end < 1.01 * 2**-6, (method, precision, end))

    def test_a_box_on_one_step_has_its_value(self):
        for method in METHODS:
            bounds = self.verifier.bounds([2048.5], 0.25, method=method)
            np.testing.assert_allclose([bounds.lower[0, 1], bounds.upper[0, 1]], 2048, atol=0.01)

    def test_overflow_gives_no_bound(self):
        for method in METHODS:
            bounds = self.verifier.bounds([65500], 100, method=method)
            self.assertEqual(bounds.upper[0, 0], np.inf, method)

    def test_a_segment_finds_the_steps(self):
        # It is above half(x) on half of each step, and half(x) > 2050 from 2051 on.
        result = self.verifier.segment([2048], [2056], above=[0, 2050.5], width=1e-4)
        for event, truth in enumerate([0.5, 0.625]):
            self.assertTrue(result.lower[0, event] <= truth <= result.upper[0, event])
        self.assertLess(np.max(result.upper - result.lower), 1e-4)

    def test_a_witness_rounds(self):
        box = ["(>= X_0 33)", "(<= X_0 63)"]
        found = self.verifier.verify(text=declared([*box, "(>= Y_0 0.01)"]), timeout=60)
        self.assertEqual(found.verdict[0], "sat")
        self.assertGreaterEqual(engine(self.proto, [np.ravel(found.witness)])[0, 0], 0.01)
        proved = self.verifier.verify(text=declared([*box, "(>= Y_0 0.016)"]), timeout=60)
        self.assertEqual(proved.verdict[0], "unsat")

    def test_derivatives_are_refused(self):
        for call in (self.verifier.jacobian, self.verifier.lipschitz):
            with self.assertRaisesRegex(approxnn.BadInput, "rounds to a narrower type"):
                call([1], 0.1)


class Undefined(unittest.TestCase):
    """Each model multiplies a logarithm by zero, and so is undefined below 0."""

    GRAPHS = (
        "(float[1] x) => (float[1] y) <float z = {0}> { l = Log(x)  p = Mul(l, z)  y = Add(x, p) }",
        "(float[1] x) => (float[1] y) <float[2,1] w = {0, 1}> "
        "{ l = Log(x)  c = Concat<axis = 0>(l, x)  y = MatMul(c, w) }",
    )

    def test_zero_times_an_undefined_value_is_undefined(self):
        for graph in self.GRAPHS:
            verifier = approxnn.compile(model(graph))
            self.assertTrue(np.isnan(verifier.eval([[-2], [0]]).output).all())
            for method, objective in itertools.product(METHODS, [None, [[1]]]):
                bounds = verifier.bounds([[-2], [2]], 1, method=method, objective=objective)
                self.assertEqual(bounds.upper[0, 0], np.inf, method)
                self.assertAlmostEqual(bounds.upper[1, 0], 3, 4)
            for method in ("fast-lip", "recurjac", "recurjac-f0", "recurjac-f1", "linear"):
                constants = verifier.lipschitz([[-2], [2]], 1, method=method).upper
                np.testing.assert_allclose(constants, [np.inf, 1], rtol=1e-6)
            self.assertLess(verifier.segment([-1], [1], above=-5).lower[0, 0], 0.5)
            negative = ["(>= X_0 -3)", "(<= X_0 -1)"]
            for claim in ("(<= Y_0 0)", "(>= Y_0 0)"):
                found = verifier.verify(text=declared([*negative, claim]), timeout=1)
                self.assertIn(found.verdict[0], ("unknown", "timeout"))
