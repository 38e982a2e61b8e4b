"""Building a log from arrays or nested lists."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from evostats.log.births import lineage_variables
from evostats.log.clock import require_cumulative
from evostats.log.names import AXES
from evostats.log.nested import Nested, nested_arrays
from evostats.log.padding import finish
from evostats.memory import require_bytes
from evostats.ragged.building import stays_padded


def from_arrays(
    fitness: Any,
    genome: Any = None,
    *,
    sense: str | Sequence[str],
    evaluations: Any = None,
    dims: Sequence[str] | None = None,
    kind: str | None = None,
    ids: Any = None,
    parents: Any = None,
    operator: Any = None,
) -> xr.Dataset:
    """Build a log from arrays, or from nested lists where runs or populations are ragged.

    Parameters
    ----------
    fitness : array_like
        Indexed ``[run][generation][individual]``; ``[run][generation]`` for the best of each
        generation; or ``[run]`` for each run's result. Several objectives add a last axis.
    genome : array_like, optional
        Indexed like `fitness`, with a last axis of genes.
    sense : {"min", "max"}, or a sequence with one per objective
        Whether lower or higher fitness is better.
    evaluations : array_like, optional
        Cumulative fitness evaluations, ``[run][generation]``, or ``[generation]`` for all runs.
    dims : sequence of str, optional
        Names of the axes of `fitness` where they differ from the above, such as
        ``("generation", "individual")`` for a single run. Other names become factors.
    kind : {"binary", "integer", "real", "symbol", "tour"}, optional
        The genome's kind. By default all 0 and 1 is binary, text is symbol and the rest is real.
    ids, parents, operator : array_like, optional
        The lineage, indexed like `fitness`: each individual's number, a list of its parents'
        numbers, which is empty or -1 for a founder, and the name of what made it.

    Returns
    -------
    Dataset
        The log. It holds copies of the arrays.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[[4, 2, 9], [3, 1]], [[5, 6]]], sense="min")
    >>> dict(log.fitness.sizes), int(log.alive.sum())
    ({'run': 2, 'generation': 2, 'individual': 3}, 7)
    """
    objectives = () if isinstance(sense, str | None) or len(sense) == 1 else ("objective",)
    axes = _axes(fitness, dims, len(objectives), genome is not None)
    given = [nested_arrays(each, len(axes)) for each in (fitness, genome) if each is not None]
    if not math.prod(given[0].shape):
        raise ValueError("fitness is empty.")
    padded = _stays_padded(given)
    values, present = _numbers(given[0], "fitness", padded)
    log = xr.Dataset({"fitness": (axes + objectives, values), "alive": (axes, present)})
    for genes in given[1:]:
        fits = len(genes.shape) == len(axes) + 1 and genes.shape[:-1] == present.shape
        lay_out = genes.padded if padded else genes.ragged
        if fits:
            genome, has_genes = lay_out(genes.dtype, np.zeros((), genes.dtype))
        if not fits or (has_genes != present).any():
            raise ValueError(
                f"genome needs one row of genes for each fitness value over {axes}, but its shape "
                f"is {genes.shape} where that of fitness is {values.shape}, or populations differ."
            )
        log["genome"] = ((*axes, "gene"), genome, {"kind": kind} if kind else {})
    log = log.assign(lineage_variables(log.variables["alive"], ids, parents, operator))
    if evaluations is not None:
        log["evaluations"] = _clock(evaluations, log.variables["alive"])
    if "run" not in axes:
        log = log.expand_dims("run").copy(deep=True)
    return finish(log, [sense] if sense is None else sense)


def _depth(nested: Any) -> int:
    if isinstance(nested, np.ndarray) and nested.dtype != object:
        return nested.ndim
    if isinstance(nested, str) or not np.iterable(nested):
        return 0
    first = next((part for part in nested if not np.iterable(part) or len(part)), 0)  # type: ignore[arg-type]
    return 1 + _depth(first)


def _axes(fitness: Any, dims: Sequence[str] | None, tail: int, genome: bool) -> tuple[str, ...]:
    if hasattr(fitness, "columns") or isinstance(fitness, xr.DataArray | dict):
        raise TypeError(
            f"fitness is a {type(fitness).__name__}, whose labels from_arrays would lose. "
            "Use evostats.from_dataframe for a table, and evostats.combine for several logs."
        )
    depth = _depth(fitness) - tail
    if dims is not None:
        if len(dims) != depth:
            raise ValueError(f"dims names {len(dims)} axes, but fitness has {depth}.")
        return tuple(dims)
    if not 1 <= depth <= 3:
        raise ValueError(
            f"fitness has {depth} axes, where (run, generation, individual) are expected. Name "
            "them with dims=, or give one sense per objective if the last holds objectives."
        )
    if depth == 2 and genome:
        raise ValueError(
            'Two axes with a genome can be one run, dims=("generation", "individual"), or the '
            'best of several runs, dims=("run", "generation"). Say which.'
        )
    return AXES[:depth]


def _stays_padded(given: list[Nested]) -> bool:
    """Choose the form of the log, and refuse one that cannot fit in memory."""
    widths = [max(given[0].dtype.itemsize, 4) + 1, *(each.dtype.itemsize for each in given[1:])]
    data = sum(each.data_cells * width for each, width in zip(given, widths, strict=True))
    rectangle = sum(
        math.prod(each.shape) * width for each, width in zip(given, widths, strict=True)
    )
    require_bytes(data, "A copy of these arrays", "Pass fewer runs, or leave out the genome.")
    return any(() in each.arrays for each in given) or stays_padded(rectangle, data)


def _numbers(given: Nested, name: str, padded: bool) -> tuple[Any, Any]:
    dtype = np.float32 if given.dtype == np.float32 else float
    try:
        return (given.padded if padded else given.ragged)(dtype, np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from error


def _clock(evaluations: Any, alive: xr.Variable) -> xr.Variable:
    running = alive.any("individual") if "individual" in alive.dims else alive
    depth = _depth(evaluations)
    given = nested_arrays(evaluations, depth)
    counts, _ = _numbers(given, "evaluations", _stays_padded([given]))
    shared = depth == 1 and "generation" in running.dims
    axes = ("generation",) if shared else running.dims[running.ndim - depth :]
    if counts.shape != tuple(running.sizes[axis] for axis in axes):
        raise ValueError(
            f"evaluations has shape {counts.shape}, but the log has {dict(running.sizes)}."
        )
    clock: xr.Variable = xr.Variable(axes, counts).set_dims(running.sizes).where(running)
    if "generation" in clock.dims:
        require_cumulative(clock.transpose(..., "generation").data)
    return clock
