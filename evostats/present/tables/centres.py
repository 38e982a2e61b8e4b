"""Cells that hold the centre and the spread of a group's runs, and its verdict."""

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.present.marks import printed_marks
from evostats.present.tables.body import Body, grid, if_bold, with_bold
from evostats.present.tables.bold import sign_of
from evostats.present.tables.columns import speller
from evostats.present.tables.frames import Tabulated
from evostats.present.tables.numbers import MINUS, added_digits, style_of
from evostats.present.tables.options import Options
from evostats.present.tables.sheet import Cell
from evostats.present.wording import format_label
from evostats.results.records import record
from evostats.samples.published import MEANS

_DAGGER, _PAIRED = "\N{DAGGER}", "\N{SECTION SIGN}"
_SPREADS = {"mean_std": "std", "median_iqr": "iqr"}
_CELL_WORDS = {
    "mean_std": "Mean ± standard deviation",
    "median_iqr": "Median (interquartile range)",
    "mean": "Mean",
    "median": "Median",
}


def centres_of(table: Tabulated, options: Options, kind: str) -> Body:
    """Fill the cells with a centre and a spread of the runs, and with any verdict."""
    centre, spread = kind.split("_")[0], _SPREADS.get(kind)
    _require_cells(table, kind)
    centres = grid(table, centre).astype(float)
    spreads = grid(table, spread).astype(float) if spread else np.full(centres.shape, np.nan)
    marks, notes = _marks(table)
    style = style_of(centres, options.digits, options.notation, spreads)
    pairs = _marked_pairs(table, marks)
    added = [added_digits(style, row, own) for row, own in zip(centres, pairs, strict=True)]
    if not style.exponent and max(added) <= 2:  # few enough to keep the decimal points in line
        style, added = style.finer(max(added)), [0] * len(added)
    form = "± {}" if spread == "std" else "({})"
    cells = [
        [
            Cell(
                style.finer(digits)(x),
                False,
                "" if np.isnan(s) else form.format(style.spread(s)),
                mark,
            )
            for x, s, mark in zip(*row, strict=True)
        ]
        for *row, digits in zip(centres, spreads, marks, added, strict=True)
    ]
    sign = sign_of(table, centre)
    losses = None if sign is None else _losses(table, sign * centres)
    cells = with_bold(table, centre, _with_feasible_runs(table, cells, centres))
    unless = " unless a mark contradicts it" if "verdict" in table.frame else ""
    best = if_bold(cells, f", the best {centre} in bold{unless}")
    notes.insert(0, f"Cells: {_CELL_WORDS[kind].lower()}{best}.")
    if losses is not None and _marks_disagree(losses, marks, pairs):
        notes.append(f"A mark judges the ranks of all runs, so it can point against the {centre}s.")
    if "feasible_rate" in table.frame and (table.frame["feasible_rate"] < 1).any():
        notes.append(
            "In square brackets: feasible runs/all runs, where an infeasible run, which has no "
            "value, leaves a number undefined"
            + ("; v: the median violation." if "median_violation" in table.frame else ".")
        )
    subject = record(table.result, "subject", "the runs")
    if record(table.result, "score") == MEANS:  # the spread is that of the runs, not of their mean
        subject = subject.replace("the mean ", "the ", 1)
    caption = f"{_CELL_WORDS[kind]} of {subject}."
    return Body(cells, notes, caption, losses, centre)


def _require_cells(table: Tabulated, kind: str) -> None:
    if lacking := [name for name in kind.split("_") if name not in table.frame]:
        raise ValueError(
            f"cells={kind!r} needs each group's {lacking[0]}, which this result does not hold. "
            'It fits a log of runs, and the results of compare() and summary(over="run") on them.'
        )
    if table.by is None:
        raise ValueError(f"cells={kind!r} sets groups side by side, and here are none. Omit it.")


