"""Keeping a part of a log: some of its variables, and some labels of its dimensions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from evostats.log.names import listing

# The other variables cannot be understood without these.
_COMPANIONS = {"fitness": ["violation", "std_fitness", "n_runs"], "genome": ["target_genome"]}


def _is_several(wanted: Any) -> bool:
    return np.iterable(wanted) and not isinstance(wanted, str | tuple)


def matching(labels: Iterable[Any], wanted: Any, dim: str) -> list[int]:
    """Find one label or a list of them, also by their text, as the command line gives them."""
    available = [label.item() if isinstance(label, np.generic) else label for label in labels]
    positions = []
    for one in wanted if _is_several(wanted) else [wanted]:
        found = [k for k, label in enumerate(available) if one == label or str(one) == str(label)]
        if not found:
            raise ValueError(f"There is no {dim} {one!r} to select, only {listing(available)}.")
        positions += found
    return positions


def part_of(log: xr.Dataset, variables: Sequence[str], select: Mapping[str, Any]) -> xr.Dataset:
    """Select labels as ``log.sel`` does, and keep the named variables with their mask."""
    if unknown := [name for name in variables if name not in log.variables]:
        raise ValueError(f"There is no variable {unknown[0]!r}, only {listing(log.data_vars)}.")
    if variables:
        kept = {"alive", *variables, *(c for name in variables for c in _COMPANIONS.get(name, ()))}
        log = log.drop_vars([name for name in log.data_vars if name not in kept])
    for dim, wanted in select.items():
        if dim not in log.dims and dim in log.coords and log[dim].ndim == 1:  # a label
            positions = matching(log[dim].values, wanted, dim)
            log = log.isel({log[dim].dims[0]: positions})
            continue
        if dim not in log.dims:
            raise ValueError(f"There is no dimension {dim!r} to select, only {listing(log.dims)}.")
        positions = matching(log[dim].values, wanted, dim)
        log = log.isel({dim: positions if _is_several(wanted) else positions[0]})
    return log
