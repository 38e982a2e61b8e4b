"""pymoo's ``callback``."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from evostats.io.recording.adapters.adapter import Adapter, by_name, guarded


class Callback(Adapter):
    """Records the population after each generation."""

    # The evaluations that the algorithm's evaluator has counted, and those that it has not.
    _counted, _uncounted = 0, 0.0

    @guarded
    def __call__(self, algorithm: Any) -> None:
        """Record the algorithm's present state."""
        total = self._total(algorithm)
        # PSO's pop holds the personal bests.
        swarm = getattr(algorithm, "particles", None)
        population = algorithm.pop if swarm is None else swarm
        self._members(algorithm, population, total, same_generation=False)
        best = algorithm.opt[0]
        if self._is_unrecorded(best.F[0]) and best.feas:
            self._members(algorithm, [best], total, same_generation=True)
        if len(best.F) > 1 and algorithm.archive is not None:
            # Such an algorithm, as MOPSO-CD, may return a front that its population does not hold.
            held = {member.F.tobytes() for member in population}
            if others := [member for member in algorithm.opt if member.F.tobytes() not in held]:
                self._members(algorithm, others, total, same_generation=True)
        if algorithm.termination.has_terminated():
            self.finish()

    def _total(self, algorithm: Any) -> float | None:
        """Return the run's cost. With ask and tell, pymoo's evaluator may not have seen it."""
        if algorithm.n_iter == 1:
            self._counted, self._uncounted = 0, self._writer.evaluations or 0
        count: int = algorithm.evaluator.n_eval
        if count == self._counted:
            if hasattr(algorithm, "generator"):  # it asks many times between two callbacks
                return None
            self._uncounted += 0 if algorithm.off is None else len(algorithm.off)
        self._counted = count
        return self._uncounted + count

    def _members(
        self, algorithm: Any, members: Any, total: float | None, same_generation: bool
    ) -> None:
        # Population.get costs several times as much as these loops.
        members = list(members)
        genome: Any = [member.X for member in members]
        extras: dict[str, Any] = {}
        violation = None
        if isinstance(genome[0], Mapping):
            genome, extras = by_name(genome)
        elif not _is_plain(genome[0]):
            genome = None
        if algorithm.problem.has_constraints():
            violation = [0.0 if member.feas else member.CV[0] for member in members]
        self.record(
            [member.F for member in members],
            genome,
            evaluations=total,
            violation=violation,
            same_generation=same_generation,
            **extras,
        )


def _is_plain(genes: Any) -> bool:
    """Tell whether genes are numbers or text, rather than objects of the user's own."""
    genes = np.asarray(genes)
    return bool(genes.ndim > 0 and (genes.dtype != object or np.isscalar(genes.flat[0])))
