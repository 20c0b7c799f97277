"""Arrays, errors, threads, signals and the cache."""

import gzip
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import CONTROLLER, EXAMPLES, STATES, controller
from numpy.testing import assert_array_equal

import approxnn
from approxnn._arrays import as_floats


class Calls(unittest.TestCase):
    def test_floats_are_not_copied(self):
        for array in [STATES, STATES.astype(np.float32)]:
            self.assertTrue(np.shares_memory(as_floats(array, "x"), array))

    def test_every_layout_and_real_type_gives_the_same(self):
        points = np.array([[0, 1, 0], [1, 1, 0]])
        expected = controller().eval(points.astype(float)).output
        wide = np.repeat(points, 2, axis=1).astype(float)
        kinds = [points.astype(kind) for kind in ["?", "u1", "f2", "f4", ">f8"]]
        for same in [*kinds, points.tolist(), np.asfortranarray(points, float), wide[:, ::2]]:
            assert_array_equal(controller().eval(same).output, expected)

    def test_many_batches_give_what_single_queries_do(self):
        repeats = 2000 // len(STATES)
        many = np.tile(STATES, (repeats, 1))
        ibp = {"eps": 0.01, "label": "predicted", "method": "ibp", "precision": "f64"}
        for call, options, names in [
            (controller().eval, {}, ["output"]),
            (controller().bounds, ibp, ["lower", "upper", "label", "verified", "logits"]),
        ]:
            together = call(many, threads=2, **options)
            alone = type(together).join([call(state, **options) for state in STATES] * repeats)
            assert_array_equal(together.query, np.arange(len(many)))
            for name in [*names, "ending", "method", "device"]:
                assert_array_equal(getattr(together, name), getattr(alone, name))

    def test_bad_arguments_name_their_cause(self):
        good = {"center": STATES, "eps": 0.1}
        for change, kind, message in [
            ({"center": STATES.T}, approxnn.BadInput, r"center: has shape \[3, 50\].* \[3\]"),
            ({"center": [0, np.nan, 0]}, ValueError, "center: element 1 of query 0 is NaN"),
            ({"center": [[0, 0, 0], [0]]}, approxnn.BadInput, "center: "),
            ({"center": STATES + 0j}, TypeError, "real numbers"),
            ({"eps": -1}, approxnn.BadInput, "eps: "),
            ({"eps": None}, approxnn.BadInput, "center and eps"),
            ({"center": STATES[:3], "eps": [[0.1]] * 3}, approxnn.BadInput, "each query"),
            ({"objective": np.eye(3)[:, None]}, approxnn.BadInput, "batch axis"),
            ({"label": 3}, approxnn.BadInput, "from 0 to 2"),
            ({"label": "best"}, approxnn.BadInput, "predicted"),
            ({"label": 0, "objective": [1, 0, 0]}, approxnn.BadInput, "at most one"),
            ({"method": "CROWN"}, approxnn.BadInput, "not one of auto, ibp"),
            ({"norm": 3}, approxnn.BadInput, "norm: "),
            ({"thread": 1}, TypeError, "'thread'"),
            ({"memory": "1G"}, TypeError, "memory: "),
            ({"shard": (2, 2)}, approxnn.BadInput, "no shard 2 of 2"),
            ({"shard": (0, 0)}, approxnn.BadInput, "shard"),
            ({"memory": 1000}, approxnn.MachineFailure, "too small"),
        ]:
            with self.subTest(change), self.assertRaisesRegex(kind, message):
                controller().bounds(**good | change)

    def test_a_result_cannot_pass_for_a_proof(self):
        with self.assertRaises(TypeError):
            bool(controller().bounds(STATES, 9, label=0))

    def test_a_timeout_leaves_sound_answers(self):
        result = controller().bounds(STATES, 0.1, timeout=0)
        self.assertEqual((set(result.ending), result.complete), ({"timeout"}, False))
        self.assertTrue((result.lower < controller().eval(STATES).output).all())

    def test_another_thread_can_run_and_interrupt_a_call(self):
        # It would run for hours, and the other thread needs Python's lock.
        verifier = controller()
        self.addCleanup(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        began = time.process_time()

        def interrupt():
            while time.process_time() < began + 0.3:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt, daemon=True).start()
        with self.assertRaises(KeyboardInterrupt) as caught:
            verifier.bounds(STATES, 0.5, method="alpha-crown", steps=10**8)
        result = caught.exception.result
        self.assertEqual(result.ending, ["interrupted"] * len(STATES))
        self.assertTrue((result.lower < verifier.eval(STATES).output).all())

    def test_pickling(self):
        copy = pickle.loads(pickle.dumps(controller()))
        assert_array_equal(copy.eval(STATES).output, controller().eval(STATES).output)

    def test_the_example(self):
        printed = subprocess.check_output([sys.executable, EXAMPLES / "python/robustness.py"])
        self.assertRegex(printed, rb"(?s)^9\d\d of 1000 .*brake, proved within 0.03.* 2\d\.\d% of")


