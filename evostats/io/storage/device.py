"""Waiting until what was written is on the device, where it outlives a power cut."""

import errno
import os
from pathlib import Path


def sync(path: Path) -> None:
    """Flush a file's content, or a folder's list of names. A full disk may show only here."""
    is_folder = path.is_dir()
    if is_folder and os.name == "nt":  # Windows cannot open a folder
        return
    descriptor = os.open(path, os.O_RDONLY if is_folder else os.O_RDWR)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if not (is_folder and error.errno == errno.EINVAL):  # network shares may not sync folders
            raise
    finally:
        os.close(descriptor)
