"""Feinman's "Examining bias in genetic algorithms": how far mechanisms decide the outcome."""

import pandas as pd
import xarray as xr
from paper_study import panels, run, show

from evostats.simulators import prisoners_dilemma, sweep
from evostats.simulators.strategies import STRATEGIES, round_robin
from evostats.simulators.systems.prisoners_dilemma.competitions import COMPETITIONS

MECHANISMS = {
    "creation": ["random", "hall_of_fame"],
    "competition": COMPETITIONS,
    "selection": ["best_fraction", "lottery"],
    "refill": [0, 0.1],
    "mating": ["budding", "crossover"],
    "self_mating": [False, True],
}


def means(*, runs: int, seed: int, **settings) -> xr.Dataset:
    """Play, and keep each generation's mean score and rate of cooperation."""
    log = prisoners_dilemma(runs=runs, seed=seed, **settings)
    return log[["fitness", "cooperation"]].mean("individual")


def stops(generations: int) -> list[int]:
    """List generations at which an experimenter might have stopped."""
    return [g for g in (0, 5, 10, 20, 50, 100, 200, 500) if g < generations] + [generations]


def axelrod(runs: int, generations: int, seed: int) -> None:
    """Run the base case, and look at its first run with the paper's three tools."""
    log = prisoners_dilemma(runs=runs, generations=generations, seed=seed)
    unique = log.isel(generation=stops(generations)).evo.diversity("unique")
    table = log[["fitness", "cooperation"]].sel(generation=stops(generations)).mean("individual")
    table = table.median("run").assign(
        genotypes=unique.median("run"), cooperative_runs=(table.cooperation > 0.8).sum("run")
    )
    show("Axelrod's set-up: medians over runs", table.to_dataframe())

    first = log.isel(run=0)
    last = first.isel(generation=[-1])
    players = {
        "champion": last.evo.champion().values[0],
        "consensus": last.evo.consensus().values[0].round(),
        "weighted consensus": last.evo.consensus(weighted=True).values[0].round(),
    }
    scores = round_robin([*players.values(), *STRATEGIES]).score.to_pandas()
    scores = scores.iloc[: len(players), len(players) :].set_axis([*players])
    show("Run 0 at its end: points per game against the named strategies", scores.T)
    left, right = panels("feinman-axelrod", 2, width=5.5)
    first.fitness.mean("individual").plot(ax=left)
    left.set(title="run 0", ylabel="mean points per game")
    # Exact genotypes turn over too fast to see; behaviour shows the surges.
    behaviour = first.assign(cooperation=first.cooperation.round(1))
    behaviour.evo.plot.census("cooperation", top=6, ax=right)
    right.set_title("rate of cooperation")


def tournament(runs: int, generations: int, seed: int) -> None:
    """Table 2: round robin against single elimination, judged at every possible stop."""
    grid = {
        "selection": MECHANISMS["selection"],
        "competition": ["round_robin", "single_elimination"],
    }
    fixed = {"creation": "random", "population": 64, "history": 3, "generations": generations}
    log = sweep(means, grid, runs=runs, seed=seed, **fixed)
    pair = {"a": "round_robin", "b": "single_elimination"}
    test = log.evo.anytime(by="competition").sel(pair, drop=True).drop_dims("competition")
    verdict = xr.where(
        test.significant, xr.where(test.a12 > 0.5, "higher", "lower"), "no difference"
    )
    medians = log.fitness.median("run").reset_coords(drop=True).to_dataset("competition")
    table = medians.assign(a12=test.a12, p=test.pvalue_adjusted, verdict=verdict)
    table = table.reset_coords(drop=True).to_dataframe(["selection", "generation"])
    show("Mean score: the round robin is ...", table.loc[:, stops(generations), :].sort_index())
    spans = table.reset_index()
    stretch = (spans.verdict != spans.verdict.shift()).cumsum().rename("stretch")
    spans = spans.groupby(["selection", stretch, "verdict"]).generation.agg(["min", "max"])
    show("The verdict by stopping point", spans.droplevel("stretch"))

    for ax, (selection, part) in zip(
        panels("feinman-stops", 2, sharey=True), log.fitness.groupby("selection"), strict=True
    ):
        for name, style in zip(grid["competition"], ("-", "--"), strict=True):
            curves = part.sel(competition=name, selection=selection)
            low, middle, high = curves.quantile([0.25, 0.5, 0.75], "run")
            ax.plot(middle, style, label=name.replace("_", " "))
            ax.fill_between(log.generation, low, high, alpha=0.25)
        ax.set(
            title=selection.replace("_", " "), xlabel="generation", xscale="symlog", xlim=(0, None)
        )
    ax.figure.supylabel("mean points per game: median, quartiles", fontsize="medium")
    ax.legend()


def mechanisms(runs: int, generations: int, seed: int) -> None:
    """Cross the mechanisms of Table 1, and test which of them move the mean score."""
    log = sweep(means, MECHANISMS, runs=runs, seed=seed, population=64, generations=generations)
    result = log.evo.effects(order=2)[["effect_size", "pvalue_adjusted", "significant"]]
    table = (
        result.reset_coords(drop=True).to_dataframe().sort_values("effect_size", ascending=False)
    )
    show(f"Effects on the mean score at generation {generations}, {runs} runs per cell", table)
    end = log.fitness.isel(generation=-1).to_series()
    levels = {name: end.groupby(name).mean().rename(str) for name in MECHANISMS}
    show("Mean score by level", pd.concat(levels))


def study(runs: int, generations: int, seed: int) -> None:
    """Run the three experiments; the 128 cells of the last get a fifth of the runs and length."""
    axelrod(runs, generations, seed)
    tournament(runs, generations, seed)
    mechanisms(max(runs // 5, 2), generations // 5, seed)


if __name__ == "__main__":
    run(study, __doc__, runs=30, generations=1000)
