import json
import re

import numpy as np
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_array_equal

from evostats.io import from_dataframe, inspect, read

CURVES = np.array([[9.0, 6, 4, 3], [9, 8, 6, 5], [7, 7, 2, 1]])
SAVERS = {
    "a.npy": lambda name, values: np.save(name, values),
    "a.npz": lambda name, values: np.savez_compressed(name, best=values, seed=7),
    "a.mat": lambda name, values: scipy.io.savemat(name, {"best": values, "note": "first try"}),
    "struct.mat": lambda name, values: scipy.io.savemat(name, {"out": {"best": values, "D": 2}}),
    "a.json": lambda name, values: pd.Series(values.tolist()).to_json(name, orient="values"),
    "a.txt": lambda name, values: np.savetxt(name, values),
}


@pytest.fixture
def read_json(read_text):
    return lambda content, **options: read_text(json.dumps(content, indent=1), "a.json", **options)


@pytest.mark.parametrize("name", SAVERS)
def test_an_array_asks_for_its_dimensions(follow, name):
    SAVERS[name](name, CURVES)
    first = next(iter(follow(name, "shape 3 x 4|has no header").values()))
    assert_array_equal(first.fitness.transpose("run", "generation"), CURVES)
    SAVERS[name](name, CURVES.T)
    assert_array_equal(read(name, dims=("generation", "run")).fitness, CURVES)


@pytest.mark.parametrize("shape", [(5,), (2, 3, 4), (2, 3, 4, 5), (2, 2, 2, 2, 2)])
def test_every_offered_naming_keeps_the_values(follow, shape):
    values = np.random.default_rng(0).random(shape)
    np.save("a.npy", values)
    logs = follow("a.npy", "What are their dimensions")
    assert len(logs) > 2
    for meaning, log in logs.items():
        dims = re.findall(r"\d (\w+)s\b", meaning)
        assert_array_equal(log.fitness.squeeze().transpose(*dims), values)


def test_arrays_in_many_files(write):
    for name, runs in (("DE", CURVES), ("PSO", CURVES[:2, :3] + 1)):
        np.save(f"{name}.npy", runs)
    log = read("{algorithm}.npy", sense="min", dims=("run", "generation"))
    assert log.fitness.count(["run", "generation"]).values.tolist() == [12, 6]
    assert log.fitness.sel(algorithm="PSO", run=1, generation=2) == 7
    with pytest.raises(ValueError, match="Both the path and columns= or dims= name the algorithm"):
        read("{algorithm}.npy", dims=("algorithm", "generation"))


def test_a_name_or_positions_say_what_an_array_is(write):
    np.save("fitness_history.npy", CURVES[0])
    assert_array_equal(read("fitness_history.npy").fitness, CURVES[:1])
    np.save("pairs.npy", [[0, 9.5], [10, 2.5]])
    log = read("pairs.npy", columns={"generation": 0, "fitness": 1})
    assert log.fitness.sel(generation=10).item() == 2.5
    np.save("records.npy", np.array([(1, 2.5), (2, 3.5)], [("run", int), ("fitness", float)]))
    assert read("records.npy").fitness.values.tolist() == [2.5, 3.5]


def test_several_arrays_in_one_file(follow):
    np.savez("a.npz", DE=CURVES, PSO=CURVES[:2] + 1)
    log = read("a.npz", dims=("run", "generation"))
    assert_array_equal(log.fitness.sel(algorithm="PSO")[:2], CURVES[:2] + 1)
    assert_array_equal(read("a.npz", variable="DE", dims=("run", "generation")).fitness, CURVES)
    np.savez("b.npz", train_curves=CURVES, test_history=CURVES[0])
    logs = follow("b.npz", "holds several lists")
    assert_array_equal(logs["'test_history' holds the fitness"].fitness, CURVES[:1])
    np.savez("c.npz", best=CURVES, mean=CURVES + 1, generations=[0, 5, 10, 15], weights=np.eye(7))
    log = read("c.npz", dims=("run", "generation"))
    assert_array_equal(log.mean_fitness.sel(generation=10), CURVES[:, 2] + 1)
    assert inspect("c.npz", dims=("run", "generation")).left_out == ("weights",)


def as_records(curve):
    return [{"gen": k, "best": value} for k, value in enumerate(curve)]


