"""DEAP's logbooks: the object, and what it prints, also amid a job's other output."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from evostats.io.formats.text import text_of
from evostats.io.printed.sentences import refuse_titles
from evostats.io.tables.frames import from_dataframe
from evostats.log.padding import finish
from evostats.log.sense import Sense

_BINARY = re.compile(r".*\.(nc|zarr|parquet|xls.?|ods|jsonl?|csv|arrows)(\.gz)?", re.IGNORECASE)
_HEADER = re.compile(r"(?=.*(?<!\S)gen(?!\S))\s*[^\W\d][^\s,;:=]*(\s+[^\W\d][^\s,;:=]*)+\s*")
_CELL = re.compile(r"\[.*?\]|\(.*?\)|\S+")
_RULE = re.compile(r"\s*(-{3,}\s*)+")
_OPEN_ARRAY = re.compile(r"\[[-+.\d einfa]*$")
_CLOCKS = ("gen", "nevals", "evals")


def recognises(path: Path) -> bool:
    """Tell whether this is the text of a logbook, rather than a table with a column ``gen``."""
    if _BINARY.fullmatch(path.name) or not path.is_file():
        return False
    lines = text_of(path, 200_000).split("\n")
    for i, line in enumerate(lines[:-1]):
        if "gen" in line and _HEADER.fullmatch(line):
            padded = "\t" in line and " \t" in lines[i + 1]
            chapters = i > 1 and bool(_RULE.fullmatch(lines[i - 1])) and "\t" in lines[i - 1]
            if padded or chapters or line.split()[:2] in (["gen", "nevals"], ["gen", "evals"]):
                return True
    return False


def read(path: Path, *, sense: Sense | None = None) -> xr.Dataset:
    """Read every logbook in a file as one run."""
    lines = _unwrapped(text_of(path).split("\n"))
    books = list(_printed(lines, path))
    if books[1:]:
        others = (line for line in lines if not line[:1].isdigit() and "\t" not in line)
        refuse_titles(path, others, ("algorithm", "problem"))
    if not books:
        raise ValueError(f"{path} holds no logbook: no header with 'gen' has rows under it.")
    try:
        return _log(books, sense)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def is_logbook(source: object) -> bool:
    """Tell whether this is a DEAP logbook, or a list of them."""
    if isinstance(source, list | tuple) and source and not hasattr(source, "chapters"):
        return all(hasattr(book, "chapters") for book in source)
    return hasattr(source, "chapters") and hasattr(source, "select")


def from_logbook(logbook: Any, *, sense: Sense | None = None) -> xr.Dataset:
    """Build a log from a DEAP logbook, or from a list with one for each run.

    Parameters
    ----------
    logbook : deap.tools.Logbook, or a list of them
        The chapter ``fitness`` (or ``fit``) gives the fitness, as do statistics outside chapters.
        Those of other chapters are kept under names such as ``size_avg``.
    sense : {"min", "max"}, or a sequence with one per objective, optional
        Whether lower or higher fitness is better, which a logbook does not say.

    Returns
    -------
    Dataset
        A log of each generation's statistics, with ``nevals`` summed into ``evaluations``.

    Examples
    --------
    >>> import evostats
    >>> from deap import tools
    >>> logbook = tools.Logbook()
    >>> logbook.record(gen=0, nevals=20, avg=4.5, max=7.0)
    >>> logbook.record(gen=1, nevals=15, avg=6.0, max=9.0)
    >>> log = evostats.from_logbook(logbook, sense="max")
    >>> log.fitness.values, log.evaluations.values
    (array([[7., 9.]]), array([[20., 35.]]))
    """
    if not is_logbook(logbook):
        raise TypeError(f"Expected a DEAP Logbook or a list of them, got {type(logbook).__name__}.")
    books = [logbook] if hasattr(logbook, "chapters") else logbook
    if not all(books):
        raise ValueError("A logbook is empty.")
    return _log([dict(_chapters(book, ())) for book in books], sense)


def _chapters(book: Any, where: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    """Yield each column of a logbook object, under the path of its chapter."""
    for name in dict.fromkeys(name for record in book for name in record):
        yield (*where, name), [record.get(name, np.nan) for record in book]
    for name, chapter in book.chapters.items():
        if len(chapter) != len(book):
            raise ValueError(f"The chapter {name!r} lacks some of its logbook's records.")
        yield from _chapters(chapter, (*where, name))


def _unwrapped(lines: list[str]) -> list[str]:
    """Join the lines over which NumPy wrapped a long array. The others keep their numbers."""
    start = 0
    for i, line in enumerate(lines):
        if i and line.startswith(" ") and _OPEN_ARRAY.search(lines[start]):
            lines[start], lines[i] = lines[start] + line, ""
        else:
            start = i
    return lines


def _printed(lines: list[str], path: Path) -> Iterator[dict[tuple[str, ...], list[Any]]]:
    """Yield the columns of each logbook, under the paths of their chapters."""
    headers = [i for i, line in enumerate(lines) if "gen" in line and _HEADER.fullmatch(line)]
    # A sentence among the other output can look like a header, but has no row under it.
    headers = [i for i in headers if _opens(lines, i)]
    for start, end in zip(headers, [*headers[1:], len(lines)], strict=False):
        names, rows = _names(lines, start), []
        tabs, gen = "\t" in lines[start], [name[-1] for name in names].index("gen")
        for i in range(start + 1, end):
            cells = _cells(lines[i], tabs)
            cells = cells if any(cells[len(names) :]) else cells[: len(names)]
            if len(cells) <= gen or not cells[gen].isdigit():
                continue
            values = list(map(_value, cells))
            if len(cells) == len(names) and (tabs or not isinstance(values[-1], str)):
                rows.append(values)
            elif len(cells) > 1 and not any(isinstance(value, str) for value in values[:-1]):
                problem = f"{path}, line {i + 1}: {len(cells)} values for {len(names)} columns"
                if i < len(lines) - 1:
                    raise ValueError(f"{problem}. Mend or remove the line.")
                warnings.warn(f"{problem}. It was cut off, and is left out.", stacklevel=2)
        yield dict(zip(names, map(list, zip(*rows, strict=True)), strict=bool(rows)))


def _opens(lines: list[str], header: int) -> bool:
    tabs, names = "\t" in lines[header], lines[header].split()
    below = next((line for line in lines[header + 1 : header + 4] if line.strip()), "")
    cells = _cells(below, tabs)
    return tabs or (len(cells) == len(names) and cells[names.index("gen")].isdigit())


def _cells(line: str, tabs: bool) -> list[str]:
    return [cell.strip() for cell in line.split("\t")] if tabs else _CELL.findall(line)


def _names(lines: list[str], header: int) -> list[tuple[str, ...]]:
    """Name each column by the chapters whose rule spans it, and by its own heading."""
    heading = r"[^\t ]+( [^\t ]+)*" if "\t" in lines[header] else r"\S+"
    found = re.finditer(heading, lines[header])
    columns = {len(lines[header][: m.start()].expandtabs()): (m[0],) for m in found}
    names: dict[int, tuple[str, ...]] = dict(columns)
    while header > 1 and _RULE.fullmatch(lines[header - 1]):
        titles = lines[header - 2].expandtabs()
        for rule in re.finditer("-+", lines[header - 1].expandtabs()):
            for place in names.keys() & range(*rule.span()):
                names[place] = (titles[slice(*rule.span())].strip(), *names[place])
        header -= 2
    return list(names.values())


def _value(cell: str) -> Any:
    """Parse a number, or a list, tuple or array of them. Any other text stays as it is."""
    try:
        if cell[:1] in "[(" and cell:
            bare = re.sub(r"np\.\w+\(|[][(),]", " ", cell)
            return [float(number) for number in bare.split()]
        return int(cell) if cell.isdigit() else float(cell or "nan")
    except ValueError:
        return cell


def _flat(book: Mapping[tuple[str, ...], list[Any]]) -> pd.DataFrame:
    """Give the fitness's statistics their bare names, and prefix those of other chapters."""
    outside = {name[0] for name in book if len(name) == 1}
    columns = {}
    for (*chapters, name), values in book.items():
        # DEAP copies what is outside the chapters into each of them.
        if chapters and (name in _CLOCKS or book.get((name,)) == values):
            chapters = []
        elif len(chapters) == 1 and name not in outside:
            chapters = [] if chapters[0].lower() in ("fitness", "fit") else chapters
        columns["_".join(map(str, [*chapters, name]))] = values
    return pd.DataFrame(columns)


