"""The text that goes with a figure, and is not drawn into it."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from evostats.log.names import require_choice
from evostats.present.plots.lettering import as_latex, pieces
from evostats.present.tex import Tex

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Caption:
    """What a figure shows and how, what its reader must know, and how many pages there are."""

    method: str
    warning: str
    pages: int = 1


_CAPTIONS: "weakref.WeakKeyDictionary[Axes, Caption]" = weakref.WeakKeyDictionary()


def attach(axes: "Sequence[Axes]", text: Caption) -> None:
    """Let a caption go with these Axes."""
    _CAPTIONS.update(dict.fromkeys(axes, text))


def caption_parts(drawn: Any) -> Caption:
    """Return the caption of a figure in its parts, as plain text."""
    found = _joined(drawn)
    method, warning = (
        "".join(x.source if isinstance(x, Tex) else x for x in pieces(text))
        for text in (found.method, found.warning)
    )
    return Caption(method, warning, found.pages)


def caption(drawn: Any, format: Literal["text", "latex"] = "text") -> str:
    """Return the caption of a figure: what it shows, by which method, and any warnings.

    Parameters
    ----------
    drawn : Axes, array of Axes, or Figure
        What ``.evo.plot`` returned, or drew on.
    format : {"text", "latex"}, default "text"
        With ``"latex"``, the text is ready for a paper's caption.

    Returns
    -------
    str

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> ax = evostats.datasets.load("ants").evo.plot.kruskal(ax=matplotlib.figure.Figure())
    >>> "Kruskal-Wallis" in evostats.caption(ax)
    True
    """
    require_choice("format", format, ("text", "latex"))
    found = _joined(drawn) if format == "latex" else caption_parts(drawn)
    text = f"{found.method} {found.warning}".strip()
    return as_latex(text) if format == "latex" else text


def _joined(drawn: Any) -> Caption:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

    axes: Any = drawn.axes if isinstance(drawn, FigureBase) else np.ravel(np.asarray(drawn, object))
    found = [_CAPTIONS[ax] for ax in axes if isinstance(ax, Axes) and ax in _CAPTIONS]
    if not found:
        raise ValueError("This has no caption. Pass what .evo.plot() returned, or its Figure.")
    return Caption(
        " ".join(dict.fromkeys(each.method for each in found)).strip(),
        " ".join(dict.fromkeys(each.warning for each in found)).strip(),
        max(each.pages for each in found),
    )
