"""The plan, suggestions for folders, reading a part, and all of these on the command line."""

import itertools
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr

import evostats
from evostats.cli import main
from evostats.io import inspect, paths, read, save

CURVE = "gen,best\n0,9.5\n1,{}\n"
STUDY = "Method,Seed,dim,Best,nfev,host\n" + "".join(
    f"{name},{seed},{dim},{seed + dim + len(name)}.5,{100 * dim},pc{seed}\n"
    for name, dim, seed in list(itertools.product(["DE", "PSO"], [2, 10], [1, 2, 3]))[:-1]
)
ECJ = "0 1.0 2.0 2.0\n1 2.0 {0}.0 {0}.0\n"


def test_the_plan_of_a_table(write):
    write({"a.csv": STUDY})
    plan = inspect("a.csv", sense="min")
    assert repr(plan).splitlines() == [
        "a.csv",
        "Format: csv",
        "A row is a run.",
        "Columns:",
        "  Method  algorithm",
        "  Seed    run",
        "  dim     dim",
        "  Best    fitness",
        "  nfev    evaluations",
        "  host    (no role)",
        "Factors:",
        "  algorithm (2): 'DE', 'PSO'",
        "  dim (2): 2, 10",
        "Runs per cell: 2 to 3",
    ]
    assert read("a.csv", sense="min").attrs["reading"] == plan.summary
    assert "fitness from 'Best'" in plan.summary


def test_the_plan_of_paths_headers_and_tools(write):
    write({f"{name}.csv": "gen,run1,run2\n0,9,8\n1,3,4\n" for name in "AB"})
    plan = inspect("{algorithm}.csv")
    assert (plan.source, plan.row, plan.runs) == ("A.csv (and 1 more)", "a generation", (2, 2))
    assert plan.columns == {"gen": "generation", "run1": "fitness", "run2": "fitness"}
    assert plan.derived == {"algorithm": "path", "run": "headers"}
    write({f"{name}/job.{k}.stat": ECJ.format(k + 3) for name in ("GA", "ES") for k in range(3)})
    plan = inspect("{algorithm}/job.{run}.stat")
    assert (plan.format, plan.factors, plan.runs) == ("ecj", {"algorithm": ["ES", "GA"]}, (3, 3))


def test_a_plan_holds_its_open_question(write):
    write({"a.csv": "solver,cost\nA,1\nA,3\nA,2\n", "b.csv": "é".encode("cp1252")})
    plan = inspect("a.csv", sense="min")
    assert (plan.row, plan.columns) == (None, {"solver": "algorithm", "cost": "fitness"})
    first = plan.questions[0].answers[0]
    assert first.call == 'evostats.read("a.csv", sense="min", rows="run")'
    assert first.call in str(plan)
    assert read(**first.arguments).fitness.values.tolist() == [[1, 3, 2]]
    assert "is not utf-8" in inspect("b.csv").questions[0].doubt


@pytest.mark.parametrize(
    ("template", "pattern"),
    [
        ("{a}/F{p}_curve.csv", "{algorithm}/{problem}_curve.csv"),
        ("F{p}/{a}/seed{r}.csv", "{problem}/{algorithm}/seed{run}.csv"),
        ("{a}_f{p}_{r}.csv", r"{algorithm}_{problem:f\d}_{run}.csv"),
        ("{a}/{a}_{p}0D_run_{r}.csv", "{algorithm}/{algorithm}_{dim}D_run_{run}.csv"),
        ("{a}/mutation_0.{p}/{r}.csv", "{algorithm}/mutation_{mutation}/{run}.csv"),
    ],
)
def test_a_folder_gets_a_pattern_that_matches(write, follow, template, pattern):
    levels = itertools.product(["DE", "L_SHADE"], [1, 2], [1, 2])
    files = {"out/" + template.format(a=a, p=p, r=r): CURVE.format(p) for a, p, r in levels}
    write(files)
    first = next(iter(follow("out", "Only their paths tell").values()))
    xr.testing.assert_identical(first, read(f"out/{pattern}", sense="min"))
    assert first.fitness.count() == 2 * len(files)
    assert first.algorithm.values.tolist() == ["DE", "L_SHADE"]


