"""Running the algorithm that `tune` tunes, and turning each result into one number."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr

from evostats.log.clock import COST_TOLERANCE
from evostats.log.names import as_dataset, factors, listing
from evostats.log.sense import sense_of, with_sense
from evostats.measures.budgets import at_budgets
from evostats.measures.scores import chosen_values, score_curve


@dataclass
class Runner:
    """Scores one call after another, and keeps them comparable in sense and cost."""

    algorithm: Callable[..., Any]
    fixed: Mapping[str, Any]
    sense: str | None
    evaluations: float | None
    costs: list[float] = field(default_factory=list)

    def score(self, setting: Mapping[str, Any], seed: int) -> float:
        """Run one trial."""
        accepted = inspect.signature(self.algorithm).parameters
        open_ended = any(p.kind is p.VAR_KEYWORD for p in accepted.values())
        arguments = {**setting, "seed": seed} if "seed" in accepted or open_ended else setting
        try:
            result = self.algorithm(**arguments, **self.fixed)
        except Exception as error:
            error.add_note(f"tune was trying {arguments}.")
            raise
        if isinstance(result, xr.Dataset) or (isinstance(result, xr.DataArray) and result.ndim):
            return self._score_log(as_dataset(result))
        if np.ndim(result) or np.asarray(result).dtype.kind not in "biuf":
            raise ValueError(f"algorithm must return one number or a log, but gave {result!r}.")
        if self.evaluations is not None:
            raise ValueError("evaluations= needs an algorithm that returns a log, not a number.")
        if isinstance(result, xr.DataArray):
            self.sense = self.sense or sense_of(result)
        if self.sense is None:
            raise ValueError('algorithm returns a number, so pass sense="min" or sense="max".')
        return float(result)

    def _score_log(self, log: xr.Dataset) -> float:
        if extra := [dim for dim in factors(log) if log.sizes[dim] > 1]:
            raise ValueError(
                f"algorithm's log has the factor {listing(extra)}, but a trial needs one score. "
                "Tune a function that reduces the log to a number."
            )
        values = chosen_values(log, None, "tune")
        self.sense = self.sense or ("min" if values.sign("tune") > 0 else "max")
        if values.role.sense not in (None, self.sense):
            raise ValueError(f"sense={self.sense!r} contradicts the log's own. Leave it out.")
        if values.role.sense is None:
            log = as_dataset(with_sense(log, {values.name: self.sense}))
            values = chosen_values(log, None, "tune")
        score = values.role.score
        curve = score_curve(log, values, score)
        if self.evaluations is None:
            self._require_equal_cost(log)
        elif self.evaluations < math.inf:
            at = xr.Variable("budget", [self.evaluations])
            curve = at_budgets(log, curve, at, carry=score == "best_so_far", purpose="tune")
        if "generation" in curve.dims:
            rows = curve.transpose(..., "generation").values.reshape(-1, curve.sizes["generation"])
            ends = np.concatenate([row[~np.isnan(row)][-1:] for row in rows])
        else:
            ends = curve.values[curve.notnull().values]
        return float(np.median(ends)) if ends.size else math.nan

    def _require_equal_cost(self, log: xr.Dataset) -> None:
        for name in ("max_evaluations", "evaluations"):
            if name in log.variables and log[name].notnull().any():
                self.costs.append(float(log[name].max()))
                break
        if self.costs and max(self.costs) > COST_TOLERANCE * min(self.costs):
            raise ValueError(
                f"Trials cost from {min(self.costs):,.0f} to {max(self.costs):,.0f} evaluations, "
                "so the dearest setting would win. Pass evaluations=N to score all at a cost that "
                "each reaches, or evaluations=math.inf to score each at its end."
            )
