"""The lineage of one record, checked against the record before."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evostats.log.births import as_ids, as_operators, as_parents, require_whole_lineage
from evostats.log.lineage import NO_PARENT


class Descent(NamedTuple):
    """A record's ids, and a row of parents and perhaps an operator for each."""

    ids: Any
    parents: Any = None
    operator: Any = None


def descent_and_extras(
    ids: Any, parents: Any, operator: Any, extras: dict[str, Any]
) -> tuple[Descent | None, dict[str, Any]]:
    """Sort a record's keywords. Without ids, an operator is a variable like any other."""
    if ids is not None:
        return Descent(ids, parents, operator), extras
    require_whole_lineage(ids, parents, None)
    return None, extras if operator is None else extras | {"operator": operator}


def checked(given: Descent, size: int, before: Descent | None) -> Descent:
    """Copy a lineage into arrays. A survivor gets the parents and the operator of its birth."""
    ids = as_ids("ids", given.ids)
    if ids.shape != (size,):
        raise ValueError(f"ids needs one id for each of the {size} fitness values.")
    is_text = ids.dtype.kind == "U"
    ids, none = (ids, "") if is_text else (ids.astype(float), float(NO_PARENT))
    parents = as_parents([None] * size if given.parents is None else given.parents, size)
    if is_text and parents.dtype.kind != "U" and (parents == NO_PARENT).all():
        parents = np.full(parents.shape, "")
    kinds = {ids.dtype.kind, (ids if before is None else before.ids).dtype.kind}
    if len(kinds) > 1 or is_text != (parents.dtype.kind == "U"):
        raise ValueError("The ids and parents of a run must be all numbers, or all text.")
    parents = parents if is_text else np.nan_to_num(parents.astype(float), nan=NO_PARENT)
    operator = None if given.operator is None else as_operators(given.operator, size)
    if before is None:
        return Descent(ids, parents, operator)
    width = max(parents.shape[1], before.parents.shape[1])
    parents, earlier = (_widened(rows, width, none) for rows in (parents, before.parents))
    distinct, first = np.unique(before.ids, return_index=True)
    places = distinct.searchsorted(ids).clip(max=len(distinct) - 1)
    survived, birth = distinct[places] == ids, first[places]
    unnamed = ((parents == none) | (parents == ids[:, None])).all(axis=1)
    differs = ((parents != earlier[birth]) & ~pd.isna(earlier[birth])).any(axis=1)
    if (twice := survived & differs & ~unnamed).any():
        raise ValueError(
            f"The id {np.asarray(given.ids)[twice][0]} was recorded before with other parents. "
            "Give each birth of a run a new id, and let a survivor keep its id and its parents."
        )
    if given.parents is None:  # unknown, which is not the same as none
        parents[:, 0] = "?" if is_text else np.nan
    parents = np.where(survived[:, None], earlier[birth], parents)
    if operator is not None and before.operator is not None:
        operator = np.where(survived, before.operator[birth], operator)
    return Descent(ids, parents, operator)


def _widened(rows: NDArray[Any], width: int, none: Any) -> NDArray[Any]:
    return np.hstack([rows, np.full((len(rows), width - rows.shape[1]), none)])


def columns_of(descent: Descent) -> dict[str, NDArray[Any]]:
    """Name a checked lineage as a log does."""
    columns = {"individual_id": descent.ids, "parent_id": descent.parents}
    return columns if descent.operator is None else columns | {"operator": descent.operator}
