"""The files of a store: their names, and which of them hold a run.

    RUN-TURN.FIRST.run.arrows   the records from number FIRST on
    RUN-TURN.turn               who took that turn at writing the run. Turn 0 needs none.
    RUN-ATTEMPT.status.json     whether the attempt that began with that turn finished

Versions 1 and 2 had no turns, and their names lack that part.
"""

import contextlib
import glob
import json
import re
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from evostats.io.recording.errors import DamageError
from evostats.io.recording.records import NO_TURN
from evostats.io.storage.device import sync

SUFFIX, STATUS = ".run.arrows", ".status.json"
_STREAM = re.compile(r"(.+?)(?:-(\d+))?\.(\d+)" + re.escape(SUFFIX))


class Part(NamedTuple):
    """One stream of a run. It replaces what earlier turns recorded from its first record on."""

    turn: int
    first: int


class RunFiles(NamedTuple):
    """Where the files of one run are."""

    folder: Path
    name: str

    def stream(self, part: Part) -> Path:
        """Return the file of a part."""
        return self._file(part.turn, f".{part.first}{SUFFIX}")

    def turn(self, number: int) -> Path:
        """Return the file whose creator has that turn."""
        return self._file(number, ".turn")

    def status(self, attempt: int) -> Path:
        """Return the file with an attempt's status."""
        return self._file(attempt, STATUS)

    def _file(self, turn: int, ending: str) -> Path:
        stem = self.name if turn == NO_TURN else f"{self.name}-{turn}"
        return self.folder / f"{stem}{ending}"

    def latest_turn(self, known: int = 0) -> int:
        """Count the turns on from a known one, without listing a folder that may be large."""
        while self.turn(known + 1).exists():
            known += 1
        return known

    def beginnings(self) -> list[Path]:
        """Return the files that hold a first record, of any attempt."""
        turns = range(NO_TURN, self.latest_turn() + 1)
        return [file for turn in turns if (file := self.stream(Part(turn, 0))).exists()]

    def parts(self) -> list[Part]:
        """List the run's streams, the oldest first."""
        named = map(parse, self.folder.glob(f"{glob.escape(self.name)}[-.]*{SUFFIX}"))
        return sorted(part for name, part in filter(None, named) if name == self.name)

    def discard(self, parts: Iterable[Part]) -> None:
        """Delete streams, the latest first."""
        for part in sorted(parts, reverse=True):
            # Readers pass over a stream that was replaced, so one that cannot go does no harm.
            with contextlib.suppress(OSError):
                self.stream(part).unlink()


def streams_in(folder: Path) -> Iterator[Path]:
    """Yield the streams of all runs in a store."""
    return folder.glob(f"[!.]*{SUFFIX}")


def parse(file: Path) -> tuple[str, Part] | None:
    """Return the run and the part that a stream holds, if a Recorder named it."""
    if not (match := _STREAM.fullmatch(file.name)):
        return None
    name, turn, first = match.groups()
    return name, Part(int(turn or NO_TURN), int(first))


def current(parts: Iterable[Part]) -> list[Part]:
    """Leave out the parts that later turns replaced whole."""
    kept: list[Part] = []
    for part in sorted(parts):
        while kept and kept[-1].first >= part.first:
            kept.pop()
        kept.append(part)
    return kept


def write_note(file: Path, note: dict[str, Any], *, synced: bool) -> None:
    """Replace a JSON file whole, or leave it as it was."""
    draft = file.with_name(f".{uuid.uuid4().hex}")
    try:
        draft.write_text(json.dumps(note))
        if synced:
            sync(draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
    if synced:
        sync(file.parent)


def read_note(file: Path) -> dict[str, Any]:
    """Read a JSON file. One that is absent says nothing."""
    try:
        with open(file, "rb", buffering=0) as opened:
            return dict(json.loads(opened.read().decode()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError) as error:
        raise DamageError(file, "is damaged") from error
