"""Unpacking archives and compressed files, so that every reader meets plain ones."""

import bz2
import gzip
import lzma
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa

from evostats.io.tables.limits import MOST_MEMBERS, require_expansion

_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(str(path), "zstd"),
}
_ARCHIVES = (".zip", ".tar", ".tgz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz")
_DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
)
_MOST_LAYERS = 3
_BLOCK = 2**22


def is_archive(path: Path) -> bool:
    """Tell whether a file's name is that of an archive, which stands for a folder."""
    return path.name.lower().endswith(_ARCHIVES) and path.is_file()


def inner_name(path: Path) -> Path:
    """Return the path without the ending of its compression."""
    return path.with_suffix("") if path.suffix.lower() in _OPENERS else path


class Unpacker:
    """A temporary folder for what is unpacked, and the packed files that its paths stand for."""

    def __init__(self) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._packed: dict[Path, Path] = {}
        self._unpacked: dict[Path, Path] = {}
        self._sizes: dict[Path, int] = {}

    def close(self) -> None:
        """Delete what was unpacked."""
        if self._folder is not None:
            self._folder.cleanup()

    def opened(self, path: Path) -> Path:
        """Return the folder of an archive, the content of a compressed file, or the path itself."""
        if not is_archive(path) and (inner_name(path) == path or not path.is_file()):
            return path
        if path not in self._unpacked:
            self._unpacked[path] = self._unpack(path)
        return self._unpacked[path]

    def shown(self, path: Path) -> Path:
        """Return the path by which the user knows an unpacked file."""
        for target in (path, *path.parents) if self._packed else ():
            if target in self._packed:
                return self.shown(self._packed[target]) / path.relative_to(target)
        return path

    def in_user_terms(self, message: str) -> str:
        """Replace the temporary paths in a message."""
        for target in self._packed if self._folder and self._folder.name in message else ():
            message = message.replace(str(target), str(self.shown(target)))
        return message

    def _layers(self, path: Path) -> list[Path]:
        """List the packed files around a path, ending with the outermost."""
        around = next((self._packed[p] for p in (path, *path.parents) if p in self._packed), None)
        return [path] if around is None else [path, *self._layers(around)]

    def _unpack(self, path: Path) -> Path:
        layers = self._layers(path)
        if len(layers) > _MOST_LAYERS:
            raise ValueError(f"{path} is packed more than {_MOST_LAYERS} times. Unpack it first.")
        self._folder = self._folder or tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        home = Path(tempfile.mkdtemp(dir=self._folder.name))
        target = home / (path if is_archive(path) else inner_name(path)).name
        self._packed[target] = path

        def count(size: int, members: int = 1) -> None:
            self._sizes[layers[-1]] = self._sizes.get(layers[-1], 0) + size
            require_expansion(self._sizes[layers[-1]], layers[-1])
            if members > MOST_MEMBERS:
                raise ValueError(f"{path} holds more than {MOST_MEMBERS:,} files. Unpack it first.")

        extract = _unzip if path.suffix.lower() == ".zip" else _untar
        try:
            (extract if is_archive(path) else _decompress)(path, target, count)
        except _DAMAGE as error:
            raise ValueError(f"Cannot unpack {path}: {error}") from error
        return target


def _unzip(path: Path, target: Path, count: Callable[[int, int], None]) -> None:
    target.mkdir()
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        count(sum(member.file_size for member in members), len(members))
        archive.extractall(target)


def _untar(path: Path, target: Path, count: Callable[[int, int], None]) -> None:
    target.mkdir()
    with tarfile.open(path) as archive:
        for number, member in enumerate(archive, 1):
            count(member.size, number)
            if member.isfile():
                archive.extract(member, target, filter="data")


def _decompress(path: Path, target: Path, count: Callable[[int, int], None]) -> None:
    with _OPENERS[path.suffix.lower()](path) as packed, target.open("wb") as plain:
        while block := packed.read(_BLOCK):
            count(len(block), 1)
            plain.write(block)
