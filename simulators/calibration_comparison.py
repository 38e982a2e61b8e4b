"""Measure the level of the benchmarking tests and the coverage of their intervals.

    python simulators/calibration_comparison.py [--studies 1000] [PART ...]

It prints the tables of "Benchmarking" in docs/calibration.md.
"""

import argparse
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import xarray as xr
from scipy import stats

import evostats

Shape = tuple[int, ...]
Rows = Iterator[list[str]]

SCORES: dict[str, Callable[[np.random.Generator, Shape], Any]] = {
    "normal": lambda rng, shape: rng.normal(0, 0.1, shape),
    "skewed": lambda rng, shape: rng.exponential(0.1, shape),
    "a fifth stuck": lambda rng, shape: (
        rng.normal(0, 0.05, shape) - 0.3 * (rng.random(shape) < 0.2)
    ),
}


def as_log(values: Any, *dims: str) -> Any:
    """Label values, whose first axis is that of the studies."""
    coords = {
        dim: np.arange(size) for dim, size in zip(("study", *dims), values.shape, strict=True)
    }
    return evostats.with_sense(xr.DataArray(values, coords, name="value"), "min")


def percent(marks: Any) -> str:
    """Write the share of studies that are marked."""
    return f"{100 * float(np.mean(marks)):.1f}%"


def suite(rng: np.random.Generator, noise: str, shape: Shape) -> Any:
    """Draw ``(..., problem, run)``, where the problems differ in level and in spread."""
    problems = shape[-2]
    level = np.linspace(0.2, 0.8, problems)[:, None]
    spread = np.resize([1.0, 0.3, 2.0], problems)[:, None]
    return level + spread * SCORES[noise](rng, shape)


def aggregates(rng: np.random.Generator, studies: int) -> Rows:
    """Cover the true aggregate, from the fewest runs that get an interval."""
    yield ["95% interval of", "problems x runs", *SCORES]
    designs = {
        "iqm": [(3, 3), (5, 3), (8, 3), (12, 3), (24, 3), (12, 5), (3, 10), (2, 20), (12, 30)],
        "mean": [(5, 5), (24, 5), (3, 10), (1, 20)],
        "median": [(2, 20), (5, 20), (24, 20)],
        "improvement": [(5, 3), (24, 3), (3, 5), (1, 20), (10, 10)],
    }
    for statistic, sizes in designs.items():
        for problems, runs in sizes:
            cells = [_coverage(rng, studies, statistic, noise, problems, runs) for noise in SCORES]
            yield [f"`{statistic}`", f"{problems} x {runs}", *cells]


def _coverage(
    rng: np.random.Generator, studies: int, statistic: str, noise: str, problems: int, runs: int
) -> str:
    many = suite(rng, noise, (problems, 40_000))
    values = suite(rng, noise, (studies, 1, problems, runs))
    if statistic == "improvement":
        truth = np.mean(many - 0.1 < suite(rng, noise, many.shape))
        values = np.concatenate([suite(rng, noise, values.shape), values - 0.1], axis=1)
    elif statistic == "iqm":
        truth = stats.trim_mean(many, 0.25, axis=None)
    else:
        truth = getattr(np, statistic)(many.mean(axis=1))
    result = as_log(values, "algorithm", "problem", "run").evo.aggregate(
        statistic=statistic, scale="raw", resamples=500, by="algorithm"
    )
    result = result.isel(algorithm=-1)
    return percent((result.low <= truth) & (truth <= result.high))


def successes(rng: np.random.Generator, studies: int) -> Rows:
    """Find a difference among three groups with one rate, and cover that rate."""
    yield ["`success`, true rate", "runs", "any false finding", "coverage"]
    for rate, runs in [(0.5, 10), (0.5, 51), (0.95, 30)]:
        log = as_log(rng.random((studies, 3, runs)), "algorithm", "run")
        result = log.evo.success(rate, by="algorithm")
        covered = (result.low <= rate) & (rate <= result.high)
        yield [str(rate), str(runs), percent(result.significant.any(["a", "b"])), percent(covered)]


def equivalences(rng: np.random.Generator, studies: int) -> Rows:
    """Call two groups equivalent whose A12 lies on the margin, and two that are the same."""
    yield ["`equivalence`, margin", "runs", "false, on the margin", "spread 10 to 1", "power"]
    for margin, runs in [(0.3, 15), (0.2, 30), (0.14, 51), (0.14, 100)]:
        cells = []
        for a12, spread in [(0.5 + margin, 1), (0.5 + margin, 10), (0.5, 1)]:
            shift = stats.norm.ppf(a12) * np.hypot(1, spread)
            values = rng.normal([[0], [shift]], [[1], [spread]], (studies, 2, runs))
            result = as_log(values, "algorithm", "run").evo.equivalence(margin, by="algorithm")
            cells.append(percent(result.equivalent.sel(a=0, b=1)))
        yield [str(margin), str(runs), *cells]


