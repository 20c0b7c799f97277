"""One method for each subcommand. native/Analyses.cpp reads their arguments by name."""

import gzip
import json
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar, Unpack

from numpy.typing import ArrayLike

from approxnn import _native
from approxnn._errors import BadInput, Interrupted
from approxnn._results import (
    Bounds,
    Info,
    Jacobian,
    Lipschitz,
    Outputs,
    Probabilities,
    Radii,
    Result,
    Verdict,
)

Array: TypeAlias = ArrayLike | None
Norm: TypeAlias = float | Literal["inf"]
Clip: TypeAlias = tuple[float, float] | None
Precision: TypeAlias = Literal["auto", "f32", "f64"]
BoundsMethod: TypeAlias = Literal[
    "auto", "ibp", "zonotope", "forward", "fast-lin", "crown", "alpha-crown"
]
JacobianMethod: TypeAlias = Literal[
    "auto", "fast-lip", "recurjac", "recurjac-f0", "recurjac-f1", "linear"
]
SegmentMethod: TypeAlias = Literal["auto", "exact", "approxline", "box", "zonotope", "sampling"]
R = TypeVar("R", bound=Result)


class Options(TypedDict, total=False):
    """What every analysis takes. A limit can make an answer wider, and never wrong."""

    device: Literal["auto", "cpu", "cuda"]
    threads: int | None
    memory: int | None
    """Bytes for this call."""
    timeout: float | None
    """Seconds."""
    shard: tuple[int, int]
    """(i, n): answer only the i-th of n runs of queries, counted from 0."""


class Verifier:
    """A compiled model. Any number of threads may use one, and it can be pickled.

    An array is one query in the model's shape or flat, or has a leading axis of queries. A `label`
    is a number, one for each query, or "predicted". A region is `center` and `eps`, or `lower`
    and `upper`. With `report`, the result has a page in `html`, which a notebook shows.
    """

    def __init__(self, image: bytes) -> None:
        """Loads what `approx-opt --emit=module` wrote, which is machine code."""
        self._model = _native.Model(image)

    def __reduce__(self) -> tuple[type["Verifier"], tuple[bytes]]:
        return Verifier, (self._model.image(),)

    def info(self) -> Info:
        facts = json.loads(self._model.description())
        for side in ("inputs", "outputs"):
            facts[side] = {tensor["name"]: tuple(tensor["shape"]) for tensor in facts[side]}
        facts["programs"] = self._model.programs()
        return Info(**{name: facts[name] for name in Info.__annotations__})

    def eval(self, inputs: ArrayLike, **options: Unpack[Options]) -> Outputs:
        """The outputs at points."""
        return self._run(Outputs, _native.eval, locals())

    def segment(
        self,
        start: Array = None,
        end: Array = None,
        *,
        segments: Array = None,
        path: Array = None,
        above: Array = None,
        label: Array = None,
        attributes: Array = None,
        threshold: ArrayLike = 0.5,
        spec: str | os.PathLike[str] | None = None,
        width: float = 1e-6,
        distribution: Literal["uniform", "arcsine"] | tuple[float, float] = "uniform",
        method: SegmentMethod = "auto",
        confidence: float | None = None,
        seed: int = 0,
        report: bool = False,
        names: Sequence[str] | None = None,
        **options: Unpack[Options],
    ) -> Probabilities:
        """Bounds the probability of an event at start + t * (end - start), for a random t.

        `segments` is [queries, 2, input], and `path` one query of [waypoints, input]. The event is
        `above`, `label`, `attributes` or the VNN-LIB file `spec`. A pair is a beta distribution.
        """
        arguments = dict(locals())
        named = {"uniform": (1.0, 1.0), "arcsine": (0.5, 0.5)}
        shape = named.get(distribution, ()) if isinstance(distribution, str) else distribution
        if len(shape) != 2:
            raise BadInput('distribution: must be "uniform", "arcsine" or a pair (alpha, beta)')
        arguments.update(alpha=shape[0], beta=shape[1], spec=None if spec is None else _read(spec))
        return self._run(Probabilities, _native.segment, arguments)

    def bounds(
        self,
        center: Array = None,
        eps: Array = None,
        *,
        lower: Array = None,
        upper: Array = None,
        norm: Norm = math.inf,
        clip: Clip = None,
        objective: Array = None,
        label: Array = None,
        method: BoundsMethod = "auto",
        precision: Precision = "auto",
        steps: int | None = None,
        **options: Unpack[Options],
    ) -> Bounds:
        """Bounds the outputs, each row of `objective` times them, or a label's margins."""
        return self._run(Bounds, _native.bounds, locals())

    def jacobian(
        self,
        center: Array = None,
        eps: Array = None,
        *,
        lower: Array = None,
        upper: Array = None,
        norm: Norm = math.inf,
        clip: Clip = None,
        objective: Array = None,
        label: Array = None,
        direction: Array = None,
        method: JacobianMethod = "auto",
        report: bool = False,
        names: Sequence[str] | None = None,
        **options: Unpack[Options],
    ) -> Jacobian:
        """Bounds the derivatives of what `bounds` would, in each input or along `direction`."""
        return self._run(Jacobian, _native.jacobian, locals())

    def lipschitz(
        self,
        center: Array = None,
        eps: Array = None,
        *,
        lower: Array = None,
        upper: Array = None,
        norm: Norm = math.inf,
        clip: Clip = None,
        objective: Array = None,
        label: Array = None,
        method: JacobianMethod = "auto",
        report: bool = False,
        names: Sequence[str] | None = None,
        **options: Unpack[Options],
    ) -> Lipschitz:
        """Bounds the Lipschitz constant over each region or, with no region, over all inputs."""
        return self._run(Lipschitz, _native.lipschitz, locals())

    def radius(
        self,
        center: ArrayLike,
        *,
        norm: Norm = math.inf,
        clip: Clip = None,
        label: Array = "predicted",
        target: Literal["all", "runner-up", "least-likely", "random"] | int = "all",
        seed: int = 0,
        stationary: bool = False,
        tolerance: float | None = None,
        method: BoundsMethod | JacobianMethod = "auto",
        precision: Precision = "auto",
        steps: int | None = None,
        **options: Unpack[Options],
    ) -> Radii:
        """How far an input can move before its label stops beating `target`."""
        return self._run(Radii, _native.radius, locals())

    def verify(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        text: str | None = None,
        attack: bool = True,
        **options: Unpack[Options],
    ) -> Verdict:
        """Decides a VNN-LIB property, from a file or from its text. It is one query."""
        arguments = dict(locals(), path=None if path is None else os.fsencode(path))
        if "\0" in (text or "") or b"\0" in (arguments["path"] or b""):
            raise BadInput("the property or its path holds a null character")
        return self._run(Verdict, _native.verify, arguments)

    def _run(self, kind: type[R], analysis: "_native._Analysis", arguments: dict[str, Any]) -> R:
        columns, raised = analysis(self._model, arguments)
        result = kind(**columns)
        if raised is None:
            return result
        raise Interrupted(result) if type(raised) is KeyboardInterrupt else raised


def _read(path: str | os.PathLike[str]) -> bytes:
    with (gzip.open if Path(path).suffix == ".gz" else open)(path, "rb") as file:
        return bytes(file.read())
