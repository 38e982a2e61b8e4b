"""Checking and copying the ids, parents and operators that a user gives."""

import itertools
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.log.lineage import NO_PARENT
from evostats.ragged.array import as_array, is_ragged
from evostats.ragged.building import scattered
from evostats.ragged.walk import filled

_LARGEST_ID = 2**53  # Padding makes floats of ids, which hold whole numbers up to here.


def require_whole_lineage(ids: Any, parents: Any, operator: Any) -> None:
    """Refuse parents or operators that belong to nobody."""
    if ids is None and (parents is not None or operator is not None):
        raise ValueError("parents= and operator= describe individuals, so they need ids= too.")


def as_ids(name: str, ids: Any, least: int = 0) -> NDArray[Any]:
    """Copy ids, as whole numbers or as text."""
    values = np.array(ids)
    if values.dtype == object:  # such as UUIDs, or numbers that are too long
        values = values.astype(str)
    if values.dtype.kind == "U":
        return values
    known = values[~np.isnan(values)] if values.dtype.kind == "f" and least < 0 else values
    is_whole = values.dtype.kind in "iu" or (values.dtype.kind == "f" and (known % 1 == 0).all())
    if not is_whole or (known.size and (known.min() < least or known.max() > _LARGEST_ID)):
        raise ValueError(
            f"{name} must be text, or whole numbers from {least} to 2**53, but got "
            f"{values.ravel()[:5].tolist()}. Count the births, as with itertools.count()."
        )
    return values


def as_parents(parents: Any, size: int) -> NDArray[Any]:
    """Copy the parents of so many individuals into a row each, which ends in -1, or "" for text.

    An individual has a list of parents, one parent, or None.
    """
    if not np.iterable(parents) or isinstance(parents, str) or len(parents) != size:  # type: ignore[arg-type]
        raise ValueError(
            f"parents needs a list of ids for each of the {size} individuals, as in "
            "[[], [0], [0, 1]] for a founder, a mutant and the child of a crossover."
        )
    if isinstance(parents, np.ndarray) and parents.dtype != object and parents.size:
        return as_ids("parents", parents.reshape(size, -1), NO_PARENT)
    lists = [_listed(own) for own in parents]
    counts = np.array([len(own) for own in lists])
    flat = as_ids("parents", list(itertools.chain(*lists)) or np.empty(0, int), NO_PARENT)
    rows = np.full((size, counts.max(initial=1)), "" if flat.dtype.kind == "U" else NO_PARENT)
    rows = rows.astype(np.result_type(rows, flat))
    rows[np.arange(rows.shape[1]) < counts[:, None]] = flat
    return rows


def _listed(parents: Any) -> list[Any]:
    several = parents if np.iterable(parents) and not isinstance(parents, str) else [parents]
    return [one for one in several if one is not None and one != NO_PARENT and one != ""]


def as_operators(operator: Any, size: int) -> NDArray[np.str_]:
    """Copy a name for each individual, or one for all. A founder's may be None."""
    names = np.asarray(operator)
    if names.dtype.kind != "U":
        names = np.where(np.equal(names, np.array(None)), "", names.astype(str))
    if names.shape not in ((), (size,)):
        raise ValueError(f"operator needs one name, or one for each of the {size} individuals.")
    return np.array(np.broadcast_to(names, size))


def lineage_variables(
    present: xr.Variable, ids: Any, parents: Any, operator: Any
) -> dict[str, xr.Variable]:
    """Lay out arrays or nested lists that have an entry for each individual that is present."""
    require_whole_lineage(ids, parents, operator)
    if ids is None:
        return {}
    mask = present.values
    size = int(mask.sum())
    if parents is None:
        raise ValueError("ids= needs parents= too, with [] or -1 for each founder.")
    columns = {
        "individual_id": as_ids("ids", _entries("ids", ids, mask)),
        "parent_id": as_parents(_entries("parents", parents, mask), size),
    }
    if columns["individual_id"].ndim > 1:
        raise ValueError("ids needs one id for each fitness value.")
    if operator is not None:
        names = operator if isinstance(operator, str) else _entries("operator", operator, mask)
        columns["operator"] = as_operators(names, size)
    variables = {}
    for name, column in columns.items():
        shape = mask.shape + column.shape[1:]
        if size < mask.size:
            fill = "" if column.dtype.kind == "U" else np.nan
            column = column.astype(np.result_type(column, np.array(fill)))
            part = scattered(column, mask.nonzero(), mask.shape, fill)
            column = as_array(part) if is_ragged(present) else filled(part)
        dims = (*present.dims, "parent")[: len(shape)]
        variables[name] = xr.Variable(dims, column.reshape(shape))
    return variables


def _entries(name: str, nested: Any, mask: NDArray[np.bool_]) -> Any:
    """List the entries of all individuals in order, and refuse any that do not match them."""
    if isinstance(nested, np.ndarray) and nested.shape[: mask.ndim] == mask.shape:
        return nested.reshape(mask.size, *nested.shape[mask.ndim :]) if mask.all() else nested[mask]
    count = np.flatnonzero(mask.reshape(len(mask), -1).any(axis=1)).max(initial=-1) + 1
    most = len(mask) if mask.ndim > 1 else count
    if not hasattr(nested, "__len__") or not count <= len(nested) <= most:
        raise ValueError(f"{name} needs an entry for each fitness value, nested as fitness is.")
    if mask.ndim == 1:
        return list(nested)
    parts = (_entries(name, part, own) for part, own in zip(nested, mask, strict=False))
    return list(itertools.chain.from_iterable(parts))
