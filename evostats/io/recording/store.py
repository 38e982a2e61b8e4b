"""Where records go: a list in memory, or a folder with Arrow IPC streams for each run."""

import dataclasses
import functools
import glob
import json
import os
import uuid
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evostats.io.recording.labels import from_json
from evostats.io.recording.records import VERSION, Header, Recording, Rows, Status
from evostats.io.recording.text_genomes import rejoined
from evostats.tracking import track

# A file is named RUN.FIRST_RECORD.run.arrows. Only its creator writes to it, so none needs a lock.
SUFFIX = ".run.arrows"
# RUN.status.json says whether the run finished. It is replaced whole.
_STATUS = ".status.json"


class SetupError(ValueError):
    """A mistake that shows at a run's first record. Adapters raise it, and warn of any other."""


class Memory:
    """Keeps the records of one run in the process that began it."""

    def __init__(self, header: Header) -> None:
        self.header = header
        self.rows: list[Rows] = []
        self.status = Status()
        self._process = os.getpid()

    def append(self, rows: Rows) -> None:
        """Keep a record."""
        require_process(self._process)
        self.rows.append(rows)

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
        self.status = status


def require_process(process: int) -> None:
    """Refuse to record in memory that the process which will ask for the log cannot see."""
    if process != os.getpid():
        raise SetupError(
            "This Recorder keeps its runs in the memory of another process, so these records "
            'would be lost. Give it a folder: Recorder(sense, path="runs.store").'
        )


class Streams:
    """Appends the records of one run to disk, and keeps only the last."""

    def __init__(self, header: Header, folder: Path, name: str) -> None:
        self.header = header
        self._folder, self._name = folder, name
        self._count = 0
        self._layout: Any = None
        self._owner: int | None = None
        self._batch: Any = None
        self._buffers: list[NDArray[Any]] = []

    def __getstate__(self) -> dict[str, Any]:
        # A copy, as in a checkpoint, goes on in a file of its own.
        return self.__dict__ | {"_layout": None, "_owner": None, "_batch": None, "_buffers": []}

    def append(self, rows: Rows) -> None:
        """Hand a record to the operating system, after which it outlives this process."""
        layout = os.getpid(), _layout(rows)
        # A stream has one schema, and nothing can be read past a write that failed halfway.
        fresh, self._layout = layout != self._layout, None
        message = self._batch_of(rows, fresh).serialize()
        if fresh:
            self._create()
        # No file stays open, so that thousands of runs need no closing and no descriptors.
        with open(self._file, "ab") as file:
            file.write(message)
        self._count += 1
        self._layout = layout

    def has_records(self) -> bool:
        """Tell whether the run has begun, in this process or another."""
        return is_recorded(self._folder, self._name)

    @property
    def count(self) -> int:
        """The number of records."""
        return self._count

    def truncate(self, count: int) -> None:
        """Keep only the first records. The next one starts a file that replaces the others."""
        self._count, self._layout = count, None
        discard(self._folder, self._name, first=count)

    @property
    def status(self) -> Status:
        """The run's status, whichever process set it."""
        return _read_status(self._folder, self._name)

    def set_status(self, status: Status) -> None:
        """Keep the run's status."""
        if status == Status():
            (self._folder / f"{self._name}{_STATUS}").unlink(missing_ok=True)
        else:
            _write_note(self._folder, self._name, dataclasses.asdict(status))

    def _batch_of(self, rows: Rows, fresh: bool) -> Any:
        """Wrap a record for Arrow. That costs more than writing it, so a batch is filled again."""
        import pyarrow as pa

        columns = rows.columns.values()
        if not fresh and [c.shape for c in columns] == [b.shape for b in self._buffers]:
            for buffer, column in zip(self._buffers, columns, strict=True):
                buffer[...] = column
            return self._batch
        buffers = [np.array(column, column.dtype.type, order="C") for column in columns]
        arrays = list(map(_to_arrow, buffers))
        if fresh:
            about = {
                "version": VERSION,
                "shared": rows.shared,
                "genes": rows.genes,
                "sense_checked": rows.sense_checked,
                "header": dataclasses.asdict(self.header),
            }
            fields = zip(rows.columns, (array.type for array in arrays), strict=True)
            self._schema = pa.schema(fields, {"evostats": json.dumps(about)})
        self._batch = pa.RecordBatch.from_arrays(arrays, schema=self._schema)
        # Arrow copies text and booleans, so filling their buffers would change nothing.
        self._buffers = buffers if all(b.dtype.kind in "iuf" for b in buffers) else []
        return self._batch

    def _create(self) -> None:
        path = self._folder / f"{self._name}.{self._count}{SUFFIX}"
        if self._count and self._owner != os.getpid():
            # A checkpoint is resumed, and what the run recorded after it will happen anew.
            discard(self._folder, self._name, first=self._count)
        try:
            with open(path, "wb" if self._owner == os.getpid() else "xb") as file:
                self._owner, self._file = os.getpid(), path
                file.write(self._schema.serialize())
        except FileExistsError:
            raise SetupError(
                f"Another process is recording the run {self.header.factors | self.header.labels} "
                f"into {path}. Call Recorder.run once for each run, with a seed of its own."
            ) from None


def _layout(rows: Rows) -> Any:
    """Return all that a stream's schema depends on."""
    types = [(name, column.dtype.type, column.shape[1:]) for name, column in rows.columns.items()]
    return types, rows.shared, rows.genes, rows.sense_checked


def _to_arrow(column: NDArray[Any]) -> Any:
    import pyarrow as pa

    if column.dtype.kind in "iuf":  # shares the column's memory
        data = pa.py_buffer(column)
        flat = pa.Array.from_buffers(_arrow_type(column.dtype.char), column.size, [None, data])
    else:
        flat = pa.array(column.ravel())
    return flat if column.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, column.shape[1])


