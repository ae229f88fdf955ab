"""NumPy's dispatch protocols, copying and pickling."""

import copy
import operator
import pickle

import numpy
import pytest
import scipy.linalg
import scipy.ndimage
import scipy.optimize
import scipy.special
from oracle import DTYPES, assert_matches, needs, sample

import braze

X = sample((3, 4))

THROUGH_NUMPY = {
    "ufunc": lambda a: numpy.negative(a),
    "two results": lambda a: numpy.modf(a),
    "keywords": lambda a: numpy.add(a, 1, dtype="float32"),
    "out": lambda a: numpy.add(X, 1, out=a),
    "method": lambda a: numpy.maximum.reduce(a, axis=1),
    "reflected": lambda a: (X - a, numpy.float32(2) * a, a[0] < X, numpy.int8(1) + a[0, 0]),
    "matmul": lambda a: numpy.eye(3) @ a,
    "function": lambda a: numpy.concatenate([a, X]),
    "alias": lambda a: numpy.amax(a, 0),
    "submodule": lambda a: numpy.fft.fftshift(a),
    "like": lambda a: numpy.ones(2, like=a),
}


class Tagged(braze.ndarray):
    pass


@pytest.fixture(autouse=True)
def strict(monkeypatch):
    monkeypatch.setenv("BRAZE_STRICT", "1")


@pytest.mark.parametrize("name", THROUGH_NUMPY)
def test_numpy_hands_the_work_over(name):
    assert_matches(THROUGH_NUMPY[name](braze.array(X)), THROUGH_NUMPY[name](X.copy()))


def test_conversion_is_a_copy():
    a = braze.array(X)
    numpy.asarray(a)[...] = 0
    numpy.testing.assert_array_equal(numpy.asarray(a, "float32"), X.astype("float32"), strict=True)
    assert numpy.array([a[0, 0], a[1, 1]]).tolist() == [X[0, 0], X[1, 1]]
    with pytest.raises(ValueError, match="copy"):
        numpy.asarray(a, copy=False)


@pytest.mark.parametrize(
    "action",
    [
        operator.iadd,
        lambda host, a: numpy.multiply(a, 2, out=host, where=a > 0),
        lambda host, a: numpy.add.at(host, [0, 0], a[:2]),
        lambda host, a: numpy.copyto(host, a * 2),
        lambda host, a: numpy.putmask(host, a > 0, 5),
        lambda host, a: numpy.max(a[None] * 2, 0, host),
        lambda host, a: operator.setitem(host, a > 0, a[0, 0]),
    ],
)
def test_a_numpy_array_is_changed_in_place(action):
    got, want = X.copy(), X.copy()
    assert (action(got, braze.array(X)) is got) == (action(want, X) is want)
    numpy.testing.assert_array_equal(got, want)


def test_another_librarys_ufunc():
    a = braze.array(X)
    assert_matches(scipy.special.erf(a), scipy.special.erf(X), ulps=4)
    numpy.testing.assert_array_equal(scipy.special.ker(a), scipy.special.ker(X))
    assert scipy.special.ker(a, out=a) is a
    assert_matches(a, scipy.special.ker(X))
    needs("scipy", "1.16.0", "start a reduction by xlogy from zero")
    reduced = braze.special.xlogy.reduce(abs(braze.array(X)))
    assert_matches(reduced, scipy.special.xlogy.reduce(abs(X)), ulps=16, scale=1)


def test_scipy_gets_numpys_arrays_from_numpys_functions():
    assert scipy.linalg.circulant(braze.arange(3)).tolist() == [[0, 2, 1], [1, 0, 2], [2, 1, 0]]
    found = scipy.optimize.minimize(lambda x: x @ x, [1.0], jac=lambda x: 2 * braze.asarray(x), method="L-BFGS-B")
    assert abs(found.x) < 1e-6


def test_an_output_that_scipy_cannot_reach_is_refused():
    a = braze.array(X)
    numpy.testing.assert_array_equal(scipy.ndimage.maximum_filter(a, 2), scipy.ndimage.maximum_filter(X, 2))
    with pytest.raises((ValueError, RuntimeError), match=r"read-only|writeable"):
        scipy.ndimage.maximum_filter(a, 2, output=a)


def test_pandas_applies_a_ufunc_to_a_whole_column():
    column = pytest.importorskip("pandas").Series([1.0, 4.0])
    for function in braze.sqrt, lambda x: braze.sqrt(x):
        numpy.testing.assert_array_equal(column.apply(function), [1.0, 2.0], strict=True)


@pytest.mark.parametrize(
    "action",
    [
        lambda frame, mask: frame[mask],
        lambda frame, mask: frame[0][mask],
        lambda frame, mask: frame.index[mask],
        lambda frame, mask: frame.loc[mask, 1],
        lambda frame, mask: frame.iloc[mask],
        lambda frame, mask: frame.loc.__setitem__((mask, 1), 9.0) or frame,
        lambda frame, mask: frame.assign(chosen=mask),
    ],
)
def test_pandas_takes_a_mask(action):
    pandas = pytest.importorskip("pandas")
    got, want = (action(pandas.DataFrame(X.copy()), xp.array([True, False, True])) for xp in (braze, numpy))
    assert got.equals(want)


