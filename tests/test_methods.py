"""The methods of arrays, their flags and flat iterators."""

import io
import operator
import pickle

import numpy
import pytest
from oracle import DTYPES, assert_matches, check, check_raises, sample

import braze

GRID = sample((4, 6), "int64")


def changed(action):
    """The program that gives an array after `action`, which must return None."""
    return lambda xp, a: (action(a) is None, a)


CALLS = {
    "argsort": lambda xp, a: a.argsort(0, kind="stable"),
    "argpartition": lambda xp, a: a[0][a[0].argpartition(2)[2]],
    "choose": lambda xp, a: ((a % 2).choose([a, -a]), (a % 2).choose(7, 8)),
    "clip": lambda xp, a: (a.clip(0), a.clip(max=3), a.clip(-5, 5, a)),
    "compress": lambda xp, a: a.compress([True, False, True], axis=1),
    "conj": lambda xp, a: (a.conj() is a, (a * 1j).conj(), (a > 0).conjugate()),
    "diagonal": lambda xp, a: (a.diagonal(1), a.trace(-1)),
    "dot": lambda xp, a: a.dot(a.T),
    "repeat": lambda xp, a: a.repeat(2, 0),
    "round": lambda xp, a: (a.round(-1), (a / 4).round(), (a / 4)[0, 0].round(1)),
    "searchsorted": lambda xp, a: xp.arange(9).searchsorted(a, "right"),
    "take": lambda xp, a: (a.take([1, -1], 1), a.take(99, mode="clip")),
    "item": lambda xp, a: (a.item(7), a.T.item(-2), a.item(1, 2), a.item((3, -1)), a[:1, :1].item(), a[0].item(1)),
    "data": lambda xp, a: (bytes(a.T.data), bytes(a), a.data.shape),
    "tolist": lambda xp, a: a.T.tolist(),
    "tobytes": lambda xp, a: [view.tobytes(order) for view in (a, a.T, a.T[::2]) for order in "CFAK"],
    "contains": lambda xp, a: (a[1, 1] in a, 0.5 in a, a[2] in a, None in a),
    "format": lambda xp, a: (f"{a}", f"{xp.array(2.5):.3f}"),
    "fill": changed(lambda a: a[:, ::2].fill(2.9)),
    "fill from a scalar": changed(lambda a: a.fill(a.max())),
    "put": changed(lambda a: a.T.put([0, 5, -1], [1, 2])),
    "sort": changed(lambda a: a[1:].T.sort()),
    "partition": lambda xp, a: (a.partition(2) is None, a[:, 2]),
    "setfield": changed(lambda a: a.setfield(3, "int8", 1)),
    "byteswap in place": lambda xp, a: (a.byteswap(True) is a, a),
    "flat iteration": lambda xp, a: (list(a.T.flat), len(a.flat), list(xp.array(3).flat)),
    "flat comparison": lambda xp, a: a.T.flat > 0,
    "flat assignment": changed(lambda a: setattr(a.T, "flat", [1, 2, 3, 4, 5])),
    "flat diagonal": changed(lambda a: operator.setitem(a.flat, slice(None, None, 7), 0)),
}

ERRORS = {
    "item of many": lambda xp, a: a.item(),
    "item out of range": lambda xp, a: a.item(24),
    "item with too many indices": lambda xp, a: a.item(0, 0, 0),
    "fill with many": lambda xp, a: (a / 2).fill([1, 2, 3, 4, 5, 6]),
    "sort flattened": lambda xp, a: a.sort(None),
    "resize of a view": lambda xp, a: a[1:].resize(99),
    "resize with gaps": lambda xp, a: a[:, ::2].resize(12),
    "field": lambda xp, a: a.getfield("int32", 6),
    "flat out of range": lambda xp, a: a.T.flat[24],
    "flat array out of range": lambda xp, a: a.T.flat[[0, -25]],
    "flat with two indices": lambda xp, a: a.flat[0, 0],
    "flat of floats": lambda xp, a: a.T.flat[xp.ones(2)],
    "flat with a new axis": lambda xp, a: a.flat[None],
    "unknown flag": lambda xp, a: a.flags["Q"],
    "fixed flag": lambda xp, a: setattr(a.flags, "c_contiguous", False),
}

