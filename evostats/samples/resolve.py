"""What a sample is. Every test gets its samples from `resolve`."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import Log, listing, require_choice, require_generations
from evostats.log.roles import (
    ALL_RUNS,
    CARRIED_SCORES,
    SCORES,
    Role,
    Score,
    optimum_when_asked,
    run_labels,
)
from evostats.measures.budgets import points_along
from evostats.measures.clocks import timed_by
from evostats.measures.intervals import require_one_interval
from evostats.measures.lineage.steps import PER_STEP, averaged_so_far
from evostats.measures.scores import (
    chosen_values,
    generation_scores,
    has_violations,
    least_violations,
    point_violations,
)
from evostats.measures.values import (
    Values,
    as_errors,
    errors_of,
    optimum_varies_by_run,
    require_feasible_means,
    values_of,
    violation_of,
)
from evostats.results.kinds import Kind, calls_for
from evostats.results.records import taken_name
from evostats.samples.batches import with_doubts_of_batches
from evostats.samples.common_budget import common_budgets, scores_at
from evostats.samples.constraints import with_violation_records, with_violations
from evostats.samples.contradictions import require_consistent
from evostats.samples.copies import with_copies
from evostats.samples.costs import costs_of, per_slice, with_cost_records
from evostats.samples.digits import at_stored_digits
from evostats.samples.errors import SOLVED
from evostats.samples.generations import (
    MOST_PAIRED_GENERATIONS,
    as_repeated_measures,
    evenly_spaced,
    score_of_generations,
)
from evostats.samples.groups import Regrouping, choose_groups, has_one_run, regrouping_of
from evostats.samples.layout import Samples, arrange
from evostats.samples.moments import Course, Moment, read_runs, waives_costs
from evostats.samples.options import DEFAULT_ALPHA, Unit
from evostats.samples.overshooting import with_doubts_of_overshooting
from evostats.samples.preconditions import with_doubts_of_cost, with_lost_runs, with_single_values
from evostats.samples.reductions import has_lost_costs, with_doubts_of_reduction
from evostats.samples.references import with_empty_fronts, with_references
from evostats.samples.skipping import with_doubts_of_lag, with_doubts_of_skipping
from evostats.samples.strata import require_matching_runs, with_strata

_ValuesIn: TypeAlias = Callable[[xr.Dataset], Values]


def resolve(
    log: Log,
    var: str | None,
    kind: Kind,
    *,
    over: str | None = None,
    single_values: bool = False,
    paired: bool | None = False,
    repeated_runs: bool = False,
    of_one: bool = False,
    use: Literal["verdict", "estimate", "description", "figure"] = "verdict",
    by: str | Sequence[str] | None = None,
    unit: Unit | None = None,
    score: Score | None = None,
    generation: Any = None,
    budget: Any = None,
    clock: str | None = None,
    precision: float | None = None,
    alpha: float = DEFAULT_ALPHA,
    courses: dict[Any, Any] | None = None,
) -> Samples:
    """Decide what a test compares.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it.
    var : str or None
        The variable; by default ``fitness``, else ``distance``, else the only one.
    kind : Kind
        The kind of result that the samples are for.
    over : str, optional
        The blocks of a test over problems, which may hold one value each.
    single_values : bool, default False
        Allow groups of one value.
    paired : bool or None, default False
        Give the runs their ``strata``: with None, their instances if they have any.
    repeated_runs : bool, default False
        Whether the test allows for groups that are generations of the same runs.
    of_one : bool, default False
        Whether it compares them unasked also where the log names a single algorithm.
    use : {"verdict", "estimate", "description", "figure"}, default "verdict"
        Without a verdict, one group will do and no cost is refused. A figure also shows data that
        contradict their sense or optimum. An estimate counts copied runs as a verdict does.
    by, unit, score, generation, budget, clock, precision, alpha
        See :class:`SampleOptions`.
    courses : dict, optional
        Give calls on the same log, variable and clock one dictionary, and they read the runs once.

    Returns
    -------
    Samples

    Examples
    --------
    >>> import evostats
    >>> log = evostats.datasets.load("metaphors")
    >>> samples = resolve(log, None, evostats.Kind("mine", "My test"))
    >>> samples.slices, samples.by, samples.values.shape
    (('problem',), ('algorithm',), (5, 3, 30))
    """
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must lie between 0 and 1, got {alpha!r}.")
    require_choice("unit", unit, (None, *get_args(Unit)))
    require_choice("paired", paired, (None, True, False))
    require_choice("score", score, (None, *SCORES))
    shared = {} if courses is None else courses
    if "values" not in shared:
        dataset = timed_by(log, clock)
        shared["values"] = dataset, chosen_values(dataset, var, kind.name)
    dataset, values = shared["values"]
    values_in = functools.partial(_values_in, dataset, values)
    if values.name not in dataset:
        dataset = dataset.assign({values.name: values.variable})
    for dim in set(kind.dims) & set(values.variable.dims):
        raise taken_name(dim)
    _check_blocks(dataset, values, kind, over)
    timed = score is not None or unit == "run" or generation is not None or budget is not None
    groups = choose_groups(
        dataset, values, by, over, compared=use == "verdict", timed=timed, of_one=of_one
    )
    if new := [name for name in groups if name not in (*dataset.dims, *dataset.variables)]:
        dataset = dataset.expand_dims({new[0]: [ALL_RUNS]})
        values = values_of(dataset, values.name, kind.name)
    require_one_interval(dataset, values.name, groups)
    of_steps = PER_STEP in values.role.attrs and "generation" in {*values.role.dims} - {*groups}
    if (
        of_steps
        and generation is None
        and (budget is None or points_along(dataset, "budget", budget)[2])
    ):
        dataset = averaged_so_far(dataset, values.role)
        values = values_of(dataset, values.name, kind.name)
    repeated = groups == ("generation",)
    regrouping = regrouping_of(dataset, (*groups, over))
    if "generation" in groups:
        if len(groups) > 1 or generation is not None or budget is not None:
            raise ValueError(
                "Generations are compared on their own, without generation= or budget=."
            )
        generation = "each"
    one_population = functools.cache(lambda: has_one_run(values, regrouping))
    if unit is None:
        by_members = "individual" in values.variable.dims and not (score or over or single_values)
        unit = "individual" if by_members and one_population() else "run"
    role, chosen, thinned = values.role, None, {}
    if unit == "individual":
        _check_individuals(values, kind, score or over, repeated or one_population())
        regrouping = Regrouping() if repeated else regrouping
        moment = _individuals(dataset, values, generation, budget)
    else:
        chosen = score or (score_of_generations(dataset, role) if repeated else role.score)
        if repeated and not over and use == "verdict" and not repeated_runs:
            raise ValueError(
                "A run's values at different generations are repeated measures, and "
                f"{kind.name} needs independent groups. Compare generations with "
                f"{calls_for('omnibus', over_problems=False)}, or pass by= a factor."
            )
        size = dataset.sizes.get("generation", 0)
        if repeated and kind.family == "pairwise" and size > MOST_PAIRED_GENERATIONS:
            dataset = dataset.isel(generation=evenly_spaced(size, MOST_PAIRED_GENERATIONS))
            thinned = {"thinned": size}
        if chosen == "mean" and use == "verdict":
            require_feasible_means(dataset, role)
        course = _once(shared, chosen, _course(dataset, values, values_in, chosen))
        moment = read_runs(course, generation, budget)
    errors = unit == "run" and optimum_varies_by_run(role)
    precision = role.precision if precision is None else precision
    as_tested = functools.partial(_as_tested, dataset, role, errors, precision)
    records: dict[str, Any] = {
        "test": kind.name,
        "unit": over or unit,
        "variable": role.name,
        "subject": role.words(chosen or "", error=errors),
        "by": ", ".join(groups),
        "sense": "min" if errors else role.sense or "none",
        "significance_level": alpha,
        **moment.records,
        **thinned,
    }
    if chosen and ({"generation", "individual"} & {*role.dims} or "score" in role.attrs):
        records["score"] = chosen
    flags = {"precision": precision, "errors": errors, "truth": role.is_truth}
    records |= {name: value for name, value in flags.items() if value}
    dataset = dataset.assign_coords(moment.coords) if moment.coords else dataset
    scores = as_tested(moment.scores)
    samples = arrange(dataset, scores, regrouping, groups, over, kind, role, records)
    _check_sizes(samples, single_values or over is not None or use != "verdict", use != "verdict")
    samples = with_references(samples, dataset, compared=use in ("verdict", "estimate"))
    if moment.budgets is not None:
        _check_budget(moment.budgets, groups)
    violations = None
    if chosen is None and violation_of(dataset, role) is not None:  # the values are individuals
        violations = _individuals(dataset, point_violations(dataset, values), generation, budget)
    elif chosen is not None and has_violations(course.log, role, chosen):
        least = _once(shared, ("violation", chosen), _violations(course, values_in, chosen))
        violations = read_runs(least, generation, budget)
    if violations is not None:
        samples = with_violations(
            samples, violations.scores, checked=use in ("verdict", "estimate")
        )
    if repeated:
        samples = with_violation_records(samples)
        within_runs = unit == "run" and use == "verdict" and over in (None, "run")
        if not within_runs:
            return samples
        return as_repeated_measures(with_copies(samples, moment.course), over == "run")
    if over == "run":
        require_matching_runs(samples, dataset)
    if over:
        samples = with_single_values(samples, moment)
    samples = with_strata(samples, dataset, paired)
    if use != "figure" and unit == "run":
        require_consistent(samples, moment.course)
    samples = with_lost_runs(samples, moment)
    if use in ("verdict", "estimate") and unit == "run":
        samples = with_copies(samples, moment.course)
    samples = _at_equal_cost(samples, moment, violations, values, as_tested, budget, use)
    if use == "verdict" and unit == "run" and not waives_costs(budget):
        read = functools.partial(_read_alike, samples, as_tested, generation, budget)
        samples = with_doubts_of_skipping(samples, moment, read)
        samples = with_doubts_of_lag(samples, moment, as_tested)
        samples = with_doubts_of_batches(samples, dataset)
    if use == "verdict" and unit == "run":
        samples = at_stored_digits(samples, moment.course)
    elif use == "description" and unit == "run" and kind.family == "medians":
        # A summary keeps its values, but has to know that rounding may have ordered them.
        samples = replace(at_stored_digits(samples, moment.course), values=samples.values)
    samples = with_empty_fronts(with_violation_records(samples), dataset)
    return samples if use == "verdict" else replace(samples, doubts=())


def _at_equal_cost(
    samples: Samples,
    moment: Moment,
    violations: Moment | None,
    values: Values,
    as_tested: Callable[[xr.Variable], xr.Variable],
    budget: Any,
    use: str,
) -> Samples:
    """Record the costs, read runs at a common budget where that settles it, and add the doubts."""
    course, final = moment.course, samples.values
    if moment.records["when"] != "end" and samples.records["unit"] != "individual":
        final = samples.like_values(as_tested(course.ends.score))
    if has_lost_costs(samples, course.log):
        return samples if waives_costs(budget) else with_doubts_of_reduction(samples, moment)
    costs = costs_of(samples, moment, values, final)
    if costs is None:
        return samples
    samples = with_cost_records(samples, moment, costs)
    if waives_costs(budget) or not samples.role.is_performance or samples.values.shape[-2] < 2:
        return samples
    by_design = budget is not None or moment.budgets is not None or "max_evaluations" in samples.by
    if not by_design and (common := common_budgets(samples, course, costs)) is not None:
        rewound = (costs.spent > common[..., None, None]) & ~np.isnan(samples.values)
        scores = scores_at(samples, course, as_tested(course.scores), common)
        samples = replace(samples, values=np.where(rewound, scores, samples.values))
        if violations is not None and samples.violations is not None:
            least = scores_at(samples, course, violations.course.scores, common)
            samples = replace(samples, violations=np.where(rewound, least, samples.violations))
        dearest = np.fmax.reduce(costs.most, axis=-1)
        samples = samples.recording(
            common_budget=xr.Variable(samples.slices, common),
            at_evaluations=per_slice(samples, np.where(np.isnan(common), dearest, common)),
        )
    if use != "verdict":
        return samples
    samples = with_doubts_of_cost(samples, moment, costs)
    return samples if by_design else with_doubts_of_overshooting(samples, moment, costs, as_tested)


def _read_alike(
    samples: Samples,
    as_tested: Callable[[xr.Variable], xr.Variable],
    generation: Any,
    budget: Any,
    course: Course,
) -> Array:
    """Read another course of the runs at the moment at which the samples were read."""
    values = samples.like_values(as_tested(read_runs(course, generation, budget).scores))
    if "common_budget" not in samples.records:
        return values
    common = samples.records["common_budget"].values
    at_common = scores_at(samples, course, as_tested(course.scores), common)
    return np.where(np.isnan(common)[..., None, None], values, at_common)


def _values_in(log: xr.Dataset, values: Values, part: xr.Dataset) -> Values:
    """Find a log's values in a part of it. Under constraints, that copies all of them."""
    return values if part is log else values_of(part, values.name, "A test")


