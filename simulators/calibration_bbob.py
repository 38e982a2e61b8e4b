"""Error rates on real runs: three optimisers on BBOB, with their labels swapped at random.

It needs the packages ioh and cmaes. The power is the share of the true labels' cells with a mark.
"""

import argparse
import functools
import itertools
from collections.abc import Callable

import cmaes
import ioh
import numpy as np
import xarray as xr
from scipy import optimize

import evostats

DIMENSIONS, INSTANCES, EVALUATIONS, RECORDS = (2, 3, 5, 10), 15, 100, 20
# Each of its labels gets a table of its own from `compare`, as trials need.
TRIAL = "target"


def differential_evolution(objective: Callable, size: int, seed: int) -> None:
    """Run SciPy's differential evolution."""
    optimize.differential_evolution(objective, [(-5, 5)] * size, popsize=5, tol=0, seed=seed)


def nelder_mead(objective: Callable, size: int, seed: int) -> None:
    """Run SciPy's simplex from a random start."""
    start = np.random.default_rng(seed).uniform(-4, 4, size)
    optimize.minimize(objective, start, method="Nelder-Mead", options={"xatol": 0, "fatol": 1e-11})


def cma_es(objective: Callable, size: int, seed: int) -> None:
    """Run CMA-ES from a random start."""
    strategy = cmaes.CMA(np.random.default_rng(seed).uniform(-4, 4, size), 2.0, seed=seed)
    while not strategy.should_stop():
        points = [strategy.ask() for _ in range(strategy.population_size)]
        strategy.tell([(point, objective(point)) for point in points])


OPTIMISERS = {"CMA-ES": cma_es, "DE": differential_evolution, "Nelder-Mead": nelder_mead}


class OutOfBudgetError(Exception):
    """Stops an optimiser at its last evaluation."""


def curve(optimiser: Callable, problem, rng: np.random.Generator) -> np.ndarray:
    """Return the best error so far at even steps of the budget. What stops is restarted."""
    size, errors = problem.meta_data.n_variables, []

    def objective(point: np.ndarray) -> float:
        if len(errors) == EVALUATIONS * size:
            raise OutOfBudgetError
        errors.append(problem(point) - problem.optimum.y)
        return errors[-1]

    try:
        while True:
            optimiser(objective, size, int(rng.integers(2**31)))
    except OutOfBudgetError:
        step = len(errors) // RECORDS
        return np.maximum(np.minimum.accumulate(errors)[step - 1 :: step], 1e-8)


def experiment(functions: int, rng: np.random.Generator) -> np.ndarray:
    """Return errors as (function, dimension, optimiser, instance, record)."""
    shape = (functions, len(DIMENSIONS), len(OPTIMISERS), INSTANCES)
    cases = itertools.product(range(functions), DIMENSIONS, OPTIMISERS.values(), range(INSTANCES))
    curves = [curve(run, ioh.get_problem(f + 1, i + 1, d), rng) for f, d, run, i in cases]
    return np.reshape(curves, (*shape, RECORDS))


