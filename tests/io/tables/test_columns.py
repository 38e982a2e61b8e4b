"""Which columns hold the results, and what their headers label."""

import pytest
from numpy.testing import assert_array_equal

from tests.io.tables.designs import crossed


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


def test_likely_columns_are_offered_among_many(follow):
    frame = crossed(**{f"knob{k}": [16, 32] for k in range(3)}, seed=[1, 2])
    frame = frame.assign(**{f"fixed{k}": 4 for k in range(7)}).rename(
        columns={"error": "cut_result"}
    )
    first = next(iter(follow(frame, "Which column").values()))
    assert_array_equal(first.fitness.values.ravel(), frame.cut_result)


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


@pytest.mark.parametrize("rule", ["|---|---|---|", "| :--- | ---: | ---: |", "|:-|:-:|:-:|"])
def test_a_markdown_rule_is_no_header(read_text, rule):
    log = read_text(f"| problem | DE | CMA |\n{rule}\n| F1 | 1 | 2 |\n| F2 | 3 | 4 |\n", "t.md")
    assert_array_equal(log.fitness.sel(algorithm=["DE", "CMA"]).squeeze(), [[1, 3], [2, 4]])


def test_a_list_of_runs_is_no_count(follow_text):
    record = '{"runs": [1.0, 2.0, 3.0], "best": 1.0, "mean": 2.0}'
    text = f'{{"DE": {record}, "PSO": {record}}}'
    (log,) = follow_text(text, "holds lists", "log.json").values()
    assert_array_equal(log.fitness, [[1, 2, 3]] * 2)
