"""Whether a study's winner is still the winner under other reasonable choices."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, Unpack

import numpy as np
import xarray as xr

from evostats.inference.friedman import FRIEDMAN, friedman_of, without_problems
from evostats.inference.mannwhitney import MANNWHITNEY, mannwhitney_of
from evostats.inference.pairwise import pairs_of
from evostats.inference.problems import Suite, suite_of
from evostats.kernels.blocks import Array
from evostats.log.labels import as_index
from evostats.log.names import Log, as_dataset, require_choice
from evostats.log.refusals import UnsafeVerdictError
from evostats.results.findings import lead
from evostats.results.kinds import Kind, built_in
from evostats.samples.endings import laid_out
from evostats.samples.layout import Samples
from evostats.samples.moments import waives_costs
from evostats.samples.options import SampleOptions, takes_sample_options
from evostats.samples.resolve import resolve

ROBUSTNESS = built_in(
    Kind("robustness", "Robustness of the winner", "robustness", dims=("variation",))
)

AS_STATED = "as stated"
_BUDGET_SHARES = (0.5, 0.25, 0.1)


@takes_sample_options
def robustness(log: Log, var: str | None = None, **options: Unpack[SampleOptions]) -> xr.Dataset:
    """Find the winner and its verdict again under other budgets and scores, and without a problem.

    Over several problems each variation is a :func:`friedman` with its verdicts on the pairs, and
    on one problem a :func:`mannwhitney`. The variations are no further evidence, and are not
    corrected for: report the one that was planned, and these beside it.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it, with a sense.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    **options
        The analysis as stated. `by`, `unit`, `score`, `generation`, `budget`, `clock`,
        `precision` and `alpha`: see :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Along ``variation``, which begins with ``"as stated"``, and per group: ``mean_rank`` (1 is
        best; NaN where the test was refused), ``first``, and ``beats_all``, where a group is
        significantly better than every rival. Over problems also ``left_out``.

    Examples
    --------
    >>> import evostats
    >>> result = evostats.datasets.load("metaphors").evo.robustness()
    >>> result.first.sel(algorithm="PSO", variation="as stated").item()
    True
    """
    require_choice("For robustness, unit", options.get("unit") or "run", ["run"])
    dataset = as_dataset(log)
    over = "problem" if dataset.sizes.get("problem", 1) > 1 else None
    stated: dict[str, Any] = {**options, "unit": "run", "courses": {}}
    samples = resolve(dataset, var, ROBUSTNESS, over=over, **stated)
    samples.require_sign()
    if samples.group == "generation" or {"generation", "budget"} & {*samples.slices}:
        raise ValueError(
            "robustness varies the moment itself, so give it one budget or generation."
        )
    dims = [dim for dim in samples.slices if dim != over]
    standing = functools.partial(_standing, var, over, dims, _absent_runs(samples))
    found = {AS_STATED: standing(dataset, stated)}
    untested = np.full_like(found[AS_STATED], np.nan)

    def attempt(part: xr.Dataset, changes: dict[str, Any]) -> Array:
        try:
            return standing(part, stated | changes)
        except ValueError:  # the test is refused
            return untested

    for name, changes in _variations(dataset, samples, over, stated.get("budget")):
        found[name] = attempt(dataset, changes)
    if over:
        found |= _without_each(dataset, var, stated, attempt, untested)
    ranks, wins = np.stack(list(found.values()), axis=-2)
    rivals = (~np.isnan(ranks)).sum(axis=-1, keepdims=True) - 1
    columns = {
        "mean_rank": ranks,
        "first": ranks <= np.fmin.reduce(ranks, axis=-1, keepdims=True) + 1e-12,
        "beats_all": (wins == rivals) & (rivals > 0),
    }
    tests = "Friedman's ranks and pairs' verdicts" if over else "Mann-Whitney and C² tests"
    variables: dict[str, Any] = {
        name: (("variation", samples.group), array) for name, array in columns.items()
    }
    if over:  # with the problems, the result keeps their costs and their cut runs
        variables["left_out"] = (over,), (samples.n == 0).any(axis=-1)
        unit = _suite(dataset, var, stated).samples.records["unit"]
        samples = samples.recording(over=over, unit=unit)
    return samples.result(
        variables,
        consumed=1 if over else 0,
        coords={"variation": ("variation", list(found))},
        definition=f"each variation by {tests}",
        adjust="holm",
    )


def _suite(log: xr.Dataset, var: str | None, options: Any) -> Suite:
    shared: Any = {name: value for name, value in options.items() if name != "per_problem"}
    return suite_of(log, var, FRIEDMAN, None, options.get("per_problem"), shared)


def _absent_runs(samples: Samples) -> int:
    return int(np.sum(np.asarray(samples.records.get("absent_runs", 0))))


def _standing(
    var: str | None, over: str | None, dims: list[str], absent: int, log: xr.Dataset, options: Any
) -> Array:
    """Return the groups' mean ranks and their numbers of beaten rivals, as two arrays.

    A variation that loses more than the ``absent`` runs would rank another study, and is refused.
    """
    if over:
        suite = _suite(log, var, options)
        samples, result = suite.samples, friedman_of(suite)
        ranks = result["mean_rank"].transpose(*dims, ...).values
        ahead = result["pair_verdict"]
    else:
        samples = resolve(log, var, MANNWHITNEY, paired=None, repeated_runs=True, **options)
        result = mannwhitney_of(samples, pairs_of(samples, "holm"))
        # A run's expected rank among one run of each group.
        ranks = (0.5 + (1 - result["a12"]).sum("b", min_count=1)).transpose(*dims, "a").values
        ahead = lead(result)
    if _absent_runs(samples) > absent:
        raise UnsafeVerdictError("Some runs have no value under this variation.")
    return np.array([ranks, (ahead > 0).sum("b").transpose(*dims, "a").values])


def _variations(
    log: xr.Dataset, samples: Samples, over: str | None, budget: Any
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each variation's name, and the keywords that it changes."""
    role, score = samples.role, samples.records.get("score")
    if "generation" in role.dims and "evaluations" in log.variables and samples.spent is not None:
        if budget is None or waives_costs(budget):
            coords = {dim: as_index(samples.labels(dim)) for dim in samples.slices}
            most = _whole_budgets(log, samples)
            budget = xr.DataArray(np.nan_to_num(most, nan=np.nanmax(most)), coords, samples.slices)
        for share in _BUDGET_SHARES:
            changes = {"budget": share * budget, "generation": None}
            yield f"{share:.0%} of the budget", changes
    others = ["best"] if "generation" in role.dims and role.is_fitness else []
    others += ["median"] if "individual" in role.dims else []
    for other in others:
        if other != score and score != "mean_of_runs":
            yield f"the last generation's {other}", {"score": other}
    if over is None:
        return
    for centre in ("median", "mean") if samples.n.max() > 1 else ():
        yield f"the {centre} of the runs", {"per_problem": centre}


