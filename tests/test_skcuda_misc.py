"""braze.skcuda's misc, integrate and special, and its stand-ins for PyCUDA, against NumPy and SciPy."""

import ctypes
import importlib
import operator
import sys

import numpy
import pytest
import scipy.integrate
import scipy.special
from oracle import assert_matches, sample

import braze
from braze.skcuda import compiler, driver, gpuarray, integrate, linalg, misc, rlinalg, special, tools
from braze.skcuda.gpuarray import to_gpu

OPERATORS = operator.add, operator.sub, operator.mul, operator.truediv


def assert_close(got, want):
    assert_matches(got, numpy.asarray(want), ulps=16, scale=1)


def test_set_up_and_tear_down(device, monkeypatch):
    driver.init()
    context = tools.make_default_context()
    for module in linalg, rlinalg, integrate, special, misc:
        module.init()
    assert context.get_device() == misc.get_current_device() == misc.init_device(0)
    assert misc.get_compute_capability(context.get_device()) >= 1.3
    for module in linalg, integrate, misc:
        module.shutdown()
    context.synchronize()
    context.pop()
    tools.clear_context_caches()
    misc.done_context(misc.init_context(misc.init_device()))
    monkeypatch.delitem(sys.modules, "braze.skcuda.autoinit", raising=False)
    assert importlib.import_module("braze.skcuda.autoinit").device.name() == context.get_device().name()
    assert braze.Device() == device
    with pytest.raises(RuntimeError, match="not current"):
        context.pop()
    with pytest.raises(ValueError, match="no device 99"):
        misc.init_device(99)


@pytest.mark.emulated
def test_a_context_chooses_the_device(device):
    chosen = misc.get_current_device()
    with braze.Device("cpu"):
        context = misc.init_context(chosen)
        assert gpuarray.zeros(1).device == device
        misc.done_context(context)
        assert gpuarray.zeros(1).device == "cpu"


@pytest.mark.gpu
def test_the_global_handles_and_addresses_serve_low_level_calls():
    x = to_gpu(numpy.arange(6.0)) * 2
    braze.skcuda.cublas.cublasDscal(misc._global_cublas_handle, 4, 10, x[2:].gpudata, 1)
    assert x.tolist() == [0, 2, 40, 60, 80, 100]
    assert isinstance(misc._global_cusolver_handle, int)
    misc.shutdown()


@pytest.mark.gpu
def test_a_raw_kernel():
    source = "__global__ void count(float *x, unsigned n) { if (threadIdx.x < n) x[threadIdx.x] = threadIdx.x; }"
    kernel, x = compiler.SourceModule(source).get_function("count"), gpuarray.zeros(4, "float32")
    block, grid = misc.select_block_grid_sizes(misc.get_current_device(), x.shape)
    kernel(x.gpudata, numpy.uint32(3), block=block, grid=grid)
    assert x.tolist() == [0, 1, 2, 0]


def test_small_helpers():
    device = misc.get_current_device()
    assert misc.select_block_grid_sizes(device, (50, 50)) == ((misc.get_dev_attrs(device)[0], 1, 1), (3, 1, 1))
    assert misc.select_block_grid_sizes(device, 2**32, 1) == ((1, 1, 1), (2**31 - 1, 3, 1))
    for shape, threads in [(10, 2048), ((2**40, 2**40), 1)]:
        with pytest.raises(ValueError, match=r"threads_per_block|large enough"):
            misc.select_block_grid_sizes(device, shape, threads)
    assert [misc.isdoubletype(numpy.dtype(code).type) for code in "fdFD"] == [False, True, False, True]
    assert [misc.iscomplextype(numpy.dtype(code)) for code in "fdFD"] == [False, False, True, True]
    assert misc.iceil(2.1) == 3


@pytest.mark.emulated
@pytest.mark.parametrize("order", "CF")
def test_gpuarray(order):
    a = sample((3, 4), "float32").copy(order)
    a_gpu = to_gpu(a)
    assert a_gpu.strides == a_gpu.get().strides == a.strides
    assert int(a_gpu[1:, 2:].gpudata) == a_gpu.ptr + a.strides[0] + 2 * a.strides[1]
    for made in gpuarray.GPUArray((3, 4), "f", order=order), gpuarray.empty((3, 4), "f", driver.mem_alloc, order):
        made.set(a)
        assert_matches(made, a)
    for made, fill in [
        (gpuarray.zeros((3, 4), "f", order=order), 0),
        (gpuarray.zeros_like(a_gpu), 0),
        (misc.zeros((3, 4), "f", order), 0),
        (misc.ones((3, 4), "f", order), 1),
        (misc.inf((3, 4), "f", order), numpy.inf),
        (misc.zeros_like(a_gpu), 0),
        (misc.ones_like(a_gpu), 1),
    ]:
        assert_matches(made, numpy.full_like(a, fill))
        assert made.strides == gpuarray.empty_like(a_gpu).strides == a.strides
    assert type(to_gpu(numpy.array(1.0)).get()) is numpy.ndarray
    with pytest.raises(ValueError, match="float64"):
        a_gpu.set(a.astype(float))


