"""The finding in one sentence, and how well it stands up to other choices."""

import numpy as np
import xarray as xr

from evostats.present.captions import about_populations, comparatives, opening
from evostats.present.marks import against_the_order
from evostats.present.wording import count, level_name, plural, series
from evostats.results.findings import lead, unconfirmed
from evostats.results.records import has_record, record

_LEAD = "Who leads, and whether it beats every rival,"


def ranking(omnibus: xr.Dataset, too_few: bool) -> str:
    """Word who ranks first over the problems, and whether that is shown."""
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


def winner(pairs: xr.Dataset) -> str:
    """Word who wins on one problem, from the tests of all pairs."""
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


def how_robust(result: xr.Dataset, over_problems: bool) -> str:
    """Word in how many variations the headline stays, and name those in which it does not."""
    variations = result["variation"].values.tolist()[1:]
    stated, *others = (
        _standing(result.isel(variation=i), over_problems) for i in range(len(variations) + 1)
    )
    changes: dict[str, list[str]] = {}
    for variation, standing in zip(variations, others, strict=True):
        if standing != stated:
            changes.setdefault(standing, []).append(variation)
    if not changes:
        share = f"all {len(variations)} variations" if variations[1:] else "a variation"
        kinds = series(dict.fromkeys(map(_kind_of, variations)))
        return f"{_LEAD} is the same in {share}: {kinds}."
    share = f"{others.count(stated)} of {len(variations)} variations"
    exceptions = (
        f"{opening(text, result)}: {series(cases, 4)}." for text, cases in changes.items()
    )
    return " ".join([f"{_LEAD} is the same in {share}.", *exceptions])


def _kind_of(variation: str) -> str:
    if variation.startswith("without "):
        return "each problem left out"
    return "smaller budgets" if variation.endswith("of the budget") else variation


def _standing(variation: xr.Dataset, over_problems: bool) -> str:
    """Word as much of one variation's outcome as a headline would claim."""
    by = record(variation, "by")
    names = np.array([level_name(by, label) for label in variation[by].values.tolist()])
    first, beats_all = names[variation["first"].values], names[variation["beats_all"].values]
    if not len(first):
        return "No test is possible"
    if len(beats_all):
        return f"{beats_all[0]} is better than every rival"
    if not over_problems:
        return "None is shown to be better than every rival"
    if len(first) > 1:
        return f"{series(first)} rank first alike"
    return f"{first[0]} ranks first, but is not shown to beat every rival"
