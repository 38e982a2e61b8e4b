import pytest

from evostats.reporting import rendering
from evostats.reporting.parts import Text


@pytest.fixture
def without_figures(monkeypatch):
    """Spare the drawing where a test reads only words and tables."""
    monkeypatch.setattr(rendering, "_drawings", lambda part, *_: [Text(part.name, "figure")])
