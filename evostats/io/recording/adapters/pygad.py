"""PyGAD's ``on_fitness`` and ``on_generation``."""

from typing import Any

from evostats.io.recording.adapters.adapter import Adapter, guarded


class Hooks(Adapter):
    """Records the first population, and the one after each generation."""

    _counted = 0

    @guarded
    def on_fitness(self, ga: Any, fitness: Any) -> None:
        """Record generation 0, which no other hook sees."""
        if not isinstance(ga.on_stop, _OnStop):
            ga.on_stop = _OnStop(self, ga.on_stop)
        if self._writer.generation < 0:
            self.on_generation(ga)
        elif getattr(ga, "num_fitness_evaluations", self._counted) != self._counted:
            self._counted = 0  # a second ga.run() counts from zero

    @guarded
    def on_generation(self, ga: Any) -> None:
        """Record the population."""
        total = None
        if hasattr(ga, "num_fitness_evaluations"):
            total = (self._writer.evaluations or 0) + ga.num_fitness_evaluations - self._counted
            self._counted = ga.num_fitness_evaluations
        self.record(ga.last_generation_fitness, ga.population, evaluations=total)


class _OnStop:
    """Sees the end of ``ga.run()``, and leaves the keyword ``on_stop`` to the user."""

    def __init__(self, hooks: Hooks, own: Any) -> None:
        self._hooks, self._own = hooks, own

    def __call__(self, ga: Any, fitness: Any) -> None:
        self._hooks.finish()
        if self._own is not None:
            self._own(ga, fitness)