def test_a_folder_of_several_kinds(write, follow):
    write({f"out/run_{k}.csv": CURVE.format(k) for k in (1, 2)})
    write({"out/config.json": '{"seed": 1}', "out/weights.npy": ""})
    assert read("out").sizes == {"run": 2, "generation": 2}
    write({"out/summary.csv": "algorithm,mean,std\nDE,1.5,0.7\n"})
    logs = follow("out", "lacks")
    assert logs["the paths of only 2 of the files name the run"].fitness.values[:, 1].tolist() == [
        1,
        2,
    ]
    assert logs["only summary.csv is meant"].fitness.item() == 1.5
    write({"out/job.0.stat": ECJ.format(7), "mixed/a.csv": CURVE.format(1)})
    logs = follow(["out/job.0.stat", "mixed/a.csv"], "is in the format 'ecj', but", sense="max")
    assert logs["only job.0.stat is meant"].fitness.values.tolist() == [[2, 7]]


def test_a_file_that_is_no_table_among_tables(write, follow):
    write({f"out/run_{k}.csv": CURVE.format(k) for k in (1, 2)} | {"out/errors.txt": ""})
    (log,) = follow("out", r"errors\.txt has no rows").values()
    assert log.fitness.values[:, 1].tolist() == [1, 2]
    write({f"bad/run_{k}.csv": "" for k in (1, 2)})
    assert follow([Path("bad")], r"run_1\.csv has no rows") == {}


def test_a_column_makes_way_for_the_path(write):
    write({f"{name}.csv": "algorithm,run,fitness\nv2,1,2.5\n" for name in ("DE", "PSO")})
    log = read("{algorithm}.csv")
    assert log.algorithm.values.tolist() == ["DE", "PSO"]
    assert log.algorithm_column.values.tolist() == [["v2"], ["v2"]]


def test_a_sense_is_added_to_those_that_a_file_states(write):
    runs = evostats.from_arrays([1, 2], sense="min")
    save(runs.assign(reward=("run", [3.0, 4.0])), "a.nc")
    log = read("a.nc", sense={"fitness": "min", "reward": "max"})
    assert (log.fitness.attrs["sense"], log.reward.attrs["sense"]) == ("min", "max")


def test_paths_of_several_depths_of_numbers(write, follow):
    write(dict.fromkeys(["DE/1/2.csv", "DE/2/2.csv", "PSO/log.csv"], CURVE.format(1)))
    logs = follow("{algorithm}/**/*.csv", "Only their paths tell")
    assert logs["the paths of only 2 of the files name the run"].sizes["run"] == 2


def test_numbers_far_apart_may_be_runs(write, follow):
    write({f"out/res{k}.csv": CURVE.format(k) for k in (137, 977, 4821)})
    log = follow("out", "Only their paths tell")["the paths of 3 files name the run"]
    assert log.run.values.tolist() == [137, 977, 4821]


def test_numbers_that_are_no_runs(write, follow):
    write({f"sizes/out_{d}.csv": CURVE.format(d) for d in (10, 30, 50)})
    logs = follow("sizes", "Only their paths tell")
    assert logs["the paths of 3 files name the setting"].setting.values.tolist() == [10, 30, 50]
    write({f"dims/out_{d}D.csv": CURVE.format(d) for d in (2, 3)})
    assert read("dims").dim.values.tolist() == [2, 3]
    write({f"own/out_{k}.csv": "run,fitness\n1,2\n2,3\n" for k in (1, 2)})
    logs = follow("own", "names its own runs")
    assert logs["the paths of 2 files name the setting"].sizes == {"setting": 2, "run": 2}


def test_options_that_a_tools_format_does_not_take(write, follow):
    write({"job.0.stat": ECJ.format(7)})
    logs = follow("job.0.stat", "takes no columns=", "max", columns={"generation": 0, "fitness": 1})
    assert logs["it is in that format"].fitness.values.tolist() == [[2, 7]]
    assert logs["it is a plain table"].fitness.values.tolist() == [[1, 2]]


def test_a_backslash_in_a_placeholder_survives_on_windows():
    parts = paths.components(r"C:\out\{algorithm}\{problem:f\d+}.csv", "\\")
    assert parts == ["C:/", "out", "{algorithm}", r"{problem:f\d+}.csv"]


