"""Operators that move, drop or repeat elements."""

import math

import numpy as np
from onnx import helper

from .registry import generates

EXTREMES = [2**63 - 1, 2**62, 2**31 - 1, 10**9, -(2**31), -(2**63) + 1, -(2**63)]


def indices(case, size, shape):
    """From opset 11 on, they may count from the end."""
    return np.asarray(case.numbers.integers(-size if case.opset >= 11 else 0, size, shape))


def perhaps_variable(case, array):
    """Such indices are cast from floats, which lie on a jump or beside one."""
    if not case.takes_variables or case.chance(0.5):
        return array
    floats = np.asarray(array + case.choice([0, 0.5]) * np.sign(array), np.float32)
    return case.add("Cast", case.variable(floats), to=helper.np_dtype_to_tensor_dtype(array.dtype))


def of_any_width(case, array):
    return array.astype(case.choice([np.int32, np.int64]))


def any_width(case, array):
    return perhaps_variable(case, of_any_width(case, array))


@generates("Slice", weight=10)
def slice_(case):
    shape = case.shape(1, 3, 6)
    count = case.randint(1, len(shape))

    def bounds(low, high):
        usual = case.integers(count, low, high)
        others = [*EXTREMES, *range(-8, 8)]
        return [case.choice(others) if case.chance(0.5) else bound for bound in usual]

    steps = case.maybe(case.choices([1, 1, 2, 3, -1, -1, -1, -2, 9, -9], k=count), 0.8)
    starts, ends = bounds(0, 1), bounds(2, 6)
    for index, step in enumerate(steps or []):
        if step < 0:
            starts[index], ends[index] = ends[index], starts[index]
    axes = case.maybe(case.axes(len(shape), count))
    case.node(case.tensor(shape), starts=starts, ends=ends, axes=axes, steps=steps)


@generates("Pad", weight=15)
def pad(case):
    shape = case.shape(1, 4, 5)
    mode = case.choice([None, "constant", "reflect", "edge"] + ["wrap"] * 3 * (case.opset >= 19))
    axes = case.maybe(case.axes(len(shape))) if case.opset >= 18 else None
    sizes = [shape[axis] for axis in axes or range(len(shape))]

    def amount(size):
        if case.chance(0.5):
            return 0
        return case.randint(-size, 2 * size + 1) if case.chance(0.3) else case.randrange(size)

    pads = [amount(size) for size in sizes * 2]
    crops = np.minimum(pads, 0).reshape(2, -1).sum(0)
    case.limit((crops + sizes < 0).any(), "do not fit an axis")
    value = case.maybe(case.tensor([]))
    case.node(
        case.tensor(shape), pads=pads, mode=mode, axes=axes, value=value, constant_value=value
    )


@generates("Concat", weight=2)
def concat(case):
    shape = case.shape(1)
    axis = case.axis(len(shape))
    parts = []
    for _ in range(case.randint(1, 4)):
        shape[axis] = case.randint(0, 3)
        parts.append(case.tensor(shape))
    case.node(*parts, axis=axis)


@generates("Split", weight=3)
def split(case):
    shape = case.shape(1, 3)
    axis, parts = case.maybe(case.axis(len(shape))), case.randint(1, 4)
    lengths = case.maybe(case.integers(parts, 0, 3), 0.5)
    if lengths:
        shape[axis or 0] = sum(lengths)
    else:
        shape[axis or 0] = case.randint(1, 9) if case.opset >= 18 else parts * case.randint(1, 3)
    count = None if lengths else parts
    case.node(case.tensor(shape), axis=axis, split=lengths, num_outputs=count, results=parts)


@generates("Gather", weight=2)
def gather(case):
    shape = case.shape(1)
    axis = case.maybe(case.signed(case.randrange(len(shape)), len(shape)))
    listed = indices(case, shape[axis or 0], case.shape(0, 2))
    case.node(case.tensor(shape), any_width(case, listed), axis=axis)


@generates("GatherElements", weight=2)
def gather_elements(case):
    shape = case.shape(1)
    axis = case.maybe(case.axis(len(shape)))
    table = [case.choice([size, case.randint(1, size)]) for size in shape]
    table[axis or 0] = case.randint(1, 5)
    case.node(
        case.tensor(shape), any_width(case, indices(case, shape[axis or 0], table)), axis=axis
    )


@generates("GatherND", weight=2)
def gather_slices(case):
    shape = case.shape(1)
    shared = case.randrange(len(shape)) if case.opset >= 12 else 0
    rows = shape[:shared] + case.shape(0, 2)
    indexed = shape[shared : case.randint(shared + 1, len(shape))]
    table = np.stack([indices(case, size, rows) for size in indexed], -1)
    case.node(case.tensor(shape), perhaps_variable(case, table), batch_dims=shared or case.maybe(0))


@generates("ScatterND", weight=2)
def scatter_slices(case):
    shape = case.shape(1)
    width = case.randint(1, len(shape))
    places = list(np.ndindex(*shape[:width]))
    rows = case.sample(places, case.randint(1, min(len(places), 4)))
    table = np.array([list(map(case.signed, row, shape)) for row in rows])
    reduction = case.choice([None, None, "none", "none", "add"])
    case.limit(reduction == "add", "Its reduction")
    updates = case.tensor([len(rows), *shape[width:]])
    case.node(case.tensor(shape), perhaps_variable(case, table), updates, reduction=reduction)


