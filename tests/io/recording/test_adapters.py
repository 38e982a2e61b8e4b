import gc
import importlib
import operator
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from evostats.io.recording import Recorder
from evostats.io.recording.memory import Memory
from tests.io.recording.optimisers import (
    SIGNS,
    Sphere,
    deap_setup,
    niapy_task,
    optuna_study,
    pygad_ga,
    pymoo_problem,
    pymoo_run,
)


def check(rec, best, evaluations, sign=1):
    """The best and the cost are the optimiser's, and every genome has the fitness beside it."""
    log = rec.to_dataset().squeeze("run")
    assert log.fitness.attrs["sense"] == ("min" if sign == 1 else "max")
    assert sign * (sign * log.fitness).min() == best
    assert log.evaluations[-1] == evaluations
    again = sign * ((log.genome - 0.3) ** 2).sum("gene").where(log.fitness.notnull())
    np.testing.assert_allclose(again, log.fitness, rtol=1e-9, atol=1e-14)
    return log


@pytest.mark.parametrize("name", ["ga.GA", "de.DE", "pso.PSO", "nelder.NelderMead"])
def test_pymoo(name):
    sphere, rec = Sphere(), Recorder("min")
    options = {} if "nelder" in name else {"pop_size": 12}
    result = pymoo_run(pymoo_problem(sphere), f"soo.nonconvex.{name}", rec.run(), **options)
    log = check(rec, result.F[0], sphere.calls)
    assert log.sizes["generation"] == 6
    if name == "pso.PSO":  # personal bests never get worse, but particles do
        assert (log.fitness.diff("generation") > 0).any()


def test_pymoo_maximises_only_by_negation():
    sphere, rec = Sphere(), Recorder("max")
    with pytest.raises(ValueError, match="negated=True"):
        pymoo_run(pymoo_problem(Sphere()), "soo.nonconvex.ga.GA", rec.run(), pop_size=8)
    result = pymoo_run(pymoo_problem(sphere), "soo.nonconvex.ga.GA", rec.run(), True, pop_size=8)
    check(rec, -result.F[0], sphere.calls, -1)


def test_pymoo_never_counts_an_infeasible_point_as_best():
    functional = pytest.importorskip("pymoo.problems.functional")
    problem = functional.FunctionalProblem(
        3, lambda x: x[0], constr_ieq=[lambda x: 1 - x[0]], xl=-2, xu=2
    )
    rec = Recorder("min")
    result = pymoo_run(problem, "soo.nonconvex.ga.GA", rec.run(), pop_size=20)
    log = rec.to_dataset()
    assert log.unconstrained_fitness.min() < log.fitness.min() == result.F[0]
    assert ((log.violation > 0) == (log.genome.sel(gene=0) < 1)).all()


def test_pymoo_with_several_objectives():
    problem = pytest.importorskip("pymoo.problems").get_problem("zdt1", n_var=4)
    with pytest.raises(ValueError, match="one sense for each"):
        pymoo_run(problem, "moo.nsga2.NSGA2", Recorder("min").run(), pop_size=8)
    rec = Recorder(["min", "min"])
    result = pymoo_run(problem, "moo.nsga2.NSGA2", rec.run(), pop_size=8)
    np.testing.assert_array_equal(rec.to_dataset().fitness[0, -1], result.pop.get("F"))


def test_pymoo_with_mixed_variables():
    mixed = pytest.importorskip("pymoo.core.mixed")
    from pymoo.core.problem import ElementwiseProblem
    from pymoo.core.variable import Choice, Real
    from pymoo.optimize import minimize

    class Problem(ElementwiseProblem):
        def _evaluate(self, x, out):
            out["F"] = x["x"] + (x["shape"] == "round")

    problem = Problem(vars={"x": Real(bounds=(0, 1)), "shape": Choice(options=["round", "flat"])})
    rec = Recorder("min")
    callback = rec.run().pymoo()
    minimize(problem, mixed.MixedVariableGA(pop_size=6, callback=callback), ("n_gen", 3), seed=1)
    log = rec.to_dataset()
    assert (log.genome.sel(gene="x") + (log.params_shape == "round") == log.fitness).all()


@pytest.mark.parametrize("restarts", [0, 1])
@pytest.mark.parametrize("bounds", [None, [0.25, 2]])
def test_cma(bounds, restarts):
    cma = pytest.importorskip("cma")
    sphere, rec = Sphere(), Recorder("min")
    options = {"bounds": bounds, "maxiter": 12, "seed": 3, "verbose": -9, "verb_log": 0}
    _, es = cma.fmin2(sphere, [1] * 4, 0.5, options, restarts=restarts, callback=rec.run().cma())
    log = check(rec, sphere.lowest, sphere.calls)
    assert log.fitness.min() == es.all_best[0].f


