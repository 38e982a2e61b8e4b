"""Groups that are known only by the mean, the deviation and the number of their runs."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.clock import COST_TOLERANCE
from evostats.log.labels import as_index, label_array
from evostats.log.names import Log, as_dataset, listing
from evostats.log.refusals import UnequalCostError
from evostats.log.roles import ALL_RUNS, USUAL_GROUPS, role_of
from evostats.measures.clocks import require_evaluations
from evostats.measures.rows import spanning
from evostats.measures.scores import chosen_values
from evostats.measures.values import missing_optimum
from evostats.samples.doubts import Doubt
from evostats.samples.layout import Samples
from evostats.samples.moments import waives_costs

MEANS = "mean_of_runs"


class Published(NamedTuple):
    """What is known of each ``(*slices, group)`` beside its mean; NaN for a group of runs.

    ``rounding`` is by how much the printed mean may differ from the true one.
    """

    std: Array
    n: Array
    rounding: Array


def of_summary_table(samples: Samples, log: xr.Dataset) -> Published:
    """Read the deviations and counts of samples whose values are all means."""
    if samples.n.max() > 1:
        raise ValueError("Some groups have several means on one problem. Select one of each.")
    lacking = np.isnan(samples.values)
    parts = (*_spread(log, samples.role.name), _rounding(log[samples.role.name], samples.by))
    laid_out = (np.where(lacking, np.nan, samples.like_values(part)) for part in parts)
    return Published(*(np.fmax.reduce(array, axis=-1) for array in laid_out))


def are_single_means(samples: Samples) -> bool:
    """Tell whether each group has one value, which is the mean of runs that are not in the log."""
    return samples.records.get("score") == MEANS and samples.n.max() == 1


def stated_statistics(samples: Samples, log: xr.Dataset) -> dict[str, Array]:
    """Return each group's mean, and the ``n``, ``std`` and ``median`` that its table states."""
    role, name, ran = samples.role, samples.role.name, ~np.isnan(samples.values)
    laid_out = {"mean": samples.values}
    if "n_runs" in log.variables:
        laid_out = {"n": samples.like_values(log.variables["n_runs"]), **laid_out}
    for statistic in ("std", "median"):
        own = f"{statistic}_{name}"
        if own not in log.variables or _is_transformed(log, name, own):
            continue
        # Once the optimum is taken from the means, only a spread is still on their scale.
        if statistic == "std" or not (samples.records.get("errors") or "optimum" in role.attrs):
            laid_out[statistic] = samples.like_values(log.variables[own])
    found = {key: np.fmax.reduce(np.where(ran, x, np.nan), axis=-1) for key, x in laid_out.items()}
    return found | ({"n": np.nan_to_num(found["n"]).astype(int)} if "n" in found else {})


def _is_transformed(table: xr.Dataset, *names: str) -> bool:
    return any(role_of(table, name).lost_optimum for name in names)


def with_published(
    samples: Samples, table: Log, budget: Any, *, with_spread: bool = True
) -> tuple[Samples, Published]:
    """Add a summary table's groups to samples of runs, each with its mean as its only value."""
    if samples.records.get("score") == MEANS:
        raise ValueError("Both are summary tables, so join them with evostats.combine.")
    table = as_dataset(table).compute()
    name = samples.role.name if samples.role.name in table else None
    role = chosen_values(table, name, "published=").role
    by = samples.group
    own = next((dim for dim in (by, *USUAL_GROUPS) if dim in role.dims), None)
    unnamed = samples.labels(by).tolist() == [ALL_RUNS]
    if own is None or (own != by and not unnamed):
        by = "algorithm" if unnamed else by
        raise ValueError(
            f"The published table needs a dimension {by!r} that names the rivals, as from "
            f'evostats.combine({{"SHADE": table}}, {by!r}).'
        )
    rivals = table[own].values.tolist()
    if twice := [label for label in rivals if label in samples.labels(by).tolist()]:
        raise ValueError(
            f"{listing(twice)} is both in the log and published. Relabel one, or use drop_sel."
        )
    table = _aligned(samples, table, role.name, own)
    sizes = {**{dim: samples.sizes[dim] for dim in samples.slices}, own: len(rivals)}

    def laid_out(variable: xr.Variable) -> Array:
        return np.asarray(spanning(variable, sizes).transpose(*sizes).values, float)

    unknown = xr.Variable((), np.nan)
    spread = _spread(table, role.name) if with_spread else (unknown, unknown)
    means = _in_frame_of(samples, table, role.name, laid_out)
    costs = next(
        (table.variables[x] for x in ("max_evaluations", "evaluations") if x in table), None
    )
    if costs is not None and not waives_costs(budget):
        _require_equal_costs(samples, np.where(np.isnan(means), np.nan, laid_out(costs)), rivals)
    parts = (*spread, _rounding(table[role.name], (own,)))
    of_runs = np.full(samples.n.shape, np.nan)
    known = [np.where(np.isnan(means), np.nan, laid_out(part)) for part in parts]
    published = Published(*(np.concatenate([of_runs, part], axis=-1) for part in known))
    joined = _with_groups(_with_doubt_of_cut_runs(samples), rivals, means)
    marks = np.arange(joined.sizes[by]) >= samples.sizes[by]
    joined = joined.recording(published=xr.Variable(by, marks))
    return (joined if costs is not None else joined.recording(unknown_budget=True)), published


