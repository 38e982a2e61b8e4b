"""How far individuals are from a target genome (Lahoz-Beltra and Perales-Gravan, 2010)."""

import functools
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np
import xarray as xr

from evostats import kernels
from evostats.kernels.blocks import Array
from evostats.log.names import Log, as_dataset, listing, require_choice
from evostats.log.roles import role_of
from evostats.measures.populations import Block, Populations, populations_of
from evostats.measures.rows import labelled, spanning
from evostats.measures.shift import mean_genome_shifts
from evostats.measures.values import Values, values_of

Metric: TypeAlias = Literal["hamming", "euclidean", "edges"]

# What drift is called where there is no target.
SHIFT = "mean_genome_shift"

_NEARER_IS_BETTER = {"sense": "min", "confirmed": 1}
_METRICS = {
    "binary": ("hamming", "euclidean"),
    "symbol": ("hamming",),
    "integer": ("euclidean", "hamming"),
    "real": ("euclidean", "hamming"),
    "tour": ("edges", "hamming"),
}


def distance(log: Log, target: Any = None, metric: Metric | None = None) -> xr.DataArray:
    """Measure each individual's distance to a target genome.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with ``genome``. Where it has none, a logged ``distance`` serves.
    target : array_like, str or DataArray, optional
        One value per gene, a string such as ``"1111111010"``, one number for all genes, or a
        DataArray that varies with a factor. By default the log's ``target_genome``.
    metric : {"hamming", "euclidean", "edges"}, optional
        By default Hamming for binary and symbol genomes, Euclidean for integer and real ones, and
        for tours the number of edges that the target lacks.

    Returns
    -------
    DataArray
        NaN where nobody exists. Lower is better.

    Examples
    --------
    >>> import evostats
    >>> log = evostats.from_arrays([[[1, 2]]], [[[[0, 0, 1], [1, 1, 1]]]], sense="max")
    >>> log.evo.distance("111").values
    array([[[2., 0.]]])
    """
    dataset = as_dataset(log)
    distances = _distances(dataset, target, metric, "distance", None)
    return labelled(dataset, distances, "distance", _NEARER_IS_BETTER)


def drift(log: Log, target: Any = None, metric: Metric | None = None) -> xr.DataArray:
    """Measure where each population has moved: towards a target genome, or else from its start.

    With a target, this is the survey's genetic drift: the members' mean distance to it. Without
    one, it is the distance of the population's mean genome from that of the run's first
    generation. The mean of bits, symbols or a tour's edges is the share that carries each, and the
    Hamming or edge distance of two means is the share that would have to change, summed over the
    genes. Genomes of varying length, such as trees, have no mean.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with ``genome``, or with a logged ``distance``.
    target, metric : optional
        As for :func:`distance`. To measure from the start in a log that has a target, call
        ``drop_vars("target_genome")`` first.

    Returns
    -------
    DataArray
        One value per run and generation. With a target it is named ``drift``, and lower is better.
        Without one it is named ``mean_genome_shift``, and has no sense.

    See Also
    --------
    alleles : De Jong's genetic drift, the loss of alleles.

    Examples
    --------
    >>> import evostats
    >>> evostats.datasets.load("ants").evo.drift().round(3).values
    array([[5.167, 4.429, 4.714, 4.176, 4.   , 3.889]])
    >>> genome = [[[[0, 0], [1, 1]], [[1, 1], [1, 1]]]]
    >>> log = evostats.from_arrays([[[1, 2], [2, 2]]], genome, sense="max")
    >>> log.evo.drift().name, log.evo.drift().values
    ('mean_genome_shift', array([[0., 1.]]))
    """
    dataset = as_dataset(log)
    if "genome" not in dataset and "distance" not in dataset:
        raise ValueError(
            "drift needs each individual's 'genome', or its 'distance' to a target, and this log "
            f"has only {listing(name for name in dataset.data_vars if name != 'alive')}."
        )
    if _is_logged(dataset, target, metric):
        means = _distances(dataset, None, None, "drift", kernels.moments.means)
        return labelled(dataset, means, "drift", _NEARER_IS_BETTER)
    populations = populations_of(dataset, "drift")
    attrs = {"metric": _metric(populations, metric)}
    if target is None and "target_genome" not in dataset.variables:
        if "generation" not in populations.genome.dims:
            raise ValueError("Without a target, drift needs the genomes of several generations.")
        shifts = mean_genome_shifts(populations, attrs["metric"])
        return labelled(dataset, shifts, SHIFT, attrs)
    means = _measured(dataset, populations, target, metric, "drift", kernels.moments.means)
    return labelled(dataset, means, "drift", _NEARER_IS_BETTER | attrs)


def is_drift(values: xr.DataArray) -> bool:
    """Tell whether these are the numbers that drift() gave, over several generations."""
    if values.name not in ("drift", SHIFT) or values.sizes.get("generation", 0) < 2:
        return False
    role = role_of(as_dataset(values), str(values.name))
    intact = "optimum" not in role.attrs and not role.is_derived
    intact &= role.sense == "min" or values.name == SHIFT
    plain = values.dtype.kind == "f" and values["generation"].dtype.kind in "iuf"
    return intact and plain and "individual" not in values.dims and not np.isinf(values).any()


