"""What every measure and test must do, whatever it computes."""

import concurrent.futures
import inspect

import numpy as np
import pytest
import xarray as xr

import evostats
from tests.logs import study

pytestmark = pytest.mark.slow

TARGET = [0, 1, 0, 1]


def two_objectives(log):
    """The second objective is a function of the first, so that it is negated with it."""
    sense = log.fitness.attrs["sense"]
    other = np.sign(log.fitness) * (30 / abs(log.fitness))
    both = xr.concat([log.fitness, other], "objective")
    return log.assign(fitness=both).evo.with_sense(sense), 1 if sense == "min" else -1


def hypervolume(log):
    log, sign = two_objectives(log)
    return log.evo.hypervolume([sign * 50, sign * 50])


def against_front(name):
    def indicator(log):
        log, sign = two_objectives(log)
        return getattr(log.evo, name)(sign * np.array([[1, 20], [20, 1]]))

    return indicator


def spacing(log):
    """Its differences cancel, so the second objective is one that float32 does not round."""
    both = xr.concat([log.fitness, np.sign(log.fitness) * 30 - log.fitness], "objective")
    return log.assign(fitness=both).evo.with_sense(log.fitness.attrs["sense"]).evo.spacing()


def normalized(log):
    log, sign = two_objectives(log)
    return log.evo.normalize(0, sign * 40).evo.hypervolume(1.5)


def of_archive(name):
    def measure(log):
        sign = 1 if log.fitness.attrs["sense"] == "min" else -1
        log = log.assign(descriptor=log.genome.isel(gene=[0, 1]).rename(gene="descriptor_axis"))
        return getattr(log.evo, name)(2, (0, 1), *[sign * 1000] * (name == "qd_score"))

    return measure


def in_losses(call, *names):
    def result(log):
        log, sign = two_objectives(log)
        found = call(log)
        return found.assign({name: sign * found[name] for name in names})

    return result


def targets(log):
    return np.array([6, 3, 1.5]) * (1 if log.fitness.attrs["sense"] == "min" else -1)


