"""Nothing becomes runs, or a result, against what the files say."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evostats

A, B = "gen,best\n0,9\n1,2\n", "gen,best\n0,8\n1,5\n"
NOTHING = "those differences mean nothing"


def finals(log):
    return log.fitness.isel(generation=-1).values.tolist()


@pytest.mark.parametrize(
    ("title", "meaning", "dim"),
    [
        ("# algorithm={} seed=3\n", "'algorithm' is the algorithm", "algorithm"),
        ("Function,{}\nSeed,0\n\n", "'Function' is the problem", "problem"),
        ("# Kind of selection: {}\n", "'Kind of selection' is set", "Kind of selection"),
        ("# {}\n", "'note' is the algorithm", "algorithm"),
        ("% {}, seed: 1\n", "'note' is the problem", "problem"),
        ("{}\n\n", "'note' is the problem", "problem"),
    ],
)
@pytest.mark.parametrize("path", ["r", "r/run_*.csv"])
def test_titles_that_differ_between_files(write, follow, title, meaning, dim, path):
    write({"r/run_1.csv": title.format("ant") + A, "r/run_2.csv": title.format("bee") + B})
    logs = follow(path, "'ant', 'bee'")
    assert logs[meaning][dim].values.tolist() == ["ant", "bee"]
    assert finals(logs[meaning]) == [[2], [5]]
    assert finals(logs[NOTHING]) == [2, 5]


def test_a_setting_in_a_comment_keeps_its_type_and_may_stand_below(write, follow):
    write({"r/run_1.csv": A + "# pop_size=20\n", "r/run_2.csv": B + "# pop_size=100\n"})
    log = follow("r/run_{run}.csv", "pop_size")["'pop_size' is set"]
    assert log.pop_size.values.tolist() == [20, 100]


def test_titles_of_workbooks(write, follow):
    for run, name in enumerate(["ant", "bee"]):
        rows = [["Method", name], [None, None], ["gen", "best"], [0, 9], [1, run]]
        pd.DataFrame(rows).to_excel(f"run_{run}.xlsx", header=False, index=False)
    assert finals(follow(".", "Method")["'Method' is the algorithm"]) == [[0], [1]]


@pytest.mark.parametrize(
    "titles",
    [
        ("# DE, seed=1", "# DE, seed=2"),
        ("# Run 1 of 2", "# Run 2 of 2"),
        ("Random seed,17", "Random seed,4"),
        ("# 2024-03-01 10:30:07", "# 2024-03-02 11:31:07"),
        ("# Fri Mar  1 10:30:07 2024", "# Tue Apr 16 11:31:07 2024"),
        ("# started: 01/03/2024 9:30", "# started: 02/03/2024 10:31"),
        ("# took 3.2 s", "# took 14.75 s"),
        ("# elapsed_time=3.2 F=0.5", "# elapsed_time=4 F=0.5"),
    ],
)
def test_seeds_dates_and_durations_may_differ(write, titles):
    write({"r/run_1.csv": f"{titles[0]}\n{A}", "r/run_2.csv": f"{titles[1]}\n{B}"})
    assert finals(evostats.read("r", sense="min")) == [2, 5]


def test_names_between_blocks_label_the_rows_below(follow_text):
    text = "run,best\n# hill\n# ant\n0,1\n1,2\n# bee\n0,3\n1,4\n# vale\n# ant\n0,5\n1,6\n"
    log = follow_text(text, "'ant', 'bee'")["'note' is the algorithm, 'note_2' is the problem"]
    assert log.fitness.sel(algorithm="bee", problem="hill").values.tolist() == [3, 4]
    assert log.fitness.sel(algorithm="ant", problem="vale").values.tolist() == [5, 6]


def test_a_remark_within_a_run_is_passed_over(read_text):
    assert finals(read_text("gen,best\n0,9\n# restart\n1,2\n")) == [2]


SETTINGS = {
    "config.json": lambda own: json.dumps({"search": own}),
    "config.yaml": lambda own: "".join(f"{k}: {v}\n" for k, v in own.items()),
    "config.toml": lambda own: "[search]\n" + "".join(f"{k} = {v!r}\n" for k, v in own.items()),
    "run.args": lambda own: " ".join(f"--{k} {v}" for k, v in own.items()),
    "args.txt": lambda own: f"Namespace({', '.join(f'{k}={v!r}' for k, v in own.items())})",
}


@pytest.mark.parametrize("name", SETTINGS)
@pytest.mark.parametrize("folders", [("1", "2"), ("2024-03-01_10-30", "2024-03-02_11-31")])
def test_settings_beside_the_logs(write, follow, name, folders):
    def written(rates):
        for k, folder in enumerate(folders):
            own = {"rate": rates[k], "seed": k, "out_dir": f"to/{'ab'[k]}", "time": 1.5 + k}
            write({f"r/{folder}/logs/a.csv": (A, B)[k], f"r/{folder}/{name}": SETTINGS[name](own)})

    written([0.1, 0.1])
    assert finals(evostats.read("r/*/logs/a.csv", sense="min")) == [2, 5]
    written([0.1, 0.5])
    apart, pooled = follow("r/*/logs/a.csv", r"differ in \S*rate \('0.1', '0.5'\)\.").values()
    assert (finals(apart), finals(pooled)) == ([[2], [5]], [2, 5])


def test_a_limit_of_time_is_a_setting(write, follow):
    write({"1.csv": A, "1.json": '{"time_limit": 10}', "2.csv": B, "2.json": '{"time_limit": 60}'})
    assert follow(".", "time_limit")["'time_limit' is set"].time_limit.values.tolist() == [10, 60]


@pytest.mark.parametrize(
    "name", ["{}.csv", "log{}.csv", "ga_{}.csv", "DE_seed{}.csv", "{}_out.csv", "{}/a.csv"]
)
def test_numbers_that_count_runs(write, name):
    write({name.format(1): A, name.format(2): B})
    assert finals(evostats.read(".", sense="min")) == [2, 5]


@pytest.mark.parametrize("name", ["mk0{}.csv", "enemy{}/results.csv"])
def test_numbers_that_may_name_anything(write, follow, name):
    write({name.format(1): A, name.format(2): B})
    logs = follow(".", "Only their paths")
    assert finals(logs["the paths of 2 files name the run"]) == [2, 5]
    assert finals(logs["the paths of 2 files name the problem"]) == [[2], [5]]
    assert finals(logs["the paths of 2 files name the setting"]) == [[2], [5]]


@pytest.mark.parametrize(
    ("above", "cut"),
    [
        ("8.512345", "0"),
        ("8.512345", "0.4"),
        ("8.50", "1."),
        ("8.5e-03", "1.2"),
        ("8.5e-03", "1e-0"),
    ],
)
def test_a_last_number_that_looks_cut(write, follow, above, cut):
    write({"r/run_0.csv": A, "r/run_1.csv": f"gen,best\n0,{above}\n1,{cut}"})
    (log,) = follow("r", "without a line end").values()
    np.testing.assert_array_equal(log.fitness, [[9, 2], [float(above), np.nan]])


@pytest.mark.parametrize("end", ["0.41234", "0.412345", "0\n"])
def test_a_last_number_that_is_whole(read_text, end):
    assert finals(read_text(f"gen,best\n0,8.512345\n1,{end}")) == [float(end)]


def test_a_printed_log_that_was_cut(follow_text):
    text, line = "Gen 0: 8.512345\nGen 1: 0", "Gen {generation}: {fitness}"
    (log,) = follow_text(text, "without a line end", line=line).values()
    assert finals(log) == [8.512345]


def test_rows_that_failed(follow_text, read_text):
    text = "run,best,status\n0,0.5,ok\n1,-1,failed\n2,0.7,ok\n"
    logs = follow_text(text, "marks a failure")
    assert [log.fitness.values.tolist() for log in logs.values()] == [[0.5, 0.7], [0.5, -1, 0.7]]
    assert read_text(text.replace("-1", "")).fitness.min() == 0.5


def test_iterations_beside_a_number_of_generations(follow_text, read_text):
    text = "iteration,best,generations\n1,0.4,{0}\n2,0.3,{0}\n3,0.2,{0}\n"
    log = follow_text(text.format(100), "may number independent runs")["'iteration' numbers runs"]
    assert log.fitness.sizes == {"run": 3}
    assert finals(read_text(text.format(3))) == [0.2]


def test_a_better_column_beside_the_fitness(follow_text, read_text):
    logs = follow_text("generation,gbest,fitness\n0,5,9\n1,2,6\n", "reaches better values")
    assert list(map(finals, logs.values())) == [[2], [6]]
    assert read_text("generation,gbest,fitness\n0,5,5\n1,5,6\n").fitness.min() == 5


def test_the_header_that_pandas_gives_a_nameless_column(write, follow):
    values = [20.5, 0.0, 90.5]
    pd.DataFrame(values).to_csv("indexed.csv")
    assert evostats.read("indexed.csv", sense="min", rows="run").fitness.values.tolist() == values
    pd.DataFrame(values).to_csv("bare.csv", index=False)
    logs = follow("bare.csv", "header that pandas writes", rows="run")
    assert [log.fitness.values.tolist() for log in logs.values()] == [values, [0, *values]]
    pd.DataFrame([[1.5, 2.5], [3.5, 4.5]]).to_csv("two.csv", index=False)
    assert evostats.read("two.csv", sense="min", dims=("run", "algorithm")).sizes["run"] == 2


def test_final_lines_are_not_dropped_in_silence(follow_text):
    text = "".join(
        f"Run {k}\nGen 0: best = 9\nGen 5: best = 5\nFinal best = 1.{k}\n" for k in (1, 2)
    )
    (_, log), (meaning, _) = follow_text(text, "Which lines hold the results").items()
    assert log.fitness.values.tolist() == [1.1, 1.2]
    assert meaning.endswith("do not count")


def test_snapshots_of_a_population(write, follow):
    write({f"population_{k}.csv": f"id,fitness\n0,{9 - k}\n1,7\n" for k in (0, 1)})
    log = next(iter(follow(".", "Only their paths").values()))
    assert log.fitness.values.tolist() == [[[9, 7], [8, 7]]]


def test_a_pattern_takes_a_decimal_number_whole(write, follow):
    write({f"{name}_CR{rate}.csv": A for name in ("DE", "PSO") for rate in (0.6, 0.8, 1)})
    logs = follow(".", "Only their paths")
    assert next(iter(logs.values())).cr.values.tolist() == [0.6, 0.8, 1]
    assert all(log.fitness.count() == 12 for log in logs.values())


def test_a_scattered_count_is_offered_as_measured(follow_text):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"fitness": rng.random(40), "switches": rng.binomial(20, 0.5, 40)})
    (log,) = follow_text(frame.to_csv(index=False), "tells rows apart", rows="run").values()
    np.testing.assert_allclose(log.fitness, frame.fitness)


@pytest.mark.parametrize("path", ["r", "r/run_{run}.csv"])
def test_a_stray_copy(write, follow, path):
    write({"r/run_0.csv": A, "r/run_1.csv": B, "r/run_1 (1).csv": B})
    (log,) = follow(path, r"run_1 \(1\).csv is named as a copy").values()
    assert finals(log) == [2, 5]


def test_runs_beside_their_mean(follow_text):
    content = {name: {"best": 1.0, "mean": 2.0, "all_runs": [1.0, 3.0]} for name in ("DE", "PSO")}
    log = follow_text(json.dumps(content), "dimensions", name="a.json")["they are 2 runs"]
    assert log.fitness.values.tolist() == [[1, 3], [1, 3]]


def test_a_matrix_may_hold_runs_by_problems(follow_text):
    logs = follow_text("1.5 7 3 9\n2.5 6 4 8\n", "no header")
    assert logs["a row is one run, a column is one problem"].sizes == {"problem": 4, "run": 2}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"run_0.csv": "", "run_1.csv": ""}, r"^run_0.csv has no rows of data\.$"),
        ({"a.txt": "\\begin{tabular}{lr}\nDE & 1 \\\\\n"}, "is LaTeX"),
        ({"a.csv": "mean,best,sigma,tau\n7,4,1,2\n5,3\n4,2\n3,1\n"}, "line 3 has 2 cell.*'sigma'"),
    ],
)
def test_errors_that_name_the_cause_and_offer_nothing(write, follow, files, cause):
    write(files)
    assert follow(Path(), cause) == {}


@pytest.mark.parametrize(
    "title", ["# file: eil{}.tsp", "# limit {} s", "# sigma_start={}", "# w=-{}", "F = 0.{}"]
)
def test_what_only_looks_incidental(write, follow, title):
    write({f"run{k}.txt": title.format(k) + "\ngen best mean\n0 9 9\n1 2 3\n" for k in (1, 2)})
    assert finals(follow(".", "differ in")[NOTHING]) == [2, 2]


def test_a_name_of_a_run_may_hold_more_than_its_number(write, follow):
    write({"1.csv": "# run: DE_1\n" + A, "2.csv": "# run: DE_2\n" + B})
    assert finals(evostats.read(".", sense="min")) == [2, 5]
    write({"2.csv": "# run: PSO_2\n" + B})
    assert finals(follow(".", "'DE', 'PSO'")[NOTHING]) == [2, 5]


@pytest.mark.parametrize("text", ["layers:\n  - 10\n  - {}\n", "layers {}\n"])
def test_settings_in_lists_or_without_a_sign(write, follow, text):
    write({"1/a.csv": A, "2/a.csv": B, "1/p.cfg": text.format(1), "2/p.cfg": text.format(2)})
    assert finals(follow(".", "differ in layers")[NOTHING]) == [2, 5]


def test_logbooks_under_different_titles(write, follow):
    book = "gen\tnevals\tmin\n0  \t10    \t9\n1  \t8     \t2\n"
    write({"r/run1.txt": "Ant\n" + book, "r/run2.txt": "Bee\n" + book})
    assert finals(follow("r", "titles or settings")["the paths of 2 files name the run"]) == [2, 2]
    write({"both.txt": f"Ant\n{book}Bee\n{book}", "runs.txt": f"Run 1\n{book}Run 2\n{book}"})
    assert follow("both.txt", "different titles") == {}
    assert finals(evostats.read("runs.txt", sense="min")) == [2, 2]
