"""The measures, beside vectorised NumPy and SciPy on bare arrays."""

import numpy as np
import pandas as pd
from scipy import special, stats

import evostats
from evostats.kernels.threads import thread_map
from tests.benchmarks.harness import Case, close

rng = np.random.default_rng(0)


def case(call, size, ours, peer, goal=2, pick=None, baseline="NumPy", rtol=1e-9):
    def agree(found, expected):
        close(found[pick] if pick else found, expected, rtol)

    return Case(call, size, baseline, ours, peer, agree, goal)


def relaid(log, *order):
    """Store the arrays with their axes in another order."""
    moved = log.transpose(*order, missing_dims="ignore")
    return moved.map(lambda x: x.copy(data=np.ascontiguousarray(x)), keep_attrs=True)


def summaries():
    def peer(values, omit=False):
        policy = {"axis": -1, "bias": False, "nan_policy": "omit" if omit else "propagate"}
        quantile, mean, var = (
            (np.nanquantile, np.nanmean, np.nanvar) if omit else (np.quantile, np.mean, np.var)
        )
        quantile(values, [0, 0.25, 0.5, 0.75, 1], axis=-1, method="averaged_inverted_cdf")
        mean(values, axis=-1), stats.skew(values, **policy), stats.kurtosis(values, **policy)
        return var(values, axis=-1, ddof=1)

    values = rng.lognormal(size=(51, 2000, 200))
    ragged = np.where(np.arange(200) < rng.integers(20, 201, (5, 2000, 1)), values[:5], np.nan)
    inputs = {
        "51 x 2000 x 200": (values, 40),
        "the same, float32": (values.astype("f4"), 2),
        "5 x 2000 x 200, ragged": (ragged, 2),
        "3 x 20 x 100,000": (rng.lognormal(size=(3, 20, 100_000)), 2),
        "2000 x 500 x 6": (rng.lognormal(size=(2000, 500, 6)), 2),
    }
    for size, (x, goal) in inputs.items():
        log = evostats.from_arrays(x, sense="min")
        baseline = lambda x=x: peer(x, x is ragged)  # noqa: E731
        yield case(
            "summary", size, log.evo.summary, baseline, goal, "variance", "NumPy and SciPy", 1e-4
        )


def bits():
    g = rng.integers(0, 2, (30, 500, 100, 100), np.uint8)
    f, t, size = rng.random(g.shape[:3]), g[0, 0, 0], "30 x 500 x 100 x 100 bits"
    evo = evostats.from_arrays(f, g, sense="max").evo

    def share():
        ones = g.sum(axis=2, dtype=np.int16)
        return np.maximum(ones, 100 - ones) / 100

    def unique():
        packed = np.packbits(g, axis=-1).view("V13")[..., 0]
        packed.sort(axis=-1)
        return 1 + (packed[..., 1:] != packed[..., :-1]).sum(axis=-1)

    def dominance():
        reached = share() >= 0.6
        return np.where(reached.any(axis=1), reached.argmax(axis=1), np.inf)

    def entropy():
        p = share()
        return (special.entr(p) + special.entr(1 - p)).mean(axis=-1) / np.log(2)

    def hamming():
        p = share()
        return (2 * p * (1 - p)).sum(axis=-1) * 100 / 99

    yield case("drift", size, lambda: evo.drift(t), lambda: (g != t).sum(-1).mean(-1), 12)
    yield case("distance", size, lambda: evo.distance(t), lambda: (g != t).sum(-1))
    yield case(
        "hamming_ball",
        size,
        lambda: evo.hamming_ball(45, t),
        lambda: ((g != t).sum(-1) <= 45).sum(-1),
    )
    yield case(
        "alleles", size, lambda: evo.alleles(0.6), lambda: (share() > 0.6).sum(-1), pick="converged"
    )
    yield case("dominance_time", size, lambda: evo.dominance_time(0.6), dominance)
    yield case("diversity hamming", size, lambda: evo.diversity("hamming"), hamming)
    yield case("diversity entropy", size, lambda: evo.diversity("entropy"), entropy)
    yield case("diversity unique", size, lambda: evo.diversity("unique"), unique)
    yield case("consensus", size, evo.consensus, lambda: g.mean(axis=2))
    yield case(
        "champion",
        size,
        evo.champion,
        lambda: np.take_along_axis(g, f.argmax(2)[..., None, None], 2)[:, :, 0],
    )
    moved = relaid(evo._log, "gene", "individual", "generation", "run")
    m = moved.genome.values
    yield case(
        "drift",
        "the same, genes first",
        lambda: moved.evo.drift(t),
        lambda: (m != t[:, None, None, None]).sum(0).mean(0),
    )
    short = np.ascontiguousarray(g[..., :8])

    def census():
        codes = pd.factorize(short.view("V8").ravel().view(np.int64))[0].reshape(-1, 100)
        cells = codes + np.arange(len(codes))[:, None] * 256
        return np.bincount(cells.ravel(), minlength=len(codes) * 256).reshape(30, 500, -1)

    def agree(ours, peer):
        close(np.sort(ours), np.sort(peer))

    few = evostats.from_arrays(f, short, sense="max")
    yield Case(
        "census",
        "30 x 500 x 100 x 8 bits",
        "pandas.factorize, bincount",
        few.evo.census,
        census,
        agree,
    )