@pytest.mark.parametrize("labels", [range(3), [0, 1, 5], [0.0, 1.0, 2.5]])
def test_pandas_is_not_left_to_add_a_label_that_it_has(labels):
    pandas = pytest.importorskip("pandas")
    frame, one = pandas.DataFrame(numpy.eye(3), index=labels, columns=labels), braze.array([0, 9]).argmax()
    for action in frame.index.__contains__, lambda k: frame.loc.__setitem__(k, 7), lambda k: frame.__setitem__(k, 7):
        with pytest.raises(NotImplementedError, match=r"miss its label 1, .* x\.item\(\)"):
            action(one)
    assert numpy.array_equal(frame, numpy.eye(3))
    frame.loc[one + 8] = 1
    assert (frame.index[-1], *frame.iloc[-1]) == (9, 1, 1, 1)


def test_a_library_may_mix_in_masked_arrays():
    masked = numpy.ma.masked_less(X, 0)
    assert numpy.broadcast_arrays(braze.ones(4), masked, subok=True)[1].count() == masked.count()


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("action", [numpy.add, operator.mul, operator.sub, numpy.dot])
def test_a_matrix_keeps_its_own_rules(action):
    square, matrix = X[:, :3], numpy.matrix(X[:, 1:])
    for order in 1, -1:
        got, want = (action(*(a, matrix)[::order]) for a in (braze.array(square), square))
        assert type(got) is numpy.matrix
        numpy.testing.assert_allclose(got, want, rtol=1e-14)


def test_other_array_types_get_their_turn():
    class Other:
        def __array_ufunc__(self, *args, **kwargs):
            return "theirs"

        __array_function__ = __radd__ = __array_ufunc__

    a = braze.ones(2)
    assert braze.sin(Other()) == braze.ptp(Other()) == "theirs"
    assert numpy.add(a, Other()) == numpy.concatenate([a, Other()]) == a + Other() == "theirs"


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickle(protocol):
    cube = sample((2, 3, 4))
    hosts = [cube, cube.T, cube.transpose(1, 2, 0), cube[:, :0], numpy.array(1.5), *(sample(2, d) for d in DTYPES)]
    for host in hosts:
        restored = pickle.loads(pickle.dumps(braze.asarray(host), protocol))
        assert_matches(restored, host)
        assert restored.size == 0 or restored.strides == host.strides
        assert restored.flags.writeable
    a = braze.asarray(cube)
    assert_matches(pickle.loads(pickle.dumps((a[0, 0, 0], a[::-1, 1]), protocol)), (cube[0, 0, 0], cube[::-1, 1]))


def test_pickle_out_of_band():
    buffers = []
    data = pickle.dumps(braze.arange(1000), 5, buffer_callback=buffers.append)
    assert len(data) < 200
    assert_matches(pickle.loads(data, buffers=buffers), numpy.arange(1000))


# These bytes are in users' files. They must load for ever.
VERSION_1 = (
    b"\x80\x03cbraze.serialization\nrestore\n(K\x01cbraze\nndarray\nX\x03\x00\x00\x00<i2K\x02K\x03\x86K\x01K\x00\x86"
    b"C\x0c\x01\x00\x04\x00\x02\x00\x05\x00\x03\x00\x06\x00tR"
    b"cbraze.serialization\nrestore\n(K\x01cbraze\nscalar\nX\x03\x00\x00\x00<f4))C\x04\x00\x00\xc0?tR\x86."
)


def test_version_1_pickles_load(device):
    array, scalar = pickle.loads(VERSION_1)
    assert_matches((array, scalar), (numpy.array([[1, 2, 3], [4, 5, 6]], "int16"), numpy.float32(1.5)))
    assert array.flags.f_contiguous
    assert array.device == device


@pytest.mark.emulated
def test_a_pickle_names_no_device():
    data = pickle.dumps(braze.ones(2))
    with braze.Device("cpu"):
        assert pickle.loads(data).device == "cpu"


def test_a_later_format_is_refused():
    with pytest.raises(pickle.UnpicklingError, match="format 2"):
        pickle.loads(VERSION_1.replace(b"(K\x01", b"(K\x02"))


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))])
def test_copies(duplicate):
    a = braze.array(X)
    twin = duplicate(a.T)
    a[...] = 0
    assert_matches((twin, duplicate(twin[0, 0])), (X.T, X[0, 0]))
    assert twin.flags.f_contiguous
    tagged = a.view(Tagged)
    tagged.notes = ["a note"]
    assert (type(duplicate(tagged)), duplicate(tagged).notes) == (Tagged, ["a note"])
    assert (duplicate(tagged).notes is tagged.notes) == (duplicate is copy.copy)
