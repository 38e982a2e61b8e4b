"""Each format on files that its library writes here, or that are written out below."""

import json

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import evostats
from tests.io.recording.optimisers import Sphere, deap_setup, optuna_study

NAN = np.nan


def ioh(maximise, best, rows):
    runs = [{"instance": 4, "evals": 50, "best": {"evals": 9, "y": best, "x": [0, 0]}}]
    index = {"function_id": 7, "function_name": "Own", "maximization": maximise}
    index |= {
        "algorithm": {"name": "A B"},
        "scenarios": [{"dimension": 2, "path": "d/f.dat", "runs": runs}],
    }
    return {"IOHprofiler_f7_Own.json": json.dumps(index), "d/f.dat": "evaluations raw_y\n" + rows}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_ioh_run_ends_at_its_last_evaluation_with_its_best(read, newline):
    log = read(ioh(False, 2, "1 8\n9 2\n50 6\n"), newline)
    assert log.fitness.values.ravel().tolist() == [8, 2, 2]
    assert log.finished.item()
    assert [log.algorithm.item(), log.problem.item(), log.instance.item()] == [
        "A B",
        "f7_Own_D2",
        4,
    ]


def test_a_maximised_ioh_run_and_a_contradicting_sense(read):
    log = read(ioh(True, 12, "1 8\n9 12\n"))
    assert [log.fitness.sense, log.evaluations.max(), log.evo.fixed_target(10).item()] == [
        "max",
        50,
        9,
    ]
    with pytest.raises(ValueError, match="sense of fitness is 'max'"):
        read({}, sense="min")


def coco(header, rows, listed="1:10101|5.0e+000"):
    settings = "funcId = 3, DIM = 40, Precision = 1.000e-008, algId = 'A'"
    return {"f3.info": f"{settings}\n% note\ndata\\f3.dat, {listed}", "data/f3.dat": header + rows}


OLD = "% function evaluation | noise-free fitness - Fopt (1e+0) | best noise-free fitness - Fopt\n"
NEW = "% f evaluations | g evaluations | best noise-free fitness - Fopt (1e+0)\n"


@pytest.mark.parametrize(("header", "second"), [(OLD, "+5.0e+000"), (NEW, "0")])
def test_a_coco_run_lasts_as_long_as_its_index_says(read, header, second):
    log = read(coco(header, f"1 {second} +5.0e+000 6 6\n"))
    assert log.evaluations.values.ravel().tolist() == [1, 10101]
    assert log.evo.ert([5, 1]).ert.values.ravel().tolist() == [1, np.inf]


def test_a_coco_block_that_was_cut_off_is_announced(read):
    rows = "1 0 +9.0e+00 9 9\n7 0 +5.0e+00 5 5\n" + NEW + "1 0 +8.0e+00 8 8\n4 0"
    with (
        pytest.warns(UserWarning, match="cut off"),
        pytest.warns(UserWarning, match="did not finish"),
    ):
        log = read(coco(NEW, rows))
    assert log.fitness.min("generation").values.ravel().tolist() == [5, 8]
    assert log.finished.values.ravel().tolist() == [True, False]


def test_ecj_jobs_come_in_order_and_one_may_die_early(read):
    files = {
        "job.10.out.stat": "0 1.0 3.0 3.0\n",
        "job.2.out.stat": "0 2.0 4.0 4.0\n1 2.5 3.5 4.0\n2 3 6 6\n",
    }
    log = read(files)
    assert log.job.values.tolist() == [2, 10]
    assert log.fitness.sense == "max"
    assert_array_equal(log.fitness, [[4, 3.5, 6], [3, NAN, NAN]])
    assert_array_equal(log.mean_fitness[0], [2, 2.5, 3])


@pytest.mark.parametrize("separator", [" ", "\t", ","])
@pytest.mark.parametrize("transposed", [False, True])
def test_cec_2017_matrices(read, separator, transposed):
    errors = np.sort(np.random.default_rng(0).random((14, 51)), axis=0)[::-1]
    text = "\n".join(separator.join(map(str, row)) for row in (errors.T if transposed else errors))
    log = read({"L-SHADE_cnEpSin_3_10.txt": text}).squeeze()
    assert [log.algorithm, log.problem, log.max_evaluations] == [
        "L-SHADE_cnEpSin",
        "f3_D10",
        100_000,
    ]
    assert_array_equal(log.fitness, errors.T)
    assert log.finished.all()
    assert log.evaluations[0, :5].values.tolist() == [1000, 2000, 3000, 5000, 10_000]


