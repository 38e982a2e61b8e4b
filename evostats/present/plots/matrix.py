"""Verdicts as grids: every pair of groups, or every algorithm against a control."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from evostats.inference.compare import compare as compare_test
from evostats.inference.mannwhitney import mannwhitney
from evostats.kernels.blocks import Array
from evostats.log.names import Log
from evostats.present.captions import comparatives
from evostats.present.caveats import caption_of
from evostats.present.marks import printed_marks
from evostats.present.plots.canvas import (
    Drawn,
    Target,
    facets,
    label_columns,
    label_rows,
    label_size,
)
from evostats.present.plots.inputs import result_of
from evostats.present.plots.style import BETTER, FAINT, INK, PLAIN, WORSE, Legend, swatch
from evostats.present.slices import (
    slices,
    with_dims,
    with_one_factor,
)
from evostats.present.wording import format_label, format_pvalue, slice_name
from evostats.results.findings import lead, unconfirmed, verdict_pvalue
from evostats.results.kinds import SQUARE, family_of
from evostats.results.records import record

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKS = {1: "▲", -1: "▼"}
_OPEN_MARKS = {1: "△", -1: "▽"}
_CODE, _TEXT = "code of the cell", "text of the cell"


def pairwise(log: Log, /, var: str | None = None, *, ax: Target = None, **options: Any) -> Drawn:
    """Draw the matrix of all pairs: who is significantly better, with the adjusted p-value.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, which gets :func:`evostats.mannwhitney`, or any pairwise result. For
        :func:`evostats.bayes` the cells hold probabilities, for the Spearman angle degrees.
    var, **options
        As for :func:`evostats.mannwhitney`.
    ax : Axes, array of Axes, or Figure, optional
        Where to draw; see :class:`Plots`.

    Returns
    -------
    Axes, or a flat array of them where there are several panels

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> result = evostats.datasets.load("symbolic_regression").evo.dunn()
    >>> len(result.evo.plot.pairwise(ax=matplotlib.figure.Figure()).texts)
    30
    """
    result = with_dims(result_of(log, SQUARE, mannwhitney, var, **options), "a", "b")
    read = {"posterior": _probabilities, "angle": _angles}.get(str(family_of(result)), _pvalues)
    verdict, text, legend = read(result)
    cells = xr.Dataset({_CODE: verdict.where(result["a"] != result["b"]), _TEXT: text})
    rows, columns = result["a"].values, result["b"].values
    (left, height), (below, _) = label_size(rows), label_size(columns)
    numbers = max(len(rows), len(columns)) <= 21
    cell = (0.56, max(0.36, height)) if numbers else (0.2, 0.2)
    size = (0.7 + left + cell[0] * len(columns), 0.7 + 0.7 * below + cell[1] * len(rows))
    canvas = facets(cells, ("a", "b"), ax, size)
    for panel, part in canvas:
        codes, texts = (part[name].transpose("a", "b").values for name in (_CODE, _TEXT))
        marks = np.where(abs(codes) == 1, texts.astype("U1"), "")
        _draw_grid(panel, codes, texts if numbers else marks)
        label_rows(panel, rows)
        label_columns(panel, columns)
        panel.set(xlabel=record(result, "by"), ylabel=record(result, "by"))
    return canvas.finish(legend, caption_of(result))


def _spelled(function: Any, *arrays: xr.DataArray) -> xr.DataArray:
    text: xr.DataArray = xr.apply_ufunc(np.vectorize(function, otypes=[object]), *arrays)
    return text


def _pvalues(result: xr.Dataset) -> tuple[xr.DataArray, xr.DataArray, Legend]:
    alpha, verdict = record(result, "significance_level"), lead(result)

    doubtful = unconfirmed(result)

    def spell(code: float, textbook: float, p: float) -> str:
        mark = _MARKS.get(int(code)) or _OPEN_MARKS.get(int(textbook), "")
        return f"{mark}\n{format_pvalue(p, alpha)}".strip()

    text = _spelled(spell, verdict.fillna(0), doubtful, verdict_pvalue(result).fillna(1))
    up, down = comparatives(result)
    legend = _keys(f"▲ row {up}", "no difference detected", f"▼ row {down}")
    if doubtful.any():
        legend.append(swatch("△, ▽ by the textbook test alone", "none"))
    return verdict, text, [*legend, swatch("numbers: adjusted p", "none")]


def _probabilities(result: xr.Dataset) -> tuple[xr.DataArray, xr.DataArray, Legend]:
    better, worse = result["p_better"], result["p_worse"]
    verdict = lead(result)
    text = _spelled(lambda up, down: f"▲ {up:.2f}\n▼ {down:.2f}", better.fillna(0), worse.fillna(0))
    legend = _keys("▲ P(row better) ≥ 0.95", "neither", "▼ P(row worse) ≥ 0.95")
    return verdict, text, legend


def _angles(result: xr.Dataset) -> tuple[xr.DataArray, xr.DataArray, Legend]:
    angle, limit = result["angle"], f"{record(result, 'threshold'):g}°"
    verdict = (2 * result["similar"] - 1).where(result["conclusive"], 0).where(angle.notnull())
    text = _spelled(lambda degrees: f"{degrees:.1f}°", angle.fillna(0))
    return verdict, text, _keys(f"similar (≤ {limit})", "not conclusive", f"different (> {limit})")


def _keys(*labels: str) -> Legend:
    return [swatch(*entry) for entry in zip(labels, (BETTER, FAINT, WORSE), strict=True)]


def _draw_grid(ax: "Axes", codes: Array, texts: Array) -> None:
    from matplotlib.colors import ListedColormap

    x, y = (np.arange(size + 1) - 0.5 for size in codes.shape[::-1])
    colours = ListedColormap([WORSE, FAINT, BETTER])
    ax.pcolormesh(x, y, codes, cmap=colours, vmin=-1, vmax=1, edgecolor="white", linewidth=1)
    for row, column in np.argwhere(~np.isnan(codes)):
        ink = "white" if codes[row, column] == 1 else INK
        looks: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": "x-small", **PLAIN}
        ax.text(column, row, texts[row, column], color=ink, in_layout=False, **looks)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)


def compare(log: Log, /, var: str | None = None, *, ax: Target = None, **options: Any) -> Drawn:
    """Draw each algorithm's verdict against the control on each problem, with A12 and totals.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or its :func:`evostats.compare` result.
    var, **options
        As for :func:`evostats.compare`.
    ax : Axes, array of Axes, or Figure, optional
        Where to draw; see :class:`Plots`.

    Returns
    -------
    Axes, or a flat array of them where there are several panels

    Examples
    --------
    >>> import evostats, matplotlib.figure
    >>> log = evostats.datasets.load("forgetting")
    >>> log.evo.plot.compare(ax=matplotlib.figure.Figure()).texts[0].get_text()[0]
    '\N{MINUS SIGN}'
    """
    result = with_one_factor(result_of(log, ["control"], compare_test, var, **options))
    by, control = record(result, "by"), record(result, "control")
    number = "a12" if "a12" in result.data_vars else "mean"
    cells = with_dims(result[["verdict", number]].assign({_TEXT: printed_marks(result)}), by)
    cells = cells.isel({by: [i for i, x in enumerate(cells[by].values.tolist()) if x != control]})
    apart = [dim for dim in ("generation", "budget", "target") if dim in cells.dims and dim != by]
    drawn = [dim for dim in cells.dims if dim not in apart]
    names = [slice_name(at) for at, _ in slices(cells, [dim for dim in drawn if dim != by])]
    columns = [format_label(label) for label in cells[by].values]
    (left, height), (below, _) = label_size(names), label_size(columns)
    size = (
        1 + left + (0.7 if number == "a12" else 1) * len(columns),
        1.2 + 0.7 * below + height * (len(names) + 1),
    )
    canvas = facets(cells, drawn, ax, size, compact=True)
    for panel, part in canvas:
        verdicts, numbers, printed = (
            part[n].transpose(..., by).values.reshape(len(names), -1) for n in cells
        )
        codes = np.select([verdicts == mark for mark in "+=-"], [1, 0, -1], np.nan)
        signs = np.char.replace(printed.astype(str), "-", "\N{MINUS SIGN}")
        _draw_grid(
            panel,
            codes,
            np.char.add(signs, np.char.mod("  (%.2f)" if number == "a12" else "  (%.3g)", numbers)),
        )
        for column, marks in enumerate(verdicts.T):
            totals = " / ".join(str((marks == mark).sum()) for mark in "+=-")
            panel.text(column, len(names), totals, ha="center", va="center", fontsize="x-small")
        label_rows(panel, [*names, "+ / = / \N{MINUS SIGN}"])
        label_columns(panel, columns)
        panel.set_xlabel(by)
    rival = format_label(control)
    legend = _keys(
        f"+ better than {rival}", "= no difference detected", f"\N{MINUS SIGN} worse than {rival}"
    )
    if (cells[_TEXT] != cells["verdict"]).any():
        legend.append(swatch("in brackets: by Mann-Whitney alone, counted as =", "none"))
    meaning = "chance of beating a run of it (A12)" if number == "a12" else "means"
    legend.append(swatch(f"numbers: {meaning}", "none"))
    return canvas.finish(legend, caption_of(result))
