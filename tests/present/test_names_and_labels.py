"""No factor or label is taken for a record, and labels keep their type to every table."""

import re

import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure

import evostats
from tests.logs import study
from tests.test_contract import TESTS

pytestmark = pytest.mark.slow

RESERVED = "test unit variable score sense adjust significance_level at_evaluations at_generation"
HOSTILE = "scale control measure threshold cost precision by when over seed group value error"


@pytest.fixture(scope="module")
def log():
    return evostats.combine({7: study(problems=2), 9: study(problems=2, runs=8)}, "plain")


def words(result):
    return re.sub(r"[-\s]+", " ", result.evo.describe() + result.evo.table("markdown"))


@pytest.mark.parametrize("name", [*HOSTILE.split(), "violation", "significant", "position", "term"])
def test_a_factor_of_any_name_is_like_any_other(log, name):
    own = {"significant": ["compare"], "term": ["compare", "dunn"], "position": ["dunn"]}
    for test in own.get(name, ["compare", "wilcoxon", "kruskal", "anytime"]):
        expected = words(TESTS[test](log)).replace("plain", name)
        assert words(TESTS[test](log.rename(plain=name))) == expected
    selected = log.rename(plain=name).isel({name: 0, "problem": 0})
    assert words(selected.evo.compare()) == words(log.isel(plain=0, problem=0).evo.compare())


@pytest.mark.parametrize("name", ["value", "error", "group", "middle", "test", "measure"])
def test_a_log_with_such_a_factor_or_label_is_drawn(log, name):
    renamed = log.isel(problem=0).rename(plain=name)
    drawn = renamed.isel({name: 0}) if name == "test" else renamed
    assert np.ravel(drawn.evo.plot(ax=Figure()))[0].get_ylabel().startswith("best-so-far error")
    assert "The log spans" in drawn.evo.describe()


@pytest.mark.parametrize("name", [*RESERVED.split(), "n"])
def test_a_reserved_name_gets_an_error_whose_remedy_works(log, name):
    with pytest.raises(ValueError, match=rf'rename\({name}="{name}_value"\)'):
        log.rename(plain=name).evo.compare()
    assert f"{name}_value" in log.rename(plain=f"{name}_value").evo.compare().dims


@pytest.mark.parametrize(
    "labels",
    [[True, False], [None, "uniform"], ["uniform", None], [(1, 10), (5, 50)], [0.5, "auto"]],
)
def test_labels_keep_their_type_through_storage_tests_tables_and_figures(labels, tmp_path):
    parts = study(["x", "y"], problems=2)
    log = evostats.combine(
        {label: parts.isel(algorithm=i, drop=True) for i, label in enumerate(labels)}, "setting"
    )
    log.evo.save(tmp_path / "log.nc")
    log = evostats.read(tmp_path / "log.nc")
    assert log.setting.values.tolist() == labels
    result = log.evo.compare()
    result.evo.save(tmp_path / "result.zarr")
    assert words(evostats.read(tmp_path / "result.zarr")) == words(result)
    assert [row[-1] for row in result.evo.table().index] == labels * 2
    assert [row[1:] for row in log.evo.posthoc("conover").evo.table().index] == [tuple(labels)] * 2
    assert f"against {labels[0]};" in result.evo.describe()
    assert f"f0,{labels[0]}".replace("(", '"(') in result.evo.table("csv")
    for name in ("mannwhitney", "friedman", "bayes", "anytime", "spearman_angle", "compare"):
        tested = log.evo.spearman_angle() if name == "spearman_angle" else TESTS[name](log)
        assert str(labels[1]) in words(tested)
        tested.evo.plot(ax=Figure())
    page = log.isel(problem=0).evo.report(tmp_path / "report.html").read_text("utf-8")
    assert "Not shown" not in page


