"""The field's usual layout: problems down, a column for each algorithm, and totals below."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.present.marks import printed_marks
from evostats.present.slices import MOMENTS
from evostats.present.tables.bold import beaten_rows, best_as_printed, sign_of
from evostats.present.tables.columns import heading, number_style, speller
from evostats.present.tables.frames import Tabulated
from evostats.present.tables.numbers import MINUS, added_digits, style_of
from evostats.present.tables.options import Options
from evostats.present.tables.rows import labels_of, sections_of, stub_cells
from evostats.present.tables.sheet import Cell, Section, Sheet
from evostats.present.wording import format_label, format_number, slice_name
from evostats.results.records import clock_of, record

_DAGGER, _PAIRED = "\N{DAGGER}", "\N{SECTION SIGN}"
_SPREADS = {"mean_std": "std", "median_iqr": "iqr"}
_CELL_WORDS = {
    "mean_std": "Mean ± standard deviation",
    "median_iqr": "Median (interquartile range)",
    "mean": "Mean",
    "median": "Median",
}


@dataclass(frozen=True)
class _Body:
    """The cells as ``[row][group]``, and the losses by which they rank, if they do."""

    cells: list[list[Cell]]
    notes: list[str]
    caption: str = ""
    losses: Array | None = None
    ranked: str = ""


def by_group(table: Tabulated, options: Options) -> Sheet | None:
    """Set the groups side by side; None where the result has no such layout."""
    if (body := _body(table, options)) is None:
        return None
    frame, first = table.frame, table.rivals[:, 0]
    labels = labels_of(frame.index)
    rows = [labels[i] for i in first]
    dims = [dim for dim in frame.index.names if dim != table.by]
    moments = [dim for dim in dims if dim in MOMENTS] if table.family == "control" else []
    moments = moments if len(moments) < len(dims) else []
    shown = [dim for dim in dims if dim not in (*moments, options.split)]
    # The budget of a row stands before its groups, and the statistics of a row after them.
    before = [[Cell(format_number(x))] for x in frame.iloc[first].get("evaluations", [])]
    shared = table.shared if table.family == "omnibus" else []
    after = [list(map(speller(table, name, options), frame[name].iloc[first])) for name in shared]
    header = [*map(str, shown), *([clock_of(table.result)] if before else [])]
    sections = []
    for title, own in sections_of(rows, table.result, options.split, moments).items():
        lines = [
            [*stub, *(before[i] if before else []), *body.cells[i], *(Cell(x[i]) for x in after)]
            for i, stub in zip(own, stub_cells([rows[i] for i in own], shown), strict=True)
        ]
        totals = _totals(table, body, own, len(header)) if len(own) > 1 and shown else []
        sections.append(Section(title, lines, totals))
    notes = list(body.notes)
    if body.losses is not None and any(section.totals for section in sections):
        notes.append(f"Mean rank: of the {body.ranked}s, in the rows that have every group.")
    groups = [labels[i][table.by] for i in table.rivals[0]]
    names = [
        format_label(x) if table.by == "algorithm" else slice_name({table.by: x}) for x in groups
    ]
    names += [heading(table, name) for name in shared]
    return Sheet(header + names, sections, len(header), body.caption, " ".join(notes))


def _body(table: Tabulated, options: Options) -> _Body | None:
    frame = table.frame
    if options.cells is not None:
        return _centres(table, options, options.cells)
    if table.by is None:
        return None
    if table.family == "control" and "verdict" in frame:
        for cells in ("median_iqr", "mean_std"):
            if set(cells.split("_")) <= set(frame):
                return _centres(table, options, cells)
    if table.family not in ("running time", "omnibus") or len(table.rivals) == 1:
        return None
    if table.family == "running time" and {"ert", "success_rate", "n"} <= {*frame}:
        return _running_times(table, options)
    per_group = {*frame} - {*table.shared, "n"}
    if table.family == "omnibus" and per_group == {"mean_rank"}:
        return _mean_ranks(table, options)
    return None


def _grid(table: Tabulated, name: Hashable) -> Any:
    """Return a column as ``(row, group)``."""
    return table.frame[name].to_numpy()[table.rivals]


def _with_bold(table: Tabulated, name: str, cells: list[list[Cell]]) -> list[list[Cell]]:
    if (sign := sign_of(table, name)) is None:
        return cells
    losses, beaten = sign * _grid(table, name).astype(float), beaten_rows(table)[table.rivals]
    rows = []
    for row, own, behind in zip(cells, losses, beaten, strict=True):
        best = best_as_printed(own, [cell.text for cell in row], behind) & np.isfinite(own).any()
        rows.append([replace(cell, bold=bool(x)) for cell, x in zip(row, best, strict=True)])
    return rows


def _mean_ranks(table: Tabulated, options: Options) -> _Body:
    spell = number_style(table, "mean_rank", options)
    cells = [[Cell(spell(x)) for x in row] for row in _grid(table, "mean_rank")]
    cells = _with_bold(table, "mean_rank", cells)
    return _Body(cells, [f"Cells: mean ranks{_if_bold(cells, ', the best in bold')}."])


def _if_bold(cells: list[list[Cell]], words: str) -> str:
    return words if any(cell.bold for row in cells for cell in row) else ""


def _running_times(table: Tabulated, options: Options) -> _Body:
    frame, spell = table.frame, speller(table, "ert", options)
    has_interval = {"ert_low", "ert_high"} <= {*frame}
    style, column = number_style(table, "ert", options), []
    for row in frame.to_dict("records"):
        spread = f"({row['success_rate'] * row['n']:.0f}/{row['n']:.0f})" if row["n"] > 0 else ""
        if has_interval and not np.isnan(row["ert_low"]):
            spread = f"[{style(row['ert_low'])}; {style(row['ert_high'])}] {spread}"
        column.append(Cell(spell(row["ert"]), spread=spread))
    cells = _with_bold(table, "ert", [[column[i] for i in row] for row in table.rivals])
    interval = " [95% interval]" if has_interval else ""
    note = (
        f"Cells: ERT in {clock_of(table.result)}{interval} (runs that reached the target/all "
        f"runs){_if_bold(cells, ', the least in bold')}."
    )
    return _Body(cells, [note])


def _centres(table: Tabulated, options: Options, kind: str) -> _Body:
    """Fill the cells with a centre and a spread of the runs, and with any verdict."""
    centre, spread = kind.split("_")[0], _SPREADS.get(kind)
    _require_cells(table, kind)
    centres = _grid(table, centre).astype(float)
    spreads = _grid(table, spread).astype(float) if spread else np.full(centres.shape, np.nan)
    marks, notes = _marks(table)
    style = style_of(centres, options.digits, options.notation, spreads)
    pairs = _marked_pairs(table, marks)
    added = [added_digits(style, row, own) for row, own in zip(centres, pairs, strict=True)]
    if not style.exponent and max(added) <= 2:  # few enough to keep the decimal points in line
        style, added = style.finer(max(added)), [0] * len(added)
    form = "± {}" if spread == "std" else "({})"
    cells = [
        [
            Cell(style.finer(digits)(x), False, "" if np.isnan(s) else form.format(style(s)), mark)
            for x, s, mark in zip(*row, strict=True)
        ]
        for *row, digits in zip(centres, spreads, marks, added, strict=True)
    ]
    sign = sign_of(table, centre)
    losses = None if sign is None else _losses(table, sign * centres)
    cells = _with_bold(table, centre, _with_feasible_runs(table, cells, centres))
    unless = " unless a mark contradicts it" if "verdict" in table.frame else ""
    best = _if_bold(cells, f", the best {centre} in bold{unless}")
    notes.insert(0, f"Cells: {_CELL_WORDS[kind].lower()}{best}.")
    if losses is not None and _marks_disagree(losses, marks, pairs):
        notes.append(f"A mark judges the ranks of all runs, so it can point against the {centre}s.")
    if "feasible_rate" in table.frame and (table.frame["feasible_rate"] < 1).any():
        notes.append(
            "In square brackets: feasible runs/all runs, where an infeasible run, which has no "
            "value, leaves a number undefined; v: the median violation."
        )
    caption = f"{_CELL_WORDS[kind]} of {record(table.result, 'subject', 'the runs')}."
    return _Body(cells, notes, caption, losses, centre)


def _require_cells(table: Tabulated, kind: str) -> None:
    if lacking := [name for name in kind.split("_") if name not in table.frame]:
        raise ValueError(
            f"cells={kind!r} needs each group's {lacking[0]}, which this result does not hold. "
            'It fits a log, and the results of compare() and summary(over="run") on its runs.'
        )
    if table.by is None:
        raise ValueError(f"cells={kind!r} sets groups side by side, and here are none. Omit it.")


def _with_feasible_runs(table: Tabulated, cells: list[list[Cell]], centres: Array) -> Any:
    """Count the feasible runs, in place of the numbers that infeasible ones leave undefined."""
    if "feasible_rate" not in table.frame:
        return cells
    rates, runs, violations = (_grid(table, x) for x in ("feasible_rate", "n", "median_violation"))
    spell, cells = style_of(violations, 3), [list(row) for row in cells]
    for i, j in np.argwhere(rates < 1):
        cell, count = cells[i][j], f"[{rates[i, j] * runs[i, j]:.0f}/{runs[i, j]:.0f}]"
        if np.isfinite(centres[i, j]):
            cells[i][j] = replace(cell, spread=count)
        else:
            missed = f"v = {spell(violations[i, j])}" if violations[i, j] > 0 else ""
            cells[i][j] = replace(cell, text=count, spread=missed)
    return cells


def _losses(table: Tabulated, losses: Array) -> Array:
    """Rank each row. Groups without a centre go by their feasible rate, and then by violation."""
    ranks: Array = np.where(np.isnan(losses), np.nan, kernels.ranks.midranks(losses)[0])
    if "feasible_rate" in table.frame:
        rate, violation = _grid(table, "feasible_rate"), _grid(table, "median_violation")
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


def _totals(table: Tabulated, body: _Body, rows: Sequence[int], stubs: int) -> list[list[Cell]]:
    """Average the ranks, and count the verdicts, of the rows that are shown."""
    lines = {}
    if body.losses is not None:
        losses = body.losses[rows]
        complete = losses[~np.isnan(losses).any(axis=1)]
        if len(complete) and losses.shape[1] > 1:
            ranks = kernels.ranks.midranks(complete)[0].mean(axis=0)
            lines["mean rank"] = [f"{rank:.2f}" for rank in ranks]
    if "verdict" in table.frame:
        groups = np.ravel(table.result[table.by].values).tolist()
        control = record(table.result, "control")
        lines[f"+ / = / {MINUS}"] = [
            "" if group == control else " / ".join(str((own == mark).sum()) for mark in "+=-")
            for group, own in zip(groups, _grid(table, "verdict")[rows].T, strict=True)
        ]
    return [
        [Cell(name), *[Cell()] * (stubs - 1), *map(Cell, texts)] for name, texts in lines.items()
    ]
