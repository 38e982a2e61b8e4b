"""From a DataFrame to a log."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import xarray as xr

from evostats.io.tables.options import DecimalMark, Options, Rows
from evostats.io.tables.questions import OpenQuestionError, tried
from evostats.log.sense import Sense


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
    from evostats.io.tables.files import without_rows
    from evostats.io.tables.numbers import Notation
    from evostats.io.tables.parsing import flattened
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
