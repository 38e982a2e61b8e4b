"""The scores by which the CEC competitions on bound-constrained problems rank their entries."""

import functools
from collections.abc import Callable
from typing import Any, Literal, Unpack

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset, listing, require_choice
from evostats.measures.budgets import hitting_times
from evostats.measures.clocks import require_evaluations
from evostats.measures.rows import spanning
from evostats.measures.scores import chosen_values
from evostats.measures.values import Values
from evostats.results.kinds import Kind, built_in
from evostats.results.records import without_records
from evostats.samples.doubts import judged
from evostats.samples.errors import SOLVED, origin_of, require_known, stated_optimum
from evostats.samples.estimates import orders, require_runs, resolve_suite, shared_problems
from evostats.samples.functions import dimensions_of
from evostats.samples.layout import Samples
from evostats.samples.options import SampleOptions, takes_sample_options

CEC_SCORE = built_in(
    Kind(
        "cec_score",
        "CEC score",
        "scores",
        procedures={str(year): (f"CEC {year} score", "score") for year in (2017, 2022, 2024)},
        over_problems=True,
    )
)

_WEIGHTS_OF_2017 = {10: 0.1, 30: 0.2, 50: 0.3, 100: 0.4}


@takes_sample_options
def cec_score(
    log: Log,
    year: Literal[2017, 2022, 2024],
    var: str | None = None,
    *,
    target: Literal["median", "mean"] | None = None,
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Score and rank the groups by the rules of a CEC competition. This is no test.

    Errors of 1e-8 and less count as 0. A problem that lacks a group is left out. A factor
    ``dimension`` is summed over, like the problems.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with an ``optimum``, a sense and a dimension ``problem``.
    year : {2017, 2022, 2024}
        2017 gives up to 50 points for the sum of the mean errors and 50 for the sum of their ranks,
        with weights 0.1 to 0.4 for 10, 30, 50 and 100 dimensions. 2022 counts the rivals' runs that
        each run beats: those that reach 1e-8 by their evaluations, and the others by their errors.
        2024 does the same with a target from the data.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    target : {"median", "mean"}, optional
        For 2024: the median of all final errors on a problem, by default, as the competition's
        report says; or their mean, as its script has it.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `clock`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Per group: ``score`` (higher is better), ``rank`` (1 is best), and ``n``, its runs in all.
        2017 adds ``error_sum`` and ``rank_sum``. Per problem, ``left_out``.

    Examples
    --------
    >>> import evostats
    >>> float(evostats.datasets.load("metaphors").evo.cec_score(2022).score.sum())
    13500.0
    """
    require_choice("year", year, (2017, 2022, 2024))
    require_choice(
        f"For {year}, target", target, (None, "median", "mean")[: 3 if year == 2024 else 1]
    )
    dataset = as_dataset(log)
    require_evaluations(dataset, "A CEC score")
    values = chosen_values(dataset, var, "cec_score")
    samples = resolve_suite(dataset, values, CEC_SCORE, options)
    shared, summed = shared_problems(samples), ["problem"]
    if "dimension" in samples.slices:
        shared = np.moveaxis(shared, samples.slices.index("dimension"), -2)
        samples = samples.with_last_slice("dimension").with_last_slice("problem")
        summed = ["dimension", "problem"]
    origin, sign = origin_of(samples, dataset, "cec_score"), samples.require_sign()

    def errors_of(each: Samples) -> Array:
        errors = np.where(shared[..., None, None], sign * (each.values - origin), np.nan)
        return np.where(errors <= SOLVED, 0, errors)

    axes = tuple(range(-1 - len(summed), -1))
    if year == 2017:
        if "constrained" in samples.records:
            raise ValueError(
                "CEC 2017's score sums mean errors, and infeasible runs have none. Use "
                "cec_score(2022) or friedman(), which rank them by their violation."
            )
        score = functools.partial(_score_of_2017, _weights(samples, dataset), axes, errors_of)
        definition = "50 points each for the sums of the mean errors and of their ranks"
    else:
        require_runs(samples)
        _require_equal_counts(samples, shared)
        rule = (target or "median") if year == 2024 else None
        goals = _goals(errors_of(samples), rule)
        times = _times(samples, dataset, values, goals, errors_of(samples))
        score = functools.partial(_score_by_runs, goals, times, axes, errors_of)
        goal = f"the {rule} of all final errors" if rule else "an error of 1e-08"
        definition = f"runs that reach {goal} rank by evaluations, above the rest by error"

    def result_of(each: Samples) -> xr.Dataset:
        n = (each.n * shared[..., None]).sum(axis=axes)
        columns = {name: np.where(n > 0, array, np.nan) for name, array in score(each).items()}
        columns |= {"rank": _ranks(-columns["score"].round(10)), "n": n}
        variables = {name: ((each.group,), array) for name, array in columns.items()}
        lacking = ~shared & (each.n > 0).any(axis=-1)
        left_out = lacking.any(axis=-2) if len(summed) > 1 else lacking
        records: dict[str, Any] = {
            "procedure": str(year),
            "over": "problem",
            "unit": "run",
            "best_end": "max",
        }
        return each.result(
            variables | {"left_out": (("problem",), np.asarray(left_out))},
            consumed=len(summed),
            definition=definition,
            **records,
        )

    return without_records(judged(samples, result_of, orders), "significance_level")


def _ranks(values: Array) -> Array:
    """Rank along the last axis."""
    rows = np.ascontiguousarray(values, float).reshape(-1, values.shape[-1])
    return np.where(np.isnan(values), np.nan, kernels.ranks.midranks(rows)[0].reshape(values.shape))


def _weights(samples: Samples, log: xr.Dataset) -> Array:
    """Weigh each problem by its dimension. Where the log states none, all weigh the same."""
    dimensions = dimensions_of(log)
    if dimensions is None:
        return np.ones(samples.n.shape)
    sizes = np.unique(dimensions.values)
    if not set(sizes) <= set(_WEIGHTS_OF_2017):
        raise ValueError(
            f"CEC 2017 has weights for 10, 30, 50 and 100 dimensions, and the log has "
            f"{listing(sizes)}. Select those, or use aggregate() or friedman()."
        )
    if len(sizes) == 1:  # the weight cancels
        return np.ones(samples.n.shape)
    weights = dimensions.copy(data=np.vectorize(_WEIGHTS_OF_2017.get)(dimensions.values))
    return np.asarray(np.fmax.reduce(samples.like_values(weights), axis=-1))


def _score_of_2017(
    weights: Array, axes: tuple[int, ...], errors_of: Callable[[Samples], Array], samples: Samples
) -> dict[str, Array]:
    # Sorted, so that equal results have equal means in any order.
    errors = np.sort(errors_of(samples), axis=-1)
    n = (~np.isnan(errors)).sum(axis=-1)
    means = np.nansum(errors, axis=-1) / np.where(n > 0, n, np.nan)
    sums = {
        name: np.where(n.any(axis=axes), np.nansum(weights * array, axis=axes), np.nan)
        for name, array in (("error_sum", means), ("rank_sum", _ranks(means)))
    }
    score = np.zeros_like(sums["rank_sum"])
    for total in sums.values():
        least = np.fmin.reduce(total, axis=-1, keepdims=True)
        score += 50 * np.divide(least, total, out=np.ones_like(total), where=total > least)
    return {"score": score, **sums}


def _require_equal_counts(samples: Samples, shared: Array) -> None:
    n = samples.n
    unequal = shared & ((n > 0) & (n < n.max(axis=-1, keepdims=True))).any(axis=-1)
    if unequal.any():
        at = tuple(np.argwhere(unequal)[0])
        raise ValueError(
            "This score counts wins of runs, so more runs earn more. The groups have "
            f"{listing(n[at])} runs{samples.slice_name(at)}. Select as many of each, or use "
            'aggregate(statistic="improvement").'
        )


def _goals(errors: Array, rule: str | None) -> Array:
    """Return each problem's target, as an error."""
    pooled = errors.reshape(*errors.shape[:-2], -1)
    goals, ran = np.zeros(pooled.shape[:-1]), ~np.isnan(pooled).all(axis=-1)
    if rule:
        goals[ran] = (np.nanmedian if rule == "median" else np.nanmean)(pooled[ran], axis=-1)
    # An infeasible run reaches no target.
    return np.clip(goals, SOLVED, np.finfo(np.float32).max)


def _times(samples: Samples, log: xr.Dataset, values: Values, goals: Array, errors: Array) -> Array:
    """Return the evaluations that each run took to its target, or else in all."""
    if not (errors <= goals[..., None, None]).any():
        return np.zeros(errors.shape)
    if {"generation", "budget"} & {*samples.slices} or samples.regrouping.labels.keys() - {
        *samples.by
    }:
        raise ValueError("This score is for one budget or generation, and problems as a dimension.")
    optimum, goal = (
        stated_optimum(log, samples.role, "cec_score"),
        xr.Variable(samples.slices, goals),
    )
    # Adding the optimum must not round a target past the value that it came from.
    goal = goal + 2 * np.finfo(float).eps * (abs(optimum) + goal)
    targets = spanning(optimum + samples.role.sign("cec_score") * goal, {"target": 1})
    found = hitting_times(log, values, targets, "This score")[:2]
    times, spent = (samples.like_values(each) for each in found)
    require_known(samples, times, "This score needs 'evaluations'")
    return np.where(np.isinf(times), spent, times)


def _score_by_runs(
    goals: Array,
    times: Array,
    axes: tuple[int, ...],
    errors_of: Callable[[Samples], Array],
    samples: Samples,
) -> dict[str, Array]:
    errors = errors_of(samples)

    def pooled_ranks(values: Array) -> Array:
        return _ranks(values.reshape(*values.shape[:-2], -1)).reshape(values.shape)

    by_error = pooled_ranks(samples.require_sign() * samples.ranked())
    keys = np.where(errors <= goals[..., None, None], 1 / pooled_ranks(times), -by_error)
    ranks = pooled_ranks(np.where(np.isnan(errors), np.nan, keys))
    n = (~np.isnan(errors)).sum(axis=-1)
    return {"score": (np.nansum(ranks, axis=-1) - n * (n + 1) / 2).sum(axis=axes)}