FIRST, SECOND = CURVES[:2].tolist()
BY_ALGORITHM = {
    "records": [{"algorithm": "DE", "history": FIRST}, {"algorithm": "PSO", "history": SECOND}],
    "with results": [
        {"algorithm": name, "best_fitness": curve[-1], "convergence": curve, "best_x": [0, 1]}
        for name, curve in (("DE", FIRST), ("PSO", SECOND))
    ],
    "keys": {"DE": {"history": FIRST}, "PSO": {"history": SECOND}},
    "wrapped": {
        "date": "today",
        "results": [
            {"config": {"algorithm": name}, "log": as_records(curve)}
            for name, curve in (("DE", FIRST), ("PSO", SECOND))
        ],
    },
    "bare records": {
        name: {"history": [{"best": value} for value in curve]}
        for name, curve in (("DE", FIRST), ("PSO", SECOND))
    },
    "columns": {
        "algorithm": ["DE"] * 4 + ["PSO"] * 4,
        "gen": [0, 1, 2, 3] * 2,
        "best": FIRST + SECOND,
    },
}
TIDY = pd.DataFrame(BY_ALGORITHM["columns"])
BY_ALGORITHM |= {
    f"pandas {orient}": json.loads(TIDY.to_json(orient=orient))
    for orient in ("columns", "split", "records", "index")
}


@pytest.mark.parametrize("form", BY_ALGORITHM)
def test_nested_json(read_json, form):
    log = read_json(BY_ALGORITHM[form])
    assert_array_equal(log.fitness.sel(algorithm=["DE", "PSO"], run=0), CURVES[:2])


def test_a_label_that_one_of_two_runs_misspells(read_json):
    names = ["DE", "de", "PSO", "PSO"]
    with pytest.raises(ValueError, match="'DE' is nearly 'de'"):
        read_json([{"algorithm": n, "seed": k, "history": FIRST} for k, n in enumerate(names)])


def test_keys_above_alike_records_are_labels(read_json):
    content = {name: {"DE": [FIRST], "PSO": [SECOND]} for name in ("motor_pid", "tank")}
    log = read_json(content, dims=("problem", "algorithm", "run", "generation"))
    assert_array_equal(log.fitness.sel(problem="motor_pid", run=0), CURVES[:2])


def test_a_variable_within_records(read_json):
    def records(curve):
        return [{"train": value, "test": value + 1} for value in curve]

    content = {"runs": [{"epochs": records(curve)} for curve in (FIRST, SECOND)]}
    assert_array_equal(read_json(content, variable="test").fitness, CURVES[:2] + 1)


def test_evaluations_beside_a_list(follow_text):
    text = json.dumps([{"seed": 1, "evaluations": [10, 20, 30, 40], "best": FIRST}])
    log = follow_text(text, "shape 4", "a.json")["they are 4 generations"]
    assert log.evaluations.values.tolist() == [[10, 20, 30, 40]]
    assert log.fitness.values.tolist() == [FIRST]


def test_a_result_beside_a_list_that_is_none(read_json):
    assert read_json({"total_score": 913.0, "tour": [[1, 2], [3, 4]]}).fitness.item() == 913


def test_runs_within_keys(read_json, follow_text):
    runs = {"runs": [{"history": curve} for curve in CURVES.tolist()]}
    log = read_json({"F1": {"GA": runs}, "F2": {"GA": runs}})
    assert_array_equal(log.fitness.sel(problem="F2", algorithm="GA"), CURVES)
    log = read_json({"run_1": {"history": FIRST}, "run_2": {"history": SECOND[:2]}})
    assert_array_equal(log.fitness.sel(run=2), [9, 8, np.nan, np.nan])
    logs = follow_text(
        json.dumps({"ant": FIRST, "bee": SECOND}), r"2 \('ant', 'bee'\) x 4", "a.json"
    )
    assert_array_equal(logs["they are 2 algorithms of 4 runs"].fitness, CURVES[:2])
    logs = follow_text(json.dumps([{"history": FIRST}, {"history": SECOND}]), "2 x 4", "a.json")
    assert_array_equal(logs["they are 2 runs of 4 generations"].fitness, CURVES[:2])


def test_populations_within_generations(read_json):
    members = [{"fitness": 2.5, "genome": [0, 1]}, {"fitness": 1.5, "genome": [1, 1]}]
    log = read_json([{"gen": k, "population": members} for k in (0, 1)])
    assert log.fitness.values.tolist() == [[[2.5, 1.5]] * 2]
    assert log.genome.values[0, 1].tolist() == [[0, 1], [1, 1]]


