"""Turning a simulator's arrays into a log that records how it was made."""

import functools
import inspect
import json
import math
import secrets
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any, Literal, ParamSpec, get_args, get_origin

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, DTypeLike, NDArray

from evostats.log.names import AXES, RESERVED, require_choice
from evostats.log.padding import finish
from evostats.log.sense import stating
from evostats.memory import require_bytes
from evostats.parameters import require_count

_P = ParamSpec("_P")
# The bytes of each array that the running simulator has reserved.
_RESERVED: ContextVar[list[int]] = ContextVar("reserved")


def simulator(function: Callable[_P, xr.Dataset]) -> Callable[_P, xr.Dataset]:
    """Give a function of keywords what all simulators share.

    ``runs``, ``generations``, ``seed`` and each ``Literal`` choice are checked, and ``seed=None``
    is replaced by a fresh seed. The name, the seed and every parameter go into the log's
    attributes. An attribute that the function sets itself is kept, so it can record what a default
    of None came to.
    """
    parameters = inspect.signature(function).parameters.values()
    defaults = {p.name: p.default for p in parameters}
    choices = {
        p.name: get_args(p.annotation) for p in parameters if get_origin(p.annotation) is Literal
    }

    @functools.wraps(function)
    def recorded(*args: _P.args, **kwargs: _P.kwargs) -> xr.Dataset:
        kwargs["seed"] = resolve_seed(kwargs.get("seed"))
        settings = defaults | kwargs
        require_count("runs", settings["runs"])
        require_count("generations", settings["generations"], 0)
        for name, allowed in choices.items():
            require_choice(name, settings[name], allowed)
        token = _RESERVED.set([])
        try:
            log = function(*args, **kwargs)
        finally:
            _RESERVED.reset(token)
        log.attrs = {"simulator": function.__name__, **as_attributes(settings), **log.attrs}
        return log

    return recorded


def resolve_seed(seed: Any) -> int:
    """Return the seed, or a fresh one from the operating system in place of None."""
    if seed is None:
        return secrets.randbits(63)
    require_count("seed", seed, 0)
    return int(seed)


def as_attributes(settings: Mapping[str, Any]) -> dict[str, str | float]:
    """Write parameters as strings and plain numbers, which netCDF and Zarr both keep."""
    return {k: str(v) if k == "seed" else as_attribute(v) for k, v in settings.items()}


def as_attribute(value: Any) -> str | float:
    """Write one parameter: a function by its name, and a long array by its length."""
    value = value.item() if isinstance(value, np.generic) else value
    if callable(value):
        return str(getattr(value, "__name__", type(value).__name__))
    if value is None or isinstance(value, bool):
        return str(value)
    if isinstance(value, str | int | float):
        return value
    text = json.dumps(value, default=lambda v: v.tolist() if hasattr(v, "tolist") else str(v))
    return text if len(text) <= 2000 else f"{type(value).__name__} of length {len(value)}"


def reserve(dtype: DTypeLike, **sizes: int) -> NDArray[Any]:
    """Return zeros of these sizes, or refuse at once a log that cannot fit in memory."""
    require_room(np.dtype(dtype).itemsize, **sizes)
    return np.zeros(tuple(map(int, sizes.values())), dtype)


def require_room(bytes_per_cell: int, **sizes: int) -> None:
    """Count an array towards the running simulator's log, and refuse a log that cannot fit."""
    sizes = {dim: int(size) for dim, size in sizes.items()}
    # Zeros take memory only as the runs fill them in, so the system has not yet counted any.
    reserved = _RESERVED.get([])
    reserved.append(math.prod(sizes.values()) * bytes_per_cell)
    shape = " x ".join(f"{size:,} {dim}" for dim, size in sizes.items())
    require_bytes(sum(reserved), f"The log ({shape})", "Ask for fewer runs or generations.")


def build_log(
    fitness: NDArray[Any] | None,
    genome: NDArray[Any] | None = None,
    *,
    sense: Literal["min", "max"] | None,
    kind: Literal["binary", "integer", "real", "tour"] | None = None,
    evaluations: ArrayLike | None = None,
    **others: Any,
) -> xr.Dataset:
    """Label arrays that are laid out as (run, generation, individual, gene).

    ``evaluations`` is cumulative, per generation or per run and generation. Each of ``others`` is
    an array over the first few of those axes, or xarray's ``(dims, values[, attrs])``, or a number.

    Every run is ``finished``, since a simulator returns nothing until all have ended. A sense
    belongs to the numbers as they are here. To change the log first, pass ``sense=None`` and call
    `with_sense` last.
    """
    variables: dict[str, xr.Variable] = {}
    for name, values in {"fitness": fitness, "genome": genome, **others}.items():
        if isinstance(values, np.ndarray):
            attrs = {"kind": kind} if name == "genome" and kind else {}
            variables[name] = xr.Variable((*AXES, "gene")[: values.ndim], values, attrs)
        elif values is not None:
            variables[name] = xr.as_variable(values)
    sizes = {dim: size for values in variables.values() for dim, size in values.sizes.items()}
    # Given all at once, since xarray aligns the whole log anew for each later addition.
    coords: dict[str, Any] = {d: np.arange(sizes[d]) for d in (*AXES, *RESERVED) if d in sizes}
    if evaluations is not None:
        per_run = np.full((sizes["run"], sizes["generation"]), evaluations, float)
        coords["evaluations"] = (AXES[:2], per_run)
    coords["finished"] = ("run", np.ones(sizes["run"], bool))
    log = xr.Dataset(variables, {k: v for k, v in coords.items() if k not in variables})
    return finish(log if sense is None else stating(log, sense, confirmed=True))
