"""One run's pedigree, checked, and linked for the kernels."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evostats import kernels
from evostats.kernels.blocks import Array

# Ids serve as places in a table while it is at most so many times as long as the run.
_SPARSEST = 8
# So many wins without one loss show that the losers were not logged.
_MANY_WINS = 10


class PedigreeError(ValueError):
    """A run's ids and parents cannot be true."""


@dataclass(frozen=True)
class Pedigree:
    """A run as rows: one for each individual in each generation, parents before their children.

    `sources` lists the earlier rows that each comes from: a newborn's parents, or a survivor's
    previous row. `births` gives the row in which its individual first appears. `starts` gives each
    generation's first row, and the end. `positions` places the generations in the log, and `cells`
    the rows in the run's arrays, which `boxes` holds by name.
    """

    sources: Array
    births: Array
    starts: Array
    positions: Array
    cells: Array | slice
    boxes: Mapping[str, Array]

    def __len__(self) -> int:
        return len(self.births)

    def column(self, name: str) -> Array:
        """Return one of the run's arrays, with a value for each row."""
        return self.boxes[name].reshape(-1)[self.cells]

    def ids_of(self, rows: Array) -> Array:
        """Return the ids of some rows, as text or as numbers that padding leaves exact."""
        ids = self.column("ids")[rows]
        return ids.astype(float) if ids.dtype.kind in "iuf" else _as_text(ids).astype(str)

    @functools.cached_property
    def members(self) -> Array:
        """Which rows belong to their generation's population. Others only hold a birth."""
        return np.array(self.column("alive"))

    @functools.cached_property
    def values(self) -> Array:
        """The trait of each row, NaN where it is missing."""
        return np.where(self.members, self.column("values"), np.nan).astype(float, copy=False)

    @functools.cached_property
    def is_birth(self) -> Array:
        """Which rows are their individual's first."""
        marks: Array = self.births == np.arange(len(self), dtype=np.int32)
        return marks

    @functools.cached_property
    def is_dropped(self) -> Array:
        """Which rows are offspring that selection dropped at birth."""
        if "dropped" not in self.boxes:
            return np.zeros(len(self), bool)
        return np.asarray(self.column("dropped") == 1)

    @property
    def is_new(self) -> Array:
        """Which rows are of individuals that were born in that row's generation."""
        return np.asarray(self.births >= np.repeat(self.starts[:-1], np.diff(self.starts)))

    @property
    def is_founder(self) -> Array:
        """Which rows are the birth of an individual without parents."""
        marks: Array = self.sources[:, 0] == kernels.pedigrees.NONE
        return marks

    @property
    def generations(self) -> Array:
        """The labels of the run's generations."""
        return self.boxes["generation"][self.positions]

    def generation_of(self, rows: Array) -> Array:
        """Return the number, from 0, of each row's generation."""
        return np.searchsorted(self.starts, rows, side="right") - 1

    def totals(self, values: Array) -> Array:
        """Sum a value of each row over each generation."""
        return np.add.reduceat(values, self.starts[:-1], dtype=float)

    @functools.cached_property
    def holds_populations(self) -> bool:
        """Whether most generations come from the one before, and not from an archive of births."""
        known = np.where(self.sources >= 0, self.sources, len(self)).reshape(-1)
        oldest = np.minimum.reduceat(known, self.starts[:-1] * self.sources.shape[1])
        return bool(2 * np.count_nonzero(oldest[1:] < self.starts[:-2]) < max(len(oldest) - 1, 1))

    def last_members(self) -> Array:
        """List the rows of the last population; of an archive, those without descendants."""
        if not self.holds_populations:
            is_tip = self.members.copy()
            is_tip[self.sources[self.sources >= 0]] = False
            return np.flatnonzero(is_tip)
        if not self.members.any():
            return np.empty(0, int)
        start = self.starts[
            self.generation_of(np.array(len(self) - 1 - self.members[::-1].argmax()))
        ]
        rows: Array = start + np.flatnonzero(self.members[start:])
        return rows

    @property
    def knows_all_parents(self) -> bool:
        """Whether every parent after the first generation is logged."""
        return not (self.sources[self.starts[1] :] == kernels.pedigrees.UNKNOWN).any()

    @functools.cached_property
    def gaps(self) -> Array:
        """Which generations follow some that the log lacks.

        Labels that jump may also be times of birth. They are taken as such where every parent is
        known, and either the ids leave no number out or no survivor could hide a birth.
        """
        jumps = np.diff(self.generations, prepend=self.generations[0]) > 1
        if not jumps.any() or not self.knows_all_parents:
            return jumps
        ids = self.column("ids")[self.is_birth]
        are_counted = ids.dtype.kind in "iuf" and np.ptp(ids) + 1 == len(ids)
        return np.zeros_like(jumps) if are_counted or self.is_birth.all() else jumps

    @property
    def is_thinned(self) -> bool:
        """Whether only every n-th generation is logged."""
        steps = np.diff(self.generations)
        if not self.gaps.any():
            return False
        return bool(2 * np.count_nonzero(self.gaps[1:] & (steps == np.median(steps))) > len(steps))

    def evaluations(self) -> Array:
        """Return what the run had spent by each of its generations, NaN where not logged."""
        if "evaluations" not in self.boxes:
            return np.full(len(self.positions), np.nan)
        return self.boxes["evaluations"][self.positions].astype(float)

    def logged_births(self) -> float:
        """Return the least share of the births after the first generation that have a value.

        Masked values, further evaluations and gaps each show births that the log lacks. Without
        evaluations it is 0 where only winners are logged, and NaN where nothing shows a lack.
        """
        later = slice(self.starts[1], None)
        born = np.count_nonzero(self.is_birth[later])
        valued = np.count_nonzero(self.is_birth[later] & ~np.isnan(self.values[later]))
        first, last = self.evaluations()[[0, -1]]
        if last > first:
            return float(valued / max(born, last - first))
        if last == first and not born:
            return 1.0
        share = valued / born if born else 1.0
        if self.gaps.any():
            steps = np.where(self.gaps[1:], np.diff(self.generations), 1)
            share *= len(steps) / steps.sum()
        return float(share) if share < 1 else 0.0 if self._holds_only_winners() else np.nan

    def _holds_only_winners(self) -> bool:
        """Whether no birth ever loses to its first parent, or none to those whom it displaces."""
        sign = self.boxes.get("fitness_sign", np.nan)
        if np.isnan(sign) or self.is_birth.all():
            return False
        losses, first = sign * self.values, self.sources[:, 0]
        bred = np.flatnonzero(self.is_birth & (first >= 0))
        generation, last = self.generation_of(np.arange(len(self))), np.zeros(len(self), np.intp)
        np.maximum.at(last, self.births, generation)
        dropped, before = (
            np.where(last[self.births] == generation, losses, np.nan),
            generation[bred],
        )
        best, worst = (
            np.append(np.nan, end.reduceat(dropped, self.starts[:-1]))[before]
            for end in (np.fmin, np.fmax)
        )
        own, parents = losses[bred], losses[first[bred]]
        return any(
            not (own > strongest).any() and (own < weakest).sum() >= _MANY_WINS
            for strongest, weakest in ((parents, parents), (best, worst))
        )


