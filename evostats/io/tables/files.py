"""Stacking the rows of several files into one table."""

import bisect
import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evostats.io.tables import notes
from evostats.io.tables.delimited import Cells, alike
from evostats.io.tables.numbers import Notation, typed
from evostats.io.tables.options import Options
from evostats.io.tables.parsing import VERBATIM, File, parsed, stated_role
from evostats.io.tables.pooling import with_notes
from evostats.io.tables.questions import answer, ask
from evostats.io.tables.table import Provenance, Table
from evostats.io.tables.vocabulary import (
    VAGUE_FITNESS,
    letters,
    role_of,
    suggests_fitness,
)
from evostats.log.names import AXES, listing
from evostats.tracking import track

_RESULTS = ("fitness", "min_fitness", "max_fitness")
_ESSENTIAL = ("algorithm", "problem", *AXES, *_RESULTS)


def read_table(path: Path) -> pd.DataFrame:
    """Return a file's rows under their headers, with text as categories."""
    return read_tables([File(path, str(path))], Options()).frame


def read_tables(
    files: Sequence[File], options: Options, settings: Sequence[notes.Fields] = ()
) -> Table:
    """Stack the rows of several files, each of which may come with its settings."""
    first, parts = parsed(files[0], options), list[Cells | pd.DataFrame]()
    if files[1:] and isinstance(first, Cells) and first.delimiter and not first.cut_line:
        parts += alike([file.path for file in files], first, options.encoding) or []
    parts = parts or [
        first,
        *(parsed(file, options) for file in track(files[1:], "Reading files")),
    ]
    parts = [_without(part, options.skip) for part in parts] if options.skip else parts
    names = [file.name for file in files]
    headers = _harmonised(names, list(map(_headers, parts)), options)
    texts = [part for part in parts if isinstance(part, Cells)]
    notation = Notation(options.decimal, options.missing)
    notation = replace(notation, semicolons=any(part.delimiter == ";" for part in texts))
    verbatim = {name for own in headers for name in own if stated_role(name, options) in VERBATIM}
    pieces = [
        part.text.rename_columns(own) if isinstance(part, Cells) else part.set_axis(own, axis=1)
        for part, own in zip(parts, headers, strict=True)
    ]
    if len(texts) == len(parts):
        frame, notation = typed(_stacked(pieces), verbatim, notation)
    else:
        frames = [typed(p, verbatim, notation)[0] if isinstance(p, pa.Table) else p for p in pieces]
        frame = pd.concat(frames, ignore_index=True)
    declined = [name for name in frame.columns if _is_declined(name, options)]
    if partial := [name for name in declined if not all(name in own for own in headers)]:
        frame = frame.drop(columns=partial)
    lines = [part.lines if isinstance(part, Cells) else None for part in parts]
    cut = [
        f"{name} (line {line} is cut off)"
        for name, part in zip(names, parts, strict=True)
        if (line := part.cut_line if isinstance(part, Cells) else part.attrs.get("cut_line"))
    ]
    provenance = Provenance(names, [len(piece) for piece in pieces], lines, cut)
    name = names[0] + (f" (and {len(names) - 1} more)" if names[1:] else "")
    has_header = not isinstance(first, Cells) or first.has_header
    blocks = [
        {row: own | fields for row, fields in _blocks(part).items()}
        for part, own in zip(parts, settings or [{}] * len(parts), strict=True)
    ]
    return with_notes(Table(frame, name, notation, provenance, has_header), blocks, options)


def _headers(part: Cells | pd.DataFrame) -> list[str]:
    return list(part.text.column_names if isinstance(part, Cells) else part.columns)


def without_rows(frame: pd.DataFrame, skip: Sequence[str]) -> pd.DataFrame:
    """Leave out the rows that have one of these texts in a cell."""
    found = frame.select_dtypes(exclude="number").astype(str).isin(skip).any(axis=1)
    return frame[~found].infer_objects()


def _without(part: Cells | pd.DataFrame, skip: Sequence[str]) -> Cells | pd.DataFrame:
    if isinstance(part, pd.DataFrame):
        return without_rows(part, skip)
    found = (
        pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(skip)) for cells in part.text.columns
    )
    kept = ~np.asarray(functools.reduce(pc.or_, found))
    return replace(part, text=part.text.filter(kept), lines=np.asarray(part.lines)[kept].tolist())


def _stacked(tables: list[Any]) -> Any:
    types: dict[str, set[Any]] = {}
    for schema in {table.schema for table in tables}:
        for column in schema:
            types.setdefault(column.name, set()).add(column.type)
    if mixed := {name for name, found in types.items() if len(found) > 1}:
        tables = [
            t.cast(pa.schema(c.with_type(pa.string()) if c.name in mixed else c for c in t.schema))
            for t in tables
        ]
    return pa.concat_tables(tables, promote_options="default")


def _harmonised(
    paths: Sequence[str], headers: list[list[str]], options: Options
) -> list[list[str]]:
    """Give a column one name in all files, or its values would be missing from some runs."""
    if len(headers) == 1:
        return headers
    spelling: dict[str, str] = {}
    renamed: dict[tuple[str, ...], list[str]] = {}
    for names in dict.fromkeys(map(tuple, headers)):
        keys = [stated_role(name, options) or letters(name) for name in names]
        counts = Counter(keys)
        usual = [
            spelling.setdefault(key, name) if counts[key] == 1 else name
            for key, name in zip(keys, names, strict=True)
        ]
        renamed[names] = usual if len(set(usual)) == len(usual) else list(names)
    everything = dict.fromkeys(name for names in renamed.values() for name in names)
    needed = [name for name in everything if stated_role(name, options) in _ESSENTIAL]
    if not any(stated_role(name, options) in _RESULTS for name in needed):
        needed += [n for n in everything if _may_be_fitness(n) and not _is_declined(n, options)]
    for names, usual in renamed.items():
        lacking = [name for name in needed if name not in usual]
        if set(usual).isdisjoint(next(iter(renamed.values()))):
            lacking = [name for name in everything if name not in set(usual)]
        if lacking:
            shared = set(usual).intersection(*renamed.values())
            is_extra = not any(stated_role(name, options) in _ESSENTIAL for name in lacking)
            without = answer(f"{listing(lacking)} can be left out", columns=dict.fromkeys(lacking))
            ask(
                f"{paths[headers.index(list(names))]} lacks {listing(lacking)}, which other files "
                f"have; its columns are {listing(names)}. Leave it out with a narrower pattern, or "
                "read the two kinds apart and join them with evostats.combine.",
                *([without] if is_extra and any(map(_may_be_fitness, shared)) else []),
            )
    return [renamed[tuple(names)] for names in headers]


def _may_be_fitness(name: str) -> bool:
    return letters(name) in VAGUE_FITNESS or suggests_fitness(name)


def _is_declined(name: str, options: Options) -> bool:
    """Tell whether the caller said, with None, that a column which may be the fitness is not."""
    return options.columns.get(name, name) is None and not role_of(name) and _may_be_fitness(name)


def _blocks(part: Cells | pd.DataFrame) -> dict[int, notes.Fields]:
    if not isinstance(part, Cells) or not part.notes:
        return {0: {}}
    below = [(bisect.bisect(part.lines, line), text) for line, text in part.notes]
    return notes.blocks_of(below, len(part.lines))