def _once(shared: dict[Any, Any], name: Any, course: Course) -> Course:
    """Prefer the same course from an earlier call, which has read its runs already."""
    earlier: Course = shared.setdefault((name, *course.log.sizes.items()), course)
    return earlier


def _course(log: xr.Dataset, values: Values, values_in: _ValuesIn, score: str) -> Course:
    over_time = "generation" in values.variable.dims
    sign = values.sign("A run's best") if score == "best_so_far" and over_time else None

    def curve_of(part: xr.Dataset) -> xr.Variable:
        return generation_scores(part, values_in(part), score)

    return Course(_with_own_axes(log, values), curve_of, sign, score in CARRIED_SCORES)


def _violations(course: Course, values_in: _ValuesIn, score: str) -> Course:
    """Return the course of the violation behind each score."""

    def curve_of(part: xr.Dataset) -> xr.Variable:
        return least_violations(part, values_in(part), score)

    return replace(course, curve_of=curve_of, sign=None if course.sign is None else 1.0)


def _with_own_axes(log: xr.Dataset, values: Values) -> xr.Dataset:
    """Drop the generations for a variable that has one value per run, but keep what runs cost."""
    if "generation" in values.variable.dims or "generation" not in log.dims:
        return log
    ends = log.drop_dims("generation")
    if "evaluations" in log.variables and "evaluations" not in ends.variables:
        ends = ends.assign_coords(evaluations=log.variables["evaluations"].max("generation"))
    return ends


