"""The report's section on what drove the search."""

import math

import xarray as xr

from evostats.log.lineage import has_lineage
from evostats.log.names import factors
from evostats.measures.lineage.neutrality import neutrality
from evostats.measures.lineage.operators import operators
from evostats.measures.lineage.selection import selection
from evostats.present.plots import Plots
from evostats.present.run_groups import grouped
from evostats.present.sentences.causes import causes
from evostats.present.sentences.lineage import unlogged_births
from evostats.present.sentences.lineage_extent import with_extents
from evostats.present.slices import slices
from evostats.present.wording import slice_name
from evostats.reporting.parts import Figure, Part, Text
from evostats.reporting.study import Study
from evostats.results.records import without_records
from evostats.samples.options import DEFAULT_ALPHA

_MOST_GROUPS, _MOST_PANELS = 30, 6
_METHOD = (
    "Each run is tested by permuting ranks within its generations. A group's runs are joined by "
    "Fisher's method. The p-values are unadjusted, and each group has an equal share of the level "
    "(Bonferroni). The mean's change is split by Price's equation, and its whole gain is the mean "
    "over the last third. The generations named are estimates."
)


def what_drove_it(study: Study) -> list[Part]:
    """Say for each group what selection and the operators did, if the log has parents."""
    log, outcome = study.log, study.outcomes[0]
    role = outcome.samples.role
    if not has_lineage(log) or log.sizes.get("generation", 1) == 1:
        return []
    if role.sense is None or outcome.var not in log:
        return []
    results, reason = {}, ""
    for call in (operators, selection, neutrality):
        try:
            results[call] = call(log, outcome.var)
        except ValueError as error:
            reason = str(error)
    if not results:
        return [Text(f"Not shown: {reason}", "caveat")]
    merged = xr.merge(map(without_records, results.values()), compat="override", join="exact")
    merged = grouped(with_extents(merged.reset_coords("logged_births").as_numpy()), outcome.by)
    merged = merged if "run" in merged.dims else merged.expand_dims("run")
    dims = [dim for dim in factors(merged) if dim != "operator" or operators not in results]
    groups = math.prod(merged.sizes[dim] for dim in dims)
    if groups > _MOST_GROUPS:
        return [
            Text(f"Not shown: {groups:,} groups are too many. Choose some with .sel.", "caveat")
        ]
    parts: list[Part] = []
    for labels, part in slices(merged, dims):
        text = causes(part, role.words(""), role.sign("The report"), DEFAULT_ALPHA / groups)
        parts.append(Text(f"{slice_name(labels)}: {text}" if labels else text))
    births = unlogged_births(results[selection]) if selection in results else ""
    parts.append(Text(f"{_METHOD} {births}".rstrip()))
    if groups > _MOST_PANELS:
        return parts
    if selection in results:
        parts.append(Figure("selection", Plots(results[selection])))
    if operators in results and results[operators].sizes["operator"] > 1:
        credit = Plots(operators(log, outcome.var, generation="each"))
        parts.append(Figure("operators", credit))
    first = log.isel(run=[0], missing_dims="ignore")
    return [*parts, Figure("muller", Plots(first).muller, "This is the first run.")]
