"""The memory that a process has left, and refusals that come before the allocation."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import evostats
from evostats import memory

MB = 10**6


@pytest.mark.parametrize(
    ("own", "folder", "names", "cached"),
    [
        ("0::/job/step", "", ("memory.max", "memory.current"), "inactive_file"),
        (
            "5:cpu:/\n4:memory:/job/step",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes"),
            "total_inactive_file",
        ),
    ],
)
def test_the_tightest_control_group_counts(tmp_path, monkeypatch, own, folder, names, cached):
    (tmp_path / "own").write_text(own + "\n")
    for group, limit in (("", 90 * MB), ("job", 50 * MB), ("job/step", "max")):
        path = tmp_path / folder / group
        path.mkdir(parents=True, exist_ok=True)
        (path / names[0]).write_text(f"{limit}\n")
        (path / names[1]).write_text(f"{30 * MB}\n")
        (path / "memory.stat").write_text(f"anon 1\n{cached} {5 * MB}\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.free_memory() == (50 - 30 + 5) * MB


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
def test_a_limit_on_the_process_counts():
    code = """
import psutil, resource
from evostats.memory import free_memory
for kind, used, room in (("AS", "vms", 4e8), ("DATA", "data", 2e8)):
    limit = int(getattr(psutil.Process().memory_info(), used) + room)
    resource.setrlimit(getattr(resource, "RLIMIT_" + kind), (limit, limit))
    print(round(free_memory() / 1e8))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["4", "2"]


ONES = np.ones((10, 100, 1000))  # 8 MB
LOG = evostats.from_arrays(ONES[:, :60], sense="min")
BUILDERS = {
    "arrays": lambda: evostats.from_arrays(ONES[:, :60], ONES[:, :60, :, None], sense="min"),
    "combine": lambda: evostats.combine({"A": LOG, "B": LOG}),
    "table": lambda: evostats.from_dataframe(
        pd.DataFrame({"run": np.arange(400_000), "fitness": 1.0, "error": 2.0, "size": 0.5})
    ),
    "simulator": lambda: evostats.simulators.es(runs=100, generations=5000, dimensions=1),
}


@pytest.mark.parametrize("name", BUILDERS)
def test_a_builder_counts_all_variables(name, monkeypatch):
    """Each variable alone would fit."""
    monkeypatch.setattr(memory, "free_memory", lambda: 7 * MB)
    with pytest.raises(MemoryError, match="more than the 7 MB that this process has left"):
        BUILDERS[name]()


def test_padding_that_cannot_fit_is_not_filled_in():
    long, wide = (
        evostats.from_arrays(np.ones(s), sense="min") for s in ((1, 10**6, 1), (1, 1, 10**6))
    )
    log = evostats.combine({"ES": long, "GA": wide})
    with pytest.raises(MemoryError, match=r"16,000.0 GB.*Select a part first"):
        log.fitness.to_numpy()
    assert log.fitness.sum() == 2e6
