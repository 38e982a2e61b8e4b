"""References go per problem, and whatever is made of an indicator states them."""

import matplotlib.figure
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import evostats
from tests.fronts.studies import brute_front, log_of, mixed_study, on_sphere, rivals

POINTS = {"m2": [3, 3.5], "m3": [4, 4, 4]}
STATED = "for m2, the point (3, 3.5); for m3, the point (4, 4, 4)."


@pytest.fixture(scope="module")
def log():
    return mixed_study()


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x,
        lambda x: x.evo.summary(),
        lambda x: x.evo.compare(),
        lambda x: x.evo.mannwhitney(budget=24),
        lambda x: x.evo.fixed_budget(24).evo.kruskal(),
        lambda x: x.evo.fixed_target(1).evo.compare(),
        lambda x: x.evo.friedman(),
        lambda x: x.evo.wilcoxon(),
        lambda x: x.evo.anytime(permutations=99),
        lambda x: x.evo.aggregate(statistic="improvement"),
        lambda x: x.evo.robustness(),
        lambda x: x.evo.bayes(0.1, draws=200),
    ],
)
def test_every_caption_states_them(log, call):
    result = call(log.evo.hypervolume(POINTS))
    assert STATED in result.evo.describe()
    assert STATED in result.evo.table("markdown")


@pytest.mark.parametrize("name", ["convergence", "box"])
def test_the_figures_of_an_indicator_state_them_once(log, name):
    axes = getattr(log.evo.hypervolume(POINTS).evo.plot, name)(ax=matplotlib.figure.Figure())
    assert evostats.caption(axes).count(STATED) == 1


def test_they_follow_selections_joins_and_files(log, tmp_path):
    volumes = log.evo.hypervolume(POINTS)
    for one in (volumes.sel(problem="m3").evo.dunn(), volumes.evo.dunn().sel(problem="m3")):
        assert one.evo.describe().endswith("Reference: the point (4, 4, 4).")
    parts = {k: log.sel(problem=k, drop=True).evo.hypervolume(x) for k, x in POINTS.items()}
    evostats.combine(parts, "problem").evo.save(tmp_path / "volumes.nc")
    assert STATED in evostats.read(tmp_path / "volumes.nc").evo.compare().evo.describe()


def test_no_caption_states_the_references_of_another_measure(log):
    both = log.assign(near=log.evo.hypervolume(POINTS)).assign(far=log.evo.hypervolume(9))
    assert STATED in both.evo.compare("near").evo.describe()
    assert both.evo.compare("far").evo.describe().endswith("Reference: not known.")


def test_groups_with_different_references_get_no_verdict():
    log = log_of(on_sphere(0, 8, 1, 5, 2))
    joined = evostats.combine({"A": log.evo.hypervolume(2), "B": log.evo.hypervolume(3)})
    with pytest.raises(ValueError, match=r"different references: the point \(2, 2\); the point"):
        joined.evo.mannwhitney()


def test_a_reference_that_no_run_of_a_problem_reaches_is_refused(log):
    missed = {"m2": 3, "m3": 0.1}
    with pytest.raises(ValueError, match=r"No run reaches .*0.1\) for the problem 'm3'"):
        log.evo.hypervolume(missed)
    with pytest.raises(ValueError, match="No run reaches"):
        log.chunk(run=2).evo.hypervolume(missed).compute()
    assert rivals(A=[[[[1, 1]]]], B=[[[[5, 5]]]]).evo.hypervolume(2).values.ravel().tolist() == [
        1,
        0,
    ]
    assert log_of([[[[np.inf, np.inf]]]]).evo.hypervolume(2) == 0


def test_a_reference_front_pools_each_problem_alone(log):
    pooled = log.evo.reference_front()
    fronts = {}
    for m in (2, 3):
        last = log.fitness.sel(problem=f"m{m}").isel(generation=-1, objective=slice(m))
        fronts[f"m{m}"] = front = brute_front(last.values.reshape(-1, m))
        own = pooled.sel(problem=f"m{m}").isel(objective=slice(m))
        np.testing.assert_array_equal(own.front.dropna("point"), front)
        np.testing.assert_array_equal(own.nadir, front.max(axis=0))
        assert (own.points, own.runs) == (len(front), 16)
    np.testing.assert_array_equal(log.evo.igd(pooled), log.evo.igd(fronts))
    np.testing.assert_array_equal(log.sel(problem="m2").evo.igd(pooled), log.evo.igd(fronts)[0])
    assert "the front pooled from runs" in log.evo.igd(pooled).evo.compare().evo.describe()
    with pytest.raises(ValueError, match="no front for the problem 'm3'"):
        log.evo.igd(pooled.sel(problem="m2"))


