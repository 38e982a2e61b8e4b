"""Runs that end early, are logged seldom, or lack their failures."""

import re

import matplotlib.figure
import matplotlib.text
import numpy as np
import pytest
import xarray as xr
from scipy import stats

import evostats
from evostats.present.sentences.causes import causes
from evostats.present.sentences.lineage_extent import with_extents
from tests.lineage.pedigrees import evolved, generational


@pytest.fixture(scope="module")
def log():
    pair = {name: evolved(k, 8, 12, 10, k) for name, k in (("weak", 2), ("strong", 4))}
    log = evostats.combine(pair)
    return log.assign_coords(evaluations=10 * (log.generation + 1))


def axes(plot):
    return np.ravel(plot(ax=matplotlib.figure.Figure()))[0]


@pytest.mark.parametrize(
    "measure",
    [
        evostats.online,
        evostats.offline,
        lambda log: log.evo.dominance_time(0.8).isel(gene=0),
        lambda log: log.evo.trajectories().nodes,
    ],
)
def test_runs_logged_less_often_do_not_differ_from_themselves(measure):
    whole = evostats.simulators.sga(runs=6, generations=20, seed=1)
    logs = {"all": whole, "tenth": whole.isel(generation=slice(None, None, 10))}
    both = evostats.combine(logs)
    apart = evostats.combine({name: measure(own) for name, own in logs.items()})
    for call in (evostats.mannwhitney, evostats.summary, evostats.table):
        for values in (measure(both), apart):
            with pytest.raises(evostats.UnsafeVerdictError, match=r"every 1 to 10 gen.*% 10 == 0"):
                call(values)
    alike = measure(both.sel(generation=both.generation % 10 == 0))
    assert alike.evo.mannwhitney().a12.sel(a="all", b="tenth") == 0.5


def test_a_test_takes_the_mean_over_a_runs_steps(log):
    steps, sizes = log.evo.selection().intensity, log.evo.effective_size()
    for values, options, expected in [
        (steps, {}, steps.values[..., 1:].mean(-1)),
        (steps, {"budget": 50}, steps.values[..., 1:5].mean(-1)),
        (steps, {"generation": 3}, steps.values[..., 3]),
        (sizes, {}, stats.hmean(sizes.values[..., 1:], axis=-1)),
        (1 / sizes, {}, (1 / sizes.values[..., 1:]).mean(-1)),
    ]:
        result = values.evo.mannwhitney(**options).sel(a="weak", b="strong")
        assert result.statistic == stats.mannwhitneyu(*expected).statistic
        assert ("mean over the run's steps" in result.subject.item()) != ("generation" in options)
    assert f"{np.median(stats.hmean(sizes.values[0, :, 1:], axis=-1)):.4g}" in str(
        sizes.evo.table("markdown", cells="median")
    )


def test_the_remedy_for_unequal_costs_works(log):
    costs = log.evaluations * xr.DataArray([1, 2], {"algorithm": log.algorithm})
    log = log.assign_coords(evaluations=costs)
    with pytest.raises(evostats.UnequalCostError, match=r"log.evaluations <= 130\)"):
        log.evo.takeover_time().evo.with_sense("min").evo.mannwhitney()
    cut = log.where(log.evaluations <= 130)
    assert cut.evo.takeover_time().evo.with_sense("min").evo.mannwhitney().n.min() == 8
    short = log.isel(generation=slice(6)).evo.operators().uses.sel(algorithm="strong")
    assert (cut.evo.operators().uses.sel(algorithm="strong") == short).all()


def test_an_ended_run_keeps_its_gain():
    # Nine runs gain 10 in 5 steps and stop. One gains 10 in 40 steps. All but 5% is made by 20.
    steps = np.arange(41.0)
    means = np.stack([*[2 * steps] * 9, 0.25 * steps])
    log = generational(means[..., None] + np.arange(4), np.full((10, 40, 4), 3))
    log = log.where((log.generation <= 5) | (log.run == 9))
    held = np.minimum(means, 10).mean(0)[1:]
    expected = 1 + np.argmax(held >= 0.95 * held[26:].mean())
    part = xr.merge([log.evo.selection(), log.evo.neutrality()], compat="override", join="exact")
    text = causes(with_extents(part), "fitness", -1, 0.05)
    assert f"By generation {expected}, the mean had made 95% of its gain, where a run" in text
    assert axes(log.evo.plot.selection).lines[2].get_ydata()[-1] == pytest.approx(10)
    figure = axes(log.evo.plot.operators).get_figure(root=True)
    texts = " ".join(text.get_text() for text in figure.findobj(matplotlib.text.Text))
    assert "After generation 5 some runs have ended" in texts


