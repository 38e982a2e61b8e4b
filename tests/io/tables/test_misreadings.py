"""Files that look like something that they are not."""

import numpy as np
import pandas as pd
import pytest
from scipy import io

import evostats

RUNS = [("DE", 1, 1.5), ("DE", 2, 2.5), ("PSO", 1, 7.5), ("PSO", 2, 8.5)]
APART = [[1.5, 2.5], [7.5, 8.5]]


def finals(log):
    return log.fitness.isel(generation=-1, missing_dims="ignore").squeeze().values.tolist()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gen,best\n0,9,51\n1,7,75\n", "3 cells under 2 headers.*decimal commas"),
        ("gen,best\n1,9,51\n2,7,75\n", "decimal commas"),
        ("run,gen,best\n1,0,9,51\n1,1,3,25\n2,0,8,75\n", "decimal commas"),
        ("gen,best,mean\n0,9,51,12,5\n1,7,75,9,5\n", "decimal commas"),
        ("gen,best\n0,9\n1,8\n2,7,75\n3,7\n", "decimal commas"),
        ('"algorithm","best"\n"DE",9,51\n"PSO",7,75\n', "decimal commas"),
        ("gen,best\n1,9.5,0.01\n2,7.5,0.02\n", "Give each column a header"),
    ],
)
def test_a_surplus_cell_shifts_no_column(follow_text, text, cause):
    assert follow_text(text, cause) == {}


@pytest.mark.parametrize(
    "text",
    [
        '"gen","best"\n"1",0,9\n"2",1,7\n',
        "gen,best\n0,9,\n1,7,\n",
        '"gen" "best"\n"1" 0 9\n"2" 1 7\n',
        pd.DataFrame({"gen": [0, 1], "best": [9, 7]}).to_string() + "\n",
    ],
)
def test_clear_row_names_and_empty_last_cells_are_read(read_text, text):
    assert read_text(text).fitness.values.tolist() == [[9, 7]]


@pytest.mark.parametrize("label", ["{}_seed{}", "{}-{}", "run{1}_{0}"])
def test_run_labels_that_name_algorithms(follow_text, label):
    text = "run,gen,best\n" + "".join(f"{label.format(a, s)},0,{y}\n" for a, s, y in RUNS)
    logs = follow_text(text, "more than a number")
    assert finals(logs["that text is the algorithm"]) == APART
    assert logs["that text is the algorithm"].algorithm.values.tolist() == ["DE", "PSO"]
    assert logs["that text means nothing"].sizes["run"] == 4


@pytest.mark.parametrize("labels", ["DE_1 DE_2 DE_3", "a3f9 77c1 0be2", "job7 job9 job12"])
def test_run_labels_that_only_identify(read_text, labels):
    text = "run,best\n" + "".join(f"{label},1.5\n" for label in labels.split())
    assert read_text(text).sizes["run"] == 3


def test_names_of_single_sheets(follow):
    for k, (algorithm, _, y) in enumerate(RUNS):
        frame = pd.DataFrame({"gen": [0, 1], "best": [9.5, y]})
        frame.to_excel(f"run_{k}.xlsx", sheet_name=algorithm, index=False)
        frame.to_excel(f"trial_{k}.xlsx", sheet_name=f"Sheet{k}", index=False)
    assert finals(follow("run_*.xlsx", "differ in sheet")["'sheet' is the algorithm"]) == APART
    assert evostats.read("trial_*.xlsx", sense="min").sizes["run"] == 4


@pytest.mark.parametrize(
    ("name", "key", "cell"),
    [
        ("run_{}.csv", "run", "{}"),
        ("logs/run_0{}.csv", "file", "run_0{}.csv"),
        ("run_{}/a.csv", "id", "{}"),
    ],
)
def test_an_index_labels_the_runs(write, follow, name, key, cell):
    write({"r/" + name.format(k): f"gen,best\n0,{y}\n" for k, (*_, y) in enumerate(RUNS)})
    rows = [f"{cell.format(k)},{a},{y}\n" for k, (a, _, y) in enumerate(RUNS)]
    write({"r/runs.csv": f"{key},algorithm,best\n" + "".join(reversed(rows))})
    log = follow("r/" + name.format("*"), "differ in algorithm")["'algorithm' is the algorithm"]
    assert finals(log.sel(algorithm=["DE", "PSO"])) == APART
    write({"r/runs.csv": f"{key},algorithm,best\n" + "".join(rows).replace("PSO", "DE")})
    assert evostats.read("r/" + name.format("*"), sense="min").sizes["run"] == 4


def test_a_best_that_all_runs_share(follow_text, read_text):
    rows = "".join(f"{a},tsp,{s},{y},1\n" for a, s, y in RUNS)
    logs = follow_text("algorithm,problem,seed,result,best\n" + rows, "best known value")
    assert finals(logs["'result' is the fitness"]) == APART
    assert finals(read_text("algorithm,problem,seed,time,best\n" + rows)) == [[1, 1], [1, 1]]


