"""The ``.info`` index that COCO and IOHprofiler's legacy format keep beside their data."""

import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from evostats.io.formats.text import in_any_case, text_of
from evostats.log.names import listing

_Listed = TypeVar("_Listed")
_Block = TypeVar("_Block")

_SETTING = re.compile(r"""(\w+)\s*=\s*(?:'(.*?)'(?=\s*(?:,|$))|"(.*?)"(?=\s*(?:,|$))|([^,]*))""")
_DATA = re.compile(r"(?:^|,)\s*([^,=]+\.dat)\s*(?:,|$)")
_RUN = re.compile(r"(\d+)(?::([\d.e+]+)(?:\|([^;\s]*)(.*))?)?")


@dataclass(frozen=True)
class Entry:
    """A run as the index lists it."""

    settings: dict[str, str]
    instance: int | None = None
    evaluations: float = 0
    best: float | None = None


def read_index(path: Path) -> dict[Path, tuple[dict[str, str], list[Entry]]]:
    """Map each data file to its settings, named in lower case, and to its runs in their order."""
    files: dict[Path, tuple[dict[str, str], list[Entry]]] = {}
    settings: dict[str, str] = {}
    for number, line in enumerate(map(str.strip, text_of(path).split("\n")), 1):
        if line.startswith("%"):
            continue
        data = _DATA.search(line)
        found = _SETTING.findall(line[: data.start()] if data else line)
        stated = {key.lower(): "".join(value).strip() for key, *value in found}
        settings = settings | stated if data or not stated else stated
        if data:
            where = f"{path}, line {number}"
            file = data_file(path, f"{settings.get('folder', '.')}/{data[1].strip()}")
            cells = filter(None, map(str.strip, line[data.end() :].split(",")))
            files.setdefault(file, (settings, []))[1].extend(
                _entry(c, settings, where) for c in cells
            )
    if not files:
        raise ValueError(f"{path} lists no .dat file, so it is no index of runs.")
    return files


def _entry(cell: str, settings: dict[str, str], where: str) -> Entry:
    try:
        instance, evaluations, best, _ = _RUN.fullmatch(cell).groups()  # type: ignore[union-attr]
        return Entry(
            settings, int(instance), float(evaluations or 0), float(best) if best else None
        )
    except (AttributeError, ValueError):
        raise ValueError(
            f"{where}: {cell!r} is not of the form instance:evaluations|best."
        ) from None


def setting(settings: dict[str, str], path: Path, *names: str) -> str:
    """Return a setting that every index has, under one of its names."""
    for name in names:
        if name.lower() in settings:
            return settings[name.lower()]
    raise ValueError(f"The header in {path} lacks {names[0]}.")


def data_file(index: Path, name: str) -> Path:
    """Locate a data file, also from an index that was written on Windows."""
    path = index.parent / name.replace("\\", "/")
    if not (found := in_any_case(path)):
        raise FileNotFoundError(f"{index} lists {path}, which is missing.")
    return found


def paired(
    listed: Sequence[_Listed],
    found: Sequence[_Block],
    unlisted: _Listed,
    path: Path,
    fits: Callable[[_Listed, _Block], bool] | None = None,
) -> list[_Listed]:
    """Return the index's entry for each run of a data file, or `unlisted` where it has none.

    Where runs are missing from the index, `fits` tells which. Without it only the last may be.
    """
    if len(found) == len(listed):
        return list(listed)
    waiting, entries = list(reversed(listed)), []
    for block in found:
        is_next = fits is not None and bool(waiting) and fits(waiting[-1], block)
        entries.append(waiting.pop() if is_next else unlisted)
    if waiting or fits is None:
        if len(found) != len(listed) + 1:
            raise ValueError(
                f"{path} holds {len(found)} runs, but its index lists {len(listed)}. "
                "One of the two is incomplete, or belongs to another experiment."
            )
        entries = [*listed, unlisted]
    numbers = [i for i, entry in enumerate(entries, 1) if entry is unlisted]
    warnings.warn(
        f"Run {listing(numbers)} of {len(found)} in {path} is not in the index, so it did not "
        "finish or logged no improvement. It ends at its last record and has no instance; "
        "log.where(log.finished == 1) leaves it out.",
        stacklevel=2,
    )
    return entries