@pytest.mark.parametrize("label", ["problem", "instance"])
def test_runs_of_other_problems_along_run_are_not_pooled(label):
    log = log_of([[[[1, 1]]], [[[2, 2]]], [[[5, 5]]]]).assign_coords({label: ("run", [1, 1, 2])})
    assert log.evo.epsilon(log.evo.reference_front()).values.ravel().tolist() == [0, 1, 0]


def test_normalising_makes_the_units_and_senses_irrelevant(log):
    front, factor = on_sphere(0, 20, 2, noise=0), np.array([1000, -0.01])
    plain = log.sel(problem="m2").isel(objective=[0, 1])
    other = plain.assign(fitness=plain.fitness * factor).evo.with_sense(["min", "max"])
    low, extent = front.min(axis=0), np.ptp(front, axis=0)
    by_hand = plain.assign(fitness=(plain.fitness - low) / extent).evo.with_sense("min")
    scaled = other.evo.normalize(front=front * factor)
    np.testing.assert_allclose(scaled.evo.hypervolume(1.5), by_hand.evo.hypervolume(1.5))
    found = scaled.evo.igd(front * factor)
    np.testing.assert_allclose(found, by_hand.evo.igd((front - low) / extent))
    assert f"at the ideal ({1000 * low[0]:.6g}, " in found.evo.mannwhitney().evo.describe()
    own, unscaled = (scaled.evo.igd(x.evo.reference_front()) for x in (scaled, other))
    np.testing.assert_allclose(own, unscaled)
    with pytest.raises(ValueError, match="looks normalised already"):
        scaled.evo.igd((front - low) / extent)
    with pytest.raises(ValueError, match="front of a normalised log"):
        other.evo.igd(scaled.evo.reference_front())


def test_each_problem_has_its_own_scale(log):
    scaled = log.evo.normalize(0, {"m2": [2, 4], "m3": 2})
    expected = log.evo.hypervolume({"m2": [2, 4], "m3": 2}) / 8
    np.testing.assert_allclose(scaled.evo.hypervolume(1), expected)
    pooled = log.evo.normalize().evo.reference_front().sel(problem="m3")
    np.testing.assert_allclose([pooled.ideal, pooled.nadir], [[0] * 3, [1] * 3], atol=1e-12)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: x.evo.normalize(1, 0), r"nadir \(0, 0\) must be worse .* problem 'm2'"),
        (lambda x: x.evo.normalize(0), "both ideal and nadir"),
        (lambda x: x.evo.normalize({"m2": 0}, 1), "no ideal point for the problem 'm3'"),
        (lambda x: x.evo.normalize(0, 1).evo.normalize(0, 1), "normalised already"),
        (lambda x: x.evo.igd(x), "result of reference_front"),
    ],
)
def test_bad_references(log, call, words):
    with pytest.raises(ValueError, match=words):
        call(log)


NAMES = pd.Index(["A", "B"], name="algorithm")
JOINS = {
    "combine": lambda *logs: evostats.combine(dict(zip(NAMES, logs, strict=True))),
    "concat": lambda *logs: xr.concat(logs, NAMES, coords="different", compat="equals"),
    "arrays": lambda *logs: xr.concat(
        [getattr(x, "fitness", x) for x in logs], NAMES, coords="different", compat="equals"
    ),
}
CALLS = [
    lambda x: x.evo.hypervolume(30).evo.mannwhitney(),
    lambda x: x.evo.attainment_difference(),
    lambda x: x.isel(objective=0).evo.mannwhitney(),
]


