"""What the manual describes without an example that a plain install could run."""

import multiprocessing
import os
import time
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr
from files import FORMATS, write, write_xlsx
from scipy.optimize import differential_evolution, rosen

import evostats
from evostats.simulators import sga, sweep, workers

GRID = {"mutation": [0, 0.1, 0.2]}
TABLE = pd.DataFrame(
    {"algorithm": ["DE", "DE", "PSO", "PSO"], "run": [0, 1, 0, 1], "fitness": [0.5, 1.5, 2.5, 3.5]}
)
WRITERS = {
    "runs.csv": lambda path: TABLE.to_csv(path, index=False),
    "runs.csv.gz": lambda path: TABLE.to_csv(path, index=False),
    "runs.tsv": lambda path: TABLE.to_csv(path, index=False, sep="\t"),
    "runs.txt": lambda path: TABLE.to_string(path, index=False),
    "runs.xlsx": lambda path: write_xlsx(TABLE, path),
    "runs.parquet": TABLE.to_parquet,
    "runs.jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True),
}


def test_a_sweep_on_several_processes(monkeypatch, tmp_path):
    monkeypatch.setattr(workers, "cores", lambda: 2)

    def once_two_processes_work(**keywords):
        (tmp_path / str(os.getpid())).touch()
        deadline = time.monotonic() + 60
        while len(list(tmp_path.iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        return sga(**keywords)

    log = sweep(once_two_processes_work, GRID, seed=1)
    assert len(list(tmp_path.iterdir())) == 2
    xr.testing.assert_identical(log, sweep(sga, GRID, seed=1))


@pytest.mark.parametrize(
    "pool",
    [ThreadPoolExecutor, lambda n: ProcessPoolExecutor(n, multiprocessing.get_context("spawn"))],
    ids=["threads", "processes"],
)
def test_a_sweep_on_an_executor(pool):
    keywords = {"seed": 1, "fitness": lambda bits: bits.sum(axis=1)}
    with pool(2) as executor:
        log = sweep(sga, GRID, executor=executor, **keywords)
    xr.testing.assert_identical(log, sweep(sga, GRID, **keywords))


@pytest.mark.parametrize("name", WRITERS)
def test_a_table_is_read(name):
    WRITERS[name](name)
    log = evostats.read(name, sense="min")
    assert log.algorithm.values.tolist() == ["DE", "PSO"]
    assert log.fitness.values.tolist() == [[0.5, 1.5], [2.5, 3.5]]


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_of_the_field_is_read(name):
    write(FORMATS[name], name)
    path = Path(name, *FORMATS[name]) if name in ("deap", "optuna") else name
    log = evostats.read(path, format=name, sense="min")
    assert log["IGD" if name == "jmetal" else "fitness"].min() == 2


@pytest.mark.parametrize("name", ["runs.nc", "runs.zarr"])
def test_a_log_and_a_result_with_text_labels_are_saved(name):
    from_table = evostats.from_dataframe(TABLE, sense="min")
    by_hand = xr.concat([sga(seed=1), sga(seed=2)], pd.Index(["Ω", "two"], name="algorithm"))
    swept = sweep(sga, {"selection": ["roulette", "tournament"]}, runs=5, seed=1)
    for saved in (from_table, by_hand, swept, swept.evo.kruskal()):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            saved.evo.save(name)
        xr.testing.assert_identical(evostats.read(name), saved)


def test_scipy_is_recorded():
    recorder = evostats.Recorder(sense="min")
    callback = recorder.run(seed=1).scipy()
    result = differential_evolution(
        rosen, [(-2, 2)] * 2, maxiter=5, polish=False, rng=1, callback=callback
    )
    assert recorder.to_dataset().fitness.min() == result.fun


@pytest.mark.parametrize("form", ["csv", "markdown", "html", "latex"])
def test_a_table_is_written(form):
    assert "griewank" in evostats.datasets.load("metaphors").evo.compare().evo.table(form)


def test_the_report_exports_figures_and_tables():
    evostats.datasets.load("forgetting").evo.report("report.html", export="paper")
    assert {path.suffix for path in Path("paper").iterdir()} == {".pdf", ".tex", ".csv"}
