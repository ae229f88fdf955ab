"""custom.ufunc: calls, types and fusion."""

import pickle

import numpy
import pytest
from oracle import assert_matches, sample

import braze
from braze import custom

pytestmark = pytest.mark.emulated

LARGER = "T larger(T a, T b) { return a > b ? a : b; }"
LOOKUP = "T lookup(const T *table, int i) { return table[i - 1]; }"


def ops(result):
    return [kernel.ops for kernel in braze.explain(result).kernels]


def stored(values):
    array = braze.asarray(values)
    braze.synchronize()
    return array


def test_it_is_a_ufunc():
    larger = custom.ufunc(LARGER)
    assert isinstance(larger, braze.ufunc)
    assert (larger.__name__, larger.nin, larger.nout, larger.identity) == ("larger", 2, 1, None)
    assert "ff->f" in larger.types
    assert custom.ufunc(LARGER) is larger is pickle.loads(pickle.dumps(larger))


def test_broadcasting_and_options():
    larger, a, b = custom.ufunc(LARGER), sample((3, 1)), sample(5, seed=1)
    want = numpy.maximum(a, b)
    assert_matches(larger(a, b), want)
    assert_matches(larger.outer(a[:, 0], b), want)
    out = braze.zeros((3, 5))
    assert larger(a, b, out=out, where=b > 0) is out
    assert_matches(out, numpy.where(b > 0, want, 0))
    assert_matches(larger(1.0, 2), numpy.float64(2))
    assert_matches(larger(a[:0], b), want[:0])


@pytest.mark.parametrize(
    "a, b, options, dtype",
    [
        ("int8", 3, {}, "int8"),
        ("uint8", "int8", {}, "int16"),
        ("float32", 0.5, {}, "float32"),
        ("float16", "float16", {}, "float32"),
        ("int32", 0.5, {}, "float64"),
        ("float64", 1, {"dtype": "float32"}, "float32"),
        ("bool", "bool", {}, "bool"),
    ],
)
def test_t_is_the_promoted_type(a, b, options, dtype):
    a, b = sample(9, a), sample(9, b, 1) if isinstance(b, str) else b
    assert_matches(custom.ufunc(LARGER)(a, b, **options), numpy.maximum(a, b, dtype=dtype))


def test_declared_types_convert_and_new_numbers_compile_nothing():
    source = """
    #include <math.h>
    #define U 2  // a name that the engine's own kernels use
    typedef float real;
    static const int offsets[] = {0, 100};
    static real halved(real x) { return x / U; }
    unsigned long long mixed(real x, int8_t n, const bool flag) { return halved(x) * n + offsets[flag] + sqrt(4); }
    """
    mixed, x = custom.ufunc(source), stored([2.0, 5.0])
    assert_matches(mixed(x, 2.9, 7), numpy.uint64([104, 107]))
    before = braze._core.statistics()["compiles"]
    assert mixed(x, 4, False).tolist() == [6, 12]
    assert braze._core.statistics()["compiles"] == before
    with pytest.raises(OverflowError, match=r"mixed: .*128 out of bounds for int8"):
        mixed(x, 128, 0)
    with pytest.raises(TypeError, match="argument 1 is complex"):
        mixed(x * 1j, 1, 0)
    with pytest.raises(TypeError, match="no loop has"):
        mixed(x, 1, 0, dtype=float)


