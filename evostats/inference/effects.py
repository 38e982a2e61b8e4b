"""Which factors of a sweep matter: the ANOVA-type statistic of Brunner, Dette and Munk (1997)."""

import functools
import itertools
from typing import Any, Literal, Unpack

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.inference.adjust import Adjustment, adjusted, adjustment
from evostats.inference.arithmetic import ratio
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

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    scale : {"normal scores", "log", "linear"}, default "normal scores"
        The scale on which effects add. Whether factors interact depends on it: effects that
        multiply interact on a linear scale and not on a log one. Normal scores are the normal
        quantiles of the joint ranks, which no skew or outlier disturbs.
    order : int, optional
        Test interactions of up to so many factors; by default of all.
    adjust : str, default "holm"
        The adjustment over the terms, as for :func:`mannwhitney`.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Per ``term``, such as ``"mutation"`` or ``"mutation:crossover"``: ``statistic`` (F),
        ``df``, ``df_error``, ``pvalue``, ``pvalue_adjusted``, ``significant`` and ``effect_size``,
        its share of all variance. Per cell, ``n`` and ``cell_mean`` on that scale.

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
    levels: dict[str, int],
    terms: list[tuple[str, ...]],
    scale: str,
    adjust: str,
    alpha: float,
    values: Array,
) -> Columns:
    from scipy.special import fdtrc

    table = kernels.moments.describe(_on_scale(values, scale).reshape(-1, values.shape[2]))
    cells = dict(zip(kernels.moments.SUMMARY, table.T.reshape(-1, *values.shape[:2]), strict=True))
    n, variance = cells["n"], cells["variance"]
    means, errors = cells["mean"] - cells["mean"][:, :1], variance / np.maximum(n, 1)
    summed = errors.sum(axis=1, keepdims=True)
    # Where no cell varies, any weights serve: F is then 0 or infinite.
    shares = np.where(summed == 0, 1 / n.shape[1], ratio(errors, summed))
    df_error = 1 / (shares**2 / np.maximum(n - 1, 1)).sum(axis=1, keepdims=True)
    squares, ranks, df = [], [], []
    for term in terms:
        # The term's projection is the Kronecker product of these.
        parts = [
            np.eye(k) - 1 / k if name in term else np.full((k, k), 1 / k)
            for name, k in levels.items()
        ]
        squares.append((_times(parts, means) ** 2).sum(axis=1))
        ranks.append(np.prod([levels[name] - 1 for name in term]))
        spread = (shares * _times([part**2 for part in parts], shares)).sum(axis=1)
        df.append((ranks[-1] / n.shape[1]) ** 2 / spread)
    explained, dfs = np.stack(squares, axis=1), np.stack(df, axis=1)
    explained[explained < 1e-24 * (means**2).sum(axis=1, keepdims=True)] = 0  # rounding error
    statistic = ratio(explained, summed * np.array(ranks) / n.shape[1])
    pvalue = fdtrc(dfs, df_error, statistic)
    corrected = adjusted(pvalue, adjust)
    total = n.shape[1] * means.var(axis=1) + (variance * (n - 1) / np.maximum(n, 1)).sum(axis=1)
    per_term = {
        "statistic": statistic,
        "df": dfs,
        "df_error": np.broadcast_to(df_error, dfs.shape).copy(),
        "pvalue": pvalue,
        "pvalue_adjusted": corrected,
        "significant": corrected <= alpha,
        "effect_size": ratio(explained, total[:, None]),
    }
    columns: Columns = {name: (("term",), array) for name, array in per_term.items()}
    for name, array in (("n", n.astype(int)), ("cell_mean", cells["mean"])):
        columns[name] = (tuple(levels), array.reshape(-1, *levels.values()))
    return columns


def _times(parts: list[Array], rows: Array) -> Array:
    """Multiply each row by a Kronecker product of symmetric matrices, without forming it."""
    cells = rows.reshape(len(rows), *map(len, parts))
    for part in parts:
        cells = np.tensordot(cells, part, axes=(1, 0))
    return cells.reshape(rows.shape)
