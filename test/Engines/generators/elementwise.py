"""Operators that act on each element."""

import numpy as np

from .registry import generates


@generates("Abs Cos Cosh Erf Exp HardSwish Identity Mish Neg Relu Sigmoid Sin Sinh Softplus")
@generates("Asinh Atan Expm1 Softsign Tanh")
def function(case):
    reach = case.choice([1, 4, 30])
    case.limit(case.op == "Erf" and not case.is_float, "fraction of an integer type")
    case.node(case.tensor(case.shape(), -reach, reach))


@generates("Acos Asin Atanh Log1p Tan")
def function_of_fractions(case):
    case.node(case.tensor(case.shape(), -0.99, 0.99))


@generates("Acosh")
def area_cosine(case):
    case.node(case.tensor(case.shape(), 1.01, 30))


@generates("Log Sqrt")
def function_of_positives(case):
    case.node(case.tensor(case.shape(), 0.01, 9))


@generates("Reciprocal")
def reciprocal(case):
    case.node(case.nonzero(case.shape()))


@generates("Celu Elu HardSigmoid LeakyRelu Selu")
def function_with_parameters(case):
    alpha = case.maybe(case.choice([1, 1, -1]) * case.uniform(0.1, 2))
    case.limit(case.op == "Celu" and alpha and alpha < 0, "alpha is not positive")
    case.node(case.tensor(case.shape()), alpha=alpha, beta=case.real(-1, 1), gamma=case.real(-2, 2))


@generates("Gelu")
def gelu(case):
    case.node(case.tensor(case.shape()), approximate=case.choice([None, "none", "tanh"]))


@generates("Swish", weight=2)
def swish(case):
    case.type = np.float32  # onnxruntime has no other.
    case.node(case.tensor(case.shape()), alpha=case.real(-2, 2))


@generates("GeGLU SwiGLU")
def gated_unit(case):
    shape, approximate = case.shape(), case.choice([None, "none", "tanh"])
    case.node(
        case.tensor(shape), case.tensor(shape), alpha=case.real(-2, 2), approximate=approximate
    )


@generates("Shrink", weight=2)
def shrink(case):
    lambd = case.maybe(case.choice([0.0, 1.0, case.uniform(-1, 2), case.uniform(0, 2)]), 0.8)
    threshold = 0.5 if lambd is None else lambd
    bias = threshold if case.chance(0.8) else case.real(-1, 1)
    case.limit(threshold < 0, "threshold is negative")
    case.limit(not case.is_float, "fraction of an integer type")
    case.node(case.tensor(case.shape()), lambd=lambd, bias=bias)


@generates("Clip", weight=3)
def clip(case):
    """The limits may cross."""

    def limit(side):
        if case.is_float and case.chance(0.1):
            return np.asarray(side * np.inf, case.type)
        return case.maybe(case.tensor([], side - 2, side + 2), 0.8)

    case.node(case.tensor(case.shape()), min=limit(-1), max=limit(1))


@generates("PRelu", weight=2)
def parametric_relu(case):
    shape = case.shape()
    case.node(case.tensor(shape), case.tensor(case.narrowed(shape)))


@generates("Add Div Mul Sub", weight=2)
def arithmetic(case):
    shape = case.shape()
    case.node(case.tensor(case.narrowed(shape)), case.nonzero(case.narrowed(shape)))


@generates("Max Mean Min Sum", weight=2)
def variadic(case):
    """These broadcast from opset 8 on."""
    shape = case.shape()
    shapes = [case.narrowed(shape) if case.opset >= 8 else shape for _ in range(case.randint(1, 4))]
    case.node(*map(case.tensor, shapes))


@generates("Pow", weight=3)
def power(case):
    """From opset 12 on, the exponent has a type of its own."""
    shape = case.shape()
    bases, exponents = case.narrowed(shape), case.narrowed(shape)
    if case.is_float and case.chance(0.5):
        case.node(case.tensor(bases, 0.2), case.tensor(exponents))
        return
    whole = case.numbers.integers(-3 if case.is_float else 0, 5, exponents)
    kind = case.choice([np.float32, np.int64, np.int32]) if case.opset >= 12 else case.type
    case.node(case.nonzero(bases), case.constant(np.asarray(whole, kind)))


@generates("Dropout")
def dropout(case):
    training = case.maybe(np.asarray(case.chance(0.2)))
    case.limit(training and case.opset >= 12, "training mode")
    case.limit(case.opset < 12, 'The output "y0_1"')
    case.node(
        case.tensor(case.shape()),
        ratio=case.maybe(np.asarray(0.25, np.float32)),
        seed=case.maybe(3),
        training_mode=training,
        results=case.randint(1, 2),
    )


@generates("Where", weight=4)
def where(case):
    case.type = case.choice([np.float32, np.float32, np.float64, np.int64])
    shape = case.shape()
    if case.is_float and case.chance(0.5):
        case.choice([leaky_relu_written_out, elu_written_out, greater_of_two])(case, shape)
        return
    operands = [case.tensor(case.narrowed(shape)) for _ in range(2)]
    case.node(case.truths(case.narrowed(shape)), *operands)


def choose(case, a, b, if_greater, if_less):
    """Takes each way to write the test."""
    tests = ["Greater", "Less"] + ["GreaterOrEqual", "LessOrEqual"] * (case.opset >= 12)
    test = case.choice(tests)
    branches = [if_greater, if_less] if test.startswith("Greater") else [if_less, if_greater]
    case.node(case.add(test, a, b), *branches)


def leaky_relu_written_out(case, shape):
    x = case.variable(case.tensor(shape))
    slope = case.constant(case.tensor([]))
    choose(case, x, np.zeros([], case.type), x, case.add("Mul", x, slope))


def elu_written_out(case, shape):
    x = case.variable(case.tensor(shape))
    below = case.add("Mul", case.add("Elu", x), case.constant(case.tensor([], 0.1)))
    choose(case, x, np.zeros([], case.type), x, below)


def greater_of_two(case, shape):
    a, b = (case.variable(case.tensor(case.narrowed(shape))) for _ in range(2))
    choose(case, a, b, *case.sample([a, b], 2))
