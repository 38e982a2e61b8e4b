"""Samples whose members are whole fronts, read under the rules that hold for any other score.

`resolve` picks one number of each run. Here that number is a bookmark: its whole part is the
generation that holds the front, and its fraction a fingerprint, by which copied runs show.
"""

import functools
import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.kernels.threads import thread_map
from evostats.log.clock import are_unequal
from evostats.log.labels import as_index
from evostats.log.names import Log, as_dataset
from evostats.log.roles import EACH_OBJECTIVE
from evostats.measures.fronts.points import POINT_DIMS, Points, points_of, stacked
from evostats.measures.fronts.references import no_references
from evostats.measures.fronts.walk import as_indicator
from evostats.measures.rows import coordinates, over_rows
from evostats.results.kinds import Kind
from evostats.samples.layout import Samples
from evostats.samples.resolve import resolve

_POINTS_WORTH_A_THREAD = 1000


@dataclass(frozen=True)
class FrontSamples:
    """Samples of bookmarks, each run's front as losses, and each slice's problem and objectives."""

    samples: Samples
    points: Points
    fronts: Array
    problem: Array
    had: Array

    def slices(self) -> Iterator[tuple[int, ...]]:
        """Yield the index of each slice in which there are runs."""
        return (index for index in np.ndindex(self.had.shape[:-1]) if self.had[index].any())

    def laid_out(self) -> Array:
        """Return the fronts in their own units, as ``(..., group, member, point, objective)``."""
        members, nothing = self.samples.n.max(), np.empty((0, len(self.points.signs)))
        listed = []
        for index in np.ndindex(self.fronts.shape[:-1]):
            runs = [front for front in self.fronts[index] if front is not None]
            listed += [self.points.in_own_units(front, self.had[index[:-1]]) for front in runs]
            listed += [nothing] * (members - len(runs))
        return stacked(listed, (*self.fronts.shape[:-1], members))

    def supposed(self, samples: Samples) -> Array:
        """Mark with 1 and -1 the runs that a doubt supposes to have done best and worst."""
        own = self.samples.values
        changed = (samples.values != own) & ~np.isnan(samples.values)
        best = samples.values >= np.fmax.reduce(own, axis=(-2, -1), keepdims=True)
        return np.where(changed, np.where(best, 1, -1), 0)

    def result(self, variables: dict[str, Any], **records: Any) -> xr.Dataset:
        """Label arrays as `Samples.result` does, with the log's objectives."""
        of = "all points so far" if self.points.archive else "each population"
        records |= {"subject": f"the front of {of}", "sense": "none"}
        objectives = coordinates(self.points.log, ["objective"])
        coords = {str(n): v for n, v in objectives.variables.items() if v.dims == ("objective",)}
        for dims, array in variables.values():
            for dim, size in zip(dims[::-1], array.shape[::-1], strict=False):
                if dim in ("point", "member"):
                    coords[dim] = xr.Variable(dim, np.arange(size))
        coords |= records.pop("coords", {})
        result = self.samples.result(variables, coords=coords, **records)
        sets = {name: values for name, values in result.items() if "point" in values.dims}
        return result.assign({n: x.assign_attrs(sense=EACH_OBJECTIVE) for n, x in sets.items()})


