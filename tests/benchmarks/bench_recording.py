"""What recording costs. The baseline does not record, so 0.91x is an overhead of 10%."""

import tempfile
from pathlib import Path

import numpy as np
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from scipy.optimize import differential_evolution, rosen

import evostats
from tests.benchmarks.harness import Case


def optimise(size, genes, **options):
    problem = get_problem("sphere", n_var=genes)
    return minimize(problem, GA(pop_size=size), ("n_gen", 50), seed=1, **options)


def recorded(folder, size, genes):
    rec = evostats.Recorder("min", Path(folder, f"{size}.store"))
    optimise(size, genes, callback=rec.run(seed=1, replace=True).pymoo())
    return rec


def agree(rec, result):
    np.testing.assert_equal(rec.to_dataset().fitness.min().item(), result.F[0])


def wrapping():
    def evolve(objective):
        return differential_evolution(objective, [(-5, 5)] * 10, maxiter=30, polish=False, rng=1)

    def ours():
        rec = evostats.Recorder("min")
        with rec.run() as run:
            evolve(run.wrap(rosen))
        return rec

    return Case(
        "run.wrap",
        "SciPy's DE on Rosenbrock's function, 4,650 evaluations",
        "no recording",
        ours,
        lambda: evolve(rosen),
        lambda rec, result: np.testing.assert_equal(
            float(rec.to_dataset().fitness.min()), result.fun
        ),
        1 / 1.1,
    )


def cases():
    yield wrapping()
    with tempfile.TemporaryDirectory() as folder:
        for size, genes in [(20, 10), (100, 10), (500, 50)]:
            shape = f"pymoo GA on the sphere, 50 generations of {size} x {genes}"

            def ours(size=size, genes=genes):
                return recorded(folder, size, genes)

            def plain(size=size, genes=genes):
                return optimise(size, genes)

            def history(size=size, genes=genes):
                return optimise(size, genes, save_history=True)

            yield Case("Recorder(path=)", shape, "no recording", ours, plain, agree, 1 / 1.1)
            if size == 100:
                yield Case("Recorder(path=)", shape, "save_history=True", ours, history, agree)
