from collections.abc import Callable
from typing import Any, TypeAlias

class Model:
    def __init__(self, image: bytes) -> None: ...
    def image(self) -> bytes: ...
    def description(self) -> str: ...
    def programs(self) -> list[str]: ...

# Takes a method's arguments. Gives its result's fields, and what a signal handler raised.
_Analysis: TypeAlias = Callable[
    [Model, dict[str, Any]], tuple[dict[str, Any], BaseException | None]
]

eval: _Analysis
segment: _Analysis
probability: _Analysis
bounds: _Analysis
jacobian: _Analysis
lipschitz: _Analysis
radius: _Analysis
verify: _Analysis
