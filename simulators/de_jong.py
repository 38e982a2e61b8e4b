"""De Jong (1975), chapter 3: how drift robs plan R1 of alleles, and whether mutation mends it."""

import numpy as np
import pandas as pd
import xarray as xr
from paper_study import panels, run, show

from evostats import theory
from evostats.simulators import neutral_drift, reproductive_plan, sweep

HIS_SLOPES = {0.7: 1 / 5, 0.8: 2 / 5, 0.9: 4 / 5, 1.0: 8 / 5}
POPULATIONS = [10, 25, 50, 75, 100]
MUTATIONS = [0, 0.001, 0.005, 0.01, 0.02, 0.05]


def history(**settings) -> xr.Dataset:
    """Run R1, and keep the columns of Table 3.1."""
    log = reproductive_plan(**settings)
    trials = log.fitness.where(log.trial)  # a copy of a parent is no trial
    columns = {
        "online": trials.evo.online(),
        "offline": trials.evo.offline(),
        "fitness": log.evo.best_so_far(),
        "new_trials": log.trial.sum("individual"),
    }
    return log.evo.alleles().reset_coords(drop=True).assign(columns)


def at_trials(log: xr.Dataset, trials: list[int]) -> xr.Dataset:
    """Read each run at the first generation with so many trials; NaN if it never got there."""
    reached = log.evaluations >= xr.DataArray(trials, {"trials": trials})
    rows = log.isel(generation=reached.argmax("generation")).reset_coords("generation")
    return rows.where(reached.any("generation")).reset_coords(drop=True)


def premature_convergence(runs: int, generations: int, seed: int) -> None:
    """Table 3.1, for one run and for many."""
    log = sweep(
        history,
        {"baseline": ["domain", "population"]},
        runs=runs,
        generations=generations,
        seed=seed,
    )
    rows = at_trials(log, [50, 500, 1000, 2000, 3000, 4000, 6000, 8000, 10_000])
    show("Table 3.1: one run of R1", rows.isel(baseline=0, run=0, drop=True).to_dataframe())
    means = rows.mean("run").assign(runs=rows.lost.count("run"))
    show("Table 3.1: means over runs", means.to_dataframe(["baseline", "trials"]))
    late = log.new_trials.sel(generation=slice(60, None)).mean(["run", "generation"])
    show("New trials per generation from generation 60 on", late.to_series())


def dominance(runs: int, seed: int) -> None:
    """Figures 3.1 and 3.2, simulated and exact."""
    rows = []
    for population in POPULATIONS:
        # One gene per run, since the genes of a run share their ancestry.
        settings = {"genes": 1, "generations": 15 * population, "runs": 20 * runs}
        log = neutral_drift(population=population, seed=seed + population, **settings)
        for level in HIS_SLOPES:
            times = log.evo.dominance_time(level).values.ravel()
            error = times.std(ddof=1) / np.sqrt(len(times))
            exact = theory.dominance_time(population, level)
            rows.append((level, population, times.mean(), error, exact))
    columns = ["level", "population", "simulated", "error", "exact"]
    table = pd.DataFrame(rows, columns=columns).set_index(columns[:2]).sort_index()
    show("Generations to dominance", table.assign(z=(table.simulated - table.exact) / table.error))

    by_size, by_level = panels("de-jong-dominance", 2, sharey=True)
    slopes = {}
    for (level, his), marker in zip(HIS_SLOPES.items(), "os^D", strict=True):
        part = table.loc[level]
        slopes[level] = {"exact": np.polyfit(POPULATIONS, part.exact, 1)[0], "De Jong": his}
        (line,) = by_size.plot(POPULATIONS, part.exact)
        style = {"color": line.get_color(), "label": f"{level:.0%}"}
        by_size.errorbar(POPULATIONS, part.simulated, part.error, fmt=marker, **style)
        by_size.plot(POPULATIONS, his * part.index, ":", color=line.get_color())
    for population, marker in zip(POPULATIONS, "os^Dv", strict=True):
        by_level.plot(table.exact.xs(population, level=1), marker=marker, label=population)
    by_size.set(xlabel="population", ylabel="generations to dominance")
    by_size.set_title("exact (lines), simulated, his slopes (dotted)")
    by_size.legend(title="share")
    by_level.set(xlabel="share of the dominant allele", title="exact", xticks=[*HIS_SLOPES])
    by_level.legend(title="population")
    show("Slopes in the population size", pd.DataFrame(slopes).T)


def remedy(runs: int, generations: int, seed: int) -> None:
    """Raise the mutation rate, without selection and in R1."""
    grid = {"mutation": MUTATIONS}
    lost = sweep(neutral_drift, grid, runs=runs, generations=200, seed=seed).evo.alleles().lost
    log = sweep(history, {"mutation": MUTATIONS[1:]}, runs=runs, generations=generations, seed=seed)
    budget = int(min(6000, log.evaluations.max("generation").min()))
    rows = at_trials(log, [budget]).squeeze("trials", drop=True)
    table = rows[["lost", "converged", "online", "offline", "fitness"]].median("run").to_dataframe()
    against_his = log.evo.mannwhitney(budget=budget, control=0.001).sel(b=0.001)
    table["a12"], table["p"] = against_his.a12.to_series(), against_his.verdict_pvalue.to_series()
    show(
        "Genes lost to drift alone by generation 200",
        lost.isel(generation=-1).mean("run").to_series(),
    )
    show(f"R1 at {budget} trials: medians, and the best so far against mutation 0.001", table)

    left, right = panels("de-jong-mutation", 2, sharey=True)
    for ax, curves, title in ((left, lost, "drift alone"), (right, log.lost, "plan R1")):
        for rate in curves.mutation.values:
            curve = curves.sel(mutation=rate, generation=slice(200)).mean("run")
            i = MUTATIONS.index(rate)
            ax.plot(curve, f"C{i}-" + "os^Dvx"[i], markevery=40, label=f"{rate:g}")
        ax.set(title=title, xlabel="generation")
    left.set_ylabel("genes with an allele lost, of 30")
    left.legend(title="mutation")


def study(runs: int, generations: int, seed: int) -> None:
    """Run the three experiments."""
    premature_convergence(runs, generations, seed)
    dominance(runs, seed)
    remedy(runs, generations, seed)


if __name__ == "__main__":
    run(study, __doc__, runs=50, generations=1000)
