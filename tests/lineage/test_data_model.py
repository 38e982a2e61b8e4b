"""What a lineage is, what is refused, and what selections and joins make of it."""

import matplotlib.figure
import numpy as np
import pytest
import xarray as xr

import evostats
from tests.lineage.pedigrees import evolved, history, log_of

CALLS = (
    *("selection", "effective_size", "neutrality", "takeover_time", "coalescence"),
    *("founders", "ancestry", "operators", "phylogeny"),
)


def small(ids, parents, **options):
    return evostats.from_arrays([ids], sense="max", ids=[ids], parents=[parents], **options)


def values_of(result):
    return (result if isinstance(result, xr.Dataset) else result.to_dataset()).reset_coords(
        drop=True
    )


@pytest.fixture(scope="module")
def log():
    return evolved(0, runs=6, generations=24, size=5, entrants=2)


@pytest.mark.parametrize(
    ("ids", "parents", "message"),
    [
        ([[0], [1, 2]], [[-1], [2, 1]], "individual 2 of generation 1 is its own ancestor"),
        ([[0], [1]], [[-1], [1]], "individual 1 of generation 1 is its own ancestor"),
        ([[0], [1], [2]], [[-1], [2], [0]], "individual 1 of generation 1 precedes its parent"),
        ([[0, 1], [0, 1]], [[-1, -1], [1, 1]], "individual 0 of generation 1 is born twice"),
        ([[0, 1], [2, 2]], [[-1, -1], [0, 1]], "individual 2 of generation 1 is born twice"),
    ],
)
def test_impossible_pedigrees_are_refused(ids, parents, message):
    for name in CALLS:
        with pytest.raises(ValueError, match=f"In run 0, {message}"):
            getattr(small(ids, parents).evo, name)()


@pytest.mark.parametrize("again", [[0], [], [1]])
def test_a_survivor_names_its_parents_or_none_or_itself(again):
    log = small([[0], [1], [1, 2]], [[[]], [[0]], [again, [1]]])
    assert log.evo.operators().uses == 2
    assert log.evo.phylogeny().diversity.values.tolist() == [[0, 1, 2]]


def test_an_unlogged_parent_is_unknown_and_no_founder():
    log = small([[0, 1], [2, 3]], [[-1, -1], [[0], [1, 99]]])
    founders = log.evo.founders().isel(run=0)
    assert founders.founder_id.values.tolist() == [0, 1]
    assert (founders.share.values.tolist(), founders.unknown) == ([0.5, 0.25], 0.25)
    assert founders.contributing.isnull()
    assert log.evo.ancestry().steps.isnull().all()
    assert log.evo.operators().champion_share.isnull().all()
    with pytest.raises(ValueError, match="not logged is unknown"):
        log.evo.selection()


def test_an_immigrant_is_a_founder_and_brings_no_selection():
    log = small([[0, 2], [5, 7]], [[-1, -1], [2, -1]])
    assert log.evo.founders().share.values.tolist() == [[0, 0.5, 0.5]]
    step = log.evo.selection().sel(run=0, generation=1)
    assert (step.price_selection, step.price_transmission) == (0.5, 4.5)
    assert step.immigration == (7 - 1) / 2
    assert "of which immigrants brought 3" in log.evo.selection().evo.describe()


def test_a_surviving_founder_is_no_immigrant():
    log = small([[0, 2], [2, 7], [2, 7]], [[-1, -1], [-1, -1], [-1, -1]])
    assert log.evo.selection().immigration.values[0, 1:].tolist() == [3, 0]


@pytest.mark.parametrize("name", CALLS)
def test_a_choice_of_runs_changes_nothing(log, name):
    whole = values_of(getattr(log.evo, name)())
    for runs in ([4, 1], 3):
        part = values_of(getattr(log.sel(run=runs).evo, name)())
        xr.testing.assert_equal(part, whole.sel({"run": runs, **part.indexes}, drop=True))


@pytest.mark.parametrize("kept", [slice(10), slice(8, None), [0, 1, 2, 3, 4, 9, 10, 11]])
@pytest.mark.parametrize("name", ["selection", "effective_size", "coalescence", "phylogeny"])
def test_a_choice_of_generations_gives_the_same_or_nothing(log, name, kept):
    whole = values_of(getattr(log.evo, name)()).drop_vars("time", errors="ignore")
    part = values_of(getattr(log.isel(generation=kept).evo, name)())[list(whole)]
    assert part.to_dataarray().notnull().any()
    xr.testing.assert_allclose(part, whole.isel(generation=kept).where(part.notnull()))


def test_a_late_start_has_no_founders(log):
    late = log.isel(generation=slice(3, None))
    for call in (late.evo.founders, late.evo.takeover_time):
        with pytest.raises(ValueError, match="founders"):
            call()
    assert not np.isfinite(late.evo.coalescence().time).any()


@pytest.mark.parametrize("name", ["selection", "effective_size", "neutrality", "operators"])
def test_thinned_generations_are_refused(log, name):
    with pytest.raises(ValueError, match="whole log"):
        getattr(log.isel(generation=slice(None, None, 2)).evo, name)()


def test_a_log_without_parents_says_how_to_get_them(log):
    with pytest.raises(ValueError, match="ids= and parents="):
        evostats.from_arrays([[[1, 2]]], sense="max").evo.selection()
    with pytest.raises(ValueError, match="whole log"):
        log.fitness.evo.selection()
    with pytest.raises(ValueError, match="has only one"):
        log.isel(generation=-1).evo.founders()


