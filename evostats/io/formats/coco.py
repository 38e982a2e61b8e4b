"""COCO's output for the bbob suites: ``.info`` indexes, with ``.dat`` and ``.tdat`` data."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.io.formats.blocks import read_blocks
from evostats.io.formats.conventions import log_of_records, problem_of
from evostats.io.formats.index import Entry, paired, read_index, setting
from evostats.io.formats.text import matching, text_of, to_read
from evostats.log.runs import Run
from evostats.log.sense import Sense, with_sense

_INDEX = re.compile(r"(?!IOHprofiler).*\.info")
_PRECISION = 1e-8


def recognises(path: Path) -> bool:
    """Tell whether this is a COCO index, or a folder with one."""
    return any(map(_is_index, matching(path, _INDEX)))


def _is_index(path: Path) -> bool:
    return bool(re.search(r"\b(Precision|indicator)\s*=", text_of(path, 1000)))


def read(path: Path, *, sense: Sense | None = None) -> xr.Dataset:
    """Read the error of the best point so far, at every evaluation where it is known to fall."""
    listed = [
        (index, file, *found)
        for index in to_read(path, _INDEX, "COCO .info file")
        for file, found in read_index(index).items()
    ]
    data = _data({file: "indicator" in settings for _, file, settings, _ in listed})
    runs = [run for each in listed for run in _runs(*each, data)]
    log = log_of_records(runs, path).assign_coords(optimum=0.0)
    log["fitness"].attrs["precision"] = _PRECISION
    return with_sense(log, "min")


def _data(bi_objective: dict[Path, bool]) -> dict[Path, list[NDArray[np.float64]]]:
    """Return each run's rows of evaluations, evaluations of constraints, and best error."""
    data = {}
    for kind, header, columns in [(False, "% f", (0, 1, 2)), (True, "% function", (0, 1, 1))]:
        files = [file for file, own in bi_objective.items() if own == kind]
        files += filter(Path.is_file, [file.with_suffix(".tdat") for file in files])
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
    entries: list[Entry],
    data: dict[Path, list[NDArray[np.float64]]],
) -> Iterator[Run]:
    at_targets, at_times = data[file], data.get(file.with_suffix(".tdat"), [])
    for i, (entry, rows) in enumerate(paired(entries, at_targets, Entry(settings), file)):
        # A .tdat that has lost a run could lend its rows to the wrong one.
        if len(at_times) == len(at_targets):
            rows = np.concatenate([rows, at_times[i]])
        if len(rows):
            yield _run(entry, _records(rows, entry, file), index)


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
    return listed > 0 and (listed + _PRECISION) * 1.06 < logged


def _run(entry: Entry, records: dict[str, NDArray[np.float64]], index: Path) -> Run:
    settings = entry.settings
    suite = settings.get("suite", "bbob")
    function = f"f{setting(settings, index, 'funcId', 'function')}"
    problem, labels = problem_of(
        function if suite == "bbob" else f"{suite}_{function}",
        int(setting(settings, index, "DIM", "dim")),
    )
    factors = {"algorithm": setting(settings, index, "algId", "algorithm"), "problem": problem}
    return Run(
        factors, records, labels | {"instance": entry.instance}, finished=entry.instance is not None
    )
