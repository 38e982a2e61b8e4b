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

    def require(self, file: Path, data: bytes) -> None:
        """Refuse a file's bytes unless they begin with those that were sealed."""
        if len(data) < self.size:
            raise DamageError(file, f"is damaged: it has {len(data)} of its {self.size} bytes")
        if zlib.crc32(memoryview(data)[: self.size]) != self.crc32:
            raise DamageError(file, "is damaged: its checksum is wrong")


def sealed(file: Path) -> Seal:
    """Sync a stream to the device, and return its seal."""
    size = crc32 = 0
    with file.open("rb") as opened:
        while block := opened.read(_BLOCK):
            size, crc32 = size + len(block), zlib.crc32(block, crc32)
    sync(file)
    return Seal(size, crc32)
