"""The usual results table: every algorithm against a control, on every problem."""

import functools
import math
from typing import Any, Literal, Unpack

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.inference.adjust import Adjustment, adjusted
from evostats.inference.arithmetic import nan_where
from evostats.inference.mannwhitney import MANNWHITNEY
from evostats.inference.pairwise import Pairs, pairs_against
from evostats.inference.running import Columns, in_blocks
from evostats.inference.two_groups import (
    TwoGroupTest,
    noting_few_runs,
    noting_too_few_strata,
    strata_matter_in_table,
    two_group_test,
)
from evostats.inference.welch import WELCH, welch
from evostats.kernels.blocks import Array
from evostats.log.labels import as_index
from evostats.log.names import RESERVED, Log, as_dataset, listing, require_choice
from evostats.log.roles import unused_name
from evostats.results.kinds import Kind, built_in
from evostats.results.records import RESERVED_RECORDS, taken_name
from evostats.samples.doubts import judged
from evostats.samples.estimates import resolve_runs
from evostats.samples.layout import Samples
from evostats.samples.options import SampleOptions, takes_sample_options
from evostats.samples.published import MEANS, Published, of_summary_table, with_published
from evostats.samples.resolve import resolve

COMPARE = built_in(
    Kind(
        "compare",
        MANNWHITNEY.title,
        "control",
        citation=MANNWHITNEY.citation,
        procedures={WELCH: ("Two-sided Welch's t-test", "t")},
    )
)

_TOTALS = {"better": "+", "equal": "=", "worse": "-"}
_MARKS = np.array(["=", "+", "-", ""])


@takes_sample_options
def compare(
    log: Log,
    var: str | None = None,
    *,
    control: Any = None,
    adjust: Adjustment | None = "holm",
    family: Literal["table", "problem"] = "table",
    method: Literal["auto", "mannwhitney"] = "auto",
    paired: bool | None = None,
    published: Log | None = None,
    **options: Unpack[SampleOptions],
) -> xr.Dataset:
    """Compare each algorithm's runs with the control's on each problem, by Mann-Whitney tests.

    For an ablation, ``by=[...]`` compares every combination of several factors.

    Parameters
    ----------
    log : Dataset or DataArray
        The log, or a measure of it.
    var : str, optional
        The variable; by default ``fitness``, else ``distance``, else the only one.
    control : label, optional
        The algorithm to compare with; by default the first. For several factors, a tuple.
    adjust : str, default "holm"
        As for :func:`mannwhitney`.
    family : {"table", "problem"}, default "table"
        Adjust over the whole table, whose rows are the problems and any other factors, or within
        each row. Each generation, budget and target has a table of its own.
    method : {"auto", "mannwhitney"}, default "auto"
        By default a mark needs the C² test too, so that unequal spread alone earns none.
        ``"mannwhitney"`` gives the textbook table, which also pairs nothing unasked.
    paired : bool, optional
        As for :func:`mannwhitney`.
    published : Dataset, optional
        A summary table of further rivals, with ``fitness`` (the mean), ``std_fitness`` and
        ``n_runs``. Every cell then gets Welch's t-test, as it does if `log` is such a table.
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `clock`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Per problem and algorithm: ``n``, ``median``, ``iqr``, ``mean``, ``std``, ``pvalue``,
        ``pvalue_adjusted``, ``a12`` (the chance of beating a run of the control) and ``verdict``:
        "+" is better than the control, "-" worse, "=" no difference detected, and "" untested. The
        p-value is the larger of the two tests', and ``textbook_verdict`` is the mark without C².
        ``paired`` is as for :func:`mannwhitney`. Per algorithm, the counts ``better``, ``equal``
        and ``worse``: over the problems, for each level of any other factor, or over all rows of a
        table without problems. Welch's test gives no ``median``, ``iqr`` and ``a12``. Its
        ``pvalue`` allows for the rounding of published means, and is at least Student's;
        ``welch_pvalue`` is the textbook's.

    Examples
    --------
    >>> import evostats
    >>> logs = {"GA": [5, 6, 7, 8, 9], "DE": [0, 1, 2, 3, 4]}
    >>> log = evostats.combine({k: evostats.from_arrays(v, sense="min") for k, v in logs.items()})
    >>> log.evo.compare().verdict.sel(algorithm="DE").item()
    '+'
    """
    require_choice("family", family, ("table", "problem"))
    require_choice("For compare, unit", options.pop("unit", None) or "run", ["run"])
    require_choice("method", method, ("auto", "mannwhitney"))
    dataset, known = as_dataset(log), None
    if published is None:
        pairing = False if method == "mannwhitney" and paired is None else paired
        factorial = resolve(
            dataset, var, COMPARE, single_values=True, paired=pairing, repeated_runs=True, **options
        )
    elif not isinstance(by := options.get("by") or "", str) and len(by) > 1:
        raise ValueError("Published rivals are levels of one factor, so pass only that as by=.")
    else:
        factorial = resolve_runs(dataset, var, COMPARE, options)
    if factorial.records.get("score") == MEANS:
        known = of_summary_table(factorial, dataset)
    else:
        _require_several_runs(factorial.as_one_factor())
    if published is not None:
        factorial, known = with_published(factorial, published, options.get("budget"))
    if known is not None and (paired or method != "auto"):
        raise ValueError("Means allow only Welch's test, so leave out paired= and method=.")
    samples = factorial.as_one_factor()
    first = int(np.argmax(samples.n.reshape(-1, samples.n.shape[-1]).any(axis=0)))
    pairs = pairs_against(samples, adjust, first if control is None else samples.position(control))
    if known is None:
        result = judged(samples, functools.partial(_table, pairs, family, method == "auto"))
    else:
        result = judged(samples, functools.partial(_table_of_means, pairs, family, known))
    return result if len(factorial.by) == 1 else _unfolded(result, samples.group, factorial)


