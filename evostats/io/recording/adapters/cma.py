"""pycma's ``callback``."""

from typing import Any

from evostats.io.recording.adapters.adapter import Adapter, guarded


class Callback(Adapter):
    """Records the sampled population after each ``tell``. Restarts continue the run."""

    # The evaluations of earlier strategies that the present one does not count.
    _earlier = 0.0
    _sigma: float | None = None
    _constrained = False

    @guarded
    def __call__(self, strategy: Any) -> None:
        """Record the strategy's latest population."""
        values, spent = strategy.fit.fit, self._writer.evaluations or 0
        if strategy.countiter == 1 and self._earlier + strategy.countevals - len(values) < spent:
            self._earlier = spent
        self._sigma, self._constrained = strategy.sigma, hasattr(strategy, "augmented_lagrangian")
        if self._constrained:  # the population's values are then those of a shifting Lagrangian
            best = strategy.best_feasible
            self._points([best.f], None if best.x is None else [best.x], strategy.countevals)
        else:
            # pop_sorted holds genotypes, which bounds and transformations map to what was
            # evaluated. With CMA_elitist an earlier point stands before them.
            points = list(map(strategy.to_phenotype, strategy.pop_sorted[-len(values) :]))
            self._points(values, points, strategy.countevals)
            if self._is_unrecorded(strategy.best.f):  # the initial point
                best = strategy.best
                self._points([best.f], [best.x], strategy.countevals, same_generation=True)
        strategy.best.update = _FinalMean(self, strategy.best)
        strategy.stop = _Stop(self, strategy)

    def _points(self, values: Any, points: Any, count: int, same_generation: bool = False) -> None:
        self.record(
            values,
            points,
            evaluations=self._earlier + count,
            same_generation=same_generation,
            sigma=self._sigma,
        )

    @guarded
    def final_mean(self, values: Any, points: Any, count: int) -> None:
        """Add the final mean to the last generation, unless it may be infeasible."""
        if not self._constrained:
            self._points(values, points, count, same_generation=True)
        self.finish()


class _Stop:
    """Sees what the loop's own ``stop()`` returns. A further call would run the user's criteria."""

    def __init__(self, callback: Callback, strategy: Any) -> None:
        self._callback, self._strategy = callback, strategy

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        reasons = type(self._strategy).stop(self._strategy, *args, **kwargs)
        if isinstance(reasons, dict) and reasons:
            self._callback.finish()
        return reasons


class _FinalMean:
    """Sees the one evaluation that ``fmin2`` makes after its last callback, often its best."""

    def __init__(self, callback: Callback, best: Any) -> None:
        self._callback, self._best = callback, best

    def __call__(self, arx: Any, xarchive: Any = None, arf: Any = None, evals: Any = None) -> Any:
        if arf is not None and len(arf) == 1:
            self._callback.final_mean(arf, arx, evals)
        return type(self._best).update(self._best, arx, xarchive, arf, evals)
