"""Whole processes: start-up, scripts and the command line, beside scripts that do the same."""

import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.testing import assert_equal

from tests.benchmarks.bench_tables import long_table
from tests.benchmarks.harness import Case, close
from tests.benchmarks.scale import large_suite

EARLIER = "4e09500"
LARGE_REPORT = """
import evostats, xarray as xr
xr.load_dataset("suite.nc").evo.with_sense("min").evo.report("report.html")
"""
DATA = """
import numpy as np, xarray as xr
values = np.random.default_rng(0).normal(size=(3, 30))
log = xr.Dataset({"fitness": (("algorithm", "run"), values)})
"""
OURS = DATA + "import evostats; print(log.evo.kruskal().pvalue.item())"
TWIN = DATA + "from scipy import stats; print(stats.kruskal(*log.fitness.values).pvalue)"
GLUE = """
import sys, matplotlib.pyplot as plt, pandas as pd, scikit_posthocs
from scipy import stats
rows = pd.read_csv(sys.argv[1])
best = rows.groupby(["algorithm", "run", "generation"]).fitness.min().groupby(level=[0, 1]).cummin()
ends = best.groupby(level=[0, 1]).last().reset_index()
test = stats.kruskal(*(part.fitness for _, part in ends.groupby("algorithm")))
pairs = scikit_posthocs.posthoc_mannwhitney(ends, "fitness", "algorithm", p_adjust="holm")
scikit_posthocs.sign_plot(pairs); plt.savefig("pairs.svg")
ends.boxplot("fitness", by="algorithm", notch=True); plt.savefig("boxes.svg")
best.groupby(level=[0, 2]).median().unstack(0).plot(); plt.savefig("curves.svg")
table = ends.groupby("algorithm").fitness.describe()
open("glue.html", "w").write(pairs.to_html() + table.to_html())
print(f"{test.statistic:.4g}")
"""
GLUE_SGA = """
import numpy as np, xarray as xr
rng = np.random.default_rng(1)
bits, kept = rng.integers(0, 2, (1000, 20, 12), np.uint8), []
for generation in range(101):
    fitness = (bits @ 2 ** np.arange(11, -1, -1) / 1000) ** 2
    kept.append((fitness, bits))
    wheel = fitness.cumsum(1) / fitness.sum(1, keepdims=True)
    picks = (rng.random((1000, 20, 1)) > wheel[:, None]).sum(2).clip(max=19)
    pairs = np.take_along_axis(bits, picks[..., None], 1).reshape(1000, 10, 2, 12)
    cut = np.where(rng.random((1000, 10, 1, 1)) < 0.75, rng.integers(1, 12, (1000, 10, 1, 1)), 12)
    bits = np.where(np.arange(12) < cut, pairs, pairs[:, :, ::-1]).reshape(1000, 20, 12)
    bits = bits ^ (rng.random(bits.shape) < 0.05)
f, g = (np.stack(x, 1) for x in zip(*kept))
dims = ("run", "generation", "individual")
xr.Dataset({"fitness": (dims, f), "genome": ((*dims, "gene"), g)}).to_netcdf("glue.nc")
"""


def python(*arguments, **options):
    return subprocess.check_output([sys.executable, *arguments], text=True, **options)


def first_time():
    with tempfile.TemporaryDirectory() as cache:
        return python("-c", OURS, env=os.environ | {"NUMBA_CACHE_DIR": cache})


def same_number(ours, peer):
    close(float(ours), float(peer))


def reports():
    """Time two reports beside those of an earlier commit, which git takes from this clone."""
    project = Path(__file__).parents[2]
    with tempfile.TemporaryDirectory() as folder:
        earlier = Path(folder, "earlier")
        archive = ["git", "archive", "-o", f"{earlier}.zip", EARLIER, "evostats"]
        subprocess.run(archive, cwd=project, check=True)
        shutil.unpack_archive(f"{earlier}.zip", earlier)
        large_suite().to_netcdf(Path(folder, "suite.nc"))

        def headline(source, arguments, new_install):
            with tempfile.TemporaryDirectory() as cache:
                env = os.environ | {"PYTHONPATH": str(source)}
                env |= {"NUMBA_CACHE_DIR": cache} if new_install else {}
                python(*arguments, cwd=folder, env=env, stderr=subprocess.DEVNULL)
            page = Path(folder, "report.html").read_text("utf-8")
            return re.search('class="headline">(.*? ranks first)', page)[1]

        for what, arguments, new_install in (
            ("the README's, with no kernel compiled yet", ("-m", "evostats", "report"), True),
            ("8 x 24 x 30 x 500", ("-c", LARGE_REPORT), False),
        ):
            ours, peer = (
                functools.partial(headline, source, arguments, new_install)
                for source in (project, earlier)
            )
            yield Case("whole report", what, f"evostats {EARLIER}", ours, peer, assert_equal)


def cases():
    import xarray as xr

    yield Case(
        "import evostats",
        "a new process",
        "import xarray",
        lambda: python("-c", "import evostats; print(0)"),
        lambda: python("-c", "import xarray; print(0)"),
        same_number,
        1 / 1.3,
    )
    twin = "its xarray and SciPy twin", lambda: python("-c", TWIN)
    for size, ours, goal in (
        ("3 x 30 runs", lambda: python("-c", OURS), 1 / 1.5),
        ("first time ever", first_time, 1 / 4),
    ):
        yield Case("script with one test", size, twin[0], ours, twin[1], same_number, goal)
    yield from reports()
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"cwd": folder, "stderr": subprocess.DEVNULL}

        def same_statistic(_, peer):
            with open(f"{folder}/report.html", encoding="utf-8") as page:
                assert f"H(3) = {peer.strip()}," in page.read()

        for sizes, goal in (((10, 20, 5), 1), ((25, 500, 100), 2)):
            long_table(*sizes).to_csv(f"{folder}/log.csv", index=False)
            yield Case(
                "evostats report",
                f"CSV, {4 * np.prod(sizes):,} rows",
                "script of pandas, SciPy, scikit-posthocs; three plain figures",
                lambda: python("-m", "evostats", "report", "log.csv", "--sense", "min", **quiet),
                lambda: python("-c", GLUE, "log.csv", **quiet),
                same_statistic,
                goal,
            )

        def same_mean(*_):
            ours, peer = (
                xr.load_dataset(f"{folder}/{n}.nc").fitness[:, -1] for n in ("log", "glue")
            )
            close(ours.mean(), peer.mean(), 0.02)

        options = "simulate sga --runs 1000 --generations 100 --seed 1 -o log.nc"
        yield Case(
            "evostats simulate",
            "sga, 1,000 runs of 100 generations",
            "vectorised NumPy script",
            lambda: python("-m", "evostats", *options.split(), **quiet),
            lambda: python("-c", GLUE_SGA, **quiet),
            same_mean,
            1,
        )