@functools.cache
def _arrow_type(code: str) -> Any:
    import pyarrow as pa

    return pa.from_numpy_dtype(np.dtype(code))


def _from_arrow(column: Any) -> NDArray[Any]:
    array = column.combine_chunks()
    width = getattr(array.type, "list_size", None)
    flat = (array if width is None else array.flatten()).to_numpy(zero_copy_only=False)
    values: NDArray[Any] = flat.astype(str) if flat.dtype == np.object_ else flat
    return values if width is None else values.reshape(len(array), width)


def files_of(folder: Path, name: str | None = None) -> Iterator[Path]:
    """Yield the files of a store, or of one run in it."""
    return folder.glob(f"{glob.escape(name) + '.' if name else '[!.]'}*{SUFFIX}")


def _parse(file: Path) -> tuple[str, int]:
    """Return the run that a file belongs to, and the number of its first record."""
    name, _, first = file.name.removesuffix(SUFFIX).rpartition(".")
    if not first.isdigit():
        raise ValueError(f"{file} was not named by a Recorder. Move it out of the store.")
    return name, int(first)


def is_recorded(folder: Path, name: str) -> bool:
    """Tell whether a run has begun, without listing a folder that may be large."""
    return (folder / f"{name}.0{SUFFIX}").exists()


def version_of(folder: Path, name: str) -> int | None:
    """Return the version of the format that a run began in, if it has begun."""
    header = _first_header(folder, name)
    return header.version if header else None


def _first_header(folder: Path, name: str) -> Header | None:
    return header_of(folder / f"{name}.0{SUFFIX}") if is_recorded(folder, name) else None


def first_started(folder: Path, name: str) -> int | None:
    """Return when an earlier attempt at a run began, if there was one."""
    header = _first_header(folder, name)
    return header.started if header else _read_note(folder, name).get("started")


def keep_start(folder: Path, name: str, started: int) -> None:
    """Note when a run first began, in case its new attempt is killed before any record."""
    _write_note(folder, name, {"started": started})


def discard(folder: Path, name: str, first: int = 0) -> None:
    """Delete the files of a run that begin at its `first` record or later."""
    for file in sorted(files_of(folder, name), key=_parse, reverse=True):
        if _parse(file)[1] >= first:
            file.unlink()


def _write_note(folder: Path, name: str, note: dict[str, Any]) -> None:
    draft = folder / f".{uuid.uuid4().hex}"
    draft.write_text(json.dumps(note))
    draft.replace(folder / f"{name}{_STATUS}")


def _read_note(folder: Path, name: str) -> dict[str, Any]:
    file = folder / f"{name}{_STATUS}"
    try:
        return dict(json.loads(file.read_bytes()))
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise ValueError(f"{file} is damaged. Delete it to read the run without it.") from error


def _read_status(folder: Path, name: str) -> Status:
    note = _read_note(folder, name)
    return Status(note.get("finished"), note.get("values", {}))


def header_of(file: Path) -> Header | None:
    """Read the header of a run from one of its files."""
    return _read(file, 0)[0]


def read_runs(files: list[Path]) -> Iterator[Recording]:
    """Yield what the files of one store hold of each run."""
    parts: dict[str, dict[int, Path]] = defaultdict(dict)
    for file in files:
        name, first = _parse(file)
        parts[name][first] = file
    for name in track(sorted(parts), "Reading runs"):
        # The status comes first, so that a run still going never seems to have finished early.
        status = _read_status(files[0].parent, name)
        starts = sorted(parts[name])
        # After a resume from a checkpoint, the later file replaces the earlier one's tail.
        counts = [*np.diff(starts).tolist(), None]
        found = [_read(parts[name][s], count) for s, count in zip(starts, counts, strict=True)]
        if header := found[0][0]:
            yield Recording(header, [rows for _, rows in found if rows], status)


def _read(file: Path, count: int | None) -> tuple[Header | None, Rows | None]:
    """Read the first `count` records of a stream, or all before its torn tail."""
    import pyarrow as pa

    source = pa.BufferReader(file.read_bytes()) if count != 0 else pa.OSFile(str(file))
    reader, batches = None, list[Any]()
    with source:
        try:
            reader = pa.ipc.open_stream(source)
            while len(batches) != count:
                batches.append(reader.read_next_batch())
        except StopIteration:
            pass
        except (pa.ArrowInvalid, OSError):
            pass  # the writer was killed, or is still writing
        if count != 0 and len(batches) != count and (count or _has_more(source)):
            raise ValueError(f"{file} is damaged after {len(batches)} records.")
    if reader is None:
        return None, None
    about = json.loads((reader.schema.metadata or {}).get(b"evostats", "{}"))
    if about.get("version") not in range(1, VERSION + 1):
        raise ValueError(f"{file} is not of a Recorder of this version. Upgrade evostats.")
    header = _header(about["header"])
    if not batches:
        return header, None
    table = pa.Table.from_batches(batches)
    columns = {name: _from_arrow(table[name]) for name in table.column_names}
    if about["version"] == 1 and "genome" in columns:
        columns["genome"] = rejoined(columns["genome"])
    checked = about.get("sense_checked", False)
    return header, Rows(columns, tuple(about["shared"]), tuple(about["genes"]), checked)


def _header(stored: dict[str, Any]) -> Header:
    typed: dict[str, Any] = {
        part: {name: from_json(label) for name, label in stored[part].items()}
        for part in ("factors", "labels")
    }
    return Header(**stored | typed)


def _has_more(source: Any) -> bool:
    """Tell whether data follow where reading stopped. A machine that crashed may leave zeros."""
    return bool(source.read().strip(b"\0"))
