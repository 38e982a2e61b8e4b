"""Running times of groups that evaluate in larger batches than their rivals, and lose by that."""

from dataclasses import replace

import numpy as np
import xarray as xr

from evostats.log.clock import COST_TOLERANCE, RECORD_COST, clock_of, format_cost
from evostats.log.refusals import UnsafeVerdictError
from evostats.measures.scores import medians
from evostats.samples.doubts import Doubt
from evostats.samples.layout import Samples


def with_doubts_of_batches(samples: Samples, log: xr.Dataset) -> Samples:
    """Doubt what would not be found had all groups recorded as seldom as such a group.

    A hit is recorded at the end of its batch, and so half a batch late on average.
    """
    if not samples.role.is_runtime or RECORD_COST not in log.variables:
        return samples
    costs = np.where(
        np.isnan(samples.values), np.nan, samples.like_values(log[RECORD_COST].variable)
    )
    batches = np.fmax.reduce(costs, axis=-1)
    delays = (batches - np.fmin.reduce(batches, axis=-1, keepdims=True)) / 2
    hits = np.where(np.isfinite(samples.values), samples.values, np.nan)
    typical = medians(hits.reshape(-1, hits.shape[-1])).reshape(batches.shape)
    is_late = (typical - delays) * COST_TOLERANCE < typical
    if not is_late.any():
        return samples

    def refusal(group: int) -> UnsafeVerdictError:
        index = tuple(np.argwhere(is_late[..., group])[0])
        own, finest = batches[index][group], np.nanmin(batches[index])
        return UnsafeVerdictError(
            f"{samples.group_names()[group]}{samples.slice_name(index)} has a record every "
            f"{format_cost(own)} {clock_of(log)}, and a rival every {format_cost(finest)}. Its "
            "hits are recorded later by that alone, and the verdict could rest on it.",
            "Take harder targets, or record each evaluation with run.wrap; or pass budget=math.inf "
            "to charge every run its whole last batch.",
        )

    doubts = []
    for group in np.flatnonzero(is_late.reshape(-1, is_late.shape[-1]).any(axis=0)):
        late, batch = (each[..., group, None, None] for each in (is_late, batches))
        with np.errstate(invalid="ignore"):
            coarse = np.where(late, np.ceil(samples.values / batch) * batch, samples.values)
        runs = late & ~np.isnan(hits) & (np.arange(hits.shape[-2]) == group)[:, None]
        doubts.append(Doubt("outspent", runs, refusal, best=coarse))
    return replace(samples, doubts=(*samples.doubts, *doubts))