def _require_several_runs(samples: Samples) -> None:
    labels = samples.labels(samples.group)
    single = samples.n.reshape(-1, len(labels)).max(axis=0) == 1
    if single.any():
        raise ValueError(
            "compare judges algorithms, which takes several runs of each, but "
            f"{listing(labels[single])} ran once. "
            "kruskal() and dunn() compare single populations, and friedman() one value per problem."
        )


def _rows(samples: Samples) -> list[str]:
    return [dim for dim in samples.slices if dim not in ("generation", *RESERVED)]


def _family_axes(samples: Samples, family: str) -> list[int]:
    return [*map(samples.slices.index, _rows(samples)), -1] if family == "table" else [-1]


def _marked(pvalues: Array, ahead: Array, axes: list[int], pairs: Pairs) -> tuple[Array, Array]:
    """Return the adjusted p-values and their marks."""
    corrected = _adjusted_over(pvalues, axes, pairs.adjust)
    codes = np.where(corrected > pairs.alpha, 0, np.where(ahead, 1, 2))
    return corrected, _MARKS[np.where(np.isnan(corrected), 3, codes)]


def _table(pairs: Pairs, family: str, with_c_squared: bool, samples: Samples) -> xr.Dataset:
    by, rows, axes = samples.group, _rows(samples), _family_axes(samples, family)
    size = math.prod(samples.sizes[dim] for dim in rows)
    tests = pairs.family_size * (size if family == "table" and pairs.adjust != "none" else 1)
    two_groups = two_group_test(samples, pairs, tests)
    test = functools.partial(_tests, by, two_groups, samples.require_sign())
    cells = in_blocks(samples.values, functools.partial(_centres, by), 2)
    design = samples.strata, samples.copies, strata_matter_in_table(samples, pairs, axes)
    cells |= in_blocks(samples.ranked(), test, 2, *design)
    samples = noting_too_few_strata(samples, two_groups)
    smallest = _adjusted_over(cells.pop("smallest")[1], axes, pairs.adjust)
    of_verdicts, ahead = cells.pop("verdict_pvalue"), cells["a12"][1] > 0.5
    textbook = {}
    if with_c_squared:
        textbook["textbook_verdict"] = ((by,), _marked(cells["pvalue"][1], ahead, axes, pairs)[1])
        cells["pvalue"], samples = of_verdicts, noting_few_runs(samples, pairs, tests)
    corrected, verdicts = _marked(cells["pvalue"][1], ahead, axes, pairs)
    cells |= {"pvalue_adjusted": ((by,), corrected), "verdict": ((by,), verdicts), **textbook}
    result = _with_totals(samples, cells, pairs, family)
    moments = [dim for dim in samples.slices if dim not in rows]
    too_small = np.fmin.reduce(smallest, axis=tuple(_family_axes(samples, "table"))) > samples.alpha
    return result.assign(too_small=(moments, too_small))


