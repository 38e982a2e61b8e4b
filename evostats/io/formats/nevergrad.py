"""The table that ``nevergrad.benchmark`` writes, with one row for each run."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from evostats.io.formats.conventions import in_natural_order
from evostats.io.formats.headers import as_logged, column, complete, has_header, numeric
from evostats.io.tables.files import read_table
from evostats.log.runs import Run, from_runs
from evostats.log.sense import Sense, with_sense

_REQUIRED = ("optimizer_name", "budget", "loss")
# As in Nevergrad's own plots, every column that is no outcome describes the problem.
_OUTCOMES = ("elapsed_budget", "elapsed_time", "pseudotime", "error", "seed")
# instrum_str is part of the optimiser. These may follow from it, or be missing after an error.
_DERIVED = ("dimension", "parametrization", "instrumentation", "num_objectives")
_NAMES = ("function_name", "name", "function_class")


def recognises(path: Path) -> bool:
    """Tell whether this is a table of Nevergrad's benchmarks."""
    return has_header(path, *(name.replace("_", "[_ ]") for name in (*_REQUIRED, _OUTCOMES[0])))


def read(path: Path, *, sense: Sense | None = None) -> xr.Dataset:
    """Read each run's loss, by optimiser, problem and budget."""
    frame = read_table(path).rename(columns=lambda name: str(name).lower().replace(" ", "_"))
    optimizer, budget, loss = (column(frame, name, path) for name in _REQUIRED)
    complete(frame, budget, path)
    algorithms = as_logged(complete(frame, optimizer, path)).tolist()
    if "instrum_str" in frame:
        endings = frame["instrum_str"].astype(object).fillna("")
        algorithms = [f"{name}{end}" for name, end in zip(algorithms, endings, strict=True)]
    budgets = numeric(frame, budget, path).astype(int).tolist()
    values: dict[str, Any] = {"fitness": numeric(frame, loss, path)}
    values |= {name: as_logged(frame[name]) for name in _OUTCOMES[:-1] if name in frame}
    seeds = frame["seed"].tolist() if "seed" in frame else [-1] * len(frame)
    # A run that raised an exception still gets its row, with the exception's name under "error".
    errors = values.get("error", np.array([np.nan]))
    failed = errors != "" if errors.dtype.kind == "U" else np.zeros(len(frame), bool)
    several_budgets = len(set(budgets)) > 1
    runs = []
    for i, problem in enumerate(_problems(frame, path)):
        factors = {"algorithm": algorithms[i], "problem": problem}
        labels = {} if seeds[i] == -1 else {"seed": seeds[i]}
        (factors if several_budgets else labels)["max_evaluations"] = budgets[i]
        runs.append(
            Run(
                factors,
                {name: each[i] for name, each in values.items()},
                labels,
                finished=not failed[i],
            )
        )
    return with_sense(in_natural_order(from_runs(runs, default=())), "min")


def _problems(frame: pd.DataFrame, path: Path) -> list[str]:
    """Label each row by its function and by the settings that vary, so that none are pooled."""
    name = next((name for name in _NAMES if name in frame), None)
    if name and frame[name].notna().all():
        complete(frame, name, path)
    settings = [
        setting
        for setting in frame.columns
        if setting not in (*_REQUIRED, *_OUTCOMES, name, "", "instrum_str", "non_proxy_function")
        and not setting.startswith(("unnamed", "info/"))
        and frame[setting].nunique(dropna=False) > 1
    ]
    if "instrum_str" in frame or "num_objectives" in settings:
        settings = _without_derived(frame, settings, name)
    parts = [
        [_spelled(value, "" if c == name else f"{c}=") for value in frame[c].tolist()]
        for c in ([name] if name else []) + settings
    ]
    return [", ".join(filter(None, row)) for row in zip(*parts, strict=True)] or [""] * len(frame)


def _spelled(value: Any, prefix: str) -> str:
    """Spell 2.0 as 2, since one missing value turns a column of integers into floats."""
    if pd.isna(value):
        return ""
    return f"{prefix}{int(value) if isinstance(value, float) and value.is_integer() else value}"


def _without_derived(frame: pd.DataFrame, settings: list[str], name: str | None) -> list[str]:
    """Leave out the settings that tell no two problems apart which the others do not."""
    candidates = _DERIVED if "instrum_str" in frame else ("num_objectives",)
    keys = [c for c in (name, "instrum_str", *settings) if c in frame and c not in candidates]
    cells = frame.groupby(keys or np.zeros(len(frame)), dropna=False, observed=True)
    return [c for c in settings if c not in candidates or cells[c].nunique().max() > 1]
