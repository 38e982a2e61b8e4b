"""What each problem of a log is measured against, and the words that record it."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.names import listing
from evostats.measures.rows import spanning

# The attributes by which a measure names the coordinate that states its references, and knows them.
REFERENCES, CHECKSUMS = "references", "reference_checksums"
_MEASURES = "hypervolume igd igd_plus epsilon spread spacing coverage qd_score"
# Runs that differ in one of these labels have different fronts.
_IDENTITY = ("problem", "dimension", "instance")


@dataclass(frozen=True)
class Problems:
    """The distinct problems of a log: their ``labels``, and ``which`` of them each run is of."""

    labels: list[dict[str, Any]]
    which: xr.Variable

    def each(self, given: Any, what: str, purpose: str) -> list[Any]:
        """List what each problem gets of one value for all, or of a mapping by ``problem``."""
        if not isinstance(given, Mapping) or isinstance(given, xr.Dataset):
            return [given] * len(self.labels)
        names = [labels.get("problem") for labels in self.labels]
        if missing := [name for name in dict.fromkeys(names) if name not in given]:
            raise ValueError(f"{purpose} got no {what} for the problem {listing(missing)}.")
        return [given[name] for name in names]

    def naming(self, number: int) -> str:
        """Name a problem within an error's sentence."""
        labels = self.labels[number].items()
        words = ", ".join(f"{name} {listing([label])}" for name, label in labels)
        return f" for the {words}" if words else ""

    def of_runs(self, cells: Mapping[str, int]) -> Array:
        """Return each run's problem; -1 for padding, which has no labels."""
        return spanning(self.which, cells).transpose(*cells).values

    def objectives(self, had: xr.Variable) -> list[Array]:
        """Mark for each problem the objectives that its runs have."""
        cells = {str(d): n for d, n in (dict(had.sizes) | dict(self.which.sizes)).items()}
        count = cells.pop("objective")
        marks = had.set_dims({**cells, "objective": count}).values
        numbers = self.of_runs(cells)
        found = [marks[numbers == number] for number in range(len(self.labels))]
        for number, own in enumerate(found):
            if len(np.unique(own[own.any(axis=1)], axis=0)) > 1:
                raise ValueError(
                    f"The runs{self.naming(number)} differ in their number of objectives. Give "
                    "each problem a label of its own along 'problem'."
                )
        return [own.any(axis=0) for own in found]

    def stating(self, texts: Sequence[str]) -> xr.Variable:
        """Lay out a text for each problem, along the dimensions on which it varies."""
        stated = xr.Variable(self.which.dims, np.array([*texts, ""])[self.which.values])
        for dim in stated.dims:
            if (stated == stated.isel({dim: 0})).all():
                stated = stated.isel({dim: 0})
        return stated


def problems_of(log: xr.Dataset, cells: Mapping[str, int]) -> Problems:
    """Tell a log's problems apart. ``cells`` are the dimensions that tell its runs apart."""
    known = {
        name: log.variables[name].to_base_variable()
        for name in _IDENTITY
        if name in log.coords and set(log.variables[name].dims) <= set(cells)
    }
    if "problem" in cells and "problem" not in known:
        known["problem"] = xr.Variable("problem", np.arange(cells["problem"]))
    known = {
        name: labels
        for name, labels in known.items()
        if name == "problem" or len({*filter(_is_label, labels.values.ravel().tolist())}) > 1
    }
    sizes = {dim: n for dim, n in cells.items() if any(dim in v.dims for v in known.values())}
    columns = [labels.set_dims(sizes).values.ravel().tolist() for labels in known.values()]
    rows = [tuple(x if _is_label(x) else None for x in row) for row in zip(*columns, strict=True)]
    rows = rows or [()]
    along_runs = "problem" in known and "run" in known["problem"].dims
    distinct = [row for row in dict.fromkeys(rows) if not (along_runs and row[0] is None)]
    numbers = {row: number for number, row in enumerate(distinct)}
    which = np.reshape([numbers.get(row, -1) for row in rows], tuple(sizes.values()))
    labels = [dict(zip(known, row, strict=True)) for row in distinct]
    return Problems(labels, xr.Variable(tuple(sizes), which))


def _is_label(label: Any) -> bool:
    return label != "" and not (isinstance(label, float) and np.isnan(label))


def spelled(point: Any) -> str:
    """Write a point for a caption."""
    return f"({', '.join(f'{x + 0.0:.6g}' for x in point)})"


def checksums(texts: Iterable[Any]) -> str:
    """Sum up the texts of references in a few characters each."""
    known = {text for text in texts if isinstance(text, str) and text}
    return " ".join(sorted(f"{zlib.crc32(text.encode()):08x}" for text in known))


def stated_references(data: xr.Dataset, attrs: Mapping[Any, Any]) -> xr.DataArray | None:
    """Find the coordinate that states the references of a variable with these attributes.

    A measure of an indicator, such as its `fixed_target`, has kept only the coordinate.
    """
    names = [f"{name}_reference" for name in _MEASURES.split() if "fitness" not in data]
    found = [
        name
        for name in ([attrs[REFERENCES]] if REFERENCES in attrs else names)
        if name in data.coords
    ]
    if len(found) != 1:
        return None
    stated = data.coords[found[0]]
    own, present = set(attrs.get(CHECKSUMS, "").split()), set(checksums(stated.values.flat).split())
    # A selection has fewer and a join has more. Others are those of another measure: assigning
    # an indicator to a log that has one already keeps the first one's coordinate.
    return stated if own <= present or present <= own else xr.DataArray("not known")
