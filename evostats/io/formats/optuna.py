"""The table of Optuna's ``study.trials_dataframe()``, with one row for each trial."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from evostats.io.formats.headers import as_logged, column, complete, has_header, numeric
from evostats.io.tables.files import read_table
from evostats.log.padding import finish
from evostats.log.sense import Sense

_VALUE = r"values?(_.+)?"
_CONSTRAINTS = "system_attrs_constraints"
_UNSTARTED = "WAITING"
_STATES = {"COMPLETE", "PRUNED", "FAIL", "RUNNING", _UNSTARTED}


def recognises(path: Path) -> bool:
    """Tell whether this is a table of one study's trials."""
    # A table with any of the other columns holds several studies, and is read as any table is.
    return has_header(path, r"params[_ ]\w+", "number", r"values?(_\w+)?") and not has_header(
        path, "run|seed|algorithm|method|problem|study|study_name|sampler"
    )


def read(path: Path, *, sense: Sense | None = None) -> xr.Dataset:
    """Read one run with a record for each trial. Only complete trials have a fitness."""
    frame = read_table(path).rename(columns=lambda n: re.sub("(?i)^params ", "params_", str(n)))
    number = column(frame, "number", path)
    if (repeated := complete(frame, number, path).duplicated()).any():
        raise ValueError(
            f"Trial {frame[number][repeated].iloc[0]} occurs twice in {path}. "
            "Save each study to a file of its own."
        )
    frame = frame.iloc[np.argsort(numeric(frame, number, path), kind="stable")]
    names = [name for name in frame if name != number and not re.match("Unnamed|$", str(name))]
    objectives = [str(name) for name in names if re.fullmatch(_VALUE, str(name), re.IGNORECASE)]
    if not objectives:
        raise ValueError(f"{path} has no column 'value' or 'values_0', but {list(frame.columns)}.")
    values = np.stack([numeric(frame, name, path) for name in objectives], axis=-1)
    kept = {str(name): as_logged(frame[name]) for name in names if name not in objectives}
    state = next((kept[name] for name in kept if name.lower() == "state"), None)
    if state is not None:
        state = np.array([str(each).upper().removeprefix("TRIALSTATE.") for each in state])
        if unknown := set(state.tolist()) - _STATES:
            raise ValueError(
                f"{path} has the state {min(unknown)!r}; Optuna's are {sorted(_STATES)}."
            )
    # A pruned trial shows its last intermediate value, which is no result.
    counts = np.full(len(frame), True) if state is None else state == "COMPLETE"
    if any(name.startswith(_CONSTRAINTS) for name in kept):
        kept["violation"] = _violations(kept, len(frame))
    dims = ("generation", "objective")
    log = xr.Dataset({"fitness": (dims, np.where(counts[:, None], values, np.nan))})
    if not np.isnan(values[~counts]).all():
        log["reported_value"] = dims, values
    log = log.assign({name: ("generation", logged) for name, logged in kept.items()})
    genes = [n for n in kept if n.lower().startswith("params_") and kept[n].dtype.kind == "f"]
    if genes:
        log["genome"] = ("generation", "gene"), np.stack([kept[name] for name in genes], axis=-1)
        log = log.drop_vars(genes).assign_coords(gene=[name[len("params_") :] for name in genes])
    if len(objectives) == 1:
        log = log.squeeze("objective")
    elif not all(name[len("values_") :].isdigit() for name in objectives):
        log = log.assign_coords(objective=[name[len("values_") :] for name in objectives])
    trials = numeric(frame, number, path)
    log = log.assign(evaluations=("generation", trials + 1), alive=("generation", trials >= 0))
    if state is not None:
        log["alive"] = "generation", state != _UNSTARTED
    return finish(
        log.assign_coords(generation=trials.astype(int)).expand_dims("run").copy(deep=True), sense
    )


def _violations(columns: dict[str, Any], trials: int) -> Any:
    """Sum by how much each trial violates the constraints that the table has."""
    violation = np.zeros(trials)
    for name, values in columns.items():
        if name.startswith(_CONSTRAINTS):
            cells = (re.findall(r"-?(?:inf|[\d.]+(?:e[-+]?\d+)?)", str(cell)) for cell in values)
            violation += [sum(max(float(value), 0) for value in cell) for cell in cells]
    return violation
