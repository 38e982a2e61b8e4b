import html
import re

import numpy as np
import pytest
import xarray as xr

from evostats import combine, from_arrays
from evostats.reporting import rendering
from tests.refusals.cases import FINALS, A, B, Refusal, each

METRICS = xr.Dataset({f"m{i}": ("run", [1.0, 2, 4]) for i in range(13)})


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def text_of(log, **options):
    log.evo.report("report.html", **options)
    with open("report.html", encoding="utf-8") as file:
        return html.unescape(file.read())


@each(
    Refusal(lambda: FINALS.evo.report("report.pdf"), "ends in .html, not 'report.pdf'"),
    Refusal(lambda: FINALS.evo.report(reference=[1, 1]), "reference= is for a log with several"),
    Refusal(lambda: FINALS.evo.dunn().evo.report(), "needs the runs ... Call it on the log"),
    Refusal(
        lambda: METRICS.evo.report(),
        "no 'fitness'. Choose with var= from 'm0'",
        lambda: "m7" in text_of(METRICS, var="m7"),
    ),
    Refusal(
        lambda: A.isel(run=0).evo.report(budget=20), "one run's generations. Leave out budget="
    ),
)
def test_a_refused_report_leaves_no_file(refusal, tmp_path):
    refusal.check()
    assert bool(list(tmp_path.iterdir())) == bool(refusal.mended)


def test_a_table_too_long_for_the_page_is_in_the_export(tmp_path, monkeypatch):
    monkeypatch.setattr(rendering, "_MOST_ROWS", 1)
    text = text_of(FINALS, export="parts")
    names = re.findall(r"The table (\S+) has 2 rows. Take it as a file", text)
    assert names
    for name in names:
        assert len((tmp_path / "parts" / f"{name}.csv").read_text("utf-8").splitlines()) == 3


def test_unequal_costs_get_a_reading_at_equal_cost_and_one_at_the_ends():
    dear = A.evo.best().assign_coords(evaluations=A.evaluations.variable * 2)
    text = text_of(combine({"A": dear, "B": B.evo.best()}))
    # After 40 evaluations A's runs are at 3 and B's at 2; in the end A's are at 1.
    at_equal_cost, at_the_ends = text.split("At each run's end, whatever it cost")[:2]
    assert "B is better than A" in at_equal_cost
    assert "A is better than B" not in at_equal_cost
    assert "A is better than B" in at_the_ends


def test_a_sweep_of_unequal_costs_without_a_clock_gets_its_reason_in_place_of_effects():
    def cell(length):
        curves = np.arange(5)[:, None] - np.arange(length)
        return from_arrays(curves, sense="min")

    sweep = combine(
        {f: combine({"short": cell(2), "long": cell(9)}, "length") for f in (1, 2)}, "F"
    )
    text = text_of(sweep)
    assert "Which factors matter" not in text
    assert "Give the log 'evaluations' and pass budget=N" in text
