"""Knowing a file that was cut off within its last number."""

import re
from collections.abc import Sequence
from pathlib import Path

_TAIL = 2**14
_ROWS_COMPARED = 10


class NoRowsError(ValueError):
    """A file is empty, or ends after its header."""

    def __init__(self, path: object) -> None:
        super().__init__(f"{path} has no rows of data.")


def unended_lines(path: Path, encoding: str) -> list[str]:
    """Return a file's last lines if the last of them has no line end, and else none."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TAIL, 0))
        text = file.read().decode(encoding, errors="replace")
    return [] if text.endswith(("\n", "\r")) else text.splitlines()


def looks_cut(lines: Sequence[str], delimiter: str) -> bool:
    """Tell whether the last line's last number lacks digits that those above it have."""
    mark = r"\." if delimiter == "," else "[.,]"
    number = re.compile(rf"(?<![\w.])\d+(?:{mark}(\d*))?([eE][-+]?\d*)?$")
    *above, last = [number.search(line[-100:]) for line in lines[-_ROWS_COMPARED:]] or [None]
    others = [match.groups("") for match in above if match]
    if not last or not others:
        return False
    decimals, exponent = last.groups("")
    if exponent or others[-1][1]:
        is_shorter = len(exponent) < min(len(own or "e-05") for _, own in others)
        return is_shorter and bool(others[-1][1]) and (bool(exponent) or float(last[0][0]) > 0)
    lengths = [len(digits) for digits, _ in others]
    # Rounding drops zeros at the end, and a fixed format keeps them.
    is_fixed = len(set(lengths)) == 1 and any(re.search(r"\d0$", digits) for digits, _ in others)
    return len(decimals) + (1 if is_fixed else 3) <= min(lengths)