def test_jmetal_metrics_have_their_own_senses(read):
    rows = [
        f"NSGAII,ZDT1,{name},{run},{run + x}"
        for run in (0, 1)
        for name, x in (("HV", 0.5), ("IGD+", 0.25))
    ]
    header = "Algorithm,Problem,IndicatorName,ExecutionId,IndicatorValue"
    log = read({"QualityIndicatorSummary.csv": "\n".join([header, *rows])})
    assert [log["HV"].sense, log["IGD+"].sense] == ["max", "min"]
    assert log["IGD+"].values.ravel().tolist() == [0.25, 1.25]
    with pytest.raises(ValueError, match="twice"):
        read({"QualityIndicatorSummary.csv": "\n".join([header, *rows, rows[0]])})


def test_nevergrad_pools_neither_budgets_nor_problems(read):
    rows = [
        f"{loss},{b},{b},CMA,sphere,{d}"
        for loss, b, d in [(1, 10, 2), (2, 10, 2), (3, 99, 2), (4, 10, 5)]
    ]
    log = read(
        {"xp.csv": "\n".join(["loss,elapsed_budget,budget,optimizer_name,name,dimension", *rows])}
    )
    assert_array_equal(log.fitness[0], [[[1, 2], [3, NAN]], [[4, NAN], [NAN, NAN]]])


def test_a_nevergrad_run_with_an_error_did_not_finish(read):
    rows = "1,9,9,CMA,\n2,4,9,CMA,ValueError\n"
    log = read({"xp.csv": "loss,elapsed_budget,budget,optimizer_name,error\n" + rows})
    assert log.finished.values.ravel().tolist() == [True, False]


def test_optunas_own_table(tmp_path):
    import optuna

    def objective(trial):
        x = trial.suggest_float("x", -1, 1)
        if trial.number == 2:
            trial.report(-9, 0)
            raise optuna.TrialPruned
        return x * x

    study = optuna_study("RandomSampler", "min")
    study.optimize(objective, 6)
    study.trials_dataframe().to_csv(tmp_path / "trials.csv")
    log = evostats.read(tmp_path / "trials.csv", sense="min")
    assert [log.fitness.count(), log.evaluations.max()] == [5, 6]
    assert log.fitness.min() == study.best_value


def test_pycmas_own_folder(tmp_path):
    import cma

    options = {
        "verb_filenameprefix": f"{tmp_path}/outcmaes/",
        "seed": 1,
        "maxiter": 25,
        "verb_disp": 0,
    }
    strategy = cma.CMAEvolutionStrategy([1.0] * 3, 0.5, options)
    while not strategy.stop():
        points = strategy.ask()
        strategy.tell(points, list(map(Sphere(), points)))
        strategy.logger.add(modulo=1)
    log = evostats.read(tmp_path)
    assert [log.sizes["generation"], log.evaluations.max()] == [25, strategy.countevals]
    assert log.fitness.min() == pytest.approx(strategy.result.fbest, rel=1e-12)
    assert_allclose(log.genome[0, log.fitness[0].argmin("generation")], strategy.result.xbest)


@pytest.mark.parametrize("chapters", [False, True])
def test_a_deap_logbook_and_its_text_amid_other_output(read, chapters):
    from deap import algorithms, tools

    stats = tools.Statistics(lambda member: member.fitness.values)
    stats = tools.MultiStatistics(fitness=stats, size=tools.Statistics(len)) if chapters else stats
    for name, function in (("avg", np.mean), ("min", np.min), ("max", np.max)):
        stats.register(name, function)
    sphere = Sphere()
    population, toolbox = deap_setup((-1.0,), lambda x: (sphere(x),))
    books = [
        algorithms.eaSimple(population, toolbox, 0.5, 0.3, n, stats, verbose=False)[1]
        for n in (5, 3)
    ]
    log = evostats.from_logbook(books, sense="min")
    assert log.evaluations.max("generation").sum() == sphere.calls
    assert log.fitness.min() == sphere.lowest
    printed = read(
        {"job.log": f"Starting on node 7\n{books[0]}\nBest: 3 of 4\n{books[1]}\nDone\n"},
        sense="min",
    )
    xr.testing.assert_allclose(
        printed[["fitness", "mean_fitness"]], log[["fitness", "mean_fitness"]], rtol=1e-5
    )


