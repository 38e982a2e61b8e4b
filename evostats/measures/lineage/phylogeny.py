"""The shape of the tree of first parents."""

import operator

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.names import Log
from evostats.measures.lineage.pedigree import Pedigree
from evostats.measures.lineage.walk import study_of
from evostats.results.kinds import Kind, built_in

PHYLOGENY = built_in(Kind("phylogeny", "Shape of the tree of first parents", "lineage"))

_NAMES = ("diversity", "mean_pairwise_distance", "sackin")


def phylogeny(log: Log) -> xr.Dataset:
    """Measure the tree of first parents, pruned to each generation's members.

    Every individual is a node, and every birth a branch of length 1. The definitions are
    phylotrackpy's, also where several founders' trees are left, so an individual that fills several
    places of a population counts once. A log of births from an archive has no populations, so it
    gets one value, at its end, for the individuals without children.

    Parameters
    ----------
    log : Dataset
        A log with ids and parents.

    Returns
    -------
    Dataset
        Per run and generation, and NaN where it depends on an unknown parent:

        - ``diversity``: the members and their ancestors, less one.
        - ``mean_pairwise_distance``: the branches between two members that share a founder.
        - ``sackin``: the branchings above each member, summed. The common ancestor of all counts
          as one for every member, whether or not it branches, and also for itself if it is still
          a member. So a lone individual has 1, and a living parent with two children 3. Higher
          means less balanced.

    Examples
    --------
    >>> import evostats
    >>> ids, parents = [[[0], [1, 2], [3, 4, 5]]], [[[-1], [0, 0], [1, 1, 2]]]
    >>> log = evostats.from_arrays(ids, sense="max", ids=ids, parents=parents)
    >>> log.evo.phylogeny().sel(run=0, generation=2).to_dataarray().values.round(2)
    array([5.  , 3.33, 5.  ])
    """
    study = study_of(log, "phylogeny", dropped=False)
    runs = study.each_run(_shapes, whole_lines=True)
    variables = {name: runs.curves(operator.itemgetter(i)) for i, name in enumerate(_NAMES)}
    study.require_descent(variables["sackin"], "members whose parents are known")
    return study.result(PHYLOGENY, runs, variables)


def first_parents(pedigree: Pedigree) -> Array:
    """Return the birth row of each birth's first parent. A survivor's row has none."""
    first = pedigree.sources[:, 0]
    parents = np.where(first >= 0, pedigree.births[np.maximum(first, 0)], first)
    return np.where(pedigree.is_birth, parents, kernels.pedigrees.NONE).astype(np.int32)


def _shapes(pedigree: Pedigree) -> Array:
    tree = kernels.trees.indexed(first_parents(pedigree))
    if pedigree.holds_populations:
        return kernels.trees.shapes(tree, pedigree.births, pedigree.starts, pedigree.members)
    tips = pedigree.births[pedigree.last_members()]
    shapes = np.full((len(_NAMES), len(pedigree.positions)), np.nan)
    shapes[:, -1:] = kernels.trees.shapes(tree, tips, np.array([0, len(tips)]), tips >= 0)
    return shapes
