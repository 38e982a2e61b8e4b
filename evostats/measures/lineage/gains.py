"""What each birth gained on its better parent, and the line of such births to the champion."""

from dataclasses import dataclass

import numpy as np

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.lineage import numbered_names
from evostats.measures.lineage.pedigree import Pedigree


@dataclass(frozen=True)
class Gains:
    """Each row's loss, its better source, and by how much it beats that; NaN where not known."""

    losses: Array
    better: Array
    gains: Array


def gains_of(pedigree: Pedigree, sign: float, rows: Array) -> Gains:
    """Compare these rows with their better parents."""
    losses = sign * pedigree.values
    better = kernels.pedigrees.better_parents(pedigree.sources, rows, losses)
    own, parents = (
        losses.take(rows),
        np.where(better >= 0, losses.take(better, mode="clip"), np.nan),
    )
    with np.errstate(invalid="ignore"):
        return Gains(losses, better, np.where(parents == own, 0.0, parents - own))


def champion_of(losses: Array) -> int | None:
    """Return the first row with the least loss of the run."""
    least = np.fmin.reduce(losses)
    return None if np.isnan(least) else int(np.argmax(losses == least))


def operator_codes(pedigree: Pedigree, rows: Array) -> tuple[Array, list[str]]:
    """Number the operators of these births. One without a name is called by its parents' count."""
    names, codes = [""], np.zeros(len(rows), int)
    if "operators" in pedigree.boxes:
        given = pedigree.column("operators")
        # Text is wide, so it is copied only where few of the rows are wanted.
        few = 4 * len(rows) < len(given)
        names, codes = numbered_names(given[rows] if few else given)
        codes = (codes if few else codes[rows]).astype(int)
    if "" in names:
        unnamed = np.flatnonzero(codes == names.index(""))
        # Parent by parent, since NumPy is slow to count along many short rows.
        counts = np.sum([own != kernels.pedigrees.NONE for own in pedigree.sources.T], axis=0)
        counts = counts[rows[unnamed]]
        codes[unnamed] = len(names) + counts
        names += ["", "1 parent", *(f"{n} parents" for n in range(2, counts.max(initial=0) + 1))]
    used = [names[code] for code in np.flatnonzero(np.bincount(codes))]
    distinct = list(dict.fromkeys(used))
    places = np.array([distinct.index(name) if name in used else -1 for name in names], np.intp)
    return places[codes], distinct