def tied_within_rounding(samples: Samples, published: Published) -> Samples:
    """Move a published mean onto the nearest mean of runs that would be printed the same."""
    values = samples.values.copy()
    means = kernels.moments.means(values.reshape(-1, values.shape[-1])).reshape(samples.n.shape)
    of_runs = np.where(np.isnan(published.rounding) & np.isfinite(means), means, np.nan)
    gaps = np.nan_to_num(np.abs(means[..., None] - of_runs[..., None, :]), nan=np.inf)
    nearest = np.take_along_axis(means, gaps.argmin(axis=-1), axis=-1)
    values[..., 0] = np.where(gaps.min(axis=-1) <= published.rounding, nearest, values[..., 0])
    return replace(samples, values=values)


def _spread(table: xr.Dataset, name: str) -> tuple[xr.Variable, xr.Variable]:
    """Return the standard deviations and the numbers of runs."""
    if f"std_{name}" not in table.variables:
        raise ValueError(
            f"These groups have only a mean, and a test on each problem needs 'std_{name}' too. "
            "Means alone can be compared over problems."
        )
    if "n_runs" not in table.variables:
        raise ValueError(
            "The table does not say of how many runs its means are. State it, as in "
            "table.assign(n_runs=30)."
        )
    if _is_transformed(table, name, f"std_{name}"):
        raise ValueError(
            f"The means in {name!r} were transformed, so 'std_{name}' may no longer be theirs. "
            "Test them as published; or call with_sense, and then state the deviations anew: "
            f"table.assign(std_{name}=DEVIATIONS.drop_attrs())."
        )
    std, n = (table.variables[x].compute().astype(float) for x in (f"std_{name}", "n_runs"))
    if (std < 0).any() or (n < 2).any():
        raise ValueError(f"'std_{name}' cannot be negative, and 'n_runs' must be 2 or more.")
    return std, n


def _rounding(means: xr.DataArray, by: tuple[str, ...]) -> xr.Variable:
    """Bound each mean's rounding by the most digits and decimals that its group shows."""
    digits, exponent = np.full((2, *means.shape), np.nan)
    for at, mean in np.ndenumerate(means.values):
        if np.isfinite(mean) and mean != 0:
            mantissa, power = np.format_float_scientific(abs(mean)).split("e")
            digits[at], exponent[at] = len(mantissa) - 1, int(power)
    others = tuple(i for i, dim in enumerate(means.dims) if dim not in by)
    most_digits = np.fmax.reduce(digits, axis=others, keepdims=True)
    # Zeros before the point may be digits too, as in 3.00E+02.
    last_place = np.fmin.reduce(np.minimum(exponent - digits + 1, 0), axis=others, keepdims=True)
    place = np.fmax(exponent - np.maximum(most_digits, 3) + 1, last_place)
    return xr.Variable(means.dims, np.nan_to_num(10.0**place / 2))


def _aligned(samples: Samples, table: xr.Dataset, name: str, by: str) -> xr.Dataset:
    """Give the table the problems and other factors of the samples, by their labels."""
    for dim in map(str, table[name].dims):
        if dim in samples.slices:
            labels = pd.Index(samples.labels(dim))
            if not table.get_index(dim).isin(labels).any():
                raise ValueError(
                    f"The log has the {dim} {listing(labels)}, and the published table "
                    f"{listing(table.get_index(dim))}. Name them alike with assign_coords."
                )
            table = table.assign_coords({dim: table.get_index(dim)}).reindex({dim: labels})
        elif dim in samples.coords.coords and dim != by and samples.coords[dim].ndim == 0:
            table = table.sel({dim: samples.coords[dim].item()})
        elif dim != by and table.sizes[dim] > 1:
            raise ValueError(
                f"published= takes one mean for each problem, but the table has several along "
                f"{dim!r}. Select one; or, if they are runs, join them with evostats.combine."
            )
        elif dim != by:
            table = table.squeeze(dim)
    for dim in samples.slices:
        if samples.sizes[dim] > 1 and dim not in table[name].dims:
            raise ValueError(
                f"The log has several levels of {dim!r}, and the published table does not say "
                "for which it holds. Select that one."
            )
    return table


