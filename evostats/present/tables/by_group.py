"""The field's usual layout: problems down, a column for each algorithm, and totals below."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evostats import kernels
from evostats.log.clock import clock_of
from evostats.present.slices import MOMENTS
from evostats.present.tables.body import Body, grid, if_bold, with_bold
from evostats.present.tables.centres import centres_of
from evostats.present.tables.columns import heading, number_style, speller
from evostats.present.tables.frames import Tabulated
from evostats.present.tables.numbers import MINUS
from evostats.present.tables.options import Options
from evostats.present.tables.rows import labels_of, sections_of, stub_cells
from evostats.present.tables.sheet import Cell, Section, Sheet
from evostats.present.wording import format_label, format_number, slice_name
from evostats.results.records import has_record, record


def by_group(table: Tabulated, options: Options) -> Sheet | None:
    """Set the groups side by side; None where the result has no such layout."""
    if (body := _body(table, options)) is None:
        return None
    if has_record(table.result, "beside_ranks"):  # those of a test, which may name another winner
        body = replace(body, losses=None)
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


def _body(table: Tabulated, options: Options) -> Body | None:
    frame = table.frame
    if options.cells is not None:
        return centres_of(table, options, options.cells)
    if table.by is None:
        return None
    if table.family == "control" and "verdict" in frame:
        for cells in ("median_iqr", "mean_std"):
            if set(cells.split("_")) <= set(frame):
                return centres_of(table, options, cells)
    if table.family not in ("running time", "omnibus", "robustness") or len(table.rivals) == 1:
        return None
    if table.family == "running time" and {"ert", "success_rate", "n"} <= {*frame}:
        return _running_times(table, options)
    if table.family == "robustness" and {*frame} >= {"mean_rank", "first", "beats_all"}:
        return _variations(table, options)
    per_group = {*frame} - {*table.shared, "n"}
    if table.family == "omnibus" and per_group == {"mean_rank"}:
        return _mean_ranks(table, options)
    return None


def _mean_ranks(table: Tabulated, options: Options) -> Body:
    spell = number_style(table, "mean_rank", options)
    cells = [[Cell(spell(x)) for x in row] for row in grid(table, "mean_rank")]
    cells = with_bold(table, "mean_rank", cells)
    return Body(cells, [f"Cells: mean ranks{if_bold(cells, ', the best in bold')}."])


def _variations(table: Tabulated, options: Options) -> Body:
    """Mark a winner that beats all. Where a selection has taken the winner out, none is bold."""
    ranks = _mean_ranks(table, options)
    rows = zip(ranks.cells, grid(table, "first") == 1, grid(table, "beats_all") == 1, strict=True)
    cells = [
        [
            replace(cell, bold=cell.bold and bool(first.any()), mark="+" if beats else "")
            for cell, beats in zip(row, beats_all, strict=True)
        ]
        for row, first, beats_all in rows
    ]
    return Body(cells, [*ranks.notes, "+: better than every rival."])


def _running_times(table: Tabulated, options: Options) -> Body:
    frame, spell = table.frame, speller(table, "ert", options)
    has_interval = {"ert_low", "ert_high"} <= {*frame}
    style, column = number_style(table, "ert", options), []
    for row in frame.to_dict("records"):
        spread = f"({row['success_rate'] * row['n']:.0f}/{row['n']:.0f})" if row["n"] > 0 else ""
        if has_interval and not np.isnan(row["ert_low"]):
            spread = f"[{style(row['ert_low'])}; {style(row['ert_high'])}] {spread}"
        column.append(Cell(spell(row["ert"]), spread=spread))
    cells = with_bold(table, "ert", [[column[i] for i in row] for row in table.rivals])
    interval = " [95% interval]" if has_interval else ""
    note = (
        f"Cells: ERT in {clock_of(table.result)}{interval} (runs that reached the target/all "
        f"runs){if_bold(cells, ', the least in bold')}."
    )
    return Body(cells, [note])


def _totals(table: Tabulated, body: Body, rows: Sequence[int], stubs: int) -> list[list[Cell]]:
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
            for group, own in zip(groups, grid(table, "verdict")[rows].T, strict=True)
        ]
    return [
        [Cell(name), *[Cell()] * (stubs - 1), *map(Cell, texts)] for name, texts in lines.items()
    ]
