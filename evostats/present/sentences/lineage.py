"""The lineage measures in words: one line for the runs of each group."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import factors
from evostats.measures.intervals import INTERVAL, require_one_interval
from evostats.measures.lineage.effective_size import harmonic_mean
from evostats.measures.lineage.walk import ALL_BIRTHS
from evostats.present.outcomes import described
from evostats.present.run_groups import grouped
from evostats.present.sentences.lineage_extent import (
    at_end,
    end_name,
    known_in,
    left_out,
    traced_part,
    unfinished_words,
    with_extents,
)
from evostats.present.sentences.measures import Lines
from evostats.present.wording import count, format_label, format_number, p_equals, series
from evostats.results.kinds import kind_of
from evostats.results.records import record

_NO_DATA = "No run has the lineage for this."
_ONE = re.compile(r"(?<= )1 (use|birth|individual|improvement|generation|(?:\w+ )?node)s\b")
_AVERAGES = {
    "selection": " The changes are means over the runs. The intensity is the median of the runs' "
    "means, with its quartiles."
}
_OWN_DIMS = ("operator", "founder", "ancestor")


def sentences(result: xr.Dataset, lines: Lines) -> str:
    """Word a lineage result, and say what its numbers are."""
    kind = kind_of(result)
    assert kind is not None
    word, method = _WORDS[kind.name]
    if "logged_births" not in result.coords:  # else the text tells of the gaps
        require_one_interval(result)
    unfinished, result = unfinished_words(result), grouped(with_extents(result))
    own = [dim for dim in _OWN_DIMS if dim in kind.dims]
    groups = [dim for dim in factors(result) if dim not in own]
    text = lines(result.drop_vars("significant", errors="ignore"), groups, word)
    text = _ONE.sub(r"1 \1", text).replace(" 1 founders have", " 1 founder has")
    if result.sizes.get("run", 1) > 1:
        method += _AVERAGES.get(
            kind.name, " Numbers are medians over the runs, with their quartiles."
        )
    parts = [
        text,
        unfinished,
        unlogged_births(result),
        method.format(subject=record(result, "subject")),
    ]
    return ("\n" if "\n" in text else " ").join(part for part in parts if part)


def effective_sizes(sizes: xr.DataArray, lines: Lines) -> str:
    """Word effective sizes by each run's harmonic mean."""

    def word(part: xr.Dataset) -> str:
        means = part["size"]
        if "generation" in means.dims:
            means = means.reduce(harmonic_mean, "generation")
        values, steps = known(means), traced_part(part, "size")
        if not len(values):
            return _NO_DATA
        runs = f" in {count(len(values), 'run')}" if "run" in part.coords else ""
        text = f"The effective size is {typical(values)}{runs}"
        return f"{text}{f', over {steps}' if steps else ''}.{left_out(part, means)}"

    groups = grouped(with_extents(sizes.as_numpy().to_dataset(name="size")))
    text = lines(groups, factors(groups), word)
    method = "A run's traced steps are averaged harmonically, and the runs by their median."
    parts = [text, unfinished_words(sizes.to_dataset(name="size")), method]
    return ("\n" if "\n" in text else " ").join(filter(None, parts))


def lacks_births(result: xr.Dataset) -> bool:
    """Tell whether the log showed that some run lacks offspring."""
    return "logged_births" in result.variables and bool(
        (result["logged_births"] < ALL_BIRTHS).any()
    )


def unlogged_births(result: xr.Dataset) -> str:
    """Say what it means that a log lacks the offspring that selection dropped."""
    if "logged_births" not in result.coords:
        return ""
    logged, texts = result["logged_births"], []
    consequence = {
        "selection": "selection among the others counts as transmission",
        "neutrality": "the test cannot see selection among the others",
        "operators": "uses count only those, and success rates and gains need the failures too",
    }[record(result, "measure")]
    if len(shares := logged.values[logged.values < ALL_BIRTHS]):
        extent = " to ".join(dict.fromkeys(f"{end:.0%}" for end in (shares.min(), shares.max())))
        held = f"{extent} of the births with their values"
        if not np.median(shares):
            held = "the births that were selected, since none of them lost"
        runs = count(len(shares), "run")
        texts.append(f"In {runs}, the log may hold only {held}. {consequence.capitalize()}.")
    if (logged.isnull() & result.coords.get(INTERVAL, logged).notnull()).any():
        texts.append(
            "Without evaluations, a log cannot show that it holds every birth. If it holds only "
            f"the selected, as under plus selection, {consequence}."
        )
    return " ".join(texts)


def typical(values: Array, form: Callable[[Any], str] | None = None) -> str:
    """Word the median of the runs, and its quartiles where they differ."""
    form = form or _number
    table = described(xr.DataArray(values, dims="run"))
    low, middle, high = (form(table[name].item()) for name in ("q1", "median", "q3"))
    return middle if low == high else f"{middle} ({low} to {high})"


def _number(value: Any) -> str:
    return format_number(value, 3)


