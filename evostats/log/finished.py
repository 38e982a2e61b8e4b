"""Which runs a log marks as not finished, as after a crash."""

import functools
import math

import numpy as np
import pandas as pd
import xarray as xr

from evostats.log.alive import goes_beyond, last_generations


def tells_finished(log: xr.Dataset) -> bool:
    """Tell whether the log has flags named ``finished``, and not a factor or dates of that name."""
    if "finished" not in log.variables or "finished" in log.dims:
        return False
    flags = log.variables["finished"].values.ravel()
    return flags.dtype == bool or bool(pd.Series(flags).dropna().astype(object).isin([0, 1]).all())


def unfinished_runs(log: xr.Dataset) -> xr.Variable | None:
    """Mark the runs whose ``finished`` is False; None where there are none."""
    if not tells_finished(log) or {"generation", "individual"} & {*log.variables["finished"].dims}:
        return None
    marks: xr.Variable = log.variables["finished"].to_base_variable().compute() == 0
    return marks if marks.any() else None


def open_if_unfinished(log: xr.Dataset, moments: xr.Variable) -> xr.Variable:
    """Turn "never", which is infinite, into NaN for the runs that a crash has ended."""
    marks = unfinished_runs(log)
    if marks is None:
        return moments
    # A selection that ends before the crash sees all that it would have seen without it.
    if "last_generation" in log.coords and (seen := last_generations(log)) is not None:
        labels = log["generation"].values
        positions = seen.copy(data=np.searchsorted(labels, seen.fillna(labels[0]).values))
        going_on = functools.partial(goes_beyond, labels)
        marks = marks & ~xr.apply_ufunc(going_on, log.variables["last_generation"], positions)
    known: xr.Variable = moments.where(~((moments == math.inf) & marks))
    return known
