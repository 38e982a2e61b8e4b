"""The Kriging model behind `tune`. Importing this module loads scikit-learn."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

from evostats.simulators.tuning.space import Parameter, Reals

try:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels
except ImportError as error:
    raise ImportError('tune needs scikit-learn: pip install "evostats[tune]".') from error


def snap(space: list[Parameter], points: Reals) -> Reals:
    """Move points of the unit cube to settings that exist."""
    return np.column_stack([p.snap(unit) for p, unit in zip(space, points.T, strict=True)])


def latin_hypercube(rng: np.random.Generator, space: list[Parameter], count: int) -> Reals:
    """Spread settings so that each parameter's range is covered evenly."""
    return snap(space, stats.qmc.LatinHypercube(len(space), rng=rng).random(count))


@dataclass(frozen=True)
class Surrogate:
    """A Gaussian process over settings, whose last term is the noise between repeats."""

    space: list[Parameter]
    process: Any
    # The model sees log(loss - least_loss + offset), standardised.
    least_loss: float
    offset: float
    centre: float
    std: float

    def loss(self, points: Reals) -> Reals:
        """Return the typical loss, in the algorithm's own units, and no better than any trial."""
        logarithm = self.centre + self.std * self.predict(points)[0]
        return np.maximum(np.exp(logarithm) - self.offset, 0) + self.least_loss

    def predict(self, points: Reals) -> tuple[Reals, Reals]:
        """Return the expected value on the model's scale, and its uncertainty."""
        mean, deviation = self.process.predict(_features(self.space, points), return_std=True)
        # Without the noise, which would promise improvement from repeating a known setting.
        variance = deviation**2 - self.process.kernel_.k2.noise_level
        return mean, np.sqrt(np.maximum(variance, 1e-12))

    def propose(self, rng: np.random.Generator, tried: Reals, exhausted: Reals) -> Reals:
        """Return the setting of greatest expected improvement; an ``exhausted`` one if need be."""
        expected = self.predict(tried)[0]
        candidates = np.vstack([rng.random((500, len(self.space))), tried])
        for step in (0.2, 0.05, 0.01, 0):
            candidates = snap(self.space, candidates.clip(0, 1))
            mean, deviation = self.predict(candidates)
            z = (expected.min() - mean) / deviation
            gain = deviation * (z * special.ndtr(z) + np.exp(-z * z / 2) / np.sqrt(2 * np.pi))
            gain[(candidates[:, None] == exhausted).all(-1).any(-1)] = -1
            best: Reals = candidates[np.argsort(-gain, kind="stable")[:5]]
            candidates = np.vstack([best, rng.normal(best.repeat(30, axis=0), step)])
        return np.asarray(best[0])


def fit(
    space: list[Parameter], points: Reals, losses: Reals, previous: Surrogate | None = None
) -> Surrogate:
    """Fit a model to all trials; with ``previous``, keep its length scales and noise."""
    features = _features(space, points)
    if previous:
        process = GaussianProcessRegressor(previous.process.kernel_, optimizer=None)
    else:
        # Longer scales would let a few trials declare a parameter idle, and never revisit it.
        shape = kernels.Matern(np.full(features.shape[1], 0.5), (0.05, 1), nu=2.5)
        noise = kernels.WhiteKernel(0.1, (1e-4, 2))
        process = GaussianProcessRegressor(kernels.ConstantKernel(1, (0.05, 20)) * shape + noise)
    finite = losses[np.isfinite(losses)]
    least_loss, greatest_loss = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    gaps = losses.clip(least_loss, greatest_loss) - least_loss
    # Scores span decades, so the scale is linear over the best tenth only, and logarithmic beyond.
    offset = float(np.quantile(gaps, 0.1) or np.median(gaps) or gaps.max() or 1)
    # An infinite loss lies one step beyond the finite ones.
    logarithm = np.log(gaps + offset) + np.where(np.isinf(losses), np.sign(losses), 0)
    centre, std = logarithm.mean(), max(logarithm.std(), 1e-9)
    with warnings.catch_warnings():
        # A length scale at its bound only says that the parameter acts smoothly.
        warnings.simplefilter("ignore", ConvergenceWarning)
        process.fit(features, (logarithm - centre) / std)
    return Surrogate(space, process, least_loss, offset, centre, std)


def _features(space: list[Parameter], points: Reals) -> Reals:
    return np.hstack([p.features(unit) for p, unit in zip(space, points.T, strict=True)])
