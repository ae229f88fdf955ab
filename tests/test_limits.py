"""Impossible requests are refused at once, and long programs cost in proportion."""

import sys
import tracemalloc

import pytest

import braze
from braze import _core


def endless(*items):
    """A list of the items, in which None stands for the list itself."""
    whole = []
    whole += [whole if item is None else item for item in items]
    return whole


IMPOSSIBLE = {
    "bytes": lambda x: braze.zeros((1 << 40, 1 << 40)),
    "length": lambda x: braze.zeros(1 << 63),
    "range": lambda x: braze.arange(1e30),
    "broadcast": lambda x: braze.broadcast_to(x[0], (1 << 40, 1)) + braze.broadcast_to(x[0], 1 << 40),
    "empty reshape": lambda x: x[:0].reshape(1 << 40, 1 << 40, 0),
    "repeat": lambda x: x.repeat(1 << 62),
    "padding": lambda x: braze.pad(x, 1 << 62),
    "empty product": lambda x: braze.zeros((1 << 31, 0)) @ braze.zeros((0, 1 << 31)),
    "transform": lambda x: braze.fft.fft(x, 1 << 60),
    "strides": lambda x: braze.lib.stride_tricks.as_strided(x, (1000,), (1 << 40,)),
    "dimensions": lambda x: braze.zeros((1,) * 65),
    "stacked dimensions": lambda x: braze.stack([braze.zeros((1,) * 64)] * 2),
    "itself": lambda x: braze.array(endless(None)),
    "itself twice": lambda x: braze.array(endless(None, None)),
    "itself and an array": lambda x: braze.array(endless(x, None, None)),
    "itself as an operand": lambda x: x + endless(None, None),
    "itself as an index": lambda x: x[endless(None, None)],
    "itself as a value": lambda x: x.__setitem__(..., endless(None, None)),
    "itself to join": lambda x: braze.concatenate(endless(x, None)),
}


@pytest.mark.parametrize("name", IMPOSSIBLE)
def test_an_impossible_array_is_a_value_error(name):
    with pytest.raises(ValueError, match=r"too big|[Mm]aximum|outside|sequence"):
        IMPOSSIBLE[name](braze.arange(3.0))


@pytest.mark.parametrize("use", [braze.asnumpy, braze.sort, braze.fft.rfft, lambda a: a[-1].item()])
def test_an_array_beyond_the_device_is_a_memory_error(use):
    with pytest.raises(MemoryError, match="allocate"):
        use(braze.zeros(1 << 50))


def test_64_dimensions_work():
    a = braze.arange(8).reshape((2, 2, 2) + (1,) * 61)
    assert (a + a.T).sum() == 2 * 8 * 28


def chain(count):
    y = braze.zeros(8, int)
    for _ in range(count):
        y = y[::-1] + 1
    return y[0]


def views(count):
    y = braze.arange(count + 1)
    for _ in range(count):
        y = y[1:]
    return y[0]


def concatenation(count):
    return braze.concatenate([braze.ones(3, int) for _ in range(count)]).sum() // 3


@pytest.mark.parametrize("job", [chain, views, concatenation])
def test_ten_times_the_job_costs_ten_times_as_much(job):
    """In kernels, Python's calls and the peak of memory. demos/benchmarks/scaling.py measures the time."""

    def costs(count):
        calls = 0

        def count_call(*_):
            nonlocal calls
            calls += 1

        braze.synchronize()
        before = _core.statistics(reset_peak=True)
        tracemalloc.start()
        sys.setprofile(count_call)
        try:
            assert job(count) == count
            host_bytes = tracemalloc.get_traced_memory()[1]
        finally:
            sys.setprofile(None)
            tracemalloc.stop()
        after = _core.statistics()
        return calls, host_bytes, after["kernels"] - before["kernels"], after["peak_bytes"] - before["used_bytes"]

    job(6000)
    for small, large in zip(costs(6000), costs(60_000), strict=True):
        assert large <= 20 * small + 100
