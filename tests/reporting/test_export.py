"""results.tex goes into a paper as it is."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from tests.logs import suite

PAPER = r"""\documentclass[%s]{article}
\usepackage{booktabs,graphicx}
\begin{document}
\section{Results}
\input{my_results/results}
\end{document}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    names = ["L-SHADE_2", "100% & #1", r"\input{x}", "(μ+λ)-ES", "Random search with restarts"]
    noise = np.random.default_rng(0).random((5, 6, 10, 3))
    values = 10.0 ** (4 * noise + np.arange(5)[:, None, None, None] - 10)
    log = suite(values, dims=("algorithm", "problem", "run", "generation"))
    log = log.assign_coords(algorithm=names, optimum=0.0, evaluations=("generation", [1, 2, 3]))
    log.evo.report(folder / "report.html", export=folder / "my_results")
    return folder


def test_it_sets_every_file_and_the_methods(folder):
    text = (folder / "my_results" / "results.tex").read_text("utf-8")
    files = {file.name for file in folder.glob("my_results/*") if file.suffix != ".csv"}
    assert set(re.findall(r"\\evostatsfolder ([^}]+)}", text)) == files - {"results.tex"}
    assert "(Holm, 1979)" in text
    assert "Holm, S. (1979)" in text


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="needs pdflatex")
@pytest.mark.parametrize("layout", ["onecolumn", "twocolumn"])
def test_it_compiles_with_no_overfull_box(folder, layout):
    (folder / f"{layout}.tex").write_text(PAPER % layout)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", layout]
    for _ in range(2):
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    output = done.stdout.decode(errors="replace")
    assert done.returncode == 0, output[-2000:]
    assert not re.findall("Overfull.*|Float too large.*|.*undefined.*|.*multiply.*", output)
