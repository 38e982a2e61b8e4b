"""Binds the public functions to ``.evo`` on every Dataset and DataArray."""

import xarray as xr

from evostats.binding import bound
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
from evostats.inference.profile import profile
from evostats.inference.robustness import robustness
from evostats.inference.spearman import spearman_angle
from evostats.inference.success import success
from evostats.inference.wilcoxon import wilcoxon
from evostats.io import save, to_dataframe
from evostats.log.names import Log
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
from evostats.present.plots import Plots
from evostats.present.sentences import describe
from evostats.present.tables import table
from evostats.reporting import report


@xr.register_dataset_accessor("evo")
@xr.register_dataarray_accessor("evo")
class EvoAccessor:
    """The functions of evostats as methods: ``log.evo.kruskal()`` is ``evostats.kruskal(log)``."""

    def __init__(self, log: Log) -> None:
        self._log = log

    def __repr__(self) -> str:
        """Give a result's finding, table and method; or what a log holds, and what fits it."""
        from evostats.present.display import as_text

        return as_text(self._log)

    def _repr_html_(self) -> str:
        from evostats.present.display import as_html

        return as_html(self._log)

    @property
    def plot(self) -> Plots:
        """The figures: call it for the one that fits, or name one, as in ``.plot.box()``."""
        return Plots(self._log)

    aggregate = bound(aggregate)
    alleles = bound(alleles)
    ancestry = bound(ancestry)
    anytime = bound(anytime)
    aocc = bound(aocc)
    attainment = bound(attainment)
    attainment_difference = bound(attainment_difference)
    bayes = bound(bayes)
    best = bound(best)
    best_so_far = bound(best_so_far)
    cec_score = bound(cec_score)
    census = bound(census)
    champion = bound(champion)
    coalescence = bound(coalescence)
    compare = bound(compare)
    consensus = bound(consensus)
    coverage = bound(coverage)
    describe = bound(describe)
    distance = bound(distance)
    diversity = bound(diversity)
    dominance_time = bound(dominance_time)
    drift = bound(drift)
    dunn = bound(dunn)
    ecdf = bound(ecdf)
    effective_size = bound(effective_size)
    effects = bound(effects)
    epsilon = bound(epsilon)
    equivalence = bound(equivalence)
    ert = bound(ert)
    exploration = bound(exploration)
    feasibility = bound(feasibility)
    fixed_budget = bound(fixed_budget)
    fixed_target = bound(fixed_target)
    founders = bound(founders)
    friedman = bound(friedman)
    hamming_ball = bound(hamming_ball)
    hypervolume = bound(hypervolume)
    igd = bound(igd)
    igd_plus = bound(igd_plus)
    kruskal = bound(kruskal)
    mannwhitney = bound(mannwhitney)
    neutrality = bound(neutrality)
    normality = bound(normality)
    normalize = bound(normalize)
    offline = bound(offline)
    online = bound(online)
    operators = bound(operators)
    phylogeny = bound(phylogeny)
    posthoc = bound(posthoc)
    profile = bound(profile)
    progress = bound(progress)
    qd_score = bound(qd_score)
    reference_front = bound(reference_front)
    report = bound(report)
    robustness = bound(robustness)
    save = bound(save)
    selection = bound(selection)
    spacing = bound(spacing)
    spearman_angle = bound(spearman_angle)
    spread = bound(spread)
    success = bound(success)
    summary = bound(summary)
    table = bound(table)
    takeover_time = bound(takeover_time)
    to_dataframe = bound(to_dataframe)
    trajectories = bound(trajectories)
    wilcoxon = bound(wilcoxon)
    with_sense = bound(with_sense)
