"""The tests that fit an outcome's design, and their finding in plain words."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr

from evostats.inference.compare import compare
from evostats.inference.effects import effects
from evostats.inference.friedman import friedman
from evostats.inference.kruskal import dunn, kruskal
from evostats.inference.mannwhitney import mannwhitney
from evostats.inference.wilcoxon import wilcoxon
from evostats.log.refusals import UnequalCostError, UnsafeVerdictError
from evostats.log.roles import (
    group_candidates,
    unused_name,
)
from evostats.present.captions import about_populations, comparatives, opening
from evostats.present.caveats import remarks
from evostats.present.marks import against_the_order
from evostats.present.moments import when_words
from evostats.present.outcomes import outcomes
from evostats.present.plots import Plots
from evostats.present.sentences.compose import findings
from evostats.present.slices import (
    slice_dims,
)
from evostats.present.wording import count, level_name, plural, series
from evostats.reporting.figures import MOST_GROUPS, paged
from evostats.reporting.parts import Figure, Part, Table, Text
from evostats.reporting.study import Outcome, plain_budget
from evostats.results.findings import lead, unconfirmed
from evostats.results.records import has_record, record, tagged, without_records
from evostats.samples.published import MEANS

_MOST_PAIR_ROWS, _MOST_GENERATIONS = 400, 1001


@dataclass
class Comparison:
    """What one reading of an outcome gave."""

    headline: str = ""
    details: list[str] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    results: list[xr.Dataset] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)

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


def comparison(outcome: Outcome, budget: Any, control: Any, suffix: str) -> Comparison:
    """Run what the design allows. ``suffix`` keeps the files of several comparisons apart."""
    log, by, found = outcome.log, outcome.by, Comparison()
    options = {"log": log, "var": outcome.var, "by": by, "budget": budget, "alpha": outcome.alpha}
    summary = outcomes(log, outcome.var, by, budget=budget)
    n, of_runs = summary["n"], outcome.samples.records["unit"] == "run"
    suite = "problem" in outcome.slices and outcome.samples.sign is not None and by != "generation"
    in_table = of_runs and bool(outcome.slices) and outcome.samples.sign is not None
    in_table &= by != "generation"
    if by is not None and suite:
        _over_problems(found, options, suffix)
    if by is not None and n.max() > 1:
        factors = group_candidates(log, log.variables.get(outcome.var, n.variable).sizes)
        if (
            of_runs
            and by != "generation"
            and len([name for name in factors if name != "max_evaluations"]) > 1
        ):
            # The other factors' levels need equal costs too, which the outcome's check left open.
            stated = budget if outcome.as_asked or budget is math.inf else None
            _effects(found, options | {"by": None, "budget": stated}, suffix)
        if in_table:
            _against_control(found, options | {"control": control}, suffix)
        else:
            _all_pairs(found, options, suffix)
    elif by is not None and record(summary, "score") == MEANS and f"std_{outcome.var}" in log:
        _against_control(found, options | {"control": control}, suffix)
        if found.results and not outcome.slices:
            found.headline = findings(found.results[-1])
    if (outcome.as_asked and has_record(summary, "cost")) or has_record(summary, "common_budget"):
        found.details.append(f"The runs are compared {when_words(summary)}.")
    if found.refusals and not found.results:
        found.headline = "There is no verdict."
        found.details = list(found.refusals)
    elif not found.results:
        reason = "One value per group allows no test" if by else "There is one group, so no test"
        found.headline = f"{reason}; the report describes the runs."
        found.details = [findings(summary)] if n.size <= 100 else []
    elif not found.headline:
        found.headline = "There is no single verdict: each case has a test of its own."
    if n.max() > 1:
        # Letters are adjusted within a panel, so they could contradict the table's marks.
        looks: dict[str, Any] = {"letters": not in_table, "alpha": outcome.alpha}
        box = functools.partial(_boxes, var=outcome.var, by=by, budget=budget, **looks)
        found.parts += paged(f"boxes{suffix}", "The values that are compared.", outcome, log, box)
    summary = _without_bold(summary) if found.results else summary
    found.parts.append(
        Table(f"summary{suffix}", summary if n.max() > 1 else _single_values(summary, outcome))
    )
    return found


def _without_bold(result: xr.Dataset) -> xr.Dataset:
    """Keep a table from setting in bold a best value that the verdicts need not share."""
    name = "beside_verdicts"
    return result.assign_coords({unused_name(name, result.variables): tagged(name, True)})


def _single_values(summary: xr.Dataset, outcome: Outcome) -> xr.DataArray:
    errors = record(summary, "errors")
    return summary["median"].rename(f"error of {outcome.var}" if errors else outcome.var)


def _boxes(log: xr.Dataset, **options: Any) -> Any:
    return Plots(log).box(**options)


def _over_problems(found: Comparison, options: dict[str, Any], suffix: str) -> None:
    omnibus = found.attempt(friedman, **options)
    by_nemenyi = omnibus is not None and bool(omnibus["by_nemenyi"].all())
    pairs = None if by_nemenyi else found.attempt(wilcoxon, **options)
    if omnibus is not None:
        found.details += _of_all_groups(omnibus, omnibus["pair_verdict"])
        if omnibus["mean_rank"].size <= 6 * MOST_GROUPS and omnibus.sizes["a"] <= 2 * MOST_GROUPS:
            caption = "Mean ranks over the problems. A bar joins those that no test tells apart."
            found.parts.append(Figure(f"critical-difference{suffix}", caption, Plots(omnibus)))
        found.parts.append(Table(f"friedman{suffix}", omnibus))
    if pairs is not None and pairs["pvalue"].size <= 2 * _MOST_PAIR_ROWS:
        found.parts.append(Table(f"wilcoxon{suffix}", pairs))
    if omnibus is not None and (by_nemenyi or pairs is not None) and not _sliced(omnibus):
        too_few = pairs is not None and bool(pairs["too_small"].all())
        found.headline = _ranking(omnibus.squeeze(slice_dims(omnibus)), too_few)


def _of_all_groups(omnibus: xr.Dataset, leads: xr.DataArray) -> list[str]:
    """Word a test of all groups together, unless the pairs' own tests say otherwise."""
    found = omnibus["pvalue"] <= record(omnibus, "significance_level")
    if (found != (abs(leads) > 0).any(["a", "b"])).any():
        return [
            "The test of all groups together and those of the pairs do not agree throughout. The "
            "verdicts are the pairs', which hold their level on their own.",
            *remarks(omnibus),
        ]
    # Over problems the ranks are worth listing. On one problem, the pairs name the best.
    omnibus = omnibus if has_record(omnibus, "over") else omnibus.drop_vars("mean_rank")
    return [findings(omnibus), *remarks(omnibus)]


