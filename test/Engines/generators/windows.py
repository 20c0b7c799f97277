"""Convolutions and pools."""

import numpy as np

from .registry import generates


def draw_window(case, rank):
    kernel = case.integers(rank, 1, 4 if rank < 3 else 2)
    auto_pad = case.choice([None, None, None, "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"])
    pads = [case.randint(0, size if case.chance(0.05) else size - 1) for size in kernel * 2]
    return {
        "kernel_shape": kernel,
        "strides": case.maybe(case.integers(rank, 1, case.choice([2, 3, 5])), 0.8),
        "dilations": case.maybe(case.integers(rank, 1, 3), 0.3),
        "auto_pad": auto_pad,
        "pads": case.maybe(pads, 0.7) if auto_pad in (None, "NOTSET") else None,
    }


def draw_image(case, rank, channels, longest=9):
    sizes = [case.randint(case.choice([1, 4, 4]), longest if rank < 3 else 4) for _ in range(rank)]
    return case.tensor([case.randint(1, 2), channels, *sizes])


def draw_rank(case):
    return case.choice([1, 1, 2, 2, 2, 3])


def convolve(case, x, weights, channels, groups, window):
    window["kernel_shape"] = case.maybe(window["kernel_shape"])
    bias = case.maybe(case.tensor([channels]))
    case.node(x, weights, bias, group=groups if groups > 1 else case.maybe(1), **window)


@generates("Conv", weight=10)
def convolution(case):
    rank, groups = draw_rank(case), case.choice([1, 1, 2, 3])
    inputs, outputs = case.integers(2, 1, 2)
    window = draw_window(case, rank)
    # Where onnxruntime does not crop yet, onnx.reference does.
    skips_pixels = np.greater(window["strides"] or 1, window["kernel_shape"]).any()
    case.limit(skips_pixels, "negative padding")
    weights = case.tensor([groups * outputs, inputs, *window["kernel_shape"]])
    convolve(case, draw_image(case, rank, groups * inputs), weights, len(weights), groups, window)


@generates("ConvTranspose", weight=10)
def transposed_convolution(case):
    rank, groups = draw_rank(case), case.choice([1, 1, 2, 3])
    inputs, outputs = case.integers(2, 1, 2)
    window = draw_window(case, rank)
    x = draw_image(case, rank, groups * inputs, 5)
    kernel, strides = window["kernel_shape"], window["strides"] or [1] * rank
    ends = np.maximum(strides, window["dilations"] or 1).tolist()
    # The refusals do not ask whether onnxruntime happens to be right.
    case.limit(ends != strides, "not below its stride")
    window["output_padding"] = case.maybe([case.randrange(end) for end in ends], 0.4)
    if case.chance(0.3):
        extents = np.subtract(kernel, 1) * (window["dilations"] or 1) + 1
        full = np.subtract(x.shape[2:], 1) * strides + extents + (window["output_padding"] or 0)
        sizes = np.maximum(full + case.choices([-3, -2, -1, -1, 0, 0, 1, 1, 2], k=rank), 1)
        front = [len(x), groups * outputs] if case.chance(0.1) else []
        window["output_shape"] = front + sizes.tolist()
        case.limit((sizes > full).any(), "larger than its kernel reaches")
        case.limit(case.opset < 11, "odd amount of padding")
    weights = case.tensor([groups * inputs, outputs, *kernel])
    convolve(case, x, weights, groups * outputs, groups, window)


@generates("AveragePool LpPool MaxPool", weight=12)
def pool(case):
    rank = draw_rank(case)
    x = draw_image(case, rank, case.randint(1, 2))
    p = case.choice([None, 1, 1, 2, 2, 3, 4])
    case.limit(True, "holds only padding")
    window = draw_window(case, rank)
    # The refusal does not ask whether the smaller padding leaves the same windows.
    case.limit(window["dilations"], "both dilations and auto_pad")
    if case.op == "MaxPool" and case.chance(0.1):
        pads = [0, 0, *case.integers(rank, 0, 1), 0, 0, *case.integers(rank, 0, 1)]
        lowest = np.asarray(-np.inf, case.type)
        x = case.add("Pad", x, pads=pads, value=lowest, constant_value=lowest)
    case.node(
        x,
        ceil_mode=case.flag(),
        count_include_pad=case.flag(),
        storage_order=case.flag(),
        p=p,
        **window,
    )


@generates("GlobalAveragePool GlobalLpPool GlobalMaxPool")
def global_pool(case):
    case.node(case.tensor(case.shape(3, 5)), p=case.maybe(case.randint(1, 5)))


@generates("CausalConvWithState", weight=2)
def causal_convolution(case):
    batch, channels, length, taps = case.shape(4, 4)
    dilation = case.maybe(case.randint(1, 3)) if case.opset >= 29 else None
    case.node(
        case.tensor([batch, channels, length]),
        case.tensor([channels, 1, taps]),
        bias=case.maybe(case.tensor([channels])),
        past_state=case.maybe(case.tensor([batch, channels, (taps - 1) * (dilation or 1)])),
        dilation=dilation,
        activation=case.choice([None, "none", "silu", "swish"]),
        results=2,
    )
