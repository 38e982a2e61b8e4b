"""The measures of lineage. Needs phylotrackpy and phyloframe, which are not in the test extra."""

import numpy as np
import pandas as pd
from scipy import stats

import evostats
from tests.benchmarks.harness import Case, close
from tests.lineage.pedigrees import evolved

SIZE, GENERATIONS = 200, 999


def tracked(parents):
    from phylotrackpy import systematics

    tree = systematics.Systematics(lambda organism: organism)
    living = [tree.add_org(i) for i in range(SIZE)]
    for generation, own in enumerate(parents[1:], 1):
        first = generation * SIZE
        young = [tree.add_org(first + i, living[parent % SIZE]) for i, parent in enumerate(own)]
        for taxon in living:
            tree.remove_org(taxon)
        living = young
    metrics = tree.get_phylogenetic_diversity(), tree.get_mean_pairwise_distance(False)
    return [*metrics, tree.sackin_index()]


def pruned(frame):
    from phyloframe import legacy

    return legacy.alifestd_prune_extinct_lineages_asexual(frame)


def trees():
    log = evolved(1, 1, GENERATIONS, SIZE, 1)
    ids, parents = log.individual_id.values.ravel(), log.parent_id.values[0, :, :, 0]
    lists, shape = parents.tolist(), "200,000 births"
    frame = pd.DataFrame(
        {
            "id": ids,
            "ancestor_id": np.where(parents.ravel() < 0, ids, parents.ravel()),
            "extant": ids >= GENERATIONS * SIZE,
        }
    )
    yield Case(
        "phylogeny, in every generation",
        shape,
        "phylotrackpy, tracking and the last generation",
        log.evo.phylogeny,
        lambda: tracked(lists),
        lambda ours, peer: close(ours.isel(run=0, generation=-1).to_dataarray(), peer),
        20,
    )
    yield Case(
        'ancestry(of="population")',
        shape,
        "phyloframe, pruning",
        lambda: log.evo.ancestry(of="population"),
        lambda: pruned(frame),
        lambda ours, peer: close(ours.ancestor_id[0], peer["id"]),
    )


def generational(runs, generations, size, goal):
    """Beside NumPy that takes one parent in the generation before for granted, and checks no id."""
    log = evolved(1, runs, generations, size, 2)
    fitness, parents = log.fitness.values, log.parent_id.values[:, 1:, :, 0]

    def picks():
        return parents % size

    def inherited():
        return np.take_along_axis(fitness[:, :-1], picks(), 2)

    def counts(places):
        rows = np.arange(places[..., 0].size).reshape(*places.shape[:-1], 1)
        return np.bincount((places + size * rows).ravel(), minlength=places.size).reshape(
            places.shape
        )

    def lines():
        found = [np.broadcast_to(np.arange(size), (runs, size))]
        for own in picks().swapaxes(0, 1):
            found.append(np.take_along_axis(found[-1], own, 1))
        return np.stack(found, axis=1)

    def first(marks):
        return np.where(marks.any(axis=1), marks.argmax(axis=1), np.inf)

    def selection():
        means = fitness.mean(axis=2)
        differential = inherited().mean(axis=2) - means[:, :-1]
        return differential / fitness[:, :-1].std(axis=2), np.diff(means) / differential

    def effective_size():
        children = counts(picks())
        return size * (size - 1) / (children * (children - 1)).sum(axis=2)

    def neutrality():
        ranks = stats.rankdata(fitness[:, :-1], axis=2) - (size + 1) / 2
        surplus = counts(picks()) - 1
        variance = (ranks**2).sum(axis=2) * (surplus**2).sum(axis=2) / (size - 1)
        return (ranks * surplus).sum(axis=(1, 2)) / np.sqrt(variance.sum(axis=1))

    def operators():
        gains = fitness[:, 1:] - inherited()
        return (gains > 0).mean(axis=(1, 2)), np.maximum(gains, 0).mean(axis=(1, 2))

    def coalescence():
        """Only the time: the depth in every generation has no vectorised form."""
        founders = lines()
        return first((founders == founders[:, :, :1]).all(axis=2))

    def takeover_time():
        return first((lines() == fitness[:, :1].argmax(axis=2, keepdims=True)).all(axis=2))

    peers = {
        "selection": (selection, lambda ours, peer: close(ours.heritability[:, 1:], peer[1], 1e-6)),
        "effective_size": (effective_size, lambda ours, peer: close(ours[:, 1:], peer)),
        "neutrality": (neutrality, lambda ours, peer: close(ours.statistic, peer, 0.05)),
        "operators": (operators, lambda ours, peer: close(ours.gain[:, 0], peer[1])),
        "founders": (
            lambda: counts(lines()[:, -1]) / size,
            lambda ours, peer: close(ours.share, peer),
        ),
        "coalescence": (coalescence, lambda ours, peer: close(ours.time, peer)),
        "takeover_time": (takeover_time, close),
    }
    shape = f"{runs} runs x {generations:,} generations x {size}"
    for name, (peer, agree) in peers.items():
        yield Case(name, shape, "NumPy, on known places", getattr(log.evo, name), peer, agree, goal)


def trajectories(shape, goal):
    rng = np.random.default_rng(0)
    fitness, genome = rng.random(shape[:3]), rng.integers(0, 2, shape, np.uint8)

    def peer():
        fittest = np.take_along_axis(genome, fitness.argmin(axis=2)[..., None, None], 2)[:, :, 0]
        keys = fittest.view(f"V{shape[3]}").ravel()
        nodes = np.unique(keys, return_inverse=True)[1].reshape(shape[:2])
        visited = np.zeros((shape[0], nodes.max() + 1), bool)
        np.put_along_axis(visited, nodes, True, axis=1)
        return visited.sum(axis=1), (visited & (visited.sum(axis=0) > 1)).sum(axis=1)

    return Case(
        "trajectories",
        " x ".join(map(str, shape)) + " bits",
        "NumPy, nodes and shared nodes alone",
        evostats.from_arrays(fitness, genome, sense="min").evo.trajectories,
        peer,
        lambda ours, peer: close([ours.nodes, ours.shared_nodes], peer),
        goal,
    )


def cases():
    yield from trees()
    yield from generational(20, 500, 100, 2)
    yield from generational(3, 20, 10, None)
    yield from (trajectories((30, 500, 100, 16), 2), trajectories((3, 20, 10, 8), None))
