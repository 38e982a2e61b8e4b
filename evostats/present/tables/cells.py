"""A table as it is printed: headings, rounded cells, bold, marks and totals, in no markup yet."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from evostats.log.labels import position_of
from evostats.log.roles import default_by
from evostats.present.captions import comparatives, is_adjusted, title_and_symbol
from evostats.present.caveats import remarks
from evostats.present.marks import printed_marks
from evostats.present.slices import (
    MOMENTS,
    costs_differ,
    has_all_pairs,
)
from evostats.present.tables.frames import Tabulated
from evostats.present.wording import (
    format_chance,
    format_label,
    format_number,
    format_pvalue,
    slice_name,
)
from evostats.results.records import has_record, record

_MOST_ROWS, _MOST_ON_ONE_LINE = 20_000, 4
_MOST_ADDED_DIGITS = 6
_HEADINGS = {
    "pvalue": "p",
    "pvalue_adjusted": "adjusted p",
    "verdict_pvalue": "with C²",
    "control_pvalue": "p against the control",
    "control_pvalue_adjusted": "adjusted",
    "welch_pvalue": "p without rounding",
    "df_error": "df of error",
    "a12": "A12",
    "a12_low": "A12 low",
    "a12_high": "A12 high",
    "iqr": "IQR",
    "iqm": "IQM",
    "q1": "Q1",
    "q3": "Q3",
    "ert": "ERT",
    "ecdf": "ECDF",
    "ert_low": "ERT low",
    "ert_high": "ERT high",
    "ecdf_low": "ECDF low",
    "ecdf_high": "ECDF high",
    "std_skewness": "std. skewness",
    "std_kurtosis": "std. kurtosis",
    "iman_davenport": "Iman-Davenport F",
    "iman_davenport_pvalue": "its p",
    "critical_difference": "CD",
    "lilliefors": "Lilliefors D",
    "lilliefors_pvalue": "its p",
    "p_better": "P(a better)",
    "p_equivalent": "P(equivalent)",
    "p_worse": "P(a worse)",
}
_SIGNED_RANKS = {"rank_sum": "R+", "rank_sum_against": "R\N{MINUS SIGN}"}
_RANKED = ("median", "mean", "iqm", "ert", "success_rate", "area", "ecdf")
_MINUS, _DAGGER, _PAIRED = "\N{MINUS SIGN}", "\N{DAGGER}", "\N{SECTION SIGN}"


@dataclass(frozen=True)
class Cell:
    """Text, and a mark after it that is never bold."""

    text: str
    bold: bool = False
    mark: str = ""


@dataclass(frozen=True)
class Sheet:
    """Rows of cells, of which the first ``stubs`` are labels."""

    header: list[str]
    rows: list[list[Cell]]
    stubs: int
    caption: str
    footer: list[list[Cell]] = field(default_factory=list)


def sheet_of(table: Tabulated, digits: int, caption: str | None) -> Sheet:
    """Round and arrange a table's values."""
    frame = table.frame
    if len(frame) > _MOST_ROWS:
        raise ValueError(
            f"This table has {len(frame):,} rows, and text takes up to {_MOST_ROWS:,}. Choose some "
            "with .sel, or leave out the format for a DataFrame."
        )
    whole = table.family == "control" and {*_centre_and_spread(frame), "verdict"} <= {*frame}
    sheet = (_comparison if whole else _plain)(table, digits)
    notes = [caption, frame.attrs["caption"], sheet.caption, *remarks(table.result)]
    return Sheet(sheet.header, sheet.rows, sheet.stubs, " ".join(filter(None, notes)), sheet.footer)


def _centre_and_spread(frame: pd.DataFrame) -> tuple[str, str]:
    return ("mean", "std") if "mean" in frame else ("median", "iqr")


def _text(name: Hashable, value: Any, digits: int, alpha: float | None) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if name == "verdict":
        return value.replace("-", _MINUS) if isinstance(value, str) else ""
    if not isinstance(value, int | float | np.number):
        return str(value)
    if name == "lilliefors_pvalue" and value <= 0.001:  # where its table ends
        return "≤ 0.001"
    if "pvalue" in str(name):
        return format_pvalue(value, alpha)
    if name in ("p_better", "p_equivalent", "p_worse"):
        return format_chance(value)
    if name in ("seed", "setting", "incumbent"):
        return str(value)
    if value == np.inf and (name in ("ert", "fixed_target") or str(name).endswith("_from")):
        return "never"
    if name in ("score", *_SIGNED_RANKS) and value > 0 and float(value) % 1 == 0.5:
        return f"{value:,.1f}"  # a count in which ties are halves
    text = format_number(value, digits).replace("inf", "∞")
    return _MINUS + text[1:] if text.startswith("-") else text


