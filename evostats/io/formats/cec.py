"""The result matrices of the CEC competitions: errors at fixed checkpoints, by run."""

import re
import statistics
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.io.formats import conventions
from evostats.io.formats.conventions import PRECISION
from evostats.io.formats.text import matching, matrix_of, text_of, to_read
from evostats.io.tables.questions import ask
from evostats.io.tables.vocabulary import is_bookkeeping, letters, statistic_of
from evostats.log.runs import Run, from_runs
from evostats.log.sense import Sense
from evostats.tracking import track

_STEM = r"(.+)_[Ff]?(\d+)_[Dd]?(\d+)[Dd]?"
_NAME = re.compile(rf"{_STEM}\.(?i:txt|csv|dat)")
# Files that may hold another entrant's results: any text, and other files with such a name.
_TEXT = re.compile(r"[^.]+|.+\.(?i:txt|csv|dat|tsv|out|res)")
_SAVED_OTHERWISE = re.compile(rf"{_STEM}\.(?i:mat|npy|npz|xlsx?|json|(txt|csv|dat)\.gz)")
# Entries of a run, and the numbers of runs that the competitions with this layout ask for.
_LAYOUTS = {11: [51], 14: [51], 16: [30], 17: [30, 51], 1000: [25], 1001: [25]}
_COUNTED = (17, 1001)  # these may end in the evaluation at which the run stopped
_TENTHS = range(10, 101, 10)
_PERCENT = {11: [1, *_TENTHS], 14: [1, 2, 3, 5, *_TENTHS], 17: [0.01, 0.1, 1, 2, 3, 4, 5, *_TENTHS]}
_DIMENSIONS = {2, 5, 10, 15, 20, 30, 50, 100}
# The dimensions of the competitions, by the entries of a run.
_DIMENSIONS_OF = dict.fromkeys(_LAYOUTS, frozenset({10, 30, 50, 100})) | {
    16: frozenset({5, 10, 15, 20}),
    17: frozenset({10, 20, 30, 50, 100}),
}
_FUNCTIONS = set(range(1, 31))
_BUDGETS_2022 = {10: 200_000, 20: 1_000_000}
_BUDGETS = (100_000, 200_000, 300_000, 500_000, 1_000_000)
_OVERSHOOT = 0.05  # the share by which a last generation may pass the budget


def recognises(path: Path) -> bool:
    """Tell whether this is a matrix named ``ALGORITHM_FUNCTION_DIMENSION``, or a folder of them."""
    first = next(matching(path, _NAME), None)
    return first is not None and _holds_matrix(first)


def _holds_matrix(file: Path) -> bool:
    try:
        rows = _matrix(file)
    except ValueError:
        return _is_damaged_matrix(file)
    oriented = _by_run(rows)
    return oriented is not None and len(oriented) > 1


def _matrix(file: Path) -> NDArray[np.float64]:
    try:
        return matrix_of(file, _is_footer)
    except ValueError as error:
        ask(
            f"{error} Correct or delete that line. If the file is no CEC matrix, leave it out "
            "with a narrower pattern, or read its text with line=."
        )


def _is_footer(line: str) -> bool:
    """Tell a line such as ``Mean Error 2.5``, which sums up the runs above it."""
    name = re.split(r"(?<![^\s,;:=])[-+.\d]", line, maxsplit=1)[0]
    is_known = letters(name) in ("runs", "ideal", "optimum", "successrate")
    # A stated budget may differ from the competition's.
    is_budget = re.search("fes|nfe|eval|budget", letters(name))
    return bool(is_known or statistic_of(name) or is_bookkeeping(name)) and not is_budget


def _is_damaged_matrix(file: Path) -> bool:
    """Tell a matrix with a faulty cell, which gets an error, from a table with a header."""
    lines = [re.findall(r"[^\s,;]+", line) for line in text_of(file).split("\n")]
    width = statistics.mode([len(cells) for cells in lines if cells] or [0])
    words = [sum(not re.match(r'"?[-+.\d]', cell) for cell in cells) for cells in lines]
    rows = [
        count
        for cells, count in zip(lines, words, strict=True)
        if len(cells) > width / 2 or (cells and not count)
    ]
    # More words than one are a header, or a column of labels.
    return sum(rows) <= 1 and (width in _LAYOUTS or len(rows) in _LAYOUTS)


