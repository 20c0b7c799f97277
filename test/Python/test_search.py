"""The search that splits neurons, on a network where a wrong step cuts off every witness."""

import unittest

import numpy as np
import onnx
from onnx import numpy_helper

import approxnn

INPUTS, NEURONS = 30, 40


def capped_network():
    """Each neuron reaches 1 on the box. Refining its ReLU can take it below the cap's kink."""
    rng = np.random.default_rng(2)
    weights = rng.normal(size=(NEURONS, INPUTS)) / INPUTS**0.5
    last = rng.normal(size=(1, NEURONS)) / NEURONS**0.5
    bias, shift = rng.normal(size=NEURONS) * 0.2, rng.normal(size=1) * 0.2
    top = abs(weights).sum(1) / 2 + bias
    model = onnx.parser.parse_model(f"""<ir_version: 8, opset_import: ["": 17]>
        graph (float[1,{INPUTS}] x) => (float[1,1] y) <float cap = {{0.9375}}> {{
            z = Gemm<transB = 1>(x, w, b)  r = Relu(z)  m = Min(r, cap)
            y = Gemm<transB = 1>(m, v, c) }}""")
    tables = {"w": weights / top[:, None], "b": bias / top, "v": last, "c": shift}
    model.graph.initializer.extend(
        numpy_helper.from_array(np.float32(table), name) for name, table in tables.items()
    )
    return model


class Refinement(unittest.TestCase):
    def test_one_activation_after_another_keeps_its_range(self):
        verifier = approxnn.compile(capped_network(), analyses=["verify"])
        text = "(declare-const Y_0 Real) (assert (>= Y_0 0.644416))" + "".join(
            f"(declare-const X_{i} Real) (assert (<= -0.5 X_{i} 0.5))" for i in range(INPUTS)
        )
        for attack in (True, False):
            found = verifier.verify(text=text, attack=attack, threads=1, timeout=120)
            self.assertEqual(found.verdict[0], "sat")
