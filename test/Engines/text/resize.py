"""Resize, with its samples placed in exact arithmetic."""

import math
from fractions import Fraction

import numpy as np

from .common import Undefined, along

HALF = Fraction(1, 2)


def source_position(mode, x, inputs, outputs, scale):
    if mode == "asymmetric":
        return x / scale
    if outputs == 1 and mode in ("align_corners", "pytorch_half_pixel"):
        return Fraction(0)
    if mode == "align_corners":
        return Fraction(x * (inputs - 1), outputs - 1)
    if mode == "tf_half_pixel_for_nn":
        return (x + HALF) / scale
    offset = (inputs - outputs / scale) / 2 if mode == "half_pixel_symmetric" else 0
    return offset + (x + HALF) / scale - HALF


NEAREST = {
    "floor": math.floor,
    "ceil": math.ceil,
    "round_prefer_floor": lambda at: math.ceil(at - HALF),
    "round_prefer_ceil": lambda at: math.floor(at + HALF),
}


def sample(at, size, mode, nearest_mode, cubic_coeff_a=-0.75, exclude_outside=0, **_):
    """The weight of each pixel in a sample."""
    if mode == "nearest":
        return np.arange(size) == min(max(NEAREST[nearest_mode](at), 0), size - 1)
    pixels = math.floor(at) + np.arange(-1, 3)
    d, a = abs(pixels - float(at)), cubic_coeff_a
    cubic = np.where(d <= 1, ((a + 2) * d - a - 3) * d * d + 1, a * (((d - 5) * d + 8) * d - 4))
    weights = cubic if mode == "cubic" else np.maximum(1 - d, 0)
    if exclude_outside:
        weights = weights * ((pixels >= 0) & (pixels < size))
    return np.bincount(pixels.clip(0, size - 1), weights / weights.sum(), size)


def stretches(inputs, scales, sizes, keep_aspect_ratio_policy="stretch", **_):
    """For each axis, the exact scale and the size of the output."""
    if sizes is None:
        exact = [Fraction(float(scale)) for scale in scales]
        return [(scale, math.floor(scale * n)) for scale, n in zip(exact, inputs, strict=True)]
    exact = list(map(Fraction, sizes.tolist(), inputs))
    if keep_aspect_ratio_policy != "stretch":
        exact = [(min if keep_aspect_ratio_policy == "not_larger" else max)(exact)] * len(exact)
    return [(scale, math.floor(scale * n + HALF)) for scale, n in zip(exact, inputs, strict=True)]


def resize(opset, x, *operands, mode="nearest", axes=None, scales=None, **attributes):
    """Before opset 11 the text names no rule, so those that ONNX's own tests show are taken."""
    if opset < 11:
        operands = [None, operands[0] if operands else scales]
        attributes["coordinate_transformation_mode"] = "asymmetric"
    _, scales, sizes = [*operands, None][:3]
    coordinates = attributes.get("coordinate_transformation_mode", "half_pixel")
    axes = axes or range(x.ndim)
    inputs = [x.shape[axis] for axis in axes]
    targets = stretches(inputs, scales, sizes, **attributes)
    for axis, size, (scale, outputs) in zip(axes, inputs, targets, strict=True):
        if outputs < 1:
            raise Undefined("the output is empty")
        default = "round_prefer_floor" if opset >= 11 else "ceil" if scale < 1 else "floor"
        settings = {"nearest_mode": default} | attributes
        places = [source_position(coordinates, at, size, outputs, scale) for at in range(outputs)]
        x = along(x, axis, np.array([sample(at, size, mode, **settings) for at in places], float))
    return x


FORMULAS = {"Resize": resize, "Upsample": resize}
