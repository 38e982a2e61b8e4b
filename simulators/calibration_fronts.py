"""How often attainment_difference finds a difference. Prints the table of docs/objectives.md."""

import numpy as np

import evostats

POINTS, BATCH = 10, 250
# Objectives, each group's runs, and how the runs are drawn.
DESIGNS = (
    (2, (5, 5), "alike"),
    (2, (10, 10), "alike"),
    (2, (30, 30), "alike"),
    (2, (7, 25), "alike"),
    (2, (15, 15), "alike, on a lattice"),
    (2, (15, 15), "alike, a third infeasible"),
    (2, (10, 10, 10, 10), "alike"),
    (3, (12, 15), "alike"),
    (5, (12, 15), "alike"),
    (2, (15, 15), "one group a deviation further out"),
    (3, (15, 15), "one group a deviation further out"),
)


def study(rng: np.random.Generator, trials: int, objectives: int, runs: tuple, kind: str):
    """Draw points near a sphere. A run's points share its distance, so they are not independent."""
    logs = {}
    for group, count in enumerate(runs):
        points = abs(rng.normal(size=(trials, count, 1, POINTS, objectives)))
        distance = rng.normal(group if "further" in kind else 0, size=(trials, count, 1, 1, 1))
        points *= np.exp(0.1 * distance) / np.linalg.norm(points, axis=-1, keepdims=True)
        if "lattice" in kind:
            points = (points * 5).round()
        if "infeasible" in kind:
            points[rng.random((trials, count)) < 1 / 3] = np.inf
        dims = ("trial", "run", "generation", "individual")
        logs[f"group {group}"] = evostats.from_arrays(points, sense=["min"] * objectives, dims=dims)
    return evostats.combine(logs)


def main(trials: int = 1000) -> None:
    """Print for each design the share of so many studies in which any pair differs."""
    for seed, (objectives, runs, kind) in enumerate(DESIGNS):
        rng, found = np.random.default_rng(seed), 0
        for start in range(0, trials, BATCH):
            log = study(rng, min(BATCH, trials - start), objectives, runs, kind)
            result = log.evo.attainment_difference(by="algorithm")
            found += int(result.significant.any(["a", "b"]).sum())
        print(f"| {objectives} | {' v '.join(map(str, runs))} | {kind} | {found / trials:.1%} |")


if __name__ == "__main__":
    main()
