"""What one generation passes to the next. Rows and their sources are as in `pedigrees`."""

import numpy as np

from evostats.kernels.blocks import Array
from evostats.kernels.compile import kernel
from evostats.kernels.pedigrees import source_count

# Kinship within a generation needs a table of all pairs of its rows and their sources.
LARGEST_TABLE = 4096


@kernel
def offspring(sources: Array, starts: Array, members: Array) -> tuple[Array, Array, Array]:
    """Count how much of the next generation's members each member leaves, itself included.

    Also counts, for each generation, its members without parents, and how much of it comes from
    anyone who was no member of the generation before.
    """
    left, flow = np.zeros(len(members)), np.zeros(np.max(starts[1:] - starts[:-1]))
    immigrants, untraced = np.zeros(len(starts) - 1), np.zeros(len(starts) - 1)
    for generation in range(1, len(starts) - 1):
        before, start, end = starts[generation - 1], starts[generation], starts[generation + 1]
        for row in range(start, end):
            flow[row - start] = members[row]
        for row in range(end - 1, start - 1, -1):
            count = source_count(sources, row)
            if count == 0:
                immigrants[generation] += flow[row - start]
            for k in range(count):
                source, share = sources[row, k], flow[row - start] / count
                if source >= start:
                    flow[source - start] += share
                elif source >= before and members[source]:
                    left[source] += share
                else:
                    untraced[generation] += share
    return left, immigrants, untraced


@kernel
def price_terms(values: Array, left: Array, starts: Array, members: Array) -> Array:
    """Return each generation's size, mean, standard deviation, and sum of left x deviation."""
    terms = np.full((4, len(starts) - 1), np.nan)
    for generation in range(len(starts) - 1):
        rows = range(starts[generation], starts[generation + 1])
        size, total, origin = 0, 0.0, 0.0
        for row in rows:
            if members[row]:
                # Measured from one of them, equal values have no spread at all.
                origin = origin if size else values[row]
                size, total = size + 1, total + (values[row] - origin)
        squares = products = 0.0
        for row in rows:
            if members[row]:
                deviation = values[row] - origin - total / size
                squares, products = squares + deviation**2, products + left[row] * deviation
        terms[0, generation] = size
        if size:
            terms[1, generation] = origin + total / size
            terms[2, generation], terms[3, generation] = np.sqrt(squares / size), products
    return terms


@kernel
def permutation_moments(ranks: Array, left: Array, starts: Array) -> Array:
    """Return each generation's sum of rank x left, and its moments over all permutations.

    They are the variance, the third moment, and the part of the fourth that single members make.
    """
    moments = np.zeros((4, len(starts) - 1))
    for generation in range(len(starts) - 1):
        start, end = starts[generation], starts[generation + 1]
        size = end - start
        if size < 2:
            continue
        mean = left[start:end].sum() / size
        total = a2 = a3 = a4 = b2 = b3 = b4 = 0.0
        for row in range(start, end):
            a, b = ranks[row], left[row] - mean
            total += a * b
            a2, a3, a4 = a2 + a**2, a3 + a**3, a4 + a**4
            b2, b3, b4 = b2 + b**2, b3 + b**3, b4 + b**4
        if b2 > 1e-18 * size:  # else all left the same, but for rounding
            moments[0, generation], moments[1, generation] = total, a2 * b2 / (size - 1)
            moments[2, generation] = size * a3 * b3 / ((size - 1) * (size - 2)) if size > 2 else 0
            moments[3, generation] = a4 * b4 / size
    return moments


@kernel
def permuted_sums(
    ranks: Array, left: Array, starts: Array, chosen: Array, draws: int, rng: np.random.Generator
) -> Array:
    """Draw the sum of rank x left, with the ranks shuffled within each chosen generation."""
    sums, ranks = np.zeros(draws), ranks.copy()
    for generation in chosen:
        start, end = starts[generation], starts[generation + 1]
        for draw in range(draws):
            for row in range(start, end):
                other = row + int(rng.random() * (end - row))
                ranks[row], ranks[other] = ranks[other], ranks[row]
                sums[draw] += ranks[row] * left[row]
    return sums


