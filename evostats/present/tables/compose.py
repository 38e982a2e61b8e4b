"""From a result to its printed table: the layout that fits, the caption and the note."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import xarray as xr

from evostats.log.names import Log
from evostats.present.captions import title_and_symbol
from evostats.present.caveats import remarks
from evostats.present.lone_measures import as_measured
from evostats.present.moments import limit_words, shortfall_words
from evostats.present.sentences.angles import scope
from evostats.present.slices import combination_name, group_dims, with_one_factor
from evostats.present.tables import frames
from evostats.present.tables.by_group import by_group
from evostats.present.tables.by_variable import by_variable
from evostats.present.tables.labels import Names, relabelled, reordered
from evostats.present.tables.options import Options
from evostats.present.tables.rows import with_split_label
from evostats.present.tables.sheet import Sheet
from evostats.results.kinds import family_of, is_test
from evostats.results.records import record

_MOST_ROWS = 20_000


def arranged(
    data: Log, names: Names, order: Sequence[Any], options: Options, *, for_print: bool
) -> frames.Tabulated:
    """Tabulate a log or a result under the user's labels, and in their order."""
    data = as_measured(data)
    result = frames.result_of(data, with_spread=options.cells is not None)
    result = with_split_label(result, options.split)
    dims = group_dims(result)
    if for_print and (joined := with_one_factor(result)) is not result:
        result = joined
        order = [_joined(dims, label) for label in order]
        names.labels = {_joined(dims, label): text for label, text in names.labels.items()}
    if len(order):
        result = reordered(result, frames.group_dim(result), order)
    result = relabelled(result, names) if names.labels else result
    return frames.tabulated(result, is_variable=isinstance(data, xr.DataArray))


def _joined(dims: list[str], label: Any) -> Any:
    fits = isinstance(label, tuple) and len(label) == len(dims)
    return combination_name(dims, label) if fits else label


def sheet_of(table: frames.Tabulated, names: Names, options: Options) -> Sheet:
    """Lay out a table, with a short caption, and a note that states the method."""
    frame, result = table.frame, table.result
    if frame.empty:
        raise ValueError("This selection holds no values, so there is no table to print.")
    if len(frame) > _MOST_ROWS:
        raise ValueError(
            f"This table has {len(frame):,} rows, and text takes up to {_MOST_ROWS:,}. Choose some "
            "with .sel, or leave out the format for a DataFrame."
        )
    sheet = by_group(table, options) or by_variable(table, options)
    caption = method = frame.attrs["caption"]
    if is_test(result) and (table.family is not None or "share" in result):
        subject = None if table.family in ("angle", "correlation") else record(result, "subject")
        caption = title_and_symbol(result)[0] + (f": {subject}." if subject else ".")
    caption = sheet.caption or caption
    notes = [method if method != caption else "", sheet.note, *remarks(result)]
    if family_of(result) in ("running time", "ecdf"):
        notes += [limit_words(result), shortfall_words(result, frames.group_dim(result))]
    if table.family in ("angle", "correlation"):
        notes.append(scope(result))
    header = [names.heading(text) for text in sheet.header]
    return replace(
        sheet, header=header, caption=caption, note=" ".join(filter(None, notes)), tex=names.tex
    )