def _individuals(log: xr.Dataset, values: Values, generation: Any, budget: Any) -> Moment:
    members = values.of_members(log).whole().compute()
    if "generation" not in members.dims:
        course = Course(_with_own_axes(log, values), lambda _: members)
        return read_runs(course, generation, budget)
    steps = xr.Variable("generation", np.arange(members.sizes["generation"], dtype=float))
    log = log.assign({values.name: steps.where(members.notnull().any("individual"))})
    when = read_runs(Course(log, lambda part: part.variables[values.name]), generation, budget)
    if "generation" in when.scores.dims:
        require_generations(log, "Comparing generations")
        return replace(when, scores=members)
    taken = members.isel(generation=when.scores.fillna(0).astype(int))
    return replace(when, scores=taken.where(when.scores.notnull()))


def _as_tested(
    log: xr.Dataset, role: Role, errors: bool, precision: float | None, scores: xr.Variable
) -> xr.Variable:
    """Move scores within the precision onto the optimum, and take errors where optima vary."""
    if precision:
        if not precision > 0:
            raise ValueError(f"precision must be above 0, got {precision!r}.")
        # Entrants of the competitions write a solved run as 1e-8 itself, perhaps plus the optimum.
        bound = 1.0001 * SOLVED if precision == SOLVED else precision
        tied = abs(errors_of(log, role, scores, "precision", precision)) < bound
        optimum = optimum_when_asked(log, role)
        scores = scores.where(~tied, 0.0 if optimum is None else optimum.fillna(0.0))
    return as_errors(role, scores) if errors else scores