def _whole_budgets(log: xr.Dataset, samples: Samples) -> Array:
    """Return each slice's budget, of which one group's overshoot is no part."""
    assert samples.spent is not None
    stated = np.fmax.reduce(laid_out(samples, log, "max_evaluations"), axis=(-2, -1))
    budgets = np.fmin(np.fmax.reduce(samples.spent, axis=-1), np.where(stated > 0, stated, np.nan))
    common = samples.records.get("common_budget")
    if common is None:
        return np.asarray(budgets)
    return np.where(stated > 0, budgets, np.fmin(budgets, common.values))


def _without_each(
    log: xr.Dataset,
    var: str | None,
    options: Any,
    attempt: Callable[[xr.Dataset, dict[str, Any]], Array],
    untested: Array,
) -> Iterator[tuple[str, Array]]:
    """Yield the standing without each problem, or each function in all its dimensions."""
    suite = suite_of(log, var, FRIEDMAN, None, None, options)
    problems = suite.samples.labels(suite.over)
    blocks = np.arange(len(problems)) if suite.blocks is None else suite.blocks
    # A problem that lacks a group is left out of the ranks already, so it is no variation.
    compared = np.asarray((suite.samples.n > 0).all(axis=-1))
    used = np.unique(blocks[compared.reshape(-1, len(blocks)).any(axis=0)])
    if len(used) < 3:
        return
    left_out = blocks == used[:, None]
    # Only the whole test knows whether it would refuse a verdict.
    if suite.samples.doubts or "single_values" in suite.samples.records:
        parts = (log.isel({suite.over: ~marks}) for marks in left_out)
        standings = [attempt(part, {"courses": None}) for part in parts]
    else:
        standings = [
            np.array([ranks, (ahead > 0).sum(axis=-1)]) if n.max() > 1 else untested
            for n, ranks, ahead in zip(*without_problems(suite, left_out), strict=True)
        ]
    for marks, standing in zip(left_out, standings, strict=True):
        differs = compared[..., marks].any(axis=-1, keepdims=True)
        name = f"without {', '.join(map(str, problems[marks]))}"
        yield name, np.where(differs, standing, untested)
