import pytest


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    """Many small runs in one process would add up to compiling each learner. A test that wants that pins it."""
    monkeypatch.setenv("TRUTHCAST_COMPILE", "never")
