import importlib.util
import tempfile
import unittest
from pathlib import Path

import numpy as np
from common import CONTROLLER, STATES, controller
from numpy.testing import assert_allclose, assert_array_equal

import approxnn
from approxnn._arrays import as_floats

HAS_TORCH = all(map(importlib.util.find_spec, ["onnx", "torch"]))
if HAS_TORCH:
    import onnx
    import torch
    from torch import nn


@unittest.skipUnless(HAS_TORCH, "needs torch and onnx")
class Torch(unittest.TestCase):
    def test_modules_are_chained_as_they_are_now(self):
        torch.manual_seed(0)
        first = nn.Sequential(nn.Conv2d(2, 3, 2), nn.BatchNorm2d(3), nn.Dropout(), nn.ReLU())
        second = nn.Sequential(nn.Flatten(), nn.Linear(12, 2))
        images = torch.rand(4, 2, 3, 3, requires_grad=True)
        for _ in range(2):
            first(images)  # This moves the running statistics.
            verifier = approxnn.compile(first, second, example=images[:1], analyses=["eval"])
            self.assertTrue(first.training and first[2].training)
            both = nn.Sequential(first, second).double().eval()
            # The exporter writes BatchNorm's epsilon as a float32.
            assert_allclose(verifier.eval(images).output, both(images.double()).detach(), 1e-10)
            both.float().train()
        with self.assertRaisesRegex(approxnn.BadInput, "example"):
            approxnn.compile(first)

    def test_a_branch_may_depend_on_shapes_but_not_on_values(self):
        class Branching(nn.Module):
            def __init__(self, test):
                super().__init__()
                self.test = test

            def forward(self, x):
                return x.relu() if self.test(x) else -x

        options = {"example": torch.ones(1, 2), "analyses": ["eval"]}
        verifier = approxnn.compile(Branching(lambda x: x.shape[1] == 2), **options)
        assert_array_equal(verifier.eval([-1.0, 2.0]).output.ravel(), [0, 2])
        with self.assertRaisesRegex(approxnn.BadInput, "reads a tensor's value"):
            approxnn.compile(Branching(lambda x: x.sum() > 0), **options)

    def test_tensors(self):
        tensor = torch.rand(2, 3, requires_grad=True)
        self.assertEqual(as_floats(tensor, "x").ctypes.data, tensor.data_ptr())
        short = tensor.bfloat16()
        assert_array_equal(
            controller().eval(short).output, controller().eval(short.double()).output
        )

    def test_a_proto_and_weights_in_another_file(self):
        model = onnx.load(CONTROLLER)
        expected = controller().eval(STATES).output
        assert_array_equal(approxnn.compile(model, analyses=["eval"]).eval(STATES).output, expected)
        with tempfile.TemporaryDirectory() as folder:
            path, weights = Path(folder, "model.onnx"), Path(folder, "weights")
            onnx.save(model, path, save_as_external_data=True, location="weights", size_threshold=0)
            assert_array_equal(
                approxnn.compile(path, analyses=["eval"]).eval(STATES).output, expected
            )
            weights.write_bytes(bytes(weights.stat().st_size))
            self.assertFalse(np.any(approxnn.compile(path, analyses=["eval"]).eval(STATES).output))
