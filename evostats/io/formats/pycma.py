"""The ``outcmaes`` folder of pycma: ``fit.dat``, and ``xrecentbest.dat`` for the genomes."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.io.formats.conventions import since_last_row
from evostats.io.formats.text import in_any_case, matching, numbers, text_of, to_read, whole_lines
from evostats.log.runs import Run, from_runs
from evostats.log.sense import Sense, with_sense

_FIT = re.compile(r".*fit\.(?i:dat)")
# Later columns differ between versions, and the header names more of them than there are.
_COLUMNS = {"sigma": 2, "axis_ratio": 3, "median_fitness": 6, "worst_fitness": 7}


def recognises(path: Path) -> bool:
    """Tell whether this is pycma's ``fit.dat``, or a folder that it writes to."""
    fits = matching(_output(path), _FIT, deep=False)
    return any("axis ratio, bestever" in text_of(file, 500) for file in fits)


def _output(path: Path) -> Path:
    inside = path / "outcmaes"
    return inside if inside.is_dir() and not any(matching(path, _FIT, deep=False)) else path


def read(path: Path, *, sense: Sense | None = None) -> xr.Dataset:
    """Read each iteration's best, median and worst. Restarts continue their run."""
    files = to_read(_output(path), _FIT, "fit.dat of pycma", deep=False)
    runs = [run for file in files for run in _runs(file)]
    return with_sense(from_runs(runs, {"genome": ("generation", "gene")}), "min")


def _runs(file: Path) -> Iterator[Run]:
    text = text_of(file)
    rows = numbers(whole_lines(text, file), file, range(8))
    points = _points(
        in_any_case(file.with_stem(file.stem.removesuffix("fit") + "xrecentbest")), rows
    )
    # Iteration 0 is the state before any population, and the last row may be written twice.
    kept = (rows[:, 0] > 0) & np.append((rows[1:, :2] != rows[:-1, :2]).any(axis=1), True)
    if not kept.any():
        raise ValueError(f"{file} holds no iteration.")
    seed = re.search(r"seed=(\d+)", text[:1000])
    rows, points = rows[kept], points[kept]
    starts = np.flatnonzero(np.diff(rows[:, 1]) <= 0) + 1
    labels = {"seed": int(seed[1])} if seed and not len(starts) else {}
    for part, genome in zip(np.split(rows, starts), np.split(points, starts), strict=True):
        best = since_last_row(part[:, 5], part[:, 4], "min")
        values = {"fitness": best, "evaluations": part[:, 1]}
        values |= {name: part[:, column] for name, column in _COLUMNS.items()}
        if genome.size:
            values["genome"] = np.where((best == part[:, 5])[:, None], genome, np.nan)
            values["alive"] = np.ones(len(part), bool)
        iteration = part[:, 0].astype(int)
        before_restart = np.where(np.diff(iteration) <= 0, iteration[:-1], 0)
        yield Run({}, values, labels, iteration + np.append(0, np.cumsum(before_restart)))


def _points(file: Path | None, fit: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the best point for each row of ``fit.dat``, or NaN where there is none."""
    rows = numbers(whole_lines(text_of(file), file), file) if file else fit[:0, :0]
    points = np.full((len(fit), max(rows.shape[1] - 5, 0)), np.nan)
    if points.size:
        count = min(len(rows), len(fit))
        same = np.flatnonzero((rows[:count, :2] == fit[:count, :2]).all(axis=1))
        points[same] = rows[same, 5:]
    return points