def reals():
    for shape, dtype, goal in [
        ((51, 200, 50, 30), float, 8),
        ((51, 200, 50, 30), "f4", 2),
        ((3, 5000, 20, 100), float, 2),
        ((3000, 20, 50, 3), float, 2),
    ]:
        g = rng.normal(size=shape).astype(dtype)
        evo = evostats.from_arrays(np.zeros(shape[:3]), g, sense="min").evo
        size = " x ".join(f"{n:,}" for n in shape) + ", float32" * (dtype == "f4")
        yield case(
            "diversity",
            size,
            evo.diversity,
            lambda g=g: g.var(axis=2, ddof=1).sum(-1),
            goal,
            baseline="NumPy var",
            rtol=1e-4,
        )
    yield case(
        "drift", size, lambda: evo.drift(0), lambda: np.sqrt(np.einsum("...i,...i", g, g)).mean(-1)
    )


def courses():
    f = rng.lognormal(size=(51, 2000, 200))
    evo, size = evostats.from_arrays(f, sense="min").evo, "51 x 2000 x 200"
    steps = np.arange(1, 2001)

    def so_far():
        return np.minimum.accumulate(f.min(axis=-1), axis=-1)

    def progress():
        best = f.min(axis=-1)
        return np.log10(best[:, :1] / best) / 2

    peers = {
        "best": lambda: f.min(axis=-1),
        "best_so_far": so_far,
        "online": lambda: f.mean(axis=-1).cumsum(axis=-1) / steps,
        "offline": lambda: so_far().cumsum(axis=-1) / steps,
        "progress": progress,
    }
    for name, peer in peers.items():
        yield case(name, size, getattr(evo, name), peer)
        # Where memory sets the pace, no call can be twice as fast as NumPy: either goal will do.
        yield Case(
            name,
            size,
            "reading the input once on all cores",
            getattr(evo, name),
            lambda: thread_map(np.max, f),
            lambda _, read: close(max(read), f.max()),
            1 / 1.2,
        )


def exploration(shape, goal):
    g = rng.normal(size=shape)
    evo = evostats.from_arrays(np.zeros(shape[:3]), g, sense="min").evo

    def peer():
        spread = np.abs(g - np.median(g, axis=2, keepdims=True)).mean(axis=(2, 3))
        return 100 * spread / spread.max(axis=1, keepdims=True)

    return case("exploration", " x ".join(map(str, shape)), evo.exploration, peer, goal)


def clocks():
    f = np.exp(
        5 - rng.exponential(0.02, (5000, 1000)).cumsum(axis=1) + rng.normal(size=(5000, 1000))
    )
    clock = rng.integers(1, 100, f.shape).cumsum(axis=1).astype(float)
    evo = evostats.from_arrays(f, sense="min", evaluations=clock).assign_coords(optimum=0.0).evo
    size, targets, budgets = (
        "5,000 runs x 1,000 records",
        np.logspace(2, -8, 51),
        np.linspace(100, 5e4, 50),
    )

    def bought():
        best = np.minimum.accumulate(f, axis=1)
        return [
            b[np.searchsorted(c, budgets, "right") - 1] for b, c in zip(best, clock, strict=True)
        ]

    def times():
        gains, ends = (
            -np.minimum.accumulate(f, axis=1),
            np.pad(clock, ((0, 0), (0, 1)), constant_values=np.inf),
        )
        return np.array([c[np.searchsorted(g, -targets)] for g, c in zip(gains, ends, strict=True)])

    def ert():
        t = times()
        with np.errstate(divide="ignore"):
            return np.minimum(t, clock[:, -1:]).sum(axis=0) / np.isfinite(t).sum(axis=0)

    grid = evo.ecdf().budget.values
    yield case("fixed_budget", size, lambda: evo.fixed_budget(budgets), bought)
    yield case("fixed_target", size, lambda: evo.fixed_target(targets), times)
    yield case("ert", size, lambda: evo.ert(targets), ert, pick="ert")
    yield case(
        "ecdf",
        size,
        evo.ecdf,
        lambda: np.searchsorted(np.sort(times(), None), grid, "right") / 255_000,
        pick="ecdf",
    )


def cases():
    for group in (summaries, bits, reals, courses, clocks):
        yield from group()
    yield from (exploration((20, 200, 50, 30), 2), exploration((3, 20, 10, 5), None))
