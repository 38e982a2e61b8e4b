"""Whether an interaction is more than a matter of scale.

Effects that add on one scale interact on nearly every other. So an interaction stands only if no
scale explains it: not the linear one, the logarithmic one, or the monotone one that fits best with
normal or with skewed noise. A reversal, where the better of two levels becomes the worse, stands on
every scale.
"""

import functools
import math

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
    class_counts,
    left_skewed,
    log_likelihoods,
    normal,
    right_skewed,
)
from evostats.kernels.blocks import Array, map_blocks

_NOISES = (normal, left_skewed, right_skewed)


def beyond_scale(
    levels: Levels, terms: list[Term], values: Array, scores: Cells, asked: Array
) -> Array:
    """Return the p-values against some scale making an interaction vanish, as ``(row, term)``.

    ``values`` are ``(row, cell, run)``, and ``scores`` sums up their normal scores. Only those that
    ``asked`` marks have a meaning.
    """
    reversals = np.stack([_either_reversal(levels, term, scores) for term in terms], axis=1)
    stated = np.fmax(*(_on_stated_scale(levels, terms, x) for x in (values, _logarithms(values))))
    # A further scale can only raise a p-value, and never above that of a reversal.
    fitted = _on_fitted_scales(levels, terms, values, asked & ~(stated >= reversals))
    pvalues: Array = np.fmin(np.fmax(stated, fitted), reversals)
    return pvalues


def _logarithms(values: Array) -> Array:
    """Take logarithms of the rows whose values have one sign; the others become NaN."""
    low, high = (end.reduce(values, axis=(1, 2), keepdims=True) for end in (np.fmin, np.fmax))
    logarithms: Array = np.log(np.abs(np.where((low > 0) | (high < 0), values, np.nan)))
    return logarithms


def _on_stated_scale(levels: Levels, terms: list[Term], values: Array) -> Array:
    """Test the terms on the values as they are; NaN for a row with an infinite one."""
    finite = np.where(np.isinf(values).any(axis=(1, 2), keepdims=True), np.nan, values)
    # In units of the largest, since the squares of penalties such as 1e300 would overflow.
    largest = np.fmax.reduce(np.abs(finite), axis=(1, 2), keepdims=True)
    return anova_type(levels, terms, cells_of(ratio(finite, largest))).pvalue


def _on_fitted_scales(levels: Levels, terms: list[Term], values: Array, asked: Array) -> Array:
    """Test the marked ``(row, term)`` by the likelihood ratio of ordinal models with and without.

    Each gets its largest p-value over the kinds of noise, and the others NaN.
    """
    from scipy.special import fdtrc

    cells, pvalues = values.shape[1], np.full(asked.shape, np.nan)
    tables = [class_counts(ranks) for ranks in kernels.ranks.midranks(values)[0]]
    rows, columns = np.nonzero(asked)
    if not len(rows):
        return pvalues
    fitted, own = np.unique(rows, return_inverse=True)
    likelihoods = _log_likelihoods(
        levels,
        [tables[row] for row in (*rows, *fitted)],
        [terms[i] for i in columns] + [()] * len(fitted),
    )
    gain = (likelihoods[len(rows) :][own] - likelihoods[: len(rows)]).min(axis=1)
    n = (~np.isnan(values)).sum(axis=(1, 2))[rows]
    df = np.array([math.prod(levels[name] - 1 for name in term) for term in terms])[columns]
    # The F of a normal linear model with this likelihood ratio. Chi-squared errs with few runs.
    statistic = np.expm1(2 * np.maximum(gain, 0) / n) * (n - cells) / df
    pvalues[asked] = fdtrc(df, n - cells, statistic)
    return pvalues


def _design(levels: Levels, without: Term) -> Array:
    """Return the projection of the cells onto all terms but their mean and this one, if any."""
    cells = math.prod(levels.values())
    design: Array = np.eye(cells) - 1 / cells
    if without:
        design -= functools.reduce(np.kron, projection_factors(levels, without))
    return design


def _log_likelihoods(levels: Levels, tables: list[Array], without: list[Term]) -> Array:
    """Fit each table of counts without its term, and return the maxima as ``(table, noise)``."""

    def fit(counts: Array, chosen: Array) -> Array:
        designs = np.stack([_design(levels, without[i]) for i in chosen])
        return np.stack([log_likelihoods(counts, designs, noise) for noise in _NOISES], axis=1)

    likelihoods = np.empty((len(tables), len(_NOISES)))
    classes = np.array([table.shape[1] for table in tables])
    for size in np.unique(classes):
        alike = np.flatnonzero(classes == size)
        counts = np.array([tables[i] for i in alike], float)
        effort = max(counts.shape[1] / size / 2, 1)
        (likelihoods[alike],) = map_blocks(fit, [counts, alike], [2, 0], effort=effort)
    return likelihoods


def _either_reversal(levels: Levels, term: Term, scores: Cells) -> Array:
    """Test whether either factor of a term reverses the other; NaN for any but two factors."""
    if len(term) != 2:  # the sign of a difference of differences depends on the scale
        return np.full(len(scores.n), np.nan)
    first, second = term
    either = np.fmin(
        _reversal(levels, first, second, scores), _reversal(levels, second, first, scores)
    )
    return np.asarray(2 * either)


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
