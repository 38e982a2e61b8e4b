"""The data files of IOHprofiler and COCO, in which a header line opens each run's rows."""

import io
import itertools
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from evostats.io.formats.text import numbers, text_of, whole_lines
from evostats.tracking import track

# A file's first header line, and the rows of each run.
Blocks: TypeAlias = tuple[str, list[NDArray[np.float64]]]

# The same before its rows are parsed.
_File: TypeAlias = tuple[bytes, list[memoryview]]

_BATCH = 2**25  # bytes


def read_blocks(
    paths: Sequence[Path], header: str, columns: Sequence[int] | None = None
) -> dict[Path, Blocks]:
    """Read files whose header lines start with `header`.

    These files are many and small, so those that are as their logger left them go through
    Arrow's parser together. It is strict, and the others are read line by line. IOHprofiler writes
    None for an infinite value and for an attribute that is not set, which becomes NaN.
    """
    found: dict[Path, Blocks] = {}
    batches: dict[tuple[int, int], dict[Path, _File]] = defaultdict(dict)
    mark, size = header.encode(), 0
    for path in track(paths, "Reading runs"):
        data = path.read_bytes()
        if b"N" in data:  # one byte is found far faster than a word
            data = data.replace(b" None", b" nan")
        if data.startswith(mark) and data.endswith(b"\n"):
            first = io.BytesIO(data)
            heading, row = first.readline(), first.readline().removesuffix(b"\n")
            batches[row.count(b" ") + 1, len(row.split())][path] = heading, _bodies(data, mark)
            size += len(data)
        if size > _BATCH or path is paths[-1]:
            for (cells, filled), batch in batches.items():
                found |= _together(batch, cells, columns or range(filled))
            batches.clear()
            size = 0
    rest = [path for path in paths if path not in found]
    return found | {path: _by_line(path, header, columns) for path in track(rest, "Reading runs")}


def _bodies(data: bytes, mark: bytes) -> list[memoryview]:
    """Return the text below each header line, without copying it."""
    bodies, view, end = [], memoryview(data), 0
    while end < len(data):
        start = data.index(b"\n", end) + 1
        end = data.find(mark, start)
        end = len(data) if end < 0 else end
        bodies.append(view[start:end])
    return bodies


def _together(files: dict[Path, _File], cells: int, columns: Sequence[int]) -> dict[Path, Blocks]:
    import pyarrow as pa
    from pyarrow import csv

    bodies = [body for _, own in files.values() for body in own]
    used = list(map(str, columns))
    try:
        table = csv.read_csv(
            pa.BufferReader(b"".join(bodies)),
            csv.ReadOptions(column_names=list(map(str, range(cells)))),
            csv.ParseOptions(delimiter=" ", quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=dict.fromkeys(used, pa.float64()), include_columns=used, null_values=[]
            ),
        )
    except (pa.ArrowInvalid, pa.ArrowKeyError):
        return {}
    counts = (np.count_nonzero(np.frombuffer(body, np.uint8) == ord("\n")) for body in bodies)
    ends = list(itertools.accumulate(counts, initial=0))
    if not used or ends[-1] != len(table):
        return {}
    values = np.empty((len(used), len(table)))
    for row, column in zip(values, table.columns, strict=True):
        np.concatenate([chunk.to_numpy() for chunk in column.chunks], out=row)
    runs = (values[:, start:end].T for start, end in itertools.pairwise(ends))
    return {
        path: (heading.decode(errors="replace").rstrip(), list(itertools.islice(runs, len(own))))
        for path, (heading, own) in files.items()
    }


def _by_line(path: Path, header: str, columns: Sequence[int] | None) -> Blocks:
    lines = whole_lines(text_of(path).replace(" None", " nan"), path, fixed_decimals=True)
    first, starts, count = "", [], 0
    for i, line in enumerate(map(str.strip, lines)):
        if line.startswith(header):
            first = first or line
            starts.append(count)
            lines[i] = ""
        elif line and not line.startswith("%"):
            count += 1
    if count and starts[:1] != [0]:
        raise ValueError(f"{path} should open with a header that starts with {header!r}.")
    rows = numbers(lines, path, columns)
    return first, [rows[start:end] for start, end in itertools.pairwise([*starts, count])]
