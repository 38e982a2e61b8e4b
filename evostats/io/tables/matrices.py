"""What the columns of a file without a header may be."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evostats.io.tables.keys import Key, trend
from evostats.io.tables.options import Options
from evostats.io.tables.questions import Answer, answer, ask
from evostats.io.tables.table import Table
from evostats.io.tables.vocabulary import dimension_of

_FACTORS = ("problem", "algorithm")
_FEW_COLUMNS = 8
_MOST_OBJECTIVES = 3


def ask_about_columns(table: Table, options: Options) -> None:
    """Ask what the columns are, unless there is only one or the caller has said."""
    names = [name for name in table.unused() if name not in table.origins]
    stated = options.columns or options.dims or options.across or table.has("fitness")
    if table.has_header or stated or len(names) < 2:
        return
    if options.rows and options.sense is None:
        return
    numeric = [k for k, name in enumerate(names) if table.is_numeric(name)]
    by_position = _by_position(table, names, numeric) if len(numeric) <= _FEW_COLUMNS else []
    matrices = _as_matrix(table, names, options) if len(numeric) == len(names) else []
    if numeric == list(range(1, len(names))) and len(numeric) > 1:
        matrices = _as_labelled_rows(table, names)
    fronts = [one for one in matrices if "objective" in one.arguments.get("dims", ())]
    others = [one for one in matrices if one not in fronts]
    if fronts and table.provenance.blocks() is not None and not _counts(table.frame[names[0]]):
        by_position = []
    ask(
        f"{table.name} has no header. What are its {len(names)} columns? Others than these can be "
        'named by position, as in columns={"generation": 0, "fitness": 1}.',
        *fronts,
        *(by_position + others if len(names) < 4 else others + by_position),
    )


def _counts(cells: pd.Series) -> bool:
    if cells.dtype.kind not in "iuf" or len(cells) < 2 or (cells != cells.round()).any():
        return False
    gaps = np.diff(cells)
    return bool((gaps > 0).mean() >= 0.7 and (cells.iloc[0] in (0, 1) or np.ptp(gaps) == 0))


def _by_position(table: Table, names: list[str], numeric: list[int]) -> list[Answer]:
    """Offer each likely column as the fitness, beside those that label or count."""
    labels: dict[str, Any] = {}
    for k in sorted(set(range(len(names))) - set(numeric)):
        dim = dimension_of([str(label) for label in table.frame[names[k]].unique()[:50]])
        choices = [role for role in (dim, "algorithm", "problem") if role and role not in labels]
        if choices and not table.has(choices[0]):
            labels[choices[0]] = k
    varying = [k for k in numeric if table.frame[names[k]].nunique() > 1] or numeric
    counter = next((k for k in varying[:-1] if _counts(table.frame[names[k]])), None)
    if counter is None:
        return [by_position(labels | {"fitness": k}) for k in varying[:3]]
    return [
        by_position(labels | {role: counter, "fitness": k})
        for role in ("generation", "evaluations", "run", "problem")
        if not table.has(role) and role not in labels
        for k in [k for k in varying if k > counter][:2]
    ]


def by_position(columns: dict[str, int]) -> Answer:
    """Offer roles for the columns at some positions."""
    roles = (f"column {k} is the {role}" for role, k in columns.items())
    return answer(", ".join(roles), columns=columns)


def _as_matrix(table: Table, names: list[str], options: Options) -> list[Answer]:
    """Offer names for the rows and columns of a block of values."""
    blocks = ["run", "generation"] if table.provenance.blocks() is not None else []
    if options.rows or (_counts(table.frame[names[0]]) and len(table.frame) > 3 and not blocks):
        return []
    values = np.stack([table.numbers(name)[:1000] for name in names[:1000]], axis=1)
    pairs = [("run", "generation"), ("generation", "run")]
    if abs(_trend_along_rows(values.T)) > abs(_trend_along_rows(values)):
        pairs.reverse()
    if len(names) < 4:  # too few for the generations of a run, or for a population
        pairs = [("generation", "run"), ("run", "algorithm"), ("problem", "algorithm")]
    else:
        pairs += [("problem", "run"), ("algorithm", "problem"), ("generation", "individual")]
    if len(values) >= 10 and abs(_trend_along_rows(values.T)) > 0.9:
        pairs = [pair for pair in pairs if pair[0] != "run"]
    if len(names) >= 4:
        pairs.append(("run", "problem"))
    choices: list[tuple[str, ...]] = list(pairs)
    if len(names) <= _MOST_OBJECTIVES and (blocks or _may_be_front(values)):
        fronts = [(block, "individual", "objective") for block in blocks]
        choices += fronts or [("individual", "objective")]
    if blocks:
        choices = [("run", "generation", "individual"), *choices[len(pairs) :]]
    parts = ("block", "row", "column")
    return [
        answer(
            ", ".join(f"a {p} is one {d}" for p, d in zip(parts[-len(dims) :], dims, strict=True)),
            dims=dims,
        )
        for dims in choices
        if not table.has(*dims)
    ]


def _as_labelled_rows(table: Table, names: list[str]) -> list[Answer]:
    """Offer names for rows that begin with a label, and go on with values."""
    values = np.stack([table.numbers(name) for name in names[1:]], axis=1).astype(float)
    means = values.cumsum(axis=1) / np.arange(1, len(names))
    # The runs may be followed by their mean and other statistics.
    is_mean = np.isclose(values[:, 1:], means[:, :-1], rtol=1e-3, atol=1e-6).all(axis=0)
    ends = [k for k in np.flatnonzero(is_mean) + 1 if k > 1 and np.ptp(values[:, :k], axis=1).any()]
    listed = {"fitness": list(range(1, ends[0] + 1))} if ends else {}
    likely = dimension_of([str(label) for label in table.frame[names[0]].unique()[:50]])
    inner = ["run", "generation"][:: -1 if abs(_trend_along_rows(values)) > 0.7 else 1]
    pairs = [(row, column) for column in inner for row in ([likely] if likely else _FACTORS)]
    pairs += [pair for pair in (_FACTORS, _FACTORS[::-1]) if likely in (None, pair[0])]
    return [
        answer(f"a row is one {row}, a column is one {dim}", columns={row: 0} | listed, across=dim)
        for row, dim in pairs
        if not table.has(row, dim)
    ]


def _trend_along_rows(values: np.ndarray) -> float:
    count, length = values.shape
    return trend(values.ravel(), Key(np.repeat(np.arange(count), length), np.arange(count)))


def _may_be_front(values: np.ndarray) -> bool:
    """Tell whether the columns may be objectives: on a front, they do not all rise together."""
    correlations = pd.DataFrame(values).corr("spearman").to_numpy()
    return bool((correlations < 0).any())


def refuse_transposed(table: Table, shapes: pd.DataFrame, dims: Sequence[str]) -> None:
    """Refuse matrices of which some seem to be others turned, given each one's rows and columns."""
    if "individual" in dims:  # at one budget, twice the population has half the generations
        return
    found = set(shapes.drop_duplicates().itertuples(index=False, name=None))
    for rows, columns in sorted(found):
        if 1 < rows < columns and (columns, rows) in found:
            raise ValueError(
                f"Some matrices of {table.name} are {rows} x {columns} and others {columns} x "
                f"{rows}, so one kind seems transposed. Read each kind apart, with its own "
                "dims=, and join the logs with evostats.combine."
            )
