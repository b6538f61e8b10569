"""The commands that sweep, on a real scheduler."""

from pathlib import Path

import pytest

EXAMPLE = [Path(__file__).parents[2] / "examples" / name for name in ("forecasts.csv", "outcomes.csv")]
COMMANDS = [
    ("simulate", "--forecasters", 3, "--questions", 10, "--repeats", 3, "--learner", "wsu,lb-prod,elf"),
    ("plan", "--forecasters", 5, "--questions", 10, "--repeats", 200),
    ("compare", *EXAMPLE, "--learner", "wsu:0.1,exp3"),
]


@pytest.fixture(scope="module")
def client(cluster):
    from distributed import Client

    address, start_worker = cluster
    start_worker()
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(1, timeout=60)
        yield client


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_cluster_gives_the_same_results_as_this_machine(cli, cluster, client, command):
    def jobs_done():
        return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)

    before = jobs_done()
    assert cli(*command, "--scheduler", cluster[0], "--json").json == cli(*command, "--json").json
    assert jobs_done() > before
