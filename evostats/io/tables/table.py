"""A table that knows where each row came from, so that an error can point at it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evostats.io.tables.numbers import MISSING, Notation, parse, text_array


@dataclass(frozen=True)
class Table:
    """Rows under unique text headers. ``locate`` takes a value of the frame's index."""

    frame: pd.DataFrame
    name: str
    locate: Callable[[int], str]
    notation: Notation

    def where(self, row: int | np.integer[Any]) -> str:
        """Name the file and line of the row at a position."""
        return self.locate(self.frame.index[int(row)])

    def refuse(self, row: int | np.integer[Any], column: str, why: str) -> NoReturn:
        """Raise an error about one cell."""
        cell = self.frame[column].iloc[int(row)]
        shown = "an empty cell" if pd.isna(cell) is True else repr(str(cell)[:60])
        raise ValueError(f"{self.where(row)}, column {column!r}: {shown} {why}")

    def numbers(self, column: str) -> NDArray[Any]:
        """Return a column as numbers, or name the first cell that is none."""
        cells = self.frame[column]
        if cells.dtype.kind in "biuf":
            if isinstance(cells.dtype, np.dtype):
                return cells.to_numpy()
            return cells.to_numpy(float, na_value=np.nan)
        if pd.api.types.infer_dtype(cells) == "boolean":
            return cells.astype("boolean").to_numpy(float, na_value=np.nan)
        codes, distinct = pd.factorize(cells.map(str, "ignore") if cells.dtype == object else cells)
        parsed = parse(text_array(distinct), self.notation)
        if parsed.wrong.any():
            first = int(parsed.wrong.argmax())
            self.refuse(
                np.argmax(codes == first),
                column,
                "is not a number. Correct it or, if it stands for no value, pass "
                f"missing=[{str(distinct[first])[:60]!r}].",
            )
        if parsed.ambiguous.any():
            self.refuse(
                np.argmax(codes == parsed.ambiguous.argmax()),
                column,
                'may have decimals or thousands. Pass decimal="." or decimal=",".',
            )
        return np.append(parsed.values, np.nan)[codes]

    def is_numeric(self, column: str) -> bool:
        """Tell whether a column is meant to hold numbers, even if some of its cells do not."""
        cells = self.frame[column]
        if cells.dtype.kind != "O":
            return cells.dtype.kind in "iuf"
        sample = [str(cell) for cell in cells.iloc[:200].dropna()]
        filled = [cell for cell in sample if cell.casefold() not in MISSING]
        return 2 * sum(cell.lstrip("+-.([")[:1].isdigit() for cell in filled) >= len(filled)
