"""The four main calls with no argument, on every simulator's log and bundled dataset."""

import functools
import re

import matplotlib.pyplot as plt
import numpy as np
import pytest

import evostats
from evostats.simulators import SIMULATORS, sga, sweep

PAGE = (7.5, 10)
LOGS = {
    **{
        name: functools.partial(simulator, runs=3, generations=5, seed=1)
        for name, simulator in SIMULATORS.items()
    },
    **{
        f"dataset {name}": functools.partial(evostats.datasets.load, name)
        for name in evostats.datasets.names()
    },
    "sweep": lambda: sweep(
        sga, {"mutation": [0, 0.1], "population": [8, 10, 12]}, runs=3, seed=1
    ).rename(mutation="algorithm"),
}
FITNESS_ALONE = ["symbolic_regression"] + [
    f"dataset {name}"
    for name in ("sga", "sga_operators", "aco", "symbolic_regression", "forgetting")
]
ONLY_GENOMES = dict.fromkeys(["neutral_drift", "dataset neutral_drift"], "no fitness")
# These hold a test for each problem or setting, and give each a line and a panel.
SEVERAL_TESTS = ("dataset metaphors", "sweep")
LACKING = {
    "kruskal": ONLY_GENOMES,
    "dunn": ONLY_GENOMES,
    "drift": dict.fromkeys([*FITNESS_ALONE, "dataset metaphors"], "'genome'"),
    "spearman_angle": {
        **dict.fromkeys([*FITNESS_ALONE, "es", "dataset ants", "dataset biomorphs"], "'diversity'"),
        **dict.fromkeys(["neutral_drift", "dataset neutral_drift"], "'fitness'"),
    },
}


@pytest.mark.parametrize("call", LACKING)
@pytest.mark.parametrize("name", LOGS)
def test_one_short_answer_and_one_page_or_one_line_on_what_is_lacking(name, call):
    log = LOGS[name]()
    if name in SEVERAL_TESTS and call in ("kruskal", "dunn"):
        log = log.isel(problem=0, population=0, missing_dims="ignore")
    method = getattr(log.evo, call)
    if name in LACKING[call]:
        with pytest.raises(ValueError, match=LACKING[call][name]) as refusal:
            method()
        assert "\n" not in str(refusal.value)
        assert ". " not in str(refusal.value)
        return
    result = method()
    text = result.evo.describe()
    assert 2 <= len(re.findall(r"\.(?:\s|$)", text)) <= 5
    assert len(text) < 900
    assert not re.search(r"\n|\bnan\b|n/a", text)
    (figure,) = {ax.figure for ax in np.ravel(result.evo.plot())}
    plt.close(figure)
    assert (figure.get_size_inches() <= PAGE).all()


def test_a_saved_drift_describes_itself_as_before(tmp_path):
    moved = sga(runs=5, generations=5, seed=1).evo.drift()
    moved.evo.save(tmp_path / "drift.nc")
    assert evostats.read(tmp_path / "drift.nc").evo.describe() == moved.evo.describe()
