"""Finding one's way in a result: its groups, its slices, and its pairs."""

import itertools
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import xarray as xr

from evostats.log.clock import COST_TOLERANCE
from evostats.log.labels import as_index, label_array
from evostats.log.names import Log, factors
from evostats.log.roles import ALL_RUNS, NO_FACTOR
from evostats.present.wording import format_label
from evostats.results.kinds import family_of, kind_of
from evostats.results.records import has_record, record, record_array, tagged

MOMENTS = ("generation", "budget", "target")
FATES = "fate of genes"
# What measures count within a run, beside the log's own axes.
_COUNTED = ("allele", "genotype", "phenotype", "founder", "ancestor", FATES)


def total_runs(counts: xr.DataArray | xr.Variable, kept: Sequence[Hashable] = ()) -> xr.Variable:
    """Add up counts of runs over all but the `kept` dimensions, each run once.

    Only factors tell runs apart. Along genes, budgets and the like, the same runs come again.
    """
    counts = xr.DataArray(counts)
    others = [dim for dim in counts.dims if dim not in kept]
    apart = [dim for dim in factors(counts) if dim in others and dim not in _COUNTED]
    return counts.variable.max([dim for dim in others if dim not in apart]).sum(apart)


def require_log(data: Log) -> None:
    """Refuse a result where the runs themselves are needed."""
    if kind := kind_of(data):
        raise ValueError(
            f"This needs the runs, which a {kind.name} result no longer has. Call it on the log, "
            "or let .evo.plot() choose the result's own figure."
        )


def require_one_method(result: xr.Dataset) -> None:
    """Refuse results that were joined so that one caption would mislabel some of them."""
    for name in ("by", "control", "sense", "subject", "unit", "over", "significance_level"):
        recorded = record_array(result, name)
        if recorded is not None and len(set(np.ravel(recorded.values).tolist())) > 1:
            raise ValueError(f"These joined results differ in their {name!r}. Present each alone.")
    if _has_relabelled_control(result):
        raise ValueError(
            f"The control, {record(result, 'control')!r}, has another label now. "
            "Relabel the log, and compare again."
        )
    # As groupby(...).map joins tests over problems.
    over = record(result, "over")
    summed_up = [name for name in ("pvalue", "p_better") if name in result.data_vars]
    if any(over in result[name].dims for name in summed_up):
        raise ValueError(
            f"Tests over several of the {over!r} were joined along it, so each would seem to be "
            f"about one {over}. Present them one by one: for label, part in log.groupby(...)."
        )


def _has_relabelled_control(result: xr.Dataset) -> bool:
    """Tell whether the one group that has runs and no p-value is not the recorded control."""
    by = record(result, "by")
    if family_of(result) != "control" or by not in result.dims or not {"n", "pvalue"} <= {*result}:
        return False
    others = [dim for dim in result["pvalue"].dims if dim != by]
    untested = result["pvalue"].isnull().all(others) & (result["n"] > 0).all(others)
    known = record(result, "control") in result[by].values.tolist()
    return not known and int(untested.sum()) == 1


def group_dims(result: Log) -> list[str]:
    """List the factors that a test compared."""
    by = record(result, "by")
    if by is None:
        return []
    return [by] if by in result.coords or by in result.dims else by.split(", ")


def is_all_runs(dim: Any, labels: Any) -> bool:
    """Tell the dimension that stands in where there is no factor from a factor of that name."""
    return str(dim).rstrip("_") == NO_FACTOR and np.ravel(labels).tolist() == [ALL_RUNS]


def combination_name(dims: Sequence[str], levels: Iterable[Any]) -> str:
    """Name one combination of several factors' levels."""
    return ", ".join(f"{dim}={format_label(x)}" for dim, x in zip(dims, levels, strict=True))


def with_one_factor(result: xr.Dataset) -> xr.Dataset:
    """Make the combinations of several compared factors the levels of one, for printing."""
    dims, by = group_dims(result), record(result, "by")
    if len(dims) < 2 or family_of(result) != "control":
        return result
    result = with_dims(result, *dims)
    combinations = itertools.product(*(result[dim].values.tolist() for dim in dims))
    names = [combination_name(dims, levels) for levels in combinations]
    variables = {
        key: variable.stack({by: dims}) if set(dims) <= set(variable.dims) else variable
        for key, variable in result.variables.items()
        if set(dims) <= set(variable.dims) or not set(dims) & set(variable.dims)
    }
    control = record_array(result, "control")
    assert control is not None
    variables[control.name] = tagged("control", combination_name(dims, control.item()))
    joined = xr.Dataset(variables, {by: names}).set_coords(set(variables) & set(result.coords))
    # Of a design that is not fully crossed, only the combinations that were run.
    ran = joined["n"].any([dim for dim in joined["n"].dims if dim != by])
    return joined.isel({by: ran.values})


