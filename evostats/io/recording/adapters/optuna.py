"""An entry for Optuna's ``callbacks``."""

from typing import Any

import numpy as np

from evostats.io.recording.adapters.adapter import Adapter, by_name, guarded
from evostats.io.recording.writer import LOCK, Writer


class Callback(Adapter):
    """Records each trial: as a member of its generation with NSGA samplers, else alone."""

    def __init__(self, writer: Writer, negated: bool) -> None:
        super().__init__(writer, negated, None)
        self._trials, self._generation = 0, 0
        self._earlier: set[int] = set()
        # Every parameter so far, so that a conditional search space keeps one layout.
        self._absent: dict[str, Any] = {}

    @guarded
    def __call__(self, study: Any, trial: Any) -> None:
        """Record a finished trial, and at first those that a resumed study had before."""
        with LOCK:
            if not self._trials:
                for earlier in study.get_trials(deepcopy=False):
                    if earlier.state.is_finished():
                        self._trial(study, earlier)
                        self._earlier.add(earlier.number)
            if trial.number not in self._earlier:
                self._trial(study, trial)

    def _trial(self, study: Any, trial: Any) -> None:
        senses = ["min" if d.name == "MINIMIZE" else "max" for d in study.directions]
        self._check(senses)
        # A pruned trial reports its last intermediate value, which is no result.
        values = trial.values if trial.state.name == "COMPLETE" else [np.nan] * len(senses)
        params = {name: _typed(trial, name) for name in trial.params}
        self._absent |= {name: "" if isinstance(x, str) else np.nan for name, x in params.items()}
        genome, texts = by_name([self._absent | params])
        attrs = trial.system_attrs
        stated = [value for key, value in attrs.items() if key.endswith(":generation")]
        # With parallel trials, a straggler counts towards the generation that it finished in.
        generation = max([self._generation, *stated])
        generational = hasattr(study.sampler, "population_size")
        named = getattr(trial, "constraints", None)
        constraints = list(named.values() if named else attrs.get("constraints") or ())
        violation = [sum(max(float(c), 0.0) for c in constraints)] if constraints else None
        extras = {"state": [trial.state.name], "trial": [trial.number], **texts}
        fitness, extras = self._converted([values], violation, extras)
        if generational:
            self._write(fitness, genome, self._trials + 1, extras, generation == self._generation)
        else:
            self._write_point(fitness, genome, self._trials + 1, extras)
        self._trials, self._generation = self._trials + 1, generation


def _typed(trial: Any, name: str) -> Any:
    """Return a parameter, as text if any of its choices is no number."""
    choices = getattr(trial.distributions[name], "choices", ())
    numeric = all(isinstance(choice, int | float) for choice in choices)
    return trial.params[name] if numeric else str(trial.params[name])
