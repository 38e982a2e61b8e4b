"""The report's section on how often runs solve their problem."""

import xarray as xr

from evostats.inference.success import success
from evostats.present.plots import Plots
from evostats.reporting.figures import MOST_GROUPS
from evostats.reporting.parts import Figure, Part, Table, Text
from evostats.reporting.study import Outcome
from evostats.samples.errors import SOLVED

_MOST_PANELS = 6


def success_rates(outcome: Outcome) -> tuple[list[Part], list[xr.Dataset]]:
    """Show how often runs reach the optimum, where that is known, and return the result too."""
    if not (outcome.judges_runs and outcome.shows_errors and outcome.samples.n.max() > 1):
        return [], []
    budget = next(iter(outcome.readings.values()))
    try:
        result = success(**outcome.options(budget), alpha=outcome.alpha)
    except ValueError as error:
        return [Text(f"No success rates: {error}", "caveat")], []
    if not result["successes"].any():
        error = outcome.samples.role.precision or SOLVED
        return [Text(f"No run had reached an error of {error:g} where the runs are compared.")], []
    parts: list[Part] = [Table("success", result)]
    groups = outcome.samples.n.shape[-1]
    if groups <= MOST_GROUPS and result["rate"].size <= _MOST_PANELS * groups:
        parts.insert(0, Figure("success", "The share of runs that succeed.", Plots(result)))
    return parts, [result]
