"""The cells of a table that has a column for each group."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evostats.kernels.blocks import Array
from evostats.present.tables.bold import beaten_rows, best_as_printed, sign_of
from evostats.present.tables.frames import Tabulated
from evostats.present.tables.sheet import Cell


@dataclass(frozen=True)
class Body:
    """The cells as ``[row][group]``, and the losses by which they rank, if they do."""

    cells: list[list[Cell]]
    notes: list[str]
    caption: str = ""
    losses: Array | None = None
    ranked: str = ""


def grid(table: Tabulated, name: Hashable) -> Any:
    """Return a column as ``(row, group)``."""
    return table.frame[name].to_numpy()[table.rivals]


def with_bold(table: Tabulated, name: str, cells: list[list[Cell]]) -> list[list[Cell]]:
    """Set the best of each row in bold, by a column's values."""
    if (sign := sign_of(table, name)) is None:
        return cells
    losses, beaten = sign * grid(table, name).astype(float), beaten_rows(table)[table.rivals]
    rows = []
    for row, own, behind in zip(cells, losses, beaten, strict=True):
        best = best_as_printed(own, [cell.text for cell in row], behind) & np.isfinite(own).any()
        rows.append([replace(cell, bold=bool(x)) for cell, x in zip(row, best, strict=True)])
    return rows


def if_bold(cells: list[list[Cell]], words: str) -> str:
    """Return these words of a legend, where any cell is bold."""
    return words if any(cell.bold for row in cells for cell in row) else ""
