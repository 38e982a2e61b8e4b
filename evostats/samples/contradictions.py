"""Refusing a best so far where the data contradict its sense, or its optimum."""

import numpy as np

from evostats.samples.doubts import UnsafeVerdictError
from evostats.samples.layout import Samples
from evostats.samples.moments import Course

# So many of each group's runs must end worse than they began, and at least so many in all.
_MOST_RUNS, _ENOUGH_RUNS = 0.8, 8
# Published optima are rounded, so values may pass them by this share, or by this much.
_RELATIVE_MARGIN, _ABSOLUTE_MARGIN = 1e-4, 1e-6


def require_improvement(samples: Samples, course: Course) -> None:
    """Refuse a sense that was only typed in, if by it the runs of every group get worse.

    One group alone proves nothing, since an algorithm may diverge.
    """
    role, ends = samples.role, course.ends
    if role.confirmed or course.sign is None or ends.first is None or ends.last is None:
        return
    if not (course.sign * ends.last > course.sign * ends.first).any():
        return
    first, last = (course.sign * samples.like_values(end) for end in (ends.first, ends.last))
    # Along generations or budgets, each slice holds the same runs.
    once = tuple(0 if dim in ("generation", "budget") else slice(None) for dim in samples.slices)
    worse, ran = (
        marks[once].sum(axis=-1).reshape(-1, marks.shape[-2]).sum(axis=0)
        for marks in (last > first, ~np.isnan(first))
    )
    worse, ran = worse[ran > 0], ran[ran > 0]
    if len(ran) > 1 and worse.sum() >= _ENOUGH_RUNS and (worse >= _MOST_RUNS * ran).all():
        other = "max" if role.sense == "min" else "min"
        raise _refusal(
            f'By sense="{role.sense}", {worse.sum()} of {ran.sum()} runs end worse than they '
            "began, in every group alike.",
            f"If {'higher' if other == 'max' else 'lower'} is better, call "
            f'log.evo.with_sense("{other}"); if the sense is right, confirm it with '
            f'with_sense("{role.sense}").',
        )


def require_within_optimum(samples: Samples) -> None:
    """Refuse a best so far that lies well beyond the optimum, as one under noise does."""
    role = samples.role
    if role.optimum is None or samples.sign is None:
        return
    optimum = samples.like_values(role.optimum.astype(float))
    errors = samples.values if samples.records.get("errors") else samples.values - optimum
    margin = np.maximum(_RELATIVE_MARGIN * np.abs(optimum), _ABSOLUTE_MARGIN)
    beyond = samples.sign * errors < -np.maximum(margin, samples.records.get("precision", 0))
    if beyond.any():
        index = tuple(np.argwhere(beyond)[0])
        raise _refusal(
            f"A run of {samples.group_names()[index[-2]]}{samples.slice_name(index[:-2])} beats "
            f"the optimum of {optimum[index]:.6g} by {abs(errors[index]):.3g}.",
            "If the values are noisy, the best so far only picks the luckiest: pass "
            f'score="mean" or score="best" (for every call: log["{role.name}"].attrs["score"] = '
            '"best"). If a record was beaten, state it with log.assign_coords(optimum=...).',
        )


def _refusal(finding: str, remedy: str) -> UnsafeVerdictError:
    error = UnsafeVerdictError(f"{finding} {remedy}")
    error.finding = finding
    return error
