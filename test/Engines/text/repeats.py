"""Recurrent layers and loops. The reference lacks directions, activations and axes."""

import numpy as np
from onnx.reference import ReferenceEvaluator

FUNCTIONS = {b"Relu": lambda x: np.maximum(x, 0), b"Sigmoid": lambda x: 1 / (1 + np.exp(-x))}
FUNCTIONS[b"Tanh"] = np.tanh


def simple(functions, xw, r, rb, p, h, **_):
    return [functions[0](xw + h @ r.T + rb)]


def gated(functions, xw, r, rb, p, h, linear_before_reset=0, **_):
    f, g = functions
    (xz, xr, xh), (rz, rr, rh), (bz, br, bh) = np.split(xw, 3, 1), np.split(r, 3), np.split(rb, 3)
    z, reset = f(xz + h @ rz.T + bz), f(xr + h @ rr.T + br)
    kept = reset * (h @ rh.T + bh) if linear_before_reset else (reset * h) @ rh.T + bh
    return [(1 - z) * g(xh + kept) + z * h]


def long_short_term(functions, xw, r, rb, p, h, c, **_):
    f, g, last = functions
    (i, o, forget, fresh), (pi, po, pf) = np.split(xw + h @ r.T + rb, 4, 1), np.split(p, 3)
    c = f(forget + pf * c) * c + f(i + pi * c) * g(fresh)
    return [f(o + po * c) * last(c), c]


def recurrent(cell, defaults, states):
    def formula(opset, x, w, r, b=None, _lengths=None, *rest, layout=0, direction="", **named):
        def swapped(array):
            return array.swapaxes(0, 1) if layout else array

        x, (ways, rows, hidden) = swapped(x), r.shape
        *first, p = [*rest, None, None, None][:3]
        zeros = np.zeros((ways, x.shape[1], hidden))
        first = [zeros if each is None else swapped(each) for each in first[:states]]
        b = np.zeros((ways, 2 * rows)) if b is None else b
        p = np.zeros((ways, 3 * hidden)) if p is None else p
        names = np.reshape(named.get("activations", defaults * ways), (ways, -1))
        outputs, lasts = np.zeros((len(x), *zeros.shape)), []
        for way in range(ways):
            state, (wb, rb) = [each[way] for each in first], np.split(b[way], 2)
            functions = [FUNCTIONS[name] for name in names[way]]
            for t in range(len(x))[:: -1 if way or direction == "reverse" else 1]:
                state = cell(functions, x[t] @ w[way].T + wb, r[way], rb, p[way], *state, **named)
                outputs[t, way] = state[0]
            lasts.append(state)
        outputs = outputs.transpose(2, 0, 1, 3) if layout else outputs
        return [outputs, *(swapped(np.stack(each)) for each in zip(*lasts, strict=True))]

    return formula


def scan(opset, state, sequence, body, scan_input_axes=(0,), scan_output_axes=(0,), **named):
    """With one state, and one sequence in and out."""

    def order(name):
        return slice(None, None, -1 if named.get(name, [0])[0] else 1)

    step, items = ReferenceEvaluator(body, opsets={"": opset}), []
    for added in np.moveaxis(sequence, scan_input_axes[0], 0)[order("scan_input_directions")]:
        state, item = step.run(None, {"state": state, "added": added})
        items.append(item)
    return [state, np.stack(items[order("scan_output_directions")], scan_output_axes[0])]


FORMULAS = {
    "GRU": recurrent(gated, [b"Sigmoid", b"Tanh"], 1),
    "LSTM": recurrent(long_short_term, [b"Sigmoid", b"Tanh", b"Tanh"], 2),
    "RNN": recurrent(simple, [b"Tanh"], 1),
    "Scan": scan,
}
