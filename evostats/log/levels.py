"""The levels of a log's factors, remembered through selections so that groups keep their looks."""

from typing import Any

import pandas as pd
import xarray as xr

_LEVELS = "evostats_levels"
_MOST_LEVELS = 1000
_NO_FACTORS = ("run", "generation", "individual", "gene", "budget", "target", "seed")


def remember_levels(log: xr.Dataset) -> None:
    """Note each factor's labels in its ``encoding``, which selections keep and files do not."""
    for name in log.xindexes:
        variable = log.variables[name]
        if str(name) not in _NO_FACTORS and variable.size <= _MOST_LEVELS:
            variable.encoding = {**variable.encoding, _LEVELS: tuple(_known(variable))}


def levels_of(log: xr.Dataset | xr.DataArray) -> list[list[Any]]:
    """List the labels that each factor had before any selection, and then labels along ``run``."""
    coords = {name: x for name, x in log.coords.variables.items() if name not in _NO_FACTORS}
    factors = [x for name, x in coords.items() if name in log.dims or _LEVELS in x.encoding]
    along_run = [x for x in coords.values() if x.dims == ("run",) and x.dtype.kind in "UO"]
    return [_known(variable) for variable in (*factors, *along_run)]


def _known(variable: xr.Variable) -> list[Any]:
    labels = pd.unique(variable.values.ravel()).tolist()
    earlier = variable.encoding.get(_LEVELS, ())
    return list(earlier) if set(labels) <= set(earlier) else labels