@pytest.mark.parametrize("extra", [{"best_fitness": 0.5}, {"best_fitness": 3.0, "nfev": 400}])
def test_a_curve_does_not_replace_another_result_or_a_cost(read_json, extra):
    log = read_json([{"run": 1, "history": FIRST} | extra])
    assert log.fitness.values.tolist() == [extra["best_fitness"]]


def test_lists_in_cells(follow, follow_text, read_text):
    frame = pd.DataFrame({"run": [1, 2, 3], "fitness": CURVES.tolist()})
    assert_array_equal(follow(frame, "shape 4")["they are 4 generations"].fitness, CURVES)
    history = frame.rename(columns={"fitness": "history"})
    assert_array_equal(from_dataframe(history).fitness, CURVES)
    assert_array_equal(read_text(history.to_csv(index=False)).fitness, CURVES)
    assert_array_equal(
        read_text(history.to_json(orient="records", lines=True), "a.jsonl").fitness, CURVES
    )
    text = 'algorithm,time,outcomes\nA,3.5,"[1, 2, 3]"\nB,4.5,"[4, 5]"\n'
    log = follow_text(text, "Which column")["'outcomes' lists the fitness, and they are 3 runs"]
    assert_array_equal(log.fitness, [[1, 2, 3], [4, 5, np.nan]])


@pytest.mark.parametrize(
    ("content", "dims", "message"),
    [
        ([[1, 2]], ("algorithm", "run", "generation"), "does not fit them"),
        ([[1, 2]], ("run", "gene"), "'gene' is a reserved name"),
        ([[1, 2]], ("objective", "run"), "must be the last"),
        ([[1, 2], [3]], ("individual", "objective"), "do not all have 2 objectives"),
        ([{"run": 1, "best": [1, 2]}], ("run",), "names the run, and so does a column"),
    ],
)
def test_dims_that_do_not_fit(read_json, content, dims, message):
    with pytest.raises(ValueError, match=message):
        read_json(content, dims=dims)


def test_columns_that_contradict_the_lists(read_json):
    with pytest.raises(ValueError, match="Both the lists and columns= give the generation"):
        read_json([{"n": 1, "history": FIRST}], columns={"generation": "n"})


FRONTS = "1 3\n3 1\n\n2 3\n3 2\n\n1 4\n2 3\n3 2\n"


@pytest.mark.parametrize(
    "text", [FRONTS, FRONTS.replace("\n", "\r\r\n"), FRONTS.replace("\n\n", "\n# run 2\n")]
)
def test_blank_lines_part_fronts(read_text, follow_text, text):
    asked = next(iter(follow_text(text, "has no header").values()))
    for log in (asked, read_text(text, sense=["min", "min"])):
        assert log.evo.hypervolume([5, 5]).values.tolist() == [12, 8, 9]


def test_a_blank_line_after_every_row_is_still_one_run(read_text):
    log = read_text("1 3\r\r\n2 2\r\r\n3 1\r\r\n", sense=["min", "min"])
    assert log.fitness.values.tolist() == [[[1, 3], [2, 2], [3, 1]]]


def test_blocks_of_one_column(follow_text):
    logs = follow_text(
        "9\n6\n4\n\n8\n7\n", "part the rows of log.csv into blocks", rows="generation"
    )
    assert_array_equal(logs["each block is one run"].fitness, [[9, 6, 4], [8, 7, np.nan]])
    assert logs["the blocks mean nothing"].fitness.values.tolist() == [[9, 6, 4, 8, 7]]


def test_files_without_a_header(follow_text):
    logs = follow_text("0 9.5\n1 2.5\n2 1.5\n3 1.0\n", "has no header")
    curve = logs["column 0 is the generation, column 1 is the fitness"]
    assert curve.fitness.values.tolist() == [[9.5, 2.5, 1.5, 1]]
    logs = follow_text("9\n9 6 4\n8 7 5\n7 6\n3 2 1\n", "has 1 cell")
    ragged = logs["a row is one run, and lists its generations"]
    assert ragged.fitness.count("generation").values.tolist() == [1, 3, 3, 2, 3]
    logs = follow_text("F1 1.5 6.5 1.0 3.0 1.2\nF2 5.5 2.5 1.0 3.0 1.9\n", "has no header")
    runs = logs["a row is one problem, a column is one run"]
    assert runs.fitness.values.tolist() == [[1.5, 6.5, 1], [5.5, 2.5, 1]]


def test_names_in_comments(read_text):
    log = read_text(
        "# Avida\n#  1: Update\n#  2: Generation\n#  3: Fitness\n\n0 0 1.5 \n100 7.5 2.5 \n"
    )
    assert log.fitness.sel(generation=100).item() == 2.5