def read(path: Path, *, sense: Sense | None = None) -> xr.Dataset:
    """Read the errors at the checkpoints, whether runs are rows or columns."""
    runs: list[Run] = []
    seen: dict[tuple[str, int, int], Path] = {}
    names: dict[Path, re.Match[str]] = {}
    entrants: dict[str, list[Path]] = {}
    for file in to_read(path, _NAME, "file named like DE_5_10.txt"):
        if not (name := _NAME.fullmatch(file.name)):
            raise ValueError(f"Name {file} ALGORITHM_FUNCTION_DIMENSION.txt, as in DE_5_10.txt.")
        names[file] = name
        if _is_bare(name):
            entrants.setdefault(name[1], []).append(file)
    if path.is_dir():
        _refuse_other_entrants(path, list(names))
    by_clock: dict[bool, Path] = {}
    swapped = {entrant for entrant, own in entrants.items() if _names_dimension_first(own, entrant)}
    for file, name in track(list(names.items()), "Reading CEC"):
        first, second = int(name[2]), int(name[3])
        is_swapped = name[1] in swapped and _is_bare(name)
        key = (name[1], second, first) if is_swapped else (name[1], first, second)
        if seen.setdefault(key, file) != file:
            raise ValueError(
                f"{seen[key]} and {file} are the same algorithm on the same problem. "
                f"Read one set of files, as with {str(file.with_name('*' + file.suffix))!r}."
            )
        runs += _runs(file, *key)
        by_clock.setdefault("evaluations" in runs[-1].values, file)
    if len(by_clock) > 1:
        raise ValueError(
            f"{path} mixes the layouts of different years: the checkpoints of {by_clock[True]} "
            f"are known, and those of {by_clock[False]} are not. Read them apart."
        )
    if "evaluations" in runs[0].values:
        log = conventions.log_of_records(runs, path, {"initial_fitness": ()})
    else:
        log = conventions.in_natural_order(from_runs(runs))
    return conventions.as_errors(log)


def _refuse_other_entrants(folder: Path, files: list[Path]) -> None:
    """Refuse a folder with results that would be passed over for their names."""
    stems = {file.stem for file in files}
    texts = (file for file in matching(folder, _TEXT) if file.stem not in stems)
    saved = (file for file in matching(folder, _SAVED_OTHERWISE) if file.stem not in stems)
    if others := [*filter(_holds_matrix, texts), *saved]:
        raise ValueError(
            f"{len(others)} file(s) such as {others[0]} seem to hold results too. Save them as "
            "text named ALGORITHM_FUNCTION_DIMENSION.txt, as in DE_5_10.txt, or leave them out "
            "with a pattern that matches only the others."
        )


def _names_dimension_first(files: list[Path], algorithm: str) -> bool:
    """Tell from all of an entrant's files whether they are named ALGORITHM_DIMENSION_FUNCTION."""
    folders = dict.fromkeys(file.parent for file in files)
    beside = [file for folder in folders for file in matching(folder, _NAME, deep=False)]
    names = [_NAME.fullmatch(file.name) for file in (*files, *beside)]
    own = [name for name in names if name and name[1] == algorithm and _is_bare(name)]
    firsts, seconds = ({int(name[k]) for name in own} for k in (2, 3))
    if not (firsts <= _DIMENSIONS and seconds <= _FUNCTIONS):
        return False
    if seconds <= _DIMENSIONS and firsts <= _FUNCTIONS:
        matrix = _by_run(_matrix(files[0]))
        is_symmetric = all(int(name[2]) == int(name[3]) for name in own)
        if is_symmetric or matrix is None or not firsts <= _DIMENSIONS_OF[matrix.shape[1]]:
            return False
    elif max(firsts) >= 10 and (len(seconds - _DIMENSIONS) > 1 or not firsts <= _FUNCTIONS):
        return True
    _, first, second = own[0].groups()
    usual, swapped = (
        f"{algorithm}_F{function}_D{dimension}{files[0].suffix}"
        for function, dimension in [(first, second), (second, first)]
    )
    raise ValueError(
        f"{files[0]} may name its dimension before its function. Name the files as in {usual} "
        f"if {second} is the dimension, or {swapped} if {first} is."
    )


