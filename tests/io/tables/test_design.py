import itertools

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

import evostats
from evostats.io import from_dataframe, read, to_dataframe
from tests.logs import bare


def crossed(**levels):
    frame = pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))
    return frame.assign(fitness=np.random.default_rng(0).random(len(frame)))


@pytest.mark.parametrize("seed", range(8))
def test_shuffled_ragged_rows_land_where_pandas_puts_them(seed):
    frame = crossed(algorithm="AB", run=range(3), generation=[0, 5, 10], individual=range(6))
    frame = frame.sample(frac=0.95, random_state=seed)
    before = frame.copy()
    log = from_dataframe(frame, sense="min")
    expected = frame.set_index(list(frame.columns[:4])).to_xarray()
    xr.testing.assert_equal(bare(log.fitness), expected.fitness.reindex_like(log))
    assert log.alive.sum() == len(frame)
    assert log.algorithm.values.tolist() == frame.algorithm.unique().tolist()
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("name", ["mutation", "alpha", "landscape"])
@pytest.mark.parametrize(
    "axes",
    [
        {},
        {"run": range(3)},
        {"run": range(3), "gen": range(4)},
        {"run": range(3), "gen": range(4), "ind": range(3)},
    ],
)
@pytest.mark.parametrize("slowest", [True, False])
def test_a_varied_setting_is_a_factor(name, axes, slowest):
    levels = {name: ["flat", "rough"] if name == "landscape" else [0.01, 0.1]}
    axes = axes or {"dropped": range(5)}
    frame = crossed(algorithm="AB", **(levels | axes if slowest else axes | levels))
    frame = frame.drop(columns="dropped", errors="ignore")
    log = from_dataframe(frame, sense="min", rows=None if "run" in frame else "run")
    assert log.fitness.dims[:3] == ("algorithm", name, "run")
    assert log.fitness.size == len(frame)
    means = frame.groupby(name).fitness.mean()
    np.testing.assert_allclose(log.fitness.groupby(name).mean(...), means)


