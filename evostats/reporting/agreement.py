"""The report's verdicts on several objectives: each pair on its own scale, by two indicators.

A reference that all groups share moves with every group that is loaded, and one indicator alone
has tastes of its own. So the verdict on a pair takes its scale from that pair's runs only, and
needs both the hypervolume and IGD+.
"""

import functools
import math
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from evostats.inference.mannwhitney import mannwhitney, mannwhitney_of
from evostats.inference.pairwise import Pairs, pairs_of
from evostats.kernels.blocks import Array
from evostats.measures.fronts.indicators import shortfalls, volumes
from evostats.measures.fronts.points import non_dominated, stacked
from evostats.measures.fronts.references import reference_points
from evostats.measures.fronts.walk import as_rows
from evostats.present.caveats import remarks
from evostats.present.plots import Plots
from evostats.present.references import all_zero_words
from evostats.present.slices import slice_dims, slices, tested_pairs
from evostats.present.wording import count, level_name, plural, series, slice_name
from evostats.reporting.comparison import Comparison
from evostats.reporting.headlines import winner
from evostats.reporting.parts import Figure, Part, Table, Text
from evostats.reporting.study import MOST_GROUPS, Outcome, Study
from evostats.results.findings import lead
from evostats.results.kinds import Kind, built_in
from evostats.results.records import has_record, record
from evostats.samples.doubts import overturned
from evostats.samples.fronts import FrontSamples, front_samples
from evostats.samples.layout import Samples

AGREEMENT = built_in(Kind("agreement", "Two Mann-Whitney tests that must agree", "pairwise"))
_MOST_ROWS, _MOST_PANELS, _MOST_LISTED = 400, 12, 6
_ONE_INDICATOR = (
    "The rest of this section is by the hypervolume alone, up to the point that all groups share. "
    "Its marks are not the report's verdicts."
)


def with_agreement(
    found: Comparison, study: Study, outcome: Outcome, budget: Any, suffix: str
) -> Comparison:
    """Put verdicts on which two indicators agree in the place of the hypervolume's."""
    of_fronts = study.notes and outcome is study.outcomes[0]
    if not (of_fronts and found.results and outcome.by and outcome.judges_runs):
        return found
    options = {"by": outcome.by, "budget": budget, "single_values": True}
    fronts = front_samples(study.log, AGREEMENT, None, "verdict", paired=None, **options)
    alpha = outcome.alpha / np.count_nonzero(fronts.problem >= 0)
    fronts = replace(fronts, samples=fronts.samples.recording(significance_level=alpha))
    result, refusals = _agreement(fronts, study.reference)
    details: list[Part] = [Text(text) for text in _tallies(result)]
    parts: list[Part] = []
    if result["pvalue"].size <= 2 * _MOST_ROWS:
        parts.append(Table(f"agreement{suffix}", result))
    parts += [Text(_ONE_INDICATOR, "caveat"), *filter(None, [found.figure]), *found.parts]
    figure = None
    if fronts.problem.size <= _MOST_PANELS and result.sizes["a"] <= MOST_GROUPS:
        caption = "The pairs on which both indicators agree."
        figure = Figure(f"agreement{suffix}", Plots(result).pairwise, caption)
    # The caveats of the hypervolume's own tests stay with their tables.
    notes = [*_disagreements(result, outcome, budget), *refusals, *remarks(result)]
    notes += filter(None, [found.moment, *map(all_zero_words, found.results)])
    results = [result, *found.results]
    return Comparison(_headline(result), "", figure, details, notes, parts, results)


