"""How often the default tests find a difference where there is none, beside naive analyses.

Each trial draws its runs at random from one large pool per setting, so the null holds exactly.
"""

import argparse

import numpy as np
import xarray as xr
from scipy import stats

import evostats
from evostats.simulators import es, pso, sga

POOL = 4000
FUNCTIONS = ["griewank", "schwefel", "michalewicz", "quartic", "zakharov", "sphere"]


class Study:
    """Draws trials, and prints a row of a Markdown table for each rate."""

    def __init__(self, trials: int, seed: int) -> None:
        self.trials, self.rng = trials, np.random.default_rng(seed)

    def seed(self) -> int:
        """Return a seed for a simulator."""
        return int(self.rng.integers(2**62))

    def draw(self, pool: np.ndarray, *shape: int) -> np.ndarray:
        """Draw runs as (trial, *shape, ...)."""
        return pool[self.rng.integers(len(pool), size=(self.trials, *shape))]

    def row(self, *cells) -> None:
        """Print texts as they are, and outcomes of trials as their rate."""
        print(
            "| "
            + " | ".join(
                c if isinstance(c, str) else f"{np.mean(np.asarray(c)):.1%}" for c in cells
            )
            + " |"
        )


def log_of(values: np.ndarray, *dims: str, sense: str = "min") -> xr.DataArray:
    """Label drawn runs."""
    return xr.DataArray(values, dims=("trial", *dims), name="fitness").evo.with_sense(sense)


def ends(log: xr.Dataset) -> np.ndarray:
    """Return each run's result."""
    return log.evo.best_so_far().values[:, -1]


def any_pair(result: xr.Dataset) -> xr.DataArray:
    """Tell for each trial whether anything at all is significant."""
    return result.significant.any([dim for dim in result.significant.dims if dim != "trial"])


def one_problem(study: Study) -> None:
    """Compare a genetic algorithm with itself."""
    pool = sga(runs=POOL, seed=study.seed()).fitness.values.astype(np.float32)
    log = log_of(
        study.draw(pool, 4, 15), "algorithm", "run", "generation", "individual", sense="max"
    )
    last = np.moveaxis(log.values[..., -1, :].reshape(study.trials, 4, -1), 1, 0)
    design, by = "4 x 15 runs of sga", {"by": "algorithm"}
    pooled = "pooled individuals", stats.kruskal(*last, axis=1).pvalue <= 0.05
    study.row("`kruskal`", design, log.evo.kruskal(**by).pvalue <= 0.05, *pooled)
    for name in ("dunn", "mannwhitney"):
        test = getattr(log.evo, name)
        naive = "no correction", any_pair(test(adjust="none", **by))
        study.row(f"`{name}`, any pair", design, any_pair(test(**by)), *naive)
    pool = es(runs=POOL, generations=200, dimensions=10, seed=study.seed()).evo.best().values
    log = log_of(study.draw(pool, 2, 20), "algorithm", "run", "generation")
    naive = "a test at each generation", any_pair(log.evo.mannwhitney(generation="each", **by))
    study.row(
        "`anytime`, anywhere",
        "2 x 20 runs of es, 200 generations",
        any_pair(log.evo.anytime(**by)),
        *naive,
    )


def many_problems(study: Study) -> None:
    """Compare a swarm with itself on twelve problems, with equal and with unequal run counts."""
    settings = {"population": 10, "generations": 40, "runs": POOL}
    pools = [
        ends(pso(problem=name, dimensions=size, seed=study.seed(), **settings))
        for name in FUNCTIONS
        for size in (2, 5)
    ]
    values, by = np.stack([study.draw(pool, 4, 30) for pool in pools], axis=1), {"by": "algorithm"}
    tables = log_of(values, "problem", "algorithm", "run")
    found = [
        [table.evo.compare(adjust=adjust).verdict.isin(["+", "-"]).any() for table in tables]
        for adjust in ("holm", "none")
    ]
    study.row(
        "`compare`, any cell",
        "4 x 12 problems x 30 runs of pso",
        found[0],
        "no correction",
        found[1],
    )
    # As if all but the worst twentieth of each pool had reached the optimum.
    floor = xr.DataArray(np.quantile(pools, 0.95, axis=1), dims="problem")
    solved = tables.clip(min=floor).evo.with_sense("min")
    designs = [([30] * 4, tables), ([5, 10, 20, 30], tables), ([3, 30, 30, 30], tables)]
    for counts, runs in [*designs, ([3, 30, 30, 30], solved)]:
        log = runs.where(xr.DataArray(np.arange(30) < np.c_[counts], dims=["algorithm", "run"]))
        design = f"12 problems; {', '.join(map(str, counts))} runs" + (
            "; 95% tie" if runs is solved else ""
        )
        best = log.min("run").evo.with_sense("min")
        naive = "best run per problem", best.evo.friedman(**by).pvalue <= 0.05
        study.row("`friedman`", design, log.evo.friedman(**by).pvalue <= 0.05, *naive)
        naive = "mean per problem", any_pair(log.evo.wilcoxon(per_problem="mean", **by))
        study.row("`wilcoxon`, any pair", design, any_pair(log.evo.wilcoxon(**by)), *naive)


