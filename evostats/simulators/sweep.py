"""Running a simulator over a grid of parameters, into one log with a factor for each."""

import functools
import hashlib
import itertools
import json
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import xarray as xr

from evostats.log.combine import combine
from evostats.log.labels import as_index, label_array
from evostats.log.names import AXES, RESERVED, listing
from evostats.parameters import require_count
from evostats.simulators.logs import as_attribute, as_attributes, resolve_seed
from evostats.simulators.workers import run_all

Simulator = Callable[..., xr.Dataset]

_CELL = "sweep_cell"


@dataclass(frozen=True)
class _Level:
    """One value of a factor: its label in the log, its part in a cell's seed, and its keywords."""

    label: Any
    seed_key: float | str
    keywords: dict[str, Any]


Design = dict[str, list[_Level]]
Cell = dict[str, _Level]


def sweep(
    simulator: Simulator | Mapping[str, Simulator],
    grid: Mapping[str, Iterable[Any]] | None = None,
    *,
    experiments: Mapping[Any, Mapping[str, Any]] | None = None,
    runs: int = 1,
    seed: int | None = None,
    executor: Executor | None = None,
    **fixed: Any,
) -> xr.Dataset:
    """Run a simulator for every combination of parameters.

    Each cell has its own random stream, which depends on the seed and on the cell's labels alone.
    So the result is the same on any executor, and more levels or runs leave the others as they are.

    Parameters
    ----------
    simulator : callable or mapping
        Any function that takes ``runs``, ``seed`` and keywords, and returns a log. A mapping from
        names to such functions gives the factor ``algorithm``.
    grid : mapping, optional
        Parameters and their values, as ``{"mutation": [0, 0.05]}``. Each becomes a factor. To
        label values such as functions or arrays, give a mapping from labels to them. Numbers,
        text, booleans, None and tuples of these are labels as they are; others become text.
    experiments : mapping, optional
        Names and their keywords, as ``{"no mutation": {"mutation": 0}}``, which give the factor
        ``experiment``. They override ``fixed``.
    runs : int, default 1
        Independent runs per cell.
    seed : int, optional
        By default a fresh one, which the log records.
    executor : concurrent.futures.Executor, optional
        Where the cells run, which may be a Dask client. By default on all cores.
    **fixed
        Keywords for every cell.

    Returns
    -------
    Dataset
        One log, padded where cells differ in size. ``cell_seed`` holds the seed that repeats each
        cell. A factor named like a variable, as ``fitness``, gets the suffix ``_setting``.

    Examples
    --------
    >>> from evostats.simulators import sga, sweep
    >>> log = sweep(sga, {"mutation": [0, 0.05], "population": [10, 20]}, runs=3, seed=1)
    >>> dict(log.fitness.sizes)
    {'mutation': 2, 'population': 2, 'run': 3, 'generation': 21, 'individual': 20}
    """
    require_count("runs", runs)
    seed = resolve_seed(seed)
    design = _design(simulator, grid, experiments, fixed)
    cells = [
        dict(zip(design, levels, strict=True)) for levels in itertools.product(*design.values())
    ]
    seeds = [_cell_seed(seed, cell) for cell in cells]
    settings = []
    for cell in cells:
        keywords = {"simulator": simulator, **fixed}
        for level in cell.values():
            keywords |= level.keywords
        settings.append(keywords)
    labels = [{factor: level.label for factor, level in cell.items()} for cell in cells]
    _rehearse(labels, settings)
    jobs = [
        functools.partial(_run_cell, cell, **keywords, runs=runs, seed=cell_seed)
        for cell, keywords, cell_seed in zip(labels, settings, seeds, strict=True)
    ]
    logs = run_all(jobs, executor, "sweep")
    log = _assemble(logs, design, seeds)
    log.attrs["seed"] = str(seed)
    if experiments:
        log.attrs["experiments"] = json.dumps(
            {str(k): as_attributes(v) for k, v in experiments.items()}
        )
    return log


def _design(simulator: Any, grid: Any, experiments: Any, fixed: dict[str, Any]) -> Design:
    """Return the levels of every factor."""
    design: Design = {}
    named = isinstance(simulator, Mapping)
    if not all(map(callable, simulator.values() if named else [simulator])):
        raise ValueError(f"simulator={simulator!r} must be a function, as evostats.simulators.sga.")
    if named:
        design["algorithm"] = [
            _named_level(name, {"simulator": f}) for name, f in simulator.items()
        ]
    taken = {"runs", "seed", "simulator"}
    if experiments is not None:
        if not isinstance(experiments, Mapping) or not all(
            isinstance(keywords, Mapping) for keywords in experiments.values()
        ):
            raise ValueError('experiments must map names to keywords: {"low": {"mutation": 0.01}}.')
        design["experiment"] = [_named_level(*experiment) for experiment in experiments.items()]
        varied = {name for keywords in experiments.values() for name in keywords}
        if varied & taken:
            raise ValueError(f"experiments cannot set {listing(varied & taken)}. Pass it to sweep.")
        taken |= varied
    if not isinstance(grid, Mapping | None):
        raise ValueError(f'grid={grid!r} must map parameters to values: {{"mutation": [0, 0.05]}}.')
    for name, values in (grid or {}).items():
        if name in {*taken, *fixed, *design}:
            raise ValueError(
                f"{name!r} cannot be in the grid, since sweep's other arguments set it."
            )
        design[name] = _grid_levels(name, values)
    if not design:
        raise ValueError('sweep needs a grid, such as {"mutation": [0, 0.05]}, or experiments.')
    for name, levels in design.items():
        _require_distinct(name, levels)
    return design


