"""Filling a log from a table, as its layout says."""

import itertools
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.io.tables import births
from evostats.io.tables.clock import cumulative
from evostats.io.tables.genomes import genome, lists
from evostats.io.tables.grid import Grid, plain_values
from evostats.io.tables.keys import groups
from evostats.io.tables.plan import Layout
from evostats.io.tables.questions import answer, ask
from evostats.io.tables.roles import free_name
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import STATISTICS, is_outcome, is_setting, role_of, statistic_of
from evostats.log.labels import as_index
from evostats.log.names import AXES, COORDINATES, listing
from evostats.log.padding import finish
from evostats.measures.lineage.walk import checked


def build(layout: Layout) -> xr.Dataset:
    """Fill the log."""
    table, values = layout.table, _values(layout)
    grid = layout.grid.with_room_for(values.values())
    if grid.ragged != layout.grid.ragged:
        layout = replace(layout, grid=grid, occupied=grid.occupied(grid.without()))
    log = _filled(layout, values)
    if layout.counts_records:
        log["generation"].attrs["counts"] = "records"
    if table.origin("fitness") == "cells":
        log = _with_empty_cells_as_padding(log)
    if "metric" in log.dims and "fitness" in log:
        metrics = [str(name) for name in log["metric"].values] if log.sizes["metric"] > 1 else []
        log = _one_variable_each(log)
        _require_named_senses(layout, metrics)
    if not set(log.data_vars) - {"alive", "individual_id", "violation", *COORDINATES}:
        raise ValueError(
            f"{table.name} has no column of results, only {listing(table.frame.columns)}."
        )
    for name in _means(layout, log):
        log.variables[name].attrs["score"] = "mean_of_runs"
    return checked(finish(log, layout.options.sense), table.name)


def _with_empty_cells_as_padding(log: xr.Dataset) -> xr.Dataset:
    alive = log.variables["fitness"].notnull()
    alive = alive.any("objective") if "objective" in alive.dims else alive
    if "violation" in log:  # the objective of an infeasible point is often skipped
        alive = alive | (log.variables["violation"] > 0)
    log = log.assign(alive=alive)
    if "evaluations" in log and "generation" in log.dims:
        running = log["alive"].any(set(log["alive"].dims) - set(log["evaluations"].dims))
        log["evaluations"] = log["evaluations"].where(running)
    return log


def _require_named_senses(layout: Layout, metrics: list[str]) -> None:
    sense = layout.options.sense
    if metrics and isinstance(sense, str) and not {"fitness", "distance"} & set(metrics):
        ask(
            f"{layout.table.name} has the metrics {listing(metrics)}. Which has the sense?",
            *(answer(f"it applies to {name!r}", sense={name: sense}) for name in metrics[:6]),
        )


def _means(layout: Layout, log: xr.Dataset) -> list[str]:
    """List the variables whose values are means of several runs."""
    if not layout.table.is_summary:
        return []
    sense = layout.options.sense
    metrics = [name for name in sense if name in log] if isinstance(sense, Mapping) else []
    names = [name for name in metrics if (statistic_of(name) or ("mean",))[0] == "mean"]
    return [*names, "fitness"] if "fitness" in log else names


def _values(layout: Layout) -> dict[str, NDArray[Any]]:
    """Return each variable's values, row by row."""
    table, grid, wanted = layout.table, layout.grid, layout.options.variables
    values: dict[str, NDArray[Any]] = {}
    kept = table.unused()
    for role, names in table.roles.items():
        if role in grid.keys or role in grid.followers or role in layout.ids or not names:
            continue
        if role in ("genome", "target_genome"):
            if wanted and not {"genome", "target_genome"} & set(wanted):
                continue
            factors = (grid.keys[dim] for dim in grid.without(*AXES))
            if (genes := genome(table, names, groups(factors, grid.rows).codes)) is None:
                kept += names
            else:
                values[role] = genes
        elif role in ("birth_id", "parent_id"):
            values["individual_id" if role == "birth_id" else role] = births.values_of(table, role)
        elif role == "birth_operator":
            values[free_name("operator", grid.keys)] = plain_values(table.frame[names[0]])
        elif role == "death":
            continue
        elif role == "fitness":
            values[role] = _fitness(table, names)
        elif len(names) > 1:
            raise ValueError(f"{role!r} is one column, but columns= gives it {listing(names)}.")
        else:
            numbers = table.numbers(names[0])
            keeps_dtype = role in ("distance", "n_runs", *COORDINATES)
            values[role] = numbers if keeps_dtype else numbers.astype(float)
    taken = ChainMap[str, Any](values, grid.keys, grid.followers)
    for name in kept:
        values[name if name == "nevals" else free_name(name, taken)] = plain_values(
            table.frame[name]
        )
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
        if (
            objectives is not None
            and objectives.size
            and objectives.dtype.kind != "U"
            and not bracketed
        ):
            return (objectives if several else objectives[:, 0]).astype(float)
    numbers = table.numbers(names[0])
    return numbers if numbers.dtype in (np.float32, np.float64) else numbers.astype(float)


