"""The bridge between labelled variables and kernels over rows.

It keeps Dask arrays lazy, and hands a kernel only each run's own part of a ragged array.
"""

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array, map_blocks
from evostats.log.marks import MEASURED, mark_in_place, marked
from evostats.log.names import RAGGED
from evostats.log.roles import is_known_quantity
from evostats.ragged.array import as_array, is_ragged, part_of
from evostats.ragged.functions import if_nan
from evostats.ragged.walk import map_rows
from evostats.results.records import as_result

Dims: TypeAlias = tuple[str, ...]


def over_rows(
    function: Callable[..., Any],
    inputs: Sequence[tuple[xr.Variable, Dims]],
    outputs: Sequence[Mapping[str, int]] = ({},),
    *,
    dtype: Any = float,
    effort: float = 1,
) -> list[xr.Variable]:
    """Apply a row-wise function along each input's core dimensions, broadcasting all others.

    ``outputs`` gives the core dimensions of each array that the function returns, with sizes.
    Where the first input ends in NaN along generations, individuals or genes, or a mask in False,
    the function may get less of that padding than the log has, and must not depend on how much.
    """
    variables = [_whole_cores(variable, core) for variable, core in inputs]
    cores = [core for _, core in inputs]
    new_sizes = {dim: size for output in outputs for dim, size in output.items()}
    results = xr.apply_ufunc(
        functools.partial(_on_arrays, function, cores, outputs, effort),
        *variables,
        input_core_dims=cores,
        output_core_dims=[list(output) for output in outputs],
        dask="parallelized",
        output_dtypes=[dtype] * len(outputs),
        dask_gufunc_kwargs={"output_sizes": new_sizes, "allow_rechunk": True},
        keep_attrs=False,
    )
    results = list(results) if isinstance(results, tuple) else [results]
    return [result.as_numpy() if _is_per_run(result) else result for result in results]


def _is_per_run(result: xr.Variable) -> bool:
    """Tell a ragged result that has no axis left along which runs differ."""
    return is_ragged(result) and not {"generation", "individual"} & {*result.dims}


def _on_arrays(
    function: Callable[..., Any],
    cores: list[Dims],
    outputs: Sequence[Mapping[str, int]],
    effort: float,
    *arrays: Array,
) -> Any:
    def on_blocks(*blocks: Array) -> tuple[Array, ...]:
        return map_blocks(function, blocks, [len(core) for core in cores], effort=effort)

    if any(map(is_ragged, arrays)):
        inputs = list(zip(map(part_of, arrays), cores, strict=True))
        results = tuple(map(as_array, map_rows(on_blocks, inputs, outputs, _is_padding)))
    else:
        results = on_blocks(*arrays)
    return results if len(results) > 1 else results[0]


def _is_padding(dim: Hashable, last: list[Array]) -> bool:
    masked = any(values.dtype == bool and not values.any() for values in last[1:])
    return dim in RAGGED and (masked or if_nan(dim, last))


def _whole_cores(variable: xr.Variable, core: Dims) -> xr.Variable:
    if variable.chunks is None or all(len(variable.chunksizes[dim]) == 1 for dim in core):
        return variable
    chunks: dict[Any, Any] = {dim: -1 if dim in core else "auto" for dim in variable.dims}
    return variable.chunk(chunks)


def spanning(variable: xr.Variable, sizes: Mapping[Any, int]) -> xr.Variable:
    """Broadcast a variable so that it has at least these dimensions."""
    missing = {dim: size for dim, size in sizes.items() if dim not in variable.dims}
    return variable.set_dims({**missing, **variable.sizes}) if missing else variable


def floats(values: Array) -> Array:
    """Return the values in a type that holds NaN and that the kernels take."""
    return values if values.dtype in (np.float32, np.float64) else values.astype(float)


def coordinates(log: xr.Dataset, dims: Sequence[Hashable]) -> xr.Dataset:
    """Return the log's coordinates that lie along these dimensions alone, and its clock."""
    inside = set(dims)
    return log.drop_vars(
        [
            name
            for name, variable in log.variables.items()
            if name in log.data_vars
            or not inside.issuperset(variable.dims)
            or variable.attrs.get("record", "clock") != "clock"
        ]
    ).drop_attrs(deep=False)


def labelled_set(
    log: xr.Dataset, variables: Mapping[str, xr.Variable], records: Mapping[str, Any], **coords: Any
) -> xr.Dataset:
    """Give results the log's coordinates and its order of dimensions, and record their making."""
    result = _with_labels(log, _in_order(log, variables), records, coords)
    return marked(result, variables, witness=False)


def labelled(
    log: xr.Dataset, values: xr.Variable, name: str, attrs: Mapping[str, Any] = {}, **coords: Any
) -> xr.DataArray:
    """Name one result, and give it the log's coordinates."""
    values = values.copy(deep=False)
    values.attrs, values.encoding = {**attrs, MEASURED: name}, {}
    if "sense" in attrs and is_known_quantity(name):
        values.attrs.setdefault("quantity", name)
    # Marked before it has labels, since adding a witness afterwards would align them all again.
    own = xr.Dataset({name: _in_order(log, {name: values})[name]})
    witnesses = mark_in_place(own, [name])
    return _with_labels(log, {name: own.variables[name]}, {}, coords | witnesses)[name]


def _with_labels(
    log: xr.Dataset,
    variables: Mapping[str, xr.Variable],
    records: Mapping[str, Any],
    coords: Mapping[str, Any],
) -> xr.Dataset:
    dims = {dim for variable in variables.values() for dim in variable.dims}
    kept = coordinates(log, [dim for dim in dims if dim not in coords])
    return as_result(kept, variables, coords, records)


def _in_order(log: xr.Dataset, variables: Mapping[str, xr.Variable]) -> dict[str, xr.Variable]:
    """Put the log's dimensions first, in its order."""
    dims = list(dict.fromkeys(dim for variable in variables.values() for dim in variable.dims))
    widest = max(log.variables.values(), key=lambda variable: variable.ndim).dims
    order = [dim for dim in widest if dim in dims] + [dim for dim in dims if dim not in widest]
    return {name: v.transpose(*[d for d in order if d in v.dims]) for name, v in variables.items()}
