"""Raw CUDA, and how any user's kernel gets its arguments."""

import numpy
import pytest
from oracle import assert_matches

import braze
from braze import custom

pytestmark = pytest.mark.emulated

SOURCE = """
typedef float real;
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)
struct Line { float slope; double offset; };
__device__ int calls;

__global__ void axpy(real a, const real *__restrict__ x, real *y, unsigned n)
{
    if (INDEX < n) y[INDEX] += a * x[INDEX];
}
extern "C" __global__ void reverse(long *v)
{
    __shared__ long held[64];
    held[threadIdx.x] = v[threadIdx.x];
    __syncthreads();
    v[threadIdx.x] = held[blockDim.x - 1 - threadIdx.x];
}
__global__ void where(int *out)
{
    out[(blockIdx.y * gridDim.x + blockIdx.x) * 2 + threadIdx.z] = 10 * blockIdx.y + blockIdx.x;
}
__global__ void line(char skip, Line line, double *out) { out[INDEX] = skip + line.slope * INDEX + line.offset; }
__global__ void pair(int *a, int *b) { a[0] = 1; if (b) b[1] = 2; }
__global__ void tally() { calls++; }
__global__ void report(int *out) { *out = calls; }
"""


@pytest.fixture(scope="module")
def modules():
    return {}


@pytest.fixture
def function(device, modules):
    if device == "cpu":
        pytest.skip("raw CUDA needs a GPU")
    if device not in modules:
        modules[device] = custom.Module(SOURCE)
    return modules[device].get_function


def test_a_kernel_follows_pending_work_and_precedes_later_work(function):
    x, y = braze.arange(300, dtype="float32") * 2, braze.ones(300, "float32")
    before = y + 0
    function("axpy")(3, x, y, 300, grid=2, block=256)
    assert_matches(y + 1, numpy.arange(300, dtype="float32") * 6 + 2)
    assert_matches(before, numpy.ones(300, "float32"))


def test_threads_share_memory(function):
    v = braze.arange(50)
    function("reverse")(v, grid=1, block=50)
    assert_matches(v, numpy.arange(50)[::-1])


def test_grids_and_blocks_have_three_dimensions(function):
    out = braze.zeros((2, 3, 2), "int32")
    function("where")(out, grid=(3, 2), block=(1, 1, 2))
    assert out[..., 1].tolist() == [[0, 1, 2], [10, 11, 12]]


def test_a_struct_passes_as_its_bytes(function):
    out, line = braze.zeros(3), numpy.array((2, 0.5), numpy.dtype("f4, f8", align=True))[()]
    function("line")(1, line, out, grid=1, block=3)
    assert out.tolist() == [1.5, 3.5, 5.5]
    with pytest.raises(TypeError, match="line: argument 2: expected 16 bytes, got 12"):
        function("line")(1, bytes(12), out, grid=1, block=3)


def test_kernels_of_a_module_share_its_variables(function):
    out = braze.zeros(2, "int32")
    function("report")(out, grid=1, block=1)
    function("tally")(grid=1, block=1)
    function("tally")(grid=0, block=1)
    function("report")(out[1:], grid=1, block=1)
    assert out[1] - out[0] == 1


@pytest.mark.parametrize("x", [[1, 2, 3], numpy.array([1.0, 2, 3]), "strided"], ids=["list", "numpy", "strided"])
def test_inputs_are_converted_and_strided_outputs_written_back(function, x):
    y = braze.ones(6, "float32")
    x = braze.arange(3, 0, -1)[::-1] if isinstance(x, str) else x
    function("axpy")(braze.asarray([1, 1]).sum(), x, y[::2], numpy.int64(3), grid=1, block=32)
    assert y.tolist() == [3, 1, 5, 1, 7, 1]


def test_none_is_a_null_pointer_and_copies_lose_no_write(function):
    a = braze.zeros(4, "int32")
    function("pair")(a, None, grid=1, block=1)
    assert a.tolist() == [1, 0, 0, 0]
    with pytest.raises(ValueError, match="both written and may overlap"):
        function("pair")(a[::2], a, grid=1, block=1)


