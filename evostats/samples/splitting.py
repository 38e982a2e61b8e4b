"""A label of the problems, such as their dimension, as a factor: each level gets its own test."""

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from evostats.log.labels import as_index
from evostats.log.names import listing
from evostats.samples.functions import dimensions_of, labels_problems
from evostats.samples.groups import label_codes
from evostats.samples.layout import Samples


def split_by(samples: Samples, log: xr.Dataset, name: str | None) -> Samples:
    """Add a slice before the problems, each level of which has only its own of them."""
    if name is None or name in samples.slices[:-1]:
        return samples
    labels = log.variables[name] if labels_problems(log, name) else None
    if name == "dimension" and name not in log.coords and "problem" in log.dims:
        labels = dimensions_of(log)
    if labels is None or samples.slices[-1] != "problem":
        choices = [key for key in log.coords if labels_problems(log, str(key))]
        raise ValueError(
            f"split={name!r} is no label of the problems, which have {listing(choices) or 'none'}. "
            f'Add it with log.assign_coords({name}=("problem", [...])).'
        )
    codes, levels = label_codes(labels.values)
    if (codes < 0).any():
        raise ValueError(f"{listing(samples.labels('problem')[codes < 0])} have no {name!r}.")
    inside, axis = codes == np.arange(len(levels))[:, None], len(samples.slices) - 1

    def apart(array: Any, fill: Any) -> Any:
        if array is None:
            return None
        own = inside.reshape(*inside.shape, *[1] * (array.ndim - axis - 1))
        return np.where(own, np.expand_dims(array, axis), fill)

    doubts = [
        replace(doubt, runs=apart(doubt.runs, False), best=apart(doubt.best, np.nan))
        for doubt in samples.doubts
    ]
    in_split = xr.Variable((name, "problem"), inside)
    records = {key: _of_own_problems(value, in_split) for key, value in samples.records.items()}
    coords = samples.coords.drop_vars(name, errors="ignore")
    return replace(
        samples,
        values=apart(samples.values, np.nan),
        slices=(*samples.slices[:-1], name, "problem"),
        sizes={**samples.sizes, name: len(levels)},
        coords=coords.assign_coords({name: as_index(levels)}),
        spent=apart(samples.spent, np.nan),
        reach=apart(samples.reach, np.nan),
        violations=apart(samples.violations, 0),
        copies=apart(samples.copies, False),
        doubts=tuple(doubts),
        records=records | {"in_split": in_split},
    )


def _of_own_problems(record: Any, in_split: xr.Variable) -> Any:
    """Let each level's record, such as a count of cut runs, cover only its own problems."""
    if not isinstance(record, xr.Variable) or "problem" not in record.dims:
        return record
    if record.dtype.kind == "f":
        return record.where(in_split)
    return record * in_split if record.dtype.kind in "biu" else record
