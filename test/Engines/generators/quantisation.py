"""Between floats and the integers that stand for them."""

import numpy as np

from .constants import code_of
from .registry import generates


def draw_groups(case, shape):
    """The shape of the scales, and the attributes that say which elements each is for."""
    axis = case.maybe(case.axis(len(shape)))
    along = 1 if axis is None else axis
    groups = case.choice([[], [shape[along]]]) if case.opset >= 13 else []
    block = case.maybe(case.randint(1, 3), 0.5) if case.opset >= 21 else None
    if block:
        groups = list(shape)
        groups[along] = -(-shape[along] // block)
    return groups, {"axis": axis, "block_size": block}


def levels(case, kind, shape):
    return np.asarray(case.numbers.integers(0 if kind == np.uint8 else -99, 99, shape), kind)


@generates("DequantizeLinear", weight=3)
def dequantize(case):
    kind, shape = case.choice([np.int8, np.uint8, np.int32]), case.shape(2, 4, 5)
    groups, attributes = draw_groups(case, shape)
    case.type = np.float32
    x = levels(case, kind, shape)
    if case.takes_variables:
        x = case.add("Cast", case.variable(x.astype(np.float32)), to=code_of(kind))
    case.node(
        x,
        case.tensor(groups, 0.01, 1),
        None if kind == np.int32 else case.maybe(levels(case, kind, groups)),
        output_dtype=case.maybe(code_of(np.float32), 0.8),
        **attributes,
    )


@generates("QuantizeLinear", weight=3)
def quantize(case):
    kind, shape = case.choice([np.int8, np.uint8]), case.shape(2, 4, 5)
    groups, attributes = draw_groups(case, shape)
    case.type = np.float32
    zero = case.maybe(levels(case, kind, groups), 0.8)
    case.node(
        case.tensor(shape, -30, 30),
        case.tensor(groups, 0.1, 1),
        zero,
        output_dtype=case.maybe(code_of(kind), 0.8),
        saturate=case.flag(),
        **attributes,
    )
