"""The data files of IOHprofiler and COCO, in which a header line opens each run's rows."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evostats.io.formats.text import numbers, text_of, whole_lines
from evostats.tracking import track

# A file's first header line, and the rows of each run.
Blocks: TypeAlias = tuple[str, list[NDArray[np.float64]]]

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
    batches: dict[tuple[int, int], dict[Path, list[Any]]] = defaultdict(dict)
    mark, size = header.encode(), 0
    for path in track(paths, "Reading runs"):
        data = path.read_bytes()
        if b"N" in data:  # one byte is found far faster than a word
            data = data.replace(b" None", b" nan")
        if data.startswith(mark) and data.endswith(b"\n"):
            parts = [part.partition(b"\n")[::2] for part in data.split(mark)[1:]]
            row = parts[0][1].partition(b"\n")[0]
            batches[row.count(b" ") + 1, len(row.split())][path] = parts
            size += len(data)
        if size > _BATCH or path is paths[-1]:
            for (cells, filled), batch in batches.items():
                found |= _together(batch, header, cells, columns or range(filled))
            batches.clear()
            size = 0
    rest = [path for path in paths if path not in found]
    return found | {path: _by_line(path, header, columns) for path in track(rest, "Reading runs")}


def _together(
    files: dict[Path, list[Any]], header: str, cells: int, columns: Sequence[int]
) -> dict[Path, Blocks]:
    import pyarrow as pa
    from pyarrow import csv

    bodies = [body for parts in files.values() for _, body in parts]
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
    ends = list(itertools.accumulate((body.count(b"\n") for body in bodies), initial=0))
    if not used or ends[-1] != len(table):
        return {}
    values = np.empty((len(used), len(table)))
    for row, column in zip(values, table.columns, strict=True):
        np.concatenate([chunk.to_numpy() for chunk in column.chunks], out=row)
    runs = (values[:, start:end].T for start, end in itertools.pairwise(ends))
    return {
        path: (
            header + parts[0][0].decode(errors="replace").rstrip(),
            list(itertools.islice(runs, len(parts))),
        )
        for path, parts in files.items()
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