def pedigree_of(boxes: Mapping[str, Array]) -> Pedigree | None:
    """Link a run's arrays over generations and individuals; None for a run without ids."""
    ids, parents = boxes["ids"], boxes["parents"]
    has_id = _is_text(ids) & (ids != "") if ids.dtype.kind in "UOT" else ids >= 0
    if not has_id.any() or not boxes["alive"].any():
        return None
    logged = has_id | boxes["alive"]
    # `where` leaves the ids of the last generations when it cuts a run short.
    logged[len(logged) - np.flip(boxes["alive"].any(axis=1)).argmax() :] = False
    sizes = np.count_nonzero(logged, axis=1)
    positions = np.flatnonzero(sizes)
    starts = np.append(0, np.cumsum(sizes[positions]))
    cells: Array | slice = slice(None) if starts[-1] == ids.size else np.flatnonzero(logged)
    ids, parents = ids.reshape(-1)[cells], parents.reshape(ids.size, -1)[cells]
    codes, sources, span = _coded(ids, has_id.reshape(-1)[cells], parents)
    first, births = kernels.pedigrees.birth_rows(codes, span)
    del codes
    row, in_order = kernels.pedigrees.resolve_parents(sources, pd.isna(parents), first, births)
    fault = kernels.pedigrees.BORN_TWICE if row >= 0 else kernels.pedigrees.SOUND
    if row < 0 and not in_order:
        order, fault, row = kernels.pedigrees.parents_first(sources, births, starts)
    if fault != kernels.pedigrees.SOUND:
        generation = boxes["generation"][positions[starts.searchsorted(row, "right") - 1]]
        raise _refusal(fault, ids[row], generation)
    if not in_order:
        new_row = np.empty_like(order)
        new_row[order] = np.arange(len(order))
        sources, births = sources[order], new_row[births[order]]
        sources = np.where(sources >= 0, new_row[np.maximum(sources, 0)], sources)
        cells = order if isinstance(cells, slice) else cells[order]
    kernels.pedigrees.link(sources, births, starts)
    return Pedigree(sources, births, starts, positions, cells, boxes)


