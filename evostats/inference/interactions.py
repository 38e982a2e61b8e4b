"""Whether an interaction is more than a matter of scale.

Effects that add on one scale interact on nearly every other. So an interaction stands only if no
scale explains it: not the linear one, the logarithmic one, or the monotone one that fits best with
normal or with skewed noise. A reversal, where the better of two levels becomes the worse, stands on
every scale.
"""

import functools

import numpy as np

from evostats import kernels
from evostats.inference.arithmetic import ratio
from evostats.inference.factorial import (
    Cells,
    Levels,
    Term,
    anova_type,
    cells_of,
    projection_factors,
)
from evostats.inference.ordinal import (
    Noise,
    class_counts,
    left_skewed,
    log_likelihood,
    normal,
    right_skewed,
)
from evostats.kernels.blocks import Array

_NOISES = (normal, left_skewed, right_skewed)


def beyond_scale(levels: Levels, term: Term, values: Array, scores: Cells) -> Array:
    """Return each row's p-value against some scale making this interaction vanish.

    ``values`` are ``(row, cell, run)``, and ``scores`` sums up their normal scores.
    """
    tests = [
        _on_stated_scale(levels, term, values),
        _on_stated_scale(levels, term, _logarithms(values)),
        *(_on_fitted_scale(levels, term, values, noise) for noise in _NOISES),
    ]
    on_every_scale: Array = np.fmax.reduce(tests)
    if len(term) > 2:  # the sign of a difference of differences depends on the scale
        return on_every_scale
    first, second = term
    either = np.fmin(
        _reversal(levels, first, second, scores), _reversal(levels, second, first, scores)
    )
    pvalues: Array = np.fmin(on_every_scale, 2 * either)
    return pvalues


def _logarithms(values: Array) -> Array:
    """Take logarithms of the rows whose values have one sign; the others become NaN."""
    low, high = (end.reduce(values, axis=(1, 2), keepdims=True) for end in (np.fmin, np.fmax))
    logarithms: Array = np.log(np.abs(np.where((low > 0) | (high < 0), values, np.nan)))
    return logarithms


def _on_stated_scale(levels: Levels, term: Term, values: Array) -> Array:
    """Test the term on the values as they are; NaN for a row with an infinite one."""
    finite = np.where(np.isinf(values).any(axis=(1, 2), keepdims=True), np.nan, values)
    # In units of the largest, since the squares of penalties such as 1e300 would overflow.
    largest = np.fmax.reduce(np.abs(finite), axis=(1, 2), keepdims=True)
    return anova_type(levels, [term], cells_of(ratio(finite, largest))).pvalue[:, 0]


def _on_fitted_scale(levels: Levels, term: Term, values: Array, noise: Noise) -> Array:
    """Test the term by the likelihood ratio of two ordinal models, with it and without."""
    from scipy.special import fdtrc

    cells = values.shape[1]
    centred = np.eye(cells) - 1 / cells
    full = _basis(centred)
    reduced = _basis(centred - functools.reduce(np.kron, projection_factors(levels, term)))
    tables = map(class_counts, kernels.ranks.midranks(values)[0])
    gain = np.array(
        [log_likelihood(x, full, noise) - log_likelihood(x, reduced, noise) for x in tables]
    )
    n, df = (~np.isnan(values)).sum(axis=(1, 2)), full.shape[1] - reduced.shape[1]
    # The F of a normal linear model with this likelihood ratio. Chi-squared errs with few runs.
    statistic = np.expm1(2 * np.maximum(gain, 0) / n) * (n - cells) / df
    pvalues: Array = fdtrc(df, n - cells, statistic)
    return pvalues


def _basis(projection: Array) -> Array:
    """Return orthonormal columns that span what a matrix projects onto."""
    eigenvalues, vectors = np.linalg.eigh(projection)
    return vectors[:, eigenvalues > 0.5]


def _reversal(levels: Levels, factor: str, other: str, scores: Cells) -> Array:
    """Test whether two levels of a factor change places between the levels of another.

    Each of the two must lead somewhere by Welch's test. Two equal levels do so at two given places
    with the square of that test's level. Bonferroni's correction counts the pairs and the places.
    """
    from scipy.special import stdtr

    def summed(array: Array) -> Array:
        """Sum over the remaining factors, to ``(row, factor, other)``."""
        axes = [1 + list(levels).index(name) for name in (factor, other)]
        grid = np.moveaxis(array.reshape(-1, *levels.values()), axes, [1, 2])
        total: Array = grid.reshape(*grid.shape[:3], -1).sum(axis=3)
        return total

    # A few tied runs have no spread of their own, which is no sign that their cell has none.
    errors = np.maximum(scores.variance, scores.pooled().variance) / scores.n
    mean, error, part = map(summed, (scores.mean, errors, errors**2 / (scores.n - 1)))
    a, b = np.triu_indices(levels[factor], 1)
    variance = error[:, a] + error[:, b]
    t = ratio(mean[:, a] - mean[:, b], np.sqrt(variance))
    df = np.where(variance > 0, ratio(variance**2, part[:, a] + part[:, b]), 1)
    both_lead = np.maximum(stdtr(df, t).min(axis=2), stdtr(df, -t).min(axis=2))
    least, places = both_lead.min(axis=1), levels[other]
    pvalues: Array = np.maximum(least, least**2 * len(a) * places * (places - 1))
    return pvalues
