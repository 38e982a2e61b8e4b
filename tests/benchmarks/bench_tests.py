"""The statistical tests, beside SciPy, scikit-posthocs, statsmodels and baycomp."""

import functools
import itertools

import baycomp
import numpy as np
import scikit_posthocs
import statsmodels.formula.api as formulas
import xarray as xr
from scipy import stats
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.diagnostic import lilliefors
from statsmodels.stats.multitest import multipletests

from tests.benchmarks.bench_benchmarking import study
from tests.benchmarks.harness import Case, close
from tests.inference.oracles import c_squared
from tests.logs import suite

rng = np.random.default_rng(0)


def upper(square):
    a, b = np.triu_indices(square.sizes["a"], 1)
    return square.transpose("a", "b", ...).values[a, b]


def rank_tests(label, values, goals=(2, 2, 2), order=None):
    """`values` is (algorithm, problem, run)."""
    log = suite(values)
    if order:
        log = log.transpose(*order).copy(data=np.ascontiguousarray(log.transpose(*order)))
        values = log.transpose("algorithm", "problem", "run").values
    omit = {"nan_policy": "omit"} if np.isnan(values).any() else {}
    some = min(60, values.shape[1])
    pairs = list(itertools.combinations(values, 2))
    few = some if omit else values.shape[1]
    yield Case(
        "kruskal",
        label,
        "SciPy with axis",
        log.evo.kruskal,
        lambda: stats.kruskal(*values, axis=1, **omit).pvalue,
        lambda ours, peer: close(ours.pvalue, peer, 1e-9 if values.dtype == float else 1e-3),
        goals[0],
    )
    yield Case(
        "dunn",
        label,
        "scikit-posthocs loop",
        log.evo.dunn,
        lambda: [
            scikit_posthocs.posthoc_dunn([x[x == x] for x in values[:, i]], p_adjust="bonferroni")
            for i in range(some)
        ],
        lambda ours, peer: close(ours.pvalue_adjusted[:some], np.array(peer)),
        goals[1],
        values.shape[1] / some,
    )
    yield Case(
        "mannwhitney",
        label,
        "SciPy with axis, all pairs",
        log.evo.mannwhitney,
        lambda: [stats.mannwhitneyu(x[:few], y[:few], axis=1, **omit).pvalue for x, y in pairs],
        lambda ours, peer: close(
            upper(ours.pvalue)[:, :few], peer, 1e-9 if values.dtype == float else 1e-3
        ),
        goals[2],
        values.shape[1] / few,
    )


def small(size, log, ends=lambda fitness: fitness):
    def peer():
        fitness = ends(log.fitness)
        groups = [fitness.sel(algorithm=name).values for name in range(3)]
        return groups, scikit_posthocs.posthoc_dunn(groups, p_adjust="bonferroni")

    checks = {
        "kruskal": lambda ours, peer: close(ours.pvalue, stats.kruskal(*peer[0]).pvalue),
        "dunn": lambda ours, peer: close(ours.pvalue_adjusted, peer[1]),
        "mannwhitney": lambda ours, peer: close(
            ours.pvalue[0, 1], stats.mannwhitneyu(*peer[0][:2])[1]
        ),
    }
    for name, check in checks.items():
        baseline = ".sel and scikit-posthocs' Dunn"
        yield Case(name, size, baseline, getattr(log.evo, name), peer, check, 1)


def spearman(algorithms, runs, generations):
    x, y = rng.normal(size=(2, algorithms, runs, generations)).cumsum(axis=-1)
    dims = ("algorithm", "run", "generation")
    log = xr.Dataset({"fitness": (dims, y), "mean_fitness": (dims, y), "diversity": (dims, x)})
    log = log.evo.with_sense("min")
    return Case(
        "spearman_angle",
        f"{algorithms * runs:,} runs x {generations:,} generations",
        "scipy.stats.spearmanrho with axis",
        log.evo.spearman_angle,
        lambda: stats.spearmanrho(x, y, axis=-1).statistic,
        lambda ours, peer: close(ours.rho, peer.mean(axis=1)),
        4,
    )


