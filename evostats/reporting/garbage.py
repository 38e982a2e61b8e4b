"""Sparing a report the time that Python spends in looking for garbage."""

import contextlib
import gc
from collections.abc import Iterator

_NEW_OBJECTS = 200_000


@contextlib.contextmanager
def collecting_rarely() -> Iterator[None]:
    """Look for cycles less often. Numba and Matplotlib make millions of objects that live on."""
    usual, *older = gc.get_threshold()
    if not 0 < usual < _NEW_OBJECTS:  # the user, or a report on another thread, has seen to it
        yield
        return
    gc.set_threshold(_NEW_OBJECTS, *older)
    try:
        yield
    finally:
        gc.set_threshold(usual, *older)
