"""Groups whose values were stored with few digits, beside rivals that have more."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evostats.kernels.blocks import Array, map_blocks
from evostats.log.refusals import UnsafeVerdictError
from evostats.samples.doubts import Doubt
from evostats.samples.formats import (
    MOST_COUNTED,
    Format,
    exponent_of,
    format_of,
    most_digits,
    printed,
)
from evostats.samples.layout import Samples
from evostats.samples.moments import Course

# Fewer digits are those of a discrete problem, and more are as good as all.
_DIGITS_OF_ROUNDING = range(4, 10)
_FULL_DIGITS = 15
# One value that all runs share may be an exact optimum, and those seldom have this many digits.
_DIGITS_OF_A_LONE_VALUE = 6
_VALUES_THAT_SHOW_A_FORMAT = 3
_MOST_EXAMINED, _MOMENTS = 200, 16


class _Rounding(NamedTuple):
    """A group's format in some slices, and which of the rivals' values there have more digits."""

    group: int
    slices: Array | slice
    format: Format
    finer: Array


def at_stored_digits(samples: Samples, course: Course) -> Samples:
    """Tie the values that a group's stored digits cannot tell from its own.

    Runs that all end at 5885.3327 would else lose to the same runs, printed as 5885.33.
    """
    if samples.values.dtype != float:
        return samples
    values = samples.values.reshape(-1, *samples.values.shape[-2:])
    roundings = [
        *_over_all_slices(values),
        *_within_slices(values),
        *_to_whole_numbers(samples, course),
    ]
    marks = np.zeros(values.shape[1], bool)
    if not roundings:
        return samples
    values, stored = values.copy(), _with_earlier_values(samples, course)
    for group, slices, own, finer in roundings:
        part = values[slices]
        rounded, is_finite = own.rounded(part), np.isfinite(part)
        rows = np.arange(len(part))[:, None, None]
        keys = rows + 1j * np.nan_to_num(rounded)  # a value is looked up within its slice
        alike = np.isin(keys, keys[:, group][is_finite[:, group]]) & is_finite
        hidden = alike & finer & (rounded != part)
        if hidden.any():
            hidden &= _looks_printed(samples, stored[:, group], group)[slices, None, None]
        if hidden.any():
            marks[group], hidden[:, group] = True, hidden.any(axis=(1, 2))[:, None]
            values[slices] = np.where(hidden, rounded, part)
    if not marks.any():
        return samples
    marks = np.broadcast_to(marks, samples.values.shape[:-1])
    samples = replace(samples, values=values.reshape(samples.values.shape), untied=samples.values)
    return samples.recording(few_digits=samples.per_group(marks))


def with_ties_as_doubts(samples: Samples) -> Samples:
    """Give each group its own values back, and doubt what the ties would overturn.

    Whether a run reached a target does not depend on how its rivals were printed.
    """
    if samples.untied is None:
        return samples

    def refusal(group: int) -> UnsafeVerdictError:
        return UnsafeVerdictError(
            f"The values of {samples.labels(samples.group)[group]} have too few digits to tell "
            "whether they reach the target more often than others. Pass a coarser target=."
        )

    marks = samples.records["few_digits"].values.reshape(*samples.values.shape[:-1], 1)
    has_few = np.broadcast_to(marks, samples.values.shape)
    doubt = Doubt("skipped", has_few, refusal, best=samples.values)
    return replace(samples, values=samples.untied, untied=None, doubts=(*samples.doubts, doubt))


def _looks_printed(samples: Samples, stored: Array, group: int) -> Array:
    """Mark the slices in which a group's short values are rounded, and not exact.

    Runs that all hit an optimum of 79.48 have few digits too. Printing shows in that different
    values are short, those on the way included.
    """
    telling = np.isfinite(stored) & (stored > np.floor(stored))
    if samples.role.optimum is not None and "errors" not in samples.records:
        optimum = np.broadcast_to(samples.like_values(samples.role.optimum), samples.values.shape)
        telling &= stored != optimum[..., group, :1].reshape(-1, 1)
    values = np.sort(np.where(telling, stored, np.nan), axis=1)
    distinct = np.isfinite(values) & (np.diff(values, axis=1, prepend=np.nan) != 0)
    long = (distinct & Format(MOST_COUNTED).changes(values)).sum(axis=1)
    short = distinct.sum(axis=1) - long
    shows_format = (short >= _VALUES_THAT_SHOW_A_FORMAT) & (short > long)
    if long.sum() >= short.sum():
        return np.asarray(shows_format)
    is_likely = shows_format.any() | (most_digits(values) >= _DIGITS_OF_A_LONE_VALUE)
    return np.asarray(shows_format | (is_likely & (long == 0)))


def _with_earlier_values(samples: Samples, course: Course) -> Array:
    """Return the values, and some from earlier in their runs, as ``(slice, group, value)``."""
    length, found = course.log.sizes.get("generation", 1), [samples.values]
    if length > 1 and "generation" not in samples.sizes:
        moments = np.unique(np.geomspace(1, length, _MOMENTS).astype(int) - 1)
        scores = course.generation_scores.isel(generation=moments, missing_dims="ignore")
        if "generation" in scores.dims:
            found += [samples.like_values(scores.isel(generation=k)) for k in range(len(moments))]
    joined = np.concatenate(np.broadcast_arrays(*found), axis=-1)
    return joined.reshape(-1, *joined.shape[-2:])


def _over_all_slices(values: Array) -> Iterator[_Rounding]:
    """Find the groups that have few digits everywhere."""
    if not any(map(_may_be_rounded, values[0, :, 0])):
        return
    examined = [_some_of(values[:, group]) for group in range(values.shape[1])]
    for group, own in enumerate(map(format_of, examined)):
        if own is not None and own.digits in _DIGITS_OF_ROUNDING:
            finer = np.array([own.changes(some).any() for some in examined])
            if finer.any():
                yield _Rounding(group, slice(None), own, finer[:, None])


def _within_slices(values: Array) -> Iterator[_Rounding]:
    """Find the groups that have few digits on some problems, as MATLAB prints them."""
    if len(values) == 1:
        return
    first = values[..., 0].copy()
    if not _has_fractions(first).any() and not map_blocks(_has_fractions, [values], [1])[0].any():
        return
    # One long value clears a group, and by chance a few of many first values look short.
    starts_long = Format(_DIGITS_OF_ROUNDING[-1]).changes(first)
    examined = np.flatnonzero(~starts_long.all(axis=1))
    among_first = Format(_DIGITS_OF_ROUNDING[-1]).changes(values[examined, :, :4])
    examined = examined[~np.all(among_first.any(axis=2), axis=1)]
    values = values[examined]
    has_fractions = _has_fractions(values)
    if not has_fractions.any():
        return
    digits = most_digits(values)
    is_rounded = np.isin(digits, _DIGITS_OF_ROUNDING) & has_fractions
    # With a last digit of 0, one value seems to have fewer than its format.
    is_rounded &= digits + 1 < digits.max(axis=1, keepdims=True)
    if not is_rounded.any():
        return
    # Where all have the same decimals, it is only larger values that have more digits.
    largest = np.max(abs(values), axis=2, where=np.isfinite(values), initial=0)
    decimals = np.min(digits - 1 - exponent_of(largest), axis=1, where=is_rounded, initial=np.inf)
    is_longer = Format(0, decimals[:, None, None]).changes(values)
    is_rounded[~is_longer.any(axis=(1, 2))] = False
    for group in np.flatnonzero(is_rounded.any(axis=0)).tolist():
        slices = is_rounded[:, group]
        own = digits[slices, group, None, None]
        yield _Rounding(group, examined[slices], Format(own), digits[slices, :, None] > own + 1)


def _has_fractions(values: Array) -> Array:
    return np.asarray(np.any(values > np.floor(values), axis=-1))


def _to_whole_numbers(samples: Samples, course: Course) -> Iterator[_Rounding]:
    """Find the groups that end at 0 or 100 by their few digits, which only their curves show."""
    if "generation" in samples.sizes or course.log.sizes.get("generation", 1) == 1:
        return
    values = samples.values.reshape(-1, *samples.values.shape[-2:])
    whole = np.round(values)
    is_whole = values == whole
    if not is_whole.any():
        return
    with np.errstate(invalid="ignore"):
        gaps = abs(values - whole) / np.maximum(abs(whole), 1)
    is_near = ~is_whole & (gaps < 10.0**-_DIGITS_OF_ROUNDING.start)
    suspects = (is_whole & is_near.any(axis=(1, 2), keepdims=True)).any(axis=(0, 2))
    if not suspects.any():
        return
    curves = _with_earlier_values(samples, course)
    if curves.size == values.size:
        return
    for group in np.flatnonzero(suspects).tolist():
        own = format_of(_some_of(curves[:, group].reshape(-1, 1)))
        if own is None or own.digits >= _FULL_DIGITS:
            continue
        if own.decimals in _DIGITS_OF_ROUNDING or own.digits in _DIGITS_OF_ROUNDING:
            yield _Rounding(group, slice(None), own, is_near)


def _may_be_rounded(value: np.floating) -> bool:
    return not np.isfinite(value) or printed(value)[0] < _DIGITS_OF_ROUNDING.stop


def _some_of(values: Array) -> Array:
    """Pick some of a group's values that show its digits."""
    some = values[:: max(values.size // _MOST_EXAMINED, 1), :_MOST_EXAMINED]
    return np.unique(some[np.isfinite(some) & (some != 0)])
