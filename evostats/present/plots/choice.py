"""Which figure fits a log, a measure or a result."""

import functools
import math
from collections.abc import Callable
from typing import Any

import xarray as xr

from evostats.log.names import Log, as_dataset
from evostats.log.roles import default_by, fitness_name, outcome_variables, unused_name
from evostats.measures.distance import is_drift
from evostats.present.course import follows_generations
from evostats.present.lone_measures import measure_name
from evostats.present.plots import (
    attainment,
    benchmarks,
    boxes,
    composition,
    convergence,
    descent,
    effects,
    fronts,
    generations,
    heredity,
    matrix,
    normal,
    plain,
    ranks,
    runtimes,
    simplex,
    spearman,
    stretches,
    summaries,
    tuning,
)
from evostats.present.plots.canvas import Drawn
from evostats.present.slices import FATES, MOMENTS, has_all_pairs, require_one_method, slice_dims
from evostats.results.kinds import Family, family_of, is_test
from evostats.results.records import has_record, record, without_records

_MOST_PANELS = 6


def fitting(data: Log) -> Callable[..., Drawn]:
    """Return the function that draws this best."""
    if isinstance(data, xr.DataArray):
        if is_test(data):
            raise ValueError("Draw the test's whole result, or this one variable with its .plot().")
        if is_drift(data):
            return convergence.drift
        # Means of genes and of counts are still genes and counts.
        name = str(data.name) if data.name in ("census", "champion", "consensus") else ""
        return _OF_MEASURES.get(name or measure_name(data)) or _of_runs(as_dataset(data))
    family = family_of(data)
    if family is None:
        return _of_runs(as_dataset(data))
    require_one_method(data)
    if family == "lineage":
        return _OF_LINEAGE[record(data, "measure")]
    moments = [data[dim] for dim in slice_dims(data) if dim in MOMENTS]
    course = any(len(x) > _MOST_PANELS and x.dtype.kind in "iuf" for x in moments)
    if family == "curve":
        return stretches.anytime if record(data, "along") in data.dims else matrix.pairwise
    if record(data, "by") == "generation" and "mean_rank" in data.data_vars:
        many = family == "omnibus" and data.sizes.get("generation", 1) > _MOST_PANELS
        if many or (family == "pairwise" and follows_generations(data)):
            return generations.generations
    if family == "pairwise" and course:
        return stretches.anytime
    if family == "pairwise":
        ranked = has_record(data, "over") and "mean_rank" in data.data_vars and has_all_pairs(data)
        return ranks.critical_difference if ranked else matrix.pairwise
    if family == "omnibus" and "mean_rank" in data.data_vars:
        if "wilcoxon_significant" in data:
            return ranks.critical_difference
        if course or (moments and has_record(data, "over")):
            return summaries.ranks_over_time
        return ranks.without_bars if has_record(data, "over") else ranks.kruskal
    if family == "posterior" and math.comb(data.sizes.get("a", 1), 2) > _MOST_PANELS:
        return simplex.bayes if has_record(data, "control") else matrix.pairwise
    return _OF_FAMILIES.get(family, plain.values)


def _of_runs(log: xr.Dataset) -> Callable[..., Drawn]:
    if "objective" in log.dims and fitness_name(log):
        return fronts.front
    if "genome" in log and not outcome_variables(log):
        return convergence.diversity
    if all(log.sizes.get(dim, 1) == 1 for dim in MOMENTS):
        return boxes.box
    one_population = "individual" in log.dims and log.sizes.get("run", 1) == 1
    one_group = default_by(log, log.sizes, must_be_clear=False) is None
    return boxes.box if one_population and one_group else convergence.convergence


def _alleles(result: xr.Dataset, /, **options: Any) -> Drawn:
    counts = without_records(result).to_dataarray(FATES)
    options.setdefault("by", default_by(result, result.sizes, must_be_clear=False) or FATES)
    return convergence.convergence(counts.rename(unused_name("count", result.dims)), **options)


_OF_MEASURES: dict[str, Callable[..., Drawn]] = {
    "census": composition.census,
    "champion": composition.alleles,
    "consensus": composition.alleles,
    "dominance_time": composition.dominated,
    "ecdf": runtimes.ecdf,
    "effective_size": heredity.effective_size,
    "ert": runtimes.ert,
}
_OF_LINEAGE: dict[str, Callable[..., Drawn]] = {
    "ancestry": descent.ancestry,
    "coalescence": functools.partial(heredity.courses, names=["depth"]),
    "founders": heredity.founders,
    "neutrality": heredity.neutrality,
    "operators": heredity.operators,
    "phylogeny": functools.partial(
        heredity.courses, names=["diversity", "mean_pairwise_distance", "sackin"]
    ),
    "selection": heredity.selection,
    "trajectories": functools.partial(
        heredity.each_run, names=["nodes", "shared_nodes", "best_strength"]
    ),
}
_OF_FAMILIES: dict[Family, Callable[..., Drawn]] = {
    "alleles": _alleles,
    "angle": spearman.spearman,
    "control": matrix.compare,
    "correlation": spearman.spearman,
    "distribution": normal.normal,
    "ecdf": runtimes.ecdf,
    "posterior": simplex.bayes,
    "running time": runtimes.ert,
    "summary": summaries.summary,
    "terms": effects.effects,
    "tuning": tuning.tuning,
    "rates": benchmarks.rates,
    "equivalence": benchmarks.equivalence,
    "estimates": benchmarks.estimates,
    "profile": benchmarks.profile,
    "scores": benchmarks.scores,
    "robustness": benchmarks.robustness,
    "front": fronts.pooled_front,
    "surfaces": attainment.surfaces,
    "regions": attainment.differences,
}
