"""When one line of first parents makes up the population, and how far back its ancestor lies."""

import functools
import operator

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.finished import open_if_unfinished
from evostats.log.names import Log
from evostats.measures.lineage.pedigree import Pedigree
from evostats.measures.lineage.selection import POPULATIONS
from evostats.measures.lineage.walk import study_of
from evostats.results.kinds import Kind, built_in

COALESCENCE = built_in(Kind("coalescence", "Coalescence", "lineage"))
FOUNDERS = "a first generation of founders, whose parent is -1"


def takeover_time(log: Log, var: str | None = None) -> xr.DataArray:
    """Find the first generation in which everyone descends from the best founder.

    Descent goes by first parents. Founders that tie for the best count as one.

    Parameters
    ----------
    log : Dataset
        A log with ids and parents, from its first generation.
    var : str, optional
        What makes a founder the best; by default ``fitness``, else ``distance``.

    Returns
    -------
    DataArray
        Per run. It is infinite where the line died out or had not taken over by the end, and NaN
        where unknown parents or gaps leave it open, or where a run whose ``finished`` is False
        ended with that line and others alive.

    References
    ----------
    Goldberg, D. E. and Deb, K. (1991). A comparative analysis of selection schemes used in genetic
    algorithms. Foundations of Genetic Algorithms 1, 69-93.

    Examples
    --------
    >>> import evostats
    >>> ids, parents = [[[0, 1], [2, 3], [4, 5]]], [[[-1, -1], [0, 1], [3, 3]]]
    >>> log = evostats.from_arrays([[[1, 2]] * 3], sense="max", ids=ids, parents=parents)
    >>> log.evo.takeover_time().values
    array([2.])
    """
    study = study_of(log, "takeover_time", trait=True, var=var, dropped=False)
    runs = study.each_run(functools.partial(_takeover, study.sign()), whole_lines=True)
    times, died_out = (runs.numbers(operator.itemgetter(i)) for i in range(2))
    study.require_known(times, f"{FOUNDERS}, and {POPULATIONS}")
    times = times.where(died_out == 1, open_if_unfinished(study.log, times))
    return study.single(runs, times, "takeover_time", measure="in generations")


def coalescence(log: Log) -> xr.Dataset:
    """Find when any one founder's line makes up the population, and the common ancestor's depth.

    Descent goes by first parents. Without selection both are about twice the population's size.

    Parameters
    ----------
    log : Dataset
        A log with ids and parents.

    Returns
    -------
    Dataset
        ``time``, per run: the first generation in which all descend from one founder; infinite if
        none does. ``depth``, per run and generation: how many generations earlier all members'
        lines were last in one individual; infinite if they go back to different founders. Either
        is NaN where unknown parents or gaps leave it open. So is the time of a run whose
        ``finished`` is False, if it had not got there.

    Examples
    --------
    >>> import evostats
    >>> ids, parents = [[[0, 1], [2, 3], [4, 5]]], [[[-1, -1], [0, 0], [2, 3]]]
    >>> log = evostats.from_arrays([[[1, 2]] * 3], sense="max", ids=ids, parents=parents)
    >>> result = log.evo.coalescence()
    >>> result.time.values, result.depth.values
    (array([1.]), array([[inf,  1.,  2.]]))
    """
    study = study_of(log, "coalescence", dropped=False)
    runs = study.each_run(_coalescence, whole_lines=True)
    time, depth = runs.numbers(operator.itemgetter(0)), runs.curves(operator.itemgetter(1))
    study.require_descent(depth, POPULATIONS)
    time = open_if_unfinished(study.log, time)
    return study.result(COALESCENCE, runs, {"time": time, "depth": depth})


def roots_of(pedigree: Pedigree) -> Array:
    """Return the row at which each row's line of first parents begins."""
    return kernels.pedigrees.nearest_marked(pedigree.sources, np.zeros(len(pedigree), bool))


def _first_generation(pedigree: Pedigree, certain: Array, possible: Array) -> float:
    """Return the first generation of which something is certain, unless it may be earlier."""
    if not possible.any():
        return np.inf
    first = possible.argmax()
    is_known = certain[first] and not pedigree.gaps[first]
    return float(pedigree.generations[first]) if is_known else np.nan


def _takeover(sign: float, pedigree: Pedigree) -> tuple[float, bool]:
    """Return the time, and whether the best founder's line has died out."""
    if not pedigree.holds_populations:
        return np.nan, False
    first = slice(0, pedigree.starts[1])
    is_founder, losses = pedigree.is_founder, sign * pedigree.values[first]
    losses = np.where(is_founder[first], losses, np.nan)
    if np.isnan(losses).all() or (pedigree.sources[first] == kernels.pedigrees.UNKNOWN).any():
        return np.nan, False
    is_best = np.zeros(len(pedigree), bool)
    is_best[first] = losses == np.nanmin(losses)
    roots, members = roots_of(pedigree), pedigree.members
    size, of_best = pedigree.totals(members), pedigree.totals(members & is_best.take(roots))
    unknown = pedigree.totals(members & ~is_founder.take(roots))
    time = _first_generation(pedigree, unknown == 0, (size > 0) & (of_best + unknown == size))
    return time, bool((of_best + unknown)[size > 0][-1] == 0)


def _coalescence(pedigree: Pedigree) -> tuple[float, Array]:
    starts, members, generations = pedigree.starts, pedigree.members, pedigree.generations
    if not pedigree.holds_populations:
        return np.nan, np.full(len(generations), np.nan)
    tree = kernels.trees.indexed(np.ascontiguousarray(pedigree.sources[:, 0]))
    ancestors = kernels.trees.common_ancestors(tree, starts, members)
    del tree
    roots = roots_of(pedigree)
    founded = members & pedigree.is_founder.take(roots)
    lowest = np.minimum.reduceat(np.where(founded, roots, len(roots)), starts[:-1])
    apart = lowest < np.maximum.reduceat(np.where(founded, roots, -1), starts[:-1])
    depth = np.where(apart, np.inf, np.nan)
    joined = ancestors >= 0
    met = pedigree.generation_of(ancestors[joined])
    # Lines that meet beside a gap may have met within it.
    after = np.minimum(met + 1, np.flatnonzero(joined))
    is_open = pedigree.gaps[met] | pedigree.gaps[after]
    # A child in the first generation parted from its parent at some time before that.
    is_open |= np.isin(ancestors[joined], pedigree.sources[: starts[1], 0])
    depth[joined] = np.where(is_open, np.nan, generations[joined] - generations[met])
    size = pedigree.totals(members)
    certain = joined & (pedigree.totals(founded) == size)
    return _first_generation(pedigree, certain, (size > 0) & ~apart), depth
