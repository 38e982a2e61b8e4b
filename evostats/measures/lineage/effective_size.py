"""The size of the ideal population that would drift as fast."""

from typing import Literal

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.names import Log, require_choice
from evostats.measures.lineage.pedigree import Pedigree
from evostats.measures.lineage.selection import POPULATIONS, traced_steps
from evostats.measures.lineage.steps import PER_STEP
from evostats.measures.lineage.walk import study_of


def effective_size(log: Log, over: Literal["generation"] | None = None) -> xr.DataArray:
    """Find 1 / the chance that two members' copies of a gene come from one parent.

    Without selection it is the population's size, and diversity shrinks by 1 / effective size in
    each generation. Selection lowers it; where fitness is inherited, diversity goes faster still.

    Two neighbours with the parents (a, b) and (b, a) are the two children of one crossover, which
    never get a gene from the same parent. An individual that selection put into several places
    counts as so many parents, each as likely as the others.

    Parameters
    ----------
    log : Dataset
        A log with ids and parents.
    over : {"generation"}, optional
        Give each run's harmonic mean, the only average that predicts the loss of diversity. It
        is over the steps that are not NaN.

    Returns
    -------
    DataArray
        Per run and generation, for the step that led to it. It is infinite where no two share a
        parent, and NaN where a parent was not in the generation before.

    Examples
    --------
    >>> import evostats
    >>> ids, parents = [[[0, 1, 2], [3, 4, 5]]], [[[[], [], []], [[0], [0], [2]]]]
    >>> log = evostats.from_arrays([[[1, 1, 1]] * 2], sense="max", ids=ids, parents=parents)
    >>> log.evo.effective_size().values
    array([[nan,  3.]])
    """
    require_choice("over", over, (None, "generation"))
    study = study_of(log, "effective_size", dropped=False)
    runs = study.each_run(_sizes)
    sizes = runs.numbers(harmonic_mean) if over else runs.curves(np.asarray)
    study.require_known(sizes, f"populations of two or more, and {POPULATIONS}")
    # Summaries and their captions know only the arithmetic mean.
    averages = "a mean over runs is arithmetic" if over else "a mean of it is arithmetic"
    measure = f"harmonic over generations; {averages}" if over else averages
    per_step = {} if over else {PER_STEP: 1}
    return study.single(runs, sizes, "effective_size", measure=measure, **per_step)


def harmonic_mean(sizes: Array, axis: int = -1) -> Array:
    """Average effective sizes, leaving out NaN."""
    with np.errstate(all="ignore"):
        mean: Array = np.sum(~np.isnan(sizes), axis) / np.nansum(1 / sizes, axis)
    return mean


def _sizes(pedigree: Pedigree) -> Array:
    arrays = pedigree.sources, pedigree.starts, pedigree.members
    traced = traced_steps(pedigree, kernels.heredity.offspring(*arrays)[2])
    places = kernels.pedigrees.places_filled(pedigree.births, pedigree.starts)
    chances = kernels.heredity.shared_parents(*arrays, 1 / places)
    with np.errstate(divide="ignore"):
        return np.where(traced, 1 / chances, np.nan)
