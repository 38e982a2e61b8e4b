"""The tests that fit an outcome's design, and their finding in plain words."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import xarray as xr

from evostats.inference.compare import compare
from evostats.inference.effects import effects
from evostats.inference.friedman import friedman
from evostats.inference.kruskal import dunn, kruskal
from evostats.inference.mannwhitney import mannwhitney
from evostats.inference.robustness import robustness
from evostats.inference.wilcoxon import wilcoxon
from evostats.log.refusals import UnequalCostError, UnsafeVerdictError
from evostats.log.roles import (
    group_candidates,
    unused_name,
)
from evostats.present.captions import about_populations
from evostats.present.caveats import remarks
from evostats.present.moments import when_words
from evostats.present.outcomes import outcomes
from evostats.present.plots import Plots
from evostats.present.sentences.compose import findings
from evostats.present.slices import (
    slice_dims,
)
from evostats.present.wording import series
from evostats.reporting.errors import as_shown
from evostats.reporting.figures import is_large_suite, paged
from evostats.reporting.headlines import how_robust, ranking, winner
from evostats.reporting.parts import Figure, Part, Table, Text
from evostats.reporting.study import MOST_GROUPS, Outcome, plain_budget
from evostats.reporting.tally import tally, tally_of_effects
from evostats.results.findings import lead
from evostats.results.kinds import family_of
from evostats.results.records import has_record, record, tagged, without_records
from evostats.samples.published import MEANS, are_single_means

_MOST_PAIR_ROWS, _MOST_GENERATIONS = 400, 1001
# Leaving out each problem in turn takes time in the square of their number.
_MOST_LEFT_OUT = 200


@dataclass
class Comparison:
    """What one reading of an outcome gave.

    ``figure`` shows the headline, ``details`` support it, and ``remarks`` must be read with it.
    ``parts`` are all other tables and figures. ``moment`` is the remark on when runs are compared.
    ``headline_cost`` is set where the headline's test has chosen its budget itself.
    """

    headline: str = ""
    robustness: str = ""
    figure: Figure | None = None
    details: list[Part] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    results: list[xr.Dataset] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    moment: str = ""
    headline_cost: float | None = None

    def attempt(self, test: Callable[..., xr.Dataset], **options: Any) -> xr.Dataset | None:
        """Run a test, or put on the page why the data do not allow it."""
        try:
            self.results.append(test(**options))
        except ValueError as error:
            self.parts.append(Text(f"Not tested: {error}", "caveat"))
            self.refusals.append(
                error.finding if isinstance(error, UnsafeVerdictError) else str(error)
            )
            return None
        return self.results[-1]

    def show(self, figure: Part) -> None:
        """Add a figure. The first is the headline's, since the tests run in that order."""
        if self.figure is None and isinstance(figure, Figure):
            self.figure = figure
        else:
            self.parts.append(figure)


def comparison(outcome: Outcome, budget: Any, control: Any, suffix: str) -> Comparison:
    """Run what the design allows. ``suffix`` keeps the files of several comparisons apart."""
    found, options = Comparison(), outcome.options(budget)
    summary = as_shown(outcomes(**options), outcome)
    of_means = are_single_means(outcome.samples)
    has_runs = not of_means and bool(summary["n"].max() > 1)
    if outcome.by is not None or outcome.published is not None:
        _test(found, outcome, has_runs, options | {"alpha": outcome.alpha}, control, suffix)
    is_chosen = not outcome.as_asked and budget is not None and budget is not math.inf
    is_short = outcome.as_asked and has_record(summary, "cost")
    if is_chosen or is_short or has_record(summary, "common_budget"):
        found.moment = f"The runs are compared {when_words(summary)}."
        own = _own_budget_of_effects(found, summary)
        found.remarks += [
            *own,
            found.moment.replace("The", "Otherwise the", 1) if own else found.moment,
        ]
    if found.refusals and not found.results:
        found.headline, found.remarks = "There is no verdict.", list(found.refusals)
    elif not found.results:
        one_each, one_group = "One value per group allows no test", "There is one group, so no test"
        found.headline = f"{one_each if outcome.by else one_group}; the report describes the runs."
        found.details = [Text(findings(summary))] if summary["mean"].size <= 3 else []
    elif not found.headline:
        found.headline = "There is no single verdict: each case has a test of its own."
    if has_runs and not (found.figure and is_large_suite(outcome)):  # the tables hold those
        # Letters are adjusted within a panel, so they could contradict the table's marks.
        looks = {"letters": not needs_table(outcome), "error": outcome.shows_errors}
        box = functools.partial(_boxes, options | looks | {"alpha": outcome.alpha})
        for part in paged(f"boxes{suffix}", outcome, outcome.log, box):
            found.show(part)
    summary = _without_bold(summary) if found.results else summary
    shown = summary if has_runs or of_means else _single_values(summary, outcome)
    found.parts.append(Table(f"summary{suffix}", shown))
    return found