MEASURES = {
    "alleles": lambda log: log.evo.alleles(0.7),
    "aocc": lambda log: log.evo.aocc(budget=50),
    "best": lambda log: log.evo.best(),
    "best_so_far": lambda log: log.evo.best_so_far(),
    "census": lambda log: log.evo.census().sortby("genotype"),
    "champion": lambda log: log.evo.champion(),
    "consensus": lambda log: log.evo.consensus(),
    "distance": lambda log: log.evo.distance(TARGET),
    "diversity": lambda log: log.evo.diversity(),
    "diversity hamming": lambda log: log.evo.diversity("hamming"),
    "diversity entropy": lambda log: log.evo.diversity("entropy"),
    "diversity unique": lambda log: log.evo.diversity("unique"),
    "dominance_time": lambda log: log.evo.dominance_time(0.9),
    "drift": lambda log: log.evo.drift(TARGET),
    "ecdf": lambda log: log.evo.ecdf(),
    "ecdf restarts": lambda log: log.evo.ecdf(targets(log), budget=500, restarts=True),
    "exploration": lambda log: log.evo.exploration(),
    "ert": lambda log: log.evo.ert(targets(log)),
    "fixed_budget": lambda log: log.evo.fixed_budget([5, 25, 100]),
    "fixed_target": lambda log: log.evo.fixed_target(targets(log)),
    "hamming_ball": lambda log: log.evo.hamming_ball(1, TARGET),
    "hypervolume": hypervolume,
    **{name: against_front(name) for name in ("igd", "igd_plus", "epsilon", "spread")},
    **{name: of_archive(name) for name in ("coverage", "qd_score")},
    "normalize": normalized,
    "spacing": spacing,
    "offline": lambda log: log.evo.offline(),
    "online": lambda log: log.evo.online(),
    "progress": lambda log: log.evo.progress(),
    "summary": lambda log: log.evo.summary(),
    "summary of runs": lambda log: log.evo.summary(over="run"),
}
TESTS = {
    "aggregate": lambda log: log.evo.aggregate(resamples=200),
    "aggregate improvement": lambda log: log.evo.aggregate(statistic="improvement"),
    "anytime": lambda log: log.evo.anytime(permutations=499),
    "bayes": lambda log: log.evo.bayes(0.05, draws=500),
    "cec_score": lambda log: log.evo.cec_score(2017),
    "compare": lambda log: log.evo.compare(family="problem"),
    "dunn": lambda log: log.evo.dunn(),
    "effects": lambda log: log.evo.effects(by=["algorithm"]),
    "equivalence": lambda log: log.evo.equivalence(0.4),
    "friedman": lambda log: log.evo.friedman(),
    "friedman quade": lambda log: log.evo.friedman(method="quade"),
    "friedman aligned": lambda log: log.evo.friedman(method="aligned"),
    "kruskal": lambda log: log.evo.kruskal(),
    "kruskal at a budget": lambda log: log.evo.kruskal(budget=25),
    "kruskal of mean distance": lambda log: log.evo.kruskal("distance"),
    "mannwhitney": lambda log: log.evo.mannwhitney(),
    "mannwhitney at a generation": lambda log: log.evo.mannwhitney(generation=2, score="mean"),
    "normality": lambda log: log.evo.normality().drop_vars("sample"),
    "posthoc": lambda log: log.evo.posthoc("conover"),
    "profile": lambda log: log.evo.profile(target=targets(log)[1]),
    "profile data": lambda log: log.assign_coords(dimension=4).evo.profile(
        kind="data", tolerance=0.1
    ),
    "feasibility": lambda log: log.assign(violation=abs(log.fitness) - 2).evo.feasibility(),
    "robustness": lambda log: log.isel(problem=0).evo.robustness(),
    "spearman_angle": lambda log: log.evo.spearman_angle().drop_dims("point"),
    "success": lambda log: log.evo.success(targets(log)[2]),
    "wilcoxon": lambda log: log.evo.wilcoxon(),
}
# These check the pedigree when they are called, so they are never lazy.
LINEAGE = {
    "ancestry": lambda log: log.evo.ancestry(),
    "coalescence": lambda log: log.evo.coalescence(),
    "effective_size": lambda log: log.evo.effective_size(),
    "founders": lambda log: log.evo.founders(),
    "neutrality": lambda log: log.evo.neutrality(),
    "operators": lambda log: log.drop_vars("evaluations").evo.operators(),
    "phylogeny": lambda log: log.evo.phylogeny(),
    "selection": lambda log: log.evo.selection(),
    "takeover_time": lambda log: log.evo.takeover_time(),
    "trajectories": lambda log: log.evo.trajectories(by="algorithm"),
}
# The number of their points depends on the values, so they are never lazy either.
FRONTS = {
    "attainment": in_losses(evostats.attainment, "surface"),
    "attainment_difference": in_losses(
        lambda log: log.evo.attainment_difference(permutations=199),
        "goal",
        "deficit_goal",
        "fronts",
    ),
    "reference_front": in_losses(evostats.reference_front, "front", "ideal", "nadir"),
}
CALLS = MEASURES | TESTS | LINEAGE | FRONTS
IN_FITNESS_UNITS = ("best", "best_so_far", "fixed_budget", "offline", "online")
OF_THE_TRAIT = ("value", "differential", "response", "price_selection", "price_transmission")
VERDICTS = ("pvalue", "pvalue_adjusted", "significant", "verdict", "a12", "p_better", "angle")
VERDICTS += ("estimate", "low", "high", "rate", "equivalent", "share", "score", "first")

every_call = pytest.mark.parametrize("name", CALLS)


@pytest.fixture(scope="module")
def log():
    return study()


def as_set(result):
    return result if isinstance(result, xr.Dataset) else result.to_dataset()


def assert_same_values(result, expected):
    """Compare where `expected` has labels. Anything beyond them must be padding."""
    result, expected = as_set(result), as_set(expected)
    assert set(result) == set(expected)
    for name, values in expected.items():
        found = result[name].sel({d: values[d] for d in values.dims if d in values.coords})
        found = found.transpose(*values.dims).values
        if values.dtype.kind == "f":
            np.testing.assert_allclose(found, values.values, rtol=1e-10, atol=1e-12, err_msg=name)
        else:
            np.testing.assert_array_equal(found, values.values, err_msg=name)


def test_the_suite_covers_every_method():
    methods = {name for name in vars(evostats.EvoAccessor) if not name.startswith("_")}
    others = {"describe", "plot", "report", "save", "table", "to_dataframe", "with_sense"}
    assert methods - others == {name.split()[0] for name in CALLS}
    for name in methods - {"plot"}:
        method, function = getattr(evostats.EvoAccessor, name), getattr(evostats, name)
        assert inspect.signature(method) == inspect.signature(function)
        assert ">>>" in method.__doc__


