"""A methods paragraph for a paper, and the works that it cites."""

from collections.abc import Collection
from importlib.metadata import version

import xarray as xr

from evostats.inference.anytime import ANYTIME
from evostats.inference.effects import EFFECTS
from evostats.inference.friedman import FRIEDMAN
from evostats.inference.generations import REPEATED, REPEATED_CITATION
from evostats.inference.kruskal import DUNN, KRUSKAL
from evostats.inference.mannwhitney import MANNWHITNEY
from evostats.inference.spearman import SPEARMAN_ANGLE
from evostats.inference.superiority import C_SQUARED_CITATION
from evostats.inference.welch import WELCH, WELCH_CITATION
from evostats.inference.wilcoxon import WILCOXON
from evostats.present.moments import when_words
from evostats.present.wording import format_range, sense_words, series
from evostats.reporting.agreement import AGREEMENT
from evostats.reporting.comparison import needs_table
from evostats.reporting.objectives import TWO_INDICATORS
from evostats.reporting.parts import Part, Text
from evostats.reporting.study import Study
from evostats.results.kinds import family_of
from evostats.results.records import has_record, record
from evostats.samples.published import MEANS

_WORKS = {
    "Brunner et al., 1997": EFFECTS.citation,
    "Brunner et al., 2002": REPEATED_CITATION,
    "Clopper and Pearson, 1934": "Clopper, C. J. and Pearson, E. S. (1934). The use of confidence "
    "or fiducial limits illustrated in the case of the binomial. Biometrika 26, 404-413.",
    "Deb, 2000": "Deb, K. (2000). An efficient constraint handling method for genetic algorithms. "
    "Computer Methods in Applied Mechanics and Engineering 186, 311-338.",
    "Dunn, 1964": DUNN.citation,
    "Demšar, 2006": "Demšar, J. (2006). Statistical comparisons of classifiers over multiple data "
    "sets. Journal of Machine Learning Research 7, 1-30.",
    "Fister et al., 2021": SPEARMAN_ANGLE.citation,
    "Friedman, 1937": FRIEDMAN.citation,
    "Hansen et al., 2021": "Hansen, N., Auger, A., Ros, R., Mersmann, O., Tušar, T. and Brockhoff, "
    "D. (2021). COCO: a platform for comparing continuous optimizers in a black-box setting. "
    "Optimization Methods and Software 36, 114-144.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6, 65-70.",
    "Kruskal and Wallis, 1952": KRUSKAL.citation,
    "Mann and Whitney, 1947": MANNWHITNEY.citation,
    "Nemenyi, 1963": "Nemenyi, P. B. (1963). Distribution-free Multiple Comparisons. PhD thesis, "
    "Princeton University.",
    "Schüürhuis et al., 2025": C_SQUARED_CITATION,
    "van Elteren, 1960": "van Elteren, P. H. (1960). On the combination of independent two-sample "
    "tests of Wilcoxon. Bulletin of the International Statistical Institute 37, 351-361.",
    "Vargha and Delaney, 2000": "Vargha, A. and Delaney, H. D. (2000). A critique and improvement "
    "of the CL common language effect size statistics of McGraw and Wong. Journal of Educational "
    "and Behavioral Statistics 25, 101-132.",
    "Welch, 1947": WELCH_CITATION,
    "Westfall and Young, 1993": ANYTIME.citation,
    "Wilcoxon, 1945": WILCOXON.citation,
    "Ishibuchi et al., 2015": "Ishibuchi, H., Masuda, H., Tanigaki, Y. and Nojima, Y. (2015). "
    "Modified distance calculation in generational distance and inverted generational distance. "
    "EMO 2015, 110-125.",
    "Zitzler and Thiele, 1999": "Zitzler, E. and Thiele, L. (1999). Multiobjective evolutionary "
    "algorithms: a comparative case study and the strength Pareto approach. IEEE Transactions on "
    "Evolutionary Computation 3, 257-271.",
}
_ON_EACH_PROBLEM = ("compare", "mannwhitney")
_RANK_SUM = "two-sided Mann-Whitney U tests (Mann and Whitney, 1947)"
_EFFECT = "The effect size is A12 (Vargha and Delaney, 2000)."
_SENTENCES = {
    "kruskal": "All groups together were compared by the Kruskal-Wallis test, corrected for ties "
    "(Kruskal and Wallis, 1952).",
    "mannwhitney": f"Pairs were compared by {_RANK_SUM}, adjusted over the pairs (Holm, 1979). "
    + _EFFECT,
    "compare": f"In each row of the results table, each group was compared with the control by "
    f"{_RANK_SUM}, adjusted over the whole table (Holm, 1979). {_EFFECT}",
    WELCH: "Some groups being known only by mean, deviation and number, each was compared with "
    "the control by two-sided t-tests for unequal variances (Welch, 1947), adjusted over the whole "
    "table (Holm, 1979).",
    "c_squared": "A group was called better only where the C² test, which allows for unequal "
    "spread, "
    "was significant too (Schüürhuis et al., 2025).",
    "paired": "Where a check blind to the groups showed that instances matter, runs were compared "
    "within them: by signed ranks (Wilcoxon, 1945) for one run each, else by stratified rank sums "
    "(van Elteren, 1960).",
    REPEATED: "Generations were compared as repeated measures of each run, by the ANOVA-type "
    "statistic on their ranks (Brunner et al., 2002).",
    "dunn": "Pairs of generations were compared by their joint ranks (Dunn, 1964), with "
    "Bonferroni's "
    "correction.",
    "block": "Problems that are one function in several dimensions counted once, with their mean.",
    "by_nemenyi": "The problems being too few for signed ranks, pairs were compared by the "
    "critical "
    "difference of their mean ranks (Nemenyi, 1963).",
    "friedman": "Over problems, groups were ranked within each problem{ranked} and compared by "
    "Friedman's test, corrected for ties (Friedman, 1937; Demšar, 2006).",
    "wilcoxon": "Pairs were compared over problems by two-sided signed-rank tests (Wilcoxon, 1945) "
    "on each problem's {difference}, adjusted over the pairs (Holm, 1979).",
    "effects": "The factors and their interactions were tested by the ANOVA-type statistic "
    "(Brunner et al., 1997) on normal scores, adjusted over the terms (Holm, 1979). An interaction "
    "counted only where no monotone change of scale explained it.",
    "spearman_angle": "Search behaviour was compared by the angle between the groups' rank "
    "correlations of diversity and mean fitness (Fister et al., 2021).",
    "constrained": "A feasible point beat an infeasible one, and the smaller violation the larger "
    "(Deb, 2000).",
    "rates": "Shares of runs have exact intervals (Clopper and Pearson, 1934).",
    "fisher": "They were compared on each problem apart by Fisher's exact test, adjusted over the "
    "pairs (Holm, 1979).",
    "robustness": "To see how robust the finding is, the analysis was repeated under the "
    "variations that its table lists. They are no further evidence, and were not corrected for.",
    "boxes": "Letters above boxes come from " + _RANK_SUM + ", adjusted within each panel "
    "(Holm, 1979).",
    "convergence": "Where a curve is marked as leading, that is by a max-T permutation test of "
    "whole runs (Westfall and Young, 1993), with the level shared among a figure's panels.",
    "ecdf": "Runtime distributions follow COCO (Hansen et al., 2021), without simulated restarts.",
}


