"""The parameters that `tune` searches, each as a map from the unit interval to its values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from evostats.parameters import require_number, require_positive

Reals = NDArray[np.float64]


@dataclass(frozen=True)
class Parameter:
    """A "real" or "log" one has two ends as its ``values``; "integer" and "choice" list theirs."""

    name: str
    scale: Literal["real", "log", "integer", "choice"]
    values: Sequence[Any]

    @property
    def discrete(self) -> bool:
        """Whether the values can be counted."""
        return self.scale in ("integer", "choice")

    def snap(self, unit: Reals) -> Reals:
        """Move each position to the middle of its value's share, so equal values coincide."""
        count = len(self.values)
        return (np.minimum(unit * count // 1, count - 1) + 0.5) / count if self.discrete else unit

    def value(self, unit: float) -> Any:
        """Return the value at a snapped position."""
        if self.discrete:
            return self.values[int(unit * len(self.values))]
        low, high = self.values
        value = low * (high / low) ** unit if self.scale == "log" else low + (high - low) * unit
        return float(min(value, high))

    def labels(self, units: Reals) -> NDArray[Any]:
        """Return values as netCDF can hold them: choices of mixed or other types become text."""
        values = [self.value(unit) for unit in units]
        if self.scale == "choice" and not _plain(self.values):
            values = [_text(value) for value in values]
        return np.array(values)

    def features(self, unit: Reals) -> Reals:
        """Return the model's columns; a choice gets one per value, as it has no order."""
        if self.scale != "choice":
            return unit[:, None]
        return np.eye(len(self.values)).take((unit * len(self.values)).astype(int), axis=0)

    def levels(self) -> Reals:
        """Return positions at which to show the parameter's effect."""
        steps = len(self.values) if self.scale == "choice" else 25
        return np.unique(self.snap(np.linspace(0, 1, steps)))


def read_space(space: Mapping[str, Any]) -> list[Parameter]:
    """Check the user's description of the parameters."""
    if not isinstance(space, Mapping) or not space:
        raise ValueError('space must name the parameters to tune, as in {"tau": (0.01, 1.0)}.')
    return [_parameter(name, entry) for name, entry in space.items()]


def _parameter(name: str, entry: Any) -> Parameter:
    entry_name = f"space[{name!r}]"
    if isinstance(entry, range | list | np.ndarray):
        values = entry.tolist() if isinstance(entry, np.ndarray) else entry
        if len(values) < 2:
            raise ValueError(
                f"{entry_name} needs two values or more. Pass a fixed one as {name}=..."
            )
        if isinstance(values, list) and len({*map(_text, values)}) < len(values):
            raise ValueError(f"{entry_name} holds two choices of the same name or value.")
        return Parameter(name, "integer" if isinstance(entry, range) else "choice", values)
    logarithmic = isinstance(entry, tuple) and entry[2:] == ("log",)
    ends = entry[:2] if logarithmic else entry
    if not isinstance(ends, tuple) or len(ends) != 2 or any(isinstance(e, str) for e in ends):
        raise ValueError(
            f'{entry_name}={entry!r} must be (low, high) or (low, high, "log") for a real number, '
            "a range for a whole number, or a list of choices."
        )
    for end in ends:
        (require_positive if logarithmic else require_number)(f"An end of {entry_name}", end)
    if not ends[0] < ends[1]:
        raise ValueError(f"{entry_name}={entry!r} must have its low end first.")
    return Parameter(name, "log" if logarithmic else "real", ends)


def _plain(values: Sequence[Any]) -> bool:
    return {*map(type, values)} in ({bool}, {int}, {float}, {int, float})


def _text(value: Any) -> str:
    return str(getattr(value, "__name__", value))
