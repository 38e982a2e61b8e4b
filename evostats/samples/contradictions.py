"""Refusing samples of a best so far whose data contradict their sense, or their optimum."""

import numpy as np

from evostats.log.refusals import UnsafeVerdictError
from evostats.measures.improvement import require_improvement
from evostats.samples.layout import Samples
from evostats.samples.moments import Course

# Published optima are rounded, so values may pass them by this share, or by this much.
_RELATIVE_MARGIN, _ABSOLUTE_MARGIN = 1e-4, 1e-6


def require_consistent(samples: Samples, course: Course) -> None:
    """Check the samples if they are each run's best so far."""
    role, ends = samples.role, course.ends
    picked_here = samples.records.get("score") == "best_so_far" and role.is_fitness
    if picked_here and ends.first is not None and ends.last is not None:
        first, last = (samples.regrouping(end) for end in (ends.first, ends.last))
        require_improvement(role, first, last, samples.by)
    if picked_here or role.quantity in ("best_so_far", "fixed_budget"):
        _require_within_optimum(samples, "pass" if picked_here else "test the log itself, with")


def _require_within_optimum(samples: Samples, how: str) -> None:
    """Refuse a best so far that lies well beyond the optimum, as one under noise does."""
    role = samples.role
    if role.optimum is None or samples.sign is None:
        return
    optimum = samples.like_values(role.optimum).astype(float, copy=False)
    errors = samples.values if samples.records.get("errors") else samples.values - optimum
    if not (samples.sign * errors < -_ABSOLUTE_MARGIN).any():
        return
    margin = np.maximum(_RELATIVE_MARGIN * np.abs(optimum), _ABSOLUTE_MARGIN)
    beyond = samples.sign * errors < -np.maximum(margin, samples.records.get("precision", 0))
    if beyond.any():
        index = tuple(np.argwhere(beyond)[0])
        raise UnsafeVerdictError(
            f"A run of {samples.group_names()[index[-2]]}{samples.slice_name(index[:-2])} beats "
            f"the optimum of {optimum[index]:.6g} by {abs(errors[index]):.3g}.",
            f"If the values are noisy, the best so far only picks the luckiest: {how} "
            'score="mean" or score="best" (for every call: log.fitness.attrs["score"] = "best"). '
            "If a record was beaten, state it with log.assign_coords(optimum=...).",
        )
