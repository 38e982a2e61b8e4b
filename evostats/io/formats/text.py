"""Finding the text files that optimisers write, and the rows of numbers in them."""

import gzip
import os
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evostats.io.tables.binary import encoding_of
from evostats.log.labels import natural_key


def matching(path: Path, pattern: re.Pattern[str], *, deep: bool = True) -> Iterator[Path]:
    """Yield the file itself, or the files in a folder, whose names match. Hidden ones do not."""
    if not path.is_dir():
        if pattern.fullmatch(path.name):
            yield path
        return
    visited = set()
    for folder, subfolders, names in os.walk(path, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:  # by a link, such as "latest"
            subfolders.clear()
            continue
        visited.add(real)
        visible = (name for name in subfolders if deep and not name.startswith("."))
        subfolders[:] = sorted(visible, key=natural_key)
        found = (name for name in names if pattern.fullmatch(name) and not name.startswith("."))
        for name in sorted(found, key=natural_key):
            yield Path(folder, name)


def to_read(path: Path, pattern: re.Pattern[str], what: str, *, deep: bool = True) -> list[Path]:
    """List the matching files of a folder. A file that was named outright is taken as it is."""
    files = list(matching(path, pattern, deep=deep)) if path.is_dir() else [path]
    if not files:
        raise ValueError(f"{path} holds no {what}.")
    return files


def in_any_case(path: Path) -> Path | None:
    """Find a file that belongs to another, whose ending may be in capitals or not."""
    endings = (path.suffix, path.suffix.lower(), path.suffix.upper(), path.suffix.title())
    return next(filter(Path.is_file, map(path.with_suffix, endings)), None)


def text_of(path: Path, limit: int = -1) -> str:
    """Return a file's text, or its first characters."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding=encoding_of(path, "utf-8-sig"), errors="replace") as file:
        return file.read(limit)


def numbers(
    lines: Sequence[str], path: Path, columns: Sequence[int] | None = None
) -> NDArray[np.float64]:
    """Parse the lines of a file as rows of numbers, passing over blank ones and ``%`` comments."""
    if not any(line.partition("%")[0].strip() for line in lines):
        return np.empty((0, len(columns or ())))
    try:
        return np.loadtxt(lines, comments="%", usecols=columns, ndmin=2)
    except ValueError as error:
        raise ValueError(f"{path}, {_fault(lines, columns) or error}.") from error


def matrix_of(file: Path, is_footer: Callable[[str], bool] | None = None) -> NDArray[np.float64]:
    """Parse a file that holds only numbers, parted by spaces, tabs, commas or semicolons."""
    lines = text_of(file).split("\n")
    while is_footer and lines and (not lines[-1].strip() or is_footer(lines[-1])):
        lines.pop()
    raw = "\n".join(lines)
    text = raw.replace('"', "")
    # A comma is the decimal mark where something else parts the cells, and no point occurs.
    decimal_comma = "." not in text and re.search(r"\d[;\t ]+-?\d", text)
    inner_comma = re.search(r"\d,\d", text) and re.search(r'\d[;\t][-\d]|"-?[\d.]+,[\d.,]+"', raw)
    if inner_comma and not decimal_comma:
        raise ValueError(
            f"{file} has commas within numbers. Save it with decimal points and no thousands marks."
        )
    text = text.replace(",", "." if decimal_comma else " ").replace(";", " ")
    return numbers(text.split("\n"), file)


def _fault(lines: Sequence[str], columns: Sequence[int] | None) -> str | None:
    width = max(columns) + 1 if columns else 0
    for number, line in enumerate(lines, 1):
        cells = line.partition("%")[0].split()[: width if columns else None]
        width = width or len(cells)
        for cell in cells:
            try:
                float(cell)
            except ValueError:
                return f"line {number}: {cell[:40]!r} is not a number"
        if cells and len(cells) != width:
            return f"line {number}: {len(cells)} values where {width} are expected"
    return None


def whole_lines(text: str, path: Path, *, fixed_decimals: bool = False) -> list[str]:
    """Split text into lines, leaving out a last one that its writer was killed in the middle of."""
    lines = text.split("\n")
    before, last = (line.split() for line in ["", *lines][-2:])
    if last and before and last[0].isdigit() and before[0].isdigit():
        decimals = [len(cells[-1].partition(".")[2]) for cells in (before, last)]
        if len(last) < len(before) or (fixed_decimals and decimals[1] < decimals[0]):
            warnings.warn(
                f"{path} is cut off in line {len(lines)}, which is left out.", stacklevel=2
            )
            lines.pop()
    return lines
