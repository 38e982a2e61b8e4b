import runpy
from pathlib import Path

import matplotlib
import pytest

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).parents[2] / "simulators"


@pytest.mark.parametrize(
    ("script", "generations", "last_table", "figures"),
    [
        ("de_jong", 61, "against mutation 0.001", 2),
        ("fister", 4, "Median result", 3),
        ("spot", 4, "per 1,000 evaluations", 2),
        ("feinman", 4, "Mean score by level", 2),
        ("tuning", 10, "on fresh seeds", 1),
    ],
)
def test_a_short_study_runs_to_its_end(
    script, generations, last_table, figures, monkeypatch, capsys, tmp_path
):
    matplotlib.use("agg")
    monkeypatch.syspath_prepend(FOLDER)
    options = ["--runs=2", f"--generations={generations}", f"--figures={tmp_path}"]
    monkeypatch.setattr("sys.argv", [script, *options])
    runpy.run_path(str(FOLDER / f"{script}.py"), run_name="__main__")
    assert last_table in capsys.readouterr().out
    assert len([*tmp_path.glob("*.png")]) == figures
