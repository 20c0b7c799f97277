"""Products, reductions, normalisations and sorting."""

import numpy as np
from onnx import TensorProto

from .registry import generates


@generates("MatMul", weight=3)
def matrix_product(case):
    batch, (rows, inner, columns) = case.shape(0, 2, 3), case.shape(3, 3)
    a = [inner] if case.chance(0.2) else [*case.narrowed(batch), rows, inner]
    b = [inner] if case.chance(0.2) else [*case.narrowed(batch), inner, columns]
    case.node(case.tensor(a), case.tensor(b))


@generates("Gemm", weight=3)
def gemm(case):
    case.type = case.type if case.is_float else np.float32
    rows, inner, columns = case.shape(3, 3)
    flip_a, flip_b = case.flag(), case.flag()
    a = case.tensor([inner, rows] if flip_a else [rows, inner])
    b = case.tensor([columns, inner] if flip_b else [inner, columns])
    c = case.maybe(case.tensor(case.narrowed([rows, columns])), 0.7 if case.opset >= 11 else 1)
    alpha, beta = (case.choice([None, 0.0, 1.0, case.uniform(-2, 2)]) for _ in range(2))
    case.node(a, b, c, transA=flip_a, transB=flip_b, alpha=alpha, beta=beta)


@generates("Einsum", weight=6)
def einsum(case):
    sizes = {letter: case.randint(1, 3) for letter in case.choice(["ijkl", "abAB"])}
    batch = case.maybe(case.shape(0, 2, 3), 0.3)
    terms, operands = [], []
    for _ in range(case.randint(1, 3)):
        draw = case.choices if case.chance(0.2) else case.sample
        letters = draw(list(sizes), k=case.randint(0, 3))
        own = {letter: 1 if case.chance(0.05) else size for letter, size in sizes.items()}
        shape = [own[letter] for letter in letters]
        if batch is not None and case.chance(0.8):
            at = case.randint(0, len(letters))
            letters.insert(at, "...")
            shape[at:at] = [case.choice([1, size, size]) for size in batch]
        terms.append(letters)
        operands.append(case.tensor(shape))
    equation = case.choice([",", ", "]).join(map("".join, terms))
    if case.chance(0.7) or not equation:
        used = sorted({letter for term in terms for letter in term})
        kept = [letter for letter in used if letter == "..." or case.chance(0.6)]
        equation += "->" + "".join(case.sample(kept, len(kept)))
    case.node(*operands, equation=equation)


@generates("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean", weight=2)
@generates("ReduceMin ReduceProd ReduceSum ReduceSumSquare", weight=2)
def reduction(case):
    if case.op == "ReduceLogSum" and not case.is_float:  # onnx.reference fails on integers.
        case.type = np.float32
    shape = case.shape(0, 3, 3 if case.op == "ReduceProd" else 5)
    x = case.tensor(shape, 0.1 if case.op == "ReduceLogSum" else -3)
    if case.op == "ReduceProd" and not case.is_float:
        x = np.asarray(np.clip(x, -2, 2))
    has_fractions = case.op in ("ReduceL2", "ReduceLogSumExp", "ReduceMean")
    case.limit(has_fractions and not case.is_float, "integer")
    case.node(
        x,
        axes=case.maybe(case.axes(len(shape), case.randint(0, len(shape))), 0.8),
        keepdims=case.flag(),
        noop_with_empty_axes=case.flag(),
    )


@generates("CumProd CumSum LogCumSumExp")
def prefixes(case):
    shape = case.shape(1, 3, 6)
    axis = np.asarray(case.axis(len(shape)), case.choice([np.int32, np.int64]))
    case.node(case.tensor(shape), axis=axis, exclusive=case.flag(), reverse=case.flag())


@generates("LogSoftmax Softmax", weight=2)
def softmax(case):
    shape, reach = case.shape(2, 4, 5), case.choice([2, 20])
    case.node(case.tensor(shape, -reach, reach), axis=case.maybe(case.axis(len(shape))))


