"""Loading a log whose values are on disk."""

from typing import Any

import numpy as np
import xarray as xr

from evostats.log.marks import marks_of, verified, with_marks
from evostats.memory import free_memory
from evostats.ragged.array import as_array, is_ragged
from evostats.ragged.blocks import shape_of, trimmed
from evostats.ragged.building import stays_padded
from evostats.ragged.parts import Box, Part, boxes_of, from_tiles
from evostats.ragged.walk import aligned_blocks, filled


def loaded(log: xr.Dataset, room: int | None = None) -> xr.Dataset | None:
    """Copy a log's ragged arrays into memory, as NumPy's if they have little padding.

    Returns None if they take more bytes than `room`, by default most of the free memory.
    """
    if not any(is_ragged(each) or _is_read_only(each) for each in log.variables.values()):
        return log
    plain, left = verified(log), int(0.8 * free_memory()) if room is None else room
    ragged = {name: each for name, each in plain.variables.items() if is_ragged(each)}
    parts: Any = {name: each.data.part for name, each in ragged.items()}
    rectangle = sum(each.size * each.dtype.itemsize for each in ragged.values())
    form = filled
    if rectangle > left or not stays_padded(rectangle, 0):  # its padding decides
        if (parts := _trimmed_copies(parts, left)) is None:
            return None
        data = sum(box.values.nbytes for part in parts.values() for box in boxes_of(part))
        form = filled if stays_padded(rectangle, data) else as_array
    copies = {name: each.copy(data=form(parts.pop(name))) for name, each in ragged.items()}
    copies |= {name: each.copy() for name, each in plain.variables.items() if _is_read_only(each)}
    return with_marks(plain.assign(copies), marks_of(log))


def _trimmed_copies(parts: dict[Any, Part], room: int) -> dict[Any, Part] | None:
    """Read parts without their padding, unless they take more bytes than `room`."""
    copies = {}
    for name, part in parts.items():
        tiles = []
        for tile, (block,) in aligned_blocks([part]):
            block = trimmed(block).copy()
            if (room := room - block.nbytes) < 0:
                return None
            tiles.append((tile, Box(block, shape_of(tile))))
        copies[name] = from_tiles(tiles)
    return copies


def _is_read_only(variable: xr.Variable) -> bool:
    """Tell a small selection of a ragged array."""
    if isinstance(variable, xr.IndexVariable) or not isinstance(variable.data, np.ndarray):
        return False
    return not variable.data.flags.writeable
