"""The loss of alleles: genetic drift as De Jong (1975, chapter 3) measured it."""

import functools

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.clock import generations_so_far
from evostats.log.finished import open_if_unfinished
from evostats.log.marks import MEASURED
from evostats.log.names import Log, as_dataset, require_generations
from evostats.measures.intervals import INTERVAL, mean_intervals
from evostats.measures.populations import Block, Populations, allele_counts, populations_of
from evostats.measures.rows import labelled, labelled_set, over_rows
from evostats.results.kinds import Kind, built_in

ALLELES = built_in(Kind("alleles", "Lost alleles and converged genes", "alleles"))


def alleles(log: Log, threshold: float = 0.95) -> xr.Dataset:
    """Count the genes that have lost their variety, or nearly.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with a binary, symbol or integer ``genome``.
    threshold : float, default 0.95
        A gene has converged when one allele has more than this share of the population.

    Returns
    -------
    Dataset
        ``lost``, the genes with one allele left, and ``converged``, which includes them.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[[1, 2]]], [[[[0, 0, 1], [1, 1, 1]]]], sense="max")
    >>> log.evo.alleles().lost.item()
    1.0
    """
    dataset = as_dataset(log)
    populations = _discrete(dataset, "alleles", "threshold", threshold)
    function = functools.partial(_lost_and_converged, populations.kind, threshold)
    lost, converged = populations.apply(function, outputs=[{}, {}], effort=_effort(populations))
    lost.attrs, converged.attrs = (
        {MEASURED: "lost"},
        {MEASURED: "converged", "threshold": threshold},
    )
    return labelled_set(dataset, {"lost": lost, "converged": converged}, {"measure": ALLELES.name})


def dominance_time(log: Log, level: float) -> xr.DataArray:
    """Find for each gene the first generation at which one allele has at least a given share.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with a binary, symbol or integer ``genome``.
    level : float
        The share of the population, up to 1.

    Returns
    -------
    DataArray
        The generation's label, per run and gene; infinity where it never happened, or NaN if that
        run's ``finished`` is False.

    See Also
    --------
    evostats.theory.dominance_time : Its exact expectation without selection.

    Examples
    --------
    >>> import evostats
    >>> genome = [[[[0, 0], [1, 1]], [[1, 0], [1, 1]]]]
    >>> log = evostats.from_arrays([[[1, 2], [2, 2]]], genome, sense="max")
    >>> log.evo.dominance_time(0.9).values
    array([[ 1., inf]])
    """
    dataset = as_dataset(log)
    populations = _discrete(dataset, "dominance_time", "level", level)
    require_generations(dataset, "dominance_time")
    genes = {"gene": populations.genome.sizes["gene"]}
    function = functools.partial(_dominated, populations.kind, level)
    (dominated,) = populations.apply(
        function, outputs=[genes], dtype=np.int8, effort=_effort(populations)
    )
    labels = dataset["generation"].values.astype(float)
    first = functools.partial(_first, labels, generations_so_far(dataset))
    times, intervals = over_rows(first, [(dominated, ("generation", "gene"))], [genes, {}])
    times = open_if_unfinished(dataset, times)
    return labelled(dataset, times, "dominance_time", {"level": level}, **{INTERVAL: intervals})


def _discrete(log: xr.Dataset, purpose: str, name: str, share: float) -> Populations:
    if not 0 < share <= 1:
        raise ValueError(f"{name} is a share above 0 and up to 1, such as 0.9; got {share!r}.")
    populations = populations_of(log, purpose)
    populations.require_kind(purpose, "binary", "symbol", "integer")
    return populations


def _effort(populations: Populations) -> int:
    return 1 if populations.kind == "binary" else 8


def _top_shares(kind: str, block: Block) -> Array:
    """Return the commonest allele's share of each gene; 0 where there is none."""
    counts = allele_counts(block, kind)
    shares: Array = (
        counts.max(axis=2) / np.maximum(np.count_nonzero(block.alive, axis=1), 1)[:, None]
    )
    return shares


def _lost_and_converged(kind: str, threshold: float, block: Block) -> tuple[Array, ...]:
    shares, exists = _top_shares(kind, block), block.alive.any(axis=1)
    lost = shares == 1
    return tuple(
        np.where(exists, np.count_nonzero(genes, axis=1), np.nan)
        for genes in (lost, lost | (shares > threshold))
    )


def _dominated(kind: str, level: float, block: Block) -> Array:
    """Return 2 where an allele dominates, 1 where none does, and 0 where there is no data."""
    shares = _top_shares(kind, block)
    states: Array = (shares >= level).astype(np.int8) + (shares > 0)
    return states


def _first(generations: Array, so_far: Array, states: Array) -> tuple[Array, Array]:
    state = states.max(axis=1)
    times: Array = np.choose(state, [np.nan, np.inf, generations[states.argmax(axis=1)]])
    return times, mean_intervals(so_far, states.max(axis=2) > 0)
