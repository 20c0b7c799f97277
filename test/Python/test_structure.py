"""Weights are stored once, and networks of one structure share their code."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto, helper, numpy_helper

import approxnn

COMPILER = Path(approxnn.__file__).parent / "bin" / "approx-opt"
POINTS = np.random.default_rng(0).uniform(-1, 1, (4, 32))


def weights(seed, width=32, dtype=np.float32):
    """Of dense, BatchNormalization, ReLU, dense, ReLU, dense."""
    random = np.random.default_rng(seed)
    shapes = {"w0": (32, width), "w1": (width, width), "w2": (width, 3), "b2": 3}
    shapes |= dict.fromkeys(["b0", "b1", "scale", "shift", "mean"], width)
    found = {name: random.normal(0, 0.3, shape) for name, shape in shapes.items()}
    found["variance"] = random.uniform(0.5, 2, width)
    return {name: array.astype(dtype) for name, array in found.items()}


def model(tensors, prefix=""):
    steps = [
        ("Gemm", "w0", "b0"),
        ("BatchNormalization", "scale", "shift", "mean", "variance"),
        ("Relu",),
        ("Gemm", "w1", "b1"),
        ("Relu",),
        ("Gemm", "w2", "b2"),
    ]
    nodes = [
        helper.make_node(op, [f"{prefix}v{at}", *operands], [f"{prefix}v{at + 1}"])
        for at, (op, *operands) in enumerate(steps)
    ]
    kind = TensorProto.FLOAT if tensors["w0"].dtype == np.float32 else TensorProto.DOUBLE
    graph = helper.make_graph(
        nodes,
        "network",
        [helper.make_tensor_value_info(f"{prefix}v0", kind, [1, 32])],
        [helper.make_tensor_value_info(nodes[-1].output[0], kind, [1, 3])],
        [numpy_helper.from_array(array, name) for name, array in tensors.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])


def reference(tensors, x):
    t = {name: array.astype(np.float64) for name, array in tensors.items()}
    deviation = np.sqrt(t["variance"] + np.float32(1e-5))
    x = (x @ t["w0"] + t["b0"] - t["mean"]) / deviation * t["scale"] + t["shift"]
    return np.maximum(np.maximum(x, 0) @ t["w1"] + t["b1"], 0) @ t["w2"] + t["b2"]


def changed(tensors, name, place, value):
    array = tensors[name].copy()
    array[place] = value
    return tensors | {name: array}


class Structure(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_compiler(self, *words):
        environment = os.environ | {"XDG_CACHE_HOME": str(self.folder)}
        return subprocess.check_output([COMPILER, *words], cwd=self.folder, env=environment)

    def compile(self, tensors, *options, prefix=""):
        (self.folder / "m.onnx").write_bytes(model(tensors, prefix).SerializeToString())
        return self.run_compiler("m.onnx", "--emit=module", "-o", "-", *options)

    def entries(self):
        return {path: path.stat().st_ino for path in self.folder.glob("approx/compiled/*")}

    def check(self, tensors, *options, is_new, prefix=""):
        """What comes through the cache must be what is built without it, and be this network."""
        before = self.entries()
        image = self.compile(tensors, *options, prefix=prefix)
        self.assertEqual(self.entries() != before, is_new)
        if not is_new:
            self.assertTrue(image == self.compile(tensors, *options, "--no-cache", prefix=prefix))
        verifier = approxnn.Verifier(image)
        assert_allclose(verifier.eval(POINTS).output, reference(tensors, POINTS), rtol=1e-9)
        return verifier

    def test_other_weights_and_names_reuse_the_code_of_all_analyses(self):
        self.check(weights(1), is_new=True)
        cached = self.check(weights(2), is_new=False, prefix="other_")
        self.assertEqual(list(cached.info().inputs), ["other_v0"])

        # A dump of kernels has no parameters: it holds every norm and gain as a number.
        self.run_compiler("m.onnx", "--emit=mlir", "-o", "kernels.mlir")
        direct = approxnn.Verifier(self.run_compiler("kernels.mlir", "--emit=module", "-o", "-"))
        self.assertEqual(cached.info(), direct.info())
        for ask in [
            lambda verifier: verifier.bounds(POINTS, 0.1, norm=1, precision="f32"),
            lambda verifier: verifier.bounds(POINTS, 0.1, norm=2, precision="f64"),
            lambda verifier: verifier.jacobian(POINTS, 0.01),
            lambda verifier: verifier.lipschitz(norm=2),
        ]:
            assert_array_equal(ask(cached).upper, ask(direct).upper)

    def test_what_the_code_takes_from_the_weights_is_in_its_key(self):
        def variants(seed):
            plain = weights(seed)
            wide = weights(seed, dtype=np.float64)
            return {
                "plain": plain,
                "float64": wide,
                "a weight below float32's range": changed(wide, "w1", (0, 0), 1e-60),
                "a scaled weight below it": changed(plain, "w0", (0, 0), 1e-40),
                "two layers of equal weights": plain | {"w0": plain["w1"]},
                "no bias": changed(plain, "b1", ..., 0),
                "a layer of zeros": changed(plain, "w1", ..., 0),
                "a layer that copies": changed(plain, "w1", ..., np.eye(32)[::-1]),
                "a layer that copies others": changed(plain, "w1", ..., np.eye(32, k=1)),
            }

        for seed in (1, 2):
            for name, tensors in variants(seed).items():
                with self.subTest(name, seed=seed):
                    self.check(tensors, "--analyses=eval", is_new=seed == 1)

    def test_float32_is_given_up_for_the_network_that_needs_it(self):
        plain = weights(1)
        for tensors, has_floats in [(plain, True), (changed(plain, "w0", (3, 5), 1e-40), False)]:
            verifier = self.check(tensors, "--analyses=bounds", is_new=True)
            self.assertEqual("crown.f32" in verifier.info().programs, has_floats)
            bounds = verifier.bounds(POINTS, 1e-3)
            moved = reference(tensors, POINTS + 9e-4)
            self.assertTrue(((bounds.lower <= moved) & (moved <= bounds.upper)).all())

    def test_pruned_and_rescaled_weights_are_the_same_structure(self):
        self.check(weights(1), "--analyses=eval", is_new=True)
        for tensors in [
            changed(weights(2), "w1", np.s_[::2], 0),
            changed(weights(3), "scale", 7, 0),
            changed(weights(4), "w2", (0, 0), 1e30),
        ]:
            self.check(tensors, "--analyses=eval", is_new=False)

    def test_options_are_in_the_key(self):
        for options in [[], ["--no-fuse"]]:
            self.check(weights(1), "--analyses=eval", *options, is_new=True)

    def test_the_cache_of_code_holds_no_weights_and_may_be_damaged(self):
        tensors = weights(1)
        image = self.compile(tensors, "--analyses=eval")
        (entry,) = self.entries()
        self.assertEqual(image.count(tensors["w1"].tobytes()), 1)
        self.assertNotIn(tensors["w1"][0].tobytes(), entry.read_bytes())
        entry.write_bytes(entry.read_bytes()[:-100])
        self.assertTrue(image == self.compile(tensors, "--analyses=eval"))

    def test_a_verifier_grows_as_its_model_does(self):
        """Even with a BatchNormalization, and programs that go both ways in both precisions."""
        sizes = []
        for width in (1024, 2048):
            tensors = weights(1, width)
            image = self.compile(tensors, "--analyses=bounds")
            sizes.append([len(image), (self.folder / "m.onnx").stat().st_size])
        verifier_growth, model_growth = np.diff(sizes, axis=0)[0]
        self.assertLess(verifier_growth, 1.05 * model_growth)
