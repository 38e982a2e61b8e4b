"""Who is in a population: Feinman's champion and consensus."""

import functools

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset
from evostats.measures.populations import Block, populations_of
from evostats.measures.rows import floats, labelled, spanning
from evostats.measures.values import values_of


def champion(log: Log) -> xr.DataArray:
    """Find the fittest genome of each generation; of equally fit ones, the first.

    Parameters
    ----------
    log : Dataset
        A log with ``genome``, ``fitness`` and a sense.

    Returns
    -------
    DataArray
        Genes per run and generation, as floats, NaN outside the run; text stays text.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[[1, 2]]], [[[[0, 0, 1], [1, 1, 1]]]], sense="max")
    >>> log.evo.champion().values
    array([[[1., 1., 1.]]])
    """
    dataset = as_dataset(log)
    populations = populations_of(dataset, "champion", lone=True)
    fitness = values_of(dataset, "fitness", "champion")
    (genes,) = populations.apply(
        functools.partial(_fittest, fitness.sign("champion")),
        (spanning(fitness.variable, {"individual": 1}), ("individual",)),
        outputs=[{"gene": populations.genome.sizes["gene"]}],
    )
    return labelled(dataset, populations.decoded(genes), "champion", {"kind": populations.kind})


def _fittest(sign: float, block: Block, fitness: Array) -> Array:
    known = floats(fitness if block.alive.all() else np.where(block.alive, fitness, np.nan))
    top = kernels.curves.best(known, sign)
    genes = block.genome[np.arange(len(top)), (known == top[:, None]).argmax(axis=1)].astype(float)
    genes[np.isnan(top)] = np.nan
    return genes if block.genes.all() else np.where(block.genes, genes, np.nan)


def consensus(log: Log, weighted: bool = False) -> xr.DataArray:
    """Average each population's genomes. For bits that is the share of ones in each gene.

    Symbols have no mean, so each gene gets its commonest one. Tours are refused.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with ``genome``.
    weighted : bool, default False
        Weigh by fitness, where it is maximised and nowhere negative. Otherwise the weight is the
        margin over the population's worst finite fitness. ``attrs["weights"]`` says which.

    Returns
    -------
    DataArray
        Genes per run and generation; NaN outside the run.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[[1, 3]]], [[[[0, 0, 1], [1, 1, 1]]]], sense="max")
    >>> log.evo.consensus(weighted=True).values
    array([[[0.75, 0.75, 1.  ]]])
    """
    dataset = as_dataset(log)
    populations = populations_of(dataset, "consensus")
    populations.require_kind("consensus", "binary", "integer", "real", "symbol")
    weights, gains = "equal", xr.Variable((), 1.0)
    if weighted:
        fitness = values_of(dataset, "fitness", "A weighted consensus")
        sign = fitness.sign("A weighted consensus")
        plain = sign < 0 and not bool((fitness.whole() < 0).any())
        weights, gains = "fitness" if plain else "margin over the worst", -sign * fitness.variable
    size = {"individual": populations.genome.sizes["individual"]}
    (genes,) = populations.apply(
        functools.partial(_average, populations.kind == "symbol", weights),
        (spanning(gains, size), ("individual",)),
        outputs=[{"gene": populations.genome.sizes["gene"]}],
    )
    attrs = {"weights": weights, "kind": populations.kind}
    return labelled(dataset, populations.decoded(genes), "consensus", attrs)


def _average(symbolic: bool, scheme: str, block: Block, gains: Array) -> Array:
    weights = block.alive.astype(float) if scheme == "equal" else _weights(scheme, block, gains)
    total = weights.sum(axis=1, keepdims=True)
    if symbolic:
        symbols = np.unique(block.genome)
        votes = [kernels.genomes.gene_sums(block.genome == symbol, weights) for symbol in symbols]
        genes = symbols[np.argmax(votes, axis=0)].astype(float)
    else:
        genes = kernels.genomes.gene_sums(block.genome, weights) / np.where(total > 0, total, 1)
    return np.where(block.genes & (total > 0), genes, np.nan)


def _weights(scheme: str, block: Block, gains: Array) -> Array:
    usable = block.alive & np.isfinite(gains)
    weights = np.where(usable, gains, np.nan).astype(float, copy=False)
    if scheme != "fitness":
        weights -= kernels.curves.best(weights, 1.0)[:, None]
    weights[~usable] = 0
    perfect = block.alive & (gains == np.inf)
    weights = np.where(perfect.any(axis=1, keepdims=True), perfect, weights)
    return np.where(weights.any(axis=1, keepdims=True), weights, usable)
