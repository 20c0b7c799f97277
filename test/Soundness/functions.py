"""The activations, written from their definitions and sharing nothing with lib/Activations."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import gmpy2
from gmpy2 import mpfr, mpq

# Anything below 2^emin counts as 0, which keeps the rationals short.
gmpy2.set_context(gmpy2.context(precision=400, emin=-4000, emax=4000))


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
    #: Random networks apply this first, to stay where the function is defined and finite.
    guard: "Function | None" = None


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


def size_of(x):
    """|x|, or less than any float64 at 0."""
    return max(abs(x), mpq(1, 2**1100))


def smooth(name, formula, *parameters, steepest=2, guard=None):
    def exact(x):
        # A large or a small x takes more bits, so that rounding stays far below a slope's step.
        extra = int(size_of(x) + 1 / size_of(x)).bit_length()
        # So does a curve that saturates, until its slope is less than any float64.
        extra += min(int(2 * x * x), 1100)
        with gmpy2.local_context(gmpy2.get_context(), precision=400 + extra):
            return mpq(formula(mpfr(x)))

    return Function(name, parameters, exact, None, steepest, guard)


def sigmoid(x):
    return 1 / (1 + gmpy2.exp(-x))


def elu(alpha, gamma):
    return lambda x: gamma * (x if x > 0 else alpha * gmpy2.expm1(x))


def gelu_tanh(x):
    return x * sigmoid(gmpy2.sqrt(8 / gmpy2.const_pi()) * (x + mpq("0.044715") * x**3))


MODERATE = clip(-3.0, 3.0)
POSITIVE = clip(0.1, 100.0)

SMOOTH = [
    smooth("tanh", gmpy2.tanh),
    smooth("exp", gmpy2.exp, steepest=21, guard=MODERATE),
    smooth("gelu", lambda x: x * gmpy2.erfc(-x / gmpy2.sqrt(2)) / 2),
    smooth("sin", gmpy2.sin),
    smooth("sigmoid", sigmoid),
    smooth("log", gmpy2.log, steepest=10, guard=POSITIVE),
    smooth("elu", elu(0.7, 1), 0.7),
    smooth("square", lambda x: x * x, steepest=6, guard=MODERATE),
    smooth("hardswish", lambda x: x * min(max(x / 6 + 0.5, 0), 1)),
    smooth("sqrt", gmpy2.sqrt, guard=POSITIVE),
    smooth("softplus", lambda x: max(x, 0) + gmpy2.log1p(gmpy2.exp(-abs(x)))),
    smooth("cos", gmpy2.cos),
    smooth("pow", lambda x: x**3, 3.0, steepest=27, guard=MODERATE),
    smooth("erf", gmpy2.erf),
    smooth("silu", lambda x: x * sigmoid(x)),
    smooth("reciprocal", lambda x: 1 / x, steepest=100, guard=POSITIVE),
    smooth("selu", elu(-1.6, 1.05), -1.6, 1.05),
    smooth("gelu_tanh", gelu_tanh),
    smooth("pow", lambda x: x**-0.3, -0.3, steepest=6, guard=POSITIVE),
    smooth("softsign", lambda x: x / (1 + abs(x))),
    smooth("atan", gmpy2.atan),
    smooth("asin", gmpy2.asin, steepest=3, guard=clip(-0.9, 0.9)),
    smooth("acosh", gmpy2.acosh, guard=clip(1.2, 100.0)),
    smooth("gelu_cubic", lambda x: x * sigmoid(2 * (0.8 * x + 0.04 * x**3)), 0.8, 0.04),
    smooth("root", gmpy2.cbrt, 3.0, guard=POSITIVE),
]

STEPS = [
    Function("step", (), lambda x: mpq(x > 0), None),
    Function("sign", (), lambda x: mpq(gmpy2.sign(x)), None),
    Function("floor", (), lambda x: mpq(math.floor(x)), None),
    Function("round", (), lambda x: mpq(round(x)), None),
    Function("truncate", (-128.0, 127.0), lambda x: mpq(math.trunc(x)), None, guard=MODERATE),
]

#: Those of ExtendedCompiler.cpp.
SOFTSIGN = smooth("test_softsign", lambda x: x / (1 + abs(x)))
ZIGZAG = Function(
    "test_zigzag",
    (),
    lambda x: min(2 * x + mpq(3, 2), max(-x, x / 2 - mpq(3, 8))),
    (mpq(-1, 2), mpq(1, 4)),
    steepest=2,
)
