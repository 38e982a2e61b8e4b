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
from evostats.inference.running import LARGE_BLOCKS, Columns, in_blocks
from evostats.inference.two_groups import (
    TwoGroupTest,
    noting_few_runs,
    noting_too_few_strata,
    strata_matter_in_table,
    two_group_test,
)
from evostats.kernels.blocks import Array
from evostats.log.labels import as_index
from evostats.log.names import RESERVED, Log, listing, require_choice
from evostats.log.roles import unused_name
from evostats.results.kinds import Kind, built_in
from evostats.results.records import RESERVED_RECORDS, taken_name
from evostats.samples.doubts import judged
from evostats.samples.layout import Samples
from evostats.samples.options import SampleOptions, takes_sample_options
from evostats.samples.resolve import resolve

COMPARE = built_in(Kind("compare", MANNWHITNEY.title, "control", citation=MANNWHITNEY.citation))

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
    **options
        `by`, `unit`, `score`, `generation`, `budget`, `precision` and `alpha`: see
        :class:`~evostats.samples.SampleOptions`.

    Returns
    -------
    Dataset
        Per problem and algorithm: ``n``, ``median``, ``iqr``, ``pvalue``, ``pvalue_adjusted``,
        ``a12`` (the chance of beating a run of the control) and ``verdict``: "+" is better than the
        control, "-" worse, "=" no difference detected, and "" untested. The p-value is the larger
        of the two tests', and ``textbook_verdict`` is the mark without C². ``paired`` is as for
        :func:`mannwhitney`. Per algorithm, the counts ``better``, ``equal`` and ``worse``: over the
        problems, for each level of any other factor, or over all rows of a table without problems.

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
    paired = False if method == "mannwhitney" and paired is None else paired
    factorial = resolve(
        log, var, COMPARE, single_values=True, paired=paired, repeated_runs=True, **options
    )
    samples = factorial.as_one_factor()
    labels = samples.labels(samples.group)
    single = samples.n.reshape(-1, len(labels)).max(axis=0) == 1
    if single.any():
        summed_up = samples.records.get("score") == "mean_of_runs"
        raise ValueError(
            "compare judges algorithms, which takes several runs of each, but "
            f"{listing(labels[single])} {'have only a mean' if summed_up else 'ran once'}. "
            "kruskal() and dunn() compare single populations, and friedman() one value per problem."
        )
    first = int(np.argmax(samples.n.reshape(-1, len(labels)).any(axis=0)))
    pairs = pairs_against(samples, adjust, first if control is None else samples.position(control))
    result = judged(samples, functools.partial(_table, pairs, family, method == "auto"))
    return result if len(factorial.by) == 1 else _unfolded(result, samples.group, factorial)


def _table(pairs: Pairs, family: str, with_c_squared: bool, samples: Samples) -> xr.Dataset:
    by = samples.group
    rows = [dim for dim in samples.slices if dim not in ("generation", *RESERVED)]
    row_axes = [samples.slices.index(dim) for dim in rows]
    axes = [*row_axes, -1] if family == "table" else [-1]
    size = math.prod(samples.sizes[dim] for dim in rows)
    tests = pairs.family_size * (size if family == "table" and pairs.adjust != "none" else 1)
    two_groups = two_group_test(samples, pairs, tests)
    test = functools.partial(_tests, by, two_groups, samples.require_sign())
    cells = in_blocks(samples.values, functools.partial(_medians, by), 2, LARGE_BLOCKS)
    design = samples.strata, samples.copies, strata_matter_in_table(samples, pairs, axes)
    cells |= in_blocks(samples.ranked(), test, 2, LARGE_BLOCKS, *design)
    samples = noting_too_few_strata(samples, two_groups)
    smallest = _adjusted_over(cells.pop("smallest")[1], axes, pairs.adjust)
    of_verdicts = cells.pop("verdict_pvalue")

    def marked(pvalues: Array) -> tuple[Array, Array]:
        corrected = _adjusted_over(pvalues, axes, pairs.adjust)
        codes = np.where(corrected > samples.alpha, 0, np.where(cells["a12"][1] > 0.5, 1, 2))
        return corrected, _MARKS[np.where(np.isnan(corrected), 3, codes)]

    textbook = {}
    if with_c_squared:
        textbook["textbook_verdict"] = ((by,), marked(cells["pvalue"][1])[1])
        cells["pvalue"], samples = of_verdicts, noting_few_runs(samples, pairs, tests)
    corrected, verdicts = marked(cells["pvalue"][1])
    cells |= {"pvalue_adjusted": ((by,), corrected), "verdict": ((by,), verdicts), **textbook}
    result = samples.result(cells, family=family, table_size=size, **pairs.records())
    # Totals keep the other factors, so that they stay true when one of those is selected.
    verdict, counted = result.variables["verdict"], ["problem"] if "problem" in rows else rows
    totals = {name: (verdict == mark).astype(int).sum(counted) for name, mark in _TOTALS.items()}
    for name in {*_TOTALS, "too_small"} & {*result.dims}:
        raise taken_name(name)
    moments = [dim for dim in samples.slices if dim not in rows]
    too_small = np.fmin.reduce(smallest, axis=(*row_axes, -1)) > samples.alpha
    return result.assign(totals | {"too_small": (moments, too_small)})


def _medians(by: str, values: Array) -> Columns:
    table = kernels.moments.describe(values.reshape(-1, values.shape[2]))
    cells = {
        name: table[:, kernels.moments.SUMMARY.index(name)].reshape(values.shape[:2])
        for name in ("n", "median", "iqr")
    }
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
