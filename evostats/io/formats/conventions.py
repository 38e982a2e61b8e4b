"""What the formats share: names of problems, the best so far, and a sense of their own."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.log.labels import natural_key
from evostats.log.runs import Run, from_runs
from evostats.log.sense import with_sense

BETTER = {"min": np.fmin, "max": np.fmax}
# BBOB and the CEC competitions count smaller errors as equal.
PRECISION = 1e-8


def problem_of(function: str, dimension: int) -> tuple[str, dict[str, Any]]:
    """Return the label of a benchmark function in a dimension, and both as labels of their own."""
    return f"{function}_D{dimension}", {"function": function, "dimension": dimension}


def log_of_records(
    runs: Sequence[Run], path: Path, dims: Mapping[str, tuple[str, ...]] | None = None
) -> xr.Dataset:
    """Build the log of runs on benchmark problems whose rows are records, not generations."""
    if not runs:
        raise ValueError(f"{path} holds no run with any evaluation.")
    log = in_natural_order(from_runs(runs, dims))
    log["generation"].attrs["counts"] = "records"
    return log


def in_natural_order(log: xr.Dataset) -> xr.Dataset:
    """Put f2 before f10, and two dimensions before ten."""
    problems = log["problem"].values.tolist()
    ordered = sorted(problems, key=natural_key)
    return log if ordered == problems else log.sel(problem=ordered)


def one_sense(senses: Iterable[tuple[Path, str]]) -> str | None:
    """Return the sense that all files agree on, if any of them has one."""
    examples = {sense: path for path, sense in senses}
    if len(examples) > 1:
        raise ValueError(
            f"{examples['min']} is minimised and {examples['max']} is maximised. "
            "One log has one sense, so read them apart."
        )
    return next(iter(examples), None)


def with_own_sense(log: xr.Dataset, own: str | None) -> xr.Dataset:
    """State the sense that the files prove, if they do."""
    return log if own is None else with_sense(log, own)


def as_errors(log: xr.Dataset) -> xr.Dataset:
    """State that the fitness is a benchmark's error: minimised, 0 at best, and of its precision."""
    log = log.assign_coords(optimum=0.0)
    log["fitness"].attrs["precision"] = PRECISION
    return with_sense(log, "min")


def direction(best_so_far: NDArray[np.float64]) -> str | None:
    """Return the sense that a best-so-far column proves by moving, if it moves."""
    first, last = best_so_far[0], best_so_far[-1]
    return "max" if last > first else "min" if last < first else None


def since_last_row(
    best: NDArray[np.float64], best_so_far: NDArray[np.float64], sense: str
) -> NDArray[np.float64]:
    """Return each row's best, or a better one that was found in generations left unlogged."""
    improved = BETTER[sense].accumulate(best_so_far)
    fresh = np.append(True, improved[1:] != improved[:-1])
    return np.where(fresh, BETTER[sense](best, best_so_far), best)