@pytest.mark.parametrize(
    ("path", "kind", "message"),
    [
        ("absent.csv", FileNotFoundError, "absent.csv does not exist"),
        ("a/{run}.tsv", FileNotFoundError, r"matches '\{run\}.tsv'. One path there is"),
        ("empty", FileNotFoundError, "No table or log of a known format is in 'empty'"),
        ("a/{run:(}.csv", ValueError, "is not valid"),
        ("a/{gene}.csv", ValueError, "cannot name a factor"),
        (["a/{run}.csv", "b/{problem}.csv"], ValueError, "do not all name the same factors"),
        ("c/{run}/*.csv", ValueError, "Several files have the same labels"),
        ("{run}.nc", ValueError, "holds 2 values of 'run'"),
        ("{algorithm}.nc", ValueError, "has the factors .* Read them apart"),
        (pd.DataFrame(), TypeError, "read takes a path"),
    ],
)
def test_paths_that_do_not_fit(write, path, kind, message):
    write(
        dict.fromkeys(["a/1.csv", "b/1_1.csv", "c/1/1.csv", "c/1/2.csv"], CURVE.format(1))
        | {"empty/a.py": ""}
    )
    log = evostats.from_arrays([1, 2], sense="min")
    if ".nc" in str(path):
        save(log, "1.nc")
        save(log.expand_dims(problem=["f"]), "2.nc")
    with pytest.raises(kind, match=message):
        read(path)


@pytest.mark.parametrize("name", ["a.csv", "a.nc"])
@pytest.mark.parametrize(
    "select", [{"algorithm": "DE"}, {"algorithm": ["PSO"], "dim": 2}, {"run": [1, 3]}]
)
def test_a_part_is_the_selection_of_the_whole(write, name, select):
    write({"a.csv": STUDY})
    whole = read("a.csv", sense="min")
    save(whole, "a.nc")
    part = read(name, sense="min", select=select, variables=["fitness"])
    xr.testing.assert_equal(part.fitness.variable, whole.sel(select).fitness.variable)
    assert not part.chunks


def test_what_is_not_selected_is_not_parsed(write):
    write({"DE.csv": "gen,best,avg,genome\n0,1.5,2,[1 ... 9]\n", "PSO.csv": b"\0"})
    log = read("{algorithm}.csv", select={"algorithm": "DE"}, variables=["fitness"])
    assert list(log.data_vars) == ["fitness"]
    assert log.fitness.item() == 1.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"select": {"algorithm": "GA"}}, "no algorithm 'GA' to select, only 'DE', 'PSO'"),
        ({"select": {"colour": 1}}, "no dimension 'colour'"),
        ({"variables": ["genome"]}, "no variable 'genome', only 'fitness'"),
    ],
)
def test_a_part_that_does_not_exist(write, options, message):
    write({"a.csv": STUDY})
    with pytest.raises(ValueError, match=message):
        read("a.csv", **options)


@pytest.mark.parametrize(
    "files",
    [
        {"out/my DE.csv": "fitness\n1\n3\n2\n", "out/PSO.csv": "fitness\n4\nfailed\n5\n"},
        {"out/a.txt": "Gen 1: best = 9.5\nGen 2: best = 2.5\n"},
        {"out/a.txt": "1 3\n3 1\n\n2 3\n3 2\n"},
        {"out/a.csv": "run,error,optimum\n0,1.5,100\n"},
        {"out/a.csv": "run,ind,f1,f2\n0,0,1.5,2.5\n0,1,3.5,0.5\n"},
    ],
)
def test_the_command_line_offers_commands_that_work(write, capsys, files):
    write(files)
    assert main(["inspect", "out", "--sense", "min"]) == 1
    commands = re.findall(r"^    evostats (inspect .*)$", capsys.readouterr().out, re.MULTILINE)
    assert commands
    for command in commands:
        assert main(shlex.split(command)) == 0
        assert "A row is" in capsys.readouterr().out


def test_the_report_offers_its_own_command(write, capsys):
    write({"a.csv": "algorithm,fitness\n" + "A,1\nA,3\nA,2\nB,6\nB,4\nB,5\n"})
    assert main(["report", "a.csv", "--sense=min", "-o", "r.html", "--select=algorithm=A"]) == 1
    command = re.findall(r"^    evostats (.*)$", capsys.readouterr().err, re.MULTILINE)[0]
    assert main(shlex.split(command)) == 0
    assert "A row is a run" in Path("r.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["inspect", "a.csv", "--columns", "fitness"],
            "--columns takes NAME=COLUMN; got 'fitness'",
        ),
        (["report", "a.csv", "--dataset", "metaphors"], "either PATH or --dataset"),
        (["report", "--rows", "run"], "--rows is for reading, so it needs a PATH"),
    ],
)
def test_options_that_do_not_fit(capsys, arguments, message):
    assert main(arguments) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("stem", ["nsga", "p", "case"])
def test_numbered_algorithms_and_problems_are_not_pooled(write, follow, stem):
    write({f"out/{stem}{k}.csv": CURVE.format(k) for k in (2, 3)})
    assert next(iter(follow("out", "Only their paths tell").values())).sizes["run"] == 1
