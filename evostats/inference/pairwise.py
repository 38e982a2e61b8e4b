"""What all pairwise tests share: which pairs, their family, and the square form of the result."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from evostats.inference.adjust import adjusted, adjustment
from evostats.inference.running import Columns
from evostats.kernels.blocks import Array
from evostats.samples.layout import Samples


@dataclass(frozen=True)
class Pairs:
    """The pairs that a test compares, each once, as indices ``a`` and ``b`` among the groups."""

    groups: int
    a: Array
    b: Array
    adjust: str
    alpha: float
    # The control's label, if there is one: None can be a label too.
    controls: tuple[Any, ...]

    def square(self, forward: Array, backward: Array, diagonal: Array | float = np.nan) -> Array:
        """Spread ``(row, pair, ...)`` over ``(row, a, b, ...)``; ``backward`` is b against a."""
        # With the rows after a and b, each pair is filled by one copy.
        square = np.empty((self.groups, self.groups, len(forward), *forward.shape[2:]))
        if self.controls or len(self.a) < math.comb(self.groups, 2):
            square.fill(np.nan)
        else:
            own = np.arange(self.groups)
            square[own, own] = np.swapaxes(diagonal, 0, 1) if np.ndim(diagonal) else diagonal
        square[self.a, self.b] = forward.swapaxes(0, 1)
        square[self.b, self.a] = backward.swapaxes(0, 1)
        return square.transpose(2, 0, 1, *range(3, square.ndim))

    def both(self, marks: Array) -> Array:
        """Mark the ``(row, pair)`` of which both groups have a mark in ``(row, group)``."""
        return np.asarray(marks[:, self.a] & marks[:, self.b])

    def adjusted(self, pvalues: Array) -> Array:
        """Adjust ``(row, pair)``, each row a family."""
        groups = None
        if self.adjust == "shaffer" and not self.controls:
            groups = (~np.isnan(self.square(pvalues, pvalues))).any(axis=2).sum(axis=1)
        return adjusted(pvalues, self.adjust, groups)

    def too_small(self, smallest: Array) -> Array:
        """Tell from each pair's smallest possible p-value whether none could be significant."""
        small: Array = np.fmin.reduce(smallest, axis=1) * len(self.a) > self.alpha
        if small.any():
            small[small] = ~(self.adjusted(smallest[small]) <= self.alpha).any(axis=1)
        return small

    def verdicts(self, pvalues: Array, smallest: Array, n: Array) -> Columns:
        """Return the variables that every pairwise result has. A group equals itself."""
        corrected, own = self.adjusted(pvalues), np.where(n > 0, 1.0, np.nan)
        corrected = self.square(corrected, corrected, own)
        return {
            "pvalue": (("a", "b"), self.square(pvalues, pvalues, own)),
            "pvalue_adjusted": (("a", "b"), corrected),
            "significant": (("a", "b"), corrected <= self.alpha),
            "too_small": ((), self.too_small(np.where(np.isnan(pvalues), np.nan, smallest))),
        }

    def of_verdicts(self, pvalues: Array, n: Array) -> Columns:
        """Return the adjusted p-values on which "better" rests, where that needs more."""
        corrected = self.adjusted(pvalues)
        square = self.square(corrected, corrected, np.where(n > 0, 1.0, np.nan))
        return {"verdict_pvalue": (("a", "b"), square)}

    @property
    def family_size(self) -> int:
        """How many tests share the significance level."""
        return 1 if self.adjust == "none" else len(self.a)

    def records(self) -> dict[str, Any]:
        """Return the records that say how the family was formed."""
        return {"adjust": self.adjust} | ({"control": self.controls[0]} if self.controls else {})


def pairs_of(samples: Samples, adjust: str | None, control: Any = None) -> Pairs:
    """Choose all pairs of groups, or each group against the control."""
    if control is not None:
        return pairs_against(samples, adjust, samples.position(control))
    groups = len(samples.labels(samples.group))
    a, b = np.triu_indices(groups, 1)
    return Pairs(groups, a, b, adjustment(adjust), samples.alpha, ())


def pairs_against(samples: Samples, adjust: str | None, position: int) -> Pairs:
    """Pair each group with the one at a position."""
    labels = samples.labels(samples.group).tolist()
    a, b = np.delete(np.arange(len(labels)), position), np.full(len(labels) - 1, position)
    return Pairs(len(labels), a, b, adjustment(adjust), samples.alpha, (labels[position],))
