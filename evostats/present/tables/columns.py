"""The heading of each variable, and its values as text."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd

from evostats.log.clock import clock_of
from evostats.present.captions import title_and_symbol
from evostats.present.tables.frames import Tabulated
from evostats.present.tables.numbers import (
    MINUS,
    Style,
    added_digits,
    pvalue_style,
    style_of,
    without_idle_zeros,
)
from evostats.present.tables.options import Options
from evostats.present.wording import format_chance, format_label
from evostats.results.records import record

_HEADINGS = {
    "pvalue": "p",
    "pvalue_adjusted": "adjusted p",
    "verdict_pvalue": "with C²",
    "control_pvalue": "p against the control",
    "control_pvalue_adjusted": "adjusted",
    "welch_pvalue": "p without rounding",
    "df_error": "df of error",
    "a12": "A12",
    "a12_low": "A12 low",
    "a12_high": "A12 high",
    "iqr": "IQR",
    "iqm": "IQM",
    "q1": "Q1",
    "q3": "Q3",
    "ert": "ERT",
    "ecdf": "ECDF",
    "ert_low": "ERT low",
    "ert_high": "ERT high",
    "ecdf_low": "ECDF low",
    "ecdf_high": "ECDF high",
    "std_skewness": "std. skewness",
    "std_kurtosis": "std. kurtosis",
    "iman_davenport": "Iman-Davenport F",
    "iman_davenport_pvalue": "its p",
    "critical_difference": "CD",
    "lilliefors": "Lilliefors D",
    "lilliefors_pvalue": "its p",
    "drift_from": "selection fades",
    "converged_from": "all equal at",
    "deficit": "b's lead",
    "hypervolume_a12": "HV A12",
    "hypervolume_pvalue": "HV p",
    "igd_plus_a12": "IGD+ A12",
    "igd_plus_pvalue": "IGD+ p",
    "p_better": "P(a better)",
    "p_equivalent": "P(equivalent)",
    "p_worse": "P(a worse)",
}
_SIGNED_RANKS = {"rank_sum": "R+", "rank_sum_against": "R\N{MINUS SIGN}"}
# These have a scale of their own, on which a value near 0 is 0. They take decimals.
_UNITLESS = (
    *("z", "statistic", "std_skewness", "std_kurtosis", "effect_size", "lilliefors"),
    *("iman_davenport", "critical_difference", "mean_rank", "mean_rank_difference"),
    *("a12", "least_margin", "angle", "rho", "theta", "rate", "success_rate", "feasible_rate"),
    *("ecdf", "area", "share", "beyond_bounds", "df", "df_error"),
    *("hypervolume_a12", "igd_plus_a12"),
)
# These count, at times with halves for ties, and keep every digit.
_COUNTS = ("n", "rank", "wins", "evaluations", "stopped_short", *_SIGNED_RANKS)


def heading(table: Tabulated, name: Hashable) -> str:
    """Name a variable's column."""
    if name in _SIGNED_RANKS and "rank_sum_against" in table.frame:
        return _SIGNED_RANKS[str(name)]
    if name == "difference" and table.family == "regions":
        return "a's lead"
    if name == "statistic" and table.family is not None:
        return title_and_symbol(table.result)[1]
    if name == "evaluations":
        return clock_of(table.result)
    if name == "successes" and "mean_violation" in table.frame:
        return "feasible"
    return _HEADINGS.get(str(name), str(name).replace("_", " "))


def speller(table: Tabulated, name: Hashable, options: Options) -> Callable[[Any], str]:
    """Choose how all values of a variable are written."""
    values = _values(table, name)
    if name == "verdict":
        return lambda mark: mark.replace("-", MINUS) if isinstance(mark, str) else ""
    if values.dtype.kind not in "iuf" or name in ("seed", "setting", "incumbent"):
        return _word
    if name in ("p_better", "p_equivalent", "p_worse"):
        return format_chance
    if "pvalue" in str(name):
        alpha = record(table.result, "significance_level")
        if name == "lilliefors_pvalue":  # its table ends there
            inside = pvalue_style(values[values > 0.001], alpha, options.notation)
            return lambda p: "≤ 0.001" if p <= 0.001 else inside(p)
        return pvalue_style(values.astype(float), alpha, options.notation)
    style = number_style(table, name, options)
    is_time = name in ("ert", "fixed_target", "takeover_time", "dominance_time")
    if is_time or str(name).endswith("_from") or (name, table.family) == ("time", "lineage"):
        return lambda value: "never" if value == np.inf else style(value)
    if name in ("std", "iqr", "variance"):
        return style.spread
    if "feasible_rate" in table.frame and name in ("median", "q1", "q3", "min", "max"):
        return lambda value: "infeasible" if np.isinf(value) else style(value)
    return style


def number_style(table: Tabulated, name: Hashable, options: Options) -> Style:
    """Give an estimate and the ends of its interval one style, so that it stays between them."""
    estimate, ends = _interval_of(table, name)
    values = np.concatenate([_values(table, each) for each in (estimate, *ends)]).astype(float)
    finite = values[np.isfinite(values)]
    in_halves = (finite % 0.5 == 0).all() and (abs(finite) < 1e9).all()
    is_count = estimate in _COUNTS or _values(table, estimate).dtype.kind != "f"
    if in_halves and (is_count or estimate in ("score", "statistic")):
        return without_idle_zeros(Style(1), finite)
    if estimate in _UNITLESS and (abs(finite) < 1e6).all():
        whole = len(str(int(abs(finite).max(initial=0))))
        return without_idle_zeros(Style(max((options.digits or 4) - whole, 1)), finite)
    style = style_of(values, options.digits, options.notation)
    return style.finer(added_digits(style, np.unique(finite)[[0, -1]]) if len(finite) else 0)


def _values(table: Tabulated, name: Hashable) -> Any:
    """Return a variable's column, or all columns where they are the groups of one variable."""
    frame = table.frame
    values: pd.Series[Any] | pd.DataFrame = frame if frame.columns.name else frame[name]
    return values.to_numpy().ravel()


def _interval_of(table: Tabulated, name: Hashable) -> tuple[Hashable, list[str]]:
    for estimate in [] if table.frame.columns.name else table.frame:
        plain = estimate in ("estimate", "rate", "angle")
        ends = [end if plain else f"{estimate}_{end}" for end in ("low", "high")]
        if name in (estimate, *ends) and set(ends) <= set(table.frame):
            return estimate, ends
    return name, []


def _word(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return format_label(value)