def _is_text(ids: Array) -> Any:
    return ~pd.isna(ids) if ids.dtype == object else True


def _coded(ids: Array, has_id: Array, parents: Array) -> tuple[Array, Array, int]:
    """Number the ids and the parents' ids from 0, and return how far the numbers go."""
    if ids.dtype.kind in "iuf" and parents.dtype.kind in "iuf":
        highest = np.nanmax(ids)
        lowest = float(ids.min(where=has_id, initial=highest))
        span = float(highest) - lowest + 1
        if span <= _SPARSEST * len(ids) + 1024:
            codes, of_parents = (
                kernels.pedigrees.coded(_read_only(each), lowest, int(span))
                for each in (ids, parents)
            )
            if codes.min(where=has_id, initial=0) >= 0:  # else some are no whole numbers
                return codes, of_parents.reshape(parents.shape), int(span)
        is_none = parents < 0
    else:
        ids, parents = _as_text(ids), _as_text(parents)
        is_none = (parents == "") | (parents == "-1")
    numbers, distinct = pd.factorize(ids)
    of_parents = pd.Index(distinct).get_indexer(pd.Index(parents.ravel())).reshape(parents.shape)
    of_parents[of_parents < 0] = kernels.pedigrees.UNKNOWN
    of_parents[is_none] = kernels.pedigrees.NONE
    return (
        np.where(has_id, numbers, -1).astype(np.int32),
        of_parents.astype(np.int32),
        len(distinct),
    )


def _read_only(values: Array) -> Array:
    """Give the kernels one type of array, so that each is compiled once."""
    flat = values.reshape(-1).view()
    flat.flags.writeable = False
    return flat


def _as_text(ids: Array) -> Array:
    """Write ids so that 7, 7.0 and "7" are one, as where logs of both sorts were joined."""
    if ids.dtype.kind == "U":
        return ids
    return np.reshape([_id_text(one) for one in ids.ravel().tolist()], ids.shape)


def _id_text(one: Any) -> str:
    return f"{one:.17g}" if isinstance(one, float) else str(one)


def _refusal(fault: int, individual: Any, generation: float) -> PedigreeError:
    who = f"individual {_id_text(individual)} of generation {generation:g}"
    if fault == kernels.pedigrees.BORN_TWICE:
        return PedigreeError(
            f"{who} is born twice: it was logged before with other parents. Give each birth of a "
            "run a new id, and let a survivor keep its id and its parents."
        )
    problem = "is its own ancestor" if fault == kernels.pedigrees.CYCLE else "precedes its parent"
    return PedigreeError(
        f"{who} {problem}. Parents are named by their 'individual_id', not by their place in the "
        "population, and a founder's parent is -1."
    )
