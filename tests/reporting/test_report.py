import html
import re

import numpy as np
import pandas as pd
import pytest

import evostats
from evostats.cli import main
from tests.logs import NAN, results, study, suite


@pytest.fixture
def page(tmp_path):
    def written(log, **options):
        return log.evo.report(tmp_path / "report.html", **options).read_text("utf-8")

    return written


def of_class(text, name):
    return [html.unescape(x) for x in re.findall(f'<p class="{name}">(.*?)</p>', text)]


def sections(text):
    return re.findall("<h2>(.*?)</h2>", text)


def test_a_suite_gets_every_section_and_exports(page, tmp_path):
    log = study(["<script>", "B & $x"], problems=2)
    text = page(log, export=tmp_path / "paper", title="<i>")
    assert sections(text) == [
        "Finding",
        "Comparison",
        "Success",
        "Convergence",
        "Population behaviour",
        "What drove the search",
        "Data",
        "Methods",
    ]
    assert not of_class(text, "caveat")
    assert text.count("<script") == 1
    assert not re.search(r'<i>|(src|href)="(?!data:|#)', text)
    files = {file.name for file in (tmp_path / "paper").iterdir()}
    assert {
        "comparison.tex",
        "comparison.csv",
        "critical-difference.pdf",
        "convergence.pdf",
    } <= files
    assert sum(name.endswith(".pdf") for name in files) == text.count("<figure ")
    exported = pd.read_csv(tmp_path / "paper" / "comparison.csv")
    np.testing.assert_allclose(
        exported["pvalue_adjusted"], log.evo.compare().evo.table()["pvalue_adjusted"]
    )
    assert any("Demšar" in work for work in of_class(text, "reference"))


@pytest.mark.parametrize(
    ("log", "headline"),
    [
        (results({"A": range(9), "B": range(9, 18)}), "A is better than B."),
        (results({"A": range(9), "B": range(9, 18)}, "max"), "B is better than A."),
        (results({"A": range(9), "B": range(9)}), "No pair of algorithms differs"),
        (results({"A": [1, 2], "B": [3, 4]}), "too few values"),
        (results({"A": [1], "B": [3]}), "One value per group allows no test"),
        (evostats.from_arrays([[3, 2], [4, 1]], sense="min"), "one group"),
        (suite([np.zeros(9), np.arange(1, 10)]), "Algorithm 0 ranks first over 9 problems, and is"),
        (evostats.datasets.load("ants"), "These populations differ"),
        (evostats.datasets.load("sga_operators"), "about these populations"),
    ],
)
def test_the_finding_fits_the_design(page, log, headline):
    text = page(log)
    assert headline in of_class(text, "headline")[0]
    assert not of_class(text, "caveat")


def test_unequal_budgets_are_shown_both_ways(page):
    noise = np.random.default_rng(0).random((9, 1))
    quick = evostats.from_arrays(noise + [20, 10], sense="min", evaluations=[10, 20])
    long = evostats.from_arrays(noise + [30, 0], sense="min", evaluations=[20, 400])
    text = page(evostats.combine({"quick": quick, "long": long}))
    assert of_class(text, "headline") == [
        "quick is better than long.",
        "long is better than quick.",
    ]
    assert "'quick': 20; 'long': 400" in of_class(text, "caveat")[0]
    assert "At equal cost" in text


def test_gaps_are_named(page):
    values = np.random.default_rng(0).random((2, 3, 6))
    values[1, 2], values[0, 0, 0] = NAN, NAN
    text = page(suite(values))
    assert "No run has data for (problem 2, algorithm 1)" in text
    assert "Fewer than 6 runs have data for (problem 0, algorithm 0)" in text


