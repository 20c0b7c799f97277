import importlib.util
import tempfile
import unittest
from contextlib import suppress
from pathlib import Path

import numpy as np
from common import CONTROLLER, STATES, controller
from numpy.testing import assert_allclose, assert_array_equal

import approxnn
from approxnn._arrays import as_floats

HAS_TORCH = all(map(importlib.util.find_spec, ["onnx", "onnxscript", "torch"]))
if HAS_TORCH:
    import onnx
    import torch
    from torch import nn
    from torch.nn import functional as F

    class Function(nn.Module):
        def __init__(self, function, *parts):
            super().__init__()
            self.function, self.parts = function, nn.ModuleList(parts)

        def forward(self, *inputs):
            return self.function(*inputs, *self.parts)


needs_torch = unittest.skipUnless(HAS_TORCH, "needs torch, onnx and onnxscript")


def compiled(*models, example, **options):
    return approxnn.compile(*models, example=example, **{"analyses": ["eval"]} | options)


def written(write):
    def function(x):
        y = x.clone()
        write(y)
        return y

    return function


@needs_torch
class Exports(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)
        self.example = torch.rand(1, 2, 5, 5)

    def assert_right(self, module, example):
        verifier = compiled(module, example=example)
        for point in 3 * torch.randn(2, *example.shape, dtype=example.dtype):
            expected = module.eval()(point.clone()).detach().numpy().ravel()
            found = verifier.eval(point).output.ravel()
            assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())

    def test_what_a_trace_gets_wrong_is_refused_or_right(self):
        for name, function in {
            "item": lambda x: x * x.max().item(),
            "float": lambda x: x + float(x.mean()),
            "tolist": lambda x: x * x.flatten().tolist()[3],
            "numpy": lambda x: x + torch.from_numpy(x.numpy()),
            "data": lambda x: x + x.data,
            "write to data": written(lambda y: y.data.mul_(2)),
            "max": lambda x: max(x[0, 0, 0, 0], x[0, 1, 0, 0]),
            "write to a view": written(lambda y: y.view(-1)[1:3].add_(1)),
            "write to a transpose": written(lambda y: y.transpose(1, 2)[0, 1].zero_()),
            "write to a chunk": written(lambda y: y.chunk(2, 1)[1].neg_()),
            "divisor_override": lambda x: F.avg_pool2d(x, 2, divisor_override=3),
            "roll": lambda x: x.roll((7, -6), (2, -1)),
            "flat roll": lambda x: x.roll(53),
            "bilinear": lambda x: F.interpolate(x, scale_factor=1.7, mode="bilinear"),
            "bicubic": lambda x: F.interpolate(x, size=7, mode="bicubic", antialias=True),
            "nearest": lambda x: F.interpolate(x, scale_factor=1.1),
            "nearest-exact": lambda x: F.interpolate(x, size=2, mode="nearest-exact"),
        }.items():
            with self.subTest(name), suppress(approxnn.BadInput):
                self.assert_right(Function(function), self.example)

    def test_a_mismatch_is_refused_wherever_it_is(self):
        def faulty(fault):
            return Function(lambda x: fault(x) if torch.compiler.is_exporting() else x.abs().sqrt())

        def root(x):
            return x.abs().sqrt()

        flat = nn.Flatten()
        small = faulty(lambda x: root(x) * 1.0001)
        for name, models, options in [
            ("small", [small], {}),
            ("far away", [faulty(lambda x: root(x.clamp(min=-100)))], {}),
            ("near zero", [faulty(lambda x: root(x.abs().clamp(min=1e-4)))], {}),
            ("another shape", [faulty(lambda x: root(x[:, 0]))], {}),
            ("without eval", [small], {"analyses": ["segment"]}),
            ("first of a chain", [small, flat], {}),
            ("last of a chain", [flat, small], {}),
            ("cut", [small], {"output": "mul"}),
        ]:
            with self.subTest(name), self.assertRaisesRegex(approxnn.BadInput, "differs from"):
                compiled(*models, example=self.example, **options)

    def test_a_module_that_is_nowhere_finite_is_refused(self):
        with self.assertRaisesRegex(approxnn.BadInput, "cannot be checked"):
            compiled(Function(lambda x: (x - 1e5).log()), example=self.example)

    def test_rounding_is_no_mismatch(self):
        scale, dense = torch.rand(5), nn.Linear(5, 5)
        mask = torch.full((5, 5), -1e9).triu(1)
        for name, function in {
            "scalars that cancel": lambda x, _: x + 1000 * (x * 0.1 - x / 10),
            "a plain attribute": lambda x, dense: dense(x.float() * scale) @ torch.ones(5, 2),
            "half": lambda x, dense: dense(x * 0.1).half().float() + 100,
            "softmax by hand": lambda x, _: x.exp() / x.exp().sum(-1, keepdim=True),
            "a mask": lambda x, _: (x + mask).softmax(-1),
            "a logarithm": lambda x, _: (x.abs() + 1e-3).log(),
        }.items():
            with self.subTest(name):
                self.assert_right(Function(function, dense), self.example)

    def test_what_the_exporter_needs_help_with(self):
        cell = nn.GRUCell(5, 2)
        for name, function in {
            "chunk": lambda x: torch.cat(x.chunk(2, -1)[::-1], -1),
            "split": lambda x: x.split(2, 2)[2] + x.split([1, 4], -2)[0],
            "write to an entry": written(lambda y: (y[:, :, -2].mul_(2), y[0, 0].neg_())),
            "a recurrent cell": lambda x: cell(x[0, 0]),
            "rrelu": F.rrelu,
            "write to the input": lambda x: x.relu_() + 1,
        }.items():
            with self.subTest(name):
                self.assert_right(Function(function), self.example)

    def test_a_float64_module_keeps_its_numbers(self):
        example = torch.ones(1, dtype=torch.float64)
        verifier = compiled(Function(lambda x: x - 0.1), example=example)
        self.assertEqual(verifier.eval([0.1]).output.item(), 0)

    def test_several_inputs_and_outputs(self):
        x = torch.ones(1, 2)
        verifier = compiled(Function(lambda a, b: {"d": a - b, "r": b.relu()}), example=(x, x))
        assert_array_equal(verifier.eval([1.0, 2, -3, 5]).output.ravel(), [4, -3, 0, 5])
        verifier = compiled(Function(lambda a: (a, a, -a)), example=x)
        assert_array_equal(verifier.eval([1.0, 2]).output.ravel(), [1, 2, 1, 2, -1, -2])

    def test_torchscript_is_refused(self):
        with self.assertRaisesRegex(approxnn.BadInput, "TorchScript"):
            compiled(torch.jit.script(nn.ReLU()), example=self.example)

    def test_output_cuts_a_module(self):
        module = nn.Sequential(nn.ReLU(), nn.Linear(2, 1))
        verifier = compiled(module, example=torch.ones(1, 2), output="relu")
        assert_array_equal(verifier.eval([-1.0, 2]).output.ravel(), [0, 2])

    def test_the_module_and_the_example_are_left_as_they_were(self):
        def count(x, norm):
            norm.calls += 1
            norm.seen.append(x)
            return norm(x.neg_())

        def count_in_a_buffer(x, norm):
            norm.running_mean += 1
            return norm(x)

        norm = nn.BatchNorm2d(2)
        norm.calls, norm.seen, norm.total = 0, [], torch.zeros(1)
        example, seed = self.example.clone(), torch.get_rng_state()
        compiled(Function(count, norm), example=example)
        with self.assertRaisesRegex(approxnn.BadInput, "changes its own parts.0.running_mean"):
            compiled(Function(count_in_a_buffer, norm), example=example)
        self.assertEqual((norm.calls, norm.training, norm.weight.dtype), (0, True, torch.float32))
        with self.assertRaises(approxnn.BadInput):
            compiled(Function(lambda x, norm: x + norm.total.add_(1), norm), example=example)
        self.assertFalse(norm.running_mean.any() or norm.total.any() or norm.seen)
        self.assertTrue(example.equal(self.example) and seed.equal(torch.get_rng_state()))

    def test_a_transformer_layer(self):
        layer = nn.TransformerEncoderLayer(16, 2, 32, activation="gelu", batch_first=True)
        self.assert_right(layer, torch.randn(1, 4, 16))

    def test_a_dcgan(self):
        def block(convolution, activation):
            return convolution, nn.BatchNorm2d(convolution.out_channels), activation

        both = nn.Sequential(
            *block(nn.ConvTranspose2d(10, 16, 4, bias=False), nn.ReLU(True)),
            *block(nn.ConvTranspose2d(16, 3, 4, 2, 1, bias=False), nn.Tanh()),
            *block(nn.Conv2d(3, 16, 4, 2, 1, bias=False), nn.LeakyReLU(0.2, True)),
            nn.utils.spectral_norm(nn.Conv2d(16, 1, 4)),
            nn.Sigmoid(),
        )
        both(torch.randn(8, 10, 1, 1))  # This moves the running statistics.
        self.assert_right(both, torch.randn(1, 10, 1, 1))

    @unittest.skipUnless(importlib.util.find_spec("torchvision"), "needs torchvision")
    def test_deep_classifiers(self):
        from torchvision import models

        for make in (models.resnet18, models.mobilenet_v2):
            with self.subTest(make.__name__):
                self.assert_right(make(), torch.rand(1, 3, 32, 32))


@needs_torch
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
        def branching(test):
            return Function(lambda x: x.relu() if test(x) else -x)

        options = {"example": torch.ones(1, 2), "analyses": ["eval"]}
        verifier = approxnn.compile(branching(lambda x: x.shape[1] == 2), **options)
        assert_array_equal(verifier.eval([-1.0, 2.0]).output.ravel(), [0, 2])
        with self.assertRaisesRegex(approxnn.BadInput, "reads a tensor's value"):
            approxnn.compile(branching(lambda x: x.sum() > 0), **options)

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
