"""What all low-level calls share: handles, arguments, order with braze's own work, and errors."""

import contextlib
import ctypes
import inspect
import os
import pickle
import subprocess
import sys
import threading
from types import SimpleNamespace

import numpy
import pytest
from lowlevel import address

import braze
from braze import cublas, cudart, cufft, cusolver


@pytest.fixture
def only_on_cuda(device):
    if device == "cpu":
        pytest.skip("the cpu device has no cuBLAS")


def on_cuda(test):
    """For a test that uses only the routines that the emulator has too."""
    return pytest.mark.emulated(pytest.mark.usefixtures("only_on_cuda")(test))


@pytest.fixture
def handle(only_on_cuda):
    return cublas.Handle()


@pytest.mark.parametrize("module", [cublas, cudart, cufft, cusolver])
def test_functions_have_signatures_and_docstrings(module):
    functions = {name: value for name, value in vars(module).items() if inspect.isbuiltin(value)}
    assert len(functions) > 10
    for name, function in functions.items():
        assert (function.__name__, function.__module__) == (name, module.__name__)
        assert pickle.loads(pickle.dumps(function)) is function
        assert function.__doc__.splitlines()[0].endswith(".")
        assert all(key.isidentifier() for key in inspect.signature(function).parameters)


def test_signatures_leave_results_out():
    assert str(inspect.signature(cublas.cublasZdotc)) == "(handle, n, x, incx, y, incy)"
    assert str(inspect.signature(cufft.cufftEstimate1d)) == "(nx, fft_type, batch=1)"
    assert "alpha: a number, as float32\n- x: complex64 on the device" in cublas.cublasCher.__doc__


def test_without_a_gpu_a_call_says_so():
    program = "from braze import cublas, cudart, cufft, cusolver; print('imported'); cublas.cublasDasum(0, 1, 8, 1)"
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "BRAZE_DEVICE": ""}
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=environment)
    assert done.stdout == "imported\n"
    assert "CudaError: NVIDIA's libraries need a GPU" in done.stderr


@pytest.mark.parametrize(
    ("check", "status", "kind", "base"),
    [
        (cublas.cublasCheckStatus, 15, cublas.cublasNotSupported, cublas.cublasError),
        (cufft.cufftCheckStatus, 9, cufft.cufftUnalignedData, cufft.cufftError),
        (cusolver.cusolverCheckStatus, 10, cusolver.CUSOLVER_STATUS_ZERO_PIVOT, cusolver.CUSOLVER_ERROR),
        (cudart.cudaCheckStatus, 700, cudart.cudaErrorIllegalAddress, cudart.cudaError),
    ],
)
def test_a_status_becomes_its_class(check, status, kind, base):
    assert check(0) is None
    assert kind.__mro__[1:3] == (base, braze.CudaError)
    for code, want in (status, kind), (5555, base):
        with pytest.raises(base) as caught:
            check(code)
        assert type(pickle.loads(pickle.dumps(caught.value))) is want


@pytest.mark.gpu
@pytest.mark.parametrize("kind", [cublas.Handle, cublas.XtHandle, cufft.Plan, cusolver.Handle, cusolver.SyevjInfo])
def test_handles_close(kind):
    with kind() as handle:
        assert (handle.device, handle.stream, handle.closed) == ("cuda:0", None, False)
        assert f"{int(handle):#x} on cuda:0" in repr(handle)
    assert handle.closed
    handle.close()
    with pytest.raises(ValueError, match="closed"):
        int(handle)


@on_cuda
def test_a_handle_is_known_by_its_number_while_it_lives():
    closed, dropped = cublas.Handle(), cublas.Handle()
    numbers = int(closed), int(dropped)
    assert cublas.cublasDasum(numbers[1], 2, braze.ones(2), 1) == 2
    closed.close()
    del dropped
    for stale in closed, *numbers:
        with pytest.raises(ValueError, match="closed"):
            cublas.cublasDasum(stale, 0, None, 1)


@on_cuda
@pytest.mark.parametrize(
    ("change", "kind", "message"),
    [
        ("handle=braze.Stream()", TypeError, "'handle': must be a braze.cublas.Handle"),
        ("trans='X'", KeyError, "trans must be one of 'N', 'T', 'C'"),
        ("trans=3", KeyError, "not 3"),
        ("trans=None", KeyError, "not None"),
        ("m=-1", ValueError, "'m': must be from 0"),
        ("m=2**70", ValueError, "'m': must be from 0"),
        ("m=2.0", TypeError, "'m'"),
        ("n=2**60, lda=2**60", ValueError, "'A'.*does not fit"),
        ("alpha=1j", TypeError, "'alpha': must be real"),
        ("alpha='1'", TypeError, "'alpha'"),
        ("A=braze.ones(4, 'float32')", TypeError, "'A': must hold numpy.float64, not float32"),
        ("A=braze.ones(4, device='cpu')", ValueError, "'A': is on cpu"),
        ("A=numpy.ones(4)", TypeError, "'A': must be a device array or an address"),
        ("A=4096.0", TypeError, "'A': must be a device array or an address"),
        ("A=None", ValueError, "'A': is a null pointer"),
        ("A=-8", ValueError, "no address"),
        ("A=address(y) + 4", ValueError, "not aligned"),
        ("x=braze.ones(4)[::2]", ValueError, "'x'.*does not fit"),
        ("x=braze.ones(4)[::-1]", ValueError, "'x'.*does not fit"),
        ("x=braze.broadcast_to(1.0, 4)", ValueError, "'x'.*does not fit"),
        ("y=braze.broadcast_to(y, 2)", ValueError, "'y': is read-only"),
        ("y=y.sum(), m=1", ValueError, "'y': is read-only"),
        ("y=foreign(y, shift=4), m=1", ValueError, "'y': is not aligned"),
        ("z=1", TypeError, "unexpected keyword argument 'z'"),
    ],
)
def test_bad_arguments_change_nothing(handle, change, kind, message):
    y = braze.ones(2)
    arguments = {"handle": handle, "trans": "N", "m": 2, "n": 2, "alpha": 1, "A": braze.ones(4), "lda": 2}
    arguments |= {"x": braze.ones(2), "incx": 1, "beta": 0, "y": y, "incy": 1}
    with pytest.raises(kind, match=message):
        cublas.cublasDgemv(**arguments | eval(f"dict({change})"))
    assert y.tolist() == [1, 1]


