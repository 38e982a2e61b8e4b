"""Finding the whole messages in some bytes of an Arrow IPC stream, and their columns."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# Each message begins with four bytes of a marker, and four with the length of its description.
PREFIX_LENGTH = 8
_FEWEST_ALIKE = 8


class _Alike(NamedTuple):
    """Messages with one description, so that each column recurs at a fixed distance."""

    first: Any
    messages: int
    length: int


class Messages:
    """Up to `limit` whole records at the start of some bytes, which begin with the schema.

    The schema ends at `head_end`, and the last whole message lies from `start` to `end`.
    """

    def __init__(self, data: bytes, limit: int | None = None) -> None:
        import pyarrow as pa

        self._data, self._buffer = data, pa.py_buffer(data)
        self._source = pa.BufferReader(self._buffer)
        self._groups: list[list[Any] | _Alike] = []
        self.schema: Any = None
        self.count = self.head_end = self.start = self.end = 0
        try:
            reader = pa.ipc.open_stream(self._source)
            self.schema, self.head_end = reader.schema, self._source.tell()
            self.end = self.head_end
            while self.count != limit:
                self._add(reader.read_next_batch(), len(data) if limit is None else limit)
        except (StopIteration, pa.ArrowException, OSError):
            pass  # what is left tells a torn tail from damage

    def has_more(self) -> bool:
        """Tell whether data follow where reading stopped. A crashed machine may leave zeros."""
        return bool(self._source.read().strip(b"\0"))

    def _add(self, batch: Any, limit: int) -> None:
        """Take a record, and skip those like it: Arrow needs microseconds for each."""
        data, start = self._data, self.end
        length, count = self._source.tell() - start, 1
        described = int.from_bytes(data[start + 4 : start + PREFIX_LENGTH], "little")
        description = data[start : start + PREFIX_LENGTH + described]
        most = min((len(data) - start) // length, limit - self.count)
        while (
            count < most
            and most >= _FEWEST_ALIKE
            and data.startswith(description, start + count * length)
        ):
            count += 1
            if count == _FEWEST_ALIKE and None in map(self._offset, batch.columns):
                count = 1
                break
        if count >= _FEWEST_ALIKE:
            self._groups.append(_Alike(batch, count, length))
            self._source.seek(start + count * length)
        elif self._groups and isinstance(self._groups[-1], list):
            self._groups[-1].append(batch)
        else:
            self._groups.append([batch])
        count = count if count >= _FEWEST_ALIKE else 1
        self.count += count
        self.start, self.end = start + (count - 1) * length, start + count * length

    def _offset(self, column: Any) -> int | None:
        """Return where a column's values lie in the bytes, if they are plain numbers."""
        import pyarrow as pa

        flat = column.values if pa.types.is_fixed_size_list(column.type) else column
        plain = pa.types.is_integer(flat.type) or pa.types.is_floating(flat.type)
        if not plain or column.null_count or flat.null_count or flat.buffers()[1] is None:
            return None
        offset: int = flat.buffers()[1].address - self._buffer.address
        return offset if 0 <= offset < len(self._data) else None

    def columns(self, names: Sequence[str]) -> dict[str, NDArray[Any]]:
        """Return a copy of some columns, named in the schema's order, of all the records."""
        import pyarrow as pa

        # Arrow's own pool claims a gigabyte of addresses, which counts under a job's limit.
        pool, arrays = pa.system_memory_pool(), dict[str, list[Any]]()
        for group in self._groups:
            table = pa.Table.from_batches(group if isinstance(group, list) else [group.first])
            table.validate(full=True)
            table = table if len(names) == table.num_columns else table.select(names)
            batch = table.combine_chunks(pool).to_batches()[0]
            for name, column in zip(names, batch.columns, strict=True):
                values = _from_arrow(column)
                if isinstance(group, _Alike):
                    offset, shape = (
                        self._offset(group.first.column(name)) or 0,
                        (group.messages, *values.shape),
                    )
                    strides = (group.length, *values.strides)
                    values = np.ndarray(shape, values.dtype, self._data, offset, strides)
                    values = values.reshape(-1, *shape[2:])
                arrays.setdefault(name, []).append(values)
        return {name: np.concatenate(own) for name, own in arrays.items()}


def _from_arrow(array: Any) -> NDArray[Any]:
    width = getattr(array.type, "list_size", None)
    flat = (array if width is None else array.flatten()).to_numpy(zero_copy_only=False)
    values: NDArray[Any] = flat.astype(str) if flat.dtype == np.object_ else flat
    return values if width is None else values.reshape(len(array), width)
