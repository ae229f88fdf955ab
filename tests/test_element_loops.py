"""Loops that branch on single elements: the host follows their values, and must never be out of date."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
from oracle import DTYPES, check, needs, sample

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


def test_a_loop_that_the_host_cannot_follow_seldom_waits():
    a = braze.array(sample(3000))
    assert waits_in(lambda: [a.__setitem__(i, braze.sin(a[i - 1])) for i in range(3000)]) < 10


@pytest.mark.emulated
@pytest.mark.parametrize(("filled", "order"), [(0, "C"), (200, "C"), (0, "F")])
def test_the_host_runs_a_loop_of_exact_steps(filled, order):
    def program(xp):
        table = xp.ones((60, 200), "int64", order)
        for i in range(filled):
            table[0, i] = i
        for i, j in numpy.ndindex(59, 200):
            table[i + 1, j] = table[i, j] + table[i, j - 1] % 7
        return table

    before = braze._core.statistics()["kernels"]
    check(program)
    assert braze._core.statistics()["kernels"] - before < 300


def test_a_walk_down_columns_gets_a_window_that_is_wide_enough():
    a = braze.ones((300, 300))

    def walk():
        for j, i in numpy.ndindex(40, 300):
            a[i, j] = a[i - 1, j] + a[i, j - 1] * 0.1

    assert waits_in(walk) < 20


STEPS = [
    "a[i] = k",
    "a[i] = a[j] + 1",
    "a[i] += b[j] * 2",
    "b[j] = a[i] - k",
    "a[i] = xp.maximum(a[j], k)",
    "kept.append(a[i] * 3)",
    "kept.append(a[i].item())",
    "a.view('u1')[i] = k",
]
RARE_STEPS = [
    "kept.append(a.sum())",
    "kept.append(a[i : i + 9] * b[j])",
    "kept.append(xp.sort(b)[::500])",
    "kept.append(a[[i, j]])",
    "a[i : i + 2] = k",
    "b += a[j]",
    "a, b = b, a.copy()",
    "getattr(xp, 'synchronize', int)()",
]


@pytest.mark.parametrize("seed", range(12))
def test_random_loops(seed):
    def program(xp, a, b):
        generator = random.Random(seed)
        scope = {"xp": xp, "a": a + 1, "b": b, "kept": []}
        for _ in range(25):
            body = compile("\n".join(generator.sample(STEPS, generator.randint(1, 3))), "body", "exec")
            start, step, lag = (generator.choice(own) for own in (range(len(a)), [0, 1, 1, -1, 3, 997], [0, 1, 6000]))
            for k in range(generator.choice([3, 20, 120])):
                i = (start + k * step) % len(a)
                scope.update(i=i, j=(i - lag) % len(a), k=k)
                exec(body, scope)
            exec(generator.choice(RARE_STEPS), scope)
        return scope["a"], scope["b"], scope["kept"]

    length = [5, 300, 20_000][seed % 3]
    check(program, sample(length, "int64"), sample(length, "int64", 1))


@pytest.mark.emulated
def test_threads_that_share_an_array_lose_no_store(device):
    a = braze.zeros((4, 150), int)

    def fill(row):
        with device:
            for k in range(1500):
                a[row, k % 150] += 1
                if k % 97 == 0:
                    assert a[row].sum() == k + 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, range(4)))
    assert (a.get() == 10).all()


def test_a_product_keeps_its_factors_from_before_a_store():
    def program(xp, a, b):
        for changed in range(2):
            for k in range(40):
                a[k] = k
            xp.fft.fft(a), xp.fft.fft(b)
            product = a * b
            for k in range(40):
                (a, product)[changed][k] = 5
            yield xp.fft.ifft(product)

    check(lambda *args: list(program(*args)), sample(8192, "complex128"), sample(8192, "complex128"), ulps=64, scale=9)


@pytest.mark.emulated
def test_indices_are_checked_once_until_they_change():
    a, pairs = braze.array(sample(9)), braze.array([[0, -9], [8, 3]])
    a[pairs[:, 0]], a[pairs[:, 1]]
    assert waits_in(lambda: (a[pairs[:, 0]], a[pairs[::-1, 1]], a[braze.argsort(a)[2:]], a[braze.arange(9)])) == 0
    for wrong in lambda: a[:8][pairs[:, 0]], lambda: a[:8][braze.argsort(a)], lambda: a[braze.arange(1, 10)]:
        with pytest.raises(IndexError):
            wrong()
    for change in "i[1] = 9", "i += 9", "i.view('u1')[9] = 1", "braze.from_dlpack(i)[0] = 9", "i = i.view('u1')":
        scope = {"braze": braze, "i": braze.array([-1, 0, 2])}
        a[scope["i"]]
        exec(change, scope)
        with pytest.raises(IndexError):
            a.take(scope["i"])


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
    if "dlpack" in change:
        needs("numpy", "2.2.5", "import memory as read-only")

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


def test_reading_a_number_keeps_the_bits_of_a_nan():
    assert braze._core.host_scalar(braze.full(1, 0x7FFF, "uint16").view("float16")).view("uint16") == 0x7FFF
