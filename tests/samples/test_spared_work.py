"""What spares the checks their work changes none of their findings."""

import numpy as np
import pytest
import xarray as xr

import evostats
from evostats.log.clock import require_cumulative
from evostats.measures.copies import may_hold_copies
from evostats.measures.values import Values
from evostats.samples import costs, endings, resolve
from tests.logs import suite

DIMS = ("algorithm", "problem", "run", "generation")


def irregular_log(seed):
    """Runs that are cut or lost, alone or as a group, and groups that are cheaper or copies."""
    rng = np.random.default_rng(seed)
    values = np.exp(-rng.exponential(0.2, (3, 2, 6, 12)).cumsum(axis=-1))
    lengths = np.full(values.shape[:3], 12)
    lengths[0] = rng.choice([12, 6])
    lengths[1, 0, :2] = rng.choice([12, 12, 4, 0])
    if rng.random() < 0.3:
        values[0] = values[0, :, :1]
    ran = np.arange(12) < lengths[..., None]
    clock = np.array([10, 10, rng.choice([10, 9.7, 5])]).reshape(3, 1, 1, 1) * np.arange(1, 13)
    stated = {
        "finished": ("algorithm", rng.random(3) < 0.5),
        "max_evaluations": rng.choice([120, 240]),
        "last_generation": (DIMS[:3], lengths - 1),
    }
    return suite(np.where(ran, values, np.nan), dims=DIMS).assign_coords(
        **{name: value for name, value in stated.items() if rng.random() < 0.5},
        evaluations=(DIMS, np.where(ran, clock, np.nan)),
    )


def findings(log, **options):
    samples = resolve(log, None, evostats.Kind("mine", "My test"), **options)
    return [
        [samples.values, samples.spent, samples.reach],
        {name: np.asarray(value) for name, value in samples.records.items()},
        [(x.cause, x.runs, [str(x.refusal(i)) for i in x.groups()]) for x in samples.doubts],
    ]


@pytest.mark.parametrize("seed", range(30))
def test_costs_held_once_per_group_find_what_those_of_every_run_do(seed, monkeypatch):
    log, moments = irregular_log(seed), ({}, {"generation": 8}, {"budget": 90})
    spared = [findings(log, **options) for options in moments]
    for module in (costs, endings):
        monkeypatch.setattr(module, "once_per_group", lambda array: array)
    np.testing.assert_equal(spared, [findings(log, **options) for options in moments])


def test_calls_that_share_their_courses_find_what_they_do_alone():
    log, courses = irregular_log(0), {}
    for options in ({}, {"score": "best"}, {"generation": 3}, {"budget": 50}, {}):
        np.testing.assert_equal(findings(log, courses=courses, **options), findings(log, **options))


def test_a_clock_may_fall_between_runs_and_nowhere_within_one():
    clock = np.arange(1.0, 5) * np.ones((3, 1))
    require_cumulative(clock)
    require_cumulative(np.array([[1.0, 1, 2]]))
    for run, generation in np.ndindex(3, 3):
        fallen = clock.copy()
        fallen[run, generation + 1] = 0
        with pytest.raises(ValueError, match="cumulative"):
            require_cumulative(fallen)


def test_a_data_profile_starts_from_the_first_finite_best_so_far():
    curves = [[np.nan, np.inf, 100, 900, 20, 0], [10, 700, 9, 8, 7, 6]]
    log = suite(np.reshape(curves, (1, 1, 2, 6)), dims=DIMS).assign_coords(
        evaluations=("generation", np.arange(1, 7)), dimension=("problem", [1])
    )
    xr.testing.assert_equal(
        log.evo.profile(kind="data", tolerance=0.085).share.reset_coords(drop=True),
        log.evo.profile(kind="data", target=8.5).share.reset_coords(drop=True),
    )


def test_calls_that_share_their_courses_find_the_violations_that_they_do_alone():
    log, courses = irregular_log(1).to_dataset(), {}
    log["violation"] = (log.fitness - 0.3).clip(min=0).drop_attrs()
    kind = evostats.Kind("mine", "My test")
    for options in ({}, {"score": "best"}, {"generation": 3}, {"budget": 50}, {}):
        alone = resolve(log, None, kind, **options)
        shared = resolve(log, None, kind, courses=courses, **options)
        assert (alone.violations > 0).any()
        np.testing.assert_equal(
            [shared.values, shared.violations], [alone.values, alone.violations]
        )


@pytest.mark.parametrize("start", [9.0, np.inf, 1e308])
def test_of_groups_whose_ends_agree_only_those_with_equal_curves_are_looked_into(start):
    early, late, absent = [start, 2, 2, 1], [start, start, 2, 1], [np.nan] * 4
    groups = [[early, late, absent, absent], [early, late, early, absent]]
    curves = xr.Variable(("algorithm", "run", "generation"), groups)
    assert may_hold_copies(curves[..., -1], curves).tolist() == [False, True]


@pytest.mark.parametrize(
    ("name", "options"),
    [("profile", {"kind": "data"}), ("profile", {"target": 0.1}), ("cec_score", {"year": 2024})],
)
def test_a_score_of_a_suite_reads_the_individuals_once(name, options, monkeypatch):
    values = np.random.default_rng(0).random((2, 2, 4, 6, 5)) / np.arange(1, 7)[:, None]
    log = suite(values, dims=(*DIMS, "individual")).assign_coords(
        evaluations=("generation", np.arange(5, 35, 5)), dimension=("problem", [2, 2]), optimum=0.0
    )
    reduce, read = Values.reduce, []

    def counted(self, function, dim, *outputs):
        read.append(self.variable.size)
        return reduce(self, function, dim, *outputs)

    monkeypatch.setattr(Values, "reduce", counted)
    getattr(log.evo, name)(**options)
    assert sum(read) == values.size


def test_one_short_value_has_no_digits_counted(monkeypatch):
    values = np.random.default_rng(0).normal(size=(3, 50, 10))
    values[0, 7, 0] = 0.25
    log = xr.DataArray(values, dims=("algorithm", "problem", "run")).evo.with_sense("min")
    monkeypatch.setattr("evostats.samples.digits.most_digits", pytest.fail)
    assert "few_digits" not in log.rename("error").evo.kruskal().coords