FINALS = [0.3, 0.9, 0.1, 0.5]


@pytest.mark.parametrize("name", ["nfev", "iterations", "n_iter"])
@pytest.mark.parametrize("totals", [[200, 240, 220, 180], [180, 200, 220, 240], [90, 90, 70, 90]])
def test_totals_beside_results_make_no_curve(follow, follow_text, name, totals):
    np.savez("a.npz", best=FINALS, **{name: totals})
    log = follow("a.npz", "shape 4")["they are 4 runs"]
    assert log.fitness.values.tolist() == FINALS
    assert totals in [values.values.tolist() for values in log.variables.values()]
    content = {algorithm: {"best": FINALS, name: totals[::-1]} for algorithm in ("DE", "PSO")}
    log = follow_text(json.dumps(content), "x 4", "a.json")["they are 4 runs"]
    assert log.fitness.values.tolist() == [FINALS] * 2


def test_final_generations_beside_seeds_and_in_a_table(write, follow):
    np.savez("a.npz", best=FINALS, seeds=[1, 2, 3, 4], iterations=[12, 15, 11, 19])
    assert read("a.npz").fitness.values.tolist() == FINALS
    logs = follow(pd.DataFrame({"best": FINALS, "n_iter": [12, 15, 11, 19]}), "independent runs")
    ended = logs["'n_iter' is where each run ended, and the rows are runs"]
    assert ended.fitness.values.tolist() == FINALS


def test_totals_of_runs_are_not_spread_along_square_curves(write):
    np.savez("a.npz", history=CURVES[:, :3], nfev=[200, 240, 220])
    assert inspect("a.npz", dims=("run", "generation")).left_out == ("nfev",)


@pytest.mark.parametrize("extra", [{"time": [1.2, 1.3, 1.1, 1.4]}, {"time": [7, 9, 8, 6]}])
def test_a_measurement_beside_algorithms_is_no_problem(follow, extra):
    np.savez("a.npz", DE=FINALS, PSO=FINALS[::-1], **extra)
    log = follow("a.npz", "shape 4")["they are 4 runs, and 'DE', 'PSO' are algorithms"]
    assert log.fitness.values.tolist() == [FINALS, FINALS[::-1]]


PAIRS = [[20, 9.5], [40, 4.5], [70, 1.5]]
SPENT = "column 0 is the evaluations, column 1 is the fitness"


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.mat", "a.json"])
@pytest.mark.parametrize("order", [1, -1])
def test_pairs_of_a_count_and_a_value(follow, name, order):
    SAVERS[name](name, np.array(PAIRS)[:, ::order])
    spent, timed = follow(name, "counts upwards").values()
    assert spent.evaluations.values.tolist() == [[20, 40, 70]]
    assert timed.generation.values.tolist() == [20, 40, 70]
    assert spent.fitness.values.tolist() == timed.fitness.values.tolist() == [[9.5, 4.5, 1.5]]


def test_pairs_of_several_runs(follow, follow_text):
    content = [{"seed": 1, "history": PAIRS}, {"seed": 2, "history": PAIRS[1:]}]
    log = follow_text(json.dumps(content), "counts upwards", "a.json")[SPENT]
    assert_array_equal(log.fitness, [[9.5, 4.5, 1.5], [4.5, 1.5, np.nan]])
    np.save("a.npy", [PAIRS, PAIRS])
    log = follow("a.npy", "counts upwards")[f"{SPENT}, and they are 2 runs"]
    assert log.evaluations.values.tolist() == [[20, 40, 70]] * 2


def test_listed_labels_go_to_the_axis_that_is_named(follow):
    names, square = ["DE", "PSO", "CMA"], CURVES[:, :3]
    np.savez("a.npz", results=square, algorithms=names)
    logs = follow("a.npz", "shape 3 x 3")
    assert_array_equal(logs["they are 3 algorithms of 3 runs"].fitness.sel(algorithm=names), square)
    by_column = logs["they are 3 runs of 3 algorithms"]
    assert_array_equal(by_column.fitness.sel(algorithm=names), square.T)
    np.savez("b.npz", results=CURVES.T, algorithms=names)
    log = read("b.npz", dims=("run", "algorithm"))
    assert_array_equal(log.fitness.sel(algorithm=names), CURVES)
    cube = np.arange(12.0).reshape(2, 2, 3)
    np.savez("c.npz", results=cube, algorithms=names[:2], problems=["f1", "f2"])
    logs = follow("c.npz", "shape 2 x 2 x 3", dims=("run",))
    log = logs["they are 2 problems of 2 algorithms of 3 runs"]
    assert_array_equal(log.fitness.sel(problem="f1", algorithm="PSO"), cube[0, 1])


