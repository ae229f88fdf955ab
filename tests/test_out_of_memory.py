"""When memory runs out, every array keeps its value and the next call works."""

import contextlib
import ctypes
import gc
import re

import emulator
import families
import numpy
import pytest
from oracle import assert_matches, sample

import braze

pytestmark = pytest.mark.emulated

MEGABYTE = 1 << 20


@pytest.fixture(autouse=True)
def limits(device):
    gc.collect(1)
    before = braze.limit_memory()
    yield
    braze.limit_memory(**before)


def leave_room(nbytes):
    braze.limit_memory(total=braze.memory_info().used + nbytes)


def lift_limit():
    braze.limit_memory(total=1 << 62)


@pytest.fixture
def driver(device):
    """The emulator's counters."""
    if device == "cpu" or not emulator.is_installed():
        pytest.skip("needs a driver that can be made to fail")
    counters = [ctypes.c_int.in_dll(emulator.install(), f"emulator_{name}") for name in ("successes", "failures")]
    yield counters
    counters[1].value = 0


@pytest.mark.parametrize("side", [6, 170])
@pytest.mark.parametrize("name", families.CALLS)
def test_each_allocation_fails_in_turn(name, side, device, quick_collections):
    if name in families.NEED_LIBRARIES and device != "cpu" and emulator.is_installed():
        pytest.skip("needs NVIDIA's libraries")
    a, call = families.operand(side), families.CALLS[name]
    before, wanted = a.get(), families.on_host(call(a))
    room = failures = 0
    while True:
        braze.limit_memory(cached=0)
        leave_room(room)
        try:
            got = families.on_host(call(a))
            break
        except MemoryError as error:
            needed, free = map(int, re.search(r"allocate (\d+) bytes on .* has (\d+) bytes free", str(error)).groups())
        assert needed > free
        room, failures = room + needed - free, failures + 1
        assert_matches(a, before)
        lift_limit()
        assert_matches(a + 1, before + 1)
    assert failures > 0
    for mine, theirs in zip(got, wanted, strict=True):
        numpy.testing.assert_allclose(mine, theirs, rtol=1e-12, atol=1e-9)


@pytest.mark.parametrize("side", [40, 400])
def test_deferred_work_runs_exactly_once_however_often_it_fails(side, quick_collections):
    host = sample((side, side), "int64")
    wanted = families.in_place(host)
    braze.limit_memory(cached=0)
    for room in range(0, 4 * host.nbytes, host.nbytes // 3 + 1):
        a = braze.asarray(host)
        leave_room(room)
        results = families.in_place(a)
        with contextlib.suppress(MemoryError):
            braze.synchronize()
        lift_limit()
        assert_matches(results, wanted)
        del results


@pytest.mark.parametrize("length", [2, 5])
@pytest.mark.parametrize("side", [8, 200])
def test_each_call_of_the_driver_fails_in_turn(side, length, driver, quick_collections):
    """The values come out right in the end or, if a launch failed between two halves of a kernel, not at all."""
    host = sample((side, side), "int64")
    wanted = families.in_place(host)
    successes, failures = driver
    braze.limit_memory(cached=0)
    for turn in range(100):
        a = braze.asarray(host)
        successes.value, failures.value = turn, length
        results = families.in_place(a)
        with contextlib.suppress(MemoryError):
            braze.synchronize()
        untouched, failures.value = failures.value == length, 0
        try:
            assert_matches(results, wanted)
        except braze.CudaError as error:
            assert "lost" in str(error)
        del results
        assert_matches(a, host)
        if untouched:
            break
    assert 0 < turn < 99


def test_a_result_that_does_not_fit_blocks_nothing_else():
    x = braze.arange(1 << 15, dtype=float)
    leave_room(16 * MEGABYTE)
    huge = x[:, None] * x[:256]
    with pytest.raises(MemoryError, match=r"cannot allocate \d+ bytes on .*, which has \d+ bytes free"):
        float(huge[5, 3])
    x += 1
    x.sort()
    assert (x.sum(), x[3]) == (x.size * (x.size + 1) / 2, 4)
    with pytest.raises(MemoryError):
        braze.synchronize()
    lift_limit()
    assert huge[5, 3] == 15


def test_a_result_does_not_share_the_fate_of_its_kernel():
    x = braze.ones(MEGABYTE)
    leave_room(x.nbytes // 2)
    x += 1
    doubled = x * 2
    assert x.sum() == 2 * x.size
    lift_limit()
    assert doubled.min() == doubled.max() == 4


def test_a_call_on_shared_memory_that_fails_has_no_effect_later():
    a = braze.ones(MEGABYTE)
    a.__dlpack__()
    leave_room(MEGABYTE)
    pending = braze.ones(MEGABYTE).cumsum()
    with pytest.raises(MemoryError):
        a += pending[::-1]
    lift_limit()
    assert (a.max(), pending[-1]) == (1, MEGABYTE)


def test_garbage_and_the_cache_make_way():
    gc.collect()
    leave_room(12 * MEGABYTE)
    cycle = [braze.asarray(numpy.ones(MEGABYTE))]
    cycle.append(cycle)
    braze.asarray(numpy.ones(MEGABYTE // 3))
    del cycle
    a = braze.full(11 * MEGABYTE, 1, "int8")
    braze.synchronize()
    assert a[::1000].all()


def test_the_figures_follow_the_arrays():
    gc.collect()
    braze.limit_memory(cached=20 * MEGABYTE)
    braze.ones(MEGABYTE).get()
    braze.free_cached_memory()
    before = braze.memory_info()
    arrays = [braze.ones(MEGABYTE) for _ in range(4)]
    during = braze.memory_info()
    del arrays
    after = braze.memory_info()
    assert (before.cached, during.used - before.used) == (0, 32 * MEGABYTE)
    assert (after.used, after.cached) == (before.used, 16 * MEGABYTE)
    assert after.used < after.peak < after.total > after.free > 0


def test_a_limit_is_a_size():
    with pytest.raises(ValueError, match="bytes, not -1"):
        braze.limit_memory(-1)
