"""The JSON Lines of Nevergrad's ``ParametersLogger``, with a record for each ``tell``."""

from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from evostats.io.formats.births import Birth, begins_with_keys, json_lines, log_of_births, number
from evostats.log.sense import Sense, with_sense

_KEYS = ("#optimizer", "#session", "#num-tell", "#uid", "#parents_uids", "#loss")


def recognises(path: Path) -> bool:
    """Tell whether this is a file of the logger, whose name is the user's choice."""
    return path.suffix.lower() in (".json", ".jsonl", ".txt", ".log", "") and begins_with_keys(
        path, *_KEYS
    )


def read(path: Path, *, sense: Sense | None = None) -> xr.Dataset:
    """Read each optimisation that was appended to the file as a run of its optimiser."""
    runs: list[tuple[dict[str, str], list[Birth]]] = []
    # The run that each logger is writing, and its count of tells.
    current: dict[tuple[str, ...], tuple[list[Birth], int]] = {}
    uids: set[str] = set()
    for record in json_lines(path, *_KEYS):
        name, told = str(record["#optimizer"]), int(record["#num-tell"])
        births, before = current.get((name, record["#session"]), ([], told))
        if told <= before:
            births = []
            runs.append(({"algorithm": name}, births))
        current[name, record["#session"]] = births, told
        losses = [number(x) for key, x in record.items() if key.startswith("#losses#")]
        births.append(
            Birth(
                str(record["#uid"]),
                _parents(record, uids),
                len(births),
                losses or number(record["#loss"]),
                genome=_genes(record),
                values={"depth": record.get("#generation")},
                totals={"evaluations": len(births) + 1},
            )
        )
        uids.add(births[-1].id)
    if len({np.shape(birth.fitness) for _, births in runs for birth in births}) > 1:
        raise ValueError(f"{path} mixes numbers of objectives. Log each problem to its own file.")
    return with_sense(log_of_births(runs, path), "min")


def _parents(record: dict[str, Any], told: set[str]) -> list[str]:
    """List the parents. The logger leaves out those of a founder's child, but names its line."""
    line = str(record.get("#lineage"))
    if not record["#parents_uids"] and line in told and line != record["#uid"]:
        return [line, "unknown"]
    return list(map(str, record["#parents_uids"]))


def _genes(record: dict[str, Any]) -> list[float]:
    """List the values of the parameters that are numbers."""
    values = [np.ravel(np.array(x, object)) for name, x in record.items() if "#" not in name]
    return [float(x) for own in values for x in own if isinstance(x, int | float)]
