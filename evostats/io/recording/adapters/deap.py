"""A ``stats`` for DEAP's algorithms."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from evostats.io.recording.adapters.adapter import Adapter, guarded
from evostats.io.recording.writer import Writer


class _CountingMap:
    """Stands for a toolbox's ``map``. It counts in the parent, so any pool of workers will do."""

    def __init__(self, toolbox: Any) -> None:
        self._toolbox, self._map = toolbox, toolbox.map
        self.count = 0
        self.latest: Sequence[Any] = ()

    def __call__(
        self, function: Callable[..., Any], members: Any, *more: Any, **kwargs: Any
    ) -> Any:
        if function is getattr(self._toolbox, "evaluate", None):
            members = self.latest = list(members)
            self.count += len(members)
        return self._map(function, members, *more, **kwargs)


class Stats(Adapter):
    """Records each population that it is asked to compile statistics of."""

    def __init__(self, writer: Writer, negated: bool, stats: Any, toolbox: Any) -> None:
        super().__init__(writer, negated, None)
        if hasattr(stats, "map"):
            raise ValueError("Pass the toolbox by name: run.deap(stats, toolbox=toolbox).")
        self._stats, self._counter, self._before = stats, None, 0
        if toolbox is not None:
            if not isinstance(toolbox.map, _CountingMap):
                toolbox.map = _CountingMap(toolbox)
            self._counter, self._before = toolbox.map, toolbox.map.count

    @property
    def fields(self) -> list[str]:
        """The columns that the logbook gets."""
        return [] if self._stats is None else list(self._stats.fields)

    def compile(self, population: Sequence[Any], evaluations: int | None = None) -> dict[str, Any]:
        """Record a population, and return the wrapped statistics of it.

        A loop that does not evaluate through ``toolbox.map`` can give the `evaluations` so far.
        """
        self._generation(population, evaluations)
        return {} if self._stats is None else dict(self._stats.compile(population))

    @guarded
    def _generation(self, population: Sequence[Any], evaluations: int | None) -> None:
        offspring: Sequence[Any] = ()
        if self._counter is not None:
            offspring, self._counter.latest = self._counter.latest, ()
            evaluations = evaluations or self._counter.count - self._before or None
        members = list(population)
        self._members(members, evaluations, same_generation=False)
        # Selection may have dropped the best offspring, which a hall of fame would hold.
        valid = (member for member in offspring if member.fitness.valid)
        best = max(valid, key=lambda member: member.fitness.wvalues, default=None)
        if best is not None and self._is_unrecorded(best.fitness.values[0]):
            self._members([best], evaluations, same_generation=True)

    def _members(self, members: list[Any], evaluations: int | None, same_generation: bool) -> None:
        senses = ["max" if weight > 0 else "min" for weight in members[0].fitness.weights]
        self._check(senses)
        fitness = [member.fitness.values or [np.nan] * len(senses) for member in members]
        first: Any = next((member for member in members if len(member)), ())
        # Trees and sets have no loci, so only their size is kept.
        linear = hasattr(first, "__getitem__") and not isinstance(first, dict) and len(first) > 0
        has_genes = linear and np.isscalar(np.array(first[0], np.object_).flat[0])
        extras: dict[str, Any] = {} if has_genes else {"size": list(map(len, members))}
        genome = members if has_genes else None
        self.record(
            fitness, genome, evaluations=evaluations, same_generation=same_generation, **extras
        )