@pytest.mark.parametrize("elitist", [False, True, "initial"])
def test_cma_with_an_initial_point_that_stays_the_best(elitist):
    cma = pytest.importorskip("cma")
    sphere, rec = Sphere(), Recorder("min")
    options = {"CMA_elitist": elitist, "maxiter": 5, "seed": 1, "verbose": -9}
    cma.fmin2(sphere, [0.3] * 3, 1, options, eval_initial_x=True, callback=rec.run().cma())
    check(rec, 0, sphere.calls)


def test_cma_counts_on_over_the_users_own_restarts():
    cma = pytest.importorskip("cma")
    sphere, rec = Sphere(), Recorder("min")
    run = rec.run()
    for size in (4, 40):
        options = {"popsize": size, "maxiter": 2, "verbose": -9}
        cma.fmin2(sphere, [1] * 3, 1, options, restarts=1, callback=run.cma())
    check(rec, sphere.lowest, sphere.calls)


def test_cma_with_constraints_records_its_best_feasible_point():
    cma = pytest.importorskip("cma")
    rec, options = Recorder("min"), {"maxiter": 15, "seed": 1, "verbose": -9}
    _, es = cma.fmin2(
        Sphere(), [0] * 3, 1, options, constraints=lambda x: [1 - x[0]], callback=rec.run().cma()
    )
    assert rec.to_dataset().fitness.min() == es.best_feasible.f >= 0.7**2


@pytest.mark.parametrize(("name", "costs"), [("ga.GA", [10, 20, 30]), ("nelder.NelderMead", None)])
def test_pymoo_ask_and_tell_with_the_users_evaluator(name, costs):
    problem, rec = pymoo_problem(Sphere()), Recorder("min")
    from pymoo.core.evaluator import Evaluator

    module, _, name = f"pymoo.algorithms.soo.nonconvex.{name}".rpartition(".")
    algorithm = getattr(importlib.import_module(module), name)(**{"pop_size": 10} if costs else {})
    algorithm.setup(problem, termination=("n_gen", 3), seed=1, callback=rec.run().pymoo())
    while algorithm.has_next():
        algorithm.tell(infills=Evaluator().eval(problem, algorithm.ask()))
    log = rec.to_dataset()
    assert log.sizes["generation"] == 3
    assert (log.evaluations[0].values.tolist() if "evaluations" in log else None) == costs


def test_pymoo_counts_on_over_a_restart():
    sphere, rec = Sphere(), Recorder("min")
    run = rec.run()
    for _ in range(2):
        pymoo_run(pymoo_problem(sphere), "soo.nonconvex.ga.GA", run, pop_size=5)
    check(rec, sphere.lowest, sphere.calls)


def test_a_failure_to_record_does_not_end_the_optimisers_run(monkeypatch):
    sphere, rec, append = Sphere(), Recorder("min"), Memory.append

    def until_the_disk_is_full(sink, rows):
        if sphere.calls > 10:
            raise OSError("No space left")
        append(sink, rows)

    monkeypatch.setattr(Memory, "append", until_the_disk_is_full)
    with rec.run() as run, pytest.warns(UserWarning, match="no longer recorded.*No space left"):
        pymoo_run(pymoo_problem(sphere), "soo.nonconvex.ga.GA", run, pop_size=5)
    log = rec.to_dataset()
    assert [sphere.calls, log.evaluations.max(), log.finished] == [30, 10, False]


def test_mistakes_in_setting_up_an_adapter_are_refused():
    run = Recorder("min").run()
    with pytest.raises(ValueError, match="toolbox by name"):
        run.deap(deap_setup((-1.0,), len)[1])
    with pytest.raises(ValueError, match="leave out negated=True"):
        run.adapter("min", negated=True)
    run_niapy(run)
    with pytest.raises(ValueError, match="has recorded its run"):
        run_niapy(run)


def test_cma_in_an_own_loop_can_still_be_checkpointed():
    cma = pytest.importorskip("cma")
    sphere, rec = Sphere(), Recorder("max")
    callback = rec.run().cma(negated=True)
    strategy = cma.CMAEvolutionStrategy([1] * 3, 0.5, {"seed": 1, "verbose": -9})
    for _ in range(5):
        points = strategy.ask()
        strategy.tell(points, list(map(sphere, points)))
        callback(strategy)
    check(rec, -strategy.result.fbest, sphere.calls, -1)
    assert strategy.pickle_dumps()