def test_a_result_of_type_t_follows_dtype():
    third = custom.ufunc("T third(int n) { return n / (T)3; }")
    assert_matches(third(braze.arange(5)), numpy.arange(5) / 3)
    assert_matches(third(braze.arange(5), dtype="int32"), numpy.arange(5, dtype="int32") // 3)


def test_complex_numbers_and_mixed_mathematics():
    z, w = sample(50, "complex64"), sample(50, "complex64", 1)
    formula = custom.ufunc("T f(T z, T w) { return (z * conj(w) + 2) / w - exp(z) * abs(w) + log(z).imag(); }")
    assert_matches(formula(z, w), (z * w.conj() + 2) / w - numpy.exp(z) * abs(w) + numpy.angle(z), 16, scale=8)
    x = abs(z)
    mixed = custom.ufunc("T f(T x) { return max(pow(x, 0.5), 1) + fmin(x, 1.0) + abs(-x) + isinf(INFINITY); }")
    assert_matches(mixed(x), numpy.maximum(x**0.5, 1) + numpy.minimum(x, 1) + x + 1, 4)


def test_it_fuses_with_built_in_ops_and_its_own_kind():
    a = sample(40_000)
    x, larger = stored(a), custom.ufunc(LARGER)
    namesake = custom.ufunc("#define SIGN -1\nT larger(T a) { return SIGN * a; }")
    other = custom.ufunc("#define SIGN 2\nT larger(T a) { return SIGN * a; }")
    result = other(namesake(larger(x * 2, 0.5)))[::2] + 1
    assert ops(result) == [("multiply", "larger", "larger", "larger", "add")]
    assert_matches(result, numpy.maximum(a * 2, 0.5)[::2] * -2 + 1)


def test_it_follows_a_reduction_in_its_kernel():
    a = sample((300, 300), "int64")
    steps = custom.ufunc("long steps(long n) { long k = 0; for (; n > 1; n /= 2) k++; return k; }")
    result = steps(abs(stored(a)).sum(axis=1))
    assert len(ops(result)) == 1
    assert_matches(result, numpy.log2(abs(a).sum(axis=1)).astype("int64"))


def test_sixteen_inputs_in_a_long_formula():
    names = [f"x{i}" for i in range(16)]
    total = " + ".join(f"{i + 1} * {name}" for i, name in enumerate(names))
    wide = custom.ufunc(f"long wide({', '.join('long ' + name for name in names)}) {{ return {total}; }}")
    values = [sample((2, 3, 2, 2, 2), "int32", i) if i % 3 else i for i in range(15)]
    arrays, got, want = [braze.asarray(v) if i % 3 else v for i, v in enumerate(values)], 0, numpy.int64(0)
    for _ in range(12):
        got = wide(*arrays, got)
        want = sum((i + 1) * numpy.int64(value) for i, value in enumerate([*values, want]))
    assert_matches(got, want)
    with pytest.raises(ValueError, match="at most 24 axes"):
        wide(braze.broadcast_to(1, (2,) * 25), *[0] * 15)


def test_a_pointer_gets_the_whole_array():
    lookup, where = custom.ufunc(LOOKUP), sample((7, 5), "uint8") + 1
    table = braze.arange(40_000.0) * 2  # pending, and large enough to be inlined if it were read by elements
    assert_matches(lookup(table, where) + 1, (where - 1) * 2.0 + 1)
    assert_matches(lookup(table[::-2], where), 2 * (39_999 - 2.0 * (where - 1)))
    with pytest.raises(TypeError, match="argument 1 is for a pointer"):
        lookup(1.0, where)


def test_a_pointer_to_one_element_that_only_the_host_has():
    lookup, places = custom.ufunc(LOOKUP), stored(numpy.int32([1, 1]))
    assert_matches(lookup(braze.full(1, 3.0), places), numpy.full(2, 3.0))
    assert_matches(lookup(braze.full(1, 3.0) * 2, places[:1]), numpy.full(1, 6.0))


def test_a_pointer_sees_the_array_as_it_was_at_the_call():
    lookup, table = custom.ufunc(LOOKUP), stored(numpy.arange(3000.0))
    backwards = 3000 - braze.arange(3000)
    table += 1
    before = lookup(table, backwards)
    table += 1
    lookup(table, backwards, out=table)
    assert_matches(before, numpy.arange(3000.0, 0, -1))
    assert_matches(table, numpy.arange(3001.0, 1, -1))


def test_where_keeps_the_function_from_running():
    lookup, table, places = custom.ufunc(LOOKUP), stored([5.0, 6.0]), stored(numpy.int32([2, 1 << 30, 1]))
    twin = custom.ufunc(LOOKUP.replace("const ", ""))
    inside = places <= 2
    out = lookup(table, places, where=inside, out=braze.full(3, -1.0)) + twin(table, places * inside + ~inside)
    assert out.tolist() == [12, 4, 10]


def test_a_namesake_in_numpy_never_stands_in():
    add = custom.ufunc("T add(T a, T b) { return a - b; }")
    for call in (
        lambda: add(["a"], ["b"]),
        lambda: add(1.0, 2.0, out=numpy.zeros(())),
        lambda: add.outer(["a"], ["b"]),
        lambda: add.reduce(["a", "b"]),
        lambda: add.at(braze.zeros(2), [0], 1),
        lambda: add.reduceat(braze.zeros(2), [0]),
    ):
        with pytest.raises(TypeError):
            call()