def _with_feasible_runs(table: Tabulated, cells: list[list[Cell]], centres: Array) -> Any:
    """Count the feasible runs, in place of the numbers that infeasible ones leave undefined."""
    if "feasible_rate" not in table.frame:
        return cells
    rates, runs, violations = grid(table, "feasible_rate"), grid(table, "n"), _violations(table)
    spell, cells = style_of(violations, 3), [list(row) for row in cells]
    for i, j in np.argwhere(rates < 1):
        cell, count = cells[i][j], f"[{rates[i, j] * runs[i, j]:.0f}/{runs[i, j]:.0f}]"
        if np.isfinite(centres[i, j]):
            cells[i][j] = replace(cell, spread=count)
        else:
            missed = f"v = {spell(violations[i, j])}" if violations[i, j] > 0 else ""
            cells[i][j] = replace(cell, text=count, spread=missed)
    return cells


def _violations(table: Tabulated) -> Array:
    """Return each cell's median violation; 0 for an indicator of fronts, which has none."""
    if "median_violation" in table.frame:
        return np.asarray(grid(table, "median_violation"))
    return np.zeros(grid(table, "n").shape)


def _losses(table: Tabulated, losses: Array) -> Array:
    """Rank each row. Groups without a centre go by their feasible rate, and then by violation."""
    ranks: Array = np.where(np.isnan(losses), np.nan, kernels.ranks.midranks(losses)[0])
    if "feasible_rate" in table.frame:
        rate, violation = grid(table, "feasible_rate"), _violations(table)
        first, second = (kernels.ranks.midranks(key)[0] for key in (-rate, violation))
        step = 1 / (2 * losses.shape[1] + 2)  # so that no key outweighs the one before it
        ranks += np.where(losses == np.inf, (first + second * step) * step, 0)
    return ranks


def _marks(table: Tabulated) -> tuple[list[list[str]], list[str]]:
    """Return each cell's marks, and their legend."""
    frame, notes = table.frame, []
    marks = [""] * len(frame)
    if "verdict" in frame:
        verdicts = frame.filter(["verdict", "textbook_verdict"]).items()
        printed = printed_marks(xr.Dataset({name: ("row", x.to_numpy()) for name, x in verdicts}))
        marks = list(map(speller(table, "verdict", Options()), printed.values))
        rival = format_label(record(table.result, "control"))
        notes.append(f"+: better than {rival}; {MINUS}: worse; =: no difference detected.")
    if any(mark.startswith("(") for mark in marks):
        notes.append("A mark in brackets is Mann-Whitney's alone, and counts as =.")
    signs: dict[str, tuple[Any, str]] = {}
    if "paired" in frame and "pvalue" in frame and frame["paired"].sum() != frame["pvalue"].count():
        signs[_PAIRED] = frame["paired"], "paired"
    if "stopped_short" in frame:
        signs[_DAGGER] = frame["stopped_short"], "some runs stopped short"
    for sign, (where, meaning) in signs.items():
        for cell in np.flatnonzero(where > 0):
            marks[cell] += sign
        notes.append(f"{sign}: {meaning}.")
    return [[marks[i] for i in row] for row in table.rivals], notes


def _marked_pairs(table: Tabulated, marks: list[list[str]]) -> list[list[tuple[int, int]]]:
    """Pair, in each row, the groups that differ from the control with the control."""
    groups = np.ravel(table.result[table.by].values).tolist()
    controls = [j for j, label in enumerate(groups) if label == record(table.result, "control")]
    return [
        [(j, k) for j, mark in enumerate(row) if mark.startswith(("+", MINUS)) for k in controls]
        for row in marks
    ]


def _marks_disagree(
    losses: Array, marks: list[list[str]], pairs: list[list[tuple[int, int]]]
) -> bool:
    return any(
        row[j] != row[k] and (row[j] < row[k]) != own[j].startswith("+")
        for row, own, marked in zip(losses, marks, pairs, strict=True)
        for j, k in marked
    )
