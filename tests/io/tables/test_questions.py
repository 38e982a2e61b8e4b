"""The calls that an error prints, and arguments that do not fit."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from evostats.io import from_dataframe, read


@pytest.mark.parametrize(
    ("text", "doubt", "meaning", "fitness"),
    [
        ("run,fitness\n1,2\n2,failed\n3,#DIV/0!\n", "not a number", "it stands for no value", [2]),
        ("run;fitness\n1;1.234\n", "or thousands", "the decimal mark is a comma", [1234]),
        ("run;fitness\n1;1.234\n", "or thousands", "the decimal mark is a point", [1.234]),
        (
            "run,fitness\n1,2\n2,4\nMean,3\nStd,1\n",
            "summary of other rows",
            "the rows 'Mean', 'Std' sum up the others",
            [2, 4],
        ),
        (
            "problem,DE,PSO\nf,1,2\ng,3,4\n+/=/-,1/0/1,0/0/2\n",
            "not a number",
            "the row sums up the others",
            [1, 3, 2, 4],
        ),
        ("run,gen,best\n1,0,2\n1,1,1\nFinished\n", "has 1 cell", "such lines are notes", [2, 1]),
        (
            "seed 11 12 13 14\nmakespan\n2.5\n",
            "has 1 cell",
            "the line of numbers above is a note",
            [2.5],
        ),
        (
            "algorithm,fitness\né,1\n".encode("cp1252"),
            "not utf-8",
            "it was saved on Windows as cp1252",
            [1],
        ),
        (
            "run,error,optimum\n0,1.5,100\n",
            "measured from",
            "the errors are measured from the optimum",
            [1.5],
        ),
        (
            "run,error,optimum\n0,1.5,100\n",
            "measured from",
            "the optimum is yet to be subtracted",
            [1.5],
        ),
        ("problem,fmin,GA,PSO\nf,1,7,8\n", "look like algorithms", "it is the optimum", [7, 8]),
        ("problem,fmin,GA,PSO\nf,1,7,8\n", "look like algorithms", "it is the result", [1]),
        (
            "gen,genome,fitness\n0,1101,1\n0,11,2\n",
            "leading zeros",
            "the genes are not needed",
            [1, 2],
        ),
        ("gen,nfe,best\n0,99,2\n1,99,1\n", "neither plainly", "it is the budget", [2, 1]),
        (
            "gen,nfe,best\n0,99,2\n1,99,1\n",
            "neither plainly",
            "it is each generation's cost",
            [2, 1],
        ),
        (
            "gen,nevals,best\n0,10,3\n1,88,2\n2,95,1\n",
            "neither",
            "it is a running total",
            [3, 2, 1],
        ),
        ("gen,nfe,best\n0,1.500,2\n1,2.500,1\n", "no count", "a point marks thousands", [2, 1]),
        ("gen,nfe,best\n0,0.5,2\n1,2.5,1\n", "no count", "the column holds something else", [2, 1]),
    ],
)
def test_cells_and_lines_in_doubt(follow_text, text, doubt, meaning, fitness):
    values = follow_text(text, doubt)[meaning].fitness.values
    assert values[~np.isnan(values)].tolist() == fitness


def test_one_call_settles_several_doubts(follow_text):
    text = "algorithm,fitness\né,1.5\né,failed\né,0.5\né,2.5\n".encode("cp1252")
    first = next(iter(follow_text(text, "not utf-8").values()))
    assert_array_equal(first.fitness.values.ravel(), [1.5, np.nan, 0.5, 2.5])


def test_a_call_that_would_fail_is_not_offered(follow_text):
    text = "run,fitness\n1,2\né,3,4\n".encode("cp1252") + b"5,6\n7,8\n"
    assert follow_text(text, "No likely answer works. If it was saved .* line 3 has 3 cell") == {}


def test_a_frame_gets_calls_of_its_own(follow):
    logs = follow(pd.DataFrame({"run": [1, 2], "fitness": ["1.5", "failed"]}), "not a number")
    assert_array_equal(logs["it stands for no value"].fitness, [1.5, np.nan])


def test_a_question_crosses_processes(write):
    write({"log.csv": "fitness\n1\n3\n2\n"})
    with pytest.raises(ValueError, match="rows without any label") as error:
        read("log.csv")
    assert str(pickle.loads(pickle.dumps(error.value))) == str(error.value)


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"columns": ["run"]}, TypeError, "columns must be a mapping"),
        ({"select": "DE"}, TypeError, "select must be a mapping"),
        ({"encoding": "runes"}, ValueError, "encoding='runes' is not known"),
        ({"rows": "line"}, ValueError, "rows='line' is not known"),
        ({"rows": "run"}, ValueError, "numbers the rows, but .* names each run"),
        ({"columns": {"gene": "run"}}, ValueError, "'gene' is a reserved name"),
        (
            {"columns": {"Score": "fitness"}},
            ValueError,
            r"Write it as columns=\{'fitness': 'Score'",
        ),
        ({"columns": {"optimum": ["a", "b"]}}, ValueError, "'optimum' is one column"),
        ({"columns": {"problem": ["p", "q"]}}, ValueError, "give the same label"),
        ({"across": "run"}, ValueError, "across='run' needs one column of numbers for each run"),
        ({"dims": ("a", "b", "c")}, ValueError, "does not fit .* one name for each of its 'rows'"),
        ({"variable": "loss"}, ValueError, "has no variable 'loss'"),
    ],
)
def test_arguments_that_do_not_fit(read_text, options, kind, message):
    with pytest.raises(kind, match=message):
        read_text("run,Score,a,b,p,q\n1,2.5,1,1,x_y,z\n2,3.5,1,1,x,y_z\n", **options)


@pytest.mark.parametrize(
    ("frame", "kind", "message"),
    [
        ([[1, 2]], TypeError, "Expected a pandas DataFrame, got list"),
        (pd.DataFrame({"run": []}), ValueError, "The table has no rows"),
        (pd.DataFrame({"run": [1]}), ValueError, "has no column of results, only 'run'"),
        (pd.DataFrame([[1, 2]], columns=["y", "y "]), ValueError, "several columns named 'y'"),
    ],
)
def test_frames_that_hold_no_log(frame, kind, message):
    with pytest.raises(kind, match=message):
        from_dataframe(frame)


def test_titled_tables_are_not_joined(read_text):
    text = "DE,\nrun,best\n0,1\n1,2\n,\nCMA,\nrun,best\n2,3\n3,4\n"
    with pytest.raises(ValueError, match="line 6: 'CMA' is the title of a further table"):
        read_text(text)
    assert_array_equal(read_text(text, skip="CMA").fitness, [1, 2, 3, 4])
