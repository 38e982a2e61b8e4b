"""Records as an Arrow IPC stream: a schema that holds the run's header, and a batch for each."""

import dataclasses
import functools
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evostats.io.recording.columns import Column, without_repeats
from evostats.io.recording.errors import DamageError
from evostats.io.recording.labels import from_json
from evostats.io.recording.messages import PREFIX_LENGTH, Messages
from evostats.io.recording.records import VERSION, Header, Rows
from evostats.io.recording.seals import Seal
from evostats.io.recording.text_genomes import rejoined
from evostats.memory import require_bytes

# Each message begins with these bytes, and then the length of its description.
_MARKER = b"\xff\xff\xff\xff"
# A stream is read in pieces of about this size.
_PIECE_BYTES = 2**20


def layout_of(rows: Rows) -> Any:
    """Return all that a stream's schema depends on."""
    types = [(name, column.dtype.type, column.shape[1:]) for name, column in rows.columns.items()]
    return types, rows.shared, rows.genes, rows.sense_checked


class Encoder:
    """Turns records of one layout into the messages of a stream, which begins with `head`."""

    def __init__(self, header: Header, rows: Rows) -> None:
        import pyarrow as pa

        about = {
            "version": VERSION,
            "shared": rows.shared,
            "genes": rows.genes,
            "sense_checked": rows.sense_checked,
            "header": dataclasses.asdict(header),
        }
        self.layout = layout_of(rows)
        arrays = self._wrapped(rows)
        fields = zip(rows.columns, (array.type for array in arrays), strict=True)
        self._schema = pa.schema(fields, {"evostats": json.dumps(about)})
        self._batch = pa.RecordBatch.from_arrays(arrays, schema=self._schema)
        self.head: bytes = self._schema.serialize().to_pybytes()

    def message(self, rows: Rows) -> Any:
        """Encode a record. Wrapping it costs more than writing it, so a batch is filled again."""
        columns = rows.columns.values()
        if [column.shape for column in columns] == [buffer.shape for buffer in self._buffers]:
            for buffer, column in zip(self._buffers, columns, strict=True):
                buffer[...] = column
        else:
            self._batch = type(self._batch).from_arrays(self._wrapped(rows), schema=self._schema)
        return self._batch.serialize()

    def _wrapped(self, rows: Rows) -> list[Any]:
        buffers = [np.array(each, each.dtype.type, order="C") for each in rows.columns.values()]
        # Arrow copies text and booleans, so filling their buffers would change nothing.
        self._buffers = buffers if all(b.dtype.kind in "iuf" for b in buffers) else []
        return list(map(_to_arrow, buffers))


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


class Stream(NamedTuple):
    """The whole records of a stream."""

    header: Header | None
    rows: list[Rows]
    # Whether it ends inside a message, as when its writer was killed or is still writing.
    is_torn: bool


def header_of(file: Path) -> Header | None:
    """Read the header of a run from one of its streams, if that much of it can be read."""
    import pyarrow as pa

    try:
        with pa.OSFile(str(file)) as source:
            return _about(file, pa.ipc.open_stream(source).schema)[0]
    except (pa.ArrowException, OSError, DamageError):
        return None


def decode(
    file: Path, size: int, count: int | None, kept: float = 1, seal: Seal | None = None
) -> Stream:
    """Read the first `count` records in a file's first bytes, or all before its torn tail.

    The narrowest columns are loaded, up to the share `kept` of all values. Others stay on disk.
    """
    header, about, rows = None, dict[str, Any](), []
    head, prefix, offset, length, records = b"", _MARKER, 0, _PIECE_BYTES, 0
    while True:
        data = head + _content(file, offset, min(length, size - offset))
        if seal:
            seal.require(file, size, data)
            seal = None
        messages = Messages(data, None if count is None else count - records)
        if messages.schema is not None and header is None:
            header, about = _about(file, messages.schema)
            if about["version"] == 1 and length < size:  # its strings show only in all its records
                length = size
                continue
        at_end = offset + length >= size or records + messages.count == count
        shift, head = offset - len(head), data[: messages.head_end]
        if messages.count:
            piece = _Piece(file, head, shift + messages.head_end, messages.end - messages.head_end)
            rows.append(_rows(piece, messages, about, kept))
            records += messages.count
            prefix = data[messages.start : messages.start + PREFIX_LENGTH]
        if at_end:
            break
        offset, length = shift + messages.end, _PIECE_BYTES if messages.count else 2 * length
    # A machine that crashed may leave zeros.
    tail = data[messages.end :].rstrip(b"\0") if records != count else b""
    if tail and (messages.has_more() or not prefix.startswith(tail[: len(prefix)])):
        raise DamageError(file, f"is damaged after {records} records")
    if count and records != count:
        fault = f"is damaged after {records} records, or the file that follows it is missing"
        raise DamageError(file, fault)
    _require_counting(file, [part.columns["generation"] for part in rows])
    return Stream(header, rows, bool(tail))


