"""The terms of a factorial design, and their ANOVA-type statistic on plain arrays."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from evostats import kernels
from evostats.inference.arithmetic import ratio
from evostats.kernels.blocks import Array

# The number of levels of each factor, and the factors of a main effect or an interaction.
Levels: TypeAlias = dict[str, int]
Term: TypeAlias = tuple[str, ...]


@dataclass(frozen=True)
class Cells:
    """Each cell's count, mean and variance, as ``(row, cell)``."""

    n: Array
    mean: Array
    variance: Array

    def pooled(self) -> "Cells":
        """Give every cell the variance of all together."""
        df = self.n - 1
        common = ratio((self.variance * df).sum(axis=1), df.sum(axis=1))
        return Cells(self.n, self.mean, np.broadcast_to(common[:, None], self.n.shape))


class Anova(NamedTuple):
    """Each term's test as ``(row, term)``, and the squares of the cell means that it explains."""

    statistic: Array
    df: Array
    df_error: Array
    pvalue: Array
    explained: Array


def cells_of(values: Array) -> Cells:
    """Sum up ``(row, cell, run)`` values."""
    table = kernels.moments.describe(values.reshape(-1, values.shape[2]))
    named = dict(zip(kernels.moments.SUMMARY, table.T.reshape(-1, *values.shape[:2]), strict=True))
    return Cells(named["n"], named["mean"], named["variance"])


def projection_factors(levels: Levels, term: Term) -> list[Array]:
    """Return the matrices whose Kronecker product projects cell means onto a term."""
    return [
        np.eye(k) - 1 / k if name in term else np.full((k, k), 1 / k) for name, k in levels.items()
    ]


def anova_type(levels: Levels, terms: list[Term], cells: Cells) -> Anova:
    """Test each term by the statistic of Brunner, Dette and Munk (1997)."""
    from scipy.special import fdtrc

    n = cells.n
    means, errors = cells.mean - cells.mean[:, :1], cells.variance / np.maximum(n, 1)
    summed = errors.sum(axis=1, keepdims=True)
    # Where no cell varies, any weights serve: F is then 0 or infinite.
    shares = np.where(summed == 0, 1 / n.shape[1], ratio(errors, summed))
    df_error = 1 / (shares**2 / np.maximum(n - 1, 1)).sum(axis=1, keepdims=True)
    squares, ranks, df = [], [], []
    for term in terms:
        parts = projection_factors(levels, term)
        squares.append((_times(parts, means) ** 2).sum(axis=1))
        ranks.append(np.prod([levels[name] - 1 for name in term]))
        spread = (shares * _times([part**2 for part in parts], shares)).sum(axis=1)
        df.append((ranks[-1] / n.shape[1]) ** 2 / spread)
    explained, dfs = np.stack(squares, axis=1), np.stack(df, axis=1)
    explained[explained < 1e-24 * (means**2).sum(axis=1, keepdims=True)] = 0  # rounding error
    statistic = ratio(explained, summed * np.array(ranks) / n.shape[1])
    df_errors = np.broadcast_to(df_error, dfs.shape).copy()
    return Anova(statistic, dfs, df_errors, fdtrc(dfs, df_error, statistic), explained)


def _times(parts: list[Array], rows: Array) -> Array:
    """Multiply each row by a Kronecker product of symmetric matrices, without forming it."""
    cells = rows.reshape(len(rows), *map(len, parts))
    for part in parts:
        cells = np.tensordot(cells, part, axes=(1, 0))
    return cells.reshape(rows.shape)
