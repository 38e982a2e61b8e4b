"""The content of JSON and JSON Lines files."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from evostats.io.tables.delimited import open_text
from evostats.io.tables.limits import MOST_NESTING, too_deep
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


def json_content(path: Path, encoding: str) -> Any:
    """Return a file's one value, or the list of the values on its lines."""
    with open_text(path, encoding) as file:
        text = file.read()
    decoder, values = json.JSONDecoder(), []
    position = len(text) - len(text.lstrip())
    space = re.compile(r"\s*")
    while position < len(text):
        try:
            value, end = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise ValueError(
                f"{path}, line {error.lineno} is not valid JSON: {error.msg}."
            ) from error
        except RecursionError:
            raise too_deep(path) from None
        values.append(value)
        position = end + len(next(space.finditer(text, end))[0])
    content = values[0] if len(values) == 1 else _with_start_records(values)
    if isinstance(content, dict) and set(content) - {"index"} == {"columns", "data"}:
        # pandas' orient="split"
        return [dict(zip(content["columns"], row, strict=True)) for row in content["data"]]
    return content