@pytest.mark.parametrize("polish", [False, True])
@pytest.mark.parametrize("updating", ["immediate", "deferred"])
def test_scipy(polish, updating):
    from scipy.optimize import differential_evolution

    sphere, rec = Sphere(), Recorder("min")
    callback = rec.run().scipy()
    options = {"maxiter": 6, "popsize": 4, "polish": polish, "updating": updating, "rng": 1}
    result = differential_evolution(sphere, [(-2, 2)] * 3, callback=callback, **options)
    callback.finish(result)
    log = check(rec, result.fun, sphere.calls)
    assert (log.sizes["generation"], log.sizes["individual"]) == (6, 12 + polish)


@pytest.mark.parametrize("sense", SIGNS)
def test_pygad(sense):
    sphere, rec = Sphere(), Recorder(sense)
    ga = pygad_ga(lambda x: -sphere(x), rec.run().pygad(negated=sense == "min"))
    ga.run()
    ga.run()
    best = ga.best_solution(ga.last_generation_fitness)[1]
    log = check(rec, -SIGNS[sense] * best, sphere.calls, SIGNS[sense])
    assert log.sizes["generation"] == 11
    np.testing.assert_array_equal(log.genome[0], ga.initial_population)


@pytest.mark.parametrize("sense", SIGNS)
@pytest.mark.parametrize(
    "name", ["ParticleSwarmAlgorithm", "DifferentialEvolution", "GreyWolfOptimizer", "BatAlgorithm"]
)
def test_niapy(name, sense):
    sphere, rec = Sphere(), Recorder(sense)
    task = niapy_task(sphere, sense)
    kind = getattr(importlib.import_module("niapy.algorithms.basic"), name)
    _, best = kind(population_size=10, seed=1, callbacks=[rec.run().niapy(task)]).run(task)
    log = check(rec, best, 95, SIGNS[sense])
    assert log.evaluations[0] == 10
    assert not np.isinf(log.fitness).any()


def test_niapy_without_its_task_takes_the_recorders_sense():
    task, rec = niapy_task(Sphere(), "max"), Recorder("max")
    from niapy.algorithms.basic import ParticleSwarmAlgorithm

    _, best = ParticleSwarmAlgorithm(10, seed=1, callbacks=[rec.run().niapy()]).run(task)
    assert rec.to_dataset().fitness.max() == best
    with pytest.raises(ValueError, match="sense is max"):
        Recorder("min").run().niapy(task)


@pytest.mark.parametrize("sense", SIGNS)
@pytest.mark.parametrize("name", ["eaSimple", "eaMuCommaLambda"])
def test_deap(name, sense):
    sphere, rec, sign = Sphere(), Recorder(sense), SIGNS[sense]
    population, toolbox = deap_setup((-2.0 * sign,), lambda x: (sign * sphere(x),))
    from deap import algorithms, tools

    stats, fame = tools.Statistics(lambda member: member.fitness.values), tools.HallOfFame(1)
    stats.register("avg", np.mean)
    sizes = () if name == "eaSimple" else (4, 30)
    recorded = rec.run().deap(stats, toolbox=toolbox)
    _, logbook = getattr(algorithms, name)(
        population, toolbox, *sizes, 0.5, 0.3, 8, recorded, fame, verbose=False
    )
    log = check(rec, fame[0].fitness.values[0], sphere.calls, sign)
    np.testing.assert_array_equal(log.evaluations, np.cumsum(logbook.select("nevals")))
    assert logbook[0]["avg"] == pytest.approx(log.fitness[0].mean())


def test_deap_with_several_objectives_a_pool_and_a_shared_toolbox():
    population, toolbox = deap_setup((-1.0, 1.0), lambda x: (x[0], x[1]))
    from deap import algorithms, tools

    toolbox.register("select", tools.selNSGA2)
    rec, costs = Recorder(["min", "max"]), []
    with ThreadPoolExecutor(2) as pool:
        toolbox.register("map", pool.map)
        for _ in range(2):
            stats = rec.run().deap(toolbox=toolbox)
            members = [toolbox.clone(member) for member in population]
            last, logbook = algorithms.eaMuPlusLambda(
                members, toolbox, 12, 12, 0.5, 0.3, 3, stats, verbose=False
            )
            costs.append(sum(logbook.select("nevals")))
    log = rec.to_dataset().isel(generation=-1)
    np.testing.assert_array_equal(log.fitness[1], [member.fitness.values for member in last])
    assert log.evaluations.values.tolist() == costs
    with pytest.raises(ValueError, match="sense is min, max"):
        Recorder(["min", "min"]).run().deap().compile(last)


