import pytest

from tests.ragged.forcing import always_ragged


@pytest.fixture
def ragged():
    """Make every log ragged, however small."""
    with always_ragged():
        yield
