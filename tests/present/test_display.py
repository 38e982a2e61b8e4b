"""What a notebook shows, and what a console can print."""

import re

import dask.array
import numpy as np
import pytest
import xarray as xr
from IPython.core.formatters import DisplayFormatter

import evostats
from tests.logs import study
from tests.present.conftest import HOSTILE
from tests.present.test_tables import Cells


def shown(value):
    return DisplayFormatter().format(value)[0]


@pytest.fixture(scope="module")
def log():
    return study(problems=2, runs=8)


def test_a_result_shows_its_finding_then_its_table_then_its_method(three):
    for text in shown(three.evo.compare(control="B").evo).values():
        parts = ("A is better than B on 7 of 7", "7 / 0 / 0", "Holm correction")
        assert [text.count(part) for part in parts] == [1, 1, 1]
        assert sorted(parts, key=text.index) == list(parts)


def test_a_long_result_shows_its_finding_and_method_without_the_table():
    values = np.random.default_rng(0).random((2, 300, 6))
    log = xr.DataArray(values, dims=["algorithm", "problem", "run"]).evo.with_sense("min")
    text = shown(log.evo.compare().evo)["text/html"]
    assert "<table" not in text
    assert all(part in text for part in ("of 300 problems", "Holm", "600 rows"))


def test_tables_render_and_stay_strings(three):
    result = three.evo.compare()
    for name in ("html", "markdown"):
        text = result.evo.table(name)
        assert isinstance(text, str)
        assert shown(text).keys() == {"text/plain", f"text/{name}"}
        assert shown(text)[f"text/{name}"] == text


def test_labels_stay_text(hostile):
    odd = hostile.rename(problem="<i>")
    for data in (hostile.evo.compare(), odd):
        assert not Cells(shown(data.evo)["text/html"]).tags & {"b", "i"}
    assert HOSTILE[2] in repr(hostile.evo.compare().evo)


@pytest.mark.parametrize("name", ["sga", "aco", "metaphors"])
def test_sentences_on_logs_and_generations_print_there_too(name):
    log = evostats.datasets.load(name)
    by = {"by": "generation"} if name == "metaphors" else {}
    log = log.isel(generation=[0, 9, 50], problem=0, algorithm=0) if by else log
    for data in (log, log.evo.kruskal(**by), log.evo.dunn(**by)):
        for code_page in ("cp1252", "cp437", "cp850"):
            (data.evo.describe() + repr(data.evo)).encode(code_page)


@pytest.mark.parametrize("kind", ["suite", "one problem", "populations", "factors", "metrics"])
def test_each_call_that_a_log_offers_works(log, three, kind):
    data = {
        "suite": three,
        "one problem": log.isel(problem=0),
        "populations": evostats.datasets.load("aco"),
        "factors": three.rename(algorithm="size", problem="rate"),
        "metrics": xr.Dataset({"time": three.fitness, "cost": three.fitness}).isel(problem=0),
    }[kind]
    calls = [x for x in re.findall(r"\.evo\.[\w.]+\([^)]*\)", repr(data.evo)) if "report" not in x]
    assert len(calls) >= 3
    for call in calls:
        eval(f"data{call}", {"data": data, "BUDGET": 20, "TARGET": 3})


def test_a_log_gives_no_sense_that_arithmetic_has_turned(three):
    assert "lower is better" in repr(three.evo)
    assert "lower is better" not in repr((-three).evo)


def test_nothing_lazy_is_computed():
    def fail(block):
        raise AssertionError("computed")

    values = dask.array.zeros((3, 4, 5), chunks=2).map_blocks(fail, meta=np.array(0.0))
    log = xr.Dataset({"fitness": (("algorithm", "run", "generation"), values, {"sense": "min"})})
    assert "3 algorithms, 4 runs and 5 generations" in repr(log.evo)
    assert ".evo.compare()" in log.evo._repr_html_()
    assert "lazy" in repr(log.evo.summary().evo)
