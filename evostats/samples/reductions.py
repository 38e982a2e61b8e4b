"""Values that xarray has reduced over generations, which drops the ``evaluations``.

Nothing shows which generations went in, so a stated budget may not be what the values cost.
"""

import functools
from dataclasses import replace

import numpy as np
import xarray as xr

from evostats.log.clock import COST_TOLERANCE
from evostats.log.refusals import UnsafeVerdictError
from evostats.log.roles import Role
from evostats.samples.doubts import Doubt
from evostats.samples.endings import endings_of, laid_out
from evostats.samples.layout import Samples
from evostats.samples.moments import Moment


def has_lost_costs(log: xr.Dataset, role: Role) -> bool:
    """Tell whether a variable was reduced over the generations of a log, and has no cost now."""
    has_clock = bool({"generation", "evaluations"} & {*log.variables, *log.dims})
    reduced = role.quantity in ("derived", "truth") and "last_generation" in log.coords
    return reduced and not has_clock and "max_evaluations" not in log.dims


def with_doubts_of_reduction(samples: Samples, moment: Moment) -> Samples:
    """Doubt the runs that were cut short, and all where the groups' generations were not alike."""
    if not samples.role.is_performance or samples.values.shape[-2] < 2:
        return samples
    log, present = moment.course.log, ~np.isnan(samples.values)
    lengths = np.where(present, laid_out(samples, log, "last_generation") + 1, np.nan)
    course = replace(moment.course, log=log.drop_vars("max_evaluations", errors="ignore"))
    cut = endings_of(samples, course, lengths, samples.values).cut & present
    if cut.any():
        samples = samples.recording(short_runs=samples.per_group(cut.sum(axis=-1)))
    longest = np.fmax.reduce(lengths, axis=-1)
    unlike = np.fmin.reduce(longest, axis=-1) * COST_TOLERANCE < np.fmax.reduce(longest, axis=-1)
    selected = [name for name in log.coords if not log.variables[name].dims]
    if set(samples.role.attrs.get("costs_vary", "").splitlines()) - {*samples.slices, *selected}:
        unlike = np.ones_like(unlike)
    doubtful = cut | (present & np.asarray(unlike)[..., None, None])
    if not doubtful.any():
        return samples
    doubt = Doubt("cut", doubtful, functools.partial(_refusal, samples))
    return replace(samples, doubts=(*samples.doubts, doubt))


def _refusal(samples: Samples, group: int) -> UnsafeVerdictError:
    return UnsafeVerdictError(
        "The runs differed in length or cost, and reducing them over generations has dropped what "
        f"each had spent. The verdict against {samples.group_names()[group]} could rest on that.",
        "Test the whole log, whose score is the best so far, or a measure such as fixed_target. "
        "If the costs were fair, pass budget=math.inf.",
    )
