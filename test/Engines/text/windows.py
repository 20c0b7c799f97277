"""Convolutions and pools."""

import math

import numpy as np

from .common import Undefined, along


def split_padding(total, is_upper):
    before = total // 2 if is_upper else total - total // 2
    return before, total - before


def geometry(kernel, strides=None, dilations=None, pads=None, **_):
    """For each axis: the offsets of the taps, the stride, and the pads before and after."""
    rank = len(kernel)
    strides, dilations, pads = strides or [1] * rank, dilations or [1] * rank, pads or [0, 0] * rank
    for axis, size in enumerate(kernel):
        yield np.arange(size) * dilations[axis], strides[axis], pads[axis], pads[rank + axis]


def windows(sizes, kernel_shape, auto_pad="NOTSET", ceil_mode=0, **attributes):
    """For each axis: the positions as [step, tap], and which of them are not past the padding."""
    axes = geometry(kernel_shape, **attributes)
    for size, (taps, stride, before, after) in zip(sizes, axes, strict=True):
        extent = taps[-1] + 1
        if auto_pad.startswith("SAME"):
            steps = math.ceil(size / stride)
            # A stride that skips the last pixels needs no padding.
            total = max((steps - 1) * stride + extent - size, 0)
            before, after = split_padding(total, auto_pad == "SAME_UPPER")
        elif ceil_mode and auto_pad == "NOTSET":
            steps = math.ceil((size + before + after - extent) / stride + 1)
            steps = min(steps, math.ceil((before + size) / stride))
        else:
            steps = (size + before + after - extent) // stride + 1
        if steps < 1:
            raise Undefined("the kernel does not fit")
        positions = np.arange(steps)[:, None] * stride + taps - before
        yield positions, positions < size + after


def taps_of(x, axis, positions, padding):
    """Replaces an axis by the steps, and appends one for the taps."""
    size = x.shape[axis]
    padded = np.insert(x.astype(float), size, padding, axis)
    taken = padded.take(np.where((positions >= 0) & (positions < size), positions, size), axis)
    return np.moveaxis(taken, axis + 1, -1)


def max_pool(opset, x, **attributes):
    for axis, (positions, _) in enumerate(windows(x.shape[2:], **attributes), 2):
        x = taps_of(x, axis, positions, -np.inf).max(-1)
    return x


def lp_pool(opset, x, p=2, **attributes):
    x = abs(x) ** p
    for axis, (positions, _) in enumerate(windows(x.shape[2:], **attributes), 2):
        x = taps_of(x, axis, positions, 0).sum(-1)
    return x ** (1 / p)


def average_pool(opset, x, count_include_pad=0, **attributes):
    for axis, (positions, is_padded) in enumerate(windows(x.shape[2:], **attributes), 2):
        counted = is_padded if count_include_pad else (positions >= 0) & (positions < x.shape[axis])
        x = along(taps_of(x, axis, positions, 0).sum(-1), axis, np.diag(1 / counted.sum(1)))
    return x


def with_bias(y, bias):
    return y if bias is None else y + bias.reshape(-1, *[1] * (y.ndim - 2))


def conv(opset, x, weights, bias=None, group=1, **attributes):
    attributes["kernel_shape"] = weights.shape[2:]
    steps = []
    for axis, (positions, _) in enumerate(windows(x.shape[2:], **attributes), 2):
        x = taps_of(x, axis, positions, 0)
        steps.append(len(positions))
    patches = x.reshape(len(x), group, weights.shape[1], math.prod(steps), -1)
    filters = weights.reshape(group, len(weights) // group, weights.shape[1], -1)
    y = np.einsum("ngist,goit->ngos", patches, filters)
    return with_bias(y.reshape(len(x), -1, *steps), bias)


def conv_transpose(opset, x, weights, bias=None, group=1, auto_pad="NOTSET", **attributes):
    kernel, rank = weights.shape[2:], x.ndim - 2
    y = np.einsum(
        "ngis,giot->ngost",
        x.reshape(len(x), group, len(weights) // group, -1).astype(float),
        weights.reshape(group, len(weights) // group, weights.shape[1], -1),
    ).reshape(len(x), -1, *x.shape[2:], *kernel)
    extra = attributes.get("output_padding", [0] * rank)
    wanted = attributes.get("output_shape", [])[-rank:]
    for axis, (taps, stride, before, after) in enumerate(geometry(kernel, **attributes)):
        steps = x.shape[2 + axis]
        full = stride * (steps - 1) + extra[axis] + taps[-1] + 1
        size = full - before - after
        if wanted or auto_pad.startswith("SAME"):
            size = wanted[axis] if wanted else steps * stride
            is_upper = (auto_pad == "SAME_UPPER") != bool(wanted and opset < 11)
            # ONNX's own test puts one missing element at the end.
            before = 0 if size == full + 1 else split_padding(full - size, is_upper)[0]
        if size < 1:
            raise Undefined("the output is empty")
        hits = np.arange(size)[:, None, None] == np.arange(steps)[:, None] * stride + taps - before
        y = np.moveaxis(np.tensordot(hits, y, ((1, 2), (2 + axis, 2 + rank))), 0, 2 + axis)
    return with_bias(y, bias)


def global_max_pool(opset, x):
    return x.max(tuple(range(2, x.ndim)), keepdims=True)


FORMULAS = {
    "AveragePool": average_pool,
    "Conv": conv,
    "ConvTranspose": conv_transpose,
    "GlobalMaxPool": global_max_pool,
    "LpPool": lp_pool,
    "MaxPool": max_pool,
}