def idle_factor(study: Study) -> None:
    """Cross a factor that matters, on very skewed results, with one that does nothing."""
    settings = {"dimensions": 10, "generations": 100, "runs": POOL}
    pools = [ends(es(offspring=n, seed=study.seed(), **settings)) for n in (5, 7, 10)]
    values = np.stack([study.draw(pool, 3, 10) for pool in pools], axis=1)
    result = log_of(values, "offspring", "idle", "run").evo.effects(by=["offspring", "idle"])
    cells = values.mean(axis=3, keepdims=True)
    idle = cells.mean(axis=1, keepdims=True) - cells.mean(axis=(1, 2), keepdims=True)
    both = cells - cells.mean(axis=2, keepdims=True) - idle
    for term, effect, df in (("idle", idle, 2), ("offspring:idle", both, 4)):
        # Aligned ranks: keep this effect and the residuals, rank, and make the usual F test.
        ranks = stats.rankdata((values - cells + effect).reshape(study.trials, -1), axis=1)
        ranks = ranks.reshape(values.shape)
        means = ranks.mean(axis=3, keepdims=True)
        own = means.mean(axis=1, keepdims=True) - 45.5
        own = own + 0 * means if df == 2 else means - means.mean(axis=2, keepdims=True) - own
        f = (
            10
            * (own**2).sum(axis=(1, 2, 3))
            / df
            / (((ranks - means) ** 2).sum(axis=(1, 2, 3)) / 81)
        )
        naive = "aligned-rank ANOVA", stats.f.sf(f, df, 81) <= 0.05
        name = "idle factor" if df == 2 else "its interaction"
        study.row(
            f"`effects`, {name}, unadjusted",
            "3 x 3 x 10 runs of es",
            result.pvalue.sel(term=term) <= 0.05,
            *naive,
        )


def intervals_and_power(study: Study) -> None:
    """Check each interval against its pool's true value, and the power of `runs_needed`."""
    print("\n| claim | design | stated | measured |\n| --- | --- | ---: | ---: |")
    settings = {"dimensions": 10, "generations": 60, "runs": POOL}
    base = ends(es(offspring=10, seed=study.seed(), **settings))
    rivals = {"11 offspring": {"offspring": 11}, "13 offspring": {"offspring": 13}}
    rivals |= {
        "20 offspring": {"offspring": 20},
        "plus selection": {"selection": "plus", "offspring": 14},
    }
    for name, changed in rivals.items():
        rival = ends(es(seed=study.seed(), **settings, **changed))
        a12 = stats.mannwhitneyu(base, rival).statistic / POOL**2

        def pair(n: int, rival: np.ndarray = rival) -> xr.Dataset:
            values = np.stack([study.draw(pool, n) for pool in (rival, base)], axis=1)
            return log_of(values, "algorithm", "run").evo.mannwhitney(by="algorithm").sel(a=0, b=1)

        design = f"es with {name}, A12 = {a12:.2f}"
        for n in (10, 50):
            result = pair(n)
            study.row(
                "A12 interval covers",
                f"{design}, {n} runs",
                "95%",
                (result.a12_low <= a12) & (a12 <= result.a12_high),
            )
        needed = evostats.runs_needed(a12)
        study.row(
            "`runs_needed` detects",
            f"{design}, {needed} runs",
            "80%",
            pair(needed).verdict_pvalue <= 0.05,
        )
    for n in (10, 50):
        table, median = log_of(study.draw(base, n), "run").evo.summary(), np.median(base)
        study.row(
            "median interval covers",
            f"es, {n} runs",
            "95%",
            (table.median_low <= median) & (median <= table.median_high),
        )
    swarms = pso(problem="schwefel", population=10, generations=30, runs=POOL, seed=study.seed())
    curves = np.stack([swarms.fitness.mean("individual"), swarms.evo.diversity("inertia")], axis=-1)
    means, spreads = (
        (("trial", "algorithm", "run", "generation"), x)
        for x in np.moveaxis(study.draw(curves, 2, 20), -1, 0)
    )
    log = xr.Dataset({"fitness": means, "mean_fitness": means, "diversity": spreads})
    angle = log.evo.with_sense("min").evo.spearman_angle(by="algorithm").sel(a=0, b=1)
    study.row(
        "angle interval covers", "2 x 20 runs of pso", "90%", (angle.low <= 0) & (angle.high >= 0)
    )


def main(trials: int, seed: int) -> None:
    """Print the tables."""
    study = Study(trials, seed)
    print(
        "| test | design | default | naive analysis | its rate |\n| --- | --- | ---: | --- | ---: |"
    )
    for part in (one_problem, many_problems, idle_factor, intervals_and_power):
        part(study)
    print(f"\nThe standard error of a rate of 5% is {np.sqrt(0.05 * 0.95 / trials):.2%}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=1)
    main(**vars(parser.parse_args()))
