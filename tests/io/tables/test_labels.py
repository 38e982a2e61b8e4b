import csv

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from evostats.io import from_dataframe, read, to_dataframe

WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
}


def log_of(frame, kind, folder):
    if kind == "frame":
        return from_dataframe(frame, sense="min")
    WRITERS[kind](frame, folder / f"log.{kind}")
    return read(folder / f"log.{kind}", sense="min")


def varied(name, labels, runs=(0, 1, 2) * 2):
    cells = pd.Series([label for label in labels for _ in range(3)], dtype=object)
    return pd.DataFrame({name: cells, "run": runs, "fitness": np.arange(6) + 0.5})


def means_by_label(log, name):
    means = log.fitness.mean("run").values.tolist()
    return dict(zip(map(repr, log[name].values.tolist()), means, strict=True))


@pytest.mark.parametrize("kind", ["frame", *WRITERS])
@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("elitism", (True, False)),
        ("restarts", (True, False)),
        ("algorithm", (True, False)),
        ("crossover", (None, "uniform")),
        ("tournament", (None, 3)),
        ("elitism", (None, True)),
    ],
)
@pytest.mark.parametrize("runs", [(0, 1, 2) * 2, range(6)])
def test_labels_keep_their_type(tmp_path, kind, name, labels, runs):
    log = log_of(varied(name, labels, runs), kind, tmp_path)
    assert means_by_label(log, name) == {repr(labels[0]): 1.5, repr(labels[1]): 4.5}
    assert set(map(repr, to_dataframe(log)[name].tolist())) == set(map(repr, labels))


@pytest.mark.parametrize("kind", ["frame", "parquet", "jsonl"])
def test_tuples_stay_tuples(tmp_path, kind):
    log = log_of(varied("strategy", [(1, 10), (5, 50)]), kind, tmp_path)
    assert means_by_label(log, "strategy") == {"(1, 10)": 1.5, "(5, 50)": 4.5}
    assert to_dataframe(log).strategy.tolist() == [(1, 10)] * 3 + [(5, 50)] * 3


def test_one_empty_cell_is_no_level(read_text):
    rows = [f"{name},{run},1.5" for name in ("one", "two") for run in (1, 2, 3)]
    with pytest.raises(ValueError, match="line 8, column 'crossover': an empty cell"):
        read_text("\n".join(["crossover,run,fitness", *rows, ",4,1.5"]))


@pytest.mark.parametrize("kind", ["frame", *WRITERS])
@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([True, True, False, False], [True, False]),
        ([0, 1, 0, 0], [True, False]),
        ([True, True, None, None], [1.0, np.nan]),
    ],
)
def test_finished_is_a_coordinate_of_the_runs(tmp_path, kind, flags, expected):
    frame = pd.DataFrame({"run": [0, 0, 1, 1], "gen": [0, 1] * 2, "best": 1.5, "finished": flags})
    finished = log_of(frame.assign(algorithm="A"), kind, tmp_path).coords["finished"]
    assert finished.dims == ("algorithm", "run")
    assert_array_equal(finished.values, np.array([expected]), strict=True)


def test_a_time_of_finishing_is_no_flag(read_text):
    log = read_text("run,fitness,finished\n1,2.5,12:30\n2,3.5,12:45\n")
    assert "finished" not in log.variables
    assert log.finished_column.values.tolist() == ["12:30", "12:45"]


@pytest.mark.parametrize("name", ["violation", "CV", "constraint_violation"])
def test_violation_is_shaped_like_the_fitness(read_text, name):
    log = read_text(f"gen,ind,fitness,{name}\n0,0,1.5,2\n0,1,2.5,2\n1,0,1.5,0\n1,1,0.5,0\n")
    assert log.data_vars["violation"].values.tolist() == [[[2, 2], [0, 0]]]


def test_the_last_generation_is_no_column():
    log = from_dataframe(varied("algorithm", "AB")).assign_coords(last_generation=3)
    assert list(to_dataframe(log)) == ["algorithm", "run", "fitness"]


def test_the_limit_of_csv_is_left_alone(read_text):
    limit = csv.field_size_limit()
    log = read_text(f"run,fitness,genome\n1,2.5,{'01' * limit}\n")
    assert log.sizes["gene"] == 2 * limit
    assert csv.field_size_limit() == limit
