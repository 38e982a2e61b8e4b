import importlib.util
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from extras import OPTIONAL_MODULES

import evostats


def pytest_sessionstart():
    """Refuse an environment in which a pass would say nothing about a plain install."""
    if not Path(evostats.__file__).is_relative_to(sys.prefix):
        pytest.exit(f"{evostats.__file__} is not the installed wheel.", 1)
    if installed := [name for name in OPTIONAL_MODULES if importlib.util.find_spec(name)]:
        pytest.exit(f"A plain install would not have {installed}.", 1)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")
