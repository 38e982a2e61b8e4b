"""Indicators, surfaces and archives. The archives need pyribs, which is not in the test extra."""

import functools

import moocore
import numpy as np
from scipy.spatial.distance import cdist

import evostats
from tests.benchmarks.harness import Case, close
from tests.fronts.studies import log_of, on_sphere, rivals
from tests.fronts.test_indicators import spread_of

SHAPE = (30, 200, 100)


def spacing(points):
    front = moocore.filter_dominated(points)
    distances = cdist(front, front, "cityblock")
    np.fill_diagonal(distances, np.inf)
    return distances.min(axis=1).std(ddof=1) if len(front) > 1 else np.inf


def spread(points, front):
    own = moocore.filter_dominated(points)
    return spread_of(own, front) if len(own) > 1 else 1


def loop(function, points):
    return [[function(population) for population in run] for run in points]


def indicators(points, kind):
    objectives = points.shape[-1]
    front, corner = on_sphere(1, 200, objectives, noise=0) / 3, [1.1] * objectives
    evo = evostats.from_arrays(points, sense=["min"] * objectives).evo
    calls = {
        "hypervolume": ([corner], lambda p: moocore.hypervolume(p, ref=corner)),
        "igd": ([front], lambda p: moocore.igd(moocore.filter_dominated(p), ref=front)),
        "igd_plus": ([front], lambda p: moocore.igd_plus(p, ref=front)),
        "epsilon": ([front], lambda p: moocore.epsilon_additive(p, ref=front)),
        "spread": ([front], lambda p: spread(p, front)),
        "spacing": ([], spacing),
    }
    for name, (arguments, peer) in calls.items():
        yield Case(
            name,
            f"30 x 200 x 100 x {objectives} objectives, {kind}",
            "moocore and SciPy loop" if name in ("spread", "spacing") else "moocore loop",
            functools.partial(getattr(evo, name), *arguments),
            functools.partial(loop, peer, points),
            close,
            1.5,
        )


def surfaces(runs, size, goal):
    points = on_sphere(0, 2, runs, size, 2, noise=0.02)
    evo, sets = rivals(A=points[0, :, None], B=points[1, :, None]).evo, np.arange(2 * runs)
    shape = f"2 x {runs} runs x {size} points"

    def levels():
        own = sets[:runs].repeat(size)
        return [moocore.eaf(x.reshape(-1, 2), own, percentiles=[25, 50, 75]) for x in points]

    def same_median(ours, peer):
        corners = ours.surface.sel(algorithm="A", level=0.5).dropna("point")
        close(np.sort(corners, axis=0), np.sort(peer[0][peer[0][:, 2] == 50, :2], axis=0))

    def difference():
        """Permute the runs, at the corners of all their surfaces."""
        goals = moocore.eaf(points.reshape(-1, 2), sets.repeat(size))
        attained = [
            (run[:, :1] <= goals[:, 0]) & (run[:, 1:] <= goals[:, 1])
            for run in points.reshape(-1, size, 2)
        ]
        signs = np.tile(np.float32([1, -1]).repeat(runs), (2000, 1))
        signs[1:] = np.random.default_rng(0).permuted(signs[1:], axis=1)
        largest = np.abs(signs @ np.any(attained, axis=1).astype(np.float32)).max(axis=1)
        return largest[0] / runs, (largest >= largest[0]).mean()

    def same_test(ours, peer):
        close(ours.statistic[0, 1], peer[0], 1e-6)
        assert abs(ours.pvalue[0, 1] - peer[1]) < 0.06

    yield Case("attainment", shape, "moocore", evo.attainment, levels, same_median, goal)
    if size > 1000:  # the peer of the test would need gigabytes
        return
    baseline = "moocore and NumPy"
    yield Case(
        "attainment_difference", shape, baseline, evo.attainment_difference, difference, same_test
    )


def references(runs, generations, size):
    points = on_sphere(0, runs, generations, size, 3)
    evo, shape = log_of(points).evo, f"{runs} x {generations} x {size} x 3 objectives"
    ideal, nadir = np.zeros(3), np.array([1.2, 1.3, 1.4])
    yield Case(
        "reference_front",
        shape,
        "moocore",
        lambda: evo.reference_front(archive=True),
        lambda: moocore.filter_dominated(points.reshape(-1, 3)),
        lambda ours, peer: close(np.sort(ours.front, axis=0), np.sort(peer, axis=0)),
    )
    yield Case(
        "normalize",
        shape,
        "NumPy",
        lambda: evo.normalize(ideal, nadir),
        lambda: (points - ideal) / (nadir - ideal),
        lambda ours, peer: close(ours.fitness, peer),
    )


def covered(descriptors):
    """Find when each run first reaches each cell, and count those reached by each generation."""
    runs, generations = descriptors.shape[:2]
    cells = (descriptors * 50).astype(int).clip(0, 49) @ [50, 1]
    cells += 2500 * np.arange(runs)[:, None, None]
    first = np.full(2500 * runs, generations)
    np.minimum.at(first, cells.ravel(), np.indices(cells.shape)[1].ravel())
    found = [np.bincount(own, minlength=generations + 1) for own in first.reshape(runs, -1)]
    return np.cumsum(found, axis=1)[:, :-1] / 2500


def with_pyribs(fitness, descriptors):
    from ribs.archives import GridArchive

    scores = np.empty(fitness.shape[:2])
    for run, generation in np.ndindex(scores.shape):
        if not generation:
            archive = GridArchive(solution_dim=1, dims=[50, 50], ranges=[(0, 1)] * 2)
        own = fitness[run, generation]
        archive.add(own[:, None], own, descriptors[run, generation])
        scores[run, generation] = archive.stats.qd_score
    return scores


def cases():
    rng = np.random.default_rng(0)
    yield from indicators(rng.random((*SHAPE, 3)), "random")
    for objectives in (2, 3):
        yield from indicators(on_sphere(0, *SHAPE, objectives, noise=0), "all non-dominated")
    yield from surfaces(30, 100, None)
    yield from surfaces(51, 5000, 2)
    yield from references(*SHAPE)
    fitness, descriptors = rng.random(SHAPE), rng.random((*SHAPE, 2))
    log = evostats.from_arrays(fitness, sense="max")
    log["descriptor"] = (*log.fitness.dims, "descriptor_axis"), descriptors
    shape = "30 x 200 x 100, 50 x 50 cells"
    ours = functools.partial(log.evo.coverage, 50, (0, 1))
    yield Case("coverage", shape, "NumPy", ours, lambda: covered(descriptors), close)
    yield Case(
        "qd_score",
        shape,
        "pyribs",
        lambda: log.evo.qd_score(50, (0, 1)),
        lambda: with_pyribs(fitness, descriptors),
        close,
    )
