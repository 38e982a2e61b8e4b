"""Checks that refuse a bad parameter by its name."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray


def require_count(name: str, value: object, least: int = 1, most: float = math.inf) -> None:
    """Refuse anything but a whole number from ``least`` to ``most``."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise ValueError(f"{name}={value!r} must be a whole number{_range(least, most)}.")


def require_number(
    name: str, value: object, least: float = -math.inf, most: float = math.inf
) -> None:
    """Refuse anything but a finite number from ``least`` to ``most``."""
    if not least <= _finite(value) <= most:
        raise ValueError(f"{name}={value!r} must be a finite number{_range(least, most)}.")


def require_positive(name: str, value: object) -> None:
    """Refuse anything but a finite number above zero."""
    if not _finite(value) > 0:
        raise ValueError(f"{name}={value!r} must be a finite number above 0.")


def require_probability(name: str, value: object) -> None:
    """Refuse anything but a number from 0 to 1."""
    if not 0 <= _finite(value) <= 1:
        raise ValueError(f"{name}={value!r} must be a probability from 0 to 1 (5% is 0.05).")


def as_numbers(name: str, value: Any, finite: bool = True) -> NDArray[np.float64]:
    """Return a copy of an array as floats, or refuse what is no array of numbers."""
    try:
        numbers = np.array(value, float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
    if finite and not np.isfinite(numbers).all():
        index = np.argwhere(~np.isfinite(np.atleast_1d(numbers)))[0].tolist()
        raise ValueError(f"{name} has a missing or infinite value at {index}. Drop or fill it.")
    return numbers


def _finite(value: object) -> float:
    """Return the number, or NaN, which fails every comparison."""
    if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        return float(value)
    return math.nan


def _range(least: float, most: float) -> str:
    if most < math.inf:
        return f" from {least} to {most}"
    return f" of at least {least}" if least > -math.inf else ""