def published(rng: np.random.Generator, studies: int) -> Rows:
    """Mark any cell of a table in which the runs and the published rival have one distribution."""
    yield ["`compare(published=)`, runs", "problems", "normal", "exponential", "lognormal"]
    for own, theirs, problems in [
        (30, 30, 1),
        (30, 30, 24),
        (25, 51, 1),
        (25, 51, 24),
        (10, 51, 24),
    ]:
        cells = []
        for draw in (rng.normal, rng.exponential, rng.lognormal):
            log = as_log(draw(size=(studies, 1, problems, own)), "algorithm", "problem", "run")
            runs = as_log(draw(size=(studies, 1, problems, theirs)), "algorithm", "problem", "run")
            columns = {"value": runs.mean("run"), "std_value": runs.std("run", ddof=1)}
            table = xr.Dataset(columns).drop_attrs().assign(n_runs=theirs)
            # As generations, the studies each get a table of their own.
            log, table = (x.rename(study="generation") for x in (log, table))
            result = log.evo.compare(
                published=table.assign_coords(algorithm=[1]), by="algorithm", generation="each"
            )
            cells.append(percent((result.better + result.worse).sel(algorithm=1) > 0))
        yield [f"{own} against {theirs}", str(problems), *cells]


def controls(rng: np.random.Generator, studies: int) -> Rows:
    """Mark any of several groups that are all alike against a control."""
    yield ["`friedman(control=)`, groups", "4 problems", "10 problems", "30 problems"]
    for groups in (2, 4, 8):
        logs = (
            as_log(rng.random((studies, groups, n)), "algorithm", "problem") for n in (4, 10, 30)
        )
        verdicts = (log.evo.friedman(control=0, by="algorithm").verdict for log in logs)
        yield [str(groups), *(percent(x.isin(["+", "-"]).any("algorithm")) for x in verdicts)]


def runtimes(rng: np.random.Generator, studies: int) -> Rows:
    """Cover the ERT and the ECDF of runs with lognormal times, which stop at 1,000 evaluations."""
    yield ["chance of success", "runs", "ERT", "ECDF at 100", "ECDF at 1,000"]
    for chance, runs in [(0.1, 10), (0.5, 10), (0.9, 10), (1, 10), (0.5, 30), (0.97, 30), (1, 30)]:
        times = rng.lognormal(np.log(100), 0.6, (studies + 20_000, runs)).clip(1, 999)
        times[rng.random(times.shape) >= chance] = np.inf
        ert = np.minimum(times, 1000).sum() / np.isfinite(times).sum()
        log = as_log(np.where(times[:studies] < np.inf, 0.0, 1.0), "run").to_dataset()
        spent = (("study", "run"), np.minimum(times[:studies], 1000))
        log = log.assign_coords(evaluations=spent, max_evaluations=1000)
        found, curve = log.evo.ert(0, interval=True), log.evo.ecdf([0], interval=True)
        cells = [percent((found.ert_low <= ert) & (ert <= found.ert_high))]
        for budget in (100, 1000):
            at, share = curve.sel(budget=budget), np.mean(times <= budget)
            cells.append(percent((at.ecdf_low <= share) & (share <= at.ecdf_high)))
        yield [str(chance), str(runs), *cells]


def pooled(rng: np.random.Generator, studies: int) -> Rows:
    """Cover the mean ECDF of problems whose chances of success run from 0.05 to 0.95."""
    yield ["problems x runs", "pooled ECDF at 100", "at 1,000"]
    for problems, runs in [(3, 10), (24, 10), (24, 30)]:
        chances = np.linspace(0.05, 0.95, problems)[:, None]
        times = rng.lognormal(np.log(100), 0.6, (studies + 2000, problems, runs)).clip(1, 999)
        times[rng.random(times.shape) >= chances] = np.inf
        log = as_log(np.where(times[:studies] < np.inf, 0.0, 1.0), "problem", "run").to_dataset()
        spent = (log.value.dims, np.minimum(times[:studies], 1000))
        curves = log.assign_coords(evaluations=spent, max_evaluations=1000).evo.ecdf(
            [0], interval=True
        )
        cells = []
        for budget in (100, 1000):
            at = curves.sel(budget=budget)
            miss = np.mean(times <= budget) - at.ecdf.mean("problem")
            # As the figure has it, the problems' widths add in squares.
            below, above = (
                ((end - at.ecdf) ** 2).sum("problem") ** 0.5 / problems
                for end in (at.ecdf_low, at.ecdf_high)
            )
            cells.append(percent((-below <= miss) & (miss <= above)))
        yield [f"{problems} x {runs}", *cells]


PARTS = {
    "runtimes": runtimes,
    "pooled": pooled,
    "published": published,
    "control": controls,
    "aggregate": aggregates,
    "success": successes,
    "equivalence": equivalences,
}


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--studies", type=int, default=1000)
    arguments = parser.parse_args()
    for name in arguments.parts:
        header, *rows = PARTS[name](np.random.default_rng(0), arguments.studies)
        for row in (header, ["---"] * len(header), *rows):
            print(f"| {' | '.join(row)} |")
        print(flush=True)


if __name__ == "__main__":
    main()
