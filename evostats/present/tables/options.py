"""What the user asks of a printed table."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from evostats.log.names import require_choice
from evostats.present.tables.numbers import Notation

Cells: TypeAlias = Literal["mean_std", "median_iqr", "mean", "median"]


@dataclass(frozen=True)
class Options:
    """The options of :func:`~evostats.table` that shape its cells and sections."""

    cells: Cells | None = None
    notation: Notation = "auto"
    digits: int | None = None
    split: str | None = None

    def __post_init__(self) -> None:
        """Refuse what is no choice."""
        require_choice("cells", self.cells, (None, *get_args(Cells)))
        require_choice("notation", self.notation, get_args(Notation))
        least = 0 if self.notation == "fixed" else 1
        if self.digits is not None and self.digits not in range(least, 18):
            raise ValueError(
                f"digits must be a whole number from {least} to 17, got {self.digits!r}."
            )