def test_several_objectives_are_judged_by_a_stated_hypervolume(page):
    points = np.random.default_rng(0).random((8, 2, 6, 2))
    logs = {
        k: evostats.from_arrays(points + s, sense=["min", "min"]) for k, s in (("A", 1), ("B", 0))
    }
    log = evostats.combine(logs)
    for text in (page(log), page(log, reference=[3, 3])):
        assert of_class(text, "headline") == ["B is better than A."]
    assert "Reference: the point (3, 3)" in text


def test_a_sweep_is_asked_which_factors_matter(page):
    values = np.random.default_rng(0).normal(size=(2, 2, 15)) + [[[0]], [[4]]]
    text = page(suite(values, dims=("mutation", "crossover", "run")))
    assert of_class(text, "headline") == ["What matters: mutation."]


def test_a_failed_report_leaves_the_old_page(tmp_path):
    (tmp_path / "old.html").write_text("old")
    with pytest.raises(ValueError, match="control"):
        results([[1, 2], [3, 4]]).evo.report(tmp_path / "old.html", control="X")
    with pytest.raises(ValueError, match=r"\.html"):
        results([[1, 2], [3, 4]]).evo.report(tmp_path / "log.csv")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_command_reads_a_csv_logged_from_pymoo(tmp_path, monkeypatch, capsys):
    from pymoo.algorithms.soo.nonconvex.de import DE
    from pymoo.algorithms.soo.nonconvex.random_search import RandomSearch
    from pymoo.optimize import minimize
    from pymoo.problems import get_problem

    monkeypatch.chdir(tmp_path)
    rows = []
    for name, algorithm in (("DE", DE(pop_size=10)), ("Random", RandomSearch(10))):
        for seed in range(8):

            def keep(state, name=name, seed=seed):
                rows.append((name, seed, state.n_gen, state.evaluator.n_eval, state.opt[0].F[0]))

            minimize(get_problem("sphere"), algorithm, ("n_gen", 30), seed=seed, callback=keep)
    pd.DataFrame(rows, columns=["method", "seed", "n_gen", "n_eval", "Ergebnis"]).to_csv(
        "runs.csv", sep=";"
    )
    command = ["report", "runs.csv", "--columns", "fitness=Ergebnis"]
    assert main(command) == 1
    error = capsys.readouterr().err
    assert error.count("\n") == 1
    assert "--sense min" in error
    assert main([*command, "--sense", "min", "--control", "Random", "-o", "out/r.html"]) == 0
    assert "DE is better than Random." in (tmp_path / "out" / "r.html").read_text("utf-8")


@pytest.mark.parametrize("arguments", [["missing.csv"], ["--sense", "min"], ["--by", "colour"]])
def test_a_fault_is_one_line_and_an_exit_code(arguments, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["report", *arguments]) == 1
    assert re.fullmatch("evostats: .*\n", capsys.readouterr().err)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["ioh", "ioh-two-objectives", "coco", "pycma"])
def test_published_logs_reach_a_report_in_one_command(published_logs, name, tmp_path):
    assert main(["report", str(published_logs / name), "-o", str(tmp_path / "r.html")]) == 0
    text = (tmp_path / "r.html").read_text("utf-8")
    assert "Convergence" in sections(text)
    by_one_indicator = ["by the hypervolume alone" in note for note in of_class(text, "caveat")]
    assert by_one_indicator == ([True] if name == "ioh-two-objectives" else [])


@pytest.mark.parametrize("short", [("A",), ("A", "B")])
def test_a_factor_that_only_changes_the_budget_shows_no_effect_at_equal_cost(page, short):
    noise = np.random.default_rng(0).random(10)
    rows = [
        {
            "algorithm": a,
            "mutation": m,
            "run": r,
            "evaluations": 100 * g,
            "fitness": 100 / g + noise[r],
        }
        for a in "AB"
        for m in (0.1, 0.2)
        for r in range(10)
        for g in range(1, 3 if a in short and m == 0.1 else 11)
    ]
    text = page(evostats.from_dataframe(pd.DataFrame(rows), sense="min"))
    assert of_class(text, "headline")[0] == "No factor shows an effect."
