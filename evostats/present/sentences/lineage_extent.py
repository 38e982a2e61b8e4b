"""Which runs, steps and generation a number of the lineage stands for."""

import numpy as np
import xarray as xr

from evostats.log.finished import unfinished_runs
from evostats.present.wording import count, format_number

# The variables that `with_extents` adds. Both are NaN where there is no run or no population.
_RAN, _NUMBER = "is a run", "population_number"


def with_extents(result: xr.Dataset) -> xr.Dataset:
    """Tell unknown values from padding, by variables that a grouping of the runs masks too."""
    if _NUMBER in result.coords:
        result = result.reset_coords(_NUMBER).as_numpy()
    elif "generation" in result.dims:
        result = result.assign({_NUMBER: ("generation", np.arange(result.sizes["generation"]))})
    ran = result.get("logged", result.get(_NUMBER, xr.DataArray(np.nan))).notnull()
    ran = ran.any("generation") if "generation" in ran.dims else ran
    return result.assign({_RAN: xr.where(ran, 1.0, np.nan).variable})


def _last_positions(part: xr.Dataset) -> xr.DataArray:
    return part[_NUMBER].fillna(-1).argmax("generation")


def at_end(part: xr.Dataset, name: str) -> xr.DataArray:
    """Return each run's value in its last population, also where that is NaN."""
    if "generation" not in part[name].dims:
        return part[name]
    return part[name].isel(generation=_last_positions(part).variable)


def end_name(part: xr.Dataset) -> str:
    """Name the population that `at_end` reads."""
    if "generation" not in part.coords:
        return "the last population"
    labels = part["generation"].values
    if labels.ndim:
        has_population = part[_NUMBER].notnull().any("generation").values
        labels = labels[_last_positions(part).values[has_population]]
    if len(np.unique(labels)) != 1:
        return "each run's last generation"
    return f"generation {format_number(labels.flat[0])}"


def _counts(part: xr.Dataset, values: xr.DataArray) -> tuple[int, int]:
    return int(values.count()), int(part[_RAN].count())


def known_in(part: xr.Dataset, values: xr.DataArray) -> str:
    """Say how many runs have a value, if not all do."""
    known, runs = _counts(part, values)
    return f" in the {known} of {runs} runs that tell" if known < runs else ""


def left_out(part: xr.Dataset, values: xr.DataArray) -> str:
    """Say how many runs have no value, if any."""
    known, runs = _counts(part, values)
    if known >= runs:
        return ""
    return f" The log cannot tell for {runs - known} of the {runs} runs."


def traced_part(part: xr.Dataset, name: str) -> str:
    """Name the steps that have a value, if the runs that have any took more steps than those."""
    if "generation" not in part[name].dims:
        return ""
    traced, numbers = part[name].count("generation"), part[_NUMBER]
    # No step leads to a run's first population.
    taken = numbers.max("generation") - numbers.min("generation").clip(min=1) + 1
    some, whole = int(traced.sum()), int(taken.where(traced > 0).sum())
    return f"only {some:,} of the {whole:,} steps" if some < whole else ""


def unfinished_words(result: xr.Dataset) -> str:
    """Say how many of the runs did not finish, if any."""
    if (marks := unfinished_runs(result)) is None:
        return ""
    runs = int((marks & with_extents(result)[_RAN].variable.notnull()).sum())
    return f"{count(runs, 'run')} did not finish, so only the logged part counts." if runs else ""