def _table_of_means(pairs: Pairs, family: str, known: Published, samples: Samples) -> xr.Dataset:
    control = int(pairs.b[0])
    tested = welch(samples, known, control)
    losses = samples.require_sign() * tested.mean
    ahead, axes = losses < losses[..., [control]], _family_axes(samples, family)
    corrected, verdicts = _marked(tested.pvalue, ahead, axes, pairs)
    arrays = tested._asdict() | {"pvalue_adjusted": corrected, "verdict": verdicts}
    cells: Columns = {name: ((samples.group,), array) for name, array in arrays.items()}
    return _with_totals(samples.recording(procedure=WELCH), cells, pairs, family)


def _with_totals(samples: Samples, cells: Columns, pairs: Pairs, family: str) -> xr.Dataset:
    rows = _rows(samples)
    size = math.prod(samples.sizes[dim] for dim in rows)
    result = samples.result(cells, family=family, table_size=size, **pairs.records())
    # Totals keep the other factors, so that they stay true when one of those is selected.
    verdict, counted = result.variables["verdict"], ["problem"] if "problem" in rows else rows
    totals = {name: (verdict == mark).astype(int).sum(counted) for name, mark in _TOTALS.items()}
    for name in {*_TOTALS, "too_small"} & {*result.dims}:
        raise taken_name(name)
    return result.assign(totals)


def _centres(by: str, values: Array) -> Columns:
    table = kernels.moments.describe(values.reshape(-1, values.shape[2]))
    cells = {
        name: table[:, kernels.moments.SUMMARY.index(name)].reshape(values.shape[:2])
        for name in ("n", "median", "iqr", "mean", "variance")
    }
    cells["std"] = np.sqrt(cells.pop("variance"))
    cells["n"] = cells["n"].astype(int)
    return {name: ((by,), array) for name, array in cells.items()}


def _tests(
    by: str,
    test: TwoGroupTest,
    sign: float,
    values: Array,
    strata: Array | None,
    copies: Array | None,
    matter: Array | None,
) -> Columns:
    sums, marks = test(values, strata, copies, matter)
    tested = {
        "pvalue": sums.pvalue,
        "verdict_pvalue": sums.verdict_pvalue,
        "a12": sums.a12(sign),
        "smallest": nan_where(sums.smallest, sums.pvalue),
    }
    control = test.pairs.b[0]
    columns = {name: np.insert(x, control, np.nan, axis=1) for name, x in tested.items()}
    columns |= {name: np.insert(x, control, False, axis=1) for name, x in marks.items()}
    return {name: ((by,), array) for name, array in columns.items()}


def _unfolded(result: xr.Dataset, joint: str, factorial: Samples) -> xr.Dataset:
    """Give each of the factors that were compared together its own dimension again."""
    sizes = {dim: factorial.sizes[dim] for dim in factorial.by}
    for name in set(sizes) & set(result.variables):
        if name in (*result.data_vars, *RESERVED_RECORDS):
            raise taken_name(name)
        result = result.rename({name: unused_name(name, [*result.variables, *sizes])})
    variables = {
        name: variable.unstack({joint: sizes}) if joint in variable.dims else variable
        for name, variable in result.drop_vars(joint).variables.items()
    }
    labels = {dim: as_index(factorial.labels(dim)) for dim in sizes}
    return xr.Dataset(variables, labels).set_coords(
        [name for name in result.coords if name != joint]
    )


def _adjusted_over(pvalues: Array, axes: list[int], method: str) -> Array:
    last = range(-len(axes), 0)
    moved = np.moveaxis(pvalues, axes, last)
    families = moved.reshape(-1, np.prod(moved.shape[-len(axes) :]))
    return np.moveaxis(adjusted(families, method).reshape(moved.shape), last, axes)