def _agreement(fronts: FrontSamples, reference: Any) -> tuple[xr.Dataset, list[str]]:
    """Test each pair by both indicators. Also returns why some pairs have no verdict."""
    samples = fronts.samples
    pairs, refusals = pairs_of(samples, "holm"), []
    stated = None
    if reference is not None:
        stated = reference_points(fronts.points, reference, "The report", "reference").points
    a12, pvalues = np.full((2, 2, fronts.problem.size, len(pairs.a)), np.nan)
    n = samples.n.reshape(-1, pairs.groups)
    smallest = np.vectorize(_smallest_pvalue, [float])(n[:, pairs.a], n[:, pairs.b])
    withheld = np.zeros(smallest.shape, bool)
    for pair, (a, b) in enumerate(zip(pairs.a, pairs.b, strict=True)):
        alone = Pairs(pairs.groups, np.array([a]), np.array([b]), "none", pairs.alpha, ())
        test = functools.partial(_whatever_the_doubts, alone)
        within = np.isin(np.arange(pairs.groups), [a, b])[:, None]
        doubts = tuple(replace(x, runs=x.runs & within, best=None) for x in samples.doubts)
        for i, values in enumerate(_indicators(fronts, a, b, stated)):
            measured = replace(samples, values=values, doubts=doubts)
            tested = test(measured)
            own = tested.isel(a=a, b=b)
            a12[i, :, pair] = own["a12"].values.ravel()
            pvalues[i, :, pair] = own["verdict_pvalue"].values.ravel()
            smallest[own["too_small"].values.ravel(), pair] = 1
            for doubt, group, doubtful in overturned(measured, test, tested):
                withheld[doubtful.transpose(*samples.slices).values.ravel(), pair] = True
                refusals.append(f"Some pairs have no verdict. {doubt.refusal(group).finding}")
    a12[:, withheld] = pvalues[:, withheld] = np.nan
    gains = a12 - 0.5
    agree = (gains[0] * gains[1] > 0) | np.isnan(gains).any(axis=0)
    weaker = 0.5 + np.where(agree, np.sign(gains[0]) * abs(gains).min(axis=0), 0)
    both = np.where(agree, pvalues.max(axis=0), 1)
    columns = {}
    for name, effect, pvalue in zip(("hypervolume", "igd_plus"), a12, pvalues, strict=True):
        columns[f"{name}_a12"] = (("a", "b"), pairs.square(effect, 1 - effect))
        columns[f"{name}_pvalue"] = (("a", "b"), pairs.square(pvalue, pvalue))
    columns |= {"a12": (("a", "b"), pairs.square(weaker, 1 - weaker, 0.5))}
    # A pair without a verdict stays in the family, or a crash would lower the bar for the others.
    columns |= pairs.verdicts(np.where(withheld, 1, both), smallest, n)  # type: ignore[arg-type]
    for name in ("pvalue", "pvalue_adjusted"):
        columns[name][1][pairs.square(withheld, withheld) == 1] = np.nan
    columns |= {"n": ((samples.group,), n)}  # type: ignore[dict-item]
    shape = fronts.problem.shape
    variables = {
        name: (dims, x.reshape(shape + x.shape[1:])) for name, (dims, x) in columns.items()
    }
    definition = "A12 is the weaker of the two, and p the larger; each pair has its own scale"
    if (cases := np.count_nonzero(fronts.problem >= 0)) > 1:
        definition += f"; each of {cases} problems has an equal share of the level (Bonferroni)"
    records: dict[str, Any] = {
        "subject": "IGD+ (lower is better) and hypervolume",  # the sense is worded after it
        "definition": definition,
        "sense": "max",
    }
    result = samples.result(variables, **records, **pairs.records())
    return result, list(dict.fromkeys(refusals))


def _whatever_the_doubts(pairs: Pairs, samples: Samples) -> xr.Dataset:
    return mannwhitney_of(replace(samples, doubts=()), pairs)


def _smallest_pvalue(n: int, m: int) -> float:
    """Bound a rank test's p-value: one split of the runs is the most extreme, or two are."""
    return (1 + int(n == m)) / math.comb(n + m, n)


def _indicators(fronts: FrontSamples, a: int, b: int, stated: list[Array] | None) -> Array:
    """Return the hypervolumes and the negated IGD+ of two groups, each laid out as the samples."""
    values = np.full((*fronts.fronts.shape, 2), np.nan)
    for index in fronts.slices():
        runs = [
            (g, i) for g in (a, b) for i, x in enumerate(fronts.fronts[index][g]) if x is not None
        ]
        if not runs:
            continue
        sets = [fronts.fronts[index][run] for run in runs]
        pooled, own, (groups, members) = np.concatenate(sets), values[index], np.transpose(runs)
        if not len(pooled):  # no feasible point in either
            own[groups, members] = 0
            continue
        low, extent = pooled.min(axis=0), np.ptp(pooled, axis=0)
        extent = np.where(extent > 0, extent, 1)
        point = np.full(len(low), 1.1)
        if stated is not None:
            signs = fronts.points.signs[fronts.had[index]]
            point = (stated[fronts.problem[index]] * signs - low) / extent
        rows = as_rows((stacked(sets, (len(sets),)) - low) / extent)
        own[groups, members, 0] = volumes(rows, point)
        own[groups, members, 1] = -shortfalls(rows, (non_dominated(pooled) - low) / extent)
    # Rounded, so that equal fronts tie whatever the order of their points.
    return np.moveaxis(values.round(12), -1, 0).copy()


def _cases(result: xr.Dataset) -> tuple[list[Any], str]:
    """List the dimensions along which there are separate verdicts, and name their levels."""
    dims = slice_dims(result)
    many = [str(dim) for dim in dims if result.sizes[dim] > 1]
    return dims, "" if not many else many[0] if len(many) == 1 else "case"


def _names(result: xr.Dataset) -> list[str]:
    return [level_name(record(result, "by"), label) for label in result["a"].values.tolist()]


def _headline(result: xr.Dataset) -> str:
    """Word the finding, and how many pairs it could not take into account."""
    size, case = result.sizes["a"], _cases(result)[1]
    tested = result["pvalue"].notnull().transpose(..., "a", "b").values.reshape(-1, size, size)
    tested = tested[tested.any(axis=(1, 2))][:, *np.triu_indices(size, 1)]
    if tested.all() or has_record(result, "copies"):
        return _finding(result)
    if not tested.any():
        return "No pair has a verdict."
    where = f", on {count(int((~tested).any(axis=1).sum()), case)}" if case else ""
    return (
        f"{_finding(result)} That leaves out {(~tested).sum()} of the {tested.size} comparisons"
        f"{where}, for runs that are missing or in doubt."
    )


