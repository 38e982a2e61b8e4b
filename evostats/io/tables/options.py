"""What the caller said about the files."""

import codecs
import dataclasses
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeAlias, get_args

from evostats.log.names import require_choice
from evostats.log.sense import Sense

Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Rows: TypeAlias = Literal["run", "generation", "individual", "problem", "algorithm"]
DecimalMark: TypeAlias = Literal[".", ","]

_SEQUENCES = ("dims", "line", "missing", "skip", "variables")
_NOT_ONLY_FOR_TABLES = ("path", "sense", "format", "chunks", "variables", "select", "skip_damaged")


@dataclass(frozen=True)
class Options:
    """The arguments of `evostats.read`."""

    path: Paths = ""
    sense: Sense | None = None
    format: str | None = None
    encoding: str = "utf-8"
    sheet: str | int | None = None
    line: tuple[str, ...] = ()
    decimal: DecimalMark | None = None
    missing: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    variable: str | None = None
    dims: tuple[str, ...] = ()
    columns: Mapping[str, Any] = field(default_factory=dict)
    rows: Rows | None = None
    across: str | None = None
    variables: tuple[str, ...] = ()
    select: Mapping[str, Any] = field(default_factory=dict)
    chunks: str | Mapping[str, int] | None = None
    skip_damaged: bool = False

    @classmethod
    def checked(cls, **arguments: Any) -> Self:
        """Check the arguments, and make a sequence of each text that stands for one."""
        given = {name: value for name, value in arguments.items() if value is not None}
        for name in set(_SEQUENCES) & set(given):
            texts = given[name]
            given[name] = (texts,) if isinstance(texts, str) else tuple(map(str, texts))
        for name, example in (("columns", '"fitness": "Score"'), ("select", '"algorithm": "DE"')):
            if not isinstance(given.get(name, {}), Mapping):
                raise TypeError(f"{name} must be a mapping, as in {name}={{{example}}}.")
        options = cls(**given)
        require_choice("rows", options.rows, (*get_args(Rows), None))
        require_choice("decimal", options.decimal, (*get_args(DecimalMark), None))
        try:
            encoding = codecs.lookup(options.encoding).name.removesuffix("-sig")
        except LookupError as error:
            raise ValueError(f"encoding={options.encoding!r} is not known.") from error
        return dataclasses.replace(options, encoding=encoding)

    def given(self) -> dict[str, Any]:
        """Return the arguments that differ from their defaults."""
        defaults = vars(Options())
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(value, type(defaults[name])) or value != defaults[name]
        }

    def only_for_tables(self) -> list[str]:
        """List the given arguments that no tool's format takes."""
        return [name for name in self.given() if name not in _NOT_ONLY_FOR_TABLES]

    def extended(self, arguments: Mapping[str, Any]) -> Self:
        """Add arguments. Columns and cells add to the ones given, and None takes one back."""
        merged = vars(self) | dict(arguments)
        if arguments.get("columns") is not None:
            merged["columns"] = {**self.columns, **arguments["columns"]}
        for name in ("missing", "skip"):
            if arguments.get(name):
                merged[name] = list(dict.fromkeys((*getattr(self, name), *arguments[name])))
        return self.checked(**merged)

    @property
    def objectives(self) -> int:
        """The number of senses, where a sequence gives one for each objective; else 0."""
        if self.sense is None or isinstance(self.sense, str | Mapping):
            return 0
        return len(self.sense)