def _content(file: Path, offset: int, length: int) -> bytes:
    if length > 2 * _PIECE_BYTES:
        require_bytes(3 * length, f"Reading {file}", "It has a very long or a damaged record.")
    with file.open("rb") as opened:
        opened.seek(offset)
        return opened.read(length)


def _require_counting(file: Path, generations: list[Column]) -> None:
    last = None
    for column in generations:
        numbers = column[:] if last is None else np.append(last, column[:])
        steps, last = numbers[1:] - numbers[:-1], numbers[-1]
        if np.count_nonzero(steps) != np.count_nonzero(steps == 1):
            raise DamageError(file, "is damaged in its count of generations")


class _Piece(NamedTuple):
    """Some whole records of a stream, and the schema's bytes."""

    file: Path
    head: bytes
    offset: int
    length: int


@dataclasses.dataclass(frozen=True)
class _OnDisk:
    """A column of a piece, which is read again whenever it is needed."""

    piece: _Piece
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    nbytes: int = 0

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        file, head, offset, length = self.piece
        # A stream only grows, and its head names the attempt.
        data = (
            _content(file, 0, len(head)) + _content(file, offset, length) if file.exists() else b""
        )
        messages = Messages(data)
        if not data.startswith(head) or messages.end != len(head) + length:
            raise OSError(
                f"{file} was replaced or removed after its log was opened. Read it again."
            )
        return messages.columns([self.name])[self.name][rows]


def _about(file: Path, schema: Any) -> tuple[Header, dict[str, Any]]:
    """Return the run's header, and all that the schema says beside it."""
    try:
        about = json.loads(schema.metadata[b"evostats"])
        if about["version"] <= VERSION:
            typed: dict[str, Any] = {
                part: {name: from_json(label) for name, label in about["header"][part].items()}
                for part in ("factors", "labels")
            }
            return Header(**about["header"] | typed), about
    except (ValueError, TypeError, KeyError) as error:
        raise DamageError(file, "is damaged in its header") from error
    raise ValueError(f"{file} is not of a Recorder of this version. Upgrade evostats.")


def _rows(piece: _Piece, messages: Messages, about: dict[str, Any], kept: float) -> Rows:
    import pyarrow as pa

    try:
        arrays = messages.columns(messages.schema.names)
        shared, genes = tuple(about["shared"]), tuple(about["genes"])
        columns: dict[str, Column] = {**arrays, "generation": arrays["generation"]}
    except (pa.ArrowException, ValueError, LookupError) as error:
        raise DamageError(piece.file, "is damaged in its records") from error
    sizes = {name: array.nbytes for name, array in arrays.items()}
    room, on_disk = kept * sum(sizes.values()), []
    for name in sorted(sizes, key=sizes.__getitem__):
        array = arrays[name]
        if about["version"] == 1 and name == "genome" and array.dtype.kind == "U":
            columns[name] = rejoined(array)
        elif name in shared:
            columns[name] = without_repeats(array)
        elif (room := room - array.nbytes) < 0 and array.dtype.kind != "U":
            columns[name] = _OnDisk(piece, name, array.shape, array.dtype)
            on_disk.append(name)
    return Rows(columns, shared, genes, about.get("sense_checked", False), tuple(on_disk))
