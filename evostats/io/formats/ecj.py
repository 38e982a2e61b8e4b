"""ECJ's short statistics: one file a job, and one line a generation."""

import re
from pathlib import Path

import numpy as np
import xarray as xr

from evostats.io.formats import conventions
from evostats.io.formats.text import matching, numbers, text_of, to_read, whole_lines
from evostats.log.runs import Run, from_runs
from evostats.log.sense import Sense
from evostats.tracking import track

_STAT = re.compile(r".*\.stat(\.gz)?", re.IGNORECASE)
_JOB = re.compile(r"job\.(\d+)\.")
# Since version 27. It names too few columns under do-time and do-subpops, so it is passed over.
_HEADER = re.compile(r"^generation(\W+)(?:\w+\1)*?meanFitness\1bestOfGenFitness.*", re.MULTILINE)
# Koza's statistics put each tree's mean depth and size in brackets.
_PER_TREE = re.compile(r"\[[^]\n]*\]")
_TIMES = ["breeding_time", "evaluation_time"]
_SIZES = ["mean_size", "mean_size_so_far", "best_size", "best_size_so_far"]
# What do-time and do-size put between the generation and the fitness, by their number.
_OPTIONAL = {0: [], 2: _TIMES, 4: _SIZES, 6: _TIMES + _SIZES}


def recognises(path: Path) -> bool:
    """Tell whether this is a ``.stat`` file of ECJ, or a folder of them."""
    return any(map(_is_short, matching(path, _STAT, deep=False)))


def _is_short(path: Path) -> bool:
    return bool(
        re.match(r"\s*\d+([ \t]+\S*(\d|NaN|Infinity)){3,}\s", _rows_text(path, 5000) + "\n")
    )


def _rows_text(path: Path, limit: int = -1) -> str:
    """Return a file's text with only the numbers that every kind of short statistics has."""
    text = _PER_TREE.sub(" ", text_of(path, limit))
    header = _HEADER.search(text)
    return _HEADER.sub("", text).replace(header[1], " ") if header else text


def read(path: Path, *, sense: Sense | None = None) -> xr.Dataset:
    """Read each generation's mean and best, with one run for each job."""
    files = to_read(path, _STAT, ".stat file of ECJ", deep=False)
    # A job often writes the long, readable statistics beside the short ones.
    files = [file for file in files if "Generation:" not in text_of(file, 200)]
    if not files:
        raise ValueError(
            f"{path} holds only ECJ's long statistics. Set stat = ec.simple.SimpleShortStatistics."
        )
    stems = {file: re.sub(r"(?i)(\.stat)?(\.gz)?$", "", _JOB.sub("", file.name)) for file in files}
    # Only the job's number tells repetitions apart. Any other difference may be a setting.
    several = len(set(stems.values())) > 1 and all(_JOB.search(file.name) for file in files)
    runs, senses = [], []
    for file in track(files, "Reading ECJ"):
        run, own = _run(file, {"experiment": stems[file]} if several else {})
        runs.append(run)
        senses += [(file, own)] if own else []
    return conventions.with_own_sense(from_runs(runs), conventions.one_sense(senses))


def _run(file: Path, factors: dict[str, str]) -> tuple[Run, str | None]:
    text = _rows_text(file)
    lines = whole_lines(text, file)
    rows = numbers(lines, file)
    if not len(rows):
        raise ValueError(f"{file} holds no generation. Remove it to read the other jobs.")
    # A job resumed from a checkpoint appends the generations since then once more.
    later = np.minimum.accumulate(rows[::-1, 0])[::-1]
    if (rows[1:, 0] == 0).any():
        raise ValueError(f"{file} starts at generation 0 more than once. Give each run a file.")
    rows = rows[np.append(rows[:-1, 0] < later[1:], True)]
    if rows.shape[1] < 4 or (rows[:, 0] % 1).any():
        raise ValueError(f"{file} should hold a generation, then mean, best and best so far.")
    mean, best, so_far = rows[:, -3:].T
    sense = conventions.direction(so_far) or conventions.direction(np.array([mean[0], best[0]]))
    better = conventions.BETTER[sense or "max"]
    if not np.allclose(better.accumulate(better(best, so_far)), so_far, 1e-6, 0, equal_nan=True):
        raise ValueError(
            f"The last column of {file} is not the best so far of the one before it, as it is "
            "in ECJ's short statistics. Give the file a header, and read it as a table."
        )
    values = {"fitness": conventions.since_last_row(best, so_far, sense or "max")}
    values["mean_fitness"] = mean
    middle = rows[:, 1:-3].T
    names = [f"column_{i + 2}" for i in range(len(middle))]
    # Six columns are also what two subpopulations add, but times are whole milliseconds.
    if len(middle) == 4 or not (middle[:2] % 1).any():
        names = _OPTIONAL.get(len(middle), names)
    values |= dict(zip(names, middle, strict=True))
    job = _JOB.search(file.name)
    labels = {"job": int(job[1])} if job else {"file": file.name}
    # ECJ prints a generation's number before it evaluates, so a killed job ends within a line.
    finished = False if len(lines) == text.count("\n") else None
    return Run(factors, values, labels, rows[:, 0].astype(int), finished), sense
