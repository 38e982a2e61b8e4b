"""An entry for NiaPy's ``callbacks``."""

from typing import Any

import numpy as np

from evostats.io.recording.adapters.adapter import Adapter, guarded
from evostats.io.recording.writer import Writer


class Callback(Adapter):
    """Records the first population, and the one after each iteration."""

    def __init__(self, writer: Writer, negated: bool, task: Any) -> None:
        super().__init__(writer, negated, None)
        self._task = task
        if task is not None:
            self._check(["min" if task.optimization_type.value > 0 else "max"])

    def set_algorithm(self, algorithm: Any) -> None:
        """Keep no hold on the algorithm."""

    def before_run(self) -> None:
        """Refuse to add a second run to this one."""
        if self._writer.generation >= 0:
            raise ValueError("This callback has recorded its run. Begin the next with rec.run().")

    def after_run(self) -> None:
        """Mark the run as finished."""
        self.finish()

    def before_iteration(self, population: Any, fitness: Any, x: Any, best: Any, **_: Any) -> None:
        """Record generation 0."""
        if self._writer.generation < 0:
            self.after_iteration(population, fitness, x, best)

    @guarded
    def after_iteration(self, population: Any, fitness: Any, x: Any, best: Any, **_: Any) -> None:
        """Record the population, whose fitness NiaPy has negated if it maximises."""
        sign = 1 if self._senses[0] == "min" else -1
        losses = np.array(fitness, float, ndmin=1)
        points = np.array([getattr(member, "x", member) for member in population])
        points = points.reshape(-1, np.size(getattr(x, "x", x)))
        evaluations = None if self._task is None else self._task.evals
        evaluated = np.ones(len(losses), bool)
        if self._task is None or self._task.stopping_condition():
            evaluated = losses != np.inf  # what NiaPy returns once the budget is spent
        if evaluated.any():
            genome = points[evaluated] if len(points) == len(losses) else None
            self.record(sign * losses[evaluated], genome, evaluations=evaluations)
        if self._is_unrecorded(sign * best) or not evaluated.any():
            point = getattr(x, "x", x)
            self.record(
                [sign * best], [point], evaluations=evaluations, same_generation=any(evaluated)
            )
