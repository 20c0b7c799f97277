"""Each error term of deployed arithmetic, against an engine that would escape without it.

Usage: deployed.py IMPORT_AND_EVALUATE [TEST...]
"""

import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from case import Case
from opinions import Importer, run_session
from worst import worst_sums

f32 = np.float32
UNIT = 2.0**-24


def in_turn(terms):
    return np.cumsum(f32(terms), dtype=f32)[-1]


class Errors(unittest.TestCase):
    program = None

    def setUp(self):
        self.importer = Importer(
            self.program, Path(self.enterContext(tempfile.TemporaryDirectory()))
        )
        self.addCleanup(self.importer.close)
        self.case = Case("Add", 20, 0)
        self.case.takes_variables = False

    def add(self, op, *operands, **named):
        """A list is a constant."""
        given = [self.case.constant(f32(x)) if isinstance(x, list) else x for x in operands]
        return self.case.add(op, *given, **named)

    def variable(self, numbers):
        return self.case.variable(f32(numbers))

    def total(self, numbers):
        return self.add("MatMul", self.variable([numbers]), [[1]] * len(numbers))

    def assert_covers(self, engine, within=np.inf):
        """The errors reach the engine's outputs, and go at most `within` times as far."""
        values, errors = self.importer.deployed(self.case)
        self.assertIsInstance(values, list, values)
        value, error = values[0].ravel(), errors[0].ravel()
        gaps = abs(np.ravel(engine) - value)
        self.assertTrue((gaps <= error).all(), (gaps, error))
        self.assertGreater(gaps.max(), 0)
        self.assertLess((error / within)[gaps.argmax()], gaps.max())

    def onnxruntime(self):
        case = self.case
        return run_session(case.model().SerializeToString(), case.outputs, case.variables, True)[0]

    def test_a_sum_loses_each_small_term(self):
        terms = [1] + [UNIT] * 1000
        self.total(terms)
        self.assert_covers(in_turn(terms), within=1.01)

    def test_the_worst_order_that_can_be_found(self):
        terms = f32(np.random.default_rng(0).uniform(0.5, 1, 300))
        self.total(list(terms))
        for sign in (1, -1):
            self.assert_covers(worst_sums(terms[None], sign), within=25)

    def test_zero_weights_are_no_terms(self):
        self.add("MatMul", self.variable([[1, UNIT] + [1] * 1000]), [[1], [1]] + [[0]] * 1000)
        self.assert_covers(1, within=5)

    def test_a_sum_may_start_from_the_next_bias(self):
        self.add("Add", self.total([0.99] * 4096), [2**24])
        self.assert_covers(2**24, within=1.02)
        self.assert_covers(self.onnxruntime())

    def test_or_from_a_residual_behind_moves(self):
        joined = self.add("Concat", self.total([1] * 1000), self.total([1]), axis=1)
        self.add("Add", self.add("Transpose", joined), self.variable([[2**24], [0]]))
        self.assert_covers([2**24, 1], within=1.02)

    def test_or_from_another_sum(self):
        self.add("Add", self.total([2**24]), self.total([1] * 1000))
        self.assert_covers(2**24, within=1.02)

    def test_a_value_that_is_read_twice_is_stored(self):
        total = self.total([1] * 1000 + [1])
        self.add("Add", total, [2**24])
        self.case.outputs.append(total)
        self.assert_covers(f32(2**24) + f32(1001), within=10)

    def test_a_folded_normalisation_rounds_shifts_that_cancel(self):
        mean, variance = f32(1000.1), f32(3)
        scale = 1 / np.sqrt(variance + f32(1e-5))
        shift = mean * scale
        self.add("BatchNormalization", self.variable([[0]]), [1], [shift], [mean], [variance])
        self.assert_covers(0)

    def test_a_scale_rounds_while_it_is_made(self):
        x, scale, variance = f32(np.random.default_rng(0).uniform(1, 2, (3, 2000)))
        zeros = [0] * len(x)
        self.add(
            "BatchNormalization", self.variable([x]), list(scale), zeros, zeros, list(variance)
        )
        # An inverse root that is two floats off.
        inverse = ((1 / np.sqrt(variance + f32(1e-5))).view(np.int32) + 2).view(f32)
        self.assert_covers(x * (scale * inverse), within=3)

    def test_a_shift_may_be_folded_into_the_next_layer(self):
        means = [2**24] + [1] * 200
        self.add("MatMul", self.add("Sub", self.variable([means]), means), [[1]] * len(means))
        self.assert_covers(in_turn(means) - in_turn(means[::-1]), within=3)

    def test_products_may_be_flushed(self):
        self.add("MatMul", self.variable([[1e-19] * 100]), [[1e-19]] * 100)
        self.assert_covers(0, within=4)

    def test_a_subnormal_weight_may_be_flushed(self):
        self.add("MatMul", self.variable([[2.0**63]]), [[2.0**-127]])
        self.assert_covers(0, within=5)

    def test_a_folded_weight_may_be_flushed(self):
        self.add("Mul", self.add("MatMul", self.variable([[2.0**63]]), [[2.0**-64]]), [2.0**-63])
        self.assert_covers(0, within=60)

    def test_a_partial_sum_may_overflow(self):
        self.add("MatMul", self.variable([[1e10, -1e10]]), [[1e30], [1e30]])
        self.assertTrue(np.isnan(self.importer.deployed(self.case)[1][0]).all())

    def test_also_before_a_scale_or_a_divisor(self):
        half = self.case.variable(np.full(100, 1000, np.float16))
        self.add("ReduceMean", half)
        self.assertTrue(np.isnan(self.importer.deployed(self.case)[1][0]).all())
        self.setUp()
        self.add("MatMul", self.add("Mul", self.variable([[1e15] * 2]), [1e-25]), [[1e25]] * 2)
        self.assertTrue(np.isnan(self.importer.deployed(self.case)[1][0]).all())

    def test_a_product_may_be_flushed_before_its_scale(self):
        self.add("MatMul", self.add("Mul", self.variable([[1e-25] * 2]), [1e15]), [[1e-25]] * 2)
        self.assert_covers(0)

    def test_a_product_of_variables_may_take_its_scale_last(self):
        def scaled(scale, size):
            self.setUp()
            queries = self.add("Mul", self.variable([[size] * 4]), [scale])
            self.add("MatMul", queries, self.variable([[size]] * 4))

        scaled(2.0**70, 1e-25)
        self.assert_covers(0)
        scaled(2.0**-70, 1.2e19)
        self.assertTrue(np.isnan(self.importer.deployed(self.case)[1][0]).all())

    def test_a_shift_after_a_sum_may_be_folded_too(self):
        wide = self.add("MatMul", self.variable([[1000.25] * 2]), [[0.5] * 2048] * 2)
        self.add("MatMul", self.add("Add", wide, [-1000.25]), [[0.1]] * 2048)
        product = f32(0.1) * f32(1000.25)
        self.assert_covers(in_turn([product] * 2048) - 2048 * product)

    def test_a_cast_after_a_long_sum_rounds_once(self):
        self.add("Cast", self.total([1] + [2.0**-22] * 2000), to=10)
        self.assert_covers(1, within=3)

    def test_a_log_sum_exp_over_two_axes_is_one_sum(self):
        scores = np.full((32, 32), -16.7)
        scores[0, 0] = 0
        self.add("ReduceLogSumExp", self.variable(scores))
        self.assert_covers(0, within=1.5)

    def test_a_narrowing_cast_rounds_or_is_left_out(self):
        self.add("Cast", self.add("Cast", self.variable([2049]), to=10), to=1)
        self.assert_covers(2048, within=1.01)

    def test_constants_are_computed_in_their_type(self):
        one = self.add("Sub", self.add("Add", [1e8], [1]), [1e8])
        self.add("Max", self.variable([-1]), one)
        self.assert_covers(0, within=3)

    def test_quantised_weights_may_be_zero(self):
        levels = self.case.constant(np.array([[0], [3]], np.int8))
        weights = self.add("DequantizeLinear", levels, self.case.constant(f32(0.1)))
        self.add("MatMul", self.variable([[1, 1]]), weights)
        self.assert_covers(f32(0.1) * f32(3))

    def test_a_product_of_variables_is_a_sum_too(self):
        terms = [1] + [UNIT] * 1000
        self.add("MatMul", self.variable([terms]), self.variable([[1]] * len(terms)))
        self.assert_covers(in_turn(terms), within=1.02)

    def test_a_variance_may_be_a_difference(self):
        x = f32([100.1, 101.7, 98.3, 100.9])
        self.add("LayerNormalization", self.variable(x), [1] * 4)
        # Each sum is at an end of what its roundings allow.
        mean = x.mean(dtype=float) * (1 - 3 * UNIT)
        variance = np.mean(x.astype(float) ** 2) * (1 + 4 * UNIT) - mean**2
        self.assert_covers((x - mean) / np.sqrt(variance + 1e-5))

    def test_and_its_two_means_may_both_err(self):
        self.add("LayerNormalization", self.variable([1, -1] * 500), [1] * 1000, epsilon=0.0)
        # The variance's own error is 2,000 of these units, and intervals give the sums the rest.
        self.assert_covers(np.array([1, -1] * 500) * (1 + 6500 * UNIT), within=1.2)

    def test_a_mean_may_multiply_by_a_rounded_inverse(self):
        self.add("ReduceMean", self.variable([1, 1, 1]))
        # The input, two sums, the inverse and the product.
        self.assert_covers(1 + 4.999 * UNIT, within=1.01)

    def test_constants_within_a_node_are_rounded_too(self):
        x, mean, scale = f32([1000.2, 1000.1, 0.7])
        self.add("BatchNormalization", [[x]], self.variable([scale]), [0], [mean], [1], epsilon=0.0)
        self.assert_covers(x * scale - mean * scale)

    def test_a_function_may_flush_its_result(self):
        self.add("Exp", self.variable([-90]))
        self.assert_covers(0)

    def test_float64_has_float32_in_some_functions(self):
        x = np.linspace(-1, 2, 8).reshape(1, 8)
        for store in ("variable", "constant"):
            self.setUp()
            self.add("LayerNormalization", getattr(self.case, store)(x), np.ones(8))
            centred = f32(x) - f32(x).mean()
            self.assert_covers(centred / np.sqrt(f32(x).var() + f32(1e-5)))

    def test_a_softmax_may_add_its_largest_score_back(self):
        scores = f32([1e6, 1e6 - 4])
        self.add("LogSoftmax", self.variable(scores))
        self.assert_covers(scores - (scores[0] + np.log(np.exp(scores - scores[0]).sum())))

    def test_a_softmax_loses_small_terms(self):
        scores = f32([0] + [np.log(0.99 * UNIT)] * 400)
        self.add("Slice", self.add("Softmax", self.variable(scores)), *np.array([[0], [1]]))
        self.assert_covers(1, within=1.5)

    def test_functions_have_their_errors(self):
        x = np.linspace(-18, 18, 1001)
        for op, named in [("Exp", {}), ("Sigmoid", {}), ("Gelu", {}), ("Elu", {"alpha": 1000.0})]:
            with self.subTest(op):
                self.setUp()
                self.add(op, self.variable(np.concatenate([x, x / 1000])), **named)
                self.assert_covers(self.onnxruntime())

    def test_a_resize_places_its_samples_in_float32(self):
        stripes = self.variable([[[np.arange(1000) % 2]]])
        self.add("Resize", stripes, sizes=np.array([1, 1, 1, 1777]), mode="linear")
        self.assert_covers(self.onnxruntime(), within=10)

    def test_sums_with_no_bound_are_refused(self):
        for complaint, count, weight in [("no useful bound", 2048, 1), ("may overflow", 2, 6e4)]:
            self.setUp()
            x = self.case.variable(np.ones((1, count), np.float16))
            self.add("MatMul", x, self.case.constant(np.full((count, 1), weight, np.float16)))
            self.assertIn(complaint, self.importer.deployed(self.case)[0])


if __name__ == "__main__":
    Errors.program = sys.argv.pop(1)
    unittest.main()
