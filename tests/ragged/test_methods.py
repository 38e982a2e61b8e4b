"""Every method gives the same on a ragged log as on its padded copy."""

import functools
import re

import matplotlib.figure
import numpy as np
import pytest
import xarray as xr

import evostats
import evostats.reporting.sections
from evostats.log.sense import sense_of
from evostats.ragged.array import is_ragged
from tests.logs import ragged_log
from tests.ragged.forcing import always_ragged, assert_same
from tests.test_contract import CALLS

# Each algorithm's runs, generations and individuals lie between these.
SHAPES = [([5, 5, 3], [8, 12, 9]), ([5, 9, 3], [7, 16, 5]), ([5, 5, 5], [7, 7, 14])]


@functools.cache
def uneven_twins(seed):
    """A ragged study and its padded copy. One of its cells is itself ragged."""
    rng, ragged, padded = np.random.default_rng(seed), {}, {}

    def cell(a, p, runs, generations, size):
        return ragged_log([seed, a, p], runs=runs, generations=generations, size=size)

    def joined(cells):
        log = evostats.combine(dict(zip(["f0", "f1"], cells, strict=True)), "problem")
        return log.assign_coords(max_evaluations=120.0)

    for a, name in enumerate(["DE", "ES", "GA"]):
        shape = rng.integers(*SHAPES[seed]).tolist()
        cells = [cell(a, p, *shape) for p in range(2)]
        padded[name] = joined(cells)
        with always_ragged():
            ragged[name] = joined([cell(a, 0, *shape) if name == "DE" else cells[0], cells[1]])
    with always_ragged():
        log = evostats.combine(ragged)
    assert all(is_ragged(log.variables[n]) for n in ("fitness", "genome", "alive", "evaluations"))
    return log, evostats.combine(padded)


def in_turns(names):
    """Give each name one of the studies, since all of them for each would take too long."""
    pairs = [(name, i % len(SHAPES)) for i, name in enumerate(names)]
    return pytest.mark.parametrize(("name", "twins"), pairs, indirect=["twins"])


@pytest.fixture
def twins(request):
    return uneven_twins(getattr(request, "param", 0))


def agree(call, twins):
    """Both give the same result, or the same refusal."""
    log, padded = twins
    try:
        expected = call(padded)
    except ValueError as error:
        with always_ragged(), pytest.raises(type(error), match=re.escape(str(error))):
            call(log)
        return None
    with always_ragged():
        assert_same(call(log), expected)
    return expected


@pytest.mark.parametrize("twins", range(len(SHAPES)), indirect=True)
def test_combine_builds_the_same_log(twins):
    assert_same(*twins)


@in_turns(CALLS)
def test_every_method(twins, name):
    agree(CALLS[name], twins)


def with_violations(log):
    return log.assign(violation=(log.fitness * 10 % 3 - 1).clip(min=0).drop_attrs())


def with_test_error(log):
    return log.assign(error=(log.fitness * 10 % 7).drop_attrs()).evo.with_sense({"error": "min"})


def with_text(log):
    return log.assign(genome=xr.where(log.genome == 1, "A", "C").assign_attrs(kind="symbol"))


