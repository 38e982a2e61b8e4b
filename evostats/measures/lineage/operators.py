"""Which operators made the improvements."""

import functools
from typing import Literal, NamedTuple

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.names import Log, require_choice
from evostats.measures.lineage.gains import champion_of, gains_of, operator_codes
from evostats.measures.lineage.pedigree import Pedigree
from evostats.measures.lineage.steps import PER_STEP
from evostats.measures.lineage.walk import ALL_BIRTHS, study_of
from evostats.results.kinds import Kind, built_in
from evostats.results.records import taken_name

OPERATORS = built_in(Kind("operators", "Credit of the operators", "lineage", dims=("operator",)))

# Each variable's value for an operator that a run never used.
_IF_UNUSED = {"uses": 0.0, "success_rate": np.nan, "gain": np.nan, "champion_share": 0.0}


class _Credit(NamedTuple):
    names: list[str]
    # Each over the generations, or over one row for the whole run, and the operators.
    tables: dict[str, Array]
    line_is_known: bool
    logged_births: float


def operators(
    log: Log, var: str | None = None, *, generation: Literal["each"] | None = None
) -> xr.Dataset:
    """Give each operator credit for the births after the first generation.

    Births without an ``operator`` are named by the number of their parents.

    Parameters
    ----------
    log : Dataset
        A log with ids and parents.
    var : str, optional
        What a birth is judged by; by default ``fitness``, else ``distance``.
    generation : {"each"}, optional
        Count the births of each generation apart.

    Returns
    -------
    Dataset
        Per run and ``operator``:

        - ``uses``: its births that are logged with a value.
        - ``success_rate``: the share of those that beat their better parent.
        - ``gain``: by how much they beat it, on average, with 0 for a failure.
        - ``champion_share``: its share of the gains along the champion's main line, which goes
          back through the better parents. It is NaN if that line meets an unknown parent.

        Where the ``evaluations``, masked values or gaps in the generations show that over 10% of
        the births may not be logged, ``success_rate`` and ``gain`` would flatter, and are NaN. The
        coordinate ``logged_births`` gives the least share that is logged. Without evaluations
        it is 0 where the logged births never lose, and else NaN.

    Examples
    --------
    >>> import evostats
    >>> lineage = dict(ids=[[[0], [1, 2]]], parents=[[[-1], [0, 0]]], operator=[[[""], ["a", "b"]]])
    >>> log = evostats.from_arrays([[[1], [3, 0]]], sense="max", **lineage)
    >>> log.evo.operators().gain.values
    array([[2., 0.]])
    """
    require_choice("generation", generation, (None, "each"))
    study = study_of(log, "operators", trait=True, var=var, operators=True)
    if "operator" in study.log.dims:
        raise taken_name("operator")
    runs = study.each_run(functools.partial(_credit, study.sign(), bool(generation)))
    known = runs.numbers(lambda own: 1 if own.tables["judged"].any() else np.nan)
    study.require_known(known, "births whose parents are known")
    names = sorted({name for own in runs.found.values() for name in own.names})

    def table(name: str, own: _Credit) -> Array:
        values = np.full((len(own.tables[name]), len(names)), _IF_UNUSED[name])
        values[:, [names.index(each) for each in own.names]] = own.tables[name]
        if name == "champion_share" and not own.line_is_known:
            values[:] = np.nan
        return values if generation else values[0]

    gather = runs.curves if generation else runs.arrays
    variables = {
        name: gather(functools.partial(table, name), operator=len(names)) for name in _IF_UNUSED
    }
    for variable in variables.values() if generation else ():
        variable.attrs[PER_STEP] = 1
    logged = runs.numbers(lambda own: own.logged_births)
    return study.result(OPERATORS, runs, variables, operator=np.array(names), logged_births=logged)


def _credit(sign: float, by_generation: bool, pedigree: Pedigree) -> _Credit:
    found = gains_of(pedigree, sign, np.arange(len(pedigree), dtype=np.int32))
    is_bred = pedigree.is_birth & ~pedigree.is_founder & ~np.isnan(pedigree.values)
    is_bred[: pedigree.starts[1]] = False
    rows = np.flatnonzero(is_bred)
    cells, names = operator_codes(pedigree, rows)
    shape = (len(pedigree.positions) if by_generation else 1, len(names))
    if by_generation:
        cells = cells + len(names) * pedigree.generation_of(rows)
    gains = found.gains[rows]

    def total(marks: Array, weights: Array | None = None) -> Array:
        chosen = np.flatnonzero(marks)  # several times faster to index by than scattered marks
        weights = None if weights is None else weights[chosen]
        return np.bincount(cells[chosen], weights, shape[0] * shape[1]).reshape(shape)

    uses = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    on_line, champion = np.zeros(len(pedigree), bool), champion_of(found.losses)
    line_is_known = False
    if champion is not None:
        line = kernels.pedigrees.main_line(found.better, pedigree.births, champion)
        on_line[line], line_is_known = True, bool(pedigree.is_founder[line[-1]])
    improved = np.isfinite(gains) & (gains > 0)
    progress, judged = total(improved & on_line[rows], gains), uses - total(np.isnan(gains))
    logged = pedigree.logged_births()
    fair = np.nan if logged < ALL_BIRTHS else 1.0
    with np.errstate(invalid="ignore", divide="ignore"):
        tables = {
            "uses": uses,
            "judged": judged,
            "success_rate": fair * total(gains > 0) / judged,
            # A step from an infinite value is a success, but has no size.
            "gain": fair * total(improved, gains) / (judged - total(gains == np.inf)),
            "champion_share": progress / progress.sum(),
        }
    return _Credit(names, tables, line_is_known and bool(progress.any()), logged)
