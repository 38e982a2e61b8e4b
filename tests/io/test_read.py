import functools
import itertools
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import tqdm
import xarray as xr
from numpy.testing import assert_array_equal

import evostats
from evostats.io import read, save

CURVE = "gen,best\n0,9.5\n1,{}\n"


def test_factors_from_the_path(write):
    cells = itertools.product(["DE", "L_SHADE"], ["f2", "f10"], [1, 2, 10])
    write({f"out [1]/{a}/{p}/run_{r}.csv": CURVE.format(len(a + p) * r) for a, p, r in cells})
    write({"out [1]/DE/f2/._run_1.csv": "", "out [1]/DE/f2/run_1.png": ""})
    log = read("out [1]/{method}/{problem}/run_{run}.csv", sense="min")
    assert [log[dim].values.tolist() for dim in log.fitness.dims[:3]] == [
        ["DE", "L_SHADE"],
        ["f2", "f10"],
        [1, 2, 10],
    ]
    assert log.fitness.sel(algorithm="L_SHADE", problem="f10", generation=1).values.tolist() == [
        10,
        20,
        100,
    ]
    for pattern in ("{algorithm}/{problem}/*.csv", "{algorithm}/{problem}"):
        xr.testing.assert_identical(read(f"out [1]/{pattern}", sense="min"), log)


def test_numbers_in_the_path(write):
    write({f"m{m}_{r}.csv": CURVE.format(m) for m in ("0.5", "0.10") for r in ("001", "002")})
    log = read("m{mutation}_{seed}.csv")
    assert log.mutation.values.tolist() == [0.1, 0.5]
    assert log.run.values.tolist() == ["001", "002"]
    assert log.fitness.values[:, 0, 1].tolist() == [0.1, 0.5]


def test_a_name_that_splits_two_ways(write, follow):
    write({"L_SHADE_f1_3.csv": CURVE.format(1)})
    logs = follow("{algorithm}_{problem}_{run}.csv", "fits the pattern as")
    assert logs["only the algorithm has several parts"].algorithm.item() == "L_SHADE"
    assert read(r"{algorithm}_{problem:f\d+}_{run}.csv").algorithm.item() == "L_SHADE"


@pytest.mark.parametrize("path", ["a", "a/*.csv", "a/*", "**/*.csv", ["a/log2.csv", "a/log10.csv"]])
def test_each_file_is_a_run(write, path):
    write({"a/log10.csv": "Generation;Best fitness\n0;9,5\n1;10\n", "a/log2.csv": CURVE.format(2)})
    write({"a/README.txt": "words", "a/plot.png": ""})
    log = read(path)
    assert log.run.values.tolist() == [2, 10]
    assert log.fitness.values.tolist() == [[9.5, 2], [9.5, 10]]


@pytest.mark.parametrize(
    "names", [("DE/run1", "PSO/run2"), ("DE", "PSO"), ("f1_r1", "f2_r2"), ("1_1", "2_1")]
)
def test_different_things_are_not_pooled_as_runs(write, follow, names):
    write({f"{name}.csv": CURVE.format(1) for name in names})
    logs = follow(".", "with a pattern").values()
    assert {log.fitness.count().item() for log in logs} == {4}
    assert min(log.fitness.count("run").max() for log in logs) == 1


def test_a_folder_whose_files_or_names_say_what_they_are(write):
    write({f"own/{a}_run{r}.csv": f"algorithm,gen,best\n{a},0,{r}\n" for a in "AB" for r in (1, 2)})
    assert dict(read("own").sizes) == {"algorithm": 2, "run": 2, "generation": 1}
    write({f"problems/f{k}.csv": "run,fitness\n1,2\n2,3\n" for k in (1, 2, 3)})
    assert dict(read("problems").sizes) == {"problem": 3, "run": 2}
    write({f"steps/gen_0{k}.csv": "fitness\n2\n1\n3\n" for k in (1, 2)})
    assert dict(read("steps").sizes) == {"run": 1, "generation": 2, "individual": 3}
    frame = pd.DataFrame({"algorithm": [*"AABB"], "run": [1, 2] * 2, "fitness": range(4)})
    frame.to_parquet("parts", partition_cols=["algorithm"])
    assert read("parts").fitness.values.tolist() == [[0, 1], [2, 3]]


