"""The operators of the domain ai.onnx.ml."""

import numpy as np

from .registry import generates


def samples(case):
    case.type = case.choice([np.float32] * 5 + [np.float64])
    return case.nonzero(case.choice([case.shape(1, 2, 5), case.shape(2, 2, 5)]))


def floats(case, count):
    return [case.uniform(-2, 2) for _ in range(count)]


def draw_transform(case):
    transform = case.choice(
        [None, "NONE", "SOFTMAX", "SOFTMAX", "LOGISTIC", "LOGISTIC", "PROBIT", None]
    )
    case.limit(transform == "PROBIT", "Its post_transform")
    return transform


def labels(case, integer_attribute, count):
    if case.chance(0.5):
        return {integer_attribute: case.sample(range(9), count)}
    return {"classlabels_strings": case.sample("abcdefghi", count)}


@generates("ai.onnx.ml.ArrayFeatureExtractor")
def extractor(case):
    shape = case.shape(1, 3)
    case.node(case.tensor(shape), case.numbers.integers(0, shape[-1], case.shape(1, 2)))


@generates("ai.onnx.ml.LinearClassifier", weight=3)
def classifier(case):
    x, rows = samples(case), case.randint(1, 4)
    case.limit(rows == 1, "a row of coefficients for each")
    case.node(
        x,
        coefficients=floats(case, rows * x.shape[-1]),
        intercepts=case.maybe(floats(case, rows), 0.9),
        multi_class=case.flag(),
        post_transform=draw_transform(case),
        results=2,
        **labels(case, "classlabels_ints", max(rows, 2)),
    )
    del case.outputs[0]


@generates("ai.onnx.ml.LinearRegressor", weight=3)
def regressor(case):
    x, targets = samples(case), case.randint(1, 4)
    case.node(
        x,
        coefficients=floats(case, targets * x.shape[-1]),
        intercepts=case.maybe(floats(case, targets if case.chance(0.9) else 1)),
        targets=targets if targets > 1 else case.maybe(1),
        post_transform=draw_transform(case),
    )


@generates("ai.onnx.ml.Normalizer", weight=2)
def normalizer(case):
    norm = case.choice([None, "MAX", "L1", "L1", "L1", "L2", "L2", "L2"])
    case.limit(norm in (None, "MAX"), "Its norm is")
    x = samples(case)
    case.node(abs(x) if case.chance(0.3) else x, norm=norm)


@generates("ai.onnx.ml.Scaler", weight=2)
def scaler(case):
    x = samples(case)
    x = x if case.chance(0.7) else case.tensor(case.shape(3, 3, 3))
    count = case.choice([1, x.shape[-1], case.choice(x.shape)])
    scale, offset = (case.maybe(floats(case, count), 0.9) for _ in range(2))
    case.node(x, scale=scale, offset=offset)


@generates("ai.onnx.ml.ZipMap")
def zip_map(case):
    x = case.tensor(case.shape(2, 2))
    names = labels(case, "classlabels_int64s", x.shape[-1])
    case.node(x, **{name: sorted(values) for name, values in names.items()})
