"""Formulas from the text of ONNX's operators, where `onnx.reference` fails or departs from it.

Each takes the opset, and then the node's inputs and attributes.
"""

from . import classical, layers, movement, repeats, resize, windows
from .common import Undefined

__all__ = ["FORMULAS", "Undefined"]

FORMULAS = {
    op: formula
    for module in (classical, layers, movement, repeats, resize, windows)
    for op, formula in module.FORMULAS.items()
}