def test_the_run_only_in_the_path_and_no_generation(write):
    write({"run1.txt": "best avg\n9 9.5\n8 9\n7 8\n", "run2.txt": "best avg\n6 7\n5 6\n5 5\n"})
    assert read("run{run}.txt").fitness.values.tolist() == [[9, 8, 7], [6, 5, 5]]


def test_errors_name_the_file(write):
    write({"r1.csv": CURVE.format(1), "r2.csv": CURVE.format("x"), "s1.csv": "gen,avg\n0,1\n"})
    with pytest.raises(ValueError, match=r"r2\.csv, line 3"):
        read("r{run}.csv")
    with pytest.raises(ValueError, match=r"s1\.csv lacks 'best'"):
        read("{algorithm}1.csv")
    with pytest.raises(ValueError, match="no column 'Score'"):
        read("r1.csv", columns={"fitness": "Score"})
    with pytest.raises(ValueError, match="format="):
        read("r1.csv", format="doc")
    for path in ("absent.csv", "{run}.tsv"):
        with pytest.raises(FileNotFoundError):
            read(path)


def test_patterns_over_a_tools_files(write):
    lines = "0 1.0 2.0 2.0\n1 2.0 {0}.0 {0}.0\n"
    write({f"{a}/job.{r}.stat": lines.format(r + len(a)) for a in ("GA", "ES1") for r in (2, 10)})
    log = read("{algorithm}/job.{run}.stat", sense="max")
    assert log.run.values.tolist() == [2, 10]
    assert log.fitness.sel(algorithm="ES1", generation=1).values.tolist() == [5, 13]


def test_patterns_over_saved_logs(write):
    for name, runs in (("DE", [[3, 2], [4, 1]]), ("PSO", [[5, 4, 0]])):
        save(evostats.from_arrays(runs, sense="min"), f"{name}.nc")
    log = read("{algorithm}.nc", sense="min")
    xr.testing.assert_identical(log, evostats.combine({n: read(f"{n}.nc") for n in ("DE", "PSO")}))
    assert read("{algorithm}.nc", chunks="auto").fitness.chunks
    with pytest.raises(ValueError, match="pattern"):
        read("*.nc")
    with pytest.raises(ValueError, match="states that the sense of fitness is 'min'"):
        read("DE.nc", sense="max")


def test_a_glob_over_logs_that_name_their_algorithm(published_logs):
    folder = published_logs / "ioh-split"
    whole, pieces = (read(path).fitness.min("generation") for path in (folder, folder / "*"))
    assert pieces.count() == 25
    xr.testing.assert_allclose(*(x.mean("run").reset_coords(drop=True) for x in (pieces, whole)))
    assert (pieces.optimum == whole.optimum).all()


def test_many_files_show_progress(write, monkeypatch, capsys):
    eager = functools.partial(tqdm.tqdm)
    monkeypatch.setattr(tqdm, "tqdm", lambda *a, **k: eager(*a, **k | {"delay": 0}))
    write({f"run{k}.csv": CURVE.format(k) for k in range(3)})
    read(".")
    assert "0/3" in capsys.readouterr().err