def test_an_ablation_compares_every_combination_with_the_control():
    rng, rec = np.random.default_rng(0), evostats.Recorder("min")
    for adapt, restart in [(True, True), (True, False), (False, True)]:
        for problem in "xy":
            for seed in range(9):
                run = rec.run(adapt=adapt, restart=restart, problem=problem, seed=seed)
                run.record(rng.random() + (0 if adapt else 5))
    log = rec.to_dataset()
    result = log.evo.compare(by=["adapt", "restart"], control=(True, True))
    stacked = log.stack(variant=["adapt", "restart"]).evo.compare(control=(True, True))
    np.testing.assert_array_equal(result.pvalue.values.ravel(), stacked.pvalue.values.ravel())
    assert result.worse.sel(adapt=False, restart=True) == 2
    assert result.evo.table().loc[("x", False, True), "verdict"] == "-"
    text = words(result)
    assert "adapt=False, restart=True is better than adapt=True, restart=True on 0 of 2" in text
    assert "adapt=False, restart=False" not in text
    assert len(result.evo.plot(ax=Figure()).get_xticklabels()) == 2
    with pytest.raises(ValueError, match=r"compare\(\).*stack"):
        log.evo.dunn(by=["adapt", "restart"])


def test_a_selection_of_a_result_is_counted_anew(three):
    result = three.expand_dims({"dim": [2, 5]}).evo.compare(control="B")
    assert result.sel(dim=5).better.values.tolist() == [7, 0, 0]
    text = words(result.sel(dim=5, problem=["f0", "f1"]))
    assert "A is better than B on 2 of 2 problems" in text
    assert "| 2 / 0 / 0 |" in text
    assert "for dim 5;" in text
    assert "over the tested cells of 14 rows at a time, where 2 are shown" in text


def test_a_masked_result_has_no_false_caveat_and_joined_ones_need_one_method(three):
    result = three.evo.compare()
    text = words(result.where(result.problem != "f0"))
    assert "on 0 of 6 problems" in text
    assert "too small" not in text
    both = [result, three.evo.compare(control="B")]
    with pytest.raises(ValueError, match="differ in their 'control'"):
        xr.concat(both, "study", coords="different", compat="equals").evo.describe()
    with pytest.raises(ValueError, match="whole compare result"):
        result[["n"]].evo.plot(ax=Figure())


def test_none_is_named_as_a_control_by_its_text(three):
    log = evostats.combine({5: three, None: three}, "restart")
    assert log.evo.compare(by="restart", control="None").control.item() is None
    stacked = log.stack(variant=["algorithm", "restart"]).evo.compare(control=("B", None))
    assert stacked.control.item() == ("B", None)


def test_groups_of_problems_are_not_mislabelled(three):
    log = three.assign_coords(kind=("problem", [*"aaabbbb"]), optimum=0)
    joined = log.groupby("kind").map(lambda part: part.evo.friedman())
    for call in (joined.evo.table, joined.evo.describe, joined.evo.plot):
        with pytest.raises(ValueError, match="one by one"):
            call()
    with pytest.raises(ValueError, match="pooled='kind'"):
        log.evo.plot.ecdf(pooled="kind")


@pytest.mark.parametrize("name", ["a", "b"])
def test_a_factor_named_like_a_side_of_a_pair_is_to_be_renamed(three, name):
    with pytest.raises(ValueError, match=f"factor '{name}'.*Rename it"):
        three.rename(problem=name).evo.mannwhitney()


@pytest.mark.parametrize("select", [slice(None), 0])
def test_a_factor_named_finished_says_nothing_of_how_runs_ended(three, select):
    plain = three.isel(problem=select)
    renamed = plain.rename(problem="finished")
    np.testing.assert_array_equal(renamed.evo.kruskal().pvalue, plain.evo.kruskal().pvalue)
    assert renamed.evo.table().shape == plain.evo.table().shape


def test_the_counts_of_a_single_problem_are_whole_numbers(three):
    assert three.isel(problem=0).evo.compare().better.dtype == int


def test_a_test_over_blocks_without_pairs_has_a_figure(three):
    repeated = three.isel(problem=0, algorithm=0).evo.friedman(by="generation", over="run")
    ax = repeated.evo.plot(ax=Figure())
    np.testing.assert_allclose([x.get_xdata()[0] for x in ax.lines], np.sort(repeated.mean_rank))
    assert "mean rank" in three.evo.friedman(generation="each").evo.plot(ax=Figure()).get_ylabel()


def test_anytime_marks_take_no_text(three):
    with pytest.raises(ValueError, match="takes True, False or"):
        three.evo.plot.convergence(anytime="yes", ax=Figure())
