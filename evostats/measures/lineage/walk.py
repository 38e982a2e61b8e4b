"""Calling a function on each run's pedigree, and labelling what it returns."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.alive import alive
from evostats.log.layout import PlacedRun, layout_of
from evostats.log.lineage import has_lineage, lineage_of, without_lineage
from evostats.log.names import Log, as_dataset, require_generations
from evostats.log.roles import Role, fitness_name
from evostats.measures.lineage.pedigree import Pedigree, PedigreeError, pedigree_of
from evostats.measures.rows import Dims, labelled, labelled_set, over_rows, spanning
from evostats.measures.scores import chosen_values
from evostats.ragged.building import stays_padded
from evostats.results.kinds import Kind

_T = TypeVar("_T")
_WITHIN_RUN = ("generation", "individual")
# Below this share of the evaluations, the log holds only the offspring that were selected.
ALL_BIRTHS = 0.9


@dataclass(frozen=True)
class PerRun(Generic[_T]):
    """What a function returned for each run that has a pedigree, by the run's place."""

    sizes: Mapping[Hashable, int]
    found: Mapping[tuple[int, ...], _T]
    # Where each run's generations are in the log, and how many the log has.
    positions: Mapping[tuple[int, ...], Array]
    length: int

    def numbers(self, part: Callable[[_T], Any]) -> xr.Variable:
        """Gather one number of each run."""
        values = np.full(tuple(self.sizes.values()), np.nan)
        for place, own in self.found.items():
            values[place] = part(own)
        return xr.Variable(tuple(self.sizes), values)

    def arrays(self, part: Callable[[_T], Array], **sizes: int) -> xr.Variable:
        """Gather an array of each run, padded to these sizes; along generations where they are."""
        shape = (*self.sizes.values(), *sizes.values())
        runs = []
        for place in np.ndindex(*self.sizes.values()):
            array = part(self.found[place]) if place in self.found else None
            rows = self.positions.get(place) if "generation" in sizes else None
            runs.append(PlacedRun(place, array, rows))
        layout = layout_of("", runs, shape)
        is_padded = not self.sizes or stays_padded(layout.rectangle_bytes, layout.data_bytes)
        return xr.Variable((*self.sizes, *sizes), layout.padded() if is_padded else layout.ragged())

    def curves(self, part: Callable[[_T], Array], **sizes: int) -> xr.Variable:
        """Gather an array of each run whose first axis is its generations."""
        return self.arrays(part, generation=self.length, **sizes)


