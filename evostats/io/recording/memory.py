"""The records of a run, kept in the memory of one process."""

import os

from evostats.io.recording.errors import SetupError, replaced
from evostats.io.recording.records import Header, Rows, Status


class Memory:
    """Keeps the records of one run in the process that began it."""

    # Whether a later attempt at the run has begun.
    is_replaced = False

    def __init__(self, header: Header) -> None:
        self.header = header
        self.rows: list[Rows] = []
        self.status = Status()
        self._process = os.getpid()

    def require_turn(self) -> None:
        """Refuse to go on where records would never reach the log."""
        require_process(self._process)
        if self.is_replaced:
            raise replaced(self.header, while_running=True)

    def append(self, rows: Rows) -> None:
        """Keep a record."""
        self.require_turn()
        self.rows.append(rows)

    def resume(self) -> None:
        """Go on from the last record. No other copy can have added to these."""
        self.require_turn()

    def has_records(self) -> bool:
        """Tell whether the run has begun."""
        return bool(self.rows)

    @property
    def count(self) -> int:
        """The number of records."""
        return len(self.rows)

    def truncate(self, count: int) -> None:
        """Keep only the first records."""
        del self.rows[count:]

    def set_status(self, status: Status) -> None:
        """Keep the run's status."""
        if status.finished:
            self.require_turn()
        self.status = status


def require_process(process: int) -> None:
    """Refuse to record in memory that the process which will ask for the log cannot see."""
    if process != os.getpid():
        raise SetupError(
            "This Recorder keeps its runs in the memory of another process, so these records "
            'would be lost. Give it a folder: Recorder(sense, path="runs.store").'
        )
