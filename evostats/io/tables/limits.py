"""The sizes beyond which a file is refused at once, before it fills the disk or the memory."""

from pathlib import Path

MOST_COLUMNS = 100_000
MOST_NESTING = 32
MOST_MEMBERS = 100_000
# A packed file may expand to this many bytes, or by this factor if that is more.
EXPANDED_BYTES = 2**28
EXPANSION_FACTOR = 100


def require_columns(count: int, name: object) -> None:
    """Refuse a table with too many columns."""
    if count > MOST_COLUMNS:
        raise ValueError(
            f"{name} has {count:,} columns, and the limit is {MOST_COLUMNS:,}. Save the values as "
            "an array, or load them yourself and pass them to evostats.from_arrays."
        )


def require_expansion(size: int, packed: Path) -> None:
    """Refuse a packed file that expands to too many bytes."""
    limit = max(EXPANDED_BYTES, EXPANSION_FACTOR * packed.stat().st_size)
    if size > limit:
        raise ValueError(
            f"{packed} expands to more than {limit / 2**20:,.0f} MiB, the limit for a file of its "
            "size. If you trust it, unpack or load it yourself."
        )


def too_deep(name: object) -> ValueError:
    """Word the error for lists and objects that are nested too deeply."""
    return ValueError(f"{name} is nested more than {MOST_NESTING} levels deep, which is the limit.")
