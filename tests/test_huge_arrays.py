"""Arrays of more than 2**31 and 2**32 elements. Most are ramps, whose results NumPy can give piece by piece."""

import numpy
import pytest
from oracle import assert_matches, sample

import braze

pytestmark = [pytest.mark.gpu, pytest.mark.huge]

PERIOD = 251  # a prime, so an index that has lost a high bit finds another value


@pytest.fixture(params=[46_343, 65_539], ids=["2**31", "2**32"])
def side(request):
    """Its square is just beyond the limit."""
    before = braze.limit_memory(total=64 << 30)
    yield request.param
    braze.free_cached_memory()
    braze.limit_memory(**before)


def ramp(size, dtype="uint8"):
    a = (braze.arange(size) % PERIOD).astype(dtype)
    braze.synchronize()
    return a


def ramp_total(count):
    rest = count % PERIOD
    return count // PERIOD * (PERIOD * (PERIOD - 1) // 2) + rest * (rest - 1) // 2


def assert_samples(a, value_at):
    """Checks the elements of a vector at both ends, and around each multiple of 2**30."""
    for middle in [*range(0, a.size, 1 << 30), a.size]:
        start, stop = max(middle - 3000, 0), min(middle + 3000, a.size)
        numpy.testing.assert_array_equal(a[start:stop].get(), value_at(numpy.arange(start, stop)))


def test_elementwise(side):
    n = side * side
    a = ramp(n)
    assert_samples(a, lambda i: i % PERIOD)
    assert_samples(a[::-1] ^ a, lambda i: ((n - 1 - i) % PERIOD) ^ (i % PERIOD))
    square = a.reshape(side, side)
    assert_samples(square.T.copy().reshape(-1), lambda i: (i % side * side + i // side) % PERIOD)
    assert_samples((square ^ square[-1]).reshape(-1), lambda i: (i % PERIOD) ^ ((n - side + i % side) % PERIOD))


def test_reductions(side):
    n = side * side
    a = ramp(n)
    square, rows = a.reshape(side, side), numpy.arange(side + 1) * side
    assert (a.sum(), braze.count_nonzero(a)) == (ramp_total(n), n - (n + PERIOD - 1) // PERIOD)
    assert square.sum(axis=1).tolist() == numpy.diff(ramp_total(rows)).tolist()
    assert square.sum(axis=0)[-1] == ((rows[1:] - 1) % PERIOD).sum()
    assert (a.mean().item(), a.var().item()) == pytest.approx((125, (PERIOD**2 - 1) / 12), rel=1e-5)
    a[-3] = 255
    assert (a.argmax(), a.max()) == (n - 3, 255)
    pairs = braze.broadcast_to(a[:, None], (n, 2)).sum(axis=1, dtype="uint8")
    assert_samples(pairs[:-3], lambda i: 2 * (i % PERIOD) % 256)


def test_scans(side):
    a = ramp(side * side)
    assert_samples(a.cumsum(dtype="uint16"), lambda i: ramp_total(i + 1) % 65536)
    square = a.reshape(side, side)
    along_rows = square.cumsum(axis=1, dtype="uint8").reshape(-1)
    assert_samples(along_rows, lambda i: (ramp_total(i + 1) - ramp_total(i - i % side)) % 256)
    assert_matches(square.cumsum(axis=0, dtype="uint8")[:, -1], square[:, -1].get().cumsum(dtype="uint8"))


def test_indexing(side):
    n = side * side
    a, places = ramp(n), numpy.array([0, (1 << 31) + 1, n - 1])
    assert a[places].tolist() == (places % PERIOD).tolist()
    assert_samples(a[a > 0], lambda i: i % (PERIOD - 1) + 1)
    assert braze.flatnonzero(a == 0)[-1] == (n - 1) // PERIOD * PERIOD
    rows = a.reshape(side, side)[braze.arange(side)[::-1]].reshape(-1)
    assert_samples(rows, lambda i: ((side - 1 - i // side) * side + i % side) % PERIOD)
    a[places] = braze.array([253, 254, 255], "uint8")
    assert braze.flatnonzero(a > PERIOD).tolist() == places.tolist()


def test_sorting(side):
    n = side * side
    a, counts = ramp(n, "int16"), (n - numpy.arange(PERIOD) + PERIOD - 1) // PERIOD
    assert braze.bincount(a).tolist() == counts.tolist()
    ordered = braze.sort(a)
    assert_samples(ordered, lambda i: counts.cumsum().searchsorted(i, "right"))
    assert (ordered[1:] >= ordered[:-1]).all()
    assert ordered.searchsorted(braze.arange(PERIOD, dtype="int16"), "right").tolist() == counts.cumsum().tolist()
    assert braze.median(a) == 125


def test_argsort(side):
    n = side * side
    ends = ((n - numpy.arange(PERIOD) + PERIOD - 1) // PERIOD).cumsum()

    def place(rank):
        value = ends.searchsorted(rank, "right")
        return value + PERIOD * (rank - numpy.append(0, ends)[value])

    assert_samples(ramp(n).argsort(kind="stable"), place)


def test_products(side):
    n = side * side
    sparse = braze.zeros(n, "float32")
    sparse[[5, 1 << 31, n - 1]] = [1, 2, 3]
    square, thin = sparse.reshape(side, side), sample((side, 40), "int8").astype("float32")
    assert sparse @ sparse == 14
    for right in thin[:, 0], thin[:, :4], thin:
        product = square @ braze.asarray(right)
        assert_matches(product[[0, -1]], numpy.array([right[5], 3 * right[-1]]))
    del sparse, square
    for depth in 4, 40:
        outer = braze.asarray(thin[:, :depth]) @ braze.asarray(thin[::-1, :depth].T)
        assert_matches(outer[[0, side // 2, -1]], thin[[0, side // 2, -1], :depth] @ thin[::-1, :depth].T)
        del outer


@pytest.mark.parametrize("length", [1024, 1022])
def test_many_transforms(side, length):
    rows = side * side // length
    a = ramp(rows * length, "float32").reshape(rows, length)
    chosen = [0, (1 << 31) // length + 1, rows - 1]
    assert_matches(braze.fft.rfft(a)[chosen], numpy.fft.rfft(a[chosen].get()), ulps=10, scale=125 * length)


def test_one_long_transform(side):
    """An impulse gives a spiral."""
    n = 1 << (31 if side < 1 << 16 else 32)
    a = braze.zeros(n, "float32")
    a[n - 3] = 1
    places = numpy.array([1, n // 7, n // 2 - 1])
    wanted = numpy.exp(6j * numpy.pi * places / n).astype("complex64")
    assert_matches(braze.fft.rfft(a)[places], wanted, ulps=30, scale=1)


def test_a_transform_that_cufft_cannot_plan_names_the_limit():
    with pytest.raises((braze.CudaError, MemoryError, ValueError), match=r"2\*\*31|allocate"):
        braze.fft.rfft(braze.zeros(2 * 2_147_483_659, "float32"))[0].item()
    braze.free_cached_memory()
