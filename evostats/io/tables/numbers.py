"""Numbers as people and their spreadsheets spell them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evostats.kernels.threads import thread_map

MISSING = {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "none", "-", "--", "?"}
MISSING |= {"\N{EN DASH}", "\N{EM DASH}"}
_RESPELLINGS = (
    (r"^\([\d.,]*\d\)$", "negative or a tuple"),  # (3.0) is -3 to an accountant, so it is no number
    (r"^(?:[a-z][\w.]*\(|[\[(])+\s*([^\[\]()]*?),?\s*[\])]+$", r"\1"),  # [2.5], np.float64(2.5)
    ("[\N{MINUS SIGN}\N{EN DASH}]", "-"),
    (r"^\+", ""),
    ("\N{INFINITY}|infinity|1\\.#inf0*", "inf"),
    (r"(\d)d([+-]\d+)$", r"\1e\2"),
)
_SPACERS = "[ '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
_SAMPLE = 500
_TRUTH = {"true": True, "false": False}


@dataclass(frozen=True)
class Notation:
    """What settles a cell such as 1.234 where its own column does not."""

    stated: str | None = None
    missing: tuple[str, ...] = ()
    seen: frozenset[str] = frozenset()
    semicolons: bool = False


@dataclass(frozen=True)
class Parsed:
    """Values, the cells that gave none, and the decimal marks that some cell proves."""

    values: NDArray[np.float64]
    wrong: NDArray[np.bool_]
    ambiguous: NDArray[np.bool_]
    marks: frozenset[str]


def text_array(cells: Iterable[Any]) -> Any:
    """Return cells as Arrow text."""
    return pa.array([str(cell) for cell in cells], pa.string())


def _mask(flags: Any) -> NDArray[np.bool_]:
    return np.asarray(flags.fill_null(False), bool)


def _with_mark(text: Any, mark: str) -> NDArray[np.float64]:
    other = "," if mark == "." else "."
    whole = rf"(\d+|[1-9]\d{{0,2}}(([{other}]|{_SPACERS})\d{{3}})+)"
    pattern = rf"^-?(({whole}([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?|inf)$"
    fitting = pc.if_else(pc.match_substring_regex(text, pattern), text, None)
    bare = pc.replace_substring_regex(fitting, f"[{other}]|{_SPACERS}", "")
    return np.asarray(pc.replace_substring(bare, ",", ".").cast(pa.float64()))


def parse(text: Any, notation: Notation) -> Parsed:
    """Read each cell of an Arrow array with a decimal point and with a decimal comma."""
    text = pc.utf8_lower(pc.utf8_trim_whitespace(text))
    markers = text_array((*MISSING, *(marker.strip().lower() for marker in notation.missing)))
    empty = _mask(pc.or_(pc.is_in(text, markers), text.is_null()))
    if _mask(pc.match_substring_regex(text, r"^\+|[^\d.,e+-]")).any():
        for pattern, replacement in _RESPELLINGS:
            text = pc.replace_substring_regex(text, pattern, replacement)
        empty = empty | _mask(pc.is_in(text, markers))
    nothing = np.full(len(text), np.nan)
    point, comma = (
        np.where(empty, np.nan, _with_mark(text, m)) if notation.stated in (None, m) else nothing
        for m in ".,"
    )
    by_point, by_comma = ~np.isnan(point), ~np.isnan(comma)
    proofs = {".": by_point & ~by_comma, ",": by_comma & ~by_point}
    marks = frozenset(mark for mark, proof in proofs.items() if proof.any())
    ambiguous = by_point & by_comma & (point != comma)
    settling = marks or notation.seen
    if not settling and not notation.semicolons:
        ambiguous &= _mask(pc.match_substring(text, ","))
    values = np.where(by_point, point, comma)
    if len(settling) == 1:
        values = np.where(ambiguous & ("," in settling), comma, values)
        ambiguous[:] = False
    return Parsed(values, ~(by_point | by_comma | empty), ambiguous, marks)


def typed(
    text: Any, verbatim: Collection[str], notation: Notation
) -> tuple[pd.DataFrame, Notation]:
    """Give each text column of an Arrow table its type.

    A column stays text wherever a number would lose something: leading zeros, the digits of a
    long seed, or any spelling at all in the ``verbatim`` columns.
    """
    names = text.column_names
    columns = thread_map(lambda n: _plain(text[n], n in verbatim, notation), names)
    others = [i for i, column in enumerate(columns) if isinstance(column, pd.Categorical)]
    seen = {"." for c in columns if c.dtype.kind == "f"}
    for i in others:
        if names[i] not in verbatim:
            parsed = parse(text_array(columns[i].categories[:_SAMPLE]), notation)
            seen |= set() if parsed.wrong.mean() > 0.5 else parsed.marks
    notation = replace(notation, seen=frozenset(seen))
    for i in others:
        columns[i] = _spelled(columns[i], names[i] in verbatim, notation)
    return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False), notation


def _plain(cells: Any, verbatim: bool, notation: Notation) -> Any:
    """Cast a column of numbers as programs write them, and index the text of any other."""
    if cells.type in (pa.float64(), pa.int32()):
        return cells.to_numpy()
    if cells.type == pa.string():
        try:
            if not verbatim and has_decimal_points(cells[:_SAMPLE].to_pylist(), notation):
                return cells.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            pass
        cells = cells.dictionary_encode()
    indexed = cells.unify_dictionaries().combine_chunks()
    trimmed = pc.utf8_trim_whitespace(indexed.dictionary)
    distinct = pc.if_else(pc.equal(trimmed, ""), None, trimmed).dictionary_encode()
    codes = np.asarray(indexed.indices.fill_null(-1) if indexed.null_count else indexed.indices)
    if len(distinct.dictionary) < len(trimmed):
        codes = np.append(distinct.indices.fill_null(-1), -1)[codes]
    if not len(distinct.dictionary):
        return np.full(len(codes), None)
    if not notation.missing and not indexed.null_count and not distinct.null_count:
        try:
            numbers = distinct.dictionary.cast(pa.int64())
            if numbers.cast(pa.string()).equals(distinct.dictionary):
                return np.asarray(numbers).take(codes)
        except pa.ArrowInvalid:
            pass
    return pd.Categorical.from_codes(codes, distinct.dictionary.to_pandas(), validate=False)


def has_decimal_points(sample: Iterable[str | None], notation: Notation) -> bool:
    """Tell whether some cells prove that a column holds numbers with a decimal point."""
    if notation.stated == "," or any(m.lstrip("-")[:1].isdigit() for m in notation.missing):
        return False
    for cell in sample:
        whole, point, decimals = (cell or "").lstrip("-").partition(".")
        if point and whole.isdigit() and (len(decimals) != 3 or whole == "0" or len(whole) > 3):
            return decimals[:1].isdigit() and "." not in decimals and "," not in decimals
    return False


def _booleans(cells: pd.Categorical) -> Any:
    """Return a column of True and False as booleans, with None for its gaps; else as it is."""
    if len(cells.categories) > _SAMPLE:
        return cells
    spellings = [str(word).casefold() for word in cells.categories.tolist()]
    if not set(spellings) <= {*_TRUTH, *MISSING}:
        return cells
    values = [_TRUTH.get(word) for word in spellings]
    if None not in values and cells.codes.min() >= 0:
        return np.array(values)[cells.codes]
    return np.array([*values, None], object)[cells.codes]


def _is_word(text: str, notation: Notation) -> bool:
    """Tell a label such as ``DE`` or ``f1``, which no spelling of a number begins like."""
    markers = (*MISSING, "inf", "infinity", *(marker.strip() for marker in notation.missing))
    return text[:1].isalpha() and "(" not in text and text.lower() not in map(str.lower, markers)


def _spelled(cells: pd.Categorical, verbatim: bool, notation: Notation) -> Any:
    first = cells.categories[:5].tolist()
    if _is_word(first[0], notation) or parse(text_array(first), notation).wrong.any():
        return _booleans(cells)
    text = pa.array(cells.categories, pa.string())
    parsed = parse(text, notation)
    numbers = parsed.values
    lossy = bool(_mask(pc.match_substring_regex(text, r"^(0\d+|-?\d{16,})$")).any())
    # Beside decimal points, "1,2" is more likely a pair.
    pairs = parsed.marks == {","} and "." in notation.seen
    if parsed.wrong.any() or parsed.ambiguous.any() or pairs or np.isnan(numbers).all():
        return cells
    whole = (np.abs(numbers) < 2**53).all() and (numbers == np.round(numbers)).all()
    if verbatim:
        spellings = [repr(int(n) if whole else n) for n in numbers.tolist()]
        lossy = spellings != list(cells.categories) or bool(np.isnan(numbers).any())
    if lossy:
        return cells
    if whole and cells.codes.min() >= 0:
        return numbers.astype(np.int64)[cells.codes]
    return np.append(numbers, np.nan)[cells.codes]
