"""Making one log of many files, with the labels that their paths give."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import xarray as xr
from numpy.typing import NDArray

from evostats.io.numbering import UnexplainedPathsError, numbering
from evostats.io.paths import Fields
from evostats.io.selection import matching
from evostats.io.sources import Source
from evostats.io.tables.keys import Key, groups, is_constant, key_of, key_with_gaps
from evostats.io.tables.numbers import Notation, typed
from evostats.io.tables.options import Options
from evostats.io.tables.roles import with_usual_roles
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import LABELS, ROLES, is_setting, role_of
from evostats.log.combine import combine
from evostats.log.followers import followers
from evostats.log.labels import label_array
from evostats.log.names import AXES, RESERVED, factors, listing


def _labels(fields: Sequence[Fields]) -> dict[str, Any]:
    """Return each dimension that the paths name, with one label per path."""
    if len({tuple(one) for one in fields}) > 1:
        raise ValueError("The paths do not all name the same factors. Read each kind apart.")
    labels: dict[str, Any] = {}
    for name in fields[0]:
        dim = role_of(name) or name
        if dim not in (*LABELS, *AXES, "max_evaluations") or (dim != name and dim in fields[0]):
            dim = name
        if dim in labels or dim in (*RESERVED, "fitness", "genome", "evaluations", "alive"):
            raise ValueError(f"{{{name}}} cannot name a factor here. Choose another name.")
        text = pa.table({dim: pa.array([one[name] for one in fields], pa.string())})
        labels[dim] = typed(text, (*LABELS, "run"), Notation(stated="."))[0][dim].to_numpy()
    return labels


def selected(sources: list[Source], select: Mapping[str, Any]) -> list[Source]:
    """Leave out the files whose paths show that ``select=`` does not want them."""
    for dim, wanted in select.items():
        labels = _labels([source.fields for source in sources])
        if dim in labels and dim not in AXES:
            key = key_of(labels[dim])
            kept = np.isin(key.codes, matching(key.labels, wanted, dim))
            sources = list(itertools.compress(sources, kept))
    return sources


def labelled_table(table: Table, sources: Sequence[Source], options: Options) -> Table:
    """Add a column for each label in the paths."""
    paths = [source.shown for source in sources]
    fields: Sequence[Fields] = [source.fields for source in sources]
    if len(paths) == 1 and not fields[0]:
        return table
    file = table.files()
    if len({tuple(one.items()) for one in fields}) < len(paths):
        fields = _numbered(with_usual_roles(table, options), file, paths, fields)
    for dim, labels in _labels(fields).items():
        if table.has(dim):
            raise ValueError(
                f"Both the path and columns= or dims= name the {dim}. Leave out one of them."
            )
        key = key_of(labels)
        added = pd.Categorical.from_codes(key.codes[file], pd.Index(key.labels))
        if dim in table.unused() and np.array_equal(table.frame[dim], np.asarray(added)):
            table = replace(table, frame=table.frame.drop(columns=dim))
        table = table.with_column(dim, added, "path")
    return table


def _numbered(
    table: Table, file: NDArray[np.intp], paths: Sequence[Path], fields: Sequence[Fields]
) -> Sequence[Fields]:
    """Take one more label from the paths where the files' own columns do not tell them apart."""
    factors = [role for role in table.roles if role in LABELS or role not in ROLES]
    names = [name for role in factors for name in table.roles[role]]
    labels = [table.frame[name] for name in names if table.frame[name].dtype.kind != "f"]
    settings = [key_with_gaps(table.frame[name]) for name in table.unused() if is_setting(name)]
    named = key_of([repr(one) for one in fields])
    keys = [Key(named.codes[file], named.labels), *map(key_with_gaps, labels)]
    keys += [one for one in settings if is_constant(one.codes, Key(file, np.arange(len(paths))))]
    cell = groups(keys, len(file))
    axes = [table.frame[name] for axis in AXES[:2] for name in table.roles.get(axis, ())]
    if is_constant(file, groups((cell, *map(key_with_gaps, axes)), len(file))):
        return fields
    owners = cell.codes[np.searchsorted(file, np.arange(len(paths)))].tolist()
    dim, numbers = numbering(paths, owners if len(set(owners)) < len(owners) else [0] * len(paths))
    if table.has(dim):
        raise UnexplainedPathsError(
            f"Each of {listing(map(str, paths), 3)} names its own {dim}s. Say with a pattern what "
            "the number in their paths means."
        )
    _require_new(dim, fields, paths)
    return [one | {dim: label} for one, label in zip(fields, numbers, strict=True)]


