"""Tables with several rows of headers, as pandas writes them."""

import itertools

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from evostats.io import from_dataframe, read

DESIGN = {
    "algorithm": ["Ant", "Bee"],
    "problem": ["tank", "pid_2"],
    "dim": [2, 5],
    "run": [0, 1, 2],
}
TIDY = pd.DataFrame(itertools.product(*DESIGN.values()), columns=list(DESIGN))
TIDY["fitness"] = TIDY.index + 0.5


@pytest.fixture(params=["csv", "xlsx", "frame"])
def reread(request, write):
    def through(frame):
        if request.param == "frame":
            return from_dataframe(frame, sense="min")
        (frame.to_csv if request.param == "csv" else frame.to_excel)(f"a.{request.param}")
        return read(f"a.{request.param}", sense="min")

    return through


@pytest.mark.parametrize("values", ["fitness", ["fitness"]])
@pytest.mark.parametrize(
    "levels",
    [["algorithm", "problem"], ["dim", "algorithm"], ["algorithm", "run"], list(DESIGN)[:3]],
)
def test_each_level_of_a_pivot_is_a_dimension(reread, levels, values):
    index = [name for name in DESIGN if name not in levels]
    log = reread(TIDY.pivot(index=index, columns=levels, values=values))
    assert_array_equal(log.fitness.sel(DESIGN).transpose(*DESIGN).values.ravel(), TIDY.fitness)


def test_several_quantities_above_factors_are_refused(reread):
    frame = TIDY.assign(time=1.5).pivot(index=["dim", "run"], columns=["algorithm", "problem"])
    with pytest.raises(ValueError, match="one level is no factor"):
        reread(frame)


@pytest.mark.parametrize("statistics", [["mean", "std"], ["mean"]])
def test_aggregates_under_two_rows_of_headers(reread, statistics):
    log = reread(TIDY.groupby(["problem", "algorithm"]).agg({"fitness": statistics}))
    means = log.fitness.sel(problem=DESIGN["problem"]).squeeze()
    assert log.sizes["problem"] == 2
    assert means.values.tolist() == [[3, 9], [15, 21]]


@pytest.mark.parametrize(
    "header", [",DE,,PSO,\nrun,f1,f2,f1,f2\n", "run,DE,DE,PSO,PSO\n,f1,f2,f1,f2\n"]
)
def test_levels_without_names(read_text, header):
    log = read_text(header + "1,1.5,2.5,3.5,4.5\n2,5.5,6.5,7.5,8.5\n")
    assert log.fitness.sel(algorithm="PSO", problem="f1").values.tolist() == [3.5, 7.5]


def test_a_row_without_values_names_no_index(read_text):
    log = read_text("problem,DE,PSO\nf1,1.5,2.5\nf2,,\nf3,3.5,4.5\n")
    assert log.fitness.sel(problem="f1").values.ravel().tolist() == [1.5, 2.5]


@pytest.mark.parametrize("column", [0, 2])
def test_levels_away_from_the_corner_of_a_sheet(write, column):
    frame = TIDY.groupby(["problem", "algorithm"]).agg({"fitness": ["mean", "std"]})
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame(columns=["Table 1"]).to_excel(book, index=False)
        frame.to_excel(book, startrow=2, startcol=column)
    means = read("a.xlsx").fitness.squeeze()
    assert means.values.tolist() == [[9, 3], [21, 15]]
