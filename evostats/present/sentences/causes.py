"""What drove a search, and from when on it only drifted or had converged, in plain words."""

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.measures.lineage.walk import ALL_BIRTHS
from evostats.present.sentences.lineage import known, lacks_births
from evostats.present.sentences.lineage_extent import known_in, left_out, traced_part
from evostats.present.wording import count, format_number, p_equals

# A population has stopped improving once it has made this share of its whole gain.
_NEARLY_ALL = 0.95


def causes(part: xr.Dataset, subject: str, sign: float, alpha: float) -> str:
    """Word the runs of one group, from the variables of the lineage measures that they have."""
    selected = _is_selected(part, alpha)
    texts = [_test(part, alpha)]
    if not np.isnan(_joint_pvalue(part)):
        texts[0] += left_out(part, part["pvalue"])
    has_means = "response" in part and not (lacks_births(part) or np.isnan(_joint_pvalue(part)))
    if has_means:
        texts.append(_shares(part, subject))
    if "champion_share" in part:
        texts.append(_credit(part))
    drifting, converged = _ending(part, selected)
    texts += [drifting, converged]
    # Mutants can go on improving a population that has converged.
    if selected and not drifting and has_means and not traced_part(part, "response"):
        texts.append(_balance(part, sign))
    return " ".join(filter(None, texts))


def _joint_pvalue(part: xr.Dataset) -> float:
    """Join the runs' own tests by Fisher's method."""
    from scipy.special import chdtrc

    pvalues = known(part["pvalue"]) if "pvalue" in part else np.empty(0)
    if not len(pvalues):
        return np.nan
    with np.errstate(divide="ignore"):
        return float(chdtrc(2 * len(pvalues), -2 * np.log(pvalues).sum()))


def _is_selected(part: xr.Dataset, alpha: float) -> bool:
    return _joint_pvalue(part) <= alpha


def _test(part: xr.Dataset, alpha: float) -> str:
    pvalue = _joint_pvalue(part)
    if np.isnan(pvalue):
        return "Too few parents are in the generation before their children to test for selection."
    pvalues, joint = known(part["pvalue"]), p_equals(pvalue, alpha)
    if pvalue <= alpha:
        alone = f", which {(pvalues <= 0.05).sum()} of {count(len(pvalues), 'run')} show alone"
        return (
            f"Selection drove the search: the better left more offspring than chance ({joint})"
            f"{alone if len(pvalues) > 1 else ''}."
        )
    if lacks_births(part):
        return (
            "The log lacks the offspring that were dropped, so it cannot show what selection did."
        )
    if (traced := np.median(known(part["traced"].where(part["pvalue"].notnull())))) < ALL_BIRTHS:
        return (
            f"Only {traced:.0%} of the parents are in the generation before their children, so the "
            "log cannot show what selection did."
        )
    if pvalue <= 0.05:
        joint += f", where the level shared among the groups is {alpha:.3g}"
    return f"No selection shows: the better left no more offspring than drift allows ({joint})."


def _shares(part: xr.Dataset, subject: str) -> str:
    names = ("price_selection", "price_transmission", "immigration")
    chosen, passed, brought = (known(part[name].sum("generation", min_count=1)) for name in names)
    if not len(chosen):
        return ""
    terms = np.array([chosen.mean(), passed.mean() - brought.mean(), brought.mean()])
    terms[abs(terms) < 1e-9 * abs(terms).max()] = 0
    steps = traced_part(part, "response")
    runs = known_in(part, part["response"].sum("generation", min_count=1))
    lead = f"Over {steps}, the" if steps else "The"
    immigrants = f" Immigrants moved it by {_signed(terms[2])}." if terms[2] else ""
    return (
        f"{lead} choice of parents and survivors moved the mean {subject} by {_signed(terms[0])}, "
        f"and the changes from parent to child by {_signed(terms[1])}{runs}.{immigrants}"
    )


def _signed(value: float) -> str:
    return ("+" if value > 0 else "") + format_number(value, 3)


def _credit(part: xr.Dataset) -> str:
    shares = part["champion_share"].mean("run")
    if shares.isnull().all() or np.count_nonzero(part["uses"].sum("run")) < 2:
        return ""
    name, share = shares.idxmax().item(), shares.max().item()
    runs = known_in(part, part["champion_share"].sel(operator=name))
    made = f'The operator "{name}" made the largest share of the champions\' gains'
    return f"{made}, {share:.0%} on average{runs}."


def _median_moment(moments: Array) -> float:
    return float(np.sort(moments)[len(moments) // 2]) if len(moments) else np.inf


def _ending(part: xr.Dataset, selected: bool) -> list[str]:
    """Say from when on most runs only drifted, and by when they had converged."""
    texts = ["", ""]
    if "pvalue" not in part:
        return texts
    drift = _median_moment(known(part["drift_from"].fillna(np.inf).where(part["pvalue"].notnull())))
    converged = _median_moment(known(part["converged_from"]))
    runs = "most runs" if part["pvalue"].count() > 1 else "the run"
    if selected and drift < converged and not lacks_births(part):
        texts[0] = f"From about generation {format_number(drift)} on, {runs} only drifted."
    if converged < np.inf:
        texts[1] = (
            f"By generation {format_number(converged)}, {runs} had converged: the members had all "
            "become equally good, and from then on at least half were."
        )
    return texts


def _balance(part: xr.Dataset, sign: float) -> str:
    """Say from when on selection did no more than undo the harm of variation."""
    terms = part[["response", "price_selection"]].dropna("generation", how="all")
    # A run that has ended keeps its mean, so its later steps are 0.
    steps = -sign * terms.dropna("run", how="all").fillna(0).mean("run")
    gains, chosen = steps["response"].values, steps["price_selection"].values
    gained = np.cumsum(gains)
    # The last generation alone would be too noisy.
    if len(gains) < 2 or (whole := gained[2 * len(gains) // 3 :].mean()) <= 0:
        return ""
    end = int(np.argmax(gained >= _NEARLY_ALL * whole)) + 1
    if 3 * end > 2 * len(gains):
        return "The population's mean was still improving in the last third."
    when = f"By generation {format_number(steps['generation'][end - 1])}"
    text = f"{when}, the mean had made {_NEARLY_ALL:.0%} of its gain."
    if terms["response"].dropna("run", how="all").isel(generation=-1).isnull().any():
        text = f"{text[:-1]}, where a run that has ended keeps its last mean."
    if chosen[end:].sum() > 2 * abs(gains[end:].sum()):
        who = "children and immigrants" if part["immigration"].fillna(0).any() else "children"
        text += f" After that, selection mostly made up for what the {who} lost."
    return text
