"""Verdicts as grids: every pair of groups, or every algorithm against a control."""

import itertools
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from evostats.inference.compare import compare as compare_test
from evostats.inference.mannwhitney import mannwhitney
from evostats.kernels.blocks import Array
from evostats.log.names import Log
from evostats.present.captions import comparatives
from evostats.present.marks import printed_marks
from evostats.present.plots.canvas import MOST_GROUPS, Canvas, Drawn, facets
from evostats.present.plots.grid import Shape
from evostats.present.plots.inputs import result_of
from evostats.present.plots.lettering import extent, line_height, points
from evostats.present.plots.options import Design, takes_figure_options
from evostats.present.plots.style import (
    BETTER,
    FAINT,
    INK,
    WORSE,
    Legend,
    swatch,
)
from evostats.present.plots.ticks import MINUS
from evostats.present.slices import (
    with_dims,
    with_one_factor,
)
from evostats.present.wording import format_pvalue
from evostats.results.findings import lead, unconfirmed, verdict_pvalue
from evostats.results.kinds import SQUARE, family_of
from evostats.results.records import record

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKS = {1: "▲", -1: "▼"}
_OPEN_MARKS = {1: "△", -1: "▽"}
_MOST_NUMBERS, _MOST_CELLS = 12, 2500
_MOST_DIGITS = (9, 6, 4, 3)
_NUMBER_INCHES, _MARK_INCHES = 0.45, 0.14
_ROW, _TOTAL = "row of the grid", "total of the column"
_CODE, _TEXT = "code of the cell", "text of the cell"