def test_a_table_of_addresses():
    start = driver.mem_alloc(48) + 2**60
    table = gpuarray.arange(start, start + 48, 16, dtype=ctypes.c_void_p)
    assert table.tolist() == [start, start + 16, start + 32]


def test_set_realloc():
    x = to_gpu(numpy.zeros(3))
    address = x.ptr
    misc.set_realloc(x, numpy.ones(3))
    assert (x.ptr, x.tolist()) == (address, [1, 1, 1])
    data = numpy.asfortranarray(sample((2, 3), "complex64"))
    misc.set_realloc(x, data)
    assert_matches(x, data)
    assert x.strides == data.strides


@pytest.mark.parametrize("place", [numpy.asarray, to_gpu])
def test_by_index(place):
    a, index = sample((2, 3)), numpy.array([5, 0, 2], "int32")
    assert_matches(misc.get_by_index(to_gpu(a), place(index)), a.flat[index])
    assert misc.get_by_index(to_gpu(a), place(index[:0])).shape == (0,)
    for target in to_gpu(a), to_gpu(a.ravel()):
        misc.set_by_index(target, place(index), braze.arange(3.0))
        assert target.ravel().tolist() == [1, a[0, 1], 2, a[1, 0], a[1, 1], 0]
    misc.set_by_index(target[:3], place(index), to_gpu(a), ind_which="src")
    assert_matches(target[:3], a.flat[index])
    for source in braze.arange(3), braze.arange(4.0):
        with pytest.raises(AssertionError, match="do not match"):
            misc.set_by_index(target, place(index), source)
    with pytest.raises(IndexError):
        misc.get_by_index(target, place(index + 1))


def in_c(op):
    """The operator, with C's rules for integers."""

    def apply(x, y):
        result = op(x, y)
        return numpy.asarray(numpy.trunc(result).astype(x.dtype) if x.dtype.kind == "i" else result)

    return apply


@pytest.mark.parametrize("dtype", ["int32", "float32", "complex128"])
def test_arithmetic(dtype):
    x, y = sample((3, 4), dtype), sample((3, 4), dtype, seed=1)
    y[y == 0] = 7
    for name, op in zip(["add", "subtract", "multiply", "divide"], map(in_c, OPERATORS), strict=True):
        for left, right in (x, y), (x, y[0]), (x[:, :1], y), (x[0, 0], y[0, 0]):
            assert_close(getattr(misc, name)(to_gpu(left), to_gpu(right)), op(left, right))
    for name, op in [("add", operator.add), ("mult", operator.mul), ("div", in_c(operator.truediv))]:
        function, x_gpu = getattr(misc, f"{name}_matvec"), to_gpu(x.copy("F"))
        assert function is getattr(linalg, function.__name__) is getattr(rlinalg, function.__name__)
        assert_close(function(x_gpu, to_gpu(y[0])), op(x, y[0]))
        assert_close(function(x_gpu, to_gpu(y[:, :1]), stream=driver.Stream()), op(x, y[:, :1]))
        assert function(x_gpu, to_gpu(y[:, 0]), -2, out=x_gpu) is x_gpu
        assert_close(x_gpu, op(x, y[:, :1]))


def test_general_operators():
    x, y = numpy.array([[7, -7], [5, -1]]), numpy.array([2, 3])
    assert_matches(misc.binaryop_matvec("%", to_gpu(x), to_gpu(y), 0), numpy.fmod(x, y[:, None]))
    assert_matches(misc.binaryop_2d("-", operator.sub, False, to_gpu(x), to_gpu(y)), x - y)


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [None, 0, -1])
@pytest.mark.parametrize(("dtype", "order"), [("float32", "C"), ("float64", "F"), ("complex64", "C")])
def test_reductions(dtype, order, axis, keepdims):
    x = sample((3, 5), dtype).copy(order)
    x_gpu, options = to_gpu(x), {"axis": axis, "keepdims": keepdims}
    for name in ["sum", "mean", "max", "min"][: 2 if x.dtype.kind == "c" else 4]:
        assert_close(getattr(misc, name)(x_gpu, **options), getattr(x, name)(**options))
    assert_close(misc.var(x_gpu, 1, **options), x.var(ddof=1, **options))
    assert_close(misc.std(x_gpu, 1, **options), x.std(ddof=1, **options))
    if axis is not None:
        out = to_gpu(x.sum(**options))
        assert misc.mean(x_gpu, out=out, **options) is out
        assert_close(out, x.mean(**options))
        assert_matches(misc.argmax(x_gpu.real, **options), x.real.argmax(**options).astype("uint32"))
        assert_matches(misc.argmin(x_gpu.real, **options), x.real.argmin(**options).astype("uint32"))