def _own_budget_of_effects(found: Comparison, summary: xr.Dataset) -> list[str]:
    """Say so where the test of all factors, which needs one cost in all cells, has another."""
    return [
        f"The effects of the factors are tested {when_words(result)}."
        for result in found.results
        if family_of(result) == "terms"
        and record(result, "at_evaluations") != record(summary, "at_evaluations")
    ]


def needs_table(outcome: Outcome) -> bool:
    """Tell whether the verdicts are those of a results table, and not of all pairs."""
    return outcome.published is not None or (outcome.judges_runs and bool(outcome.slices))


def _test(
    found: Comparison,
    outcome: Outcome,
    has_runs: bool,
    options: dict[str, Any],
    control: Any,
    suffix: str,
) -> None:
    log = outcome.log
    rivals = {} if outcome.published is None else {"published": outcome.published}
    if (
        "problem" in outcome.slices
        and outcome.samples.sign is not None
        and outcome.by != "generation"
    ):
        _over_problems(found, options | rivals, suffix)
    factors = group_candidates(
        log, log[outcome.var].sizes if outcome.var in log else dict(outcome.samples.sizes.items())
    )
    of_runs = outcome.samples.records["unit"] == "run" and outcome.by != "generation"
    if has_runs and of_runs and len({*factors} - {"max_evaluations"}) > 1:
        # The other factors' levels need equal costs too, which the outcome's check left open.
        budget = options["budget"]
        stated = budget if outcome.as_asked or budget is math.inf else None
        _effects(found, options | {"by": None, "budget": stated}, suffix)
    of_means = outcome.samples.records.get("score") == MEANS and f"std_{outcome.var}" in log
    if (has_runs and needs_table(outcome)) or of_means:
        _against_control(found, outcome, options | rivals | {"control": control}, suffix)
    elif has_runs:
        _all_pairs(found, options, suffix)
    one_factor = outcome.slices in ([], ["problem"])
    can_vary = outcome.judges_runs and not rivals and log.sizes.get("problem", 1) <= _MOST_LEFT_OUT
    if found.results and one_factor and can_vary:
        _robustness(found, options, "problem" in outcome.slices, suffix)


def _robustness(
    found: Comparison, options: dict[str, Any], over_problems: bool, suffix: str
) -> None:
    try:
        result = robustness(**options)
    except ValueError:  # the headline's own test was refused, and the page says why
        return
    if result.sizes["variation"] > 1:
        found.results.append(result)
        found.robustness = how_robust(result.squeeze(slice_dims(result)), over_problems)
        found.parts.append(Table(f"robustness{suffix}", result, "The ranks under each variation."))


def _without_bold(result: xr.Dataset) -> xr.Dataset:
    """Keep a table from setting in bold a best value that the verdicts need not share."""
    return _recording(result, "beside_verdicts")


def _recording(result: xr.Dataset, name: str) -> xr.Dataset:
    return result.assign_coords({unused_name(name, result.variables): tagged(name, True)})


def _single_values(summary: xr.Dataset, outcome: Outcome) -> xr.DataArray:
    errors = record(summary, "errors")
    return summary["median"].rename(f"error of {outcome.var}" if errors else outcome.var)


def _boxes(options: dict[str, Any], log: xr.Dataset, **design: Any) -> Any:
    return Plots(log).box(**design, **{name: x for name, x in options.items() if name != "log"})


def _over_problems(found: Comparison, options: dict[str, Any], suffix: str) -> None:
    omnibus = found.attempt(friedman, **options)
    by_nemenyi = omnibus is not None and bool(omnibus["by_nemenyi"].all())
    pairs = None if by_nemenyi else found.attempt(wilcoxon, **options)
    if omnibus is not None:
        _of_all_groups(found, omnibus, omnibus["pair_verdict"])
        if omnibus["mean_rank"].size <= 6 * MOST_GROUPS and omnibus.sizes["a"] <= 2 * MOST_GROUPS:
            found.show(Figure(f"critical-difference{suffix}", Plots(omnibus)))
        found.parts.append(Table(f"friedman{suffix}", omnibus))
    if pairs is not None and pairs["pvalue"].size <= 2 * _MOST_PAIR_ROWS:
        found.parts.append(Table(f"wilcoxon{suffix}", pairs))
    if omnibus is not None and (by_nemenyi or pairs is not None) and not _sliced(omnibus):
        too_few = pairs is not None and bool(pairs["too_small"].all())
        found.headline = ranking(omnibus.squeeze(slice_dims(omnibus)), too_few)


