"""Results as tables."""

from typing import Literal, overload

import pandas as pd
import xarray as xr

from evostats.log.names import Log, require_choice
from evostats.present.slices import with_one_factor

__all__ = ["table"]


@overload
def table(result: Log, /, format: None = None) -> pd.DataFrame: ...
@overload
def table(
    result: Log,
    /,
    format: Literal["markdown", "latex", "html", "csv"],
    *,
    digits: int = 4,
    caption: str | None = None,
    label: str | None = None,
) -> str: ...
def table(
    result: Log,
    /,
    format: str | None = None,
    *,
    digits: int = 4,
    caption: str | None = None,
    label: str | None = None,
) -> pd.DataFrame | str:
    r"""Lay out a result as a table: for further work, or for a paper.

    Text formats set the best value in bold, mark verdicts with +, = and -, and carry a caption
    that states the test, unit, n, budget and correction. Labels stay text in all of them.

    Parameters
    ----------
    result : Dataset or DataArray
        The result of a test or a measure. A log gives a summary of its runs' results.
    format : {"markdown", "latex", "html", "csv"}, optional
        By default a DataFrame of unrounded values, with the caption in its ``attrs``. ``"csv"``
        holds the same values. The LaTeX needs the package booktabs; with graphicx, a wide table
        shrinks to the line.
    digits : int, default 4
        Significant digits in Markdown, LaTeX and HTML, which take up to 20,000 rows.
    caption : str, optional
        Plain text to put before the statement of the method.
    label : str, optional
        The LaTeX label.

    Returns
    -------
    DataFrame or str

    Examples
    --------
    >>> import evostats
    >>> result = evostats.datasets.load("aco").evo.dunn()
    >>> result.evo.table()["mean_rank_difference"].tolist()
    [16.0, 14.0, -2.0]
    >>> "\\toprule" in result.evo.table("latex")
    True
    """
    from evostats.present.tables import cells, frames, markup

    require_choice("format", format, (None, "markdown", "latex", "html", "csv"))
    if digits not in range(1, 18):
        raise ValueError(f"digits must be a whole number from 1 to 17, got {digits!r}.")
    if format in (None, "csv"):
        frame = frames.tabulated(result).frame
        return frame if format is None else markup.csv(frame)
    printed = with_one_factor(result) if isinstance(result, xr.Dataset) else result
    sheet = cells.sheet_of(frames.tabulated(printed), digits, caption)
    if format == "latex":
        return markup.latex(sheet, label)
    return markup.html(sheet) if format == "html" else markup.markdown(sheet)
