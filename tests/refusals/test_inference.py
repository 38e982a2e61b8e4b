import numpy as np

from evostats import UnequalCostError, combine, runs_needed
from tests.refusals.cases import FINALS, LOG, SUITE, A, B, Refusal, a_wins, each

# The last run of B is infinitely bad, and on every problem.
INFINITE = SUITE.where((SUITE.algorithm == "A") | (SUITE.run < 4), np.inf).evo.with_sense("min")
ONE_EACH = INFINITE.isel(run=4)
AROUND_0 = FINALS.assign(fitness=FINALS.fitness - 1.5).evo.with_sense("min")
LOPSIDED = combine({"A": A.assign_coords(evaluations=A.evaluations.variable * 2), "B": B})


@each(
    Refusal(lambda: LOG.evo.dunn(adjust="sidak"), "adjust='sidak' is not known ... 'holm'"),
    Refusal(lambda: LOG.evo.anytime(permutations=0), "permutations must be 1 or more, got 0"),
    Refusal(lambda: LOG.evo.anytime(adjust="holm"), "For anytime ... 'bonferroni', 'none'"),
    Refusal(
        lambda: LOPSIDED.evo.anytime(generation="each"),
        "evaluations ... budget=",
        lambda: LOPSIDED.evo.anytime(budget=[30, 40]).significant.any(),
        UnequalCostError,
    ),
    Refusal(
        lambda: LOG.evo.posthoc("nemenyi", adjust="holm"),
        "nemenyi allows for all pairs itself. Leave out adjust=",
        lambda: LOG.evo.posthoc("nemenyi").significant.sel(a="A", b="B"),
    ),
    Refusal(
        lambda: INFINITE.evo.posthoc("tukey"),
        'compares means, so it needs finite values. Use "conover"',
        lambda: INFINITE.evo.posthoc("conover").significant.sel(a="A", b="B").all(),
    ),
    Refusal(lambda: LOG.evo.spearman_angle(91), "an angle from 0 to 90 degrees, got 91"),
    Refusal(
        lambda: LOG.isel(generation=[0, 1]).evo.spearman_angle(),
        "No run has a rho: it takes 3 generations",
    ),
    Refusal(lambda: runs_needed(0.5), "a12 must lie from 0 to 1 and differ from 0.5"),
    Refusal(lambda: runs_needed(0.7, 80), "0 < alpha < power < 1 ... power=80"),
)
def test_one_problem(refusal):
    refusal.check()


THREE = combine([SUITE, SUITE.isel(algorithm=[1]).assign_coords(algorithm=["C"])])
C_ON_ONE = THREE.where((THREE.algorithm != "C") | (THREE.problem == "f1"))
ONE_RUN = combine({"f1": LOG, "f2": LOG}, "problem").isel(run=[0])


@each(
    Refusal(lambda: SUITE.evo.bayes(-1), "rope must be 0 or more and draws 1 or more, got -1"),
    Refusal(
        lambda: SUITE.evo.bayes(0.5),
        'units of A12 - 0.5 ... such as 0.06, or per_problem="median"',
        lambda: (
            SUITE.evo.bayes(0.06, draws=200).p_better.sel(a="A", b="B") > 0.5
            and SUITE.evo.bayes(0.5, per_problem="median", draws=200).p_better.sel(a="A", b="B")
            > 0.5
        ),
    ),
    Refusal(
        lambda: SUITE.isel(problem=[0]).evo.wilcoxon(),
        "more than one problem ... use mannwhitney()",
        lambda: a_wins(SUITE.isel(problem=[0])),
    ),
    Refusal(
        lambda: C_ON_ONE.evo.friedman(),
        "Fewer than two of the problems have every algorithm. Leave out 'C', or use wilcoxon()",
        lambda: (
            C_ON_ONE.drop_sel(algorithm="C").evo.friedman().n == 3
            and C_ON_ONE.evo.wilcoxon().wins.sel(a="A", b="B") == 3
        ),
    ),
    Refusal(
        lambda: ONE_EACH.evo.friedman(method="aligned"),
        'they need finite values. Use "friedman"',
        lambda: (ONE_EACH.evo.friedman(method="friedman").mean_rank == [1, 2]).all(),
    ),
    Refusal(
        lambda: ONE_RUN.evo.compare(),
        "'A', 'B' ran once. kruskal() and dunn() ... friedman()",
        lambda: (
            (ONE_RUN.evo.kruskal().mean_rank.sel(algorithm="A") == 2).all()
            and (ONE_RUN.evo.dunn().n == 3).all()
            and (ONE_RUN.evo.friedman().mean_rank == [1, 2]).all()
        ),
    ),
    Refusal(
        lambda: SUITE.rename(problem="better").evo.compare(),
        'rename(better="better_value")',
        lambda: SUITE.rename(problem="better_value").evo.compare().a12.size == 6,
    ),
    Refusal(
        lambda: SUITE.rename(problem="median").evo.compare(by=["algorithm", "median"]),
        'rename(median="median_value")',
    ),
)
def test_several_problems(refusal):
    refusal.check()


BOTH = ["algorithm", "problem"]


@each(
    Refusal(lambda: FINALS.evo.effects(order=0), "order must be 1 or more, got 0"),
    Refusal(lambda: A.evo.effects(), "needs a factor with several levels"),
    Refusal(
        lambda: C_ON_ONE.evo.effects(by=BOTH),
        "2 runs or more in every cell ... C ... f2 ... fully crossed, with .sel",
        lambda: C_ON_ONE.sel(algorithm=["A", "B"]).evo.effects(by=BOTH).pvalue.min() < 0.05,
    ),
    Refusal(
        lambda: INFINITE.evo.effects(scale="linear"),
        "scale='linear' needs finite values. Leave it out",
        lambda: (INFINITE.evo.effects().pvalue < 0.05).all(),
    ),
    Refusal(
        lambda: AROUND_0.evo.effects(scale="log"),
        "values of one sign, and no 0. Use normal scores",
        lambda: AROUND_0.evo.effects(scale="normal scores").pvalue < 0.05,
    ),
)
def test_effects(refusal):
    refusal.check()
