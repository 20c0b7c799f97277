"""For each operator, a function that draws a `Case` of it. Importing a module registers its own."""

from . import (  # noqa: F401
    attention,
    classical,
    constants,
    elementwise,
    layers,
    movement,
    quantisation,
    repeats,
    resize,
    sampling,
    windows,
)
from .registry import GENERATORS

__all__ = ["GENERATORS", "NOT_DRAWN"]

#: What no case has: text, which is never a result, and what the importer refuses by name.
NOT_DRAWN = {
    "Constant": {"value_string", "value_strings"},
    "QuantizeLinear": {"precision"},
    "Scan": {"directions", "sequence_lens"},
}