def test_unlogged_failures_give_no_success_rate(log):
    costly = log.assign_coords(evaluations=35.0 * (log.generation + 1))
    credit = costly.evo.operators()
    assert credit.success_rate.isnull().all()
    assert credit.champion_share.equals(
        log.evo.operators().champion_share.assign_coords(credit.coords)
    )
    for result in (credit, costly.evo.selection(), costly.evo.neutrality()):
        assert "may hold only 14% of the births" in result.evo.describe()


def test_runs_that_lack_different_shares_of_their_births_are_given_as_a_range(log):
    per_generation = xr.where(log.run == log.run[0], 10.0, 35.0)
    costly = log.assign_coords(evaluations=per_generation * (log.generation + 1))
    assert "may hold only 14% to 50% of the births" in costly.evo.selection().evo.describe()


@pytest.mark.parametrize("name", CALLS)
def test_joining_saving_and_dask_keep_it(log, name, tmp_path):
    parts = {
        "one": log,
        "many": log_of(history(1), history(2)),
        "text": log_of(history(3), name=str),
    }
    plain = evostats.from_arrays([[[1, 2], [3, 4]]], sense="max")
    evostats.combine({"plain": plain, **parts}).evo.save(tmp_path / "log.nc")
    joined = values_of(getattr(evostats.read(tmp_path / "log.nc", chunks={"run": 2}).evo, name)())
    for label, part in parts.items():
        own = values_of(getattr(part.evo, name)()).drop_vars("ancestor_id", errors="ignore")
        xr.testing.assert_equal(
            joined.sel({"algorithm": label, **own.indexes}, drop=True)[list(own)], own
        )


def test_a_log_without_lineage_gets_none_from_another(log):
    plain = evostats.from_arrays(log.fitness.values[::-1], sense="max")
    joined = evostats.combine({"traced": log, "plain": plain})
    assert joined.evo.neutrality().pvalue.notnull().sum("run").values.tolist() == [6, 0]
    with pytest.raises(ValueError, match="Join them with"):
        xr.concat([log, plain], "algorithm", coords="minimal", compat="override").evo.selection()


def test_a_factor_may_be_called_operator(log):
    named = log_of(history(1), history(2))
    study = evostats.combine({"uniform": named, "one-point": named}, "operator")
    assert study.evo.selection().sizes["operator"] == 2
    with pytest.raises(ValueError, match="Rename it first"):
        study.evo.operators()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parents": [[[-1, -1]]]}, "need ids="),
        ({"ids": [[[0, 1]]]}, "needs parents="),
        ({"ids": [[[0]]], "parents": [[[-1]]]}, "an entry for each fitness value"),
        ({"ids": [[[0, 0.5]]], "parents": [[[-1, -1]]]}, "whole numbers"),
        ({"ids": [[[0, 2**60]]], "parents": [[[-1, -1]]]}, "whole numbers"),
    ],
)
def test_bad_ids_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        evostats.from_arrays([[[1, 2]]], sense="max", **options)


@pytest.fixture(scope="module")
def study():
    return evostats.combine({f"of {k}": evolved(k, 8, 12, 30, k) for k in (1, 3)})


def test_the_tests_take_the_measures(study):
    assert study.evo.effective_size(over="generation").evo.kruskal().pvalue < 0.01
    assert study.evo.selection().evo.kruskal("intensity").pvalue < 0.01
    assert study.evo.neutrality().statistic.evo.mannwhitney().significant.any()
    assert study.evo.phylogeny().diversity.evo.anytime().significant.any()
    problems = evostats.combine({"f": study, "g": study}, "problem")
    result = problems.evo.founders().contributing.evo.with_sense("max").evo.compare()
    assert (result.pvalue.max() < 0.01).item()


@pytest.mark.parametrize("name", CALLS)
def test_each_has_a_table_a_sentence_and_a_figure(study, name):
    result = getattr(study.isel(run=slice(5)).evo, name)()
    assert "of 3" in result.evo.table("markdown")
    assert "of 3" in result.evo.describe()
    assert np.ravel(result.evo.plot(ax=matplotlib.figure.Figure()))[0].has_data()
    one = getattr(study.isel(algorithm=1, run=0).evo, name)()
    assert "nan" not in one.evo.describe()
    assert len(one.evo.table())


def test_the_sentences_give_the_numbers():
    log = small([[1, 3], [4, 5]], [[-1, -1], [3, 3]], operator="mutation")
    assert (
        "changed by 2.5: 1 by selection, and 1.5 in transmission"
        in log.evo.selection().evo.describe()
    )
    assert (
        '"mutation" had 2 uses, beat the better parent in 100%'
        in log.evo.operators().evo.describe()
    )
    assert "There is no sign" in log.evo.neutrality().evo.describe()


def test_a_muller_plot_shows_each_lines_share():
    log = small([[0, 1], [2, 3, 4, 5]], [[-1, -1], [0, 1, 1, 1]]).drop_vars("fitness")
    areas = log.evo.plot.muller(ax=matplotlib.figure.Figure()).collections
    corners = [area.get_paths()[0].vertices for area in areas]
    assert [np.ptp(own[own[:, 0] == 1, 1]) for own in corners] == [0.25, 0.75]
