"""The method "complete" of `bounds` and `radius`."""

import unittest

import numpy as np
from common import STATES, controller, property_text
from numpy.testing import assert_array_equal, assert_array_less

import approxnn


def outputs(points):
    return controller().eval(points.reshape(-1, 3)).output.reshape(points.shape)


class Complete(unittest.TestCase):
    def test_extrema_are_attained(self):
        found = controller().bounds(STATES[:4], 0.2, method="complete", tolerance=1e-4)
        self.assertEqual(found.ending, ["done"] * 4)
        assert_array_less(found.lower_attained - found.lower, 1e-4)
        assert_array_less(found.upper - found.upper_attained, 1e-4)
        assert_array_less(np.einsum("qjj->qj", outputs(found.lower_witness)), found.lower_attained)
        assert_array_less(found.upper_attained, np.einsum("qjj->qj", outputs(found.upper_witness)))
        self.assertIsNone(found.attacked)

    def test_each_label_is_verified_or_attacked(self):
        found = controller().bounds(STATES, 0.05, label=0, method="complete")
        assert_array_equal(found.verified, ~found.attacked)
        assert_array_equal(found.correct, controller().eval(STATES).output.argmax(-1).ravel() == 0)
        self.assertTrue(0 < found.verified.sum() < found.correct.sum())
        self.assertTrue(outputs(found.witness[found.attacked]).argmax(-1).all())

    def test_shards_join(self):
        def bound(**options):
            return controller().bounds(STATES[:2], 0.05, label=0, method="complete", **options)

        joined = approxnn.Bounds.join([bound(shard=(i, 3)) for i in range(3)])
        assert_array_equal(joined.attacked, bound().attacked)
        self.assertIsNone(joined.lower_attained)
        self.assertNotIn("lower_attained", joined._repr_html_())

    def test_the_radius_is_bracketed(self):
        found = controller().radius(STATES[:8], method="complete", tolerance=1e-3)
        assert_array_less(found.upper, found.lower * 1.001)
        self.assertTrue((found.lower >= controller().radius(STATES[:8]).lower).all())
        self.assertTrue((outputs(found.witness).argmax(-1) != found.label).all())

    def test_a_call_that_is_cut_short_says_how_far_it_got(self):
        found = controller().bounds(STATES, 0.2, method="complete", timeout=0)
        self.assertEqual((set(found.ending), found.proved_share.max()), ({"timeout"}, 0))
        self.assertTrue(np.isnan(found.lower_witness).all())
        self.assertEqual(
            controller().verify(text=property_text(0.9), timeout=0).worst_bound, np.inf
        )

    def test_balls_are_refused(self):
        with self.assertRaisesRegex(approxnn.BadInput, "searches boxes"):
            controller().radius(STATES, norm=2, method="complete")
