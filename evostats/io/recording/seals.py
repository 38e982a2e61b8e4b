"""The size and checksum of each stream of a finished run, by which any later damage shows."""

import zlib
from pathlib import Path
from typing import NamedTuple

from evostats.io.recording.errors import DamageError
from evostats.io.storage.device import sync

_BLOCK = 2**18


class Seal(NamedTuple):
    """What a stream held when its run finished."""

    size: int
    crc32: int

    def require(self, file: Path, size: int, start: bytes) -> None:
        """Refuse a file of this size unless it begins with the bytes that were sealed.

        A small file is not read again, since `start` holds its first bytes.
        """
        if size < self.size:
            raise DamageError(file, f"is damaged: it has {size} of its {self.size} bytes")
        is_read = len(start) >= self.size
        crc32 = zlib.crc32(start[: self.size]) if is_read else _checksum(file, self.size)
        if crc32 != self.crc32:
            raise DamageError(file, "is damaged: its checksum is wrong")


def sealed(file: Path) -> Seal:
    """Sync a stream to the device, and return its seal."""
    size = file.stat().st_size
    sync(file)
    return Seal(size, _checksum(file, size))


def _checksum(file: Path, size: int) -> int:
    crc32 = 0
    with open(file, "rb", buffering=0) as opened:
        while block := opened.read(min(_BLOCK, size)):
            crc32, size = zlib.crc32(block, crc32), size - len(block)
    return crc32
