"""IOHprofiler's output: a JSON index (``.info`` in the legacy format) and ``.dat`` data."""

import math
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.io.formats import conventions
from evostats.io.formats.conventions import BETTER
from evostats.io.formats.penalties import penalised_rows, seems_inverted
from evostats.io.formats.scenarios import ROUNDING, Scenario, read_scenarios
from evostats.io.formats.text import matching, to_read
from evostats.log.names import AXES, COORDINATES, RESERVED
from evostats.log.padding import finish
from evostats.log.roles import SENSES
from evostats.log.runs import Run
from evostats.log.sense import Sense

_INDEX = re.compile(r"IOHprofiler_f.*\.(?i:json|info)")
_BBOB = re.findall(
    r"\w+",
    """Sphere Ellipsoid Rastrigin BuecheRastrigin LinearSlope AttractiveSector StepEllipsoid
    Rosenbrock RosenbrockRotated EllipsoidRotated Discus BentCigar SharpRidge DifferentPowers
    RastriginRotated Weierstrass Schaffers10 Schaffers1000 GriewankRosenbrock Schwefel
    Gallagher101 Gallagher21 Katsuura LunacekBiRastrigin""",
)
_BBOB_FUNCTIONS = {f"f{number}_{name}" for number, name in enumerate(_BBOB, 1)}
_COUNTING = ("f1_OneMax", "f2_LeadingOnes")
_WORST = {"min": np.inf, "max": -np.inf}
_TAKEN = {*AXES, *RESERVED, *COORDINATES, "algorithm", "problem", "function", "dimension"}
_TAKEN |= {"instance", "fitness", "genome", "alive", "method", "finished", "violation"}
_NO_ATTRIBUTES = {"instance", "evals", "best", "best_value"}


def recognises(path: Path) -> bool:
    """Tell whether this is an IOHprofiler index, or a folder with one."""
    return any(matching(path, _INDEX))


def read(path: Path, *, sense: Sense | None = None) -> xr.Dataset:
    """Read the best value so far at every logged evaluation."""
    scenarios = read_scenarios(to_read(path, _INDEX, "IOHprofiler index"))
    counts = {len(_objectives(scenario.columns)): scenario.file for scenario in scenarios}
    if len(counts) > 1:
        first, second, *_ = counts.values()
        raise ValueError(f"{first} and {second} differ in their objectives. Read them apart.")
    several = max(counts, default=1) > 1
    senses = [(s.file, s.sense if several else _sense(s)) for s in scenarios]
    doubtful = [
        file for (file, own), s in zip(senses, scenarios, strict=True) if own is None and s.sense
    ]
    if doubtful and sense not in SENSES:
        raise ValueError(
            f"In {doubtful[0]} the best point of each run has the worst raw_y so far. If the "
            "problem was inverted, raw_y has the opposite sense of its index. If it has "
            'constraints, raw_y lacks their penalty. State its sense: sense="min" or sense="max".'
        )
    senses += [(file, str(sense)) for file in doubtful]
    own = conventions.one_sense((file, each) for file, each in senses if each)
    # With no sense known, no best ever moved, and either sense gives the same records.
    runs = [run for scenario in scenarios for run in _runs(scenario, own or "min")]
    dims = dict.fromkeys(("genome", "raw_x"), ("generation", "gene"))
    if several:
        dims["fitness"] = ("generation", "objective")
    log = conventions.log_of_records(runs, path, dims)
    if not several and all(map(_has_precision, scenarios)):
        return conventions.as_errors(log)
    return finish(log, own) if doubtful else conventions.with_own_sense(log, own)


def _has_precision(scenario: Scenario) -> bool:
    """Tell whether the raw values are errors on a function of BBOB or CEC 2022."""
    if scenario.function in _BBOB_FUNCTIONS or "_CEC2022" in scenario.function:
        return True
    # Older versions have other names for the functions, or none, and some log the value itself.
    if scenario.suite.upper() != "BBOB" or "raw_y_best" not in scenario.columns:
        return False
    best = scenario.columns.index("raw_y_best")
    return not any((rows[:, best] < -ROUNDING).any() for rows in scenario.rows if len(rows))


def _logs_errors(scenario: Scenario) -> bool:
    return _has_precision(scenario) or "_CEC2013" in scenario.function


def _sense(scenario: Scenario) -> str | None:
    """Return the raw values' sense, if it is known. The index has that of transformed ones."""
    if _logs_errors(scenario):
        return "min"
    if scenario.function in _COUNTING:
        return "max"
    return None if scenario.sense and seems_inverted(scenario, scenario.sense) else scenario.sense


def _objectives(columns: Sequence[str]) -> list[str]:
    """List the objectives' columns. Wrappers of several log the first as raw_y, then F2, F3."""
    more = [name for name in columns if re.fullmatch(r"F\d+", name)]
    return ["raw_y", *more] if "F2" in more and "F1" not in more else ["raw_y"]


