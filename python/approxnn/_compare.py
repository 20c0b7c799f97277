"""Compares a compiled network with the PyTorch module that it was exported from.

The reference is the module, run in float64. The two may differ by rounding: ONNX holds some of a
module's numbers, such as a slope, as float32, and `eval` has errors of its own.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from approxnn._errors import BadInput
from approxnn._export import WAY_OUT
from approxnn._results import Floats
from approxnn._verifier import Verifier

_SCALES = (0.01, 1, 10, 1000)
# Points of each kind. A large network takes long at each, and each tries many more neurons.
_POINTS, _POINTS_IF_LARGE, _LARGE = 8, 2, 100_000

# An output may be off by this share of its size,
_RELATIVE = 2.0**-20
# or by this many times what float32's rounding does to it, in the module or in an input.
_NOISE, _NUDGE = 8, 2.0**-22
# `eval` makes a product from squares, so its error grows as the square of the largest value.
_SQUARES = 2.0**-46
# Beyond values of this size that error could hide a fault, so it confirms nothing.
_MODERATE = 2.0**14

Point = tuple[Any, ...]


class _InFloat64(torch.overrides.TorchFunctionMode):
    """Widens what each function takes and gives. So `.half()` rounds, and nothing after it does.

    `module.double()` would miss plain attributes, and the tensors that `forward` makes or casts.
    """

    largest = 0.0

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        args, kwargs = _widened((args, kwargs or {}))
        result = _widened(function(*args, **kwargs))
        # Memory that is allocated and not yet filled holds anything.
        if "empty" not in function.__name__:
            for value in tree_leaves(result):
                if _is_real(value) and value.numel() > 0:
                    self.largest = max(self.largest, value.abs().nan_to_num(0, 0).max().item())
        return result


def _is_real(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.is_floating_point()


def _widened(values: Any) -> Any:
    return tree_map_only(_is_real, torch.Tensor.double, values)


def _flat(values: Sequence[Any]) -> Floats:
    return np.concatenate(
        [torch.as_tensor(value, dtype=torch.float64).cpu().numpy().ravel() for value in values]
    )


def _batches(example: Point, count: int) -> Iterator[list[Point]]:
    """Each holds points of one size, in the example's types. PyTorch's own seed is left alone."""
    random = np.random.default_rng(0)

    def batch(draw: Callable[[Any], Any]) -> list[Point]:
        return [tuple(draw(x).to(x) for x in example) for _ in range(count)]

    def uniform(x: Any) -> Any:
        return torch.as_tensor(random.random(tuple(x.shape)), device=x.device)

    def normal(x: Any) -> Any:
        return torch.as_tensor(random.standard_normal(tuple(x.shape)), device=x.device)

    # A logarithm or a root may be finite only on these.
    yield [example, *batch(lambda x: x * (1 + normal(x) / 8))[1:]]
    yield batch(uniform)
    for scale in _SCALES:
        yield batch(lambda x, scale=scale: scale * normal(x))  # type: ignore[misc]


class _Reference:
    def __init__(self, module: Any, outputs: Sequence[int]) -> None:
        self._module, self._outputs = module, outputs

    def run(self, point: Point, mode: AbstractContextManager[Any]) -> Floats:
        copies = [x.clone() for x in point]  # The module may write to them.
        with torch.no_grad(), mode:
            results = self._module(*copies)
        values = [value for value in tree_leaves(results) if value is not None]
        return _flat([values[index] for index in self._outputs])

    def noise(self, point: Point, expected: Floats) -> Floats:
        others = [self.run(point, nullcontext())]
        for factor in (1 - _NUDGE, 1 + _NUDGE):
            others.append(self.run(tuple(factor * x for x in _widened(point)), _InFloat64()))
        gaps: Floats = np.nan_to_num(np.abs(others - expected), posinf=0).max(axis=0)
        return gaps


def compare(verifier: Verifier, module: Any, example: Point, names: Sequence[str]) -> None:
    """Raises `BadInput` unless they agree. `names` are those of the module's outputs."""
    info = verifier.info()
    reference = _Reference(module, [i for i, name in enumerate(names) if name in info.outputs])
    batches = _batches(example, _POINTS_IF_LARGE if info.neurons > _LARGE else _POINTS)
    with np.errstate(all="ignore"):
        confirmed = [_compare_batch(verifier, reference, points) for points in batches]
    if not any(confirmed):
        raise BadInput(
            "the exported network cannot be checked against the module, whose values are infinite, "
            "NaN or vast at every point tried. Give an example where they are not, and mask with "
            "a number such as -1e4. Or export the module yourself and give the file"
        )


def _compare_batch(verifier: Verifier, reference: _Reference, points: list[Point]) -> bool:
    """Whether some point confirms the network. One at which either is not finite says nothing."""
    points = [point for point in points if np.isfinite(_flat(point)).all()]
    if not points:
        return False
    modes = [_InFloat64() for _ in points]
    expected = np.array(list(map(reference.run, points, modes)))
    found = verifier.eval(np.array([_flat(point) for point in points]), device="cpu").output
    found = found.reshape(len(points), -1)
    if found.shape != expected.shape:
        raise _mismatch(f"It has {found.shape[1]} outputs, and the module {expected.shape[1]}")
    finite = np.flatnonzero((np.isfinite(expected) & np.isfinite(found)).all(axis=1))
    expected, found = expected[finite], found[finite]
    largest = np.array([modes[index].largest for index in finite])[:, None]

    excess = np.abs(found - expected) - _RELATIVE * np.abs(expected).max(axis=0, initial=0)
    moderate = _SQUARES * np.minimum(largest, _MODERATE) ** 2
    if (excess > moderate).any():
        noises = map(reference.noise, [points[index] for index in finite], expected)
        excess -= _NOISE * np.max(list(noises), axis=0)
    for row, output in np.argwhere(excess > _SQUARES * largest**2)[:1]:
        size = np.abs(_flat(points[finite[row]])).max()
        raise _mismatch(
            f"At inputs of size {size:.2g}, its output {output} is {found[row, output]:.9g}, "
            f"and the module's is {expected[row, output]:.9g}"
        )
    return bool((excess <= moderate).all(axis=1).any())


def _mismatch(evidence: str) -> BadInput:
    return BadInput(
        f"the exported network differs from the module, so a proof would be about another network. "
        f"{evidence}. PyTorch exports some operations wrongly. Find the part that differs by "
        f"compiling parts alone. {WAY_OUT}"
    )
