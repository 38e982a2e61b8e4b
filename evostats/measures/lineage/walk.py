"""Calling a function on each run's pedigree, and labelling what it returns."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.alive import alive, without_dropped
from evostats.log.layout import PlacedRun, layout_of
from evostats.log.lineage import has_lineage, lineage_of, without_lineage
from evostats.log.marks import MEASURED
from evostats.log.names import Log, as_dataset, require_generations
from evostats.log.roles import Role, fitness_name
from evostats.measures.intervals import INTERVAL
from evostats.measures.lineage.pedigree import Pedigree, PedigreeError, pedigree_of
from evostats.measures.rows import Dims, labelled, labelled_set, over_rows, spanning
from evostats.measures.scores import chosen_values
from evostats.ragged.building import stays_padded
from evostats.results.kinds import Kind

_T = TypeVar("_T")
_WITHIN_RUN = ("generation", "individual")
# Below this share of the births, the log holds only the offspring that were selected.
ALL_BIRTHS = 0.9


class Extent(NamedTuple):
    """Where a run's generations are in the log, their numbers of members, and what it spent."""

    positions: Array
    sizes: Array
    evaluations: float
    # The usual number of generations from one record to the next.
    interval: float


def _extent_of(pedigree: Pedigree) -> Extent:
    sizes = pedigree.totals(pedigree.members)
    spent = np.fmax.reduce(pedigree.evaluations())
    interval = np.median(np.diff(pedigree.generations)) if pedigree.is_thinned else 1.0
    return Extent(pedigree.positions, sizes, spent, float(interval))


def _population_numbers(extent: Extent) -> Array:
    return np.where(extent.sizes > 0, np.cumsum(extent.sizes > 0) - 1, np.nan)


