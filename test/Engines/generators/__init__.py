"""For each operator, a function that draws a `Case` of it. Importing a module registers its own."""

from . import classical, constants, elementwise, layers, movement, resize, windows  # noqa: F401
from .registry import GENERATORS

__all__ = ["GENERATORS", "NOT_DRAWN"]

#: Attributes that no case has, since they make text, which is never a result.
NOT_DRAWN = {"Constant": {"value_string", "value_strings"}}