def _finding(result: xr.Dataset) -> str:
    dims, case = _cases(result)
    if not case:
        only = result.squeeze(dims)
        if _opposed(only).any() and not (lead(only) > 0).any():
            return "The two indicators do not agree, so none is shown to be better."
        return winner(only)
    leads, names = lead(result), _names(result)
    ahead = (leads > 0).transpose(*dims, "a", "b").values.reshape(-1, len(names), len(names))
    wins, sweeps = ahead.sum(axis=0), (ahead.sum(axis=2) == len(names) - 1).sum(axis=0)
    cases = count(int(leads.notnull().any(["a", "b"]).sum()), case)
    if result["too_small"].all():
        return "There are too few runs to detect any difference."
    if not wins.any():
        return f"On none of {cases} do both indicators show that one is better than another."
    for group, name in enumerate(names):
        if wins[:, group].any() or not np.delete(wins[group], group).all():
            continue
        if not sweeps[group]:
            return (
                f"{name} is never worse, and better than each rival somewhere, but on none of "
                f"{cases} better than all of them."
            )
        rivals = "every rival" if len(names) > 2 else names[1 - group]
        return f"{name} is better than {rivals} on {sweeps[group]} of {cases}, and never worse."
    groups = plural(record(result, "by"))
    return f"Over {cases}, none of the {groups} is ahead of every rival and never behind."


def _tallies(result: xr.Dataset) -> list[str]:
    """Say for each pair where either is better."""
    case = _cases(result)[1]
    texts = ['"Better" needs both the hypervolume and IGD+, on a scale from the pair\'s own runs.']
    if not case or result.sizes["a"] > _MOST_LISTED:
        return texts
    return [" ".join(texts + _listed(result, lead(result) > 0, "{a} is better than {b}{where}."))]


def _listed(result: xr.Dataset, marks: xr.DataArray, sentence: str) -> list[str]:
    """Fill in a sentence for each pair that is marked anywhere."""
    names, places = _names(result), {}  # type: ignore[var-annotated]
    for at, part in slices(marks.to_dataset(name="marks"), slice_dims(result)):
        for pair in np.argwhere(part["marks"].transpose("a", "b").values):
            places.setdefault(tuple(pair), []).append(slice_name(at))
    texts = [
        sentence.format(a=names[a], b=names[b], where=f" on {series(own)}" if any(own) else "")
        for (a, b), own in sorted(places.items())
    ]
    most = _MOST_LISTED * (_MOST_LISTED - 1)
    return texts[:most] + [f"The same holds for {len(texts) - most} more pairs."] * (
        len(texts) > most
    )


def _favours(result: xr.Dataset, indicator: str) -> xr.DataArray:
    found = result[f"{indicator}_pvalue"] <= record(result, "significance_level")
    favoured: xr.DataArray = found & (result[f"{indicator}_a12"] > 0.5)
    return favoured


def _opposed(result: xr.Dataset) -> xr.DataArray:
    """Mark the pairs in which one indicator favours a, and the other does not."""
    return _favours(result, "hypervolume") != _favours(result, "igd_plus")


def _disagreements(result: xr.Dataset, outcome: Outcome, budget: Any) -> list[str]:
    """Say where an indicator alone, or the presence of further groups, would change a verdict."""
    volume, distance = _favours(result, "hypervolume"), _favours(result, "igd_plus")
    sentence = "Only {} favours {{a}} over {{b}}{{where}}, so that is no verdict."
    notes = _listed(result, volume & ~distance, sentence.format("the hypervolume"))
    notes += _listed(result, distance & ~volume, sentence.format("IGD+"))
    if len(tested_pairs(result)) > 1:
        sentence = (
            "Alone with {b}, {a} would be better{where}, but not after correcting for all pairs."
        )
        notes += _listed(result, volume & distance & ~(lead(result) > 0), sentence)
        notes += _moved_by_others(result, outcome, budget)
    return [" ".join(notes)] if notes else []


def _moved_by_others(result: xr.Dataset, outcome: Outcome, budget: Any) -> list[str]:
    alpha = record(result, "significance_level")
    try:
        shared = mannwhitney(**outcome.options(budget), adjust="none", alpha=alpha)
    except ValueError:  # the comparison says why
        return []
    moved = result["significant"].copy(
        data=(lead(shared) > 0).transpose(*result["significant"].dims)
    )
    sentence = (
        "The hypervolume favours {a} over {b}{where} only because other groups have moved its "
        "reference point."
    )
    moved &= result["hypervolume_pvalue"].notnull()
    return _listed(result, moved & ~_favours(result, "hypervolume"), sentence)