@pytest.mark.parametrize("join", JOINS.values(), ids=JOINS)
def test_logs_on_different_scales_get_no_verdict(join):
    a, b = (log_of(on_sphere(seed, 6, 2, 5, 2) * 10) for seed in (0, 1))
    scaled = b.evo.normalize(0, 20)
    for call in CALLS:
        for other in (a, a.evo.normalize(0, 10), a.evo.normalize(-1, 19)):
            with pytest.raises(ValueError, match="and then call normalize"):
                call(join(other, scaled))
        alike = join(a.evo.normalize(0, 20), scaled)
        np.testing.assert_allclose(call(alike).pvalue, call(join(a, b).evo.normalize(0, 20)).pvalue)


def test_a_stored_normalised_log_is_told_from_a_raw_one(tmp_path):
    raw = log_of(on_sphere(0, 6, 2, 5, 2))
    raw.evo.normalize(0, 2).evo.save(tmp_path / "scaled.nc")
    logs = [evostats.read(tmp_path / "scaled.nc"), raw]
    for ordered in (logs, logs[::-1]):
        joined = xr.concat(ordered, NAMES, data_vars="all", coords="minimal", compat="override")
        with pytest.raises(ValueError, match="joins normalised runs with others"):
            joined.evo.spacing()


@pytest.mark.parametrize("join", JOINS.values(), ids=JOINS)
def test_an_archive_is_not_compared_with_a_population(join):
    log, front = log_of(on_sphere(0, 6, 2, 5, 2)), [[0, 1], [1, 0]]
    for name, given in {"hypervolume": [2], "igd": [front], "spacing": []}.items():
        measure = getattr(log.evo, name)
        for first in (True, False):
            with pytest.raises(ValueError, match=r"for all points so far.*archive="):
                join(measure(*given, archive=first), measure(*given, archive=not first)).evo.dunn()


def test_labelled_references_go_by_their_labels():
    log = log_of(on_sphere(0, 3, 1, 9, 3) * [1, 10, 100]).assign_coords(objective=[*"xyz"])
    pooled = log.evo.reference_front()
    turned = pooled.isel(objective=[1, 2, 0])
    expected = log.evo.igd_plus(pooled.front.values)
    for front in (turned, turned.front, turned.front.T, turned.front.to_pandas()):
        np.testing.assert_array_equal(log.evo.igd_plus(front), expected)
    volumes = log.evo.hypervolume(pooled.nadir.values)
    scaled = log.evo.normalize(pooled.ideal.values, pooled.nadir.values).fitness
    for ends in (turned, turned[["ideal", "nadir"]].to_pandas()):
        np.testing.assert_array_equal(log.evo.hypervolume(ends["nadir"]), volumes)
        np.testing.assert_array_equal(log.evo.normalize(ends.ideal, ends.nadir).fitness, scaled)
    with pytest.raises(ValueError, match="got the objectives 'x', 'y', 'w'"):
        log.evo.igd(pooled.assign_coords(objective=[*"xyw"]))
    with pytest.raises(ValueError, match="other senses"):
        log.evo.with_sense("max").evo.igd(pooled)
    with pytest.raises(ValueError, match="normalised by other points"):
        log.evo.normalize(0, 2).evo.igd(log.evo.normalize(0, 3).evo.reference_front())


def test_the_ends_of_a_pooled_front_go_by_problem(log):
    pooled = log.evo.reference_front().isel(problem=[1, 0])
    found = log.evo.normalize(pooled.ideal, pooled.nadir)
    np.testing.assert_array_equal(found.fitness, log.evo.normalize().fitness)


def test_runs_that_have_no_front_are_counted_and_named():
    points = on_sphere(0, 3, 8, 1, 5, 2)
    points[1, :2], points[2] = np.inf, np.inf
    log = rivals(A=points[0], B=points[1], C=points[2])
    table = log.evo.igd_plus([[0, 1], [1, 0]]).evo.compare().evo.table("latex")
    assert "6/8" in table
    assert "0/8" in table
    volumes = log.evo.hypervolume(2)
    assert "within the reference: C." in volumes.evo.compare().evo.describe()
    assert "is 0 in all runs" not in volumes.sel(algorithm=["A", "B"]).evo.compare().evo.describe()


def test_feasibility_leaves_out_the_problems_without_constraints(log):
    violation = (log.fitness.isel(objective=0, drop=True) - 0.1).where(log.problem == "m3")
    result = log.assign(violation=violation.drop_attrs()).evo.feasibility()
    assert result.problem.values.tolist() == ["m3"]
    assert "having no constraints: 'm2'" in result.evo.describe()