@dataclass(frozen=True)
class Study:
    """A log with a lineage, and the trait that a call is about."""

    log: xr.Dataset
    purpose: str
    inputs: Mapping[str, tuple[xr.Variable, Dims]]
    role: Role | None

    def each_run(self, function: Callable[[Pedigree], _T]) -> PerRun[_T]:
        """Check each run's pedigree, and call a function on it. One run at a time is loaded."""
        sizes = {
            dim: size
            for variable, core in self.inputs.values()
            for dim, size in variable.sizes.items()
            if dim not in core
        }
        shape, labels = tuple(sizes.values()), self.log["generation"].values.astype(float)
        numbers = xr.Variable(tuple(sizes), np.arange(math.prod(shape)).reshape(shape))
        found, positions = {}, {}

        def on_runs(*arrays: Array) -> Array:
            for *boxes, number in zip(*arrays, strict=True):
                place = tuple(map(int, np.unravel_index(number, shape)))
                named = dict(zip(self.inputs, boxes, strict=True)) | {"generation": labels}
                try:
                    pedigree = pedigree_of(named)
                except PedigreeError as error:
                    raise ValueError(f"In {self._run_name(sizes, place)}, {error}") from None
                if pedigree is not None:
                    found[place], positions[place] = function(pedigree), pedigree.positions
            return np.zeros(len(arrays[0]))

        (done,) = over_rows(on_runs, [*self.inputs.values(), (numbers, ())])
        done.compute(scheduler="threads")  # which share the results with this process
        if not found:
            raise ValueError(f"{self.purpose} needs ids, but no run of this log has any.")
        return PerRun(sizes, dict(sorted(found.items())), positions, len(labels))

    def _run_name(self, dims: Mapping[Hashable, int], place: Sequence[int]) -> str:
        labels = (self.log[dim].values.tolist()[i] for dim, i in zip(dims, place, strict=True))
        return ", ".join(f"{d} {x!r}" for d, x in zip(dims, labels, strict=True)) or "this run"

    def sign(self) -> float:
        """Return the factor that turns the trait into losses."""
        assert self.role is not None
        return self.role.sign(self.purpose)

    def result(
        self,
        kind: Kind,
        variables: Mapping[str, xr.Variable],
        records: Mapping[str, Any] = {},
        **coords: Any,
    ) -> xr.Dataset:
        """Label a result of several variables."""
        records = {"measure": kind.name, **records}
        if self.role is not None:
            records |= {"subject": self.role.words(""), "trait_sense": self.role.sense or ""}
        return labelled_set(without_lineage(self.log), variables, records, **coords)

    def single(self, values: xr.Variable, name: str) -> xr.DataArray:
        """Label a result of one variable."""
        return labelled(without_lineage(self.log), values, name, {"lineage": name})

    def require_known(self, values: xr.Variable, need: str) -> None:
        """Refuse a log for none of whose runs there is an answer."""
        if not values.notnull().any():
            raise ValueError(
                f"{self.purpose} needs {need}, and no run of this log has that. A parent that was "
                "not logged is unknown. If you selected generations or individuals, call it on "
                "the whole log, and select from the result."
            )


def study_of(
    log: Log, purpose: str, *, trait: bool = False, var: str | None = None, operators: bool = False
) -> Study:
    """Find the lineage of a log, and its trait and operators where a call needs them."""
    dataset = as_dataset(log)
    lineage = lineage_of(dataset, purpose)
    require_generations(dataset, purpose)
    if not lineage.ids.size:
        raise ValueError(f"{purpose} got an empty log: {dict(lineage.ids.sizes)}.")
    variables = {"ids": lineage.ids, "parents": lineage.parents, "alive": _members(dataset)}
    role = None
    if trait:
        values = chosen_values(dataset, var, purpose)
        role, variables["values"] = values.role, values.whole()
        within = {*lineage.ids.dims} & {*_WITHIN_RUN}
        if "gene" in role.dims or not within <= {*role.dims}:
            raise ValueError(
                f"{purpose} needs one {role.name!r} for each individual, but it has the dimensions "
                f"{role.dims}. Choose another variable with var=."
            )
    if operators and lineage.operators is not None:
        variables["operators"] = lineage.operators
    sizes = {dim: dataset.sizes.get(dim, 1) for dim in _WITHIN_RUN}
    inputs: dict[str, tuple[xr.Variable, Dims]] = {
        name: (spanning(variable, sizes), (*_WITHIN_RUN, "parent")[: 3 if name == "parents" else 2])
        for name, variable in variables.items()
    }
    clock = dataset.variables.get("evaluations")
    if clock is not None and "generation" in clock.dims and "individual" not in clock.dims:
        inputs["evaluations"] = (clock, ("generation",))
    return Study(dataset, purpose, inputs, role)


def checked(log: xr.Dataset, source: str) -> xr.Dataset:
    """Refuse a freshly read log whose pedigree cannot be true."""
    if has_lineage(log):
        try:
            study_of(log, "A lineage").each_run(len)
        except ValueError as error:
            raise ValueError(f"{source}: {error}") from None
    return log


def _members(log: xr.Dataset) -> xr.Variable:
    """Mark who exists. In a log of nothing but its lineage, that is whoever has an id."""
    ids = log.variables["individual_id"]
    if "alive" in log or fitness_name(log):
        return alive(log)
    has_id: xr.Variable = ids.notnull() & (ids != "") if ids.dtype.kind in "UOT" else ids >= 0
    return has_id
