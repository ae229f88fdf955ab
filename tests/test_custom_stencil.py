"""custom.stencil and custom.correlate2d."""

import pickle

import numpy
import pytest
import scipy.ndimage
import scipy.signal
from oracle import assert_matches, sample

import braze
from braze import custom

pytestmark = pytest.mark.emulated

MODES = ["constant", "wrap", "edge", "valid"]
SKEW = "T skew(const T *p) {{ return p[-{0}] + 3 * p[1] - 5 * p[{0}]; }}"
CORNERS = "T corners(const T *p, int stride) {{ return p[-{0} * stride - {1}] + 3 * p[{0} * stride + {1}] - p[1]; }}"


def padded(a, widths, mode):
    return (
        a if mode == "valid" else numpy.pad(a, widths, mode, **({"constant_values": 7} if mode == "constant" else {}))
    )


def skewed(a, radius, axis, mode):
    p = padded(numpy.moveaxis(a, axis, 0), [(radius, radius)] + [(0, 0)] * (a.ndim - 1), mode)
    n = max(len(p) - 2 * radius, 0)
    return numpy.moveaxis(p[:n] + 3 * p[radius + 1 :][:n] - 5 * p[2 * radius :][:n], 0, axis)


@pytest.mark.parametrize(
    "shape, axis, radius",
    [
        ((9001,), 0, 2),
        ((1,), 0, 2),
        ((70, 600), 1, 2),
        ((1500, 5), 1, 2),
        ((150, 130), 0, 2),
        ((2, 2500, 3), 1, 2),
        ((40, 5, 3), 1, 2),
        ((500, 70), 0, 200),
        ((2, 15_000), 1, 7000),
        ((15_000, 2), 0, 7000),
    ],
)
def test_one_axis(shape, axis, radius):
    a, skew = sample(shape, "int32"), custom.stencil(SKEW.format(radius), radius)
    for mode in MODES:
        assert_matches(skew(a, axis=axis, mode=mode, cval=7), skewed(a, radius, axis, mode))


@pytest.mark.parametrize("shape, radii", [((2, 70, 140), (1, 2)), ((2, 3), (1, 2)), ((100, 110), (45, 50))])
def test_two_axes(shape, radii):
    a, corners, (ry, rx) = sample(shape, "int64"), custom.stencil(CORNERS.format(*radii), radii), radii
    for mode in MODES:
        p = padded(a, [(0, 0)] * (a.ndim - 2) + [(ry, ry), (rx, rx)], mode)
        want = p[..., : -2 * ry, : -2 * rx] + 3 * p[..., 2 * ry :, 2 * rx :] - p[..., ry:-ry, rx + 1 : 1 - rx]
        assert_matches(corners(a, mode=mode, cval=7), want)


def test_views_and_outputs():
    a, skew = sample((6, 8), "int32"), custom.stencil(SKEW.format(2), 2)
    x = braze.asarray(a)
    assert_matches(skew(x.T[::-1], mode="wrap"), skewed(a.T[::-1], 2, 1, "wrap"))
    want = skewed(skewed(a, 2, 1, "edge"), 2, 0, "edge")
    for out in braze.zeros((8, 6), "int32").T, braze.zeros((6, 8)), x:
        assert skew(x, axis=(1, 0), mode="edge", out=out) is out
        assert out.tolist() == want.tolist()
    assert skew(x, mode="edge", out=x).tolist() == skewed(want, 2, 1, "edge").tolist()
    assert_matches(pickle.loads(pickle.dumps(skew))(a[:0]), a[:0])


def test_further_parameters_and_declared_types():
    rises = custom.stencil("bool rises(float *p, T step, const int *k) { return p[k[0]] - p[0] > step; }", 1)
    assert rises([1, 2, 4, 8], 1.5, [1], mode="edge").tolist() == [False, True, True, False]


def test_bad_calls():
    skew, a = custom.stencil(SKEW.format(2), 2), braze.zeros((3, 4), "int32")
    corners = custom.stencil(CORNERS.format(1, 2), (1, 2))
    for kind, message, call in [
        (ValueError, "mode must be one of", lambda: skew(a, mode="reflect")),
        (numpy.exceptions.AxisError, "skew: axis 2", lambda: skew(a, axis=2)),
        (numpy.exceptions.AxisError, "corners", lambda: corners(a[0])),
        (ValueError, "takes no axis", lambda: corners(a, axis=0)),
        (ValueError, "tuple of axes is empty", lambda: skew(a, axis=())),
        (TypeError, "but 2 were given", lambda: skew(a, 0)),
        (TypeError, "cval: expected a number", lambda: skew(a, cval="0")),
        (ValueError, "`out` has shape", lambda: skew(a, mode="valid", out=a)),
        (TypeError, "the destination is a ndarray of another library", lambda: skew(a, out=a.get())),
        (ValueError, "radius must be", lambda: custom.stencil(SKEW.format(1), -1)),
        (custom.CompileError, "takes `int stride`", lambda: custom.stencil(SKEW.format(1), (1, 1))),
        (custom.CompileError, "takes a pointer", lambda: custom.stencil("T f(T x) { return x; }", 1)),
        (ValueError, "two axes and not be empty", lambda: custom.correlate2d(a, [1, 2])),
    ]:
        with pytest.raises(kind, match=message):
            call()


def test_the_mean_of_bytes_does_not_wrap():
    assert_matches(custom.correlate2d(numpy.uint8([[200, 251, 3]]), (1, 2), mean=True), numpy.uint8([[225, 127]]))


def test_correlation_is_scipys():
    a, weights = sample((70, 90), "float32"), sample((4, 3), "float32", 1)
    assert_matches(custom.correlate2d(a, weights), scipy.signal.correlate2d(a, weights, "valid"), 8, scale=8)
    assert_matches(custom.correlate2d(a, weights, "edge"), scipy.ndimage.correlate(a, weights, mode="nearest"), 8, 8)
    assert_matches(
        custom.correlate2d(a, (2, 5), "wrap", mean=True), scipy.ndimage.uniform_filter(a, (2, 5), mode="wrap"), 8, 1
    )
