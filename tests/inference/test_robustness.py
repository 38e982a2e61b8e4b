import numpy as np
import pytest

from tests.logs import suite


@pytest.mark.parametrize("seed", range(6))
def test_leaving_a_problem_out_is_the_test_on_the_others(seed):
    rng = np.random.default_rng(seed)
    functions, sizes = [3, 6, 7][seed % 3], [10, 30][: 1 + seed // 3]
    names = [f"F{f}_D{size}" for f in range(functions) for size in sizes]
    values = rng.normal(size=(2, 3, len(names), 5)) + np.array([0, 1, 3])[:, None, None]
    values[0, 1, 0], values[1, 2, -1, :2] = np.nan, np.nan
    dims = ("noise", "algorithm", "problem", "run")
    log = suite(values, ["min", "max"][seed % 2], dims).assign_coords(problem=names)
    result = log.evo.robustness()
    for f in range(functions):
        own = [name for name in names if name.startswith(f"F{f}_")]
        found = result.sel(variation=f"without {', '.join(own)}")
        expected = log.drop_sel(problem=own).evo.friedman()
        was_ranked = ~log.evo.friedman().left_out.sel(problem=own).all("problem")
        np.testing.assert_allclose(found.mean_rank, expected.mean_rank.where(was_ranked))
        beats_all = ((expected.pair_verdict > 0).sum("b") == 2) & was_ranked
        np.testing.assert_array_equal(found.beats_all, beats_all)


@pytest.mark.parametrize("lacking", [0, slice(None)])
def test_a_problem_that_was_not_ranked_is_no_variation(lacking):
    values = np.random.default_rng(0).normal(size=(3, 6, 5))
    values[lacking, 4:] = np.nan
    found, expected = suite(values).evo.robustness(), suite(values[:, :4]).evo.robustness()
    assert found.variation.values.tolist() == expected.variation.values.tolist()
    np.testing.assert_allclose(found.mean_rank, expected.mean_rank)
