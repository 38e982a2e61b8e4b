"""The effects of a sweep's factors in words, for one slice."""

import xarray as xr

from evostats.present.sentences.groups import rows_of
from evostats.present.wording import format_number, p_equals, series
from evostats.results.records import record


def effects(part: xr.Dataset) -> str:
    """Word the effects of a sweep's factors, largest first."""
    if part["statistic"].isnull().all():
        return "There were too few values for a test."
    names = ("effect_size", "statistic", "df", "df_error", "pvalue_adjusted", "significant")
    terms = sorted(rows_of(part, "term", *names), key=lambda row: -row[1])
    found = []
    idle: list[str] = []
    of_scale: list[str] = []
    marks = rows_of(part, "term", "scale_dependent") if "scale_dependent" in part else ()
    scale_dependent = dict(marks)
    for term, size, statistic, df, df_error, pvalue, significant in terms:
        factors = str(term).split(":")
        name = f"the interaction of {series(factors)}" if factors[1:] else factors[0]
        if not significant:
            (of_scale if scale_dependent.get(term) else idle).append(name)
            continue
        f = f"F({df:.3g}, {format_number(df_error, 3)})"
        p = p_equals(pvalue, record(part, "significance_level"))
        share = f"{100 * size:.2g}% of the variance".replace("1e+02", "100")
        found.append(f"{name} ({f} = {format_number(statistic)}, adjusted {p}, {share})")
    sentences = [f"There is an effect of {series(found)}."] if found else []
    if of_scale:
        sentences.append(f"The scale alone may explain {series(of_scale)}.")
    if idle:
        sentences.append(
            f"No effect was detected for {series(sorted(idle, key=lambda name: ' and ' in name))}."
        )
    return " ".join(sentences)
