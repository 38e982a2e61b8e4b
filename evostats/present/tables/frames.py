"""The rows and columns of each family of results, as unrounded values."""

import contextlib
import functools
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.marks import source_name
from evostats.log.names import Log, as_dataset, factors, listing
from evostats.log.roles import default_by, outcome_variables, role_of, unused_name
from evostats.measures.intervals import require_one_interval
from evostats.present.captions import method_line
from evostats.present.landmarks import at_landmarks
from evostats.present.marks import pair_marks
from evostats.present.outcomes import outcomes
from evostats.present.references import reference_words
from evostats.present.sentences.lineage import unlogged_births
from evostats.present.slices import (
    MOMENTS,
    along_pairs,
    group_dims,
    is_all_runs,
    outer_dims,
    require_one_method,
    slice_dims,
    tested_pairs,
    total_runs,
    with_dims,
)
from evostats.present.tables.fronts import without_points
from evostats.present.wording import format_label, level_name, plural, sense_words
from evostats.results.findings import lead
from evostats.results.kinds import SQUARE, Family, is_test, kind_of
from evostats.results.records import record, record_array

# What is no number of a row, or is counted anew from the rows that are shown.
_UNLISTED: tuple[str, ...] = (
    "too_small",
    "left_out",
    "trimmed",
    "gain",
    "sample",
    "wilcoxon_significant",
)
_UNLISTED += ("pair_verdict", "by_nemenyi")
# These get a column only where they mark something.
_MARKS = ("paired", "by_medians", "by_permutation")
_UNLISTED_BY_FAMILY = {
    "terms": ("cell_mean", "n"),
    "control": ("better", "equal", "worse"),
    "rates": ("difference", "pvalue", "pvalue_adjusted", "significant"),
}


@dataclass(frozen=True)
class Tabulated:
    """A table's values, and the result that they come from. One variable alone has no family."""

    frame: pd.DataFrame
    result: xr.Dataset
    family: Family | None
    # Columns that belong to a whole slice, and are repeated along the inner dimensions.
    shared: Sequence[Hashable] = ()
    inner: Sequence[Hashable] = ()

    @functools.cached_property
    def by(self) -> str | None:
        """The level of the rows that holds the groups."""
        by = group_dim(self.result)
        return by if by is not None and by in self.frame.index.names else None

    @functools.cached_property
    def rivals(self) -> Array:
        """The positions of the frame's rows, as ``(other labels, group)``."""
        index = self.frame.index
        codes = getattr(index, "codes", [np.arange(len(index))])
        others = [own for dim, own in zip(index.names, codes, strict=True) if dim != self.by]
        order = np.lexsort([np.arange(len(index)), *reversed(others)])
        return order.reshape(-1, self.result.sizes.get(self.by, 1))


def group_dim(result: xr.Dataset) -> str | None:
    """Name the factor whose levels are a result's groups."""
    by: str | None = record(result, "by") or default_by(result, result.sizes, must_be_clear=False)
    return by


def result_of(data: Log, *, with_spread: bool = False) -> xr.Dataset:
    """Return what a table shows: a result, one variable, or for a log how its runs ended."""
    if isinstance(data, xr.DataArray):
        name = str(
            data.name or source_name(data) or unused_name("value", [*data.dims, *data.coords])
        )
        data = as_dataset(data.rename(name))
        if not with_spread:
            return data
    if kind_of(data):
        return as_dataset(data).compute()
    log = as_dataset(data)
    if len(names := outcome_variables(log)) != 1:
        raise ValueError(
            f"A table shows one number per run, and this log has {listing(names)}. Choose one, as "
            'in log[["NAME"]], or take a measure such as diversity() or hypervolume() first.'
        )
    return outcomes(log, names[0], with_spread=with_spread).compute()


def tabulated(result: xr.Dataset, *, is_variable: bool = False) -> Tabulated:
    """Choose the layout by the result's family."""
    if is_variable or "logged_births" not in result.coords:  # else the caption tells of the gaps
        require_one_interval(result)
    if is_variable and len(result) == 1:
        found = Tabulated(_grid(result, str(*result)), result, None)
    else:
        found = _of_dataset(result)
    found.frame.attrs["caption"] = _caption(found)
    return found


