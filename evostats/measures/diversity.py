"""How unlike each other the members of a population are."""

import functools
from typing import Literal, TypeAlias, get_args

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset, require_choice
from evostats.measures.populations import Block, allele_counts, genotype_bytes, populations_of
from evostats.measures.rows import labelled
from evostats.measures.values import values_of

Measure: TypeAlias = Literal["variance", "inertia", "hamming", "entropy", "unique"]

_SQUARED = ("variance", "inertia")


def diversity(log: Log, measure: Measure = "variance") -> xr.DataArray:
    """Measure the diversity of each population.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with ``genome``. Where it has no populations, a logged ``diversity`` serves.
    measure : {"variance", "inertia", "hamming", "entropy", "unique"}, default "variance"
        ``"inertia"`` is the summed squared distance to the centroid (Fister et al., 2021, eq. 4),
        with symbols coded one-hot. ``"variance"`` is that over n - 1, so it does not grow with the
        population; it is 0 for one member.
        ``"hamming"`` is the mean number of genes in which two members differ.
        ``"entropy"`` is the Shannon entropy of a gene's alleles in bits, averaged over
        genes. ``"unique"`` counts distinct genomes. A tour counts as its set of edges.

    Returns
    -------
    DataArray
        One value per run and generation; NaN outside the run.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[[1, 2]]], [[[[0, 0, 1], [1, 1, 1]]]], sense="max")
    >>> log.evo.diversity().item(), log.evo.diversity("hamming").item()
    (1.0, 2.0)
    """
    require_choice("measure", measure, get_args(Measure))
    dataset = as_dataset(log)
    has_populations = "genome" in dataset and "individual" in dataset["genome"].dims
    if "diversity" in dataset and not has_populations and measure in _SQUARED:
        logged = values_of(dataset, "diversity", "diversity")
        return labelled(dataset, logged.whole(), "diversity", logged.role.attrs)
    populations = populations_of(dataset, "diversity")
    of_reals = measure in _SQUARED and populations.kind == "real"
    effort = 1 if of_reals or populations.kind == "binary" else 8
    function = functools.partial(_diversity, measure, populations.kind)
    (values,) = populations.apply(function, effort=effort, spreads_nan=of_reals)
    return labelled(dataset, values, "diversity", {"measure": measure})


def _diversity(measure: str, kind: str, block: Block) -> Array:
    if measure == "variance":
        members = np.count_nonzero(block.alive, axis=1)
        variance: Array = _diversity("inertia", kind, block) / np.maximum(members - 1, 1)
        return variance
    if measure == "inertia" and kind in ("real", "integer"):
        return kernels.genomes.inertia(block.genome, block.alive)
    n = np.count_nonzero(block.alive, axis=1)
    values: Array
    if measure == "unique":
        values = kernels.genomes.genotypes(genotype_bytes(block, kind), block.alive).distinct
        return np.where(n > 0, values, np.nan)
    counts = allele_counts(block, kind)
    counts = (counts.swapaxes(1, 2) if kind == "binary" else counts).reshape(len(n), -1)
    counts = counts.astype(float, copy=False)
    genes, size = block.genes.sum(axis=1), np.maximum(n, 1)
    if measure == "entropy":
        shares = counts / size[:, None]
        bits = np.log2(np.where(counts > 0, shares, 1))
        values = 0.0 - np.einsum("ij,ij->i", shares, bits) / np.maximum(genes, 1)
    else:
        # Ordered pairs of members that disagree, summed over genes.
        unlike = genes * n**2 - np.einsum("ij,ij->i", counts, counts)
        if measure == "hamming":
            values = unlike / np.maximum(n * (n - 1), 1)
        else:
            values = unlike / size / (2 if kind == "binary" else 1)
    return np.where(n > 0, values, np.nan)
