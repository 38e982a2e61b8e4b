"""The ``callback`` of SciPy's optimisers."""

from typing import Any

from evostats.io.recording.adapters.adapter import Adapter


class Callback(Adapter):
    """Records each generation of differential evolution, or each step of a local search."""

    # SciPy passes the whole result only to a parameter of this very name.
    def __call__(self, intermediate_result: Any) -> None:
        """Record an intermediate result."""
        result = intermediate_result
        if not hasattr(result, "fun"):
            raise ValueError(
                "This SciPy method does not show its callback the objective's value. "
                "Call run.record from the objective instead."
            )
        if "population" in result:
            self.record(result.population_energies, result.population, evaluations=result.nfev)
        else:
            self._point(result, same_generation=False)

    def finish(self, result: Any = None) -> None:
        """Add the final result to the last generation, with the evaluations that polished it."""
        if result is not None and (
            self._is_unrecorded(result.fun) or result.nfev != self._writer.evaluations
        ):
            self._point(result, same_generation="population" in result)
        super().finish()

    def _point(self, result: Any, same_generation: bool) -> None:
        evaluations = result.get("nfev")
        self.record(
            [result.fun], [result.x], evaluations=evaluations, same_generation=same_generation
        )