def test_a_second_header_in_another_order(follow_text):
    text = "algorithm,problem,seed,best\nDE,f1,1,1.5\nproblem,algorithm,seed,best\nf1,PSO,1,7.5\n"
    assert follow_text(text, "line 3.*header that differs") == {}


def test_metrics_are_offered_before_problems(follow_text):
    rows = "".join(f"{m},5,{y},{y / 7},{y + 1}\n" for m, y in (("Greedy", 2.5), ("Exact", 1.5)))
    header = "method,runs,objective_mean,objective_gap_mean,users_mean\n"
    logs = follow_text(header + rows, "Which is the fitness")
    assert next(iter(logs)) == "'objective_mean' is the fitness"
    log = evostats.read("log.csv", sense="min", across="problem", columns={"run": "method"})
    assert "runs" not in log.problem


def test_a_cut_json_line(follow_text):
    text = '{"gen":0,"best":9.5}\n{"gen":1,"best":2.5}\n{"gen":2,"be'
    (log,) = follow_text(text, r"starting at character 10\.", "a.jsonl").values()
    assert finals(log) == 2.5
    assert log.attrs["damaged_runs"] == ["a.jsonl (line 3 is cut off)"]


def test_a_narrowed_pattern_is_explained_once(write, follow):
    write({f"r/run_{k}.csv": f"gen,{a}_best\n0,{y}\n" for k, (a, _, y) in enumerate(RUNS)})
    assert list(follow("r", "lacks")) == ["the paths of only 2 of the files name the run"]


@pytest.mark.parametrize("header", ["# gen best", "#gen best", "// gen best", "; gen best"])
def test_a_comment_with_a_name_too_few_is_asked_about(follow_text, header):
    logs = follow_text(f"{header}\n0 90 120\n1 45 80\n2 20 70\n", "rows have 3 cells")
    assert logs["the last column has no name"].fitness.values.tolist() == [[90, 45, 20]]
    shifted = logs["the first column has no name"].fitness
    assert shifted.sel(generation=[90, 45, 20]).values.tolist() == [[120, 80, 70]]


def test_a_comment_names_no_rows_unless_that_is_clear(follow_text, read_text):
    logs = follow_text("# variant error\nfast 1.5 30\nslow 2.5 40\n", "rows have 3 cells")
    assert logs["the last column has no name"].fitness.sel(variant="slow").item() == 2.5
    log = read_text("# algorithm error\n1 DE 1.5\n2 PSO 2.5\n")
    assert log.fitness.sel(algorithm="PSO").max() == 2.5


@pytest.mark.parametrize("odd", ["\x1b[32mDE\x1b[0m", "DE\u200b", "\x1b[1;31m DE"])
@pytest.mark.parametrize("column", ["algorithm", "variant"])
def test_what_no_screen_shows_makes_no_group(read_text, column, odd):
    frame = pd.DataFrame(RUNS, columns=[column, "run", "error"])
    frame.loc[1, column] = odd
    for log in (read_text(frame.to_csv(index=False)), evostats.from_dataframe(frame, sense="min")):
        assert log[column].values.tolist() == ["DE", "PSO"]
        assert finals(log) == APART


def test_runs_appended_to_the_file_of_a_named_run(write, follow):
    write({"run_1.csv": "gen,best\n1,9\n2,8\n1,7\n1,6\n2,5\n", "run_2.csv": "gen,best\n1,4\n2,3\n"})
    (log,) = follow("run_{run}.csv", "generations start again").values()
    assert log.fitness.min("generation").values.tolist() == [8, 7, 5, 3]


@pytest.mark.parametrize("cell", ["{'w': [1" + ", 2" * 20 + "]}", "[1 2 ... 9]", "[1, 2"])
def test_genes_that_cannot_be_read_can_be_left(follow_text, cell):
    logs = follow_text(f'gen;best;best_individual\n0;9;"{cell}"\n1;7;"{cell}"\n', "best_individual")
    assert finals(logs["the genes are not needed"]) == 7


def test_a_column_of_one_algorithm_beside_statistics(write):
    write({"DE.csv": "gen,min,island_fitness\n0,9,1\n1,7,2\n", "GA.csv": "gen,min\n0,8\n1,6\n"})
    assert finals(evostats.read("{algorithm}.csv", sense="min")) == [7, 6]


def test_a_column_of_one_algorithm_that_may_be_the_fitness(write, follow):
    write({"DE.csv": "gen,best_tour,score\n0,9,1\n1,7,2\n", "GA.csv": "gen,best_tour\n0,8\n1,6\n"})
    logs = follow("{algorithm}.csv", "lacks 'score'")
    assert finals(logs["'score' can be left out"]) == [7, 6]


