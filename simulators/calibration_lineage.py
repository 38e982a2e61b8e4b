"""The lineage measures beside theory. Prints the table of docs/lineage.md."""

import numpy as np

from evostats import simulators


def flat(bits):
    """Give all the same fitness, so that nothing is selected."""
    return np.ones(len(bits))


def rows(runs: int):
    """Yield each check, what theory gives, and what evostats does."""
    weights = np.random.default_rng(0).normal(size=200)
    for size, theory in ((2, "0.564"), (4, "1.029")):
        options = {"selection": "tournament", "tournament_size": size, "bits": len(weights)}
        log = simulators.sga(
            fitness=lambda bits: bits @ weights,
            **options,
            population=1000,
            generations=1,
            runs=max(runs // 40, 1),
            seed=1,
        )
        intensity = log.evo.selection().intensity.mean()
        yield f"intensity of tournaments of {size}, on a normal trait", theory, f"{intensity:.3f}"

    log = simulators.sga(fitness=flat, mutation=0, runs=runs, seed=1)
    size = 1 / (1 / log.evo.effective_size()).mean()
    yield "effective size of 20 without selection, with crossover", "20", f"{size:.2f}"
    diversity = log.evo.diversity("hamming").mean("run")
    yield (
        "diversity left after 20 generations: in the genomes, and as (1 - 1 / that size)^20",
        f"{diversity[20] / diversity[0]:.3f}",
        f"{(1 - 1 / size) ** 20:.3f}",
    )

    for population, generations in ((20, 20), (6, 3)):
        log = simulators.sga(
            fitness=flat, population=population, generations=generations, runs=runs, seed=2
        )
        trait = simulators.operators.decode(log.genome.values) ** 2
        log = log.assign(trait=(log.fitness.dims, trait, {"sense": "max"}))
        rate = log.evo.neutrality("trait").significant.mean()
        check = f"`neutrality` rejects without selection, {generations} generations of {population}"
        yield check, "5%", f"{rate:.1%}"
    rate = simulators.sga(selection="tournament", runs=runs, seed=3).evo.neutrality().significant
    yield "and with tournaments of 2, 20 generations of 20", "", f"{rate.mean():.1%}"


def main(runs: int = 4000) -> None:
    """Print the rows, from so many runs of the simple GA each."""
    for row in rows(runs):
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
