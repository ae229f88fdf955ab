"""Reductions and scans by users' functions, which need not commute and have no identity."""

import ctypes

import numpy
import pytest
from oracle import assert_matches, sample

import braze
from braze import custom

pytestmark = pytest.mark.emulated

# Composes maps x -> m * x + c, held as 16 bits each. No real operand is even, and it reports any that is.
COMPOSE = """
unsigned compose(unsigned f, unsigned g)
{
    if (!(f & g & 1))
        printf("!");
    return (f * g & 0xffff) | ((f >> 16) * g + (g >> 16)) << 16;
}"""
PLUS = "T plus(T a, T b) { return a + b; }"


def maps(shape):
    return numpy.random.default_rng(0).integers(0, 1 << 32, shape, "uint32") | 1


def composed(a, axis):
    """Running compositions, by doubling."""
    a, reach = numpy.moveaxis(a, axis, 0).copy(), 1
    while reach < len(a):
        f, g = a[:-reach], a[reach:]
        a[reach:] = (f * g & 0xFFFF) | ((f >> 16) * g + (g >> 16)) << 16
        reach *= 2
    return numpy.moveaxis(a, 0, axis)


LAYOUTS = [
    ((2,), 0),
    ((1001,), 0),
    ((150_003,), 0),
    ((5000, 3), 1),
    ((301, 100), 1),
    ((3, 9000), 1),
    ((9000, 3), 0),
    ((5, 2001), 0),
    ((700, 132), 0),
    ((7, 300, 10), 1),
]


@pytest.mark.parametrize("shape, axis", LAYOUTS)
def test_operands_stay_in_order(shape, axis, capfd):
    a, compose = maps(shape), custom.ufunc(COMPOSE)
    want = composed(a, axis)
    assert_matches(compose.reduce(a, axis), want.take(-1, axis))
    assert_matches(compose.accumulate(a, axis), want)
    ctypes.CDLL(None).fflush(None)
    assert not capfd.readouterr().out


def test_a_reversed_view_is_taken_in_its_own_order():
    a, compose = maps(1001), custom.ufunc(COMPOSE)
    assert_matches(compose.reduce(braze.asarray(a)[::-1]), composed(a[::-1], 0)[-1])


def test_initial_comes_first():
    a, compose, start = maps(1001), custom.ufunc(COMPOSE), 0x70003
    want = composed(numpy.insert(a, 0, start), 0)
    assert_matches(compose.reduce(a, initial=start), want[-1])
    assert_matches(compose.accumulate(a, initial=start), want[1:])
    assert_matches(compose.accumulate(a, initial=braze.asarray(start), exclusive=True), want[:-1])


@pytest.mark.parametrize("axis", [None, (0, 2), ()])
def test_any_axes_with_no_identity(axis):
    a, larger = -1 - sample((20, 9, 31), "uint8").astype("int16"), custom.ufunc("T f(T a, T b) { return max(a, b); }")
    assert_matches(larger.reduce(a, axis, keepdims=True), a.max(axis, keepdims=True))


def test_formulas_fuse_on_both_sides_and_change_no_bit(configure):
    plus, a = custom.ufunc(PLUS), sample((300, 301), "float32")
    x = braze.asarray(a)
    fused = plus.reduce(x * x[::-1], axis=1) * 2
    assert [kernel.ops for kernel in braze.explain(fused).kernels] == [("multiply", "plus.reduce", "multiply")]
    beside = x.sum(axis=1), plus.reduce(x, axis=1), x - plus.reduce(x, axis=1, keepdims=True)
    assert_matches(fused, (a * a[::-1]).sum(axis=1) * 2, 16, scale=40)
    assert_matches(beside, (a.sum(1), a.sum(1), a - a.sum(1, keepdims=True)), 16, scale=20)
    configure(fuse=False)
    assert_matches(plus.reduce(x * x[::-1], axis=1) * 2, fused.get())


def test_long_sums_are_accurate():
    assert_matches(custom.ufunc(PLUS).reduce(braze.full(1 << 18, 0.1, "float32")), numpy.float32(0.1 * (1 << 18)), 16)


def test_dtype_and_out():
    plus, a, out = custom.ufunc(PLUS), sample((4, 50), "uint8"), braze.zeros(4)
    assert plus.reduce(a, 1, "complex128", keepdims=True).tolist() == a.sum(1, keepdims=True).tolist()
    assert plus.reduce(a, 1, out=out) is out
    assert out.tolist() == a.sum(1, "uint8").tolist()
    with pytest.raises(ValueError, match=r"plus.reduce: `out` has shape \(4,\)"):
        plus.reduce(a, 0, out=out)


def test_empty_and_single_axes():
    plus, nothing = custom.ufunc(PLUS), braze.zeros((0, 3), "float32")
    with pytest.raises(ValueError, match=r"plus.reduce: zero-size array"):
        plus.reduce(nothing)
    with pytest.raises(ValueError, match="must be one number"):
        plus.reduce(nothing, initial=[1, 2, 3])
    assert_matches(plus.reduce(nothing, initial=2), numpy.float32([2, 2, 2]))
    assert_matches(plus.reduce(nothing, None, initial=2), numpy.float32(2))
    assert_matches(plus.reduce(nothing, 1), numpy.float32([]))
    assert_matches(plus.accumulate(nothing, exclusive=True), nothing.get())
    assert_matches(plus.reduce(numpy.float32([[-0.0, 1]])), numpy.float32([-0.0, 1]))
    assert_matches(plus.accumulate(numpy.float32([5]), exclusive=True), numpy.float32([0]))


def test_functions_that_cannot_fold():
    with pytest.raises(ValueError, match="only a function of two operands"):
        custom.ufunc("T same(T a) { return a; }").reduce([1, 2])
    with pytest.raises(TypeError, match=r"less.accumulate: .*must have one type"):
        custom.ufunc("bool less(T a, T b) { return a < b; }").accumulate([1, 2])
    with pytest.raises(TypeError, match="works in uint32, not in float64"):
        custom.ufunc(COMPOSE).reduce([1, 3], dtype=float)
    for method in custom.ufunc(PLUS).reduce, custom.ufunc(PLUS).accumulate:
        with pytest.raises(numpy.exceptions.AxisError, match="plus"):
            method([1, 2], axis=1)
