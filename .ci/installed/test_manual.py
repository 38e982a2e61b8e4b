"""The manual's own examples: its python blocks, its notebooks and its commands."""

import ast
import json
import re
import shlex
import subprocess
import sysconfig
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from extras import needs_more
from files import write_command_inputs

import evostats

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
NOTEBOOKS = sorted((ROOT / "docs" / "notebooks").glob("*.ipynb"))
BLOCK = re.compile(r"^```(?:python|\{code-cell\})\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ evostats (.*)", re.MULTILINE)


def blocks_of(page):
    text = page.read_text("utf-8")
    if page.suffix == ".md":
        return BLOCK.findall(text)
    cells = ["".join(c["source"]) for c in json.loads(text)["cells"] if c["cell_type"] == "code"]
    return [cell.replace("from IPython.display import HTML", "HTML = str") for cell in cells]


def names_in(block, context):
    nodes = ast.walk(ast.parse(block))
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def runnable(blocks):
    """Leave out the blocks that need more, and those that use what one of them would have made."""
    unmade, kept = set(), []
    for block in blocks:
        made = names_in(block, ast.Store)
        if needs_more(block) or (names_in(block, ast.Load) - made) & unmade:
            unmade |= made
        else:
            unmade -= made
            kept.append(block)
    return kept


@pytest.mark.parametrize(
    "page", [page for page in PAGES + NOTEBOOKS if blocks_of(page)], ids=lambda page: page.name
)
def test_a_page_runs_and_its_figures_render(page):
    blocks = runnable(blocks_of(page))
    if not blocks:
        pytest.skip(f"all of {page.name} needs an extra or an optimiser")
    names = {"__name__": "example", "evostats": evostats}
    for block in blocks:
        exec(compile(block, page.name, "exec"), names)
        for figure in map(plt.figure, plt.get_fignums()):
            figure.canvas.draw()
            assert figure.axes
        plt.close("all")


def run(line):
    command = [Path(sysconfig.get_path("scripts"), "evostats"), *shlex.split(line, comments=True)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "line",
    [
        line
        for page in PAGES
        for line in COMMAND.findall(page.read_text("utf-8"))
        if "--chunks" not in line
    ],
)
def test_a_command_runs_and_writes_its_output(line):
    write_command_inputs()
    run(line)
    for output in re.findall(r"(?:-o|--export) (\S+)", line):
        assert Path(output).stat().st_size


def test_the_report_of_the_readme():
    run("report")
    assert '<img src="data:image/' in Path("report.html").read_text("utf-8")


def test_the_survey_is_reproduced():
    assert run("reproduce").splitlines()[-1].startswith("541 of 545 printed cells match")
