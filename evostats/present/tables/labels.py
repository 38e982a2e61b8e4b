"""The user's own names for labels and headings, and their order of the groups."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr

from evostats.log.labels import as_index, label_array
from evostats.log.names import factors, listing
from evostats.present.tex import Tex
from evostats.present.wording import level_name
from evostats.results.records import record, record_array

_PRIVATE_USE = 0xF0000


@dataclass
class Names:
    """The text for each label. TeX travels through plain text as one character of private use."""

    labels: Mapping[Any, str | Tex]
    tex: dict[str, Tex] = field(default_factory=dict)
    # The new names of levels, by each heading in which one may stand.
    levels: dict[str, str] = field(default_factory=dict)

    def text(self, text: str | Tex) -> str:
        """Return text as it is, and for TeX the character that stands for it."""
        if not isinstance(text, Tex):
            return str(text)
        if text not in self.tex.values():
            self.tex[chr(_PRIVATE_USE + len(self.tex))] = text
        return next(sign for sign, own in self.tex.items() if own == text)

    def of(self, label: Any) -> Any:
        """Return a label's new name, or else the label. True is no name for 1."""
        for key, text in self.labels.items():
            if key == label and isinstance(key, bool) == isinstance(label, bool):
                return self.text(text)
        return label

    def heading(self, text: str) -> str:
        """Rename a heading. A level that has its new name already stands without its factor."""
        return self.levels[text] if text in self.levels else str(self.of(text))


def relabelled(result: xr.Dataset, names: Names) -> xr.Dataset:
    """Rename the levels of every factor, and the control with them."""
    control = record_array(result, "control")
    sides = [side for side in "ab" if side in result.coords]
    keys = [*factors(result), *sides, record(result, "by"), "problem"]
    keys += [] if control is None else [control.name]
    renamed: dict[Hashable, Any] = {}
    for key in {*keys} & {*result.coords}:
        variable = result.variables[key]
        old = variable.values.ravel().tolist()
        new = [names.of(label) for label in old]
        if len(set(new)) < len(set(old)):
            raise ValueError(f"labels= gives several levels of {key!r} one name. Keep them apart.")
        for name in (name for name, label in zip(new, old, strict=True) if name != label):
            names.levels |= {name: name, level_name(key, name): name}
        if new != old:
            values = label_array(new).reshape(variable.shape)
            values = as_index(values) if key in result.dims else values
            renamed[key] = (variable.dims, values, variable.attrs)
    stacked = [key for key in renamed if key in result.indexes and result.indexes[key].nlevels > 1]
    return result.reset_index(stacked, drop=True).assign_coords(renamed)


def reordered(result: xr.Dataset, by: str | None, order: Sequence[Any]) -> xr.Dataset:
    """Put these groups first, in this order."""
    groups = np.ravel(result[by].values).tolist() if by in result.coords else []
    if unknown := [label for label in order if label not in groups]:
        raise ValueError(
            f"order= names {listing(unknown)}, but the groups are {listing(groups) or 'none'}."
        )
    place = {label: i for i, label in enumerate(dict.fromkeys(order))}
    for dim in {by, "a", "b"} & {*result.dims}:
        places = [place.get(label, len(place)) for label in result[dim].values.tolist()]
        result = result.isel({dim: np.argsort(places, kind="stable")})
    return result
