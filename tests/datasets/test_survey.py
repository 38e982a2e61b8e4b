import pytest

import evostats
from evostats import datasets
from evostats.cli import main
from evostats.reporting import survey


def test_the_ants_give_table_v():
    result = datasets.load("ants").evo.kruskal()
    assert f"{result.statistic:.4f} {result.pvalue:.4f}" == "11.7459 0.0384"


def test_dunn_gives_table_xviiis_fifteen_verdicts():
    printed = datasets.table("XVIII")["significant"]
    found = datasets.load("symbolic_regression").evo.dunn().significant.to_series()
    assert len(printed) == 15
    assert found[printed.index].tolist() == printed.tolist()


def test_all_cells_match_but_the_errata():
    cells = [(numeral, cell) for numeral in survey.TABLES for cell in survey.cells(numeral)]
    wrong = [(numeral, c.printed, c.computed) for numeral, c in cells if not c.matches]
    assert len(cells) == 545
    assert wrong == [
        ("VII", "2", "1"),
        ("XII", "-68.38", "-76.00"),
        ("XII", "-25.38", "-32.00"),
        ("XII", "43.00", "44.00"),
    ]


def test_reproduce_prints_the_count_and_fails_on_an_unexplained_cell(capsys, monkeypatch):
    assert main(["reproduce"]) == 0
    assert capsys.readouterr().out.endswith("541 of 545 printed cells match; 4 are errata.\n")
    monkeypatch.delitem(survey.ERRATA, "VII")
    assert main(["reproduce", "vii"]) == 1
    assert main(["reproduce", "XX"]) == 1


@pytest.mark.parametrize("name", datasets.names())
def test_each_dataset_states_its_origin_and_is_a_fresh_copy(name):
    log = datasets.load(name)
    assert log.attrs["origin"] in ("recovered", "fitted", "simulated")
    assert (log.sizes["run"] == 1) == (log.attrs["origin"] != "simulated")
    next(iter(log.values())).values[:] = 0
    assert not datasets.load(name).equals(log)


def test_an_unknown_name_lists_the_known():
    with pytest.raises(ValueError, match="'ants'"):
        evostats.datasets.load("ant")
