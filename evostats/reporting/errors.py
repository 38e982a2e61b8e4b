"""A table's values measured from the optimum, as those of the figure beside it are."""

import xarray as xr

from evostats.log.roles import unused_name
from evostats.reporting.study import Outcome
from evostats.results.records import has_record, record, tagged, without_records

_LOCATIONS = ("median", "mean", "q1", "q3", "min", "max")
_MIRRORED = {"q1": "q3", "q3": "q1", "min": "max", "max": "min"}


def as_shown(result: xr.Dataset, outcome: Outcome) -> xr.Dataset:
    """Turn a result's locations into errors. Its spreads, ranks and verdicts stay as they are."""
    if outcome.error_at_zero is None or has_record(result, "errors"):
        return result
    sign, role = outcome.samples.require_sign(), outcome.samples.role
    sources = _MIRRORED if sign < 0 else {}
    errors = {
        name: sign * result[sources.get(name, name)].variable + outcome.error_at_zero.variable
        for name in _LOCATIONS
        if name in result.data_vars
    }
    subject = role.words(record(result, "score", ""), error=True)
    records = {"subject": subject, "sense": "min", "errors": True}
    result = without_records(result, *records).assign(errors)
    return result.assign_coords(
        {unused_name(name, result.variables): tagged(name, x) for name, x in records.items()}
    )
