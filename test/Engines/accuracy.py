"""Checks what deployed arithmetic assumes of each elementary function, over float32's values.

It prints the largest share of the allowed error that onnxruntime uses, and PyTorch if it is
installed. The truth is computed in float64. lib/Import/Engine.cpp holds the same allowances.
"""

import argparse
import importlib.util
import math
import sys

import numpy as np
import onnxruntime
from case import make_model
from onnx import helper

UNIT = 2.0**-24
FLOOR = 16 * 2.0**-126
#: A larger result leaves no bounds, and so does a larger argument of a gate.
LIMIT = 2.0**64
CHUNK = 1 << 16

#: Units of the result's size, of 1, and of the argument's size.
ROUNDED, RELATIVE, LEVELLING, GATED = (4, 0, 0), (16, 0, 0), (16, 16, 0), (16, 0, 16)

torch = importlib.import_module("torch") if importlib.util.find_spec("torch") else None


def erfc(x):
    return torch.erfc(torch.from_numpy(x)).numpy() if torch else np.vectorize(math.erfc)(x)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def elu(x, alpha=1.0):
    return np.where(x > 0, x, alpha * np.expm1(x))


def gelu_tanh(x):
    return x * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x * x * x))


def power(exponent):
    return ("Pow", {"exponent": exponent}, lambda x: x**exponent, RELATIVE, ("pow", exponent))


#: ONNX's operator and attributes, the real function, its allowance, and PyTorch's function.
FUNCTIONS = {
    "acosh": ("Acosh", {}, np.arccosh, LEVELLING, ("acosh",)),
    "asin": ("Asin", {}, np.arcsin, LEVELLING, ("asin",)),
    "atan": ("Atan", {}, np.arctan, LEVELLING, ("atan",)),
    "cos": ("Cos", {}, np.cos, LEVELLING, ("cos",)),
    "elu": ("Elu", {}, elu, LEVELLING, ("elu",)),
    "erf": ("Erf", {}, lambda x: 1 - erfc(x), LEVELLING, ("erf",)),
    "exp": ("Exp", {}, np.exp, RELATIVE, ("exp",)),
    "gelu": ("Gelu", {}, lambda x: x / 2 * erfc(-x / math.sqrt(2)), GATED, ("gelu",)),
    "gelu_tanh": ("Gelu", {"approximate": "tanh"}, gelu_tanh, GATED, ("gelu",)),
    "hardswish": ("HardSwish", {}, lambda x: x * (x / 6 + 0.5).clip(0, 1), GATED, ("hardswish",)),
    "log": ("Log", {}, np.log, LEVELLING, ("log",)),
    "pow 3": power(3.0),
    "pow -0.5": power(-0.5),
    "reciprocal": ("Reciprocal", {}, np.reciprocal, ROUNDED, ("reciprocal",)),
    "selu": ("Selu", {}, lambda x: 1.05070102 * elu(x, 1.67326319), LEVELLING, ("selu",)),
    "sigmoid": ("Sigmoid", {}, sigmoid, LEVELLING, ("sigmoid",)),
    "sin": ("Sin", {}, np.sin, LEVELLING, ("sin",)),
    "softplus": ("Softplus", {}, lambda x: np.logaddexp(x, 0), LEVELLING, ("softplus",)),
    "softsign": ("Softsign", {}, lambda x: x / (1 + abs(x)), RELATIVE, ("softsign",)),
    "sqrt": ("Sqrt", {}, np.sqrt, ROUNDED, ("sqrt",)),
    "tanh": ("Tanh", {}, np.tanh, LEVELLING, ("tanh",)),
}


def in_onnxruntime(op, attributes):
    attributes = dict(attributes)
    constants = {"e": np.array(attributes.pop("exponent"), np.float32)} if op == "Pow" else {}
    node = helper.make_node(op, ["x", *constants], ["y"], **attributes)
    model = make_model([node], {"x": np.zeros(CHUNK, np.float32)}, constants, ["y"], 20)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda x: session.run(None, {"x": x})[0]


def in_pytorch(attributes, name, *arguments):
    torch.set_num_threads(1)
    function = getattr(torch.nn.functional, name, None) or getattr(torch, name)
    named = {key: value for key, value in attributes.items() if key != "exponent"}
    return lambda x: function(torch.from_numpy(x), *arguments, **named).numpy()


def worst_shares(name, stride):
    """For each engine, the share and its argument. An engine's NaN counts as infinite."""
    op, attributes, real, (relative, absolute, of_argument), theirs = FUNCTIONS[name]
    engines = {"onnxruntime": in_onnxruntime(op, attributes)}
    if torch:
        engines["PyTorch"] = in_pytorch(attributes, *theirs)
    worst = dict.fromkeys(engines, (0.0, 0.0))
    steps = np.arange(CHUNK, dtype=np.uint32) * np.uint32(stride)
    for first in range(0, 1 << 32, CHUNK * stride):
        x = (steps + np.uint32(first)).view(np.float32)
        wide = x.astype(float)
        truth = real(wide)
        size = abs(truth)
        counts = (size <= LIMIT) & (abs(wide) <= (LIMIT if of_argument else sys.float_info.max))
        if not counts.any():
            continue
        allowed = UNIT * (relative * size + absolute + of_argument * abs(wide)) + FLOOR
        for engine, run in engines.items():
            shares = np.where(counts, abs(run(x) - truth) / allowed, 0)
            at = shares.argmax()
            share = math.inf if math.isnan(shares[at]) else shares[at]
            worst[engine] = max(worst[engine], (share, x[at]))
    return worst


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", default=FUNCTIONS, help="default: all")
    parser.add_argument("--stride", type=int, default=1, help="take every STRIDE-th value")
    arguments = parser.parse_args()
    most = 0
    with np.errstate(all="ignore"):
        for name in arguments.functions:
            worst = worst_shares(name, arguments.stride)
            cells = (f"{engine} {share:6.3f} at {x:<14.8g}" for engine, (share, x) in worst.items())
            print(f"{name:12}", *cells, flush=True)
            most = max(most, *(share for share, _ in worst.values()))
    return int(most > 1)


if __name__ == "__main__":
    sys.exit(main())