def _of_all_groups(found: Comparison, omnibus: xr.Dataset, leads: xr.DataArray) -> None:
    """Word a test of all groups together, unless the pairs' own tests say otherwise."""
    found.remarks += remarks(omnibus)
    differ = omnibus["pvalue"] <= record(omnibus, "significance_level")
    if (differ != (abs(leads) > 0).any(["a", "b"])).any():
        found.remarks.append(
            "The test of all groups together and those of the pairs do not agree throughout. The "
            "verdicts are the pairs', which hold their level on their own."
        )
    elif not _sliced(omnibus):  # the headline and the figure name the best
        found.details.append(Text(findings(omnibus.drop_vars("mean_rank"))))


def _sliced(result: xr.Dataset) -> bool:
    return any(result.sizes[dim] > 1 for dim in slice_dims(result))


def _effects_at_equal_cost(**options: Any) -> xr.Dataset:
    try:
        return effects(**options)
    except UnequalCostError as error:
        if error.budget is None:
            raise
        return effects(**options | {"budget": plain_budget(error.budget)})


def _effects(found: Comparison, options: dict[str, Any], suffix: str) -> None:
    if (result := found.attempt(_effects_at_equal_cost, **options)) is not None:
        in_brief = (
            tally_of_effects(f"tally-of-effects{suffix}", result)
            if _sliced(result)
            else Text(findings(result))
        )
        found.details.append(in_brief)
        found.show(Figure(f"effects{suffix}", Plots(result)))
        found.parts.append(Table(f"effects{suffix}", result))
        if not found.headline and not _sliced(result):
            terms = result["term"].values[result["significant"].values.ravel()]
            names = [term.replace(":", " with ") for term in terms]
            found.headline_cost = record(result, "at_evaluations")
            found.headline = (
                f"What matters: {series(names)}." if names else "No factor shows an effect."
            )


def _against_control(
    found: Comparison, outcome: Outcome, options: dict[str, Any], suffix: str
) -> None:
    if (result := found.attempt(compare, **options)) is None:
        return
    # Over several problems the headline is another test's, which need not be too small.
    found.remarks += [note.replace("this test", "the results table") for note in remarks(result)]
    shown = as_shown(result, outcome)
    if any(record(other, "test") == "friedman" for other in found.results):
        shown = _recording(
            shown, "beside_ranks"
        )  # ranks of medians could contradict the headline's
    found.parts.insert(0, Table(f"comparison{suffix}", shown, folds=False))
    if not outcome.slices:
        found.headline = findings(result)
        found.show(Figure(f"verdicts{suffix}", Plots(result)))
    elif result.sizes[record(result, "by")] == 2:
        found.details.append(Text(findings(result)))
    else:
        found.details.append(tally(f"tally{suffix}", result))


def _all_pairs(found: Comparison, options: dict[str, Any], suffix: str) -> None:
    omnibus = found.attempt(kruskal, **options)
    if omnibus is None:
        return
    omnibus = without_records(omnibus, "unused_strata")  # the pairs below use them
    groups = omnibus.sizes[record(omnibus, "by")]
    if groups > 2:
        found.parts.append(Table(f"kruskal{suffix}", _without_bold(omnibus)))
    if record(omnibus, "by") == "generation":
        _of_generations(found, omnibus, options, suffix)
        return
    if groups == 2:
        found.results.pop()
    if (pairs := found.attempt(mannwhitney, **options)) is None:
        return
    if groups > 2:
        _of_all_groups(found, omnibus, lead(pairs))
    if groups <= MOST_GROUPS:
        found.remarks += remarks(pairs)
        if groups == 2 and not _sliced(pairs):  # of more pairs, the table is easier to read
            found.details.append(Text(findings(pairs)))
    if 2 < groups <= MOST_GROUPS and omnibus["pvalue"].size <= 6:
        found.parts.append(Figure(f"pairs{suffix}", Plots(pairs).pairwise))
    if pairs["pvalue"].size <= 2 * _MOST_PAIR_ROWS:
        short = groups > 2 or _sliced(pairs)
        short &= pairs["pvalue"].size <= 16
        (found.details if short else found.parts).append(Table(f"mannwhitney{suffix}", pairs))
    if not (found.headline or _sliced(pairs)):
        found.headline = winner(pairs.squeeze(slice_dims(pairs)))


def _of_generations(
    found: Comparison, omnibus: xr.Dataset, options: dict[str, Any], suffix: str
) -> None:
    differ = bool((omnibus["pvalue"] <= record(omnibus, "significance_level")).any())
    who = "these populations" if about_populations(omnibus) else "these runs"
    found.headline = f"No change over the generations was detected in {who}."
    if differ:
        found.headline = f"{who.capitalize()} differ between their generations."
    found.details.append(Text(findings(omnibus)))
    found.remarks += remarks(omnibus)
    if not differ or omnibus["mean_rank"].size > _MOST_GENERATIONS:
        return
    if (pairs := found.attempt(dunn, **options)) is not None:
        found.details.append(Text(findings(pairs)))
        found.show(Figure(f"generations{suffix}", Plots(pairs)))
