"""A ``stats`` for DEAP's algorithms."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from evostats.io.recording.adapters.adapter import Adapter, guarded
from evostats.io.recording.adapters.deap_lineage import Births
from evostats.io.recording.errors import SetupError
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

    _births: Births | None = None
    _cases = False
    _extras: Mapping[str, Callable[[Any], Any]] = {}

    def __init__(
        self,
        writer: Writer,
        negated: bool,
        stats: Any,
        toolbox: Any,
        lineage: bool | Sequence[str],
        cases: bool,
        extras: Mapping[str, Callable[[Any], Any]],
    ) -> None:
        super().__init__(writer, negated, None)
        self._cases, self._extras = cases, dict(extras)
        if hasattr(stats, "map"):
            raise ValueError("Pass the toolbox by name: run.deap(stats, toolbox=toolbox).")
        if lineage and toolbox is None:
            raise ValueError("lineage= needs the toolbox: run.deap(toolbox=toolbox, lineage=True).")
        if lineage:
            self._births = Births(toolbox, None if lineage is True else list(lineage))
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
        if self._births is not None:
            # Without the failures, operators would seem better and selection weaker than they are.
            dropped = self._births.dropped(offspring, members)
            marks = [False] * len(members) + [True] * len(dropped)
            descent = self._births.descent(members + dropped)._asdict()
            self._members(members + dropped, evaluations, dropped=marks, **descent)
            return
        self._members(members, evaluations)
        # Selection may have dropped the best offspring, which a hall of fame would hold.
        valid = (member for member in offspring if member.fitness.valid)
        best = max(valid, key=lambda member: self._summed_up(member.fitness.wvalues), default=None)
        if best is not None and self._is_unrecorded(self._summed_up(best.fitness.values)[0]):
            self._members([best], evaluations, same_generation=True)

    def _summed_up(self, values: Sequence[float]) -> Any:
        return (sum(values) / len(values),) if self._cases else values

    def _members(self, members: list[Any], evaluations: int | None, **extras: Any) -> None:
        senses = ["max" if weight > 0 else "min" for weight in members[0].fitness.weights]
        fitness = [member.fitness.values or [np.nan] * len(senses) for member in members]
        if self._cases:
            if len(set(senses)) > 1:
                raise SetupError("With cases=True, the weights of all cases must have one sign.")
            extras["errors"], senses = fitness, senses[:1]
            fitness = list(map(self._summed_up, fitness))
        elif len(senses) > len(self._senses) == 1:
            raise SetupError(
                f"The optimiser has {len(senses)} objective(s) and the Recorder 1. Give one sense "
                f"for each: Recorder(sense={senses[:5]}); or for lexicase selection, cases=True."
            )
        self._check(senses)
        first: Any = next((member for member in members if len(member)), ())
        # Trees and sets have no loci, so only their size is kept.
        linear = hasattr(first, "__getitem__") and not isinstance(first, dict) and len(first) > 0
        has_genes = linear and np.isscalar(np.array(first[0], np.object_).flat[0])
        extras |= {} if has_genes else {"size": list(map(len, members))}
        extras |= {name: list(map(function, members)) for name, function in self._extras.items()}
        self.record(fitness, members if has_genes else None, evaluations=evaluations, **extras)
