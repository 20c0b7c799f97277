"""Compiles a neural network into its own verifier, and proves facts about it."""

from approxnn._compile import compile
from approxnn._errors import BadInput, Error, Interrupted, MachineFailure
from approxnn._results import (
    Bounds,
    Info,
    Jacobian,
    Lipschitz,
    Outputs,
    Probabilities,
    ProbabilityBounds,
    Radii,
    Result,
    Verdict,
)
from approxnn._verifier import Options, Verifier

__all__ = [
    "BadInput",
    "Bounds",
    "Error",
    "Info",
    "Interrupted",
    "Jacobian",
    "Lipschitz",
    "MachineFailure",
    "Options",
    "Outputs",
    "Probabilities",
    "ProbabilityBounds",
    "Radii",
    "Result",
    "Verdict",
    "Verifier",
    "compile",
]
