import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from evostats.io import from_dataframe, read

MEANS, DEVIATIONS = [[1.5, 3.5], [2.5, 4.5]], [[0.1, 0.3], [0.2, 0.4]]
FORMS = {
    "columns": "algorithm,function,best,mean,std\n"
    "DE,F1,1,1.5,0.1\nDE,F2,1,3.5,0.3\nPSO,F1,0,2.5,0.2\nPSO,F2,0,4.5,0.4\n",
    "named columns": "Method,Func,MeanError,Std. Dev.,avg_time\n"
    "DE,F1,1.5,0.1,9\nDE,F2,3.5,0.3,9\nPSO,F1,2.5,0.2,8\nPSO,F2,4.5,0.4,8\n",
    "merged labels": "algorithm,function,mean,sd\n"
    "DE,F1,1.5,0.1\n,F2,3.5,0.3\nPSO,F1,2.5,0.2\n,F2,4.5,0.4\n",
    "headers": "Function,DE_mean,DE_std,Mean (PSO),Std (PSO)\n"
    "F1,1.5,0.1,2.5,0.2\nF2,3.5,0.3,4.5,0.4\n",
    "two levels": ",DE,,PSO,\nFunction,Mean,Std,Mean,Std\nF1,1.5,0.1,2.5,0.2\nF2,3.5,0.3,4.5,0.4\n",
    "labels last": "DE,,PSO,,\nMean,Std,Mean,Std,Function\n"
    "1.5,0.1,2.5,0.2,F1\n3.5,0.3,4.5,0.4,F2\n",
    "pandas": ",mean,mean,std,std\nalgorithm,DE,PSO,DE,PSO\nfunction,,,,\n"
    "F1,1.5,2.5,0.1,0.2\nF2,3.5,4.5,0.3,0.4\n",
    "rows": "Function,Metric,DE,PSO\nF1,Mean,1.5,2.5\nF1,Std,0.1,0.2\n"
    "F2,Mean,3.5,4.5\nF2,Std,0.3,0.4\n",
    "merged rows": ",,DE,PSO\nF1,Ave,1.5,2.5\n,Std,0.1,0.2\n,Rank,1,2\n"
    "F2,Ave,3.5,4.5\n,Std,0.3,0.4\n,Rank,1,2\n",
    "long rows": "algorithm,problem,statistic,value\nDE,F1,mean,1.5\nDE,F2,mean,3.5\n"
    "PSO,F1,mean,2.5\nPSO,F2,mean,4.5\nDE,F1,std,0.1\nDE,F2,std,0.3\nPSO,F1,std,0.2\n"
    "PSO,F2,std,0.4\n",
    "bare means": "Func,DE,DE_std,PSO,PSO_std\nF1,1.5,0.1,2.5,0.2\nF2,3.5,0.3,4.5,0.4\n",
    "joined labels": ",F1,F2\nDE mean,1.5,3.5\nDE std,0.1,0.3\nPSO mean,2.5,4.5\nPSO std,0.2,0.4\n",
    "french": "Algorithme,Fonction,Meilleur,Moyenne,Écart-type\n"
    "DE,F1,1,1.5,0.1\nDE,F2,1,3.5,0.3\nPSO,F1,0,2.5,0.2\nPSO,F2,0,4.5,0.4\n",
    "plus minus": "function,DE,PSO\nF1,1.5 ± 0.1,2.5±0.2\nF2,3.5 +/- 0.3,4.5 ± 0.4\n",
    "european": "function;DE;PSO\nF1;1,5 ± 0,1;2,5 ± 0,2\nF2;3,5 ± 0,3;4,5 ± 0,4\n",
    "brackets": "Problem,DE,PSO\nF1,1.5e+0 (1.0e-1) +,2.5e+0 (2.0e-1)\n"
    "F2,3.5e+0 (3.0e-1) =,4.5e+0 (4.0e-1)\n",
    "one column of pairs": "algorithm,problem,error,time\nDE,F1,1.5 ± 0.1,3 ± 1\n"
    "DE,F2,3.5 ± 0.3,3 ± 1\nPSO,F1,2.5 ± 0.2,3 ± 1\nPSO,F2,4.5 ± 0.4,3 ± 1\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_the_fitness_of_a_summary_is_its_mean(read_text, form):
    log = read_text(FORMS[form]).sel(algorithm=["DE", "PSO"], problem=["F1", "F2"], run=0)
    assert_array_equal(log.fitness, MEANS)
    assert_array_equal(log.std_fitness, DEVIATIONS)
    assert log.fitness.attrs["score"] == "mean_of_runs"


def test_the_steady_beat_the_lucky(read_text):
    rows = [
        f"Lucky,f{k},30,{k},{50 + k},20\nSteady,f{k},25,{k + 1},{k + 2},0.5\n" for k in range(8)
    ]
    text = "algorithm,function,runs,best,mean,std\n" + "".join(rows)
    log = read_text(text)
    assert (log.fitness.sel(algorithm="Steady") < log.fitness.sel(algorithm="Lucky")).all()
    assert log.n_runs.isel(problem=0, run=0).values.tolist() == [30, 25]
    assert log.best_fitness.sel(problem="f3", run=0).values.tolist() == [3, 4]
    by_best = read_text(text, columns={"fitness": "best"}).fitness
    assert by_best.sel(problem="f3", run=0).values.tolist() == [3, 4]
    assert "score" not in by_best.attrs


def test_what_pandas_aggregates(tmp_path):
    runs = pd.DataFrame({"algorithm": [*"AABB"], "best": [1, 2, 2, 5], "time": [1, 2, 3, 4]})
    summary = runs.groupby("algorithm").agg(["mean", "std", "min"])
    summary.to_csv(tmp_path / "a.csv")
    summary.to_excel(tmp_path / "a.xlsx")
    summary.reset_index().to_csv(tmp_path / "b.csv", index=False)
    runs.groupby("algorithm").best.describe().to_csv(tmp_path / "c.csv")
    logs = [read(path, sense="min") for path in tmp_path.iterdir()]
    for log in [*logs, from_dataframe(summary, sense="min")]:
        assert log.fitness.sel(algorithm=["A", "B"], run=0).values.tolist() == [1.5, 3.5]
        assert log.min_fitness.values.ravel().tolist() == [1, 2]
    described = pd.DataFrame({"DE": [1, 2], "PSO": [2, 5]}).describe()
    log = from_dataframe(described, sense="min")
    assert log.fitness.values.tolist() == [[1.5], [3.5]]
    assert log.n_runs.values.tolist() == [[2], [2]]


@pytest.mark.parametrize("header", ["algorithm", "Name", "", "dim"])
def test_means_alone(read_text, header):
    first, second = (10, 30) if header == "dim" else ("DE", "PSO")
    log = read_text(f"{header},mean\n{first},1.5\n{second},2.5\n")
    assert log.fitness.sel({header or "algorithm": second}).item() == 2.5
    assert log.fitness.attrs["score"] == "mean_of_runs"


def test_means_at_each_value_of_an_unknown_setting(read_text):
    log = read_text("algorithm,knob,best,mean\nA,0.1,1,5\nA,0.3,2,6\nB,0.1,3,7\nB,0.3,4,8\n")
    assert log.fitness.sel(knob=0.3, run=0).values.tolist() == [6, 8]


def test_means_of_several_quantities(follow_text, read_text):
    text = "algorithm,hv_mean,hv_std,igd_mean,igd_std\nA,1.5,0.1,7.5,0.7\nB,2.5,0.2,8.5,0.8\n"
    logs = follow_text(text, "has means of 'hv', 'igd'")
    assert list(logs) == ["'hv_mean' is the fitness", "'igd_mean' is the fitness"]
    assert logs["'igd_mean' is the fitness"].std_fitness.values.tolist() == [[0.7], [0.8]]
    both = read_text(text, sense={"hv_mean": "max", "igd_mean": "min"})
    assert both.hv_mean.attrs["score"] == "mean_of_runs"
    pairs = read_text("algorithm,HV,IGD\nA,1.5 ± 0.1,7 ± 2\n", sense={"HV": "max"})
    assert (pairs.HV.item(), pairs.IGD_std.item()) == (1.5, 2)
    assert read_text(text, sense=None).igd_mean.values.tolist() == [[7.5], [8.5]]


def test_means_of_unknown_algorithms(follow_text, read_text):
    text = "problem,ant_mean,ant_std,bee_mean,bee_std\nf,1.5,0.1,2.5,0.2\ng,3.5,0.3,4.5,0.4\n"
    logs = follow_text(text, "Which is the fitness")
    assert_array_equal(logs["they are algorithms"].fitness.squeeze(), MEANS)
    with pytest.raises(ValueError, match=r"labels the headers, but .* names each problem"):
        read_text(text, across="problem")


def test_the_best_of_runs_is_not_taken_unasked(follow_text):
    logs = follow_text("algorithm,best,median,worst\nA,1,5,9\nB,2,3,4\n", "only the luckiest")
    assert logs["'median' is to be compared"].fitness.values.tolist() == [[5], [3]]
    assert logs["'best' is to be compared"].fitness.values.tolist() == [[1], [2]]


@pytest.mark.parametrize(
    "text",
    [
        "run,best,mean,std\n1,1.5,7,1\n2,2.5,8,1\n",
        "gen,best,mean,std\n1,1.5,7,1\n2,2.5,8,1\n",
        "algorithm,fitness,avg_degree\nA,1.5,7\nB,2.5,8\n",
        "problem,run1,run2,mean,std\nf,1.5,2.5,2,0.7\n",
        "problem,DE,PSO,mean\nf,1.5,2.5,2\n",
    ],
)
def test_other_means_make_no_summary(read_text, text):
    fitness = read_text(text).fitness
    assert np.ravel(fitness).tolist() == [1.5, 2.5]
    assert "score" not in fitness.attrs


@pytest.mark.parametrize("slip", ["MEAN", "Maen"])
def test_a_misspelt_statistic(read_text, slip):
    with pytest.raises(ValueError, match=f"line 6, column 'Metric': '{slip}' is not how"):
        read_text(FORMS["rows"] + f"F3,{slip},1,2\nF3,Std,3,4\n")


def test_problems_of_which_few_are_known(read_text):
    names = "Sphere,Ackley,Step,Kowalik,Branin,Shekel 5,De Jong,Quartic,Trid"
    log = read_text(f",{names}\navg,1,2,3,4,5,6,7,8,9\nstd{',0.5' * 9}\n")
    assert log.fitness.sel(problem=names.split(","), run=0).values.tolist() == [*range(1, 10)]


def test_a_rank_in_brackets_is_no_deviation(read_text):
    with pytest.raises(ValueError, match=r"'1.5 \(1\)' is not a number"):
        read_text("problem,DE,PSO\nf,1.5 (1),2.5 (2)\ng,3.5 (2),0.5 (1)\n")


def test_a_sheet_for_each_algorithm(follow):
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    for row in (["population", 50], ["runs", 30]):
        book.active.append(row)
    for name, means in zip(("DE", "PSO"), MEANS, strict=True):
        sheet = book.create_sheet(name)
        for row in (["function", "mean"], ["F1", means[0]], ["F2", means[1]]):
            sheet.append(row)
    book.save("a.xlsx")
    logs = follow("a.xlsx", "has the sheets 'DE', 'PSO'")
    assert_array_equal(logs["each sheet is one algorithm"].fitness.squeeze(), MEANS)
    assert len(logs) == 1
    assert_array_equal(read("a.xlsx", sheet="PSO").fitness.squeeze(), MEANS[1])
    book["DE"].title, book["PSO"].title = "Run 1", "Run 2"
    book.save("b.xlsx")
    assert follow("b.xlsx", "has the sheets")["each sheet is one run"].sizes["run"] == 2
    with pytest.raises(ValueError, match=r"No sheet of a\.xlsx matches 'run\{run\}'"):
        read("a.xlsx", sheet="run{run}")


def curves_over_runs(statistics):
    finals = {"DE": [2, 2, 2], "PSO": [1, 7, 7]}
    rows = [(a, g, v + 1 - g) for a, values in finals.items() for v in values for g in (0, 1)]
    runs = pd.DataFrame(rows, columns=["algorithm", "gen", "best"])
    return runs.groupby(["algorithm", "gen"]).best.agg(statistics).reset_index()


@pytest.mark.parametrize("count", [[], ["count"]])
@pytest.mark.parametrize(("sense", "luckiest"), [("min", [2, 1]), ("max", [2, 7])])
def test_curves_of_statistics_may_be_over_runs(follow, count, sense, luckiest):
    frame = curves_over_runs([*count, "mean", "std", "min", "max"])
    means, single = follow(frame, f"'{sense}' is only the luckiest", sense=sense).values()
    assert_array_equal(means.fitness.sel(generation=1).squeeze(), [2, 5])
    assert means.fitness.attrs["score"] == "mean_of_runs"
    assert ("n_runs" in means) == bool(count)
    assert_array_equal(single.fitness.sel(generation=1).squeeze(), luckiest)
    assert "score" not in single.fitness.attrs
    assert "worst_fitness" in single


def test_curves_that_show_one_run_read_at_once(follow):
    frame = curves_over_runs(["mean", "min"])
    for shown in (frame.assign(run=1), frame.assign(nevals=50), frame[2:]):
        assert from_dataframe(shown, sense="min").fitness.values.ravel()[-1] == 1
    assert len(follow(frame[2:].assign(runs=3), "only the luckiest")) == 2