def anytime(runs, generations):
    values = rng.normal(size=(2, runs, generations)).cumsum(axis=-1)
    log = suite(values, dims=("algorithm", "run", "generation"))
    ranks = stats.rankdata(values.reshape(2 * runs, -1), axis=0) - (2 * runs + 1) / 2
    ranks = (ranks / np.sqrt(runs**2 * (2 * runs + 1) / 12)).astype(np.float32)

    def largest(first, _, axis):
        return np.abs(ranks[first].sum(axis=-2)).max(axis=-1)

    def peer():
        groups = np.arange(2 * runs).reshape(2, runs)
        options = {"vectorized": True, "alternative": "greater", "batch": 50, "rng": 0}
        return stats.permutation_test(groups, largest, **options).null_distribution

    def agree(ours, theirs):
        roots = np.sqrt([c_squared(*both) for both in np.moveaxis(values, -1, 0)])
        evidence = np.minimum(np.abs(ranks[:runs].sum(axis=0)), roots).max()
        assert abs(ours.pvalue_adjusted.min() - (theirs >= evidence).mean()) < 0.03

    size = f"2 x {runs} runs x {generations:,} generations"
    ours = functools.partial(log.evo.anytime, score="best")
    return Case("anytime", size, "permutation_test on ready ranks", ours, peer, agree, 4)


def over_problems():
    values = rng.lognormal(size=(8, 40, 500, 30))
    log = suite(values, dims=("algorithm", "problem", "budget_level", "run"))
    size, by = "8 x 40 problems x 30 runs x 500 slices", {"by": "algorithm"}

    def friedman():
        ranks = stats.rankdata(np.moveaxis(values, 0, 2).reshape(40, 500, -1), axis=-1)
        means = ranks.reshape(40, 500, 8, 30).mean(axis=-1)
        return stats.friedmanchisquare(*np.moveaxis(means, 2, 0), axis=0).pvalue

    def wilcoxon():
        medians = np.median(values, axis=-1)
        return [stats.wilcoxon(x, y).pvalue for x, y in itertools.combinations(medians, 2)]

    def compare():
        p = stats.mannwhitneyu(values[1:], values[:1], axis=-1).pvalue
        spread = np.quantile(values, [0.25, 0.5, 0.75], axis=-1)
        return multipletests(p.ravel(), method="holm")[1].reshape(p.shape), spread

    def same(name):
        return lambda ours, peer: close(ours[name], peer)

    yield Case(
        "friedman",
        size,
        "SciPy with axis",
        lambda: log.evo.friedman(**by),
        friedman,
        same("pvalue"),
    )
    yield Case(
        "wilcoxon",
        size,
        "SciPy with axis, on medians",
        lambda: log.evo.wilcoxon(per_problem="median", **by),
        wilcoxon,
        lambda ours, peer: close(upper(ours.pvalue), peer),
    )
    yield Case(
        "compare",
        size,
        "SciPy with axis, statsmodels",
        lambda: log.evo.compare(**by),
        compare,
        lambda ours, peer: close(
            ours.textbook_verdict.transpose("algorithm", ...)[1:] != "=", peer[0] <= 0.05
        ),
    )
    means = values[:3, :, 0, 0]
    yield Case(
        "bayes",
        "3 x 40 problems, 50,000 draws",
        "baycomp, one pair of three timed",
        lambda: suite(means, "max").evo.bayes(0.1),
        lambda: baycomp.SignedRankTest(*means[:2], rope=0.1).probs(),
        lambda ours, peer: np.testing.assert_allclose(ours.p_better[0, 1], peer[0], atol=0.015),
        peer_scale=3,
    )


