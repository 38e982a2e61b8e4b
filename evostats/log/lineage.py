"""Who descends from whom: ``individual_id``, ``parent_id`` and ``operator``.

They are coordinates, so that selections keep them and arithmetic leaves them alone.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from evostats.log.names import factors, require

NO_PARENT = -1
NAMES = ("individual_id", "parent_id", "operator")
_NAMES_AT_ONCE = 2**16


class Lineage(NamedTuple):
    """A log's ids, its parents' ids along ``parent``, and its operators where it has them."""

    ids: xr.Variable
    parents: xr.Variable
    operators: xr.Variable | None


def has_lineage(log: xr.Dataset) -> bool:
    """Tell whether a log has ids and parents for the generations of its runs."""
    named = {"individual_id", "parent_id"} <= {*log.variables}
    return named and "generation" in log.variables["individual_id"].dims


def lineage_of(log: xr.Dataset, purpose: str) -> Lineage:
    """Find the lineage, or say how to supply it."""
    parents, ids = (require(log, name, purpose) for name in ("parent_id", "individual_id"))
    if "generation" not in ids.dims:
        raise ValueError(
            f"{purpose} follows individuals through the generations, but this log has only one. "
            "Call it on the whole log, and select the generation from the result."
        )
    if "parent" not in parents.dims:
        parents = parents.set_dims((*parents.dims, "parent"))
    if not {"generation", "individual"} & {*ids.dims} <= {*parents.dims}:
        raise ValueError(
            f"{purpose} needs parents for each individual, but 'parent_id' has the dimensions "
            f"{parents.dims}, and 'individual_id' has {ids.dims}."
        )
    _require_own_parents(log, parents)
    return Lineage(ids, parents, log.variables["operator"] if _has_operators(log) else None)


def _require_own_parents(log: xr.Dataset, parents: xr.Variable) -> None:
    """Refuse the parents of one log, which a plain concat has spread over several."""
    held = [log.variables[name] for name in ("fitness", "genome", "alive") if name in log]
    for dim in ("run", *factors(log)):
        if dim not in parents.dims and any(each.sizes.get(dim, 1) > 1 for each in held):
            raise ValueError(
                f"The individuals differ along {dim!r}, but 'parent_id' does not, so it may belong "
                "to only one of the joined logs. Join them with evostats.combine."
            )


def _has_operators(log: xr.Dataset) -> bool:
    """Tell the operators of births from a factor, or a label of runs, that has their name."""
    return "operator" in log.variables and "generation" in log.variables["operator"].dims


def lineage_names(log: xr.Dataset) -> list[str]:
    """List the variables that make up a log's lineage."""
    if "parent_id" not in log.variables or "individual_id" not in log.variables:
        return []
    names = list(NAMES if _has_operators(log) else NAMES[:2])
    has_dropped = "dropped" in log.variables and "individual" in log.variables["dropped"].dims
    return [*names, "dropped"] if has_dropped else names


def without_lineage(log: xr.Dataset) -> xr.Dataset:
    """Drop the lineage, with the dimension of its parents."""
    names: list[Any] = lineage_names(log)
    return log.drop_vars([*names, "parent"], errors="ignore") if names else log


def numbered_names(operators: NDArray[Any]) -> tuple[list[str], NDArray[Any]]:
    """List the distinct operators as text, and give each one's place in it. A missing one is ""."""
    flat, places = operators.reshape(-1), dict[str, int]()
    codes = np.empty(len(flat), np.int32)
    # In pieces, since pandas makes an object of each name.
    for start in range(0, len(flat), _NAMES_AT_ONCE):
        found, labels = pd.factorize(flat[start : start + _NAMES_AT_ONCE], use_na_sentinel=False)
        texts = map(_as_name, labels.tolist())
        numbers = np.array([places.setdefault(text, len(places)) for text in texts])
        codes[start : start + len(found)] = numbers[found]
    return list(places), codes.astype(np.min_scalar_type(len(places))).reshape(operators.shape)


def _as_name(label: Any) -> str:
    if pd.isna(label):
        return ""
    return f"{label:.12g}" if isinstance(label, float) else str(label)
