"""Reductions, normalisations and other arithmetic."""

import math

import numpy as np

from .common import along


def log_softmax(opset, x, axis=None):
    """Before opset 13, all axes from `axis` on count as one."""
    if opset < 13:
        axis = tuple(range(x.ndim)[1 if axis is None else axis :])
    x = x.astype(float)
    return x - np.log(np.exp(x).sum(-1 if axis is None else axis, keepdims=True))


def local_response_normalization(opset, x, size, alpha=1e-4, beta=0.75, bias=1.0):
    offsets = np.arange(x.shape[1]) - np.arange(x.shape[1])[:, None]
    is_near = (offsets >= -((size - 1) // 2)) & (offsets <= size // 2)
    return x / (bias + alpha / size * along(x * x, 1, is_near)) ** beta


def batch_normalization(opset, x, *parameters, epsilon=1e-5, **_):
    scale, shift, mean, variance = (
        each.reshape(each.shape + (1,) * (x.ndim - 1 - each.ndim)) for each in parameters
    )
    return (x - mean) / np.sqrt(variance + epsilon) * scale + shift


def lp_normalization(opset, x, axis=-1, p=2):
    return x / np.linalg.norm(x, p, axis, keepdims=True)


def log_sum_exp(opset, x, axes=(), keepdims=1, noop_with_empty_axes=0):
    axes = tuple(axes if len(axes) or noop_with_empty_axes else range(x.ndim))
    return np.log(np.exp(x.astype(float)).sum(axes, keepdims=bool(keepdims))).astype(x.dtype)


def top(opset, x, k, axis=-1, largest=1, **_):
    ordered = -np.sort(-x, axis) if largest else np.sort(x, axis)
    return ordered.take(range(np.asarray(k).item()), axis)


def dequantize(opset, x, scale, zero_point=0, axis=1, block_size=0, **_):
    def spread(groups):
        if block_size:
            return groups.take(np.arange(x.shape[axis]) // block_size, axis)
        return groups.reshape(-1, *[1] * (x.ndim - 1 - axis % x.ndim))

    return (x.astype(float) - spread(np.broadcast_to(zero_point, scale.shape))) * spread(scale)


def range_(opset, start, limit, delta, **_):
    """The text leaves the precision open. The difference is taken in the inputs' type."""
    return start + delta * np.arange(
        math.ceil(float(limit - start) / float(delta)), dtype=delta.dtype
    )


FORMULAS = {
    "BatchNormalization": batch_normalization,
    "CastLike": lambda opset, x, like, **_: x.astype(like.dtype),
    "DequantizeLinear": dequantize,
    "LRN": local_response_normalization,
    "LogSoftmax": log_softmax,
    "LpNormalization": lp_normalization,
    "Mean": lambda opset, *operands: sum(operands) / len(operands),
    "Range": range_,
    "ReduceLogSumExp": log_sum_exp,
    "Softmax": lambda *operands, **attributes: np.exp(log_softmax(*operands, **attributes)),
    "Softsign": lambda opset, x: x / (1 + abs(x)),
    "TopK": top,
}
