import inspect

import pytest
import xarray as xr

from evostats import io
from evostats.cli import main
from evostats.simulators import SIMULATORS, sga, sweep

SQUARE = "0,0\n3,0\n3,4\n0,4\n"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def simulate(line):
    assert main(["simulate", *line.split(), "-o", "log.nc"]) == 0
    return io.read("log.nc")


@pytest.mark.parametrize(
    ("name", "options", "keywords"),
    [
        ("sga", "--mutation 1e-2 --tournament-size 3", {"mutation": 0.01, "tournament_size": 3}),
        ("microants", "--target 1111100000 --founders 0011111000,1111111111",
         {"target": "1111100000", "founders": ["0011111000", "1111111111"]}),
        ("biomorphs", "--start 2,2,2,2,2,2,2,2", {"start": (2,) * 8}),
        ("symbolic_regression", "--functions add,mul --constants none",
         {"functions": ["add", "mul"], "constants": None}),
        ("es", "--recombination none --bounds -1,2", {"recombination": "none", "bounds": (-1, 2)}),
        ("biomorphs", "--start 1,1,1,1,1,10,10,1", {"start": (1, 1, 1, 1, 1, 10, 10, 1)}),
        ("pso", "--bounds 0,10 --inertia -1e-1", {"bounds": (0, 10), "inertia": -0.1}),
        ("pso", "--bounds=-.5,5", {"bounds": (-0.5, 5)}),
        ("prisoners_dilemma", "--sight false", {"sight": False}),
    ],
)  # fmt: skip
def test_options_are_the_keywords(name, options, keywords):
    log = simulate(f"{name} {options} --generations 2 --runs 2 --seed 1")
    xr.testing.assert_identical(log, SIMULATORS[name](**keywords, generations=2, runs=2, seed=1))


def test_several_values_sweep():
    log = simulate("sga --mutation 0 0.05 --selection roulette tournament --runs 2 --seed 1")
    grid = {"mutation": [0, 0.05], "selection": ["roulette", "tournament"]}
    xr.testing.assert_identical(log, sweep(sga, grid, runs=2, seed=1))


def test_ranges_that_start_below_zero_sweep():
    log = simulate("pso --bounds -5,5 1,2 -.5,0 --generations 0 --runs 20 --seed 1")
    assert log.bounds.values.tolist() == ["-5,5", "1,2", "-.5,0"]
    assert log.genome.min(log.genome.dims[1:]).round(1).values.tolist() == [-5, 1, -0.5]


def test_an_output_may_start_like_a_negative_number(tmp_path):
    assert main(["simulate", "sga", "-o", "-1.nc"]) == 0
    assert [path.name for path in tmp_path.iterdir()] == ["-1.nc"]


@pytest.mark.parametrize(
    ("name", "choices"),
    [("es", "intermediate, discrete, none"), ("aco", "scattered, ring, clusters")],
)
def test_help_lists_the_choices(name, choices, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["simulate", name, "--help"])
    assert f"Choices: {choices}." in " ".join(capsys.readouterr().out.split())


def test_a_drawn_seed_is_printed(capsys):
    assert simulate("sga").attrs["seed"] in capsys.readouterr().out


@pytest.mark.parametrize(
    "text", [SQUARE, "x,y\n" + SQUARE, "\ufeff" + SQUARE.replace("\n", "\r\n")]
)
def test_a_table_is_read_whole_with_or_without_names(text, tmp_path):
    (tmp_path / "cities.csv").write_bytes(text.encode())
    log = simulate("aco --cities cities.csv --generations 1")
    assert (log.sizes["gene"], log.optimum) == (4, 14)


@pytest.mark.parametrize(
    "text", [",x,y\n0,0,0\n1,3,0\n2,3,4\n", "0;0\n3;0\n3;4\n", "0,1\n" + "a,b\n"]
)
def test_a_table_that_is_more_than_numbers_is_refused(text, tmp_path, capsys):
    (tmp_path / "cities.csv").write_text(text)
    assert main(["simulate", "aco", "--cities", "cities.csv", "-o", "log.nc"]) == 1
    assert "cities.csv" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sga --mutation 5 -o log.nc", "mutation=5"),
        ("sga --runs many -o log.nc", "runs='many'"),
        ("sga -o log.txt", ".nc or .zarr"),
        ("aco --cities absent.csv -o log.nc", "absent.csv"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(line, message, capsys, tmp_path):
    assert main(["simulate", *line.split()]) == 1
    (error,) = capsys.readouterr().err.splitlines()
    assert message in error
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", SIMULATORS)
def test_help_lists_every_parameter(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["simulate", name, "--help"])
    shown = capsys.readouterr().out
    for parameter in inspect.signature(SIMULATORS[name]).parameters:
        assert f"--{parameter.replace('_', '-')} VALUE" in shown
