"""Many tests in brief: their verdicts, counted in a small table."""

import xarray as xr

from evostats.present.wording import level_name
from evostats.reporting.parts import Table
from evostats.results.kinds import Kind, built_in
from evostats.results.records import as_result, record

_KIND = built_in(Kind("tally", "Verdicts, counted"))
_COLUMNS = {"better": "+", "no_difference_detected": "=", "worse": "-"}


def tally(name: str, result: xr.Dataset) -> Table:
    """Count the verdicts of `compare` over all rows of its table."""
    by, control = record(result, "by"), record(result, "control")
    result = result.assign_coords({by: result[by]})  # a log may lack labels
    result = result.isel({by: [label != control for label in result[by].values.tolist()]})
    verdict = result.variables["verdict"]
    marks = {column: verdict == mark for column, mark in _COLUMNS.items()}
    marks["untested"] = verdict == ""
    if "textbook_verdict" in result:
        textbook = result.variables["textbook_verdict"]
        marks["marked_by_Mann-Whitney_alone"] = (verdict == "=") & (textbook != "=")
    rows = [dim for dim in verdict.dims if dim != by]
    counts = {
        column: marked.sum(rows)
        for column, marked in marks.items()
        if column in _COLUMNS or marked.any()
    }
    labels = xr.Dataset(coords={by: result.variables[by]})
    cases = (
        "problems" if [dim for dim in rows if verdict.sizes[dim] > 1] == ["problem"] else "cases"
    )
    caption = f"On how many {cases} each is better or worse than {level_name(by, control)}."
    return Table(name, as_result(labels, counts, {}, {"measure": _KIND.name}), caption)


def tally_of_effects(name: str, result: xr.Dataset) -> Table:
    """Count the cases in which `effects` finds each term."""
    significant, tested = result.variables["significant"], result.variables["pvalue"].notnull()
    cases = [dim for dim in significant.dims if dim != "term"]
    counts = {"effect_detected": significant.sum(cases), "tested": tested.sum(cases)}
    labels = xr.Dataset(coords={"term": result.variables["term"]})
    caption = "In how many cases each factor, or interaction, matters. Each case was tested alone."
    return Table(name, as_result(labels, counts, {}, {"measure": _KIND.name}), caption)
