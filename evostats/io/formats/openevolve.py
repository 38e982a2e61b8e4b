"""OpenEvolve's checkpoints and its trace, as one run. Programs are text, and are never run."""

import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from evostats.io.formats.births import (
    Birth,
    begins_with_keys,
    json_lines,
    log_of_births,
    number,
    originals,
    with_keys,
)
from evostats.io.formats.text import text_of
from evostats.log.labels import natural_key
from evostats.log.sense import Sense, with_sense

_CHECKPOINT = re.compile(r"checkpoint_\d+")
_TRACE, _OF_A_TRACE = "evolution_trace.jsonl", ("iteration", "parent_id", "child_id")
_SCORE = "combined_score"


def recognises(path: Path) -> bool:
    """Tell whether this is an output folder, its checkpoints, one of those, or a trace."""
    return bool(_checkpoints(path)) or _trace(path) is not None


def _checkpoints(path: Path) -> list[Path]:
    if not path.is_dir():
        return []
    folders = [path, *path.glob("checkpoint_*"), *path.glob("checkpoints/checkpoint_*")]
    found = [f for f in folders if _CHECKPOINT.fullmatch(f.name) and (f / "programs").is_dir()]
    return sorted(found, key=lambda folder: natural_key(folder.name))


def _trace(path: Path) -> Path | None:
    file = path / _TRACE if path.is_dir() else path
    is_trace = file.suffix.lower() == ".jsonl" and begins_with_keys(
        file, *_OF_A_TRACE, "child_metrics"
    )
    return file if is_trace else None


def read(path: Path, *, sense: Sense | None = None) -> xr.Dataset:
    """Read every program that any checkpoint or the trace holds, by the iteration that found it."""
    programs = _from_checkpoints(path)
    if trace := _trace(path):
        programs = _from_trace(trace, programs) | programs
    copies = {i: str(own["parent_id"]) for i, own in programs.items() if _is_copy(own, programs)}
    bred = [own for i, own in programs.items() if i not in copies]
    scored = any(_SCORE in (own.get("metrics") or {}) for own in bred)
    times = [number(own.get("timestamp")) for own in bred]
    start = min((time for time in times if not math.isnan(time)), default=math.nan)
    births = [
        Birth(
            str(own["id"]),
            originals([own.get("parent_id")], copies),
            int(own["iteration_found"]),
            _fitness(own.get("metrics") or {}, scored),
            _operator(own),
            str(own.get("code") or ""),
            values={name: x for name, x in (own.get("metrics") or {}).items() if name != _SCORE},
            totals={
                "evaluations": int(own["iteration_found"]) + 1,
                "seconds": number(own.get("timestamp"), start) - start,
            },
        )
        for own in sorted(bred, key=lambda own: number(own.get("timestamp"), 0))
    ]
    return with_sense(log_of_births([({}, births)], path), "max")


def _from_checkpoints(path: Path) -> dict[str, dict[str, Any]]:
    """Gather the programs of all checkpoints, since each drops some."""
    files = {
        file.name: file
        for folder in _checkpoints(path)
        for file in sorted((folder / "programs").glob("[!.]*.json"))
    }
    programs = {}
    for file in files.values():
        try:
            content = json.loads(text_of(file))
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{file} is not valid JSON.") from error
        program = with_keys(content, str(file), "id", "iteration_found")
        programs[str(program["id"])] = program
    return programs


def _from_trace(path: Path, known: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    programs = {}
    for entry in json_lines(path, *_OF_A_TRACE):
        programs[str(entry["child_id"])] = {
            "id": entry["child_id"],
            "parent_id": entry["parent_id"],
            "iteration_found": entry["iteration"],
            "timestamp": entry.get("timestamp"),
            "metrics": entry.get("child_metrics"),
            "code": entry.get("child_code"),
            "metadata": {"changes": (entry.get("metadata") or {}).get("changes", "")},
        }
        if entry.get("generation") == 1 and entry["parent_id"] not in known:
            # The first program is only ever a parent here, under its own id or that of a copy.
            first = next((i for i, p in (known | programs).items() if not p.get("parent_id")), None)
            founder = {"id": entry["parent_id"], "parent_id": first, "iteration_found": 0}
            founder |= {"metrics": entry.get("parent_metrics"), "code": entry.get("parent_code")}
            programs.setdefault(str(entry["parent_id"]), founder | {"metadata": {"migrant": first}})
    return programs


def _is_copy(program: dict[str, Any], programs: dict[str, dict[str, Any]]) -> bool:
    """Tell what migration, or the filling of an empty island, copied from what a model wrote."""
    metadata = program.get("metadata") or {}
    parent = programs.get(str(program.get("parent_id")), {})
    is_same = "changes" not in metadata and program.get("code") == parent.get("code", False)
    return bool(program.get("parent_id") and (metadata.get("migrant") or is_same))


def _fitness(metrics: dict[str, Any], scored: bool) -> float:
    """Return the score, or where a run has none, the mean of the metrics. A failure is worst."""
    if scored:
        return number(metrics.get(_SCORE), -math.inf)
    numbers = [number(x) for x in metrics.values() if not isinstance(x, bool)]
    known = [x for x in numbers if not math.isnan(x)]
    return float(np.mean(known)) if known else -math.inf


def _operator(program: dict[str, Any]) -> str:
    changes = (program.get("metadata") or {}).get("changes")
    return "" if not changes else "rewrite" if changes == "Full rewrite" else "diff"
