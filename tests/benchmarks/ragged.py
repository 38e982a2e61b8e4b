"""Uneven studies under a memory cap: python -m tests.benchmarks.ragged [STUDY ...].

Each study is recorded to a folder. Then each call gets a new process, which reads the folder and
makes the call. The process may take no more than the goal for its data, so an allocation beyond
that fails. Linux only.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import evostats

CALLS = {
    "compare": "log.evo.compare()",
    "diversity": "log.evo.diversity()",
    "convergence": "log.evo.plot.convergence()",
    "report": "log.evo.report('report.html')",
    "save and open": "log.evo.save('log.nc'); del log; evostats.read('log.nc').evo.compare()",
}
# RLIMIT_DATA counts what is claimed, even if never touched, such as the buffers of BLAS and Arrow.
# So the cap is what those libraries have claimed in that way, and the goal on top.
PROCESS = """
import json, resource, time, matplotlib, numpy, psutil, pyarrow, scipy.linalg, evostats
matplotlib.use("agg")
square = numpy.eye(300)
square @ scipy.linalg.inv(square), pyarrow.array([1])
own = psutil.Process().memory_info()
cap = int({goal}) + max(own.data - own.rss, 0)
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
log = evostats.read("study")
read, rectangle = time.process_time(), sum(v.size * v.dtype.itemsize for v in log.values())
{call}
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
print(json.dumps([rectangle, peak, read, time.process_time() - read]))
"""


def recorded(folder, runs):
    """Record runs of (labels, population sizes, genes). Returns the bytes of their numbers."""
    recorder, rng, data = evostats.Recorder("min", folder), np.random.default_rng(0), 0
    for labels, sizes, genes in runs:
        with recorder.run(**labels) as run:
            spent, total = 0, int(np.sum(sizes))
            for size in sizes:
                spent += int(size)
                scale = 10 ** (-6 * spent / total)
                genome = scale * rng.random((size, genes))
                run.record(scale * rng.random(size), genome, evaluations=spent)
        data += 8 * (total * (1 + genes) + len(sizes))
    return data


def runs_of(algorithm, count, sizes, genes, **labels):
    return [({"algorithm": algorithm, "seed": s, **labels}, sizes, genes) for s in range(count)]


def es_beside_ga(folder):
    return recorded(
        folder, runs_of("ES", 30, [1] * 100_000, 2) + runs_of("GA", 30, [1000] * 100, 2)
    )


def lshade_beside_cma(folder):
    sizes, spent = [], 0
    while spent < 100_000:
        sizes.append(round(540 - 536 * spent / 100_000))
        spent += sizes[-1]
    cma = runs_of("CMA-ES", 10, [14] * (spent // 14), 30)
    return recorded(folder, runs_of("L-SHADE", 10, sizes, 30) + cma)


def ipop(folder):
    rng, runs = np.random.default_rng(0), []
    for seed in range(15):
        sizes = np.repeat(10 * 2 ** np.arange(12), rng.integers(800, 1200, 12) // np.arange(1, 13))
        runs.append(({"algorithm": "IPOP", "seed": seed}, sizes[sizes.cumsum() <= 300_000], 10))
    return recorded(folder, runs + runs_of("DE", 15, [100] * 3000, 10))


def dimensions(folder):
    runs = []
    for algorithm in ("DE", "PSO"):
        for genes in (2, 3, 5, 10, 20, 40, 100):
            sizes = [10 + genes] * (2 * genes + 50)
            runs += runs_of(algorithm, 15, sizes, genes, problem=f"sphere {genes}")
    return recorded(folder, runs)


def iohprofiler(folder):
    """720 runs of 30 improvements, but for one that logs all its 100,000 evaluations."""
    rng, data = np.random.default_rng(0), 0
    few = np.unique(np.geomspace(1, 100_000, 30).round().astype(int))
    for algorithm in "AB":
        for function in range(1, 25):
            path, lines, runs = f"data_f{function}_F/IOHprofiler_f{function}_DIM5.dat", [], []
            for run in range(15):
                spent = np.arange(1, 100_001) if (algorithm, function, run) == ("A", 1, 0) else few
                values = (rng.lognormal(size=len(spent)) / spent).round(10)
                lines += ["evaluations raw_y", *map("{} {:.10f}".format, spent, values)]
                best = {"evals": int(spent[values.argmin()]), "y": values.min(), "x": [0] * 5}
                runs.append({"instance": run, "evals": 100_000, "best": best})
                data += 16 * len(spent)
            (folder / algorithm / path).parent.mkdir(parents=True)
            (folder / algorithm / path).write_text("\n".join(lines) + "\n")
            index = {
                "version": "0.3.15",
                "suite": "unknown",
                "function_id": function,
                "function_name": "F",
                "maximization": False,
                "algorithm": {"name": algorithm, "info": ""},
                "attributes": ["evaluations", "raw_y"],
                "scenarios": [{"dimension": 5, "path": path, "runs": runs}],
            }
            (folder / algorithm / f"IOHprofiler_f{function}_F.json").write_text(json.dumps(index))
    return data


def large_store(folder):
    de, pso = runs_of("DE", 20, [250] * 1000, 100), runs_of("PSO", 20, [100] * 2500, 100)
    return recorded(folder, de + pso)


STUDIES = {
    "es": ("(1+1)-ES beside a GA", es_beside_ga),
    "lshade": ("L-SHADE beside CMA-ES", lshade_beside_cma),
    "ipop": ("IPOP restarts beside DE", ipop),
    "dimensions": ("dimensions 2 to 100", dimensions),
    "ioh": ("720 IOHprofiler runs", iohprofiler),
    "large": ("a large store", large_store),
}


def measure(name, folder, data):
    goal = 1.5e9 if name == "large" else 3 * data + 0.6e9
    cells, rectangle = [], np.nan
    for call, code in CALLS.items():
        if (name, call) == ("ioh", "diversity"):  # it has no genomes
            cells.append("")
            continue
        program = PROCESS.format(goal=goal, call=code)
        done = subprocess.run([sys.executable, "-c", program], cwd=folder, capture_output=True)
        if done.returncode:
            print(done.stderr.decode()[-2500:], file=sys.stderr)
            cells.append("failed")
            continue
        rectangle, peak, read, own = json.loads(done.stdout)
        cells.append(f"{peak / 1e9:.2f}{'' if peak <= goal else ' (over)'}")
        print(f"{name}, {call}: {read:.1f} s of CPU to read, then {own:.1f} s", file=sys.stderr)
    sizes = [f"{size / 1e9:.3g}" for size in (data, rectangle, goal)]
    print("| " + " | ".join([STUDIES[name][0], *sizes, *cells]) + " |", flush=True)


if __name__ == "__main__":
    print("| study, in GB | data | rectangle | goal | " + " | ".join(CALLS) + " |")
    print("| --- " + "| ---: " * (3 + len(CALLS)) + "|")
    for name in sys.argv[1:] or STUDIES:
        with tempfile.TemporaryDirectory() as folder:
            measure(name, folder, STUDIES[name][1](Path(folder, "study")))
