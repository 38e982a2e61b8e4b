"""How far a population's mean genome has moved from where it began.

The mean of numbers is their centroid. The mean of bits, symbols or a tour's edges is the share of
the population that carries each, and two such means lie as far apart as the share that would have
to change, summed over the genes. Between two populations of clones, either is their `distance`.
"""

import functools
from collections.abc import Callable

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.names import RAGGED
from evostats.measures.populations import Block, Populations, block_of, edges_of
from evostats.measures.rows import over_rows, spanning
from evostats.ragged.array import as_array, is_ragged, part_of
from evostats.ragged.parts import Box, Padded, Part, stacked
from evostats.ragged.walk import stretches

# Fewer genes hold the same few numbers by chance too often.
_SHORTEST_ORDERING = 4


def mean_genome_shifts(populations: Populations, metric: str) -> xr.Variable:
    """Measure each generation's mean genome from that of its run's first record."""
    symbols = [] if populations.symbols is None else populations.symbols.tolist()
    blank = symbols.index("") if "" in symbols else None
    function = functools.partial(_of_runs, populations.kind, metric, blank)
    genome = populations.genome.transpose(..., *RAGGED)
    alive = spanning(populations.alive, {"generation": genome.sizes["generation"]})
    if not is_ragged(genome):
        return _shifts(function, genome, alive)
    (recorded,) = populations.apply(functools.partial(_is_recorded, blank), dtype=bool)
    runs = {dim: size for dim, size in recorded.sizes.items() if dim != "generation"}
    genome, alive, recorded = (
        spanning(each, runs).transpose(*runs, *RAGGED, missing_dims="ignore")
        for each in (genome, alive, recorded)
    )
    shape = tuple(runs.values())
    curves = [_in_stretches(function, genome[i], alive[i], recorded[i]) for i in np.ndindex(shape)]
    return xr.Variable((*runs, "generation"), as_array(stacked(curves, shape)))


def _shifts(function: Callable[..., Array], genome: xr.Variable, alive: xr.Variable) -> xr.Variable:
    length = {"generation": genome.sizes["generation"]}
    return over_rows(function, [(genome, RAGGED), (alive, RAGGED[:2])], [length])[0]


def _is_recorded(blank: int | None, block: Block) -> Array:
    alive = block.alive if blank is None else block.alive & (block.genome != blank).any(axis=2)
    return np.asarray(alive.any(axis=1))


def _in_stretches(
    function: Callable[..., Array], genome: xr.Variable, alive: xr.Variable, recorded: xr.Variable
) -> Part:
    """Measure a run whose populations may differ greatly in size, some generations at a time."""
    generations = np.flatnonzero(recorded.values)
    shifts = np.full(generations.max(initial=0) + 1, np.nan)
    for span in stretches(part_of(genome.data)) if len(generations) else ():
        span = slice(span.start, min(span.stop, len(shifts)))
        if span.start < span.stop:
            first = slice(generations[0], generations[0] + 1)
            both = (xr.Variable.concat([x[first], x[span]], "generation") for x in (genome, alive))
            shifts[span] = _shifts(function, *both).values[1:]
    return Padded(Box(shifts), recorded.shape, np.nan)


def _of_runs(kind: str, metric: str, blank: int | None, genomes: Array, alive: Array) -> Array:
    shifts = np.full(genomes.shape[:2], np.nan)
    for shift, genome, exists in zip(shifts, genomes, alive, strict=True):
        if blank is not None:
            genome = np.where(genome == blank, np.nan, genome)
        block = block_of(genome, exists)
        _require_one_length(block, genome, exists)
        recorded = block.alive.any(axis=1)
        if not recorded.any():
            continue
        if not recorded.all():
            block = Block(*(array[recorded] for array in block))
        if kind == "real":
            _require_quantities(block)
        if metric == "euclidean" or kind == "binary":
            shift[recorded] = _between_centroids(block, metric)
        else:
            shift[recorded] = _between_shares(block, metric)
    return shifts


def _require_one_length(block: Block, genome: Array, exists: Array) -> None:
    left_out, genes = exists & ~block.alive, block.genes[block.alive.any(axis=1)]
    if (left_out.any() and not np.isnan(genome[left_out]).all()) or (genes != genes[:1]).any():
        raise ValueError(
            "drift needs genomes of one length: those of varying length, such as trees, have no "
            "mean. Follow a number of each individual instead, such as its size."
        )


def _require_quantities(block: Block) -> None:
    """Refuse to average numbers that only name cities or jobs."""
    founders = block.genome[0][block.alive[0]][:, block.genes[0]]
    ordered = np.sort(founders, axis=1)
    consecutive = (np.diff(ordered, axis=1) == 1).all() and np.isin(ordered[:, 0], (0, 1)).all()
    if consecutive and founders.shape[1] >= _SHORTEST_ORDERING:
        raise ValueError(
            "These genomes are permutations, whose mean as numbers means nothing. State their "
            'kind: log.genome.attrs["kind"] = "tour", "symbol" where positions count, or "integer".'
        )


def _between_centroids(block: Block, metric: str) -> Array:
    weights = block.alive.astype(float)
    centroids = kernels.genomes.gene_sums(block.genome, weights) / weights.sum(axis=1)[:, None]
    gaps: Array = np.linalg.norm(centroids - centroids[0], 2 if metric == "euclidean" else 1, 1)
    return gaps


def _between_shares(block: Block, metric: str) -> Array:
    """Sum, over the first generation's alleles, the share of the population that each has lost."""
    generation = np.nonzero(block.alive)[0]
    if metric == "edges":
        alleles = edges_of(block)[block.alive][:, block.genes[0]]
    else:
        genes = block.genome[block.alive][:, block.genes[0]]
        codes = np.unique(genes, return_inverse=True)[1].reshape(genes.shape)
        alleles = codes * genes.shape[1] + np.arange(genes.shape[1])
    founding = np.unique(alleles[generation == 0])
    which = np.searchsorted(founding, alleles).clip(max=len(founding) - 1)
    carriers = (generation[:, None] * len(founding) + which)[founding[which] == alleles]
    counts = np.bincount(carriers, minlength=len(block.alive) * len(founding))
    shares = counts.reshape(len(block.alive), -1) / block.alive.sum(axis=1, keepdims=True)
    lost: Array = np.maximum(shares[0] - shares, 0).sum(axis=1)
    return lost
