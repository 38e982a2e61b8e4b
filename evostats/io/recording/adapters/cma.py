"""pycma's ``callback``."""

from typing import Any

from evostats.io.recording.adapters.adapter import Adapter


class Callback(Adapter):
    """Records the sampled population after each ``tell``. Restarts continue the run."""

    def __call__(self, strategy: Any) -> None:
        """Record the strategy's latest population."""
        # pop_sorted holds genotypes, which bounds and transformations map to what was evaluated.
        points = [strategy.to_phenotype(genotype) for genotype in strategy.pop_sorted]
        self.record(strategy.fit.fit, points, evaluations=strategy.countevals, sigma=strategy.sigma)
        if not isinstance(strategy.best.update, _FinalMean):
            strategy.best.update = _FinalMean(self, strategy.best)
        strategy.best.update.sigma = strategy.sigma
        if not isinstance(strategy.stop, _Stop):
            strategy.stop = _Stop(self, strategy)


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
        self.sigma: float | None = None

    def __call__(self, arx: Any, xarchive: Any = None, arf: Any = None, evals: Any = None) -> Any:
        if arf is not None and len(arf) == 1:
            self._callback.record(
                arf, arx, evaluations=evals, same_generation=True, sigma=self.sigma
            )
            self._callback.finish()
        return type(self._best).update(self._best, arx, xarchive, arf, evals)