def _percent(share: Any) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def known(values: xr.DataArray) -> Array:
    """List the values that are not NaN."""
    numbers = values.values.astype(float).ravel()
    return np.asarray(numbers[~np.isnan(numbers)])


def _over_generations(values: xr.DataArray, how: str) -> xr.DataArray:
    """Reduce each run's generations to their "sum" or "mean"."""
    if "generation" not in values.dims:
        return values
    values = values.as_numpy()
    steps = values.notnull().sum("generation")
    total = values.sum("generation").where(steps > 0)
    return total / steps if how == "mean" else total


def _clauses(
    part: xr.Dataset, *clauses: tuple[str, xr.DataArray], form: Callable[[Any], str] | None = None
) -> str:
    """Fill in each clause's numbers, and leave out those that no run has."""
    return series(
        [
            text.format(typical(known(values), form)) + known_in(part, values)
            for text, values in clauses
            if values.notnull().any()
        ]
    )


def _selection(part: xr.Dataset) -> str:
    names = ("response", "price_selection", "price_transmission")
    response, chosen, passed = (known(_over_generations(part[name], "sum")) for name in names)
    if not len(response):
        return _NO_DATA
    # Means, since medians would not add up.
    steps = traced_part(part, "response")
    text = (
        f"{f'Over {steps}, the' if steps else 'The'} population's mean changed by "
        f"{_number(response.mean())}{' on average' if len(response) > 1 else ''}: "
        f"{_number(chosen.mean())} by selection, and {_number(passed.mean())} in transmission."
    )
    if (brought := known(_over_generations(part["immigration"], "sum"))).any():
        text = f"{text[:-1]}, of which immigrants brought {_number(brought.mean())}."
    intensity = known(_over_generations(part["intensity"], "mean"))
    if len(intensity):
        text += f" The mean intensity was {typical(intensity)}."
    return text + left_out(part, _over_generations(part["response"], "sum"))


def _neutrality(part: xr.Dataset) -> str:
    pvalues, alpha = known(part["pvalue"]), record(part, "significance_level")
    if not len(pvalues):
        return _NO_DATA
    found, subject = int((pvalues <= alpha).sum()), record(part, "subject")
    claim = f"those with a better {subject} left more offspring than chance"
    if not record(part, "trait_sense"):
        claim = f"the number of offspring went with {subject}"
    statistics = known(part["statistic"])
    if not len(statistics):
        text = "There was nothing to test: the members were equal, or all left the same."
    elif len(pvalues) == 1:
        numbers = f"(z = {_number(statistics[0])}, {p_equals(pvalues[0], alpha)})"
        text = f"{claim[0].upper()}{claim[1:]}" if found else f"There is no sign that {claim}"
        text = f"{text} {numbers}."
    else:
        text = (
            f"In {found} of {count(len(pvalues), 'run')}, {claim}; drift alone would give about "
            f"{_number(alpha * len(pvalues))}. z is {typical(statistics)}"
        )
        lacking = len(pvalues) - len(statistics)
        text += f", without {count(lacking, 'run')} that had nothing to test." if lacking else "."
    text += left_out(part, part["pvalue"])
    fading = part["drift_from"].fillna(np.inf).where(part["pvalue"].notnull())
    text += _from_when(fading, "from generation {} on, selection no longer shows")
    text += _from_when(part["converged_from"], "by generation {}, the members had all become equal")
    traced = known(part["traced"].where(part["pvalue"].notnull()))
    if np.median(traced) < 0.95:
        text += f" The parents of only {typical(traced, _percent)} were in the generation before."
    return text


def _from_when(moments: xr.DataArray, what: str) -> str:
    tested = known(moments)
    reached = tested[np.isfinite(tested)]
    if not len(reached):
        return ""
    text = what.format(typical(reached))
    if len(tested) == 1:
        return f" {text.capitalize()}."
    return f" In {len(reached)} of {len(tested)} runs, {text}."


def takeover_times(times: xr.DataArray, lines: Lines) -> str:
    """Word how often and when the best founder's line took over."""
    groups = grouped(with_extents(times.to_dataset(name="time")))
    unknown = "The log cannot tell for any run."
    text = lines(groups, factors(groups), lambda part: _taken_over("The best", part) or unknown)
    method = "Descent goes by first parents."
    if groups.sizes.get("run", 1) > 1:
        method += " Generations are medians over the runs that were taken over, with quartiles."
    return ("\n" if "\n" in text else " ").join([text, method])


def _taken_over(whose: str, part: xr.Dataset) -> str:
    times = known(part["time"])
    reached = times[np.isfinite(times)]
    text = f"{whose} founder's line took over in {len(reached)} of {count(len(times), 'run')}"
    when = f", at generation {typical(reached)}" if len(reached) else ""
    return f"{text}{when}.{left_out(part, part['time'])}" if len(times) else ""


