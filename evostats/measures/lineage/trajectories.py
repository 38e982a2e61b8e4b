"""Search trajectory networks: the places of each run's best, and its moves between them."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import xarray as xr

from evostats.kernels.blocks import Array
from evostats.log.lineage import without_lineage
from evostats.log.marks import MEASURED
from evostats.log.names import Log, as_dataset, counts_records, factors, listing, require_choice
from evostats.log.roles import default_by
from evostats.measures.genotypes import champion
from evostats.measures.intervals import intervals_of
from evostats.measures.populations import Block, genotype_bytes
from evostats.measures.rows import labelled_set, spanning
from evostats.measures.scores import generation_scores, spent_in_all
from evostats.measures.values import values_of
from evostats.parameters import require_positive
from evostats.results.kinds import Kind, built_in

TRAJECTORIES = built_in(
    Kind(
        "trajectories",
        "Search trajectory network",
        "lineage",
        citation="Ochoa, G., Malan, K. M. and Blum, C. (2021). Search trajectory networks. "
        "Applied Soft Computing 109, 107492.",
    )
)

_NAMES = ("nodes", "best_nodes", "end_nodes", "shared_nodes", "best_strength")


@dataclass(frozen=True)
class Network:
    """The runs of all groups on one problem. Each path lists the nodes that a run went through."""

    paths: dict[tuple[int, int], Array]
    # Each node's best loss, and the genome that had it.
    losses: Array
    genomes: Array
    kind: str

    @property
    def is_best(self) -> Array:
        """Which nodes hold the best value that any run found."""
        marks: Array = self.losses == self.losses.min(initial=np.inf)
        return marks

    def is_shared(self) -> Array:
        """Mark the nodes that several groups visit; of a single group, several runs."""
        by_group = len({group for group, _ in self.paths}) > 1
        visits: dict[int, list[Array]] = {}
        for (group, run), path in self.paths.items():
            visits.setdefault(group if by_group else run, []).append(path)
        visitors = np.zeros(len(self.losses), int)
        for own in visits.values():
            visitors[np.unique(np.concatenate(own))] += 1
        return visitors > 1


@dataclass(frozen=True)
class Trajectories:
    """Each generation's best genome and value, over the problems' dimensions, `by` and runs."""

    log: xr.Dataset
    genomes: xr.Variable
    losses: xr.Variable
    kind: str
    by: str
    resolution: float
    sign: float

    @property
    def problems(self) -> dict[str, int]:
        """The sizes of the dimensions along which networks are separate."""
        return {str(dim): self.losses.sizes[dim] for dim in self.losses.dims[:-3]}

    def network(self, problem: tuple[int, ...]) -> Network:
        """Join the runs of one problem."""
        owners, points, losses = [], [], []
        for run in np.ndindex(*self.losses.shape[-3:-1]):
            own = self.losses[(*problem, *run)].values
            if len(known := np.flatnonzero(~np.isnan(own))):
                owners.append((run[0], run[1]))
                losses.append(own[known])
                points.append(self.genomes[(*problem, *run, slice(known[-1] + 1))].values[known])
        if not owners:
            return Network({}, np.empty(0), np.empty((0, 0)), self.kind)
        genomes, all_losses = np.concatenate(points), np.concatenate(losses)
        if genomes.dtype.kind != "f":
            genomes = np.unique(genomes.astype(str), return_inverse=True)[1].astype(float)
        genomes = np.nan_to_num(genomes[:, ~np.isnan(genomes).all(axis=0)])
        nodes = _nodes_of(genomes, self.kind, self.resolution)
        best_first = np.argsort(all_losses, kind="stable")
        best = best_first[np.unique(nodes[best_first], return_index=True)[1]]
        visits = np.split(nodes, np.cumsum([len(own) for own in losses])[:-1])
        paths = [own[np.append(True, own[1:] != own[:-1])] for own in visits]
        named = dict(zip(owners, paths, strict=True))
        return Network(named, all_losses[best], genomes[best], self.kind)


def _nodes_of(genomes: Array, kind: str, resolution: float) -> Array:
    """Number the places. Real genes fall into cells, and a tour has no start or direction."""
    if kind == "real":
        extent = np.ptp(genomes, axis=0)
        shares = (genomes - genomes.min(axis=0)) / np.where(extent > 0, extent, 1)
        genomes = np.minimum(np.floor(shares / resolution), math.ceil(1 / resolution) - 1)
    count, genes = genomes.shape
    block = Block(genomes[None], np.ones((1, count), bool), np.ones((1, genes), bool))
    keys = genotype_bytes(block, kind)[0]
    nodes: Array = np.unique(keys.view(f"V{keys.shape[1]}").ravel(), return_inverse=True)[1]
    return nodes


def trajectories_of(log: Log, by: str | None, resolution: float) -> Trajectories:
    """Find each generation's best genome."""
    require_positive("resolution", resolution)
    dataset = without_lineage(as_dataset(log))
    fitness = values_of(dataset, "fitness", "trajectories")
    sign = fitness.sign("trajectories")
    if "generation" not in fitness.variable.dims:
        raise ValueError("trajectories needs the course of each run, but the log has only its end.")
    fittest = champion(dataset)
    losses = sign * generation_scores(dataset, fitness, "best").compute()
    if by is not None and by not in factors(fittest):
        raise ValueError(f"by={by!r} is no factor here. Choose from {listing(factors(fittest))}.")
    by = by or default_by(dataset.drop_vars(dataset.coords), losses.sizes) or "all runs"
    last = (..., by, "run", "generation")
    losses = spanning(losses, {by: 1, "run": 1}).transpose(*last)
    genomes = spanning(fittest.variable.compute(), losses.sizes).transpose(*losses.dims, "gene")
    return Trajectories(dataset, genomes, losses, fittest.attrs["kind"], by, resolution, sign)