@generates("OneHot", weight=2)
def one_hot(case):
    shape, depth = case.shape(0, 3), case.randint(1, 4)
    listed = np.asarray(case.numbers.integers(-6 if case.opset >= 11 else 0, 6, shape))
    values = np.asarray(case.numbers.uniform(-3, 3, 2), np.float32)
    axis = case.maybe(case.axis(len(shape) + 1))
    case.node(perhaps_variable(case, listed), np.asarray(depth), values, axis=axis)


@generates("ArgMax ArgMin", weight=2)
def index_of_extreme(case):
    shape = case.shape(1, 3, 7)
    x = np.round(case.tensor(shape))  # So that there are ties.
    axis = case.maybe(case.axis(len(shape)))
    index = case.node(x, axis=axis, keepdims=case.flag(), select_last_index=case.flag())
    case.add("Neg", index)  # Beside another output, a predicted class is left out.


@generates("Scatter ScatterElements", weight=4)
def scatter_elements(case):
    shape = case.shape(1, 3)
    axis = case.maybe(case.axis(len(shape)))
    size = shape[axis or 0]
    since = {None: 9, "none": 16, "add": 16, "mul": 16, "max": 18, "min": 18, "mean": 29}
    reduction = case.choice([name for name, opset in since.items() if case.opset >= opset])
    case.limit(reduction == "mean" and not case.is_float, "mean of integers")
    table = [case.choice([each, case.randint(1, each)]) for each in shape]
    if reduction in (None, "none"):
        listed = case.numbers.random(shape).argsort(axis or 0)[tuple(map(slice, table))]
    else:
        table[axis or 0] = case.randint(1, 5)
        listed = indices(case, size, table)
    x, updates = case.tensor(shape), case.tensor(table)
    case.node(x, of_any_width(case, listed), updates, axis=axis, reduction=reduction)


@generates("TensorScatter", weight=2)
def update_cache(case):
    shape = case.shape(3, 4)
    axis = case.maybe(case.signed(case.randrange(1, len(shape)), len(shape)))
    mode = case.choice([None, "linear", "circular"])
    update, room = list(shape), shape[axis or -2]
    update[axis or -2] = case.randint(1, room)
    last = 2 * room if mode == "circular" else room - update[axis or -2]
    starts = case.maybe(case.integers(shape[0], 0, last), 0.8)
    case.node(case.tensor(shape), case.tensor(update), starts, axis=axis, mode=mode)


@generates("Trilu")
def triangle(case):
    case.node(case.tensor(case.shape(2)), k=case.maybe(case.randint(-5, 5)), upper=case.flag())


@generates("Tile")
def tile(case):
    shape = case.shape(1, 3)
    case.node(case.tensor(shape), case.choices([0, 1, 1, 1, 2, 2, 2, 3], k=len(shape)))


@generates("Expand")
def expand(case):
    shape = case.shape()
    case.node(case.tensor(case.narrowed(shape)), case.narrowed(shape))


@generates("Flatten")
def flatten(case):
    shape = case.shape(1)
    axis = case.randint(-len(shape) if case.opset >= 11 else 0, len(shape))
    case.node(case.tensor(shape), axis=case.maybe(axis))


@generates("Reshape", weight=2)
def reshape(case):
    shape = case.shape()
    cut = case.randint(0, len(shape))
    rest = case.sample(shape[cut:], len(shape) - cut)
    wanted = shape[:cut] + case.choice([rest, [math.prod(rest)], [1, *rest]])
    allowzero = case.flag() if case.opset >= 14 else None
    if not allowzero:
        wanted[:cut] = [case.choice([0, size]) for size in shape[:cut]]
    if wanted and case.chance(0.5):
        wanted[case.randrange(len(wanted))] = -1
    case.node(case.tensor(shape), wanted, allowzero=allowzero)


@generates("Squeeze", weight=3)
def squeeze(case):
    shape = case.shape(1, 4, 2)
    axes = case.axes(len(shape), case.randint(0, len(shape)))
    for axis in axes:
        shape[axis] = 1
    case.node(case.tensor(shape), axes=case.maybe(axes, 0.8))


@generates("Unsqueeze", weight=2)
def unsqueeze(case):
    shape, count = case.shape(0, 3), case.randint(1, 3)
    case.node(case.tensor(shape), axes=case.axes(len(shape) + count, count))


@generates("Transpose")
def transpose(case):
    shape = case.shape(1, 5)
    case.node(case.tensor(shape), perm=case.maybe(case.sample(range(len(shape)), len(shape))))


@generates("DepthToSpace SpaceToDepth", weight=3)
def blocks(case):
    side = case.randint(1, 3)
    factors = [1, side * side, 1, 1] if case.op == "DepthToSpace" else [1, 1, side, side]
    x = case.tensor(np.multiply(case.shape(4, 4, 2), factors))
    case.node(x, blocksize=side, mode=case.choice([None, "DCR", "CRD"]))
