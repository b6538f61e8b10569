import pytest
from server.harness import ORGANISER
from server.organiser.desk import Desk


@pytest.fixture
def desk(site):
    with site.visitor(ORGANISER) as http:
        yield Desk(site, http)
