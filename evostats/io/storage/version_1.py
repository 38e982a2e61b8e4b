"""Opening what format version 1 stored, and what other programs did.

That version knew a variable, and the records of a result, by their names alone.
"""

import xarray as xr

from evostats.log.marks import marked, verified
from evostats.log.padding import traced
from evostats.log.roles import SENSES, role_of
from evostats.log.sense import stating
from evostats.results.kinds import kind_of
from evostats.results.records import RESERVED_RECORDS, tagged

_OF_MEASURES = ("measure", "variable", "over", "score", "at_evaluations")
_OF_TESTS = (*RESERVED_RECORDS, "by", "when", "cost", "longest_run", "absent_runs", "precision")
# A record that only some tests had, and a variable that shows such a test.
_SHOWN_BY = {
    "control": ("a12", "significant", "p_better"),
    "family": ("verdict",),
    "over": ("left_out",),
    "per_problem": ("left_out",),
    "procedure": ("mean_rank", "mean"),
    "rope": ("p_better",),
    "seed": ("p_better", "lead_from"),
    "along": ("lead_from",),
    "permutations": ("lead_from",),
    "scale": ("cell_mean",),
    "threshold": ("angle",),
}


def upgraded(stored: xr.Dataset) -> xr.Dataset:
    """Add what today's logs and results carry. No value, label or attribute changes."""
    log = _with_tagged_records(verified(stored))
    if kind_of(log):
        return marked(log, witness=False)
    senses = {
        str(name): values.attrs["sense"]
        for name, values in log.items()
        if values.attrs.get("sense") in SENSES and "objective" not in values.dims
    }
    if "objective_sense" in log.coords and "fitness" in log and "objective" in log.dims:
        senses["fitness"] = log["objective_sense"].values.tolist()
    simulated = "simulator" in log.attrs or log.attrs.get("origin") == "simulated"
    return traced(stating(log, senses, confirmed=simulated))


def _with_tagged_records(stored: xr.Dataset) -> xr.Dataset:
    """Tag the records of a result. A log is left as it is."""
    scalars = {name for name in stored.coords if name not in stored.dims}
    names: list[str] = []
    if {"test", "unit"} <= scalars:
        names = [*_OF_TESTS, *(name for name, shown in _SHOWN_BY.items() if {*shown} & {*stored})]
    elif "measure" in scalars and {"median", "ert", "ecdf", "area", "lost"} & {*stored}:
        names = list(_OF_MEASURES)
    records = {name: tagged(name, stored.variables[name]) for name in names if name in scalars}
    if "variable" in records and not stored["variable"].dims:
        records["subject"] = tagged("subject", _subject(stored))
    return stored.assign_coords(records)


def _subject(stored: xr.Dataset) -> str:
    """Word what was tested. Version 1 did not record whether a mean was a population's."""
    name = str(stored["variable"].item())
    score = str(stored["score"].item()) if "score" in stored.coords else None
    dims = (
        ("generation", "individual") if score != "mean" or name == "distance" else ("generation",)
    )
    outline = xr.Dataset({name: xr.Variable((), 0.0).set_dims(dims)})
    return role_of(outline, name).words(score)
