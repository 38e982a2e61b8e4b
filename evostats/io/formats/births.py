"""What the logs of births share: one record for each, and one log of them all."""

import json
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from evostats.io.formats.text import text_of
from evostats.log.births import as_parents
from evostats.log.names import COORDINATES, RESERVED
from evostats.log.runs import Run, from_runs
from evostats.measures.lineage.walk import checked
from evostats.ragged.building import scattered
from evostats.ragged.walk import filled

# Enough to hold a first record, with its program and its prompt.
_FIRST_RECORD = 2**18
_OWN = ("individual_id", "parent_id", "operator", "program", "fitness", "genome", "alive")
_TAKEN = {*_OWN, *COORDINATES, *RESERVED, "run", "generation", "individual", "algorithm"}


@dataclass(frozen=True)
class Birth:
    """One individual. `values` are further numbers of it, and `totals` those of its run so far."""

    id: str
    parents: Sequence[str]
    generation: int
    fitness: float | Sequence[float]
    operator: str = ""
    program: str = ""
    genome: Sequence[float] = ()
    values: Mapping[str, Any] = field(default_factory=dict)
    totals: Mapping[str, float] = field(default_factory=dict)


def begins_with_keys(path: Path, *keys: str) -> bool:
    """Tell whether a file of JSON Lines has these keys in its first record."""
    if not path.is_file():
        return False
    line = text_of(path, _FIRST_RECORD).lstrip().partition("\n")[0]
    return line.startswith("{") and all(f'"{key}":' in line for key in keys)


def json_lines(path: Path, *keys: str) -> Iterator[dict[str, Any]]:
    """Yield a file's records, which need these keys. An unfinished last line gives a warning."""
    lines = text_of(path).split("\n")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            if number < len(lines):
                raise ValueError(f"{path}, line {number} is not valid JSON.") from error
            warnings.warn(f"{path} ends in an unfinished line, which is left out.", stacklevel=2)
            return
        yield with_keys(record, f"{path}, line {number}", *keys)


def with_keys(record: Any, where: str, *keys: str) -> dict[str, Any]:
    """Return a record, or name the key that it lacks."""
    if missing := [key for key in keys if not isinstance(record, dict) or key not in record]:
        raise ValueError(f"{where} has no {missing[0]!r}.")
    return dict(record)


def number(value: Any, otherwise: float = math.nan) -> float:
    """Return a logged number. Anything else, and NaN, gives the stand-in."""
    return float(value) if isinstance(value, int | float) and not math.isnan(value) else otherwise


def originals(parents: Sequence[Any], copies: Mapping[str, str]) -> list[str]:
    """Name parents by the individuals that they are copies of, as islands make them."""
    found = []
    for parent in map(str, filter(None, parents)):
        seen = set()
        while parent in copies and parent not in seen:
            seen.add(parent)
            parent = copies[parent]
        found.append(parent)
    return found


def log_of_births(
    runs: Sequence[tuple[Mapping[str, Any], Sequence[Birth]]], path: Path
) -> xr.Dataset:
    """Build the log of runs, each with its factors. It has no sense yet."""
    if not runs or not all(births for _, births in runs):
        raise ValueError(f"{path} holds no individual.")
    crowded = any(len({one.generation for one in own}) < len(own) for _, own in runs)
    within = ("generation", "individual") if crowded else ("generation",)
    tails = {"parent_id": "parent", "genome": "gene", "fitness": "objective"}
    built, dims = [], {}
    for factors, births in runs:
        births = sorted(births, key=lambda birth: birth.generation)
        labels, rows, sizes = np.unique(
            [birth.generation for birth in births], return_inverse=True, return_counts=True
        )
        ends = np.cumsum(sizes)
        places = (rows, np.arange(len(births)) - (ends - sizes)[rows])[: len(within)]
        shape, values = (len(labels), int(sizes.max()))[: len(within)], {}
        for name, column in _columns(births).items():
            fill: Any = {"U": "", "O": "", "b": False}.get(column.dtype.kind, np.nan)
            values[name] = filled(scattered(column, places, shape, fill))
            dims[name] = (*within, tails[name]) if column.ndim > 1 else within
        for name in births[0].totals:
            values[name] = np.maximum.accumulate([one.totals[name] for one in births])[ends - 1]
            values[name], dims[name] = values[name].astype(float), ("generation",)
        built.append(Run(factors, values, generations=labels))
    return checked(from_runs(built, dims, kind="real" if "genome" in dims else None), str(path))


def _columns(births: Sequence[Birth]) -> dict[str, NDArray[Any]]:
    parents = as_parents([list(birth.parents) for birth in births], len(births))
    columns: dict[str, NDArray[Any]] = {
        "fitness": np.array([birth.fitness for birth in births], float),
        "alive": np.ones(len(births), bool),
        "individual_id": np.array([birth.id for birth in births], str),
        "parent_id": parents if parents.dtype.kind == "U" else np.full(parents.shape, ""),
    }
    if any(birth.operator for birth in births):
        columns["operator"] = np.array([birth.operator for birth in births], str)
    if any(birth.program for birth in births):
        # As objects, or each would take the room of the longest.
        columns["program"] = np.array([birth.program for birth in births], object)
    if len({len(birth.genome) for birth in births}) == 1 and births[0].genome:
        columns["genome"] = np.array([birth.genome for birth in births], float)
    for name in dict.fromkeys(name for birth in births for name in birth.values):
        column = np.array([number(birth.values.get(name)) for birth in births])
        if not np.isnan(column).all():
            taken = name in _TAKEN or name in births[0].totals
            columns[f"logged_{name}" if taken else name] = column
    return columns
