"""A deep network's scales are kept apart from its weights, so that it needs no symbols."""

import decimal
import unittest

import numpy as np
import onnx

import approxnn

LAYERS, WIDTH, EPSILON = 30, 48, np.float32(1e-5)
real = np.vectorize(lambda number: decimal.Decimal(float(number)), otypes=[object])


def normalised_network(rng):
    """Returns the model, and the same function in decimals."""
    nodes, tensors = [], {"three": np.float32(3)}
    for i in range(LAYERS):
        tensors[f"w{i}"] = np.float32(rng.normal(0, 3 * (2 / WIDTH) ** 0.5, (WIDTH, WIDTH)))
        for name, low in (("scale", 0.9), ("shift", 0), ("mean", 0), ("variance", 0.9)):
            tensors[f"{name}{i}"] = np.float32(rng.uniform(low, low + 0.2, WIDTH))
        nodes.append(f"""p{i} = MatMul(x{i}, w{i})  q{i} = Div(p{i}, three)
            n{i} = BatchNormalization(q{i}, scale{i}, shift{i}, mean{i}, variance{i})
            x{i + 1} = Relu(n{i})""")
    proto = onnx.parser.parse_model(f"""<ir_version: 8, opset_import: ["": 17]>
        graph (float[1, {WIDTH}] x0) => (float[1, {WIDTH}] x{LAYERS}) {{ {" ".join(nodes)} }}""")
    for name, tensor in tensors.items():
        proto.graph.initializer.append(onnx.numpy_helper.from_array(np.array(tensor), name))

    def function(x):
        for i in range(LAYERS):
            w, scale, shift, mean, variance = (
                real(tensors[f"{name}{i}"]) for name in ("w", "scale", "shift", "mean", "variance")
            )
            x = np.maximum(
                (x @ w / 3 - mean) * scale / np.sqrt(variance + real(EPSILON)) + shift, 0
            )
        return x

    return proto, function


class Depth(unittest.TestCase):
    def test_points_stay_sharp_through_batch_normalisation(self):
        rng = np.random.default_rng(0)
        proto, function = normalised_network(rng)
        x = rng.normal(size=WIDTH)
        with decimal.localcontext(prec=60):
            truth = function(real(x))
        verifier = approxnn.compile(proto, analyses=["bounds", "segment"])
        bounds = verifier.bounds(x, 0, method="ibp")
        self.assertTrue(all(real(bounds.lower[0]) <= truth) and all(truth <= real(bounds.upper[0])))
        self.assertLess((bounds.upper - bounds.lower).max(), 1e-6)
        result = verifier.segment(x, x, above=truth.astype(float) - 1e-6)
        self.assertTrue((result.lower == 1).all())
        self.assertEqual(result.breakpoints[0], 0)
