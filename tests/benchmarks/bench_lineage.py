"""Trees of 200,000 births. Needs phylotrackpy and phyloframe, which are not in the test extra."""

import numpy as np
import pandas as pd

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


def cases():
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
