import csv
import io
import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from markdown_it import MarkdownIt

from evostats.present.wording import format_pvalue
from tests.logs import results
from tests.present.conftest import HOSTILE
from tests.test_contract import CALLS, TESTS


class Cells(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.rows, self.tags, self.inside = [], set(), False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.rows += [[]] * (tag == "tr")
        if tag in ("td", "th"):
            self.rows[-1].append("")
            self.inside = True

    def handle_endtag(self, tag):
        self.inside &= tag not in ("td", "th")

    def handle_data(self, data):
        if self.inside:
            self.rows[-1][-1] += data


def test_the_comparison_has_bold_marks_totals_and_its_method(three):
    result = three.evo.compare(control="B")
    rows = Cells(result.evo.table("html")).rows
    median = np.median(three.fitness.sel(algorithm="A", problem="f0")[:, -1])
    assert rows[0] == ["problem", "A", "B", "C"]
    assert re.fullmatch(rf"{median:.4g} \(0\.\d+\) \+", rows[1][1])
    assert rows[-1][1:] == ["7 / 0 / 0", "", "0 / 7 / 0"]
    markdown = result.evo.table("markdown")
    assert all(
        line.split("|")[2].count("**") == line.count("**") == 2
        for line in markdown.split("\n")[2:9]
    )
    for fact in ("Mann-Whitney", "unit: the run", "n = 12", "40 evaluations", "Holm", "against B"):
        assert fact in markdown


def test_the_best_follows_the_sense(three):
    lines = three.evo.with_sense("max").evo.friedman(score="best").evo.table("markdown").split("\n")
    assert "**" not in lines[2]
    assert "**" in lines[3] + lines[4]


def test_a_frame_holds_each_pair_once_unrounded(three):
    result = three.sel(problem="f0").evo.mannwhitney()
    frame = result.evo.table()
    assert frame.index.tolist() == [("A", "B"), ("A", "C"), ("B", "C")]
    assert frame.loc[("B", "C"), "pvalue"] == result.pvalue.sel(a="B", b="C")
    assert frame["verdict"].tolist() == ["+", "+", "="]
    assert result.sel(a="B", b="A").evo.table()["verdict"].tolist() == ["-"]
    assert result.pvalue.evo.table().shape == (3, 3)
    assert result[["a12"]].evo.table().columns.tolist() == ["a12"]


@pytest.mark.parametrize("test", ["dunn", "mannwhitney", "wilcoxon", "conover", "tukey"])
@pytest.mark.parametrize("sense", ["min", "max"])
def test_verdicts_point_the_right_way(three, test, sense):
    log = three if sense == "min" else (-three).evo.with_sense("max")
    result = getattr(log.evo, test)() if hasattr(log.evo, test) else log.evo.posthoc(test)
    assert set(result.evo.table()["verdict"].xs("A", level="a")) == {"+"}
    assert "A is better than B" in result.evo.describe()
    assert "B is better than A" not in result.evo.describe()


def test_runs_of_unequal_cost_get_no_bold(three):
    dear = three.assign_coords(
        evaluations=three.evaluations.where(three.algorithm != "A", 9 * three.evaluations)
    )
    assert "**" in three.evo.table("markdown")
    assert "**" not in dear.evo.table("markdown")
    assert "unequal budgets" in dear.evo.table("markdown")


def test_no_p_value_is_written_as_zero_or_across_alpha():
    result = results([np.arange(3000), 5000 + np.arange(3000)]).evo.kruskal()
    assert result.pvalue == 0
    assert "p < 1e-300" in result.evo.describe()
    for p in (1e-5, 4e-17, 0.04999999, 0.05000001, 0.00099999):
        assert float(format_pvalue(p)) > 0
        assert (float(format_pvalue(p)) <= 0.05) == (p <= 0.05)


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_labels_stay_text_in_html_and_markdown(hostile, format):
    text = hostile.evo.compare().evo.table(format)
    parsed = Cells(text if format == "html" else MarkdownIt().enable("table").render(text))
    assert parsed.rows[0][1:] == HOSTILE
    assert [row[0] for row in parsed.rows[1:4]] == hostile.problem.values.tolist()
    assert not parsed.tags & {"b", "i", "em", "a"}


def test_labels_stay_text_in_a_spreadsheet(hostile):
    rows = list(csv.DictReader(io.StringIO(hostile.evo.compare().evo.table("csv"))))
    assert [row["algorithm"] for row in rows[:6]] == [
        f"'{x}" if x == "=1+1" else x for x in HOSTILE
    ]
    assert float(rows[0]["median"]) == hostile.evo.compare()["median"][0, 0]


@pytest.mark.parametrize("name", CALLS)
def test_every_result_has_a_table_and_a_description_that_windows_can_print(hostile, name):
    result = CALLS[name](hostile.isel(algorithm=slice(3)))
    frame, rows = result.evo.table(), Cells(result.evo.table("html")).rows
    assert len(frame)
    assert len({len(row) for row in rows}) == 1
    sentences = result.evo.describe()
    assert sentences.endswith(".")
    for code_page in ("cp1252", "cp437", "cp850"):  # what Windows redirects its output in
        (sentences + repr(result.evo)).encode(code_page)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_the_latex_compiles(hostile, packages, tmp_path):
    tables = [test(hostile).evo.table("latex", caption="50% of $") for test in TESTS.values()]
    body = "\\clearpage\n".join(tables)
    source = f"\\documentclass{{article}}\\usepackage{{{packages}}}\\begin{{document}}\n"
    source += body + "\\end{document}"
    (tmp_path / "tables.tex").write_text(source, "utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-draftmode", "tables.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-600:]
    assert b"too large" not in done.stdout
    assert r"DE\_rand/1 \& 50\%" in body


def test_captions_follow_budgets_and_selections(three):
    assert "Holm correction over the cells of each budget" in three.evo.compare(
        budget=[10, 20]
    ).evo.table("html")
    budgets = 10 + 10 * (three.problem == "f1")
    assert Cells(three.evo.compare(budget=budgets).evo.table("html")).rows[2][:2] == ["f1", "20"]
    text = three.sel(problem="f0").evo.kruskal().sel(algorithm=["B", "C"]).evo.describe()
    assert "1 more of the algorithms than are shown" in text
    assert "best mean rank" not in text