def trajectories(
    log: Log,
    *,
    by: str | None = None,
    over: Literal["run"] | None = None,
    resolution: float = 0.01,
) -> xr.Dataset:
    """Measure the network of the places that each generation's best went through.

    The runs of all groups on one problem make one network. It needs genomes, but no parents.

    Parameters
    ----------
    log : Dataset
        A log with ``genome``, ``fitness`` and a sense.
    by : str, optional
        The factor whose levels share a network. Other factors get one each.
    over : {"run"}, optional
        Measure each group's runs together, as Ochoa, Malan and Blum do. By default each run is
        measured alone, so that tests take the values.
    resolution : float, default 0.01
        The width of a place, as a share of the range that a real gene takes in the network. Other
        genomes are one place where they are equal.

    Returns
    -------
    Dataset
        Per run, or per group: the ``nodes`` visited; the ``best_nodes`` among them, which hold the
        best value that any group found; the ``end_nodes``, at which a run ends and which are not
        best; the ``shared_nodes``, which another group visits too, or of one group another run;
        and ``best_strength``, the moves into best nodes per run.

    References
    ----------
    Ochoa, G., Malan, K. M. and Blum, C. (2021). Search trajectory networks. Applied Soft Computing
    109, 107492.

    Examples
    --------
    >>> import evostats
    >>> genome = [[[0, 0], [0, 1], [1, 1]], [[0, 1], [0, 1], [0, 1]]]
    >>> dims = ("run", "generation")
    >>> log = evostats.from_arrays([[0, 1, 2], [1, 1, 1]], genome, sense="max", dims=dims)
    >>> log.evo.trajectories().nodes.values
    array([3., 1.])
    """
    require_choice("over", over, (None, "run"))
    found = trajectories_of(log, by, resolution)
    dims, shape = found.losses.dims[:-1], found.losses.shape[:-1]
    values = np.full((len(_NAMES), *shape[:-1], 1 if over else shape[-1]), np.nan)
    for problem in np.ndindex(*found.problems.values()):
        network = found.network(problem)
        is_best, is_shared = network.is_best, network.is_shared()
        together: dict[tuple[int, int], list[Array]] = {}
        for (group, run), path in network.paths.items():
            together.setdefault((group, 0 if over else run), []).append(path)
        for place, paths in together.items():
            values[(slice(None), *problem, *place)] = _measures(paths, is_best, is_shared)
    idle = [dim for dim in dims if dim not in found.log.dims or dim == over]
    variables = {
        name: xr.Variable(dims, own, {MEASURED: name}).squeeze(idle)
        for name, own in zip(_NAMES, values, strict=True)
    }
    curves = found.losses.squeeze([dim for dim in dims if dim not in found.log.dims])
    costs = {} if over else _costs(found)
    costs |= {} if over or counts_records(found.log) else intervals_of(found.log, curves)
    return labelled_set(found.log, variables, {"measure": TRAJECTORIES.name}, **costs)


def _costs(found: Trajectories) -> dict[str, xr.Variable]:
    """Keep what each run spent, or else its length, so that tests see unequal costs."""
    if "evaluations" in found.log.variables:
        return {"evaluations": spent_in_all(found.log).compute()}
    lengths = found.losses.notnull().sum("generation")
    lengths = lengths.squeeze([dim for dim in lengths.dims if dim not in found.log.dims])
    return {"logged": lengths.where(lengths > 0)}


def _measures(paths: list[Array], is_best: Array, is_shared: Array) -> list[float]:
    nodes, ends = np.unique(np.concatenate(paths)), np.unique([path[-1] for path in paths])
    arrivals = sum(int(is_best[path[1:]].sum()) for path in paths)
    counts = is_best[nodes].sum(), (~is_best[ends]).sum(), is_shared[nodes].sum()
    return [len(nodes), *counts, arrivals / len(paths)]