def methods(study: Study, results: list[xr.Dataset], figures: Collection[str]) -> list[Part]:
    """Word what was done, from the results themselves."""
    samples = study.outcomes[0].samples
    records, n = samples.records, samples.n
    metrics = [
        o.samples.records["subject"]
        + (f" ({way})" if (way := sense_words(o.samples.records["sense"])) else "")
        for o in study.outcomes
    ]
    by_two_indicators = any(record(result, "test") == AGREEMENT.name for result in results)
    if by_two_indicators:
        metrics.insert(1, "IGD+ (lower is better)")
    judged = series(metrics)
    when = " and ".join(_moments(results))
    sentences = [
        f"The unit of analysis is the {records['unit']}, with n = {format_range(n[n > 0])} per "
        f"group. Each was judged by {' '.join(filter(None, [judged, when]))}."
    ]
    if records.get("score") == MEANS:
        sentences = [f"Each group was judged by {' '.join(filter(None, [judged, when]))}."]
    if records["unit"] == "individual":
        sentences.append("The results are thus about these populations, not about algorithms.")
    if "precision" in records:
        sentences.append(f"Errors below {records['precision']:g} count as equal.")
    if by_two_indicators:
        sentences.append(TWO_INDICATORS)
    runs = any(record(result, "per_problem") == "ranks" for result in results)
    words = {
        "ranked": " by the mean rank of their runs" if runs else "",
        "difference": "A12 minus 0.5" if runs else "difference",
    }
    used = {name for result in results for name in _methods_of(result)}
    if study.outcomes[0].by and results and n.max() > 1:
        used |= {name.partition("-")[0] for name in figures} & {"boxes", "convergence"}
    if all(map(needs_table, study.outcomes)):  # beside a table, boxes have no letters
        used -= {"boxes"}
    used |= {"ecdf"} & {*figures}
    sentences += [text.format(**words) for name, text in _SENTENCES.items() if name in used]
    shared = f", of which each of the {len(study.outcomes)} metrics has an equal share (Bonferroni)"
    if results:
        sentences.append(f"The significance level is 0.05{shared if study.outcomes[1:] else ''}.")
    text = " ".join([*sentences, f"The analysis used evostats {version('evostats')}."])
    return [Text(text), *(Text(work, "reference") for key, work in _WORKS.items() if key in text)]


def _moments(results: list[xr.Dataset]) -> list[str]:
    """Word when the runs were read. Tests on each problem know that best."""
    exact = [result for result in results if record(result, "test") in _ON_EACH_PROBLEM]
    return list(dict.fromkeys(filter(None, map(when_words, exact or results))))


def _methods_of(result: xr.Dataset) -> set[str]:
    """List the sentences that a result calls for."""
    test = WELCH if record(result, "procedure") == WELCH else record(result, "test")
    used = {REPEATED if (test, record(result, "procedure")) == ("kruskal", REPEATED) else test}
    used |= {name for name in ("paired", "by_nemenyi") if name in result and result[name].any()}
    if test in ("mannwhitney", "compare"):
        used.add("c_squared")
    if family_of(result) == "rates":
        used |= {"rates", "fisher"} if "pvalue" in result else {"rates"}
    return used | {name for name in ("block", "constrained") if has_record(result, name)}
