"""Operators that move, drop or repeat elements."""

import numpy as np

from .common import Undefined


def pad(opset, x, pads=None, constant_value=None, axes=None, mode="constant", value=0.0):
    """A negative pad removes elements first."""
    widths = np.zeros((x.ndim, 2), int)
    widths[range(x.ndim) if axes is None else axes] = np.reshape(pads, (2, -1)).T
    crops = np.maximum(-widths, 0)
    if (crops.sum(1) > x.shape).any():
        raise Undefined("it removes more than there is")
    x = x[tuple(slice(a, size - b) for size, (a, b) in zip(x.shape, crops, strict=True))]
    if mode != "constant":
        if (widths > 0)[np.equal(x.shape, 0)].any():
            raise Undefined("it copies from an empty axis")
        return np.pad(x, widths + crops, mode)
    value = value if constant_value is None else constant_value
    return np.pad(x, widths + crops, constant_values=value)


def slice_(opset, x, starts=None, ends=None, axes=None, steps=None):
    """Backwards, a start before the first element is clamped to it, unlike NumPy's."""
    for index, axis in enumerate(range(len(starts)) if axes is None else axes):
        size, step = x.shape[axis], 1 if steps is None else int(steps[index])
        start, end = (int(at) + size * int(at < 0) for at in (starts[index], ends[index]))
        last = size if step > 0 else size - 1
        start, end = min(max(start, 0), last), min(max(end, 0 if step > 0 else -1), last)
        x = x.take(np.arange(start, end, step), axis)
    return x


def split(opset, x, split=None, axis=0, num_outputs=None):
    size = x.shape[axis]
    if split is None:
        length = -(-size // num_outputs)
        split = [length] * (num_outputs - 1) + [size - length * (num_outputs - 1)]
    if split[-1] < 0:
        raise Undefined("more than the last part would be shorter")
    return np.split(x, np.cumsum(split)[:-1], axis)


def gather_elements(opset, x, indices, axis=0):
    places = list(np.indices(indices.shape))
    places[axis] = indices
    return x[tuple(places)]


def scatter(opset, x, indices, updates, axis=0):
    places, y = list(np.indices(indices.shape)), x.copy()
    places[axis] = indices
    y[tuple(places)] = updates
    return y


FORMULAS = {
    "GatherElements": gather_elements,
    "Pad": pad,
    "Scatter": scatter,
    "Shape": lambda opset, x, start=0, end=None: np.array(x.shape[start:end], np.int64),
    "Slice": slice_,
    "Split": split,
    "Squeeze": lambda opset, x, axes=None: x.squeeze(None if axes is None else tuple(axes)),
    "Unsqueeze": lambda opset, x, axes: np.expand_dims(x, tuple(axes)),
}