def test_byte_order_and_padding_are_not_kept(write):
    np.save("a.npy", np.array([(1, 2.5), (2, 1.5)], [("run", ">i4"), ("best", ">f8")]))
    assert read("a.npy").fitness.values.tolist() == [2.5, 1.5]
    content = {"results": CURVES[:2], "algorithms": np.array(["DE", "PSO"])}
    for variables in (content, {"out": content}):
        scipy.io.savemat("a.mat", variables)
        assert read("a.mat", dims=("run",)).algorithm.values.tolist() == ["DE", "PSO"]


@pytest.mark.parametrize("names", [["DE", "DE", "PSO"], ["DE", "GA", "PSO"]])
def test_columns_of_labels_beside_square_curves(read_json, names):
    content = {"algorithm": names, "seed": [1, 2, 3], "history": CURVES[:, :3].tolist()}
    with pytest.raises(ValueError, match="they are 3 generations"):
        read_json(content)
    log = read_json(content, dims=("generation",))
    assert_array_equal(log.fitness.sel(algorithm="PSO", run=0), CURVES[2, :3])


def test_triples_with_one_counter_or_two(follow_text):
    triples = [[k, *pair] for k, pair in enumerate(PAIRS)]
    (log,) = follow_text(json.dumps(triples), "counts upwards", "a.json").values()
    assert log.evaluations.values.tolist() == [[20, 40, 70]]
    assert log.fitness.values.tolist() == [[9.5, 4.5, 1.5]]
    triples = [[count, value, value + 1] for count, value in PAIRS]
    logs = follow_text(json.dumps(triples), "counts upwards", "a.json")
    assert logs[SPENT].fitness.values.tolist() == [[9.5, 4.5, 1.5]]
    assert all(log.sizes["run"] == 1 for log in logs.values())


def test_a_list_of_counts_above_a_list_of_values_is_no_run(follow_text):
    assert not follow_text(json.dumps([[10, 20, 30, 40], FIRST]), "List 0 .* transpose", "a.json")


@pytest.mark.parametrize("names", [["A", "B"], ["DE", "PSO"]])
@pytest.mark.parametrize("spent", [[10, 20, 30, 40], [[10, 20, 30, 40]] * 3])
def test_an_array_for_each_algorithm_beside_their_costs(follow, names, spent):
    np.savez("a.npz", **{names[0]: CURVES, names[1]: CURVES + 1}, nfev=spent)
    log = next(iter(follow("a.npz", "shape 3 x 4").values()))
    assert_array_equal(log.fitness.sel(algorithm=names), [CURVES, CURVES + 1])
    assert (log.evaluations.isel(generation=-1) == 40).all()


def test_curves_beside_final_results_are_offered(follow):
    np.savez("a.npz", best=CURVES[:, -1], curves=CURVES, seeds=[4, 5, 6])
    logs = follow("a.npz", "holds several lists")
    assert_array_equal(logs["'best' holds the fitness"].fitness, CURVES[:, -1])
    curves = logs["'curves' holds the fitness, and they are 4 generations"]
    assert_array_equal(curves.fitness.sel(run=[4, 5, 6]), CURVES)


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.mat"])
@pytest.mark.parametrize("dtype", ["<f4", ">f8", ">i4", "u1", "<f2"])
def test_arrays_of_any_type_and_order(write, name, dtype):
    SAVERS[name](name, np.asfortranarray(CURVES.astype(dtype)))
    log = read(name, sense="min", dims=("run", "generation"))
    assert_array_equal(log.fitness, CURVES)
    assert log.fitness.dtype.kind == "f"


def test_an_algorithm_of_another_shape_is_not_left_out(follow_text):
    content = {"DE": [FIRST, SECOND], "PSO": [FIRST[:2], SECOND], "seeds": [1, 2]}
    assert not follow_text(json.dumps(content), "differ in shape", "a.json", dims=("generation",))


def test_labels_saved_as_bytes_are_text(write):
    np.savez("a.npz", results=CURVES[:2], algorithms=[b"DE", b"PSO"])
    assert read("a.npz", dims=("run",)).algorithm.values.tolist() == ["DE", "PSO"]