def _grid_levels(name: str, values: Any) -> list[_Level]:
    if isinstance(values, Mapping):
        return [_named_level(label, {name: value}) for label, value in values.items()]
    if isinstance(values, str) or not np.iterable(values):
        raise ValueError(f"The grid needs a list for {name!r}. To fix it, pass {name}={values!r}.")
    values = values.values if isinstance(values, xr.DataArray) else values
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    return [_level(value, str(as_attribute(value)), {name: value}) for value in values]


def _named_level(name: Any, keywords: Mapping[str, Any]) -> _Level:
    return _level(name, str(name), keywords)


def _level(value: Any, text: str, keywords: Mapping[str, Any]) -> _Level:
    """Label a level by its value, or by ``text`` where no file could hold the value."""
    try:
        label = _plain_label(value)
    except TypeError:
        label = text
    # As floats, 0 and 0.0 give one seed.
    return _Level(label, float(value) if isinstance(value, Real) else text, dict(keywords))


def _plain_label(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, tuple):
        return tuple(map(_plain_label, value))
    if value is None or type(value) is str or isinstance(value, Real):
        return value
    raise TypeError(type(value))


def _require_distinct(name: str, levels: list[_Level]) -> None:
    """Refuse levels that would share a label or a random stream."""
    if not levels:
        raise ValueError(f"The sweep has no values for {name!r}.")
    labels, seed_keys = [level.label for level in levels], {level.seed_key for level in levels}
    if min(len(set(labels)), len(seed_keys)) < len(levels):
        raise ValueError(
            f"The values of {name!r} ({listing(labels)}) do not have distinct labels. Drop the "
            f'repeats, or name each: {{{name!r}: {{"first": ..., "second": ...}}}}.'
        )


def _cell_seed(seed: int, cell: Cell) -> int:
    # Sorted, so that the order of the factors does not matter.
    keys = {factor: level.seed_key for factor, level in cell.items()}
    digest = hashlib.sha256(json.dumps([seed, keys], sort_keys=True).encode()).digest()
    return int.from_bytes(digest[:8]) >> 1


def _rehearse(cells: list[dict[str, Any]], settings: list[dict[str, Any]]) -> None:
    """Start each level of a built-in simulator, so that a bad one fails before hours are spent."""
    tried: set[tuple[str, Any]] = set()
    for cell, keywords in zip(cells, settings, strict=True):
        built_in = getattr(keywords["simulator"], "__module__", "").startswith("evostats.")
        if built_in and not tried >= cell.items():
            require_count("generations", keywords.get("generations", 0), 0)
            brief: dict[str, Any] = keywords | {"generations": 0, "seed": 0}
            _run_cell(cell, **brief)
            tried |= cell.items()


def _run_cell(cell: Mapping[str, Any], /, simulator: Simulator, **keywords: Any) -> xr.Dataset:
    try:
        return simulator(**keywords)
    except Exception as error:
        error.add_note(f"In the sweep's cell {cell}.")
        raise


def _assemble(logs: list[xr.Dataset], design: Design, seeds: list[int]) -> xr.Dataset:
    """Join the cells' logs, and unfold them into one dimension per factor."""
    # A simulator may label its log with the very parameter that is swept.
    logs = [
        log.drop_vars([n for n in design if n in log.coords and not log[n].ndim]) for log in logs
    ]
    flat = combine(dict(enumerate(logs)), _CELL).drop_vars(_CELL)
    flat = flat.assign_coords(cell_seed=(_CELL, list(map(str, seeds))))
    used = {*flat.variables, *AXES, *RESERVED, "method"}
    labels = {f"{n}_setting" if n in used else n: _index(levels) for n, levels in design.items()}
    sizes = {name: len(index) for name, index in labels.items()}

    def unfold(variable: xr.Variable) -> xr.Variable:
        if _CELL not in variable.dims:
            return variable
        variable = variable.unstack({_CELL: sizes}).transpose(*sizes, ...)
        if "run" not in variable.dims:  # an optimum belongs to the problem, not to every factor
            for name in sizes:
                if variable.broadcast_equals(first := variable.isel({name: 0})):
                    variable = first
        return variable

    variables = {name: unfold(variable) for name, variable in flat.variables.items()}
    variables["cell_seed"] = variables["cell_seed"].set_dims(sizes)
    if (finished := variables.get("finished")) is not None:
        variables["finished"] = finished.set_dims({**sizes, **finished.sizes}).copy()
    return xr.Dataset(variables, labels, flat.attrs).set_coords(list(flat.coords))


def _index(levels: list[_Level]) -> Any:
    labels = label_array(level.label for level in levels)
    return as_index(labels)
