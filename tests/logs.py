"""Small logs for the tests."""

import itertools

import numpy as np
import xarray as xr

import evostats

NAN, INF = np.nan, np.inf


def bare(values):
    """A variable of a log with its labels and sense alone, as one would build it by hand."""
    attrs = {name: values.attrs[name] for name in ("sense",) if name in values.attrs}
    return values.reset_coords(drop=True).drop_attrs(deep=False).assign_attrs(attrs)


def results(groups, sense="min"):
    """One final value per run, from a mapping or a list of samples of any sizes."""
    groups = groups if isinstance(groups, dict) else dict(enumerate(groups))
    return evostats.combine({k: evostats.from_arrays(v, sense=sense) for k, v in groups.items()})


def suite(values, sense="min", dims=("algorithm", "problem", "run")):
    values = np.asarray(values, float)
    coords = {dim: np.arange(size) for dim, size in zip(dims, values.shape, strict=False)}
    return xr.DataArray(values, coords, dims[: values.ndim], "fitness").evo.with_sense(sense)


def awkward_groups(seed, least=2, most=25):
    """Groups of unequal sizes with ties, NaN and infinities, and the same without their NaN."""
    rng = np.random.default_rng(seed)
    groups = []
    for _ in range(rng.integers(2, 6)):
        values = rng.normal(rng.normal(), 2, rng.integers(least, most)).round(rng.choice([0, 1, 9]))
        specials = rng.choice([NAN, INF, -INF], rng.integers(0, 4))
        groups.append(rng.permutation([*values, *specials]))
    return groups, [group[~np.isnan(group)] for group in groups]


def ragged_lists(seed, runs=7, generations=6, size=5, genes=4, shift=0.0, real=False):
    """Nested lists of fitness and genomes, with runs and populations of different sizes."""
    rng = np.random.default_rng(seed)
    fitness, genome = [], []
    for run in range(runs):
        length = generations - (rng.integers(0, 3) if run else 0)
        sizes = rng.integers(size - 2, size + 1, length)
        fitness.append(
            [(rng.gamma(2, 9 / (g + 1), n) + shift + 1).round(1) for g, n in enumerate(sizes)]
        )
        draw = (
            (lambda n: rng.normal(size=(n, genes)))
            if real
            else lambda n: rng.integers(0, 2, (n, genes))
        )
        genome.append([draw(n) for n in sizes])
    return fitness, genome


def lineage_lists(seed, fitness):
    """Ids, one or two parents in the generation before, and operators, nested as the fitness is."""
    rng = np.random.default_rng(seed)
    lineage = {"ids": [], "parents": [], "operator": []}
    for run in fitness:
        ids = [100 * g + np.arange(len(members)) for g, members in enumerate(run)]
        parents = [[[] for _ in ids[0]]] + [
            [rng.choice(before, rng.integers(1, 3)).tolist() for _ in after]
            for before, after in itertools.pairwise(ids)
        ]
        names = [[["", "mutation", "crossover"][len(own)] for own in each] for each in parents]
        for name, own in zip(lineage, (ids, parents, names), strict=True):
            lineage[name].append(own)
    return lineage


def ragged_log(seed, **options):
    fitness, genome = ragged_lists(seed, **options)
    clock = [10 * np.arange(1, len(run) + 1) for run in fitness]
    lineage = lineage_lists(seed, fitness)
    log = evostats.from_arrays(fitness, genome, sense="min", evaluations=clock, **lineage)
    target = np.arange(log.sizes["gene"]) % 2
    return log.assign(target_genome=("gene", target)).assign_coords(optimum=0.0, finished=True)


def study(algorithms=("DE", "PSO", "GA"), problems=4, **options):
    """Ragged logs of several algorithms on several problems, with all that any call needs."""
    return evostats.combine(
        {
            name: evostats.combine(
                {f"f{p}": ragged_log([a, p], shift=a / 2, **options) for p in range(problems)},
                "problem",
            )
            for a, name in enumerate(algorithms)
        }
    )


def uneven_runs(seed, shift=0.0, runs=15):
    """Runs of 31 generations whose costs vary, as where only changed individuals are evaluated."""
    rng = np.random.default_rng(seed)
    clock = rng.integers(10, 21, (runs, 31)).cumsum(axis=1)
    fitness = rng.random((runs, 31, 4)) - (1 + shift) * np.arange(31)[:, None]
    spread = (
        rng.lognormal(sigma=0.2, size=(runs, 1, 1, 1))
        * (1 + shift * np.arange(31) / 10)[:, None, None]
    )
    genome = spread * rng.normal(size=(runs, 31, 4, 3))
    log = evostats.from_arrays(fitness, genome, sense="min", evaluations=clock)
    return log.assign_coords(finished=True)
