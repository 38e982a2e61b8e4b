"""How groups look, and how they are worded, in every figure."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from evostats.log.names import listing
from evostats.present.wording import format_label, sense_words

if TYPE_CHECKING:
    from matplotlib.artist import Artist

Legend: TypeAlias = "list[tuple[Artist, str]]"
Palette: TypeAlias = Iterable[Any] | None

# Labels come from users, so neither mathtext nor TeX may read them.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
INK, GREY, FAINT = "#222222", "#777777", "#e4e4e4"
# Dark against light, so that they differ in greyscale too.
BETTER, WORSE = "#0b5394", "#f5b066"

# Okabe and Ito's colours without their yellow, and two of Tol's. Dashes cycle at another length.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#222222", "#e69f00", "#56b4e9", "#882255")
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)), (0, (4, 1, 1, 1, 1, 1)))
_MARKERS = "os^Dv<>PXph*dH8"


@dataclass(frozen=True)
class Style:
    """A group's name and looks."""

    label: str
    colour: str
    dash: Any
    marker: str

    def line(self, **changes: Any) -> dict[str, Any]:
        """Return the keywords of its curve."""
        return self.points(linestyle=self.dash, linewidth=1.4) | changes

    def points(self, **changes: Any) -> dict[str, Any]:
        """Return the keywords of its points."""
        looks = {"color": self.colour, "marker": self.marker, "markersize": 4, "linestyle": ""}
        return {**looks, "label": self.label, **changes}


def styles_of(labels: Iterable[Any], palette: Palette = None) -> list[Style]:
    """Style groups by their place in the palette, which is by default their own order."""
    names = [format_label(label) for label in _as_list(labels)]
    places = list(range(len(names)))
    if palette is not None:
        known = [format_label(label) for label in _as_list(palette)]
        if missing := [name for name in names if name not in known]:
            raise ValueError(f"palette lacks {listing(missing)}. List every group in it.")
        places = [known.index(name) for name in names]
    return [
        Style(name, _COLOURS[i % 8], _DASHES[i % 5], _MARKERS[i % 15])
        for name, i in zip(names, places, strict=True)
    ]


def _as_list(labels: Iterable[Any]) -> list[Any]:
    return list(labels) if isinstance(labels, list | tuple) else list(np.asarray(labels))


def wrapped(text: str, width: int) -> str:
    """Break long text into lines, keeping the breaks that it has."""
    return "\n".join(textwrap.fill(line, width) for line in text.split("\n"))


def with_direction(what: str, sense: Any) -> str:
    """Add to an axis label which way is better."""
    return f"{what} ({way})" if (way := sense_words(sense)) else what


def key(label: str, **looks: Any) -> "tuple[Artist, str]":
    """Make a legend entry for a line or a marker."""
    from matplotlib.lines import Line2D

    return Line2D([], [], **looks), label


def swatch(label: str, colour: Any, **looks: Any) -> "tuple[Artist, str]":
    """Make a legend entry for an area."""
    from matplotlib.patches import Patch

    return Patch(facecolor=colour, **looks), label


def group_keys(styles: list[Style], by: str, *, lines: bool = True) -> Legend:
    """Make the groups' legend entries. Numbers say little without their factor's name."""
    if len(styles) == 1 and styles[0].label == "all":
        return []
    prefix = "" if by in ("algorithm", "") else f"{by} = "
    looks = [style.line() if lines else style.points() for style in styles]
    return [key(**each | {"label": prefix + each["label"]}) for each in looks]
