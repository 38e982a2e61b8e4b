"""What a report consists of, before anything is drawn."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from evostats.log.names import Log


@dataclass(frozen=True)
class Text:
    """Plain text, a paragraph to a line. ``style`` is its class in the page."""

    text: str
    style: str = ""


@dataclass(frozen=True)
class Table:
    """A result to tabulate, and the name of its files. A long one that ``folds`` starts closed."""

    name: str
    result: Log
    caption: str | None = None
    folds: bool = True


@dataclass(frozen=True)
class Figure:
    """A call that draws on the figure it gets as ``ax``, and the name of its file.

    ``remark`` goes after the figure's own caption. ``in_memory`` marks one that reads no file, so
    that another process may draw it.
    """

    name: str
    draw: Callable[..., Any]
    remark: str = ""
    in_memory: bool = False


Part: TypeAlias = Text | Table | Figure


@dataclass(frozen=True)
class Section:
    """Parts under a heading."""

    title: str
    parts: list[Part] = field(default_factory=list)
