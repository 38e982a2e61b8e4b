"""The findings of tests on all groups at once, for one slice each."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from evostats.present.captions import (
    about_populations,
    comparatives,
    hidden_groups,
    opening,
    title_and_symbol,
)
from evostats.present.slices import is_all_runs, outer_dims, with_dims
from evostats.present.wording import count, format_number, level_name, p_equals, plural, series
from evostats.results.findings import ranks_ascend_with_loss
from evostats.results.records import has_record, record

_UNTESTED = "There were too few values for a test."


def rows_of(part: xr.Dataset, dim: str, *names: str) -> Iterator[tuple[Any, ...]]:
    """Yield each label along a dimension, with its values of these variables."""
    table = with_dims(part[list(names)], dim)
    return zip(*(table[name].values.tolist() for name in (dim, *names)), strict=True)


def _p(part: xr.Dataset, name: str = "pvalue") -> str:
    return p_equals(part[name].item(), record(part, "significance_level"))


def values(part: xr.Dataset) -> str:
    """List the single values of a result of which nothing more is known. It claims no verdict."""
    symbol = title_and_symbol(part)[1]
    words = [
        _p(part) if name == "pvalue" else f"{symbol if name == 'statistic' else name} = {_text(x)}"
        for name, x in part.items()
        if x.size == 1
    ]
    others = [str(name) for name, x in part.items() if x.size > 1]
    sentences = [f"The result is {series(words, 12)}."] if words else []
    return " ".join([*sentences, f"See table() for {series(others)}."] if others else sentences)


def _text(value: xr.DataArray) -> str:
    return format_number(value.item()) if value.dtype.kind in "iuf" else str(value.item())


def omnibus(part: xr.Dataset) -> str:
    """Word a test of whether any groups differ."""
    if part["pvalue"].isnull():
        return "There is no verdict." if has_record(part, "copies") else _UNTESTED
    by, over = record(part, "by", "group"), record(part, "over")
    found = part["pvalue"].item() <= record(part, "significance_level", 0.05)
    who = "these populations" if about_populations(part) else f"the {plural(by)}"
    text = (
        f"{who[0].upper()}{who[1:]} differ" if found else f"No difference was detected among {who}"
    )
    if over and "n" in part.data_vars and part["n"].size == 1:
        text += f" over {count(part['n'], record(part, 'unit', over))}"
    text += f" ({_evidence(part)})."
    if "mean_rank" not in part.data_vars:
        return text
    sign = 1 if ranks_ascend_with_loss(part) else -1
    ranks = [(x, rank) for x, rank in rows_of(part, by, "mean_rank") if not np.isnan(rank)]
    ranks.sort(key=lambda row: sign * row[1])
    if over and by != "generation":
        order = series((f"{level_name(by, x)} ({rank:.2f})" for x, rank in ranks), 20)
        return f"{text} By mean rank, best first: {order}.{_post_hoc(part)}"
    if not found or hidden_groups(part):
        return text
    top = series(level_name(by, x) for x, rank in ranks if rank == ranks[0][1])
    which = {"better": "best", "lower": "lowest"}.get(comparatives(part)[0], "highest")
    return f"{text} The {which} mean rank is that of {top}."


def _post_hoc(part: xr.Dataset) -> str:
    """Word the comparisons of mean ranks with a control's, where there are any."""
    if not {"verdict", "control_pvalue_adjusted"} <= {*part}:
        return ""
    by, alpha = record(part, "by"), record(part, "significance_level")
    rival, text = level_name(by, record(part, "control")), ""
    claims = {"+": "Better than", "-": "Worse than", "=": "No difference detected from"}
    rows = list(rows_of(part, by, "verdict", "control_pvalue_adjusted"))
    for mark, claim in claims.items():
        names = [
            f"{level_name(by, x)} (adjusted {p_equals(p, alpha)})"
            for x, own, p in rows
            if own == mark
        ]
        text += f" {claim} {rival}: {series(names, 20)}." if names else ""
    return text


