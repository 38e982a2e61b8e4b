"""What a table with a row for each run, such as ``runs.csv``, says about the runs' own files."""

import csv
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from evostats.io.formats.text import text_of
from evostats.io.tables.notes import Fields, merged
from evostats.io.tables.vocabulary import (
    LABELS,
    is_outcome,
    is_setting,
    may_be_cost,
    role_of,
    words,
)

_LARGEST = 2**22
_BEGINNING = 2**11
_NAMES_FILE = re.compile(
    r"id|name|run_name|(job|exp|experiment)_id|(.+_)?(file|file_?name|path|dir|folder)"
)


def indexed(logs: Sequence[str]) -> list[Fields]:
    """Return each log's labels and settings from the indexes beside it, or above it."""
    read, first = set(logs), Path(logs[0])
    shared = (
        up for up in first.parents if all(Path(end(logs)).is_relative_to(up) for end in (min, max))
    )
    top = str(next(shared, Path(first.anchor)).parent)
    below = defaultdict[str, list[str]](list)
    for log in logs:
        folder = log
        while folder not in (top, os.path.dirname(folder)):
            folder = os.path.dirname(folder)
            below[folder].append(log)
    fields: dict[str, Fields] = {log: {} for log in logs}
    for folder, own in below.items():
        for name in sorted(os.listdir(folder)) if own[1:] and os.access(folder, os.R_OK) else ():
            path = os.path.join(folder, name)
            if name.lower().endswith((".csv", ".tsv")) and path not in read:
                found = _described(Path(path), own)
                # Outside the logs' folder, a table may be about other runs.
                for log in found if folder != top or len(found) == len(own) else ():
                    fields[log] = merged(fields[log], found[log].items())
    return [fields[log] for log in logs]


def _described(path: Path, logs: Sequence[str]) -> dict[str, Fields]:
    """Find the logs' rows, by the column of distinct names or numbers that fits the most."""
    columns, best = _columns(path), dict[str, int]()
    for name, cells in columns.items():
        rows = {_mark(cell): k for k, cell in enumerate(cells)} if _is_key(name) else {}
        if len(rows) == len(cells) > 1:
            found = {log: rows[m] for log in logs for m in _marks(log, path.parent) if m in rows}
            best = max(best, found, key=lambda one: len(set(one.values())))
    design = [name for name, cells in columns.items() if _is_design(name, cells)]
    return {log: {name: columns[name][row] for name in design} for log, row in best.items()}


def _columns(path: Path) -> dict[str, list[str]]:
    """Read a table, if one of its headers may name runs."""
    if not path.is_file() or not os.access(path, os.R_OK) or path.stat().st_size > _LARGEST:
        return {}
    header = text_of(path, _BEGINNING).partition("\n")[0]
    delimiter = max(",;\t", key=header.count)
    if not any(map(_is_key, header.split(delimiter))):
        return {}
    try:
        names, *rows = csv.reader(text_of(path).splitlines(), delimiter=delimiter)
    except csv.Error:
        return {}
    rows = [row for row in rows if len(row) == len(names)]
    return {name.strip(): [row[k].strip() for row in rows] for k, name in enumerate(names)}


def _is_key(name: str) -> bool:
    return role_of(name) == "run" or bool(_NAMES_FILE.fullmatch(words(name)))


def _is_design(name: str, cells: list[str]) -> bool:
    """Tell a label or a setting from a result. One of an unknown name has few values."""
    if role_of(name) in LABELS or is_setting(name):
        return True
    is_other = role_of(name) or is_outcome(name) or may_be_cost(name) or _is_key(name)
    return not is_other and 2 * len(set(cells)) <= len(cells)


def _mark(text: str) -> str:
    """Spell a name without its folder, its ending and leading zeros."""
    return re.sub(r"^.*[/\\](?=.)|\.[a-z]+$|/$|(?<!\d)0+(?=\d)", "", text)


def _marks(log: str, folder: Path) -> list[str]:
    """List what an index in this folder may call a log, the most exact last."""
    parts = [_mark(part) for part in Path(log).relative_to(folder).parts]
    return re.findall(r"\d+", " ".join(parts))[-1:] + parts
