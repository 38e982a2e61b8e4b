"""Labels as users give them: their order, and arrays that keep their type."""

import functools
import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@functools.lru_cache(maxsize=4096, typed=True)
def natural_key(label: Hashable) -> list[tuple[float, str]]:
    """Sort key under which ``run2`` comes before ``run10``."""
    pieces = re.split(r"(\d+)", str(label))
    return [(int(piece), "") if i % 2 else (0, piece.casefold()) for i, piece in enumerate(pieces)]


def label_array(labels: Iterable[Any]) -> NDArray[Any]:
    """Put labels along one axis, each with its type.

    Text, booleans and numbers get NumPy's types. Mixtures, None and tuples stay Python objects.
    """
    plain = [label.item() if isinstance(label, np.generic) else label for label in labels]
    types = {type(label) for label in plain}
    if types in ({str}, {bool}) or types <= {int, float}:
        return np.array(plain)
    return np.fromiter(plain, object, len(plain))


def as_index(labels: NDArray[Any]) -> Any:
    """Prepare labels for a coordinate, in which pandas would turn None beside text into NaN."""
    return pd.Index(labels, dtype=object, tupleize_cols=False) if labels.dtype == object else labels


def position_of(label: Any, labels: Iterable[Any]) -> int:
    """Find a label by its value. ``.sel`` would take booleans for a mask, and None for nothing."""
    plain = label.item() if isinstance(label, np.generic) else label
    known = [each.item() if isinstance(each, np.generic) else each for each in labels]
    return known.index(plain)
