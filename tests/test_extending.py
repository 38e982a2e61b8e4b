"""A test that was written outside the package gets a table, a sentence and a figure."""

import re
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure
from scipy import stats

import evostats
from tests.test_docs import BLOCK, ROOT


@pytest.fixture(scope="module")
def added():
    """The two tests that the manual adds."""
    blocks = BLOCK.findall((ROOT / "docs" / "extending.md").read_text("utf-8"))[:2]
    names = {}
    exec("\n".join(re.sub(r"(?m)^(print|latex|result).*", "", block) for block in blocks), names)
    return names


@pytest.fixture(scope="module")
def log():
    return evostats.datasets.load("metaphors").sel(problem="griewank")


def test_an_omnibus_test(added, log):
    result, ends = added["mood"](log), log.fitness.min("generation").values
    statistic, pvalue, *_ = stats.median_test(*ends)
    assert result.evo.table().iloc[0].tolist() == pytest.approx([statistic, pvalue])
    assert f"The algorithms differ (M = {statistic:.4g}" in result.evo.describe()
    assert "Mood's median test on best-so-far fitness" in result.evo.table("latex")
    assert result.evo.plot(ax=Figure())[0].lines[0].get_xdata() == pytest.approx([statistic])


@pytest.mark.filterwarnings("ignore:Precision loss")
def test_a_pairwise_test_points_the_right_way_and_is_checked_like_any(added, log):
    for own in (log, (-log).evo.with_sense("max")):
        result = added["welch"](own)
        assert "FA is better than PSO inertia 1" in result.evo.describe()
        assert result.evo.table().loc[("FA", "PSO inertia 1"), "verdict"] == "+"
        assert len(result.evo.plot(ax=Figure()).texts) == 6
    dear = log.assign_coords(
        evaluations=log.evaluations * xr.DataArray([9, 1, 1], dims="algorithm")
    )
    with pytest.raises(evostats.UnequalCostError):
        added["welch"](dear)


def test_a_kind_that_is_not_registered_is_shown_plainly():
    result = xr.Dataset({"pvalue": ("problem", [0.5, 0.01])}, {"test": "mine", "problem": [*"xy"]})
    assert "y: The result is p = 0.01." in result.evo.describe()
    assert result.evo.table()["pvalue"].tolist() == [0.5, 0.01]
    np.testing.assert_allclose(result.evo.plot(ax=Figure()).lines[0].get_xdata(), [0.5, 0.01])


def test_built_in_kinds_cannot_be_replaced():
    with pytest.raises(ValueError, match="evostats' own"):
        evostats.register_kind(evostats.Kind("kruskal", "Mine"))


def test_no_layer_below_the_tests_knows_their_names():
    names = "kruskal|dunn|mannwhitney|posthoc|friedman|wilcoxon|bayes|anytime|spearman|normality"
    layers = ("kernels", "log", "results", "measures", "samples")
    package = Path(evostats.__file__).parent
    for file in (file for layer in layers for file in (package / layer).glob("*.py")):
        code = re.sub(r'""".*?"""', "", file.read_text("utf-8"), flags=re.DOTALL)
        assert not re.search(rf"\b({names})\b", code), file
