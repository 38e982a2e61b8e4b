"""Fister et al. (2021): whether the firefly algorithm searches like a particle swarm."""

import functools

import matplotlib.pyplot as plt
import pandas as pd
import xarray as xr
from paper_study import run, show

import evostats
from evostats.simulators import firefly, pso, sweep

PROBLEMS = ["griewank", "schwefel", "michalewicz", "quartic", "zakharov"]
ALGORITHMS = {
    "FA": firefly,
    "FA, other seeds": firefly,
    "PSO, constriction": pso,
    "PSO, inertia 1": functools.partial(pso, inertia=1, cognitive=2, social=2),
}
RIVALS = [*ALGORITHMS][1:]


def curves(problem: str, **settings) -> xr.Dataset:
    """Run all algorithms on one problem, and keep what the paper looks at."""
    log = sweep(ALGORITHMS, {"problem": [problem]}, **settings)
    kept = {
        "mean_fitness": log.fitness.mean("individual"),
        "diversity": log.evo.diversity("inertia"),
    }
    return xr.Dataset({"fitness": log.evo.best(), **kept})


def against_firefly(result: xr.Dataset) -> pd.DataFrame:
    """Tabulate a pairwise result for the firefly algorithm's three rivals."""
    pairs = result.sel(a="FA", b=RIVALS).rename(b="rival").reset_coords(drop=True)
    return pairs.to_dataframe(["rival", "problem"])


def study(runs: int, generations: int, seed: int) -> None:
    """Judge the pairs by the paper's angle, then by its definition of equivalence."""
    settings = {"runs": runs, "generations": generations, "seed": seed}
    log = evostats.combine([curves(problem, **settings) for problem in PROBLEMS], "problem")
    angles = log.evo.spearman_angle()
    show("Mean rho", angles.rho.transpose("algorithm", ...).to_pandas())
    columns = ["angle", "low", "high", "similar", "saturated", "conclusive"]
    show("Angle to FA, in degrees", against_firefly(angles[columns]))
    for rival, name in zip(RIVALS, ("itself", "constriction", "inertia"), strict=True):
        angles.sel(a="FA", b=rival).evo.plot(ax=plt.figure(f"fister-{name}"))

    differing = {
        name: log.evo.anytime(name, control="FA")
        .significant.sum("generation")
        .reset_coords(drop=True)
        for name in ("mean_fitness", "diversity")
    }
    table = against_firefly(xr.Dataset(differing))
    table["equivalent"] = (table == 0).all(axis=1)
    show(f"Generations, of {generations + 1}, that differ from FA's", table)
    show(
        "Median result",
        log.fitness.min("generation").median("run").transpose("algorithm", ...).to_pandas(),
    )


if __name__ == "__main__":
    run(study, __doc__, runs=51, generations=200)
