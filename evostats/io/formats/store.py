"""The folder that a Recorder writes."""

from pathlib import Path

import xarray as xr

from evostats.io.recording.folder import streams_in
from evostats.io.recording.reading import read_store
from evostats.log.sense import Sense


def recognises(path: Path) -> bool:
    """Tell whether this is a folder with a recorded run."""
    return path.is_dir() and any(streams_in(path))


def read(path: Path, *, sense: Sense | None = None) -> xr.Dataset:
    """Read every generation that was written whole."""
    return read_store(path)
