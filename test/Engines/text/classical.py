"""The operators of the domain ai.onnx.ml."""

import numpy as np

from .common import Undefined

TRANSFORMS = {
    "NONE": lambda y: y,
    "SOFTMAX": lambda y: np.exp(y) / np.exp(y).sum(1, keepdims=True),
    "LOGISTIC": lambda y: 1 / (1 + np.exp(-y)),
}


def scores(opset, x, coefficients, intercepts=None, post_transform="NONE", **_):
    y = np.atleast_2d(x) @ np.reshape(coefficients, (-1, x.shape[-1])).T
    if intercepts and len(intercepts) != y.shape[1]:
        raise Undefined("each score needs an intercept")
    return TRANSFORMS[post_transform](y + (intercepts or 0))


def normalizer(opset, x, norm="MAX"):
    """The text's formulas lose the signs, which onnx.reference and scikit-learn keep."""
    return x / np.linalg.norm(x, {"MAX": np.inf, "L1": 1, "L2": 2}[norm], -1, keepdims=True)


def scaler(opset, x, scale=(1,), offset=(0,)):
    if {len(scale), len(offset)} - {1, x.shape[-1] if x.ndim <= 2 else 1}:
        raise Undefined("its input has no row of features for each sample")
    return (x - np.array(offset)) * scale


FORMULAS = {
    "LinearClassifier": lambda *operands, **attributes: [0, scores(*operands, **attributes)],
    "LinearRegressor": scores,
    "Normalizer": normalizer,
    "Scaler": scaler,
    "ZipMap": lambda opset, x, **_: x,
}
