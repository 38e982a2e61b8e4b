import numpy as np
import pandas as pd
import xarray as xr

from evostats import combine, from_arrays, kruskal
from tests.refusals.cases import CURVES, FINALS, FRONT, LOG, A, B, Refusal, a_wins, each

GRID, BITS = np.arange(6.0).reshape(2, 3), np.ones((2, 3, 4), int)


def build(*args, **options):
    return from_arrays(*args, sense="min", **options)


@each(
    Refusal(lambda: build([]), "fitness is empty"),
    Refusal(lambda: build(["low", "high"]), "fitness must hold numbers"),
    Refusal(
        lambda: build(pd.DataFrame(GRID)),
        "is a DataFrame, whose labels ... evostats.from_dataframe",
        error=TypeError,
    ),
    Refusal(lambda: build(GRID, dims=["run"]), "dims names 1 axes, but fitness has 2"),
    Refusal(
        lambda: build(np.ones((2, 2, 2, 2))),
        "fitness has 4 axes ... dims=, or give one sense per objective",
        lambda: (
            "objective" in from_arrays(np.ones((2, 2, 2, 2)), sense=["min", "max"]).dims
            and "F" in build(np.ones((2, 2, 2, 2)), dims=["F", *A.fitness.dims]).dims
        ),
    ),
    Refusal(
        lambda: build(GRID, BITS),
        'Two axes with a genome ... dims=("generation", "individual") ... ("run", "generation")',
        lambda: (
            build(GRID, BITS, dims=("generation", "individual")).sizes["individual"] == 3
            and build(GRID, BITS, dims=("run", "generation")).sizes["generation"] == 3
        ),
    ),
    Refusal(
        lambda: build([GRID], [BITS[:, :2]]),
        "one row of genes for each fitness value ... (1, 2, 2, 4) ... (1, 2, 3)",
    ),
    Refusal(
        lambda: build([[[1]], [[2]]], [[[[0, 1]]], [[[0, 1, 1]]]]),
        "same number of values ... [(2,), (3,)] ... evostats.combine",
        lambda: (
            combine(
                [build([[[1]]], [[[[0, 1]]]]), build([[[2]]], [[[[0, 1, 1]]]])], "run"
            ).genome.shape
            == (2, 1, 1, 3)
        ),
    ),
    Refusal(lambda: build([GRID], [BITS * 2], kind="binary"), "may hold only 0 and 1"),
    Refusal(lambda: build(GRID, evaluations=[1, 2]), "evaluations has shape (2,), but the log"),
    Refusal(lambda: build(GRID, evaluations=[3, 2, 1]), "must be cumulative ... cumsum"),
    Refusal(lambda: from_arrays(GRID, sense="low"), "sense='low' is not known ... 'min', 'max'"),
)
def test_from_arrays(refusal):
    refusal.check()


def pair(a, b):
    return combine({"A": a, "B": b})


GAIN = B.assign(fitness=-B.fitness).evo.with_sense("max")
REAL = B.assign(genome=B.genome.astype(float).assign_attrs(kind="real"))


@each(
    Refusal(lambda: combine({}), "got no logs"),
    Refusal(lambda: combine({"A": A}, "gene"), "'gene' is a reserved name ... dim=\"algorithm\""),
    Refusal(
        lambda: combine([A, B]),
        'Label the logs, as in combine({"DE": de',
        lambda: a_wins(pair(A, B)),
    ),
    Refusal(
        lambda: combine({"all": LOG}),
        "'all' already has the dimension 'algorithm' ... pass a list",
        lambda: a_wins(combine([LOG.isel(algorithm=[0]), LOG.isel(algorithm=[1])])),
    ),
    Refusal(
        lambda: combine([LOG, LOG]),
        "algorithm 'A', 'B' occurs twice ... dim=\"run\"",
        lambda: combine([LOG, LOG], dim="run").sizes["run"] == 10,
    ),
    Refusal(
        lambda: pair(A, B.isel(individual=0)),
        "differ in the dimensions of fitness ... log.evo.best_so_far()",
        lambda: a_wins(pair(A.evo.best(), B.isel(individual=0).evo.best())),
    ),
    Refusal(
        lambda: pair(A, GAIN),
        "the sense of fitness: 'A' has 'min' and 'B' has 'max' ... with_sense, negating",
        lambda: a_wins(pair(A, GAIN.assign(fitness=-GAIN.fitness).evo.with_sense("min"))),
    ),
    Refusal(
        lambda: pair(A, B.assign(fitness=B.fitness.assign_attrs(score="mean"))),
        'the default score of fitness ... the same fitness.attrs["score"]',
    ),
    Refusal(
        lambda: pair(A, B.assign(fitness=B.fitness * 2)),
        "the optimum of fitness ... call with_sense on each",
        lambda: a_wins(pair(A, B.assign(fitness=B.fitness * 2).evo.with_sense("min"))),
    ),
    Refusal(
        lambda: pair(FRONT, FRONT.evo.with_sense(["min", "max"])),
        "the senses of their objectives, at 1 ... 'min' ... 'max'",
    ),
    Refusal(
        lambda: pair(A, REAL),
        'their kind of genome ... Set genome.attrs["kind"] alike',
        lambda: a_wins(pair(A, REAL.assign(genome=REAL.genome.assign_attrs(kind="binary")))),
    ),
    Refusal(
        lambda: pair(A, B.drop_vars("genome")),
        "genomes only in 'A' ... drop_vars(\"genome\")",
        lambda: a_wins(pair(A.drop_vars("genome"), B.drop_vars("genome"))),
    ),
)
def test_combine(refusal):
    refusal.check()


