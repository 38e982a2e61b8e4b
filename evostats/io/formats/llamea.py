"""LLaMEA's ``log.jsonl``, as one run. Programs are text, and are never run."""

from pathlib import Path
from typing import Any

import xarray as xr

from evostats.io.formats.births import (
    Birth,
    begins_with_keys,
    json_lines,
    log_of_births,
    number,
    originals,
)
from evostats.log.sense import Sense

_KEYS = ("id", "generation", "fitness")


def recognises(path: Path) -> bool:
    """Tell whether this is a log of LLaMEA's, or the folder of one."""
    file = _file(path)
    return file.suffix.lower() == ".jsonl" and begins_with_keys(
        file, *_KEYS, "feedback", "configspace"
    )


def _file(path: Path) -> Path:
    return path / "log.jsonl" if path.is_dir() else path


def read(path: Path, *, sense: Sense | None = None) -> xr.Dataset:
    """Read each program by its generation. The file does not say which way is better."""
    records: dict[str, dict[str, Any]] = {}
    for record in json_lines(_file(path), *_KEYS):
        records.setdefault(str(record["id"]), record)
    scores = [own["fitness"] for own in records.values() if isinstance(own["fitness"], dict)]
    objectives = list(dict.fromkeys(name for score in scores for name in score))
    births = []
    for count, own in enumerate(sorted(records.values(), key=lambda own: own["generation"]), 1):
        score = own["fitness"] if isinstance(own["fitness"], dict) else {}
        births.append(
            Birth(
                str(own["id"]),
                # Older versions have one "parent_id", and call the code "solution".
                originals(own.get("parent_ids") or [own.get("parent_id")], {}),
                int(own["generation"]),
                [number(score.get(name)) for name in objectives] or number(own["fitness"]),
                str(own.get("operator") or own.get("mutation_prompt") or "").strip(),
                str(own.get("code") or own.get("solution") or ""),
                totals={"evaluations": count},
            )
        )
    log = log_of_births([({}, births)], path)
    return log.assign_coords(objective=objectives) if objectives else log
