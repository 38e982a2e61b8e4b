"""Giving logs the same labels and variables without filling in their padding.

xarray's own ``reindex``, and its ``concat`` where a variable is absent, build a mask of the whole
rectangle.
"""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from evostats.log.names import RAGGED
from evostats.ragged.array import RaggedArray, is_ragged
from evostats.ragged.building import placed
from evostats.ragged.parts import Box, Padded, Part, constant


def reindexed_ragged(
    log: xr.Dataset, indexes: Mapping[Hashable, Any], fills: Mapping[Hashable, Any]
) -> xr.Dataset:
    """Reindex a log to labels that include its own. What lies along a run becomes ragged."""
    names = [name for name, variable in log.variables.items() if _lies_along_runs(variable)]
    positions = {dim: index.get_indexer(log.get_index(dim)) for dim, index in indexes.items()}
    variables = {}
    for name in names:
        variable = log.variables[name]
        part: Part = variable.data.part if is_ragged(variable) else Box(variable.values.copy())
        if any(len(indexes.get(dim, ())) > size for dim, size in variable.sizes.items()):
            fill = _fill(variable.dtype, fills.get(name))
            part = Padded(part, part.shape, fill, fill.dtype)
        else:
            fill = np.zeros((), variable.dtype)
        for axis, dim in enumerate(variable.dims):
            if dim in indexes:
                part = placed(part, axis, positions[dim], len(indexes[dim]), fill)
        variables[name] = xr.Variable(
            variable.dims, RaggedArray(part), variable.attrs, variable.encoding
        )
    rest = log.drop_vars(names).reindex(indexes, fill_value=fills, copy=False)
    every = {**rest.variables, **variables}
    ordered = xr.Dataset({name: every[name] for name in log.data_vars}, attrs=log.attrs)
    coords = {name: variables[name] for name in log.coords if name in variables}
    return ordered.assign_coords(rest.coords).assign_coords(coords)


def with_all_variables(logs: list[xr.Dataset], dim: str) -> list[xr.Dataset]:
    """Add as padding the ragged variables that only other logs have."""
    examples = {
        n: v.variable for log in logs for n, v in log.data_vars.items() if is_ragged(v.variable)
    }

    def blank(like: xr.Variable) -> xr.Variable:
        sizes = {name: size for name, size in like.sizes.items() if name != dim}
        fill = _fill(like.dtype, None)
        padding = RaggedArray(constant(fill, tuple(sizes.values()), fill.dtype))
        return xr.Variable(tuple(sizes), padding, like.attrs)

    return [
        log.assign({name: blank(like) for name, like in examples.items() if name not in log})
        for log in logs
    ]


def _lies_along_runs(variable: xr.Variable) -> bool:
    within = set(RAGGED[:2]) & set(variable.dims)
    return is_ragged(variable) or (bool(within) and "run" in variable.dims and variable.size > 0)


def _fill(dtype: np.dtype[Any], stated: Any) -> Any:
    """Return the padding that xarray would use, in the dtype that holds it."""
    options = {} if stated is None else {"fill_value": stated}
    return xr.Variable("x", np.zeros(1, dtype)).shift(x=1, **options).values.reshape(())
