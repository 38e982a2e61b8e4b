"""The samples of a log for showing, where no test is asked for."""

from typing import Any, Literal

import numpy as np
import xarray as xr

from evostats.log.labels import as_index
from evostats.log.names import Log, as_dataset
from evostats.measures.summary import summary
from evostats.present.slices import require_log
from evostats.results.kinds import Kind, built_in
from evostats.results.records import taken_name, without_records
from evostats.samples import Samples, resolve
from evostats.samples.published import are_single_means, stated_statistics

OUTCOMES = built_in(Kind("outcomes", "Summary", "medians"))


def samples_of(
    log: Log,
    var: str | None,
    by: str | None,
    use: Literal["description", "figure"] = "figure",
    **options: Any,
) -> Samples:
    """Resolve samples as a test would, but allow what no test takes: one group, or one run."""
    require_log(log)
    return resolve(as_dataset(log), var, OUTCOMES, by=by, use=use, **options)


def labelled_samples(samples: Samples) -> xr.DataArray:
    """Label samples, with their members along ``run``."""
    dims = [*samples.slices, samples.group]
    coords = {dim: as_index(samples.labels(dim)) for dim in dims}
    member = "individual" if "run" in dims else "run"
    return xr.DataArray(np.asarray(samples.values, float), coords, [*dims, member])


def described(values: xr.DataArray) -> xr.Dataset:
    """Summarise the last dimension as runs are."""
    plain = xr.DataArray(values.values, dims=[*(f"d{i}" for i in range(values.ndim - 1)), "run"])
    table = summary(plain.rename("value"), over="run")
    dims = values.dims[:-1]
    for name in set(dims) & set(table):
        raise taken_name(str(name))
    columns = {
        name: (dims, column.transpose(*plain.dims[:-1]).values) for name, column in table.items()
    }
    return xr.Dataset(columns, {dim: values[dim] for dim in dims})


def outcomes(
    log: Log,
    var: str | None = None,
    by: str | None = None,
    *,
    with_spread: bool = False,
    **options: Any,
) -> xr.Dataset:
    """Summarise what a test would compare, as a result that says how it was read."""
    samples = samples_of(log, var, by, "description", **options)
    if are_single_means(samples):
        columns = stated_statistics(samples, as_dataset(log))
    else:
        table = described(labelled_samples(samples))
        names = ["n", "median", "q1", "q3", "mean", "min", "max"]
        names += ["std", "iqr"] if with_spread else []
        columns = {name: table[name].values for name in names}
    result = samples.result({name: ((samples.group,), x) for name, x in columns.items()})
    return without_records(result, "significance_level")
