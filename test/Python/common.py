import functools
from pathlib import Path

import numpy as np

import approxnn

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
CONTROLLER = EXAMPLES / "cruise" / "controller.onnx"
STATES = np.random.default_rng(1).uniform([0, 0, -1], [1, 1, 1], (50, 3))


@functools.cache
def controller():
    return approxnn.compile(CONTROLLER)


def property_text(most_gap):
    """Asks for a gap of at most this, at 20 m/s, for which holding scores as high as braking."""
    declared = "".join(f"(declare-const {side}_{i} Real)\n" for side in "XY" for i in range(3))
    box = zip([0.1, 0.5, 0], [most_gap, 0.5, 0], strict=True)
    bounds = (f"(assert (>= X_{i} {a})) (assert (<= X_{i} {b}))\n" for i, (a, b) in enumerate(box))
    return declared + "".join(bounds) + "(assert (>= Y_1 Y_0))\n"
