import numpy as np
import pytest
from matplotlib.figure import Figure

from evostats.simulators import biomorphs, draw_biomorph, draw_lineage
from evostats.simulators.systems.biomorphs.breeding import offspring
from evostats.simulators.systems.biomorphs.drawing import branches
from tests.simulators.scripted import Scripted

TARGET = [3, 1, 7, 1, 3, 128, 89, 8]


def test_every_run_ends_on_the_target():
    log = biomorphs(runs=30, seed=1)
    for genome, alive in zip(log.genome.values, log.alive.values, strict=True):
        last = alive.any(1).sum() - 1
        assert TARGET in genome[last].tolist()
        assert TARGET not in genome[:last].reshape(-1, 8).tolist()
    distance = np.linalg.norm(log.genome.values - TARGET, axis=-1)
    np.testing.assert_allclose(log.fitness, np.where(log.alive, distance, np.nan))


@pytest.mark.parametrize("selection", ["plus", "comma"])
def test_each_brood_comes_from_the_nearest_by_one_mutation(selection):
    log = biomorphs(selection=selection, seed=2).isel(run=0)
    parent, gap, spent = log.genome.values[0, 0], log.fitness.values[0, 0], 1
    for t in range(1, log.sizes["generation"]):
        alive = log.alive.values[t]
        brood, gaps, chosen = (
            log.genome.values[t, alive],
            log.fitness.values[t, alive],
            log.chosen[t],
        )
        spent += len(brood)
        assert (len(brood), log.evaluations[t]) == (parent[0], spent)
        assert (np.abs(brood - parent).sum(1) == 1).all()
        assert chosen.isnull() == (selection == "plus" and gaps.min() > gap)
        if chosen.notnull():
            parent, gap = brood[int(chosen)], gaps[int(chosen)]
            assert gap == gaps.min()


def test_mutation_always_changes_a_gene_and_stays_in_range():
    rng = Scripted(1 / 8, 5 / 8, 7 / 8, 0, 0, 0.99)
    assert (offspring(rng, np.array(TARGET), 2) - TARGET).tolist() == [
        [0, 1, 0, 0, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, -2, 0, 0],
        [0, 0, 0, 0, 0, 0, 0, 2],
    ]


def test_a_gene_out_of_range_is_named():
    with pytest.raises(ValueError, match="Gene 1 of start is 0"):
        biomorphs(start=[0, *TARGET[1:]])


@pytest.mark.parametrize(("parity", "length"), [(3, 6), (4, 5)])
def test_the_shape_follows_the_table(parity, length):
    lines = branches([1, 1, 2, 3, parity, 90, 180, 8])
    np.testing.assert_allclose(lines, [[0, 8j], [8j, 8j - length], [8j, 8j + length]], atol=1e-12)


def test_a_drawing_doubles_its_branches_each_iteration():
    ax = Figure().subplots()
    assert draw_biomorph([1, 4, 2, 3, 1, 30, 300, 8], ax=ax) is ax
    assert len(ax.collections[0].get_segments()) == 31


def test_a_lineage_runs_from_the_founder_to_the_target():
    log = biomorphs(runs=3, seed=1)
    ax = draw_lineage(log, run=1, most=2, ax=Figure().subplots())
    last = log.evaluations[1].count().item() - 1
    assert [text.get_text() for text in ax.texts] == ["generation 0", f"generation {last}"]
    assert len(ax.collections[0].get_segments()) == 31 + 3
    with pytest.raises(ValueError, match="run=9"):
        draw_lineage(log, run=9)
