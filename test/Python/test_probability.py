"""`Verifier.probability`, on the controller and on the example generator."""

import tempfile
import unittest
from pathlib import Path

import numpy as np
from common import EXAMPLES, STATES, controller, property_text
from numpy.testing import assert_array_equal, assert_array_less

import approxnn

RANGE = {"lower": [0, 0, -1], "upper": [1, 1, 1]}


def actions(states):
    return controller().eval(states).output.reshape(-1, 3).argmax(-1)


class Probability(unittest.TestCase):
    def test_proofs_and_sampling_agree(self):
        for inputs in ({"eps": 0.1}, {"sigma": [0.1, 0.05, 0.2]}, {"sigma": [0.1, 0, 0]}):
            proved = controller().probability(STATES[:6], label="predicted", **inputs)
            sampled = controller().probability(
                STATES[:6], label="predicted", method="sampling", width=0.01, **inputs
            )
            self.assertEqual(proved.ending, ["done"] * 6)
            assert_array_less(proved.upper - proved.lower, 1.0001e-3)
            self.assertTrue(
                (proved.lower <= sampled.upper).all() and (sampled.lower <= proved.upper).all()
            )
            assert_array_equal(proved.label, actions(STATES[:6]))
            assert_array_equal(sampled.label, proved.label)
            assert_array_equal([proved.confidence, sampled.confidence], [[1] * 6, [0.9999] * 6])

    def test_violations_are_real_and_in_order(self):
        (boxes,) = controller().probability(**RANGE, label=0).violations
        self.assertEqual(boxes.shape, (16, 8))
        assert_array_equal(boxes[:, 1], sorted(boxes[:, 1], reverse=True))
        self.assertTrue(actions(np.concatenate([boxes[:, 2:5], boxes[:, 5:]])).all())

    def test_a_requirement_ends_the_search_once_it_is_decided(self):
        # With several threads, the count of runs depends on how they are scheduled.
        whole = controller().probability(**RANGE, label=0, width=1e-4, threads=1)
        for required in (whole.lower[0, 0] - 0.1, whole.upper[0, 0] + 0.1):
            found = controller().probability(**RANGE, label=0, require=required, threads=1)
            self.assertEqual(found.ending, ["done"])
            self.assertFalse(found.lower[0, 0] < required <= found.upper[0, 0])
            self.assertEqual((found.met[0], found.disproved[0]), (required < 0.3, required > 0.3))
            self.assertLess(found.runs[0], whole.runs[0] / 10)

    def test_a_rare_failure_gets_the_digits_that_it_needs(self):
        found = controller().probability([0.2, 0.5, 0], sigma=0.008, label=0, require=1 - 1e-7)
        self.assertTrue(found.met[0])

    def test_a_spec_has_boxes_on_both_sides(self):
        with tempfile.TemporaryDirectory() as folder:
            (spec := Path(folder, "gap.vnnlib")).write_text(property_text(0.9))
            for inputs in (RANGE, {}):
                found = controller().probability(**inputs, spec=spec)
                for boxes, holds in ((found.matches[0], True), (found.violations[0], False)):
                    scores = controller().eval(boxes[:, 2:].reshape(-1, 3)).output.reshape(-1, 3)
                    self.assertEqual(set(scores[:, 1] >= scores[:, 0]), {holds})

    def test_a_stopped_call_keeps_true_bounds(self):
        truth = controller().probability(**RANGE, label=0)
        for timeout in (1e-9, 0.05):
            found = controller().probability(**RANGE, label=0, width=0, timeout=timeout)
            self.assertEqual(found.ending, ["timeout"])
            self.assertTrue(found.lower <= truth.upper and truth.lower <= found.upper)

    def test_a_spec_gives_the_box(self):
        with tempfile.TemporaryDirectory() as folder:
            (spec := Path(folder, "gap.vnnlib")).write_text(property_text(0.9))
            own = controller().probability(spec=spec, width=1e-6)
            line = controller().segment([0.1, 0.5, 0], [0.9, 0.5, 0], spec=spec)
            wider = controller().probability(**RANGE, spec=spec)
        self.assertAlmostEqual(own.lower[0, 0], line.lower[0, 0], 5)
        self.assertEqual(
            (own.method, own.leaves_box[0], wider.leaves_box[0]), (["exact"], False, True)
        )

    def test_shards_join(self):
        def ask(**options):
            return controller().probability(
                STATES[:2], eps=0.1, label="predicted", threads=1, **options
            )

        joined = approxnn.ProbabilityBounds.join([ask(shard=(i, 3)) for i in range(3)])
        assert_array_equal(joined.label, ask().label)
        assert_array_less(np.abs(joined.lower - ask().lower), 1e-3)

    def test_a_report_has_a_map_and_images(self):
        folder = EXAMPLES / "fashion"
        verifier = approxnn.compile(folder / "decoder.onnx", folder / "classifier.onnx")
        plane = {
            "origin": np.loadtxt(folder / "sneaker.txt"),
            "directions": np.loadtxt(folder / "edits.txt"),
        }
        page = verifier.probability(
            **plane, lower=[0, 0], upper=[1, 1], label=7, width=0.05, report=True
        ).html
        self.assertEqual(page.count("<img"), 25)
        for state in ("proved", "violated", "undecided"):
            self.assertIn(f'class="cells {state}"', page)

    def test_mistakes_are_named(self):
        for complaint, inputs in [
            ("lower and upper, or center", {"center": STATES[0]}),
            ("lower and upper, or center", {"center": STATES[0], "eps": 1, "sigma": 1}),
            ("origin and directions", {"directions": STATES[:2], "sigma": 1}),
            ("sigma", {"center": STATES[0], "sigma": -1}),
            ("Swap them", {"lower": [1, 1, 1], "upper": [0, 2, 2]}),
            ("far tails", {"center": STATES[0], "sigma": 1, "require": 1}),
            ("sampling gives none", RANGE | {"method": "sampling", "require": 0.5}),
        ]:
            with self.assertRaisesRegex(approxnn.BadInput, complaint):
                controller().probability(**inputs, label=0)
