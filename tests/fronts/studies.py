"""Small logs with several objectives."""

import numpy as np

import evostats


def log_of(points, sense="min", **options):
    points = np.asarray(points, float)
    senses = [sense] * points.shape[-1] if isinstance(sense, str) else sense
    return evostats.from_arrays(points, sense=senses, **options)


def rivals(sense="min", **points):
    return evostats.combine({name: log_of(own, sense) for name, own in points.items()})


def on_sphere(seed, *shape, noise=0.2):
    """Points near the unit sphere, of which many are non-dominated."""
    rng = np.random.default_rng(seed)
    points = abs(rng.normal(size=shape))
    radius = 1 + noise * rng.random((*shape[:-1], 1))
    return points / np.linalg.norm(points, axis=-1, keepdims=True) * radius


def mixed_study(objectives=(2, 3), runs=8):
    """B lies behind A on each problem, and both improve over three generations."""
    gain, problems = np.array([1.5, 1.2, 1])[:, None, None], {}
    for m in objectives:
        logs = {
            name: log_of(on_sphere(seed, runs, 3, 12, m) * gain * scale, evaluations=[12, 24, 36])
            for seed, (name, scale) in enumerate({"A": 1, "B": 1.5}.items())
        }
        problems[f"m{m}"] = evostats.combine(logs)
    return evostats.combine(problems, "problem")


def brute_front(points):
    points = np.unique(points, axis=0)
    return points[(points[None] <= points[:, None]).all(axis=2).sum(axis=1) == 1]
