import re
from pathlib import Path

import pytest

import evostats


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write files of text or bytes into an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def written(files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())

    return written


@pytest.fixture
def follow(write):
    """Expect a question, run every call that it prints, and return the logs by their meanings."""

    def followed(source, doubt, sense="min", **options):
        is_frame = hasattr(source, "columns")
        with pytest.raises(ValueError, match=doubt) as error:
            (evostats.from_dataframe if is_frame else evostats.read)(source, sense=sense, **options)
        offers = re.findall(r"^  If (.*):\n    (.*)$", str(error.value), re.MULTILINE)
        names = {"evostats": evostats, "frame": source}
        return {meaning: eval(call, names) for meaning, call in offers}

    return followed


@pytest.fixture
def follow_text(write, follow):
    """Write text to a file, and follow the question about it."""

    def followed(text, doubt, name="log.csv", **options):
        write({name: text})
        return follow(name, doubt, **options)

    return followed
