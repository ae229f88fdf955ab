"""Ranges, grids, special matrices and arrays from nested lists."""

import numpy
import pytest
from oracle import DTYPES
from tables import check_line, check_line_raises, table

import braze


@table("""
    np.arange(5), np.arange(-3), np.arange(2, 11, 3), np.arange(9, -4, -4), np.arange(stop=3)
    np.arange(0, 1, 0.1), np.arange(1, 1.3, 0.1), np.arange(2.5), np.arange(1e-20, 5, 0.7), np.arange(3, 1, 0.5)
    np.arange(0.1, 50, 0.3, dtype="f4"), np.arange(0.1, 50, 0.3, dtype="f2"), np.arange(-3, 3, 0.5, dtype=int)
    np.arange(300, dtype="u1"), np.arange(9, 0, -1, dtype="u2"), np.arange(2, dtype=bool), np.arange(4, dtype="c8")
    np.arange(2**63, 2**63 + 9, 2, dtype="u8"), np.arange(2**62, 2**62 + 4), np.arange(0, 1, np.inf)
    np.arange(1 + 1j, 9 + 20j, 1 + 0.5j), np.arange(numpy.float32(4)), np.arange(numpy.uint8(4)), np.arange(i[0])
    2.6+ np.linspace(np.inf, np.inf, 3), np.linspace([np.inf, 1], [np.inf, 2], 3)
    np.signbit(np.arange(-0.0, 4))
    np.linspace(0, 1), np.linspace(-1, 7, 13, endpoint=False), np.linspace(2, 3, 1), np.linspace(2, 3, 0)
    np.linspace(-5, 5, 8, dtype=int), np.linspace(0, 1, 7, dtype="f4"), np.linspace(0, 3, 7, retstep=True)
    np.linspace(v, 9, 4), np.linspace(m, m[0], 3, axis=-1), np.linspace([1, 2], 5, 4, retstep=True)
    np.linspace(f[0, 0], 2, 5), np.linspace(numpy.float32(1), 2, 5)
    np.linspace(0, 5e-324 * 3, 10), np.linspace(0, 4j, 5)
    np.identity(3), np.identity(2, bool), np.tri(3), np.tri(3, 5, 1, int), np.tri(4, 2, -1, bool)
    np.diag(v), np.diag(v, -2), np.diag(m), np.diag(m, 3), np.diag(m, -9), np.diagflat(n[:2, :2], 1), np.diag(v[:0])
    np.diagonal(t), np.diagonal(t, 1, 2, 1), np.diagonal(t[:, ::-1], -1, -1, 0), np.diagonal(m).flags.writeable
    np.triu(m), np.tril(t, 1), np.triu(b, -1), np.tril(v), np.triu(odd, 1), np.tril(e)
    np.meshgrid(v, i), np.meshgrid(v, i, n, indexing="ij"), np.meshgrid(v, [1, 2], 3, sparse=True), np.meshgrid(v)
    np.meshgrid(v, w, copy=False), np.meshgrid()
    np.indices((2, 3)), np.indices((2, 0, 3), "f4"), np.indices((2, 3), sparse=True), np.indices(())
    np.fromfunction(lambda r, s, k: r * k + s, (3, 4), k=10), np.fromfunction(lambda r: r, (3,), dtype="i2")
    np.mgrid[:4], np.mgrid[-1:1:5j], np.mgrid[:2, 1:7:2], np.mgrid[0:1:3j, 2:3:0.25], np.mgrid[0:4:1j, :2]
    np.ogrid[:4], np.ogrid[:2, 0:1:4j, 5:1:-2]
    np.r_[v, 0, 1:4, 0:1:3j], np.r_[n[0], 7], np.r_[f[0], 0.5], np.r_[m, m], np.r_["-1", m, m], np.r_[1, 2]
    np.r_["0,2", v, w], np.r_["0,2,0", v, w], np.r_["1,3,-2", v, w], np.c_[v, w], np.c_[m, i[:4]], np.c_[[[1, 2]], 0]
    np.ix_([0, 1], i), np.ix_(b[0], []), m[np.ix_([0, 2], b[1])]
    np.array([[v.min(), 0], [1.5, v.max()]]), np.array([v, w]), np.array((v, list(range(7)), numpy.ones(7, "f4")))
    np.array([1, z, v[0]]), np.array([[1, 2], v[:2]]), np.array([True, n[0, 0]])
    np.array([n[0, 0], numpy.int8(1), True]), np.array([f[0, 0], 1.0]), np.array([v[0], 2.7], "i1"), np.array([e, e])
    np.array([m[:2, :2], [[1, z], (3, 4j)], [v[:2], range(2)]]), np.array([[[z]]]), np.array([*v] * 200)
    np.ndarray((2, 3), "i2").shape, np.ndarray((2, 3), order="F").strides, np.ndarray(2, "i4", bytes(range(8)))
    x = np.ndarray((2, 2), float, m, 16, (8, 40)); x[0] = 9; x
    np.asanyarray(m) is m, np.asanyarray([1, 2], "f4", "F"), np.asarray_chkfinite(m), np.require(m.T, "f4", "CW")
    np.require(m) is m, np.require(m[1:], None, ["O"]).base, np.require(m, requirements="F").strides
    2.1+ np.astype(m, "i1"), np.astype(m, float, copy=False) is m, np.astype(v[0], "f4")
""")
def test_exact(line):
    check_line(line)


@table("""
    np.logspace(0, 3, 7), np.logspace(1, 2, 4, False, 2)
    np.logspace(v, 2, 3, axis=1), np.logspace(0, 1, 3, base=[2, 3])
    np.geomspace(1, 1000, 4), np.geomspace(-8, -1, 5, False)
    np.geomspace(1j, 100j, 3), np.geomspace(abs(v), 9, 4, axis=1)
    np.geomspace(1, 256, 9, dtype="f4"), np.geomspace(2, 3, 1), np.geomspace(2, 3, 0), np.geomspace(-1 + 0j, 1, 5)
""")
def test_to_rounding(line):
    check_line(line, ulps=16)


@table("""
    np.arange()
    np.arange(start=3)
    np.arange(0, 5, 0)
    np.arange(np.nan)
    np.arange(1e30)
    np.arange(3, dtype=bool)
    np.arange(300, 310, dtype="u1")
    np.linspace(0, 1, -1)
    np.linspace(0, 1, 2.0)
    np.geomspace(0, 1)
    np.diag(t)
    np.diagonal(v)
    np.diagonal(m, 0, 1, -1)
    np.meshgrid(v, indexing="yx")
    np.ix_(m)
    np.r_[v, "1"]
    np.array([v, i])
    np.array([z, [1, 2]])
    np.array([[z, z], [z]])
    np.array([z, 300], "i1")
    np.ndarray(100, float, m)
    np.asarray_chkfinite(odd)
    np.require(m, None, ["C", "F"])
""")
def test_refuses(line):
    check_line_raises(line)


@pytest.mark.parametrize("dtype", DTYPES[1:])
def test_arange_in_each_dtype(dtype):
    check_line(f"np.arange(3, 100, 7, dtype={dtype!r})")


def test_dates_run_in_numpy(monkeypatch):
    monkeypatch.setenv("BRAZE_STRICT", "1")
    with pytest.raises(NotImplementedError):
        braze.arange(numpy.datetime64("2020-01"), numpy.datetime64("2020-04"))
