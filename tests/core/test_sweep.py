"""Sweeps on local cores, and on a real scheduler with worker processes on loopback."""

import os
import signal
import time
import warnings

import pytest
from loopback import free_address

from truthcast import InputError
from truthcast._runtime import sweep

LARGE = 10**9


def test_results_keep_their_order_on_any_number_of_workers():
    done = []
    results = sweep.sweep(
        lambda n: (n * n, os.getpid()), range(6), steps=LARGE, workers=2, progress=lambda *p: done.append(p)
    )
    assert [square for square, _ in results] == [0, 1, 4, 9, 16, 25]
    assert os.getpid() not in {process for _, process in results}
    assert done == [(count, 6) for count in range(1, 7)]


def test_a_worker_that_grows_is_replaced_without_a_word():
    def job(_):
        # The first job sets loky's baseline, and it looks again once a second has passed.
        kept = vars(os).setdefault("kept_by_test", [])
        kept.append(b"x" * (320_000_000 * (len(kept) == 1)))
        time.sleep(1.1 * (len(kept) == 2))
        return os.getpid()

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        processes = sweep.sweep(job, range(7), steps=LARGE, workers=2)
    assert len(set(processes)) > 2
    assert not [warning for warning in caught if "worker stopped" in str(warning.message)]


def test_a_small_sweep_stays_in_this_process():
    assert sweep.sweep(lambda _: os.getpid(), range(3), steps=10) == [os.getpid()] * 3


def test_a_cluster_without_workers_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(sweep, "WORKER_SECONDS", 0.2)
    with pytest.raises(InputError, match="has no workers"):
        sweep.sweep(abs, range(3), steps=LARGE, scheduler=cluster[0])


def test_a_sweep_survives_a_killed_worker(cluster):
    from distributed import Client

    address, start_worker = cluster
    victim, survivor = start_worker(), start_worker()
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)

    def job(number):
        time.sleep(0.05)
        return number * number, os.getpid()

    def kill_midway(done, _):
        if done == 10:
            victim.send_signal(signal.SIGKILL)

    results = sweep.sweep(job, range(40), steps=LARGE, scheduler=address, progress=kill_midway)
    assert [square for square, _ in results] == [number * number for number in range(40)]
    assert {process for _, process in results} == {victim.pid, survivor.pid}
    assert victim.wait(10) == -signal.SIGKILL


@pytest.mark.parametrize("address", ["tcp://{}:{}".format(*free_address()), "nonsense://"], ids=["closed", "malformed"])
def test_an_unreachable_scheduler_is_refused(address, monkeypatch):
    monkeypatch.setattr(sweep, "CONNECT_SECONDS", 0.3)
    with pytest.raises(InputError, match="No Dask scheduler answers"):
        sweep.sweep(abs, range(3), steps=LARGE, scheduler=address)
