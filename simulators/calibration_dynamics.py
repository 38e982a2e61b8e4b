"""Error rates and power of `effects` and `spearman_angle`: python calibration_dynamics.py."""

import argparse
import functools
import math
from collections.abc import Callable, Iterator

import numpy as np
import xarray as xr

import evostats
from evostats import simulators

TRIALS, POOL = 4000, 2000

# Effects that add, in standard deviations, and what makes two levels change places.
STEPS = np.add.outer([0, 1, 10], [0, 1, 3])
CROSSING = np.array([[1, -1, 0], [-1, 1, 0], [0, 0, 0]])
FIRST_LEVEL = np.array([True, False, False])
SCALES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "raw": lambda x: x,
    "log": np.exp,
    "cube root": lambda x: (x - 2) ** 3,
    "logit": lambda x: 1 / (1 + np.exp(3 - x)),
    "raw, with a floor": lambda x: np.maximum(x, 3),
    "success or failure": lambda x: (x > 3).astype(float),
}


def effect_rate(
    term: str,
    means: np.ndarray,
    *,
    scale: str = "raw",
    runs: int | np.ndarray = 30,
    spread: float | np.ndarray = 1,
    noise: str = "standard_normal",
    trials: int = TRIALS,
    seed: int = 0,
) -> float:
    """Return how often a term of the factors f and g has p <= 0.05, before Holm's adjustment.

    Cell means and noise add on the scale. `runs` and `spread` may vary by cell.
    """
    draw = getattr(np.random.default_rng(seed), noise)
    errors = draw(size=(trials, *means.shape, np.max(runs))) * np.expand_dims(spread, -1)
    values = SCALES[scale](means[..., None] + errors)
    values = np.where(np.arange(np.max(runs)) < np.expand_dims(runs, -1), values, np.nan)
    result = evostats.effects(xr.DataArray(values, dims=["problem", "f", "g", "run"]))
    return float((result.pvalue.sel(term=term) <= 0.05).mean())


def interaction(means: np.ndarray = STEPS, added: np.ndarray = CROSSING, **design) -> tuple:
    """Return the rate of false interactions, and the power once `added` joins the means."""
    return effect_rate("f:g", means, **design), effect_rate("f:g", means + added, **design)


def main_effect(steps: tuple = (0, 2, 4), **design) -> tuple:
    """Return how often an idle g is found, and the power where its first level adds 1."""
    means = np.add.outer(steps, np.zeros(3))
    return effect_rate("g", means, **design), effect_rate("g", means + FIRST_LEVEL, **design)


FEW_FIRST, WIDE_FIRST = np.where(FIRST_LEVEL, 5, 30), np.where(FIRST_LEVEL, 4, 1)
ONE_CELL, FLAT = np.array([[0, 0], [0, 1.5]]), np.zeros((3, 3))
INTERACTIONS = {
    **{f"steps; {scale}": {"scale": scale} for scale in SCALES},
    "steps; 5 runs": {"runs": 5},
    "steps; cube root; 5 runs": {"scale": "cube root", "runs": 5},
    "steps; skewed noise": {"noise": "exponential"},
    "steps; cube root; skewed noise": {"scale": "cube root", "noise": "exponential"},
    "steps; spread 4 to 1": {"spread": WIDE_FIRST},
    "steps; log; spread 4 to 1": {"scale": "log", "spread": WIDE_FIRST},
    "steps; cube root; spread 4 to 1": {"scale": "cube root", "spread": WIDE_FIRST},
    "steps; 5 wide runs against 30": {"spread": WIDE_FIRST, "runs": FEW_FIRST},
    "steps; cube root; 100 runs": {"scale": "cube root", "runs": 100},
    "two equal levels each": {"means": np.add.outer([0, 0, 3], [0, 0, 3])},
    "no main effects; 10 runs": {"means": FLAT, "runs": 10},
    "no main effects; log; spread 3": {"means": FLAT, "scale": "log", "spread": 3},
    "2 x 2, one cell stands out": {"means": np.zeros((2, 2)), "added": ONE_CELL},
    "2 x 2, one cell stands out; log": {
        "means": np.zeros((2, 2)),
        "added": ONE_CELL,
        "scale": "log",
    },
}
MAIN_EFFECTS = {
    "10 runs": {"runs": 10},
    "3 runs": {"runs": 3},
    "spread 4 to 1": {"spread": WIDE_FIRST},
    "spread 4 to 1; f adds 0, 1, 10": {"spread": WIDE_FIRST, "steps": (0, 1, 10)},
    "5 wide runs against 30": {"spread": WIDE_FIRST, "runs": FEW_FIRST},
    "5 narrow runs against 30": {"spread": 1 / WIDE_FIRST, "runs": FEW_FIRST},
    "5 runs against 30; log": {"runs": FEW_FIRST, "scale": "log"},
    "5 runs against 30; 95% tie": {
        "runs": FEW_FIRST,
        "scale": "success or failure",
        "steps": (1.355,) * 3,
    },
    "5 runs against 30; 80% tie": {
        "runs": FEW_FIRST,
        "scale": "success or failure",
        "steps": (2.158,) * 3,
    },
}

SYSTEMS = {
    "sga": functools.partial(simulators.sga, mutation=0.01, generations=200),
    "sga, more mutation": functools.partial(simulators.sga, mutation=0.35, generations=200),
    "pso": functools.partial(simulators.pso, problem="schwefel", population=10, dimensions=5),
    "pso, inertia 1": functools.partial(
        simulators.pso, problem="schwefel", population=10, dimensions=5, inertia=1
    ),
    "pso on griewank": functools.partial(simulators.pso, population=10, dimensions=5),
    "aco": functools.partial(simulators.aco, generations=30),
    "biomorphs": simulators.biomorphs,
}


