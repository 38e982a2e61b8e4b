"""The report says what drove a search whose causes are known."""

import evostats
from evostats import simulators
from evostats.reporting.lineage import what_drove_it
from evostats.reporting.parts import Text
from evostats.reporting.study import study_of
from tests.lineage.pedigrees import evolved


def lines(log, by=None):
    parts = what_drove_it(study_of(log, None, by, None, None, None))
    return [part.text for part in parts if isinstance(part, Text)]


def test_drift_selection_and_their_end():
    logs = {
        "drift": evolved(1, 9, 40, 50, 1),
        "steady": evolved(2, 9, 40, 50, 2),
        "stops": evolved(3, 9, 40, 50, [3] * 15 + [1] * 25),
        "clones": evolved(4, 9, 40, 50, 3, noise=0),
    }
    drift, steady, stops, clones, _ = lines(evostats.combine(logs))
    assert drift.startswith("drift: No selection shows")
    assert "Selection drove the search" in steady
    assert steady.endswith("still improving in the last third.")
    assert stops.endswith("From about generation 15 on, most runs only drifted.")
    assert "most runs had converged" in clones
    assert "from parent to child by 0." in clones


def test_groups_that_are_labels_of_runs_stay_apart():
    log = evostats.combine([evolved(1, 5, 20, 30, 1), evolved(2, 5, 20, 30, 3)], "run")
    log = log.assign_coords(algorithm=("run", ["A"] * 5 + ["B"] * 5))
    assert [line[:5] for line in lines(log)[:2]] == ["A: No", "B: Se"]
    assert "B: In 5 of 5 runs" in log.evo.neutrality().evo.describe()


def test_a_log_of_survivors_is_never_said_to_drift():
    (text, _) = lines(simulators.es(parents=3, generations=30, runs=3, seed=1))
    assert (
        text
        == "The log lacks the offspring that were dropped, so it cannot show what selection did."
    )


def test_the_page_has_the_section(tmp_path):
    log = simulators.sga(selection="tournament", generations=40, runs=5, seed=1)
    page = log.drop_vars("genome").evo.report(tmp_path / "report.html").read_text("utf-8")
    assert "What drove the search" in page
    assert "selection mostly made up for what the children lost" in page
    assert "Not shown" not in page