def _of_dataset(result: xr.Dataset) -> Tabulated:
    kind = kind_of(result)
    assert kind is not None
    family = kind.family
    result = without_points(result, family)
    if family == "tuning":
        names = [name for name, values in result.items() if values.dims == ("trial",)]
        return Tabulated(_tidy(result[names], ["trial"]), result, family)
    if not is_test(result):
        frame = _tidy(result, outer_dims(result, ()))
        if "ancestor" in result.dims and "born" in frame:  # shorter ancestries are padded
            frame = frame[frame["born"].notna()]
        if family == "front" and "ideal" in frame:  # objectives that a problem lacks
            frame = frame[frame["ideal"].notna() | (frame["points"] == 0)]
        return Tabulated(frame, result, family)
    require_one_method(result)
    idle = [name for name in _MARKS if name in result and not result[name].any()]
    result = result.drop_vars(idle)
    if family in SQUARE:
        return Tabulated(_pairs(with_dims(result, "a", "b"), family), result, family)
    if family == "profile":
        return Tabulated(_profile(result), result[["share", *result.drop_vars("share")]], None)
    if family == "rates" and "significant" in result.data_vars:
        result = result.assign(more_often_than=_beaten_rivals(result))
    unlisted = [] if family == "plain" else [*_UNLISTED, *_UNLISTED_BY_FAMILY.get(family, ())]
    data = result.drop_vars([name for name in unlisted if name in result.data_vars])
    own = list(kind.dims) if family == "terms" else group_dims(result)
    own = [*kind.dims, *own] if family == "robustness" else own
    own = [*own, "level"] if family == "surfaces" else own
    own = [dim for dim in own if dim in data.dims or dim in data.coords]
    inner = {*own} & {*data.dims}
    shared = [name for name, values in data.items() if inner and not inner & {*values.dims}]
    data = with_dims(data[[*(name for name in data if name not in shared), *shared]], *own)
    dims = [*outer_dims(data, own), *own]
    data = _with_feasibility(data, result) if family in ("control", "medians") else data
    if family != "robustness":  # its records are those of the stated analysis, and of no variation
        data = _with_run_records(data, result, dims)
    frame = _tidy(data, dims)
    return Tabulated(frame, result, family, shared, own)


def _profile(result: xr.Dataset) -> pd.DataFrame:
    """Lay out a profile with its points down and its groups across."""
    by, along = record(result, "by"), record(result, "along")
    shares = with_dims(at_landmarks(result), by).transpose(..., along, by)
    return _grid(shares, "share", across=by)


def _beaten_rivals(result: xr.Dataset) -> xr.DataArray:
    """Name for each group the rivals that it is significantly ahead of."""
    by, ahead = record(result, "by"), lead(with_dims(result, "a", "b")).transpose(..., "a", "b") > 0
    rivals = np.array([format_label(label) for label in ahead["b"].values])
    names = [", ".join(rivals[row]) for row in ahead.values.reshape(-1, len(rivals))]
    rows, groups = ahead["a"].values.tolist(), np.ravel(result[by].values).tolist()
    # A last entry stands for the groups that a selection has taken out of the pairs.
    listed = np.insert(np.reshape(np.array(names, object), ahead.shape[:-1]), len(rows), "n/a", -1)
    places = [rows.index(label) if label in rows else -1 for label in groups]
    own = xr.DataArray(listed[..., places], dims=(*ahead.dims[:-2], by))
    return own if by in result.dims else own.squeeze(by)


def _with_feasibility(data: xr.Dataset, result: xr.Dataset) -> xr.Dataset:
    """Say how many runs are feasible, where some are not, since those have no value."""
    infeasible, violation = (record_array(result, x) for x in ("infeasible", "median_violation"))
    if infeasible is None or "n" not in data or not infeasible.any():
        return data
    runs = data["n"].variable
    data = data.assign(feasible_rate=1 - infeasible.variable / runs.where(runs > 0))
    if violation is None:  # an indicator of fronts has none
        return data
    data = data.drop_vars(str(violation.name), errors="ignore")
    return data.assign(median_violation=violation.variable)


def _with_run_records(data: xr.Dataset, result: xr.Dataset, dims: list[Hashable]) -> xr.Dataset:
    """Give each row its budget where that differs between rows, and its runs that stopped short."""
    budgets, short = (record_array(result, name) for name in ("at_evaluations", "short_runs"))
    by_budget = record(result, "when") == "budget" and record(result, "at_evaluations") is None
    if budgets is not None and by_budget and set(budgets.dims) <= set(dims):
        data = data.assign(evaluations=budgets.variable)
    if short is not None and short.any():
        counts = total_runs(short, [*dims, *group_dims(result)])
        if "a" in data.dims and (by := record(result, "by")) in counts.dims:
            labels = result[by].values.tolist()
            a, b = (
                [labels.index(x) if x in labels else None for x in data[s].values] for s in "ab"
            )
            if None not in a + b:
                counts = counts.isel({by: xr.Variable("a", a)}) + counts.isel(
                    {by: xr.Variable("b", b)}
                )
        if set(counts.dims) <= set(data.dims):
            data = data.assign(stopped_short=counts)
    return data


