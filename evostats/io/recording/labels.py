"""The labels of a recorded run: their types, and the name that they give the run."""

import ast
import hashlib
import json
import math
import re
import uuid
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

# These tell repetitions apart, so they label runs and never become dimensions.
IDENTITIES = ("run_id", "seed", "instance")

_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)|np\.(True|False)_")


def plain(name: str, value: Any) -> Any:
    """Return a label as None, a boolean, a number, a tuple of such or, failing that, text."""
    value = value.item() if isinstance(value, np.generic) else value
    if _keeps_type(value):
        return _builtin(value)
    text = str(getattr(value, "__name__", value))
    if " at 0x" in text:
        raise ValueError(f"{name}={text} would differ from run to run. Label it with a name.")
    return text


def _keeps_type(value: Any) -> bool:
    if type(value) is tuple:
        return all(type(item) in (str, np.str_) or _keeps_type(item) for item in value)
    if isinstance(value, float | np.floating):
        return not math.isnan(value)  # NaN equals nothing, so it could not be selected
    return value is None or isinstance(value, int | np.integer | np.bool_)


def _builtin(value: Any) -> Any:
    return tuple(map(_builtin, value)) if type(value) is tuple else np.asarray(value).item()


def from_json(value: Any) -> Any:
    """Restore the tuples that JSON holds as lists."""
    return tuple(map(from_json, value)) if isinstance(value, list) else value


def name_of(factors: Mapping[str, Any], labels: Mapping[str, Any]) -> str:
    """Name a run by what identifies it, so that recording it twice is noticed."""
    return _name(factors, labels, _whole_as_int)


def version_1_name(factors: Mapping[str, Any], labels: Mapping[str, Any]) -> str:
    """Return `name_of` the labels that version 1 stored for these, as the user gave them."""
    return _name(factors, labels, _version_1_label)


def _name(
    factors: Mapping[str, Any], labels: Mapping[str, Any], spell: Callable[[Any], Any]
) -> str:
    if "seed" not in labels and "run_id" not in labels:
        return uuid.uuid4().hex
    identity = dict.fromkeys(IDENTITIES)
    identity |= {name: spell(labels[name]) for name in IDENTITIES if name in labels}
    identity |= {name: spell(label) for name, label in factors.items()}
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:32]


def _whole_as_int(label: Any) -> Any:
    """Spell 1.0 as 1, since both are one label."""
    if isinstance(label, tuple):
        return list(map(_whole_as_int, label))
    return int(label) if isinstance(label, float) and label.is_integer() else label


def _version_1_label(value: Any) -> Any:
    label = plain("", value)
    return str(value) if _was_text(label) else _whole_as_int(label)


def _was_text(label: Any) -> bool:
    """Tell whether a store of version 1 holds a label of this type as text."""
    return label is None or isinstance(label, bool | tuple)


def retyped(texts: Iterable[str], later: Iterable[Any]) -> dict[str, Any]:
    """Map the text labels of version 1 runs to the types that later runs of that factor have.

    Text that later runs also use stays text, and so does all if no later run has such a type.
    """
    later = list(later)
    typed = {str(label): label for label in later if _was_text(label)}
    if not typed:
        return {}
    found = {}
    for text in set(texts).difference(later):
        bare = _NUMPY_SCALAR.sub(r"\1\2", text)
        try:
            label = typed[bare] if bare in typed else ast.literal_eval(bare)
        except (ValueError, SyntaxError):
            continue
        if _was_text(label) and str(label) == bare:
            found[text] = plain("", label)
    return found
