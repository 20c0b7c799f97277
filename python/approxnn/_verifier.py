"""One method for each subcommand. native/Analyses.cpp reads their arguments by name."""

import gzip
import json
import math
import os
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar, Unpack

import numpy as np
from numpy.typing import ArrayLike

from approxnn import _native, _source
from approxnn._errors import BadInput, Interrupted, MachineFailure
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

Array: TypeAlias = ArrayLike | None
Norm: TypeAlias = float | Literal["inf"]
Clip: TypeAlias = tuple[float, float] | None
Precision: TypeAlias = Literal["auto", "f32", "f64"]
BoundsMethod: TypeAlias = Literal[
    "auto",
    "ibp",
    "zonotope",
    "forward",
    "crown-ibp",
    "fast-lin",
    "crown",
    "alpha-crown",
    "complete",
]
JacobianMethod: TypeAlias = Literal[
    "auto", "fast-lip", "recurjac", "recurjac-f0", "recurjac-f1", "linear"
]
SegmentMethod: TypeAlias = Literal["auto", "exact", "approxline", "box", "zonotope", "sampling"]
R = TypeVar("R", bound=Result)
_SETTINGS = (str, int, float, tuple, np.generic, PurePath)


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
    and `upper`. `eps`, `clip_lower` and `clip_upper` are each one number, or one for each input,
    for each channel, or for each query as [queries, 1]. With `report`, the result has a page in
    `html`, which a notebook shows.
    """

    def __init__(self, image: bytes) -> None:
        """Loads what `approx-opt --emit=module` wrote, which is machine code."""
        self._model = _native.Model(image)
        self._info = self.info()
        self._source: _source.Source | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        if self._source is None:
            return Verifier, (self._model.image(),)
        if not _source.is_whole(self._source, self._info):
            raise BadInput(
                "a pickle holds the model, which came through a pipe or changed while it was "
                "compiled. Compile it again from a file"
            )
        return _unpickle, (self._model.image(), self._source)

    def info(self) -> Info:
        facts = json.loads(self._model.description())
        for side in ("inputs", "outputs"):
            facts[side] = {tensor["name"]: tuple(tensor["shape"]) for tensor in facts[side]}
        files = facts.get("external_data", [])
        facts["external_data"] = [(file["name"], file["sha256"]) for file in files]
        facts.setdefault("options", {})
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
        threshold: Array = None,
        spec: str | os.PathLike[str] | None = None,
        width: float | None = None,
        distribution: Literal["uniform", "arcsine"] | tuple[float, float] = "uniform",
        method: SegmentMethod = "auto",
        confidence: float | None = None,
        seed: int | None = None,
        report: bool = False,
        names: Sequence[str] | None = None,
        **options: Unpack[Options],
    ) -> Probabilities:
        """Bounds the probability of an event at start + t * (end - start), for a random t.

        `segments` is [queries, 2, input], and `path` one query of [waypoints, input]. The event is
        `above`, `label`, `attributes` or the VNN-LIB file `spec`. A pair is a beta distribution.
        By default `threshold` is 0.5, and `width` is 1e-6, or 0.002 for sampling.
        """
        arguments = dict(locals())
        named = {"uniform": (1.0, 1.0), "arcsine": (0.5, 0.5)}
        shape = named.get(distribution, ()) if isinstance(distribution, str) else distribution
        if len(shape) != 2:
            raise BadInput('distribution: must be "uniform", "arcsine" or a pair (alpha, beta)')
        derived = _event(arguments) | {"alpha": shape[0], "beta": shape[1]}
        return self._run(Probabilities, _native.segment, arguments, derived)

    def probability(
        self,
        center: Array = None,
        eps: Array = None,
        *,
        sigma: Array = None,
        lower: Array = None,
        upper: Array = None,
        origin: Array = None,
        directions: Array = None,
        above: Array = None,
        label: Array = None,
        attributes: Array = None,
        threshold: Array = None,
        spec: str | os.PathLike[str] | None = None,
        width: float | None = None,
        require: float | None = None,
        method: Literal["auto", "sampling"] = "auto",
        confidence: float | None = None,
        seed: int | None = None,
        report: bool = False,
        names: Sequence[str] | None = None,
        **options: Unpack[Options],
    ) -> ProbabilityBounds:
        """Bounds the probability of an event when the input is uniform in a box, or Gaussian.

        With `directions`, the input is origin + z @ directions, and the box or Gaussian is of z.
        Events are as for `segment`. A query ends at `width`, or once `require` is decided.
        """
        arguments = dict(locals())
        derived = _event(arguments)
        return self._run(ProbabilityBounds, _native.probability, arguments, derived)

    def bounds(
        self,
        center: Array = None,
        eps: Array = None,
        *,
        lower: Array = None,
        upper: Array = None,
        norm: Norm = math.inf,
        clip: Clip = None,
        clip_lower: Array = None,
        clip_upper: Array = None,
        objective: Array = None,
        label: Array = None,
        method: BoundsMethod = "auto",
        precision: Precision = "auto",
        steps: int | None = None,
        tolerance: float | None = None,
        **options: Unpack[Options],
    ) -> Bounds:
        """Bounds the outputs, each row of `objective` times them, or a label's margins.

        The method "complete" searches until each bound is within `tolerance`, by default 1e-3, of
        a value that is attained, or until the label has a proof or a counterexample.
        """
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
        clip_lower: Array = None,
        clip_upper: Array = None,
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
        clip_lower: Array = None,
        clip_upper: Array = None,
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
        clip_lower: Array = None,
        clip_upper: Array = None,
        label: Array = "predicted",
        target: Literal["all", "runner-up", "least-likely", "random"] | int = "all",
        seed: int | None = None,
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
        arguments = dict(locals())
        encoded = None if path is None else os.fsencode(path)
        if "\0" in (text or "") or b"\0" in (encoded or b""):
            raise BadInput("the property or its path holds a null character")
        return self._run(Verdict, _native.verify, arguments, {"path": encoded})

    def _run(
        self,
        kind: type[R],
        analysis: "_native._Analysis",
        arguments: dict[str, Any],
        derived: dict[str, Any] | None = None,
    ) -> R:
        columns, raised = analysis(self._model, arguments | derived if derived else arguments)
        result = kind(**columns, model=self._info, options=_settings(arguments))
        if raised is None:
            return result
        raise Interrupted(result) if type(raised) is KeyboardInterrupt else raised


def _unpickle(image: bytes, source: _source.Source) -> Verifier:
    """Pickles name this function, so every later release keeps it here."""
    from approxnn._compile import recompile

    try:
        verifier = Verifier(image)
    except (BadInput, MachineFailure):  # It is another release's, or for another processor.
        verifier = recompile(source)
    verifier._source = source
    return verifier


def _settings(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that bear on an answer, but for arrays, which a result should not keep."""
    return {
        name: value
        for name, value in (arguments | arguments["options"]).items()
        if isinstance(value, _SETTINGS) and name not in ("report", "names", "shard", "text")
    }


def _event(arguments: dict[str, Any]) -> dict[str, Any]:
    """Fills in the default threshold, and gives the text of a spec."""
    if arguments["attributes"] is not None and arguments["threshold"] is None:
        arguments["threshold"] = 0.5
    return {"spec": None if arguments["spec"] is None else _read(arguments["spec"])}


def _read(path: str | os.PathLike[str]) -> bytes:
    with (gzip.open if Path(path).suffix == ".gz" else open)(path, "rb") as file:
        return bytes(file.read())
