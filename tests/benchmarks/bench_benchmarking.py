"""The calls for benchmark studies, beside SciPy, iohinspector and vectorised NumPy."""

import importlib
import itertools
from unittest import mock

import iohinspector
import numpy as np
import polars
from scipy import stats

from evostats.samples import moments
from tests.benchmarks.harness import Case, close
from tests.logs import suite

rng = np.random.default_rng(0)
DIMS = ("algorithm", "problem", "run", "generation", "individual")


def study(*shape):
    """Return a log of falling errors in which each run has its own clock, and both as arrays."""
    errors = 10 ** (3 - rng.exponential(11 / shape[3], shape[:4]).cumsum(axis=3))
    errors = errors.reshape(shape[:4] + (1,) * (len(shape) - 4)) * rng.lognormal(size=shape)
    clock = np.broadcast_to(1 + 10.0 * np.arange(shape[3]), shape[:4]).copy()
    log = suite(errors, dims=DIMS).to_dataset()
    log = log.assign_coords(evaluations=(DIMS[:4], clock), optimum=0.0, finished=True)
    return log.assign_coords(dimension=("problem", np.full(shape[1], 10))), errors, clock


def words(shape):
    names = ("algorithms", "problems", "runs", "generations", "individuals")
    return " x ".join(f"{n:,} {name}" for n, name in zip(shape, names, strict=False))


def same(name):
    return lambda ours, peer: close(ours[name], peer)


def log_scores(errors):
    return (2 - np.log10(errors.clip(1e-8, 1e2))) / 10


def hitting_times(errors, clock, target):
    reached = errors <= target
    first = np.take_along_axis(clock, reached.argmax(axis=-1)[..., None], -1)[..., 0]
    return np.where(reached.any(axis=-1), first, np.inf)


def rates(shape, goal):
    """Fisher's test of each pair, and Clopper and Pearson's intervals."""
    log, errors, _ = study(*shape)
    constrained = log.assign(violation=(DIMS[:4], np.maximum(errors - 1e-8, 0)))
    runs, pairs = shape[2], list(itertools.combinations(range(shape[0]), 2))
    some = min(shape[1], 2)

    def peer():
        hits = (errors[:, :some].min(axis=-1) <= 1e-8).sum(axis=-1).T
        stats.beta.ppf(0.025, hits, runs - hits + 1), stats.beta.isf(0.025, hits + 1, runs - hits)
        tables = np.stack([hits, runs - hits], axis=-1)
        return [[stats.fisher_exact(own[[*pair]]).pvalue for pair in pairs] for own in tables]

    def agree(ours, peer):
        close(ours.pvalue.values[:some, *np.transpose(pairs)], peer)

    for name, call in (("success", log.evo.success), ("feasibility", constrained.evo.feasibility)):
        yield Case(name, words(shape), "SciPy loop", call, peer, agree, goal, shape[1] / some)


def equivalence(shape, goal):
    values = rng.normal(size=shape)
    evo, pairs = suite(values).evo, list(itertools.combinations(values, 2))

    def peer():
        """A12, and its variance from the runs' placements."""
        found = []
        for x, y in pairs:
            joint = stats.rankdata(np.concatenate([x, y], axis=-1), axis=-1)
            placed = joint - np.concatenate([stats.rankdata(z, axis=-1) for z in (x, y)], axis=-1)
            placed = placed.reshape(-1, 2, shape[2]) / shape[2]
            found.append((placed[:, 1].mean(axis=-1), placed.var(axis=-1, ddof=1).sum(axis=-1)))
        return found

    return Case(
        "equivalence",
        words(shape),
        "SciPy's ranks with axis",
        lambda: evo.equivalence(0.2),
        peer,
        lambda ours, peer: close(ours.a12[:, 0, 1], peer[0][0]),
        goal,
    )


def aggregate(shape, goal):
    values = rng.random(shape)
    evo, (_, problems, runs) = suite(values, "max").evo, shape

    def peer():
        drawn = np.random.default_rng(0).integers(0, runs, (10_000, problems, runs))
        scores = values[0].take(drawn + runs * np.arange(problems)[:, None]).reshape(10_000, -1)
        scores.sort(axis=1)
        quarter = scores.shape[1] // 4
        return np.quantile(scores[:, quarter:-quarter].mean(axis=1), [0.025, 0.975])

    def agree(ours, peer):
        close(ours.estimate[0], stats.trim_mean(values[0], 0.25, axis=None))
        # The plain percentile interval is narrower, by more where there are few runs.
        slack = np.ptp(peer) * (0.05 + 1 / runs)
        np.testing.assert_allclose([ours.low[0], ours.high[0]], peer, atol=slack)

    ours = lambda: evo.aggregate(scale="raw")  # noqa: E731
    return Case("aggregate", words(shape), "NumPy", ours, peer, agree, goal, shape[0])


def areas(shape, goals):
    log, errors, clock = study(*shape)
    budget = clock.max() + 10

    def vectorised():
        scores = log_scores(np.minimum.accumulate(errors, axis=-1))
        return ((scores * np.diff(clock, append=budget)).sum(axis=-1) + scores[..., 0]) / budget

    runs = np.repeat(np.arange(np.prod(shape[1:3])), shape[3])
    columns = {"evaluations": clock[0].astype(int).ravel(), "raw_y": errors[0].ravel()}
    frame = polars.DataFrame({"data_id": runs, "run": runs, **columns})

    def inspected():
        best = frame.with_columns(polars.col("raw_y").cum_min().over("run"))
        scored = iohinspector.metrics.transform_fval(best, 1e-8, 1e2)
        return iohinspector.metrics.get_aocc(scored, int(budget), free_vars=["run"])

    def agree(ours, peer):
        close(ours[0].values.ravel(), peer.sort_values("run")["AOCC"])

    ours = lambda: log.evo.aocc(budget=budget)  # noqa: E731
    yield Case("aocc", words(shape), "iohinspector", ours, inspected, agree, goals[0], shape[0])
    yield Case("aocc", words(shape), "NumPy", ours, vectorised, close, goals[1])