def front_samples(
    log: Log,
    kind: Kind,
    archive: bool | None,
    use: Literal["verdict", "description"],
    *,
    paired: bool | None = False,
    **options: Any,
) -> FrontSamples:
    """Find the front of each run that a call compares. The options are those of `resolve`."""
    if given := [name for name in ("score", "precision", "unit") if options.get(name)]:
        raise ValueError(f"{kind.name} takes the whole front of each run. Leave out {given[0]}=.")
    points = points_of(as_dataset(log), kind.name, archive)
    references = no_references(points)
    function = functools.partial(_bookmarks, points.signs)
    length = {"generation": points.values.sizes["generation"]}
    marks = over_rows(function, [(points.values, POINT_DIMS)], [length])[0].compute()
    carried = {"score": "best_so_far"} if points.archive else {}
    bookmarks = as_indicator(points, references, marks, "front", sense="max", **carried)
    options |= {"use": use, "unit": "run", "paired": paired}
    samples = resolve(bookmarks, None, kind, **options)
    if use == "description" and options.get("budget") is None and options.get("generation") is None:
        samples = _at_equal_cost(samples, bookmarks, options)
    # A bookmark says nothing of quality, so the best that a run could have done is beyond them all.
    doubts = [
        doubt
        if doubt.cause in ("lost", "skipped", "outspent")
        else replace(doubt, best=np.array(np.inf))
        for doubt in samples.doubts
    ]
    samples = replace(samples, doubts=tuple(doubts))

    shape = tuple(points.cells.values())
    numbers = np.arange(np.prod(shape), dtype=float).reshape(shape)
    cells = samples.like_values(xr.Variable(tuple(points.cells), numbers))
    problems = references.problems
    of_runs = problems.of_runs(points.cells)
    objectives = problems.objectives(points.objectives_had())
    fronts = np.full(samples.values.shape, None, object)
    had = np.zeros((*samples.values.shape[:-2], len(points.signs)), bool)
    problem = np.full(had.shape[:-1], -1)
    wanted = {}
    for index in map(tuple, np.argwhere(~np.isnan(samples.values))):
        cell = tuple(map(int, np.unravel_index(int(cells[index]), shape)))
        own = objectives[of_runs[cell]]
        if had[index[:-2]].any() and (had[index[:-2]] != own).any():
            raise ValueError(
                f"The runs{samples.slice_name(index[:-2])} differ in their objectives."
            )
        problem[index[:-2]], had[index[:-2]] = of_runs[cell], own
        wanted[index] = functools.partial(points.front, cell, own, int(samples.values[index]))
    # On small fronts, threads would only queue for the GIL.
    is_large = points.most_per_front > _POINTS_WORTH_A_THREAD
    found = (thread_map if is_large else map)(operator.call, list(wanted.values()))
    for index, front in zip(wanted, found, strict=True):
        fronts[index] = front
    return FrontSamples(samples, points, fronts, problem, had)


def _bookmarks(signs: Array, runs: Array) -> Array:
    """Give each generation the bookmark of the first since which its points have not changed."""
    weights = signs * np.pi ** (1 + 1 / np.arange(1, len(signs) + 1))
    finite = np.isfinite(runs)
    prints = np.sin(np.where(finite, runs, 0) @ weights).sum(axis=2) + finite.sum(axis=(2, 3))
    changed = np.diff(prints, prepend=np.nan) != 0
    logged = ~np.asarray(np.isnan(runs).all(axis=(2, 3)))
    changed[:, 1:] |= ~logged[:, :-1]
    since = np.maximum.accumulate(np.where(changed, np.arange(runs.shape[1]), 0), axis=1)
    return np.where(logged, since + prints % 1 / 2, np.nan)


def _at_equal_cost(samples: Samples, bookmarks: xr.DataArray, options: dict[str, Any]) -> Samples:
    """Read groups of unequal budgets at the least of those, if every run has a front there."""
    clock = bookmarks.coords.get("evaluations")
    if samples.reach is None or clock is None or "generation" not in clock.dims:
        return samples
    # A single run does not show whether it ended by itself or at a limit.
    had = np.where(samples.n == 1, samples.spent, samples.reach)  # type: ignore[arg-type]
    had = np.where(np.isfinite(had), had, np.nan)
    if samples.by == ("generation",) or not are_unequal(had).any():
        return samples
    least = np.fmin(np.fmin.reduce(had, axis=-1), np.fmax.reduce(samples.spent, axis=-1))  # type: ignore[arg-type]
    least = np.where(np.isnan(least), np.nanmin(least), least)
    labels = {dim: as_index(samples.labels(dim)) for dim in samples.slices}
    budget = (
        float(least.min()) if np.ptp(least) == 0 else xr.DataArray(least, labels, samples.slices)
    )
    options = {**options, "budget": budget}
    try:
        equal = resolve(bookmarks, None, samples.kind, **options)
    except ValueError:  # no run had begun, or the runs of one problem are labels along "run"
        return samples
    if (equal.n != samples.n).any():
        return samples
    first = (had <= least[..., None]) & are_unequal(had)[..., None]
    return equal.recording(ended_first=samples.per_group(first))
