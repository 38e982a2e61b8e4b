"""Records as an Arrow IPC stream: a schema that holds the run's header, and a batch for each."""

import dataclasses
import functools
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evostats.io.recording.errors import DamageError
from evostats.io.recording.labels import from_json
from evostats.io.recording.records import VERSION, Header, Rows
from evostats.io.recording.text_genomes import rejoined

# Each message begins with these bytes, and then the length of its description.
_MARKER = b"\xff\xff\xff\xff"
_PREFIX_LENGTH = 8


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
    rows: Rows | None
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


def decode(file: Path, data: bytes, count: int | None) -> Stream:
    """Read the first `count` records of a file's bytes, or all before its torn tail."""
    import pyarrow as pa

    source, schema, batches = pa.BufferReader(data), None, list[Any]()
    start = end = 0  # of the last whole message
    try:
        reader = pa.ipc.open_stream(source)
        schema, end = reader.schema, source.tell()
        while len(batches) != count:
            batches.append(reader.read_next_batch())
            start, end = end, source.tell()
    except (StopIteration, pa.ArrowException, OSError):
        pass  # what is left tells a torn tail from damage
    header, about = (None, {}) if schema is None else _about(file, schema)
    # A machine that crashed may leave zeros.
    tail = data[end:].rstrip(b"\0") if len(batches) != count else b""
    prefix = data[start : start + _PREFIX_LENGTH] if batches else _MARKER
    if tail and (source.read().strip(b"\0") or not prefix.startswith(tail[: len(prefix)])):
        raise DamageError(file, f"is damaged after {len(batches)} records")
    if count and len(batches) != count:
        fault = f"is damaged after {len(batches)} records, or the file that follows it is missing"
        raise DamageError(file, fault)
    return Stream(header, _rows(file, batches, about) if batches else None, bool(tail))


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


def _rows(file: Path, batches: list[Any], about: dict[str, Any]) -> Rows:
    import pyarrow as pa

    try:
        table = pa.Table.from_batches(batches)
        table.validate(full=True)
        columns = {name: _from_arrow(table[name]) for name in table.column_names}
        rows = Rows(
            columns,
            tuple(about["shared"]),
            tuple(about["genes"]),
            about.get("sense_checked", False),
        )
        steps = np.diff(columns["generation"])
    except (pa.ArrowException, ValueError, KeyError) as error:
        raise DamageError(file, "is damaged in its records") from error
    if ((steps != 0) & (steps != 1)).any():
        raise DamageError(file, "is damaged in its count of generations")
    if about["version"] == 1 and "genome" in columns:
        columns["genome"] = rejoined(columns["genome"])
    return rows


def _from_arrow(column: Any) -> NDArray[Any]:
    array = column.combine_chunks()
    width = getattr(array.type, "list_size", None)
    flat = (array if width is None else array.flatten()).to_numpy(zero_copy_only=False)
    values: NDArray[Any] = flat.astype(str) if flat.dtype == np.object_ else flat
    return values if width is None else values.reshape(len(array), width)
