"""Joining the findings of a result's slices with its caveats and its method."""

import math
from collections.abc import Callable, Hashable, Sequence

import xarray as xr

from evostats.log.names import Log, as_dataset
from evostats.log.roles import outcome_variables
from evostats.measures.distance import is_drift
from evostats.present.captions import method_line
from evostats.present.caveats import remarks
from evostats.present.lone_measures import as_measured, measure_name
from evostats.present.outcomes import outcomes
from evostats.present.references import reference_words
from evostats.present.sentences import (
    angles,
    benchmarks,
    drift,
    effects,
    fronts,
    groups,
    lineage,
    measures,
    pairs,
)
from evostats.present.slices import (
    require_one_method,
    slice_dims,
    slices,
    with_dims,
    with_one_factor,
)
from evostats.present.wording import plural, series, slice_name
from evostats.results.findings import lead
from evostats.results.kinds import SQUARE, Family, family_of, is_test, kind_of
from evostats.results.records import record

_MOST_LINES = 30
_FINDINGS: dict[Family | None, Callable[[xr.Dataset], str]] = {
    "plain": groups.values,
    "omnibus": groups.omnibus,
    "control": groups.against_control,
    "distribution": groups.normality,
    "terms": effects.effects,
    "pairwise": pairs.differences,
    "curve": pairs.leads,
    "posterior": pairs.probabilities,
    "angle": angles.angles,
    "correlation": angles.angles,
    "medians": measures.medians,
    "tuning": measures.tuned,
    "rates": benchmarks.rates,
    "equivalence": benchmarks.equivalence,
    "estimates": benchmarks.estimates,
    "profile": benchmarks.profile,
    "scores": benchmarks.scores,
    "robustness": benchmarks.robustness,
    "surfaces": fronts.surfaces,
    "regions": fronts.regions,
}


def paragraph(result: Log) -> str:
    """Describe any result, measure or log."""
    result = as_measured(result)
    if isinstance(result, xr.DataArray):
        if is_test(result):
            raise ValueError("describe needs a test's whole result, not one of its variables.")
        if measure_name(result) == "effective_size":
            return lineage.effective_sizes(result, _lines)
        if measure_name(result) == "takeover_time":
            return lineage.takeover_times(result, _lines)
        return drift.movement(result) if is_drift(result) else paragraph(outcomes(result))
    kind = kind_of(result)
    if kind is None:
        log = as_dataset(result)
        ends = [paragraph(outcomes(log, name)) for name in outcome_variables(log)]
        return "\n".join([measures.contents(log), *ends])
    text = statement(result)
    if kind.family not in _FINDINGS:
        return text
    result = with_one_factor(result.compute())
    return ("\n" if "\n" in text else " ").join([text, *remarks(result), method_line(result)])


def statement(result: xr.Dataset) -> str:
    """State what any result found. That of a test comes without its caveats and its method."""
    kind = kind_of(result)
    assert kind is not None
    try:
        if kind.family == "lineage":
            return lineage.sentences(result.compute(), _lines)
        if kind.family not in _FINDINGS:
            text = measures.measure(result.compute(), kind.family, _lines)
            return "\n".join(filter(None, [text, reference_words(result)]))
        return findings(with_one_factor(result.compute()))
    except KeyError as error:
        raise ValueError(f"describe needs the whole {kind.name} result: {error}") from error


def findings(result: xr.Dataset) -> str:
    """State what a test found, without its method."""
    require_one_method(result)
    family = family_of(result)
    if family in ("angle", "correlation"):
        return angles.angles(result)
    result = with_dims(result, "a", "b") if family in SQUARE else result
    return _lines(result, [] if family == "tuning" else slice_dims(result), _FINDINGS[family])


def _lines(result: xr.Dataset, dims: Sequence[Hashable], word: Callable[[xr.Dataset], str]) -> str:
    total = math.prod(result.sizes[dim] for dim in dims)
    if total <= _MOST_LINES:
        parts = slices(result, dims)
        return "\n".join(f"{slice_name(at)}: {word(x)}" if at else word(x) for at, x in parts)
    many = [str(dim) for dim in dims if result.sizes[dim] > 1]
    what = plural(many[0]) if len(many) == 1 else f"combinations of {series(many)}"
    if "verdict_pvalue" in result.data_vars:
        found = abs(lead(result)) > 0
    elif "significant" in result.data_vars:
        found = result["significant"]
    elif "verdict" in result.data_vars:
        found = result["verdict"].isin(["+", "-"])
    elif "pvalue" in result.data_vars:
        found = result["pvalue"] <= record(result, "significance_level", 0.05)
    else:
        return f"The result covers {total:,} {what}. Select some with .sel, or see table()."
    count = int(found.any([dim for dim in found.dims if dim not in dims]).sum())
    remedy = "; anytime() corrects for that" if "generation" in many else ""
    return (
        f"The test is significant for {count:,} of {total:,} {what}. Each was tested alone, so "
        f"some are expected by chance{remedy}."
    )
