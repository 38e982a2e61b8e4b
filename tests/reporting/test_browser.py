"""The page in headless Chromium, with and without scripts."""

import contextlib
import io
import os
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from tests.logs import suite

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")

MARKUP = "</script><img src=x onerror=\"document.title='ran'\">"
GROUPS = ["DE", MARKUP, "a & b --> ${c}", *(f"a rather long name {i}" for i in range(6))]
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
BRIGHT_GROUPS = """figure => [...new Set(
    [...figure.firstElementChild.shadowRoot.querySelectorAll('[id^="group-"]')]
        .filter(mark => getComputedStyle(mark).opacity === "1")
        .map(mark => Number(mark.id.split("-")[1])))].sort()"""
PAGE_WIDTH = "document.documentElement.scrollWidth"


@pytest.fixture(scope="module")
def log():
    noise = np.random.default_rng(0).random((len(GROUPS), 2, 8, 4))
    values = 1e-9 * (noise + np.arange(len(GROUPS))[:, None, None, None] - np.arange(4))
    dims = ("algorithm", "problem", "run", "generation")
    return suite(values, dims=dims).assign_coords(algorithm=GROUPS)


@pytest.fixture(scope="module")
def opened(log, tmp_path_factory):
    from playwright.sync_api import sync_playwright

    address = log.evo.report(tmp_path_factory.mktemp("page") / "r.html", title=MARKUP).as_uri()
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0

    @contextlib.contextmanager
    def open_page(scripts=True, width=1200):
        size = {"width": width, "height": 800}
        with browser.new_context(
            java_script_enabled=scripts, viewport=size, offline=True
        ) as window:
            page, faults, requests = window.new_page(), [], []
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda message: faults.append(message.text))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(address)
            yield page
            assert not faults
            assert [url for url in requests if not url.startswith("data:")] == [address]

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=OFFLINE, chromium_sandbox=not as_root
        )
        yield open_page
        browser.close()


def downloaded(page, name):
    with page.expect_download() as download:
        page.click(f'a[download="{name}"]')
    return download.value.path().read_bytes()


@pytest.mark.parametrize("scripts", [True, False])
def test_the_page_is_whole_and_opens_on_the_finding(opened, log, scripts):
    with opened(scripts) as page:
        assert page.title() == page.inner_text("h1") == MARKUP
        assert page.inner_text(".headline").startswith("DE ranks first")
        assert MARKUP in page.inner_text("table")
        boxes = [each.bounding_box() for each in page.locator("figure > :first-child").all()]
        assert len(boxes) == 3
        assert all(box["height"] > 100 for box in boxes)
        assert boxes[0]["y"] + boxes[0]["height"] < 800
        assert page.is_visible("#groups") == scripts
        table = pd.read_csv(io.BytesIO(downloaded(page, "comparison.csv")))
        np.testing.assert_allclose(table["median"], log.evo.compare().evo.table()["median"])
        assert rb"\toprule" in downloaded(page, "comparison.tex")


def test_every_table_and_figure_can_be_taken(opened):
    with opened() as page:
        for ending, what in ((".svg", "figure"), (".csv", "table"), (".tex", "table")):
            assert page.locator(f'a[download$="{ending}"]').count() == page.locator(what).count()
        drawing = ElementTree.fromstring(downloaded(page, "convergence.svg"))
        assert drawing.findall(".//{*}path")
        assert not drawing.findall(".//{*}image")


def test_a_group_chosen_in_a_legend_is_highlighted_in_every_figure(opened):
    with opened() as page:

        def bright():
            return [figure.evaluate(BRIGHT_GROUPS) for figure in page.locator("figure").all()]

        everyone = [list(range(len(GROUPS)))] * 3
        assert bright() == everyone
        page.locator('[data-name="convergence"] [id^="legend"] [id^="group-1-"]').last.click()
        assert bright() == [[1]] * 3
        assert page.inner_text('[aria-pressed="true"]') == MARKUP
        page.get_by_role("button", name="DE", exact=True).press("Enter")
        assert bright() == [[0]] * 3
        page.click('[aria-pressed="true"]')
        assert bright() == everyone


@pytest.mark.parametrize("scripts", [True, False])
def test_the_page_fits_a_phone(opened, scripts):
    with opened(scripts, width=360) as page:
        assert page.evaluate(PAGE_WIDTH) == 360
        assert page.locator(".headline").bounding_box()["y"] < 400


def test_print_has_every_table_within_the_margins(opened):
    with opened(width=688) as page:  # A4 less the margins
        folded = page.locator("details table").first
        assert not folded.is_visible()
        page.emulate_media(media="print")
        assert folded.evaluate("table => table.checkVisibility()")
        assert page.evaluate(PAGE_WIDTH) == 688
        boxes = [table.bounding_box() for table in page.locator("table").all()]
        assert 600 < max(box["x"] + box["width"] for box in boxes) <= 688
        assert not page.is_visible("#groups")
