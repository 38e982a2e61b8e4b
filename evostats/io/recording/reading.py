"""Reading a store, while its runs may still be written."""

import contextlib
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import xarray as xr

from evostats.io.recording.arrow import decode, header_of
from evostats.io.recording.errors import DamageError
from evostats.io.recording.folder import (
    STATUS,
    Part,
    RunFiles,
    current,
    parse,
    read_note,
    streams_in,
)
from evostats.io.recording.records import Header, Recording, Status, to_log
from evostats.io.recording.seals import Seal
from evostats.memory import free_memory, is_loaded
from evostats.tracking import track

_STATUS_NAME = re.compile(r"([^.].*)-(\d+)" + re.escape(STATUS))
# A run that is replaced while it is read looks damaged, until its files are listed again.
_TRIES = 3
# Of a store that stays on disk, the narrowest columns are loaded, up to so many bytes.
_KEPT_BYTES = 2**28


def read_store(
    folder: Path, *, skip_damaged: bool = False, on_disk: bool = False, for_part: bool = False
) -> xr.Dataset:
    """Read every generation that was written whole. A large store stays `on_disk` unasked.

    With `for_part`, most of the log will be dropped, so only a small one is loaded.
    """
    # A status that is listed first cannot be newer than the list of streams.
    statuses = [name for name in os.listdir(folder) if name.endswith(STATUS)]
    streams, size = list(streams_in(folder)), 0
    for file in streams:
        with contextlib.suppress(OSError):  # replaced meanwhile
            size += file.stat().st_size
    kept = 0.0 if on_disk else 1.0
    if not on_disk and size and (for_part or not is_loaded(size)):
        kept = min(min(_KEPT_BYTES, free_memory() // 4) / size, 1)
    recordings, damaged = read_runs(folder, streams, statuses, kept)
    if not damaged:
        return to_log(recordings)
    if not (skip_damaged and recordings):
        raise _refusal(folder, recordings, damaged)
    left_out = [f"{run} ({error.file.name} {error.fault})" for run, error in damaged]
    reading = f"Left out as damaged: {'; '.join(left_out)}."
    return to_log(recordings).assign_attrs(damaged_runs=left_out, reading=reading)


def read_runs(
    folder: Path, streams: list[Path], statuses: list[str], kept: float
) -> tuple[list[Recording], list[tuple[str, DamageError]]]:
    """Return the runs that have records, and a description of each damaged one with its fault.

    Of their values, the share `kept` is loaded.
    """
    parts: dict[str, list[Part]] = defaultdict(list)
    damaged = []
    for file in streams:
        if named := parse(file):
            parts[named[0]].append(named[1])
        else:
            damaged.append(("an unknown run", DamageError(file, "was not named by a Recorder")))
    # A status may be all that is left of a run.
    matches = filter(None, map(_STATUS_NAME.fullmatch, statuses))
    attempts = dict(sorted((match[1], int(match[2])) for match in matches))
    recordings = []
    for name in track(sorted({*parts, *attempts}), "Reading runs"):
        files = RunFiles(folder, name)
        try:
            recordings.append(_settled(files, parts[name], attempts.get(name, 0), kept))
        except DamageError as error:
            damaged.append((_description(files), error))
    return _without_replaced([run for run in recordings if run]), damaged


def _settled(files: RunFiles, parts: list[Part], attempt: int, kept: float) -> Recording | None:
    for _ in range(_TRIES - 1):
        with contextlib.suppress(DamageError):
            return _read_run(files, parts, attempt, kept)
        parts = files.parts()
    return _read_run(files, parts, attempt, kept)


def _read_run(files: RunFiles, parts: list[Part], attempt: int, kept: float) -> Recording | None:
    """Read one run. Its streams name its attempt, and `attempt` stands in where none can."""
    parts = parts_in_use(files, parts)
    streams, header = list(map(files.stream, parts)), None
    if parts and parts[0].turn <= attempt == 0:  # the first attempt, so its header can wait
        attempt = parts[0].turn
    elif parts:
        header = header_of(streams[0])
    # The status comes first, so that a run still going never seems to have finished early.
    status_file = files.status(header.attempt if header else attempt)
    note = read_note(status_file)
    status = Status(note.get("finished"), note.get("values", {}))
    seals = _seals(status_file, note.get("seals", {}))
    if absent := sorted(set(seals) - {file.name for file in streams}):
        raise DamageError(files.folder / absent[0], "is missing")
    if parts and parts[0].first:
        raise DamageError(files.stream(parts[0]), "lacks the file with the records before its own")
    rows = []
    for file, part, following in zip(streams, parts, [*parts[1:], None], strict=False):
        count, seal = following.first - part.first if following else None, seals.get(file.name)
        with _size_of(file) as size:
            stream = decode(file, size, count, kept, seal)
        if seals and (seal is None or size > seal.size):
            status = Status()  # a copy went on after the end
        elif stream.is_torn and status.finished:
            status = Status(False)
        rows += stream.rows
        header = header or stream.header
        if header and stream.header and stream.header.started != header.started:
            raise DamageError(file, "is left over from another attempt")
    if parts and not rows and read_note(files.status(parts[0].turn)).get("finished"):
        raise DamageError(files.stream(parts[0]), "is damaged: it holds no record")
    return Recording(header, rows, status) if header and rows else None


def parts_in_use(files: RunFiles, parts: list[Part]) -> list[Part]:
    """Return the parts that make up a run. One without a whole record replaces nothing yet."""
    parts = sorted(parts)
    while len(current(parts)) < len(parts):
        file = files.stream(parts[-1])
        with _size_of(file) as size:
            if decode(file, size, None, kept=0).rows:
                break
        parts.pop()
    return current(parts)


@contextlib.contextmanager
def _size_of(file: Path) -> Iterator[int]:
    """Yield the size up to which to read a file that may still grow. Failing to is damage."""
    try:
        yield file.stat().st_size
    except OSError as error:
        raise DamageError(file, f"cannot be read ({error.strerror})") from error


def _seals(file: Path, stored: dict[str, list[int]]) -> dict[str, Seal]:
    try:
        return {name: Seal(*map(int, seal)) for name, seal in stored.items()}
    except (AttributeError, TypeError, ValueError) as error:
        raise DamageError(file, "is damaged") from error


def _without_replaced(runs: list[Recording]) -> list[Recording]:
    """Drop a run of version 1 whose next attempt, under another name, was killed as it began."""
    again = {run.header.started for run in runs if run.header.attempt > 0}
    return [run for run in runs if run.header.version > 1 or run.header.started not in again]


def _description(files: RunFiles) -> str:
    """Name a damaged run by its labels, if any of its files still shows them."""
    headers = (header_of(files.stream(part)) for part in files.parts())
    header: Header | None = next(filter(None, headers), None)
    identity = header.identity if header else None
    for file in files.folder.glob(f"{files.name}-*{STATUS}"):
        with contextlib.suppress(DamageError):
            identity = identity or read_note(file).get("run")
    return f"the run {identity or files.name}"


def _refusal(
    folder: Path, recordings: list[Recording], damaged: list[tuple[str, DamageError]]
) -> ValueError:
    run, error = damaged[0]
    more = f", and {len(damaged) - 1} more runs are damaged" if damaged[1:] else ""
    remedy = "Restore the file, or record the run again with replace=True."
    if recordings:
        remedy += f" To read the other runs: evostats.read({str(folder)!r}, skip_damaged=True)"
    return ValueError(f"{error}. It belongs to {run}{more}. {remedy}")
