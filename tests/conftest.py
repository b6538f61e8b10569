import json
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings
from loopback import scheduler_in

from truthcast.cli.app import main
from truthcast.errors import InputError
from truthcast.io.layout import Layout
from truthcast.io.reading import read_panel

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real forecast sets."""
    if not os.environ.get("TRUTHCAST_DATA"):
        pytest.skip("set TRUTHCAST_DATA to the folder of real forecast sets")
    return Path(os.environ["TRUTHCAST_DATA"])


@pytest.fixture(scope="session")
def browser():
    """Debian's Chromium, through playwright: `with browser.new_page() as page: ...`."""
    if not shutil.which("chromium"):
        pytest.skip("install chromium to test pages in a browser")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield chromium
        chromium.close()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler's address, and a function that starts a worker for it."""
    with scheduler_in(tmp_path_factory.mktemp("dask")) as started:
        yield started


@pytest.fixture
def save(tmp_path):
    def write(content, name):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(save):
    """Read a contest from its files' text or bytes. Anything else is passed on as it is."""

    def panel(forecasts, outcomes=None, timing="auto", **layout):
        given = {"forecasts.csv": forecasts, "outcomes.csv": outcomes}
        sources = [save(item, name) if isinstance(item, str | bytes) else item for name, item in given.items()]
        return read_panel(*sources, timing=timing, layout=Layout(**layout))

    return panel


@pytest.fixture
def refusal(read):
    def message(*sources, **options):
        with pytest.raises(InputError) as caught:
            read(*sources, **options)
        return str(caught.value)

    return message


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command in this process: `cli("run", path, "--json").json`."""

    def invoke(*arguments):
        status = main([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return invoke