@functools.cache
def pool(system: str, runs: int = POOL) -> np.ndarray:
    """Return real runs as (run, curve, generation): diversity, mean loss and best loss so far."""
    log = SYSTEMS[system](runs=runs, seed=1)
    loss = log.fitness * (1 if log.fitness.sense == "min" else -1)
    best = np.fmin.accumulate(loss.min("individual").values, axis=1)
    return np.stack([log.evo.diversity("inertia"), loss.mean("individual"), best], axis=1)


def angles(curves: np.ndarray) -> xr.Dataset:
    """Take the angles of (trial, algorithm, run, curve, generation)."""
    dims = ("problem", "algorithm", "run", "generation")
    spread, mean = (dims, curves[..., 0, :]), (dims, curves[..., 1, :])
    log = xr.Dataset({"fitness": mean, "mean_fitness": mean, "diversity": spread})
    return evostats.spearman_angle(evostats.with_sense(log, "min"))


def until(stop: np.ndarray) -> np.ndarray:
    """Mark the generations up to the first at which a run is told to stop."""
    return stop.cumsum(axis=1) - stop == 0


def stagnant(best: np.ndarray, patience: int = 10) -> np.ndarray:
    """Mark where the best so far has not improved for so many generations."""
    return np.pad(best[:, patience:] == best[:, :-patience], ((0, 0), (patience, 0)))


# Which generations of the second group are kept, given their numbers and the best so far.
NUISANCES = {
    "logged alike": lambda g, best: g >= 0,
    "20 against 200 generations": lambda g, best: g <= 20,
    "stops on stagnation": lambda g, best: until(stagnant(best)),
    "stops at a target": lambda g, best: until(best <= np.median(best[:, 20])),
    "logs every tenth generation": lambda g, best: g % 10 == 0,
    "logs at powers of two": lambda g, best: g & (g - 1) == 0,
    "logs from generation 50": lambda g, best: g >= 50,
}


def different_rate(
    first: str, second: str, nuisance: str, *, runs: int = 30, trials: int = TRIALS, seed: int = 0
) -> float:
    """Return how often two systems are conclusively different, where the second has a nuisance."""
    rng, whole, cut = np.random.default_rng(seed), pool(first), pool(second)
    kept = NUISANCES[nuisance](np.arange(cut.shape[2])[None], cut[:, 2])
    cut, found = np.where(kept[:, None], cut, np.nan), []
    for batch in np.array_split(np.arange(trials), math.ceil(trials / 250)):
        drawn = [x[rng.integers(len(x), size=(len(batch), runs)), :2] for x in (whole, cut)]
        pair = angles(np.stack(drawn, axis=1)).sel(a=0, b=1)
        found.extend((pair.conclusive & ~pair.similar).values)
    return float(np.mean(found))


def same_algorithm(system: str, rival: str, nuisance: str, **design) -> tuple:
    """Return how often a system is called different from itself, and from a rival."""
    return tuple(different_rate(system, other, nuisance, **design) for other in (system, rival))


def coverage(system: str, runs: int, *, trials: int = TRIALS, seed: int = 0) -> tuple:
    """Return how often one group's 95% intervals cover the pool's mean rho, and its mean angle."""
    rng, curves = np.random.default_rng(seed), pool(system)[:, :2]
    truth, covered = angles(curves[None, None]).squeeze(), []
    for batch in np.array_split(np.arange(trials), math.ceil(trials / 250)):
        result = angles(curves[rng.integers(len(curves), size=(len(batch), 1, runs))])
        covered.append(
            [
                ((result[f"{name}_low"] <= true) & (true <= result[f"{name}_high"])).sum()
                for name, true in (("rho", truth.rho.item()), ("theta", truth.theta.item()))
            ]
        )
    return tuple(np.sum(covered, axis=0) / trials)


def rows(part: str, trials: int) -> Iterator[tuple[str, tuple]]:
    """Yield each design of one part of the study, with its two rates."""
    if part == "interactions":
        yield from ((name, interaction(**x, trials=trials)) for name, x in INTERACTIONS.items())
    elif part == "main-effects":
        yield from ((name, main_effect(**x, trials=trials)) for name, x in MAIN_EFFECTS.items())
    elif part == "angles":
        for pair in (("sga", "sga, more mutation"), ("pso", "pso, inertia 1")):
            for nuisance in NUISANCES:
                yield f"{pair[0]}; {nuisance}", same_algorithm(*pair, nuisance, trials=trials)
            few = same_algorithm(*pair, "20 against 200 generations", runs=5, trials=trials)
            yield f"{pair[0]}; 20 against 200 generations; 5 runs", few
    else:
        for system in ("sga", "pso", "pso on griewank", "aco", "biomorphs"):
            for runs in (5, 10, 30):
                yield f"{system}; {runs} runs", coverage(system, runs, trials=trials)


if __name__ == "__main__":
    columns = dict.fromkeys(("interactions", "main-effects", "angles"), "false findings | power")
    columns["coverage"] = "rho covered | angle covered"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(columns)}; default: all")
    parser.add_argument("--trials", type=int, default=TRIALS)
    arguments = parser.parse_args()
    for part in arguments.parts or columns:
        print(f"\n| {part} | {columns[part]} |\n| --- | ---: | ---: |")
        for design, rates in rows(part, arguments.trials):
            print(f"| {design} | {rates[0]:.1%} | {rates[1]:.1%} |", flush=True)
