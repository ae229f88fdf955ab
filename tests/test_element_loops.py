"""Loops that branch on single elements: the host follows their values, and must never be out of date."""

import random

import pytest
from oracle import DTYPES, check, sample

import braze


def waits_in(action):
    with braze.profile() as profile:
        action()
    return profile.total.waits


@pytest.mark.emulated
def test_branching_on_elements_seldom_waits():
    def insertion_sort(xp, a):
        for i in range(1, len(a)):
            while i > 0 and a[i - 1] * 2 > a[i] + a[i]:
                a[i - 1], a[i] = a[i], a[i - 1]
                i -= 1
        return a

    check(insertion_sort, sample(30))
    a = braze.array(sample(30))
    assert waits_in(lambda: insertion_sort(braze, a)) < 8


@pytest.mark.emulated
def test_a_scan_waits_a_few_times_for_each_window():
    host = sample(10_000)
    a, found = braze.array(host), []
    assert waits_in(lambda: found.extend(float(x) for x in a)) < 15
    assert found == host.tolist()


def test_picking_elements_without_reading_them_never_waits():
    a = braze.array(sample(100))
    assert waits_in(lambda: [a.__setitem__(i, braze.sin(a[i - 1])) for i in range(100)]) == 0


CHANGES = [
    "a[i] = 3",
    "a[i] = a[j] + a[i]",
    "a[i] = xp.maximum(a[j], a[i])",
    "a[i] = a.max()",
    "a[i : i + 1] = a[j]",
    "a[::-1][i] = a[j] * 2",
    "a.view('u1')[i] ^= 1",
    "a[[i]] = 1",
    "a[[i, j]] = a[[j, i]]",
    "xp.maximum.at(a, [i], a[j])",
    "a[:] = a[::-1]",
    "a.sort()",
    "xp.from_dlpack(a)[i] = 1 if i == j == 0 else a[i]",
    "xp.matmul(a.reshape(4, 4).copy(), xp.eye(4, dtype=a.dtype)[::-1], out=a.reshape(4, 4))",
]


@pytest.mark.emulated
@pytest.mark.parametrize("dtype", ["int8", "uint64", "float32"])
@pytest.mark.parametrize("change", CHANGES)
def test_reads_see_every_change(change, dtype):
    def program(xp, a):
        generator, seen = random.Random(0), []
        for _ in range(4):
            seen += [a[k].item() for k in range(16)]
            exec(change, {"xp": xp, "a": a, "i": generator.randrange(16), "j": generator.randrange(16)})
        return seen, a

    check(program, sample(16, dtype))


@pytest.mark.emulated
@pytest.mark.parametrize("dtype", DTYPES)
def test_the_host_gets_the_bits_that_the_device_gets(dtype):
    a = braze.array([0, 1, 7, 100, 127, -3, -128]).astype(dtype)
    a = a / 3 if a.dtype.kind in "fc" else a
    elements = [a[k] for _ in range(2) for k in range(7) if a[k].item() is not None][7:]
    names = "add multiply divide floor_divide remainder less maximum left_shift".split()
    for name in names:
        if a.dtype.kind in "biu" or name in names[:3]:
            results = [getattr(braze, name)(x, y) for x in elements for y in elements]
            on_device = braze.array(results).get()
            assert b"".join(braze._core.host_scalar(x).tobytes() for x in results) == on_device.tobytes()


def test_a_number_that_a_library_overwrites():
    check(lambda xp: float(xp.linalg.inv(xp.full((1, 1), 4.0))[0, 0]))
    check(lambda xp: complex(xp.fft.fft(xp.full(1, 4j), norm="forward").reshape(())))