BAD_CALLS = {
    "takes 4 arguments, but 3": (TypeError, lambda f, x: f(1, x, x, grid=1, block=1)),
    "argument 3: expected an array of float32, got float64": (
        TypeError,
        lambda f, x: f(1, x, x.astype(float), 1, grid=1, block=1),
    ),
    "expected an array of float32, got complex64": (TypeError, lambda f, x: f(1, x * 1j, x, 1, grid=1, block=1)),
    "needs a device array, not a numpy.ndarray": (TypeError, lambda f, x: f(1, x, x.get(), 1, grid=1, block=1)),
    "read-only": (ValueError, lambda f, x: f(1, x, braze.broadcast_to(x, (2, 4)), 1, grid=1, block=1)),
    "argument 2: expected an array, got int": (TypeError, lambda f, x: f(1, 4096, x, 1, grid=1, block=1)),
    "argument 1: expected a number, got str": (TypeError, lambda f, x: f("1", x, x, 1, grid=1, block=1)),
    "expected a number, got braze.ndarray": (TypeError, lambda f, x: f(x, x, x, 1, grid=1, block=1)),
    "expected a real number": (TypeError, lambda f, x: f(1j, x, x, 1, grid=1, block=1)),
    "out of bounds for uint32": (OverflowError, lambda f, x: f(1, x, x, -1, grid=1, block=1)),
    "4294967296 out of bounds": (OverflowError, lambda f, x: f(1, x, x, numpy.int64(1 << 32), grid=1, block=1)),
    "the array is on cpu": (ValueError, lambda f, x: f(1, x, x.to_device("cpu"), 1, grid=1, block=1)),
    "needs a GPU": (ValueError, lambda f, x: f(1, x.to_device("cpu"), x, 1, grid=1, block=1)),
    "grid and block": (TypeError, lambda f, x: f(1, x, x, 1, grid=1)),
    "unexpected keyword argument 'blocks'": (TypeError, lambda f, x: f(1, x, x, 1, grid=1, blocks=1)),
    "1 to 1024 threads, not 2048": (ValueError, lambda f, x: f(1, x, x, 1, grid=1, block=(64, 32))),
    "grid takes one to three sizes": (ValueError, lambda f, x: f(1, x, x, 1, grid=(1, 1 << 16), block=1)),
    "bytes of shared memory": (ValueError, lambda f, x: f(1, x, x, 1, grid=1, block=1, shared=1 << 30)),
}


@pytest.mark.parametrize("message", BAD_CALLS)
def test_bad_calls_change_nothing(function, message):
    kind, call = BAD_CALLS[message]
    x = braze.ones(4, "float32")
    with pytest.raises(kind, match=f"axpy: .*{message}"):
        call(function("axpy"), x)
    assert x.tolist() == [1] * 4


def test_errors_in_the_source(function):
    with pytest.raises(custom.CompileError, match="no __global__ function 'absent'"):
        function("absent")
    with pytest.raises(custom.CompileError, match=r"source, line 3: .*missing.*\n +3 \|     \*x = missing;"):
        custom.Module("__global__ void f(int *x)\n{\n    *x = missing;\n}")


@pytest.mark.gpu
def test_dynamic_shared_memory_and_misaligned_vectors():
    source = """__global__ void swap(float4 *v, float2 scale) {
        extern __shared__ float4 held[];
        held[4000 * threadIdx.x] = v[threadIdx.x];
        __syncthreads();
        v[threadIdx.x] = held[4000 * (1 - threadIdx.x)];
        v[threadIdx.x].x *= scale.y;
    }"""
    v = braze.arange(9, dtype="float32")
    custom.Module(source).get_function("swap")(v[1:], numpy.float32([0, 10]), grid=1, block=2, shared=65536)
    assert v.tolist() == [0, 50, 6, 7, 8, 10, 2, 3, 4]