@dataclass(frozen=True)
class PerRun(Generic[_T]):
    """What a function returned for each run that has a pedigree, by the run's place."""

    sizes: Mapping[Hashable, int]
    found: Mapping[tuple[int, ...], _T]
    extents: Mapping[tuple[int, ...], Extent]
    # How many generations the log has.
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
            is_curve = array is not None and "generation" in sizes
            rows = self.extents[place].positions if is_curve else None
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

    def each_run(
        self, function: Callable[[Pedigree], _T], *, whole_lines: bool = False
    ) -> PerRun[_T]:
        """Check each run's pedigree, and call a function on it. One run at a time is loaded.

        A function that follows ``whole_lines`` of descent gets no thinned run.
        """
        sizes = {
            dim: size
            for variable, core in self.inputs.values()
            for dim, size in variable.sizes.items()
            if dim not in core
        }
        shape, labels = tuple(sizes.values()), self.log["generation"].values.astype(float)
        numbers = xr.Variable(tuple(sizes), np.arange(math.prod(shape)).reshape(shape))
        found, extents, role = {}, {}, self.role
        sign = role.sign("") if role and role.is_fitness and role.sense else np.nan
        shared = {"generation": labels, "fitness_sign": np.array(sign)}

        def on_runs(*arrays: Array) -> Array:
            for *boxes, number in zip(*arrays, strict=True):
                place = tuple(map(int, np.unravel_index(number, shape)))
                named = dict(zip(self.inputs, boxes, strict=True)) | shared
                try:
                    pedigree = pedigree_of(named)
                except PedigreeError as error:
                    raise ValueError(f"In {self._run_name(sizes, place)}, {error}") from None
                if pedigree is None:
                    continue
                if whole_lines and pedigree.is_thinned:
                    raise self._thinned(self._run_name(sizes, place), pedigree)
                found[place], extents[place] = function(pedigree), _extent_of(pedigree)
            return np.zeros(len(arrays[0]))

        (done,) = over_rows(on_runs, [*self.inputs.values(), (numbers, ())])
        done.compute(scheduler="threads")  # which share the results with this process
        if not found:
            raise ValueError(f"{self.purpose} needs ids, but no run of this log has any.")
        return PerRun(sizes, dict(sorted(found.items())), extents, len(labels))

    def _thinned(self, run: str, pedigree: Pedigree) -> ValueError:
        message = (
            f"{self.purpose} follows lines of descent through every generation, but {run} has only "
            f"one in {np.median(np.diff(pedigree.generations)):g}. If you selected generations, "
            "call it on the whole log, and select from the result. Runs that were recorded so "
            "cannot tell: leave them out with .sel, or record every generation."
        )
        if pedigree.knows_all_parents:
            message += (
                " If the labels are times and no generation is missing, number them: "
                'log.assign_coords(generation=range(log.sizes["generation"])).'
            )
        return ValueError(message)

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
        runs: PerRun[Any],
        variables: Mapping[str, xr.Variable],
        records: Mapping[str, Any] = {},
        **coords: Any,
    ) -> xr.Dataset:
        """Label a result of several variables."""
        records = {"measure": kind.name, **records}
        if self.role is not None:
            records |= {"subject": self.role.words(""), "trait_sense": self.role.sense or ""}
        coords |= self._extent_coords(runs, [*variables.values()])
        lacks_births = "logged_births" in coords and (coords["logged_births"] < ALL_BIRTHS).any()
        for name, variable in variables.items():
            variable.attrs |= {"among": "of the logged births only"} if lacks_births else {}
            variable.attrs |= {"lineage": name, MEASURED: name}
        return labelled_set(without_lineage(self.log), variables, records, **coords)

    def single(
        self, runs: PerRun[Any], values: xr.Variable, name: str, **attrs: Any
    ) -> xr.DataArray:
        """Label a result of one variable."""
        coords = self._extent_coords(runs, [values])
        return labelled(
            without_lineage(self.log), values, name, {"lineage": name, **attrs}, **coords
        )

    def _extent_coords(
        self, runs: PerRun[Any], variables: Sequence[xr.Variable]
    ) -> dict[str, xr.Variable]:
        """Number the populations of curves, and give values of whole runs what those cost."""
        extents = PerRun(runs.sizes, runs.extents, runs.extents, runs.length)
        are_curves = ["generation" in variable.dims for variable in variables]
        coords = {INTERVAL: extents.numbers(lambda own: own.interval)}
        if any(are_curves):
            coords["population_number"] = extents.curves(_population_numbers)
        if all(are_curves):
            return coords
        coords["logged"] = extents.numbers(lambda own: own.sizes.sum())
        if "evaluations" in self.inputs:
            # Beside curves, the name is taken by their clock. Tests read the other name only where
            # a budget is given, if only as unknown.
            name = "final_evaluations" if any(are_curves) else "evaluations"
            coords[name] = extents.numbers(lambda own: own.evaluations)
            if any(are_curves) and "max_evaluations" not in self.log.variables:
                coords["max_evaluations"] = xr.Variable((), np.nan)
        return coords

    def require_descent(self, values: xr.Variable, need: str) -> None:
        """Refuse curves that are known only in the first generation, which needs no parents."""
        is_longer = values.sizes["generation"] > 1
        self.require_known(values.isel(generation=slice(1, None)) if is_longer else values, need)

    def require_known(self, values: xr.Variable, need: str) -> None:
        """Refuse a log for none of whose runs there is an answer."""
        if not values.notnull().any():
            raise ValueError(
                f"{self.purpose} needs {need}, and no run of this log has that. A parent that was "
                "not logged is unknown. If you selected generations or individuals, call it on "
                "the whole log, and select from the result."
            )


def study_of(
    log: Log,
    purpose: str,
    *,
    trait: bool = False,
    var: str | None = None,
    operators: bool = False,
    dropped: bool = True,
) -> Study:
    """Find the lineage of a log, and its trait and operators where a call needs them.

    A call about the populations does without the offspring that were ``dropped`` at birth.
    """
    dataset = as_dataset(log) if dropped else without_dropped(as_dataset(log))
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
    if "dropped" in dataset.variables and "individual" in dataset["dropped"].dims:
        variables["dropped"] = dataset.variables["dropped"]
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