def legacy(settings, listed="1:9|2", rows="1 8 8\n9 2 2\n"):
    header = '"function evaluation" "current f(x)" "best-so-far f(x)"\n'
    return {
        "IOHprofiler_f1.info": f"funcId = 1, DIM = 2, algId = 'A', {settings}\n%\nf.dat, {listed}",
        "f.dat": header + rows.replace("|", header),
    }


@pytest.mark.parametrize("key", ["maximization", "Maximization", "MAXIMIZATION"])
@pytest.mark.parametrize(("flag", "sense"), [("T", "max"), ("False", "min"), ("true", "max")])
def test_maximization_counts_in_any_letter_case(read, tmp_path, key, flag, sense):
    assert read(legacy(f"{key} = '{flag}'", rows="1 2 2\n")).fitness.sense == sense
    files = ioh(flag, 2, "9 2\n")
    files = {name: text.replace("maximization", key) for name, text in files.items()}
    assert read(files).fitness.sense == sense


def test_an_ioh_index_that_another_program_saved_again(read):
    index, data = ioh(False, None, "1 8\n9 2\n").values()
    index = index.replace('"dimension": 2', '"dimension": 2.0')
    log = read({"IOHprofiler_f7_Own.JSON": index, "d/f.dat": data})
    assert [log.problem.item(), log.fitness.min()] == ["f7_Own_D2", 2]


def test_a_best_point_that_only_the_ioh_index_has(read):
    log = read(ioh(False, 2, "5 8\n10 6\n")).squeeze()
    assert [*log.evaluations, *log.fitness] == [5, 9, 10, 50, 8, 2, 2, 2]


def test_a_table_that_is_only_named_like_a_cec_matrix(read):
    rows = "".join(f"{gen},{20 - gen}\n" for gen in range(14))
    log = read({"DE_1_10.csv": "generation,best\n" + rows}, sense="min")
    assert log.fitness.values.ravel().tolist() == list(range(20, 6, -1))


def test_legacy_bbob_has_its_precision_and_finds_an_unlisted_run(read):
    with pytest.warns(UserWarning, match="Run 1 of 2"):
        log = read(legacy("suite = 'BBOB'", "7:9|2", "4 6 6\n|1 8 8\n9 2 2\n"))
    assert [log.fitness.precision, log.optimum] == [1e-8, 0]
    assert_array_equal(log.instance, [NAN, 7])


def test_coco_without_its_index(read, tmp_path):
    rows = OLD + "1 4 4 14 14\n7 0.5 0.5 10.5 10.5\n" + OLD + "1 3 3 13 13\n9 0.25 0.25 9 9\n"
    files = {
        "B/data_f1/exp_f1_DIM2.dat": rows,
        "B/data_f1/exp_f1_DIM2.tdat": rows + "20 1 0.25 9 9\n",
    }
    files |= {f"A/{name}": text for name, text in coco(NEW, "1 0 5 6 6\n").items()}
    with pytest.warns(UserWarning, match="No .info index"):
        log = read(files)
    bare = log.sel(algorithm="B", problem="f1_D2")
    assert bare.fitness.min("generation").values.tolist() == [0.5, 0.25]
    assert bare.evaluations.max("generation").values.tolist() == [7, 20]
    assert bare.finished.isnull().all()
    assert log.fitness.sel(algorithm="A").min() == 5


def test_a_coco_data_file_finds_the_index_above_it(read, tmp_path):
    name = "data_f3/exp_f3_DIM40.dat"
    index, data = coco(NEW, "1 0 5 6 6\n").values()
    read({"f3.info": index.replace("data\\f3.dat", name), name: data})
    log = evostats.read(tmp_path / name)
    assert [log.algorithm.item(), log.evaluations.max()] == ["A", 10101]


