"""Indicators of 6,000 populations. The archives need pyribs, which is not in the test extra."""

import functools

import moocore
import numpy as np
from scipy.spatial.distance import cdist

import evostats
from tests.benchmarks.harness import Case, close
from tests.fronts.studies import on_sphere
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
    fitness, descriptors = rng.random(SHAPE), rng.random((*SHAPE, 2))
    log = evostats.from_arrays(fitness, sense="max")
    log["descriptor"] = (*log.fitness.dims, "descriptor_axis"), descriptors
    yield Case(
        "qd_score",
        "30 x 200 x 100, 50 x 50 cells",
        "pyribs",
        lambda: log.evo.qd_score(50, (0, 1)),
        lambda: with_pyribs(fitness, descriptors),
        close,
    )
