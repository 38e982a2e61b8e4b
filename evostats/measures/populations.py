"""The genomes of a log, handed to a kernel as plain numbers with who and what exists."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.alive import alive, without_dropped
from evostats.log.genome import kind_of
from evostats.log.names import require
from evostats.measures.rows import Dims, over_rows, spanning


class Block(NamedTuple):
    """Populations without NaN: ``(row, individual, gene)``, who exists, and which genes do."""

    genome: Array
    alive: Array
    genes: Array


@dataclass(frozen=True)
class Populations:
    """A log's genome. Text is coded by its place in ``symbols``."""

    genome: xr.Variable
    alive: xr.Variable
    kind: str
    symbols: Array | None

    def apply(
        self,
        function: Callable[..., Any],
        *others: tuple[xr.Variable, Dims],
        outputs: Sequence[Mapping[str, int]] = ({},),
        dtype: Any = float,
        effort: float = 1,
        spreads_nan: bool = False,
    ) -> list[xr.Variable]:
        """Call ``function(block, *others)`` on every population.

        A function ``spreads_nan`` if any member's NaN makes its one value for the population NaN.
        That spares searching the genes for NaN beforehand.
        """
        inputs = [(self.genome, ("individual", "gene")), (self.alive, ("individual",)), *others]
        on_block = functools.partial(_on_block, function, spreads_nan)
        return over_rows(on_block, inputs, outputs, dtype=dtype, effort=effort)

    def require_kind(self, purpose: str, *kinds: str) -> None:
        """Refuse a genome for which a measure has no meaning."""
        if self.kind not in kinds:
            raise ValueError(
                f"{purpose} needs a genome of kind {' or '.join(kinds)}, but this one is "
                f'{self.kind}. If that is wrong, set log.genome.attrs["kind"] = "{kinds[-1]}".'
            )

    def encoded(self, genes: xr.Variable) -> xr.Variable:
        """Code other genes, such as a target's, as the genome is coded."""
        if self.symbols is None:
            return genes
        text = genes.values.astype(str)
        place = np.searchsorted(self.symbols, text).clip(max=len(self.symbols) - 1)
        return genes.copy(data=np.where(self.symbols[place] == text, place, -1))

    def decoded(self, genes: xr.Variable) -> xr.Variable:
        """Turn codes back into text, and NaN into an empty string."""
        if self.symbols is None:
            return genes
        codes = genes.fillna(-1).astype(int).compute()
        return genes.copy(data=np.take(np.append(self.symbols, ""), codes.data))


def populations_of(log: xr.Dataset, purpose: str, *, lone: bool = False) -> Populations:
    """Find the genomes. With ``lone``, one genome a generation counts as a population."""
    genome = require(log, "genome", purpose)
    for dim in ("gene",) if lone else ("gene", "individual"):
        if dim not in genome.dims:
            raise ValueError(
                f"{purpose} needs whole populations of genomes, but 'genome' has no dimension "
                f"{dim!r}, only {genome.dims}. Log every individual, or rename the dimension."
            )
    kind, symbols = kind_of(genome), None
    exists = alive(log if lone else without_dropped(log))
    if "individual" in exists.dims and "individual" not in genome.dims:
        exists = exists.any("individual")
    if genome.dtype.kind not in "biuf":
        genome = genome.compute()
        text = genome.data.astype(str)
        symbols = np.unique(text)
        codes = np.searchsorted(symbols, text)
        genome = genome.copy(data=np.where(genome.notnull().data, codes, np.nan))
    size = {"individual": genome.sizes.get("individual", 1)}
    return Populations(spanning(genome, size), spanning(exists, size), kind, symbols)


def _on_block(
    function: Callable[..., Any], spreads_nan: bool, genome: Array, exists: Array, *others: Array
) -> Any:
    if spreads_nan and genome.dtype in (np.float32, np.float64):
        result = function(Block(genome, exists, np.ones(genome.shape[::2], bool)), *others)
        if not exists[np.isnan(result)].any():
            return result
    return function(block_of(genome, exists), *others)


def block_of(genome: Array, exists: Array) -> Block:
    """Sort out NaN: a gene that nobody has is absent, and whoever lacks another is missing."""
    genes: Any = np.ones((len(genome), genome.shape[2]), bool)
    if genome.dtype == bool:
        genome = genome.view(np.uint8)
    elif genome.dtype == np.float16:
        genome = genome.astype(np.float32)
    if genome.dtype.kind == "f" and kernels.genomes.has_nan(genome.ravel()):
        missing = np.isnan(genome)
        genes = ~(missing | ~exists[:, :, None]).all(axis=1)
        exists = exists & ~(missing & genes[:, None]).any(axis=2) & genes.any(axis=1)[:, None]
        genome = np.where(missing, 0, genome)
        genome.flags.writeable = exists.flags.writeable = False
    return Block(genome, exists, genes)


def edges_of(block: Block) -> Array:
    """Name each closed tour's edges by one number, whatever their direction; NaN where absent."""
    lengths = block.genes.sum(axis=1)[:, None, None]
    position = np.arange(block.genome.shape[2])
    tours = block.genome.astype(float) - block.genome.min()
    following = np.take_along_axis(tours, (position + 1) % np.maximum(lengths, 1), axis=2)
    edges = np.minimum(tours, following) * (tours.max() + 1) + np.maximum(tours, following)
    return np.where(block.alive[:, :, None] & (position < lengths), edges, np.nan)


def allele_counts(block: Block, kind: str) -> Array:
    """Count the carriers of each allele as ``(row, gene, allele)``; a tour's alleles are edges."""
    if kind == "binary":
        ones = kernels.genomes.gene_sums(block.genome, block.alive.astype(np.int32))
        sizes = np.count_nonzero(block.alive, axis=1).astype(np.int32)[:, None]
        counts = np.stack([sizes - ones, ones], axis=1)
        return (counts if block.genes.all() else counts * block.genes[:, None]).swapaxes(1, 2)
    if kind == "tour":
        columns = edges_of(block).reshape(len(block.genome), 1, -1)
    else:
        present = block.alive[:, None, :] & block.genes[:, :, None]
        columns = np.where(present, block.genome.swapaxes(1, 2), np.nan)
    ordered = np.sort(columns.reshape(-1, columns.shape[2]), axis=1)
    return kernels.genomes.run_lengths(ordered).reshape(columns.shape)


def genotype_bytes(block: Block, kind: str) -> Array:
    """Return bytes that are equal exactly where genotypes are; a tour has no start or direction."""
    genome = np.nan_to_num(np.sort(edges_of(block)), nan=-1) if kind == "tour" else block.genome
    if genome.dtype.kind == "f":
        genome = genome + 0.0  # -0.0 becomes 0.0
    return np.ascontiguousarray(genome).view(np.uint8)
