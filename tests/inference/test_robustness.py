import itertools

import numpy as np
import pytest

import evostats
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


@pytest.mark.parametrize("stated", [{}, {"max_evaluations": 1000}])
def test_a_share_of_the_budget_is_none_of_a_groups_overshoot(stated):
    rng, recorder = np.random.default_rng(0), evostats.Recorder("min")
    for problem, seed, size in itertools.product(range(8), range(8), (50, 30)):
        with recorder.run(algorithm=size, problem=problem, seed=seed, **stated) as run:
            luck = rng.normal(0, 0.1)
            for cost in range(size, 1000 + size, size):
                run.record([np.exp(luck - cost / 50)], evaluations=cost)
    log = recorder.to_dataset()
    found = log.evo.robustness().sel(variation="50% of the budget")
    np.testing.assert_allclose(found.mean_rank, log.evo.friedman(budget=500).mean_rank)
    assert (found.mean_rank.values != log.evo.friedman(budget=510).mean_rank.values).all()