def _require_new(dim: str, fields: Sequence[Fields], paths: Sequence[Path]) -> None:
    if dim in (role_of(name) or name for name in fields[0]):
        raise UnexplainedPathsError(
            f"Several files have the same labels, among {listing(map(str, paths), 3)}. "
            "Put a placeholder where their paths differ."
        )


def joined(logs: Sequence[xr.Dataset], sources: Sequence[Source]) -> xr.Dataset:
    """Join whole logs by their paths' labels and their own, and otherwise as further runs."""
    paths, fields = [source.shown for source in sources], [source.fields for source in sources]
    owners = [
        (*one.values(), *(tuple(log.get_index(dim)) for dim in factors(log)))
        for log, one in zip(logs, fields, strict=True)
    ]
    # A log that names its algorithm leaves no doubt about what its runs are runs of.
    if len(set(owners)) < len(owners) and not all("algorithm" in log.coords for log in logs):
        dim, numbers = numbering(paths, owners)
        _require_new(dim, fields, paths)
        if dim != "run" or all(log.sizes.get("run", 1) == 1 for log in logs):
            fields = [one | {dim: label} for one, label in zip(fields, numbers, strict=True)]
    labels = _labels(fields)
    following = followers({d: labels[d].tolist() for d in labels if d not in AXES})
    parts = [
        log.assign_coords({name: labels[name][i] for name in following if name not in log.dims})
        for i, log in enumerate(logs)
    ]
    for dim, values in labels.items():
        if dim in following and all(dim not in log.dims for log in logs):
            continue
        for i, (log, label) in enumerate(zip(parts, values, strict=True)):
            if log.sizes.get(dim, 1) > 1:
                raise ValueError(
                    f"{paths[i]} holds {log.sizes[dim]} values of {dim!r}, so its path cannot name "
                    "one. Use * or another name in place of that placeholder."
                )
            log = log if dim in log.dims else _expanded(log, dim)
            parts[i] = log.assign_coords({dim: label_array([label])})
    dims = factors(parts[0])
    for path, log in zip(paths, parts, strict=True):
        if set(factors(log)) != set(dims):
            raise ValueError(
                f"{paths[0]} has the factors {listing(dims)}, and {path} has "
                f"{listing(factors(log))}. Read them apart, and join them with evostats.combine."
            )
    log = _nested(parts, dims)
    front = [d for d in (*LABELS, *labels) if d in dims] + dims
    return log.transpose(*dict.fromkeys(front), ...)


def _expanded(log: xr.Dataset, dim: str) -> xr.Dataset:
    """Add a dimension to the variables, and to the labels that may differ along it."""
    labels = [name for name in log.coords if "run" in log[name].dims and name != "run"]
    return (
        log.drop_vars(dim, errors="ignore").reset_coords(labels).expand_dims(dim).set_coords(labels)
    )


def _nested(parts: list[xr.Dataset], dims: list[str]) -> xr.Dataset:
    if len(parts) == 1:
        return parts[0]
    if not dims:
        return combine(parts, dim="run")
    dim, by_label = dims[0], dict[Any, list[xr.Dataset]]()
    for part in parts:
        for k, label in enumerate(part.get_index(dim)):
            by_label.setdefault(label, []).append(
                part.isel({dim: k}).drop_vars(dim, errors="ignore")
            )
    numeric = all(isinstance(label, Real) for label in by_label)
    order = sorted(by_label) if numeric else by_label
    return combine({label: _nested(by_label[label], dims[1:]) for label in order}, dim=dim)
