"""Writes loop.onnx: a car that follows another for 20 steps of 0.25 s. Needs NumPy and onnx.

Its input is the gap in metres and the closing speed in m/s, and its output is the gap after each
step. A small network chooses the acceleration.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper, parser

STEP = 0.25

# The last layer is fitted to a rule that keeps a gap of 25 m, and brakes by at most 4 m/s^2.
random = np.random.default_rng(0)
states = random.uniform([5, -8], [45, 8], (4096, 2))
wanted = ((states - [25, 0]) @ [0.3, -1.0]).clip(-4, 2)
first = np.array([[0.3], [-1.0]]) + random.normal(0, 0.02, (2, 8))
shift = np.linspace(-3, 5, 8) - 25 * first[0]
features = np.column_stack([np.maximum(states @ first + shift, 0), np.ones(len(states))])
last = np.linalg.lstsq(features, wanted)[0]

model = parser.parse_model("""
<ir_version: 8, opset_import: ["": 17]>
loop (float[1, 2] start) => (float[20, 1, 1] gaps) {
  steps = Constant<value = int64 {20}>()
  goes = Constant<value = bool {1}>()
  end, gaps = Loop(steps, goes, start) <body = step (int64 i, bool go, float[1, 2] state)
      => (bool again, float[1, 2] next, float[1, 1] gap) {
    again = Identity(go)
    sums = Gemm(state, first, shift)
    hidden = Relu(sums)
    acceleration = Gemm(hidden, last, offset)
    coasted = MatMul(state, motion)
    pushed = MatMul(acceleration, push)
    next = Add(coasted, pushed)
    gap = MatMul(next, pick)
  }>
}
""")
weights = {
    "first": first,
    "shift": shift,
    "last": last[:-1, None],
    "offset": last[-1:],
    "motion": [[1, 0], [-STEP, 1]],
    "push": [[-(STEP**2) / 2, STEP]],
    "pick": [[1], [0]],
}
model.graph.initializer.extend(
    numpy_helper.from_array(np.array(table, np.float32), name) for name, table in weights.items()
)
onnx.checker.check_model(model, full_check=True)
onnx.save(model, Path(__file__).with_name("loop.onnx"))
