"""A numeric variable of a log, with its padding hidden."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.alive import alive, stated_alive, within_runs, without_dropped
from evostats.log.roles import Role, fitness_name, optimum_when_asked, role_of, unstated_optimum
from evostats.measures.rows import floats, over_rows, spanning
from evostats.ragged.array import is_ragged


@dataclass(frozen=True)
class Values:
    """A variable and the mask of where it exists, applied block by block to spare a copy."""

    role: Role
    variable: xr.Variable
    mask: xr.Variable | None

    @property
    def name(self) -> str:
        """The variable's name in the log."""
        return self.role.name

    def reduce(
        self,
        function: Callable[[Array], Any],
        dim: str,
        outputs: Sequence[Mapping[str, int]] = ({},),
    ) -> list[xr.Variable]:
        """Apply a function to rows along a dimension, in which padding is NaN."""
        inputs = [(self.variable, (dim,))]
        if self.mask is not None:
            inputs.append((spanning(self.mask, {dim: self.variable.sizes[dim]}), (dim,)))
        return over_rows(functools.partial(_hiding_padding, function), inputs, outputs)

    @functools.cached_property
    def bests(self) -> xr.Variable:
        """The best of each population, found once for all who share these values."""
        function = functools.partial(kernels.curves.best, sign=self.sign("Finding the best"))
        return self.reduce(function, "individual")[0]

    def whole(self) -> xr.Variable:
        """Return all values, NaN where padded."""
        values = self.variable
        values = values if values.dtype.kind == "f" else values.astype(float)
        return values if self.mask is None else values.where(self.mask)

    def at(self, generations: slice) -> "Values":
        """Keep some generations."""
        index = {"generation": generations}
        mask = self.mask if self.mask is None else self.mask.isel(index, missing_dims="ignore")
        return replace(self, variable=self.variable.isel(index, missing_dims="ignore"), mask=mask)

    def of_members(self, log: xr.Dataset) -> "Values":
        """Mask the offspring that were dropped at birth, and so never joined a population."""
        members = without_dropped(log)
        if members is log or "individual" not in self.variable.dims:
            return self
        return replace(self, mask=alive(members))

    def sign(self, purpose: str) -> float:
        """Return the factor that turns these values into losses."""
        return self.role.sign(purpose)

    def with_variable(self, variable: xr.Variable) -> "Values":
        """Put other numbers in the same role, such as each population's best."""
        return Values(self.role, variable, None)


def _hiding_padding(
    function: Callable[[Array], Any], rows: Array, mask: Array | None = None
) -> Any:
    rows = floats(rows)
    if mask is not None and not (mask | np.isnan(rows)).all():
        rows = np.where(mask, rows, np.nan)
    rows.flags.writeable = False
    return function(rows)


def values_of(log: xr.Dataset, name: str, purpose: str, *, objectives: bool = False) -> Values:
    """Find a numeric variable. One with several objectives is refused unless asked for."""
    role = role_of(log, name, purpose)
    name, variable = role.name, log.variables[role.name]
    if variable.dtype == object and role.is_truth:  # booleans after where()
        variable = variable.astype(float)
    if variable.dtype.kind not in "biuf":
        raise ValueError(f"{purpose} needs numbers, but {name!r} holds {variable.dtype} values.")
    if variable.size == 0:
        raise ValueError(f"{purpose} got an empty log: {dict(variable.sizes)}.")
    if "objective" in variable.dims and not objectives:
        raise ValueError(
            f"{purpose} needs a single objective, but {name!r} has several. Reduce them with "
            "hypervolume(reference) or igd_plus(front), or choose one with .isel(objective=0)."
        )
    fitness = fitness_name(log)
    beside_fitness = fitness not in (None, name) and "individual" in variable.dims
    mask = alive(log) if beside_fitness else stated_alive(log)
    if name == fitness and (violation := violation_of(log, role)) is not None:
        variable = _worst_where(violation > 0, _objectives(log, role), _signs(log, role))
    elif role.attrs.get("constrained") and (role.is_fitness or role.sense) and not role.is_truth:
        raise ValueError(
            f"Some points behind {name!r} are infeasible, and only the whole log's 'violation' "
            "tells which. Call the method on the whole log, or on log.evo.best(). If these values "
            "allow for the constraints, or are to ignore them, say so: "
            f"log[{name!r}].assign_attrs(constrained=0)."
        )
    may_be_filled = role.quantity == "derived" or role.sense is None or variable.dtype == bool
    if may_be_filled and (mask is None or "individual" not in mask.dims):
        within = _within_runs(log, role)
        if within is not None:
            mask = within if mask is None else mask & within
    if mask is not None:
        coarser = [
            d for d in ("generation", "individual") if d in mask.dims and d not in variable.dims
        ]
        mask = mask.any(coarser) if coarser else mask
    return Values(role, variable, mask)


def _within_runs(log: xr.Dataset, role: Role) -> xr.Variable | None:
    """Mark the generations up to each run's end, where a reduction may have filled the padding."""
    last, generation = (log.variables.get(name) for name in ("last_generation", "generation"))
    if last is None or generation is None or generation.dtype.kind not in "iuf":
        return None
    # Values that still have their NaN, or were carried past the end on purpose, need no mask.
    checked = role.lost_optimum and role.quantity != "derived" and log[role.name].dtype != bool
    if checked or not {*last.dims, *generation.dims} <= {*role.dims}:
        return None
    within = within_runs(log, is_ragged(log.variables[role.name]))
    return None if within.all() else within


