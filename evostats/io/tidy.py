"""From a log to its tidy table."""

import functools
import operator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from evostats.log.alive import alive
from evostats.log.lineage import lineage_names
from evostats.log.names import AXES, Log, as_dataset
from evostats.ragged.array import is_ragged
from evostats.ragged.marked import at_marks


def to_dataframe(log: Log) -> pd.DataFrame:
    """Return the tidy table: one row per individual, generation or run, without padding.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, a measure or a result.

    Returns
    -------
    DataFrame
        A column for each dimension, variable and label. Genes become ``gene_0``, ``gene_1``, ...,
        objectives ``fitness_0``, ... and parents ``parent_id_0``, ..., which `from_dataframe`
        reads back.

    Examples
    --------
    >>> import evostats
    >>> evostats.io.to_dataframe(evostats.from_arrays([[5, 2], [4]], sense="min"))
       run  generation  fitness
    0    0           0      5.0
    1    0           1      2.0
    2    1           0      4.0
    """
    aside = ["target_genome", "objective_sense", "last_generation"]
    log = as_dataset(log).drop_vars(aside, errors="ignore")
    tails = {"gene": "genome", "objective": "fitness", "parent": "parent_id"}
    parts = [dim for dim, name in tails.items() if name in log]
    held = (log.variables[name] for name in (*log.data_vars, *lineage_names(log)))
    order = dict.fromkeys(dim for variable in held for dim in variable.dims)
    dims = [dim for dim in order if dim not in (*parts, *AXES)] + [a for a in AXES if a in order]
    sizes = {dim: log.sizes[dim] for dim in dims}
    exists = _exists(log) if set(AXES) & set(dims) else xr.Variable((), True)
    exists = exists.any([dim for dim in exists.dims if dim not in dims])
    mask = exists.set_dims(sizes).compute().data
    table: dict[Any, Any] = {}
    for name in dict.fromkeys((*dims, *log.coords, *log.data_vars)):
        variable = log[name].variable.to_base_variable()
        tail = [dim for dim in variable.dims if dim not in dims]
        if name in ("alive", *parts) or len(tail) > 1 or not set(tail) <= set(parts):
            continue
        if tail and name in log.coords and name != "parent_id":
            continue
        # pandas converts text cell by cell, so labels are converted before they are repeated.
        is_label = variable.dtype.kind in "UO" and not (tail or is_ragged(variable))
        labels = _labels(variable) if is_label else None
        if labels is not None:
            variable = variable.copy(data=np.arange(variable.size).reshape(variable.shape))
        values = variable.compute().set_dims(sizes | {dim: log.sizes[dim] for dim in tail}).data
        values = at_marks(mask, values)
        if labels is not None:
            table[name] = pd.Series(labels.array.take(values), dtype=labels.dtype, copy=False)
        elif tail:
            stem = "gene" if name == "genome" else name
            table |= {f"{stem}_{k}": column for k, column in enumerate(values.T)}
        else:
            table[name] = values
    return pd.DataFrame(table, copy=False)


def _labels(variable: xr.Variable) -> pd.Series:
    """Return text as pandas' text, and other labels as they are: pandas would make NaN of None."""
    labels = variable.values.ravel()
    is_text = pd.api.types.infer_dtype(labels, skipna=False) == "string"
    return pd.Series(labels, dtype=None if is_text else object)


def _exists(log: xr.Dataset) -> xr.Variable:
    """Tell where there is a row: anyone alive, or without a mask, any value beside the fitness."""
    if "alive" in log or "fitness" not in log:
        return alive(log)
    shape = set(log["fitness"].dims) - {"objective"}
    floats = (v for v in log.data_vars.values() if v.dtype.kind == "f" and set(v.dims) == shape)
    return functools.reduce(operator.or_, (v.variable.notnull() for v in floats), alive(log))