def _best(table: Tabulated, name: Hashable, values: "pd.Series[Any]") -> Any:
    """Mark the best of a column among the groups, where there are groups and a better end."""
    result, none = table.result, np.zeros(len(values), bool)
    dims = list(values.index.names)
    by = record(result, "by") or default_by(result, result.sizes, must_be_clear=False)
    sense = result[name].attrs.get("sense", record(result, "sense")) if name in _RANKED else None
    if name == "mean_rank":
        ascending = has_record(result, "over") or table.family == "robustness"
        sense = "min" if ascending else record(result, "sense")
    # Values that are only listed may come from runs of unequal cost, cut ones, or single ones.
    doubtful = costs_differ(result) or "stopped_short" in table.frame
    doubtful |= has_record(result, "absent_runs")
    unfair = (table.family == "medians" and doubtful) or "run" in dims
    unfair |= has_record(result, "beside_verdicts")
    if sense not in ("min", "max") or by not in dims or unfair:
        return none
    others = [
        codes
        for dim, codes in zip(dims, getattr(values.index, "codes", []), strict=False)
        if dim != by
    ]
    groups = values.groupby(others or none)
    best, worst = (groups.transform(end) for end in (sense, "max" if sense == "min" else "min"))
    return ((values == best) & (best != worst)).to_numpy() & ~_beaten(table, str(by))


def _beaten(table: Tabulated, by: str) -> Any:
    """Mark the rows whose group a verdict puts behind another."""
    result, frame = table.result, table.frame
    if table.family == "control" and "verdict" in frame:
        labels = np.ravel(result[by].values).tolist()
        verdicts = frame["verdict"].to_numpy().reshape(-1, len(labels))
        is_control = np.array([label == record(result, "control") for label in labels])
        return ((verdicts == "-") | (is_control & (verdicts == "+").any(axis=1)[:, None])).ravel()
    if "pair_verdict" not in result.data_vars or not has_all_pairs(result):
        return np.zeros(len(frame), bool)
    places = [position_of(label, result["a"].values) for label in result[by].values]
    beaten = (result.variables["pair_verdict"] < 0).any("b").isel(a=places)
    return beaten.transpose(*frame.index.names[:-1], ..., "a").values.ravel()


def _stubs(index: "pd.Index[Any]") -> tuple[list[str], list[list[Cell]]]:
    """Spell the rows' labels, leaving out an outer one that repeats the row above."""
    if index.names == [None]:
        return [], [[] for _ in index]
    rows = []
    above: tuple[Any, ...] = ()
    for labels in index if index.nlevels > 1 else [(label,) for label in index]:
        fixed = 2 if index.names[-1] == "b" else 1
        repeated = [
            labels[: i + 1] == above[: i + 1] and i < len(labels) - fixed
            for i in range(len(labels))
        ]
        rows.append(
            [Cell("" if r else format_label(x)) for x, r in zip(labels, repeated, strict=True)]
        )
        above = labels
    return list(map(str, index.names)), rows


def _plain(table: Tabulated, digits: int) -> Sheet:
    frame, result = table.frame, table.result
    frame = frame.drop(columns="significant", errors="ignore") if "verdict" in frame else frame
    header, rows = _stubs(frame.index)
    stubs, alpha, bolded = len(header), record(result, "significance_level"), False
    across = frame.columns.name
    outer = [tuple(cell.text for cell in row[:-1]) for row in rows]
    leading = [i == 0 or any(labels) for i, labels in enumerate(outer)]
    for column, values in frame.items():
        name = next(iter(result)) if table.family is None else column
        if across is not None:
            header.append(format_label(column) if across == "b" else slice_name({across: column}))
        elif name in _SIGNED_RANKS and "rank_sum_against" in frame:
            header.append(_SIGNED_RANKS[str(name)])
        elif name == "statistic" and table.family is not None:
            header.append(title_and_symbol(result)[1])
        else:
            header.append(_HEADINGS.get(str(name), str(name).replace("_", " ")))
        bold = (
            _best(table, name, values)
            if name in result.data_vars and not across
            else [False] * len(rows)
        )
        bolded |= any(bold)
        for row, value, strong, first in zip(rows, values.to_numpy(), bold, leading, strict=True):
            shown = first or name not in table.shared
            row.append(Cell(_text(name, value, digits, alpha) if shown else "", bool(strong)))
    notes = ["The best value is bold."] if bolded else []
    if "control_pvalue" in frame and "verdict" in frame:
        notes.append(f"+: better than the control; {_MINUS}: worse; =: no difference detected.")
    if "verdict" in frame and "a" in frame.index.names:
        up, down = comparatives(result)
        notes.append(f"+: a is {up} than b; {_MINUS}: {down}; =: no difference detected.")
        if frame["verdict"].str.startswith("(").any():
            notes.append("In brackets: by the textbook test alone.")
        if "a12_low" in frame and is_adjusted(result):
            notes.append("The interval is not adjusted, so it can leave out 0.5 beside an =.")
    return Sheet(header, rows, stubs, " ".join(notes))


