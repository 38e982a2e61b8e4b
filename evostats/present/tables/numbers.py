"""One notation for all numbers of a column, with the digits that its claims need."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from evostats.kernels.blocks import Array
from evostats.present.wording import MISSING

Notation: TypeAlias = Literal["auto", "E", "fixed"]

MINUS, INFINITY = "\N{MINUS SIGN}", "\N{INFINITY}"
_MOST_ADDED_DIGITS = 8


@dataclass(frozen=True)
class Style:
    """So many decimals, and the letter before the exponent where there is one."""

    decimals: int
    exponent: str = ""

    def __call__(self, value: Any) -> str:
        """Write a number."""
        number = float(value)
        if math.isnan(number):
            return MISSING
        size = format(abs(number), f",.{self.decimals}{self.exponent or 'f'}")
        size = INFINITY if math.isinf(number) else size.replace("-", MINUS)
        return MINUS + size if number < 0 and size.strip("0.") else size

    def spread(self, value: Any) -> str:
        """Write a spread, which shows as zero only if it is: else it gets two digits of its own."""
        size, text = abs(float(value)), self(value)
        if not size or text.strip("0."):
            return text
        own = Style(1, "e") if size < 1e-3 else Style(1 - math.floor(math.log10(size)))
        return own(value)

    def finer(self, digits: int) -> "Style":
        """Add digits."""
        return replace(self, decimals=self.decimals + digits)


def style_of(
    values: Any, digits: int | None, notation: Notation = "auto", spreads: Any = ()
) -> Style:
    """Choose decimals where they show the largest and the smallest value well, else exponents.

    Examples
    --------
    >>> [style_of(column, None)(61.853) for column in ([61.853, 4.7], [61.853, 4.7e-6])]
    ['61.85', '6.19e+01']
    """
    if notation == "fixed":
        return Style(2 if digits is None else digits)
    exponential = Style((digits or 3) - 1, "E" if notation == "E" else "e")
    centres, spreads = (_sizes(each) for each in (values, spreads))
    sizes = np.concatenate([centres, spreads])
    if notation == "E" or (sizes >= 1e9).any():
        return exponential
    if (sizes % 1 == 0).all():
        return Style(0)
    # A typical spread may have one digit less than the smallest value.
    smallest = min([*centres, 10 * np.median(spreads) if len(spreads) else np.inf, sizes.max()])
    top, bottom = (math.floor(math.log10(size)) for size in (sizes.max(), smallest))
    digits = digits or 4
    decimals = max(digits - 1 - top, digits - 2 - bottom, -bottom, 0)
    if bottom < -4 or (decimals and max(top, 0) + 1 + decimals > digits + 3):
        return exponential
    return without_idle_zeros(Style(decimals), sizes)


def _sizes(values: Any) -> Array:
    sizes: Array = np.abs(np.asarray(values, float)).ravel()
    return sizes[np.isfinite(sizes) & (sizes > 0)]


def without_idle_zeros(style: Style, values: Array) -> Style:
    """Drop the last decimals where every value has ended before them."""
    values = values[np.isfinite(values)]
    for decimals in range(style.decimals):
        if np.allclose(values.round(decimals), values, rtol=1e-14, atol=0):
            return Style(decimals)
    return style


def added_digits(style: Style, values: Array, pairs: Sequence[tuple[int, int]] = ()) -> int:
    """Count the further digits that tell rivals apart.

    They are needed for these pairs of positions, and where all values share a large offset, such
    as their problem's optimum.
    """
    finite = values[np.isfinite(values)]
    has_offset = len(finite) > 1 and finite.max() / 2 - finite.min() / 2 < abs(finite).max() / 200
    if not has_offset and not pairs:
        return 0

    def differences(digits: int) -> tuple[int, int]:
        texts = list(map(style.finer(digits), values))
        return sum(texts[a] != texts[b] for a, b in pairs), len(set(texts)) if has_offset else 0

    return max(range(_MOST_ADDED_DIGITS + 1), key=differences)


def pvalue_style(pvalues: Array, alpha: float | None, notation: Notation) -> Callable[[Any], str]:
    """Write p-values alike: never as zero, and never rounded onto the other side of ``alpha``."""
    known = pvalues[~np.isnan(pvalues)]
    style = Style(4)
    if notation == "E" or (known < 1e-3).any():
        style = Style(2, "E" if notation == "E" else "e")
    if alpha is not None:
        near = known[abs(known - alpha) < 1e-3]
        while any((float(style(p).replace(MINUS, "-")) <= alpha) != (p <= alpha) for p in near):
            style = style.finer(1)
    return lambda p: f"< 1{style.exponent}{MINUS}300" if p < 1e-300 else style(p)
