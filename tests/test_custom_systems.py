"""The examples of neurotools, SkePU and the forum's expression library, as docs/custom.rst spells them."""

import numpy
import pytest
from oracle import assert_matches

import braze
from braze import _core, custom
from braze.custom import neurotools as nt

PLUS = "T plus(T a, T b) { return a + b; }"
LARGER = "T larger(T a, T b) { return a > b ? a : b; }"
SIDES = "T sides(const T *p) { return p[-1] + p[1]; }"
SQUARE = [[1, 2], [3, 4]]


def kernels(result):
    return [kernel.ops for kernel in braze.explain(result).kernels]


def test_neurotools_maps():
    assert nt.expsub("$*$") == "x[i]*x[i]"
    assert nt.gpumap("$*$+i") is nt.gpumap("$*$+i")
    assert_matches(nt.gpumap("$*$+i")(nt.gpufloat([2, 3])), numpy.float32([4, 10]))
    assert_matches(nt.gpumap("$*$+i")(braze.asarray(SQUARE).T), numpy.float32([[1, 10], [6, 19]]))
    assert_matches(nt.gpuintmap("$/2")(nt.gpuint([5, -5])), numpy.int32([2, -2]))


def test_neurotools_maps_in_place():
    v = nt.gpufloat([-1, 2])
    assert nt.gpumapeq("fmaxf($,0)")(v) is v
    assert v.tolist() == [0, 2]
    v, subtract = nt.gpufloat([5, 7]), nt.gpubinaryeq("$x-2*$y")
    assert subtract(v, nt.gpufloat([1, 2])) is v
    assert v.tolist() == [3, 3]
    with pytest.raises(ValueError, match="one size"):
        subtract(v, v[:1])
    with pytest.raises(TypeError, match="only a float32 array"):
        subtract(v.astype(float), v)
    with pytest.raises(ValueError, match=r"a bare \$"):
        nt.gpubinaryeq("$ + $y")


def test_neurotools_kernels():
    o, ramp = nt.gpufloat([9, 9, 9, 9]), nt.ezkern("float *o, float s", "o[tid]=s*tid")
    assert ramp(3)(o, 0.5) is None
    assert o.tolist() == [0, 0.5, 1, 9]
    pointer = nt.gpupointer(o[1:])
    ramp(3)(pointer, 2)
    assert o.tolist() == [0, 0, 2, 4]
    assert int(pointer) == int(nt.gpupointer(o)) + 4
    odd = nt.kernel(
        "int *a, int b, int *r",
        "r[tid] = 0; if (tid % 2 == 0) continue; r[tid] = sum(a[tid], b); // the odd ones",
        "__device__ int sum(int a, int b) { return a + b; }",
    )
    assert_matches(nt.gpuscalar(odd(4))(nt.gpuint([1, 2, 3, 4]), 10), numpy.int32([0, 12, 0, 14]))
    assert nt.gpubin(braze.add)(o, o).tolist() == [0, 0, 4, 8]
    assert (nt.kernel, nt.gpuscalar) == (nt.ezkern, nt.gpubin)


def test_neurotools_conversions():
    assert [type(nt.toGPUType(x)) for x in (2, 0.5, True, numpy.float64(1))] == [
        numpy.int32,
        numpy.float32,
        bool,
        numpy.float64,
    ]
    assert (nt.guessGPUType(2), nt.guessGPUType(2.0)) == (numpy.int32, numpy.float32)
    numpy.testing.assert_array_equal(nt.cpu(nt.gpuint([1.9])), numpy.int32([1]), strict=True)
    assert_matches(nt.gpufloat(SQUARE), numpy.float32(SQUARE))
    assert_matches(nt.gpufloatmat(SQUARE), numpy.float32([1, 2, 3, 4]))
    assert_matches(nt.gpuintmat([[1, 2], [3]]), numpy.int32([1, 2, 3]))
    totals = (
        nt.gpufloatred(braze.sum)(nt.gpufloat([1, 2])),
        nt.gpuintred(lambda v, t: v.sum(dtype=t))(nt.gpuint([1, 2])),
    )
    assert [(total, type(total)) for total in totals] == [(3.0, float), (3, int)]


def test_neurotools_formatting(capsys):
    code = 'void f(){ /* no */ for(i=0;i<n;i++){a[i]  =\n"x;  {";;} if(a){b;}else{ } // no\n}'
    lines = ["void f()", "{", "    for(i=0;i<n;i++)", "    {", '        a[i] = "x;  {";', "    }"]
    lines += ["    if(a)", "    {", "        b;", "    }", "}"]
    assert nt.format(code).split("\n") == lines
    nt.printKernel(code)
    assert capsys.readouterr().out.splitlines() == [f"{n:02} {line}" for n, line in enumerate(lines, 2)]


def test_skepu_generate():
    result = custom.ufunc("T f(T i, T c) { return i * c; }")(braze.arange(3), 3)
    assert [kernel.reads for kernel in braze.explain(result).kernels] == [()]
    assert result.tolist() == [0, 3, 6]
    y, x = braze.indices((2, 2), sparse=True)
    assert custom.ufunc("int f(int x, int y) { return x + 10 * y; }")(x, y).tolist() == [[0, 1], [10, 11]]