def test_deap_keeps_the_size_of_trees():
    population, _ = deap_setup((-1.0,), len)
    from deap import gp

    primitives = gp.PrimitiveSet("main", 1)
    primitives.addPrimitive(operator.add, 2)
    trees = [gp.PrimitiveTree(gp.genFull(primitives, depth, depth)) for depth in (1, 2)]
    for tree, member in zip(trees, population, strict=False):
        tree.fitness = member.fitness
        tree.fitness.values = (1.0,)
    rec = Recorder("min")
    rec.run().deap().compile(trees, evaluations=2)
    assert rec.to_dataset()["size"].values.tolist() == [[[3, 7]]]


@pytest.mark.parametrize("sense", SIGNS)
def test_optuna_with_failed_pruned_and_earlier_trials(sense):
    study, rec, sign = optuna_study("RandomSampler", sense), Recorder(sense), SIGNS[sense]
    import optuna

    def objective(trial):
        point = [trial.suggest_float(name, -2, 2) for name in "xy"]
        if trial.number == 4:
            trial.report(-sign * 99, 0)
            raise optuna.TrialPruned
        return sign * Sphere()(point) / (trial.number != 5)

    study.optimize(objective, 3)
    study.optimize(objective, 9, callbacks=[rec.run().optuna()], catch=ZeroDivisionError)
    log = check(rec, study.best_value, 12, sign).squeeze()
    assert log.state.values[3:7].tolist() == ["COMPLETE", "PRUNED", "FAIL", "COMPLETE"]
    assert log.gene.values.tolist() == ["x", "y"]


def test_optuna_nsga_has_generations_and_conditional_parameters(tmp_path):
    study = optuna_study("NSGAIISampler", "min", "max", population_size=5)
    rec = Recorder(["min", "max"], tmp_path)

    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        deep = trial.suggest_categorical("model", [None, "deep"])
        return x, trial.suggest_int("layers", 2, 9) if deep else 0

    study.optimize(objective, 15, callbacks=[rec.run().optuna()])
    log = rec.to_dataset().squeeze("run")
    values = np.reshape([trial.values for trial in study.trials], (3, 5, 2))
    np.testing.assert_array_equal(log.fitness, values)
    np.testing.assert_array_equal(log.genome.sel(gene="layers").fillna(0), values[..., 1])
    assert ((log.params_model == "deep") == (values[..., 1] > 0)).all()
    assert log.evaluations.values.tolist() == [5, 10, 15]


def test_optuna_with_threads_and_constraints():
    study, rec = optuna_study("RandomSampler", "min"), Recorder("min")

    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        trial.set_constraint("floor", 0.3 - x)
        return x

    study.optimize(objective, 40, n_jobs=3, callbacks=[rec.run().optuna()])
    log = rec.to_dataset().squeeze()
    assert sorted(log.trial.values) == list(range(40))
    assert log.fitness.min() == study.best_value


def run_pymoo(run):
    return pymoo_run(pymoo_problem(Sphere()), "soo.nonconvex.ga.GA", run, pop_size=5).algorithm


def run_cma(run):
    options = {"maxiter": 2, "verbose": -9, "verb_log": 0}
    return pytest.importorskip("cma").fmin2(Sphere(), [1, 1], 1, options, callback=run.cma())[1]


def run_pygad(run):
    ga = pygad_ga(Sphere(), run.pygad(negated=True))
    ga.run()
    return ga


def run_niapy(run):
    task = niapy_task(Sphere(), "min")
    from niapy.algorithms.basic import BatAlgorithm

    algorithm = BatAlgorithm(10, callbacks=[run.niapy(task)])
    algorithm.run(task)
    return algorithm


def run_deap(run):
    population, toolbox = deap_setup((-1.0,), lambda x: (x[0],))
    from deap.algorithms import eaSimple

    eaSimple(population, toolbox, 0.5, 0.5, 2, run.deap(toolbox=toolbox), verbose=False)
    return population[0]


def run_optuna(run):
    study = optuna_study("RandomSampler", "min")
    study.optimize(lambda trial: 1.0, 2, callbacks=[run.optuna()])
    return study


def run_scipy(run):
    from scipy.optimize import differential_evolution

    sphere = Sphere()
    differential_evolution(sphere, [(0, 1)], maxiter=2, callback=run.scipy())
    return sphere


@pytest.mark.parametrize(
    "optimise", [run_pymoo, run_cma, run_pygad, run_niapy, run_deap, run_optuna, run_scipy]
)
def test_the_optimiser_is_not_kept_alive(optimise):
    rec = Recorder("min")
    run = rec.run()
    optimiser = weakref.ref(optimise(run))
    gc.collect()
    # pycma itself holds on to its latest strategy and logger.
    optimise(Recorder("min").run())
    gc.collect()
    assert optimiser() is None
    assert rec.to_dataset().fitness.count() > 0
