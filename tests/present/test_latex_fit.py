"""LaTeX's tables fit their page, and lose nothing in fitting it."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from tests.logs import suite

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def compiled(folder, name):
    """Run pdflatex, and refuse a document in which anything exceeds its room."""
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", f"{name}.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout[-600:]
    assert not re.findall(rb"Overfull.*|.*too large.*", done.stdout)


def comparison(groups, problems, name="A{}"):
    rng = np.random.default_rng(groups)
    values = 10 ** (rng.normal(size=(groups, problems, 8)) + rng.normal(0, 4, (1, problems, 1)))
    log = suite(values).assign_coords(algorithm=[name.format(i) for i in range(groups)])
    return log.evo.compare()


def test_a_table_spans_the_page_only_where_a_column_is_too_narrow():
    assert "table*" not in comparison(2, 3).evo.table("latex", cells="mean")
    assert "table*" in comparison(4, 3).evo.table("latex")
    assert "table*" not in comparison(4, 3).evo.table("latex", wide=False)
    assert "table*" in comparison(2, 3).evo.table("latex", cells="mean", wide=True)


def test_a_split_table_holds_each_number_once_and_nothing_is_below_7_points():
    result = comparison(15, 60)
    text = result.evo.table("latex", cells="mean", notation="E", width=6.5, label="tab:all")
    printed = re.findall(r"\d\.\d+E[+-]\d+", text.replace("$", ""))
    np.testing.assert_allclose(sorted(map(float, printed)), np.sort(result["mean"], None), 5e-3)
    assert text.count(r"\begin{table*}") == text.count("Continued") + 1 >= 4
    assert text.count(r"\label") == text.count("Holm") == 1
    assert set(re.findall(r"fontsize\{(\d+)", text)) == {"7", "8"}
    assert "resizebox" not in text


@needs_latex
@pytest.mark.parametrize("options", ["twocolumn", "onecolumn"])
def test_tables_of_any_size_fit(hostile, options, tmp_path):
    long = "A rather long name of WMW variant number {}"
    sizes = [comparison(k, 3) for k in (2, 3, 4, 5, 6, 9, 15)]
    sizes += [comparison(6, 70), comparison(2, 120), comparison(3, 3, long), comparison(9, 3, long)]
    tables = [x.evo.table("latex", cells="mean_std", notation="E") for x in sizes]
    tables += [x.evo.table("latex", wide=False) for x in sizes[:5]]
    others = [hostile.evo.mannwhitney(), hostile.evo.ert([3, 2]), hostile.evo.summary(over="run")]
    tables += [x.evo.table("latex") for x in others]
    source = rf"\documentclass[{options}]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    source += "\\clearpage\n".join(tables) + r"\end{document}"
    (tmp_path / "tables.tex").write_text(source, "ascii")
    compiled(tmp_path, "tables")
