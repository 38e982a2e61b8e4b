"""The reader's plan: what it takes a file's rows and columns for, and what it cannot tell."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from evostats.io.tables.options import Options, Paths
from evostats.io.tables.questions import Question
from evostats.log.names import listing

_MOST_SHOWN = 40


@dataclass(frozen=True)
class Plan:
    """What `read` does with some files. Printing it shows all of that.

    Attributes
    ----------
    source : str
        The first file, and how many more there are.
    format : str
        What ``format=`` calls them.
    row : str or None
        What one row is, such as ``"a generation"``. None for a tool's own files, and in doubt.
    columns : mapping
        Each column with its name in the log, or None where it is kept as it is.
    derived : mapping
        The log's names that no column holds, each with its origin, such as ``"path"``.
    factors : mapping
        Each factor with its labels.
    runs : tuple of int, or None
        The fewest and the most runs in a cell of the factors.
    left_out : tuple of str
        The lists of a nested file that are not read.
    questions : tuple
        What must be settled first. Each has a ``doubt``, and ``answers`` with their ``meaning``,
        ``arguments`` and ``call``.

    Examples
    --------
    >>> import evostats
    >>> print(evostats.Plan("runs.csv", "csv", "a run", {"Seed": "run"}, runs=(30, 30)))
    runs.csv
    Format: csv
    A row is a run.
    Columns:
      Seed  run
    Runs per cell: 30
    """

    source: str
    format: str
    row: str | None = None
    columns: Mapping[str, str | None] = field(default_factory=dict)
    derived: Mapping[str, str] = field(default_factory=dict)
    factors: Mapping[str, list[Any]] = field(default_factory=dict)
    runs: tuple[int, int] | None = None
    left_out: tuple[str, ...] = ()
    questions: tuple[Question, ...] = ()

    def __str__(self) -> str:
        lines = [self.source, f"Format: {self.format}"]
        if self.row:
            lines.append(f"A row is {self.row}.")
        columns = list(self.columns.items())[:_MOST_SHOWN]
        if columns:
            width = max(len(name) for name, _ in columns)
            lines += ["Columns:", *(f"  {n:{width}}  {role or '(no role)'}" for n, role in columns)]
        if len(self.columns) > len(columns):
            lines.append(f"  and {len(self.columns) - len(columns):,} more")
        lines += [f"From the {origin}: {name}" for name, origin in self.derived.items()]
        if self.left_out:
            lines.append(f"Left out: {listing(self.left_out)}")
        if self.factors:
            lines.append("Factors:")
            lines += [
                f"  {dim} ({len(own)}): {listing(own, 6)}" for dim, own in self.factors.items()
            ]
        if self.runs:
            lines.append(f"Runs per cell: {self._runs()}")
        return "\n".join(lines + [f"Question: {question}" for question in self.questions])

    def __repr__(self) -> str:
        return str(self)

    def _runs(self) -> str:
        return " to ".join(map(str, dict.fromkeys(self.runs or ())))

    @property
    def summary(self) -> str:
        """The plan in a few sentences, as a log keeps it in ``attrs["reading"]``."""
        by_role: dict[str, list[str]] = {}
        for name, role in self.columns.items():
            by_role.setdefault(role or "", []).append(name)
        others = by_role.pop("", [])
        roles = [f"{role} from {listing(names, 3)}" for role, names in by_role.items()]
        roles += [f"{name} from the {origin}" for name, origin in self.derived.items()]
        sentences = [f"A row is {self.row}", f"The log takes {'; '.join(roles) or 'no roles'}"]
        if others:
            sentences.append(f"Kept without a role: {listing(others, 6)}")
        if self.left_out:
            sentences.append(f"Left out: {listing(self.left_out, 6)}")
        if self.runs:
            sentences.append(f"Runs per cell: {self._runs()}")
        return ". ".join(sentences) + "."


def inspect(path: Paths, **options: Any) -> Plan:
    r"""Show what `read` would do with some files, or what it would ask.

    Parameters
    ----------
    path : str, path, or a sequence of them
        As in `read`.
    **options
        Any keyword of `read`.

    Returns
    -------
    Plan
        The format, what a row is, each column's role, the factors, the runs per cell, and the open
        question with the calls that settle it.

    Examples
    --------
    >>> import evostats, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "runs.csv")
    ...     _ = file.write_text("Seed,Gen,Best\n7,0,9.5\n7,1,2.5\n")
    ...     plan = evostats.inspect(file, sense="min")
    >>> plan.row, plan.columns
    ('a generation', {'Seed': 'run', 'Gen': 'generation', 'Best': 'fitness'})
    """
    from evostats.io.reader import Reader

    with Reader() as reader:
        return reader.plan(Options.checked(path=as_paths(path), **options))


def as_paths(path: Any) -> Paths:
    """Refuse a table or an open file, and list the paths of a generator."""
    if hasattr(path, "columns") or hasattr(path, "read"):
        raise TypeError("read takes a path. For a table in memory, use evostats.from_dataframe.")
    return path if isinstance(path, str | os.PathLike) else list(path)
