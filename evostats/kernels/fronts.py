"""Populations of points with several objectives, as ``(row, point, objective)``.

All objectives are losses. A point that has NaN or infinity counts for nothing.
"""

import numpy as np

from evostats.kernels.blocks import Array
from evostats.kernels.compile import kernel, summing_kernel


@kernel
def has_points(populations: Array) -> Array:
    """Mark the populations in which any point has all its values, be they infinite."""
    found = np.zeros(len(populations), np.bool_)
    for row, points in enumerate(populations):
        for i in range(len(points)):
            whole = True
            for j in range(points.shape[1]):
                whole &= not np.isnan(points[i, j])
            if whole:
                found[row] = True
                break
    return found


@kernel
def _gather(points: Array, limit: Array, columns: Array) -> int:
    """Copy the points that lie below a limit into ``(objective, point)``, and count them."""
    count = 0
    for i in range(len(points)):
        inside = True
        for j in range(points.shape[1]):
            columns[j, count] = points[i, j]
            inside &= points[i, j] < limit[j]
        count += inside
    return count


@kernel
def usable(populations: Array) -> tuple[Array, Array]:
    """Move the points that count to the start of each row, and count them."""
    packed, counts = np.empty(populations.shape), np.zeros(len(populations), np.int64)
    for row, points in enumerate(populations):
        counts[row] = _gather(points, np.full(points.shape[1], np.inf), packed[row].T)
    return packed, counts


@kernel
def non_dominated(populations: Array) -> tuple[Array, Array]:
    """Do as `usable` for the non-dominated points, each once."""
    rows, size, objectives = populations.shape
    packed, counts = np.empty(populations.shape), np.zeros(rows, np.int64)
    columns, limit = np.empty((objectives, size)), np.full(objectives, np.inf)
    excess = np.empty(size)
    for row in range(rows):
        count = _gather(populations[row], limit, columns)
        for i in range(count):
            # A point that is nowhere worse than this one has no excess over it.
            excess[:count] = 0
            for j in range(objectives):
                column, own = columns[j], columns[j, i]
                for k in range(count):
                    excess[k] += column[k] > own
            covering = 0
            for k in range(count):
                covering += excess[k] == 0
            if covering > 1:
                columns[0, i] = np.inf  # so the last of equal points stays
            else:
                for j in range(objectives):
                    packed[row, counts[row], j] = columns[j, i]
                counts[row] += 1
    return packed, counts


@kernel
def _order(values: Array, count: int, order: Array) -> None:
    """Sort positions by counting, which for a population is faster than a sort that branches."""
    order[:count] = -1
    for i in range(count):
        place, own = 0, values[i]
        for k in range(count):
            place += values[k] < own
        while order[place] >= 0:
            place += 1
        order[place] = i


@kernel
def _add_step(xs: Array, ys: Array, steps: int, x: float, y: float) -> tuple[int, float]:
    """Add a point to a staircase whose ends are the reference. Return its steps and the gain."""
    first = 0
    for k in range(steps):
        first += xs[k] < x
    if ys[first - 1] <= y or (xs[first] == x and ys[first] <= y):
        return steps, 0.0
    end, gain = first, (xs[first] - x) * (ys[first - 1] - y)
    while ys[end] >= y:
        gain += (xs[end + 1] - xs[end]) * (ys[end] - y)
        end += 1
    if end == first:
        for k in range(steps, first, -1):
            xs[k], ys[k] = xs[k - 1], ys[k - 1]
    elif end > first + 1:
        for k in range(steps - end):
            xs[first + 1 + k], ys[first + 1 + k] = xs[end + k], ys[end + k]
    xs[first], ys[first] = x, y
    return steps + 1 - (end - first), gain


@kernel
def hypervolumes(populations: Array, reference: Array) -> Array:
    """Sweep two or three objectives along the last. The values must be above minus infinity."""
    rows, size, objectives = populations.shape
    volumes = np.zeros(rows)
    columns, order = np.empty((objectives, size)), np.empty(size, np.int64)
    xs, ys, last = np.empty(size + 2), np.empty(size + 2), objectives - 1
    for row in range(rows):
        count = _gather(populations[row], reference, columns)
        _order(columns[last], count, order)
        xs[0], ys[0], xs[1], ys[1] = -np.inf, reference[1], reference[0], -np.inf
        steps, section, start = 2, 0.0, 0.0
        for i in order[:count]:
            if objectives == 2:
                grown = reference[0] - columns[0, i]
            else:
                steps, gain = _add_step(xs, ys, steps, columns[0, i], columns[1, i])
                grown = section + gain
            if grown > section:  # a dominated point must not even change the rounding
                volumes[row] += section * (columns[last, i] - start)
                section, start = grown, columns[last, i]
        volumes[row] += section * (reference[last] - start)
    return volumes