ECJ_HEADER = "generation time meanFitness bestOfGenFitness bestSoFarFitness\n"


@pytest.mark.parametrize(
    "text",
    [
        ECJ_HEADER + "0 5 7 1.0 3.0 3.0\n1 5 7 2.0 4.0 4.0\n",
        (ECJ_HEADER + "0 5 7 1.0 3.0 3.0\n1 5 7 2.0 4.0 4.0\n").replace(" ", ","),
        "0[ 2.5 ] [ 9.5 4.0 ]  9 9 3.0 3.0 1.0 3.0 3.0\n1[ 2 ] [ 8 4 ]  8 9 5.0 5.0 2.0 4.0 4.0\n",
    ],
)
def test_ecj_with_a_header_or_kozas_brackets(read, text):
    log = read({"out.stat": text})
    assert [*log.fitness[0], *log.mean_fitness[0]] == [3, 4, 1, 2]
    assert "finished" not in log.coords


def test_an_ecj_job_that_ends_within_a_line_was_killed(read):
    with pytest.warns(UserWarning, match="cut off"):
        assert not read({"out.stat": "0 1.0 3.0 3.0\n1"}).finished.item()


def cec(errors, runs):
    return "\n".join(" ".join([str(error)] * runs) for error in errors)


@pytest.mark.parametrize("final", [12.5, 100.0, 0.0])
@pytest.mark.parametrize(
    ("rows", "runs", "first"), [(17, 51, [10, 100, 1000, 2000]), (1001, 25, [100, 200, 300, 400])]
)
def test_cec_2015_and_2024_end_in_an_error(read, rows, runs, first, final):
    errors = final + np.arange(rows)[::-1]
    log = read({"DE_1_10.txt": cec(errors, runs)}).squeeze().isel(run=0)
    assert [*log.evaluations[:4], log.evaluations[-1]] == [*first, 100_000]
    assert_array_equal(log.fitness, errors[-1000:])
    assert log.get("initial_fitness") == (errors[0] if rows == 1001 else None)


@pytest.mark.parametrize(("final", "count"), [(100.0, 200_000), (5e6, 200_000), (0.0, 150_000)])
def test_cec_2022_ends_in_a_count(read, final, count):
    log = read({"DE_1_10.txt": cec([*(final + np.arange(16)[::-1]), count], 30)}).squeeze()
    assert [log.evaluations[0, 0], log.evaluations[0, -1], log.fitness[0, -1]] == [
        200,
        count,
        final,
    ]


@pytest.mark.parametrize("final", [5.0, 1e9])
def test_a_count_just_past_the_budget_costs_no_checkpoint(read, final):
    errors = (final + np.arange(16)[::-1]).tolist()
    log = read(
        {"A_1_10.txt": cec([*errors, 200_000], 30), "B_1_10.txt": cec([*errors, 200_010], 30)}
    )
    assert (log.evo.compare()["median"] == final).all()


def test_runs_that_are_solved_at_exactly_the_threshold_tie(read):
    errors = np.arange(15, 0, -1).tolist()
    ends = {"A": 0.0, "B": 1e-8}
    log = read({f"{k}_1_10.txt": cec([*errors, end, 150_000], 30) for k, end in ends.items()})
    assert (log.evo.compare()["median"] == 0).all()


def test_what_describes_nevergrads_optimiser_splits_no_problem(read):
    header = "loss,elapsed_budget,budget,optimizer_name,name,instrum_str,dimension,info/sigma\n"
    log = read({"xp.csv": header + "1,9,9,CMA,f,Soft,6,0.1\n2,9,9,CMA,f,Hard,2,0.2\n"})
    assert [*log.algorithm.values, *log.problem.values] == ["CMASoft", "CMAHard", "f"]
    log = read({"xp.csv": header + "1,9,9,CMA,f,Soft,6,0.1\n2,9,9,CMA,f,Soft,2.0,0.2\n"})
    assert log.problem.values.tolist() == ["f, dimension=2", "f, dimension=6"]


def test_a_failed_nevergrad_run_stays_with_its_problem(read):
    header = "loss,elapsed_budget,budget,optimizer_name,name,num_objectives,error\n"
    log = read({"xp.csv": header + "1,9,9,CMA,f,1,\n,,9,CMA,f,,KeyError\n"})
    assert log.problem.values.tolist() == ["f"]


