"""Study case 2: the drift of an ant colony towards the chromosome 1111111010."""

from evostats.simulators import microants


def main(runs: int = 30) -> None:
    """Print the survey's Tables V to VII for one colony, then follow the drift of many."""
    log = microants(runs=runs, seed=1)

    print("One run: Hamming distances to the target at each sample")
    one = log.sel(run=0)
    print(one.evo.summary().evo.table("markdown"))
    print("Ants within 2 bits:", one.evo.hamming_ball(2).values)
    print(one.evo.kruskal().evo.describe())

    print(f"\n{runs} runs: each colony's mean distance")
    drift = log.evo.drift()
    print(drift.evo.summary(over="run")[["n", "mean", "min", "max"]].evo.table("markdown"))
    print(drift.evo.describe())
    print(log.evo.kruskal().evo.describe())
    print(log.evo.dunn().evo.describe())
    found = int((log.evo.kruskal(unit="individual").pvalue < 0.05).sum())
    print(f"The one-run test is significant in {found} of {runs} colonies.")

    print("\nIs that selection or chance? Do the ants nearer to the target leave more offspring?")
    print(log.evo.neutrality().evo.describe())

    last = log.isel(generation=-1)
    shares = last.genome.where(last.alive).mean("individual").mean("run")
    print("Share of ones in each bit at the end:", shares.values.round(2))


if __name__ == "__main__":
    main()
