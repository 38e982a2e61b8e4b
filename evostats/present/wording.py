"""How numbers, labels and variables are put into words, in tables, sentences and plots."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from evostats.log.roles import USUAL_GROUPS

MISSING = "n/a"
INFINITE_MEAN = "One infinite value, such as that of an infeasible point, makes a mean infinite."
_SYMBOL_NAMES = {
    "\N{GREEK SMALL LETTER ALPHA} = ": "alpha = ",
    "\N{GREEK SMALL LETTER CHI}²": "chi²",
    "\N{GREEK SMALL LETTER EPSILON}² = ": "epsilon² = ",
    "= \N{INFINITY}": "= inf",
}


def format_number(value: Any, digits: int = 4) -> str:
    """Write a number to so many significant digits; whole numbers below a billion in full.

    Examples
    --------
    >>> [format_number(x) for x in (11.74592, 25000.0, 1.2e-9, float("inf"), float("nan"))]
    ['11.75', '25,000', '1.2e-09', 'inf', 'n/a']
    """
    number = float(value)
    if math.isnan(number):
        return MISSING
    if abs(number) < 1e9 and number.is_integer():
        return f"{int(number):,}"
    text = f"{number:,.{digits}g}"
    return f"{number:,.0f}" if "e+" in text and abs(number) < 1e6 else text


def format_pvalue(pvalue: Any, alpha: float | None = 0.05) -> str:
    """Write a p-value: never as zero, and never rounded onto the other side of ``alpha``.

    Examples
    --------
    >>> [format_pvalue(p) for p in (0.03843, 3.21e-7, 0.0, 0.050004, 1)]
    ['0.0384', '3.2e-07', '< 1e-300', '0.050004', '1']
    """
    p = float(pvalue)
    if math.isnan(p):
        return MISSING
    if p < 1e-300:
        return "< 1e-300"
    for digits in range(3, 18):
        text = f"{p:.{digits}g}" if p >= 1e-3 else f"{p:.{digits - 2}e}"
        if alpha is None or (float(text) <= alpha) == (p <= alpha):
            break
    return text


def format_chance(chance: Any) -> str:
    """Write a probability that was found by sampling, never as 0 or 1."""
    value = float(chance)
    if math.isnan(value):
        return MISSING
    if not 0.001 <= value <= 0.999:
        return "> 0.999" if value > 0.999 else "< 0.001"
    return f"{value:.3f}"


def p_equals(pvalue: Any, alpha: float | None = 0.05) -> str:
    """Write "p = 0.0384", or "p < 1e-300" where it underflowed."""
    text = format_pvalue(pvalue, alpha)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def format_label(label: Any) -> str:
    """Write a label as its user would: 0.3 for 0.1 + 0.2, and 1000 for 1000.0."""
    if isinstance(label, tuple):
        return f"({', '.join(map(format_label, label))})"
    return f"{label:.12g}" if isinstance(label, float | np.floating) else str(label)


def format_range(values: Any) -> str:
    """Write the one value that there is, or the least and the greatest."""
    numbers = np.asarray(values, float)
    numbers = numbers[~np.isnan(numbers)]
    if not numbers.size:
        return MISSING
    return " to ".join(dict.fromkeys(format_number(x) for x in (numbers.min(), numbers.max())))


def series(items: Iterable[Any], limit: int = 8) -> str:
    """Join as "a, b and c", and count those past the limit."""
    words = [format_label(item) for item in items]
    if len(words) > limit + 1:
        words[limit:] = [f"{len(words) - limit:,} more"]
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)


def plural(noun: str) -> str:
    """Name several levels of a dimension. A name that is no known noun stays as it is."""
    nouns = "algorithm problem experiment generation run individual budget target gene pair trial"
    more = "term group objective instance dimension comparison case evaluation setting function"
    return f"{noun}s" if noun in f"{nouns} {more}".split() else f"levels of {noun}"


def count(number: Any, noun: str) -> str:
    """Write "1 run", "30 runs", or "28 to 30 runs" for an array."""
    text = format_range(number)
    if text != "1":
        return f"{text} {plural(noun)}"
    return f"1 {noun}" if plural(noun) == f"{noun}s" else f"1 level of {noun}"


def level_name(dim: Any, label: Any) -> str:
    """Name one level of a dimension: "DE", but "mutation 0.05"."""
    speaks = isinstance(label, str) and (dim in (*USUAL_GROUPS, "problem") or ", " in str(dim))
    return str(label) if speaks else f"{dim} {format_label(label)}"


def slice_name(labels: Mapping[Any, Any]) -> str:
    """Name a slice by its labels."""
    return ", ".join(level_name(dim, label) for dim, label in labels.items())


def sense_words(sense: str | None) -> str:
    """Say which end is better; nothing where there is no sense."""
    return {"min": "lower is better", "max": "higher is better"}.get(sense or "", "")


def for_console(text: str) -> str:
    """Spell out the symbols of statistics that the code pages of Windows cannot print."""
    for symbol, name in _SYMBOL_NAMES.items():
        text = text.replace(symbol, name)
    return text
