"""Study case 1: the simple genetic algorithm's fitness over 20 generations."""

from evostats.simulators import sga


def main(runs: int = 30) -> None:
    """Print the survey's Table IV for one run, then follow the mean fitness of many."""
    log = sga(runs=runs, seed=1)

    print("One run: the population in each generation")
    one = log.sel(run=0)
    print(one.evo.summary()[["min", "max", "mean", "median", "iqr"]].evo.table("markdown"))
    print(one.evo.kruskal().evo.describe())

    print(f"\n{runs} runs: the mean fitness of each run's population")
    means = log.evo.summary()["mean"].sel(generation=[0, 5, 10, 15, 20])
    print(means.evo.summary(over="run")[["mean", "median", "min", "max"]].evo.table("markdown"))
    print(log.evo.kruskal().evo.describe())
    print(log.evo.dunn().evo.describe())


if __name__ == "__main__":
    main()
