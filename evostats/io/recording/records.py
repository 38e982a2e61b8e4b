"""What one call of ``record`` keeps, and how the records of many runs become a log."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.io.recording.labels import IDENTITIES, retyped
from evostats.io.recording.text_genomes import gene_splitter
from evostats.log.labels import natural_key
from evostats.log.padding import finish
from evostats.log.runs import Run, from_runs, label_key
from evostats.log.sense import with_sense

Columns: TypeAlias = dict[str, NDArray[Any]]

VERSION = 3  # of the store's format
NO_TURN = -1  # that of files of versions 1 and 2, before all others


@dataclass(frozen=True)
class Header:
    """What is known of a run before it starts."""

    sense: str | list[str]
    kind: str | None
    factors: dict[str, Any]
    labels: dict[str, Any]
    started: int
    version: int = 1
    # On disk, the turn with which this attempt at the run began.
    attempt: int = NO_TURN

    @property
    def identity(self) -> dict[str, Any]:
        """The factors and labels by which a message names the run."""
        return self.factors | self.labels


@dataclass(frozen=True)
class Rows:
    """One or more records, as columns with a row for each individual.

    The columns named in `shared` repeat one value over a record's rows, as ``generation`` does.
    ``fitness`` is among them where no population was given. A ``genome`` with one axis holds a
    string for each individual.
    """

    columns: Columns
    shared: tuple[str, ...]
    genes: tuple[str, ...] = ()
    # Whether an adapter checked the recorder's sense against its library's.
    sense_checked: bool = False


@dataclass(frozen=True)
class Status:
    """Whether a run reached its end, where that is known, and the values given at that end."""

    finished: bool | None = None
    values: dict[str, Any] = field(default_factory=dict)


class Recording(NamedTuple):
    """All that was recorded of one run."""

    header: Header
    rows: Sequence[Rows]
    status: Status


def to_log(recordings: Iterable[Recording]) -> xr.Dataset:
    """Pad the records of all runs into one log."""
    started = sorted((run for run in recordings if run.rows), key=lambda run: run.header.started)
    if not started:
        raise ValueError(
            "Nothing has been recorded. Call record on a run, or hand one of its adapters to "
            "the optimiser, as in minimize(..., callback=run.pymoo())."
        )
    header = started[0].header
    for other in started:
        require_same_setup(header, other.header)
    started = _with_split_strings(_with_one_spelling(started))
    every = [part for run in started for part in run.rows]
    recorded = dict.fromkeys(name for part in every for name in part.columns)
    individual = {name for part in every for name in part.columns if name not in part.shared}
    if "fitness" in individual:
        individual |= {"genome", "alive"}
    dims: dict[str, tuple[str, ...]] = {
        name: ("generation", "individual") if name in individual else ("generation",)
        for name in (*recorded, "alive")
    }
    dims["genome"] = (*dims["fitness"], "gene")
    if not isinstance(header.sense, str):
        dims["fitness"] = (*dims["fitness"], "objective")
    genes = list(dict.fromkeys(gene for part in every for gene in part.genes))
    runs = []
    for own, rows, status in _in_order(started):
        generations, values = _pad(_joined(rows, genes), individual)
        for name, value in status.values.items():
            values[f"final_{name}" if name in recorded else name] = np.array(value)
        runs.append(Run(own.factors, values, own.labels, generations, status.finished))
    log = from_runs(runs, dims, default=(), kind=header.kind)
    if genes and len(genes) == log.sizes["gene"]:
        log = log.assign_coords(gene=genes)
    if all(part.sense_checked for part in every):
        return with_sense(log, header.sense)
    return finish(log, header.sense)


def require_same_setup(first: Header, other: Header) -> None:
    """Refuse runs whose values would mean different things in one log."""
    if (first.sense, first.kind) != (other.sense, other.kind):
        raise ValueError(
            f"One store cannot hold runs with sense={first.sense!r}, kind={first.kind!r} and runs "
            f"with sense={other.sense!r}, kind={other.kind!r}. Record them under separate paths."
        )


def _with_one_spelling(runs: list[Recording]) -> list[Recording]:
    """Give runs of version 1, which hold True as "True", the labels of the runs that followed."""
    texts, later = defaultdict(list), defaultdict(list)
    for header, _, _ in runs:
        for name, label in header.identity.items():
            if header.version > 1:
                later[name].append(label)
            elif isinstance(label, str):
                texts[name].append(label)
    types = {name: retyped(texts[name], later[name]) for name in texts}

    def respelled(labels: dict[str, Any]) -> dict[str, Any]:
        return {name: types.get(name, {}).get(label, label) for name, label in labels.items()}

    def updated(old: Header) -> Header:
        return replace(old, factors=respelled(old.factors), labels=respelled(old.labels))

    return [
        run if run.header.version > 1 else run._replace(header=updated(run.header)) for run in runs
    ]


def _with_split_strings(runs: list[Recording]) -> list[Recording]:
    """Turn genomes that were given as strings into genes."""

    def has_strings(part: Rows) -> bool:
        return "genome" in part.columns and part.columns["genome"].ndim == 1

    strings = [[part.columns["genome"] for part in run.rows if has_strings(part)] for run in runs]
    split = gene_splitter([np.concatenate(texts) for texts in strings if texts])

    def with_genes(part: Rows) -> Rows:
        if not has_strings(part):
            return part
        return replace(part, columns=part.columns | {"genome": split(part.columns["genome"])})

    return [run._replace(rows=list(map(with_genes, run.rows))) for run in runs]


def _in_order(runs: Sequence[Recording]) -> Iterable[Recording]:
    """Keep cells in the order they began. Within one, seeds decide, not which worker was first."""
    cells = defaultdict(list)
    for run in runs:
        cells[frozenset(map(label_key, run.header.factors.items()))].append(run)
    for cell in cells.values():
        yield from sorted(
            cell, key=lambda run: [natural_key(run.header.labels.get(n, "")) for n in IDENTITIES]
        )


def _blank(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype.kind == "U":
        return np.zeros(shape, dtype)
    return np.full(shape, np.nan, dtype if dtype.kind == "f" else float)


def _joined(rows: Sequence[Rows], genes: list[str]) -> Columns:
    """Put a run's records end to end. What some of them lack is NaN, or empty text."""
    ends = np.cumsum([len(part.columns["generation"]) for part in rows])
    joined = {}
    for name in dict.fromkeys(name for part in rows for name in part.columns):
        arrays = [part.columns[name] for part in rows if name in part.columns]
        tails = {array.shape[1:] for array in arrays}
        named = name == "genome" and genes
        if len(arrays) == len(rows) and len(tails) == 1 and not named:
            joined[name] = np.concatenate(arrays)
            continue
        tail = max(*tails, (len(genes),) if named else ())
        joined[name] = _blank((ends[-1], *tail), np.result_type(*{a.dtype for a in arrays}))
        for part, end in zip(rows, ends, strict=True):
            if (array := part.columns.get(name)) is not None:
                across: list[Any] = [slice(size) for size in array.shape[1:]]
                if named and part.genes:
                    across = [[genes.index(gene) for gene in part.genes]]
                joined[name][(slice(end - len(array), end), *across)] = array
    return joined


def _pad(columns: Mapping[str, NDArray[Any]], individual: set[str]) -> tuple[NDArray[Any], Columns]:
    """Return a run's generations, and its arrays over them."""
    generations, starts, sizes = np.unique(
        columns["generation"], return_index=True, return_counts=True
    )
    alive = np.arange(sizes.max()) < sizes[:, None]
    values = {}
    for name, column in columns.items():
        if name not in individual:
            values[name] = column[starts + sizes - 1]
        elif alive.all():
            values[name] = column.reshape(alive.shape + column.shape[1:])
        else:
            make = np.zeros if name == "genome" else _blank
            values[name] = make(alive.shape + column.shape[1:], column.dtype)
            values[name][alive] = column
    del values["generation"]
    values["alive"] = alive if "alive" in individual else alive[:, 0]
    return generations, values
