"""Casts, and the operators with which models compute shapes and weights."""

import ml_dtypes
import numpy as np
from onnx import helper, numpy_helper

from .registry import generates

FLOATS = [np.float16, np.float32, np.float64]
INTEGERS = [np.int8, np.uint8, np.int16, np.int32, np.int64]


def code_of(kind):
    return helper.np_dtype_to_tensor_dtype(np.dtype(kind))


def near_whole_numbers(case, shape):
    """A computed constant that is whole over the reals, and may be just beside that in its type."""
    whole, divisor = (np.asarray(case.numbers.integers(1, 50, shape), case.type) for _ in range(2))
    if case.chance(0.3):
        root = case.add("Sqrt", case.constant(whole))
        return case.add("Mul", root, root), whole
    quotient = case.add("Div", case.constant(whole), case.constant(divisor))
    return case.add("Mul", quotient, case.constant(divisor)), whole


def large_integers(case, shape):
    """float64 cannot tell these apart."""
    return np.asarray(2**60 + case.numbers.integers(0, 3, shape))


@generates("Ceil Floor Round Sign", weight=2)
def rounding(case):
    shape = case.shape()
    if case.is_float and case.chance(0.5):
        case.node(near_whole_numbers(case, shape)[0])
    else:
        halves = np.asarray((2 * case.tensor(shape)).round() / 2, case.type)
        case.node(case.choice([halves, case.tensor(shape)]))


@generates("Equal Greater GreaterOrEqual Less LessOrEqual", weight=2)
def comparison(case):
    shape = case.shape()
    if case.is_float and case.chance(0.5):
        case.node(*near_whole_numbers(case, shape))
    elif case.type == np.int64 and case.chance(0.5):
        case.node(large_integers(case, shape), large_integers(case, shape))
    else:
        case.node(*(np.asarray(case.tensor(case.narrowed(shape)).round()) for _ in range(2)))


@generates("And Or Xor")
def logic(case):
    shape = case.shape()
    case.node(case.truths(case.narrowed(shape)), case.truths(case.narrowed(shape)))


@generates("Not")
def negation(case):
    case.node(case.truths(case.shape()))


@generates("Mod", weight=2)
def modulo(case):
    case.type = case.choice([np.float32, np.float64, np.int32, np.int64, np.int64])
    shape = case.shape()
    fmod = 1 if case.is_float else case.flag()
    is_large = case.type == np.int64 and case.chance(0.3)
    # onnxruntime computes this one in float64.
    case.limit(is_large and fmod, "engines may differ")
    a = large_integers(case, shape) if is_large else case.tensor(case.narrowed(shape), -9, 9)
    case.node(a, case.nonzero(case.narrowed(shape)), fmod=fmod)


@generates("Range", weight=3)
def range_(case):
    """The limit is often a whole number of steps away, which a tenth is not in binary."""
    unit = case.choice([1, 0.1, 0.1, 0.25, 1 / 3]) if case.is_float else 1
    start, step = case.randint(-5, 5), case.choice([1, 1, 2, 3, -1, -2])
    limit = start + step * case.randint(-1, 9) + case.choice([0, 0, 1])
    numbers = (np.asarray(unit * number, case.type) for number in (start, limit, step))
    case.node(*map(case.constant, numbers), stash_type=case.maybe(1, 0.9))


@generates("Cast CastLike", weight=4)
def cast(case):
    source = case.choice([*FLOATS, np.float32, np.float32, *INTEGERS[3:], np.bool_])
    targets = [*FLOATS, *FLOATS, *INTEGERS, np.bool_] + [ml_dtypes.bfloat16] * (case.opset >= 13)
    target = case.choice(targets)
    # ONNX leaves open what a float becomes if its integer type cannot hold it.
    reach = (-3000, 3000) if target not in INTEGERS[:2] else (0, 100)
    x = np.asarray(case.numbers.uniform(*reach, case.shape()) * case.choice([1, 0.001]), source)
    like = case.constant(np.zeros(1, target)) if case.op == "CastLike" else None
    y = case.node(
        x, target_type=like, to=code_of(target), saturate=case.flag(), round_mode=case.maybe("up")
    )
    # The two ways round differently only within a float32 step of a tie, which no draw meets.
    rounds_twice = source == np.float64 and target in (np.float16, ml_dtypes.bfloat16)
    case.limit(rounds_twice and case.nodes[0].input[0] in case.variables, "Cast to float32 first")
    if target == ml_dtypes.bfloat16:
        case.add("Cast", y, to=code_of(np.float32))


@generates("Constant", weight=2)
def constant(case):
    value = numpy_helper.from_array(case.tensor(case.shape()))
    forms = [{"value": value}]
    if case.opset >= 12:
        sparse = helper.make_sparse_tensor(
            numpy_helper.from_array(np.float32([1])), numpy_helper.from_array(np.int64([2])), [4]
        )
        forms += [
            {"value_int": case.randint(-9, 9)},
            {"value_ints": case.integers(3, -9, 9)},
            {"value_float": case.uniform(-9, 9)},
            {"value_floats": [case.uniform(-9, 9), 0.1]},
            {"sparse_value": sparse},
        ]
    form = case.choice(forms)
    case.limit("sparse_value" in form, "sparse_value")
    case.node(**form)


@generates("ConstantOfShape")
def constant_of_shape(case):
    case.type = case.choice([np.float32, np.float64, np.int32, np.int64])
    value = case.maybe(numpy_helper.from_array(case.tensor([1])))
    case.node(case.integers(case.randint(0, 3), 0, 4), value=value)


@generates("Shape Size", weight=2)
def shape(case):
    start, end = (case.maybe(case.randint(-6, 6)) for _ in range(2))
    case.node(case.tensor(case.shape()), start=start, end=end)
