"""How many digits numbers were printed with."""

from decimal import Decimal
from typing import NamedTuple

import numpy as np

from evostats.kernels.blocks import Array

MOST_COUNTED = 12
_NOISE = 1e-13


class Format(NamedTuple):
    """The most significant digits of a group's values, and their decimals if those are fixed."""

    digits: int | Array
    decimals: int | Array | None = None

    def rounded(self, values: Array) -> Array:
        """Round values as this format would print them."""
        decimals = self.digits - 1 - exponent_of(values) if self.decimals is None else self.decimals
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            scale = 10.0**decimals
            rounded = np.round(values * scale) / scale
        return np.where(np.isfinite(rounded), rounded, values)

    def changes(self, values: Array) -> Array:
        """Mark the values that have more digits than this format."""
        with np.errstate(invalid="ignore"):
            return np.asarray(abs(self.rounded(values) - values) > _NOISE * abs(values))


def exponent_of(values: Array) -> Array:
    """Return the power of ten of each value's first digit."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.floor(np.log10(np.abs(values))))


def most_digits(values: Array) -> Array:
    """Count the significant digits of the longest value on the last axis, up to twelve."""
    with np.errstate(invalid="ignore", over="ignore"):
        mantissas = np.round(values * 10.0 ** (MOST_COUNTED - 1 - exponent_of(values)))
    whole = np.nan_to_num(mantissas, posinf=0, neginf=0).astype(np.int64)
    powers = 10 ** np.arange(1, MOST_COUNTED)
    divisor = np.gcd.reduce(whole, axis=-1, initial=powers[-1], keepdims=True)
    return np.asarray(MOST_COUNTED - (divisor % powers == 0).sum(axis=-1))


def printed(value: np.floating) -> tuple[int, int]:
    """Count the significant digits and the decimals of a number's shortest form."""
    _, digits, exponent = Decimal(repr(float(value))).normalize().as_tuple()
    return len(digits), -int(exponent)


def format_of(some: Array) -> Format | None:
    """Tell how a group's values were printed; None where they are all whole."""
    if (some == some.round()).all():
        return None
    digits, decimals = np.transpose([printed(value) for value in some])
    is_fixed = (decimals == decimals.max()).sum() > (digits == digits.max()).sum()
    return Format(int(digits.max()), int(decimals.max()) if is_fixed else None)
