"""IOHprofiler's ``raw_y`` has no penalty and no inversion. The index's best point shows both."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evostats.io.formats.scenarios import ROUNDING, Scenario, row_of_best

_SIGNS = {"min": 1.0, "max": -1.0}


def _gains(
    scenario: Scenario, entry: Mapping[str, Any], rows: NDArray[np.float64], sense: str
) -> tuple[NDArray[np.float64], int] | None:
    """Return how far each row beats the index's best, and that point's row, if it has one."""
    at = row_of_best(entry, rows, scenario.columns)
    if at is None:
        return None
    raw = rows[:, scenario.columns.index("raw_y")]
    return _SIGNS[sense] * (raw[at] - raw), at


def seems_inverted(scenario: Scenario, sense: str) -> bool:
    """Tell whether, wherever it can show, the index's best is the worst of the rows before it."""
    if sense not in scenario.beaten_senses:
        return False
    earlier = [
        found[0][: found[1]]
        for entry, rows in zip(scenario.entries, scenario.rows, strict=True)
        if (found := _gains(scenario, entry, rows, sense))
    ]
    gains = np.concatenate([np.empty(0), *earlier])
    return bool((gains > 2 * ROUNDING).any() and not (gains < 0).any())


def penalised_rows(scenario: Scenario, sense: str) -> list[NDArray[np.bool_]] | None:
    """Mark each run's rows that beat its best only without their penalty, if there are any."""
    if sense not in scenario.beaten_senses:
        return None
    marks, proven = [], False
    scheduled = _is_scheduled(scenario)
    for entry, rows in zip(scenario.entries, scenario.rows, strict=True):
        found = _gains(scenario, entry, rows, sense)
        if found is None:
            marks.append(np.zeros(len(rows), bool))
            continue
        gains, at = found
        marks.append(gains > 2 * ROUNDING)
        # The index misses improvements between logged rows, so a later row may beat it fairly.
        every_evaluation = rows[-1, 0] == len(rows)
        every_improvement = rows[0, 0] == 1 and at >= len(rows) - 2 and not scheduled
        proven |= bool(marks[-1][: None if every_evaluation or every_improvement else at].any())
    if not proven:
        return None
    if "violation" in scenario.columns:
        column = scenario.columns.index("violation")
        for mark, rows in zip(marks, scenario.rows, strict=True):
            mark |= rows[:, column] > 0
    return marks


def _is_scheduled(scenario: Scenario) -> bool:
    """Tell whether several runs were logged at the same evaluations."""
    first, *others = [rows[:, 0] for rows in scenario.rows if len(rows)] or [np.empty(0)]
    return len(first) > 2 and bool(others) and all(np.array_equal(first, x) for x in others)
