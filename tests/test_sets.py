"""Distinct elements, and arrays as sets."""

import itertools

import numpy
import pytest
from oracle import assert_matches, check, check_raises, sample

import braze

NANS = numpy.array([2, numpy.nan, 1, -0.0, numpy.nan, 0.0, 2, numpy.inf])


def repetitive(shape, dtype, seed=0):
    return (sample(shape, "uint8", seed) % 23).astype(dtype)


@pytest.mark.parametrize("shape", [(), (0,), (1,), (7, 30)])
@pytest.mark.parametrize("dtype", ["bool", "int16", "uint64", "float16", "float64", "complex64"])
def test_unique_with_each_choice_of_results(dtype, shape):
    for wanted in itertools.product([False, True], repeat=3):
        check(lambda xp, a, wanted=wanted: xp.unique(a.T, *wanted), repetitive(shape, dtype))


@pytest.mark.parametrize("equal_nan", [False, True])
def test_unique_with_nan(equal_nan):
    for values in NANS, NANS[[1, 4]], numpy.array([1j, complex(numpy.nan, 1), 1j, complex(2, numpy.nan)]):
        check(lambda xp, a: xp.unique(a, True, True, True, equal_nan=equal_nan), values)


@pytest.mark.parametrize("shape", [(40, 3), (30, 2, 2), (6, 50), (0, 3), (3, 0)])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_unique_slices(shape, axis):
    values = sample(shape, "bool").astype("float32")
    values[len(values) // 2 :] = values[: (len(values) + 1) // 2]
    check(lambda xp, a: (xp.unique(a, axis=axis), xp.unique(a, True, True, True, axis)), values)


def test_unique_in_the_array_api():
    values = NANS.reshape(2, 4)
    for name in "unique_all", "unique_counts", "unique_inverse":
        got, want = getattr(braze, name)(braze.asarray(values)), getattr(numpy, name)(values)
        assert got._fields == want._fields
        assert_matches(got, want)
    assert_matches(braze.unique_values(braze.asarray(values)), numpy.sort(numpy.unique_values(values)))


@pytest.mark.parametrize("members", [0, 1, 5, 40, 3000])
@pytest.mark.parametrize("dtypes", [("int8", "int64"), ("float32", "uint8"), ("complex64", "float64")])
def test_isin(dtypes, members):
    elements, tests = sample((20, 30), "int8").astype(dtypes[0]), repetitive(members, dtypes[1])
    check(lambda xp, a, b: (xp.isin(a.T, b), xp.isin(a, b, invert=True), xp.isin(3, b)), elements, tests)


@pytest.mark.parametrize("repeats", [1, 10, 1000])
def test_isin_is_exact(repeats):
    check(lambda xp, a: xp.isin(a, a[1:]), numpy.tile(NANS, repeats))
    signed = braze.asarray([-1, 2**62, 2**62 + 1] * repeats)
    unsigned = braze.asarray([2**64 - 1, 2**62 + 1] * repeats, "uint64")
    assert braze.isin(signed, unsigned).tolist() == [False, False, True] * repeats
    assert braze.in1d(unsigned[None], signed).tolist() == [False, True] * repeats


@pytest.mark.parametrize("name", ["intersect1d", "union1d", "setdiff1d", "setxor1d"])
def test_operations_on_two_sets(name):
    first, second = repetitive((5, 4), "int16"), repetitive(17, "float32", seed=1)
    for pair in (first, second), (first[:0], second), (first, second[:0]), (NANS, NANS[1:3]):
        check(lambda xp, a, b: getattr(xp, name)(a, b), *pair)
    if name != "union1d":
        check(lambda xp: getattr(xp, name)([5, 1, 9, 3], [3, 4, 5], assume_unique=True))


def test_intersection_with_indices():
    first, second = repetitive((5, 4), "int32"), repetitive(17, "int64", seed=1)
    for pair in (first, second), (first, second[:0]):
        check(lambda xp, a, b: xp.intersect1d(a, b, return_indices=True), *pair)


@pytest.mark.parametrize(
    "program",
    [
        lambda xp: xp.unique([1, 2], axis=1),
        lambda xp: xp.isin([1], [1], kind="hash"),
        lambda xp: xp.isin([1.0], [1], kind="table"),
        lambda xp: xp.isin([1], xp.array([-100, 100], "int8"), kind="table"),
    ],
)
def test_bad_arguments(program):
    check_raises(program)
