"""A table as it is printed: headings, rounded cells, bold, marks and totals, in no markup yet."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from evostats.present.tex import Tex


@dataclass(frozen=True)
class Cell:
    """A value or a label, which may be bold, and after it its spread and its mark."""

    text: str = ""
    bold: bool = False
    spread: str = ""
    mark: str = ""


@dataclass(frozen=True)
class Section:
    """Rows under a common title, such as those of one dimension, and their totals."""

    title: str
    rows: list[list[Cell]]
    totals: list[list[Cell]] = field(default_factory=list)


@dataclass(frozen=True)
class Sheet:
    """Sections of rows, in which the first ``stubs`` cells are labels.

    Attributes
    ----------
    statistics : str
        Numbers that belong to no one row. They open the note, even a user's own.
    tex : mapping
        All text is plain, but for these characters, each of which stands for a piece of TeX.
    """

    header: list[str]
    sections: list[Section]
    stubs: int
    caption: str = ""
    note: str = ""
    statistics: str = ""
    tex: Mapping[str, Tex] = field(default_factory=dict)

    def lines(self) -> Iterator[list[Cell]]:
        """Yield every row, and every row of totals."""
        for section in self.sections:
            yield from (*section.rows, *section.totals)

    @property
    def footnote(self) -> str:
        """All that stands under the table."""
        return " ".join(filter(None, [self.statistics, self.note]))
