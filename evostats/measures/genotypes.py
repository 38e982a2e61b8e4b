"""Who is in a population: Feinman's champion, consensus and census."""

import functools
import math
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.alive import alive
from evostats.log.names import Log, as_dataset, require
from evostats.measures.populations import Block, block_of, genotype_bytes, populations_of
from evostats.measures.rows import labelled, spanning
from evostats.measures.values import values_of
from evostats.memory import require_memory
from evostats.ragged.array import as_array, is_ragged
from evostats.ragged.building import scattered
from evostats.ragged.marked import marked_values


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
    known = np.where(block.alive, fitness, np.nan).astype(float, copy=False)
    top = kernels.curves.best(known, sign)
    genes = block.genome[np.arange(len(top)), (known == top[:, None]).argmax(axis=1)]
    return np.where(block.genes & ~np.isnan(top)[:, None], genes.astype(float), np.nan)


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


def census(log: Log, var: str = "genome", *, top: int | None = None) -> xr.DataArray:
    """Count the carriers of each genotype or phenotype over time. A Dask-backed log is loaded.

    Parameters
    ----------
    log : Dataset or DataArray
        The log.
    var : str, default "genome"
        What to count: genomes, or the values of any variable that individuals have.
    top : int, optional
        Keep the commonest so many, and count the rest as ``"other"``.

    Returns
    -------
    DataArray
        Counts along ``genotype``, or ``phenotype`` for another variable, commonest first.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[[1, 2, 2]]], [[[[0, 1], [1, 1], [1, 1]]]], sense="max")
    >>> log.evo.census().squeeze().to_series().to_dict()
    {'11': 2.0, '01': 1.0}
    """
    if top is not None and top < 1:
        raise ValueError(f"top must be 1 or more, got {top!r}.")
    dataset = as_dataset(log)
    values = require(dataset, var, "census")
    if "individual" not in values.dims:
        raise ValueError(f"census counts individuals, but {var!r} has only {values.dims}.")
    dim = "genotype" if "gene" in values.dims else "phenotype"
    sizes: dict[Any, int] = {
        name: size for name, size in values.sizes.items() if name not in ("individual", "gene")
    }
    shape = {**sizes, "individual": values.sizes["individual"]}
    exists = spanning(alive(dataset), shape)
    if dim == "genotype":
        places, members, codes = _genotypes(dataset.assign(genome=dataset[var]), shape)
    else:
        places, (members,) = _members(exists, [values], shape)
        codes = pd.factorize(members)[0]
    carriers = np.flatnonzero(codes >= 0)
    totals = np.bincount(codes[carriers])
    commonest = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)][:top]
    width = len(commonest) + int(len(commonest) < np.count_nonzero(totals))
    column, example = np.full(len(totals), width - 1), np.empty(len(totals), int)
    column[commonest] = np.arange(len(commonest))
    example[codes[carriers[::-1]]] = carriers[::-1]
    rows = places[carriers] // shape["individual"]
    counts = _counts(rows, column[codes[carriers]], {**sizes, dim: width}, is_ragged(values))
    labels: Any = members[example[commonest]]
    labels = [_spelled(genes) for genes in labels] if dim == "genotype" else labels
    if width > len(commonest):
        labels = [*map(str, labels), "other"]
    return labelled(dataset, counts, "census", {}, **{dim: np.asarray(labels)})


def _members(
    exists: xr.Variable, variables: list[xr.Variable], shape: dict[Any, int]
) -> tuple[Array, list[Array]]:
    """Return each individual's flat position, and its values."""
    mask, *arrays = (each.transpose(*shape, ...).compute().data for each in (exists, *variables))
    return marked_values(mask, arrays)


def _genotypes(log: xr.Dataset, shape: dict[Any, int]) -> tuple[Array, Array, Array]:
    """Return each whole genome's flat position, its genes, and the number of its genotype."""
    populations = populations_of(log, "census")
    exists, may_lack_genes = populations.alive, populations.genome.dtype.kind == "f"
    if may_lack_genes:
        size = {"individual": shape["individual"]}
        (exists,) = populations.apply(_is_whole, outputs=[size], dtype=bool)
    text = [] if populations.symbols is None else [log.variables["genome"]]
    places, (genes, *spelled) = _members(
        spanning(exists, shape), [populations.genome, *text], shape
    )
    block = block_of(genes[:, None], np.ones((len(genes), 1), bool))
    if may_lack_genes and not block.genes.all():  # another length is another genotype
        block = block._replace(genome=np.where(block.genes[:, None], block.genome, np.nan))
    if not len(genes):
        return places, genes, np.empty(0, int)
    keys = genotype_bytes(block, populations.kind).reshape(1, len(genes), -1)
    codes = kernels.genomes.genotypes(keys, block.alive.reshape(1, -1))[0][0]
    return places, spelled[0] if spelled else genes, codes


def _is_whole(block: Block) -> Array:
    return block.alive


def _counts(rows: Array, columns: Array, sizes: dict[Any, int], ragged: bool) -> xr.Variable:
    """Count the individuals at each flat, rising row and each column; NaN in an empty row."""
    *dims, dim = sizes
    shape, width = tuple(sizes[name] for name in dims), sizes[dim]
    remedy = f"Count the commonest {dim}s only: census(top=20)."
    if not (ragged and dims and width):
        require_memory(sizes, 24, remedy)
        counts = np.bincount(rows * width + columns, minlength=math.prod(sizes.values()))
        counts = counts.reshape(*shape, width).astype(float)
        counts[~counts.any(axis=-1)] = np.nan
        return xr.Variable(tuple(sizes), counts)
    filled, rows = np.unique(rows, return_inverse=True)
    own = _counts(rows, columns, {"population": len(filled), dim: width}, ragged=False).values
    places = np.unravel_index(filled, shape)
    return xr.Variable(tuple(sizes), as_array(scattered(own, places, shape, np.nan)))


def _spelled(genes: Array) -> str:
    words = [
        str(gene).removesuffix(".0")
        for gene in (genes.astype(int) if genes.dtype == bool else genes).tolist()
        if not pd.isna(gene)
    ]
    return ("" if all(len(word) == 1 for word in words) else ",").join(words)
