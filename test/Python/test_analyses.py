"""Each method answers its own question, and hands every argument on."""

import hashlib
import html
import tempfile
import unittest
from pathlib import Path

import numpy as np
from common import CONTROLLER, STATES, controller, property_text
from numpy.testing import assert_allclose, assert_array_equal

import approxnn

NEAR, FAR = [0.1, 0.5, 0], [0.8, 0.5, 0]


def outputs(points):
    return controller().eval(points).output


def slopes(point):
    steps = 1e-7 * np.eye(3)
    return (outputs(point + steps) - outputs(point - steps)).T / 2e-7


class Analyses(unittest.TestCase):
    def test_info(self):
        info = controller().info()
        self.assertEqual((info.inputs, info.outputs), ({"state": (1, 3)}, {"scores": (1, 3)}))
        self.assertIn("crown.f32", info.programs)
        self.assertEqual(info.sha256, [hashlib.sha256(CONTROLLER.read_bytes()).hexdigest()])
        self.assertEqual(info.arithmetic, "real")
        self.assertRegex(info.version, r"^\d+\.\d+")

    def test_results_say_which_question_was_answered(self):
        result = controller().bounds(STATES, 0.25, norm=2, threads=1)
        self.assertEqual(result.model, controller().info())
        defaults = {"method": "auto", "precision": "auto"}
        self.assertEqual(result.options, {"eps": 0.25, "norm": 2, "threads": 1, **defaults})

    def test_an_argument_that_does_nothing_is_refused(self):
        for unused in [
            {"threshold": 0.5},
            {"seed": 1},
            {"confidence": 0.9},
            {"names": ["a", "b", "c"]},
            {"method": "box", "width": 0.1},
        ]:
            with self.assertRaisesRegex(approxnn.BadInput, "has a meaning only with"):
                controller().segment(NEAR, FAR, above=0, **unused)
        with self.assertRaisesRegex(approxnn.BadInput, "seed"):
            controller().radius(NEAR, seed=1)

    def test_a_data_frames_columns_are_matched_by_name(self):
        class Frame(list):
            iloc = None
            axes = (None, ["state_2", "state_0", "state_1"])

        assert_array_equal(outputs(Frame([[0, 0.1, 0.5]])), outputs(NEAR))

    def test_eval_follows_the_rule_that_was_fitted(self):
        assert_array_equal(outputs([NEAR, [0.35, 0.5, 0], FAR]).argmax(1), [0, 1, 2])

    def test_bounds_hold_at_a_corner(self):
        corner = outputs(STATES + 0.01)
        for method in ["ibp", "zonotope", "forward", "fast-lin", "crown", "alpha-crown"]:
            ball = controller().bounds(STATES, 0.01, method=method, precision="f64")
            self.assertEqual(set(ball.method), {method})
            self.assertTrue(((ball.lower <= corner) & (corner <= ball.upper)).all())

    def test_regions(self):
        def lower(*arguments, **named):
            return controller().bounds(*arguments, precision="f64", **named).lower

        assert_allclose(lower(STATES, 0.1), lower(lower=STATES - 0.1, upper=STATES + 0.1))
        assert_allclose(lower([0, 0, 0], 9, clip=(0, 1)), lower(lower=[0] * 3, upper=[1] * 3))
        assert_allclose(lower(NEAR, [0.1, 0, 0]), lower(lower=[0, 0.5, 0], upper=[0.2, 0.5, 0]))
        one, two, most = (lower(NEAR, 0.001, norm=norm) for norm in [1, 2, "inf"])
        self.assertTrue(((one > two) & (two > most)).all())

    def test_eps_and_clips_for_each_query_and_input(self):
        verifier, low, high = controller(), [0.09, 0.45, -0.001], [0.2, 0.5, 0.002]
        clips = {"clip_lower": low, "clip_upper": high}
        for norm in [2, "inf"]:
            both = verifier.bounds([NEAR, FAR], [[0.1], [0.2]], norm=norm, precision="f64")
            last = verifier.bounds(FAR, 0.2, norm=norm, precision="f64")
            assert_array_equal(both.lower[1:], last.lower)
        for method in [verifier.bounds, verifier.jacobian, verifier.lipschitz]:
            box = method(lower=low, upper=high)
            assert_allclose(method(NEAR, 9, **clips).upper, box.upper, rtol=1e-5)
        anywhere = verifier.lipschitz(**clips, report=True)
        assert_allclose(anywhere.upper, box.upper, rtol=1e-5)
        self.assertTrue(((low <= anywhere.witness) & (anywhere.witness <= high)).all())
        witness = verifier.radius(NEAR, clip_lower=[0, 0.5, 0], clip_upper=[1, 0.5, 0]).witness
        assert_array_equal(witness[0, 1:], [0.5, 0])
        with self.assertRaisesRegex(approxnn.BadInput, "could be one for each query"):
            verifier.bounds(STATES[:3], [[0.1]] * 3)

    def test_targets(self):
        margins = controller().bounds(NEAR, 0.01, label="predicted")
        rows = controller().bounds(NEAR, 0.01, objective=[[1, -1, 0], [1, 0, -1]])
        assert_allclose(margins.lower, rows.lower)
        self.assertEqual(
            (margins.label[0], margins.verified[0], rows.verified[0]), (0, True, False)
        )
        assert_array_equal(controller().bounds([NEAR, FAR], 0.01, label=[0, 0]).verified, [1, 0])

    def test_segment(self):
        braking = outputs(np.linspace(NEAR, FAR, 10001)).argmax(1) == 0
        result = controller().segment(NEAR, FAR, label=0)
        assert_allclose([result.lower[0, 0], result.upper[0, 0]], braking.mean(), atol=2e-4)
        assert_allclose(result.violations[0], [[braking.mean(), 1]], atol=2e-4)
        self.assertEqual((result.holds[0], result.fails[0]), (False, True))

        for same in [{"segments": [[NEAR, FAR]]}, {"path": np.linspace(NEAR, FAR, 3)}]:
            found = controller().segment(**same, label="predicted")
            assert_allclose(found.lower, result.lower, atol=2e-6)
        early = controller().segment(NEAR, FAR, label=0, distribution=(1, 2))
        assert_allclose(early.lower, 1 - (1 - result.lower) ** 2, atol=1e-5)

    def test_segment_events(self):
        above = controller().segment(NEAR, FAR, above=0)
        agrees = controller().segment(NEAR, FAR, attributes=[1, 0, 1], threshold=0)
        assert_allclose(agrees.lower[0], abs([0, 1, 0] - above.lower[0]), atol=2e-6)
        self.assertEqual(
            set(above.event_violations[0][:, 0]), {*np.flatnonzero(above.upper[0] < 1)}
        )
        with tempfile.TemporaryDirectory() as folder:
            spec = Path(folder, "positive.vnnlib")
            declared = "".join(f"(declare-const Y_{i} Real)" for i in range(3))
            spec.write_text(declared + "(assert (>= Y_0 0))")
            found = controller().segment(NEAR, FAR, spec=spec)
            spec.write_text(declared + "(assert (>= (+ Y_0 (* Y_1 Y_2)) 0))")
            with self.assertRaisesRegex(approxnn.BadInput, "multiplies two variables"):
                controller().segment(NEAR, FAR, spec=spec)
            spec.write_text(property_text(0.4))
            ends = [[0.4, 0.5, 0], FAR]
            assert_array_equal(controller().segment(NEAR, ends, spec=spec).leaves_box, [0, 1])
        assert_allclose(found.lower[0, 0], above.lower[0, 0], atol=2e-6)

    def test_jacobian(self):
        result = controller().jacobian(NEAR, 1e-6)
        assert_allclose([result.lower[0], result.upper[0]], [slopes(NEAR)] * 2, rtol=1e-4)
        along = controller().jacobian(NEAR, 1e-6, direction=[1, 2, 0], method="recurjac")
        assert_allclose(along.lower[0, :, 0], slopes(NEAR) @ [1, 2, 0], rtol=1e-4)

    def test_lipschitz(self):
        local = controller().lipschitz(NEAR, 1e-6, norm=1)
        assert_allclose([*local.lower, *local.upper], abs(slopes(NEAR)).sum(0).max(), rtol=1e-4)
        self.assertGreaterEqual(controller().lipschitz(norm=1).upper[0], local.lower[0])

    def test_radius(self):
        result = controller().radius([NEAR, FAR], norm=2)
        self.assertTrue(((result.lower > 0) & (result.lower <= result.upper)).all())
        assert_allclose(np.linalg.norm(result.witness - [NEAR, FAR], axis=1), result.upper, 1e-6)
        self.assertTrue((outputs(result.witness).argmax(1) != result.label).all())
        self.assertEqual(controller().radius(NEAR, target=2).target[0], 2)

    def test_verify(self):
        for most_gap, is_empty in [(0.2, False), (0.05, True)]:
            text = property_text(most_gap)
            result = controller().verify(text=text)
            self.assertEqual((result.verdict, result.empty_region[0]), (["unsat"], is_empty))
            self.assertEqual(result.property_sha256, [hashlib.sha256(text.encode()).hexdigest()])
        with tempfile.NamedTemporaryFile("w") as file:
            file.write(property_text(0.4))
            file.flush()
            result = controller().verify(file.name)
        self.assertEqual(result.verdict, ["sat"])
        assert_allclose(outputs(result.witness), result.output)
        self.assertGreaterEqual(result.output[0, 1], result.output[0, 0])

    def test_shards_join_to_the_whole(self):
        verifier = controller()
        calls = [
            (verifier.eval, {"inputs": STATES[:5]}),
            (verifier.segment, {"start": STATES[:5], "end": FAR, "label": 0}),
            (verifier.bounds, {"center": STATES[:5], "eps": 0.01, "precision": "f32"}),
            (verifier.jacobian, {"center": STATES[:5], "eps": 0.01}),
            (verifier.lipschitz, {"center": STATES[:5], "eps": 0.01}),
            (verifier.lipschitz, {}),
            (verifier.radius, {"center": STATES[:5], "target": "random", "precision": "f32"}),
        ]
        for method, arguments in calls:
            whole = method(**arguments, threads=1)
            for count in (2, 7):
                with self.subTest(method.__name__, count=count):
                    parts = [method(**arguments, threads=1, shard=(i, count)) for i in range(count)]
                    np.testing.assert_equal(vars(type(whole).join(parts)), vars(whole))

    def test_notebooks_get_the_report_or_a_table(self):
        names = ["<b>brake", "hold", "accelerate"]
        result = controller().segment(NEAR, FAR, above=0, report=True, names=names)
        self.assertIn("<b>brake", html.unescape(result.html))
        self.assertNotIn("<b>brake", result.html)
        self.assertRegex(result._repr_html_(), '^<iframe [^<]*srcdoc="&lt;')
        bounds = controller().bounds(NEAR, 0.01)
        bounds.lower[:], bounds.upper[:] = 2 / 3, 1 / 3
        self.assertRegex(bounds._repr_html_(), "<td>0.666666, .*<td>0.333334, ")
        self.assertIsInstance(bounds, approxnn.Bounds)
