"""What the analyses return. The first axis of every array, and every list, runs over queries."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from typing import Any, Generic, Literal, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

_MOST_ROWS = 20
_MOST_NUMBERS = 10
_OF_THE_CALL = ("html", "model", "options")
_ROUNDINGS = {
    "lower": ROUND_FLOOR,
    "upper": ROUND_CEILING,
    "lower_attained": ROUND_CEILING,
    "upper_attained": ROUND_FLOOR,
}


@dataclass(frozen=True)
class Info:
    """What was compiled. Tensors are listed by name, with their shapes, in the graph's order."""

    models: list[str]
    inputs: dict[str, tuple[int, ...]]
    outputs: dict[str, tuple[int, ...]]
    layers: int
    neurons: int
    weights: int
    programs: list[str]
    version: str
    """Of Approx."""
    sha256: list[str]
    """Of each of the models' files."""
    external_data: list[tuple[str, str]]
    """The name and SHA-256 of each file of weights."""
    arithmetic: str
    options: dict[str, str]
    """The compiler's `input`, `fix`, `output` and `input-shape`, where they were given."""


_Text = TypeVar("_Text", bound=str)


class _Texts(Generic[_Text]):
    """A field that is a list. If many queries share one text, the list is made when it is read,
    since making it would take a small network as long as answering them."""

    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __set__(self, result: "Result", texts: list[_Text] | _Text) -> None:
        vars(result)[self._name] = texts

    def __get__(self, result: "Result | None", _owner: type) -> list[_Text]:
        if result is None:
            raise AttributeError(self._name)  # The field has no default.
        held: list[_Text] | _Text = vars(result)[self._name]
        texts = held if isinstance(held, list) else [held] * len(result)
        self.__set__(result, texts)
        return texts


@dataclass(kw_only=True, eq=False)
class Result:
    query: Integers
    ending: _Texts[Literal["done", "stalled", "timeout", "interrupted", "memory"]] = _Texts()
    method: _Texts[str] = _Texts()
    device: _Texts[str] = _Texts()
    html: str | None = field(default=None, repr=False)
    """The page that `report=True` asks for."""
    model: Info | None = field(default=None, repr=False)
    """What was analysed: the verifier's `info()`."""
    options: dict[str, Any] = field(default_factory=dict, repr=False)
    """The call's arguments, other than arrays."""

    def __len__(self) -> int:
        return len(self.query)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A column that an earlier release did not record has None for each query."""
        unrecorded = {name: [None] * len(state["query"]) for name in self._columns()}
        vars(self).update({"options": {}} | unrecorded | state)

    def __bool__(self) -> bool:
        raise TypeError("a result is neither true nor false. Test a field, as in verified.all()")

    @property
    def complete(self) -> bool:
        """Whether no limit cut a query short. Answers are sound either way."""
        return all(ending in ("done", "stalled") for ending in self.ending)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The results of several calls or shards as one, with the first part's page and options."""
        parts = [part for part in parts if len(part) > 0] or parts[:1]
        joined: dict[str, Any] = {name: getattr(parts[0], name) for name in _OF_THE_CALL}
        for name in cls._columns():
            columns = [getattr(part, name) for part in parts]
            if any(column is None for column in columns):
                joined[name] = None
            elif isinstance(columns[0], list):
                joined[name] = [x for column in columns for x in column]
            else:
                joined[name] = np.concatenate(columns)
        return cls(**joined)

    @classmethod
    def _columns(cls) -> list[str]:
        return [column.name for column in fields(cls) if column.name not in _OF_THE_CALL]

    def _repr_html_(self) -> str:
        if self.html is not None:
            # A frame keeps the page's style apart from the notebook's.
            style = "width:100%;height:48em;border:0"
            page = html.escape(self.html)
            return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'
        names = [name for name in self._columns() if getattr(self, name) is not None]
        rows = ["".join(f"<th>{name}</th>" for name in names)]
        for row in range(min(len(self), _MOST_ROWS)):
            cells = (html.escape(_spell(name, getattr(self, name)[row])) for name in names)
            rows.append("".join(f"<td>{cell}</td>" for cell in cells))
        rest = f"<p>and {len(self) - _MOST_ROWS} more</p>" if len(self) > _MOST_ROWS else ""
        return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>" + rest


def _spell(name: str, value: Any) -> str:
    """Bounds are rounded outward."""
    if not isinstance(value, np.ndarray | np.floating):
        return str(value)
    direction = _ROUNDINGS.get(name.removeprefix("mean_"))
    context = Context(prec=6, rounding=direction or ROUND_HALF_EVEN)
    numbers = np.ravel(value)[:_MOST_NUMBERS].tolist()
    shown = ", ".join(f"{context.create_decimal_from_float(number):g}" for number in numbers)
    return shown + (", ..." if np.size(value) > _MOST_NUMBERS else "")


