"""Scans over populations ``(row, individual, gene)``, of whom only the ``alive`` count."""

import functools
import math
from typing import NamedTuple

import numpy as np

from evostats.kernels.blocks import Array
from evostats.kernels.compile import kernel, summing_kernel

_SPAN = 128


@kernel
def has_nan(values: Array) -> bool:
    """Tell whether a flat array holds NaN."""
    count = 0
    for i in range(len(values)):
        count += values[i] != values[i]
    return count > 0


@kernel
def hamming(genome: Array, alive: Array, target: Array) -> Array:
    """Count each individual's genes that differ from its row's target."""
    rows, size, genes = genome.shape
    distances, flat = np.zeros((rows, size)), genome.ravel()
    wanted, counts = np.zeros(_SPAN, target.dtype), np.zeros(_SPAN, np.uint8)
    for row in range(rows):
        # Counting in single bytes vectorises widest, so genes are taken a span at a time.
        for start in range(0, genes, _SPAN):
            length = min(_SPAN, genes - start)
            wanted[:length], counts[:length], counts[length:] = target[row, start:][:length], 1, 0
            # A whole span needs no scalar tail. What it reads of the next genome counts 0.
            whole = _SPAN if genome.itemsize == 1 and length > 16 else length
            for i in range(size):
                first, count = np.uint64((row * size + i) * genes + start), np.uint8(0)
                for k in range(np.uint64(whole if first + _SPAN <= len(flat) else length)):
                    count = np.uint8(count + (np.uint8(flat[first + k] != wanted[k]) & counts[k]))
                distances[row, i] += count if alive[row, i] else np.nan
    return distances


@summing_kernel
def euclidean(genome: Array, alive: Array, target: Array) -> Array:
    """Return each individual's straight-line distance to its row's target."""
    distances = np.empty(alive.shape)
    for row in range(genome.shape[0]):
        for i in range(genome.shape[1]):
            total = 0.0
            for gene in range(genome.shape[2]):
                gap = np.float64(genome[row, i, gene]) - target[row, gene]
                total += gap * gap
            distances[row, i] = np.sqrt(total) if alive[row, i] else np.nan
    return distances


@kernel
def unshared_edges(tours: Array, alive: Array, target: Array, lengths: Array) -> Array:
    """Count each closed tour's edges that the target lacks, in either direction."""
    distances = np.full(alive.shape, np.nan)
    cities = max(tours.max(), target.max()) + 1
    for row in range(tours.shape[0]):
        length, successor = lengths[row], np.full(cities, -1)
        for stop in range(length):
            successor[target[row, stop]] = target[row, (stop + 1) % length]
        for i in range(tours.shape[1]):
            if alive[row, i]:
                count, previous = 0, tours[row, i, length - 1]
                for city in tours[row, i, :length]:
                    count += successor[previous] != city and successor[city] != previous
                    previous = city
                distances[row, i] = count
    return distances


@kernel
def gene_sums(genome: Array, weights: Array) -> Array:
    """Return each gene's weighted sum, in the weights' type. Whoever has none is not read."""
    sums = np.zeros((genome.shape[0], genome.shape[2]), weights.dtype)
    for row in range(genome.shape[0]):
        total = sums[row]
        for i in range(genome.shape[1]):
            weight, genes = weights[row, i], genome[row, i]
            if weight:
                for gene in range(len(genes)):
                    total[gene] += weight * genes[gene]
    return sums


@kernel
def inertia(genome: Array, alive: Array) -> Array:
    """Return the summed squared distance to the centroid; exactly 0 for a population of clones."""
    rows, size, genes = genome.shape
    result = np.full(rows, np.nan)
    origin, sums, squares = np.empty(genes), np.empty(genes), np.empty(genes)
    for row in range(rows):
        n = 0
        for i in range(size):
            if alive[row, i]:
                if n == 0:  # measured from a member, one pass is accurate far from zero too
                    for gene in range(genes):
                        origin[gene], sums[gene], squares[gene] = genome[row, i, gene], 0.0, 0.0
                n += 1
                for gene in range(genes):
                    gap = genome[row, i, gene] - origin[gene]
                    sums[gene] += gap
                    squares[gene] += gap * gap
        if n:
            total = 0.0
            for gene in range(genes):
                total += squares[gene] - sums[gene] * sums[gene] / n
            result[row] = total
    return result


@kernel
def run_lengths(ordered: Array) -> Array:
    """Give the first of each run of equal values in sorted rows its length, and all others 0."""
    lengths = np.zeros(ordered.shape)
    for row in range(ordered.shape[0]):
        start = 0
        for i in range(ordered.shape[1]):
            if ordered[row, i] != ordered[row, start]:
                start = i
            lengths[row, start] += ordered[row, i] == ordered[row, i]
    return lengths


class Genotypes(NamedTuple):
    """Each row's genotypes, numbered from 0 as they first appear.

    ``codes`` is each individual's number, -1 for the dead, and ``distinct`` how many a row has.
    Up to that number, ``first`` is each one's first carrier, and ``carriers`` how many there are.
    """

    codes: Array
    distinct: Array
    first: Array
    carriers: Array


def genotypes(genome: Array, alive: Array) -> Genotypes:
    """Number the distinct byte strings ``(row, individual, byte)`` of each row."""
    words = genome.view(f"u{math.gcd(genome.shape[2], 4)}")
    mix = _multipliers(words.shape[2])
    codes, first, carriers = np.empty((3, *alive.shape), np.int64)
    found = Genotypes(codes, np.empty(len(alive), np.int64), first, carriers)
    # A table that fits in the cache serves most logs. It grows once it is half full.
    row, bits = 0, min(alive.shape[1].bit_length() + 2, 13)
    while row < len(alive):
        row = _number(words, alive, mix, bits, np.empty(1 << bits, np.int64), row, *found)
        bits += 3
    return found


@functools.lru_cache(maxsize=16)
def _multipliers(words: int) -> Array:
    return np.random.default_rng(0).integers(2**64, size=words, dtype=np.uint64)


@kernel
def _number(
    words: Array,
    alive: Array,
    mix: Array,
    bits: int,
    table: Array,
    start: int,
    codes: Array,
    distinct: Array,
    first: Array,
    carriers: Array,
) -> int:
    """Fill in `Genotypes` from a row on. Return the row for which the table is too small."""
    rows, size, width = words.shape
    for row in range(start, rows):
        for empty in range(len(table)):
            table[empty] = -1
        found = 0
        for i in range(size):
            if not alive[row, i]:
                codes[row, i] = -1
                continue
            digest = np.uint64(0)
            for j in range(width):
                digest += mix[j] * np.uint64(words[row, i, j])
            slot = digest >> np.uint64(64 - bits)
            while table[slot] >= 0:
                other, different = np.uint64(first[row, np.uint64(table[slot])]), False
                for j in range(width):
                    different |= words[row, i, j] != words[row, other, j]
                if not different:
                    break
                slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
            if table[slot] < 0:
                if 2 * found >= len(table):
                    return row
                table[slot], first[row, found], carriers[row, found] = found, i, 0
                found += 1
            codes[row, i] = table[slot]
            carriers[row, np.uint64(table[slot])] += 1
        distinct[row] = found
    return len(words)


@kernel
def tally(starts: Array, codes: Array, column_of: Array, counts: Array) -> None:
    """Count in each row the codes from its start up to the next, each in its column."""
    for row in range(len(counts)):
        for i in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            counts[row, column_of[codes[i]]] += 1