def test_a_deap_logbook_whose_arrays_wrap(read):
    from deap import tools

    logbook, best = tools.Logbook(), np.geomspace(1 / 3, 1e7 / 3, 8) / [[1], [2], [3]]
    logbook.header = ["gen", "nevals", "avg", "min"]
    for gen, values in enumerate(best):
        logbook.record(gen=gen, nevals=5, avg=2 * values, min=values)
    assert len(str(logbook).split("\n")) > 4
    log = read({"out.txt": f"{logbook}\n"}, sense="min")
    assert_allclose(log.fitness[0], best, rtol=1e-7)
    assert log.objective_sense.values.tolist() == ["min"] * 8


def test_jmetals_hausdorff_distance_is_minimised_and_the_user_settles_others(read):
    header = "Algorithm,Problem,IndicatorName,ExecutionId,IndicatorValue\n"
    files = {"QualityIndicatorSummary.csv": header + "A,P,AHD,0,1\nA,P,Own,0,1\n"}
    log = read(files, sense={"Own": "max"})
    assert [log["AHD"].sense, log["Own"].sense] == ["min", "max"]


@pytest.mark.parametrize(("name", "rows"), [("10_30", 14), ("10_5", 14), ("5_10", 16)])
def test_a_cec_name_that_fits_both_orders_is_refused(read, name, rows):
    first, second = name.split("_")
    with pytest.raises(ValueError, match=f"DE_F{first}_D{second}.txt .* DE_F{second}_D{first}.txt"):
        read({f"DE_{name}.txt": cec(range(rows, 0, -1), 3)})


@pytest.mark.parametrize(
    ("names", "problem", "budget"),
    [
        (["DE_F10_D30"], "f10_D30", 300_000),
        (["DE_10_10"], "f10_D10", 100_000),
        (["DE_5_10"], "f5_D10", 100_000),
        (["a/DE_10_30", "b/DE_1_30"], "f10_D30", 300_000),
    ],
)
def test_a_cec_name_whose_order_is_settled(read, names, problem, budget):
    log = read({f"{name}.txt": cec(range(14, 0, -1), 3) for name in names})
    assert log.evaluations.sel(problem=problem).max() == budget


@pytest.mark.parametrize(("fun", "var"), [("FUN.CSV", "VAR.csv"), ("FUN.csv", "VAR.CSV")])
def test_a_fronts_genome_is_found_in_any_case(read, fun, var):
    log = read({fun: "1,3\n3,1\n", var: "0.5,0.25\n0.75,1.5\n"})
    assert log.genome.values.tolist() == [[[0.5, 0.25], [0.75, 1.5]]]


@pytest.mark.parametrize(("fit", "points"), [("DAT", "dat"), ("dat", "DAT")])
def test_pycmas_genome_is_found_in_any_case(read, fit, points):
    files = {
        f"fit.{fit}": "% axis ratio, bestever\n1 6 0.5 1 2.5 2.5 3 4\n",
        f"xrecentbest.{points}": "% xbest\n1 6 0.5 0 2.5 1.5 0.5\n",
    }
    assert read(files).genome.values.tolist() == [[[1.5, 0.5]]]


def test_an_optuna_study_without_a_feasible_trial_ranks_last(tmp_path):
    header = "number,value,params_x,system_attrs_constraints,state\n"
    for run in range(5):
        for name, rows in {"A": [(0, run - 1), (5 + run, -1)], "B": [(1, 2), (2, 3 + run)]}.items():
            lines = (f'{k},{y},0.5,"({c},)",COMPLETE\n' for k, (y, c) in enumerate(rows))
            (tmp_path / f"{name}_{run}.csv").write_text(header + "".join(lines))
    log = evostats.read(tmp_path / "{algorithm}_{run}.csv", sense="min")
    assert log.fitness.sel(algorithm="B", run=0).values.tolist() == [1, 2]
    assert log.violation.sel(algorithm="B", run=0).values.tolist() == [2, 3]
    assert "A is better than B" in str(log.evo.mannwhitney().evo.describe())
