"""Columns as integer codes, and the groups of rows that they form."""

import html
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evostats.kernels.threads import thread_map
from evostats.log.labels import label_array, natural_key

Codes = NDArray[np.integer[Any]]

_STRETCH = 2**17
# A terminal's colour codes, spaces without width, and byte-order marks.
INVISIBLE = re.compile(r"\x1b\[[\d;:?]*[A-Za-z]|\x1b\(B|[\u200b\ufeff]")
_MARKUP = re.compile(r"</?\w+>|^\*\*|(?<=\w)\*\*$|[\t\r\n]")


@dataclass(frozen=True)
class Key:
    """Each row's position among the labels."""

    codes: Codes
    labels: NDArray[Any]

    def __len__(self) -> int:
        return len(self.labels)


Keys: TypeAlias = Mapping[str, Key]


def key_of(values: Any, *, natural: bool = False) -> Key:
    """Index values: numbers ascending, text as it comes, and -1 where one is missing."""
    cells = values if isinstance(values, pd.Series) else pd.Series(values, copy=False)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes = cells.array.codes.astype(np.int32)  # type: ignore[attr-defined]
        key = Key(codes, cells.dtype.categories.to_numpy())
        if codes.min() >= 0:
            used = _dense(codes)
            key = Key(used.codes, key.labels[used.labels])
    elif isinstance(cells.dtype, np.dtype) and cells.dtype.kind == "i":
        return _dense(cells.to_numpy(np.promote_types(cells.dtype, np.int32)))
    else:
        if cells.dtype == object and pd.api.types.infer_dtype(cells).startswith("mixed"):
            cells = pd.Series(label_array(map(_hashable, cells)), dtype=object)
        codes, labels = pd.factorize(cells, sort=cells.dtype.kind != "O")
        key = Key(codes, pd.Index(labels).infer_objects().to_numpy())
    if key.labels.dtype.kind == "O":
        key = _as_seen(key)
    if natural and key.labels.dtype.kind == "O" and len(key):
        order = sorted(range(len(key)), key=lambda k: natural_key(key.labels[k]))
        return Key(np.append(np.argsort(order), -1)[key.codes], key.labels[order])
    return key


def _as_seen(key: Key) -> Key:
    """Join the labels that differ only in what no screen shows."""
    if not INVISIBLE.search("".join(label for label in key.labels if isinstance(label, str))):
        return key
    seen = (INVISIBLE.sub("", one).strip() if isinstance(one, str) else one for one in key.labels)
    codes, labels = pd.factorize(label_array(seen))
    return Key(np.append(codes, -1)[key.codes], labels.astype(object))


def key_with_gaps(values: Any) -> Key:
    """Index values, with the missing ones as a label of their own."""
    key = key_of(values)
    if key.codes.min() >= 0:
        return key
    return Key(np.where(key.codes < 0, len(key), key.codes), label_array([*key.labels, None]))


def _hashable(cell: Any) -> Any:
    """Return a list as the tuple that it was before Parquet or JSON stored it."""
    if isinstance(cell, np.ndarray):
        cell = cell.tolist()
    return tuple(map(_hashable, cell)) if isinstance(cell, list) else cell


def _dense(numbers: Codes) -> Key:
    """Index integers by counting, which is several times faster than hashing them."""
    low, high = int(numbers.min()), int(numbers.max())
    if high - low > 4 * len(numbers):
        return Key(*pd.factorize(numbers.astype(np.int64, copy=False), sort=True))
    shifted = numbers - low if low else numbers
    used = np.zeros(high - low + 1, bool)
    used[shifted[::61]] = True  # a sample meets every label of most tables
    if not used.all():
        used[shifted] = True
    return Key(shifted if used.all() else (used.cumsum() - 1)[shifted], np.flatnonzero(used) + low)


def counted(codes: Codes) -> Key:
    """Label codes by themselves."""
    return Key(codes, np.arange(codes.max() + 1))


