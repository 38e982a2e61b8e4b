import pytest

import evostats


@pytest.fixture
def read(tmp_path):
    def written(files, newline="\n", **options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, newline=newline)
        return evostats.read(tmp_path, **options)

    return written