def normality():
    values = rng.lognormal(size=(8, 300, 51))
    log, size = suite(values), "8 x 51 runs x 300 slices"
    yield Case(
        "normality",
        size,
        "SciPy with axis, statsmodels loop",
        log.evo.normality,
        lambda: (
            stats.shapiro(values, axis=-1).pvalue,
            np.apply_along_axis(lilliefors, -1, values),
        ),
        lambda ours, peer: close(ours.pvalue.T, peer[0], 1e-5),
    )


def posthoc(method, slices, some, goal, shape=(8, 51)):
    values = rng.lognormal(size=(shape[0], slices, shape[1]))
    evo, function = suite(values).evo, getattr(scikit_posthocs, f"posthoc_{method}")
    options = {"p_adjust": "holm"} if method in ("conover", "vanwaerden", "ttest") else {}
    return Case(
        f"posthoc {method}",
        f"{shape[0]} x {shape[1]} runs" + (f" x {slices:,} slices" if slices > 1 else ""),
        "scikit-posthocs loop",
        lambda: evo.posthoc(method),
        lambda: [function(list(values[:, i]), **options) for i in range(some)],
        lambda ours, peer: close(ours.pvalue_adjusted[:some], np.array(peer), 1e-7),
        goal,
        slices / some,
    )


def effects(label, values, scale="normal scores"):
    sweep = suite(values, dims=("x", "y", "z", "problem", "run"))
    frame = sweep.isel(problem=0).to_dataframe().reset_index()
    if scale == "normal scores":
        frame["fitness"] = stats.norm.ppf((frame["fitness"].rank() - 0.5) / len(frame))
    return Case(
        "effects" if scale == "normal scores" else f'effects(scale="{scale}")',
        label,
        "statsmodels ANOVA loop, on one scale",
        lambda: sweep.evo.effects(scale=scale),
        lambda: anova_lm(formulas.ols("fitness ~ C(x) * C(y) * C(z)", frame).fit()),
        lambda ours, peer: close(ours.statistic[0], peer["F"][:-1], 1e-8),
        peer_scale=values.shape[3],
    )


def sweeps():
    noise, size = rng.normal(size=(4, 4, 3, 100, 30)), "48 cells x 30 runs x {} slices"
    yield effects(size.format(100), noise, "linear")
    yield effects(size.format(100), noise)
    interacting = noise[:, :, :, :20] + rng.normal(size=(4, 4, 3, 20, 1))
    yield effects(size.format(20) + ", all factors interact", np.exp(interacting))


def cases():
    values = rng.normal(size=(8, 12_000, 51))
    size = "8 x 51 runs x 12,000 slices"
    yield from rank_tests(size, values, (16, 800, 30))
    yield from rank_tests(
        "the same, 5% NaN", np.where(rng.random(values.shape) < 0.05, np.nan, values), (20, 300, 20)
    )
    yield from rank_tests("the same, groups differ", values + np.arange(8)[:, None, None] / 5)
    yield from rank_tests("the same, 7 distinct values", values.round().clip(-3, 3))
    yield from rank_tests(
        "the same, float32, slices last", values.astype("f4"), order=("run", "algorithm", "problem")
    )
    yield from rank_tests("3 x 100,000 runs", rng.normal(size=(3, 1, 100_000)))
    yield from small(
        "3 x 30 runs", suite(values[:3, 0, :30], dims=("algorithm", "run")).to_dataset()
    )
    curves = study(3, 1, 30, 100)[0].isel(problem=0, drop=True)
    yield from small("3 x 30 runs x 100 generations", curves, lambda f: f.min("generation"))
    yield from (spearman(*sizes) for sizes in [(2, 3000, 500), (2, 10, 100_000)])
    yield from (anytime(*sizes) for sizes in [(30, 200), (51, 2000)])
    yield from over_problems()
    yield from normality()
    yield from (posthoc(method, 2000, 20, 20) for method in ("conover", "nemenyi"))
    yield from (posthoc(method, 200, 5, 2) for method in ("vanwaerden", "dscf"))
    yield posthoc("ttest", 5, 5, None)
    yield from (posthoc(method, 1, 1, 1, (3, 30)) for method in ("conover", "dscf"))
    yield from sweeps()
