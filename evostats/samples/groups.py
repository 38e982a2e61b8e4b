"""Which groups a test compares, and turning labels along ``run`` into dimensions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.labels import as_index, label_array
from evostats.log.names import RESERVED, listing
from evostats.log.roles import USUAL_GROUPS, default_by, name_of_all_runs, run_labels
from evostats.measures.rows import spanning
from evostats.measures.values import Values

_SLOT = "slot of a run"


def choose_groups(
    log: xr.Dataset,
    values: Values,
    by: str | Sequence[str] | None,
    over: str | None,
    *,
    compared: bool,
    timed: bool,
    of_one: bool,
) -> tuple[str, ...]:
    """Check ``by``, or find its default.

    Without a factor, the groups are the generations. Where nothing is ``compared``, they are so
    only for one population that is not ``timed``, and otherwise all runs are one group. A single
    named algorithm is taken for a log that was not joined, unless the test is also ``of_one``.
    """
    sizes = values.variable.sizes
    allowed = [str(dim) for dim in sizes if dim not in ("run", "individual", over, *RESERVED)]
    allowed += [name for name in run_labels(log) if name not in (values.name, "last_generation")]
    if by is not None:
        names = (by,) if isinstance(by, str) else tuple(by)
        for name in names:
            if name not in allowed or name == over:
                raise ValueError(f"by={name!r} cannot be compared. Choose from {listing(allowed)}.")
        return names
    if (factor := default_by(log, sizes, over, must_be_clear=compared)) is not None:
        return (factor,)
    several_runs = sizes.get("run", 1) > 1
    if not compared:
        one_population = {"generation", "individual"} <= {*sizes} and not several_runs
        return ("generation",) if one_population and not timed else (name_of_all_runs(log, sizes),)
    named = [name for name in USUAL_GROUPS if name in sizes]
    if "generation" not in sizes or (
        named and several_runs and "individual" in sizes and not of_one
    ):
        others = [name for name in allowed if name not in (*named, "finished")]
        remedy = f", or pass by= one of {listing(others)}" if others else ""
        raise ValueError(
            "There is only one group, so nothing to compare. Join logs with "
            f"evostats.combine{remedy}."
        )
    return ("generation",)


@dataclass(frozen=True)
class Regrouping:
    """Where each run goes when its labels become dimensions; -1 marks an empty slot."""

    labels: dict[str, Array] = field(default_factory=dict)
    slots: xr.Variable | None = None

    def __call__(self, values: xr.Variable) -> xr.Variable:
        """Rearrange a variable, NaN in the empty slots."""
        if self.slots is None or "run" not in values.dims:
            return values
        cells = {d: size for d, size in self.slots.sizes.items() if d not in (*self.labels, "run")}
        slots = xr.Variable([*self.slots.dims[:-1], _SLOT], self.slots.values)
        taken = spanning(values, cells).isel(run=slots).where(slots >= 0)
        return xr.Variable(["run" if d == _SLOT else d for d in taken.dims], taken.data)


def regrouping_of(log: xr.Dataset, names: Sequence[str | None]) -> Regrouping:
    """Plan for the named labels, and for those that must never be pooled, to become dimensions."""
    wanted = [name for name in run_labels(log) if name in (*names, *USUAL_GROUPS, "problem")]
    if not wanted:
        return Regrouping()
    sizes: dict[Any, int] = {}
    for name in wanted:
        sizes |= log.variables[name].sizes
    sizes["run"] = sizes.pop("run")
    labels, joint = {}, np.zeros(math.prod(sizes.values()), int)
    for name in wanted:
        column = spanning(log.variables[name], sizes).transpose(*sizes).values.ravel()
        codes, labels[name] = label_codes(column)
        joint = np.where((codes < 0) | (joint < 0), -1, joint * len(labels[name]) + codes)
    shape = [len(values) for values in labels.values()]
    position = np.flatnonzero(joint >= 0)
    cell = position // sizes["run"] * math.prod(shape) + joint[position]
    slot = pd.Series(cell).groupby(cell).cumcount().to_numpy()
    outer = {dim: size for dim, size in sizes.items() if dim != "run"}
    slots = np.full((math.prod(outer.values()) * math.prod(shape), slot.max(initial=0) + 1), -1)
    slots[cell, slot] = position % sizes["run"]
    dims = [*outer, *labels, "run"]
    return Regrouping(labels, xr.Variable(dims, slots.reshape(*outer.values(), *shape, -1)))


def label_codes(column: Array) -> tuple[Array, Array]:
    """Number the labels of a column. Padding, which is NaN or empty text, gets -1."""
    if column.dtype.kind not in "UO":
        codes, labels = pd.factorize(column, sort=column.dtype.kind in "iuf")
        return codes, np.asarray(labels)
    cells = column.tolist()
    distinct = [x for x in dict.fromkeys(cells) if x != "" and (x is None or not pd.isna(x))]
    positions = {label: i for i, label in enumerate(distinct)}
    return np.array([positions.get(cell, -1) for cell in cells]), as_index(label_array(distinct))


def has_one_run(values: Values, regrouping: Regrouping) -> bool:
    """Tell whether no group has more than one run with data."""
    if values.variable.sizes.get("run", 1) == 1:
        return True
    # The first generation settles nearly every log, which spares reading the rest.
    for part in (values.at(slice(1)), values):
        known = part.whole().notnull()
        ran = known.any([dim for dim in ("generation", "individual") if dim in known.dims])
        if (regrouping(ran.compute().astype(float)).sum("run") > 1).any():
            return False
    return True
