"""Schwefel's "forgetting is as important as learning", as the SPOT paper repeats it."""

import pandas as pd
import xarray as xr
from paper_study import panels, run, show

from evostats.simulators import es, sweep

SELECTIONS = {"selection": ["comma", "plus"]}
TAUS = [0.02, 0.05, 0.1, 0.129, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0]
PARENTS = [1, 2, 3, 5, 10, 20]
MARKERS = "os^"


def progress(**settings) -> xr.Dataset:
    """Run the strategy, and keep only its progress."""
    return es(**settings).evo.progress().to_dataset()


def forgetting(settings: dict) -> None:
    """Figures 8 and 9: (1,10) against (1+10), then at other learning rates."""
    log = sweep(progress, SELECTIONS, **settings)
    pair = {"a": "comma", "b": "plus"}
    end, lead = log.evo.mannwhitney().sel(pair), log.evo.anytime().sel(pair)
    show("Median progress", log.progress.isel(generation=-1).median("run").to_series())
    facts = {
        "a12": end.a12,
        "p": end.verdict_pvalue,
        "leads from": lead.lead_from,
        "lasts from": lead.lasts_from,
    }
    show("Comma against plus", pd.Series({name: value.item() for name, value in facts.items()}))

    rates = sweep(progress, SELECTIONS | {"tau": TAUS}, **settings)
    medians = rates.progress.isel(generation=-1).median("run")
    # One family for all learning rates: each is a problem that both strategies face.
    verdicts = rates.rename(tau="problem").evo.compare(by="selection", control="plus")
    table = verdicts[["a12", "pvalue_adjusted", "verdict"]].sel(selection="comma")
    table = table.reset_coords(drop=True).to_dataframe().rename_axis("tau")
    show("Median progress by tau, and comma against plus", medians.T.to_pandas().join(table))

    over_time, by_tau = panels("spot-forgetting", 2)
    for name, marker in zip(SELECTIONS["selection"], MARKERS, strict=False):
        low, middle, high = log.progress.sel(selection=name).quantile([0.25, 0.5, 0.75], "run")
        over_time.plot(middle, marker=marker, markevery=0.2, label=name)
        over_time.fill_between(log.generation, low, high, alpha=0.25)
        by_tau.semilogx(TAUS, medians.sel(selection=name), marker=marker, label=name)
    over_time.set(xlabel="generation", ylabel="progress: median and quartiles")
    by_tau.set(xlabel="tau", ylabel="median progress at the end")
    over_time.legend(title="selection")


def recombination(settings: dict) -> None:
    """Ask whether progress rises steeply with the population, at six offspring per parent."""
    sizes = {parents: {"parents": parents, "offspring": 6 * parents} for parents in PARENTS}
    grid = {"recombination": ["none", "discrete", "intermediate"]}
    length = max(settings["generations"] // 4, 1)
    log = sweep(progress, grid, experiments=sizes, **settings | {"generations": length})
    end = log.rename(experiment="parents").isel(generation=-1).transpose("parents", ...)
    rates = {
        "per 100 generations": 100 * end.progress / length,
        "per 1,000 evaluations": 1000 * end.progress / end.evaluations,
    }
    for ax, (unit, rate) in zip(panels("spot-recombination", 2), rates.items(), strict=True):
        table = rate.median("run").to_pandas()
        show(f"Median progress {unit}", table)
        table.plot(
            ax=ax, style=[f"-{m}" for m in MARKERS], ylabel=f"progress {unit}", xticks=PARENTS
        )


def study(runs: int, generations: int, seed: int) -> None:
    """Run both experiments."""
    settings = {"runs": runs, "generations": generations, "seed": seed}
    forgetting(settings)
    recombination(settings)


if __name__ == "__main__":
    run(study, __doc__, runs=30, generations=1000)
