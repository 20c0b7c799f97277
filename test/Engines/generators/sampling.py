"""Sampling at the points of a grid."""

import numpy as np

from .registry import generates


@generates("GridSample", weight=12)
def grid_sample(case):
    case.type = np.float32
    rank = case.choice([2, 2, 2, 3]) if case.opset >= 20 else 2
    prefix = "" if case.opset >= 20 else "bi"
    mode = case.choice([None, "nearest", prefix + "linear", prefix + "cubic"])
    batch, reach = case.randint(1, 2), case.choice([1, 1.5, 6])
    aligns = case.flag()
    # With aligned corners, onnx.reference divides by zero to reflect in an axis of one pixel.
    x = case.tensor([batch, case.randint(1, 2), *case.integers(rank, 2 if aligns else 1, 5)])
    grid = case.tensor([batch, *case.integers(rank, 1, 3), rank], -reach, reach)
    if case.chance(0.4):  # On pixels, and midway between them.
        grid = np.round(4 * grid) / 4
    case.limit(mode == prefix + "cubic", "cubic with border padding")
    padding = case.choice([None, "zeros", "border", "reflection"])
    case.node(x, grid, mode=mode, padding_mode=padding, align_corners=aligns)


@generates("AffineGrid", weight=2)
def affine_grid(case):
    rank, batch, aligns = case.randint(2, 3), case.randint(1, 2), case.flag()
    sizes = case.integers(rank, case.choice([1, 2, 2]), 4)
    case.limit(aligns and 1 in sizes, "an axis of one pixel")
    case.node(case.tensor([batch, rank, rank + 1]), [batch, 2, *sizes], align_corners=aligns)
