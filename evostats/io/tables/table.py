"""A table that knows where its rows and columns came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NoReturn, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evostats.io.tables.numbers import MISSING, Notation, parse, text_array
from evostats.io.tables.questions import Answer, answer, ask
from evostats.io.tables.vocabulary import dimension_of, role_of

# The log's name for each role, and the columns that play it.
Roles: TypeAlias = Mapping[str, list[str]]
# Where a column came from that the file does not have as such. "cells" are the values of a wide
# table or an array, and an "enclosing record" holds the list from which the rows came.
Origin: TypeAlias = Literal[
    "path", "headers", "keys", "order", "blank lines", "cells", "enclosing record", "constraints"
]

_MOST_MARKERS = 5


@dataclass(frozen=True)
class Provenance:
    """The files whose rows were stacked, with each one's number of rows and their lines."""

    names: Sequence[str] = ()
    counts: Sequence[int] = ()
    lines: Sequence[Sequence[int] | None] = ()
    # The lines that were left out as damaged.
    left_out: Sequence[str] = ()

    def where(self, row: int) -> str:
        """Name the file and line of a row."""
        if not self.names:
            return f"Row {row} (from 0)"
        file = int(self.files(np.array(row)))
        row, lines = row - sum(self.counts[:file]), self.lines[file]
        place = f"row {row + 1}" if lines is None else f"line {lines[row]}"
        return f"{self.names[file]}, {place}"

    def files(self, rows: NDArray[Any]) -> NDArray[np.intp]:
        """Return the file of each of these rows."""
        return np.searchsorted(np.cumsum(self.counts), rows, side="right")

    def blocks(self) -> NDArray[np.intp] | None:
        """Number each file's blocks, where blank lines or comments part some rows from others."""
        numbers = []
        for lines in self.lines:
            if lines is None:
                return None
            steps = np.diff(lines)
            # On Windows, Python's csv module leaves a blank line after every row.
            numbers.append(np.append(0, np.cumsum(steps > steps.min(initial=2))))
        return np.concatenate(numbers) if any(one[-1] for one in numbers) else None


@dataclass(frozen=True)
class Table:
    """Rows under unique text headers, and what is settled about them so far.

    The frame's index holds each row's position in the provenance.
    """

    frame: pd.DataFrame
    name: str
    notation: Notation = field(default_factory=Notation)
    provenance: Provenance = field(default_factory=Provenance)
    has_header: bool = True
    roles: Roles = field(default_factory=dict)
    origins: Mapping[str, Origin] = field(default_factory=dict)
    # Whether each row sums up several runs.
    is_summary: bool = False
    # Whether the rows came out of lists, and which other lists were left out.
    is_unfolded: bool = False
    left_out: tuple[str, ...] = ()
    # What comments, titles and settings say, under the position from which on it holds.
    notes: pd.DataFrame = field(default_factory=pd.DataFrame)

    def unused(self) -> list[str]:
        """List the columns without a role."""
        used = {name for names in self.roles.values() for name in names}
        return [name for name in self.frame.columns.tolist() if name not in used]

    def has(self, *roles: str) -> bool:
        """Tell whether any of these roles has a column."""
        return any(self.roles.get(role) for role in roles)

    def origin(self, role: str) -> Origin | None:
        """Return where a role's values came from, or None for a column of the file."""
        return self.origins.get(self.roles[role][0]) if self.has(role) else None

    def with_roles(self, roles: Roles) -> Self:
        """Give columns further roles."""
        return replace(self, roles={**self.roles, **roles})

    def with_column(self, role: str, values: Any, origin: Origin) -> Self:
        """Add a column that is named after its role. One of that name makes way for it."""
        frame, aside = self.frame.copy(deep=False), role
        while aside in frame:
            aside += "_column"
        if aside != role:
            frame = frame.rename(columns={role: aside})
        frame[role] = values
        roles = {r: [aside if n == role else n for n in names] for r, names in self.roles.items()}
        origins = {aside if name == role else name: one for name, one in self.origins.items()}
        return replace(
            self, frame=frame, roles=roles | {role: [role]}, origins=origins | {role: origin}
        )

    def files(self) -> NDArray[np.intp]:
        """Return the file of each row."""
        return self.provenance.files(self.frame.index.to_numpy())

    def where(self, row: int | np.integer[Any]) -> str:
        """Name the file and line of the row at a position."""
        return self.provenance.where(self.frame.index[int(row)])

    def refuse(
        self, row: int | np.integer[Any], column: str, why: str, *answers: Answer
    ) -> NoReturn:
        """Raise an error about one cell."""
        cell = self.frame[column].iloc[int(row)]
        shown = "an empty cell" if pd.isna(cell) is True else repr(str(cell)[:60])
        ask(f"{self.where(row)}, column {column!r}: {shown} {why}", *answers)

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
            rows = np.flatnonzero(np.append(parsed.wrong, False)[codes])
            texts = [str(text) for text in distinct[parsed.wrong]]
            self._refuse_further_header(column, rows)
            answers = [] if parsed.wrong.all() else self._ways_around(texts, rows)
            remedy = (
                "Put titles in a column"
                if dimension_of(texts)
                else "Correct it, or list it in missing="
            )
            self.refuse(rows[0], column, f"is not a number. {remedy}.", *answers)
        if parsed.ambiguous.any():
            self.refuse(
                np.argmax(codes == parsed.ambiguous.argmax()),
                column,
                "may have decimals or thousands. State the mark with decimal=.",
                answer("the decimal mark is a point", decimal="."),
                answer("the decimal mark is a comma", decimal=","),
            )
        return np.append(parsed.values, np.nan)[codes]

    def _refuse_further_header(self, column: str, rows: NDArray[np.intp]) -> None:
        """Refuse a row of names, below which the columns may stand in another order."""
        headers = set(self.frame.columns.tolist())
        for row in rows[~self.frame[column].iloc[rows].astype(str).duplicated()][:_MOST_MARKERS]:
            names = {c for c in map(str, self.frame.iloc[row]) if c in headers or role_of(c)}
            if len(names) > 1 and str(self.frame[column].iloc[row]) in names:
                why = "is part of a header that differs from the first. Give each table its file."
                self.refuse(row, column, why)

    def _ways_around(self, texts: list[str], rows: NDArray[np.intp]) -> list[Answer]:
        """Offer to take words for missing values, or to skip a tally such as 5/2/3 at the end."""
        if len(texts) > _MOST_MARKERS or dimension_of(texts):
            return []
        # A spreadsheet's #DIV/0! holds no value, but "4*" does.
        if all(text.startswith("#") or not any(map(str.isdigit, text)) for text in texts):
            return [answer("it stands for no value", missing=texts)]
        labels = self.frame.iloc[rows, 0].tolist()
        at_end = rows[0] >= len(self.frame) - _MOST_MARKERS
        if at_end and all(isinstance(label, str) and not label[-1:].isdigit() for label in labels):
            return [answer("the row sums up the others", skip=labels)]
        return []

    def is_numeric(self, column: str) -> bool:
        """Tell whether a column is meant to hold numbers, even if some of its cells do not."""
        cells = self.frame[column]
        if cells.dtype.kind != "O":
            return cells.dtype.kind in "iuf"
        sample = [str(cell) for cell in cells.iloc[:200].dropna()]
        filled = [cell for cell in sample if cell.casefold() not in MISSING]
        return 2 * sum(cell.lstrip("+-.([")[:1].isdigit() for cell in filled) >= len(filled)
