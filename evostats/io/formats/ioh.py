"""IOHprofiler's output: a JSON index (``.info`` in the legacy format) and ``.dat`` data."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.io.formats import conventions
from evostats.io.formats.conventions import BETTER
from evostats.io.formats.scenarios import Scenario, read_scenarios
from evostats.io.formats.text import matching, to_read
from evostats.log.names import AXES, COORDINATES, RESERVED
from evostats.log.runs import Run
from evostats.log.sense import Sense

_INDEX = re.compile(r"IOHprofiler_f.*\.(json|info)")
_BBOB = re.findall(
    r"\w+",
    """Sphere Ellipsoid Rastrigin BuecheRastrigin LinearSlope AttractiveSector StepEllipsoid
    Rosenbrock RosenbrockRotated EllipsoidRotated Discus BentCigar SharpRidge DifferentPowers
    RastriginRotated Weierstrass Schaffers10 Schaffers1000 GriewankRosenbrock Schwefel
    Gallagher101 Gallagher21 Katsuura LunacekBiRastrigin""",
)
# The raw values of these functions are errors.
_ERRORS = {f"f{number}_{name}" for number, name in enumerate(_BBOB, 1)}
_TAKEN = {*AXES, *RESERVED, *COORDINATES, "algorithm", "problem", "function", "dimension"}
_TAKEN |= {"instance", "fitness", "genome", "alive", "method", "finished"}
_ROUNDING = 1e-10  # of the .dat files


def recognises(path: Path) -> bool:
    """Tell whether this is an IOHprofiler index, or a folder with one."""
    return any(matching(path, _INDEX))


def read(path: Path, *, sense: Sense | None = None) -> xr.Dataset:
    """Read the best value so far at every logged evaluation."""
    scenarios = read_scenarios(to_read(path, _INDEX, "IOHprofiler index"))
    own = conventions.one_sense((s.file, s.sense) for s in scenarios if s.sense)
    counts = {len(_objectives(scenario.columns)): scenario.file for scenario in scenarios}
    if len(counts) > 1:
        first, second, *_ = counts.values()
        raise ValueError(f"{first} and {second} differ in their objectives. Read them apart.")
    # With no sense known, no best ever moved, and either sense gives the same records.
    runs = [run for scenario in scenarios for run in _runs(scenario, own or "min")]
    dims = dict.fromkeys(("genome", "raw_x"), ("generation", "gene"))
    if max(counts, default=1) > 1:
        dims["fitness"] = ("generation", "objective")
    return conventions.with_own_sense(conventions.log_of_records(runs, path, dims), own)


def _objectives(columns: Sequence[str]) -> list[str]:
    """List the objectives' columns. Wrappers of several log the first as raw_y, then F2, F3."""
    more = [name for name in columns if re.fullmatch(r"F\d+", name)]
    return ["raw_y", *more] if "F2" in more and "F1" not in more else ["raw_y"]


def _optimum(function: str, dimension: int) -> float | None:
    if function in _ERRORS or "_CEC2022" in function:
        return 0.0
    return float(dimension) if function in ("f1_OneMax", "f2_LeadingOnes") else None


def _free(name: str) -> str:
    return f"logged_{name}" if name in _TAKEN else name


def _runs(scenario: Scenario, sense: str) -> Iterator[Run]:
    problem, labels = conventions.problem_of(scenario.function, scenario.dimension)
    if (optimum := _optimum(scenario.function, scenario.dimension)) is not None:
        labels["optimum"] = optimum
    factors = {"algorithm": scenario.algorithm, "problem": problem}
    at = {name: i for i, name in enumerate(scenario.columns)}
    genes = [at.pop(f"x{i}") for i in range(scenario.dimension) if f"x{i}" in at]
    objectives = [at.pop(name) for name in _objectives(scenario.columns) if name in at]
    known = at.pop("raw_y_best", None)
    compared = objectives if known is None or len(objectives) > 1 else [known]
    extras = {_free(name): i for name, i in at.items() if i}
    extras["evaluations"] = 0
    attributes = {name for entry in scenario.entries for name in entry} - {
        "instance",
        "evals",
        "best",
    }
    for entry, rows in zip(scenario.entries, scenario.rows, strict=True):
        if not len(rows):
            continue
        if len(compared) > 1:
            values = {"fitness": rows[:, compared]} | ({"genome": rows[:, genes]} if genes else {})
        else:
            rows, best = _best_so_far(rows, compared[0], genes, entry, sense)
            values = {"fitness": best, "raw_y": rows[:, (objectives or compared)[0]]}
            if genes:
                values |= _positions(rows[:, genes], values["raw_y"], best)
        for name, i in extras.items():
            values[name] = rows[:, i]
        if genes:
            values["alive"] = np.ones(len(rows), bool)
        own = {**labels, "instance": entry.get("instance")}
        for name in sorted(attributes):
            own[_free(name)] = entry.get(name)
        yield Run(factors, values, own, finished=bool(entry))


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
    if abs(value - final) <= _ROUNDING:  # the index has all digits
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
    own = np.isclose(raw, best, rtol=0, atol=_ROUNDING)
    latest = np.maximum.accumulate(np.where(changed | own, np.arange(len(best)), 0))
    genome = np.where(own[:, None], points, np.nan)[latest]
    return {"genome": genome} if own[:-1].all() else {"genome": genome, "raw_x": points}
