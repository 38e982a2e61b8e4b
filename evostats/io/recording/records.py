"""What one call of ``record`` keeps, and how the records of many runs become a log."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.io.recording.columns import Column, Joined, at_rows, changes, full_bytes, with_blanks
from evostats.io.recording.labels import IDENTITIES, retyped
from evostats.io.recording.text_genomes import gene_splitter
from evostats.log.labels import natural_key
from evostats.log.names import OWN_AXIS
from evostats.log.padding import finish
from evostats.log.runs import Run, from_runs, label_key
from evostats.log.sense import with_sense
from evostats.ragged.building import is_compact, populations
from evostats.ragged.walk import filled

Columns: TypeAlias = dict[str, NDArray[Any]]

VERSION = 3  # of the store's format
_LARGE_RECORD = 2**17  # bytes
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

    # Arrays as they are recorded, and any `Column` as they are read from disk.
    columns: Mapping[str, Any]
    shared: tuple[str, ...]
    genes: tuple[str, ...] = ()
    # Whether an adapter checked the recorder's sense against its library's.
    sense_checked: bool = False
    # The columns that are read from disk whenever they are needed.
    on_disk: tuple[str, ...] = ()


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
    """Join the records of all runs into one log."""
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
    with_rows = {name for part in every for name, x in part.columns.items() if len(x.shape) > 1}
    for name in with_rows - {"fitness", "genome"}:
        dims[name] = (*dims[name], "parent" if name == "parent_id" else name + OWN_AXIS)
    dims["genome"] = (*dims["fitness"], "gene")
    if not isinstance(header.sense, str):
        dims["fitness"] = (*dims["fitness"], "objective")
        if "unconstrained_fitness" in with_rows:
            dims["unconstrained_fitness"] = dims["fitness"]
    genes = list(dict.fromkeys(gene for part in every for gene in part.genes))
    runs = []
    for own, rows, status in _in_order(started):
        generations, values = _by_generation(rows, genes, individual)
        for name, value in status.values.items():
            values[f"final_{name}" if name in recorded else name] = np.array(value)
        runs.append(Run(own.factors, values, own.labels, generations, status.finished))
    sense = _senses(header, runs)
    on_disk = any(part.on_disk for part in every)
    log = from_runs(runs, dims, default=(), kind=header.kind, on_disk=on_disk)
    if genes and len(genes) == log.sizes["gene"]:
        log = log.assign_coords(gene=genes)
    if all(part.sense_checked for part in every):
        return with_sense(log, sense)
    return finish(log, sense)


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
        return "genome" in part.columns and len(part.columns["genome"].shape) == 1

    strings = [
        [part.columns["genome"][:] for part in run.rows if has_strings(part)] for run in runs
    ]
    split = gene_splitter([np.concatenate(texts) for texts in strings if texts])

    def with_genes(part: Rows) -> Rows:
        if not has_strings(part):
            return part
        return replace(part, columns={**part.columns, "genome": split(part.columns["genome"][:])})

    return [run._replace(rows=list(map(with_genes, run.rows))) for run in runs]


def _in_order(runs: Sequence[Recording]) -> Iterable[Recording]:
    """Keep cells in the order they began. Within one, seeds decide, not which worker was first."""
    cells = defaultdict(list)
    for run in runs:
        factors = run.header.factors
        cells[frozenset(zip(factors, map(label_key, factors.values()), strict=True))].append(run)
    for cell in cells.values():
        yield from sorted(
            cell, key=lambda run: [natural_key(run.header.labels.get(n, "")) for n in IDENTITIES]
        )


def _joined(rows: Sequence[Rows], genes: list[str]) -> dict[str, Column]:
    """Put a run's records end to end. Large ones are not copied, and those on disk not loaded."""
    if len(rows) == 1 and not genes and set(map(type, rows[0].columns.values())) == {np.ndarray}:
        return dict(rows[0].columns)
    joined: dict[str, Column] = {}
    for name in dict.fromkeys(name for part in rows for name in part.columns):
        columns: list[Any] = [part.columns.get(name) for part in rows]
        named = genes if name == "genome" else []
        if not named and _are_small_and_alike(columns):
            joined[name] = np.concatenate(columns) if columns[1:] else columns[0]
            continue
        lengths = [part.columns["generation"].shape[0] for part in rows]
        places = [list(map(named.index, part.genes)) for part in rows] if named else []
        column = Joined(columns, lengths, places, len(named))
        is_small = full_bytes(column) < _LARGE_RECORD * len(rows)
        on_disk = any(name in part.on_disk for part in rows)
        is_shared = name in rows[0].shared
        joined[name] = column[:] if is_small and not (on_disk or is_shared) else column
    return joined


def _are_small_and_alike(columns: list[Any]) -> bool:
    if set(map(type, columns)) != {np.ndarray}:
        return False
    is_small = len(columns) == 1 or columns[len(columns) // 2].nbytes < _LARGE_RECORD
    return is_small and len({column.shape[1:] for column in columns}) == 1


def _by_generation(
    rows: Sequence[Rows], genes: list[str], individual: set[str]
) -> tuple[NDArray[Any] | None, dict[str, Any]]:
    """Return a run's generations, or None for 0, 1, 2, ..., and its arrays over them."""
    columns = _joined(rows, genes)
    starts, generations = changes(columns.pop("generation"))
    sizes = starts[1:] - starts[:-1]
    shape = (len(sizes), int(sizes[0])) if not np.count_nonzero(sizes - sizes[0]) else None
    values: dict[str, Any] = {}
    for name, column in columns.items():
        if name not in individual:
            values[name] = at_rows(column, starts[1:] - 1)
        elif shape and isinstance(column, np.ndarray):
            values[name] = column.reshape(*shape, *column.shape[1:])
        else:
            values[name] = _in_populations(column, starts, zeroed=name == "genome")
    if "alive" not in individual:
        values["alive"] = np.ones(len(sizes), bool)
    elif shape and starts[-1] < _LARGE_RECORD:
        values["alive"] = np.ones(shape, bool)
    else:
        values["alive"] = _in_populations(np.broadcast_to(True, starts[-1]), starts, zeroed=True)
    is_plain = generations[0] == 0 and generations[-1] == len(generations) - 1
    return None if is_plain else generations, values


def _in_populations(column: Column, starts: NDArray[np.intp], *, zeroed: bool) -> Any:
    dtype, fill = with_blanks(column.dtype)
    if zeroed:
        dtype, fill = column.dtype, np.zeros((), column.dtype)[()]
    part = populations(column, starts, fill, dtype)
    is_small = isinstance(column, np.ndarray) and column.nbytes < _LARGE_RECORD
    is_even = is_compact(math.prod(part.shape), math.prod(column.shape))
    return filled(part) if is_small and is_even else part


def _senses(header: Header, runs: Sequence[Run]) -> str | list[str]:
    """Return a sense for each objective of the problem that has the most."""
    if isinstance(header.sense, str):
        return header.sense
    counts: dict[Any, int] = {}
    for run in runs:
        count = run.values["fitness"].shape[-1]
        if counts.setdefault(label_key(list(run.factors.items())), count) != count:
            raise ValueError(
                f"The runs of {dict(run.factors)} differ in their number of objectives. Give each "
                "problem a label of its own."
            )
    return senses_for(header.sense, max(counts.values()))


def senses_for(stated: list[str], count: int) -> list[str]:
    """Cut a list of senses to a number of objectives, or repeat its last."""
    return (stated + stated[-1:] * count)[:count]