def _sliced(result: xr.Dataset) -> bool:
    return any(result.sizes[dim] > 1 for dim in slice_dims(result))


def _ranking(omnibus: xr.Dataset, too_few: bool) -> str:
    by, ranks = record(omnibus, "by"), omnibus["mean_rank"].values
    names = np.array([level_name(by, label) for label in omnibus[by].values.tolist()])
    first, problems = ranks == ranks.min(), count(omnibus["n"], record(omnibus, "unit"))
    ahead = omnibus["pair_verdict"].transpose("a", "b").values
    if upsets := against_the_order(omnibus) if (ahead[first] < 0).any() else []:
        return (
            f"There is no clear winner over {problems}: the best mean rank is that of "
            f"{series(names[first])}, but pair by pair {series(upsets)}."
        )
    if first.sum() > 1:
        return opening(f"{series(names[first])} rank first alike over {problems}.", omnibus)
    text = opening(f"{names[first][0]} ranks first over {problems}", omnibus)
    level_with = names[(ahead[first][0] == 0) & ~first]
    if too_few:
        return f"{text}, which are too few to show that this holds beyond them."
    if not len(level_with):
        return f"{text}, and is significantly better than every rival."
    return f"{text}, but is not significantly better than {series(level_with)}."


def _effects_at_equal_cost(**options: Any) -> xr.Dataset:
    try:
        return effects(**options)
    except UnequalCostError as error:
        if error.budget is None:
            raise
        return effects(**options | {"budget": plain_budget(error.budget)})


