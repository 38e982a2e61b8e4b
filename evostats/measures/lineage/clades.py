"""The clades of a run that are worth drawing, and their shares of each generation."""

from dataclasses import dataclass

import numpy as np

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.measures.lineage.gains import gains_of
from evostats.measures.lineage.pedigree import Pedigree


@dataclass(frozen=True)
class Clades:
    """Clades of first parents in the order of their birth, so each follows the one that it is in.

    `shares` has a row for each, without the clades inside it. What they leave belongs to others.
    """

    generations: Array
    shares: Array
    inside: Array
    is_founder: Array


def clades_of(sign: float | None, most: int, pedigree: Pedigree) -> Clades:
    """Choose the largest clades that begin with a founder, or with a birth that gained."""
    first = np.ascontiguousarray(pedigree.sources[:, 0])
    sizes = kernels.trees.clade_sizes(first, pedigree.members)
    begins = first < 0
    if sign is not None:
        gains = gains_of(pedigree, sign, np.arange(len(pedigree), dtype=np.int32)).gains
        begins |= pedigree.is_birth & (gains > 0)
    candidates = np.flatnonzero(begins)
    # Along the trunk every clade is large, so each counts without its largest inner clade.
    nearest = kernels.pedigrees.nearest_marked(pedigree.sources, begins)
    inner, largest = candidates[first[candidates] >= 0], np.zeros_like(sizes)
    np.maximum.at(largest, nearest[first[inner]], sizes[inner])
    chosen = np.sort(candidates[np.argsort((largest - sizes)[candidates], kind="stable")[:most]])
    marks, numbers = np.zeros(len(pedigree), bool), np.full(len(pedigree), len(chosen))
    roots = kernels.pedigrees.nearest_marked(pedigree.sources, marks)
    chosen = np.union1d(chosen, roots[chosen])
    marks[chosen], numbers[:], numbers[chosen] = True, len(chosen), np.arange(len(chosen))
    clade = numbers[kernels.pedigrees.nearest_marked(pedigree.sources, marks)]
    length = len(pedigree.positions)
    cells = clade * length + np.repeat(np.arange(length), np.diff(pedigree.starts))
    counts = np.bincount(cells, pedigree.members, (len(chosen) + 1) * length).reshape(-1, length)
    if not pedigree.holds_populations:
        counts = counts.cumsum(axis=1)  # an archive keeps all its births
    inside = np.where(first[chosen] >= 0, clade[np.maximum(first[chosen], 0)], -1)
    shares = counts[:-1] / np.maximum(counts.sum(axis=0), 1)
    return Clades(pedigree.generations, shares, inside, pedigree.is_founder[chosen])