CHAINS = {
    "selection": lambda log: log.sel(algorithm=["GA", "DE"], run=[4, 0, 1, 2]).evo.compare(),
    "thinning": lambda log: log.isel(generation=slice(None, None, 2)).evo.best_so_far(),
    "reversal": lambda log: log.isel(generation=slice(None, None, -1)).evo.offline(),
    "where": lambda log: log.where(log.evaluations <= 40).evo.mannwhitney(),
    "where and drop": lambda log: log.where(log.evaluations <= 40, drop=True).evo.diversity(),
    "transpose": lambda log: log.transpose("gene", "individual", ...).evo.consensus(weighted=True),
    "stack": lambda log: log.stack(cell=["algorithm", "problem"]).evo.best(),
    "groupby": lambda log: log.groupby("problem").map(lambda part: part.evo.best()),
    "label": lambda log: log.assign_coords(odd=log.run % 2).evo.kruskal(by="odd"),
    "one run": lambda log: log.isel(run=0).evo.kruskal(),
    "each": lambda log: log.evo.kruskal(generation="each", budget=np.inf),
    "carried": lambda log: log.evo.best_so_far().evo.mannwhitney(),
    "carried budgets": lambda log: log.evo.best_so_far().evo.fixed_budget([15, 75, 500]),
    "carried summary": lambda log: log.evo.best_so_far().evo.summary(over="generation"),
    "no clock": lambda log: log.drop_vars("evaluations").evo.best_so_far(),
    "diversity": lambda log: log.evo.diversity().evo.mannwhitney(),
    "filled": lambda log: log.fitness.fillna(0).evo.summary(),
    "reduction": lambda log: log.fitness.std("individual").evo.summary(),
    "truth": lambda log: (log.evo.best() < 4).evo.mannwhitney(),
    "violations": lambda log: with_violations(log).evo.compare(),
    "champions": lambda log: with_test_error(log).evo.fixed_budget([20, 90], "error"),
    "text": lambda log: with_text(log).evo.champion(),
    "text census": lambda log: with_text(log).evo.census(top=5),
    "phenotypes": lambda log: log.evo.census("fitness", top=5),
    "shift": lambda log: log.drop_vars("target_genome").evo.drift(),
    "text shift": lambda log: with_text(log.drop_vars("target_genome")).evo.drift(),
    "dask": lambda log: log.chunk({"algorithm": 1}).evo.diversity().compute(),
    "added runs": lambda log: evostats.combine([log, log.isel(run=[0], generation=[0, 2])], "run"),
    "a variable less": lambda log: evostats.combine({1: with_test_error(log), 2: log}, "noise"),
}


@pytest.mark.filterwarnings("ignore:Degrees of freedom")
@in_turns(CHAINS)
def test_chains_of_xarray_and_evostats(twins, name):
    agree(CHAINS[name], twins)


@pytest.mark.parametrize(
    ("change", "sense"),
    [
        (lambda f: f.where(f > 2), "min"),
        (lambda f: f.astype("float32"), "min"),
        (lambda f: np.log10(f), "min"),
        (lambda f: -f, None),
        (lambda f: 1 / (1 + f), None),
        (lambda f: f.min("individual"), None),
    ],
)
def test_a_sense_holds_for_the_numbers_that_it_was_stated_for(twins, ragged, change, sense):
    changed = change(twins[0].fitness)
    assert is_ragged(changed.variable)
    log = evostats.log.names.as_dataset(changed)
    assert sense_of(log.fitness.variable) == sense


def lines_of(drawn):
    return [line.get_xydata() for panel in np.ravel(drawn) for line in panel.lines]


@in_turns(["convergence", "diversity", "box", "ecdf"])
def test_a_figure_draws_the_same(twins, name):
    padded = twins[1].isel(problem=0)
    expected = lines_of(getattr(padded.evo.plot, name)(ax=matplotlib.figure.Figure()))
    with always_ragged():
        log = twins[0].isel(problem=0)
        found = lines_of(getattr(log.evo.plot, name)(ax=matplotlib.figure.Figure()))
    assert len(found) == len(expected) > 0
    for own, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(own, other)


def test_the_report_says_the_same(twins, tmp_path, monkeypatch):
    monkeypatch.setattr(evostats.reporting.sections, "paged", lambda *_: [])
    monkeypatch.setattr(matplotlib.figure.Figure, "savefig", lambda *_, **__: None)  # only text

    def text(log):
        page = log.isel(problem=0, algorithm=[0, 1]).evo.report(tmp_path / "report.html")
        return re.sub(r"<svg.*?</svg>|data:[^\"]*", "", page.read_text("utf-8"), flags=re.S)

    expected = text(twins[1])
    with always_ragged():
        assert text(twins[0]) == expected
