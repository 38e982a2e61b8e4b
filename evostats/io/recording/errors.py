"""What goes wrong in recording, and in reading a store."""

from pathlib import Path

from evostats.io.recording.records import Header


class SetupError(ValueError):
    """A mistake that shows at a run's first record. Adapters raise it, and warn of any other."""


class ConflictError(SetupError):
    """Another attempt or copy holds the run. Adapters raise it at any record."""


class ReplacedError(ConflictError):
    """An attempt was replaced at the user's word while it ran. It goes on, with a warning."""


class DamageError(ValueError):
    """A file of a store does not hold what was written to it."""

    def __init__(self, file: Path, fault: str) -> None:
        super().__init__(file, fault)
        self.file, self.fault = file, fault

    def __str__(self) -> str:
        return f"{self.file} {self.fault}"


def replaced(header: Header, *, while_running: bool) -> ConflictError:
    """Tell an attempt, or a checkpoint of it, that a later one has taken its place."""
    error = ReplacedError if while_running else ConflictError
    return error(
        f"The run {header.identity} was begun again with replace=True, so this attempt is no "
        "longer recorded."
    )


def overtaken(header: Header) -> ConflictError:
    """Tell a copy that some of its records were replaced."""
    return ConflictError(
        f"The run {header.identity} was resumed from an earlier checkpoint, which replaced some of "
        "this copy's records. Go on with that one, or begin the run again with replace=True."
    )


def shared(header: Header, count: int) -> ConflictError:
    """Tell a copy of a run with `count` records that another copy has gone further."""
    remedy = (
        "If this is a checkpoint, call resume() on the run or its adapter, which discards them."
    )
    return ConflictError(
        f"Another process or copy has recorded the run {header.identity} further, and those "
        "records would be lost. Record a run in one place, and call Recorder.run once for each "
        f"run, with a seed of its own. {remedy if count else ''}".strip()
    )
