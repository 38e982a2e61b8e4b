"""Samples as plain arrays, and the way back from a test's arrays to a labelled result."""

import contextlib
import functools
import itertools
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array, map_blocks
from evostats.log.clock import GOES_ON, READ_AT, RECORD_COST
from evostats.log.labels import as_index, label_array, position_of
from evostats.log.names import COORDINATES, listing
from evostats.log.roles import Role
from evostats.measures.rows import Dims, coordinates
from evostats.results.kinds import Kind, calls_for
from evostats.results.records import as_result, taken_name
from evostats.samples.groups import Regrouping

if TYPE_CHECKING:
    from evostats.samples.doubts import Doubt

# Coordinates that describe runs, and say nothing of a result.
_OF_RUNS = (
    *(*COORDINATES, "logged", "final_evaluations", "least_violation"),
    *(READ_AT, RECORD_COST, GOES_ON),
)


@dataclass(frozen=True)
class Samples:
    """What a test compares.

    Attributes
    ----------
    values : ndarray
        Laid out as ``(*slices, group, member)``, NaN where there is none.
    slices : tuple of str
        Each is a test of its own, except that a test over problems consumes the last.
    by : tuple of str
        What is compared. Several factors share the one axis of groups.
    records : mapping
        How the values were read, which the result will record.
    epsilon : float
        The rounding error of the logged values.
    spent, reach : ndarray or None
        What each group's dearest run had cost, and up to what cost its runs can be read.
    violations : ndarray or None
        By how much each value's point breaks the constraints.
    strata : ndarray or None
        A number for each value's instance, seed or run. Unless ``always_paired``, a test uses
        them only where they matter.
    copies : ndarray or None
        Marks the groups whose runs are copies of one curve.
    untied : ndarray or None
        The values before those were tied that a rival's few digits cannot tell from its own.
    doubts : tuple
        Runs whose values may be unfair to their group, which a verdict must withstand.
    """

    values: Array
    slices: Dims
    by: Dims
    members: Dims
    sizes: Mapping[str, int]
    coords: xr.Dataset
    kind: Kind
    role: Role
    records: Mapping[str, Any]
    regrouping: Regrouping
    epsilon: float
    spent: Array | None = None
    reach: Array | None = None
    violations: Array | None = None
    strata: Array | None = None
    untied: Array | None = None
    always_paired: bool = False
    copies: Array | None = None
    doubts: "tuple[Doubt, ...]" = ()

    @functools.cached_property
    def n(self) -> Array:
        """The number of values in each group."""
        return map_blocks(_counts, [self.values], [1])[0]

    @property
    def alpha(self) -> float:
        """The significance level."""
        return float(self.records["significance_level"])

    @property
    def sign(self) -> float | None:
        """The factor that turns values into losses, where there is a sense."""
        return {"min": 1.0, "max": -1.0}.get(self.records["sense"])

    @property
    def is_repeated(self) -> bool:
        """Whether the groups are generations of the same runs."""
        return self.by == ("generation",) and self.records["unit"] == "run"

    def require_sign(self) -> float:
        """Return `sign`, or say how to state the sense."""
        return self.sign or self.role.sign(self.kind.name)

    @property
    def group(self) -> str:
        """The one factor that is compared."""
        if len(self.by) > 1:
            others = [calls_for(family, over_problems=False) for family in ("control", "terms")]
            raise ValueError(
                f"{self.kind.name} compares one factor. For several, use {' or '.join(others)}, "
                f"or make them one: log.stack(variant={list(self.by)})."
            )
        return self.by[0]

    def labels(self, dim: str) -> Array:
        """Return the labels along a dimension."""
        if dim in self.coords.variables:
            return self.coords.variables[dim].values
        return np.arange(self.sizes[dim])

    def group_names(self) -> list[str]:
        """Name the groups for a message."""
        names = ([f"{dim}={listing([label])}" for label in self.labels(dim)] for dim in self.by)
        return [", ".join(cell).removeprefix("algorithm=") for cell in itertools.product(*names)]

    def slice_name(self, index: tuple[Any, ...]) -> str:
        """Name a slice for a message."""
        at = [
            f"{d}={listing([self.labels(d)[i]])}" for d, i in zip(self.slices, index, strict=True)
        ]
        return " at " + ", ".join(at) if at else ""

    def position(self, control: Any) -> int:
        """Find a group by its label."""
        labels = self.labels(self.group)
        # None asks for the default, so the label None is named by its text.
        for label in (
            (control, None) if isinstance(control, str) and control == "None" else (control,)
        ):
            with contextlib.suppress(ValueError):
                return position_of(label, labels)
        choices = ["None" if label is None else label for label in labels]
        raise ValueError(f"control={control!r} is no {self.group}. Choose from {listing(choices)}.")

    def like_values(self, variable: xr.Variable) -> Array:
        """Lay out another variable of the same runs as ``values`` is."""
        return self.lay_out(self.regrouping(variable.compute()))

    def lay_out(self, regrouped: xr.Variable) -> Array:
        """Lay out a variable whose runs are regrouped already."""
        return _laid_out(regrouped, self.slices, self.by, self.members, self.sizes)

    def per_group(self, array: Array) -> xr.Variable:
        """Label an array with one entry for each slice and group."""
        dims = (*self.slices, *self.by)
        return xr.Variable(dims, array.reshape([self.sizes[dim] for dim in dims]))

    def recording(self, **records: Any) -> "Samples":
        """Add to what the result will record."""
        return replace(self, records={**self.records, **records})

    def ranked(self) -> Array:
        """Return values whose order counts: of infeasible points, the smaller violation wins."""
        if self.violations is None:
            return self.values
        shape = (-1, *self.values.shape[-2:])
        infeasible = (self.violations > 0) & np.isinf(self.values)
        ranks, by_violation = (
            kernels.ranks.midranks(array.reshape(shape))[0].reshape(self.values.shape)
            for array in (self.values, np.where(infeasible, self.violations, 0))
        )
        # Infeasible points share the last rank, so a fraction of a rank orders them.
        fraction = np.where(infeasible, by_violation / (2 * shape[1] * shape[2] + 1), 0)
        keys: Array = ranks + self.require_sign() * fraction
        return keys

    def with_last_slice(self, dim: str) -> "Samples":
        """Move one of the slices behind the others."""
        axis, last = self.slices.index(dim), len(self.slices) - 1

        def moved(array: Any) -> Any:
            return None if array is None else np.moveaxis(array, axis, last)

        return replace(
            self,
            slices=(*(other for other in self.slices if other != dim), dim),
            values=moved(self.values),
            spent=moved(self.spent),
            reach=moved(self.reach),
            violations=moved(self.violations),
            strata=moved(self.strata),
            copies=moved(self.copies),
            doubts=tuple(replace(d, runs=moved(d.runs), best=moved(d.best)) for d in self.doubts),
        )

    def as_one_factor(self) -> "Samples":
        """Make the combinations of several factors the levels of one, labelled with tuples."""
        if len(self.by) == 1:
            return self
        name = self.records["by"]
        labels = label_array(itertools.product(*(self.labels(dim).tolist() for dim in self.by)))
        records = {
            key: value.stack({name: self.by}) if set(self.by) <= set(_dims(value)) else value
            for key, value in self.records.items()
        }
        coords = self.coords.drop_dims(self.by, errors="ignore").assign_coords(
            {name: as_index(labels)}
        )
        sizes = {**self.sizes, name: len(labels)}
        return replace(self, by=(name,), sizes=sizes, coords=coords, records=records)

    def _in_one_text(self, texts: xr.Variable) -> str:
        """Join a text for each problem, where the result no longer has the problems."""
        places = itertools.product(*(self.labels(str(dim)).tolist() for dim in texts.dims))
        each = zip(places, texts.values.flat, strict=True)
        return "; ".join(f"for {', '.join(map(str, at))}, {text}" for at, text in each if text)

    def result(
        self,
        variables: Mapping[str, tuple[Dims, Array]],
        *,
        consumed: int = 0,
        coords: Mapping[str, Any] = {},
        **records: Any,
    ) -> xr.Dataset:
        """Label arrays that have the slices, less the last ``consumed``, and then these dims."""
        slices = self.slices[: len(self.slices) - consumed]
        for dim in {dim for dims, _ in variables.values() for dim in dims} & set(slices):
            raise taken_name(dim)
        data = {
            name: xr.Variable(slices + dims, array) for name, (dims, array) in variables.items()
        }
        if "in_split" in self.records and "left_out" in data:  # other levels' problems are not
            data["left_out"] = data["left_out"] & self.records["in_split"]
        used = {dim for variable in data.values() for dim in variable.dims}
        if not used.issuperset(_dims(self.records.get("references"))):
            records["references"] = self._in_one_text(self.records["references"])
        if "a" in used:
            coords = {
                **coords,
                **{side: (side, as_index(self.labels(self.group))) for side in "ab"},
            }
        factors = [dim for dim in slices if self.sizes[dim] > 1]
        records = {**self.records, **records} | ({"slices": json.dumps(factors)} if factors else {})
        records = {name: value for name, value in records.items() if used.issuperset(_dims(value))}
        return as_result(coordinates(self.coords, list(used)), data, coords, records)


