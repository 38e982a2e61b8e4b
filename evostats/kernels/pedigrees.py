"""Linking the rows of a run to the rows that they come from, and following those links.

A row is one individual in one generation, and rows are in the order of their generations.
``sources[row]`` lists earlier rows: a newborn's parents, or a survivor's own previous row.
"""

import numpy as np

from evostats.kernels.blocks import Array
from evostats.kernels.compile import kernel

NONE, UNKNOWN = -1, -2
SOUND, CYCLE, BORN_LATER, BORN_TWICE = 0, 1, 2, 3


@kernel
def coded(ids: Array, lowest: float, span: int) -> Array:
    """Count ids from the lowest. A negative one is `NONE`, and one out of the span `UNKNOWN`."""
    codes = np.empty(len(ids), np.int32)
    for i in range(len(ids)):
        code = ids[i] - lowest
        if ids[i] < 0:
            codes[i] = NONE
        else:
            codes[i] = int(code) if 0 <= code < span and code == int(code) else UNKNOWN
    return codes


@kernel
def birth_rows(codes: Array, span: int) -> tuple[Array, Array]:
    """Return the first row of each code, and of each row's individual."""
    first, births = np.full(span, UNKNOWN, np.int32), np.empty(len(codes), np.int32)
    for row in range(len(codes)):
        code = codes[row]
        if code >= 0 and first[code] < 0:
            first[code] = row
        births[row] = first[code] if code >= 0 else row
    return first, births


@kernel
def resolve_parents(parents: Array, blank: Array, first: Array, births: Array) -> tuple[int, bool]:
    """Turn the parents' codes into their birth rows, in place, with those that exist first.

    Returns the first row whose parents are not those of its birth, or -1; and whether every parent
    comes before its child. A row that is all `blank` has an unknown parent.
    """
    width, in_order = parents.shape[1], True
    for row in range(len(parents)):
        count = 0
        for k in range(width):
            code = parents[row, k]
            if not blank[row, k] and code != NONE:
                parents[row, count] = first[code] if code >= 0 else UNKNOWN
                count += 1
        for k in range(count, width):
            parents[row, k] = NONE
        birth = births[row]
        if birth == row:
            if count == 0 and blank[row, 0]:
                parents[row, 0] = UNKNOWN
            for k in range(count):
                in_order = in_order and parents[row, k] < row
        elif count > 1 or (count == 1 and parents[row, 0] != birth):
            for k in range(width):
                if parents[row, k] != parents[birth, k]:
                    return row, in_order
    return -1, in_order


@kernel
def parents_first(parents: Array, births: Array, starts: Array) -> tuple[Array, int, int]:
    """Order each generation so that parents precede their children. Also a fault, and its row."""
    new, entered, done = 0, 1, 2
    order, stack = np.empty(len(births), np.int32), np.empty(len(births), np.int32)
    state, placed = np.zeros(len(births), np.int8), 0
    for generation in range(len(starts) - 1):
        for root in range(starts[generation], starts[generation + 1]):
            stack[0], height = root, 1 if state[root] == new else 0
            while height:
                row, waiting = stack[height - 1], NONE
                state[row] = entered
                for parent in parents[row]:
                    if births[row] == row and parent >= 0 and state[parent] != done:
                        waiting = parent
                if waiting >= starts[generation + 1]:
                    return order, BORN_LATER, row
                if waiting >= 0 and state[waiting] == entered:
                    return order, CYCLE, row
                if waiting >= 0:
                    stack[height] = waiting
                    height += 1
                else:
                    state[row], order[placed] = done, row
                    placed, height = placed + 1, height - 1
    return order, SOUND, NONE


@kernel
def link(parents: Array, births: Array, starts: Array) -> None:
    """Turn the parents' birth rows into sources, in place: their latest rows before the birth."""
    latest = np.empty(len(births), np.int32)
    for generation in range(len(starts) - 1):
        start, end = starts[generation], starts[generation + 1]
        for row in range(start, end):
            if births[row] != row:
                for k in range(parents.shape[1]):
                    parents[row, k] = NONE
                parents[row, 0] = births[row]
            for k in range(parents.shape[1]):
                if 0 <= parents[row, k] < start:
                    parents[row, k] = latest[parents[row, k]]
        for row in range(end - 1, start - 1, -1):
            latest[births[row]] = row


@kernel
def places_filled(births: Array, starts: Array) -> Array:
    """Count, for each row, the rows of its generation that hold the same individual."""
    counts, places = np.zeros(len(births)), np.zeros(len(births))
    for generation in range(len(starts) - 1):
        rows = range(starts[generation], starts[generation + 1])
        for row in rows:
            counts[births[row]] += 1
        for row in rows:
            places[row] = counts[births[row]]
        for row in rows:
            counts[births[row]] = 0
    return places


@kernel
def source_count(sources: Array, row: int) -> int:
    """Count a row's sources, known or not."""
    count = 0
    while count < sources.shape[1] and sources[row, count] != NONE:
        count += 1
    return count


@kernel
def gene_shares(sources: Array, shares: Array) -> float:
    """Pass shares of genes back to all ancestors, in place. Returns what went to unknown ones."""
    unknown = 0.0
    for row in range(len(shares) - 1, -1, -1):
        if shares[row] > 0:
            count = source_count(sources, row)
            for k in range(count):
                if sources[row, k] == UNKNOWN:
                    unknown += shares[row] / count
                else:
                    shares[sources[row, k]] += shares[row] / count
    return unknown


@kernel
def inherited(sources: Array, values: Array, of_unknown: float) -> None:
    """Give each row that has sources the mean of their values, in place."""
    for row in range(len(values)):
        count, total = source_count(sources, row), 0.0
        for k in range(count):
            total += of_unknown if sources[row, k] == UNKNOWN else values[sources[row, k]]
        if count:
            values[row] = total / count


@kernel
def mark_ancestors(sources: Array, marks: Array) -> None:
    """Mark the ancestors of the marked rows, in place."""
    for row in range(len(marks) - 1, -1, -1):
        if marks[row]:
            for k in range(sources.shape[1]):
                if sources[row, k] >= 0:
                    marks[sources[row, k]] = True


@kernel
def nearest_marked(sources: Array, marks: Array) -> Array:
    """Follow first parents from each row to a marked row, or else to where its line begins."""
    found = np.empty(len(marks), np.int32)
    for row in range(len(marks)):
        source = sources[row, 0]
        found[row] = row if marks[row] or source < 0 else found[source]
    return found


@kernel
def better_parents(sources: Array, rows: Array, losses: Array) -> Array:
    """Return the source with the least loss of each of these rows; `UNKNOWN` if one is in doubt."""
    better = np.empty(len(rows), np.int32)
    for i in range(len(rows)):
        best = NONE
        for k in range(source_count(sources, rows[i])):
            source = sources[rows[i], k]
            if source == UNKNOWN or np.isnan(losses[source]):
                best = UNKNOWN
                break
            if best == NONE or losses[source] < losses[best]:
                best = source
        better[i] = best
    return better


@kernel
def main_line(better: Array, births: Array, row: int) -> Array:
    """List the births from a row's own back through the better parents."""
    line = [births[row]]
    while better[line[-1]] >= 0:
        line.append(births[better[line[-1]]])
    return np.array(line)
