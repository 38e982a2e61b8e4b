"""Runs the python blocks of each page, in order and in an empty folder."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import evostats

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAPER = ROOT / "docs" / "paper.md"  # test_paper.py runs it


def run_page(page):
    """Run a page's blocks, and return the names that they leave."""
    plt.switch_backend("agg")
    names = {"__name__": "example"}
    for block in BLOCK.findall(page.read_text("utf-8")):
        exec(compile(block, page.name, "exec"), names)
        plt.close("all")
    return names


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page != PAPER and BLOCK.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_the_examples_of_a_page_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_page(page)
    assert any(
        getattr(x, "__module__", getattr(x, "__name__", "")).startswith("evostats")
        for x in names.values()
    )


def test_the_api_page_lists_every_public_name():
    listed = set((ROOT / "docs" / "api.rst").read_text("utf-8").split())
    modules = {"EvoAccessor", "datasets", "simulators", "theory"}
    assert set(evostats.__all__) - modules <= listed