def _counts(rows: Array) -> Array:
    missing = np.isnan(rows)
    return (
        np.asarray((~missing).sum(axis=1)) if missing.any() else np.full(len(rows), rows.shape[1])
    )


def _dims(value: Any) -> tuple[Any, ...]:
    return value.dims if isinstance(value, xr.Variable) else ()


def _laid_out(
    variable: xr.Variable, slices: Dims, by: Dims, members: Dims, sizes: Mapping[str, int]
) -> Array:
    extra = [dim for dim in variable.dims if dim not in sizes]
    variable = variable.squeeze(extra) if extra else variable
    order, own = (*slices, *by, *members), variable.sizes
    array = variable.values.transpose([variable.dims.index(dim) for dim in order if dim in own])
    if array.ndim < len(order):
        array = array.reshape([own.get(dim, 1) for dim in order])
        array = np.broadcast_to(array, [own.get(dim, sizes[dim]) for dim in order])
    return array.reshape(*array.shape[: len(slices)], math.prod(sizes[dim] for dim in by), -1)


def arrange(
    log: xr.Dataset,
    scores: xr.Variable,
    regrouping: Regrouping,
    by: Dims,
    over: str | None,
    kind: Kind,
    role: Role,
    records: Mapping[str, Any],
) -> Samples:
    """Sort the dimensions of the scores into slices, groups and members."""
    values = regrouping(scores)
    sizes = {str(dim): size for dim, size in values.sizes.items()}
    # Where individuals stand for their generation, each run is a test of its own.
    apart = by == ("generation",) and "individual" in sizes
    members = tuple(
        dim
        for dim in ("run", "individual")
        if dim in sizes and dim != over and not (apart and dim == "run" and sizes[dim] > 1)
    )
    slices = tuple(dim for dim in sizes if dim not in (*by, *members, over))
    slices += (over,) if over else ()
    labelled = [dim for dim in (*slices, *by) if dim != "run" or not regrouping.labels]
    kept = coordinates(log, labelled)
    unwanted = [name for name in _OF_RUNS if name in kept.variables and name not in kept.dims]
    kept = kept.drop_vars(unwanted) if unwanted else kept
    kept = kept.assign_coords(regrouping.labels) if regrouping.labels else kept
    array = _laid_out(values, slices, by, members, sizes)
    logged = log.variables[role.name].dtype
    epsilon = float(np.finfo(logged if logged.kind == "f" else float).eps)
    return Samples(
        array, slices, by, members, sizes, kept, kind, role, records, regrouping, epsilon
    )
