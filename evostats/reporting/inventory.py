"""The report's account of the data: runs, gaps and budgets."""

import numpy as np
import xarray as xr

from evostats.log.alive import last_generations, within_runs
from evostats.log.clock import clock_of
from evostats.log.finished import unfinished_runs
from evostats.log.labels import as_index
from evostats.log.names import counts_records
from evostats.measures.scores import chosen_values
from evostats.present.outcomes import labelled_samples
from evostats.present.sentences.measures import contents
from evostats.present.wording import count, format_range, series, slice_name
from evostats.ragged.array import is_ragged
from evostats.reporting.parts import Part, Table, Text
from evostats.reporting.study import Outcome, Study
from evostats.results.kinds import Kind, built_in
from evostats.results.records import as_result
from evostats.samples.constraints import infeasible_of
from evostats.samples.published import are_single_means, stated_statistics

_KIND = built_in(Kind("inventory", "The runs that have data, their lengths, and what they spent"))


def inventory(study: Study) -> list[Part]:
    """Say what the log holds, and what it lacks."""
    log, outcome = study.log, study.outcomes[0]
    parts: list[Part] = [Text(contents(log))]
    if "origin" in log.attrs:
        origin = [f"Origin of the data: {log.attrs['origin']}.", log.attrs.get("comment", "")]
        parts.append(Text(" ".join(map(str, origin)).strip()))
    if "reading" in log.attrs:
        parts.append(Text(str(log.attrs["reading"])))
    parts += [Text(note) for note in study.notes]
    if outcome.samples.records["unit"] != "run" or outcome.samples.is_repeated:
        return [*parts, *_unfinished(log)]
    parts.append(Text(_gaps(outcome)))
    if outcome.unequal:
        parts.append(Text(outcome.unequal, "caveat"))
    return [*parts, Table("data", _runs(outcome))]


def _unfinished(log: xr.Dataset) -> list[Part]:
    if (marks := unfinished_runs(log)) is None:
        return []
    text = f"{count(int(marks.sum()), 'run')} did not finish"
    if (last := last_generations(log)) is not None and (ends := last.where(marks)).count():
        text += f", and ended at generation {format_range(ends.values)}"
    return [Text(f"{text}.", "caveat")]


def _gaps(outcome: Outcome) -> str:
    values = labelled_samples(outcome.samples)
    n = values.notnull().sum(values.dims[-1:])
    several = [dim for dim in n.dims if n.sizes[dim] > 1]

    def cells(marks: xr.DataArray) -> str:
        found = np.argwhere(marks.values)
        spots = (n[tuple(at)] for at in found[:6])
        names = [f"({slice_name({dim: spot[dim].item() for dim in several})})" for spot in spots]
        return series([*names, f"{len(found) - 6:,} more"] if len(found) > 6 else names)

    most, words = int(n.max()), []
    if are_single_means(outcome.samples):
        lacking = f" There is none for {cells(n == 0)}." if (n == 0).any() else ""
        return f"The log holds means of runs, and not the runs.{lacking}"
    if (n == 0).any():
        words.append(f"No run has data for {cells(n == 0)}.")
    if ((n > 0) & (n < most)).any():
        words.append(f"Fewer than {most} runs have data for {cells((n > 0) & (n < most))}.")
    if not words:
        where = " in every cell" if several else ""
        words.append(f"There are {count(most, 'run')} with data{where}.")
    if not outcome.samples.regrouping.labels and (empty := values.shape[-1] - most):
        words.append(f"At least {count(empty, 'run')} per cell had no value, and left the tests.")
    infeasible = 0 if outcome.samples.violations is None else infeasible_of(outcome.samples).sum()
    if infeasible:
        words.append(f"The result is infeasible in {count(infeasible, 'run')}; those rank last.")
    if infinite := int(np.isinf(values).sum() - infeasible):
        words.append(f"The result is infinite in {count(infinite, 'run')}; that ranks as a value.")
    return " ".join(words).replace("There are 1 run", "There is 1 run")


def _runs(outcome: Outcome) -> xr.Dataset:
    samples, log = outcome.samples, outcome.log
    known = chosen_values(log, outcome.var, "The report").whole().notnull()
    ran = ~np.isnan(samples.values)
    others = (*range(len(samples.slices)), -1)
    columns = {"runs": ran.sum(axis=others)}
    if are_single_means(samples):
        columns, n = {"means": columns["runs"]}, stated_statistics(samples, log).get("n")
        columns |= {} if n is None else {"runs": n.sum(axis=others[:-1])}
    extents = {}
    if "generation" in known.dims and "last_generation" in log.coords:  # a score may be carried
        known = known & within_runs(
            log.assign_coords(generation=log["generation"]), is_ragged(known)
        )
    if "generation" in known.dims:
        extents["records" if counts_records(log) else "generations"] = known.sum("generation")
    if "evaluations" in log.variables:
        clock = log.variables["evaluations"].where(known).fillna(0)
        extents[clock_of(log)] = clock.max("generation") if "generation" in clock.dims else clock
    for name, per_run in extents.items():
        laid = np.where(ran, samples.like_values(per_run.astype(float)), np.nan)
        columns[f"fewest_{name}"] = np.fmin.reduce(laid, axis=others)
        columns[f"most_{name}"] = np.fmax.reduce(laid, axis=others)
    by = samples.group
    variables = {name: xr.Variable(by, column) for name, column in columns.items()}
    return as_result(
        xr.Dataset(coords={by: as_index(samples.labels(by))}),
        variables,
        {},
        {"measure": _KIND.name},
    )