FLAT_KEYS = [5, -1, numpy.s_[3:20:4], numpy.s_[::-1], numpy.s_[:0], ..., [1, -3, 7], numpy.array([[0, 9], [4, 2]])]


@pytest.mark.parametrize("name", CALLS)
def test_method(name):
    check(CALLS[name], GRID)


@pytest.mark.parametrize("name", ERRORS)
def test_errors(name):
    check_raises(ERRORS[name], GRID)


def test_no_method_is_missing():
    on_host_only = {"ctypes"}
    public = {name for name in dir(numpy.ndarray) if not name.startswith("_")}
    removed = {"itemset", "newbyteorder", "ptp", "tostring"}
    assert public - set(dir(braze.ndarray)) - removed == on_host_only


@pytest.mark.parametrize("axes", [(0, 1), (1, 0)])
@pytest.mark.parametrize("key", [*FLAT_KEYS, numpy.arange(24) % 5 == 0], ids=str)
def test_flat_indexing(key, axes):
    def program(xp, a):
        flat = a.transpose(axes).flat
        read = flat[key]
        flat[key] = 99 if isinstance(key, int) else [70, 80, 90]
        return read, a

    check(program, GRID)


def test_flat_iterator_knows_its_place():
    a = braze.array(GRID)
    flat = a.flat
    for _ in range(7):
        next(flat)
    assert (flat.index, flat.coords, flat.base is a) == (7, (1, 1), True)
    assert_matches(braze.asarray(a.T.flat), GRID.T.ravel())


@pytest.mark.parametrize("view", [lambda a: a, lambda a: a.T, lambda a: a[0], lambda a: a[:, ::2], lambda a: a[:0]])
def test_flags(view):
    def program(xp, a):
        flags = view(a).flags
        return repr(flags), flags.num, [flags[key] for key in ("C", "F", "W", "FNC", "FORC", "CA", "OWNDATA")]

    check(program, GRID)


def test_read_only_flag():
    a = braze.zeros(3)
    a.flags.writeable = False
    for write in (lambda: a.fill(1), a.sort, lambda: operator.iadd(a[1:], 1), lambda: setattr(a, "flat", 1)):
        with pytest.raises(ValueError, match="read-only"):
            write()
    a.setflags(write=True)
    a += 1
    assert a.tolist() == [1, 1, 1]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(6, 4), (5, 7), (3,), (0,)])
def test_resize_in_place(shape, order):
    def program(xp, a):
        a = a.copy(order)
        earlier = a + 1
        a.resize(shape, refcheck=False)
        return a, earlier

    check(program, GRID)


def test_resize_refuses_to_strand_a_view():
    a = braze.arange(4).copy()
    view = a[1:]
    with pytest.raises(ValueError, match="shared"):
        a.resize(9)
    del view
    a.resize(2, 3)
    assert a.tolist() == [[0, 1, 2], [3, 0, 0]]


@pytest.mark.parametrize("dtype", DTYPES)
def test_byteswap(dtype):
    check(lambda xp, a: (a.T.byteswap().tobytes(), a[0, 0].byteswap().tobytes(), a), sample((2, 3), dtype))


def test_files(tmp_path):
    a, file = braze.array(GRID), io.BytesIO()
    a.T.tofile(tmp_path / "raw")
    a.dump(tmp_path / "pickled")
    a.dump(file)
    assert (tmp_path / "raw").read_bytes() == GRID.T.tobytes()
    assert_matches([pickle.loads(data) for data in ((tmp_path / "pickled").read_bytes(), file.getvalue())], [GRID] * 2)
