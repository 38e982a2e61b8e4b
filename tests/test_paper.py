"""The manual's worked example makes a two-column paper from a real study."""

import contextlib
import re
import shutil
import subprocess

import numpy as np
import pytest

from tests.present.test_latex_fit import compiled, needs_latex
from tests.test_docs import BLOCK, PAPER, run_page

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    with contextlib.chdir(folder):
        return folder, run_page(PAPER)


def test_it_takes_at_most_20_lines_beyond_the_experiment():
    lines = BLOCK.findall(PAPER.read_text("utf-8"))[1].split("\n")
    assert len([line for line in lines if line]) <= 20


def test_the_table_holds_the_runs_mean_errors(paper):
    folder, names = paper
    log, source = names["log"], (folder / "paper.tex").read_text("utf-8")
    assert (log.sizes["algorithm"], log.sizes["problem"]) == (6, 24)
    errors = log.fitness.where(log.evaluations <= names["BUDGET"]).min("generation")
    means = errors.where(errors > 1e-8, 0).mean("run").transpose("problem", "algorithm")
    for problem, expected in zip(log.problem.values, means.values, strict=True):
        row = re.search(rf"^{problem.replace('_', '._')} &.*", source, re.MULTILINE)[0]
        printed = re.findall(r"\d\.\d+E[+-]\d+", row.replace("$", ""))
        np.testing.assert_allclose(np.array(printed, float), expected, rtol=5e-3)


@needs_latex
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_it_compiles_with_no_overfull_box(paper):
    folder, _ = paper
    compiled(folder, "paper")
    text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=folder).decode()
    captions = set(re.findall(r"(?:Table|Figure) \d", text))
    assert captions == {"Table 1", "Table 2", "Figure 1", "Figure 2", "Figure 3"}