@pytest.mark.parametrize("dtype", ["int32", "float64", "complex64"])
def test_vectors(dtype):
    x = sample(7, dtype)
    x_gpu = to_gpu(x)
    assert_close(misc.cumsum(x_gpu), x.cumsum(dtype=dtype))
    assert_close(misc.sum(x_gpu), x.sum(dtype=dtype))
    assert_close(misc.diff(x_gpu), numpy.diff(x))
    assert_close(misc.maxabs(x_gpu), abs(x).max().astype("float64" if dtype == "float64" else "float32"))


def test_extremes_skip_nan():
    x = to_gpu(numpy.array([[1, numpy.nan], [0, 2]]))
    assert (misc.max(x, 1).tolist(), misc.min(x, 0).tolist()) == ([1, 2], [0, 2])


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("count", [1, 2, 3, 4, 9, 10])
def test_integrals(count, dtype):
    x, z = sample(count, dtype), sample((count, 3), dtype)
    trapezoid, simpson = scipy.integrate.trapezoid, scipy.integrate.simpson
    rules = dict.fromkeys(["first", "last"], simpson(x))
    if count % 2 == 0:
        rules = {"first": simpson(x[:-1]) + trapezoid(x[-2:]), "last": trapezoid(x[:2]) + simpson(x[1:])}
    rules["avg"] = sum(rules.values()) / 2
    pairs = [
        (integrate.trapz(to_gpu(x), numpy.float64(2)), 2 * trapezoid(x)),
        (integrate.gen_trapz_mult(count, dtype).get() @ x, trapezoid(x)),
        (integrate.trapz2d(to_gpu(z), 2, 3), 6 * trapezoid(trapezoid(z))),
        ((integrate.gen_trapz2d_mult(z.shape, dtype).get() * z).sum(), trapezoid(trapezoid(z))),
        *((integrate.simps(to_gpu(x), 2, even), 2 * want) for even, want in rules.items()),
        *((integrate.gen_simps_mult(count, dtype, even).get() @ x, want) for even, want in rules.items()),
    ]
    for got, want in pairs:
        assert type(got) is x.dtype.type
        assert got == pytest.approx(want, abs=100 * float(numpy.finfo(dtype).eps))


def test_special_functions():
    x, z = numpy.array([0, -2, 0.5, 30]), sample(4, "complex128")
    assert_matches(special.sici(to_gpu(x)), scipy.special.sici(x), ulps=16, scale=1)
    assert_matches(special.exp1(to_gpu(z)), scipy.special.exp1(z), ulps=256)
    assert_matches(special.expi(to_gpu(z)), scipy.special.expi(z), ulps=256)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda a: misc.add(a, a[:2]), TypeError, "shapes"),
        (lambda a: misc.add(a, a.copy("F")), ValueError, "order"),
        (lambda a: misc.add_matvec(a, a[:, 0]), ValueError, "axis 1"),
        (lambda a: misc.add_matvec(a, a[0], axis=2), ValueError, "axis 2"),
        (lambda a: misc.binaryop_matvec("**", a, a[0]), ValueError, "binary_op"),
        (lambda a: misc.max(a * 1j), ValueError, "complex"),
        (lambda a: misc.argmax(a, None), NotImplementedError, "axis"),
        (lambda a: misc.inf(3, "int32"), ValueError, "infinity"),
        (lambda a: misc.set_by_index(a, [0], a, "both"), ValueError, "ind_which"),
        (lambda a: misc.get_by_index(a, [0.5]), AssertionError, "integers"),
        (lambda a: integrate.trapz(a), ValueError, "1-D"),
        (lambda a: integrate.trapz(a[0], 1j), ValueError, "real"),
        (lambda a: integrate.simps(a[0], even="both"), ValueError, "even"),
        (lambda a: special.exp1(a), ValueError, "braze.special.exp1"),
        (lambda a: special.sici(a * 1j), ValueError, "complex128"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call(braze.ones((3, 2)))
