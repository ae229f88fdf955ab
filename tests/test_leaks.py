"""References, host memory and device memory stay flat, whether calls succeed or fail. Try --calls=100000."""

import ctypes
import gc
import mmap
import os
import sys
from pathlib import Path

import emulator
import families
import numpy
import pytest
from oracle import DTYPES

import braze
from braze import _background, _core, cublas, cudart, cufft, cusolver
from braze.custom import mot

LIBC = ctypes.CDLL("libc.so.6")
pytestmark = [
    pytest.mark.usefixtures("quick_collections"),
    pytest.mark.skipif(not hasattr(LIBC, "mallinfo2"), reason="needs glibc 2.33"),
]

TWICE = mot.parse_cl_function("double twice(double x) { return 2 * x; }")


@pytest.fixture(autouse=True)
def no_compiler_at_work(configure):
    """It would take and free memory throughout, on a thread of its own."""
    configure(compile_after=1 << 60)
    _background.finish()


def failing(error, call):
    def attempt(a):
        try:
            call(a)
        except error:
            return ()
        raise AssertionError(f"no {error.__name__}")

    return attempt


def on_a_stream(a):
    with braze.Stream(), braze.Event():
        return a + 1


def own_kernels(a):
    b = TWICE.evaluate([a[0]], len(a))
    braze.custom.foreach("void halve(T *x, T by, int i) { x[i] /= by; }", b[::2], 2)(3)
    return b


CALLS = families.CALLS | {"streams": on_a_stream, "foreach and mot": own_kernels}
CALLS |= {f"refused {name}": failing(*refusal) for name, refusal in families.REFUSALS.items()}
# These take milliseconds, and each would leak kilobytes.
HANDLES = {
    "pinned memory": lambda: braze.empty_pinned(1 << 17),
    "cublas": lambda: cublas.Handle(),
    "cufft": lambda: cufft.cufftPlan1d(1000, "C2C", 3),
    "cusolver": lambda: cusolver.Handle(),
}
# A reference too many to one of these would cost no memory, and one too few would crash at last.
SHARED = [None, True, False, NotImplemented, ..., braze.ndarray, braze.scalar, *braze.scalar.__subclasses__()]
SHARED += map(numpy.dtype, DTYPES)

# Python's cache of attributes keeps thousands of the strings that it was asked for.
clear_caches = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache


class MallocInfo(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in "a b c d mapped f g used i j".split()]


def malloc_bytes():
    """The driver and the libraries keep their records of events, streams and plans here too."""
    LIBC.mallinfo2.restype = MallocInfo
    info = LIBC.mallinfo2()
    return info.used + info.mapped


def footprint(a):
    clear_caches()
    gc.collect()
    braze.synchronize()
    _background.finish()
    memory = braze.memory_info()
    counts = {f"references to {item!r}": sys.getrefcount(item) for item in [*SHARED, a.device]}
    counts |= {"references to the operand": sys.getrefcount(a), "objects": sys.getallocatedblocks()}
    counts |= {"bytes of malloc": malloc_bytes(), "bytes of arrays": memory.used}
    counts["bytes of address space"] = int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE
    if a.device != "cpu" and "PYTEST_XDIST_WORKER" not in os.environ:  # this counts every process
        counts["bytes of the card"] = memory.total - memory.free
    return counts


def allowance(item, calls):
    """Less than the smallest leak in each call would add, and bounded, so that a long run finds rarer ones."""
    if item in ("bytes of address space", "bytes of the card"):
        return 2 << 20
    if item == "bytes of malloc":
        return min(2048 + 4 * calls, 64 << 10)
    return 0 if item == "bytes of arrays" else min(8 + calls // 8, 100)


def leaks(call, calls):
    """What grows in both halves of the calls, unlike a cache that fills. While kernels compile, it goes on."""
    a, started = families.operand(6), braze.Event()

    def repeat(count):
        for turn in range(count):
            results = call(a)
            # Most are dropped before they have been computed. Reading waits for the device, and so is rarer.
            if turn % 64 == 0:
                families.on_host(results)
            elif turn % 4 == 0:
                started.record()

    sum([a + 1 for _ in range(3000)])  # fills the engine's lists of spare structs
    marks, compiles = [], []
    while True:
        repeat(calls // 2 if marks else min(calls // 2, 2000))
        marks.append(numpy.fromiter((counts := footprint(a)).values(), int))
        compiles.append(_core.statistics(a.device)["compiles"])
        if len(marks) < 3:
            continue
        grown = {
            item: halves
            for item, halves in zip(counts, numpy.diff(marks[-3:], axis=0).T.tolist(), strict=True)
            if min(map(abs, halves) if item.startswith("references") else halves) > allowance(item, calls // 2)
        }
        if not grown or compiles[-3] == compiles[-1] or len(marks) > 30:
            return grown


@pytest.mark.parametrize("name", CALLS)
def test_nothing_grows(name, device, request):
    if device != "cpu" and emulator.is_installed():
        pytest.skip("the emulator is too slow")
    assert leaks(CALLS[name], request.config.getoption("calls")) == {}


@pytest.mark.gpu
@pytest.mark.parametrize("name", HANDLES)
def test_handles_free_what_they_hold(name):
    assert leaks(lambda a: HANDLES[name](), 16) == {}


def test_each_kind_of_leak_is_noticed(device):
    if malloc_bytes() < 1 << 20 or sys.getallocatedblocks() == 0:
        pytest.skip("a memory checker has replaced the allocators")
    kept, blocks = [], []

    def leak(a):
        kept.append((a, (a + 1) if len(kept) % 4 == 0 else None, mmap.mmap(-1, 1 << 16)))
        blocks.append(ctypes.create_string_buffer(600))

    kinds = {"references to the operand", "objects", "bytes of malloc", "bytes of arrays", "bytes of address space"}
    assert set(leaks(leak, 100)) >= kinds


@pytest.mark.gpu
def test_the_drivers_leaks_are_noticed(device):
    if malloc_bytes() < 1 << 20:
        pytest.skip("a memory checker has replaced the allocators")
    blocks = []
    assert "bytes of malloc" in leaks(lambda a: _core.new_event(device), 2000)
    assert "bytes of malloc" in leaks(lambda a: blocks.append(cudart.cudaMalloc(256)), 200)
    for block in blocks:
        cudart.cudaFree(block)
