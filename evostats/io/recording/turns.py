"""Who may write a run on disk: one object in one process at a time, without any lock.

Whoever creates the file of the next turn has it. A writer looks for that file after each record,
and a newcomer looks for further records after creating it, so at least one sees the other.
"""

import contextlib
import functools
import json
import os
import socket
from pathlib import Path
from typing import NamedTuple

import psutil

from evostats.io.recording.errors import DamageError
from evostats.io.recording.folder import RunFiles, read_note

# A process's start is derived from the time of boot, which shifts when the clock is corrected.
_CLOCK_SLACK = 2.0


class Process(NamedTuple):
    """A process, told apart from a later one with its number."""

    host: str
    pid: int
    started: float

    def is_alive_elsewhere(self) -> bool:
        """Tell whether this is another process that is seen to run. Other hosts cannot be seen."""
        if self.host != socket.gethostname() or self.pid == os.getpid():
            return False
        try:
            process = psutil.Process(self.pid)
            is_same = abs(process.create_time() - self.started) < _CLOCK_SLACK
            return is_same and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False


def this_process() -> Process:
    """Return the process that calls."""
    return _process(os.getpid())


@functools.cache
def _process(pid: int) -> Process:
    return Process(socket.gethostname(), pid, psutil.Process(pid).create_time())


class Copy(NamedTuple):
    """Tells the objects that stand for one run apart."""

    name: str
    # The name of the object that this one was pickled from, and the process in which that was.
    original: str | None = None
    pickled_in: Process | None = None


class Turn(NamedTuple):
    """What the file of a turn says."""

    attempt: int
    first: int
    process: Process
    copy: str
    original: str | None


def claim(file: Path, turn: Turn) -> bool:
    """Take a turn, unless another writer was quicker."""
    try:
        descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    except FileExistsError:
        return False
    with open(descriptor, "w") as opened:
        json.dump(turn._asdict(), opened)
    return True


def read_turn(files: RunFiles, number: int) -> Turn | None:
    """Read a turn. Its file is empty while it is taken, and stays so if the disk was full."""
    with contextlib.suppress(DamageError, KeyError, TypeError):
        note = read_note(files.turn(number))
        return Turn(**note)._replace(process=Process(*note["process"]))
    return None


def is_checkpoint(copy: Copy, count: int, writer: Process, later: list[Turn]) -> bool:
    """Tell a checkpoint, whose run died after it, from a copy that works beside others.

    The copy has `count` records, the last of them from `writer`. The `later` turns added more.
    """
    if not count or copy.pickled_in is None:
        return False
    processes = [copy.pickled_in, writer, *(turn.process for turn in later)]
    if any(process.is_alive_elsewhere() for process in processes):
        return False
    # A pool pickles one state anew for each task, while a checkpoint is one pickle.
    return not any(
        (turn.original, turn.first) == (copy.original, count) and turn.copy != copy.name
        for turn in later
    )
