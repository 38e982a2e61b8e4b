"""Which factors of a sweep matter: the ANOVA-type statistic of Brunner, Dette and Munk (1997)."""

import functools
import itertools
from typing import Any, Literal, Unpack

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.inference.adjust import Adjustment, adjusted, adjustment
from evostats.inference.arithmetic import ratio
from evostats.inference.factorial import Cells, Levels, Term, anova_type, cells_of
from evostats.inference.interactions import beyond_scale
from evostats.inference.running import Columns, run_test
from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset, require_choice
from evostats.log.roles import group_candidates
from evostats.measures.scores import chosen_values
from evostats.results.kinds import Kind, built_in
from evostats.samples.options import SampleOptions, takes_sample_options
from evostats.samples.resolve import resolve

EFFECTS = built_in(
    Kind(
        "effects",
        "ANOVA-type test",
        "terms",
        symbol="F",
        citation="Brunner, E., Dette, H. and Munk, A. (1997). Box-type approximations in "
        "nonparametric factorial designs. Journal of the American Statistical "
        "Association 92, 1494-1502.",
        dims=("term",),
    )
)

_NEARLY_SIGNIFICANT = 0.1


@takes_sample_options
def effects(
    log: Log,
    var: str | None = None,
    *,
    scale: Literal["normal scores", "log", "linear"] = "normal scores",
    order: int | None = None,
    adjust: Adjustment | None = "holm",
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Test which factors of a sweep matter, alone and together.

    The test allows unequal variances and run counts. `by` lists the factors, by default all but
    ``problem``, which gets a test of its own for each level, as its scale is its own.

    Effects that add on one scale interact on most others. So by default an interaction must also
    show on the linear scale, the logarithmic one and the monotone one that fits best (by ordinal
    regression), or else reverse the order of two levels.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    scale : {"normal scores", "log", "linear"}, default "normal scores"
        Normal scores are the normal quantiles of the joint ranks, which no skew or outlier
        disturbs. ``"log"`` and ``"linear"`` ask whether effects add on that one scale: effects
        that multiply interact on a linear scale and not on a log one.
    order : int, optional
        Test interactions of up to so many factors; by default of all.
    adjust : str, default "holm"
        The adjustment over the terms, as for :func:`mannwhitney`.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `clock`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Per ``term``, such as ``"mutation"`` or ``"mutation:crossover"``: ``statistic`` (F),
        ``df``, ``df_error``, ``pvalue``, ``pvalue_adjusted``, ``significant``, ``effect_size``,
        its share of all variance, and ``scale_dependent``, where normal scores show an interaction
        that another scale may explain. Per cell, ``n`` and ``cell_mean`` on the scale.

        On normal scores ``pvalue`` is the largest of F's, that of F with a pooled variance and,
        for an interaction where both are at most 0.1 or `alpha`, that of the other scales.

    References
    ----------
    Brunner, Dette and Munk (1997), Journal of the American Statistical Association 92, 1494-1502.

    Examples
    --------
    >>> import evostats, numpy as np, xarray as xr
    >>> noise = np.random.default_rng(0).normal(size=(2, 2, 20))
    >>> log = xr.DataArray(noise + [[[0]], [[3]]], dims=["mutation", "crossover", "run"])
    >>> log.evo.effects().significant.to_series().to_dict()
    {'mutation': True, 'crossover': False, 'mutation:crossover': False}
    """
    require_choice("scale", scale, ("normal scores", "log", "linear"))
    require_choice("For effects, unit", options.get("unit") or "run", ["run"])
    if order is not None and order < 1:
        raise ValueError(f"order must be 1 or more, got {order!r}.")
    dataset = as_dataset(log)
    options["unit"] = "run"
    if options.get("by") is None:
        options["by"] = group_candidates(
            dataset, chosen_values(dataset, var, "effects").variable.sizes
        )
        if not options["by"]:
            raise ValueError("effects needs a factor with several levels, as sweep() makes them.")
    samples = resolve(dataset, var, EFFECTS, **options)
    if not (samples.n > 1).all(axis=-1).any():
        lacking = samples.group_names()[np.argwhere(samples.n < 2)[0][-1]]
        raise ValueError(
            f"effects needs 2 runs or more in every cell of {samples.records['by']}, but "
            f"({lacking}) has fewer. Select levels that are fully crossed, with .sel."
        )
    levels = {name: samples.sizes[name] for name in samples.by}
    terms = [
        term
        for size in range(1, (order or len(levels)) + 1)
        for term in itertools.combinations([name for name in levels if levels[name] > 1], size)
    ]
    method = adjustment(adjust)
    test = functools.partial(_effects, levels, terms, scale, method, samples.alpha)
    names = xr.Variable("term", [":".join(term) for term in terms])
    records: dict[str, Any] = {"scale": scale, "adjust": method}
    return run_test(samples, test, on_ranks=scale == "normal scores", **records).assign_coords(
        term=names
    )


def _on_scale(values: Array, scale: str) -> Array:
    from scipy.special import ndtri

    scores: Array = values.astype(float)
    if scale == "normal scores":
        ranks = kernels.ranks.midranks(values)[0]
        scores = ndtri((ranks - 0.5) / np.maximum((ranks > 0).sum(axis=(1, 2), keepdims=True), 1))
    elif np.isinf(values).any():
        raise ValueError(f"scale={scale!r} needs finite values. Leave it out to use normal scores.")
    elif scale == "log":
        signs = np.unique(np.sign(values[~np.isnan(values)]))
        if len(signs) > 1 or 0 in signs:
            raise ValueError('scale="log" needs values of one sign, and no 0. Use normal scores.')
        scores = np.sign(scores) * np.log(np.abs(scores))
    return scores


def _effects(
    levels: Levels, terms: list[Term], scale: str, adjust: str, alpha: float, values: Array
) -> Columns:
    cells = cells_of(_on_scale(values, scale))
    anova = anova_type(levels, terms, cells)
    pvalue, scale_dependent = anova.pvalue, np.zeros(anova.pvalue.shape, bool)
    if scale == "normal scores":
        # A few runs that happen to tie have no spread, and would make any difference certain.
        on_scores = np.maximum(pvalue, anova_type(levels, terms, cells.pooled()).pvalue)
        pvalue = _with_other_scales(levels, terms, values, cells, on_scores, alpha)
        scale_dependent = (adjusted(on_scores, adjust) <= alpha) & (
            adjusted(pvalue, adjust) > alpha
        )
    corrected = adjusted(pvalue, adjust)
    within = cells.variance * (cells.n - 1) / np.maximum(cells.n, 1)
    between = values.shape[1] * (cells.mean - cells.mean[:, :1]).var(axis=1)
    per_term = {
        "statistic": anova.statistic,
        "df": anova.df,
        "df_error": anova.df_error,
        "pvalue": pvalue,
        "pvalue_adjusted": corrected,
        "significant": corrected <= alpha,
        "scale_dependent": scale_dependent,
        "effect_size": ratio(anova.explained, (between + within.sum(axis=1))[:, None]),
    }
    columns: Columns = {name: (("term",), array) for name, array in per_term.items()}
    for name, array in (("n", cells.n.astype(int)), ("cell_mean", cells.mean)):
        columns[name] = (tuple(levels), array.reshape(-1, *levels.values()))
    return columns


def _with_other_scales(
    levels: Levels, terms: list[Term], values: Array, cells: Cells, pvalues: Array, alpha: float
) -> Array:
    """Raise the p-value of each interaction that comes near to being claimed."""
    near = (pvalues <= max(alpha, _NEARLY_SIGNIFICANT)) & [len(term) > 1 for term in terms]
    raised, rows = pvalues.copy(), near.any(axis=1)
    if rows.any():
        scores = Cells(cells.n[rows], cells.mean[rows], cells.variance[rows])
        others = beyond_scale(levels, terms, values[rows].astype(float), scores, near[rows])
        raised[near] = np.maximum(pvalues[near], others[near[rows]])
    return raised
