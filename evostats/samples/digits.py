"""Groups whose values were stored with few digits, beside rivals that have more."""

from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from evostats.kernels.blocks import Array
from evostats.samples.layout import Samples

# Fewer digits are those of a discrete problem, and more are as good as all.
_DIGITS_OF_ROUNDING = range(4, 10)
_MOST_EXAMINED = 200


class _Format(NamedTuple):
    """The most significant digits of a group's values, and their decimals if those are fixed."""

    digits: int
    decimals: int | None

    def rounded(self, values: Array) -> Array:
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            decimals = self.digits - 1 - np.floor(np.log10(np.abs(values)))
            scale = 10.0 ** (decimals if self.decimals is None else self.decimals)
            rounded = np.round(values * scale) / scale
        return np.where(np.isfinite(rounded), rounded, values)


def at_stored_digits(samples: Samples) -> Samples:
    """Tie the values that a group's stored digits cannot tell from its own.

    Runs that all end at 5885.3327 would else lose to the same runs, printed as 5885.33.
    """
    first_runs = samples.values[(0,) * len(samples.slices)][:, 0]
    if first_runs.dtype != float or not any(map(_may_be_rounded, first_runs)):
        return samples
    values = samples.values.reshape(-1, *samples.values.shape[-2:])
    examined = [_some_of(values[:, group]) for group in range(values.shape[1])]
    formats = list(map(_format_of, examined))
    rows = np.arange(len(values))[:, None, None]
    marks = np.zeros(len(formats), bool)
    for group, own in enumerate(formats):
        if own is None or own.digits not in _DIGITS_OF_ROUNDING:
            continue
        finer = [not np.allclose(own.rounded(some), some, 1e-13, 0) for some in examined]
        finer[group] = False
        if not any(finer):
            continue
        rounded = own.rounded(values)
        keys = rows + 1j * np.nan_to_num(rounded)  # a value is looked up within its slice
        alike = np.isin(keys, keys[:, group][np.isfinite(values[:, group])]) & np.isfinite(values)
        hidden = alike & np.array(finer)[:, None] & (rounded != values)
        if hidden.any():
            marks[group], hidden[:, group] = True, True
            values = np.where(hidden, rounded, values)
    if not marks.any():
        return samples
    marks = np.broadcast_to(marks, samples.values.shape[:-1])
    samples = replace(samples, values=values.reshape(samples.values.shape))
    return samples.recording(few_digits=samples.per_group(marks))


def _may_be_rounded(value: np.floating) -> bool:
    return not np.isfinite(value) or _printed(value)[0] < _DIGITS_OF_ROUNDING.stop


def _printed(value: np.floating) -> tuple[int, int]:
    """Count the significant digits and the decimals of a number's shortest form."""
    _, digits, exponent = Decimal(repr(float(value))).normalize().as_tuple()
    return len(digits), -int(exponent)


def _some_of(values: Array) -> Array:
    """Pick some of a group's values that show its digits."""
    some = values[:: max(values.size // _MOST_EXAMINED, 1), :_MOST_EXAMINED]
    return np.unique(some[np.isfinite(some) & (some != 0)])


def _format_of(some: Array) -> _Format | None:
    """Tell how a group's values were printed; None where they are all whole."""
    if (some == some.round()).all():
        return None
    digits, decimals = np.transpose([_printed(value) for value in some])
    is_fixed = (decimals == decimals.max()).sum() > (digits == digits.max()).sum()
    return _Format(int(digits.max()), int(decimals.max()) if is_fixed else None)
