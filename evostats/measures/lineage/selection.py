"""How much of each generation's change is due to selection, and how much to variation."""

import functools
import operator

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.names import Log
from evostats.measures.lineage.pedigree import Pedigree
from evostats.measures.lineage.steps import PER_STEP
from evostats.measures.lineage.walk import study_of
from evostats.results.kinds import Kind, built_in

SELECTION = built_in(
    Kind(
        "selection",
        "Selection and transmission",
        "lineage",
        citation="Price, G. R. (1970). Selection and covariance. Nature 227, 520-521.",
    )
)
POPULATIONS = "each generation's parents to be in the generation before"
_ROUNDING = 1e-13
_NAMES = (
    *("differential", "intensity", "response", "heritability"),
    *("price_selection", "price_transmission", "immigration"),
)


def selection(log: Log, var: str | None = None) -> xr.Dataset:
    """Split each generation's change of a trait's mean into selection and transmission.

    The values at a generation describe the step that led to it. A child counts equally for each of
    its parents, and a survivor for itself. A step is NaN where a parent was not in the generation
    before, or a value is infinite.

    Offspring that the log marks as ``dropped`` are no members. Transmission then counts each new
    member as the average of all that generation's births, the rest of the change is selection's,
    and the intensity is in standard deviations of the members and the dropped together.

    Parameters
    ----------
    log : Dataset
        A log with ids and parents.
    var : str, optional
        The trait, such as a program's ``size``; by default ``fitness``, else ``distance``.

    Returns
    -------
    Dataset
        Per run and generation:

        - ``differential``: the mean of the chosen parents less that of their generation.
        - ``intensity``: that in standard deviations, positive where the better were chosen.
          Without a sense, where the higher were. It is NaN where the members were equal, but for
          rounding.
        - ``response``: the change of the mean.
        - ``heritability``: response / differential, the realised heritability.
        - ``price_selection``: the covariance of trait and relative offspring number, which equals
          the differential.
        - ``price_transmission``: how far children differ from their parents, on average, plus
          the immigration. Price's two terms sum to the response.
        - ``immigration``: the part of the transmission that new members without parents bring, by
          how far they lie from the mean before.

    References
    ----------
    Price, G. R. (1970). Selection and covariance. Nature 227, 520-521.

    Examples
    --------
    >>> import evostats
    >>> ids, parents = [[[0, 1], [2, 3]]], [[[[], []], [[1], [1]]]]
    >>> log = evostats.from_arrays([[[1, 3], [3, 4]]], sense="max", ids=ids, parents=parents)
    >>> step = log.evo.selection().sel(run=0, generation=1)
    >>> float(step.price_selection), float(step.price_transmission), float(step.response)
    (1.0, 0.5, 1.5)
    """
    study = study_of(log, "selection", trait=True, var=var)
    assert study.role is not None
    towards = -1.0 if study.role.sense == "min" else 1.0
    runs = study.each_run(functools.partial(_steps, towards))
    variables = {name: runs.curves(operator.itemgetter(name)) for name in _NAMES}
    for variable in variables.values():
        variable.attrs[PER_STEP] = 1
    study.require_known(variables["differential"], f"finite values, and {POPULATIONS}")
    logged = runs.numbers(operator.itemgetter("logged_births"))
    return study.result(SELECTION, runs, variables, logged_births=logged)


def traced_steps(pedigree: Pedigree, untraced: Array) -> Array:
    """Mark the generations that come wholly from the one before.

    Where most do not, the log holds births or samples and not populations, and the few that do are
    no fair sample.
    """
    traced = (untraced == 0) & pedigree.holds_populations
    traced[0] = False
    marks: Array = traced & (2 * np.count_nonzero(traced) >= len(traced) - 1)
    return marks


def _differ_by_rounding(pedigree: Pedigree, mean: Array, spread: Array) -> Array:
    """Mark the generations whose members differ in their last digits only.

    Near 0 those may be the last digits of a sum that cancelled, as at the optimum of Ackley's
    function. Such values are multiples of 2^-53, which small values in their own right are not.
    """
    is_noise: Array = spread <= _ROUNDING * abs(mean)
    if (is_tiny := ~is_noise & (spread < _ROUNDING)).any():
        is_noise |= is_tiny & (pedigree.totals(pedigree.values % 2.0**-53 > 0) == 0)
    return is_noise


def _selection_at_birth(pedigree: Pedigree, members: Array) -> Array:
    """Sum how far each generation's new members changed more than its births did on average."""
    values, is_parent = pedigree.values, pedigree.sources >= 0
    parents = np.where(is_parent, values[np.maximum(pedigree.sources, 0)], 0).sum(axis=1)
    change = values - parents / is_parent.sum(axis=1)
    born = pedigree.is_birth & ~np.isnan(change)
    kept = members & pedigree.is_new & born[pedigree.births]
    usual = pedigree.totals(np.where(born, change, 0)) / pedigree.totals(born)
    excess = change[pedigree.births] - np.repeat(usual, np.diff(pedigree.starts))
    return pedigree.totals(np.where(kept, excess, 0))


def _steps(towards: float, pedigree: Pedigree) -> dict[str, Array]:
    values, starts = pedigree.values, pedigree.starts
    valued = ~np.isnan(values)
    members = valued & ~pedigree.is_dropped
    left, _, untraced = kernels.heredity.offspring(pedigree.sources, starts, members)
    size, mean, spread, products = kernels.heredity.price_terms(values, left, starts, members)
    with np.errstate(all="ignore"):
        response = mean - np.roll(mean, 1)
        # Those without parents stand for the average, so what they bring counts as transmission.
        differential = np.roll(products, 1) / size
        is_noise = np.roll(_differ_by_rounding(pedigree, mean, spread), 1)
        spread = np.roll(spread, 1)
        if pedigree.is_dropped.any():
            differential += _selection_at_birth(pedigree, members) / size
            of_all = kernels.heredity.price_terms(values, left, starts, valued)
            has_dropped = of_all[0] > size
            spread = np.where(has_dropped, of_all[2], spread)
            is_noise = np.where(has_dropped, _differ_by_rounding(pedigree, *of_all[1:3]), is_noise)
        spread = np.where(is_noise, 0.0, spread)
        differential[is_noise | (abs(differential) < _ROUNDING * spread)] = 0.0
        transmission = response - differential
        transmission[abs(transmission) < _ROUNDING * spread] = 0.0
        is_immigrant = members & (pedigree.sources < 0).all(axis=1)
        brought = pedigree.totals(np.where(is_immigrant, values, 0))
        steps = {
            "differential": differential,
            "intensity": towards * differential / spread + 0.0,
            "response": response,
            "heritability": response / differential,
            "price_selection": differential,
            "price_transmission": transmission,
            "immigration": (brought - pedigree.totals(is_immigrant) * np.roll(mean, 1)) / size,
        }
    known = traced_steps(pedigree, untraced) & np.isfinite(response)
    steps = {name: np.where(known & np.isfinite(x), x, np.nan) for name, x in steps.items()}
    return steps | {"logged_births": np.array(pedigree.logged_births())}
