"""Judges the importer's answer to one case."""

import enum

import numpy as np
from opinions import text_opinion
from text import Undefined

#: The words with which the importer refuses a corner that has two meanings.
DISPUTE = "inference engines disagree"
#: Two meanings can give one maximum by chance, so a refusal gets this many inputs to prove itself.
ATTEMPTS = 200
#: As docs/deployed.md lists them.
WITHOUT_ERROR_MODEL = {
    "AffineGrid",
    "Attention",
    "CumProd",
    "Einsum",
    "GridSample",
    "LRN",
    "ReduceProd",
    "ScatterElements",
}


class Verdict(enum.Enum):
    AGREED = "agreed with onnxruntime and with ONNX's text"
    TEXT_ONLY = "rejected by onnxruntime, and agreed with ONNX's text"
    DISPUTED = "refused by us, since onnxruntime and ONNX's text disagree"
    LIMIT = "refused by us, for a stated limit"
    INVALID = "refused by us, and rejected by onnxruntime or undefined in ONNX's text"
    FAILED = "failed"


class Failure(Exception):
    def __init__(self, cause, **opinions):
        super().__init__(cause)
        self.opinions = opinions


def has_values(opinion):
    return isinstance(opinion, list)


def same_array(a, b):
    """`b` has the declared type. Engines compute in float32, and integers must be exact."""
    if a.shape != b.shape:
        return False
    tolerance = 0 if b.dtype.kind in "biu" else 1e-4
    return np.allclose(a.astype(float), b.astype(float), rtol=tolerance, atol=tolerance)


def same(a, b):
    return has_values(a) and has_values(b) and len(a) == len(b) and all(map(same_array, a, b))


def differ_on_other_data(case, onnxruntime):
    for _ in range(ATTEMPTS):
        case.redraw_data()
        if not same(text_opinion(case), onnxruntime(case)):
            return True
    return False


def check_deployed(case, importer, engine):
    """With no tolerance of its own, except for the test evaluator's float64."""
    values, errors = importer.deployed(case)
    if not has_values(values):
        if case.op in WITHOUT_ERROR_MODEL:
            return
        raise Failure("deployed arithmetic refuses it", importer=values)
    for value, error, theirs in zip(values, errors, engine, strict=True):
        # An error that is not known makes no claim.
        excess = abs(theirs - value) - error - 2.0**-50 * abs(value)
        if (excess > 0).any():
            cause = f"onnxruntime passes the errors of deployed arithmetic by {np.nanmax(excess)}"
            raise Failure(cause, importer=values, errors=errors, onnxruntime=engine)


def judge(case, importer, onnxruntime):
    """Returns a verdict, or raises a `Failure`."""
    ours, engine, text = importer(case), onnxruntime(case), text_opinion(case)

    def require(holds, cause):
        if not holds:
            raise Failure(cause, importer=ours, onnxruntime=engine, text=text)

    if has_values(ours):
        require(not has_values(engine) or same(ours, engine), "it differs from onnxruntime")
        require(same(ours, text), "it differs from ONNX's text")
        if has_values(engine):
            check_deployed(case, importer, engine)
        return Verdict.AGREED if has_values(engine) else Verdict.TEXT_ONLY
    is_limit = any(message in ours for message in case.limits)
    if isinstance(text, Undefined):
        return Verdict.INVALID
    if not has_values(engine):
        require(is_limit or DISPUTE in ours, "the refusal is unexpected")
        return Verdict.INVALID
    if DISPUTE in ours and has_values(text) and not same(text, engine):
        return Verdict.DISPUTED
    if is_limit:
        return Verdict.LIMIT
    require(DISPUTE in ours and has_values(text), "the refusal is unexpected")
    require(differ_on_other_data(case, onnxruntime), "it is refused, though the other two agree")
    return Verdict.DISPUTED
