"""The layout that fits any result: a column for each variable."""

import collections
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from evostats.log.roles import USUAL_GROUPS, run_labels
from evostats.present.captions import comparatives, is_adjusted
from evostats.present.outcomes import described
from evostats.present.tables.bold import beaten_rows, best_as_printed, sign_of
from evostats.present.tables.columns import heading, number_style, speller
from evostats.present.tables.frames import Tabulated
from evostats.present.tables.numbers import MINUS, added_digits
from evostats.present.tables.options import Options
from evostats.present.tables.rows import labels_of, sections_of, stub_cells
from evostats.present.tables.sheet import Cell, Section, Sheet
from evostats.present.wording import INFINITE_MEAN, format_label, slice_name
from evostats.results.kinds import is_test

_MOST_SLICES_IN_NOTE, _MOST_GROUPS = 6, 30
_OVER_RUNS = {"median": "median", "q1": "Q1", "q3": "Q3"}


def by_variable(table: Tabulated, options: Options) -> Sheet:
    """Round and arrange a table's values."""
    table = replace(table, frame=_as_shown(table))
    frame, across = table.frame, table.frame.columns.name
    statistics = _statistics(table, options)
    if across is None:
        names = [name for name in frame if not (statistics and name in table.shared)]
        header = [heading(table, name) for name in names]
        columns = [_column(table, name, options) for name in names]
        spellers = {name: speller(table, name, options) for name in names}
    else:
        header = [format_label(x) if across == "b" else slice_name({across: x}) for x in frame]
        spell = speller(table, next(iter(table.result)), options)
        columns = [[Cell(spell(x)) for x in values] for values in frame.to_numpy().T]
        spellers = dict.fromkeys(frame, spell)
    rows = labels_of(frame.index)
    dims = [dim for dim in frame.index.names if dim is not None and dim != options.split]
    sections = []
    for title, positions in sections_of(rows, table.result, options.split).items():
        stubs = stub_cells([rows[i] for i in positions], dims)
        values = [[column[i] for column in columns] for i in positions]
        totals = (
            _over_runs(frame.iloc[positions], dims, spellers) if _is_per_run(table, dims) else []
        )
        body = [a + b for a, b in zip(stubs, values, strict=True)]
        sections.append(Section(title, body, totals))
    has_bold = any(cell.bold for column in columns for cell in column)
    note = " ".join(["The best value is bold."] * has_bold + _legend(table))
    return Sheet([*map(str, dims), *header], sections, len(dims), "", note, statistics)


def _is_per_run(table: Tabulated, dims: list[Hashable]) -> bool:
    """Tell a measure that has one row for each run of a group."""
    is_measure = table.family in (None, "lineage") and not is_test(table.result)
    within_runs = {"generation", "individual", "gene", "founder", "ancestor"}
    # Where only a label of the runs tells the groups apart, a median would pool them.
    is_pooled = bool({*USUAL_GROUPS} & {*run_labels(table.result)})
    return is_measure and not is_pooled and "run" in dims and not within_runs & {*dims}


def _over_runs(
    frame: pd.DataFrame, dims: list[Hashable], spellers: Mapping[Any, Callable[[Any], str]]
) -> list[list[Cell]]:
    """Give each group's median and quartiles. Verdicts are counted, and p-values left alone."""
    rows, members = labels_of(frame.index), collections.defaultdict(list)
    outer = [dim for dim in dims if dim != "run"]
    for position, row in enumerate(rows):
        members[tuple(row[dim] for dim in outer)].append(position)
    if len(members) > _MOST_GROUPS:
        return []
    totals = []
    for positions in members.values():
        columns = []
        for name, spell in spellers.items():
            values, texts = frame[name].to_numpy()[positions], ["", "", ""]
            if values.dtype == bool:
                texts[0] = f"{values.sum()} of {len(values)}"
            elif values.dtype.kind in "iuf" and name != "pvalue":
                summary = described(xr.DataArray(values.astype(float), dims="run"))
                numbers = [summary[key].item() for key in _OVER_RUNS]
                # Between two whole numbers lies a half, which their style would round away.
                halved = (values[np.isfinite(values)] % 1 == 0).all()
                texts = [f"{x:.1f}" if halved and x % 1 > 0 else spell(x) for x in numbers]
            columns.append(list(map(Cell, texts)))
        labels = [{**rows[positions[0]], "run": word} for word in _OVER_RUNS.values()]
        totals += [[*a, *b] for a, *b in zip(stub_cells(labels, dims), *columns, strict=True)]
    return totals


