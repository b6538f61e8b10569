import pytest

from truthcast._runtime.compiled import compiling


@pytest.fixture(autouse=True)
def interpreted():
    """Compiling would take longer than these tests do. The laws check that it changes nothing."""
    with compiling(False):
        yield
