"""Error rates and power in the designs that people run, beside the textbook analysis of each.

No group is better in a design without a shift. With its shift, the first group is.
"""

import argparse
import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy import stats

import evostats

# Each of its labels gets a table of its own from `compare`, as trials need.
TRIAL = "target"
BY = {"by": "algorithm"}
Log = xr.DataArray | xr.Dataset


@dataclass(frozen=True)
class Design:
    """Draws trials for a shift. Each analysis gives a trial's claims, 1 for a right one."""

    test: str
    name: str
    draw: Callable[[np.random.Generator, int, float], Log]
    shift: float
    default: Callable[[Log], np.ndarray]
    textbook: Callable[[Log], np.ndarray]
    batch: int = 250

    def rates(self, trials: int, seed: int) -> list[float]:
        """Return both rates of any false claim, and then both shares of true claims made."""
        rng, rates = np.random.default_rng(seed), []
        for shift in (0, self.shift):
            found = []
            for batch in np.array_split(np.arange(trials), math.ceil(trials / self.batch)):
                log = self.draw(rng, len(batch), shift)
                claims = [
                    np.reshape(f(log), (len(batch), -1)) for f in (self.default, self.textbook)
                ]
                found += zip(
                    *((x > 0).mean(axis=1) if shift else x.any(axis=1) for x in claims), strict=True
                )
            rates += [*np.mean(found, axis=0)]
        return rates


def labelled(values: np.ndarray, *dims: str) -> xr.DataArray:
    """Label trials of losses."""
    return xr.DataArray(values, dims=(TRIAL, *dims), name="fitness").evo.with_sense("min")


def with_counts(values: np.ndarray, counts: tuple[int, ...]) -> np.ndarray:
    """Keep so many runs of each group, in (..., group, run)."""
    return np.where(np.arange(values.shape[-1]) < np.array(counts)[:, None], values, np.nan)


def normal(rng, trials, shift, *, counts, spread=1, cells=24, stuck=0) -> xr.DataArray:
    """Draw normal runs. The first group is the wider, and with a shift some of it may be stuck."""
    values = rng.standard_normal((trials, cells, len(counts), max(counts)))
    values[:, :, 0] = spread * values[:, :, 0] - shift * math.sqrt((spread**2 + 1) / 2)
    values[:, :, 0] += 100 * bool(shift) * (rng.random(values[:, :, 0].shape) < stuck)
    return labelled(with_counts(values, counts), "problem", "algorithm", "run")


def mostly_solved(rng, trials, shift, *, counts, failing, cells=24) -> xr.DataArray:
    """Draw runs of which few fail. The shift adds to the chance that all but the first do."""
    shape = (trials, cells, len(counts), max(counts))
    chance = failing + shift * (np.arange(len(counts)) > 0)[:, None]
    values = np.where(rng.random(shape) < chance, 1 + rng.random(shape), 0)
    return labelled(with_counts(values, counts), "problem", "algorithm", "run")


def best_first(rng, trials, shift, **design) -> xr.DataArray:
    """Draw runs of which few fail, and list them in order of their result."""
    return labelled(
        np.sort(mostly_solved(rng, trials, shift, **design)), "problem", "algorithm", "run"
    )


def on_instances(rng, trials, shift, *, instances, repeats=1, effect, cells=24, shared=True):
    """Draw runs on instances whose difficulty has this standard deviation."""
    difficulty = effect * rng.standard_normal((trials, cells, 1 if shared else 2, instances))
    values = np.repeat(difficulty, repeats, axis=3)
    values = values + rng.standard_normal((trials, cells, 2, instances * repeats))
    values[:, :, 0] -= shift
    labels = np.arange(2 * instances).repeat(repeats).reshape(2, -1)
    instance = ("run", labels[0]) if shared else (("algorithm", "run"), labels)
    return labelled(values, "problem", "algorithm", "run").assign_coords(instance=instance)


def in_dimensions(rng, trials, shift, *, groups) -> xr.DataArray:
    """Draw 24 functions in 4 dimensions. What suits an algorithm does so in all dimensions."""
    values = 2 * rng.standard_normal((trials, 24, 1, groups, 1))
    values = values + rng.standard_normal((trials, 24, 4, groups, 1))
    values = values + rng.standard_normal((trials, 24, 4, groups, 5))
    values[:, :, :, 0] -= shift
    log = labelled(values.reshape(trials, 96, groups, 5), "problem", "algorithm", "run")
    return log.assign_coords(function=("problem", np.arange(24).repeat(4)))


