"""The recorder, which hands out runs and gathers them into a log."""

import os
import time
import uuid
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import xarray as xr

from evostats.io.recording.arrow import header_of
from evostats.io.recording.folder import Part, RunFiles, parse, streams_in
from evostats.io.recording.labels import IDENTITIES, name_of, plain, version_1_name
from evostats.io.recording.memory import Memory, require_process
from evostats.io.recording.reading import read_store
from evostats.io.recording.records import (
    NO_TURN,
    VERSION,
    Header,
    Recording,
    require_same_setup,
    to_log,
)
from evostats.io.recording.run import RecordedRun
from evostats.io.recording.streams import Streams
from evostats.io.recording.writer import TAKEN
from evostats.log.genome import KINDS
from evostats.log.names import require_choice
from evostats.log.sense import senses_of

_SYNONYMS = {"run": "run_id", "budget": "max_evaluations", "method": "algorithm"}
_SETTINGS = ("max_evaluations", "optimum")


class Recorder:
    """Record the populations of any optimiser, in memory or on disk.

    Parameters
    ----------
    sense : {"min", "max"}, or a sequence with one per objective
        Whether lower or higher fitness is better. A ``problem`` with fewer objectives takes the
        first senses, and one may have more if all senses are alike.
    path : path-like, optional
        A folder to write to as the runs go. Memory then stays flat, any number of processes can
        record into it, and ``evostats.read(path)`` returns every generation whose ``record`` had
        returned, even if its process was killed. Runs that the folder holds already are kept.
    kind : {"binary", "integer", "real", "symbol", "tour"}, optional
        The genome's kind. By default all 0 and 1 is binary, text is symbol and the rest is real.

    Examples
    --------
    >>> import evostats
    >>> rec = evostats.Recorder(sense="min")
    >>> run = rec.run(algorithm="DE", problem="sphere", seed=1)
    >>> run.record([5.0, 2.0], [[1, 2], [1, 1]], evaluations=2)
    >>> run.record([1.0, 2.0], [[1, 0], [1, 1]], evaluations=4)
    >>> dict(rec.to_dataset().fitness.sizes)
    {'algorithm': 1, 'problem': 1, 'run': 1, 'generation': 2, 'individual': 2}
    """

    def __init__(
        self,
        sense: Literal["min", "max"] | Sequence[Literal["min", "max"]],
        path: str | os.PathLike[str] | None = None,
        *,
        kind: Literal["binary", "integer", "real", "symbol", "tour"] | None = None,
    ) -> None:
        senses = senses_of(sense)
        if kind is not None:
            require_choice("kind", kind, KINDS)
        self.sense = senses[0] if len(senses) == 1 else senses
        self.kind = kind
        self.path = None if path is None else Path(path).expanduser().absolute()
        self._runs: dict[str, Memory] = {}
        self._process, self._latest = os.getpid(), 0
        if self.path is not None:
            if self.path.is_file():
                raise ValueError(f"{path} is a file, and a Recorder's store is a folder.")
            self.path.mkdir(parents=True, exist_ok=True)
            streams = list(streams_in(self.path))
            if earlier := next(filter(None, map(header_of, streams)), None):
                require_same_setup(earlier, self._header({}, {}, None))
            self._version_1_runs = _version_1_runs(streams)

    def run(self, *, replace: bool = False, **labels: Any) -> RecordedRun:
        """Begin a run.

        Parameters
        ----------
        replace : bool, default False
            Discard an earlier run with the same factors and ``seed`` or ``run``, as when a killed
            job starts again. Without it such a run is refused, since it would count twice.
            An earlier attempt that is still going gets a warning, and is no longer recorded.
            On disk, its records stay until this attempt has one.
        **labels
            Factors such as ``algorithm="DE"`` or ``mutation=0.05``, which become dimensions.
            Numbers, booleans, None and tuples keep their type, and all else becomes text.
            ``seed``, ``run`` (kept as ``run_id``) and ``instance`` label the run instead, and
            ``max_evaluations`` and ``optimum`` become the log's coordinates of those names.

        Returns
        -------
        RecordedRun
            Call its ``record``, or hand one of its adapters to the optimiser. In a ``with``
            statement it also records whether the run finished.
        """
        given = {_SYNONYMS.get(name, name): value for name, value in labels.items()}
        factors, own = _factors_and_labels({name: plain(name, x) for name, x in given.items()})
        name = name_of(factors, own)
        if self.path is None:
            require_process(self._process)
            earlier = self._runs.get(name)
            if earlier and earlier.rows and not replace:
                raise _repeated(labels)
            if earlier and not replace:  # begun, and perhaps about to record
                name, earlier = uuid.uuid4().hex, None
            if earlier:
                earlier.is_replaced = True
            started = earlier.header.started if earlier else None
            self._runs[name] = Memory(self._header(factors, own, started))
            return RecordedRun(self._runs[name])
        old_name = version_1_name({n: given[n] for n in factors}, {n: given[n] for n in own})
        files = RunFiles(self.path, name)
        aliases = [old for old in self._version_1_runs.get(old_name, ()) if old != files]
        attempts = [file for each in (files, *aliases) for file in each.beginnings()]
        if attempts and not replace:
            raise _repeated(labels)
        starts = [header.started for header in map(header_of, attempts) if header]
        header = self._header(factors, own, min(starts, default=None))
        return RecordedRun(Streams(header, files, replace=replace, aliases=aliases))

    def to_dataset(self, *, skip_damaged: bool = False) -> xr.Dataset:
        """Return the log so far. With a `path`, it holds the runs of all processes.

        Parameters
        ----------
        skip_damaged : bool, default False
            Leave out each run with a damaged or missing file, which is otherwise an error.
            The log lists those runs in ``attrs["damaged_runs"]``, and its report names them.
        """
        if self.path is not None:
            return read_store(self.path, skip_damaged=skip_damaged)
        runs = list(self._runs.values())
        return to_log(Recording(run.header, list(run.rows), run.status) for run in runs)

    def _header(
        self, factors: dict[str, Any], labels: dict[str, Any], started: int | None
    ) -> Header:
        """Describe a run. One that is recorded again keeps its start, and so its labels' order."""
        self._latest = max(self._latest + 1, time.time_ns())  # some clocks tick slowly
        return Header(self.sense, self.kind, factors, labels, started or self._latest, VERSION)


def _version_1_runs(streams: list[Path]) -> dict[str, list[RunFiles]]:
    """Find the runs of version 1 by `name_of` their labels. That version named 1.0 and 1 apart."""
    runs = defaultdict(list)
    for file in streams:
        name, part = parse(file) or ("", None)
        header = header_of(file) if part == Part(NO_TURN, 0) else None
        if header and header.version == 1:
            runs[name_of(header.factors, header.labels)].append(RunFiles(file.parent, name))
    return runs


def _factors_and_labels(given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Part the keywords that become dimensions from those that describe the run."""
    describing = (*IDENTITIES, *_SETTINGS)
    factors = {name: label for name, label in given.items() if name not in describing}
    own = {name: given[name] for name in describing if given.get(name) not in (None, "None")}
    if reserved := TAKEN.intersection(factors):
        raise ValueError(f"{min(reserved)!r} has a meaning in a log. Name the factor otherwise.")
    if any(type(own.get(name, 0)) not in (int, float) for name in _SETTINGS):
        raise ValueError(f"max_evaluations and optimum must be numbers, but got {own}.")
    return factors, own


def _repeated(labels: dict[str, Any]) -> ValueError:
    return ValueError(
        f"The run {labels} is recorded already. Give each run a seed of its own, "
        "or pass replace=True to discard the earlier one."
    )
