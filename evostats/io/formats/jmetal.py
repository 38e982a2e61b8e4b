"""The ``QualityIndicatorSummary.csv`` of jMetal and jMetalPy, also as SAES names its columns."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from evostats.io.formats.headers import column, complete, has_header, numeric
from evostats.io.formats.text import matching
from evostats.io.tables.files import read_table
from evostats.log.labels import natural_key
from evostats.log.padding import finish
from evostats.log.runs import Run, from_runs
from evostats.log.sense import Sense, with_sense

SUMMARY = "QualityIndicatorSummary.csv"
_METRIC, _VALUE = "(Indicator|Metric)[ _]?Name", "(Indicator|Metric)[ _]?Value"
_KEYS = ("Algorithm", "Problem|Instance", "Execution[ _]?Id", _METRIC)
# NHV is one minus the share of the reference front's hypervolume.
_MINIMISED = (
    "AHD",
    "EP",
    "SP",
    "SPREAD",
    "GSPREAD",
    "GD",
    "IGD",
    "IGD+",
    "NHV",
    "ER",
    "R2",
    "TIME",
)
_SENSES = dict.fromkeys(_MINIMISED, "min") | {"HV": "max"}


def recognises(path: Path) -> bool:
    """Tell whether this is a summary of quality indicators, or an experiment's folder with one."""
    return has_header(_summary(path), _VALUE, *_KEYS)


def _summary(path: Path) -> Path:
    return path / SUMMARY if path.is_dir() else path


def read(path: Path, *, sense: Sense | None = None) -> xr.Dataset:
    """Read one variable for each indicator, each with its own sense."""
    path = _summary(path)
    frame = read_table(path)
    keys = [complete(frame, column(frame, name, path), path).tolist() for name in _KEYS]
    values = numeric(frame, column(frame, _VALUE, path), path)
    cells: dict[tuple[str, str], dict[Any, dict[str, Any]]] = {}
    for algorithm, problem, execution, metric, value in zip(*keys, values, strict=True):
        metrics = cells.setdefault((str(algorithm), str(problem)), {}).setdefault(execution, {})
        if metric in metrics:
            raise ValueError(
                f"{path} has {metric} twice for {algorithm} on {problem}, execution {execution}. "
                "Remove one row, or give repeated experiments different execution ids."
            )
        metrics[metric] = value
    runs = [
        Run(
            {"algorithm": algorithm, "problem": problem},
            executions[run],
            {"run_id": run},
            finished=True,
        )
        for (algorithm, problem), executions in cells.items()
        for run in sorted(executions, key=natural_key)
    ]
    log = from_runs(runs, default=())
    if log["run_id"].dims == ("run",) and len(np.unique(log["run_id"])) == log.sizes["run"]:
        log = log.assign_coords(run=log["run_id"].values).drop_vars("run_id")
    names = list(map(str, log.data_vars))
    known = _known_senses(names, path)
    typed = _typed_senses(names, known, sense, path)
    typed = {name: own for name, own in typed.items() if known.get(name) != own}
    return finish(with_sense(log, {name: known[name] for name in known.keys() - typed}), typed)


def _known_senses(metrics: list[str], path: Path) -> dict[str, str]:
    """Take each metric's sense from a list beside the summary, else from jMetal."""
    known = {name: _SENSES[name.upper()] for name in metrics if name.upper() in _SENSES}
    for file in matching(path.parent, re.compile(r"(?i).*metric.*\.csv"), deep=False):
        if has_header(file, "Maximize", "MetricName"):
            table = read_table(file)
            names, flags = (table[column(table, c, file)] for c in ("MetricName", "Maximize"))
            senses = flags.astype(str).str.lower().map({"true": "max", "false": "min"})
            known |= dict(senses.set_axis(names).dropna().filter(metrics))
    return known


def _typed_senses(
    metrics: list[str], known: Mapping[str, str], asked: Sense | None, path: Path
) -> Mapping[str, str]:
    """Return the senses that the argument gives."""
    if asked is None or isinstance(asked, Mapping):
        return asked or {}
    if not isinstance(asked, str) or set(known.values()) - {asked}:
        raise ValueError(
            f"Each metric in {path} has its own sense: {known}. Leave out sense={asked!r}, "
            'or name the metric, as in sense={"HV": "max"}.'
        )
    return dict.fromkeys(metrics, asked)
