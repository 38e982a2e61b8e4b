"""Growth, a log larger than memory, and a large report: python -m tests.benchmarks.scale."""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import dask.array
import numpy as np
import xarray as xr

import evostats
from tests.benchmarks.harness import best_time

SIZES = {"run": 20, "generation": 100, "individual": 50, "gene": 40}
GROWING = {
    "summary": lambda log: log.evo.summary(),
    "drift": lambda log: log.evo.drift(0),
    "diversity": lambda log: log.evo.diversity("hamming"),
    "kruskal": lambda log: log.evo.kruskal(),
    "mannwhitney": lambda log: log.evo.mannwhitney(generation="each"),
}
# VmHWM is this process's own peak. ru_maxrss would start from its parent's.
PEAK = "print(int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) * 1024 / 1e9)"
ON_DISK = {
    "summary": "log.evo.summary().compute()",
    "drift": "log.evo.drift().compute()",
    "diversity": "log.evo.diversity().compute()",
    "kruskal": "log.evo.kruskal()",
    "report": "log.evo.report('report.html')",
}


def growth():
    print("| call | " + " | ".join(f"10 x {dim}s" for dim in SIZES) + " |\n" + "| --- " * 5 + "|")
    rng, costs = np.random.default_rng(0), {}
    for grown in (None, *SIZES):
        shape = [4] + [size * (10 if dim == grown else 1) for dim, size in SIZES.items()]
        arrays = rng.random(shape[:-1]), rng.integers(0, 2, shape, np.uint8)
        log = evostats.from_arrays(*arrays, sense="min", dims=["algorithm", *SIZES][:-1])
        for name, call in GROWING.items():
            seconds = best_time(lambda call=call, log=log: call(log))[1]
            tracemalloc.start()
            call(log)
            costs[name, grown] = np.array([seconds, tracemalloc.get_traced_memory()[1]])
            tracemalloc.stop()
    for name in GROWING:
        cells = ("{:.1f}x, {:.1f}x".format(*costs[name, dim] / costs[name, None]) for dim in SIZES)
        print(f"| {name} | {' | '.join(cells)} |")


def measured(code, folder):
    start = time.perf_counter()
    options = {"cwd": folder, "text": True, "stderr": subprocess.DEVNULL}
    peak = subprocess.check_output(
        [sys.executable, "-c", f"import evostats; {code}; {PEAK}"], **options
    )
    return f"{time.perf_counter() - start:.0f} s | {float(peak):.2f} GB"


def larger_than_memory(folder):
    dims, rng = ("algorithm", *SIZES), dask.array.random.default_rng(0)
    genome = rng.random((4, 25, 1000, 200, 48), chunks=(1, 1, 250, -1, -1))
    log = xr.Dataset({"fitness": (dims[:-1], (genome**2).sum(axis=-1)), "genome": (dims, genome)})
    log = log.assign(target_genome=("gene", np.zeros(48))).evo.with_sense("min")
    log = log.assign(age=log.fitness.drop_attrs() * 2).assign_coords(algorithm=[*"ABCD"])
    log.evo.save(Path(folder, "log.zarr"))
    print(f"\n| on a Zarr log of {log.nbytes / 1e9:.1f} GB | time | peak memory |")
    print("| --- | --- | --- |")
    for name, call in ON_DISK.items():
        code = f"log = evostats.read('log.zarr', chunks='auto'); {call}"
        print(f"| {name} | {measured(code, folder)} |", flush=True)


def large_suite():
    rng, shape = np.random.default_rng(0), (8, 24, 30, 500)
    rates = rng.uniform(0.01, 0.06, (8, 24, 1, 1))
    best = np.exp(5 - (rates * rng.exponential(size=shape)).cumsum(axis=-1))
    dims = ("algorithm", "problem", "run", "generation")
    curves = {"fitness": best, "mean_fitness": best * rng.uniform(1, 3, shape)}
    curves["diversity"] = np.sqrt(best) * rng.uniform(1, 2, shape)
    coords = {"evaluations": ("generation", 50.0 * np.arange(1, 501)), "optimum": 0.0}
    return xr.Dataset({name: (dims, values) for name, values in curves.items()}, coords)


def large_report(folder):
    large_suite().evo.with_sense("min").evo.save(Path(folder, "suite.nc"))
    cost = measured("evostats.read('suite.nc').evo.report('suite.html')", folder)
    size = Path(folder, "suite.html").stat().st_size / 1e6
    print(f"\nReport on 8 x 24 x 30 x 500: {cost.replace(' |', ',')} of memory, {size:.1f} MB")


if __name__ == "__main__":
    growth()
    with tempfile.TemporaryDirectory() as scratch:
        large_report(scratch)
        larger_than_memory(scratch)
