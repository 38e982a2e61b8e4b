"""Joining logs along a factor, or adding runs."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from evostats.log.aligning import reindexed_ragged, with_all_variables
from evostats.log.alive import alive, last_generations
from evostats.log.clock import are_unequal, clock_of
from evostats.log.genome import kind_of
from evostats.log.labels import as_index, label_array
from evostats.log.lineage import lineage_names
from evostats.log.names import AXES, COORDINATES, RESERVED, Log, as_dataset, counts_records, listing
from evostats.log.padding import finish
from evostats.log.roles import fitness_name, role_of
from evostats.log.scales import IDEAL, JOIN_FIRST
from evostats.memory import fits, require_bytes
from evostats.ragged.array import as_array, is_ragged
from evostats.ragged.building import stays_padded
from evostats.ragged.parts import constant
from evostats.ragged.walk import filled


def combine(logs: Mapping[Any, Log] | Sequence[Log], dim: str = "algorithm") -> xr.Dataset:
    """Join logs along a new factor, padding them where they differ in size.

    Parameters
    ----------
    logs : mapping or sequence
        Labels and their logs, in the order that results will keep. A sequence is joined along a
        dimension that the logs already have, such as ``"run"``.
    dim : str, default "algorithm"
        The dimension to join along.

    Returns
    -------
    Dataset
        One log, whose padding takes no memory if there is much of it. Where one part logged
        populations and another only each generation's best, or where senses or genome kinds
        differ, joining is refused.

    Examples
    --------
    >>> import evostats
    >>> de = evostats.from_arrays([[5, 2], [4, 3]], sense="min")
    >>> pso = evostats.from_arrays([[7, 6, 1]], sense="min")
    >>> dict(evostats.combine({"DE": de, "PSO": pso}).fitness.sizes)
    {'algorithm': 2, 'run': 2, 'generation': 3}
    """
    labelled = isinstance(logs, Mapping)
    named = dict(logs) if isinstance(logs, Mapping) else dict(enumerate(logs))
    parts = {label: as_dataset(log) for label, log in named.items()}
    _check_dimension(parts, dim, labelled)
    _require_runs_or_means(parts)
    _check_agreement(parts, dim)
    _require_matching_objectives(parts)
    masked = any({"individual", "genome", "alive"} & {*part.dims, *part} for part in parts.values())
    prepared = [_prepared(part, masked) for part in parts.values()]
    if dim != "run":
        prepared = _share_slots(prepared, "run")
    prepared = _share_slots(prepared, "individual")
    if labelled:
        prepared = [part.drop_vars(dim, errors="ignore").expand_dims(dim) for part in prepared]
    joined = _concatenate(prepared, dim)
    if labelled:
        joined = joined.assign_coords({dim: as_index(label_array(parts))})
    if dim in joined.indexes and not joined.indexes[dim].is_unique:
        if dim != "run":
            repeated = joined.indexes[dim][joined.indexes[dim].duplicated()]
            raise ValueError(f'{dim} {listing(repeated)} occurs twice. To add runs, use dim="run".')
        joined = joined.drop_vars("run")
    return finish(joined)


def _check_dimension(parts: dict[Any, xr.Dataset], dim: str, labelled: bool) -> None:
    if not parts:
        raise ValueError("combine got no logs.")
    if dim in (*AXES[1:], *RESERVED, "method"):
        raise ValueError(f'{dim!r} is a reserved name. Choose another, such as dim="algorithm".')
    for label, part in parts.items():
        if labelled and dim in part.dims:
            raise ValueError(
                f"Log {label!r} already has the dimension {dim!r}. Choose another dim, "
                "or pass a list of logs to join them along it."
            )
        if not labelled and dim not in part.dims and dim not in part.coords:
            raise ValueError(f'Label the logs, as in combine({{"DE": de, "PSO": pso}}, {dim!r}).')


def _require_runs_or_means(parts: dict[Any, xr.Dataset]) -> None:
    """Refuse to join runs with a summary table, whose means would pass for single runs."""
    tables = [
        label
        for label, part in parts.items()
        if any(values.attrs.get("score") == "mean_of_runs" for values in part.data_vars.values())
    ]
    if 0 < len(tables) < len(parts):
        raise ValueError(
            f"Log {tables[0]!r} is a summary table, and its means are no runs. Keep it apart, and "
            "pass it to a test: log.evo.compare(published=table)."
        )


def _check_agreement(parts: dict[Any, xr.Dataset], dim: str) -> None:
    """Refuse logs whose values would change their meaning side by side."""
    properties: dict[tuple[str, str], dict[Any, Any]] = {}
    for label, part in parts.items():
        stated: dict[tuple[str, str], Any] = {}
        for name, values in part.data_vars.items():
            fix = f"Reduce them alike, as with log.evo.best_so_far(), or drop_vars({name!r})."
            layout = sorted({*map(str, values.dims)} - {"run", dim})
            stated[f"the dimensions of {name}", fix] = layout
            role = role_of(part, str(name))
            if "objective" not in values.dims and (role.sense or name == fitness_name(part)):
                fix = "State one sense for all with with_sense, negating values where needed."
                stated[f"the sense of {name}", fix] = role.sense
            if "score" in role.attrs or role.is_fitness:
                fix = f'Give all the same {name}.attrs["score"].'
                stated[f"the default score of {name}", fix] = role.score
            if role.sense:
                fix = "After arithmetic, call with_sense on each."
                stated[f"what is known of the optimum of {name}", fix] = role.attrs.get("optimum")
        if "objective_sense" in part.coords:
            fix = "Put the objectives in one order, or negate some and call with_sense."
            for objective, sense in _objective_senses(part).items():
                stated[f"the senses of their objectives, at {objective!r}", fix] = sense
        if fitness_name(part):
            stated["whether they are normalised", JOIN_FIRST] = IDEAL in part.coords
        fix = "Pass the same clock= to the calls that made them."
        stated["the cost that they count", fix] = clock_of(part)
        if "genome" in part:
            fix = 'Set genome.attrs["kind"] alike, or drop_vars("genome").'
            stated["their kind of genome", fix] = kind_of(part.variables["genome"])
        for key, value in stated.items():
            properties.setdefault(key, {})[label] = value
    for (what, fix), values_of in properties.items():
        (first, expected), *others = values_of.items()
        for label, value in others:
            if value != expected:
                raise ValueError(
                    f"The logs differ in {what}: {first!r} has {expected!r} and {label!r} has "
                    f"{value!r}. {fix}"
                )
    with_genome = [label for label, part in parts.items() if "genome" in part]
    if 0 < len(with_genome) < len(parts):
        raise ValueError(
            f"Of the logs {listing(parts)}, there are genomes only in {listing(with_genome)}. "
            'Join them after drop_vars("genome").'
        )


def _objective_senses(part: xr.Dataset) -> dict[Any, str]:
    senses = part["objective_sense"].values.tolist()
    return dict(zip(part.get_index("objective").tolist(), senses, strict=True))


def _require_matching_objectives(parts: dict[Any, xr.Dataset]) -> None:
    """Refuse objectives whose names differ. A problem may only have fewer than another."""
    own = {
        key: part.get_index("objective") for key, part in parts.items() if "objective" in part.dims
    }
    most = max(own, key=lambda key: len(own[key]), default=None)
    for key, objectives in own.items():
        if not objectives.isin(own[most]).all():
            raise ValueError(
                f"Log {key!r} has the objectives {listing(objectives)}, and {most!r} has "
                f"{listing(own[most])}. Name them alike with assign_coords(objective=...)."
            )


def _prepared(part: xr.Dataset, masked: bool) -> xr.Dataset:
    part = part.set_coords([n for n in (*COORDINATES, *lineage_names(part)) if n in part.data_vars])
    if "run" not in part.dims:
        part = part.expand_dims("run")
    if "last_generation" not in part.coords and (last := last_generations(part)) is not None:
        part = part.assign_coords(last_generation=last)
    if masked:  # all or none, or the padding of one log's mask would cover the others
        part = part.assign(alive=alive(part))
    if "target_genome" in part.data_vars:
        part = part.set_coords("target_genome")
    return part


def _share_slots(parts: list[xr.Dataset], dim: str) -> list[xr.Dataset]:
    """Renumber an axis whose labels differ between logs, keeping them as ``<dim>_id``."""
    if any(dim not in part.dims for part in parts):
        return parts
    labels = [part.get_index(dim) for part in parts]
    longest = max(labels, key=len)
    if longest.is_unique and all(index.isin(longest).all() for index in labels):
        return [part.assign_coords({dim: i}) for part, i in zip(parts, labels, strict=True)]
    return [
        part.assign_coords({dim: np.arange(len(index))}).assign_coords(
            {} if f"{dim}_id" in lineage_names(part) else {f"{dim}_id": (dim, index)}
        )
        for part, index in zip(parts, labels, strict=True)
    ]


def _concatenate(parts: list[xr.Dataset], dim: str) -> xr.Dataset:
    indexes = {
        name: _union([part.get_index(name) for part in parts if name in part.dims], name)
        for name in {name for part in parts for name in part.dims} - {dim}
    }
    genes_differ = len({part.sizes.get("gene") for part in parts}) > 1
    ragged = _is_ragged_when_joined(parts, dim, indexes)
    reindexed = reindexed_ragged if ragged else _reindexed
    senses: dict[Any, str] = {}
    aligned = []
    for part in parts:
        if "objective_sense" in part.coords:
            senses |= _objective_senses(part)
            part = part.drop_vars("objective_sense")
        own = {name: index for name, index in indexes.items() if name in part.dims}
        part = part.assign_coords({name: part.get_index(name) for name in own})
        if genes_differ and "gene" in own:
            # A gene that a problem lacks is NaN: zero would be an allele.
            part = reindexed(part, {"gene": own["gene"]}, {})
        aligned.append(reindexed(part, own, _fills(part)))
    if dim != "problem" and (shared := _labels_of_problems(parts, aligned)):
        aligned = [part.assign_coords(shared) for part in aligned]
    blanks = {n: v for part in aligned for n, v in part.coords.items() if n not in part.dims}
    aligned = [
        part.assign_coords({n: _blank(v.variable, dim) for n, v in blanks.items() if n not in part})
        for part in aligned
    ]
    if lineage := sorted({name for part in aligned for name in lineage_names(part)}):
        # As variables they get the new dimension even where they are equal, and xarray stops
        # comparing coordinates at the first that only one log has.
        slots = {"parent": indexes["parent"]} if "parent" in indexes else {}
        aligned = [part.reset_coords(lineage).assign_coords(slots) for part in aligned]
    if ragged:
        aligned = with_all_variables(aligned, dim)
    joined = xr.concat(
        aligned,
        dim,
        data_vars="all",
        coords="different",
        compat="equals",
        join="exact",
        combine_attrs="drop_conflicts",
    )
    if senses:
        own_senses = [senses.get(objective, "") for objective in indexes["objective"]]
        joined = joined.assign_coords(objective_sense=("objective", own_senses))
    if "finished" in joined.coords and joined["finished"].dtype != bool:  # some are unknown
        joined["finished"] = joined.variables["finished"].astype(float)
    if "evaluations" not in joined.variables:
        _note_unequal_costs(joined, parts, dim)
    if "target_genome" in joined.coords:
        joined = joined.reset_coords("target_genome")
    if any(map(counts_records, parts)):
        joined["generation"].attrs["counts"] = "records"
    return joined


def _labels_of_problems(parts: list[xr.Dataset], aligned: list[xr.Dataset]) -> dict[Any, Any]:
    """Find the labels, such as ``dimension``, on which all logs that have a problem agree."""
    shared = {}
    for name in parts[0].coords.keys() - {"problem"}:
        if not all(name in part.coords and part[name].dims == ("problem",) for part in parts):
            continue
        known = pd.concat([pd.Series(x[name].values, x.get_index("problem")) for x in parts])
        first = known[~known.index.duplicated()]
        if len(known) < len(first) * len(parts) and first.reindex(known.index).equals(known):
            values = first.reindex(aligned[0].get_index("problem")).to_numpy()
            dtype = np.result_type(*(part[name].dtype for part in parts))
            shared[name] = xr.Variable("problem", values.astype(dtype), parts[0][name].attrs)
    return shared


def _is_ragged_when_joined(
    parts: list[xr.Dataset], dim: str, indexes: "Mapping[Hashable, pd.Index[Any]]"
) -> bool:
    """Choose the form of the joined log, and refuse one that cannot fit in either."""
    variables = [item for part in parts for item in part.variables.items()]
    if any(variable.chunks for _, variable in variables):
        return False
    length = sum(part.sizes.get(dim, 1) for part in parts)
    widths = {
        name: variable.dtype.itemsize
        * math.prod(len(indexes[d]) for d in variable.dims if d != dim)
        for name, variable in variables
    }
    data = sum(variable.nbytes for _, variable in variables if not is_ragged(variable))
    require_bytes(data, "A copy of the logs", "Join fewer, or drop_vars those that are not needed.")
    # Each log is padded, and then all are copied into one.
    rectangle = length * sum(widths.values())
    peak = rectangle if rectangle <= 1.01 * data else 2 * rectangle
    has_ragged = any(is_ragged(variable) for _, variable in variables)
    return has_ragged or not (stays_padded(rectangle, data) and fits(peak))


def _reindexed(part: xr.Dataset, indexes: Any, fills: Mapping[Hashable, Any]) -> xr.Dataset:
    return part.reindex(indexes, fill_value=fills, copy=False)


def _note_unequal_costs(joined: xr.Dataset, parts: list[xr.Dataset], dim: str) -> None:
    """Keep in view that logs whose ``evaluations`` a reduction has dropped differed in cost."""
    for name in joined.data_vars:
        own = [part.variables[name].attrs for part in parts if name in part]
        varying = {line for attrs in own for line in attrs.get("costs_vary", "").splitlines()}
        if are_unequal([attrs.get("most_evaluations", np.nan) for attrs in own]):
            varying.add(dim)
        if varying:
            joined.variables[name].attrs["costs_vary"] = "\n".join(sorted(varying))


def _union(indexes: "list[pd.Index[Any]]", dim: Hashable) -> "pd.Index[Any]":
    union = indexes[0].append(indexes[1:]).unique()
    return union.sort_values() if dim in AXES and union.dtype.kind in "iuf" else union


def _fills(part: xr.Dataset) -> dict[Hashable, Any]:
    fills: dict[Hashable, Any] = {n: "" for n, v in part.variables.items() if v.dtype.kind in "UOT"}
    return {"genome": 0, "alive": False} | fills


def _blank(like: xr.Variable, dim: str) -> xr.Variable:
    shape = {name: size for name, size in like.sizes.items() if name != dim}
    fill = "" if like.dtype.kind in "UOT" else np.nan
    blank = constant(fill, tuple(shape.values()), np.array(fill).dtype)
    return xr.Variable(tuple(shape), as_array(blank) if is_ragged(like) else filled(blank))
