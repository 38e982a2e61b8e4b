"""Problems with different numbers of objectives share a log."""

import matplotlib.figure
import numpy as np
import pytest
import xarray as xr

import evostats

FRONTS = {"zdt": [[1, 3], [3, 1]], "dtlz": [[1, 1, 3], [3, 3, 1]]}
REFERENCES = {"zdt": [4, 4], "dtlz": [4, 4, 4]}
VOLUMES = [3 + 3 - 1, 9 + 3 - 1]  # two boxes, less what they share


def parts():
    return {
        name: evostats.from_arrays([[front]] * 2, sense=["min"] * len(front[0]))
        for name, front in FRONTS.items()
    }


def recorded(count, path=None):
    recorder = evostats.Recorder(["min"] * count, path)
    for name, front in FRONTS.items():
        for seed in range(2):
            recorder.run(problem=name, seed=seed).record(front)
    return recorder.to_dataset()


def concatenated(_):
    logs = [log.assign_coords(problem=name) for name, log in parts().items()]
    return xr.concat(logs, "problem", join="outer", coords="different", compat="equals")


@pytest.mark.parametrize(
    "build",
    [
        lambda _: evostats.combine(parts(), "problem"),
        lambda _: recorded(2),
        lambda path: recorded(4, path),
        concatenated,
    ],
)
def test_each_problem_is_judged_on_its_own_objectives(build, tmp_path):
    log = build(tmp_path)
    for archive in (False, True):
        volumes = log.evo.hypervolume(REFERENCES, archive=archive)
        np.testing.assert_array_equal(volumes.isel(run=1, generation=0), VOLUMES)
    assert (log.sel(problem="zdt").evo.hypervolume([4, 4]) == VOLUMES[0]).all()
    shortfall = log.evo.igd_plus({"zdt": [[1, 2]], "dtlz": [[1, 1, 1]]})
    np.testing.assert_array_equal(shortfall.isel(run=0, generation=0), [1, 2])


def test_the_figure_and_the_report_take_them(tmp_path):
    log = evostats.combine(parts(), "problem")
    panels = log.evo.plot.front((0, 1), ax=matplotlib.figure.Figure())
    assert [panel.lines[0].get_ydata().tolist() for panel in panels] == [[3, 1], [1, 3]]
    page = log.evo.report(tmp_path / "report.html").read_text(encoding="utf-8")
    assert "for zdt, the point (3.2, 3.2)" in page
    assert "for dtlz, the point (3.2, 3.2, 3.2)" in page


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ([4, 4, 4], "2 finite numbers.*problems differ in their objectives"),
        ([4, 4], "3 finite numbers.*problems differ in their objectives"),
        ({"zdt": [4, 4], "dtlz": [4, 4]}, "3 finite numbers.*for the problem 'dtlz'"),
    ],
)
def test_a_reference_must_fit_its_problem(reference, words):
    with pytest.raises(ValueError, match=words):
        evostats.combine(parts(), "problem").evo.hypervolume(reference)


def test_an_objective_of_unknown_sense_or_within_a_run_is_refused():
    with pytest.raises(ValueError, match="one sense each"):
        evostats.Recorder(["min", "max"]).run(problem="dtlz").record(FRONTS["dtlz"])
    run = evostats.Recorder(["min", "min"]).run(problem="zdt")
    run.record(FRONTS["zdt"])
    with pytest.raises(ValueError, match="one sense each"):
        run.record(FRONTS["dtlz"])
