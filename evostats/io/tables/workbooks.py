"""The cells of a workbook's sheet, still as text."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from evostats.io.tables.arrays import require_zip_expansion
from evostats.io.tables.delimited import HEAD, Cells, gathered
from evostats.io.tables.header import find_header
from evostats.io.tables.notes import merged, pairs_in
from evostats.io.tables.options import Options
from evostats.io.tables.questions import answer, ask
from evostats.io.tables.vocabulary import dimension_of, words
from evostats.log.names import listing

_NOTES = re.compile(
    r"read_?me|notes?|info|about|legend|description|meta_?data|settings|param(eter)?s"
    r"|config(uration)?"
)
_UNNAMED = re.compile(r"(sheet|tabelle|hoja|feuil(le)?|planilha|foglio|blad|arkusz|list)_?\d*")
_MOST_SETTINGS = 500


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    from python_calamine import CalamineError, CalamineWorkbook

    require_zip_expansion(path)
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            yield book
    except CalamineError as error:
        raise ValueError(f"{path} is damaged, or is no workbook: {error}") from error


def data_sheets(path: Path) -> list[str]:
    """List the sheets that hold more than notes."""
    with _opened(path) as book:
        return _data_sheets(book)


def _data_sheets(book: Any) -> list[str]:
    if len(book.sheet_names) == 1:
        return list(book.sheet_names)
    heads = {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=HEAD)
        for name in book.sheet_names
    }
    filled = [name for name, rows in heads.items() if rows]
    numeric = [name for name in filled if sum(map(_has_number, heads[name])) > 1] or filled
    return [name for name in numeric if not _NOTES.fullmatch(words(name))] or numeric


def _has_number(row: list[Any]) -> bool:
    return any(re.fullmatch(r"[-+]?\d[^a-df-z]*", str(cell), re.IGNORECASE) for cell in row)


def sheet_cells(path: Path, sheet: str | int | None, options: Options) -> Cells:
    """Read one sheet of a workbook. A formula gives the value that was saved with it."""
    has_merges = path.suffix.lower() != ".ods"
    with _opened(path) as book:
        chosen = book.get_sheet_by_name(_chosen(book, path, sheet), load_merged_cells=has_merges)
        settings = _settings(book, chosen.name)
    # A name that the caller, the path or the spreadsheet program gave says nothing new.
    if chosen.name not in (sheet, path.stem) and not _UNNAMED.fullmatch(words(chosen.name)):
        settings.append(f"sheet={chosen.name}")
    rows = [list(map(_cell, row)) for row in chosen.to_python(skip_empty_area=False)]
    header = find_header(rows[:HEAD])
    # A label that is merged down several rows belongs to each of them.
    for (top, column), (bottom, _) in (chosen.merged_cell_ranges if has_merges else None) or ():
        for row in rows[top + 1 : bottom + 1] if top >= header.skip else ():
            row[column : column + 1] = rows[top][column : column + 1]
    cells = gathered(path, header, list(enumerate(rows, 1)), "", options)
    return replace(cells, notes=[*((0, line) for line in settings), *cells.notes])


def _settings(book: Any, chosen: str) -> list[str]:
    """Write what the sheets without results say as lines, like comments above the table."""
    results, pairs = {chosen, *_data_sheets(book)}, []
    for name in (name for name in book.sheet_names if name not in results):
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=_MOST_SETTINGS)
        pairs += pairs_in([list(map(str, row)) for row in rows])
    return [f"{name}={value.removesuffix('.0')}" for name, value in merged({}, pairs).items()]


def _chosen(book: Any, path: Path, sheet: str | int | None) -> str:
    named = dict(enumerate(book.sheet_names)).get(sheet) if isinstance(sheet, int) else sheet
    if named in book.sheet_names:
        return str(named)
    choices = _data_sheets(book) or book.sheet_names[:1]
    if sheet is None and len(choices) == 1:
        return choices[0]
    likely = dimension_of(choices)
    dims = [likely] if likely else ["algorithm", "problem"]
    together = [answer(f"each sheet is one {dim}", sheet=f"{{{dim}}}") for dim in dims]
    single = [answer(f"{name!r} holds the results", sheet=name) for name in choices[:5]]
    ask(
        f"{path} has the sheets {listing(choices)}. Choose one, or say what they are.",
        *(single if len(choices) == 1 else together if likely else together + single),
    )


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    text = repr(value).removesuffix(".0")
    # The exponent keeps a true number from being taken for text with a thousands separator.
    return f"{text}e0" if 1 < abs(value) < 1000 and text[-4:-3] == "." else text
