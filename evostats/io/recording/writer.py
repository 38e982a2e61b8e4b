"""Checking and copying what is recorded."""

import contextlib
import threading
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evostats.io.recording.descent import Descent, checked, columns_of
from evostats.io.recording.errors import ConflictError, ReplacedError
from evostats.io.recording.labels import IDENTITIES
from evostats.io.recording.memory import Memory
from evostats.io.recording.records import Columns, Rows, Status, senses_for
from evostats.io.recording.streams import Streams
from evostats.log.names import AXES, COORDINATES, RESERVED

TAKEN = {*AXES, *RESERVED, *COORDINATES, *IDENTITIES, "fitness", "genome", "alive", "finished"}

# Optimisers may call back from several threads. One lock for all runs keeps them picklable.
LOCK = threading.RLock()

_CUT_SHORT, _UNKNOWN = Status(finished=False), Status()


class Mark(NamedTuple):
    """How far a run has come."""

    records: int
    generation: int
    evaluations: float | None


class Writer:
    """Turns an optimiser's arrays into the records of one run."""

    # Within a with statement the run has promised to finish, so until then it counts as cut short.
    promised = False
    # An adapter failed, so the records stop before the run does.
    abandoned = False
    _knows_it_is_replaced = False
    # What the sink was last told. A copy, as in a checkpoint, does not know.
    _status: Status | None = None
    _descent: Descent | None = None

    def __init__(self, sink: Memory | Streams) -> None:
        self.sink = sink
        sense = sink.header.sense
        self.senses = [sense] if isinstance(sense, str) else sense
        self.generation = -1
        self.evaluations: float | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> "Writer":
        # Optimisers copy themselves with their callbacks, which must still record this run.
        return self

    def __getstate__(self) -> dict[str, Any]:
        # A copy outlives the with statement that its original is in.
        return self.__dict__ | {"promised": False, "_status": None}

    def finish(self, values: Mapping[str, Any]) -> None:
        """Mark the run as finished until its next record, and add to its run-level values."""
        if several := [name for name, value in values.items() if np.ndim(value)]:
            raise ValueError(f"{several[0]} must be one number or text, but it has several.")
        plain = {name: self._extra(name, x, 1, single=True).item() for name, x in values.items()}
        with LOCK:
            try:
                self._set_status(Status(not self.abandoned, self.sink.status.values | plain))
            except ReplacedError as error:
                self._warn_once(error)

    def cut_short(self) -> None:
        """Mark the run as unfinished, unless it was finished after its last record."""
        # This must not hide the exception that ends the run, which may be one of these.
        with LOCK, contextlib.suppress(OSError, ConflictError):
            if not self.sink.status.finished:
                self._set_status(_CUT_SHORT)

    def abandon(self) -> None:
        """Mark the run as cut short for good."""
        self.abandoned = True
        # A full disk may be why it is abandoned.
        with LOCK, contextlib.suppress(OSError, ConflictError):
            if self.generation >= 0:
                self._set_status(_CUT_SHORT)

    def resume(self) -> None:
        """Go on from here, whatever other copies recorded since."""
        with LOCK:
            self.sink.resume()
            self._status = None

    def mark(self) -> Mark:
        """Return a point to `rewind` to."""
        return Mark(self.sink.count, self.generation, self.evaluations)

    def rewind(self, mark: Mark) -> None:
        """Take back the records after a mark."""
        with LOCK:
            with contextlib.suppress(ReplacedError):  # of which the next record warns
                self.sink.truncate(mark.records)
            self.generation, self.evaluations = mark.generation, mark.evaluations

    def _set_status(self, status: Status) -> None:
        self._status = None  # unknown, should this fail halfway
        self.sink.set_status(status)
        self._status = status

    def write(
        self,
        fitness: Any,
        genome: Any = None,
        evaluations: float | None = None,
        extras: Mapping[str, Any] | None = None,
        *,
        descent: Descent | None = None,
        same_generation: bool = False,
        sense_checked: bool = False,
    ) -> None:
        """Record a generation, or more members of the latest. A mapping is a genome by name."""
        values, single = self._fitness(fitness)
        size = len(values)
        columns: Columns = {"fitness": values}
        shared = ["generation", "evaluations", *(["fitness", "genome"] if single else [])]
        genes: tuple[str, ...] = ()
        if isinstance(genome, Mapping):
            genes, genome = tuple(map(str, genome)), np.transpose(list(genome.values()))
        if genome is not None and (len(genome) or not single):
            columns["genome"] = _genome([genome] if single else genome, size)
        for name, value in (extras or {}).items():
            columns[name] = self._extra(name, value, size, single)
            if single or not np.ndim(value):
                shared.append(name)
        if descent is not None:
            descent = self._lineage(descent, size, single)
            columns |= columns_of(descent)
            shared += columns_of(descent) if single else []
        with LOCK:
            if evaluations is not None:
                columns["evaluations"] = np.full(size, self._count(evaluations))
            generation = max(self.generation, 0) if same_generation else self.generation + 1
            columns["generation"] = np.full(size, generation)
            self._append(Rows(columns, tuple(shared), genes, sense_checked))
            self.generation, self._descent = generation, descent
            self.evaluations = self.evaluations if evaluations is None else float(evaluations)

    def _append(self, rows: Rows) -> None:
        running = _CUT_SHORT if self.promised else _UNKNOWN
        try:
            # The status comes first, so that no kill leaves a finished run with further records.
            if self._status is not running:
                self.sink.require_turn()
                self._set_status(running)
            self.sink.append(rows)
        except ReplacedError as error:
            self._warn_once(error)

    def _warn_once(self, error: ReplacedError) -> None:
        if not self._knows_it_is_replaced:
            self._knows_it_is_replaced = True
            warnings.warn(str(error), stacklevel=5)

    def expect_objectives(self, count: int) -> None:
        """Let a run on a named problem begin with its own number of objectives.

        Fewer take the first senses. More need senses that are all alike.
        """
        may_differ = self.generation < 0 and "problem" in self.sink.header.factors
        are_known = count <= len(self.senses) or len(set(self.senses)) == 1
        if may_differ and are_known and min(count, len(self.senses)) > 1:
            self.senses = senses_for(self.senses, count)

    def _fitness(self, fitness: Any) -> tuple[NDArray[np.float64], bool]:
        """Return one row for each individual, and whether a lone value was given."""
        try:
            values = np.array(fitness, dtype=float)
        except (TypeError, ValueError) as error:
            raise ValueError(f"fitness must be numbers, one per individual: {error}") from error
        if values.ndim == 2:
            self.expect_objectives(values.shape[1])
        tail = (len(self.senses),) if len(self.senses) > 1 else ()
        if not tail and values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        if values.shape == tail:
            return values[None], True
        if values.shape[1:] != tail or not values.size:
            raise ValueError(
                f"fitness has shape {values.shape}, where {('individuals', *tail)} is expected. "
                'For several objectives give one sense each: Recorder(sense=["min", "min"]).'
            )
        return values, False

    def _lineage(self, given: Descent, size: int, single: bool) -> Descent:
        if given.operator is not None and "operator" in self.sink.header.factors:
            raise ValueError(
                "'operator' is a factor of this run, and cannot also name what made each "
                "individual. Give the factor another name, as in rec.run(variation=...)."
            )
        if single:
            given = Descent(*(None if part is None else [part] for part in given))
        return checked(given, size, self._descent)

    def _count(self, evaluations: float) -> float:
        count = float(evaluations)
        if not count >= (self.evaluations or 0):
            raise ValueError(
                f"evaluations is the run's total so far, but it went from "
                f"{self.evaluations or 0:g} to {count:g}. Sum the costs of all generations, "
                "and begin each run with rec.run()."
            )
        return count

    def _extra(self, name: str, value: Any, size: int, single: bool) -> NDArray[Any]:
        if name in TAKEN or name in self.sink.header.factors:
            raise ValueError(f"{name!r} has a meaning in this log. Record it under another name.")
        values = np.array(np.nan if value is None else value)
        values = values[None] if single and values.ndim else values
        fits = not values.ndim or (len(values) == size and values.ndim <= 2)
        if values.dtype.kind not in "biufU" or not fits or not values.size:
            each = ", or a row" if single else f", or one or a row for each of {size} individuals"
            raise ValueError(
                f"{name} must be one number or text{each}, "
                f"but it has shape {values.shape} and dtype {values.dtype}."
            )
        return values if values.ndim else np.full(size, values)


def _genome(genome: Any, size: int) -> NDArray[Any]:
    """Copy a population's genes, with one row or one string for each individual."""
    try:
        genes = np.array(genome, order="C")
    except ValueError:  # genomes of different lengths
        genes = np.full((len(genome), max(map(np.size, genome))), np.nan)
        for row, own in zip(genes, genome, strict=True):
            row[: np.size(own)] = np.ravel(own)
    if genes.dtype == object:
        genes = np.array(genes.tolist())
    if genes.dtype.kind not in "biufU" or genes.shape[:1] != (size,) or not genes.size:
        raise ValueError(
            f"genome needs a row of numbers or symbols for each of the {size} fitness values, "
            f"but it has shape {genes.shape} and dtype {genes.dtype}."
        )
    return genes if genes.dtype.kind == "U" and genes.ndim == 1 else genes.reshape(size, -1)
