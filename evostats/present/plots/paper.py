"""The Figure that plots are drawn on by default. Importing this loads Matplotlib."""

from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.layout_engine import LayoutEngine

_TRUETYPE = 42


class PaperFigure(Figure):
    """A Figure that is saved with TrueType fonts, since publishers refuse Type 3."""

    def savefig(self, fname: Any, **options: Any) -> None:
        """Save the figure, as Matplotlib does."""
        # PdfPages embeds its fonts when it is closed, under the settings of that moment.
        names: list[Any] = [] if isinstance(fname, PdfPages) else ["pdf.fonttype", "ps.fonttype"]
        with matplotlib.rc_context(dict.fromkeys(names, _TRUETYPE)):
            super().savefig(fname, **options)


class PanelLayout(LayoutEngine):
    """Places the panels again before each drawing, so that the user's later edits find room."""

    _adjust_compatible = False
    _colorbar_gridspec = False

    def __init__(self, place: Callable[[], None], axes: int) -> None:
        super().__init__()
        self._place, self._axes = place, axes

    def execute(self, fig: Figure) -> None:
        """Place the panels, unless the user has added Axes, which would not move along."""
        if len(fig.axes) == self._axes:
            self._place()