@every_call
def test_the_order_of_dimensions_does_not_matter(log, name):
    order = ("gene", "generation", "problem", "individual", "run", "algorithm", ...)
    turned = log.transpose(*order)
    shuffled = turned.map(lambda x: x.copy(data=x.values.copy()), keep_attrs=True)
    shuffled = shuffled.assign_coords(parent_id=turned.parent_id.variable)
    assert_same_values(CALLS[name](shuffled), CALLS[name](log))


# A reference front pools all runs of a problem.
@pytest.mark.parametrize("name", [name for name in CALLS if name != "reference_front"])
def test_a_further_factor_is_broadcast(log, name):
    other = log.roll(problem=1, roll_coords=True).assign_coords(problem=log.problem)
    result = CALLS[name](evostats.combine({"low": log, "high": other}, "noise"))
    low, high = (as_set(CALLS[name](part)) for part in (log, other))
    for label, part in (("low", low), ("high", high)):
        assert_same_values(as_set(result).sel(noise=label), part)


@every_call
def test_padding_enters_nothing(log, name):
    wider = {dim: np.arange(log.sizes[dim] + 2) for dim in ("run", "generation", "individual")}
    padded = log.reindex(wider, fill_value={"genome": 1, "alive": False})
    padded["fitness"] = padded.fitness.where(padded.alive, -999.0)
    assert_same_values(CALLS[name](padded), CALLS[name](log))


@every_call
def test_a_plain_concat_equals_combine(name):
    parts = {"DE": study(["DE"]), "PSO": study(["GA", "PSO"], runs=9, size=7).isel(algorithm=[1])}
    full = parts["DE"].isel(individual=slice(3), generation=slice(4))
    assert full.alive.all()
    ended = {"algorithm": ["ES"], "last_generation": full.last_generation.clip(max=3)}
    parts["ES"] = full.drop_vars("alive").assign_coords(ended)
    parts = [part.assign_coords(max_evaluations=60.0) for part in parts.values()]
    plain = xr.concat(
        parts, "algorithm", data_vars="all", coords="different", compat="equals", join="outer"
    )
    assert plain.alive.isnull().any()
    assert_same_values(CALLS[name](plain), CALLS[name](evostats.combine(parts)))


@pytest.mark.parametrize("name", [name for name in CALLS if "summary" not in name])
def test_maximising_the_negated_problem_changes_no_verdict(log, name):
    negated = CALLS[name](log.assign(fitness=-log.fitness).evo.with_sense("max"))
    expected = CALLS[name](log)
    if name in TESTS:
        names = [variable for variable in VERDICTS if variable in expected]
        negated, expected = negated[names], expected[names]
    elif name in ("ancestry", "selection"):
        negated = negated.assign({own: -negated[own] for own in OF_THE_TRAIT if own in negated})
    elif "target" in expected.dims:
        negated = negated.assign_coords(target=-negated.target)
    assert_same_values(-negated if name in IN_FITNESS_UNITS else negated, expected)


@every_call
def test_the_input_is_unchanged(log, name):
    own = log.copy(deep=True)
    CALLS[name](own)
    xr.testing.assert_identical(own, log)
    assert own.fitness.values.flags.writeable


@every_call
@pytest.mark.parametrize("ending", ["nc", "zarr"])
def test_a_result_is_saved_and_reopened(log, name, ending, tmp_path):
    result = CALLS[name](log)
    result.evo.save(tmp_path / f"result.{ending}")
    again = evostats.read(tmp_path / f"result.{ending}")
    xr.testing.assert_identical(again, as_set(result))
    if name in TESTS:
        assert again.evo.describe() == result.evo.describe()


@every_call
def test_single_precision_gives_the_answer_of_its_values(log, name):
    narrow = log.assign(fitness=(log.fitness * 8).round().astype("float32") / 8)
    narrow = narrow.evo.with_sense("min").assign_coords(optimum=0.0)
    wide = narrow.assign(fitness=narrow.fitness.astype(float))
    result, expected = (as_set(CALLS[name](x)).reset_coords(drop=True) for x in (narrow, wide))
    xr.testing.assert_allclose(result, expected, rtol=1e-5)


@every_call
@pytest.mark.parametrize("chunks", [{"run": 3}, {"individual": 2, "gene": 3, "generation": 4}])
def test_dask_gives_the_same_for_any_chunks(log, name, chunks):
    result = as_set(CALLS[name](log.chunk(chunks)))
    lazy = name in MEASURES and name != "census"
    assert all(bool(values.chunks) == lazy for values in result.values())
    assert_same_values(result.compute(), CALLS[name](log))


@every_call
def test_threads_get_the_same_answer(log, name):
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        for result in pool.map(CALLS[name], [log] * 3):
            xr.testing.assert_identical(result, CALLS[name](log))
