"""What a result's indicator was measured against, in words."""

import numpy as np
import xarray as xr

from evostats.log.names import Log, named_dataset
from evostats.measures.fronts.problems import stated_references
from evostats.present.slices import MOMENTS, group_dims, is_all_runs
from evostats.present.wording import series, slice_name
from evostats.results.kinds import is_test
from evostats.results.records import record, record_array

_MOST_STATED, _MOST_CASES = 60, 8


def reference_words(data: Log) -> str:
    """State the references of a test's result, or of a measure; "" where it has none."""
    stated = record_array(data, "references")
    if stated is None and not is_test(data):
        data = named_dataset(data)
        found = (stated_references(data, values.attrs) for values in data.values())
        stated = next((each for each in found if each is not None), None)
    if stated is None:
        return ""
    places: dict[str, list[str]] = {}
    labels = {dim: stated[dim].values.tolist() for dim in stated.dims}
    for index in np.ndindex(stated.shape):
        at = {dim: labels[dim][i] for dim, i in zip(stated.dims, index, strict=True)}
        if isinstance(text := stated.values[index], str) and text:
            places.setdefault(str(text), []).append(slice_name(at))
    if len(places) < 2:
        return "".join(f"Reference: {text}." for text in places)
    parts = [f"for {series(names, _MOST_STATED)}, {text}" for text, names in places.items()]
    if len(parts) > _MOST_STATED:
        parts[_MOST_STATED:] = [f"and {len(parts) - _MOST_STATED:,} more"]
    return f"References: {'; '.join(parts)}."


def all_zero_words(result: xr.Dataset) -> str:
    """Name the groups whose runs all have a hypervolume, or a coverage, of 0."""
    marks = record_array(result, "all_zero")
    if marks is None:
        return ""
    marks = (marks == 1).all([dim for dim in marks.dims if dim in MOMENTS])
    if not marks.any():
        return ""
    return (
        f"The {record(result, 'variable')} is 0 in all runs, for lack of a feasible point within "
        f"the reference: {marked_cases(marks, result)}."
    )


def marked_cases(marks: xr.DataArray, result: xr.Dataset) -> str:
    """Name each of a result's groups that has a mark, and the problems on which it has one."""
    groups = [dim for dim in group_dims(result) if dim in marks.coords]
    named = [dim for dim in groups if not is_all_runs(dim, result[dim])]
    places: dict[str, list[str]] = {}
    for index in np.argwhere(marks.values):
        own = marks[tuple(index)]
        name = slice_name({dim: own[dim].item() for dim in named})
        at = {dim: own[dim].item() for dim in marks.dims if dim not in groups}
        places.setdefault(name or "the runs", []).append(slice_name(at))
    cases = [name + (f" on {series(own)}" if any(own) else "") for name, own in places.items()]
    if len(cases) > _MOST_CASES:
        cases[_MOST_CASES:] = [f"and {len(cases) - _MOST_CASES:,} more"]
    return "; ".join(cases)