@pytest.mark.parametrize(
    ("values", "is_noise"),
    [
        (3 + np.spacing(3.0) * np.arange(4), True),
        (4.440892098500626e-16 + 2.0**-48 * np.arange(4), True),  # Ackley's at its optimum
        (1e-17 * np.arange(1, 5), False),
    ],
)
def test_rounding_noise_has_no_intensity(values, is_noise):
    log = generational(np.tile(values, (1, 2, 1)), np.full((1, 1, 4), 3))
    expected = np.nan if is_noise else stats.zscore(np.arange(4))[3]
    np.testing.assert_allclose(log.evo.selection().intensity[0, 1], expected)


def plus_selection(*, with_failures):
    rng = np.random.default_rng(0)
    fitness, parents, kept = list(rng.normal(size=5)), [[]] * 5, list(range(5))
    rows = [kept]
    for _ in range(20):
        for parent in rng.choice(kept, 10):
            fitness.append(fitness[parent] + rng.normal())
            parents.append([parent])
        pool = [*kept, *range(len(fitness) - 10, len(fitness))]
        kept = sorted(pool, key=fitness.__getitem__)[-5:]
        rows.append(pool if with_failures else kept)
    values, sources = ([[[own[i] for i in row] for row in rows]] for own in (fitness, parents))
    return evostats.from_arrays(values, sense="max", ids=[rows], parents=sources)


def test_a_log_of_winners_has_no_success_rate():
    whole, winners = (plus_selection(with_failures=x).evo.operators() for x in (True, False))
    assert whole.success_rate.item() == pytest.approx(0.5, abs=0.1)
    assert "cannot show that it holds every birth" in whole.evo.describe()
    assert winners.success_rate.isnull().all()
    for text in (winners.evo.describe(), winners.evo.table("markdown")):
        assert "only the births that were selected" in text


def test_selection_that_never_showed_cannot_fade():
    drifting = evolved(0, 6, 10, 10, 1).evo.neutrality()
    assert (drifting.drift_from.isnull() == ~drifting.significant).all()
    assert not drifting.significant.all()


def test_means_are_called_means(log):
    result = log.sel(algorithm="weak").evo.selection()
    text = result.evo.describe()
    assert f"changed by {result.response.sum('generation').mean():.3g} on average" in text
    assert "The changes are means over the runs" in text


def test_a_measure_of_whole_runs_is_summed_up(log):
    times = log.evo.takeover_time()
    assert times.evo.describe() in repr(times.evo)
    medians = re.search(r"\| median +\|(.*)\|(.*)\|", times.evo.table("markdown")).groups()
    assert [float(x.replace("never", "inf")) for x in medians] == [*np.median(times, axis=1)]


def test_a_notch_without_an_end_is_left_out():
    values = [1, 2, 3, 4, 5, 6, 7, np.inf]
    ax = axes(evostats.from_arrays(values, sense="min").evo.plot.box)
    low, high = np.quantile(values[:-1] + [8], [0.25, 0.75], method="averaged_inverted_cdf")
    heights = ax.patches[0].get_path().vertices[:10, 1]
    assert (heights.min(), heights.max()) == (low, high)


def test_a_stray_mutant_does_not_undo_convergence():
    fitness = np.ones((1, 9, 6))
    fitness[0, :3] = np.arange(6)
    fitness[0, 7, 0] = 0
    assert generational(fitness, np.zeros((1, 8, 6), int)).evo.neutrality().converged_from == 3
    fitness[0, 7] = np.arange(6)
    assert generational(fitness, np.zeros((1, 8, 6), int)).evo.neutrality().converged_from == 8


def test_converged_runs_are_counted_among_all_runs():
    fitness = np.tile(np.arange(6.0), (3, 9, 1))
    fitness[:2, 3:] = 1
    text = generational(fitness, np.zeros((3, 8, 6), int)).evo.neutrality().evo.describe()
    assert "In 2 of 3 runs, by generation 3" in text


def test_births_that_were_masked_are_no_uses_of_an_operator():
    whole = evostats.simulators.sga(runs=2, generations=5, seed=0)
    kept = whole.individual < 3
    masked = whole.assign(fitness=whole.fitness.where(kept))
    births = (whole.fitness.notnull() & kept).isel(generation=slice(1, None))
    uses = masked.evo.operators().uses.sum("operator")
    assert ((uses > 0) & (uses <= births.sum(["generation", "individual"]))).all()


def test_a_run_that_stopped_short_is_counted_once_over_all_panels():
    recorder, rng = evostats.Recorder("max"), np.random.default_rng(0)
    for seed in range(8):
        run = recorder.run(seed=seed, max_evaluations=60)
        for step in range(1, 11 if seed else 4):
            genome = rng.integers(0, 2, (6, 5))
            run.record(genome.sum(axis=1), genome=genome, evaluations=6 * step)
        if seed:
            run.finish()
    log = recorder.to_dataset()
    assert " 1 run stopped short." in evostats.caption(axes(log.evo.alleles().evo.plot))
    shares = log.genome.mean("individual").rename("share")
    assert " 1 run stopped short." in evostats.caption(axes(shares.evo.plot.convergence))
