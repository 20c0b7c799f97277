"""Writes controller-int8.onnx: controller.onnx with weights of 8 bits. Needs NumPy and onnx."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

model = onnx.load(Path(__file__).with_name("controller.onnx"))
for tensor in [tensor for tensor in model.graph.initializer if len(tensor.dims) == 2]:
    name, weights = tensor.name, numpy_helper.to_array(tensor)
    scales = np.abs(weights).max(axis=1) / np.float32(127)  # One for each output neuron.
    levels = np.round(weights / scales[:, None]).astype(np.int8)
    parts = [f"{name}.levels", f"{name}.scales"]
    tensor.CopyFrom(numpy_helper.from_array(levels, parts[0]))
    model.graph.initializer.append(numpy_helper.from_array(scales, parts[1]))
    model.graph.node.insert(0, helper.make_node("DequantizeLinear", parts, [name], axis=0))
onnx.checker.check_model(model, full_check=True)
onnx.save(model, Path(__file__).with_name("controller-int8.onnx"))