def _tidy(data: xr.Dataset, dims: Sequence[Hashable]) -> pd.DataFrame:
    """One row for each combination of labels. A lone run, or a lone group of all, is no column."""
    idle = [
        dim
        for dim in dims
        if data.sizes[dim] == 1 and (dim == "run" or is_all_runs(dim, data[dim]))
    ]
    data, dims = data.squeeze(idle, drop=True), [dim for dim in dims if dim not in idle]
    sizes = {dim: data.sizes[dim] for dim in dims}
    columns = {name: data.variables[name].set_dims(sizes).values.ravel() for name in data}
    if not dims:
        return pd.DataFrame(columns)
    codes = np.unravel_index(np.arange(math.prod(sizes.values())), tuple(sizes.values()))
    return pd.DataFrame(columns, _index(data, dict(zip(dims, codes, strict=True))))


def _index(data: xr.Dataset, codes: dict[Hashable, Any]) -> Any:
    """Label rows by their positions along dimensions. Unchecked, None stays a label."""
    levels: list[Any] = [data.get_index(dim).rename(dim) for dim in codes]
    if len(levels) == 1:
        return levels[0].take(*codes.values())
    return pd.MultiIndex(levels, list(codes.values()), names=list(codes), verify_integrity=False)


def _grid(data: xr.Dataset, name: str, across: str | None = None) -> pd.DataFrame:
    """Lay one variable out with its groups as columns."""
    values = data[name]
    frame = _tidy(data, values.dims)
    dims = list(frame.index.names)
    choices = ("b", default_by(data, values.sizes, must_be_clear=False), *factors(values))
    across = next((dim for dim in (across, *choices) if dim and dim in dims), None)
    if len(dims) < 2 or across is None or values.sizes[across] > 20:
        return frame
    rows = [dim for dim in values.dims if dim != across]
    index = _tidy(data.isel({across: 0}), rows).index
    columns = _index(data, {across: np.arange(values.sizes[across])})
    return pd.DataFrame(
        values.transpose(*rows, across).values.reshape(len(index), -1), index, columns
    )


def _pairs(result: xr.Dataset, family: Family) -> pd.DataFrame:
    pairs, dims = tested_pairs(result), slice_dims(result)
    square = [name for name, values in result.items() if {"a", "b"} <= {*values.dims}]
    data = result[[name for name in square if name not in _UNLISTED]]
    if family == "curve" and (along := record(result, "along")) in data.dims:
        data = _stretches(data, along)
    elif family == "curve":
        data = data.drop_vars(["lead_from", "lasts_from"], errors="ignore")
    if "significant" in data.data_vars:
        with contextlib.suppress(KeyError):  # a choice of variables that no longer says who leads
            data[unused_name("verdict", dims)] = pair_marks(result)
    data, pair = _with_run_records(data, result, dims), unused_name("pair", result.variables)
    frame = _tidy(along_pairs(data, pairs, pair), [*dims, pair])
    index = frame.index if frame.index.nlevels > 1 else pd.MultiIndex.from_arrays([frame.index])
    *outer, chosen = (np.asarray(codes) for codes in index.codes)  # type: ignore[attr-defined]
    rows, columns = np.array(pairs)[chosen].T
    positions = dict(zip(index.names, outer, strict=False)) | {"a": rows, "b": columns}
    return frame.set_axis(_index(data, positions))


def _stretches(data: xr.Dataset, along: str) -> xr.Dataset:
    """Reduce a result over time to when each of a pair leads."""
    ahead, behind = (data["significant"] & side for side in (data["a12"] > 0.5, data["a12"] < 0.5))
    tested, moments = data["pvalue_adjusted"].notnull(), data[along].astype(float)
    columns = {"pvalue_adjusted": data["pvalue_adjusted"].fillna(2).min(along)}
    for side, marks in (("a", ahead), ("b", behind)):
        lapse = moments.where(tested & ~marks, -np.inf).max(along)
        columns[f"{side}_leads_from"] = moments.where(marks, np.inf).min(along)
        columns[f"{side}_lasts_from"] = moments.where(marks & (moments > lapse), np.inf).min(along)
    return xr.Dataset(columns).where(tested.any(along))


def _caption(found: Tabulated) -> str:
    result, kind = found.result, kind_of(found.result)
    if kind is not None and is_test(result):
        return method_line(result)
    if found.family == "summary":
        words = f"Summary of {record(result, 'subject')} over the {plural(record(result, 'over'))}"
    else:
        words = kind.title if kind and found.family else role_of(result, str(*result)).words()
        words = words[0].upper() + words[1:]
    if definition := record(result, "definition"):
        words += f", {definition}"
    for dim in MOMENTS:
        if dim in result.coords and dim not in result.dims and not result[dim].isnull():
            words += f", {level_name(dim, result[dim].item())}"
    senses = [sense_words(values.attrs.get("sense")) for values in result.values()]
    sense = next(filter(None, senses), "")
    words = f"{words} ({sense})." if sense else f"{words}."
    births = unlogged_births(result) if found.family == "lineage" else ""
    return " ".join(filter(None, [words, births, reference_words(result)]))
