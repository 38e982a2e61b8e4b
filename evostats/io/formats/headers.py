"""Knowing a tool's table by its header, and checking its columns."""

import functools
import re
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evostats.io.formats.text import text_of
from evostats.io.tables.keys import key_of, misspelt

_TEXT = re.compile(r".*\.(csv|tsv|txt)(\.gz)?", re.IGNORECASE)


def has_header(path: Path, *names: str) -> bool:
    """Tell whether a line near the top of a text table has a cell like each of these patterns."""
    if not _TEXT.fullmatch(path.name) or not path.is_file():
        return False
    status = path.stat()
    top = _top(path, status.st_mtime_ns, status.st_size)
    if not re.search(names[0], top, re.IGNORECASE):
        return False
    return any(
        all(re.search(rf"(?<!\w)(?:{name})(?!\w)", line, re.IGNORECASE) for name in names)
        for line in top.split("\n")
    )


@functools.lru_cache(maxsize=1)
def _top(path: Path, modified: int, size: int) -> str:
    """Return a file's first lines, which several formats ask for in turn."""
    return "\n".join(text_of(path, 8000).split("\n", 20)[:20])


def column(frame: pd.DataFrame, pattern: str, path: Path) -> str:
    """Return the name of the one column that matches."""
    found = [name for name in frame.columns if re.fullmatch(pattern, str(name), re.IGNORECASE)]
    if len(found) != 1:
        raise ValueError(f"{path} needs one column named {pattern}, and has {list(frame.columns)}.")
    return found[0]


def complete(frame: pd.DataFrame, name: str, path: Path) -> "pd.Series[str]":
    """Return a column that says where its rows belong, so that none of its cells may be empty."""
    values = frame[name]
    if (empty := (values.isna() | (values == "")).to_numpy()).any():
        raise ValueError(f"{path}: {name} is empty in data row {empty.argmax() + 1}.")
    if values.dtype.kind == "O" and (slip := misspelt(key_of(values))):
        raise ValueError(f"{path}, data row {slip[0] + 1}: {values.iloc[slip[0]]!r} {slip[1]}")
    return values


def numeric(frame: pd.DataFrame, name: str, path: Path) -> NDArray[np.float64]:
    """Return a column that must hold numbers."""
    try:
        return frame[name].to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {name} must hold numbers, but {error}.") from error


def as_logged(values: "pd.Series[str]") -> NDArray[np.float64 | np.str_]:
    """Return any other column, as numbers or as text."""
    if values.dtype.kind in "biuf":
        return values.to_numpy(float, na_value=np.nan)
    return np.where(values.isna(), "", values.to_numpy(object).astype(str))