def groups(keys: Iterable[Key], rows: int) -> Key:
    """Number the combinations of keys that occur, in their sorted order."""
    joined: list[Key] = []
    for key in keys:
        if math.prod(map(len, joined)) * len(key) >= 2**62:
            joined = [_dense(flat_codes(joined, rows))]
        joined.append(key)
    return _dense(flat_codes(joined, rows))


def flat_codes(keys: Sequence[Key], rows: int) -> Codes:
    """Return each row's position in a flattened array over these keys."""
    codes: Codes = np.zeros(rows, np.int32 if math.prod(map(len, keys)) < 2**31 - 1 else np.int64)

    def fill(start: int) -> None:  # a stretch that stays in the cache
        part = codes[start : start + _STRETCH]
        for key in keys:
            part *= len(key)
            part += key.codes[start : start + _STRETCH]

    thread_map(fill, range(0, rows, _STRETCH))
    return codes


def first_rows(group: Key) -> Codes:
    """Return the first row of each group."""
    first = np.zeros(len(group), np.intp)
    first[group.codes[::-1]] = np.arange(len(group.codes))[::-1]
    return first


def is_constant(values: NDArray[Any], group: Key) -> bool:
    """Tell whether each group has one value."""
    one = np.empty(len(group), values.dtype)
    for rows in (slice(1000), slice(None)):  # the first rows nearly always settle it
        one[group.codes[rows]] = values[rows]
        if not np.array_equal(one[group.codes[rows]], values[rows], values.dtype.kind in "fmM"):
            return False
    return True


def is_contiguous(group: Key) -> bool:
    """Tell whether each group's rows stand together."""
    return bool(np.count_nonzero(np.diff(group.codes)) == len(group) - 1)


def positions(group: Key) -> Codes:
    """Number the rows of each group from 0."""
    return pd.Series(group.codes).groupby(group.codes, sort=False).cumcount().to_numpy(np.intp)


def ranks(key: Key, group: Key) -> Key:
    """Number a key's labels from 0 within each group."""
    pairs = groups((group, key), len(key.codes))
    owner = group.codes[first_rows(pairs)]
    return counted((np.arange(len(pairs)) - np.searchsorted(owner, owner))[pairs.codes])


def trend(values: NDArray[Any], group: Key) -> float:
    """Return the rank correlation of values with their order within each group, from -1 to 1."""
    rows = pd.DataFrame({"value": values, "order": np.arange(len(values)), "group": group.codes})
    grouped = rows.iloc[:_STRETCH].dropna().groupby("group")
    ranked = grouped.rank().sub((grouped["order"].transform("size") + 1) / 2, axis=0)
    scale = math.sqrt(np.square(ranked.to_numpy()).sum(axis=0).prod())
    return float((ranked["value"] * ranked["order"]).sum() / scale) if scale else 0.0


def steps(values: NDArray[Any], group: Key) -> NDArray[Any]:
    """Return the sign of each change from one row of a group to its next."""
    order = np.argsort(group.codes, kind="stable")
    earlier, later = values[order][:-1], values[order][1:]
    signs = (later > earlier).astype(int) - (later < earlier)
    within: NDArray[Any] = signs[np.diff(group.codes[order]) == 0]
    return within


def misspelt(key: Key) -> tuple[int, str] | None:
    """Find a row whose label is a rare spelling of another, and would become a group of its own."""
    spellings: dict[str, list[int]] = {}
    for k, label in enumerate(key.labels):
        plain = unicodedata.normalize("NFKC", html.unescape(str(label))).casefold()
        plain = _MARKUP.sub("", plain.strip()).rstrip(".")
        spellings.setdefault(plain, []).append(k)
    for alike in (found for found in spellings.values() if len(found) > 1):
        counts = np.bincount(key.codes)
        rarest, *_, commonest = sorted(alike, key=lambda k: counts[k])
        if 2 * counts[rarest] <= counts.max():
            usual = key.labels[commonest]
            why = f"is nearly {usual!r}. Spell them alike or, if they differ, name them apart."
            return int(np.argmax(key.codes == rarest)), why
    return None
