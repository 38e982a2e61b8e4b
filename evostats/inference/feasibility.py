"""How often runs find a feasible point, and by how much the others miss."""

import functools
from typing import Any, Unpack

import numpy as np
import xarray as xr

from evostats.inference.adjust import Adjustment
from evostats.inference.pairwise import Pairs
from evostats.inference.running import Columns, run_test
from evostats.inference.success import rates_of, with_pairs
from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset, listing, require_choice
from evostats.log.roles import default_variable
from evostats.measures.rows import labelled
from evostats.measures.scores import has_violations, least_violations
from evostats.measures.values import Values, values_of
from evostats.results.kinds import Kind, built_in
from evostats.samples.constraints import require_known_violations
from evostats.samples.estimates import resolve_runs
from evostats.samples.layout import Samples
from evostats.samples.options import SampleOptions, takes_sample_options

FEASIBILITY = built_in(Kind("feasibility", "Feasible rate", "rates"))


@takes_sample_options
def feasibility(
    log: Log,
    *,
    adjust: Adjustment | None = "holm",
    control: Any = None,
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Find the share of runs whose best point is feasible, and its mean violation.

    By Deb's rules a run's best point is feasible if any was, and else violates the least. So this
    needs no sense, and takes several objectives too.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with ``violation``. A problem on which no group has any is left out.
    adjust, control
        As for :func:`mannwhitney`.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `clock`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`. ``score="best"`` takes the last generation alone.

    Returns
    -------
    Dataset
        As for :func:`success`, where a success is a feasible point; and per group
        ``mean_violation``, in which feasible runs count as 0.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[5, 4], [1, 0]], sense="min")
    >>> log["violation"] = (("run", "generation"), [[2.0, 0.0], [4.0, 3.0]])
    >>> result = log.evo.feasibility()
    >>> result.rate.item(), result.mean_violation.item()
    (0.5, 1.5)
    """
    require_choice("For feasibility, score", options.get("score"), (None, "best_so_far", "best"))
    if options.get("precision") is not None:
        raise ValueError("feasibility has no precision=. Subtract a tolerance from 'violation'.")
    dataset = as_dataset(log)
    values = values_of(dataset, default_variable(dataset), "feasibility", objectives=True)
    least = _violations(dataset, values)
    samples = resolve_runs(least, None, FEASIBILITY, options, paired=None)
    ran, known = (
        _in_any_record(samples, x) for x in (values.whole(), least.variables["violation"])
    )
    require_known_violations(samples, ran, known)
    samples, pairs, records = with_pairs(samples, adjust, control, "a feasible point")
    test = functools.partial(_feasible_rates, samples.group, samples.alpha, pairs)
    constrained = xr.Variable(samples.slices, known.any(axis=(-2, -1)))
    kept = {
        dim: constrained.any([other for other in samples.slices if other != dim]).values
        for dim in samples.slices
    }
    free = [label for dim, own in kept.items() for label in samples.labels(dim)[~own].tolist()]
    if free:
        records["definition"] += f"; left out, having no constraints: {listing(free)}"
    result = run_test(samples, test, subject="each run's best point", sense="max", **records)
    return result.isel(kept) if free else result


def _in_any_record(samples: Samples, variable: xr.Variable) -> Array:
    within = [dim for dim in ("generation", "individual", "objective") if dim in variable.dims]
    return samples.like_values(variable.notnull().any(within).astype(float)) > 0


def _violations(log: xr.Dataset, values: Values) -> xr.Dataset:
    """Make a log of each generation's least violation."""
    if not has_violations(log, values.role, "best"):
        raise ValueError(
            "feasibility needs the fitness's 'violation'. Pass violation= when recording, "
            'or name its column with columns={"violation": "YOUR_COLUMN"} when reading.'
        )
    attrs = {"sense": "min", "confirmed": 1, "score": "best_so_far"}
    least = least_violations(log, values).clip(min=0)
    log = log.drop_vars(["optimum", "least_violation"], errors="ignore")
    return labelled(log, least, "violation", attrs).to_dataset()


def _feasible_rates(by: str, alpha: float, pairs: Pairs | None, violations: Array) -> Columns:
    columns = rates_of(by, 1.0, alpha, pairs, violations)
    n = columns["n"][1]
    mean = np.nansum(violations, axis=2) / np.where(n > 0, n, np.nan)
    return columns | {"mean_violation": ((by,), mean)}
