"""How much of a population's genes each founder is expected to have given."""

import operator
from typing import Any, Literal

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.names import Log, require_choice
from evostats.measures.lineage.lines import FOUNDERS
from evostats.measures.lineage.pedigree import Pedigree
from evostats.measures.lineage.walk import study_of
from evostats.memory import require_bytes
from evostats.results.kinds import Kind, built_in

FOUNDER_SHARES = built_in(
    Kind("founders", "The founders' shares of the genes", "lineage", dims=("founder",))
)

_TOTALS = ("contributing", "effective_founders", "unknown")


def founders(log: Log, *, generation: Literal["each"] | None = None) -> xr.Dataset:
    """Find each founder's expected share of the genes of each run's last population.

    A founder has no parents, whenever it appears. A child gets an equal share from each parent.

    Parameters
    ----------
    log : Dataset
        A log with ids and parents.
    generation : {"each"}, optional
        Give the shares in every generation. That takes one pass over the run for each founder.

    Returns
    -------
    Dataset
        ``share`` over ``founder``, in the order of birth, with the coordinate ``founder_id``. Per
        run, ``unknown`` is the share that goes back to parents who were not logged, so that all
        sum to 1. Where that is 0, ``contributing`` counts the founders with a share, and
        ``effective_founders`` is 1 / the sum of the squared shares.

    Examples
    --------
    >>> import evostats
    >>> ids, parents = [[[0, 1], [2, 3]]], [[[[], []], [[0, 1], [1]]]]
    >>> log = evostats.from_arrays([[[1, 2]] * 2], sense="max", ids=ids, parents=parents)
    >>> log.evo.founders().share.values
    array([[0.25, 0.75]])
    """
    require_choice("generation", generation, (None, "each"))
    study = study_of(log, "founders", dropped=False)
    runs = study.each_run(_in_each_generation if generation else _at_the_end, whole_lines=True)
    counts = runs.numbers(lambda own: len(own["ids"]) or np.nan)
    study.require_known(counts, FOUNDERS)
    most = int(counts.max())
    gather: Any = runs.curves if generation else runs.arrays
    variables = {"share": gather(operator.itemgetter("share"), founder=most)}
    gather = runs.curves if generation else runs.numbers
    variables |= {name: gather(operator.itemgetter(name)) for name in _TOTALS}
    ids = runs.arrays(operator.itemgetter("ids"), founder=most)
    return study.result(FOUNDER_SHARES, runs, variables, founder=np.arange(most), founder_id=ids)


def _with_totals(pedigree: Pedigree, share: Array, unknown: Any) -> dict[str, Array]:
    complete = np.where(unknown == 0, 1.0, np.nan)
    with np.errstate(divide="ignore"):
        effective = complete / np.sum(share**2, axis=-1)
    return {
        "ids": pedigree.ids_of(np.flatnonzero(pedigree.is_founder)),
        "share": share,
        "contributing": complete * np.count_nonzero(share, axis=-1),
        "effective_founders": effective,
        "unknown": unknown,
    }


def _at_the_end(pedigree: Pedigree) -> dict[str, Array]:
    shares, last = np.zeros(len(pedigree)), pedigree.last_members()
    shares[last] = 1 / max(len(last), 1)
    unknown = kernels.pedigrees.gene_shares(pedigree.sources, shares) if len(last) else np.nan
    return _with_totals(pedigree, shares[pedigree.is_founder], unknown)


def _in_each_generation(pedigree: Pedigree) -> dict[str, Array]:
    rows = np.flatnonzero(pedigree.is_founder)
    sizes = pedigree.totals(pedigree.members)
    require_bytes(8 * len(rows) * len(sizes), "The shares", 'Leave out generation="each".')

    def share_of(founder: int | None) -> Array:
        carried = np.zeros(len(pedigree))
        if founder is not None:
            carried[founder] = 1
        kernels.pedigrees.inherited(pedigree.sources, carried, float(founder is None))
        share: Array = pedigree.totals(carried * pedigree.members) / np.where(sizes, sizes, np.nan)
        return share

    shares = np.reshape([share_of(row) for row in rows.tolist()], (len(rows), len(sizes))).T
    return _with_totals(pedigree, shares, share_of(None))
