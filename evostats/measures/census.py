"""Feinman's census: how many carry each genotype or phenotype."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.kernels.threads import thread_map
from evostats.log.alive import alive, without_dropped
from evostats.log.names import Log, as_dataset, require
from evostats.measures.populations import Block, block_of, genotype_bytes, populations_of
from evostats.measures.rows import labelled, spanning
from evostats.memory import require_memory
from evostats.ragged.array import as_array, is_ragged
from evostats.ragged.building import scattered
from evostats.ragged.marked import marked_values

# So many individuals are numbered, or counted, by one thread at a time.
_BATCH = 2**16


class _Types(NamedTuple):
    """Each individual's code; and for each code, how many have it, the first of them, and its type.

    Types are numbered as they first appear. Several codes may stand for one type.
    """

    codes: Array
    carriers: Array
    example: Array
    type_of: Array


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
    if dim == "genotype":
        places, members, types = _genotypes(dataset.assign(genome=dataset[var]), shape)
    else:
        counted = dataset if var == "dropped" else without_dropped(dataset)
        places, members, types = _phenotypes(counted, values, shape)
    totals = np.bincount(types.type_of, types.carriers)
    commonest = np.argsort(-totals, kind="stable")[:top]
    width = len(commonest) + int(len(commonest) < len(totals))
    column, example = np.full(len(totals), width - 1), np.empty(len(totals), int)
    column[commonest] = np.arange(len(commonest))
    example[types.type_of[::-1]] = types.example[::-1]
    count = functools.partial(_counts, types.codes, column[types.type_of])
    counts = _per_population(count, places, shape, {dim: width}, is_ragged(values))
    labels: Any = members[example[commonest]]
    labels = _spelled(labels) if dim == "genotype" else labels
    if width > len(commonest):
        labels = [*map(str, labels), "other"]
    return labelled(dataset, counts, "census", {}, **{dim: np.asarray(labels)})


def _members(
    exists: xr.Variable, variables: list[xr.Variable], shape: dict[Any, int]
) -> tuple[Array, list[Array]]:
    """Return each individual's flat position, and its values."""
    variables = [spanning(exists, shape), *variables]
    mask, *arrays = (each.transpose(*shape, ...).compute().data for each in variables)
    return marked_values(mask, arrays)


def _phenotypes(
    log: xr.Dataset, values: xr.Variable, shape: dict[Any, int]
) -> tuple[Array, Array, _Types]:
    """Return each known value's flat position, the value, and its type."""
    places, (members,) = _members(alive(log), [values], shape)
    codes = pd.factorize(members)[0]
    if (codes < 0).any():
        places, members, codes = (array[codes >= 0] for array in (places, members, codes))
    carriers = np.bincount(codes)
    example = np.searchsorted(np.maximum.accumulate(codes), np.arange(len(carriers)))
    types = _Types(codes.astype(np.uint32), carriers, example, np.arange(len(carriers)))
    return places, members, types


def _genotypes(log: xr.Dataset, shape: dict[Any, int]) -> tuple[Array, Array, _Types]:
    """Return each whole genome's flat position, its genes, and its type."""
    populations = populations_of(log, "census")
    exists = populations.alive
    if populations.genome.dtype.kind == "f":
        size = {"individual": shape["individual"]}
        (exists,) = populations.apply(_is_whole, outputs=[size], dtype=bool)
    text = [] if populations.symbols is None else [log.variables["genome"]]
    places, (genes, *spelled) = _members(exists, [populations.genome, *text], shape)
    return places, spelled[0] if spelled else genes, _types_of(genes, populations.kind)


def _is_whole(block: Block) -> Array:
    return block.alive


def _types_of(genes: Array, kind: str) -> _Types:
    """Number the genomes of each batch on its own, and then the examples of all batches."""
    codes = np.empty(len(genes), np.uint32)
    if not len(genes):
        return _Types(codes, *np.empty((3, 0), int))

    def number(start: int) -> tuple[Array, Array]:
        codes[start : start + _BATCH], carriers, example = _numbered(
            genes[start : start + _BATCH], kind
        )
        return carriers, start + example

    starts = range(0, len(genes), _BATCH)
    carriers, examples = zip(*thread_map(number, starts), strict=True)
    for start, earlier in zip(starts[1:], itertools.accumulate(map(len, examples)), strict=False):
        codes[start : start + _BATCH] += earlier
    example = np.concatenate(examples)
    return _Types(codes, np.concatenate(carriers), example, _numbered(genes[example], kind)[0])


def _numbered(genes: Array, kind: str) -> tuple[Array, Array, Array]:
    """Return each genome's code; and how many have each code, and the first of them."""
    block = block_of(genes[:, None], np.ones((len(genes), 1), bool))
    if genes.dtype.kind == "f" and not block.genes.all():  # another length is another genotype
        block = block._replace(genome=np.where(block.genes[:, None], block.genome, np.nan))
    keys = genotype_bytes(block, kind).reshape(1, len(genes), -1)
    found = kernels.genomes.genotypes(keys, np.ones((1, len(genes)), bool))
    count = found.distinct[0]
    return found.codes[0], found.carriers[0, :count].copy(), found.first[0, :count].copy()


def _per_population(
    count: Callable[[Array, int], Array],
    places: Array,
    shape: dict[Any, int],
    types: dict[str, int],
    ragged: bool,
) -> xr.Variable:
    """Label the counts of the individuals at these flat, rising positions."""
    *dims, _ = shape
    *outer, size = shape.values()
    ((dim, width),) = types.items()
    remedy = f"Count the commonest {dim}s only: census(top=20)."
    if ragged and dims and width:
        filled, starts = np.unique(places // size, return_index=True)
        require_memory({"population": len(filled), dim: width}, 8, remedy)
        own = count(np.append(starts, len(places)), width)
        counts = as_array(scattered(own, np.unravel_index(filled, outer), tuple(outer), np.nan))
    else:
        require_memory({**dict(zip(dims, outer, strict=True)), dim: width}, 8, remedy)
        starts = np.arange(math.prod(outer) + 1) * size
        if len(places) < starts[-1]:
            starts = np.searchsorted(places, starts)
        counts = count(starts, width).reshape(*outer, width)
    return xr.Variable((*dims, dim), counts)


def _counts(codes: Array, column_of: Array, starts: Array, width: int) -> Array:
    """Count each population, which ends where the next starts; NaN for an empty one."""
    counts = np.empty((len(starts) - 1, width))
    rows = max(_BATCH * len(counts) // max(len(codes), 1), 1)

    def count(row: int) -> None:
        counts[row : row + rows] = 0
        kernels.genomes.tally(starts[row:], codes, column_of, counts[row : row + rows])

    thread_map(count, range(0, len(counts), rows))
    counts[np.diff(starts) == 0] = np.nan
    return counts


def _spelled(genomes: Array) -> list[str]:
    """Write out each genome, with commas unless all its genes are single characters."""
    if genomes.dtype.kind in "bf":
        genomes = genomes.astype(float) + 0.0  # -0.0 becomes 0.0
    numbers, genes = pd.factorize(genomes.ravel())
    words = [str(gene).removesuffix(".0") for gene in genes.tolist()]
    rows: Any = numbers.reshape(genomes.shape).tolist()
    spelled = ([words[i] for i in row if i >= 0] for row in rows)
    return [("" if set(map(len, own)) == {1} else ",").join(own) for own in spelled]