class Compiling(unittest.TestCase):
    def setUp(self):
        controller()  # It must not come into the cache that is counted.
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(patch.dict(os.environ, XDG_CACHE_HOME=str(self.folder)))

    def outputs(self, model, **options):
        return approxnn.compile(model, analyses=["eval"], **options).eval(STATES).output

    def cached(self):
        return {path: path.stat().st_ino for path in self.folder.glob("approx/compiled/*")}

    def test_the_cache_follows_the_weights(self):
        model = self.folder / "-model.onnx.gz"
        model.write_bytes(gzip.compress(CONTROLLER.read_bytes()))
        first = self.outputs(model)
        entries = self.cached()
        assert_array_equal(self.outputs(str(model)), first)
        self.assertEqual((self.cached(), len(entries)), (entries, 2))  # The module and its code.

        for entry in entries:
            entry.write_bytes(b"damaged")
        assert_array_equal(self.outputs(model), first)
        changed = bytearray(CONTROLLER.read_bytes())
        changed[changed.rindex(b"4.bias") + len("4.bias") + 5] ^= 0x80  # The sign of one bias.
        model.write_bytes(gzip.compress(changed))
        self.assertNotEqual(self.outputs(model)[0, 0], first[0, 0])

    def test_compilers_share_a_cache(self):
        with ThreadPoolExecutor(3) as pool:  # Each waits for an approx-opt of its own.
            for found in pool.map(self.outputs, [CONTROLLER] * 3):
                assert_array_equal(found, controller().eval(STATES).output)
        self.assertEqual(len(self.cached()), 2)

    def test_a_cache_that_cannot_be_written_only_costs_time(self):
        (self.folder / "approx").write_text("A file is in the folder's place.")
        assert_array_equal(self.outputs(CONTROLLER), controller().eval(STATES).output)

    def test_a_verifier_never_gets_the_code_of_an_earlier_one(self):
        for output, size in [(None, 3), ("/1/Relu_output_0", 16)]:
            self.assertEqual(self.outputs(CONTROLLER, output=output).shape[1], size)

    def test_no_cache(self):
        self.assertEqual(
            self.outputs(CONTROLLER, cache=False, output="/1/Relu_output_0").shape[1], 16
        )
        self.assertEqual(self.cached(), {})

    def test_errors(self):
        with self.assertRaisesRegex(approxnn.BadInput, "missing.onnx"):
            approxnn.compile(self.folder / "missing.onnx")
        with self.assertRaisesRegex(TypeError, "not a path"):
            approxnn.compile(3)
        with self.assertRaisesRegex(approxnn.BadInput, "without the analysis"):
            approxnn.compile(CONTROLLER, analyses=["eval"]).bounds(STATES, 0.1)
        with self.assertRaises(approxnn.Error):
            approxnn.Verifier(b"not a module")
