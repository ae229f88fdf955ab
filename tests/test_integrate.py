"""braze.integrate against scipy.integrate."""

import numpy
import pytest
import scipy.integrate
from oracle import assert_matches, sample

import braze
from braze import integrate

RULES = ["trapezoid", "cumulative_trapezoid", "simpson"]


def check(name, y, **options):
    want = getattr(scipy.integrate, name)(y, **options)
    assert_matches(getattr(integrate, name)(braze.asarray(y), **options), want, ulps=64, scale=abs(y).sum() / 8)


@pytest.mark.parametrize("length", [2, 3, 4, 7, 10])
@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("name", RULES)
def test_rules_along_each_axis(name, axis, length):
    y = numpy.moveaxis(sample((length, 3, 4)), 0, axis)
    x = numpy.cumsum(1 + abs(sample(y.shape, seed=1)), axis)
    check(name, y, dx=0.25, axis=axis)
    check(name, y, x=x, axis=axis)
    check(name, y, x=numpy.arange(length) ** 1.5, axis=axis)


@pytest.mark.parametrize("dtype", ["float32", "complex64", "complex128", "int32"])
@pytest.mark.parametrize("name", RULES)
def test_dtypes(name, dtype):
    check(name, sample(9, dtype), dx=0.5)


@pytest.mark.emulated
@pytest.mark.parametrize("length", [100_000, 100_001])
def test_long_series(length):
    check("simpson", sample(length), dx=0.1)
    check("cumulative_trapezoid", sample(length), dx=0.1, initial=0)


def test_edges():
    check("cumulative_trapezoid", sample((3, 4)), x=numpy.arange(3), axis=0, initial=0)
    check("cumulative_trapezoid", sample(1), initial=0)
    check("simpson", sample(1))
    check("simpson", sample(6), x=numpy.array([0, 0, 1, 2, 2, 2.0]))
    check("simpson", sample(6), x=-(numpy.arange(6) ** 2))
    assert integrate.simpson([1, numpy.inf, 1]) == numpy.inf


@pytest.mark.parametrize("shape", [(5, 7), (1, 4), (3, 6, 2)])
def test_trapz2d(shape):
    z = sample(shape)
    want = scipy.integrate.trapezoid(scipy.integrate.trapezoid(z, dx=0.5), dx=3)
    assert_matches(integrate.trapz2d(braze.asarray(z), 0.5, 3), want, ulps=16, scale=10)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: integrate.simpson([]), "at least one point"),
        (lambda: integrate.simpson([1, 2, 3], x=[1, 2]), "as long as y"),
        (lambda: integrate.simpson([1, 2, 3], axis=1), "axis 1"),
        (lambda: integrate.cumulative_trapezoid([1, 2], x=[[1, 2]]), "1-D"),
        (lambda: integrate.cumulative_trapezoid([1, 2], initial=1), "None or 0"),
        (lambda: integrate.trapz2d([1, 2]), "two axes"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(("dtype", "step"), [("int16", 1000), ("int32", 10**5), ("int64", 10**10)])
@pytest.mark.parametrize("length", [5, 6])
def test_simpson_with_integer_points_far_apart(length, dtype, step):
    y, x = numpy.arange(length) ** 2 + 1.0, numpy.arange(length, dtype=dtype) * step
    assert_matches(integrate.simpson(y, x=x), scipy.integrate.simpson(y, x=x.astype(float)), ulps=64)
