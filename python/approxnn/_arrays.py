from typing import Any

import numpy as np

from approxnn._errors import BadInput
from approxnn._results import Floats

_NATIVE = (np.dtype(np.float32), np.dtype(np.float64))


def as_floats(value: Any, name: str) -> Floats:
    """A row-major array of float32 or float64, which shares the value's memory if it can."""
    if hasattr(value, "detach"):  # A tensor of PyTorch's, which NumPy may have no type for.
        value = value.detach().cpu()
        if value.is_floating_point() and value.element_size() < 4:
            value = value.float()
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise BadInput(f"{name}: {error}") from None
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name}: must hold real numbers, and holds {array.dtype}")
    if array.dtype in _NATIVE and array.flags.c_contiguous and array.flags.aligned:
        return array
    return np.array(array, np.float64, order="C")


def holds_doubles(value: Any) -> bool:
    """Whether it is an array or a tensor of float64. A list may hold decimals that a user typed."""
    return str(getattr(value, "dtype", "")).endswith("float64")


def column_names(frame: Any) -> Any:
    """The labels along the last axis of a DataFrame or a Series of pandas."""
    return frame.axes[-1]
