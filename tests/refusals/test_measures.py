import numpy as np
import xarray as xr

from evostats import combine, from_arrays
from tests.refusals.cases import CURVES, FINALS, FRONT, LOG, A, Refusal, a_wins, each

PER_RUN = CURVES.drop_vars("evaluations").assign_coords(evaluations=("run", [40] * 5))
B_UNCOUNTED = CURVES.assign_coords(
    evaluations=CURVES.evaluations.where(CURVES.algorithm == "A").variable
)
BUDGETS = xr.DataArray([[10, 20], [30, 40]], dims=["run", "budget"])
TWO_RUNS = A.isel(run=[0, 1])
DOUBLED = A.assign_coords(optimum=0.5).assign(fitness=A.fitness * 2)
SCALED = FINALS.assign_coords(optimum=0.5).assign(fitness=FINALS.fitness * 2)
BELOW_0 = FINALS.assign(fitness=FINALS.fitness - 9).evo.with_sense("min")
SOME_OPTIMA = FINALS.assign_coords(optimum=("run", [0, 0.1, np.nan, 0.3, 0.4]))


@each(
    Refusal(lambda: LOG.evo.fixed_budget(0), "A budget is a number of evaluations above 0"),
    Refusal(lambda: LOG.evo.fixed_budget("all"), "Each budget must be a number, but got 'all'"),
    Refusal(lambda: LOG.evo.ert([1, np.nan]), "Each target must be a number"),
    Refusal(lambda: PER_RUN.evo.fixed_budget(20), "'evaluations' for each generation, not only"),
    Refusal(
        lambda: B_UNCOUNTED.evo.fixed_budget(20),
        "values but no 'evaluations' ... .drop_sel",
        lambda: B_UNCOUNTED.drop_sel(algorithm="B").evo.fixed_budget(20).min() == 3,
    ),
    Refusal(
        lambda: TWO_RUNS.evo.fixed_budget(BUDGETS),
        "need a coordinate 'budget' to name them",
        lambda: (
            TWO_RUNS.evo.fixed_budget(BUDGETS.assign_coords(budget=[1, 2])).sel(run=0, budget=2)
            == 3
        ),
    ),
    Refusal(lambda: LOG.evo.ecdf([2], budget=np.inf), "a finite number of evaluations above 1"),
    Refusal(
        lambda: A.evo.ecdf(),
        "ecdf without targets needs 'optimum' ... log.assign_coords(optimum=0.0)",
        lambda: A.assign_coords(optimum=0.0).evo.ecdf().ecdf.max() > 0,
    ),
    Refusal(
        lambda: DOUBLED.evo.ecdf(),
        "numbers have changed ... call with_sense, and then ... assign_coords(optimum=...)",
        lambda: DOUBLED.evo.with_sense("min").assign_coords(optimum=1.0).evo.ecdf().ecdf.max() > 0,
    ),
    Refusal(
        lambda: SCALED.evo.mannwhitney(precision=0.1),
        "precision measures from the optimum ... call with_sense, and then ... assign_coords",
        lambda: a_wins(SCALED.evo.with_sense("min").assign_coords(optimum=1.0), precision=0.1),
    ),
    Refusal(
        lambda: BELOW_0.evo.mannwhitney(precision=0.1),
        "precision measures from the optimum ... assign_coords(optimum=0.0)",
        lambda: a_wins(BELOW_0.assign_coords(optimum=-9.0), precision=0.1),
    ),
    Refusal(
        lambda: SOME_OPTIMA.evo.mannwhitney(),
        'some runs have none ... drop_vars("optimum")',
        lambda: a_wins(SOME_OPTIMA.drop_vars("optimum")),
    ),
)
def test_budgets_and_optima(refusal):
    refusal.check()


SIZED = LOG.assign(size=(("algorithm", "run", "generation"), CURVES.fitness.values))
MEANS = CURVES.assign(mean_fitness=(CURVES.fitness.dims, CURVES.fitness.values + 1))
HALF_CHANGED = MEANS.assign(fitness=MEANS.fitness * 2)
NAMED = FINALS.assign(host=("run", list("vwxyz")))


@each(
    Refusal(lambda: NAMED.evo.summary("host"), "needs numbers, but 'host' holds"),
    Refusal(lambda: LOG.isel(run=[]).evo.best(), "got an empty log ... 'run': 0"),
    Refusal(
        lambda: SIZED.evo.mannwhitney("size", score="champion"),
        "needs one 'size' for each fitness value ... Leave out score=, or pass score=\"mean\"",
        lambda: (
            SIZED.evo.mannwhitney("size").a12.sel(a="B", b="A") == 1
            and SIZED.evo.mannwhitney("size", score="mean").a12.sel(a="B", b="A") == 1
        ),
    ),
    Refusal(
        lambda: HALF_CHANGED.evo.mannwhitney(score="mean"),
        "changed only one of the two ... var='mean_fitness'",
        lambda: HALF_CHANGED.evo.summary(var="mean_fitness")["min"].min() == 2,
    ),
    Refusal(lambda: CURVES.evo.summary(over="individual"), "cannot run over ... as over="),
    Refusal(
        lambda: A.evo.summary(score="best"),
        'score applies to a summary of runs. Add over="run"',
        lambda: (A.evo.summary(score="best", over="run")["min"] == [4, 3, 2, 1]).all(),
    ),
)
def test_scores(refusal):
    refusal.check()