def swapped(errors: np.ndarray, rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Shuffle the optimisers, axis 2 of the errors, anew along the axes that `shape` spans."""
    order = rng.random(shape).argsort(axis=3)
    return np.take_along_axis(errors[None], order, axis=3)


def mixed(errors: np.ndarray, rng: np.random.Generator, trials: int) -> np.ndarray:
    """Shuffle all runs of each problem, in (function, dimension, optimiser, instance)."""
    runs = np.tile(errors.reshape(*errors.shape[:2], -1), (trials, 1, 1, 1))
    return rng.permuted(runs, axis=3).reshape(trials, *errors.shape)


def log_of(values: np.ndarray, *dims: str) -> xr.DataArray:
    """Label trials of errors, whose runs are the instances."""
    log = evostats.with_sense(xr.DataArray(values, dims=(TRIAL, *dims), name="fitness"), "min")
    return log.assign_coords(instance=("run", np.arange(INSTANCES)))


def per_trial(found: xr.DataArray) -> np.ndarray:
    """Lay out each trial's claims as a row."""
    return found.transpose(TRIAL, ...).values.reshape(found.sizes[TRIAL], -1)


def table(ends: np.ndarray, dimension: int | slice, rivals: list[int], **options) -> np.ndarray:
    """Mark a results table against the first of these optimisers."""
    values = ends[:, :, dimension][..., rivals, :]
    log = log_of(values.reshape(len(ends), -1, *values.shape[-2:]), "problem", "algorithm", "run")
    verdict = log.evo.compare(by="algorithm", **options).verdict
    return per_trial(verdict.isel(algorithm=slice(1, None)).isin(["+", "-"]))


def over_problems(ends: np.ndarray, test: str, **options) -> np.ndarray:
    """Test over all functions and dimensions."""
    log = log_of(ends.reshape(len(ends), -1, *ends.shape[-2:]), "problem", "algorithm", "run")
    log = log.assign_coords(function=("problem", np.arange(ends.shape[1]).repeat(ends.shape[2])))
    result = getattr(log.evo, test)(by="algorithm", **options)
    if test == "friedman":
        return per_trial(result.pvalue <= 0.05)
    return result.significant.transpose(TRIAL, "a", "b").values[:, [0, 0, 1], [1, 2, 2]]


def main(trials: int, seed: int, functions: int = 24) -> None:
    """Print the table."""
    rng = np.random.default_rng(seed)
    errors = experiment(functions, rng)
    ends, batches = errors[..., -1], np.array_split(np.arange(trials), -(-trials // 100))
    print("| test | design | false | textbook | power | textbook |")
    print("| --- | --- | ---: | ---: | ---: | ---: |")

    def row(test: str, name: str, analyse: Callable, old: dict, draw: Callable) -> None:
        found = []
        for batch in batches:
            drawn = draw(len(batch))
            found += zip(*(analyse(drawn, **x).any(axis=1) for x in ({}, old)), strict=True)
        rates = [*np.mean(found, axis=0), *(analyse(ends[None], **x).mean() for x in ({}, old))]
        print(f"| `{test}` | {name} | {' | '.join(f'{x:.1%}' for x in rates)} |", flush=True)

    names, textbook = list(OPTIMISERS), {"method": "mannwhitney"}
    swaps = {
        "each instance": lambda trials: swapped(ends, rng, trials, *ends.shape),
        "each problem": lambda trials: mixed(ends, rng, trials),
    }
    for dimension, rivals in ((0, [0, 1]), (2, [0, 2]), (3, [1, 2]), (slice(None), [0, 1, 2])):
        where = "all dimensions" if rivals[2:] else f"dimension {DIMENSIONS[dimension]}"
        analyse = functools.partial(table, dimension=dimension, rivals=rivals)
        for within, draw in swaps.items():
            name = f"{', '.join(names[i] for i in rivals)}; {where}; swapped within {within}"
            row("compare", name, analyse, textbook, draw)
    for test in ("friedman", "wilcoxon"):
        row(
            test,
            "all three; all dimensions; swapped for each function",
            functools.partial(over_problems, test=test),
            {"over": "problem"},
            lambda trials: swapped(ends, rng, trials, functions, 1, len(names), 1),
        )
    curves, found = errors.reshape(-1, 1, *errors.shape[2:]), []
    for batch in [*batches, None]:
        values = curves[:, 0]
        if batch is not None:
            chosen = curves[rng.integers(len(curves), size=len(batch))]
            values = swapped(chosen, rng, 1, *chosen.shape[:-1], 1)[0, :, 0]
        result = log_of(values, "algorithm", "run", "generation").evo.anytime(by="algorithm")
        found.append(per_trial(result.significant).any(axis=1))
    rates = f"{np.concatenate(found[:-1]).mean():.1%} | | {found[-1].mean():.1%} | |"
    print(f"| `anytime` | all three; one problem; swapped within each instance | {rates}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=1)
    main(**vars(parser.parse_args()))
