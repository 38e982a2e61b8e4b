"""Telling a column that changes along a run from one that parts several runs of the same number.

Runs whose rows lie at different times, such as when each found its best, claim no common place.
So only the order of their rows shows that they are several.
"""

from dataclasses import replace
from typing import Literal

import numpy as np

from evostats.io.tables.keys import Codes, Key, first_rows, groups, is_contiguous, steps
from evostats.io.tables.options import Options
from evostats.io.tables.rows import improves, progress
from evostats.io.tables.table import Table

# Even in a design with runs missing, this share of them has a row at each level.
_CROSSED = 0.6
_FEW_ROWS = 3
_FEW_LEVELS = 12


def parts_runs(
    table: Table, key: Key, cell: Key, run: Key, time: Key, options: Options
) -> Literal["surely", "perhaps"] | None:
    """Tell whether each level of a column has a run of its own, within what would be one run."""
    rows = len(key.codes)
    if 2 * len(key) > rows:
        return None
    times = time.labels if time.labels.dtype.kind in "iuf" else np.arange(len(time))
    moments = first_rows(groups((run, time), rows))
    gaps = np.diff(times[time.codes[moments]])[np.diff(run.codes[moments]) == 0]
    is_long = len(moments) > _FEW_ROWS * len(run)
    if not len(gaps):
        return None
    is_regular = np.ptp(gaps) == 0 and (gaps[0] == 1 or is_long)
    if is_regular and len(key) > _FEW_LEVELS:
        return None
    # One row stands for a population. Labels that differ within most are those of individuals.
    by_time = first_rows(groups((run, time, key), rows))
    if len(by_time) > 1.5 * len(moments) or not _is_crossed(key, cell, run):
        return None

    def part(group: Key, chosen: Codes) -> Key:
        return Key(group.codes[chosen], group.labels)

    stretch, in_file = groups((run, key), rows), np.sort(by_time)
    goes_back = (steps(time.codes[in_file], part(run, in_file)) < 0).any()
    timed = replace(table, frame=table.frame.take(by_time))
    runs, stretches = part(run, by_time), part(stretch, by_time)
    is_curve = improves(timed, runs, options)
    if len(stretch) == len(by_time):
        if is_regular and not goes_back:
            return None
        changes = steps(key.codes[by_time], runs)
        if np.ptp(changes):
            return "surely" if goes_back and not is_curve else "perhaps"
        # A schedule has its values in the same order in all runs.
        has_start = times[0] <= 1 and len(key) >= _FEW_ROWS
        return None if is_curve and not goes_back and (is_long or has_start) else "perhaps"
    if goes_back and (steps(time.codes[in_file], part(stretch, in_file)) > 0).all():
        return "perhaps"
    if is_contiguous(part(stretch, in_file)) and not is_contiguous(part(run, in_file)):
        return "perhaps"  # other runs were written between one level and the next
    whole, apart = (steps(progress(timed), group) for group in (runs, stretches))
    if len(np.unique(whole[whole != 0])) > len(np.unique(apart[apart != 0])) > 0:
        return "perhaps"  # the values only get better within each level, but not within the run
    if is_regular or is_contiguous(stretches):  # the levels take turns, or are phases
        return None
    sizes = np.bincount(stretches.codes)
    is_balanced = np.mean(sizes == np.median(sizes)) >= _CROSSED
    return "perhaps" if is_balanced and (goes_back or not is_curve) else None


def _is_crossed(key: Key, cell: Key, run: Key) -> bool:
    """Tell whether most runs have a row at each level that their cell has."""
    rows = len(key.codes)
    stretches = len(groups((run, key), rows))
    levels = np.bincount(cell.codes[first_rows(groups((cell, key), rows))])
    possible = levels[cell.codes[first_rows(run)]].sum()
    return bool(stretches >= _CROSSED * possible)
