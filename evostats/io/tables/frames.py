"""From a DataFrame to a log, and back."""

import functools
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from evostats.io.tables.options import DecimalMark, Options, Rows
from evostats.io.tables.questions import OpenQuestionError, tried
from evostats.log.alive import alive
from evostats.log.lineage import lineage_names
from evostats.log.names import AXES, Log, as_dataset
from evostats.log.sense import Sense
from evostats.ragged.array import is_ragged
from evostats.ragged.marked import at_marks


def from_dataframe(
    frame: pd.DataFrame,
    *,
    sense: Sense | None = None,
    columns: Mapping[str, Any] | None = None,
    rows: Rows | None = None,
    across: str | None = None,
    variable: str | None = None,
    dims: Sequence[str] = (),
    decimal: DecimalMark | None = None,
    missing: str | Sequence[str] = (),
    skip: str | Sequence[str] = (),
) -> xr.Dataset:
    """Build a log from a table with one row per individual, generation or run, or a wide one.

    Parameters
    ----------
    frame : DataFrame
        The table. Labels in its index count as columns. It is not changed.
    sense : {"min", "max"}, sequence or mapping, optional
        Whether lower or higher fitness is better: one per objective in a sequence, or one per
        metric in a mapping.
    columns : mapping, optional
        The log's names and the columns that hold them, as in ``{"fitness": "Score"}``, where the
        usual names do not tell. A list gives several objectives, several genes, or one label from
        several columns. None keeps every column from that role. Any other name makes a factor,
        or with None says that the column of that name is no factor.
    rows : {"run", "generation", "individual", "problem", "algorithm"}, optional
        What rows are that only their order tells apart.
    across : str, optional
        What the headers of a wide table label, such as ``"run"`` or ``"algorithm"``.
    variable : str, optional
        The column whose lists hold the fitness.
    dims : sequence of str, optional
        What the levels of those lists are, such as ``("run", "generation")``.
    decimal : {".", ","}, optional
        The decimal mark of numbers that are still text.
    missing : str or sequence of str, optional
        Further cell texts that stand for no value, such as ``"failed"``.
    skip : str or sequence of str, optional
        Cell texts that mark a row as no data, such as the margin ``"All"``.

    Returns
    -------
    Dataset
        The log, with every row and every extra column of the table.

    Examples
    --------
    >>> import evostats, pandas as pd
    >>> frame = pd.DataFrame({"Seed": [7, 7, 8], "Gen": [0, 1, 0], "Best": [5.0, 2.0, 4.0]})
    >>> evostats.io.from_dataframe(frame, sense="min").fitness.values
    array([[ 5.,  2.],
           [ 4., nan]])
    """
    from evostats.io.tables.build import build
    from evostats.io.tables.files import flattened, without_rows
    from evostats.io.tables.numbers import Notation
    from evostats.io.tables.plan import layout_of, prepared
    from evostats.io.tables.table import Table

    if not isinstance(frame, pd.DataFrame):
        raise TypeError(
            f"Expected a pandas DataFrame, got {type(frame).__name__}. Convert it with "
            "pandas.DataFrame(...) or its to_pandas(), or use evostats.read for a file."
        )
    flat = flattened(frame, "The table")

    def attempt(options: Options) -> xr.Dataset:
        kept = without_rows(flat, options.skip) if options.skip else flat
        table = Table(kept, "The table", Notation(options.decimal, options.missing))
        return build(layout_of(prepared(table, options), options))

    options = Options.checked(
        sense=sense,
        columns=columns,
        rows=rows,
        across=across,
        variable=variable,
        dims=dims,
        decimal=decimal,
        missing=missing,
        skip=skip,
    )
    try:
        return attempt(options)
    except OpenQuestionError as error:
        raise OpenQuestionError(tried(error.question, options, attempt, "from_dataframe")) from None


def to_dataframe(log: Log) -> pd.DataFrame:
    """Return the tidy table: one row per individual, generation or run, without padding.

    Parameters
    ----------
    log : Dataset or DataArray
        A log, a measure or a result.

    Returns
    -------
    DataFrame
        A column for each dimension, variable and label. Genes become ``gene_0``, ``gene_1``, ...,
        objectives ``fitness_0``, ... and parents ``parent_id_0``, ..., which `from_dataframe`
        reads back.

    Examples
    --------
    >>> import evostats
    >>> evostats.io.to_dataframe(evostats.from_arrays([[5, 2], [4]], sense="min"))
       run  generation  fitness
    0    0           0      5.0
    1    0           1      2.0
    2    1           0      4.0
    """
    aside = ["target_genome", "objective_sense", "last_generation"]
    log = as_dataset(log).drop_vars(aside, errors="ignore")
    tails = {"gene": "genome", "objective": "fitness", "parent": "parent_id"}
    parts = [dim for dim, name in tails.items() if name in log]
    held = (log.variables[name] for name in (*log.data_vars, *lineage_names(log)))
    order = dict.fromkeys(dim for variable in held for dim in variable.dims)
    dims = [dim for dim in order if dim not in (*parts, *AXES)] + [a for a in AXES if a in order]
    sizes = {dim: log.sizes[dim] for dim in dims}
    exists = _exists(log) if set(AXES) & set(dims) else xr.Variable((), True)
    exists = exists.any([dim for dim in exists.dims if dim not in dims])
    mask = exists.set_dims(sizes).compute().data
    table: dict[Any, Any] = {}
    for name in dict.fromkeys((*dims, *log.coords, *log.data_vars)):
        variable = log[name].variable.to_base_variable()
        tail = [dim for dim in variable.dims if dim not in dims]
        if name in ("alive", *parts) or len(tail) > 1 or not set(tail) <= set(parts):
            continue
        if tail and name in log.coords and name != "parent_id":
            continue
        # pandas converts text cell by cell, so labels are converted before they are repeated.
        is_label = variable.dtype.kind in "UO" and not (tail or is_ragged(variable))
        labels = _labels(variable) if is_label else None
        if labels is not None:
            variable = variable.copy(data=np.arange(variable.size).reshape(variable.shape))
        values = variable.compute().set_dims(sizes | {dim: log.sizes[dim] for dim in tail}).data
        values = at_marks(mask, values)
        if labels is not None:
            table[name] = pd.Series(labels.array.take(values), dtype=labels.dtype, copy=False)
        elif tail:
            stem = "gene" if name == "genome" else name
            table |= {f"{stem}_{k}": column for k, column in enumerate(values.T)}
        else:
            table[name] = values
    return pd.DataFrame(table, copy=False)


def _labels(variable: xr.Variable) -> pd.Series:
    """Return text as pandas' text, and other labels as they are: pandas would make NaN of None."""
    labels = variable.values.ravel()
    is_text = pd.api.types.infer_dtype(labels, skipna=False) == "string"
    return pd.Series(labels, dtype=None if is_text else object)


def _exists(log: xr.Dataset) -> xr.Variable:
    """Tell where there is a row: anyone alive, or without a mask, any value beside the fitness."""
    if "alive" in log or "fitness" not in log:
        return alive(log)
    shape = set(log["fitness"].dims) - {"objective"}
    floats = (v for v in log.data_vars.values() if v.dtype.kind == "f" and set(v.dims) == shape)
    return functools.reduce(operator.or_, (v.variable.notnull() for v in floats), alive(log))