def _comparison(table: Tabulated, digits: int) -> Sheet:
    """Set out the field's usual table: problems down, algorithms across, and totals below."""
    frame, control = table.frame, record(table.result, "control")
    by = frame.index.names[-1]
    groups = np.ravel(table.result[by].values).tolist()
    centre, spread = _centre_and_spread(frame)
    bold = _best(table, centre, frame[centre])
    width = len(groups)
    header, labels = _stubs(frame.index[::width])
    header, stubs = header[:-1], [row[:-1] for row in labels]
    dims = list(header)
    if "evaluations" in frame:
        header.append("evaluations")
        for stub, budget in zip(stubs, frame["evaluations"].iloc[::width], strict=True):
            stub.append(Cell(format_number(budget)))
    centres = frame[centre].to_numpy(float).reshape(-1, width)
    needed = [_digits_to_tell_apart(row, digits) for row in centres]
    medians = [_text("", x, n, None) for row, n in zip(centres, needed, strict=True) for x in row]
    spreads = [
        "" if np.isnan(x) else f"({_text('', x, min(digits, 2), None)})" for x in frame[spread]
    ]
    verdicts = frame.filter(["verdict", "textbook_verdict"]).items()
    printed = printed_marks(xr.Dataset({name: ("row", x.to_numpy()) for name, x in verdicts}))
    marks = [_text("verdict", verdict, digits, None) for verdict in printed.values]
    in_brackets = any(mark.startswith("(") for mark in marks)
    for cell in np.flatnonzero(frame.get("paired", [])):
        marks[cell] += "" if frame["paired"].sum() == frame["pvalue"].count() else _PAIRED
    for cell in np.flatnonzero(frame.get("stopped_short", [])):
        marks[cell] += _DAGGER
    rows = []
    for i, stub in enumerate(stubs):
        row = range(i * width, (i + 1) * width)
        if width <= _MOST_ON_ONE_LINE:
            rows.append(stub + [Cell(f"{medians[j]} {spreads[j]}", bold[j], marks[j]) for j in row])
        else:
            rows.append(stub + [Cell(medians[j], bold[j], marks[j]) for j in row])
            rows.append([Cell("")] * len(stub) + [Cell(spreads[j]) for j in row])
    footer = _totals(frame, dims, groups, control, len(header))
    rival = format_label(control)
    note = (
        f"Cells: {centre} ({'standard deviation' if spread == 'std' else 'interquartile range'}), "
        f"the best {centre} in bold unless a mark contradicts it. "
        f"+: better than {rival}; {_MINUS}: worse; =: no difference detected."
    )
    if in_brackets:
        note += " A mark in brackets is Mann-Whitney's alone, and counts as =."
    if any(_PAIRED in mark for mark in marks):
        note += f" {_PAIRED}: paired."
    if "stopped_short" in frame:
        note += f" {_DAGGER}: some runs stopped short."
    names = [format_label(g) if by == "algorithm" else slice_name({by: g}) for g in groups]
    return Sheet(header + names, rows, len(header), note, footer)


def _digits_to_tell_apart(row: Any, digits: int) -> int:
    """Add digits where values share a large offset, such as their problem's optimum."""
    values = row[np.isfinite(row)]
    if not len(values) or np.ptp(values) > np.abs(values).max() / 2:
        return digits
    choices = range(digits, digits + _MOST_ADDED_DIGITS + 1)
    return max(choices, key=lambda n: len({format_number(value, n) for value in values}))


def _totals(
    frame: pd.DataFrame, dims: list[str], groups: list[Any], control: Any, stubs: int
) -> list[list[Cell]]:
    """Count the verdicts of the rows that are shown, for each generation, budget or target."""
    verdicts = frame["verdict"].to_numpy().reshape(-1, len(groups))
    moments = [i for i, dim in enumerate(dims) if dim in MOMENTS]
    if len(dims) == len(moments) or len(verdicts) == 1:
        return []
    tables: dict[str, list[int]] = {}
    for row, labels in enumerate(frame.index[:: len(groups)]):
        tables.setdefault(slice_name({dims[i]: labels[i] for i in moments}), []).append(row)
    footer = []
    for name, rows in tables.items():
        totals = [
            Cell("" if group == control else " / ".join(str((own == m).sum()) for m in "+=-"))
            for group, own in zip(groups, verdicts[rows].T, strict=True)
        ]
        footer.append(
            [Cell(f"+ / = / {_MINUS} {name}".strip()), *[Cell("")] * (stubs - 1), *totals]
        )
    return footer
