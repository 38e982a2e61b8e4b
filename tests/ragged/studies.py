"""Small studies in which everything is uneven."""

import numpy as np
import pandas as pd

import evostats

SIZES = {"ES": [1] * 30, "GA": [12] * 3, "L-SHADE": [9, 9, 7, 4, 4, 2]}


def genome_of(rng, size, width, genes):
    if genes == "named":
        return {f"x{k}": rng.random(size) for k in rng.permutation(width)}
    if genes == "text":
        return rng.choice(list("ACGT"), (size, width))
    return rng.random((size, width)) if genes == "real" else rng.integers(0, 2, (size, 3))


def record_uneven(path, genes="real"):
    """One cell has no run, others have fewer, and some records lack a value."""
    recorder, rng = evostats.Recorder("min", path), np.random.default_rng(0)
    for algorithm, sizes in SIZES.items():
        for problem, width in {"f1": 2, "f2": 4}.items():
            for seed in range({("GA", "f2"): 0, ("ES", "f1"): 2}.get((algorithm, problem), 3)):
                with recorder.run(algorithm=algorithm, problem=problem, seed=seed) as run:
                    for generation, size in enumerate(sizes[: len(sizes) - seed % 2]):
                        extras = {"age": np.arange(size), "step": 0.5} if generation > 1 else {}
                        run.record(
                            rng.random(size) / (generation + 1),
                            genome_of(rng, size, width, genes),
                            evaluations=sum(sizes[: generation + 1]),
                            **extras,
                        )
    return recorder


def table_of_uneven(cost):
    rng, rows = np.random.default_rng(0), []
    for algorithm, sizes in SIZES.items():
        for run in range(3):
            for generation, size in enumerate(sizes):
                spent = size if cost == "nevals" else sum(sizes[: generation + 1])
                labels = {"algorithm": algorithm, "run": run, "generation": generation, cost: spent}
                rows += [
                    {**labels, "individual": i, "fitness": rng.random(), "gene_0": i, "gene_1": 2}
                    for i in range(size)
                ]
    return pd.DataFrame(rows).sample(frac=1, random_state=0)
