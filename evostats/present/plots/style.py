"""How groups look, and how they are worded, in every figure."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from evostats.log.roles import ALL_RUNS
from evostats.present.plots.settings import setting_or
from evostats.present.wording import sense_words

if TYPE_CHECKING:
    from matplotlib.artist import Artist

Legend: TypeAlias = "list[tuple[Artist, str]]"

INK, GREY, FAINT = "#222222", "#777777", "#e4e4e4"
# Dark against light, so that they differ in greyscale too.
BETTER, WORSE = "#0b5394", "#f5b066"

# Okabe and Ito's colours without their yellow, and one of Tol's. Dashes cycle at another length.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#222222", "#e69f00", "#56b4e9", "#882255")
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.2, 1, 1.2)), (0, (4, 1, 1, 1, 1, 1)))
_MARKERS = "os^Dv<>PXph*dH8"


@dataclass(frozen=True)
class Style:
    """A group's looks. Its artists carry ``label``, and the reader sees ``name``."""

    label: str
    name: str
    looks: dict[str, Any]

    @property
    def colour(self) -> Any:
        """Its colour."""
        return self.looks["color"]

    @property
    def marker(self) -> Any:
        """Its marker."""
        return self.looks["marker"]

    def line(self, **changes: Any) -> dict[str, Any]:
        """Return the keywords of its curve."""
        return {**self.looks, "label": self.label, **changes}

    def points(self, times: float = 1, /, **changes: Any) -> dict[str, Any]:
        """Return the keywords of its points, so many times the usual size."""
        return self.line(linestyle="", markersize=times * self.looks["markersize"]) | changes


def looks_at(place: int) -> dict[str, Any]:
    """Return the looks of the group in this place: ours, under whatever the user has set."""
    looks = {
        "color": _COLOURS[place % len(_COLOURS)],
        "linestyle": _DASHES[place % len(_DASHES)],
        "marker": _MARKERS[place % len(_MARKERS)],
        "linewidth": thick(),
        "markersize": setting_or("lines.markersize", 3.0),
    }
    cycle = list(setting_or("axes.prop_cycle", [{}]))
    return {**looks, **cycle[place % len(cycle)]}


def thick(times: float = 1) -> float:
    """Return a line width as a multiple of the curves'."""
    return times * float(setting_or("lines.linewidth", 1.1))


def guide() -> dict[str, Any]:
    """Return the keywords of a line that marks a level."""
    return {"color": GREY, "linewidth": thick(0.7), "linestyle": "--"}


def with_direction(what: str, sense: Any) -> str:
    """Add to an axis label which way is better."""
    return f"{what} ({way})" if (way := sense_words(sense)) else what


def key(text: str, /, **looks: Any) -> "tuple[Artist, str]":
    """Make a legend entry for a line or a marker."""
    from matplotlib.lines import Line2D

    return Line2D([], [], **looks), text


def swatch(text: str, colour: Any, /, **looks: Any) -> "tuple[Artist, str]":
    """Make a legend entry for an area."""
    from matplotlib.patches import Patch

    return Patch(facecolor=colour, **looks), text


def group_keys(styles: list[Style], by: str, *, lines: bool = True) -> Legend:
    """Make the groups' legend entries. Numbers say little without their factor's name."""
    if len(styles) == 1 and styles[0].label == ALL_RUNS:
        return []
    prefix = "" if by in ("algorithm", "") else f"{by} = "
    return [
        key(
            prefix + style.name if style.name == style.label else style.name,
            **(style.line() if lines else style.points()),
        )
        for style in styles
    ]
