"""Logs and results that evostats 0.1.0 saved, each beside the table that it gave for them."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.figure import Figure

import evostats

STORED = Path(__file__).parent / "stored" / "version_1_tables"
# What the caption of 0.1.0 said of each.
CAPTIONS = {
    "anytime": ["Max-T", "at generations 0 to 5", "Bonferroni"],
    "bayes": ["Bayesian signed-rank", "the problem, n = 7", "±0.06 in A12"],
    "compare_control": ["against PSO", "n = 6 to 8 per algorithm", "over the whole table"],
    "dunn_control": ["Dunn's test", "against PSO", "budget: 60 evaluations"],
    "ecdf_t": ["Share of targets reached"],
    "effects_budget": ["higher is better", "normal scores", "at 18 evaluations"],
    "ert": ["Expected running time"],
    "friedman": ["Friedman", "best-so-far fitness (lower is better)", "by the ranks of the runs"],
    "kruskal_gens": ["unit: the individual", "about these populations", "generations 0 to 5"],
    "log_ragged": ["lower is better", "unequal budgets: 40 to 60 evaluations"],
    "log_sweep": ["higher is better", "budget: 30 evaluations"],
    "mannwhitney_short": ["at 60 evaluations", "some groups stopped at 40", "Holm"],
    "normality": ["Shapiro-Wilk and Lilliefors", "no correction"],
    "spearman": ["Spearman angle", "similar up to 5°"],
    "summary_run": ["best-so-far fitness over the runs (lower is better)"],
    "tune": ["Sequential parameter optimisation; 10 trials"],
    "wilcoxon_precision": ["errors below 2 tie", "f0, f1, f2, f3, f5 and f6"],
}
each_file = pytest.mark.parametrize("name", CAPTIONS)


def opened(name):
    return evostats.read(STORED / f"{name}.nc")


def assert_same_table(result, name):
    new, old = (
        pd.read_csv(io.StringIO(result.evo.table("csv"))),
        pd.read_csv(STORED / f"{name}.csv"),
    )
    pd.testing.assert_frame_equal(new[old.columns], old, rtol=1e-12, atol=0)


@each_file
def test_every_variable_and_attribute_comes_back(name):
    with xr.open_dataset(STORED / f"{name}.nc", engine="h5netcdf") as raw:
        assert raw.attrs.pop("evostats_format") == 1
        result = opened(name)
        assert set(raw.data_vars) == set(result.data_vars)
        for key, variable in raw.variables.items():
            assert result[key].dims == variable.dims
            np.testing.assert_equal(result[key].values.tolist(), variable.values.tolist(), key)
        for old, new in [(raw, result), *((raw[key], result[key]) for key in raw.variables)]:
            native = {key: value for key, value in old.attrs.items() if key != "evostats"}
            assert native == {key: new.attrs[key] for key in native}


@each_file
def test_the_table_has_the_old_numbers_marks_and_caption(name):
    result = opened(name)
    assert_same_table(result, name)
    text = result.evo.table("markdown")
    assert [words for words in CAPTIONS[name] if words not in text] == []


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("compare_control", "DE is better than PSO on 7 of 7 problems and worse on 0."),
        ("mannwhitney_short", "DE is better than ES (p = 1.6e-04, A12 = 1.00)."),
        ("wilcoxon_precision", "PSO is better than GA (adjusted p = 0.0469)."),
        ("tune", "The best setting is tau = 0.02264 and selection = plus"),
    ],
)
def test_the_old_finding_is_said_and_drawn(name, words):
    result, figure = opened(name), Figure()
    assert words in result.evo.describe()
    result.evo.plot(ax=figure)
    assert figure.axes[0].has_data()


def test_an_old_log_gives_the_old_verdict():
    new, old = opened("log_ragged").evo.mannwhitney(budget=60), opened("mannwhitney_short")
    for name in ("statistic", "pvalue", "a12", "significant"):
        np.testing.assert_allclose(new[name], old[name], rtol=1e-12)


def test_the_sense_of_an_old_log_does_not_survive_negation():
    log = opened("log_ragged")
    with pytest.raises(ValueError, match="with_sense"):
        log.assign(fitness=-log.fitness).evo.mannwhitney(budget=40)


@pytest.mark.parametrize("name", ["compare_control", "log_sweep"])
def test_an_old_file_can_be_saved_anew(name, tmp_path):
    evostats.save(opened(name), tmp_path / "new.nc")
    again = evostats.read(tmp_path / "new.nc")
    assert again.evo.table("markdown") == opened(name).evo.table("markdown")
