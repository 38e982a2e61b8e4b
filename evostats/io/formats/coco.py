"""COCO's output for the bbob suites: ``.info`` indexes, with ``.dat`` and ``.tdat`` data."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.io.formats.blocks import read_blocks
from evostats.io.formats.conventions import PRECISION, as_errors, log_of_records, problem_of
from evostats.io.formats.index import Entry, paired, read_index, setting
from evostats.io.formats.text import in_any_case, matching, text_of
from evostats.log.names import listing
from evostats.log.runs import Run
from evostats.log.sense import Sense

_INDEX = re.compile(r"(?!IOHprofiler).*\.(?i:info)")
_DATA = re.compile(r"(?!IOHprofiler).*_f(\d+)_DIM(\d+)(_i\d+)?(-\d+)?\.dat")


# An index, a data file, its settings, and its runs if they are listed.
_Listed: TypeAlias = tuple[Path, Path, dict[str, str], list[Entry] | None]


def recognises(path: Path) -> bool:
    """Tell whether this is a COCO index or data file, or a folder with one."""
    return any(map(_is_index, matching(path, _INDEX))) or any(map(_is_data, matching(path, _DATA)))


def _is_data(path: Path) -> bool:
    return bool(re.match(r"\s*% f(unction)? evaluation", text_of(path, 100)))


def _is_index(path: Path) -> bool:
    return bool(re.search(r"\b(Precision|indicator)\s*=", text_of(path, 1000)))


def read(path: Path, *, sense: Sense | None = None) -> xr.Dataset:
    """Read the error of the best point so far, at every evaluation where it is known to fall."""
    named_index = path.is_file() and not _DATA.fullmatch(path.name)
    indexes = [path] if named_index else list(matching(path, _INDEX))
    listed: list[_Listed] = [
        (index, file, *found) for index in indexes for file, found in read_index(index).items()
    ]
    # An index that is read says which of its folder's files count, as in COCO's own tools.
    indexed = {index.parent for index in indexes}
    loose = [file for file in matching(path, _DATA) if indexed.isdisjoint(file.parents)]
    listed += _listed_elsewhere(list(filter(_is_data, loose)))
    if not listed:
        raise ValueError(f"{path} holds no COCO .info or .dat file.")
    data = _data({file: "indicator" in settings for _, file, settings, _ in listed})
    return as_errors(log_of_records([run for each in listed for run in _runs(*each, data)], path))


def _listed_elsewhere(files: list[Path]) -> Iterator[_Listed]:
    """Describe data files by an index above the path that was read, else by their own paths."""
    folders = {file: _experiment(file) for file in files}
    above = {
        file.resolve(): (index, *found)
        for folder in set(folders.values())
        for index in filter(_is_index, matching(folder, _INDEX, deep=False))
        for file, found in read_index(index).items()
    }
    bare = []
    for file, folder in folders.items():
        if file.resolve() in above:
            index, settings, entries = above[file.resolve()]
            yield index, file, settings, entries
        elif name := _DATA.fullmatch(file.name):
            bare.append(file)
            yield file, file, {"funcid": name[1], "dim": name[2], "algid": folder.name}, None
    if bare:
        warnings.warn(
            f"No .info index lists {listing(map(str, bare), 1)}. The folder names the algorithm, "
            "instances are unknown, and a run ends at its last record, which may understate its "
            "cost and the ERT.",
            stacklevel=2,
        )


def _experiment(file: Path) -> Path:
    """Return the folder of the experiment that a data file belongs to."""
    folder = file.absolute().parent
    return folder.parent if folder.name.startswith("data_f") else folder


def _timed(file: Path) -> Path | None:
    """Find the records that were made at fixed times, beside those made at targets."""
    return in_any_case(file.with_suffix(".tdat"))


def _data(bi_objective: dict[Path, bool]) -> dict[Path, list[NDArray[np.float64]]]:
    """Return each run's rows of evaluations, evaluations of constraints, and best error."""
    data = {}
    for kind, header, columns in [(False, "% f", (0, 1, 2)), (True, "% function", (0, 1, 1))]:
        files = [file for file, own in bi_objective.items() if own == kind]
        files += filter(None, [_timed(file) for file in files])
        for file, (heading, found) in read_blocks(files, header, columns).items():
            data[file] = found
            if "g evaluations" not in heading:  # older versions have the current error there
                for rows in found:
                    rows[:, 1] = 0
    return data


def _runs(
    index: Path,
    file: Path,
    settings: dict[str, str],
    entries: list[Entry] | None,
    data: dict[Path, list[NDArray[np.float64]]],
) -> Iterator[Run]:
    at_targets, at_times = data[file], data[timed] if (timed := _timed(file)) else []
    unlisted = Entry(settings)
    own = (
        [unlisted] * len(at_targets)
        if entries is None
        else paired(entries, at_targets, unlisted, file)
    )
    for i, (entry, rows) in enumerate(zip(own, at_targets, strict=True)):
        # A .tdat that has lost a run could lend its rows to the wrong one.
        if len(at_times) == len(at_targets):
            rows = np.concatenate([rows, at_times[i]])
        if len(rows):
            finished = None if entries is None else entry is not unlisted
            yield _run(entry, _records(rows, entry, file), index, finished)


def _records(rows: NDArray[np.float64], entry: Entry, file: Path) -> dict[str, NDArray[np.float64]]:
    # COCO's own post-processing also counts an evaluation of the constraints as one.
    spent = rows[:, 0] + rows[:, 1]
    order = np.lexsort((rows[:, 2], spent))
    spent, best = spent[order], np.fmin.accumulate(rows[order, 2])
    end, final = max(spent[-1], entry.evaluations + rows[:, 1].max()), best[-1]
    # The index has two digits only, so it counts where it is clearly better.
    if entry.best is not None and end > spent[-1] and _shortfall(entry.best, final):
        warnings.warn(
            f"{file} stops at evaluation {spent[-1]:.0f} of {end:.0f} for instance "
            f"{entry.instance}. The index's final error is placed at the run's end.",
            stacklevel=2,
        )
        final = entry.best
    falls = np.append(True, best[1:] < best[:-1]) & (spent < end)
    return {"fitness": np.append(best[falls], final), "evaluations": np.append(spent[falls], end)}


def _shortfall(listed: float, logged: float) -> bool:
    # Versions before 2.0 list the error minus the precision, which is negative once solved.
    return listed > 0 and (listed + PRECISION) * 1.06 < logged


def _run(
    entry: Entry, records: dict[str, NDArray[np.float64]], index: Path, finished: bool | None
) -> Run:
    settings = entry.settings
    suite = settings.get("suite", "bbob")
    function = f"f{setting(settings, index, 'funcId', 'function')}"
    problem, labels = problem_of(
        function if suite == "bbob" else f"{suite}_{function}",
        int(setting(settings, index, "DIM", "dim")),
    )
    factors = {"algorithm": setting(settings, index, "algId", "algorithm"), "problem": problem}
    if finished is not None:
        labels["instance"] = entry.instance
    return Run(factors, records, labels, finished=finished)
