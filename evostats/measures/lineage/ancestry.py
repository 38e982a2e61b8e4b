"""The ancestors of a run's champion, or of its last population."""

import functools
import operator
from typing import Any, Literal

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.names import Log, require_choice
from evostats.measures.lineage.gains import champion_of, gains_of, operator_codes
from evostats.measures.lineage.pedigree import Pedigree
from evostats.measures.lineage.walk import study_of
from evostats.results.kinds import Kind, built_in

ANCESTRY = built_in(Kind("ancestry", "Ancestors", "lineage", dims=("ancestor", "parent")))

_OF_ANCESTORS = ("ancestor_id", "born", "value", "operator", "gain", "share", "main_line")
_OF_RUNS = ("ancestors", "steps", "improvements", "unknown")


def ancestry(
    log: Log, var: str | None = None, *, of: Literal["champion", "population"] = "champion"
) -> xr.Dataset:
    """List the ancestors of each run's champion, with their operators and gains.

    The champion is the first individual with the run's best value. Its main line goes back through
    the better parent of each birth.

    Parameters
    ----------
    log : Dataset
        A log with ids and parents.
    var : str, optional
        What makes the champion; by default ``fitness``, else ``distance``.
    of : {"champion", "population"}, default "champion"
        With ``"population"``, the pedigree is pruned to the last generation and its ancestors. The
        main line is then that of its best member.

    Returns
    -------
    Dataset
        Over ``ancestor``, parents before children, and with the champion itself:

        - ``ancestor_id``, the generation in which it was ``born``, its ``value`` then, and its
          ``operator``.
        - ``gain`` on its better parent, negative for a loss.
        - ``share``: the expected share of the champion's genes that passed through it.
        - ``main_line``: 1 or 0.
        - the coordinate ``parent_place``: its parents' places along ``ancestor``.

        Per run, ``unknown`` is the share of the genes that goes back to parents who were not
        logged. ``ancestors`` counts the list, ``steps`` the births along the main line, and
        ``improvements`` those with a gain. Each is NaN where it depends on an unknown parent.

    Examples
    --------
    >>> import evostats
    >>> ids, parents = [[[0, 1], [2, 3]]], [[[-1, -1], [0, 1]]]
    >>> log = evostats.from_arrays([[[1, 2], [5, 2]]], sense="max", ids=ids, parents=parents)
    >>> result = log.evo.ancestry()
    >>> result.ancestor_id.values, result.gain.values
    (array([[0., 2.]]), array([[nan,  4.]]))
    """
    require_choice("of", of, ("champion", "population"))
    study = study_of(log, "ancestry", trait=True, var=var, operators=True)
    runs = study.each_run(functools.partial(_ancestors, study.sign(), of), whole_lines=True)
    counts = runs.numbers(lambda own: len(own["born"]) or np.nan)
    study.require_known(counts, "an individual with a value")
    most, width = int(counts.max()), study.inputs["parents"][0].sizes["parent"]
    variables = {
        name: runs.arrays(operator.itemgetter(name), ancestor=most) for name in _OF_ANCESTORS
    }
    variables |= {name: runs.numbers(operator.itemgetter(name)) for name in _OF_RUNS}
    places = runs.arrays(operator.itemgetter("parent_place"), ancestor=most, parent=width)
    return study.result(
        ANCESTRY, runs, variables, {"of": of}, ancestor=np.arange(most), parent_place=places
    )


def _ancestors(sign: float, of: str, pedigree: Pedigree) -> dict[str, Any]:
    sources, births = pedigree.sources, pedigree.births
    heirs = pedigree.last_members() if of == "population" else np.arange(len(pedigree))
    best = champion_of(sign * pedigree.values[heirs]) if len(heirs) else None
    if best is None:
        heirs = heirs[:0]
    elif of == "champion":
        heirs, best = heirs[best : best + 1], 0
    marks, shares = np.zeros(len(pedigree), bool), np.zeros(len(pedigree))
    marks[heirs], shares[heirs] = True, 1 / max(len(heirs), 1)
    # Shares alone would not do, since they halve until they vanish.
    kernels.pedigrees.mark_ancestors(sources, marks)
    unknown = kernels.pedigrees.gene_shares(sources, shares)
    rows = np.flatnonzero(marks)
    rows = rows[births[rows] == rows].astype(np.int32)

    def places_of(others: Array) -> Array:
        return np.where(others >= 0, rows.searchsorted(births[np.maximum(others, 0)]), others)

    found, parents = gains_of(pedigree, sign, rows), places_of(sources[rows])
    on_line, line_is_known = np.zeros(len(rows)), False
    if best is not None:
        better, own = places_of(found.better).astype(np.int32), np.arange(len(rows), dtype=np.int32)
        line = kernels.pedigrees.main_line(better, own, int(places_of(heirs[best])))
        on_line[line], line_is_known = 1, better[line[-1]] == kernels.pedigrees.NONE
    codes, names = operator_codes(pedigree, rows)
    is_complete = len(rows) and not (parents == kernels.pedigrees.UNKNOWN).any()
    return {
        "ancestor_id": pedigree.ids_of(rows),
        "born": pedigree.generations[pedigree.generation_of(rows)],
        "value": pedigree.values[rows],
        "operator": np.array(names, str)[codes],
        "gain": found.gains,
        "share": shares[rows],
        "main_line": on_line,
        "parent_place": np.where(parents >= 0, parents, np.nan),
        "ancestors": len(rows) if is_complete else np.nan,
        "steps": on_line.sum() - 1 if line_is_known else np.nan,
        "improvements": on_line[found.gains > 0].sum() if line_is_known else np.nan,
        "unknown": unknown if len(rows) else np.nan,
    }