def _check_budget(budget: xr.Variable, groups: tuple[str, ...]) -> None:
    for dim in set(groups) & set(budget.dims):
        if (budget.fillna(-np.inf).max(dim) > budget.fillna(np.inf).min(dim)).any():
            raise ValueError(f"budget= differs between the levels of {dim!r}, which are compared.")


def _check_blocks(log: xr.Dataset, values: Values, kind: Kind, over: str | None) -> None:
    allowed = [d for d in values.variable.dims if d not in ("individual", "generation")]
    if over is not None and over not in (*allowed, *run_labels(log)):
        raise ValueError(
            f"{kind.name} compares groups over several problems, but the log has no {over!r}. "
            f"Pass over= one of {listing(allowed)}; on a single problem, use "
            f"{calls_for('pairwise', over_problems=False)}."
        )


def _check_individuals(values: Values, kind: Kind, per_run: str | None, allowed: bool) -> None:
    if "individual" not in values.variable.dims or per_run:
        raise ValueError(
            f'{kind.name} has one value per run here, so unit="individual" cannot apply.'
        )
    if not allowed:
        raise ValueError(
            "Individuals of different runs are never pooled: members of a population are related, "
            "so they are no independent sample. Leave out unit=, or choose one run: .isel(run=0)."
        )


def _check_sizes(samples: Samples, single_values: bool, single_group: bool) -> None:
    # The first slice settles nearly every log, which spares counting the rest.
    n = (~np.isnan(samples.values[(0,) * len(samples.slices)])).sum(axis=-1)
    n = n if n.max() > 1 and np.count_nonzero(n) > 1 else samples.n
    by = samples.records["by"]
    if not n.any():
        raise ValueError(
            f"No run has a value of {samples.role.name!r} there. If you passed budget=, "
            "it may lie before the first record, or, for anything but a best so far, after the end."
        )
    if n.shape[-1] < 2 and not single_group:
        raise ValueError(
            f"{by!r} has only one group, so there is nothing to compare. "
            "Join logs with evostats.combine, or pass another by=."
        )
    if np.count_nonzero(n, axis=-1).max() < 2 and not single_group:
        others = [dim for dim in samples.slices if samples.sizes[dim] > 1]
        within = f" within each {listing(others)}" if others else ""
        raise ValueError(
            f"Only one level of {by!r} has values{within}, so there is nothing to compare. If it "
            "follows another factor, compare that one. If the others had ended or not begun, test "
            "the whole log, or at another budget=."
        )
    if n.max() < 2 and not single_values:
        raise ValueError(
            f"Each {by} has one value, and a test needs several: log more runs. For one value per "
            f"problem, use {calls_for('omnibus', over_problems=True)} or "
            f"{calls_for('pairwise', over_problems=True)}."
        )