def _effects(found: Comparison, options: dict[str, Any], suffix: str) -> None:
    if (result := found.attempt(_effects_at_equal_cost, **options)) is not None:
        found.details.append(findings(result))
        found.parts.append(Figure(f"effects{suffix}", "Which factors matter.", Plots(result)))
        found.parts.append(Table(f"effects{suffix}", result))
        if not found.headline and not _sliced(result):
            terms = result["term"].values[result["significant"].values.ravel()]
            names = [term.replace(":", " with ") for term in terms]
            found.headline = (
                f"What matters: {series(names)}." if names else "No factor shows an effect."
            )


def _against_control(found: Comparison, options: dict[str, Any], suffix: str) -> None:
    if (result := found.attempt(compare, **options)) is not None:
        found.details += [findings(result), *remarks(result)]
        found.parts.insert(0, Table(f"comparison{suffix}", result))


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
        found.details += _of_all_groups(omnibus, lead(pairs))
    if groups <= MOST_GROUPS:
        found.details += [findings(pairs), *remarks(pairs)]
    if 2 < groups <= MOST_GROUPS and omnibus["pvalue"].size <= 6:
        found.parts.append(Figure(f"pairs{suffix}", "Every pair of groups.", Plots(pairs).pairwise))
    if pairs["pvalue"].size <= 2 * _MOST_PAIR_ROWS:
        found.parts.append(Table(f"mannwhitney{suffix}", pairs))
    if not (found.headline or _sliced(pairs)):
        found.headline = _winner(pairs.squeeze(slice_dims(pairs)))


def _of_generations(
    found: Comparison, omnibus: xr.Dataset, options: dict[str, Any], suffix: str
) -> None:
    differ = bool((omnibus["pvalue"] <= record(omnibus, "significance_level")).any())
    who = "these populations" if about_populations(omnibus) else "these runs"
    found.headline = f"No change over the generations was detected in {who}."
    if differ:
        found.headline = f"{who.capitalize()} differ between their generations."
    found.details += [findings(omnibus), *remarks(omnibus)]
    if not differ or omnibus["mean_rank"].size > _MOST_GENERATIONS:
        return
    if (pairs := found.attempt(dunn, **options)) is not None:
        found.details.append(findings(pairs))
        found.parts.append(Figure(f"generations{suffix}", "Each generation's rank.", Plots(pairs)))


def _winner(pairs: xr.Dataset) -> str:
    by, ahead = record(pairs, "by"), lead(pairs).transpose("a", "b").values
    ran = pairs["n"].values > 0
    names = np.array([level_name(by, label) for label in pairs["a"].values.tolist()])
    better, wins = comparatives(pairs)[0], (ahead > 0).sum(axis=1)
    if pairs["too_small"]:
        text = f"There are too few values to detect any difference between the {plural(by)}."
    elif has_record(pairs, "copies") and np.isnan(ahead[~np.eye(len(ran), dtype=bool)]).all():
        text = "There is no verdict, since each group's runs are copies of one."
    elif not wins.any() and unconfirmed(pairs).any():
        text = f"None of the {plural(by)} is shown to be {better}, though their values differ."
    elif not wins.any():
        text = f"No pair of {plural(by)} differs significantly."
    elif wins.max() == ran.sum() - 1:
        others = names[ran & (wins < wins.max())]
        text = opening(f"{names[wins.argmax()]} is {better} than {series(others, 4)}.", pairs)
    else:
        unbeaten = series(names[ran & ~(ahead < 0).any(axis=1)])
        text = f"None is {better} than all others."
        text += f" No rival is significantly {better} than {unbeaten}." if unbeaten else ""
    caveat = " That is about these populations, not about algorithms."
    return text + caveat if about_populations(pairs) else text