@generates("TopK", weight=2)
def top(case):
    shape = case.shape(1, 3, 7)
    axis = case.maybe(case.axis(len(shape)))
    k = case.randint(1, shape[-1 if axis is None else axis])
    is_sorted = case.flag()
    case.limit(is_sorted == 0 and k > 1, "order of its results")
    case.node(
        case.tensor(shape), k=k, K=[k], axis=axis, largest=case.flag(), sorted=is_sorted, results=2
    )
    case.outputs.pop()


@generates("BatchNormalization", weight=3)
def batch_normalization(case):
    shape = case.shape(1)
    spatial = case.flag() if case.opset < 9 else None
    each = (shape[1:] if spatial == 0 else shape[1:2]) or [1]
    training = int(case.opset >= 14 and case.chance(0.1))
    case.limit(training, "training mode")
    case.node(
        case.tensor(shape),
        *(case.tensor(each) for _ in range(3)),
        case.tensor(each, 0.05),
        epsilon=case.real(0, 0.5),
        momentum=case.real(0, 1),
        spatial=spatial,
        training_mode=training or case.maybe(0),
        results=3 if training else 1,
    )
    del case.outputs[1:]


def spread_out(case, shape):
    """No two elements are close, so float32 loses no variance to cancellation."""
    count = int(np.prod(shape))
    values = case.numbers.permutation(count) - count / 2 + case.uniform(0.2, 0.8)
    return (values / 4).astype(case.type).reshape(shape)


def draw_stash_type(case):
    """onnx.reference computes only with the default."""
    is_narrow = case.chance(0.1)
    case.limit(is_narrow, "Its stash_type")
    return TensorProto.BFLOAT16 if is_narrow else case.maybe(TensorProto.FLOAT)


@generates("InstanceNormalization")
def instance_normalization(case):
    shape = case.shape(3, 5, 3)
    scale, shift = (case.tensor(shape[1:2]) for _ in range(2))
    case.node(spread_out(case, shape), scale, shift, epsilon=case.real(0.01, 0.5))


@generates("GroupNormalization", weight=2)
def group_normalization(case):
    shape, groups = case.shape(3, 4, 3), case.randint(1, 3)
    shape[1] *= groups
    scale, shift = (case.tensor([groups if case.opset < 21 else shape[1]]) for _ in range(2))
    case.node(
        spread_out(case, shape),
        scale,
        shift,
        num_groups=groups,
        epsilon=case.real(0.01, 0.5),
        stash_type=draw_stash_type(case),
    )


@generates("LayerNormalization RMSNormalization", weight=2)
def layer_normalization(case):
    shape = case.shape(1, 4, 3)
    axis = case.maybe(case.axis(len(shape)))

    def parameter():
        usual = shape[-1 if axis is None else axis :]
        return case.tensor(usual if case.chance(0.6) else case.narrowed(shape))

    case.node(
        spread_out(case, shape),
        parameter(),
        B=case.maybe(parameter()),
        axis=axis,
        epsilon=case.real(0.01, 0.5),
        stash_type=draw_stash_type(case),
    )


@generates("LpNormalization")
def lp_normalization(case):
    shape = case.shape(1)
    axis = case.maybe(case.axis(len(shape)))
    case.node(case.nonzero(shape), axis=axis, p=case.choice([None, 1, 2]))


@generates("LRN", weight=2)
def local_response_normalization(case):
    shape = case.shape(*case.choice([(4, 4), (4, 4), (3, 5)]), 3)
    shape[1] = case.randint(1, 7)
    case.node(
        case.tensor(shape),
        size=case.choice([1, 3, 3, 5, 5, 7, 2, 4]),
        alpha=case.real(0.01, 2),
        beta=case.real(0.1, 2),
        bias=case.real(0.5, 2),
    )