def scores_of_suites(shape, goal):
    log, logged, clock = study(*shape)
    evo = log.evo

    def of_bests(peer):
        return lambda: peer(logged.min(axis=4) if logged.ndim > 4 else logged)

    def shares(costs, levels):
        ordered = np.sort(costs.reshape(len(costs), -1))
        return np.array([np.searchsorted(own, levels, "right") / len(own) for own in ordered])

    def performance(errors):
        times = hitting_times(errors, clock, 1e-3)
        ert = np.minimum(times, clock[..., -1]).sum(axis=-1) / np.isfinite(times).sum(axis=-1)
        return ert / ert.min(axis=0)

    def data(errors):
        target = 1e-3 * errors[..., :1].max(axis=(0, 2), keepdims=True)
        return hitting_times(errors, clock, target) / 11

    def profile(costs):
        def peer():
            found = of_bests(costs)()
            return found, shares(found, np.unique(found))

        def agree(ours, peer):
            close(ours.share, shares(peer[0], ours.ratio.values * (1 + 1e-12)))

        return peer, agree

    def cec_2022(errors):
        times = hitting_times(errors, clock, 1e-8)
        keys = np.where(np.isfinite(times), -1 / times, errors.min(axis=-1)).swapaxes(0, 1)
        ranks = stats.rankdata(-keys.reshape(shape[1], -1), axis=1).reshape(keys.shape)
        return (ranks.sum(axis=2) - shape[2] * (shape[2] + 1) / 2).sum(axis=0)

    def robustness(errors):
        """Friedman's ranks and Wilcoxon's tests of the pairs, for each variation."""
        best = np.minimum.accumulate(errors, axis=-1)
        earlier = [best[..., int(share * shape[3])] for share in (0.1, 0.25, 0.5)]
        a, b = np.triu_indices(shape[0], 1)
        variations = [centre(best[..., -1], axis=-1) for centre in (np.median, np.mean)]
        for runs in (*earlier, errors[..., -1], best[..., -1]):
            ranks = stats.rankdata(runs.swapaxes(0, 1).reshape(shape[1], -1), axis=1)
            variations.append(ranks.reshape(shape[1], shape[0], -1).mean(axis=-1).T)
        stated = variations[-1]
        variations += [np.delete(stated, i, axis=1) for i in range(shape[1])]
        for losses in variations:
            stats.rankdata(losses, axis=0).mean(axis=1)
            stats.wilcoxon(losses[a], losses[b], axis=1, method="asymptotic")
        return stats.rankdata(stated, axis=0).mean(axis=1)

    rows = {
        "profile": (lambda: evo.profile(target=1e-3), *profile(performance)),
        "profile of data": (lambda: evo.profile(kind="data"), *profile(data)),
        "cec_score": (lambda: evo.cec_score(2022), of_bests(cec_2022), same("score")),
        "robustness": (
            evo.robustness,
            of_bests(robustness),
            lambda ours, peer: close(ours.mean_rank[0], peer),
        ),
    }
    for name, row in rows.items():
        yield Case(name, words(shape), "NumPy and SciPy", *row, goal)


def checks(shape, name, discrete=False):
    """A call beside itself with its checks of meaning and cost taken out."""
    log, errors, _ = study(*shape)
    if discrete:
        log["fitness"] = log.fitness.copy(data=np.floor(np.log10(errors) + 6).clip(0))
    call = getattr(log.evo, name)
    resolving = importlib.import_module("evostats.samples.resolve")
    names = (
        *("require_consistent", "with_lost_runs", "with_copies", "_at_equal_cost"),
        *("with_doubts_of_skipping", "with_doubts_of_lag", "at_stored_digits"),
    )

    def unchecked():
        with (
            mock.patch.multiple(resolving, **dict.fromkeys(names, lambda samples, *_: samples)),
            mock.patch.object(moments, "require_cumulative"),
        ):
            return call()

    def agree(ours, peer):
        close(ours.pvalue, peer.pvalue)

    size = words(shape) + (", few distinct values" if discrete else "")
    return Case(name, size, "itself, without checks", call, unchecked, agree, 1 / 1.1)


def cases():
    large, small = (8, 48, 30, 1000), (3, 6, 10, 50)
    yield from rates(large, 2)
    yield from rates(small, 1)
    yield from (equivalence((8, 2000, 51), 2), equivalence((3, 1, 30), None))
    yield from (aggregate((8, 24, 30), 3), aggregate(small[:3], None))
    yield from areas(large, (50, 2))
    yield from areas(small, (1, None))
    yield from scores_of_suites(large, 2)
    yield from scores_of_suites((6, 20, 25, 200, 50), 2)
    yield from scores_of_suites(small, None)
    yield checks(large, "compare")
    yield checks(large, "kruskal", discrete=True)
    yield checks((5, 10, 30, 200, 100), "kruskal")
    yield checks((8, 2000, 30, 20), "mannwhitney")
