"""The calls that fit a log, told from its names and sizes alone."""

import xarray as xr

from evostats.log.names import counts_records
from evostats.log.roles import default_by, group_candidates, outcome_variables

_ON_THE_CLOCK = {"fixed_budget": "BUDGET", "ert": "TARGET"}


def fitting_calls(log: xr.Dataset) -> dict[str, list[str]]:
    """List calls by their purpose. An argument in capitals is the user's to fill in."""
    names = outcome_variables(log)
    calls = {"overview": ["describe()", "report(PATH)"]}
    if log.sizes.get("objective", 1) > 1:
        calls["fronts"] = ["hypervolume(REFERENCE)", "igd_plus(FRONT)", "plot.front()"]
    elif names:
        variable = [] if len(names) == 1 else [repr(names[0])]
        calls["comparing"] = _comparisons(log, variable)
        calls["performance"] = _performance(log, variable)
    has_populations = log.sizes.get("individual", 1) > 1
    has_course = log.sizes.get("generation", 1) > 1 and not counts_records(log)
    if "genome" in log.data_vars and has_populations:
        calls["populations"] = ["diversity()", *(["drift()"] if has_course else [])]
    if "parent_id" in log.variables:
        calls["lineage"] = [
            "neutrality()",
            "selection()",
            "operators()",
            "effective_size()",
            "ancestry()",
        ]
    if "violation" in log.data_vars:
        calls["constraints"] = ["feasibility()"]
    return {purpose: own for purpose, own in calls.items() if own}


def _comparisons(log: xr.Dataset, variable: list[str]) -> list[str]:
    candidates = group_candidates(log, log.sizes)
    by = default_by(log, log.sizes, must_be_clear=False)
    has_runs, has_problems = (log.sizes.get(dim, 1) > 1 for dim in ("run", "problem"))
    if by is None:
        return []
    if has_problems:
        tests = ["compare"] * has_runs + ["friedman", "wilcoxon"]
    elif has_runs:
        tests = ["compare", "kruskal", "mannwhitney"]
    else:
        tests = ["kruskal", "dunn"] if log.sizes.get("individual", 1) > 1 else []
    arguments = ", ".join([*variable, *([f"by={by!r}"] if len(candidates) > 1 else [])])
    calls = [f"{test}({arguments})" for test in tests]
    return [*calls, f"effects({', '.join(variable)})"] if has_runs and candidates[1:] else calls


def _performance(log: xr.Dataset, variable: list[str]) -> list[str]:
    if log.sizes.get("generation", 1) == 1:
        return []
    named = [f"var={name}" for name in variable]
    calls = [f"plot.convergence({', '.join(variable)})"]
    if "evaluations" in log.variables:
        calls += [f"{call}({', '.join([x, *named])})" for call, x in _ON_THE_CLOCK.items()]
    if log.sizes.get("individual", 1) > 1 and not counts_records(log):
        calls.append(f"summary({', '.join(variable)})")
    return calls
