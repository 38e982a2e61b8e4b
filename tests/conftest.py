import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def published_logs():
    """The folder of logs that others published. It is not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "logs"
    if not folder.is_dir():
        pytest.skip("the published logs are absent")
    return folder


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