@pytest.mark.parametrize("name", ["pop_size", "alpha"])
def test_a_factor_is_found_though_every_seed_differs(name):
    frame = crossed(**{name: [10, 50]}, seed=range(4), gen=range(3))
    frame["seed"] += frame[name] * 100
    log = from_dataframe(frame.assign(host=frame[name] // 10, sigma=0.9**frame.gen), sense="min")
    assert dict(log.fitness.sizes) == {name: 2, "run": 4, "generation": 3}
    assert log.run_id.values.tolist() == [[1000, 1001, 1002, 1003], [5000, 5001, 5002, 5003]]
    assert log.sigma.dims == log.fitness.dims
    assert log.host.dims == (name, "run")


def test_outcomes_and_nested_settings_are_no_factors():
    frame = crossed(algorithm="AB", run=range(6))
    frame = frame.assign(status=np.where(frame.run < 3, "ok", "late"), a=1, time=frame.run % 2)
    log = from_dataframe(frame.assign(pop_size=frame.algorithm.map({"A": 5, "B": 9}), budget=99))
    assert dict(log.sizes) == {"algorithm": 2, "run": 6}
    assert {"status", "pop_size", "time", "a_column"} < set(log.variables)
    assert log.max_evaluations.item() == 99


def test_budgets_are_not_pooled():
    frame = crossed(method="AB", budget=[10, 99], r=range(3)).drop(columns="r")
    log = from_dataframe(frame, rows="run")
    assert dict(log.sizes) == {"algorithm": 2, "max_evaluations": 2, "run": 3}


def test_one_label_from_several_columns():
    frame = crossed(function="fg", dim=[2, 10], run=range(2))
    log = from_dataframe(frame, columns={"problem": ["function", "dim"]})
    assert log.problem.values.tolist() == ["f_2", "f_10", "g_2", "g_10"]


@pytest.mark.parametrize(
    "axes",
    [
        {"algorithm": "AB", "run": range(3)},
        {"algorithm": "AB", "problem": "fgh"},
        {"run": range(3), "gen": range(4)},
        {"run": range(3), "gen": range(4), "ind": range(3)},
    ],
)
def test_duplicate_rows_are_refused(axes):
    frame = crossed(**axes)
    tables = [pd.concat([frame, frame[-1:].assign(fitness=0.5)])]
    if "run" in axes:
        tables += [pd.concat([frame, frame]), pd.concat([frame, frame]).sort_index()]
    for table in tables:
        with pytest.raises(ValueError, match="duplicate rows for"):
            from_dataframe(table, sense="min")


def test_populations_without_an_individual_column():
    frame = crossed(run=range(2), gen=range(3), i=range(4)).drop(columns="i")[:-1]
    log = from_dataframe(frame.assign(species=list("aab" * 8)[:-1]))
    assert dict(log.sizes) == {"run": 2, "generation": 3, "individual": 4}
    assert_array_equal(log.fitness.values.ravel()[:-1], frame.fitness)
    assert log.species.values[-1, -1].tolist() == ["b", "a", "a", ""]


def test_growing_ids_do_not_widen_the_array():
    frame = crossed(gen=range(3), individual=range(2)).assign(individual=range(10, 16))
    log = from_dataframe(frame)
    assert log.individual_id.values.tolist() == [[[10, 11], [12, 13], [14, 15]]]


def test_runs_appended_without_a_label(read_text):
    text = "gen,best\n0,9\n1,8\ngen,best\n0,7\n1,6\n2,5\n"
    with pytest.raises(ValueError, match=r'(?s)line 2 and .*line 5.*rows="run"'):
        read_text(text)
    assert_array_equal(read_text(text, rows="run").fitness, [[9, 8, np.nan], [7, 6, 5]])


def test_a_curve_is_not_taken_for_runs(read_text):
    text = "fitness\n" + "".join(f"{n}\n" for n in range(9, 0, -1))
    with pytest.raises(ValueError, match='rows="generation"'):
        read_text(text)
    assert read_text(text, rows="generation").sizes == {"run": 1, "generation": 9}
    assert read_text("fitness\n0,5\n2,5\n1\n", rows="run").fitness.values.tolist() == [0.5, 2.5, 1]


def test_an_unknown_counter_is_asked_about():
    frame = crossed(run=range(2), tick=range(5))
    with pytest.raises(ValueError, match="'generation': 'tick'"):
        from_dataframe(frame)
    assert from_dataframe(frame, columns={"generation": "tick"}).sizes["generation"] == 5


def test_timestamps_taken_for_generations():
    rows = np.arange(300_000)
    frame = pd.DataFrame({"run": rows // 2, "generation": rows * 977 + 10**12, "fitness": 1.0})
    with pytest.raises(MemoryError, match=r"GB.*times or ids"):
        from_dataframe(frame)


def test_min_and_max_follow_the_sense(read_text):
    text = "gen,nevals,avg,std,min,max\n0,50,5,1,1,9\n1,31,4,1,2,8\n2,35,4,1,3,7\n"
    log = read_text(text, sense="max")
    assert log.fitness.values.tolist() == [[9, 8, 7]]
    assert log.worst_fitness.values.tolist() == [[1, 2, 3]]
    assert log.evaluations.values.tolist() == [[50, 81, 116]]
    assert set(read_text(text, sense=None)) == {
        f"{s}_fitness" for s in ("mean", "std", "min", "max")
    }


@pytest.mark.parametrize(
    ("name", "logged", "expected"),
    [
        ("nevals", [5, 5, 5, 5], [5, 10, 15, 20]),
        ("nevals", [5, 10, 15, 20], [5, 10, 15, 20]),
        ("nevals", [5, 5, 5, 10], [5, 10, 15, 25]),
        ("nevals", [10, 88, 91, 95], None),
        ("evals", [9, 5, 6, 4], [9, 14, 20, 24]),
        ("n_evals", [5, 9, 9, 20], [5, 9, 9, 20]),
        ("evaluations", [9, 8, 7, 6], [9, 17, 24, 30]),
        ("evaluations", [99, 99, 99, 99], None),
        ("evaluations", [10, 20, 5, 15], None),
    ],
)
def test_costs_and_totals(name, logged, expected):
    frame = pd.DataFrame({"gen": range(4), name: logged, "best": 1.0})
    if expected:
        assert from_dataframe(frame).evaluations.values.tolist() == [expected]
    else:
        with pytest.raises(ValueError, match="'nevals': "):
            from_dataframe(frame)
    assert_array_equal(
        from_dataframe(frame, columns={"nevals": name}).evaluations[0], np.cumsum(logged)
    )


def test_costs_of_some_generations_give_no_total():
    log = from_dataframe(pd.DataFrame({"gen": [0, 10, 20], "nevals": 5, "best": 1.0}))
    assert "evaluations" not in log.coords
    assert log.nevals.values.tolist() == [[5, 5, 5]]


def test_a_row_per_evaluation(read_text):
    log = read_text("run,evaluations,y\n1,1,9\n1,700,3\n1,20,5\n2,1,8\n2,33,2\n")
    assert_array_equal(log.evaluations, [[1, 20, 700], [1, 33, np.nan]])
    assert_array_equal(log.fitness, [[9, 5, 3], [8, 2, np.nan]])
    assert log.generation.attrs == {"counts": "records"}
    frame = crossed(gen=range(2), ind=range(3)).assign(evaluation=range(1, 7))
    assert from_dataframe(frame).evaluations.values.tolist() == [[3, 6]]
    runs = read_text("algorithm,nfev,fitness\nA,90,1\nA,70,3\nA,80,2\n", rows="run")
    assert runs.evaluations.dims == ("algorithm", "run")


def test_objectives_and_metrics(read_text):
    text = "run,gen,ind,f1,f2\n0,0,0,1,2\n0,0,1,3,4\n"
    lists = 'run,gen,ind,fitness\n0,0,0,"(1, 2)"\n0,0,1,"(3, 4)"\n'
    for table, columns in ((text, None), (text, {"fitness": ["f1", "f2"]}), (lists, None)):
        log = read_text(table, sense=["min", "max"], columns=columns)
        assert log.fitness.values.tolist() == [[[[1, 2], [3, 4]]]]
        assert log.objective_sense.values.tolist() == ["min", "max"]
    wide, senses = "problem,run,HV,IGD\nf,1,0.9,5\nf,2,0.8,6\n", {"HV": "max", "IGD": "min"}
    long = "problem,run,metric,value\nf,1,HV,0.9\nf,1,IGD,5\nf,2,HV,0.8\nf,2,IGD,6\n"
    logs = (read_text(text, sense=senses).drop_attrs(deep=False) for text in (wide, long))
    xr.testing.assert_identical(*logs)
    assert read_text(long, sense=senses).HV.sense == "max"
    with pytest.raises(ValueError, match=r"Which column.*'HV', 'IGD'"):
        read_text(wide)


@pytest.mark.parametrize(
    "text",
    [
        "generation,run_1,run_2\n0,9,7\n1,8,\n",
        "Run 1,Run 2,Mean\n9,7,8\n8,,8\n",
        "gen,1,2\n0,9,7\n1,8,\n",
        "run,gen0,gen1\n1,9,8\n2,7,\n",
    ],
)
def test_a_column_per_run(read_text, text):
    log = read_text(text)
    assert log.run.values.tolist() == [1, 2]
    assert_array_equal(log.fitness, [[9, 8], [7, np.nan]])


@pytest.mark.parametrize(
    "text",
    [
        "Function,Dim,Ant,Bee\nF1,30,1.5,2.5\nF2,30,3.5,4.5\n",
        ",Ant,Bee\nF1,1.5,2.5\nF2,3.5,4.5\n",
        "Algorithm,F1,F2\nAnt,1.5,3.5\nBee,2.5,4.5\n",
        ",F1,F2\nAnt,1.5,3.5\nBee,2.5,4.5\n",
    ],
)
def test_problems_by_algorithms(read_text, text):
    log = read_text(text)
    assert log.fitness.dims == ("algorithm", "problem", "run")
    assert log.fitness.sel(algorithm="Bee", problem=["F1", "F2"]).values.tolist() == [[2.5], [4.5]]


def test_wide_tables_that_need_a_word(read_text):
    with pytest.raises(ValueError, match=r'(?s)rows="run".*rows="problem"'):
        read_text("DE,PSO\n1,2\n3,4\n")
    assert read_text("DE,PSO\n1,2\n3,4\n", rows="run").fitness.values.tolist() == [[1, 3], [2, 4]]
    with pytest.raises(ValueError, match="across="):
        read_text("run,ant,bee\n1,1,2\n2,3,4\n")
    assert read_text("run,ant,bee\n1,1,2\n2,3,4\n", across="algorithm").sizes["algorithm"] == 2
    with pytest.raises(ValueError, match="summary"):
        read_text("problem,DE,PSO\nf,1,2\ng,3,4\nAverage rank,1,2\n")
    with pytest.raises(ValueError, match="line 3, column 'PSO'"):
        read_text("problem,DE,PSO\nf,1,2\ng,3,4*\n")


def test_demsar(published_logs):
    from scipy import stats

    fitness = read(published_logs / "demsar-2006", sense="max").fitness.squeeze("run")
    ranks = stats.rankdata(-fitness, axis=0).mean(axis=1)
    np.testing.assert_allclose(ranks, [3.1429, 2, 2.9286, 1.9286], atol=5e-5)
    assert stats.friedmanchisquare(*fitness).statistic == pytest.approx(10.952381)


@pytest.mark.parametrize("genes", [[[0, 1], [1, 1]], [[0.5, 2], [1, -3]]])
@pytest.mark.parametrize("sense", ["min", ["min", "max"]])
def test_the_tidy_table_reads_back(tmp_path, genes, sense):
    a, b = (1.5, np.nan) if sense == "min" else ([1.5, 2], [3, 4])
    one = evostats.from_arrays(
        [[[a, b], [a]], [[b, a]]], [[genes, genes[:1]], [genes]], sense=sense, evaluations=[2, 3]
    )
    log = evostats.combine({"DE": one, "PSO": one.assign_coords(evaluations=2 * one.evaluations)})
    frame = to_dataframe(log)
    assert len(frame) == 10
    frame.to_csv(tmp_path / "tidy.csv")
    for back in (from_dataframe(frame, sense=sense), read(tmp_path / "tidy.csv", sense=sense)):
        xr.testing.assert_identical(back.drop_attrs(deep=False), log)


def test_the_tidy_table_of_a_result():
    result = xr.Dataset({"n": ("a", [3, 4]), "pvalue": 0.5}, {"a": ["x", "y"], "test": "t"})
    expected = {"a": ["x", "y"], "test": ["t", "t"], "n": [3, 4], "pvalue": [0.5, 0.5]}
    assert to_dataframe(result).to_dict("list") == expected
    assert to_dataframe(result.pvalue).to_dict("list") == {"test": ["t"], "pvalue": [0.5]}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("de,4,1.5", "line 8.*'de' is nearly 'DE'"),
        ("DE.,4,1.5", "nearly 'DE'"),
        ("Total,12,9.0", "line 8.*summary"),
        ("DE,4,(3.0)", "line 8.*not a number"),
    ],
)
def test_a_slip_in_one_row_becomes_no_group_or_value(read_text, row, message):
    rows = [f"{name},{run},1.5" for name in ("DE", "Best") for run in (1, 2, 3)]
    text = "\n".join(["algorithm,run,fitness", *rows, ""])
    assert read_text(text).algorithm.values.tolist() == ["DE", "Best"]
    with pytest.raises(ValueError, match=message):
        read_text(text + row)


def test_errors_beside_an_optimum_need_a_word(read_text):
    text = "algorithm,run,error,optimum\nA,0,1.5,100\nA,1,2.5,100\n"
    with pytest.raises(ValueError, match="measured from 'optimum' already"):
        read_text(text)
    assert "optimum" not in read_text(text, columns={"optimum": None}).coords
    assert read_text(text, columns={"optimum": "optimum"}).optimum == 100


@pytest.mark.parametrize("header", ["No.,Function", "Function,BKS", "Function,fmin"])
def test_counters_and_optima_are_no_algorithms(read_text, header):
    cells = "{0},F{0}" if header.startswith("No") else "F{0},{0}"
    text = f"{header},GA,PSO\n" + "".join(f"{cells.format(i)},7.5,8.5\n" for i in (1, 2, 3))
    columns = None
    if "fmin" in header:
        with pytest.raises(ValueError, match="If it is the optimum"):
            read_text(text)
        columns = {"optimum": "fmin"}
    assert read_text(text, columns=columns).algorithm.values.tolist() == ["GA", "PSO"]


def test_deviations_are_no_algorithms(read_text):
    log = read_text("Function,DE_mean,DE_std,PSO_mean,PSO_std\nF1,1,2,3,4\nF2,5,6,7,8\n")
    assert log.algorithm.values.tolist() == ["DE", "PSO"]
    assert log.fitness.squeeze().values.tolist() == [[1, 5], [3, 7]]
