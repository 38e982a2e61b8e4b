"""The rarer pairwise procedures. Those on means are computed by scikit-posthocs."""

import functools
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.inference.adjust import Adjustment, adjustment
from evostats.inference.arithmetic import arrangements
from evostats.inference.kruskal import joint_ranks
from evostats.inference.pairwise import Pairs, pairs_of
from evostats.inference.rank_procedures import conover, dscf, nemenyi, vanwaerden
from evostats.inference.running import Columns, run_test
from evostats.kernels.blocks import ONE_BLOCK, Array
from evostats.log.names import Log, require_choice
from evostats.results.kinds import Kind, built_in
from evostats.samples.options import SampleOptions, takes_sample_options
from evostats.samples.resolve import resolve

Procedure: TypeAlias = Literal[
    "conover",
    "nemenyi",
    "dscf",
    "vanwaerden",
    "ttest",
    "tukey",
    "scheffe",
    "tamhane",
    "games_howell",
]

_TITLES = {
    "conover": "Conover-Iman test",
    "nemenyi": "Nemenyi test",
    "dscf": "Dwass-Steel-Critchlow-Fligner test",
    "vanwaerden": "Van der Waerden test",
    "ttest": "Student's t test",
    "tukey": "Tukey's test",
    "scheffe": "Scheffé's test",
    "tamhane": "Tamhane's T2 test",
    "games_howell": "Games-Howell test",
}
_PROCEDURES = {name: (title, "statistic") for name, title in _TITLES.items()}
POSTHOC = built_in(Kind("posthoc", "Post-hoc test", "pairwise", procedures=_PROCEDURES))

_ON_RANKS = {"conover": conover, "nemenyi": nemenyi, "dscf": dscf, "vanwaerden": vanwaerden}
_ON_MEANS = ("ttest", "tukey", "scheffe", "tamhane", "games_howell")
_UNADJUSTED = ("conover", "vanwaerden", "ttest")


@takes_sample_options
def posthoc(
    log: Log,
    method: Procedure,
    var: str | None = None,
    *,
    adjust: Adjustment | Literal["auto"] | None = "auto",
    control: Any = None,
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Test which pairs of groups differ, by a named procedure, as scikit-posthocs defines it.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    method : str
        On ranks: ``"conover"``, ``"nemenyi"``, ``"dscf"`` or ``"vanwaerden"``. On means:
        ``"ttest"``, ``"tukey"``, ``"scheffe"``, ``"tamhane"`` or ``"games_howell"``.
    adjust : str, default "auto"
        As for :func:`mannwhitney`. ``"auto"`` is Holm for Conover, van der Waerden and the t test.
        The others allow for all pairs themselves, and take no further adjustment.
    control : label, optional
        Compare each group with this one only.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `clock`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Over ``a`` and ``b``: ``pvalue``, ``pvalue_adjusted`` and ``significant``. Per group, ``n``
        and ``mean_rank``, or ``mean`` for a procedure on means.

    Examples
    --------
    >>> import evostats
    >>> result = evostats.datasets.load("symbolic_regression").evo.posthoc("conover")
    >>> bool(result.significant.sel(a=1, b=4))
    True
    """
    require_choice("method", method, (*_ON_RANKS, *_ON_MEANS))
    if adjust == "auto":
        adjust = "holm" if method in _UNADJUSTED else "none"
    if method not in _UNADJUSTED and adjustment(adjust) != "none":
        raise ValueError(f"{method} allows for all pairs itself. Leave out adjust=.")
    samples = resolve(log, var, POSTHOC, **options)
    if method in _ON_MEANS and np.isinf(samples.values).any():
        raise ValueError(f'{method} compares means, so it needs finite values. Use "conover".')
    pairs = pairs_of(samples, adjust, control)
    records: dict[str, Any] = pairs.records() | (
        {} if method in _UNADJUSTED else {"adjust": "built in"}
    )
    test = functools.partial(_posthoc, samples.group, method, pairs)
    on_ranks = method in _ON_RANKS
    effort = 1 if on_ranks else ONE_BLOCK
    return run_test(samples, test, on_ranks=on_ranks, effort=effort, procedure=method, **records)


def _posthoc(by: str, method: str, pairs: Pairs, values: Array) -> Columns:
    n, centre, _ = joint_ranks(values)
    if method in _ON_RANKS:
        pvalues = _ON_RANKS[method](values, pairs)
    else:
        centre = kernels.moments.means(values.reshape(-1, values.shape[2])).reshape(n.shape)
        pvalues = np.stack([_matrix(method, row) for row in values])[:, pairs.a, pairs.b]
    n_a, n_b = n[:, pairs.a], n[:, pairs.b]
    # Groups of equal values have no variance, which leaves 0 / 0 where there is no difference.
    alike = (centre[:, pairs.a] == centre[:, pairs.b]) & np.isnan(pvalues)
    pvalues[alike] = 1
    others = np.zeros_like(n_a) if method == "dscf" else n.sum(axis=1, keepdims=True) - n_a - n_b
    smallest = 2 / arrangements(n_a, n_b, others) if method in _ON_RANKS else np.zeros(n_a.shape)
    return {
        **pairs.verdicts(pvalues, smallest, n),
        "n": ((by,), n),
        "mean_rank" if method in _ON_RANKS else "mean": ((by,), centre),
    }


def _matrix(method: str, groups: Array) -> Array:
    import scikit_posthocs

    matrix = np.full((len(groups), len(groups)), np.nan)
    present = np.flatnonzero((~np.isnan(groups)).any(axis=1))
    if len(present) > 1 and np.nanmax(groups) > np.nanmin(groups):
        samples = [row[~np.isnan(row)].astype(float) for row in groups[present]]
        with np.errstate(all="ignore"):
            found = getattr(scikit_posthocs, f"posthoc_{method}")(samples)
        order = found.index.to_numpy().argsort()
        matrix[np.ix_(present, present)] = found.to_numpy()[np.ix_(order, order)]
    return matrix