@pytest.mark.parametrize(
    ("mean", "std"),
    [
        ("D2_Mean Fitness", "D2_Std Dev"),
        ("D2_Mean Error", "D2_SD"),
        ("D2_Mean", "D2_Std Fitness"),
    ],
)
def test_a_deviation_that_does_not_repeat_its_subject(read_text, mean, std):
    log = read_text(f"algorithm,{mean},{std}\nDE,1.5,0.25\nGA,2.5,0.75\n")
    assert log.fitness.values.ravel().tolist() == [1.5, 2.5]
    assert log.std_fitness.values.ravel().tolist() == [0.25, 0.75]


def test_a_deviation_of_another_quantity_is_not_the_fitnesss(read_text):
    assert "std_fitness" not in read_text("algorithm,Mean Error,Std Time\nDE,1.5,3\nGA,2.5,4\n")


def test_lists_beside_the_results_label_nothing(read_text):
    text = "n_run;gains;wins\n1;[1.5, 2.5];[3, 3]\n2;[7.5, 8.5];[3, 3]\n3;[4.5, 5.5];[1, 2]\n"
    log = read_text(text, variable="gains", dims=("individual",))
    assert log.run.values.tolist() == [1, 2, 3]
    assert log.fitness.values.tolist() == [*APART, [4.5, 5.5]]
    assert log.wins.values.tolist() == [[3, 3], [3, 3], [1, 2]]


def test_n_run_may_count_the_runs_behind_a_mean(read_text):
    log = read_text("algorithm,n_run,mean,std\nDE,30,1.5,0.5\nGA,29,2.5,0.5\n")
    assert log.fitness.attrs["score"] == "mean_of_runs"


def test_a_budget_in_a_nested_record(read_text):
    text = '{"Algorithm": {"Max Evaluations": 300}, "Problem": {"Budget": 7}, "best": 2, "seed": 1}'
    assert read_text(text, "run.json").max_evaluations == 300


@pytest.mark.parametrize("odd", ["<b>DE</b>&nbsp;", "**DE**", "D\tE"])
def test_markup_in_one_label_makes_no_group(odd):
    frame = pd.DataFrame(
        [*RUNS, (odd, 3, 3.5), ("DE", 4, 1)], columns=["algorithm", "run", "error"]
    )
    with pytest.raises(ValueError, match="is nearly 'DE'"):
        evostats.from_dataframe(frame, sense="min")


def test_a_column_of_evaluations_is_no_run(tmp_path):
    (tmp_path / "DE.txt").write_text("9.5 8.5 7.5\n8.5 7.5 6.5\n7.5 6.5 5.5\n6.5 5.5 4.5\n")
    (tmp_path / "GA.txt").write_text("100 9.5\n200 8.5\n400 7.5\n800 6.5\n")
    with pytest.raises(ValueError, match=r"GA.txt, line 1: the first column counts upwards"):
        evostats.read(tmp_path / "{algorithm}.txt", sense="min", dims=("generation", "run"))


@pytest.mark.parametrize("ending", ["mat", "npy", "txt"])
def test_transposed_matrices_are_not_padded_together(tmp_path, ending):
    values = np.random.default_rng(0).random((7, 5))
    save = {"mat": lambda path, x: io.savemat(path, {"res": x}), "npy": np.save, "txt": np.savetxt}
    for name, matrix in {"DE": values, "GA": values + 1, "ES": values.T}.items():
        save[ending](tmp_path / f"{name}.{ending}", matrix)
    pattern, options = tmp_path / f"{{algorithm}}.{ending}", {"dims": ("run", "problem")}
    with pytest.raises(ValueError, match="5 x 7 and others 7 x 5"):
        evostats.read(pattern, sense="min", **options)
    log = evostats.read(pattern, sense="min", select={"algorithm": ["DE", "GA"]}, **options)
    assert log.fitness.sel(algorithm="DE").transpose("run", ...).values == pytest.approx(values)


def test_a_tours_distance_is_to_no_target(read_text):
    log = read_text("algorithm,run,distance\n" + "".join(f"{a},{r},{x}\n" for a, r, x in RUNS))
    assert "on distance (lower is better)" in log.evo.kruskal().evo.describe()


@pytest.mark.parametrize(
    "first", ["#DIV/0!,5,7", "about 3,5,7", "failed,512.25,7.5", "0.01234,timeout,7.5"]
)
def test_a_bad_cell_makes_no_header_of_the_first_run(read_text, first):
    text, options = f"{first}\n1.5,2.5,3.5\n4.5,6.5,8.5\n", {"dims": ("run", "problem")}
    with pytest.raises(ValueError, match="line 1"):
        read_text(text, **options)
    bad = next(cell for cell in first.split(",") if not cell[0].isdigit())
    assert read_text(text, missing=[bad], **options).sizes["run"] == 3
