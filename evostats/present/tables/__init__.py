"""Results as tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypedDict, Unpack, overload

import pandas as pd

from evostats.log.names import Log, require_choice
from evostats.present.tables.numbers import Notation
from evostats.present.tables.options import Cells, Options
from evostats.present.tables.text import TableText
from evostats.present.tex import Tex

__all__ = ["table"]


class _Keywords(TypedDict, total=False):
    cells: Cells | None
    notation: Notation
    digits: int | None
    split: str | None
    labels: Mapping[Any, str | Tex] | None
    order: Sequence[Any] | None
    caption: str | Tex | None
    note: str | Tex | bool
    label: str | None
    wide: bool | None
    width: float | None


@overload
def table(result: Log, /, format: None = None, **options: Unpack[_Keywords]) -> pd.DataFrame: ...
@overload
def table(result: Log, /, format: Literal["csv"], **options: Unpack[_Keywords]) -> str: ...
@overload
def table(
    result: Log, /, format: Literal["markdown", "latex", "html"], **options: Unpack[_Keywords]
) -> TableText: ...
def table(
    result: Log,
    /,
    format: str | None = None,
    *,
    cells: Cells | None = None,
    notation: Notation = "auto",
    digits: int | None = None,
    split: str | None = None,
    labels: Mapping[Any, str | Tex] | None = None,
    order: Sequence[Any] | None = None,
    caption: str | Tex | None = None,
    note: str | Tex | bool = True,
    label: str | None = None,
    wide: bool | None = None,
    width: float | None = None,
) -> pd.DataFrame | str:
    r"""Lay out a result as a table: for further work, or for a paper.

    Text formats set the best value in bold, mark verdicts with +, = and -, and have a note that
    states the test, unit, n, budget and correction. Labels stay text in all of them.

    Parameters
    ----------
    result : Dataset or DataArray
        The result of a test or a measure. A log gives a summary of its runs' results.
    format : {"markdown", "latex", "html", "csv"}, optional
        By default a DataFrame of unrounded values, with the method in its ``attrs["caption"]``;
        with `cells` or `notation`, one of the printed cells. ``"csv"`` holds the unrounded values.
        The other three take up to 20,000 rows. The LaTeX needs the package booktabs.
    cells : {"mean_std", "median_iqr", "mean", "median"}, optional
        What stands for a group's runs, with a column for each group: for a log, and for
        :func:`compare` (by default ``"median_iqr"``) and :func:`summary`.
    notation : {"auto", "E", "fixed"}, default "auto"
        ``"E"`` writes 1.23E-04. ``"auto"`` takes decimals for a column that they fit, and else
        exponents. Counts, ranks and shares never get exponents.
    digits : int, optional
        Significant digits: by default 3 before an exponent, and else 4 for a column's largest
        value. With ``"fixed"``, the decimals, by default 2. A verdict gets more if it needs them.
    split : str, optional
        A factor, or a label of the problems such as ``"dimension"``. Each level gets a section,
        with its own totals and mean ranks.
    labels : mapping, optional
        Text or :class:`Tex` in place of a factor's level, or of a column's heading.
    order : sequence, optional
        The groups that come first.
    caption : str or Tex, optional
        In place of the short caption.
    note : str, Tex or bool, default True
        In place of the note on the method; False for none. A test's statistic stays there.
    label : str, optional
        The LaTeX label.
    wide : bool, optional
        Whether the LaTeX spans both columns, as ``table*``. By default where one is too narrow.
    width : float, optional
        The inches that the LaTeX may take; by default 6.5, and 3.17 with ``wide=False``. A table
        that exceeds them at 7 points is split by its columns.

    Returns
    -------
    DataFrame or str
        Markdown and HTML show as tables in a notebook. They and LaTeX have the attributes
        ``caption`` and ``note``, in plain text.

    Examples
    --------
    >>> import evostats
    >>> result = evostats.datasets.load("aco").evo.dunn()
    >>> result.evo.table()["mean_rank_difference"].tolist()
    [16.0, 14.0, -2.0]
    >>> "\\toprule" in result.evo.table("latex", caption=evostats.Tex(r"Dunn's $z$."))
    True
    """
    from evostats.present.tables import compose, latex, markup
    from evostats.present.tables.labels import Names

    require_choice("format", format, (None, "markdown", "latex", "html", "csv"))
    require_choice("wide", wide, (None, True, False))
    if width is not None and not (isinstance(width, int | float) and width >= 1):
        raise ValueError(f"width is a number of inches, from 1, got {width!r}.")
    options = Options(cells, notation, digits, split)
    for_print = format != "csv" and (format, cells, notation) != (None, None, "auto")
    shown = dict(labels or {})
    if not for_print:
        shown = {key: x.source if isinstance(x, Tex) else x for key, x in shown.items()}
    names, first = Names(shown), [] if order is None else list(order)
    found = compose.arranged(result, names, first, options, for_print=for_print)
    if not for_print:
        return found.frame if format is None else markup.csv(found.frame)
    sheet = compose.sheet_of(found, names, options)
    if caption is not None:
        sheet = replace(sheet, caption=names.text(caption))
    if note is not True:
        sheet = replace(sheet, note=names.text(note or ""))
    if format is None:
        return markup.text_frame(sheet)
    if format == "latex":
        text = TableText(latex.latex(sheet, label, wide, width))
    else:
        text = TableText(markup.html(sheet) if format == "html" else markup.markdown(sheet))
    text.language = format
    text.caption, text.note = (markup.with_tex(x, sheet) for x in (sheet.caption, sheet.footnote))
    return text
