import re

import pytest

import evostats


@pytest.mark.parametrize(("name", "mark"), [("{}{}.csv", ","), ("{}.{}.tsv", " ")])
def test_an_experiments_fronts(read, name, mark):
    files = {"data/NSGAII/ZDT1/BEST_HV_FUN.csv": "0,0\n"}
    for algorithm, run, front in [
        ("NSGAII", 10, "2 2\n"),
        ("NSGAII", 2, "1 3\n3 1\n"),
        ("SMPSO", 2, "4 4\n"),
    ]:
        for kind, text in [("FUN", front), ("VAR", front.replace("\n", " 0.5\n"))]:
            files[f"data/{algorithm}/ZDT1/{name.format(kind, run)}"] = text.replace(" ", mark)
    log = read(files).sel(problem="ZDT1")
    areas = log.evo.hypervolume([5, 5])
    assert [*areas.sel(algorithm="NSGAII"), areas.sel(algorithm="SMPSO")[0]] == [12, 9, 1]
    assert log.genome.sel(algorithm="NSGAII")[0].values.tolist() == [[1, 3, 0.5], [3, 1, 0.5]]


@pytest.mark.parametrize(
    ("variables", "genome"),
    [
        ("0110\n1000\n", [[0, 1, 1, 0], [1, 0, 0, 0]]),
        ("[True, False] \n[False, False] \n", [[1, 0], [0, 0]]),
        ("10,11\n11,10\n", [[10, 11], [11, 10]]),
    ],
)
def test_one_objective_and_each_kind_of_variable(read, variables, genome):
    log = read({"FUN.csv": "-2.0\n-1.0\n", "VAR.csv": variables})
    assert [log.fitness.values.tolist(), log.fitness.sense] == [[[-2, -1]], "min"]
    assert log.genome[0].values.tolist() == genome


def test_variables_that_are_no_numbers_are_left_out(read):
    with pytest.warns(UserWarning, match="gets no genome"):
        assert list(read({"FUN.csv": "1\n", "VAR.csv": "Tree(a)\n"})) == ["fitness"]


@pytest.mark.parametrize(
    "names",
    [
        ["FUN.1", "FUN.2"],
        ["FUN.100.csv", "FUN.200.csv"],
        ["FUN.NSGAII.ZDT1", "FUN.SMPSO.ZDT1"],
        ["A/FUN0.csv", "B/FUN0.csv"],
        ["old/A/P/FUN0.csv", "new/A/P/FUN0.csv"],
    ],
)
def test_paths_that_are_no_experiments_get_a_pattern_that_works(read, names):
    with pytest.raises(ValueError, match="Name what varies") as error:
        read(dict.fromkeys(names, "1 2\n"))
    assert evostats.read(re.search('"(.*)"', str(error.value))[1]).fitness.count() == 4


def test_a_summary_beside_the_fronts_is_read_in_their_place(read):
    summary = "Algorithm,Problem,IndicatorName,ExecutionId,IndicatorValue\nA,P,HV,0,1\n"
    log = read(
        {"study/QualityIndicatorSummary.csv": summary, "study/A/P/FUN0.csv": "1,2\n"},
        format="jmetal",
    )
    assert list(log) == ["HV"]


def test_a_damaged_front_beside_its_variables_is_named(read):
    with pytest.raises(ValueError, match=r"FUN\.csv, line 1: 'Front' is not a number"):
        read({"FUN.csv": "Front\n1.5,2.5\n", "VAR.csv": "0.5,0.25\n"})
