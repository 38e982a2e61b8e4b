"""Each test runs every call that an error prints, and checks the value that the right one gives."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import evostats
from evostats.io import from_dataframe, read


def crossed(**levels):
    frame = pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))
    return frame.assign(error=np.random.default_rng(0).random(len(frame)))


def noisy_curve(length=40):
    return np.arange(length) + np.random.default_rng(0).normal(size=length)


@pytest.mark.parametrize("name", ["dim", "dimension", "pop_size"])
@pytest.mark.parametrize("early", [0, 7])
def test_a_setting_beside_a_cost_is_no_clock(name, early):
    frame = crossed(algorithm="AB", **{name: [10, 30]}, run=range(8))
    frame["error"] += frame[name]
    log = from_dataframe(frame.assign(nfev=1000 * frame[name] - early * frame.run), sense="min")
    assert dict(log.sizes) == {"algorithm": 2, name: 2, "run": 8}
    assert_array_equal(log.fitness.values.ravel(), frame.error)


def test_a_setting_that_may_follow_the_clock(follow):
    frame = crossed(pop_size=[30, 10], run=range(8))
    frame = frame.assign(error=frame.error + frame.pop_size, nfev=4000 - 100 * frame.pop_size)
    logs = follow(frame, "'pop_size' of The table may have been varied")
    assert logs["'pop_size' is set"].sizes == {"pop_size": 2, "run": 8}
    assert logs["'pop_size' is measured"].sizes == {"run": 8, "generation": 2}


def test_improvements_under_two_settings_are_not_merged():
    frame = crossed(sigma=[0.1, 0.5], run=range(2), step=range(3)).drop(columns="step")
    log = from_dataframe(frame.assign(evals=[1, 5, 9, 2, 4, 8, 3, 6, 10, 7, 11, 12]), sense="min")
    assert dict(log.sizes) == {"sigma": 2, "run": 2, "generation": 3}


@pytest.mark.parametrize("name", ["step_size", "max_depth", "sigma", "seed_type"])
@pytest.mark.parametrize("lost", [0, 1])
def test_settings_with_unique_seeds_are_never_pooled(name, lost):
    frame = crossed(**{name: [2, 5]}, seed=range(5)).assign(seed=range(10))[lost:]
    assert from_dataframe(frame, sense="min").fitness.count("run").values.tolist() == [5 - lost, 5]


def test_unknown_columns_that_may_be_settings(follow):
    frame = crossed(knob=[2, 5], seed=range(5)).assign(seed=range(10))[1:]
    logs = follow(frame, "'knob' of The table may have been varied")
    assert logs["'knob' is set"].fitness.count("run").values.tolist() == [4, 5]
    assert logs["'knob' is measured"].sizes == {"run": 9}
    logs = follow(frame.assign(dial=[1, 2] * 4 + [1]), "'knob', 'dial' of The table")
    assert logs["only 'dial' is set"].fitness.count("run").values.tolist() == [5, 4]
    scattered = frame.assign(knob=[3, 9, 3, 4, 7, 3, 1, 8, 2], sigma=frame.error / 7)
    assert from_dataframe(scattered, sense="min").sizes == {"run": 9}


def test_a_sweep_with_one_run_each(follow):
    logs = follow(crossed(run=range(3)).assign(mutation=[0.01, 0.1, 0.5]), "may have been varied")
    assert logs["'mutation' is set"].sizes == {"mutation": 3, "run": 1}


def test_an_unknown_setting_without_run_numbers(follow):
    frame = crossed(knob=[0.5, 2.5], run=range(5)).drop(columns="run")[1:]
    logs = follow(frame, "'knob' of The table may have been varied", rows="run")
    assert logs["'knob' is set"].fitness.count("run").values.tolist() == [4, 5]


def test_a_counter_with_uneven_steps(follow):
    frame = crossed(run=range(3), t=[1, 10, 100])
    logs = follow(frame.assign(error=1 / frame.t), "Column 't' of The table tells rows apart")
    assert logs["'t' counts generations"].generation.values.tolist() == [1, 10, 100]
    assert logs["'t' counts evaluations"].evaluations[0].values.tolist() == [1, 10, 100]
    assert logs["'t' is set"].sizes == {"t": 3, "run": 3}


@pytest.mark.parametrize("name", ["function_evals", "FEs used", "fitness_calls"])
def test_names_for_the_cost(name):
    frame = crossed(algorithm="AB", run=range(8))
    frame[name] = frame.algorithm.map({"A": 100, "B": 50_000}) + frame.run
    log = from_dataframe(frame.assign(error=frame.error + (frame.algorithm == "A")), sense="min")
    assert log.evaluations.max("run").values.tolist() == [107, 50_007]
    with pytest.raises(evostats.UnequalCostError):
        log.evo.mannwhitney()


@pytest.mark.parametrize("name", ["queries", "Aufwand"])
def test_an_unknown_column_that_may_be_a_cost(follow, name):
    frame = crossed(algorithm="AB", run=range(8))
    costs = frame.algorithm.map({"A": 100, "B": 50_000}) + frame.run
    logs = follow(frame.assign(**{name: costs}), "may be a cost. It reaches 107 .* 50,007")
    assert logs["it counts evaluations"].evaluations.max() == 50_007
    assert "evaluations" not in logs["no other column counts evaluations"].coords
    assert name in from_dataframe(frame.assign(**{name: 900 + frame.run}), sense="min")


def test_rows_are_never_runs_unasked(follow):
    frame = crossed(algorithm="AB", run=range(5)).drop(columns="run")
    logs = follow(frame, "duplicate rows for algorithm A")
    assert_array_equal(logs["the rows are runs"].fitness.values.ravel(), frame.error)


@pytest.mark.parametrize("header", ["", "best_fitness avg_fitness\n"])
@pytest.mark.parametrize("sense", ["min", "max"])
def test_a_curve_is_never_offered_as_runs(follow_text, header, sense):
    text = header + "".join(f"{x} {x - 3}\n" for x in noisy_curve())
    logs = follow_text(text, "without any label|no header", sense=sense)
    assert all(log.sizes["run"] < 40 for log in logs.values())
    assert_array_equal(next(iter(logs.values())).fitness, [noisy_curve()])


def test_sorted_values_may_be_runs_only_with_the_best_first(follow):
    frame = pd.DataFrame({"fitness": np.arange(40.0)})
    assert list(follow(frame, "without any label", sense="max")) == ["the rows are generations"]
    assert follow(frame, "without any label", sense="min")["the rows are runs"].sizes == {"run": 40}


def test_iterations_that_may_be_runs(follow):
    frame = crossed(algorithm="AB", iteration=range(12))
    logs = follow(frame, "'iteration' of The table may number independent runs")
    assert logs["it does"].sizes == {"algorithm": 2, "run": 12}
    assert logs["it is the generation"].sizes["generation"] == 12
    curves = frame.assign(error=frame.error - frame.iteration)
    assert from_dataframe(curves, sense="min").sizes["generation"] == 12
    assert follow(crossed(experiment=range(9)), "independent runs")["it does"].sizes == {"run": 9}


def test_a_column_that_tells_the_rows_apart(follow_text):
    logs = follow_text("fitness,Name\n1.5,ant\n2.5,bee\n", "rows without any label")
    assert logs["'Name' is the algorithm"].fitness.sel(algorithm="bee").item() == 2.5
    logs = follow_text("tick,fitness\n5,2.5\n20,1.5\n", "rows without any label")
    assert logs["'tick' is the generation"].fitness.sel(generation=20).item() == 1.5


def test_a_slip_gets_no_call(follow_text):
    text = "run,fitness\n" + "".join(f"{k},{k}.5\n" for k in (1, 2, 3, 4, 5, 6, 6))
    assert follow_text(text, "If one repeats the other, delete it") == {}


def test_which_column_is_the_fitness(follow_text):
    logs = follow_text("run,train_acc,test_gap,time\n1,0.5,0.25,9\n2,0.75,1.5,8\n", "Which column")
    assert list(logs) == ["'train_acc' is the fitness", "'test_gap' is the fitness"]
    logs = follow_text("seed,A_final_cost,B_final_cost\n1,0.5,0.25\n2,0.75,1.5\n", "Which column")
    assert logs["each column is one algorithm"].fitness.values.tolist() == [
        [0.5, 0.75],
        [0.25, 1.5],
    ]
    logs = follow_text("run,ind,f1,f2\n0,0,1.5,2.5\n0,1,3.5,0.5\n", "Which column")
    assert logs["'f1', 'f2' are objectives"].fitness.values.tolist() == [[[1.5, 2.5], [3.5, 0.5]]]
    logs = follow_text("gen,avg,max\n0,1.5,2.5\n1,0.5,2\n", "Which column")
    assert logs["'avg' is the fitness"].fitness.values.tolist() == [[1.5, 0.5]]


@pytest.mark.parametrize(
    "header",
    ["GA,GA_time,PSO,PSO_time", "GA,LB,PSO,UB", "Best GA,Std GA,Best PSO,Std PSO"],
)
def test_other_quantities_are_no_algorithms(follow_text, header):
    logs = follow_text(f"problem,{header}\nf,1,2,3,4\ng,5,6,7,8\n", "Which column")
    first = next(iter(logs.values())).fitness
    assert first.sel(algorithm=["GA", "PSO"], run=0).values.tolist() == [[1, 5], [3, 7]]


def test_the_sizes_of_an_instance_are_no_algorithms(follow_text):
    logs = follow_text("instance,nodes,edges,makespan\na,10,20,3.5\nb,20,50,4.5\n", "Which column")
    assert next(iter(logs)) == "'makespan' is the fitness"


@pytest.mark.parametrize("name", ["file", "graph_id"])
def test_an_id_that_may_name_problems(follow, name):
    frame = crossed(**{name: [1, 2]}, seed=range(4)).assign(seed=range(8))
    assert follow(frame, "may have been varied")[f"{name!r} is set"].sizes == {name: 2, "run": 4}


def test_the_generation_at_which_a_run_ended(follow):
    frame = crossed(algorithm="AB", run=range(6))
    frame["iteration"] = np.random.default_rng(1).permutation(100)[:12]
    assert from_dataframe(frame, sense="min").fitness.dims == ("algorithm", "run")
    logs = follow(frame.drop(columns="run"), "may number independent runs")
    ended = logs["it is where each ended, and the rows are runs"]
    assert_array_equal(ended.fitness.values.ravel(), frame.error)


def test_likely_columns_are_offered_among_many(follow):
    frame = crossed(**{f"knob{k}": [16, 32] for k in range(3)}, seed=[1, 2])
    frame = frame.assign(**{f"fixed{k}": 4 for k in range(7)}).rename(
        columns={"error": "cut_result"}
    )
    first = next(iter(follow(frame, "Which column").values()))
    assert_array_equal(first.fitness.values.ravel(), frame.cut_result)


def test_a_first_column_of_names_labels_the_rows(read_text):
    log = read_text("Test,rounds,fitness\nsmall,21,1.5\nlarge,21,2.5\nhuge,84,3.5\nvast,84,4.5\n")
    assert log.fitness.sel(Test="huge").item() == 3.5


def test_an_appended_run_that_ended_at_once():
    generations = [*range(6), 0, *range(6)]
    log = from_dataframe(pd.DataFrame({"gen": generations, "best": 1.5}), rows="run")
    assert log.fitness.count("generation").values.tolist() == [6, 1, 6]


def test_rows_to_skip_in_parquet(follow):
    pd.DataFrame({"run": ["1", "2", "Mean"], "fitness": [1, 3, 2]}).to_parquet("a.parquet")
    (log,) = follow("a.parquet", "summary of other rows").values()
    assert log.fitness.values.tolist() == [1, 3]


def test_runs_that_cost_more_and_more_are_no_curve(follow):
    frame = crossed(algorithm="AB", nfev=[70, 80, 90])
    assert follow(frame, "duplicate")["the rows are runs"].evaluations.dims == ("algorithm", "run")


def test_which_metric_has_the_sense(follow_text):
    logs = follow_text("run,metric,value\n1,HV,0.5\n1,IGD,2.5\n", "has the metrics 'HV', 'IGD'")
    assert logs["it applies to 'IGD'"].IGD.attrs["sense"] == "min"


@pytest.mark.parametrize("step", [[7, 2, 2], [7, 2, 1], [1, 2, 3]])
def test_the_function_step_is_a_problem(follow_text, step):
    rows = "".join(f"{k},{9 - k}.5,{value},{3 - k}.5\n" for k, value in enumerate(step))
    log = follow_text(",Sphere,Step,Ackley\n" + rows, "duplicate")["the rows are generations"]
    assert log.fitness.sel(problem="Step").values.tolist() == [step]


def test_a_first_column_that_counts_is_no_problem(read_text, follow_text):
    rows = ",F01,F02\n1,9.5,8.5\n50,4.5,3.5\n100,1.5,2.5\n"
    log = read_text("milestone" + rows)
    assert log.fitness.sel(generation=100, run=0).to_series().to_dict() == {"F01": 1.5, "F02": 2.5}
    logs = follow_text("percent" + rows, "'percent' of log.csv counts upwards")
    assert logs["it counts generations"].fitness.equals(log.fitness)


def test_headers_that_are_numbers(follow_text):
    logs = follow_text("algorithm,10,20\nA,1.5,2.5\nB,3.5,4.5\n", "may be runs, generations")
    assert logs["they are generations"].fitness.sel(algorithm="B", generation=10).item() == 3.5


def test_headers_with_spaces(read_text):
    log = read_text("Run 1,Run 2,Run 3\n9.5,8.5,7.5\n1.5,2.5,3.5\n")
    assert log.fitness.values.tolist() == [[9.5, 1.5], [8.5, 2.5], [7.5, 3.5]]


@pytest.mark.parametrize(
    ("text", "doubt", "meaning", "fitness"),
    [
        ("run,fitness\n1,2\n2,failed\n3,#DIV/0!\n", "not a number", "it stands for no value", [2]),
        ("run;fitness\n1;1.234\n", "or thousands", "the decimal mark is a comma", [1234]),
        ("run;fitness\n1;1.234\n", "or thousands", "the decimal mark is a point", [1.234]),
        (
            "run,fitness\n1,2\n2,4\nMean,3\nStd,1\n",
            "summary of other rows",
            "the rows 'Mean', 'Std' sum up the others",
            [2, 4],
        ),
        (
            "problem,DE,PSO\nf,1,2\ng,3,4\n+/=/-,1/0/1,0/0/2\n",
            "not a number",
            "the row sums up the others",
            [1, 3, 2, 4],
        ),
        ("run,gen,best\n1,0,2\n1,1,1\nFinished\n", "has 1 cell", "such lines are notes", [2, 1]),
        (
            "seed 11 12 13 14\nmakespan\n2.5\n",
            "has 1 cell",
            "the line of numbers above is a note",
            [2.5],
        ),
        (
            "algorithm,fitness\né,1\n".encode("cp1252"),
            "not utf-8",
            "it was saved on Windows as cp1252",
            [1],
        ),
        (
            "run,fitness\n1,2\n".encode("utf-16"),
            "not utf-8",
            "it was saved on Windows as utf-16",
            [2],
        ),
        ("run,error,optimum\n0,1.5,100\n", "measured from", "it is", [1.5]),
        ("run,error,optimum\n0,1.5,100\n", "measured from", "it is not", [1.5]),
        ("problem,fmin,GA,PSO\nf,1,7,8\n", "look like algorithms", "it is the optimum", [7, 8]),
        ("problem,fmin,GA,PSO\nf,1,7,8\n", "look like algorithms", "it is the result", [1]),
        (
            "gen,genome,fitness\n0,1101,1\n0,11,2\n",
            "leading zeros",
            "the genes are not needed",
            [1, 2],
        ),
        ("gen,nfe,best\n0,99,2\n1,99,1\n", "neither plainly", "it is the budget", [2, 1]),
        (
            "gen,nfe,best\n0,99,2\n1,99,1\n",
            "neither plainly",
            "it is each generation's cost",
            [2, 1],
        ),
        (
            "gen,nevals,best\n0,10,3\n1,88,2\n2,95,1\n",
            "neither",
            "it is a running total",
            [3, 2, 1],
        ),
        ("gen,nfe,best\n0,1.500,2\n1,2.500,1\n", "no count", "a point marks thousands", [2, 1]),
        ("gen,nfe,best\n0,0.5,2\n1,2.5,1\n", "no count", "the column holds something else", [2, 1]),
    ],
)
def test_cells_and_lines_in_doubt(follow_text, text, doubt, meaning, fitness):
    values = follow_text(text, doubt)[meaning].fitness.values
    assert values[~np.isnan(values)].tolist() == fitness


def test_a_parameter_that_only_one_algorithm_has(follow_text):
    rows = [
        f"{a},{m},{run},1.5\n" for a, m in (("GA", 0.1), ("GA", 0.2), ("PSO", "")) for run in (1, 2)
    ]
    logs = follow_text("algorithm,mutation,run,fitness\n" + "".join(rows), "without its mutation")
    assert logs["only some algorithms have it"].algorithm.values.tolist() == [
        "GA_0.1",
        "GA_0.2",
        "PSO",
    ]
    assert logs["an empty cell means None"].mutation.values.tolist() == [0.1, 0.2, None]


def test_one_call_settles_several_doubts(follow_text):
    text = "algorithm,fitness\né,1.5\né,failed\né,0.5\né,2.5\n".encode("cp1252")
    first = next(iter(follow_text(text, "not utf-8").values()))
    assert_array_equal(first.fitness.values.ravel(), [1.5, np.nan, 0.5, 2.5])


def test_a_call_that_would_fail_is_not_offered(follow_text):
    text = "run,fitness\n1,2\né,3,4\n".encode("cp1252") + b"5,6\n7,8\n"
    assert follow_text(text, "That is not all. If it was saved .* line 3 has 3 cell") == {}
    frame = pd.DataFrame({"run": ["1", "2", "Mean"], "fitness": [1, 3, 2]})
    with pytest.raises(ValueError, match="Only a file's rows can be skipped"):
        from_dataframe(frame)


def test_a_frame_gets_calls_of_its_own(follow):
    logs = follow(pd.DataFrame({"run": [1, 2], "fitness": ["1.5", "failed"]}), "not a number")
    assert_array_equal(logs["it stands for no value"].fitness, [1.5, np.nan])


def test_a_question_crosses_processes(write):
    write({"log.csv": "fitness\n1\n3\n2\n"})
    with pytest.raises(ValueError, match="rows without any label") as error:
        read("log.csv")
    assert str(pickle.loads(pickle.dumps(error.value))) == str(error.value)


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"columns": ["run"]}, TypeError, "columns must be a mapping"),
        ({"select": "DE"}, TypeError, "select must be a mapping"),
        ({"encoding": "runes"}, ValueError, "encoding='runes' is not known"),
        ({"rows": "line"}, ValueError, "rows='line' is not known"),
        ({"rows": "run"}, ValueError, "numbers the rows, but .* names each run"),
        ({"columns": {"gene": "run"}}, ValueError, "'gene' is a reserved name"),
        (
            {"columns": {"Score": "fitness"}},
            ValueError,
            r"Write it as columns=\{'fitness': 'Score'",
        ),
        ({"columns": {"optimum": ["a", "b"]}}, ValueError, "'optimum' is one column"),
        ({"columns": {"problem": ["p", "q"]}}, ValueError, "give the same label"),
        ({"across": "run"}, ValueError, "across='run' needs one column of numbers for each run"),
        ({"dims": ("a", "b", "c")}, ValueError, "does not fit .* one name for each of its 'rows'"),
        ({"variable": "loss"}, ValueError, "has no variable 'loss'"),
    ],
)
def test_arguments_that_do_not_fit(read_text, options, kind, message):
    with pytest.raises(kind, match=message):
        read_text("run,Score,a,b,p,q\n1,2.5,1,1,x_y,z\n2,3.5,1,1,x,y_z\n", **options)


@pytest.mark.parametrize(
    ("frame", "kind", "message"),
    [
        ([[1, 2]], TypeError, "Expected a pandas DataFrame, got list"),
        (pd.DataFrame({"run": []}), ValueError, "The table has no rows"),
        (pd.DataFrame({"run": [1]}), ValueError, "has no column of results, only 'run'"),
        (pd.DataFrame([[1, 2]], columns=["y", "y "]), ValueError, "several columns named 'y'"),
    ],
)
def test_frames_that_hold_no_log(frame, kind, message):
    with pytest.raises(kind, match=message):
        from_dataframe(frame)


@pytest.mark.parametrize("aggfunc", ["mean", ["mean", "std"]])
@pytest.mark.parametrize("sides", [("problem", "algorithm"), ("algorithm", "problem")])
def test_margins_are_no_labels(follow_text, sides, aggfunc):
    frame = crossed(algorithm=["DE", "PSO"], problem=["F1", "F2", "F3"], run=range(2))
    text = frame.pivot_table("error", *sides, aggfunc=aggfunc, margins=True).to_csv()
    log = next(iter(follow_text(text, "All").values()))
    means = frame.groupby(["algorithm", "problem"]).error.mean()
    np.testing.assert_allclose(log.fitness.values.ravel(), means)


def test_a_margin_is_no_run(follow_text):
    frame = crossed(algorithm=["DE", "PSO"], run=range(5))
    text = frame.pivot_table("error", "run", "algorithm", margins=True).to_csv()
    log = next(iter(follow_text(text, "'All'").values()))
    np.testing.assert_allclose(log.fitness.values.ravel(), frame.error)


@pytest.mark.parametrize("name", ["diff", "Abs. difference", "DE vs CMA", "DE-CMA"])
def test_a_difference_is_no_algorithm(follow_text, name):
    logs = follow_text(f"problem,DE,CMA,{name}\nF1,1,3,-2\nF2,2,5,-3\n", "may be computed")
    assert_array_equal(logs["it is computed from the others"].fitness.squeeze(), [[1, 2], [3, 5]])
    assert logs["every column is one algorithm"].sizes["algorithm"] == 3


def test_a_hybrid_and_a_numbered_benchmark_are_results(read_text):
    log = read_text("problem,GA,PSO,GA-PSO\nF1,4,3,2\nFriedman1,2,5,1\n")
    assert log.fitness.squeeze().shape == (3, 2)


@pytest.mark.parametrize("name", ["Friedman", "Friedman mean rank", "Final rank", "p-value"])
def test_a_row_of_ranks_is_no_problem(follow_text, name):
    (log,) = follow_text(f"problem,DE,CMA\nF1,1,3\nF2,2,5\n{name},1,2\n", "summary").values()
    assert log.problem.values.tolist() == ["F1", "F2"]


@pytest.mark.parametrize("rule", ["|---|---|---|", "| :--- | ---: | ---: |", "|:-|:-:|:-:|"])
def test_a_markdown_rule_is_no_header(read_text, rule):
    log = read_text(f"| problem | DE | CMA |\n{rule}\n| F1 | 1 | 2 |\n| F2 | 3 | 4 |\n", "t.md")
    assert_array_equal(log.fitness.sel(algorithm=["DE", "CMA"]).squeeze(), [[1, 3], [2, 4]])


def test_titled_tables_are_not_joined(read_text):
    text = "DE,\nrun,best\n0,1\n1,2\n,\nCMA,\nrun,best\n2,3\n3,4\n"
    with pytest.raises(ValueError, match="line 6: 'CMA' is the title of a further table"):
        read_text(text)
    assert_array_equal(read_text(text, skip="CMA").fitness, [1, 2, 3, 4])


def test_a_margin_beside_numbered_runs(follow_text):
    frame = crossed(algorithm=["DE", "PSO"], run=range(3))
    text = frame.pivot_table("error", "algorithm", "run", margins=True).to_csv()
    log = next(iter(follow_text(text, "'All'").values()))
    assert log.sizes == {"algorithm": 2, "run": 3}
    np.testing.assert_allclose(log.fitness.values.ravel(), frame.error)


def test_a_margin_under_two_levels_is_refused(read_text):
    frame = crossed(algorithm=["DE", "PSO"], problem=["F1", "F2"], run=range(3))
    text = frame.pivot_table("error", "run", ["algorithm", "problem"], margins=True).to_csv()
    with pytest.raises(ValueError, match=r"'All' of .* sums up the others"):
        read_text(text)


def test_a_list_of_runs_is_no_count(follow_text):
    record = '{"runs": [1.0, 2.0, 3.0], "best": 1.0, "mean": 2.0}'
    text = f'{{"DE": {record}, "PSO": {record}}}'
    (log,) = follow_text(text, "holds lists", "log.json").values()
    assert_array_equal(log.fitness, [[1, 2, 3]] * 2)


def test_problems_beside_a_margin_are_no_objectives(follow_text):
    frame = crossed(algorithm=["DE", "PSO"], problem=["F1", "F2"], run=range(3))
    text = frame.pivot_table("error", ["algorithm", "run"], "problem", margins=True).to_csv()
    log = next(iter(follow_text(text, "'All'").values()))
    assert log.sizes == {"algorithm": 2, "problem": 2, "run": 3}
    np.testing.assert_allclose(log.fitness.values.ravel(), frame.error)
