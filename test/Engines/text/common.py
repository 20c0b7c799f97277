import numpy as np


class Undefined(Exception):
    """The text gives the node no meaning."""


def along(x, axis, matrix):
    """Multiplies one axis by a matrix of [output, input]."""
    return np.moveaxis(np.tensordot(matrix, x, (1, axis)), 0, axis)