def beside_means(rng, trials, shift) -> xr.DataArray:
    """Draw 51 skewed runs on 24 problems, beside the mean of 51 others."""
    values = rng.lognormal(0, 1, (trials, 24, 2, 51))
    values[:, :, 0] *= math.exp(-shift)
    values[:, :, 1, 0] = values[:, :, 1].mean(axis=2)
    return labelled(with_counts(values, (51, 1)), "problem", "algorithm", "run")


def walks(rng, trials, shift, *, counts, spread) -> xr.DataArray:
    """Draw random walks of 40 steps, of which the first group's are the wider."""
    steps = rng.standard_normal((trials, 40, 2, max(counts)))
    steps[:, :, 0] = spread * steps[:, :, 0] - shift * math.sqrt((spread**2 + 1) / 2)
    return labelled(with_counts(steps, counts).cumsum(axis=1), "generation", "algorithm", "run")


def in_batches(rng, trials, shift) -> xr.Dataset:
    """Draw 30 runs of a random search twice: logged every 100 evaluations, and every 10."""
    logs = {}
    for batch, scale in ((100, math.exp(-shift)), (10, 1)):
        best = scale * rng.beta(1, batch, (trials, 30, 1000 // batch))
        clock = ("generation", batch * np.arange(1, best.shape[2] + 1))
        log = labelled(best, "run", "generation").assign_coords(evaluations=clock)
        logs[len(logs)] = log.rename({TRIAL: "trial"})
    return evostats.combine(logs)


def drifting(rng, trials, shift, *, runs) -> xr.Dataset:
    """Run a genetic algorithm without selection. The shift is a gain in each generation."""
    log = evostats.simulators.sga(
        fitness=lambda bits: bits.sum(axis=1),
        selection="tournament",
        tournament_size=1,
        bits=30,
        mutation=0.01,
        runs=trials * runs,
        seed=int(rng.integers(2**62)),
    )
    gains = log.fitness.values + shift * np.arange(log.sizes["generation"])[:, None]
    return labelled(
        -gains.reshape(trials, runs, *gains.shape[1:]), "run", "generation", "individual"
    )


def marks(log: Log, **options) -> np.ndarray:
    """Return the marks of `compare` for all but the first group, 1 where it is worse."""
    verdict = log.evo.compare(**BY, **options).verdict.transpose(TRIAL, ...)
    verdict = verdict.isel(algorithm=slice(1, None)).values
    return (verdict == "-").astype(int) - (verdict == "+")


def scipy_marks(log: Log) -> np.ndarray:
    """Mark the cells by the normal approximation, with Holm's correction."""
    tested = log.evo.mannwhitney(**BY, method="asymptotic").sel(a=0, b=1).transpose(TRIAL, ...)
    pvalues = tested.pvalue.values
    step = stats.rankdata(pvalues, axis=1, method="ordinal") - 1
    fails = np.where(pvalues * (pvalues.shape[1] - step) > 0.05, step, np.inf).min(axis=1)
    return (step < fails[:, None]) * np.sign(tested.a12.values - 0.5)


def any_pair(test: str, log: Log, **options) -> np.ndarray:
    """Tell for each trial whether a pairwise test finds anything."""
    found = getattr(log.evo, test)(**BY | options).significant
    return found.any([dim for dim in found.dims if dim not in (TRIAL, "trial")]).values


def rejects(test: str, log: Log, **options) -> np.ndarray:
    """Tell for each trial whether a test of all groups rejects."""
    return getattr(log.evo, test)(**BY | options).pvalue.transpose(TRIAL, ...).values <= 0.05


def by_chi_squared(test: str, log: Log) -> np.ndarray:
    """Judge the statistic of a test of all groups by chi-squared."""
    result = getattr(log.evo, test)(**BY)
    return stats.chi2.sf(result.statistic, result.df) <= 0.05


def dunn_by_normal(log: Log) -> np.ndarray:
    """Judge Dunn's pairs by the normal curve."""
    z = abs(log.evo.dunn(**BY).statistic).max(["a", "b"])
    return 2 * stats.norm.sf(z) * math.comb(log.sizes["algorithm"], 2) <= 0.05


def first_runs(log: xr.DataArray) -> np.ndarray:
    """Cut the groups to equal counts by taking their first runs."""
    return any_pair("wilcoxon", log.dropna("run"))


def unless_refused(log: xr.DataArray) -> np.ndarray:
    """Run `wilcoxon` trial by trial, with a refusal for no finding."""
    found = []
    for trial in log:
        try:
            found.append(any_pair("wilcoxon", trial))
        except evostats.UnsafeVerdictError:
            found.append(False)
    return np.array(found)


def max_t(log: Log, **options) -> np.ndarray:
    """Judge the largest rank statistic along the curves by 999 permutations, and nothing else."""
    time = "budget" if "budget" in options else "generation"
    curves = log.evo.fixed_budget(options["budget"]) if "budget" in options else log
    values = curves.transpose(..., time, "algorithm", "run").values
    ran = ~np.isnan(values).all(axis=(0, 1))
    scores = stats.zscore(stats.rankdata(values[:, :, ran], axis=2), axis=2)
    sides = np.tile(np.arange(ran.sum()) < ran[0].sum(), (1000, 1))
    sides[1:] = np.random.default_rng(0).permuted(sides[1:], axis=1)
    largest = abs(scores @ sides.T).max(axis=1)
    return (largest >= largest[:, :1] - 1e-9).mean(axis=1) <= 0.05


def of_generations(test: str, log: Log, **options) -> np.ndarray:
    """Tell for each trial whether the generations are found to differ."""
    check = any_pair if test == "dunn" else rejects
    return check(test, log, by="generation", **options)


def plain_friedman(log: xr.DataArray) -> np.ndarray:
    """Run SciPy's Friedman test on the runs' means."""
    means = log.mean("individual").transpose("generation", ...).values
    return stats.friedmanchisquare(*means, axis=1).pvalue <= 0.05


def first_run(test: str, log: xr.DataArray) -> np.ndarray:
    """Test the individuals of one run."""
    return of_generations(test, log.isel(run=0), unit="individual")


def over_metrics(log: xr.DataArray, *, alpha: float) -> np.ndarray:
    """Give each metric the test of a report, at this level."""
    result = log.evo.mannwhitney(**BY, alpha=alpha).sel(a=0, b=1).transpose(TRIAL, ...)
    return ((result.verdict_pvalue <= alpha) * np.sign(result.a12 - 0.5)).values


def tables() -> Iterator[Design]:
    """List the designs of results tables."""
    fix = functools.partial
    textbook = fix(marks, method="mannwhitney")
    for cells, counts, spread, shift in [
        *((24, (n, n), 1, shift) for n, shift in ((30, 0.8), (15, 1.2), (10, 1.6))),
        (24, (30, 30), 20, 1),
        (24, (15, 15), 10, 1.5),
        (24, (10, 10), 20, 2),
        (24, (10, 50), 4, 1.5),
        (120, (30, 30), 1, 0.9),
        (120, (30, 30), 20, 1),
        (72, (10, 10), 20, 2),
        (120, (10, 10), 20, 2),
        (120, (10, 50), 4, 1.5),
        *((cells, (5, 5), spread, 2.5) for cells in (1, 6, 24) for spread in (1, 20)),
    ]:
        name = f"{cells} cells; {counts[0]} v {counts[1]} runs; spread {spread} to 1"
        draw = fix(normal, counts=counts, spread=spread, cells=cells)
        yield Design("`compare`", name, draw, shift, marks, textbook)
    draw = fix(normal, counts=(15, 15), cells=72, stuck=0.1)
    name = "72 cells; 15 v 15 runs; a tenth of the winner's are stuck"
    yield Design("`compare`", name, draw, 5, marks, textbook)
    for counts in ((10, 51), (30, 30)):
        name = f"24 cells; {counts[0]} v {counts[1]} runs; 95% solved"
        draw = fix(mostly_solved, counts=counts, failing=0.05)
        yield Design("`compare`", name, draw, 0.5, marks, scipy_marks)
    draw = fix(normal, counts=(30, 30), cells=6)
    default, each = fix(over_metrics, alpha=0.05 / 6), fix(over_metrics, alpha=0.05)
    yield Design("the report's test", "6 metrics; 30 v 30 runs", draw, 0.8, default, each)


def instances() -> Iterator[Design]:
    """List the designs with instances. The textbook test is the better of paired and unpaired."""
    fix = functools.partial
    for cells, count, repeats, effect, shift in [
        *((1, 15, 1, effect, 1) for effect in (0, 1, 3)),
        *((24, 15, 1, effect, 1.6) for effect in (0, 1, 3)),
        *((24, 5, 3, effect, 1.6) for effect in (0, 3)),
        *((120, 10, 1, effect, 3) for effect in (0, 3)),
    ]:
        draw = fix(on_instances, instances=count, repeats=repeats, effect=effect, cells=cells)
        name = f"{cells} cells; {count} instances x {repeats}; their spread {effect}"
        name += "; against paired" if effect else "; against unpaired"
        yield Design("`compare`", name, draw, shift, marks, fix(marks, paired=bool(effect)))
    draw = fix(on_instances, instances=5, repeats=3, effect=1, cells=1, shared=False)
    name = "1 cells; each group on its own 5 instances x 3; against unpaired"
    yield Design("`compare`", name, draw, 2, marks, fix(marks, paired=False))


def few_or_alike() -> Iterator[Design]:
    """List the designs with few runs or problems, or with problems that are alike."""
    fix = functools.partial
    for counts, draw, shift, name in [
        ((3, 3), normal, 3, ""),
        ((5, 5, 5), normal, 2, ""),
        ((3, 30, 30, 30), fix(mostly_solved, failing=0.03), 0.9, "; 97% solved"),
    ]:
        name = f"{', '.join(map(str, counts))} runs{name}"
        draw = fix(draw, counts=counts, cells=1)
        default, textbook = fix(rejects, "kruskal"), fix(by_chi_squared, "kruskal")
        yield Design("`kruskal`", name, draw, shift, default, textbook)
        yield Design("`dunn`", name, draw, shift, fix(any_pair, "dunn"), dunn_by_normal)
    for groups, problems, shift in ((2, 4, 2), (2, 16, 1), (3, 4, 2), (4, 8, 1.5)):
        draw = fix(normal, counts=(1,) * groups, cells=problems)
        default, textbook = fix(rejects, "friedman"), fix(by_chi_squared, "friedman")
        name = f"{groups} algorithms, {problems} problems"
        yield Design("`friedman`", name, draw, shift, default, textbook)
    for test, check, groups in (("wilcoxon", any_pair, 2), ("friedman", rejects, 4)):
        name = f"{groups} algorithms; 24 functions in 4 dimensions"
        default, textbook = fix(check, test), fix(check, test, over="problem")
        yield Design(f"`{test}`", name, fix(in_dimensions, groups=groups), 1.5, default, textbook)
    draw = fix(best_first, counts=(10, 51), failing=0.2)
    name = "24 problems; 10 v 51 runs, listed best first; 80% solved"
    yield Design("`wilcoxon`", name, draw, 0.1, fix(any_pair, "wilcoxon"), first_runs)
    name, as_runs = "24 problems; 51 runs v a published mean", fix(any_pair, per_problem="ranks")
    yield Design("`wilcoxon`", name, beside_means, 0.1, unless_refused, fix(as_runs, "wilcoxon"))


def over_time() -> Iterator[Design]:
    """List the designs along the runs."""
    fix = functools.partial
    anytime = fix(any_pair, "anytime", permutations=999)
    for counts, spread in (((30, 30), 1), ((30, 30), 20), ((10, 40), 4), ((6, 6), 20)):
        name = f"{counts[0]} v {counts[1]} walks; spread {spread} to 1"
        draw = fix(walks, counts=counts, spread=spread)
        shift = 0.5 / math.sqrt(counts[0])
        yield Design("`anytime`", name, draw, shift, fix(anytime, score="best"), max_t)
    name, budgets = "a random search logged by 100 and by 10", np.arange(100, 1001, 10)
    yield Design("`anytime`", name, in_batches, 0.7, anytime, fix(max_t, budget=budgets), 100)
    for runs in (5, 10, 30):
        name, draw = f"21 generations of {runs} runs", fix(drifting, runs=runs)
        shift = 0.5 / math.sqrt(runs)
        for test in ("kruskal", "dunn"):
            default, textbook = fix(of_generations, test), fix(first_run, test)
            yield Design(f"`{test}`", name, draw, shift, default, textbook, 100)
        default = fix(of_generations, "friedman", over="run")
        yield Design("`friedman`", name, draw, shift, default, plain_friedman, 100)


PARTS = {"tables": tables, "instances": instances, "few": few_or_alike, "time": over_time}


def main(parts: list[str], trials: int, seed: int) -> None:
    """Print a table for each part."""
    for part in parts or PARTS:
        print("\n| test | design | false | textbook | power | textbook |")
        print("| --- | --- | ---: | ---: | ---: | ---: |")
        for design in PARTS[part]():
            rates = " | ".join(f"{rate:.1%}" for rate in design.rates(trials, seed))
            name = design.name.replace("1 cells", "1 cell")
            print(f"| {design.test} | {name} | {rates} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; default: all")
    parser.add_argument("--trials", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=1)
    main(**vars(parser.parse_args()))
