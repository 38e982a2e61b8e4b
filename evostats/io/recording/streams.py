"""Writing the records of one run to a store."""

import contextlib
import dataclasses
import os
import uuid
from collections.abc import Sequence
from typing import Any

from evostats.io.recording.arrow import Encoder, layout_of
from evostats.io.recording.errors import ConflictError, overtaken, replaced, shared
from evostats.io.recording.folder import Part, RunFiles, read_note, write_note
from evostats.io.recording.reading import parts_in_use
from evostats.io.recording.records import NO_TURN, Header, Rows, Status
from evostats.io.recording.seals import sealed
from evostats.io.recording.turns import Copy, Turn, claim, is_checkpoint, read_turn, this_process
from evostats.io.storage.device import sync

_APPEND = os.O_RDWR | os.O_APPEND | getattr(os, "O_BINARY", 0)


class Streams:
    """Appends the records of one run to disk, and keeps only the last.

    Each copy of this object, pickled or forked, must take a turn of its own before it writes.
    """

    def __init__(
        self, header: Header, files: RunFiles, *, replace: bool, aliases: Sequence[RunFiles] = ()
    ) -> None:
        """Begin an attempt. It also replaces the `aliases`, which version 1 named otherwise."""
        self._files, self._aliases = files, aliases
        self._copy, self._writer = Copy(uuid.uuid4().hex), this_process()
        self.count = 0
        self._parts: list[Part] = []
        # The last stream: its path, the bytes that it begins with, and its size.
        self._file, self._head, self._size = "", b"", 0
        self._encoder: Encoder | None = None
        # The process in which this object has the turn, and that in which it was unpickled.
        self._holder: int | None = None
        self._loaded_in: int | None = None
        # Whether the next record replaces some that are on disk.
        self._replaces = False
        # Whether another object began the run, so that its status is not this one's to set.
        self._is_outsider = False
        self._turn = files.latest_turn()
        if replace:
            while not self._claim(self._turn + 1, attempt=self._turn + 1):
                self._turn += 1
            self._replaces = bool(aliases or files.beginnings())
            attempt = self._turn
        elif self._turn:  # an earlier attempt left no record
            latest = read_turn(files, self._turn)
            attempt = latest.attempt if latest else self._turn
        else:
            self._hold(0)
            attempt = 0
        self.header = dataclasses.replace(header, attempt=attempt)

    def __getstate__(self) -> dict[str, Any]:
        copy = Copy(uuid.uuid4().hex, self._copy.name, this_process())
        return self.__dict__ | {"_copy": copy, "_holder": None, "_encoder": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"_loaded_in": os.getpid()}

    def require_turn(self) -> None:
        """Become the run's one writer, unless that would cost the records of another."""
        if self._holder != os.getpid() or os.access(self._next_turn, os.F_OK):
            self._take_turn(resuming=False)
        elif not self._parts and not self._turn and self._is_behind({}):  # turn 0 is not claimed
            raise self._refusal()

    def resume(self) -> None:
        """Become the run's one writer. The next record replaces what others added."""
        self._take_turn(resuming=True)

    def append(self, rows: Rows) -> None:
        """Hand a record to the operating system, after which it outlives this process."""
        self.require_turn()
        if self._encoder is None or self._encoder.layout != layout_of(rows):
            self._begin_stream(rows)
        else:
            self._extend_stream(self._encoder.message(rows))

    def has_records(self) -> bool:
        """Tell whether the run has begun, in this process or another."""
        if self._parts:
            return True
        turns = range(self.header.attempt, self._files.latest_turn(self._turn) + 1)
        return any(self._files.stream(Part(turn, 0)).exists() for turn in turns)

    def truncate(self, count: int) -> None:
        """Go back to the first records. The next one replaces the others."""
        self.require_turn()
        self.count, self._holder, self._replaces = count, None, True
        if not self._claim(self._turn + 1, self.header.attempt):
            raise self._refusal()

    @property
    def status(self) -> Status:
        """The run's status, whichever process set it."""
        note = read_note(self._files.status(self.header.attempt))
        return Status(note.get("finished"), note.get("values", {}))

    def set_status(self, status: Status) -> None:
        """Keep the run's status. A finished run is on the device before its status says so."""
        if self._is_outsider:
            raise self._refusal()
        later = self._later_turns()
        self._require_records()
        file, note = self._files.status(self.header.attempt), dataclasses.asdict(status)
        if status.finished:
            parts = self._parts
            if later or not parts:  # a copy in a worker recorded the run
                parts = parts_in_use(self._files, self._files.parts())
            note["run"] = str(self.header.identity)  # names it, should its streams be lost
            note["seals"] = {path.name: sealed(path) for path in map(self._files.stream, parts)}
        if status == Status():
            file.unlink(missing_ok=True)
        else:
            write_note(file, note, synced=bool(status.finished))

    def _take_turn(self, *, resuming: bool) -> None:
        latest = self._files.latest_turn(self._turn)
        later = self._later_turns()
        self._require_records()
        is_behind = self._is_behind(later)
        is_loaded = self._loaded_in == os.getpid()
        if is_behind and is_loaded and not resuming:
            resuming = is_checkpoint(self._copy, self.count, self._writer, list(later.values()))
        if is_behind and not resuming:
            raise self._refusal()
        before = self._turn
        if not self._claim(latest + 1, self.header.attempt):
            raise self._refusal()
        # The last writer may have added a record before it could see the claim.
        after, self._turn, self._holder = self._turn, before, None
        is_behind = self._is_behind(self._later_turns())
        if is_behind and not resuming:
            raise self._refusal()
        self._hold(after)
        self._replaces |= is_behind

    def _claim(self, number: int, attempt: int) -> bool:
        turn = Turn(attempt, self.count, this_process(), self._copy.name, self._copy.original)
        is_claimed = claim(self._files.turn(number), turn)
        if is_claimed:
            self._hold(number)
        return is_claimed

    def _hold(self, number: int) -> None:
        self._turn, self._next_turn = number, str(self._files.turn(number + 1))
        self._holder, self._writer = os.getpid(), this_process()
        self._encoder, self._loaded_in, self._is_outsider = None, None, False

    def _later_turns(self) -> dict[int, Turn]:
        """Return the later turns that left records, unless they replace some of this object's."""
        found = {}
        for number in range(self._turn + 1, self._files.latest_turn(self._turn) + 1):
            if not (turn := read_turn(self._files, number)):
                continue
            if turn.attempt != self.header.attempt:
                raise replaced(self.header, while_running=self._holder == os.getpid())
            if self._files.stream(Part(number, turn.first)).exists():
                if turn.first < self.count:
                    raise overtaken(self.header)
                found[number] = turn
        return found

    def _is_behind(self, later: dict[int, Turn]) -> bool:
        """Tell whether the run has records beyond those that this object knows."""
        if later or self._files.stream(Part(self._turn, self.count)).exists():
            return True
        return bool(self._parts) and os.path.getsize(self._file) > self._size

    def _refusal(self) -> ConflictError:
        self._is_outsider = not self.count
        return shared(self.header, self.count)

    def _require_records(self) -> None:
        if self._parts:
            os.close(self._open_stream())

    def _open_stream(self) -> int:
        """Open the last stream, which must hold all that this object knows of it."""
        with contextlib.suppress(FileNotFoundError):
            descriptor = os.open(self._file, _APPEND)
            head = os.read(descriptor, len(self._head))
            if head == self._head and os.lseek(descriptor, 0, os.SEEK_END) >= self._size:
                return descriptor
            os.close(descriptor)
        self._later_turns()  # which names the cause, if that is a later turn
        raise ConflictError(
            f"{self._file} no longer holds the records of the run {self.header.identity} up to "
            "here. Resume from an earlier checkpoint, or begin it again with replace=True."
        )

    def _extend_stream(self, message: Any) -> None:
        # No file stays open, so that thousands of runs need no closing and no descriptors.
        descriptor = self._open_stream()
        size, count = self._size, self.count
        try:
            self._write(descriptor, message)
            self._size, self.count = size + len(message), count + 1
        except BaseException:
            # Nothing can be read past half a record, and one that raised must not count.
            self._size, self.count = size, count
            encoder, self._encoder = self._encoder, None
            os.ftruncate(descriptor, size)
            self._encoder = encoder
            raise
        finally:
            os.close(descriptor)

    def _begin_stream(self, rows: Rows) -> None:
        self._require_records()
        encoder, part = Encoder(self.header, rows), Part(self._turn, self.count)
        file, data = self._files.stream(part), encoder.head + encoder.message(rows).to_pybytes()
        try:
            descriptor = os.open(file, _APPEND | os.O_CREAT | os.O_EXCL, 0o666)
        except FileExistsError:
            raise self._refusal() from None
        try:
            try:
                self._write(descriptor, data)
            finally:
                os.close(descriptor)
            if self._replaces:
                sync(file)
                sync(file.parent)
        except BaseException:
            file.unlink(missing_ok=True)
            raise
        self._file, self._head, self._size = str(file), encoder.head, len(data)
        self._encoder, self.count = encoder, self.count + 1
        while self._parts and self._parts[-1].first >= part.first:
            self._parts.pop()
        self._parts.append(part)
        if self._replaces:
            self._discard_replaced(part)

    def _write(self, descriptor: int, data: Any) -> None:
        """Write a record, and see that the turn did not pass meanwhile."""
        written = os.write(descriptor, data)
        while written < len(data):
            written += os.write(descriptor, data[written:])
        if os.access(self._next_turn, os.F_OK):
            self._later_turns()  # which names the cause, if the attempt was replaced
            raise self._refusal()

    def _discard_replaced(self, new: Part) -> None:
        """Delete what a new stream replaces, now that it is on the device."""
        self._replaces = False
        for files in (self._files, *self._aliases):
            old = [p for p in files.parts() if p.turn < new.turn and p.first >= new.first]
            files.discard(old)
            for attempt in range(NO_TURN, self.header.attempt):
                files.status(attempt).unlink(missing_ok=True)