NO_SENSES = xr.Dataset({"fitness": (FRONT.fitness.dims, FRONT.fitness.values)})
FRONTS = combine({"f1": FRONT, "f2": FRONT}, "problem")


@each(
    Refusal(
        lambda: FRONT.evo.best(),
        "single objective ... hypervolume(reference) or igd_plus(front) ... .isel(objective=0)",
        lambda: (
            (FRONT.evo.hypervolume([3, 3]).evo.best() == 3).all()
            and (FRONT.evo.igd_plus([[1, 1]]).evo.best() == 1).all()
            and (FRONT.isel(objective=0).evo.best() == 1).all()
        ),
    ),
    Refusal(lambda: A.evo.hypervolume([9]), "needs several objectives ... Use best()"),
    Refusal(
        lambda: NO_SENSES.evo.hypervolume([3, 3]),
        'in each objective ... with_sense("min") for all',
        lambda: (NO_SENSES.evo.with_sense("min").evo.hypervolume([3, 3]) == 3).all(),
    ),
    Refusal(lambda: FRONTS.evo.hypervolume({"f1": [3, 3]}), "no reference for the problem 'f2'"),
    Refusal(lambda: FRONT.evo.hypervolume([3]), "a point of 2 finite numbers ... shape (1,)"),
    Refusal(lambda: FRONT.evo.igd_plus([1, 1]), "rows of 2 finite numbers ... shape (2,)"),
)
def test_objectives(refusal):
    refusal.check()


ONES = from_arrays([[[1, 2]]], [[[[1, 1], [1, 1]]]], sense="min")
AS_REAL = ONES.assign(genome=ONES.genome.assign_attrs(kind="real"))
TOURS = from_arrays([[[1, 2]]], [[[[0, 1, 2, 3], [0, 2, 1, 3]]]], sense="min", kind="tour")


@each(
    Refusal(lambda: A.evo.alleles(95), "threshold is a share above 0 and up to 1 ... got 95"),
    Refusal(lambda: A.evo.dominance_time(0), "level is a share above 0 and up to 1"),
    Refusal(lambda: A.evo.hamming_ball(-1, [0] * 4), "radius must be 0 or more, got -1"),
    Refusal(lambda: A.evo.census(top=0), "top must be 1 or more, got 0"),
    Refusal(lambda: CURVES.evo.census("fitness"), "counts individuals, but 'fitness' has only"),
    Refusal(
        lambda: ONES.rename(gene="locus").evo.diversity(),
        "has no dimension 'gene' ... rename the dimension",
    ),
    Refusal(lambda: A.isel(individual=0).evo.diversity(), "has no dimension 'individual'"),
    Refusal(
        lambda: AS_REAL.evo.alleles(),
        'this one is real ... log.genome.attrs["kind"] = "integer"',
        lambda: (
            AS_REAL.assign(genome=AS_REAL.genome.assign_attrs(kind="integer")).evo.alleles().lost
            == 2
        ).all(),
    ),
    Refusal(
        lambda: ONES.evo.distance(),
        "pass target=[...], or give the log a 'target_genome'",
        lambda: (
            (ONES.evo.distance(target=[0, 1]) == 1).all()
            and (ONES.assign(target_genome=("gene", [0, 1])).evo.distance() == 1).all()
        ),
    ),
    Refusal(
        lambda: ONES.evo.distance([[0, 1]]),
        "must be a DataArray, with named dimensions",
        lambda: (ONES.evo.distance(xr.DataArray([[0, 1]], dims=["run", "gene"])) == 1).all(),
    ),
    Refusal(lambda: ONES.evo.distance([0, 1, 1]), "The target has 3 genes, and the genome 2"),
    Refusal(lambda: ONES.evo.distance("ab"), "The target must hold numbers"),
    Refusal(
        lambda: ONES.evo.distance([4, 5]),
        'genome is binary ... log.genome.attrs["kind"] = "real"',
        lambda: (AS_REAL.evo.distance([4, 5]) == 5).all(),
    ),
    Refusal(lambda: TOURS.evo.distance([1, 2, 3, 4]), "a city that the target does not"),
    Refusal(
        lambda: (-A.evo.distance([0] * 4)).evo.drift(),
        "needs distances, but arithmetic has changed 'distance'",
    ),
)
def test_genomes(refusal):
    refusal.check()
