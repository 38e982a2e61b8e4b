import runpy
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "simulators"


@pytest.mark.parametrize("case", range(1, 7))
def test_a_study_reports_on_one_run_and_then_on_several(case, capsys):
    (script,) = FOLDER.glob(f"case_{case}_*.py")
    smaller = {"populations": (25,)} if case == 6 else {}
    runpy.run_path(str(script))["main"](runs=3, **smaller)
    one, several = capsys.readouterr().out.split("\n3 runs", 1)
    assert "Kruskal" in one
    assert "|" in one
    assert several.count("\n") >= 2


def test_the_calibration_study_prints_every_row_of_its_page(capsys):
    root = Path(__file__).parents[2]
    main = runpy.run_path(str(root / "simulators/calibration.py"))["main"]
    main.__globals__["POOL"] = 200
    main(trials=10, seed=1)
    page = (root / "docs/calibration.md").read_text(encoding="utf-8")
    printed, stated = (
        [line.split("|")[1] for line in text.splitlines() if line.startswith("|")]
        for text in (capsys.readouterr().out, page)
    )
    assert printed == stated