def _coalescence(part: xr.Dataset) -> str:
    last = at_end(part, "depth")
    depths, texts = known(last), [_taken_over("One", part)]
    joined = depths[np.isfinite(depths)]
    if len(joined):
        lead = (
            f"In {count(len(joined), 'run')}, the"
            if part["depth"].sizes.get("run", 1) > 1
            else "The"
        )
        texts.append(
            f"{lead} members of {end_name(part)} have a common ancestor, "
            f"who lived {typical(joined)} generations earlier.{left_out(part, last)}"
        )
    return " ".join(texts).strip() or _NO_DATA


def _phylogeny(part: xr.Dataset) -> str:
    text = _clauses(
        part,
        ("a diversity of {}", at_end(part, "diversity")),
        ("a mean pairwise distance of {}", at_end(part, "mean_pairwise_distance")),
        ("a Sackin index of {}", at_end(part, "sackin")),
    )
    if text:
        return f"The tree of {end_name(part)} has {text}."
    if part["sackin"].notnull().any():
        return f"The tree of {end_name(part)} is not known, since parents were not logged."
    return _NO_DATA


def _founders(part: xr.Dataset) -> str:
    largest = at_end(part, "share")
    largest = largest.max("founder") if "founder" in largest.dims else largest
    unknown = at_end(part, "unknown")
    shares = _clauses(part, ("{}", largest.where(largest > 0)), form=_percent)
    if not shares:
        return _unknown(part).strip() or _NO_DATA
    least = "at least " if (unknown > 0).any() else ""
    text = f"The largest share of a founder in the genes of {end_name(part)} is {least}{shares}."
    counts = _clauses(
        part,
        ("{} founders have a share", at_end(part, "contributing")),
        ("their effective number is {}", at_end(part, "effective_founders")),
    )
    return f"{text} {counts}." + _unknown(part) if counts else text + _unknown(part)


def _unknown(part: xr.Dataset) -> str:
    unknown = known(at_end(part, "unknown"))
    if not unknown.any():
        return ""
    shares = typical(unknown[unknown > 0], _percent)
    runs = f"In {np.count_nonzero(unknown)} of {len(unknown)} runs, " if len(unknown) > 1 else ""
    shares = f"a median of {shares}" if len(np.unique(unknown[unknown > 0])) > 1 else shares
    return f" {runs}{shares} of the genes go back to parents that were not logged."


def _ancestry(part: xr.Dataset) -> str:
    who = "champion" if record(part, "of") == "champion" else "last population"
    text = _clauses(
        part,
        ("{} individuals", part["ancestors"]),
        ("a main line of {} births", part["steps"]),
        ("{} improvements along it", part["improvements"]),
    )
    text = f"The {who}'s pedigree has {text}." if text else ""
    return (text + _unknown(part)).strip() or _NO_DATA


def _operators(part: xr.Dataset) -> str:
    part = part if "operator" in part.dims else part.expand_dims("operator")
    uses = _over_generations(part["uses"], "sum")
    successes = _over_generations(part["uses"] * part["success_rate"], "sum")
    judged = _over_generations(part["uses"].where(part["success_rate"].notnull()), "sum")
    rates = successes / judged.where(judged > 0)
    shares = _over_generations(part["champion_share"], "sum")
    texts = []
    for i, name in enumerate(part["operator"].values):
        own = uses.isel(operator=i)
        if own.sum() > 0:
            credit = _clauses(
                part,
                ("beat the better parent in {}", rates.isel(operator=i)),
                ("made {} of the champion's gains", shares.isel(operator=i)),
                form=_percent,
            )
            made = f'"{format_label(name)}" had {typical(known(own))} uses'
            texts.append(f"{made}, {credit}." if credit else f"{made}.")
    if len(texts) > 12:
        texts[12:] = [f"The table has the other {len(texts) - 12}."]
    return " ".join(texts) or _NO_DATA


def _trajectories(part: xr.Dataset) -> str:
    text = _clauses(
        part,
        ("{} nodes", part["nodes"]),
        ("{} best nodes", part["best_nodes"]),
        ("{} end nodes beside those", part["end_nodes"]),
        ("{} shared nodes", part["shared_nodes"]),
        ("a strength of {} into the best", part["best_strength"]),
    )
    whose = "A run's trajectory" if "run" in part.coords else "The network"
    return f"{whose} has {text}." if text else "No run has data."


_WORDS: dict[str, tuple[Callable[[xr.Dataset], str], str]] = {
    "selection": (_selection, "Price's equation for {subject}, summed over the traced steps."),
    "neutrality": (_neutrality, "Each run is tested alone, by permuting ranks within generations."),
    "coalescence": (_coalescence, "Descent goes by first parents."),
    "phylogeny": (_phylogeny, "Descent goes by first parents."),
    "founders": (_founders, "A child gets an equal share from each parent."),
    "ancestry": (_ancestry, "The main line goes through the parents with the better {subject}."),
    "operators": (_operators, "Births are judged by {subject}."),
    "trajectories": (_trajectories, "A node is a place of a generation's best."),
}
