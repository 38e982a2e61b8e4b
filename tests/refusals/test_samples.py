import math

import numpy as np
import xarray as xr

from evostats import combine
from tests.refusals.cases import CURVES, FINALS, LOG, SUITE, A, B, Refusal, a_wins, each

BOTH = ["algorithm", "problem"]
B_EMPTY = FINALS.where(FINALS.algorithm == "A")
ONE_EACH = SUITE.isel(run=0)


@each(
    Refusal(
        lambda: LOG.evo.mannwhitney(by="colour"),
        "by='colour' cannot be compared. Choose from 'algorithm'",
        lambda: a_wins(LOG, by="algorithm"),
    ),
    Refusal(
        lambda: LOG.isel(algorithm=[0]).evo.mannwhitney(),
        "only one group ... Join logs with evostats.combine",
        lambda: a_wins(combine([LOG.isel(algorithm=[0]), LOG.isel(algorithm=[1])])),
    ),
    Refusal(
        lambda: SUITE.isel(algorithm=0).evo.mannwhitney(),
        "only one group ... pass by= one of 'problem'",
        lambda: (SUITE.isel(algorithm=0).evo.mannwhitney(by="problem").a12 == 0.5).all(),
    ),
    Refusal(
        lambda: SUITE.isel(algorithm=[0]).evo.mannwhitney(by="algorithm"),
        "'algorithm' has only one group ... pass another by=",
    ),
    Refusal(lambda: B_EMPTY.evo.mannwhitney(), "Only one level of 'algorithm' has values"),
    Refusal(
        lambda: ONE_EACH.evo.mannwhitney(),
        "Each algorithm has one value ... friedman() or wilcoxon()",
        lambda: (
            ONE_EACH.evo.friedman().mean_rank.values.tolist() == [1, 2]
            and ONE_EACH.evo.wilcoxon().wins.sel(a="A", b="B") == 3
        ),
    ),
    Refusal(
        lambda: SUITE.evo.mannwhitney(by=BOTH),
        "one factor ... compare() or effects() ... log.stack(variant=['algorithm', 'problem'])",
        lambda: (
            SUITE.evo.compare(by=BOTH).a12.size == 6
            and SUITE.evo.effects(by=BOTH).sizes["term"] == 3
            and SUITE.stack(variant=BOTH).evo.mannwhitney().sizes["a"] == 6
        ),
    ),
    Refusal(
        lambda: LOG.evo.mannwhitney(control="C"),
        "control='C' is no algorithm. Choose from 'A', 'B'",
        lambda: a_wins(LOG, control="B"),
    ),
    Refusal(
        lambda: LOG.evo.friedman(),
        "the log has no 'problem' ... over= one of ... 'run' ... mannwhitney()",
        lambda: LOG.evo.friedman(over="run").n == 5 and a_wins(LOG),
    ),
    Refusal(lambda: SUITE.rename(problem="term").evo.effects(), 'rename(term="term_value")'),
)
def test_groups(refusal):
    refusal.check()


UNEVEN = xr.DataArray([20, 40], {"algorithm": ["A", "B"]})


@each(
    Refusal(lambda: LOG.evo.mannwhitney(generation=1, budget=20), "either generation= or budget="),
    Refusal(
        lambda: LOG.evo.mannwhitney(generation=9),
        'no generation 9. Pass one from 0 to 3, or "each"',
        lambda: a_wins(LOG, generation=3) and a_wins(LOG, generation="each"),
    ),
    Refusal(
        lambda: LOG.evo.fixed_target(3.5).evo.mannwhitney(budget=30),
        "read off the runs already ... log.where(log.evaluations <= N)",
        lambda: a_wins(LOG.where(LOG.evaluations <= 30).evo.fixed_target(3.5)),
    ),
    Refusal(
        lambda: FINALS.evo.mannwhitney(budget=20),
        "only each run's result ... budget=math.inf",
        lambda: a_wins(FINALS, budget=math.inf),
    ),
    Refusal(
        lambda: LOG.evo.mannwhitney(budget=5), "No run has a value ... before the first record"
    ),
    Refusal(
        lambda: LOG.evo.mannwhitney(budget=UNEVEN), "differs between the levels of 'algorithm'"
    ),
    Refusal(
        lambda: A.isel(run=0).evo.mannwhitney(by="generation", budget=20),
        "Generations are compared on their own, without generation= or budget=",
        lambda: A.isel(run=0).evo.mannwhitney(by="generation").a12.sel(a=3, b=0) == 1,
    ),
    Refusal(
        lambda: B.evo.best().evo.posthoc("conover", by="generation"),
        "repeated measures ... Compare generations with kruskal()",
        lambda: B.evo.best().evo.kruskal(by="generation").pvalue < 0.01,
    ),
)
def test_moments(refusal):
    refusal.check()


@each(
    Refusal(lambda: LOG.evo.dunn(alfa=0.1), "dunn() ... keyword argument 'alfa'", error=TypeError),
    Refusal(lambda: LOG.evo.dunn(alpha=5), "alpha must lie between 0 and 1, got 5"),
    Refusal(lambda: LOG.evo.dunn(alpha=np.nan), "alpha must lie between 0 and 1, got nan"),
    Refusal(lambda: LOG.evo.dunn(score="last"), "score='last' is not known ... 'best_so_far'"),
    Refusal(lambda: LOG.evo.dunn(precision=-1), "precision must be above 0, got -1"),
    Refusal(lambda: CURVES.evo.dunn(unit="individual"), "one value per run here ... cannot apply"),
    Refusal(
        lambda: LOG.evo.mannwhitney(unit="individual"),
        "never pooled ... .isel(run=0)",
        lambda: a_wins(LOG.isel(run=0), unit="individual"),
    ),
)
def test_options(refusal):
    refusal.check()
