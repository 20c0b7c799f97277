"""Fits pendulum.onnx, a 2-16-16-1 tanh network, to a rule that holds a pendulum upright."""

from pathlib import Path

import numpy as np
import onnx  # type: ignore[import-not-found, unused-ignore]

rng = np.random.default_rng(0)
states = rng.uniform(-1, 1, (4096, 2))  # The angle in radians, and its rate in radians a second.
torques = 2 * np.tanh(states @ [[-1.5], [-0.5]])

# The hidden layers are random, and the last is a ridge regression on them.
layers = [(rng.normal(0, n**-0.5, (n, 16)), rng.normal(0, 0.2, 16)) for n in (2, 16)]
hidden = states
for weights, bias in layers:
    hidden = np.tanh(hidden @ weights + bias)
features = np.hstack([hidden, np.ones((len(states), 1))])
last = np.linalg.solve(features.T @ features + np.eye(17), features.T @ torques)
layers.append((last[:16], last[16]))
print(f"the largest error is {np.abs(features @ last - torques).max():.3f} N m")

helper, single = onnx.helper, onnx.TensorProto.FLOAT
nodes, tensors, value = [], [], "state"
for index, layer in enumerate(layers):
    names = [f"weights{index}", f"bias{index}"]
    for name, part in zip(names, layer, strict=True):
        tensors.append(onnx.numpy_helper.from_array(part.astype(np.float32), name))
    total = "torque" if index == len(layers) - 1 else f"sum{index}"
    nodes.append(helper.make_node("Gemm", [value, *names], [total]))
    if total != "torque":
        value = f"hidden{index}"
        nodes.append(helper.make_node("Tanh", [total], [value]))
graph = helper.make_graph(
    nodes,
    "pendulum",
    [helper.make_tensor_value_info("state", single, [1, 2])],
    [helper.make_tensor_value_info("torque", single, [1, 1])],
    tensors,
)
model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
onnx.save(model, Path(__file__).with_name("pendulum.onnx"))