@kernel
def mean_distances(sets: Array, counts: Array, front: Array, floor: float) -> Array:
    """Average the distances from a front, given as columns, to the nearest point of each set.

    No difference counts as less than ``floor``: 0 gives IGD+, and minus infinity IGD.
    """
    last, size = len(front) - 1, front.shape[1]
    means, nearest, sums = np.empty(len(sets)), np.empty(size), np.zeros(size)
    for row, count in enumerate(counts):
        nearest[:] = np.inf
        for i in range(count):
            for j in range(last):
                own, column = sets[row, i, j], front[j]
                for k in range(size):
                    gap = max(own - column[k], floor)
                    sums[k] = sums[k] + gap * gap if j else gap * gap
            own, column = sets[row, i, last], front[last]
            for k in range(size):
                gap = max(own - column[k], floor)
                nearest[k] = min(nearest[k], sums[k] + gap * gap)
        total = 0.0
        for k in range(size):
            total += np.sqrt(nearest[k])
        means[row] = total / size
    return means


@kernel
def epsilons(populations: Array, front: Array) -> Array:
    """Find the least shift by which each population covers a front, given as columns."""
    rows, size, objectives = populations.shape
    shifts = np.full(rows, -np.inf)
    columns, limit = np.empty((objectives, size)), np.full(objectives, np.inf)
    for row in range(rows):
        count, nearest = _gather(populations[row], limit, columns), 0
        for target in range(front.shape[1]):
            least, i = np.inf, nearest
            # What covered the last target often covers this one, which then changes nothing.
            for _ in range(count):
                shift = columns[0, i] - front[0, target]
                for j in range(1, objectives):
                    shift = max(shift, columns[j, i] - front[j, target])
                if shift < least:
                    least, nearest = shift, i
                    if least <= shifts[row]:
                        break
                i = i + 1 if i + 1 < count else 0
            shifts[row] = max(shifts[row], least)
    return shifts


@kernel
def _to_nearest(points: Array, squared: bool) -> Array:
    """Return each point's least sum of absolute, or of squared, differences from another.

    They are sorted, so that the order of the points does not change how their sums round.
    """
    columns = np.ascontiguousarray(points.T)
    nearest, sums = np.full(len(points), np.inf), np.empty(len(points))
    for i in range(len(points)):
        sums[:] = 0
        for column in columns:
            own = column[i]
            for k in range(len(sums)):
                gap = column[k] - own
                sums[k] += gap * gap if squared else abs(gap)
        sums[i] = np.inf
        for k in range(len(sums)):
            nearest[k] = sums[k] if sums[k] < nearest[k] else nearest[k]
    return np.sort(nearest)


@summing_kernel
def spacings(fronts: Array, counts: Array) -> Array:
    """Return the sample deviation of the L1 distances to nearest neighbours."""
    values = np.full(len(fronts), np.inf)
    for row, count in enumerate(counts):
        if count > 1:
            gaps = _to_nearest(fronts[row, :count], False)
            values[row] = np.sqrt(((gaps - gaps.mean()) ** 2).sum() / (count - 1))
    return values


@summing_kernel
def spreads(fronts: Array, counts: Array, extremes: Array) -> Array:
    """Return Deb's spread, or beyond two objectives that of Zhou et al.

    ``extremes`` has the reference front's worst point in each objective.
    """
    values = np.where(counts > 0, 1.0, np.inf)
    for row, count in enumerate(counts):
        if count < 2:
            continue
        points, to_ends = fronts[row, :count], 0.0
        if points.shape[1] == 2:
            order = np.empty(count, np.int64)
            _order(points[:, 0].copy(), count, order)
            points = points[order]
            gaps = np.sqrt(((points[1:] - points[:-1]) ** 2).sum(axis=1))
            to_ends += np.sqrt(((points[-1] - extremes[0]) ** 2).sum())
            to_ends += np.sqrt(((points[0] - extremes[1]) ** 2).sum())
        else:
            gaps = np.sqrt(_to_nearest(points, True))
            for extreme in extremes:
                to_ends += np.sqrt(((points - extreme) ** 2).sum(axis=1).min())
        values[row] = (to_ends + np.abs(gaps - gaps.mean()).sum()) / (to_ends + gaps.sum())
    return values