@dataclass(kw_only=True, eq=False)
class Outputs(Result):
    output: Floats
    """Computed in float64, with no error bound. NaN for a query that did not finish."""


@dataclass(kw_only=True, eq=False)
class Probabilities(Result):
    lower: Floats
    """[queries, events]"""
    upper: Floats
    mean_lower: Floats
    mean_upper: Floats
    holds: Flags
    """All events are proved for every t."""
    fails: Flags
    """Some event provably fails for some t."""
    violations: list[Floats]
    """Rows (begin, end): stretches of t on which that is so."""
    event_violations: list[Floats]
    """Rows (event, begin, end)."""
    label: Integers
    breakpoints: Integers
    confidence: Floats
    """1 where the bounds are proved. Less with the method "sampling"."""
    leaves_box: Flags
    """Some input breaks the constraints of `spec` on inputs, which are no part of the event."""


@dataclass(kw_only=True, eq=False)
class ProbabilityBounds(Result):
    lower: Floats
    """[queries, events]"""
    upper: Floats
    mean_lower: Floats
    mean_upper: Floats
    violations: list[Floats]
    """Rows (event, mass, *lower, *upper): the likeliest boxes in which an event provably fails."""
    matches: list[Floats]
    """The same for where a `spec` holds. For a property of `verify`, these are the unsafe boxes."""
    met: Flags
    """Every event is proved to have the probability `require`."""
    disproved: Flags
    """Some event is proved not to."""
    label: Integers
    runs: Integers
    """Boxes that were bounded, or samples."""
    confidence: Floats
    """1 where the bounds are proved. Less with the method "sampling"."""
    leaves_box: Flags
    """Some input breaks the constraints of `spec` on inputs, which are no part of the event."""


@dataclass(kw_only=True, eq=False)
class _Searched(Result):
    """These fields are None but for the method "complete". They are as in `Verdict`, over all of a
    query's searches."""

    subproblems: Integers | None = None
    search_seconds: Floats | None = None
    open_boxes: Integers | None = None
    proved_share: Floats | None = None
    worst_bound: Floats | None = None


@dataclass(kw_only=True, eq=False)
class Bounds(_Searched):
    lower: Floats
    """[queries, outputs or rows or margins]. Infinite where there is no bound."""
    upper: Floats
    label: Integers
    """-1 if there is none."""
    verified: Flags
    """There is a label, and it is proved to win throughout the region."""
    logits: Flags
    """The margins are between the logits of a final softmax, and not between the outputs."""
    lower_attained: Floats | None = None
    """With "complete" and no label: each minimum lies from `lower` to this."""
    upper_attained: Floats | None = None
    """And each maximum from this to `upper`."""
    lower_witness: Floats | None = None
    """[queries, outputs or rows, input]: the points that attain those. NaN if none was found."""
    upper_witness: Floats | None = None
    correct: Flags | None = None
    """With "complete" and a label: it is the prediction at the centre."""
    attacked: Flags | None = None
    """It provably does not win at `witness`, which is NaN otherwise."""
    witness: Floats | None = None


@dataclass(kw_only=True, eq=False)
class Jacobian(Result):
    lower: Floats
    """[queries, rows, inputs], or [queries, rows, 1] with a direction."""
    upper: Floats
    label: Integers
    allowance: Floats
    """0 unless the region may hold a jump. Then a derivative's sign proves no trend."""


@dataclass(kw_only=True, eq=False)
class Lipschitz(Result):
    lower: Floats
    """Attained at `witness`."""
    upper: Floats
    """Proved: |f(x) - f(y)| <= upper |x - y| + allowance."""
    allowance: Floats
    """0 unless the region may hold a jump."""
    witness: Floats
    label: Integers


@dataclass(kw_only=True, eq=False)
class Radii(_Searched):
    lower: Floats
    """Proved, where `verified` is true."""
    upper: Floats
    """The distance of `witness`. Infinite, and the witness NaN, if none was found."""
    verified: Flags
    witness: Floats
    label: Integers
    target: Integers


@dataclass(kw_only=True, eq=False)
class Verdict(Result):
    verdict: list[Literal["sat", "unsat", "unknown", "timeout"]]
    witness: Floats
    """NaN unless the verdict is "sat"."""
    output: Floats
    assignment: list[str | None]
    """The witness and its output in the property's own format."""
    empty_region: Flags
    """No input meets the constraints on inputs, so "unsat" says nothing about the network."""
    real_witness: Flags
    """With no verdict: a real input is proved to be a witness, but no float was found that is."""
    open_boxes: Integers
    """How many an undecided search left."""
    proved_share: Floats
    """At least this much of the region has no counterexample. 0 with "sat"."""
    worst_bound: Floats
    """The most by which the bound of an open box misses a proof."""
    subproblems: Integers
    """How many were bounded, in `search_seconds`."""
    search_seconds: Floats
    property_sha256: list[str]