@on_cuda
def test_the_librarys_own_refusal_is_raised(handle):
    x = braze.ones(4)
    with pytest.raises(cublas.cublasInvalidValue, match="cublasDger"):
        cublas.cublasDger(handle, 2, 2, 1, x, 1, x, 1, braze.ones(4), 1)


@on_cuda
def test_calls_keep_no_references(handle):
    x, stream = braze.ones(4), braze.Stream()
    before = [sys.getrefcount(value) for value in (x, stream, handle)]
    cublas.cublasDasum(handle, 4, x, 1)
    cublas.Handle(stream)
    handle.stream = stream
    handle.stream = None
    for n, incx in (5, 1), (4, "1"):
        with contextlib.suppress(ValueError, TypeError):
            cublas.cublasDasum(handle, n, x, incx)
    assert [sys.getrefcount(value) for value in (x, stream, handle)] == before


@on_cuda
def test_arguments_are_counted(handle):
    with pytest.raises(TypeError, match="cublasDasum: missing required argument 'incx'"):
        cublas.cublasDasum(handle, 0, 0)
    with pytest.raises(TypeError, match="takes 4 arguments"):
        cublas.cublasDasum(handle, 0, 0, 1, 1)
    with pytest.raises(TypeError, match="multiple values for argument 'n'"):
        cublas.cublasDasum(handle, 0, 0, 1, n=1)


def foreign(a, shift=0):
    interface = a.__cuda_array_interface__ | {"data": (address(a) + shift, False), "shape": (len(a) - (shift > 0),)}
    return SimpleNamespace(__cuda_array_interface__=interface)


class Allocation:
    def __init__(self, a):
        self.a = a

    def __int__(self):
        return address(self.a)


@on_cuda
@pytest.mark.parametrize(
    "form", [address, foreign, Allocation, lambda a: numpy.uint64(address(a)), lambda a: ctypes.c_void_p(address(a))]
)
def test_forms_of_pointer(handle, form):
    x = braze.arange(3.0) + 1
    cublas.cublasDscal(handle, numpy.int32(3), numpy.float32(2), form(x), 1)
    assert x.tolist() == [2, 4, 6]


@on_cuda
def test_views_are_taken_where_the_steps_stay_within_them(handle):
    a = braze.arange(36.0).reshape(6, 6)
    inner = a[1:5, 1:5]
    assert cublas.cublasDasum(handle, 6, a[:, 2], 6) == a[:, 2].sum()
    assert cublas.cublasDasum(handle, 2, inner, 12) == inner[::2, 0].sum()
    cublas.cublasDger(handle, 4, 4, 1, braze.ones(4), 1, braze.ones(4), 1, inner, 6)
    assert (a.get() - numpy.arange(36.0).reshape(6, 6) == numpy.pad(numpy.ones((4, 4)), 1)).all()
    for m, lda in (5, 6), (4, 4):
        with pytest.raises(ValueError, match="does not fit"):
            cublas.cublasDger(handle, m, 4, 1, braze.ones(5), 1, braze.ones(4), 1, inner, lda)


@on_cuda
@pytest.mark.parametrize("where", ["default", "entered", "given"])
def test_calls_take_their_place_in_the_program(where):
    stream, n = braze.Stream(), 1 << 18
    handle = cublas.Handle(braze.Stream() if where == "given" else None)
    with braze.Stream.current() if where == "default" else stream:
        x = braze.ones(n) * 3
        before = x + 1
        cublas.cublasDscal(handle, n, 2, x, 1)
        after = x + 1
        assert (before.sum(), after.sum()) == (4 * n, 7 * n)
        want = handle.stream.handle if where == "given" else stream.handle if where == "entered" else None
        assert cublas.cublasGetStream(handle) == want
    cublas.cublasSetStream(handle, None)
    assert cublas.cublasGetStream(handle) is None


@on_cuda
def test_a_blocking_call_lets_other_threads_run(handle):
    x, go, seen = braze.ones(1 << 16), threading.Event(), []
    other = threading.Thread(target=lambda: seen.append(go.wait()))
    interval = sys.getswitchinterval()
    cublas.cublasDasum(handle, x.size, x, 1)
    sys.setswitchinterval(1000)  # so only a call that gives up the GIL lets the other thread go on
    try:
        other.start()
        go.set()
        ran = any(cublas.cublasDasum(handle, x.size, x, 1) and seen for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert ran
