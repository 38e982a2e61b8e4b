"""What all adapters do: check the sense, and see that the optimiser's own best is recorded."""

import functools
import warnings
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from evostats.io.recording.descent import Descent, descent_and_extras
from evostats.io.recording.errors import ConflictError, SetupError
from evostats.io.recording.writer import Writer
from evostats.log.sense import senses_of

_OPPOSITE = {"min": "max", "max": "min"}


_Hook = TypeVar("_Hook", bound=Callable[..., None])


def guarded(hook: _Hook) -> _Hook:
    """Keep an adapter's failure from ending the optimiser's run, which may have taken days."""

    @functools.wraps(hook)
    def guarded_hook(adapter: "Adapter", /, *args: Any, **kwargs: Any) -> None:
        if adapter._writer.abandoned:
            return
        try:
            hook(adapter, *args, **kwargs)
        except ConflictError:
            raise
        except Exception as error:
            if isinstance(error, SetupError) and adapter._writer.generation < 0:
                raise
            adapter._writer.abandon()
            header = adapter._writer.sink.header
            warnings.warn(
                f"The run {header.identity} goes on, but is no longer recorded, and "
                f"counts as cut short. {type(error).__name__}: {error}",
                stacklevel=2,
            )

    return cast(_Hook, guarded_hook)


class Adapter:
    """Records what an optimiser shows, in the recorder's sense. `RecordedRun.adapter` makes one."""

    _sense_checked = False

    def __init__(self, writer: Writer, negated: bool, sense: str | Sequence[str] | None) -> None:
        """Check the library's sense. With None, `_check` is called once the library shows it."""
        self._writer, self._negated = writer, negated
        self._lowest = np.inf
        if sense is not None:
            self._check(senses_of(sense) * (len(writer.senses) if isinstance(sense, str) else 1))

    @property
    def _senses(self) -> list[str]:
        """The optimiser's senses, if it is as the user said."""
        return [_OPPOSITE[sense] if self._negated else sense for sense in self._writer.senses]

    def _check(self, senses: Sequence[str]) -> None:
        self._writer.expect_objectives(len(senses))
        own = self._writer.senses
        if len(senses) != len(own):
            raise SetupError(
                f"The optimiser has {len(senses)} objective(s) and the Recorder {len(own)}. "
                f"Give one sense for each: Recorder(sense={list(senses)})."
            )
        if list(senses) != self._senses:
            fix = "pass negated=True to the adapter if the optimiser sees the negated objective"
            raise SetupError(
                f"The optimiser's sense is {', '.join(senses)}, and the Recorder's is "
                f"{', '.join(own)}. Change the Recorder's sense, or "
                f"{'leave out negated=True' if self._negated else fix}."
            )
        self._sense_checked = True

    def record(
        self,
        fitness: Any,
        genome: Any = None,
        *,
        evaluations: float | None = None,
        violation: Any = None,
        ids: Any = None,
        parents: Any = None,
        operator: Any = None,
        same_generation: bool = False,
        **extras: Any,
    ) -> None:
        """Record a population.

        Parameters
        ----------
        fitness : array_like
            One value, or one row of objectives, for each individual, as the optimiser sees them.
        genome, evaluations, ids, parents, operator, **extras
            As in `RecordedRun.record`. Leave out a cost that the library does not show.
        violation : array_like, optional
            Each individual's violation of the constraints. Above 0 it gets the worst fitness.
        same_generation : bool, default False
            Add to the latest generation, as for a best point that was in no population.
        """
        values, extras = self._converted(fitness, violation, extras)
        descent, extras = descent_and_extras(ids, parents, operator, extras)
        self._write(values, genome, evaluations, extras, same_generation, descent)

    @guarded
    def finish(self) -> None:
        """State that the optimiser has ended. Within ``with rec.run(...)`` the block decides."""
        if self._writer.generation >= 0 and not self._writer.promised:
            self._writer.finish({})

    def resume(self) -> None:
        """Declare this copy a checkpoint, as `RecordedRun.resume` does."""
        self._writer.resume()

    def _converted(
        self, fitness: Any, violation: Any, extras: Mapping[str, Any]
    ) -> tuple[NDArray[np.float64], dict[str, Any]]:
        """Return each individual's objectives in the recorder's sense, and all extras."""
        values = np.array(fitness, float).reshape(len(fitness), -1)
        if values.shape[1] != len(self._senses):
            self._check(self._senses[:1] * values.shape[1])
        to_loss = np.array([1.0 if sense == "min" else -1.0 for sense in self._senses])
        sign = -1.0 if self._negated else 1.0
        extras = dict(extras)
        if violation is not None:
            extras["violation"] = violation
            own = values[:, 0] if values.shape[1] == 1 else values
            extras["unconstrained_fitness"] = sign * own
            # Every feasible point beats every infeasible one, whatever their objectives.
            values[np.asarray(violation) > 0] = np.inf * to_loss
        self._lowest = np.fmin.reduce(values[:, 0] * to_loss[0], initial=self._lowest)
        return sign * values, extras

    def _write(
        self,
        fitness: Any,
        genome: Any,
        evaluations: float | None,
        extras: Mapping[str, Any],
        same_generation: bool = False,
        descent: Descent | None = None,
    ) -> None:
        self._writer.write(
            fitness,
            genome,
            evaluations,
            extras,
            descent=descent,
            same_generation=same_generation,
            sense_checked=self._sense_checked,
        )

    def _write_point(
        self, fitness: Any, genome: Any, evaluations: float, extras: Mapping[str, Any]
    ) -> None:
        """Write a population of one so that the log gets no dimension for individuals."""
        if isinstance(genome, Mapping):
            genome = {name: genes[0] for name, genes in genome.items()}
        elif genome is not None:
            genome = genome[0]
        singles = {name: each[0] for name, each in extras.items()}
        self._write(fitness.squeeze(), genome, evaluations, singles)

    def _is_unrecorded(self, best: float) -> bool:
        """Tell whether the optimiser holds a best value that none of its populations showed."""
        loss = best if self._senses[0] == "min" else -best
        return len(self._senses) == 1 and bool(loss < self._lowest)


def by_name(
    members: Sequence[Mapping[str, Any]],
) -> tuple[dict[str, NDArray[np.float64]] | None, dict[str, list[str]]]:
    """Split named parameters into numeric genes, and variables of text for the others."""
    genes, others = {}, {}
    for name in dict.fromkeys(name for member in members for name in member):
        values = [member.get(name, np.nan) for member in members]
        if all(isinstance(value, Real | np.bool_) for value in values):
            genes[name] = np.array(values, float)
        else:
            others[f"params_{name}"] = [str(member.get(name, "")) for member in members]
    return genes or None, others
