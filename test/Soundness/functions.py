"""The activations, written from their definitions and sharing nothing with lib/Activations."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from gmpy2 import mpq


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple
    #: From a rational to a rational.
    exact: Callable
    #: Where a piecewise-linear function bends. None for any other.
    kinks: tuple | None
    #: No slope is larger in magnitude.
    steepest: float = 1


def leaky_relu(alpha):
    slope = mpq(alpha)
    return Function(
        "leaky_relu", (alpha,), lambda x: x if x > 0 else slope * x, (0,), max(1, abs(alpha))
    )


def clip(low, high):
    limits = tuple(mpq(limit) for limit in (low, high) if math.isfinite(limit))
    return Function("clip", (low, high), lambda x: mpq(min(max(x, low), high)), limits)


RELU = Function("relu", (), lambda x: max(x, mpq(0)), (0,))
ABS = Function("abs", (), abs, (0,))

PIECEWISE_LINEAR = [
    RELU,
    ABS,
    leaky_relu(0.1),
    leaky_relu(-0.3),
    leaky_relu(2.7),
    clip(0.0, 6.0),
    clip(-0.3, 0.7),
    clip(-math.inf, 0.1),
    clip(0.1, math.inf),
]