def test_readers_load_on_first_use():
    code = "import sys, evostats.io; print({'pyarrow.csv', 'zarr', 'h5netcdf'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_logbook_of_real_deap_runs(write):
    from deap import algorithms, base, tools

    class Fitness(base.Fitness):
        weights = (1.0,)

    class Bits(list):
        def __init__(self):
            super().__init__(random.choices((0, 1), k=20))
            self.fitness = Fitness()

    toolbox, stats = base.Toolbox(), tools.Statistics(lambda bits: bits.fitness.values)
    toolbox.register("evaluate", lambda bits: (sum(bits),))
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.05)
    toolbox.register("select", tools.selTournament, tournsize=3)
    for name, function in (("avg", np.mean), ("min", np.min), ("max", np.max)):
        stats.register(name, function, axis=0)
    books = []
    for seed in range(3):
        random.seed(seed)
        population = [Bits() for _ in range(20)]
        books.append(algorithms.eaSimple(population, toolbox, 0.5, 0.2, 8, stats, verbose=False)[1])
        pd.DataFrame(books[-1]).to_csv(f"seed{seed}.csv")
    log = read("seed{run}.csv", sense="max")
    assert_array_equal(log.fitness, [np.ravel(book.select("max")) for book in books])
    assert_array_equal(log.evaluations, [np.cumsum(book.select("nevals")) for book in books])


def test_populations_of_real_pymoo_runs(write):
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.optimize import minimize
    from pymoo.problems import get_problem

    rows, results = [], []
    for seed in (11, 12):

        def note(ga, seed=seed):
            rows.extend((seed, ga.n_gen, ga.evaluator.n_eval, one.X, one.F) for one in ga.pop)

        problem = get_problem("sphere", n_var=12)
        results.append(minimize(problem, GA(pop_size=8), ("n_gen", 4), seed=seed, callback=note))
    pd.DataFrame(rows, columns=["seed", "n_gen", "n_eval", "X", "F"]).to_csv("ga.csv", index=False)
    last = read("ga.csv", sense="min").sel(generation=4)
    np.testing.assert_allclose(last.fitness.min("individual"), [r.F[0] for r in results], atol=1e-8)
    np.testing.assert_allclose(last.genome, [r.pop.get("X") for r in results], atol=1e-8)
    assert last.evaluations.values.tolist() == [32, 32]


@pytest.mark.parametrize("odd", ["", "\n", "# seed 1\n", '"2",7.5\n'])
def test_many_alike_files_read_as_each_does_alone(write, odd):
    texts = {f"run{k}.csv": f"gen,best\r\n0,{k}.5\r\n1,0.25" + "\n" * (k % 2) for k in range(4)}
    texts["run1.csv"] += odd
    write(texts)
    log = read("run{run}.csv", sense="min")
    for k in range(4):
        alone = read(f"run{k}.csv", sense="min").fitness.values[0]
        assert log.fitness.sel(run=k).dropna("generation").values.tolist() == alone.tolist()
    write({"run3.csv": "gen,best\r\n0,1.5\r\n1,oops\n"})
    with pytest.raises(ValueError, match=r"run3\.csv, line 3"):
        read("run{run}.csv", sense="min")


@pytest.mark.parametrize("last", ["B,7,0,1.5", "B,extra,0,1.5", "B,12345678901,0,1.5"])
def test_a_large_file_may_change_its_kind_of_label_late(write, last):
    rows = (f"A,{row % 5},{row // 5},{row}.5\n" for row in range(80_000))
    write({"log.csv": "algorithm,run,generation,fitness\n" + "".join(rows) + "\n" + last})
    log = read("log.csv", sense="min")
    assert log.fitness.count() == 80_001
    assert log.generation.dtype == int
    assert log.fitness.sel(algorithm="A")[3, 10] == 53.5
    assert str(log.run_id.sel(algorithm="B")[0].item()).removesuffix(".0") == last.split(",")[1]


def test_files_whose_numbers_lie_far_apart_are_not_pooled_as_runs(tmp_path):
    for cities in (51, 76, 101):
        (tmp_path / f"eil{cities}.csv").write_text(f"gen,best\n0,{cities * 9}\n1,{cities * 8}\n")
    with pytest.raises(ValueError, match=r"\{problem\}\.csv"):
        read(tmp_path, sense="min")
    log = read(tmp_path / "{problem}.csv", sense="min")
    assert log.fitness.sel(problem="eil76", generation=1).item() == 76 * 8
    assert read(tmp_path / "eil{run}.csv", sense="min").sizes["run"] == 3
