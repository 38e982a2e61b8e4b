"""Rebuild the four simulated datasets: python datasets/simulate.py [NAME ...]."""

import argparse
import functools
from pathlib import Path

import numpy as np
import xarray as xr

import evostats.io
from evostats import simulators
from evostats.log.lineage import without_lineage
from evostats.measures.diversity import diversity
from evostats.measures.scores import best

FOLDER = Path(__file__).parents[1] / "evostats" / "datasets" / "data"


def neutral_drift(runs: int = 10) -> xr.Dataset:
    """Let 30 genes drift in populations of 50, without mutation and with it."""
    log = simulators.sweep(
        simulators.neutral_drift, {"mutation": [0, 0.01]}, generations=150, runs=runs, seed=1
    )
    return _described(
        log,
        "Genetic drift without selection, with and without mutation",
        "De Jong (1975), An analysis of the behavior of a class of genetic adaptive systems, ch. 3",
    )


def metaphors(runs: int = 30) -> xr.Dataset:
    """Run the firefly algorithm and two particle swarms on five functions."""
    algorithms = {
        "FA": simulators.firefly,
        "PSO": simulators.pso,
        "PSO inertia 1": functools.partial(simulators.pso, inertia=1, cognitive=2, social=2),
    }
    problems = ["griewank", "schwefel", "michalewicz", "quartic", "zakharov"]
    curves = {name: functools.partial(_curves, run) for name, run in algorithms.items()}
    log = simulators.sweep(curves, {"problem": problems}, runs=runs, seed=1)
    # The other parameters hold for one algorithm only.
    log.attrs = {
        k: log.attrs[k] for k in ("dimensions", "population", "generations", "runs", "seed")
    }
    return _described(
        log,
        "Firefly algorithm and particle swarms on five functions in 10 dimensions",
        "Fister et al. (2021), On detecting the novelties in metaphor-based algorithms",
    )


def forgetting(runs: int = 30) -> xr.Dataset:
    """Run a (1,10) and a (1+10) evolution strategy on the sphere."""
    log = simulators.sweep(simulators.es, {"selection": ["comma", "plus"]}, runs=runs, seed=1)
    return _described(
        log.drop_dims("gene").isel(individual=0, drop=True),
        "(1,10) against (1+10) evolution strategy on the 30-dimensional sphere",
        "Schwefel's experiment on forgetting and learning, as repeated with SPOT",
    )


def prisoners_dilemma(runs: int = 8) -> xr.Dataset:
    """Evolve 64 players from random strategies, in a round robin and by single elimination."""
    log = simulators.sweep(
        simulators.prisoners_dilemma,
        {"competition": ["round_robin", "single_elimination"]},
        creation="random",
        population=64,
        generations=60,
        runs=runs,
        seed=1,
    )
    return _described(
        log.drop_vars(["merit", "matches"]),
        "Iterated prisoner's dilemma: round robin against single elimination",
        "Feinman, Examining bias in genetic algorithms, Table 2",
    )


BUILDERS = {f.__name__: f for f in (neutral_drift, metaphors, forgetting, prisoners_dilemma)}


def _curves(simulator, **settings) -> xr.Dataset:
    log = simulator(**settings)
    curves = {
        "fitness": best(log).reset_coords(drop=True).drop_attrs(),
        "mean_fitness": log.fitness.mean("individual").drop_attrs(),
        "diversity": diversity(log, "inertia").drop_attrs().assign_attrs(measure="inertia"),
    }
    return log.drop_dims("individual").drop_dims("gene").assign(curves).evo.with_sense("min")


def _described(log: xr.Dataset, title: str, source: str) -> xr.Dataset:
    for name, values in log.data_vars.items():
        if values.dtype == float:  # seven digits halve the file
            log[name] = values.copy(data=values.values.astype(np.float32).astype(float))
    # The lineage would add much to the package's size, and the simulators give it quickly.
    log.attrs.pop("lineage", None)
    return without_lineage(log).assign_attrs(origin="simulated", title=title, source=source)


def _compress(path: Path) -> None:
    """Repack a saved file, since the package has to stay small."""
    stored = xr.load_dataset(path, engine="h5netcdf")
    packing = {
        name: {"zlib": True, "complevel": 9, "shuffle": True, "chunksizes": values.shape}
        for name, values in stored.variables.items()
        if values.size > 1000
    }
    stored.to_netcdf(path, engine="h5netcdf", encoding=packing)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BUILDERS)}; default: all")
    for name in parser.parse_args().names or BUILDERS:
        path = FOLDER / f"{name}.nc"
        evostats.io.save(BUILDERS[name](), path)
        _compress(path)
        print(f"{path.name}: {path.stat().st_size / 1e3:,.0f} kB")
