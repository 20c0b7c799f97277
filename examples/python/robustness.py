"""Asks what a cruise controller does when its sensors are a little wrong."""

from pathlib import Path

import numpy as np

import approxnn

ACTIONS = ["brake", "hold", "accelerate"]

verifier = approxnn.compile(Path(__file__).parent / "../cruise/controller.onnx")

# The gap in units of 100 m, the car's own speed in 40 m/s, and the closing speed in 10 m/s.
states = np.random.default_rng(0).uniform([0, 0, -1], [1, 1, 1], (1000, 3))
bounds = verifier.bounds(states, eps=0.005, label="predicted")
print(f"{bounds.verified.sum()} of {len(bounds)} actions are proved for errors up to 0.005")

radii = verifier.radius([0.2, 0.5, 0])
print(f"At 20 m: {ACTIONS[radii.label[0]]}, proved within {radii.lower[0]:.4f}")

closing_in = verifier.segment([0.8, 0.5, 0], [0.1, 0.5, 0], label=ACTIONS.index("brake"))
print(f"From 80 m to 10 m it brakes for at least {closing_in.lower[0, 0]:.1%} of the way")
