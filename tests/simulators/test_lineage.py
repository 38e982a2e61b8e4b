"""The simulators' pedigrees, checked against their genomes and against theory."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from evostats import simulators

BREEDERS = {
    "sga": {"population": 7},
    "neutral_drift": {"mutation": 0.02},
    "reproductive_plan": {"crossover": 0.6, "mutation": 0.01},
    "prisoners_dilemma": {"population": 8, "refill": 0.25, "creation": "random"},
    "microants": {"steps": 100},
}


def births(log):
    """Yield each logged child's genome, the genomes of its parents, and its operator."""
    for run in log.run:
        own = log.sel(run=run).stack(row=["generation", "individual"]).transpose("row", ...)
        ids, genomes = own.individual_id.values, own.genome.values
        genome_of = dict(zip(ids, genomes, strict=True))
        for genome, parents, name in zip(
            genomes, own.parent_id.values, own.operator.values, strict=True
        ):
            parents = [parent for parent in parents if parent >= 0]
            assert bool(parents) == bool(name)
            if parents and all(parent in genome_of for parent in parents):
                yield genome, [genome_of[parent] for parent in parents], name


@pytest.mark.parametrize("name", BREEDERS)
def test_a_childs_genes_are_its_parents(name):
    log = getattr(simulators, name)(**BREEDERS[name], generations=8, runs=3, seed=1)
    seen = set()
    for genome, parents, operator in births(log):
        assert len(parents) == (2 if operator in ("crossover", "both") else 1)
        cuts = range(1, len(genome) + 1)
        is_cross = any((genome == [*parents[0][:k], *parents[-1][k:]]).all() for k in cuts)
        assert operator == "both" or is_cross == (operator != "mutation")
        seen.add(operator)
    assert len(seen) >= 2


def test_a_biomorph_differs_from_its_parent_in_one_gene():
    found = list(births(simulators.biomorphs(generations=40, runs=3, seed=1)))
    assert len(found) > 100
    assert all((genome != parent).sum() == 1 for genome, (parent,), _ in found)


@pytest.mark.parametrize("selection", ["comma", "plus"])
@pytest.mark.parametrize("recombination", ["intermediate", "none"])
def test_a_strategys_child_lies_beside_its_parents(selection, recombination):
    options = {"parents": 3, "offspring": 5, "tau": 0, "step_size": 1e-7, "generations": 2}
    log = simulators.es(
        **options, selection=selection, recombination=recombination, runs=20, seed=1
    )
    found = list(births(log))
    assert len(found) > 30
    assert all(abs(genome - np.mean(parents, 0)).max() < 1e-3 for genome, parents, _ in found)
    assert log.evo.operators().success_rate.isnull().all()  # the failures are not in the log


def test_a_plus_strategys_survivor_keeps_its_id():
    log = simulators.es(parents=2, offspring=2, selection="plus", generations=200, seed=1)
    pairs = set(zip(log.individual_id.values.flat, log.fitness.values.flat, strict=True))
    assert len(pairs) == len(np.unique(log.individual_id)) == len(np.unique(log.fitness)) < 300
    assert "parent_id" not in simulators.es(generations=1, lineage=False).coords


def test_a_copied_tree_has_its_parents_error():
    log = simulators.symbolic_regression(population=50, generations=5, runs=2, seed=1)
    credit = log.evo.operators()
    assert (credit.gain.sel(operator="copy") == 0).all()
    assert (credit.uses.sum("operator") == 250).all()
    assert (credit.gain.sel(operator="crossover") > 0).all()


def test_the_calibration_prints_every_row_of_its_page(capsys):
    root = Path(__file__).parents[2]
    runpy.run_path(str(root / "simulators/calibration_lineage.py"))["main"](runs=5)
    page = (root / "docs/lineage.md").read_text(encoding="utf-8")
    checks = [line.split("|")[1] for line in capsys.readouterr().out.splitlines()]
    assert len(checks) == 7
    assert all(f"|{check}|" in page for check in checks)


def flat(bits):
    return np.ones(len(bits))


@pytest.mark.parametrize("crossover", [0, 1])
def test_the_effective_size_without_selection_predicts_the_loss_of_diversity(crossover):
    log = simulators.sga(fitness=flat, crossover=crossover, mutation=0, runs=400, seed=1)
    size = 1 / (1 / log.evo.effective_size()).mean().item()
    assert size == pytest.approx(20, rel=0.02)
    diversity = log.evo.diversity("hamming").mean("run")
    assert diversity[20] / diversity[0] == pytest.approx((1 - 1 / size) ** 20, abs=0.03)


def test_neutrality_at_the_surveys_settings():
    drifting = simulators.sga(fitness=flat, runs=1000, seed=1)
    trait = simulators.operators.decode(drifting.genome.values) ** 2
    drifting = drifting.assign(trait=(drifting.fitness.dims, trait, {"sense": "max"}))
    assert drifting.evo.neutrality("trait").significant.mean() <= 0.06
    selected = simulators.sga(selection="tournament", runs=200, seed=1)
    assert selected.evo.neutrality().significant.mean() > 0.95
