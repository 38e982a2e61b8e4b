"""From a table to a log."""

import itertools
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from evostats.io.tables import design
from evostats.io.tables.clock import cumulative
from evostats.io.tables.genomes import genome, lists
from evostats.io.tables.grid import Grid, ordered, plain_values
from evostats.io.tables.keys import Key, groups, label_key, ranks
from evostats.io.tables.roles import LABELS, Roles, row_numbers, stated_roles, unused, usual_roles
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import ROLES, STATISTICS, is_outcome, is_setting, role_of, words
from evostats.io.tables.wide import lengthened
from evostats.kernels.threads import thread_map
from evostats.log.names import AXES, COORDINATES, RESERVED, listing, require_choice
from evostats.log.padding import finish
from evostats.log.sense import Sense

_MELTED = ["(fitness)"]
_OF_THE_LOG = ("alive", "method", "objective_sense", "fitness_as_stated", "last_generation")


def build(
    table: Table,
    sense: Sense | None,
    columns: Mapping[str, Any] | None,
    rows: str | None,
    across: str | None,
) -> xr.Dataset:
    """Find what the columns and rows are, and fill the log."""
    if table.frame.empty:
        raise ValueError(f"{table.name} has no rows of data.")
    require_choice("rows", rows, (*AXES, "problem", None))
    stated = stated_roles(table, columns)
    table = replace(table, frame=table.frame.drop(columns=row_numbers(table, stated)))
    roles = usual_roles(table, stated, sense)
    table, roles = lengthened(table, roles, sense, across) or (table, roles)
    metrics = set(sense) if isinstance(sense, Mapping) else set()
    others = [role for role, names in roles.items() if names and role not in (*ROLES, *metrics)]
    factors = [role for role in others if not _is_measured(table, role, roles[role][0])]
    dims = [dim for dim in (*LABELS, *factors, *AXES) if roles.get(dim)]
    found = thread_map(lambda dim: label_key(table, dim, roles[dim]), dims)
    keys = dict(zip(dims, found, strict=True))
    clock = None if rows == "generation" else design.records(table, roles, keys)
    timed = keys if clock is None else keys | {"generation": clock}
    for name in design.hidden_factors(table, roles, timed):
        dim = "max_evaluations" if [name] == roles.get("max_evaluations") else _free(name, roles)
        keys[dim], roles[dim] = label_key(table, dim, [name]), [name]
    clock = None if rows == "generation" else design.records(table, roles, keys)
    if clock is not None and (rows != "run" or "run" in keys or _repeats(clock)):
        keys["generation"] = clock
    if "individual" not in keys or "run" not in keys or rows:
        keys = design.numbered_rows(table, roles, keys, rows, sense)
    roles = _with_fitness(table, roles, sense)
    _require_one_origin(table, roles, stated)
    counts_records = clock is not None and keys.get("generation") is clock
    placed, ids = design.slots(table, keys)
    if counts_records:
        runs = (key for dim, key in placed.items() if dim not in AXES[1:])
        placed["generation"] = ranks(placed["generation"], groups(runs, len(table.frame)))
    grid = ordered(placed, len(table.frame))
    values = _values(table, roles, grid)
    grid.require_room(values.values())
    alive = grid.occupied(grid.without())
    if np.count_nonzero(alive) < grid.rows:
        design.refuse_repeats(table, roles, keys)
    log = _filled(table, roles, stated, grid, values, ids).assign(alive=(grid.without(), alive))
    if counts_records:
        log["generation"].attrs["counts"] = "records"
    if roles.get("fitness") == _MELTED:  # an empty cell there is padding
        log["alive"] = log["fitness"].notnull()
        if "evaluations" in log and "generation" in log.dims:
            running = log["alive"].any(set(log["alive"].dims) - set(log["evaluations"].dims))
            log["evaluations"] = log["evaluations"].where(running)
    if "metric" in log.dims and "fitness" in log:
        log = _one_variable_each(log)
    return _finished(log, table, sense)


def _is_measured(table: Table, name: str, column: str) -> bool:
    """Tell a variable that ``columns=`` renames from a factor that it names."""
    cells = table.frame[column]
    if name == column or is_setting(name) or cells.dtype.kind not in "iuf":
        return False
    return is_outcome(name) or (cells.dtype.kind == "f" and 2 * cells.nunique() > len(cells))


def _require_one_origin(table: Table, roles: Roles, stated: Roles) -> None:
    """Refuse errors beside an optimum, which would be subtracted from them a second time."""
    names = [name for role in ("fitness", *STATISTICS) for name in roles.get(role, ())]
    errors = [
        name for name in names if {"error", "err", "regret", "gap"} & {*words(name).split("_")}
    ]
    if errors and roles.get("optimum") and "optimum" not in stated:
        optimum = roles["optimum"][0]
        if np.nan_to_num(table.numbers(optimum)).any():
            raise ValueError(
                f"Column {errors[0]!r} of {table.name} may be measured from {optimum!r} already. "
                "If so, pass columns={'optimum': None}; "
                f"if not, columns={{'optimum': {optimum!r}}}."
            )