def _evidence(part: xr.Dataset) -> str:
    symbol, f = title_and_symbol(part)[1], "F"
    if "df" in part.data_vars:
        df = format_number(part["df"])
        if "df_error" in part.data_vars:
            f = f"F({part['df'].item():.3g}, {format_number(part['df_error'], 3)})"
        elif has_record(part, "over"):
            f = f"F({df}, {format_number(part['df'] * (part['n'] - 1))})"
        symbol = f if symbol == "F" and f != "F" else f"{symbol}({df})"
    counted = bool(part.get("by_permutation", False))
    words = f"{symbol} = {format_number(part['statistic'])}, {_p(part)}"
    words += " by permutation" if counted else ""
    words = _p(part) if record(part, "procedure") == "sign" else words
    if "effect_size" in part.data_vars:
        name = "\N{GREEK SMALL LETTER EPSILON}²" if symbol.startswith("H") else "effect size"
        name = "Kendall's W" if "df_error" in part.data_vars else name
        words += f", {name} = {part['effect_size'].item():.2f}"
    if "iman_davenport" in part.data_vars and _iman_davenport_holds(part) and not counted:
        statistic, p = format_number(part["iman_davenport"]), _p(part, "iman_davenport_pvalue")
        words += f"; Iman-Davenport {f} = {statistic}, {p}"
    return words


def _iman_davenport_holds(part: xr.Dataset) -> bool:
    """Tell whether its p-value is that of its F, and not the exact one that replaced it."""
    from scipy.special import fdtrc

    df, f = part["df"].item(), part["iman_davenport"].item()
    by_f = fdtrc(df, df * (part["n"].item() - 1), f)
    return math.isclose(by_f, part["iman_davenport_pvalue"].item())


def against_control(part: xr.Dataset) -> str:
    """Word a comparison with a control."""
    by, control = record(part, "by"), record(part, "control")
    textbook = "textbook_verdict" if "textbook_verdict" in part.data_vars else "verdict"
    effect = ["a12"] if "a12" in part.data_vars else []
    cells = with_dims(part[list({"verdict", textbook, *effect, "pvalue_adjusted"})], by)
    rows = [dim for dim in outer_dims(cells, [by]) if cells.sizes[dim] > 1]
    noun, rival, sentences = (
        "problem" if rows == ["problem"] else "case",
        level_name(by, control),
        [],
    )
    for i, label in enumerate(cells[by].values.tolist()):
        own, name = cells.isel({by: i}), level_name(by, label)
        better, equal, worse = (int((own["verdict"] == mark).sum()) for mark in "+=-")
        unconfirmed = int(((own["verdict"] == "=") & (own[textbook] != "=")).sum())
        if label == control:
            continue
        if not better + equal + worse:
            sentences.append(f"{name} could not be tested against {rival}.")
        elif rows:
            rest = f"; on {equal} no difference was detected" if equal else ""
            rest += f", though Mann-Whitney alone marks {unconfirmed}" if unconfirmed else ""
            sentences.append(
                f"{name} is better than {rival} on {better} of "
                f"{count(better + equal + worse, noun)} and worse on {worse}{rest}."
            )
        else:
            claim = f"{name} is {'better' if better else 'worse'} than {rival}"
            claim = f"No difference was detected between {name} and {rival}" if equal else claim
            p = p_equals(own["pvalue_adjusted"].item(), record(part, "significance_level"))
            size = f", A12 = {own['a12'].item():.2f}" if effect else ""
            sentences.append(f"{claim} (adjusted {p}{size}).")
            sentences += ["Mann-Whitney alone would mark one."] if unconfirmed else []
    return " ".join(opening(text, part) for text in sentences) or f"{rival} is the control."


def normality(part: xr.Dataset) -> str:
    """Word tests of normality."""
    by, alpha = record(part, "by"), record(part, "significance_level")
    verdicts: dict[str, list[str]] = {}
    for label, w, p in rows_of(part, by, "statistic", "pvalue"):
        name = "the values" if is_all_runs(by, part[by]) else level_name(by, label)
        if np.isnan(p):
            verdicts.setdefault("Too few different, finite values for a test:", []).append(name)
            continue
        claim = (
            "Normality is rejected" if p <= alpha else "No departure from normality was detected"
        )
        verdicts.setdefault(f"{claim} for", []).append(
            f"{name} (W = {w:.3f}, {p_equals(p, alpha)})"
        )
    return " ".join(f"{claim} {series(names)}." for claim, names in verdicts.items())