PADDED = build([[[1, 2], [3]]], [[[[0], [1]], [[1]]]])
TWICE = xr.concat([A, B], "generation")
FLAT = CURVES.assign_coords(evaluations=xr.full_like(CURVES.evaluations, 10).variable)
UNNAMED = xr.Dataset(dict.fromkeys(("time", "size"), (("algorithm", "run"), GRID)))
ONE_RUN = UNNAMED.rename(algorithm="generation", run="individual")
EXTREMES = xr.Dataset({"min_fitness": ("run", [1.0, 2]), "max_fitness": ("run", [5.0, 6])})
NEGATED = LOG.assign(fitness=-LOG.fitness)
INSTANCES = NEGATED.assign_coords(optimum=("run", np.arange(5) / 10))
IMPROVEMENTS = CURVES.assign_coords(generation=CURVES.generation.assign_attrs(counts="records"))
TWO_FACTORS = combine({1: FINALS, 2: FINALS}, "F").rename(algorithm="CR")


@each(
    Refusal(lambda: kruskal(GRID), "got ndarray ... from_arrays", error=TypeError),
    Refusal(
        lambda: PADDED.genome.evo.diversity(),
        'padded with zeros ... log[["genome", "alive"]]',
        lambda: PADDED[["genome", "alive"]].evo.diversity().equals(PADDED.evo.diversity()),
    ),
    Refusal(
        lambda: TWICE.evo.best(),
        'Generation 0 occurs more than once ... evostats.combine(logs, dim="run")',
        lambda: combine([A, B], dim="run").evo.best().shape == (10, 4),
    ),
    Refusal(
        lambda: FLAT.evo.fixed_budget(20),
        'must be cumulative ... log.evaluations.cumsum("generation")',
        lambda: a_wins(
            FLAT.assign_coords(evaluations=FLAT.evaluations.cumsum("generation")), budget=20
        ),
    ),
    Refusal(lambda: FINALS.evo.kruskal(generation=1), "generation= needs the course of each run"),
    Refusal(
        lambda: IMPROVEMENTS.evo.kruskal(generation=1),
        "holds only improvements ... budget=N, or fixed_budget([...])",
        lambda: a_wins(IMPROVEMENTS, budget=20) and a_wins(IMPROVEMENTS.evo.fixed_budget([20])),
    ),
    Refusal(
        lambda: LOG.drop_vars("evaluations").evo.fixed_budget(6),
        "needs 'evaluations' ... evaluations=(log.generation + 1) * POPULATION_SIZE",
        lambda: a_wins(LOG.assign_coords(evaluations=(LOG.generation + 1) * 3).evo.fixed_budget(6)),
    ),
    Refusal(lambda: CURVES.evo.diversity(), "needs 'genome' ... Pass genome= to from_arrays"),
    Refusal(lambda: LOG.evo.kruskal("time"), "needs 'time' ... 'fitness' ... Pass one of those"),
    Refusal(
        lambda: ONE_RUN.evo.online(),
        "needs 'fitness' ... log.rename(YOUR_VARIABLE=\"fitness\")",
        lambda: ONE_RUN.rename(time="fitness").evo.online()[-1] == GRID.mean(),
    ),
    Refusal(
        lambda: EXTREMES.evo.summary(),
        "needs 'fitness' ... log.evo.with_sense(\"min\")",
        lambda: EXTREMES.evo.with_sense("min").evo.summary()["mean"] == 1.5,
    ),
    Refusal(
        lambda: LOG[["genome"]].evo.kruskal(),
        'only genomes ... log.evo.diversity() ... var="genome"',
        lambda: (
            LOG[["genome"]].evo.diversity().evo.kruskal().n.sum() == 10
            and LOG[["genome"]].evo.kruskal(var="genome").sizes["gene"] == 4
        ),
    ),
    Refusal(
        lambda: UNNAMED.evo.mannwhitney(),
        "say which variable to use with var= ... 'time', 'size'",
        lambda: UNNAMED.evo.mannwhitney(var="time").a12[1, 0] == 1,
    ),
    Refusal(
        lambda: TWO_FACTORS.evo.mannwhitney(),
        "Say what to compare with by= ... 'F', 'CR'",
        lambda: a_wins(TWO_FACTORS, by="CR"),
    ),
    Refusal(
        lambda: NEGATED.evo.mannwhitney(),
        'lower or higher fitness ... numbers have changed ... with_sense("max")',
        lambda: a_wins(NEGATED.evo.with_sense("max")),
    ),
    Refusal(
        lambda: UNNAMED.evo.compare("time"),
        'lower or higher time ... with_sense({"time": "min"})',
        lambda: UNNAMED.evo.with_sense({"time": "min"}).evo.compare("time").a12[1] == 0,
    ),
    Refusal(lambda: LOG.evo.with_sense(["min", "max"]), "Got 2 senses for 1 objective"),
    Refusal(
        lambda: INSTANCES.evo.with_sense("max"),
        "'optimum' of its own ... drop_vars(\"optimum\") first ... assign_coords(optimum=...)",
        lambda: a_wins(
            INSTANCES.drop_vars("optimum")
            .evo.with_sense("max")
            .assign_coords(optimum=-INSTANCES.optimum.variable)
        ),
    ),
)
def test_meaning(refusal):
    refusal.check()