def _repeats(key: Key) -> bool:
    return 2 * len(key) <= len(key.codes)


def _free(name: str, taken: Collection[Any]) -> str:
    """Keep a column's name from colliding with one that has a meaning in a log."""
    while name in (*RESERVED, *ROLES, *taken, *_OF_THE_LOG):
        name += "_column"
    return name


def _with_fitness(table: Table, roles: Roles, sense: Sense | None) -> Roles:
    """Take the only column of numbers for the fitness, where a sense asks for one."""
    measured = ("fitness", "distance", "diversity", *STATISTICS)
    if sense is None or isinstance(sense, Mapping) or any(role in roles for role in measured):
        return roles
    names = [n for n in unused(table, roles) if table.is_numeric(n) and not role_of(n)]
    names = [n for n in names if not is_setting(n)] or names
    return roles | {"fitness": names} if len(names) == 1 else roles


def _values(table: Table, roles: Roles, grid: Grid) -> dict[str, NDArray[Any]]:
    """Return each variable's values, row by row."""
    values: dict[str, NDArray[Any]] = {}
    kept = unused(table, roles)
    for role, names in roles.items():
        if role in grid.keys or not names:
            continue
        if role in ("genome", "target_genome"):
            factors = (grid.keys[dim] for dim in grid.without(*AXES))
            if (genes := genome(table, names, groups(factors, grid.rows).codes)) is None:
                kept += names
            else:
                values[role] = genes
        elif role == "fitness":
            values[role] = _fitness(table, names)
        elif len(names) > 1:
            raise ValueError(f"{role!r} is one column, but columns= gives it {listing(names)}.")
        else:
            numbers = table.numbers(names[0])
            values[role] = numbers if role in ("distance", *COORDINATES) else numbers.astype(float)
    for name in kept:
        free = name if name == "nevals" else _free(name, values | grid.keys)
        values[free] = plain_values(table.frame[name])
    return values


def _fitness(table: Table, names: list[str]) -> NDArray[Any]:
    if len(names) > 1:
        return np.stack([table.numbers(name) for name in names], axis=1).astype(float)
    cells = table.frame[names[0]]
    sample = cells.iloc[:200].dropna().tolist() if cells.dtype.kind == "O" else []
    if any(np.iterable(c) and (not isinstance(c, str) or c[:1] in ("[", "(")) for c in sample):
        objectives = lists(table, names[0])
        several = objectives is not None and objectives.shape[1] > 1
        # One value in brackets is a spelling of a number, and "(3.0)" may be a negative one.
        bracketed = all(isinstance(cell, str) for cell in sample) and not several
        if objectives is not None and objectives.dtype.kind != "U" and not bracketed:
            return (objectives if several else objectives[:, 0]).astype(float)
    numbers = table.numbers(names[0])
    return numbers if numbers.dtype in (np.float32, np.float64) else numbers.astype(float)


def _filled(
    table: Table,
    roles: Roles,
    stated: Roles,
    grid: Grid,
    values: dict[str, NDArray[Any]],
    ids: dict[str, Key],
) -> xr.Dataset:
    everything, per_generation = grid.without(), grid.without("individual")
    per_run, factors = grid.without(*AXES[1:]), grid.without(*AXES)
    subsets = [c for n in range(len(factors) + 1) for c in itertools.combinations(factors, n)]
    data: dict[str, xr.Variable] = {}
    coords: dict[str, Any] = {dim: _index(key.labels) for dim, key in grid.keys.items()}
    for name, cells in values.items():
        if name == "fitness":
            data[name] = grid.spread(cells, everything, "objective" if cells.ndim > 1 else "")
            if len(roles[name]) > 1 and roles[name][0] != "fitness_0":
                coords["objective"] = np.array(roles[name], object)
        elif name == "genome":
            data[name] = grid.spread(cells, everything, "gene", 0)
        elif name == "target_genome":
            code = np.unique(cells, axis=0, return_inverse=True)[1]
            data[name] = grid.spread(cells, grid.coarsest(code, subsets), "gene")
        elif name == "violation":
            data[name] = grid.spread(cells, everything)
        elif name == "finished":
            coords[name] = _finished_runs(grid, cells)
        elif name in ("optimum", "max_evaluations"):
            coords[name] = grid.spread(cells, grid.coarsest(cells, [*subsets, per_run]))
        elif name in ("evaluations", "nevals") and roles.get(name):
            data |= _evaluations(table, grid, cells, name, roles[name][0], name in stated)
        elif name in (*STATISTICS, "diversity"):
            data[name] = grid.spread(cells, grid.coarsest(cells, [per_generation]))
        else:
            label = cells.dtype.kind == "U" or is_setting(name) or role_of(name) == "run"
            # Without a fitness, any column of numbers may be the one to analyse.
            extra = label or (name not in roles and "fitness" in values)
            dims = grid.coarsest(cells, [per_run, per_generation]) if extra else everything
            label |= per_run != everything and not is_outcome(name)
            (coords if label and dims == per_run else data)[name] = grid.spread(cells, dims)
    for name, key in ids.items():
        labels = key.labels.astype(str) if key.labels.dtype == object else key.labels
        holder, dims = (coords, per_run) if name == "run_id" else (data, everything)
        holder[_free(name, data | coords)] = grid.spread(labels[key.codes], dims)
    return xr.Dataset(data, coords)