def _log(books: Sequence[Mapping[tuple[str, ...], list[Any]]], sense: Sense | None) -> xr.Dataset:
    frames = [_flat(book) for book in books if book]
    if not frames:
        raise ValueError("No logbook has a row.")
    frames = [f if "gen" in f else f.assign(gen=range(len(f))) for f in frames]
    frame = pd.concat(frames, ignore_index=True)
    if not {"run", "seed"} & set(frame.columns):
        frame.insert(0, "run", _run_of(frames))
    vectors = [
        str(name) for name in frame if frame[name].dtype == object and np.ndim(frame[name][0])
    ]
    count = max((len(frame[name][0]) for name in vectors), default=1)
    senses = [sense] * count if isinstance(sense, str | Mapping | None) else list(sense)
    if len(senses) != count:
        raise ValueError(f"Got {len(senses)} senses for statistics of {count} objective(s).")
    logs = [
        from_dataframe(
            frame.assign(**{name: [_part(cell, i) for cell in frame[name]] for name in vectors}),
            sense=own,
        )
        for i, own in enumerate(senses)
    ]
    if count == 1:
        return logs[0]
    # A coordinate that differs between the objectives describes one of them, and not the whole.
    differing = [
        name
        for name in logs[0].coords
        if not all(x[name].variable.equals(logs[0][name].variable) for x in logs)
    ]
    logs = [each.drop_vars(differing) for each in logs]
    log = xr.concat(
        logs, "objective", "different", "minimal", "equals", join="exact", combine_attrs="drop"
    )
    log = log.assign_coords(objective=range(count)).transpose(..., "objective")
    if "fitness" in log and "objective" not in log["fitness"].dims:
        log["fitness"] = log["fitness"].expand_dims(objective=count, axis=-1)
    return finish(log, sense) if "fitness" in log else log


def _part(cell: Any, objective: int) -> float:
    values = np.ravel(cell)
    return float(values[objective]) if objective < len(values) else np.nan


def _run_of(frames: Sequence[pd.DataFrame]) -> Any:
    """Give each row its run. A logbook that was used again starts anew at its first generation."""
    starts = []
    for frame in frames:
        gen = frame["gen"].to_numpy()
        fresh = np.append(True, (gen[1:] == gen[0]) & (gen[:-1] > gen[0]))
        if (backwards := ~fresh[1:] & (np.diff(gen) <= 0)).any():
            raise ValueError(
                f"Generation {gen[1:][backwards][0]} follows {gen[:-1][backwards][0]}, as when "
                "parallel runs print to one file, or islands share a logbook. Log each apart."
            )
        starts.append(fresh)
    return np.cumsum(np.concatenate(starts)) - 1