def test_skepu_map():
    f, a = custom.ufunc("T f(T a, T b, T c) { return a * c + b; }"), braze.asarray([1, 2])
    assert f(a, [5, 5], 2).tolist() == [7, 9]
    assert f(a, a, 0, out=a).tolist() == [1, 2]
    pick = custom.ufunc("T f(T *a, T b) { return a[(int)b]; }")
    assert pick([7, 8, 9], [2, 0]).tolist() == [9, 7]


def test_skepu_reduce():
    plus, larger = custom.ufunc(PLUS), custom.ufunc(LARGER)
    assert larger.reduce([-3, -1]) == -1
    assert (plus.reduce(SQUARE, axis=1).tolist(), plus.reduce(SQUARE, axis=0).tolist()) == ([3, 7], [4, 6])
    assert larger.reduce(plus.reduce(SQUARE, axis=1)) == 7
    with pytest.raises(ValueError, match="no identity"):
        larger.reduce(braze.zeros(0, int))
    total = plus.reduce(custom.ufunc("T f(T a, T b) { return a * b; }")([1, 2], [3, 4]), axis=None)
    assert kernels(total) == [("f", "plus.reduce")]
    assert total == 11


def test_skepu_scan():
    plus = custom.ufunc(PLUS)
    assert plus.accumulate([2, 3, 4]).tolist() == [2, 5, 9]
    assert plus.accumulate([2, 3, 4], initial=10, exclusive=True).tolist() == [10, 12, 15]
    assert plus.accumulate(SQUARE, axis=1, exclusive=True).tolist() == [[0, 1], [0, 3]]


@pytest.mark.parametrize(
    "options, want",
    [({}, [2, 5, 2]), ({"cval": 10}, [12, 5, 12]), ({"mode": "wrap"}, [6, 5, 3]), ({"mode": "edge"}, [3, 5, 6])],
)
def test_skepu_edge_policies(options, want):
    a = braze.asarray([1, 2, 4])
    custom.stencil(SIDES, radius=1)(a, out=a, **options)
    assert a.tolist() == want


@pytest.mark.parametrize("source", [SIDES, "T sides(T *p, int stride) { return p[-stride] + p[stride]; }"])
def test_skepu_overlap_policies(source):
    sides = custom.stencil(source, radius=1)
    assert sides(SQUARE, axis=1).tolist() == [[2, 1], [4, 3]]
    assert sides(SQUARE, axis=0).tolist() == [[3, 4], [1, 2]]
    assert sides(SQUARE, axis=(1, 0)).tolist() == [[4, 3], [2, 1]]


def test_skepu_overlap_in_two_dimensions():
    f = custom.stencil("T f(const T *p, int stride) { return p[-stride] + p[1]; }", radius=(1, 1))
    m = braze.arange(1, 10).reshape(3, 3)
    assert f(m, mode="valid").tolist() == [[8]]
    f(m, mode="valid", out=m[1:-1, 1:-1])
    assert m.tolist() == [[1, 2, 3], [4, 8, 6], [7, 8, 9]]
    assert custom.correlate2d([[1, 2, 3]], [[2, 4]], mean=True).tolist() == [[5, 8]]
    assert custom.correlate2d([[1, 3, 7]], (1, 2), mean=True).tolist() == [[2, 5]]


def test_skepu_copies_only_what_is_read():
    twice = custom.ufunc("T twice(T x) { return 2 * x; }")
    with braze.profile() as profile:
        result = twice(twice(numpy.arange(100.0)))
        assert kernels(result) == [("twice", "twice")]
        assert_matches(result, 4 * numpy.arange(100.0))
    assert (profile.total.uploaded_bytes, profile.total.downloaded_bytes) == (800, 800)


@pytest.mark.emulated
def test_skepu_execution_plan():
    plan, gpu = custom.ExecPlan(), "cuda:0" if _core.gpus() else "cpu"
    assert plan.find(10**9) == "cpu"
    plan.add(1000, 5000, "cuda")
    plan.add(1, 999, "cpu")
    assert [plan.find(size) for size in (999, 1000, 9000, 0)] == ["cpu", gpu, gpu, gpu]
    plan.clear()
    assert plan.find(1000) == "cpu"


def test_forum_foreach():
    t = braze.empty((2, 2), "float32")
    custom.foreach("void fill(float *t, int width, int r, int c) { t[r * width + c] = r - c; }", t, 2)(2, 2)
    assert t.tolist() == [[0, -1], [1, 0]]


def test_forum_expressions():
    u, w, t = (braze.asarray(numpy.float32(values)) for values in ([1, 2], [10, 20], SQUARE))
    u[...] = 3 * w + u
    assert kernels(u) == [("multiply", "add", "copy")]
    t[:, 1] = w * 2
    assert kernels(t) == [("multiply", "copy")]
    assert (u.tolist(), t.tolist()) == ([31, 62], [[1, 20], [3, 40]])
    assert braze.arange(9)[2:5].get().tolist() == [2, 3, 4]
    assert (5 - braze.arange(0, 3)).tolist() == [5, 4, 3]


def test_forum_reductions():
    def total():
        s = braze.arange(0, 4)
        return (s * s).sum(), (s < 4).all()

    results = total()
    assert [kernel.reads for kernel in braze.explain(results[0]).kernels] == [()]
    assert results == (14, True)