def _filled(layout: Layout, values: dict[str, NDArray[Any]]) -> xr.Dataset:
    table, grid, roles = layout.table, layout.grid, layout.table.roles
    everything, per_generation = grid.without(), grid.without("individual")
    per_run, factors = grid.without(*AXES[1:]), grid.without(*AXES)
    data: dict[str, xr.Variable] = {}
    coords: dict[str, Any] = {dim: as_index(key.labels) for dim, key in grid.keys.items()}
    for name, (key, leaders) in grid.followers.items():
        coords[name] = grid.spread(key.labels[key.codes], leaders)
    for name, cells in values.items():
        if name == "fitness":
            data[name] = grid.spread(cells, everything, "objective" if cells.ndim > 1 else "")
            if len(roles[name]) > 1 and table.has_header and roles[name][0] != "fitness_0":
                coords["objective"] = np.array(roles[name], object)
        elif name == "genome":
            data[name] = grid.spread(cells, everything, "gene", 0)
        elif name == "target_genome":
            code = np.unique(cells, axis=0, return_inverse=True)[1]
            data[name] = grid.spread(cells, grid.coarsest(code, _subsets(factors)), "gene")
        elif name == "parent_id":
            data[name] = grid.spread(cells, everything, "parent")
        elif name == "violation" or (
            name in ("individual_id", "operator") and "parent_id" in values
        ):
            data[name] = grid.spread(cells, everything)
        elif name == "finished":
            coords[name] = _finished_runs(grid, cells)
        elif name in ("optimum", "max_evaluations"):
            coords[name] = grid.spread(cells, grid.coarsest(cells, [*_subsets(factors), per_run]))
        elif name in ("evaluations", "nevals") and table.has(name):
            stated = name in layout.options.columns
            data |= _evaluations(table, grid, cells, name, roles[name][0], stated)
        elif name in (*STATISTICS, "diversity"):
            data[name] = grid.spread(cells, grid.coarsest(cells, [per_generation]))
        else:
            is_label = cells.dtype.kind == "U" or is_setting(name) or role_of(name) == "run"
            # Without a fitness, any column of numbers may be the one to analyse.
            is_extra = is_label or (name not in roles and "fitness" in values)
            dims = grid.coarsest(cells, [per_run, per_generation]) if is_extra else everything
            is_label |= per_run != everything and not is_outcome(name)
            (coords if is_label and dims == per_run else data)[name] = grid.spread(cells, dims)
    for name, key in layout.ids.items():
        labels = key.labels.astype(str) if key.labels.dtype == object else key.labels
        holder, dims = (data, everything) if name == "individual_id" else (coords, per_run)
        holder[free_name(name, data | coords)] = grid.spread(labels[key.codes], dims)
    if not grid.in_order or "genome" in data or "metric" in grid.keys:  # else it would be dropped
        data["alive"] = xr.Variable(everything, layout.occupied)
    return xr.Dataset(data, coords)


def _subsets(dims: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [some for n in range(len(dims) + 1) for some in itertools.combinations(dims, n)]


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
        table.refuse(
            wrong.argmax(),
            column,
            "is no count of evaluations.",
            answer("a point marks thousands", decimal=","),
            answer("the column holds something else", columns={role: None}),
        )
    if grid.coarsest(cells, [dims]) == dims:
        counts = grid.spread(cells, dims)
    elif role == "nevals":  # what each individual cost
        counts = grid.spread(cells, grid.without()).sum("individual", min_count=1)
    else:  # the count at which each individual was evaluated
        each = grid.spread(cells, grid.without())
        counts = xr.Variable(dims, np.fmax.reduce(each.data, axis=-1))
        # Survivors keep their old count, and a whole generation may be survivors.
        latest = np.fmax.accumulate(counts.data, axis=-1) if "generation" in dims else counts.data
        return {"evaluations": counts.copy(data=latest).where(counts.notnull()), "evaluation": each}
    if "generation" not in dims:
        return {"evaluations": counts}
    generations = xr.Variable("generation", grid.keys["generation"].labels)
    if "individual" in grid.keys and not stated:
        sizes = grid.occupied(grid.without()).sum(axis=-1)
        if (sizes == np.nan_to_num(counts.data)).all():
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
    usual = ("fitness", *STATISTICS)
    names = {name: name if name in usual else free_name(name, log.sizes) for name in metrics}
    rest = rest.assign({names[name]: values for name, values in metrics.items()})
    return rest.assign(alive=log.variables["alive"].any("metric"))
