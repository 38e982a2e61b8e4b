import pytest

from evostats.io.recording import Recorder


@pytest.fixture(params=["memory", "disk"])
def recorder(request, tmp_path):
    path = tmp_path / "runs.store" if request.param == "disk" else None
    return lambda sense="min", **options: Recorder(sense, path, **options)
