"""Groups whose values were stored with few digits, beside rivals that have more."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from evostats.kernels.blocks import Array
from evostats.samples.layout import Samples
from evostats.samples.moments import Course

# Fewer digits are those of a discrete problem, and more are as good as all.
_DIGITS_OF_ROUNDING = range(4, 10)
_FULL_DIGITS, _MOST_COUNTED = 15, 12
_MOST_EXAMINED, _MOMENTS = 200, 16
_NOISE = 1e-13


class _Format(NamedTuple):
    """The most significant digits of a group's values, and their decimals if those are fixed."""

    digits: int | Array
    decimals: int | Array | None = None

    def rounded(self, values: Array) -> Array:
        decimals = self.digits - 1 - _exponent(values) if self.decimals is None else self.decimals
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            scale = 10.0**decimals
            rounded = np.round(values * scale) / scale
        return np.where(np.isfinite(rounded), rounded, values)

    def changes(self, values: Array) -> Array:
        with np.errstate(invalid="ignore"):
            return np.asarray(abs(self.rounded(values) - values) > _NOISE * abs(values))


class _Rounding(NamedTuple):
    """A group's format in some slices, and which of the rivals' values there have more digits."""

    group: int
    slices: Array | slice
    format: _Format
    finer: Array


def at_stored_digits(samples: Samples, course: Course) -> Samples:
    """Tie the values that a group's stored digits cannot tell from its own.

    Runs that all end at 5885.3327 would else lose to the same runs, printed as 5885.33.
    """
    if samples.values.dtype != float:
        return samples
    values = samples.values.reshape(-1, *samples.values.shape[-2:])
    roundings = [*_over_all_slices(values), *_within_slices(values), *_to_zero(samples, course)]
    marks = np.zeros(values.shape[1], bool)
    if roundings:
        values = values.copy()
    for group, slices, own, finer in roundings:
        part = values[slices]
        rounded, is_finite = own.rounded(part), np.isfinite(part)
        rows = np.arange(len(part))[:, None, None]
        keys = rows + 1j * np.nan_to_num(rounded)  # a value is looked up within its slice
        alike = np.isin(keys, keys[:, group][is_finite[:, group]]) & is_finite
        hidden = alike & finer & (rounded != part)
        if hidden.any():
            marks[group], hidden[:, group] = True, hidden.any(axis=(1, 2))[:, None]
            values[slices] = np.where(hidden, rounded, part)
    if not marks.any():
        return samples
    marks = np.broadcast_to(marks, samples.values.shape[:-1])
    samples = replace(samples, values=values.reshape(samples.values.shape))
    return samples.recording(few_digits=samples.per_group(marks))


def _over_all_slices(values: Array) -> Iterator[_Rounding]:
    """Find the groups that have few digits everywhere."""
    if not any(map(_may_be_rounded, values[0, :, 0])):
        return
    examined = [_some_of(values[:, group]) for group in range(values.shape[1])]
    for group, own in enumerate(map(_format_of, examined)):
        if own is not None and own.digits in _DIGITS_OF_ROUNDING:
            finer = np.array([own.changes(some).any() for some in examined])
            if finer.any():
                yield _Rounding(group, slice(None), own, finer[:, None])


def _within_slices(values: Array) -> Iterator[_Rounding]:
    """Find the groups that have few digits on some problems, as MATLAB prints them."""
    if len(values) == 1 or _Format(_DIGITS_OF_ROUNDING[-1]).changes(values[..., 0]).all():
        return
    has_fractions = np.asarray(values > np.floor(values)).any(axis=2)
    if not has_fractions.any():
        return
    digits = _most_digits(values)
    is_rounded = np.isin(digits, _DIGITS_OF_ROUNDING) & has_fractions
    # With a last digit of 0, one value seems to have fewer than its format.
    is_rounded &= digits + 1 < digits.max(axis=1, keepdims=True)
    if not is_rounded.any():
        return
    # Where all have the same decimals, it is only larger values that have more digits.
    largest = np.max(abs(values), axis=2, where=np.isfinite(values), initial=0)
    decimals = np.min(digits - 1 - _exponent(largest), axis=1, where=is_rounded, initial=np.inf)
    is_longer = _Format(0, decimals[:, None, None]).changes(values)
    is_rounded[~is_longer.any(axis=(1, 2))] = False
    for group in np.flatnonzero(is_rounded.any(axis=0)).tolist():
        slices = is_rounded[:, group]
        own = digits[slices, group, None, None]
        yield _Rounding(group, slices, _Format(own), digits[slices, :, None] > own + 1)


def _exponent(values: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.floor(np.log10(np.abs(values))))


def _most_digits(values: Array) -> Array:
    """Count the significant digits of the longest value on the last axis, up to twelve."""
    with np.errstate(invalid="ignore", over="ignore"):
        mantissas = np.round(values * 10.0 ** (_MOST_COUNTED - 1 - _exponent(values)))
    whole = np.nan_to_num(mantissas, posinf=0, neginf=0).astype(np.int64)
    powers = 10 ** np.arange(1, _MOST_COUNTED)
    divisor = np.gcd.reduce(whole, axis=-1, initial=powers[-1], keepdims=True)
    return np.asarray(_MOST_COUNTED - (divisor % powers == 0).sum(axis=-1))


def _to_zero(samples: Samples, course: Course) -> Iterator[_Rounding]:
    """Find the groups that end at 0 by their fixed decimals, which only their curves show."""
    values, length = samples.values, course.log.sizes.get("generation", 1)
    if length == 1 or "generation" in samples.sizes:
        return
    values = values.reshape(-1, *values.shape[-2:])
    is_tiny = (values != 0) & (abs(values) < 10.0**-_DIGITS_OF_ROUNDING.start)
    at_zero = ((values == 0) & is_tiny.any(axis=(1, 2), keepdims=True)).any(axis=(0, 2))
    if not at_zero.any() or "generation" not in course.generation_scores.dims:
        return
    moments = np.unique(np.geomspace(1, length, _MOMENTS).astype(int) - 1)
    scores = course.generation_scores.isel(generation=moments).compute()
    earlier = [samples.like_values(scores.isel(generation=k)) for k in range(len(moments))]
    curves = np.reshape(np.broadcast_arrays(samples.values, *earlier), (-1, *values.shape[1:]))
    for group in np.flatnonzero(at_zero).tolist():
        own = _format_of(_some_of(curves[:, group].reshape(-1, 1)))
        if own is not None and own.digits < _FULL_DIGITS and own.decimals in _DIGITS_OF_ROUNDING:
            yield _Rounding(group, slice(None), own, is_tiny)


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
