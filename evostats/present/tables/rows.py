"""The labels before each row, and the sections into which the rows fall."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd
import xarray as xr

from evostats.log.names import listing
from evostats.present.tables.sheet import Cell
from evostats.present.wording import format_label, slice_name
from evostats.samples.functions import dimensions_of, labels_problems

# The labels of one row, by their dimension.
Row = Mapping[Hashable, Any]


def labels_of(index: "pd.Index[Any]") -> list[dict[Hashable, Any]]:
    """List each row's labels."""
    if index.names == [None]:
        return [{} for _ in index]
    rows = index if index.nlevels > 1 else [(label,) for label in index]
    return [dict(zip(index.names, labels, strict=True)) for labels in rows]


def with_split_label(result: xr.Dataset, split: str | None) -> xr.Dataset:
    """Read the problems' dimensions from their names, where they are asked for and no label."""
    if split != "dimension" or split in result.coords or "problem" not in result.dims:
        return result
    sizes = dimensions_of(result)
    return result if sizes is None else result.assign_coords(dimension=sizes)


def sections_of(
    rows: Sequence[Row], result: xr.Dataset, split: str | None, dims: Sequence[Hashable] = ()
) -> dict[str, list[int]]:
    """Sort rows under titles: by their labels along ``dims``, and by their level of ``split``."""
    titled = [{dim: row[dim] for dim in dims} for row in rows]
    if split is not None:
        for title, level in zip(titled, _levels(rows, result, split), strict=True):
            title[split] = level
    sections: dict[str, list[int]] = {}
    for position, title in enumerate(titled):
        sections.setdefault(slice_name(title), []).append(position)
    return sections


def _levels(rows: Sequence[Row], result: xr.Dataset, split: str) -> list[Any]:
    dims = list(rows[0]) if rows else []
    if split in dims:
        return [row[split] for row in rows]
    if split in result.coords and result[split].size == 1:
        return [result[split].item()] * len(rows)
    if "problem" in dims and labels_problems(result, split):
        problems, levels = (result[name].values.tolist() for name in ("problem", split))
        level_of = dict(zip(problems, levels, strict=True))
        return [level_of[row["problem"]] for row in rows]
    labels = [name for name in result.coords if labels_problems(result, str(name))]
    choices = [*dims, *(labels if "problem" in dims else [])]
    raise ValueError(
        f"split={split!r} does not divide this table's rows, which have "
        f"{listing(choices) or 'no labels'}. Label the log's problems with "
        f'log.assign_coords({split}=("problem", [...])), and pass split= to a test over them too.'
    )


def stub_cells(rows: Sequence[Row], dims: Sequence[Hashable]) -> list[list[Cell]]:
    """Spell the rows' labels, leaving out an outer one that repeats the row above."""
    always = len(dims) - (2 if list(dims[-1:]) == ["b"] else 1)
    cells = []
    above: list[Any] = []
    for row in rows:
        labels = [row[dim] for dim in dims]
        repeated = [i < always and labels[: i + 1] == above[: i + 1] for i in range(len(dims))]
        cells.append(
            [Cell("" if r else format_label(x)) for x, r in zip(labels, repeated, strict=True)]
        )
        above = labels
    return cells