@takes_figure_options
def pairwise(log: Log, /, var: str | None = None, *, design: Design, **options: Any) -> Drawn:
    """Draw the matrix of all pairs: who is significantly better, with the adjusted p-value.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, which gets :func:`evostats.mannwhitney`, or any pairwise result. For
        :func:`evostats.bayes` the cells hold probabilities, for the Spearman angle degrees.
    var, **options
        As for :func:`evostats.mannwhitney`.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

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
    result = design.ordered(result, "ab")
    read = {"posterior": _probabilities, "angle": _angles}.get(str(family_of(result)), _pvalues)
    verdict, text, legend, caption = read(result)
    cells = xr.Dataset({_CODE: verdict.where(result["a"] != result["b"]), _TEXT: text})
    rows, columns = result["a"].values, result["b"].values
    few = max(len(rows), len(columns)) <= _MOST_NUMBERS
    width = len(columns) * (_NUMBER_INCHES if few else _MARK_INCHES)
    shape = Shape(max(width, 1.1), rows="a", pitch=2.2 if few else 1.25, whole=True)
    canvas = facets(cells, ("a", "b"), design, shape)
    for panel, part in canvas:
        _draw_grid(panel, part[_CODE].transpose("a", "b").values)
        canvas.label_rows(panel, rows)
        canvas.label_columns(panel, columns)
        if record(result, "by") != "algorithm":
            panel.set(xlabel=record(result, "by"), ylabel=record(result, "by"))
    drawn = canvas.finish(legend, caption=f"Each row against each column. {caption}", result=result)
    for panel, part in canvas:
        codes, texts = (part[name].transpose("a", "b").values for name in (_CODE, _TEXT))
        firsts = texts.astype("U1")
        marks = np.where(np.isin(firsts, [*_OPEN_MARKS.values()]), firsts, "")
        if read is not _angles:
            marks = np.select([codes == code for code in _MARKS], [*_MARKS.values()], marks)
        _write_cells(canvas, panel, codes, [texts, marks], len(rows))
    return drawn


def _spelled(function: Any, *arrays: xr.DataArray) -> xr.DataArray:
    text: xr.DataArray = xr.apply_ufunc(np.vectorize(function, otypes=[object]), *arrays)
    return text


def _pvalues(result: xr.Dataset) -> tuple[xr.DataArray, xr.DataArray, Legend, str]:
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
    return verdict, text, legend, "Numbers, where they have room: the adjusted p-value."


def _probabilities(result: xr.Dataset) -> tuple[xr.DataArray, xr.DataArray, Legend, str]:
    better, worse = result["p_better"], result["p_worse"]
    verdict = lead(result)
    text = _spelled(lambda up, down: f"▲ {up:.2f}\n▼ {down:.2f}", better.fillna(0), worse.fillna(0))
    legend = _keys("▲ P(row better) ≥ 0.95", "neither", "▼ P(row worse) ≥ 0.95")
    return verdict, text, legend, "Numbers, where they have room: those two probabilities."


def _angles(result: xr.Dataset) -> tuple[xr.DataArray, xr.DataArray, Legend, str]:
    angle, limit = result["angle"], f"{record(result, 'threshold'):g}°"
    verdict = (2 * result["similar"] - 1).where(result["conclusive"], 0).where(angle.notnull())
    text = _spelled(lambda degrees: f"{degrees:.1f}°", angle.fillna(0))
    return (
        verdict,
        text,
        _keys(f"similar (≤ {limit})", "not conclusive", f"different (> {limit})"),
        "Numbers: the angle.",
    )


def _keys(*labels: str) -> Legend:
    return [swatch(*entry) for entry in zip(labels, (BETTER, FAINT, WORSE), strict=True)]


def _draw_grid(ax: "Axes", codes: Array) -> None:
    from matplotlib.colors import ListedColormap

    x, y = (np.arange(size + 1) - 0.5 for size in codes.shape[::-1])
    looks: dict[str, Any] = {"edgecolor": "white", "linewidth": 0.6}
    if codes.size > _MOST_CELLS:
        looks = {"rasterized": True}
    colours = ListedColormap([WORSE, FAINT, BETTER])
    ax.pcolormesh(x, y, codes, cmap=colours, vmin=-1, vmax=1, **looks)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)


def _write_cells(canvas: Canvas, ax: "Axes", codes: Array, choices: list[Array], rows: int) -> None:
    """Write the first of several wordings of the cells that they all have room for."""
    room, known = np.divide(canvas.size, (codes.shape[1], rows)), ~np.isnan(codes)
    if room[1] < 0.9 * line_height(points()):
        return
    for texts in choices:
        if all((0.93 * np.array(extent(x, points())) <= room).all() for x in set(texts[known])):
            for row, column in np.argwhere(known & (texts != "")):
                ink = "white" if codes[row, column] == 1 else INK
                looks = {"ha": "center", "va": "center", "color": ink, "in_layout": False}
                canvas.write(ax, column, row, texts[row, column], **looks)
            return


@takes_figure_options
def compare(log: Log, /, var: str | None = None, *, design: Design, **options: Any) -> Drawn:
    """Draw each algorithm's verdict against the control on each problem, with A12 and totals.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, or its :func:`evostats.compare` result.
    var, **options
        As for :func:`evostats.compare`.
    ax, width, columns, colors, labels, order
        These and the other options of every figure are described in :class:`Plots`.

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
    stacked = [dim for dim in drawn if dim != by]
    cells = design.ordered(cells, stacked)
    levels = [[(dim, x) for x in cells[dim].values.tolist()] for dim in stacked]
    names = [
        design.title({dim: x for dim, x in at if cells.sizes[dim] > 1})
        for at in itertools.product(*levels)
    ]
    shape = (*(cells.sizes[dim] for dim in apart), len(names), cells.sizes[by])
    grids = {
        name: ((*apart, _ROW, by), x.transpose(*apart, *stacked, by).values.reshape(shape))
        for name, x in cells.items()
    }
    table = xr.Dataset(grids, {_ROW: names, **{dim: cells[dim].variable for dim in (*apart, by)}})
    totals = [(table["verdict"] == mark).sum(_ROW) for mark in "+=-"]
    table[_TOTAL] = xr.concat(totals, "mark")
    width = min(cells.sizes[by], MOST_GROUPS) * (0.58 if number == "a12" else 0.85)
    room = Shape(max(width, 1.1), rows=_ROW)
    canvas = facets(table, (_ROW, by, "mark"), design, room, groups=by, keyed=False)
    rows = [*canvas.parts[0][_ROW].values, *(f"total {mark}" for mark in f"+={MINUS}")]
    for panel, part in canvas:
        _draw_grid(panel, _codes(part))
        canvas.label_rows(panel, rows)
        canvas.label_columns(panel, part[by].values)
        panel.set_xlabel("" if by == "algorithm" else by)
    rival = design.name(control)
    legend = _keys(
        f"+ better than {rival}", "= no difference detected", f"\N{MINUS SIGN} worse than {rival}"
    )
    meaning = f"the chance of beating a run of {rival} (A12)" if number == "a12" else "means"
    caption = (
        f"The verdicts against {rival}, and their totals. Numbers, where they have room: {meaning}."
    )
    if (cells[_TEXT] != cells["verdict"]).any():
        legend.append(swatch("in brackets: by Mann-Whitney alone, counted as =", "none"))
    finished = canvas.finish(legend, caption=caption, result=result)
    for panel, part in canvas:
        signs = np.char.replace(part[_TEXT].values.astype(str), "-", MINUS)
        values = part[number].values
        numbers = [np.char.mod(" (%.2f)", values)] if number == "a12" else _means(values)
        choices = [*(np.char.add(signs, each) for each in numbers), signs]
        _write_cells(canvas, panel, _codes(part), choices, len(rows))
        below = np.full((len(rows), part.sizes[by]), "", object)
        below[-3:] = part[_TOTAL].values.astype(str)
        _write_cells(canvas, panel, np.where(below == "", np.nan, 0), [below], len(rows))
    return finished


def _means(means: Array) -> list[Array]:
    """Word a grid's means in ever shorter ways. A row gets the digits that tell its means apart."""

    def spelled(row: Array, most: int) -> Array:
        known = ~np.isnan(row)
        choices = [np.char.mod(f" (%.{digits}g)", row) for digits in range(3, most + 1)]
        texts = max(choices, key=lambda each: len(set(each[known])))
        return np.where(len(set(texts[known])) == 1 < len(set(row[known])), "", texts)

    return [np.array([spelled(row, most) for row in means]) for most in _MOST_DIGITS]


def _codes(part: xr.Dataset) -> Array:
    return np.select([part["verdict"].values == mark for mark in "+=-"], [1, 0, -1], np.nan)
