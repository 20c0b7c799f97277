"""A pickle holds its model, so that it opens where its code does not fit."""

import os
import pickle
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from threading import Thread

from common import CONTROLLER, STATES, controller
from numpy.testing import assert_array_equal

import approxnn

EXTERNAL = Path(__file__).parents[1] / "Compiler" / "external.py"


def with_version(image, version):
    """A module begins with its version and two addresses that the loader fills, then its sizes."""
    current = struct.pack("<5q", 5, 0, 0, 3, 3)
    assert image.count(current) == 1
    return image.replace(current, struct.pack("<5q", version, 0, 0, 3, 3))


def reopened(verifier, edit):
    function, (image, source) = verifier.__reduce__()
    return function(edit(image), pickle.loads(pickle.dumps(source)))


class Pickles(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_code_of_another_version_is_compiled_again_with_its_options(self):
        original = approxnn.compile(CONTROLLER, analyses=["eval"])
        copy = reopened(original, lambda image: with_version(image, 99))
        self.assertEqual(copy.info(), original.info())
        again = pickle.loads(pickle.dumps(copy))
        assert_array_equal(again.eval(STATES).output, original.eval(STATES).output)

    def test_code_that_does_not_load_is_compiled_again_from_the_files_as_they_were(self):
        model = self.folder / "m.onnx"
        (self.folder / "data").mkdir()

        def save(*weights):
            words = [sys.executable, EXTERNAL, model, "data/w", *weights]
            subprocess.check_call(words, cwd=self.folder)

        save("2", "3")
        original = approxnn.compile(model, model, analyses=["eval"])
        save("5", "7")
        copy = reopened(original, lambda image: b"for another architecture")
        assert_array_equal(copy.eval([1, 1]).output, [[4, 9]])

    def test_a_pickle_with_only_old_code_names_the_way_out(self):
        image = with_version(controller().__reduce__()[1][0], 1)

        class Old:
            def __reduce__(self):
                return approxnn.Verifier, (image,)

        with self.assertRaisesRegex(approxnn.BadInput, "version 1 .* Compile the model again"):
            pickle.loads(pickle.dumps(Old()))

    def test_a_result_without_the_newer_fields_opens_and_joins(self):
        result = controller().lipschitz(STATES[:2], 0.01)
        for name in ("model", "options", "allowance"):
            del vars(result)[name]
        opened = pickle.loads(pickle.dumps(result))
        joined = approxnn.Lipschitz.join([opened, opened])
        assert_array_equal(joined.upper[2:], result.upper)
        self.assertEqual((joined.options, joined.allowance), ({}, [None] * 4))

    def test_a_model_from_a_pipe_compiles_but_is_not_pickled(self):
        pipe = self.folder / "m.onnx"
        os.mkfifo(pipe)
        Thread(target=pipe.write_bytes, args=[CONTROLLER.read_bytes()]).start()
        verifier = approxnn.compile(pipe, analyses=["eval"])
        with self.assertRaisesRegex(approxnn.BadInput, "pipe"):
            pickle.dumps(verifier)
