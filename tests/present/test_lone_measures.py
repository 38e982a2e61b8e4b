"""A measure keeps its words through saving, and loses them in arithmetic."""

import matplotlib.figure
import numpy as np
import pytest

import evostats


@pytest.fixture(scope="module")
def log():
    sga = evostats.simulators.sga
    return evostats.simulators.sweep(sga, {"mutation": [0, 0.05]}, runs=6, generations=12, seed=1)


def drawn(data):
    ax = np.ravel(data.evo.plot(ax=matplotlib.figure.Figure()))[0]
    return ax.get_ylabel(), [np.asarray(line.get_ydata()).tobytes() for line in ax.lines]


@pytest.mark.parametrize("name", ["effective_size", "takeover_time", "online", "selection"])
def test_a_saved_measure_is_shown_as_the_original(log, name, tmp_path):
    measure = getattr(log.evo, name)()
    measure = measure.intensity if name == "selection" else measure
    measure.evo.save(tmp_path / "measure.nc")
    again = evostats.read(tmp_path / "measure.nc").load()
    assert again.evo.describe() == measure.evo.describe()
    assert again.evo.table("markdown") == measure.evo.table("markdown")
    assert drawn(again) == drawn(measure)


def test_arithmetic_takes_a_measures_name_and_unit_away(log):
    sizes, variance = log.evo.effective_size(), log.evo.diversity()
    for changed, subject in [
        (1 / sizes, "a value derived from effective size"),
        ((1 / sizes).evo.with_sense("min"), "a value derived from effective size"),
        (1 / sizes.evo.with_sense("max"), "effective size, transformed"),
        ((1 / sizes).rename("inbreeding"), "inbreeding"),
        (variance / (1 + log.mutation), "a value derived from diversity"),
        (variance / sizes, "derived value"),
        (log.evo.online() - log.evo.offline(), "derived value"),
        (variance > 1, "a condition on diversity (variance)"),
        (variance.isel(run=[0, 2, 3]), "diversity (variance)"),
    ]:
        assert changed.evo.summary().subject.item() == subject
    assert "The effective size" not in (1 / sizes).evo.describe()
    assert drawn(1 / sizes)[0] == "a value derived from effective size"
