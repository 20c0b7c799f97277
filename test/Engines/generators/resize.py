"""Resize, and its older form Upsample."""

import numpy as np

from .registry import generates

SCALES = [1, 2, 2, 3, 4, 1.5, 1.1, 1.2, 1.25, 5 / 3, 7 / 3, 2.5, 0.5, 0.75, 0.6, 0.7, 1 / 3, 2 / 3]


def draw_layout(case):
    """A shape, and the axes to resize. Long axes have more samples that lie on a tie."""
    layout = case.choice(["NCHW", "NCHW", "NCHW", "NHWC", "HW", "NCW", "NCDHW"])
    axes = [axis for axis, letter in enumerate(layout) if letter in "DHW"]
    shape = [case.randint(1, 5 if letter in "DHW" else 2) for letter in layout]
    shape[case.choice(axes)] = case.randint(2, case.choice([10, 30]))
    return shape, axes


def draw_scales(case, shape, axes):
    def scale(size):
        options = [*SCALES, case.uniform(0.3, 3), case.randint(1, 2 * size) / size]
        least = 1 if case.op == "Upsample" else 1.001 / size
        return case.choice([x for x in options if x >= least])

    return [scale(size) if axis in axes else 1 for axis, size in enumerate(shape)]


def draw_coordinates(case):
    modes = [None, "half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "asymmetric"]
    modes += ["tf_half_pixel_for_nn"] * (case.opset < 18)
    modes += ["half_pixel_symmetric"] * (case.opset >= 19)
    return "tf_crop_and_resize" if case.chance(0.02) else case.choice(modes)


@generates("Upsample", weight=3)
def resize_by_scales(case):
    case.type = np.float32
    shape, axes = draw_layout(case)
    scales = np.array(draw_scales(case, shape, axes), np.float32)
    case.node(case.tensor(shape), scales=scales, mode=case.choice([None, "nearest", "linear"]))


@generates("Resize", weight=30)
def resize(case):
    if case.opset < 11:
        resize_by_scales(case)
        return
    mode = case.choice([None, "nearest", "nearest", "linear", "linear", "cubic"])
    interpolates = mode in ("linear", "cubic")
    case.type = case.type if case.chance(0.3) else np.float32
    case.limit(interpolates and not case.is_float, "integer")
    shape, axes = draw_layout(case)
    listed = case.maybe(case.sample(axes, len(axes))) if case.opset >= 18 else None
    given = listed or range(len(shape))
    # Before opset 13, an input that is left out must be an empty tensor.
    nothing = np.zeros(0, np.float32) if case.opset < 13 or case.chance(0.2) else None
    target = {"roi": nothing, "scales": nothing}
    if case.chance(0.5):
        target["scales"] = np.array(draw_scales(case, shape, axes), np.float32)[given]
    else:
        target["sizes"] = [
            case.randint(1, 2 * shape[axis] + 2) if axis in axes else shape[axis] for axis in given
        ]
    policy = case.choice(["stretch", "not_larger", "not_smaller"])
    target["keep_aspect_ratio_policy"] = case.maybe(policy, 0.5 if listed else 0.1)
    coordinates = draw_coordinates(case)
    if coordinates == "tf_crop_and_resize" or case.chance(0.1):
        target["roi"] = np.repeat(np.float32([0.25, 0.75]), len(given))
    antialias = case.maybe(case.randint(0, 1), 0.4 if interpolates else 0.05)
    case.limit(coordinates == "tf_crop_and_resize", "tf_crop_and_resize")
    case.limit(antialias, "Shrinking with antialias")
    if listed and case.chance(0.05):
        listed = [listed[0] - len(shape), *listed[1:]]
        case.corrupts_onnxruntime = True
        case.limit(True, "counts an axis from the end")
    rounding = case.choice([None, "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"])
    # A stored scale can put a sample beside a tie, which later releases of onnxruntime take for it.
    has_ties = "sizes" not in target and rounding not in ("floor", "ceil")
    case.limit(has_ties, "copies pixel")
    case.node(
        case.tensor(shape),
        mode=mode,
        axes=listed,
        coordinate_transformation_mode=coordinates,
        nearest_mode=rounding,
        cubic_coeff_a=case.choice([None, -0.5, -0.75]),
        exclude_outside=case.maybe(case.randint(0, 1), 0.8 if mode == "cubic" else 0.1),
        extrapolation_value=case.maybe(7.0, 0.2),
        antialias=antialias,
        **target,
    )
