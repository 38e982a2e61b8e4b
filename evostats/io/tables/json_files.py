"""The content of JSON and JSON Lines files."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from evostats.io.tables.delimited import open_text
from evostats.io.tables.limits import MOST_NESTING, too_deep
from evostats.io.tables.options import Options
from evostats.io.tables.questions import answer, ask
from evostats.io.tables.vocabulary import LABELS, STATISTICS, role_of

_TOO_DEEP = re.compile(rf'(?:\[\s*|\{{\s*"[^"]*"\s*:\s*){{{MOST_NESTING + 1}}}')


def uniform_lines(path: Path, encoding: str) -> pd.DataFrame | None:
    """Parse JSON Lines with Arrow, or return None where that would change or refuse a value."""
    import pyarrow.json

    with open_text(path, encoding) as file:
        if _TOO_DEEP.search(file.read(2**16)):
            raise too_deep(path)
    try:
        table = pyarrow.json.read_json(str(path)).flatten()
        table.validate(full=True)
    except pa.ArrowInvalid:
        return None
    frame: pd.DataFrame = table.to_pandas()
    exact = (*LABELS, "run", "generation", "individual", "genome", "target_genome")
    labels = frame[[name for name in frame if role_of(str(name)) in exact]]
    # Arrow makes dates of some text, and floats of long seeds.
    changed = any(dtype.kind in "fM" for dtype in labels.dtypes)
    return frame if encoding == "utf-8" and not changed else None


def _with_start_records(records: list[Any]) -> list[Any]:
    """Give the fields of a record that opens a run to the generations that follow it."""
    if not records or not all(isinstance(record, dict) for record in records):
        return records
    first, second = ({role_of(name) for name in record} for record in records[:2])
    if "generation" not in second or first & {"generation", "fitness", *STATISTICS}:
        return records
    start, rows = {}, []
    for record in records:
        if records[0].keys() <= record.keys() and "generation" not in map(role_of, record):
            start = record
        else:
            rows.append(start | record)
    return rows


def json_content(path: Path, options: Options) -> tuple[Any, int | None]:
    """Return a file's one value or those on its lines, and the line left out as cut off."""
    with open_text(path, options.encoding) as file:
        text = file.read()
    decoder, values, cut_line = json.JSONDecoder(), list[Any](), None
    position = len(text) - len(text.lstrip())
    space = re.compile(r"\s*")
    while position < len(text):
        try:
            value, end = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            is_cut = bool(values) and "\n" not in text[position:]
            if is_cut and options.skip_damaged:
                cut_line = error.lineno
                break
            ask(
                f"{path}, line {error.lineno} is not valid JSON: "
                f"{error.msg.removesuffix(' at')} at character {error.colno}.",
                *([answer("the line was cut off", skip_damaged=True)] if is_cut else []),
            )
        except RecursionError:
            raise too_deep(path) from None
        values.append(value)
        position = end + len(next(space.finditer(text, end))[0])
    content = values[0] if len(values) == 1 else _with_start_records(values)
    if isinstance(content, dict) and set(content) - {"index"} == {"columns", "data"}:
        # pandas' orient="split"
        content = [dict(zip(content["columns"], row, strict=True)) for row in content["data"]]
    return content, cut_line
