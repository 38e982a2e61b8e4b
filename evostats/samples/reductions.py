"""Values that xarray has reduced over generations or runs, which drops the ``evaluations``.

Nothing shows which generations went in, so a stated budget may not be what the values cost.
"""

import functools
from dataclasses import replace

import numpy as np
import xarray as xr

from evostats.log.clock import are_unequal
from evostats.log.refusals import UnsafeVerdictError
from evostats.samples.doubts import Doubt
from evostats.samples.endings import endings_of, laid_out
from evostats.samples.layout import Samples
from evostats.samples.moments import Moment


def has_lost_costs(samples: Samples, log: xr.Dataset) -> bool:
    """Tell whether a variable was derived from a log, in a way that has dropped its costs."""
    by_design = "max_evaluations" in log.dims or "budget" in log.coords
    if samples.role.quantity not in ("derived", "truth") or "evaluations" in log or by_design:
        return False
    over_generations = "last_generation" in log.coords and "generation" not in {
        *log.coords,
        *log.dims,
    }
    return over_generations or _costs_varied(samples, log)


def _costs_varied(samples: Samples, log: xr.Dataset) -> bool:
    """Tell whether costs had differed along anything but the slices and what was selected."""
    selected = [name for name in log.coords if not log.variables[name].dims]
    varying = samples.role.attrs.get("costs_vary", "").splitlines()
    return bool(set(varying) - {*samples.slices, *selected})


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
    unlike = are_unequal(np.fmax.reduce(lengths, axis=-1))
    if _costs_varied(samples, log):
        unlike = np.ones_like(unlike)
    doubtful = cut | (present & unlike[..., None, None])
    if not doubtful.any():
        return samples
    doubt = Doubt("cut", doubtful, functools.partial(_refusal, samples))
    return replace(samples, doubts=(*samples.doubts, doubt))


def _refusal(samples: Samples, group: int) -> UnsafeVerdictError:
    return UnsafeVerdictError(
        "The runs differed in length or cost, and a reduction or arithmetic has dropped what "
        f"each had spent. The verdict against {samples.group_names()[group]} could rest on that.",
        "Test the whole log, whose score is the best so far, or reduce a measure such as "
        "fixed_budget. If the costs were fair, pass budget=math.inf.",
    )