def _optimum(scenario: Scenario) -> float | None:
    if _logs_errors(scenario):
        return 0.0
    return float(scenario.dimension) if scenario.function in _COUNTING else None


def _free(name: str) -> str:
    return f"logged_{name}" if name in _TAKEN else name


def _runs(scenario: Scenario, sense: str) -> Iterator[Run]:
    problem, labels = conventions.problem_of(scenario.function, scenario.dimension)
    if (optimum := _optimum(scenario)) is not None:
        labels["optimum"] = optimum
    factors = {"algorithm": scenario.algorithm, "problem": problem}
    at = {name: i for i, name in enumerate(scenario.columns)}
    genes = [at.pop(f"x{i}") for i in range(scenario.dimension) if f"x{i}" in at]
    objectives = [at.pop(name) for name in _objectives(scenario.columns) if name in at]
    known = at.pop("raw_y_best", None)
    compared = objectives if known is None or len(objectives) > 1 else [known]
    extras = {_free(name): i for name, i in at.items() if i}
    extras["evaluations"] = 0
    attributes = {name for entry in scenario.entries for name in entry} - _NO_ATTRIBUTES
    stored_as = {name: _free(name) for name in sorted(attributes)}
    penalised = penalised_rows(scenario, sense) if len(objectives) == 1 else None
    if penalised:
        _warn_of_penalties(scenario)
    for number, (entry, rows) in enumerate(zip(scenario.entries, scenario.rows, strict=True)):
        if not len(rows):
            continue
        if len(compared) > 1:
            values = {"fitness": rows[:, compared]} | ({"genome": rows[:, genes]} if genes else {})
        else:
            column = compared[0]
            if penalised:
                counted = np.where(penalised[number], np.nan, rows[:, objectives[0]])
                rows, column = np.column_stack([rows, counted]), rows.shape[1]
            # Under a soft constraint the index's best point may itself be infeasible.
            stated = {"evals": entry.get("evals", 0)} if penalised else entry
            rows, best = _best_so_far(rows, column, genes, stated, sense)
            if math.isnan(best[0]):  # no finite, feasible value so far
                best[np.isnan(best)] = _WORST[sense]
            values = {"fitness": best, "raw_y": rows[:, (objectives or compared)[0]]}
            if genes:
                values |= _positions(rows[:, genes], values["raw_y"], best)
        for name, i in extras.items():
            values[name] = rows[:, i]
        if genes:
            values["alive"] = np.ones(len(rows), bool)
        own = {**labels, "instance": entry.get("instance")}
        for name, stored in stored_as.items():
            own[stored] = entry.get(name)
        yield Run(factors, values, own, finished=bool(entry))


def _warn_of_penalties(scenario: Scenario) -> None:
    advice = " Others may be infeasible too: log ioh.logger.property.VIOLATION to tell."
    warnings.warn(
        f"{scenario.file} has values that beat their run's best, as raw_y does without the "
        "penalty of a soft constraint. They do not count for the fitness."
        + ("" if "violation" in scenario.columns else advice),
        stacklevel=2,
    )


def _best_so_far(
    rows: NDArray[np.float64], column: int, genes: list[int], entry: dict[str, Any], sense: str
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the rows, with those added that only the index knows of, and the best at each."""
    if entry.get("evals", 0) > rows.item(-1, 0):
        rows = np.concatenate([rows, np.full((1, rows.shape[1]), np.nan)])
        rows[-1, 0] = entry["evals"]
    best = BETTER[sense].accumulate(rows[:, column])
    if "best" not in entry:
        return rows, best
    when, value, final = entry["best"]["evals"], entry["best"]["y"], best.item(-1)
    if abs(value - final) <= ROUNDING:  # the index has all digits
        best[best == final] = value
    elif BETTER[sense](value, final) == value != final:
        # Logging at intervals can miss the best point.
        i = int(np.searchsorted(rows[:, 0], when))
        if i == len(rows) or rows[i, 0] != when:
            rows = np.insert(rows, i, np.nan, axis=0)
        if np.isnan(rows[i, column]):
            point = re.findall(r"[^][,\s]+", str(entry["best"]["x"]))[: len(genes)]
            rows[i, [0, column, *genes]] = [when, value, *map(float, point)]
            best = BETTER[sense].accumulate(rows[:, column])
    return rows, best


def _positions(
    points: NDArray[np.float64], raw: NDArray[np.float64], best: NDArray[np.float64]
) -> dict[str, NDArray[np.float64]]:
    """Return the best point so far, and also the logged points if they are not improvements."""
    changed = np.append(True, best[1:] != best[:-1])
    own = np.isclose(raw, best, rtol=0, atol=ROUNDING)
    latest = np.maximum.accumulate(np.where(changed | own, np.arange(len(best)), 0))
    genome = np.where(own[:, None], points, np.nan)[latest]
    return {"genome": genome} if own[:-1].all() else {"genome": genome, "raw_x": points}
