"""How much a population explores: its diversity, as a percentage of its run's greatest."""

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset, require_generations
from evostats.measures.populations import Block, populations_of
from evostats.measures.rows import labelled, over_rows


def exploration(log: Log) -> xr.DataArray:
    """Measure each population's exploration in percent. Exploitation is 100 less that.

    A population's diversity is here the mean distance of its genes from their medians. Exploration
    is that over the greatest of the run's generations in the log, so select generations afterwards.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with a real or binary ``genome`` for each individual.

    Returns
    -------
    DataArray
        One value per run and generation; NaN outside the run, and 0 where a run has no diversity.

    Examples
    --------
    >>> import evostats
    >>> genomes = [[[[0.0], [8.0]], [[1.5], [3.5]]]]
    >>> evostats.from_arrays([[[1, 2], [1, 2]]], genomes, sense="min").evo.exploration().values
    array([[100.,  25.]])
    """
    dataset = as_dataset(log)
    require_generations(dataset, "exploration")
    populations = populations_of(dataset, "exploration")
    populations.require_kind("exploration", "binary", "real")
    (spread,) = populations.apply(_mean_deviation, effort=8)
    length = {"generation": spread.sizes["generation"]}
    (percent,) = over_rows(_percent_of_greatest, [(spread, ("generation",))], [length])
    return labelled(dataset, percent, "exploration", {"measure": "percent"})


def _mean_deviation(block: Block) -> Array:
    n = np.count_nonzero(block.alive, axis=1)
    genomes = np.sort(np.where(block.alive[:, :, None], block.genome.astype(float), np.nan), axis=1)
    # Any value between the two middle ones gives the same sum of distances.
    medians = genomes[np.arange(len(n)), n // 2]
    distances = np.nansum(np.abs(genomes - medians[:, None]), axis=(1, 2))
    return np.asarray(distances / np.where(n > 0, n * block.genes.sum(axis=1), np.nan))


def _percent_of_greatest(spread: Array) -> Array:
    greatest = np.fmax.reduce(spread, axis=1, keepdims=True)
    return np.asarray(100 * spread / np.where(greatest > 0, greatest, 1))
