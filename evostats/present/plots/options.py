"""The keywords that every figure takes, declared once. `Plots` documents them."""

import functools
import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.levels import levels_of
from evostats.log.names import Log, listing, require_choice
from evostats.log.roles import ALL_RUNS, USUAL_GROUPS
from evostats.parameters import require_count
from evostats.present.plots.lettering import marked_up
from evostats.present.plots.style import Style, looks_at
from evostats.present.references import reference_words
from evostats.present.tex import Tex
from evostats.present.wording import format_label, level_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure

_R = TypeVar("_R")

Target: TypeAlias = "Axes | Figure | SubFigure | Sequence[Axes] | Array | None"

# In inches: a column and the text block of the IEEE's two-column pages.
WIDTHS = {"column": 3.5, "page": 7.16}
_LEAST_INCHES, _MOST_INCHES = 1, 200


@dataclass(frozen=True)
class Design:
    """What the user has asked of a figure.

    ``levels`` lists the labels of the log's factors, and ``references`` words an indicator's.
    ``selected`` is the one group that a selection has left, without its dimension.
    """

    ax: Target = None
    width: Literal["column", "page"] | float | None = None
    height: float | None = None
    columns: int | None = None
    colors: Mapping[Any, Any] | None = None
    labels: Mapping[Any, str | Tex] | None = None
    order: Sequence[Any] | None = None
    palette: Iterable[Any] | None = None
    page: int = 1
    notes: bool = True
    levels: Sequence[list[str]] = field(default=(), repr=False)
    references: str = field(default="", repr=False)
    selected: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        from matplotlib.colors import is_color_like

        if isinstance(self.width, str):
            require_choice("width", self.width, WIDTHS)
        for name, inches in (("width", self.inches), ("height", self.height)):
            is_number = isinstance(inches, int | float | np.number)
            if inches is not None and not (is_number and _LEAST_INCHES <= inches <= _MOST_INCHES):
                raise ValueError(
                    f"{name} is in inches, from {_LEAST_INCHES} to {_MOST_INCHES}; got {inches!r}."
                )
        require_count("page", self.page, 1, 10**9)
        if self.columns is not None:
            require_count("columns", self.columns, 1, 100)
        require_choice("notes", self.notes, (True, False))
        for name, example in (("colors", '{"DE": "red"}'), ("labels", '{"de_1": "DE"}')):
            if not isinstance(getattr(self, name), Mapping | None):
                raise ValueError(f"{name} takes a dict, as in {name}={example}.")
        if wrong := [x for x in (self.colors or {}).values() if not is_color_like(x)]:
            raise ValueError(f"colors has {listing(wrong)}, which Matplotlib knows as no colour.")
        if isinstance(self.order, str):
            raise ValueError(f"order takes a list of labels, as in order=[{self.order!r}].")

    @property
    def inches(self) -> float | None:
        """The width that was asked for."""
        return WIDTHS[self.width] if isinstance(self.width, str) else self.width

    @functools.cached_property
    def _names(self) -> dict[str, str]:
        return {format_label(x): marked_up(text) for x, text in (self.labels or {}).items()}

    def name(self, label: Any) -> str:
        """Return the text that stands for a label."""
        text = format_label(label)
        return self._names.get(text, text)

    def level(self, dim: Any, label: Any) -> str:
        """Name one level of a dimension."""
        if format_label(label) in self._names:
            return self.name(label)
        return level_name(self.name(dim) if level_name(dim, label) != label else dim, label)

    def title(self, labels: Mapping[Any, Any]) -> str:
        """Name a slice by its labels."""
        return ", ".join(self.level(dim, label) for dim, label in labels.items())

    def axis(self, label: str) -> str:
        """Return the text that stands for an axis label, which may be named without its sense."""
        sense = label[label.rfind(" (") :] if label.endswith(" is better)") else ""
        return self._names.get(label, self.name(label.removesuffix(sense)) + sense)

    def places(self, labels: Iterable[Any]) -> list[int]:
        """Return the positions of labels in the order asked for. Those it omits come last."""
        wanted = [] if self.order is None else _texts(self.order)
        ranks = [wanted.index(x) if x in wanted else len(wanted) for x in _texts(labels)]
        return sorted(range(len(ranks)), key=ranks.__getitem__)

    def ordered(self, data: xr.Dataset, dims: Iterable[Hashable]) -> xr.Dataset:
        """Put these dimensions in the order asked for."""
        if self.order is None:
            return data
        return data.isel({dim: self.places(data[dim].values) for dim in dims if dim in data.dims})

    def styles(self, labels: Iterable[Any]) -> list[Style]:
        """Style groups by their place in the palette, which is by default the whole log."""
        texts = _texts(labels)
        if texts == [ALL_RUNS] and self.selected not in (None, ALL_RUNS):
            return [Style(ALL_RUNS, ALL_RUNS, self.styles([self.selected])[0].looks)]
        known = next((each for each in self.levels if set(texts) <= set(each)), texts)
        if self.palette is not None and texts != [ALL_RUNS]:
            known = _texts(self.palette)
            if missing := [text for text in texts if text not in known]:
                raise ValueError(f"palette lacks {listing(missing)}. List every group in it.")
        colours = {format_label(x): {"color": colour} for x, colour in (self.colors or {}).items()}
        return [
            Style(text, self.name(text), looks_at(known.index(text)) | colours.get(text, {}))
            for text in texts
        ]

    def plain(self) -> Style:
        """Return the style of what belongs to no group."""
        return self.styles([ALL_RUNS])[0]


def _texts(labels: Iterable[Any]) -> list[str]:
    plain = labels.values.tolist() if isinstance(labels, xr.DataArray) else labels
    return [format_label(label) for label in plain]


_OPTIONS = [x for x in fields(Design) if x.name not in ("levels", "references", "selected")]


def with_design(log: Log, options: dict[str, Any]) -> dict[str, Any]:
    """Gather the common options among these keywords into ``design``."""
    if "design" in options:  # another figure is calling
        return options
    own = dict(options)
    common: dict[str, Any] = {each.name: own.pop(each.name, each.default) for each in _OPTIONS}
    alone = (log[name] for name in USUAL_GROUPS if name in log.coords and not log[name].ndim)
    common["selected"] = next((format_label(label.item()) for label in alone), None)
    levels = list(map(_texts, levels_of(log)))
    return own | {"design": Design(**common, levels=levels, references=reference_words(log))}


def takes_figure_options(draw: Callable[..., _R]) -> Callable[..., _R]:
    """Spell out the common options in a figure's signature, and pass them on as ``design``."""

    @functools.wraps(draw)
    def designed(*args: Any, **options: Any) -> _R:
        return draw(*args, **with_design(args[0], options))

    signature = inspect.signature(draw)
    own = [each for name, each in signature.parameters.items() if name != "design"]
    shared = [
        inspect.Parameter(each.name, inspect.Parameter.KEYWORD_ONLY, default=each.default)
        for each in _OPTIONS
    ]
    spelled = signature.replace(parameters=sorted([*own, *shared], key=lambda each: each.kind))
    designed.__signature__ = spelled  # type: ignore[attr-defined]
    return designed
