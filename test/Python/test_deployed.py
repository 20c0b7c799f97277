"""`arithmetic="deployed"`: each domain carries an engine's errors, and VNN-LIB's floats use it."""

import functools
import tempfile
import unittest
from pathlib import Path

import numpy as np
from common import controller
from onnx import numpy_helper, parser

import approxnn

METHODS = ["ibp", "zonotope", "fast-lin", "crown", "alpha-crown", "crown-ibp"]
UNIT = 2.0**-24
TERMS = 200


def compiled(text, analyses, **weights):
    model = parser.parse_model('<ir_version: 9, opset_import: ["": 20]>' + text)
    model.graph.initializer.extend(
        numpy_helper.from_array(np.float32(table), name) for name, table in weights.items()
    )
    return approxnn.compile(model, analyses=analyses, arithmetic="deployed")


@functools.cache
def sums():
    """Of (a, b, c). Gives a and many times b, by weights and as a product; and a sigmoid of c."""
    return compiled(
        """sums (float[3] x) => (float[3] y) {
          terms = MatMul(x, spread)
          plain = MatMul(terms, ones)
          stored = Abs(terms)
          unit = MatMul(x, fill)
          product = MatMul(stored, unit)
          list = Constant<value_ints = [0]>()
          products = Unsqueeze(product, list)
          last = MatMul(x, large)
          squashed = Sigmoid(last)
          y = Concat<axis = 0>(plain, products, squashed)
        }""",
        ["bounds", "segment"],
        spread=[[1] + [0] * TERMS, [0] + [1] * TERMS, [0] * (TERMS + 1)],
        ones=np.ones((TERMS + 1, 1)),
        fill=[[1] * (TERMS + 1), [0] * (TERMS + 1), [0] * (TERMS + 1)],
        large=[[0], [0], [1e30]],
    )


@functools.cache
def copy():
    return compiled("copy (float[2] x) => (float[2] y) { y = Relu(x) }", ["verify"])


def declared(assertions, x="float32", y="float32"):
    tensors = f"(declare-input X {x} [2]) (declare-output Y {y} [2])"
    box = "".join(f"(assert (<= 0 X[{i}])) (assert (<= X[{i}] 1e8))" for i in range(2))
    return f"(vnnlib-version <2.0>) (declare-network f {tensors}) {box} (assert (and {assertions}))"


class Deployed(unittest.TestCase):
    def verify(self, text, verifier=None, timeout=60):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "property.vnnlib")).write_text(text)
            return (verifier or copy()).verify(path, timeout=timeout)

    def test_bounds_hold_a_sum_that_loses_its_small_terms(self):
        real = 1 + TERMS * UNIT
        for method in METHODS:
            for precision in ("f32", "f64"):
                found = sums().bounds([1, UNIT, 0], eps=0, method=method, precision=precision)
                self.assertTrue((found.lower[0, :2] <= 1).all(), method)
                self.assertTrue((found.upper[0, :2] >= 2 * real - 1).all(), method)
                if precision == "f64":
                    self.assertTrue((found.upper[0, :2] < 1 + 2.3 * TERMS * UNIT).all(), method)

    def test_and_so_do_segments(self):
        found = sums().segment([1, UNIT, 0], [1, 0.99 * UNIT, 0], above=1 + UNIT, timeout=0.2)
        self.assertEqual(found.lower[0, :2].tolist(), [0, 0])

    def test_a_value_that_may_overflow_leaves_no_bounds(self):
        regions = [
            {"center": [1, 0, 1e10], "eps": 0},
            {"center": [1, 0, 0], "eps": 1e10, "norm": 2},
        ]
        for method in METHODS:
            for region in regions:
                found = sums().bounds(**region, method=method)
                self.assertFalse(np.isfinite([found.lower[0, 2], found.upper[0, 2]]).any(), method)
        found = sums().segment([1, 0, 1e10], [1, 0, 2e10], above=0.25, timeout=0.2)
        self.assertEqual((found.lower[0, 2], found.upper[0, 2]), (0, 1))

    def test_a_label_must_win_by_what_a_softmax_may_lose(self):
        scores = compiled("f (float[3] x) => (float[3] y) { y = Softmax(x) }", ["bounds"])
        found = scores.bounds([[1e-8, 0, 0], [1e-4, 0, 0]], eps=0, label=0)
        self.assertEqual(found.verified.tolist(), [False, True])

    def test_an_input_is_rounded_to_its_type(self):
        found = copy().bounds([0.1, 0.3], eps=0, precision="f64")
        held = np.float32([0.1, 0.3])
        self.assertTrue((found.lower <= held).all() and (held <= found.upper).all())

    def test_what_is_about_the_real_function_is_refused(self):
        self.assertEqual(sums().info().arithmetic, "deployed")
        with self.assertRaisesRegex(approxnn.BadInput, "sampling"):
            sums().segment([0, 0, 0], [1, 1, 0], above=1, method="sampling")
        with self.assertRaisesRegex(approxnn.BadInput, "no derivative"):
            sums().jacobian([0, 0, 0], eps=1)

    def test_a_number_is_the_nearest_of_its_type(self):
        touching = "(<= X[0] 0.6) (>= X[0] 0.60000002)"
        self.assertEqual(self.verify(declared(touching, "real", "real")).verdict[0], "unsat")
        found = self.verify(declared(touching))
        self.assertEqual((found.verdict[0], found.witness[0, 0]), ("sat", np.float32(0.6)))
        self.assertEqual(
            self.verify(declared("(< X[0] 0.6) (>= X[0] 0.60000002)")).verdict[0], "unsat"
        )

    def test_an_assertion_rounds_as_it_computes(self):
        for swallowed in [
            "(>= X[0] 1e8) (>= X[1] 1) (<= (+ X[0] X[1]) 1e8)",
            "(== X[0] 1) (<= (+ 1e8 X[0] -1e8) 0.5)",
            "(== X[0] 1e-30) (<= (* X[0] 1e-30) 0)",
        ]:
            self.assertEqual(self.verify(declared(swallowed, "real", "real")).verdict[0], "unsat")
            self.assertNotEqual(self.verify(declared(swallowed), timeout=0.5).verdict[0], "unsat")

    def test_a_rounded_equality_has_no_witness(self):
        # No float32 times 3 gives this.
        self.assertNotEqual(
            self.verify(declared("(== (* 3 X[0]) 1.60000002)"), timeout=0.5).verdict[0], "sat"
        )

    def test_a_file_of_two_types(self):
        wider = compiled("f (float[2] x) => (double[2] y) { y = Cast<to = 11>(x) }", ["verify"])
        mixed = declared("(>= 0.6 X[0]) (<= 0.60000002 X[0])", y="float64")
        self.assertEqual(self.verify(mixed, wider).verdict[0], "sat")
        with self.assertRaisesRegex(approxnn.BadInput, "one type in a comparison"):
            self.verify(declared("(<= X[0] Y[0])", y="float64"), wider)

    def test_types_that_do_not_fit_are_named(self):
        for complaint, text in [
            ("model's .x. is .float32.", declared("true", "float16", "float16")),
            ("both be real", declared("true", y="real")),
            ("model's .y. is .float32.", declared("true", y="float16")),
            ("too large for float32", declared("(<= Y[0] 1e39)")),
        ]:
            with self.assertRaisesRegex(approxnn.BadInput, complaint):
                self.verify(text)
        with self.assertRaisesRegex(approxnn.BadInput, "--arithmetic=deployed"):
            self.verify(declared("true"), controller())
