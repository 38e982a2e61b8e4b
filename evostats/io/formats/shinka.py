"""ShinkaEvolve's database of programs, as one run. Programs are text, and are never run."""

import contextlib
import json
import math
import shutil
import tempfile
from pathlib import Path
from typing import Any

import xarray as xr

from evostats.io.formats.births import Birth, log_of_births, number, originals
from evostats.log.sense import Sense, with_sense

_NAMES = ("programs.sqlite", "evolution_db.sqlite")
_COLUMNS = (
    *("id", "parent_id", "generation", "timestamp", "code", "combined_score", "correct"),
    *("public_metrics", "metadata"),
)
_COSTS = ("api_costs", "embed_cost", "novelty_cost", "meta_cost")
# The keys by which an island's copy of a program names its original.
_ORIGINALS = ("_original_program_id", "_spawned_from_program_id")


def recognises(path: Path) -> bool:
    """Tell whether this is a database of ShinkaEvolve's, or the folder of one."""
    return _database(path).name in _NAMES and _database(path).is_file()


def _database(path: Path) -> Path:
    return next((path / name for name in _NAMES if (path / name).is_file()), path)


def read(path: Path, *, sense: Sense | None = None) -> xr.Dataset:
    """Read each program by its generation. One that is not correct has the worst fitness."""
    rows = _rows(_database(path))
    copies = {
        str(row["id"]): str(row["metadata"][key])
        for row in rows
        for key in _ORIGINALS
        if key in row["metadata"]
    }
    births: list[Birth] = []
    spent, start = 0.0, min((number(row["timestamp"]) for row in rows), default=0.0)
    for row in (row for row in rows if str(row["id"]) not in copies):
        metadata = row["metadata"]
        spent += sum(number(metadata.get(name), 0) for name in _COSTS)
        totals = {
            "evaluations": max(len(births), int(row["generation"])) + 1,
            "seconds": number(row["timestamp"]) - start,
            "spending": spent,
        }
        births.append(
            Birth(
                str(row["id"]),
                originals([row["parent_id"]], copies),
                int(row["generation"]),
                number(row["combined_score"], -math.inf) if row["correct"] else -math.inf,
                str(metadata.get("patch_type") or "") if row["parent_id"] else "",
                str(row["code"] or ""),
                values={**row["public_metrics"], "correct": row["correct"]},
                totals=totals,
            )
        )
    return with_sense(log_of_births([({}, births)], path), "max")


def _rows(path: Path) -> list[dict[str, Any]]:
    import sqlite3

    # Opening a database writes beside it, and its latest rows may still be in the "-wal" file.
    with tempfile.TemporaryDirectory() as folder:
        for file in filter(Path.exists, [path.with_name(f"{path.name}-wal")]):
            shutil.copyfile(file, Path(folder, "copy-wal"))
        copy = shutil.copyfile(path, Path(folder, "copy"))
        try:
            with contextlib.closing(sqlite3.connect(copy)) as database:
                kinds = database.execute("SELECT type FROM sqlite_master WHERE name = 'programs'")
                if kinds.fetchall() != [("table",)]:
                    raise ValueError(f"{path} has no table 'programs'.")
                query = f"SELECT {', '.join(_COLUMNS)} FROM programs ORDER BY generation, timestamp"
                rows = [dict(zip(_COLUMNS, row, strict=True)) for row in database.execute(query)]
        except sqlite3.Error as error:
            raise ValueError(f"{path} is no database of ShinkaEvolve's: {error}.") from error
    for row in rows:
        for name in ("public_metrics", "metadata"):
            try:
                row[name] = dict(json.loads(row[name] or "{}") or {})
            except (ValueError, TypeError, RecursionError) as error:
                raise ValueError(f"{path}: the {name} of {row['id']} is no JSON object.") from error
    return rows
