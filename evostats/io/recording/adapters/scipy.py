"""The ``callback`` of SciPy's optimisers."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from evostats.io.recording.adapters.adapter import Adapter, guarded
from evostats.io.recording.writer import Mark, Writer

# SciPy's constrained methods accept a violation of about this size.
_TOLERANCE = np.sqrt(np.finfo(float).eps)


class _Step(NamedTuple):
    """An iterate of a local search."""

    value: float
    point: Any
    evaluations: float | None
    violation: float | None


class Callback(Adapter):
    """Records each generation of differential evolution, or each step of a local search."""

    def __init__(self, writer: Writer, negated: bool) -> None:
        super().__init__(writer, negated, "min")
        self._begin_search()

    def _begin_search(self) -> None:
        """Count on from the run's cost so far, since SciPy counts each search from zero."""
        self._start: Mark | None = None
        self._steps: list[_Step] = []
        self._nfev = 0
        self._counts_points = self._cost_known = False

    def _total(self, spent: float | None) -> float | None:
        """Add a search's evaluations to those of the searches before it."""
        self._start = self._start or self._writer.mark()
        earlier = self._start.evaluations if self._start.generation >= 0 else 0
        self._cost_known = spent is not None and earlier is not None
        return None if spent is None or earlier is None else earlier + spent

    # SciPy passes the whole result only to a parameter of this very name.
    @guarded
    def __call__(self, intermediate_result: Any) -> None:
        """Record an intermediate result."""
        result = intermediate_result
        if not hasattr(result, "fun"):
            warnings.warn(
                "This SciPy method does not show its callback the objective's value, so only "
                "finish(result) records anything. Use run.wrap(objective) instead.",
                stacklevel=1,
            )
        elif "population" in result:
            if result.nit == 1:
                self._begin_search()
            total = self._total(self._points_evaluated(result))
            self.record(result.population_energies, result.population, evaluations=total)
            self._nfev = result.nfev
        else:
            total = self._total(result.get("nfev"))
            self._steps.append(_Step(result.fun, np.array(result.x), total, _violation(result)))
            self._record_step(self._steps[-1])

    def _points_evaluated(self, result: Any) -> int | None:
        """Return the cost of differential evolution. With ``vectorized``, ``nfev`` counts calls."""
        # A vectorised generation makes one call, or two while every value is infinite.
        self._counts_points |= result.nfev > 2 * result.nit + 1
        if self._counts_points:
            return int(result.nfev)
        # Under constraints a call has only the feasible points, and SciPy does not say how many.
        return None if "constr" in result else int(result.nfev) * len(result.population)

    def _record_step(self, step: _Step, **extras: Any) -> None:
        violation = None if step.violation is None else [step.violation]
        self.record(
            [step.value], [step.point], evaluations=step.evaluations, violation=violation, **extras
        )

    @guarded
    def finish(self, result: Any = None) -> None:
        """Add the final result, with the evaluations that polished it, and end the run."""
        if result is not None:
            if "population" in result and self._start is not None:
                self._add_polish(result)
            else:
                self._add_result(result)
        self._begin_search()
        super().finish()

    def _add_polish(self, result: Any) -> None:
        polish = result.nfev - self._nfev
        if polish or self._is_unrecorded(result.fun):
            total = (self._writer.evaluations or 0) + polish if self._cost_known else None
            self.record([result.fun], [result.x], evaluations=total, same_generation=True)

    def _add_result(self, result: Any) -> None:
        violation = _violation(result)
        if not violation and any(step.value < result.fun for step in self._steps):
            self._reject_steps_below(result.fun)
        nfev = result.get("nfev")
        # With a cost at the end alone, every earlier step would seem to have taken that long.
        if "population" in result or any(step.evaluations is None for step in self._steps):
            self._record_step(_Step(result.fun, result.x, None, violation), nfev=nfev)
        else:
            self._record_step(_Step(result.fun, result.x, self._total(nfev), violation))

    def _reject_steps_below(self, result: float) -> None:
        """Record the steps again. SciPy passed over those that beat its result as infeasible."""
        if self._start is None or self._writer.mark().records > self._start.records + len(
            self._steps
        ):
            return  # other records lie among them
        self._writer.rewind(self._start)
        for step in self._steps:
            if step.value < result and not step.violation:
                own = -step.value if self._negated else step.value
                rejected = step._replace(value=np.inf, violation=None)
                self._record_step(rejected, unconstrained_fitness=[own])
            else:
                self._record_step(step)


def _violation(result: Any) -> float | None:
    """Return the violation of the constraints, for the methods that show it."""
    violation = result.get("maxcv", result.get("constr_violation"))
    if violation is None:
        return None
    return 0.0 if result.get("success") or violation <= _TOLERANCE else float(violation)
