"""Whether `tune` chooses better parameters than a random search of the same budget."""

import functools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from paper_study import run, show

import evostats
from evostats.simulators import es, pso, tune
from evostats.simulators.tuning.space import read_space

BUDGET, FRESH_RUNS = 60, 30
SWARM = {"inertia": (0, 1), "cognitive": (0, 3), "social": (0, 3), "max_velocity": (0.01, 1, "log")}
STRATEGY = {
    "tau": (0.01, 1, "log"),
    "parents": range(1, 16),
    "selection": ["comma", "plus"],
    "recombination": ["none", "discrete", "intermediate"],
}
TASKS = {
    "es, sphere": (functools.partial(es, offspring=20), STRATEGY),
    "pso, zakharov": (functools.partial(pso, problem="zakharov", population=20), SWARM),
    "pso, griewank": (functools.partial(pso, problem="griewank", population=20), SWARM),
}


def score(algorithm, setting: dict, runs: int, rng: np.random.Generator) -> float:
    """Return the median result of so many runs on a new seed."""
    fitness = algorithm(**setting, runs=runs, seed=int(rng.integers(2**62))).fitness.values
    return float(np.median(fitness.min((1, 2))))


def random_search(algorithm, space: dict, repeats: int, rng: np.random.Generator) -> dict:
    """Draw settings on the scales that `tune` uses, and keep the best."""
    settings = [
        {p.name: p.value(rng.random()) for p in read_space(space)} for _ in range(BUDGET // repeats)
    ]
    return min(settings, key=lambda setting: score(algorithm, setting, repeats, rng))


def study(runs: int, generations: int, seed: int) -> None:
    """Repeat each search, and judge every choice on seeds that no search saw."""
    rng, rows = np.random.default_rng(seed), []
    for task, (simulator, space) in TASKS.items():
        algorithm = functools.partial(simulator, generations=generations)
        for search in range(runs):
            trials = tune(algorithm, space, budget=BUDGET, seed=int(rng.integers(2**62)))
            if not rows:
                trials.evo.plot(ax=plt.figure("tuning"))
            choices = {
                "tune": {name: trials[name].sel(trial=trials.best).item() for name in space},
                "random, 1 trial each": random_search(algorithm, space, 1, rng),
                "random, 3 trials each": random_search(algorithm, space, 3, rng),
            }
            for name, choice in choices.items():
                rows.append((task, name, search, score(algorithm, choice, FRESH_RUNS, rng)))
    frame = pd.DataFrame(rows, columns=["problem", "algorithm", "run", "fitness"])
    result = evostats.from_dataframe(frame, sense="min").evo.compare(control="tune")
    columns = result[["median", "a12", "pvalue_adjusted", "verdict"]].reset_coords(drop=True)
    show("The choices on fresh seeds, against tune", columns.to_dataframe(["problem", "algorithm"]))


if __name__ == "__main__":
    run(study, __doc__, runs=60, generations=100)