def _as_shown(table: Tabulated) -> pd.DataFrame:
    """Leave out what is said twice or is undefined, and orient an angle's interval as the angle."""
    frame = table.frame
    if frame.columns.name is not None:
        return frame
    if "verdict" in frame:
        frame = frame.drop(columns="significant", errors="ignore")
    if "feasible_rate" in frame and "mean" in frame:
        frame = frame.assign(mean=frame["mean"].mask(frame["feasible_rate"] < 1))
    if table.family == "angle" and {"angle", "low", "high"} <= {*frame}:
        low, high = frame["low"], frame["high"]
        turned = low + high < 0
        frame = frame.assign(low=low.mask(turned, -high), high=high.mask(turned, -low))
    return frame


def _statistics(table: Tabulated, options: Options) -> str:
    """Word the numbers that belong to all groups together, where they are few enough."""
    if not table.shared:
        return ""
    slices: dict[str, int] = {}
    for position, row in enumerate(labels_of(table.frame.index)):
        outer = {dim: label for dim, label in row.items() if dim not in table.inner}
        slices.setdefault(slice_name(outer), position)
    if len(slices) > _MOST_SLICES_IN_NOTE:
        return ""
    spell = {name: speller(table, name, options) for name in table.shared}
    sentences = []
    for title, position in slices.items():
        texts = {name: spell[name](table.frame[name].iloc[position]) for name in table.shared}
        words = ", ".join(
            f"{heading(table, name)} {text if text.startswith('<') else f'= {text}'}"
            for name, text in texts.items()
        )
        sentences.append(f"{title}: {words}." if len(slices) > 1 else f"{words}.")
    return " ".join(sentences)


def _column(table: Tabulated, name: Hashable, options: Options) -> list[Cell]:
    values, spell = table.frame[name].to_numpy(), speller(table, name, options)
    sign = sign_of(table, name)
    if sign is None:
        return [Cell(spell(value)) for value in values]
    losses, beaten, rivals = sign * values.astype(float), beaten_rows(table), table.rivals
    if spell == (style := number_style(table, name, options)):
        spell = style.finer(max(added_digits(style, losses[rows]) for rows in rivals))
    texts, bold = [spell(value) for value in values], np.zeros(len(values), bool)
    for rows in rivals:
        bold[rows] = best_as_printed(losses[rows], [texts[i] for i in rows], beaten[rows])
    return [Cell(text, bool(strong)) for text, strong in zip(texts, bold, strict=True)]


def _legend(table: Tabulated) -> list[str]:
    frame, notes = table.frame, []
    if "control_pvalue" in frame and "verdict" in frame:
        notes.append(f"+: better than the control; {MINUS}: worse; =: no difference detected.")
    if "verdict" in frame and "a" in frame.index.names:
        up, down = comparatives(table.result)
        notes.append(f"+: a is {up} than b; {MINUS}: {down}; =: no difference detected.")
        if frame["verdict"].str.startswith("(").any():
            notes.append("In brackets: by the textbook test alone.")
        if "a12_low" in frame and is_adjusted(table.result):
            notes.append("The interval is not adjusted, so it can leave out 0.5 beside an =.")
    if table.family == "angle" and {"angle", "low", "high"} <= {*frame}:
        notes.append("Low and high: the 90% interval of the larger mean angle less the smaller.")
    if "drift_from" in frame:
        notes.append(
            "Selection fades: the generation from which it no longer shows; n/a if it never showed."
        )
    if "feasible_rate" in frame and "mean" in frame:
        notes.append("An infeasible run has no value, so a group with one has no mean.")
    elif table.family == "summary" and np.isinf(frame.get("mean", 0)).any():
        notes.append(INFINITE_MEAN)
    return notes
