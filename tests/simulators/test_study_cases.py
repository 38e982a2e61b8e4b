import re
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


@pytest.mark.parametrize(
    ("script", "settings", "arguments"),
    [
        ("calibration", {"POOL": 200}, {}),
        ("calibration_designs", {}, {"parts": []}),
        ("calibration_bbob", {"EVALUATIONS": 20}, {"functions": 2}),
    ],
)
def test_the_page_has_every_row_of_the_calibration_study(script, settings, arguments, capsys):
    root = Path(__file__).parents[2]
    main = runpy.run_path(str(root / f"simulators/{script}.py"))["main"]
    main.__globals__.update(settings)
    main(trials=4, seed=1, **arguments)
    page = (root / "docs/calibration.md").read_text(encoding="utf-8")
    printed, stated = (
        {
            re.sub(r"[\d.]+", "", "".join(row.split("|")[1:3]))
            for row in text.splitlines()
            if "|" in row
        }
        for text in (capsys.readouterr().out, page)
    )
    assert len(printed) > 5
    assert printed <= stated