def costs_differ(result: Log) -> bool:
    """Tell whether a result sets groups side by side whose runs had unequal budgets."""
    cost = record_array(result, "cost")
    by = [dim for dim in group_dims(result) if cost is not None and dim in cost.dims]
    if cost is None or not by:
        return False
    return bool((cost.fillna(0).max(by) > COST_TOLERANCE * cost.fillna(np.inf).min(by)).any())


def with_dims(data: xr.Dataset, *dims: str) -> xr.Dataset:
    """Restore dimensions that a selection reduced to one label, or that never were."""
    for dim in dims:
        if dim not in data.dims:
            own = [name for name, values in data.items() if _has_lost(data, values, dim)]
            label = label_array([data[dim].item() if dim in data.coords else ALL_RUNS])
            rest = data.drop_vars(dim, errors="ignore")
            restored = {name: rest[name].expand_dims(dim) for name in own}
            data = rest.assign(restored).assign_coords({dim: as_index(label)})
    return data


def _has_lost(data: xr.Dataset, values: xr.DataArray, dim: str) -> bool:
    if values.name == "too_small":
        return False
    return dim not in ("a", "b") or record(data, "by") not in values.dims


def outer_dims(data: xr.Dataset, inner: Iterable[Hashable]) -> list[Hashable]:
    """List the data's dimensions other than these."""
    inside = set(inner)
    return list(dict.fromkeys(d for v in data.values() for d in v.dims if d not in inside))


def slice_dims(result: xr.Dataset) -> list[Hashable]:
    """List the dimensions along which a test's result holds separate tests."""
    kind = kind_of(result)
    assert kind is not None
    inner = ["a", "b", *kind.dims, *group_dims(result)]
    inner += [record(result, "over"), record(result, "along")]
    dims = [dim for dim in result.dims if dim not in inner]
    return [dim for dim in dims if dim in MOMENTS] if kind.family == "control" else dims


def slices(
    data: xr.Dataset, dims: Sequence[Hashable]
) -> Iterator[tuple[dict[Hashable, Any], xr.Dataset]]:
    """Cut data along dimensions, and give each part the labels that tell it from the others."""
    labels = {dim: data[dim].values.tolist() for dim in dims if data.sizes[dim] > 1}
    for index in itertools.product(*(range(data.sizes[dim]) for dim in dims)):
        at = dict(zip(dims, index, strict=True))
        yield {dim: labels[dim][at[dim]] for dim in labels}, data.isel(at)


def tested_pairs(result: xr.Dataset) -> list[tuple[int, int]]:
    """List each pair of different groups once, by their positions along ``a`` and ``b``.

    A control comes second, and is in every pair.
    """
    controls = [record(result, "control")] if has_record(result, "control") else []
    sides = (enumerate(result[side].values.tolist()) for side in "ab")
    pairs: dict[frozenset[Any], tuple[int, int]] = {}
    for (row, a), (column, b) in itertools.product(*sides):
        pair = frozenset((a, b))
        if a != b and pair.issuperset(controls) and (b in controls or pair not in pairs):
            pairs[pair] = row, column
    if not pairs:
        raise ValueError("This selection holds no pair of groups that was tested.")
    return list(pairs.values())


def along_pairs(data: xr.Dataset, pairs: list[tuple[int, int]], dim: str) -> xr.Dataset:
    """Lay these pairs along one dimension."""
    rows, columns = (xr.Variable(dim, list(side)) for side in zip(*pairs, strict=True))
    return data.isel(a=rows, b=columns)


def has_all_pairs(result: xr.Dataset) -> bool:
    """Tell whether a result has tested, and still holds, every pair of its groups."""
    dims = (record(result, "by"), "a", "b")
    if has_record(result, "control") or not set(dims) <= set(result.dims):
        return False
    return all(set(result[dims[0]].values) <= set(result[side].values) for side in "ab")
