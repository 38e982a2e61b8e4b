"""Files that belong to one run, and paths that say more than a run's number."""

import numpy as np
import pandas as pd
import pytest

import evostats

CURVE = "gen,best\n0,9.5\n1,2.{}\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def first_offer(path):
    answer = evostats.inspect(path, sense="min").questions[0].answers[0]
    return evostats.read(**answer.arguments)


@pytest.mark.parametrize(
    ("log", "companion", "text"),
    [
        ("run_#.csv", "config_#.json", '{"algorithm": "@", "seed": #}'),
        ("results/run_#.csv", "configs/run_#.json", '{"algorithm": "@"}'),
        ("log_2024051#_120000.csv", "config_2024051#_120000.yaml", "algorithm: @\n"),
        ("run_#/progress.csv", "run_#/params.csv", "algorithm,seed\n@,#\n"),
        ("run_#/progress.csv", "run_#/params.csv", "algorithm,@\nseed,#\n"),
        ("run_#/progress.csv", "run_#/stdout.log", "Starting @ with seed #\ndone\n"),
        ("2024-05-1#/1#-22-00/log.csv", "2024-05-1#/1#-22-00/.hydra/config.yaml", "algorithm: @"),
    ],
)
@pytest.mark.parametrize("algorithms", [["DE", "DE", "PSO", "PSO"], ["DE"] * 4])
def test_companions_tell_runs_apart(tmp_path, log, companion, text, algorithms):
    for run, algorithm in enumerate(algorithms):
        write(tmp_path / log.replace("#", str(run)), CURVE.format(run))
        own = text.replace("#", str(run)).replace("@", algorithm)
        write(tmp_path / companion.replace("#", str(run)), own)
    path = tmp_path / log.replace("#", "*")
    if "PSO" in algorithms:
        final = first_offer(path).fitness.isel(generation=-1)
        assert final.sel(algorithm="PSO").dropna("run").values.tolist() == [2.2, 2.3]
    else:
        assert evostats.read(path, sense="min").fitness.sizes == {"run": 4, "generation": 2}


def test_a_sheet_of_settings(tmp_path):
    for run, algorithm in enumerate(["DE", "DE", "PSO", "PSO"]):
        with pd.ExcelWriter(tmp_path / f"run_{run}.xlsx") as book:
            pd.DataFrame({"gen": [0, 1], "best": [9.5, run]}).to_excel(book, index=False)
            settings = pd.DataFrame({"Name": ["algorithm", "seed"], "Value": [algorithm, run]})
            settings.to_excel(book, sheet_name="Parameters", index=False)
    assert first_offer(tmp_path).algorithm.values.tolist() == ["DE", "PSO"]


def test_two_numbers_are_not_one_label(tmp_path):
    for k, name in enumerate(["f1_1", "f1_2", "f2_1", "f2_2"]):
        write(tmp_path / f"results_{name}.csv", CURVE.format(k))
    assert first_offer(tmp_path).fitness.sizes == {"problem": 2, "run": 2, "generation": 2}


def test_an_offer_keeps_the_filter_of_a_glob(tmp_path):
    for name in ("DE_short", "PSO_fast_short", "DE_long", "PSO_fast_long", "GA_short"):
        for run in (1, 2):
            write(tmp_path / name / f"run{run}.csv", CURVE.format(run))
    assert first_offer(tmp_path / "[DP]*short/*.csv").fitness.size == 2 * 2 * 2


@pytest.mark.parametrize("pattern", ["", "*.txt"])
def test_cec_files_that_name_the_dimension_first(tmp_path, pattern):
    for function in (1, 3, 5):
        np.savetxt(tmp_path / f"IDE_10_{function}.txt", np.tile(np.arange(14.0, 0, -1), (51, 1)))
    log = evostats.read(tmp_path / pattern)
    assert log.problem.values.tolist() == ["f1_D10", "f3_D10", "f5_D10"]
    assert (log.max_evaluations == 100_000).all()


def test_utf_16_among_other_files(tmp_path):
    for run, encoding in enumerate(["utf-8", "utf-16", "utf-16"]):
        (tmp_path / f"run_{run}.csv").write_text(CURVE.format(run), encoding)
    assert evostats.read(tmp_path, sense="min").fitness.values[:, 1].tolist() == [2, 2.1, 2.2]


@pytest.mark.parametrize(("text", "count"), [("", 4), ("gen,best\n", 4), ("gen,best\n0,7\n1", 5)])
def test_one_damaged_file_is_left_out_and_listed(tmp_path, text, count):
    for run, own in enumerate([CURVE.format(0), text, CURVE.format(2)]):
        write(tmp_path / f"run_{run}.csv", own)
    log = first_offer(tmp_path)
    assert log.fitness.count() == count
    (left_out,) = log.attrs["damaged_runs"]
    assert "run_1.csv" in left_out


def test_a_pattern_is_offered_beside_an_empty_file(tmp_path):
    for name in ("DE_run1", "DE_run2", "PSO_run1", "PSO_run2"):
        write(tmp_path / f"{name}.csv", "" if name == "PSO_run2" else CURVE.format(1))
    assert first_offer(tmp_path).fitness.count(["run", "generation"]).values.tolist() == [4, 2]


def test_start_records_label_the_lines_after_them(read_text):
    run = '{"optimizer": "@", "seed": 1}\n{"gen": 0, "best": 9}\n{"gen": 1, "best": 2}\n'
    log = read_text(run.replace("@", "DE") + run.replace("@", "PSO"), "log.jsonl")
    assert log.fitness.sizes == {"algorithm": 2, "run": 1, "generation": 2}


def test_checkpoints_under_the_name_of_the_file(read_text):
    rows = "".join(f"Error at FEs = {n}00" + f", {9 - n}.5" * 9 + "\n" for n in (1, 2))
    log = read_text(", ".join(["log.csv", *(f"Run {run}" for run in range(9))]) + "\n" + rows)
    assert log.evaluations.values.tolist() == [[100, 200]] * 9


@pytest.mark.parametrize("name", ["metaheuristic", "params_sweep"])
def test_other_results_of_the_same_number_are_no_settings(tmp_path, name):
    for run in (1, 2, 3):
        for stem in ("own", name):
            (tmp_path / f"{stem}_{run}.csv").write_text(f"evaluations,best\n1,9.{run}\n5,{run}.5\n")
    log = evostats.read(tmp_path / "own_{run}.csv", sense="min")
    assert log.fitness.values[:, -1].tolist() == [1.5, 2.5, 3.5]