def _in_frame_of(samples: Samples, table: xr.Dataset, name: str, laid_out: Any) -> Array:
    """Measure the means as the runs are. Papers often print errors where logs hold values."""
    sense, sign = role_of(table, name).sense, samples.role.sign("published=")
    for role, whose in ((samples.role, "log"), (role_of(table, name), "published table")):
        if role.lost_optimum:
            raise missing_optimum(role, f"published= needs the 'optimum' of the {whose}.")
    means, ours = laid_out(table.variables[name]), samples.role.optimum
    theirs = laid_out(table.variables.get("optimum", xr.Variable((), np.nan)))
    if table[name].attrs.get("optimum") == "zero":
        theirs = np.zeros(means.shape)
    if sign < 0 and sense == "min" and (theirs == 0)[~np.isnan(means)].all():
        means = -means  # errors are minimised, whatever the log's sense
    elif sense not in (None, samples.role.sense):
        raise ValueError(
            f"The log has the sense {samples.role.sense!r}, and the published table {sense!r}. "
            "If it holds errors, say so: table.assign_coords(optimum=0.0)."
        )
    if sign < 0 and ((theirs == 0) & (means > 0)).any():
        raise ValueError(
            "Some published means beat their optimum of 0. If they are errors, lower is better: "
            'table.evo.with_sense("min").'
        )
    origin = np.zeros(means.shape)
    if ours is not None:
        optima = np.where(np.isnan(samples.values), np.nan, samples.like_values(ours))
        origin += np.nan_to_num(np.fmax.reduce(optima, axis=(-2, -1)))[..., None]
    errors = "errors" in samples.records
    if (np.isnan(theirs) & ~np.isnan(means) & ((origin != 0) | errors)).any():
        raise ValueError(
            "The log's optimum is not 0, so the published means may be errors or values. State "
            "their own: table.assign_coords(optimum=0.0) for errors, or optimum=log.optimum."
        )
    if ours is None and not np.isnan(theirs).all():
        raise ValueError(
            "The published table has an 'optimum', so state the log's too, with "
            "log.assign_coords(optimum=...). Without it, errors cannot be told from values."
        )
    gaps = means - np.nan_to_num(theirs)
    gaps = np.where(np.abs(gaps) < samples.records.get("precision", 0), 0, gaps)
    return np.asarray(sign * gaps if errors else origin + gaps)


def _require_equal_costs(samples: Samples, theirs: Array, rivals: list[Any]) -> None:
    if not np.isnan(theirs).all():
        require_evaluations(samples.coords, "The published budget")
    if samples.spent is None or samples.reach is None or "cost_unit" in samples.records:
        return
    spent = np.fmax.reduce(samples.spent, axis=-1, keepdims=True)
    reach = np.fmax.reduce(samples.reach, axis=-1, keepdims=True)
    unequal = (spent > theirs * COST_TOLERANCE) | (reach * COST_TOLERANCE < theirs)
    if unequal.any():
        *at, rival = np.argwhere(unequal)[0]
        ours, budget = spent[*at, 0], theirs[*at, rival]
        remedy = f"Pass budget={budget:.0f}" if ours > budget else "Let the runs go on as long"
        raise UnequalCostError(
            f"The runs had {ours:,.0f} evaluations{samples.slice_name(tuple(at))}, and the "
            f"published {listing([rivals[rival]])} had {budget:,.0f}.",
            f"{remedy}, or budget=math.inf to compare them whatever they cost.",
            None,
        )


def _with_doubt_of_cut_runs(samples: Samples) -> Samples:
    """Doubt the cut runs of a lone group, which has only now got rivals. They may be its worst."""
    if samples.sizes[samples.group] > 1 or "short_runs" not in samples.records:
        return samples
    cut = samples.records["short_runs"].values[..., None]
    places = np.argsort(np.argsort(-samples.require_sign() * samples.values, axis=-1), axis=-1)
    refusal = UnequalCostError(
        f"{cut.sum()} of the runs stopped short, and a verdict against them could rest on that.",
        "Run them again; or, if they ended by their own rule, say so: "
        "log.assign_coords(finished=True).",
        None,
    )
    return replace(samples, doubts=(Doubt("cut", places < cut, lambda _: refusal),))


def _with_groups(samples: Samples, rivals: list[Any], means: Array) -> Samples:
    """Lengthen the axis of the groups, wherever the samples have it."""
    by, axis = samples.group, len(samples.slices)

    def padded(array: Any, fill: Any) -> Any:
        if array is None:
            return None
        widths = [(0, len(rivals) if i == axis else 0) for i in range(array.ndim)]
        return np.pad(array, widths, constant_values=fill)

    def of_record(value: Any) -> Any:
        if not isinstance(value, xr.Variable) or by not in value.dims:
            return value
        fill = np.nan if value.dtype.kind == "f" else 0
        return value.pad({by: (0, len(rivals))}, constant_values=fill)

    values = padded(samples.values.astype(float), np.nan)
    values[..., -len(rivals) :, 0] = means
    labels = label_array([*samples.labels(by).tolist(), *rivals])
    doubts = [
        replace(doubt, runs=padded(doubt.runs, False), best=padded(doubt.best, np.nan), dearer=None)
        for doubt in samples.doubts
    ]
    return replace(
        samples,
        values=values,
        sizes={**samples.sizes, by: len(labels)},
        coords=samples.coords.drop_dims(by, errors="ignore").assign_coords({by: as_index(labels)}),
        records={name: of_record(value) for name, value in samples.records.items()},
        spent=padded(samples.spent, np.nan),
        reach=padded(samples.reach, np.nan),
        violations=padded(samples.violations, 0),
        copies=padded(samples.copies, False),
        strata=None,
        doubts=tuple(doubts),
    )
