"""It makes no difference to the page which process draws a figure."""

import os
import re
import time

import matplotlib
import numpy as np
import pytest

from evostats.reporting import rendering, schedule
from evostats.reporting.study import study_of
from evostats.simulators import workers
from tests.logs import suite


@pytest.fixture
def study(monkeypatch):
    monkeypatch.setattr(schedule, "_LEAST_PANELS", 1)
    monkeypatch.setattr(workers, "cores", lambda: 2)
    values = np.random.default_rng(0).random((2, 5, 4))
    log = suite(values, dims=("algorithm", "run", "generation"))
    return study_of(log, None, None, None, None, None)


def curves(blocks):
    (drawing,) = blocks["Convergence"]
    return drawing.caption, re.findall(rb' d="[^"]*"|id="group-[^"]*"', drawing.svg)


def test_another_process_draws_the_same(study, monkeypatch, tmp_path):
    with matplotlib.rc_context({"savefig.directory": "a changed setting"}):
        expected = schedule.blocks_of(study, with_pdf=False)
    sections_of, sign = schedule.sections_of, tmp_path / "process"

    def signed(part, **options):
        if getattr(part, "name", "") == "convergence":
            sign.write_text(str(os.getpid()))
        return rendering.rendered(part, **options)

    def once_it_is_claimed(study):
        deadline = time.monotonic() + 120
        while not sign.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        return sections_of(study)

    monkeypatch.setattr(schedule, "rendered", signed)
    monkeypatch.setattr(schedule, "sections_of", once_it_is_claimed)
    monkeypatch.setattr(schedule, "_has_own_style", lambda: False)
    found = schedule.blocks_of(study, with_pdf=False)
    assert int(sign.read_text()) != os.getpid()
    assert list(found) == list(expected)
    assert curves(found) == curves(expected)


def test_a_users_style_keeps_the_drawing_in_this_process(study, monkeypatch):
    counts, run_all = [], schedule.run_all

    def counted(jobs, *args, **options):
        counts.append(len(jobs))
        return run_all(jobs, *args, **options)

    monkeypatch.setattr(schedule, "run_all", counted)
    with matplotlib.rc_context({"axes.facecolor": "#123456"}):
        blocks = schedule.blocks_of(study, with_pdf=False)
    assert counts == [1]
    assert b"#123456" in blocks["Convergence"][0].svg