def hamming_ball(log: Log, radius: float, target: Any = None) -> xr.DataArray:
    """Count the individuals within a Hamming distance of the target, that distance included.

    Parameters
    ----------
    log : Dataset or DataArray
        A log with ``genome``, or with a logged ``distance``.
    radius : float
        How many genes may differ.
    target : optional
        As for :func:`distance`.

    Returns
    -------
    DataArray
        One count per run and generation; NaN outside the run.

    Examples
    --------
    >>> import evostats
    >>> evostats.datasets.load("ants").evo.hamming_ball(2).values
    array([[1., 1., 1., 3., 5., 6.]])
    """
    if not radius >= 0:
        raise ValueError(f"radius must be 0 or more, got {radius!r}.")
    dataset = as_dataset(log)
    metric = "hamming" if "genome" in dataset else None
    counts = _distances(dataset, target, metric, "hamming_ball", functools.partial(_within, radius))
    return labelled(dataset, counts, "hamming_ball", {"radius": radius})


def _within(radius: float, distances: Array) -> Array:
    inside = np.count_nonzero(distances <= radius, axis=1)
    return np.where(np.isnan(distances).all(axis=1), np.nan, inside)


def _distances(
    log: xr.Dataset,
    target: Any,
    metric: str | None,
    purpose: str,
    reduce: Callable[[Array], Array] | None,
) -> xr.Variable:
    """Compute the distances, reducing each population at once so that they are never all held."""
    if _is_logged(log, target, metric):
        logged = values_of(log, "distance", purpose)
        if logged.role.lost_optimum and logged.role.sense is None:
            raise ValueError(f"{purpose} needs distances, but arithmetic has changed 'distance'.")
        if reduce is None:
            return logged.whole()
        members = spanning(logged.variable, {"individual": 1})
        return Values(logged.role, members, logged.mask).reduce(reduce, "individual")[0]
    populations = populations_of(log, purpose, lone=reduce is None)
    return _measured(log, populations, target, metric, purpose, reduce)


def _is_logged(log: xr.Dataset, target: Any, metric: str | None) -> bool:
    """Tell whether the log's own ``distance`` is what is asked for."""
    unmeasurable = "genome" not in log or "target_genome" not in log.variables
    return "distance" in log and unmeasurable and target is None and metric is None


def _metric(populations: Populations, metric: str | None) -> str:
    metric = metric or _METRICS[populations.kind][0]
    require_choice(f"For a {populations.kind} genome, metric", metric, _METRICS[populations.kind])
    return metric


def _measured(
    log: xr.Dataset,
    populations: Populations,
    target: Any,
    metric: str | None,
    purpose: str,
    reduce: Callable[[Array], Array] | None,
) -> xr.Variable:
    size = {} if reduce else {"individual": populations.genome.sizes["individual"]}
    (result,) = populations.apply(
        functools.partial(_measure, _metric(populations, metric), reduce),
        (_target(log, populations, target, purpose), ("gene",)),
        outputs=[size],
    )
    return result if "individual" in log["genome"].dims else result.squeeze("individual")


def _target(log: xr.Dataset, populations: Populations, target: Any, purpose: str) -> xr.Variable:
    genes = populations.genome.sizes["gene"]
    if target is None:
        if "target_genome" not in log.variables:
            raise ValueError(
                f"{purpose} needs a genome to measure from: pass target=[...], or give the log a "
                "'target_genome'. drift() and alleles() need none."
            )
        target = log.variables["target_genome"]
    elif isinstance(target, xr.DataArray):
        target = target.reindex({d: log[d] for d in target.indexes if d in log.indexes}).variable
    else:
        target = np.asarray(list(target) if isinstance(target, str) else target)
        if target.ndim > 1:
            raise ValueError("A target that varies must be a DataArray, with named dimensions.")
        target = xr.Variable(("gene",)[: target.ndim], target)
    target = spanning(target.compute(), {"gene": genes})
    if target.sizes["gene"] != genes:
        raise ValueError(f"The target has {target.sizes['gene']} genes, and the genome {genes}.")
    try:
        coded: xr.Variable = populations.encoded(target).astype(float)
    except ValueError as error:
        raise ValueError(f"The target must hold numbers, as the genome does: {error}") from error
    known = coded.values[~np.isnan(coded.values)]
    if populations.genome.attrs.get("kind") == "binary" and not np.isin(known, (0, 1)).all():
        raise ValueError(
            "The genome is binary, but the target holds other values than 0 and 1. "
            'If its genes are numbers, state that: log.genome.attrs["kind"] = "real".'
        )
    return coded


def _measure(
    metric: str, reduce: Callable[[Array], Array] | None, block: Block, target: Array
) -> Array:
    unknown = np.isnan(target)
    alive = block.alive
    if unknown.any() or not block.genes.all():
        alive = alive & ~(unknown & block.genes).any(axis=1, keepdims=True)
        target = np.where(block.genes & ~unknown, target, 0)
    if metric == "euclidean":
        distances = kernels.genomes.euclidean(block.genome, alive, target)
    elif metric == "hamming":
        with np.errstate(invalid="ignore"):
            narrow = target.astype(block.genome.dtype)
        exact = block.genome.dtype.kind == "f" or (narrow == target).all()
        distances = kernels.genomes.hamming(block.genome, alive, narrow if exact else target)
    else:
        distances = _unshared_edges(block, alive, target)
    return distances if reduce is None else reduce(distances)


def _unshared_edges(block: Block, alive: Array, target: Array) -> Array:
    cities, codes = np.unique(target, return_inverse=True)
    tours = np.searchsorted(cities, block.genome).clip(max=len(cities) - 1)
    if ((cities[tours] != block.genome) & alive[:, :, None]).any():
        raise ValueError("The tours visit a city that the target does not. Number them alike.")
    lengths = block.genes.sum(axis=1)
    return kernels.genomes.unshared_edges(tours, alive, codes.reshape(target.shape), lengths)
