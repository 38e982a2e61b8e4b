"""An objective function that records its own evaluations, whichever optimiser calls it."""

import contextlib
import os
import warnings
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evostats.io.recording.adapters.adapter import Adapter, by_name, guarded
from evostats.io.recording.errors import SetupError
from evostats.io.recording.memory import Memory
from evostats.io.recording.writer import LOCK, Writer
from evostats.log.names import require_choice

Batch: TypeAlias = bool | Literal["rows", "columns"]


class Objective(Adapter):
    """Calls a function, and records each call that returns as a generation."""

    def __init__(
        self,
        writer: Writer,
        function: Callable[..., Any],
        batch: Batch,
        violation: Callable[..., Any] | None,
    ) -> None:
        require_choice("batch", batch, (False, True, "rows", "columns"))
        super().__init__(writer, negated=False, sense=None)
        self.__wrapped__, self._batch, self._violation = function, batch, violation
        self._process: int | None = os.getpid()  # that counts
        self._warned = False

    def __deepcopy__(self, memo: dict[int, Any]) -> "Objective":
        # Optimisers copy their problem, which must still count for this run.
        return self

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_process": None}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Return what the function returns."""
        self._require_one_counter()
        point = _point(args, kwargs)  # copied first, since the function may change it
        violation = None if self._violation is None else self._violation(*args, **kwargs)
        value = self.__wrapped__(*args, **kwargs)
        self._evaluated(point, value, violation)
        return value

    def _require_one_counter(self) -> None:
        """Let one worker take over a run on disk that has not begun, and refuse other copies."""
        if self._process == os.getpid():
            return
        if isinstance(self._writer.sink, Memory) or self._writer.generation >= 0:
            raise SetupError(
                "A copy of a wrapped objective, as in a pool of processes, cannot count the run's "
                "evaluations. Use threads, or wrap the function that maps over the pool with "
                "batch=True. After loading a checkpoint, call run.wrap again."
            )
        self._process = os.getpid()

    @guarded
    def _evaluated(self, point: Any, value: Any, violation: Any) -> None:
        objectives = len(self._senses)
        if objectives == 1 and isinstance(value, tuple) and len(value) == 2 and np.ndim(value[1]):
            value = value[0]  # the other is the gradient
        values = np.array(value, float)
        if not self._batch:
            values = values.reshape(1, -1)
        elif values.ndim < 2 or values.shape[0] == objectives == 1:
            values = values.reshape(-1, objectives)
        if not values.size:
            return
        if violation is not None:
            violation = np.array(violation, float).reshape(len(values), -1).clip(min=0).sum(axis=1)
        fitness, extras = self._converted(values, violation, {})
        with LOCK:
            total = (self._writer.evaluations or 0) + len(values)
            if self._batch:
                self._write(fitness, self._members(point, len(values)), total, extras)
            elif isinstance(point, Mapping):
                genes, texts = by_name([point])
                self._write_point(fitness, genes, total, extras | texts)
            else:
                self._write_point(fitness, None if point is None else [point], total, extras)

    def _members(self, points: Any, count: int) -> NDArray[Any] | None:
        """Return a row of genes for each member of a batch, if its layout is known."""
        if not isinstance(points, np.ndarray) or points.size % count:
            return None
        if points.ndim == 1:  # strings, or all points end to end as pygmo has them
            return points if points.dtype.kind == "U" else points.reshape(count, -1)
        rows, columns = points.shape[0] == count, points.shape[-1] == count
        if self._batch is True and rows != columns:
            self._batch = "rows" if rows else "columns"
        if self._batch is True:
            if not self._warned:
                self._warned = True
                warnings.warn(
                    f"The shape {points.shape} does not show which way {count} points lie, so "
                    'their genomes are left out. Pass batch="rows" or batch="columns" to wrap.',
                    stacklevel=5,
                )
            return None
        return points if self._batch == "rows" else np.moveaxis(points, -1, 0)


def _point(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
    """Copy what is evaluated: the first array or text, a single number, or named parameters."""
    for argument in args or [kwargs]:
        if isinstance(argument, Mapping):
            named = all(x is None or np.isscalar(x) for x in argument.values())
            return dict(argument) if named else None
        if isinstance(argument, str):
            return argument
        with contextlib.suppress(Exception):  # nested lists, or a tensor that NumPy may not read
            array = np.array(argument)
            if array.dtype.kind in "biufU" and array.size and (array.ndim or len(args) == 1):
                return np.atleast_1d(array)
    return None
