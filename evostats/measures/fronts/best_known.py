"""The best front that a log's runs have found on each problem."""

import functools
from typing import Any

import numpy as np
import xarray as xr

from evostats.kernels.threads import thread_map
from evostats.log.labels import as_index, label_array
from evostats.log.names import Log, as_dataset
from evostats.log.roles import EACH_OBJECTIVE
from evostats.log.scales import IDEAL, NADIR
from evostats.measures.fronts.points import non_dominated, points_of, stacked
from evostats.measures.fronts.problems import problems_of
from evostats.measures.fronts.references import scales_of
from evostats.measures.rows import coordinates
from evostats.results.kinds import Kind, built_in
from evostats.results.records import as_result

REFERENCE_FRONT = built_in(
    Kind("reference_front", "Reference front", "front", dims=("point", "objective"))
)


def reference_front(log: Log, *, archive: bool | None = None) -> xr.Dataset:
    """Pool the fronts of all runs on each problem, and keep the non-dominated points.

    It stands in for a true front that is not known. Whatever is measured against it depends on
    which runs are in the log, and its caption says so.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with several objectives and their senses. Runs that differ in ``problem``,
        ``dimension`` or ``instance`` are never pooled.
    archive : bool, optional
        Pool all points logged, in place of each run's last population.

    Returns
    -------
    Dataset
        ``front`` over ``point`` and ``objective``, padded with NaN; its best and worst values,
        ``ideal`` and ``nadir``; and the numbers of its ``points`` and of the ``runs`` pooled.

    Examples
    --------
    >>> import evostats
    >>> runs = [[[[1, 3], [3, 3]]], [[[2, 1], [2, 4]]]]
    >>> evostats.from_arrays(runs, sense=["min", "min"]).evo.reference_front().front.values
    array([[1., 3.],
           [2., 1.]])
    """
    dataset = as_dataset(log)
    points = points_of(dataset, "reference_front", archive)
    problems = problems_of(dataset, points.cells)
    had, numbers = problems.objectives(points.objectives_had()), problems.of_runs(points.cells)
    logged = points.values.notnull().any(["generation", "individual", "objective"]).values
    levels = {
        name: list(dict.fromkeys(labels[name] for labels in problems.labels))
        for name in problems.labels[0]
    }
    shape, count = tuple(map(len, levels.values())), len(points.signs)
    fronts, runs = [np.empty((0, count))] * int(np.prod(shape)), np.zeros(shape, int)
    scales = scales_of(dataset, problems) if IDEAL in dataset.coords else None
    ends = np.full((*shape, 2, count), np.nan)
    for number, (labels, own) in enumerate(zip(problems.labels, had, strict=True)):
        cells = [tuple(cell) for cell in np.argwhere((numbers == number) & logged)]
        if not cells:
            continue
        of_runs = thread_map(functools.partial(points.front, had=own), cells)
        pooled = non_dominated(np.concatenate(of_runs))
        place = tuple(levels[name].index(label) for name, label in labels.items())
        ordered = pooled[np.lexsort(pooled.T[::-1])]
        fronts[np.arange(len(fronts)).reshape(shape)[place]] = points.in_own_units(ordered, own)
        runs[place] = len(cells)
        if scales:
            ends[place][:, own] = scales[number]
    front, dims = stacked(fronts, shape), tuple(levels)
    losses = front * points.signs
    variables = {
        "front": xr.Variable((*dims, "point", "objective"), front, {"sense": EACH_OBJECTIVE}),
        "ideal": xr.Variable((*dims, "objective"), np.fmin.reduce(losses, -2) * points.signs),
        "nadir": xr.Variable((*dims, "objective"), np.fmax.reduce(losses, -2) * points.signs),
        "points": xr.Variable(dims, (~np.isnan(front).all(axis=-1)).sum(axis=-1)),
        "runs": xr.Variable(dims, runs),
    }
    coords: dict[str, Any] = {name: (name, as_index(label_array(x))) for name, x in levels.items()}
    coords["point"] = ("point", np.arange(front.shape[-2]))
    if scales:
        coords[IDEAL] = ((*dims, "objective"), ends[..., 0, :])
        coords[NADIR] = ((*dims, "objective"), ends[..., 1, :])
    which = "all records" if points.archive else "the runs' last populations"
    records = {
        "measure": REFERENCE_FRONT.name,
        "definition": f"the non-dominated points of {which}",
    }
    objectives = coordinates(dataset, ["objective"])
    kept = objectives.drop_vars(
        [n for n in objectives.coords if not str(n).startswith("objective")]
    )
    return as_result(kept, variables, coords, records)
