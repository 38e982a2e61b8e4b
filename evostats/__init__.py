"""Statistics for evolutionary-computation runs, on xarray."""

import importlib
from typing import TYPE_CHECKING

from evostats.accessor import EvoAccessor
from evostats.inference.aggregate import aggregate
from evostats.inference.anytime import anytime
from evostats.inference.attainment import attainment
from evostats.inference.attainment_difference import attainment_difference
from evostats.inference.bayes import bayes
from evostats.inference.cec_score import cec_score
from evostats.inference.compare import compare
from evostats.inference.effects import effects
from evostats.inference.equivalence import equivalence
from evostats.inference.feasibility import feasibility
from evostats.inference.friedman import friedman
from evostats.inference.kruskal import dunn, kruskal
from evostats.inference.mannwhitney import mannwhitney
from evostats.inference.normality import normality
from evostats.inference.posthoc import posthoc
from evostats.inference.power import runs_needed
from evostats.inference.profile import profile
from evostats.inference.robustness import robustness
from evostats.inference.spearman import spearman_angle
from evostats.inference.success import success
from evostats.inference.wilcoxon import wilcoxon
from evostats.io import Plan, from_dataframe, inspect, read, save, to_dataframe
from evostats.io.recording import Recorder
from evostats.log.arrays import from_arrays
from evostats.log.combine import combine
from evostats.log.refusals import UnequalCostError, UnsafeVerdictError
from evostats.log.sense import with_sense
from evostats.measures.alleles import alleles, dominance_time
from evostats.measures.aocc import aocc
from evostats.measures.budgets import ert, fixed_budget, fixed_target
from evostats.measures.census import census
from evostats.measures.distance import distance, drift, hamming_ball
from evostats.measures.diversity import diversity
from evostats.measures.ecdf import ecdf
from evostats.measures.exploration import exploration
from evostats.measures.fronts.archives import coverage, qd_score
from evostats.measures.fronts.best_known import reference_front
from evostats.measures.fronts.indicators import epsilon, hypervolume, igd, igd_plus, spacing, spread
from evostats.measures.fronts.normalize import normalize
from evostats.measures.genotypes import champion, consensus
from evostats.measures.lineage.ancestry import ancestry
from evostats.measures.lineage.effective_size import effective_size
from evostats.measures.lineage.founders import founders
from evostats.measures.lineage.lines import coalescence, takeover_time
from evostats.measures.lineage.neutrality import neutrality
from evostats.measures.lineage.operators import operators
from evostats.measures.lineage.phylogeny import phylogeny
from evostats.measures.lineage.selection import selection
from evostats.measures.lineage.trajectories import trajectories
from evostats.measures.performance import offline, online, progress
from evostats.measures.scores import best, best_so_far
from evostats.measures.summary import summary
from evostats.present.plots.captions import caption
from evostats.present.sentences import describe
from evostats.present.tables import table
from evostats.present.tex import Tex
from evostats.reporting import report
from evostats.results.kinds import Kind, register_kind

__version__ = "0.1.0"

__all__ = [
    "EvoAccessor",
    "Kind",
    "Plan",
    "Recorder",
    "Tex",
    "UnequalCostError",
    "UnsafeVerdictError",
    "aggregate",
    "alleles",
    "ancestry",
    "anytime",
    "aocc",
    "attainment",
    "attainment_difference",
    "bayes",
    "best",
    "best_so_far",
    "caption",
    "cec_score",
    "census",
    "champion",
    "coalescence",
    "combine",
    "compare",
    "consensus",
    "coverage",
    "datasets",
    "describe",
    "distance",
    "diversity",
    "dominance_time",
    "drift",
    "dunn",
    "ecdf",
    "effective_size",
    "effects",
    "epsilon",
    "equivalence",
    "ert",
    "exploration",
    "feasibility",
    "fixed_budget",
    "fixed_target",
    "founders",
    "friedman",
    "from_arrays",
    "from_dataframe",
    "from_logbook",
    "hamming_ball",
    "hypervolume",
    "igd",
    "igd_plus",
    "inspect",
    "kruskal",
    "mannwhitney",
    "neutrality",
    "normality",
    "normalize",
    "offline",
    "online",
    "operators",
    "phylogeny",
    "posthoc",
    "profile",
    "progress",
    "qd_score",
    "read",
    "reference_front",
    "register_format",
    "register_kind",
    "report",
    "robustness",
    "runs_needed",
    "save",
    "selection",
    "simulators",
    "spacing",
    "spearman_angle",
    "spread",
    "success",
    "summary",
    "table",
    "takeover_time",
    "theory",
    "to_dataframe",
    "trajectories",
    "wilcoxon",
    "with_sense",
]

if TYPE_CHECKING:
    from evostats import datasets, simulators, theory
    from evostats.io.formats import from_logbook, register_format
else:

    def __getattr__(name: str) -> object:
        if name in ("from_logbook", "register_format"):
            return getattr(importlib.import_module("evostats.io.formats"), name)
        if name not in ("datasets", "simulators", "theory"):
            raise AttributeError(f"module 'evostats' has no attribute {name!r}")
        return importlib.import_module(f"evostats.{name}")