def _index(labels: NDArray[Any]) -> Any:
    """Keep None among text, of which pandas would make NaN."""
    has_none = labels.dtype == object and any(label is None for label in labels)
    return pd.Index(labels, dtype=object, tupleize_cols=False) if has_none else labels


def _finished_runs(grid: Grid, flags: NDArray[Any]) -> xr.Variable:
    """Tell for each run whether any of its rows says that it finished."""
    per_run = grid.without(*AXES[1:])
    place = grid.place(per_run)
    finished = np.full(len(place), np.nan)
    np.fmax.at(finished, place.codes, flags)
    finished = finished.reshape([len(grid.keys[dim]) for dim in per_run])
    return xr.Variable(per_run, finished if np.isnan(finished).any() else finished.astype(bool))


def _evaluations(
    table: Table, grid: Grid, cells: NDArray[Any], role: str, column: str, stated: bool
) -> dict[str, xr.Variable]:
    cells, dims = cells.astype(float), grid.without("individual")
    wrong = (cells < 0) | ((cells < 1000) & (cells > np.floor(cells)))
    if "generation" in dims and wrong.any():
        why = 'is no count of evaluations. If a point marks thousands, pass decimal=",".'
        table.refuse(wrong.argmax(), column, why)
    if grid.coarsest(cells, [dims]) == dims:
        counts = grid.spread(cells, dims)
    elif role == "nevals":  # what each individual cost
        counts = grid.spread(cells, grid.without()).sum("individual", min_count=1)
    else:  # the count at which each individual was evaluated
        each = grid.spread(cells, grid.without())
        counts = xr.Variable(dims, np.fmax.reduce(each.values, axis=-1))
        # Survivors keep their old count, and a whole generation may be survivors.
        latest = np.fmax.accumulate(counts.values, axis=-1) if "generation" in dims else counts.data
        return {"evaluations": counts.copy(data=latest).where(counts.notnull()), "evaluation": each}
    if "generation" not in dims:
        return {"evaluations": counts}
    generations = xr.Variable("generation", grid.keys["generation"].labels)
    if "individual" in grid.keys and not stated:
        sizes = grid.occupied(grid.without()).sum(axis=-1)
        if np.array_equal(sizes, np.nan_to_num(counts.values)):
            role, stated = "nevals", bool((np.diff(generations.values) == 1).all())
    total = cumulative(counts, generations, role, stated, column, table.name)
    return {"nevals": counts} if total is None else {"evaluations": total}


def _one_variable_each(log: xr.Dataset) -> xr.Dataset:
    fitness = log["fitness"].reset_coords(drop=True)
    if log.sizes["metric"] == 1:
        return log.isel(metric=0)
    metrics = {str(name): fitness.sel(metric=name, drop=True) for name in log["metric"].values}
    rest = log.drop_vars(["fitness", "alive"])
    for name, variable in dict(rest.variables).items():
        if "metric" in variable.dims and name != "metric":
            first = variable.isel(metric=0)
            if variable.broadcast_equals(first):
                rest[name] = first
    if all("metric" not in v.dims for name, v in rest.variables.items() if name != "metric"):
        rest = rest.drop_vars("metric")
    names = {n: n if n in ("fitness", *STATISTICS) else _free(n, log.sizes) for n in metrics}
    rest = rest.assign({names[name]: values for name, values in metrics.items()})
    return rest.assign(alive=log.variables["alive"].any("metric"))


def _finished(log: xr.Dataset, table: Table, sense: Sense | None) -> xr.Dataset:
    aside = ("alive", "individual_id", "violation", *COORDINATES)
    names = [str(name) for name in log.data_vars if name not in aside]
    numeric = [name for name in names if log[name].dtype.kind != "U"]
    if not names:
        raise ValueError(
            f"{table.name} has no column of results. Its columns are "
            f'{listing(table.frame.columns)}; name one with columns={{"fitness": "YOUR_COLUMN"}}.'
        )
    clear = {"fitness", "min_fitness", "max_fitness", "distance"} & set(names) or len(numeric) == 1
    if sense is not None and not isinstance(sense, Mapping) and not clear:
        example = (numeric or names)[-1]
        raise ValueError(
            f"Which column of {table.name} is the fitness: {listing(numeric or names)}? Pass "
            f"columns={{'fitness': {example!r}}}, with a list for several objectives; or "
            f"sense={{{example!r}: 'min', ...}} for separate metrics; or, if each column is an "
            'algorithm, problem or run, across="algorithm" and so on.'
        )
    return finish(log, sense)
