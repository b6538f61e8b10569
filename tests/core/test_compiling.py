"""When a loop is compiled, and that the shortcuts in compiled code give what Python gives."""

import os
import subprocess
import sys
import threading
from typing import ClassVar, NamedTuple

import numpy as np
import pytest

from truthcast._runtime import compiled
from truthcast._runtime.arrays import prefetch, stretch
from truthcast._runtime.compiled import (
    BREAK_EVEN,
    LOADING,
    STEPS_PER_SECOND,
    Loop,
    compiling,
    compiling_in_background,
    expecting_repeats,
    kernel,
)
from truthcast._runtime.cores import on_all_cores
from truthcast._runtime.state import aligned_rows
from truthcast.contest.loading import load_panel
from truthcast.engine.replay import steps_in

JIT = "truthcast._runtime.jit"
PAYS = BREAK_EVEN + 2 * STEPS_PER_SECOND


def _job():
    return "interpreted"


def _machine_code():
    return "compiled"


@pytest.fixture
def new_process(tmp_path, monkeypatch):
    """Makes a loop that takes two seconds to compile, as a process that has not started numba would meet it."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("TRUTHCAST_COMPILE", raising=False)
    monkeypatch.delitem(sys.modules, JIT, raising=False)
    monkeypatch.setattr(compiled, "KERNELS", [])
    monkeypatch.setattr(Loop, "compiled", lambda _: _machine_code)
    return lambda: Loop(_job, compile_seconds=2)


@pytest.mark.parametrize(("steps", "path"), [(PAYS - 1, "interpreted"), (PAYS, "compiled")])
def test_a_first_run_compiles_only_if_that_takes_less_time(new_process, steps, path):
    assert new_process().sized(steps)() == path


def test_a_variant_that_takes_longer_to_compile_needs_more_work(new_process):
    assert new_process().sized(PAYS, "some", bulk=2)() == "interpreted"
    assert new_process().sized(2 * PAYS, "other", bulk=2)() == "compiled"


def test_a_cached_loop_is_used_once_loading_it_pays(new_process, monkeypatch):
    new_process().sized(PAYS)
    assert new_process().sized(BREAK_EVEN - 1)() == "interpreted"
    assert new_process().sized(BREAK_EVEN)() == "compiled"
    assert new_process().sized(BREAK_EVEN, "another variant")() == "interpreted"
    monkeypatch.setitem(sys.modules, JIT, None)
    assert new_process().sized(LOADING)() == "compiled"


def test_work_adds_up_within_a_process_and_across_them(new_process):
    loop, third = new_process(), PAYS // 3 + 1
    assert [loop.sized(third, "within")() for _ in range(3)] == ["interpreted", "interpreted", "compiled"]
    assert [new_process().sized(third, "across")() for _ in range(3)] == ["interpreted", "interpreted", "compiled"]


def test_small_runs_never_add_up_to_a_compile(new_process):
    assert {new_process().sized(BREAK_EVEN // 2)() for _ in range(30)} == {"interpreted"}


def test_work_that_will_be_repeated_compiles_at_once(new_process):
    with expecting_repeats(3):
        assert new_process().sized(PAYS // 3 + 1)() == "compiled"


def test_the_choice_can_be_forced_and_reaches_other_threads(new_process, monkeypatch):
    monkeypatch.setenv("TRUTHCAST_COMPILE", "never")
    loop, paths = new_process(), []
    assert loop.sized(10 * PAYS)() == "interpreted"
    with compiling(True):
        on_all_cores(lambda _: paths.append(loop.sized(1)()), range(2), threads=2)
    assert paths == ["compiled", "compiled"]


def _double(value):
    return 2 * value


def test_a_loop_compiled_in_the_background_is_then_used_for_any_work(monkeypatch):
    monkeypatch.delenv("TRUTHCAST_COMPILE", raising=False)
    loop, before = Loop(_double), set(threading.enumerate())
    with compiling(True), compiling_in_background():
        assert loop.sized(1)(4) == 8
    for thread in set(threading.enumerate()) - before:
        thread.join()
    with compiling_in_background():
        assert loop.sized(1) is loop.compiled()


def test_the_estimate_of_work_counts_questions_and_kinds_as_well_as_values():
    values = np.full(1200, 0.5)
    crowded, spread_out = (load_panel(values.reshape(count, -1), np.ones(count)) for count in (4, 400))
    numbers = load_panel(values.reshape(4, -1), np.ones(4), kind="number")
    assert steps_in(crowded) < steps_in(numbers) < steps_in(spread_out)


def _add_up(values, first, last):
    prefetch(values, first, last)
    part, total = stretch(values, first, last), 0.0
    for place in range(len(part)):
        total += part[place]
    return len(part), total


def test_a_compiled_stretch_is_a_slice():
    add_up = Loop(_add_up).compiled()
    for values in (np.arange(20.0), np.arange(40.0)[::2], np.zeros(0)):
        for first, last in ((0, 20), (3, 11), (7, 7)):
            assert add_up(values, first, last) == (len(values[first:last]), values[first:last].sum())


class Dial(NamedTuple):
    level: float
    gain: float


class DialAtZero(Dial):
    fixed_fields: ClassVar = {"level": 0.0}


class Desk(NamedTuple):
    dial: Dial


@kernel
def _reading(desk):
    return desk.dial.gain * desk.dial.level if desk.dial.level > 0 else -desk.dial.gain


def _read(desk):
    return _reading(desk)


def test_a_fixed_field_changes_no_result_and_no_other_type():
    read = Loop(_read).compiled()
    for dial in (DialAtZero(0.0, 3.0), Dial(2.0, 3.0), Dial(0.0, 3.0)):
        assert read(Desk(dial)) == _read(Desk(dial))


ON_ANOTHER_RELEASE = """
import sys, numba, numpy as np, truthcast
from truthcast._runtime.compiled import compiling

numba.version_info = numba.version_info._replace(short=(99, 0))
grid, results = np.random.default_rng(0).random((40, 11)), []
for compiled in (False, True):
    with compiling(compiled):
        result = truthcast.run(grid, grid[:, 0] > 0.5, pool="linear")
    results.append(np.concatenate([result.weights, result.records.scores, result.asked.consensus]))
np.testing.assert_allclose(*results, atol=1e-12)
assert "truthcast._runtime.jit" in sys.modules and "truthcast._runtime.linking" not in sys.modules
"""


def test_an_untested_release_of_numba_compiles_the_engine_without_the_shortcuts(tmp_path):
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", ON_ANOTHER_RELEASE], env=fresh, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("length", [1, 8, 13])
def test_aligned_rows_start_cache_lines_and_do_not_overlap(length):
    rows = aligned_rows(3, length)
    rows[1] = 1
    assert [row.ctypes.data % 64 for row in rows] == [0, 0, 0]
    assert rows.sum(axis=1).tolist() == [0, length, 0]