def _is_bare(name: re.Match[str]) -> bool:
    """Tell whether a name lacks the F or the D that would say which number is which."""
    return f"_{name[2]}_{name[3]}." in name[0]


def _by_run(rows: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """Turn a file's numbers so that each run is a row, if they fit any layout."""
    fitting = [matrix for matrix in (rows.T, rows) if matrix.shape[1] in _LAYOUTS]
    falling = [m for m in fitting if not (np.diff(m[:, : _checkpoints(m)]) > PRECISION).any()]
    # Some entrants log the current best, which may rise, so the official shape also counts.
    official = [matrix for matrix in fitting if len(matrix) in _LAYOUTS[matrix.shape[1]]]
    return next(iter(official + falling), None)


def _checkpoints(matrix: NDArray[np.float64]) -> int:
    """Count the entries of a run that are errors."""
    before, last = matrix[:, -2:].T
    whole = ((last >= 1) & (last == last.round())).all()
    # A final error is often whole too, such as 100. But it never rises, nor jumps to a budget.
    near_budget = np.isclose(last[:, None], _BUDGETS, rtol=_OVERSHOOT).all(axis=0).any()
    is_budget = ((last % 10_000 == 0) | near_budget) & (last != before)
    no_error = (last > before + PRECISION).any() or is_budget.all()
    counted = matrix.shape[1] in _COUNTED and whole and no_error
    return int(matrix.shape[1] - 1 if counted else matrix.shape[1])


def _clock(shape: tuple[int, ...], checkpoints: int, dimension: int) -> NDArray[np.float64] | None:
    """Return the evaluations at the checkpoints, where the layout settles them."""
    runs, entries = shape
    # 17 errors are the layout of 2015, which had neither the 30 runs nor the 20 dimensions of 2022.
    of_2022 = entries == 17 and (checkpoints == 16 or runs == 30 or dimension == 20)
    if entries in _PERCENT and not of_2022:
        return np.array([round(share * 100 * dimension) for share in _PERCENT[entries]], float)
    if checkpoints >= 1000:
        return np.arange(1.0, 1001) * 10 * dimension
    if (entries, checkpoints) == (17, 16) and dimension in _BUDGETS_2022:
        shares = float(dimension) ** (np.arange(16) / 5 - 3)
        return np.asarray(np.floor(np.round(shares * _BUDGETS_2022[dimension], 6)))
    return None


def _runs(file: Path, algorithm: str, function: int, dimension: int) -> Iterator[Run]:
    rows = _matrix(file)
    matrix = _by_run(rows)
    if matrix is None:
        raise ValueError(
            f"{file} has {rows.shape[0]} rows of {rows.shape[1]} numbers. In a CEC matrix each "
            f"run has one of {list(_LAYOUTS)} entries, and its error never rises."
        )
    checkpoints = _checkpoints(matrix)
    clock = _clock(matrix.shape, checkpoints, dimension)
    problem, labels = conventions.problem_of(f"f{function}", dimension)
    factors = {"algorithm": algorithm, "problem": problem}
    for number, row in enumerate(matrix, 1):
        errors, count = row[:checkpoints], row[checkpoints:]
        if clock is None:
            spent = {"last_evaluation": count[0]} if len(count) else {}
            yield Run(factors, {"fitness": errors}, labels | spent, finished=True)
            continue
        initial = {}
        if len(errors) > len(clock):  # how many evaluations the initialisation took is not logged
            initial, errors = {"initial_fitness": errors[0]}, errors[1:]
        end = count[0] if len(count) else clock[-1]
        before = min(int(np.searchsorted(clock, end)), len(clock) - 1)
        goes_on = (errors[before + 1 :] > max(errors[-1], PRECISION)).any()
        if goes_on or end > (1 + _OVERSHOOT) * clock[-1]:
            raise ValueError(
                f"Run {number} of {file} ends at evaluation {end:.0f}, which does not fit the "
                f"competition's budget of {clock[-1]:.0f} and its checkpoints. Leave that file "
                "out with a narrower pattern."
            )
        values = {
            "fitness": np.append(errors[:before], errors[-1]),
            "evaluations": np.append(clock[:before], min(end, clock[-1])),
        }
        yield Run(factors, values | initial, labels | {"max_evaluations": clock[-1]}, finished=True)
