"""How much memory this process may still take, and refusing what would not fit."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

# Below so many bytes, asking the system would take longer than the allocation.
_TRIFLE = 2**22
_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# In each version of control groups: the limit, the usage, and the entries for cached files.
_VERSION_2 = ("memory.max", "memory.current", ("active_file", "inactive_file"))
_VERSION_1 = (
    "memory.limit_in_bytes",
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)


def free_memory() -> int:
    """Return the bytes left under the tightest limit: the computer's, a container's or a job's."""
    import psutil

    return max(min([psutil.virtual_memory().available, *_left_in_groups(), *_left_in_limits()]), 0)


def fits(needed: int) -> bool:
    """Tell whether so many bytes can be allocated."""
    return needed <= _TRIFLE or needed <= free_memory()


def is_loaded(size: int) -> bool:
    """Tell whether a stored log of so many bytes is loaded, which must leave room to work on it."""
    return fits(4 * size)


def require_bytes(needed: int, what: str, remedy: str) -> None:
    """Refuse an allocation that cannot fit."""
    if not fits(needed):
        raise MemoryError(
            f"{what} would take {_in_words(needed)}, more than the {_in_words(free_memory())} "
            f"that this process has left. {remedy}"
        )


def require_memory(sizes: Mapping[Any, int], bytes_per_cell: int, cause: str) -> None:
    """Refuse a padded array that cannot fit."""
    shape = " x ".join(f"{size:,} {dim}" for dim, size in sizes.items())
    require_bytes(math.prod(sizes.values()) * bytes_per_cell, f"The padded log ({shape})", cause)


def _in_words(size: int) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"


def _left_in_groups() -> Iterator[int]:
    """Yield what each of Linux's control groups around this process leaves."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        limit, usage, cached = _VERSION_1 if controllers else _VERSION_2
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            folder = _GROUPS / ("memory" if controllers else "") / group
            try:
                left = int((folder / limit).read_text()) - int((folder / usage).read_text())
                entries = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            except (OSError, ValueError):  # hidden from a container, or without a limit
                continue
            yield left + sum(int(entries.get(name, 0)) for name in cached)


def _left_in_limits() -> Iterator[int]:
    """Yield what ``ulimit -v`` and ``ulimit -d`` leave."""
    import psutil

    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        used = process.memory_info()
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield limit - taken