def violation_of(log: xr.Dataset, role: Role) -> xr.Variable | None:
    """Return by how much the points of a fitness break the constraints, where that was logged."""
    violation = log.variables.get("violation")
    if violation is None or not role.is_fitness or violation.dtype.kind not in "biuf":
        return None
    is_factor = "violation" in log.coords and "run" not in violation.dims
    return None if is_factor or not set(violation.dims) <= set(role.dims) else violation


def require_feasible_means(log: xr.Dataset, role: Role) -> None:
    """Refuse a mean over individuals of which some are infeasible: it would be infinite."""
    violation = violation_of(log, role)
    if violation is not None and "individual" in role.dims and (violation > 0).any():
        raise ValueError(
            "Infeasible individuals rank last, so a population with one has no mean. Take the "
            'feasible ones, log.where(log.violation <= 0), or a test\'s score="median"; or ignore '
            f"the constraints: log[{role.name!r}].assign_attrs(constrained=0)."
        )


def _objectives(log: xr.Dataset, role: Role) -> xr.Variable:
    """Undo an adapter's infinity, since a tolerance may have made its point feasible since."""
    fitness, kept = log.variables[role.name], log.variables.get("unconstrained_fitness")
    if kept is None or "optimum" in role.attrs or set(kept.dims) != set(fitness.dims):
        return fitness
    restored: xr.Variable = fitness.where(~np.isinf(fitness) | kept.isnull(), kept)
    return restored


def _signs(log: xr.Dataset, role: Role) -> xr.Variable:
    if "objective" in role.dims and "objective_sense" in log.coords:
        return xr.Variable("objective", np.where(log["objective_sense"].values == "min", 1.0, -1.0))
    return xr.Variable((), role.sign("Ranking infeasible points last"))


def _worst_where(infeasible: xr.Variable, fitness: xr.Variable, signs: xr.Variable) -> xr.Variable:
    """Let every feasible point beat every infeasible one, whatever their objectives."""
    if "objective" in fitness.dims:  # NaN stands for an objective that the problem lacks
        infeasible = infeasible & fitness.notnull()
    worst: xr.Variable = fitness.where(~infeasible, signs * np.inf)
    return worst.transpose(*fitness.dims)


def missing_optimum(role: Role, problem: str) -> ValueError:
    """Word the error for a lacking optimum. That of changed numbers need not be 0."""
    if not role.lost_optimum:
        return unstated_optimum(problem)
    return ValueError(
        f"{problem} Its numbers have changed, so use the log as it was; or call with_sense, and "
        "then state the best value on the new scale with assign_coords(optimum=...)."
    )


def errors_of(
    log: xr.Dataset, role: Role, values: xr.Variable, purpose: str, slack: float = 0
) -> xr.Variable:
    """Return each value's error. An unstated optimum is 0, unless one beats it by ``slack``."""
    optimum = optimum_when_asked(log, role)
    problem = f"{purpose} measures from the optimum of {role.name!r}, which the log does not state"
    if role.lost_optimum and "optimum" in log.variables:
        raise missing_optimum(role, f"{problem}.")
    refusal = missing_optimum(role, f"{problem}; it is not 0, since some values are better.")
    errors: xr.Variable = xr.apply_ufunc(
        functools.partial(_errors, role.sign(purpose), str(refusal), slack),
        values,
        xr.Variable((), np.nan) if optimum is None else optimum,
        dask="parallelized",
        output_dtypes=[float],
        keep_attrs=False,
    )
    return errors


def optimum_varies_by_run(role: Role) -> bool:
    """Tell whether runs that stand side by side have different optima, as instances do."""
    if role.optimum is None or role.sense is None or "run" not in role.optimum.dims:
        return False
    optimum = role.optimum.compute()
    return bool((optimum.fillna(np.inf).min("run") < optimum.fillna(-np.inf).max("run")).any())


def as_errors(role: Role, values: xr.Variable) -> xr.Variable:
    """Measure each run's values from its own optimum. Problems without any keep their values."""
    assert role.optimum is not None
    optimum = role.optimum.compute()
    ran = values.notnull().any([dim for dim in values.dims if dim not in optimum.dims]).compute()
    lacking = optimum.isnull() & ran
    if (lacking & (optimum.notnull().any("run") | (role.sense == "max"))).any():
        raise ValueError(
            "Runs with an 'optimum' of their own are compared by their errors, but some runs have "
            'none. State it for all, or call drop_vars("optimum") to compare the values as logged.'
        )
    errors: xr.Variable = role.sign("An error") * (values - optimum.fillna(0.0))
    return errors


def _errors(sign: float, refusal: str, slack: float, values: Array, optimum: Array) -> Array:
    unknown = np.isnan(optimum)
    errors: Array = sign * (values - np.where(unknown, 0.0, optimum))
    if unknown.any() and (unknown & (errors < -slack)).any():
        raise ValueError(refusal)
    return errors