@kernel
def shared_parents(sources: Array, starts: Array, members: Array, same_place: Array) -> Array:
    """Return, for each generation, the chance that two members' copies of a gene were one before.

    It is NaN where a parent is unknown, or there are no two members. ``same_place`` is each row's
    chance that two draws of its individual took the same one of the places that it fills.
    """
    chances = np.full(len(starts) - 1, np.nan)
    passed, places = np.zeros(len(members)), np.full(len(members), -1, np.int32)
    for generation in range(1, len(starts) - 1):
        start, end = starts[generation], starts[generation + 1]
        size, known, nested = 0, True, False
        for row in range(start, end):
            size += members[row]
            for k in range(source_count(sources, row)):
                known = known and sources[row, k] >= 0
                nested = nested or sources[row, k] >= start
        if size < 2 or not known:
            continue
        if nested:
            pairs = _related_pairs(sources, start, end, members, places, same_place)
        else:
            pairs = _pairs_with_one_parent(sources, start, end, members, passed, same_place)
        chances[generation] = pairs / (size * (size - 1) / 2)
    return chances


@kernel
def _are_complements(sources: Array, row: int) -> bool:
    """Tell whether a row and the one before have two parents in opposite order."""
    if source_count(sources, row) != 2 or source_count(sources, row - 1) != 2:
        return False
    mother, father = sources[row, 0], sources[row, 1]
    return bool(mother != father and (father, mother) == (sources[row - 1, 0], sources[row - 1, 1]))


@kernel
def _pairs_with_one_parent(
    sources: Array, start: int, end: int, members: Array, passed: Array, same_place: Array
) -> float:
    pairs, single = 0.0, False
    for row in range(start, end):
        count = source_count(sources, row) if members[row] else 0
        for k in range(count):
            pairs += passed[sources[row, k]] * same_place[sources[row, k]] / count
        for k in range(count):
            passed[sources[row, k]] += 1 / count
        # The two children of one crossover never get a gene from the same parent.
        if single and members[row] and _are_complements(sources, row):
            pairs -= (same_place[sources[row, 0]] + same_place[sources[row, 1]]) / 4
            single = False
        else:
            single = members[row]
    for row in range(start, end):
        for k in range(source_count(sources, row)):
            passed[sources[row, k]] = 0.0
    return pairs


@kernel
def _related_pairs(
    sources: Array, start: int, end: int, members: Array, places: Array, same_place: Array
) -> float:
    """Sum the kinship of all pairs in a generation of which some are children of others."""
    earlier = [source for source in sources[start:end].ravel() if 0 <= source < start]
    count = 0
    for source in earlier:
        if places[source] < 0:
            places[source], count = count, count + 1
    pairs = np.nan
    if count + end - start <= LARGEST_TABLE:
        places[start:end] = count + np.arange(end - start)
        kinship = np.eye(count + end - start)
        for source in earlier:
            kinship[places[source], places[source]] = same_place[source]
        pairs = _kinship_sum(sources, start, end, members, places, kinship)
    places[start:end] = -1
    for source in earlier:
        places[source] = -1
    return pairs


@kernel
def _kinship_sum(
    sources: Array, start: int, end: int, members: Array, places: Array, kinship: Array
) -> float:
    pairs, single = 0.0, False
    for row in range(start, end):
        own, count = places[row], source_count(sources, row)
        for k in range(count):
            for other in range(own):
                kinship[own, other] += kinship[places[sources[row, k]], other] / count
        if single and _are_complements(sources, row):
            kinship[own, own - 1] = kinship[places[sources[row, 0]], places[sources[row, 1]]]
            single = False
        else:
            single = True
        for other in range(own):
            kinship[other, own] = kinship[own, other]
        for other in range(start, row):
            if members[row] and members[other]:
                pairs += kinship[own, places[other]]
    return pairs
