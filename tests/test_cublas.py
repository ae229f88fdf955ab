"""Every cuBLAS routine, against SciPy's BLAS or else NumPy."""

import ctypes
import itertools

import numpy
import pytest
from lowlevel import (
    address,
    adjoint,
    assert_close,
    assert_each_array_is_needed_whole,
    definite,
    each_of,
    on_gpu,
    parameters,
    real_type,
    regular,
    spelt,
)
from oracle import sample
from scipy.linalg import blas, cython_blas, cython_lapack, lapack

import braze
from braze import cublas

pytestmark = pytest.mark.gpu

SIZES = {"m": 6, "n": 5, "k": 3, "kl": 2, "ku": 1, "incx": 2, "incy": -3}
FLAGS = {"side": "LR", "uplo": "LU", "diag": "NU", "trans": "NTC", "transa": "NTC", "transb": "NTC"}

# Routines that take the arguments of classic BLAS, and their operands: a vector's length, or a matrix's stored shape.
CLASSIC = {
    "{S,D,C,Z}axpy {S,D,C,Z}copy {S,D,C,Z}swap {S,D,C,Z}rot {,,Cs,Zd}rot": "x=n, y=n",
    "{S,D,C,Z}scal {,,Cs,Zd}scal": "x=n",
    "{S,D,C,Z}gemv": "A=(m, n), x=turned(m, n, trans)[1], y=turned(m, n, trans)[0]",
    "{S,D,C,Z}gbmv": "A=(kl + ku + 1, n), x=turned(m, n, trans)[1], y=turned(m, n, trans)[0]",
    "{S,D,C,Z}symv {,,C,Z}hemv {S,D,,}syr2 {,,C,Z}her2": "A=(n, n), x=n, y=n",
    "{Ss,Ds,Ch,Zh}bmv": "A=(k + 1, n), x=n, y=n",
    "{Ss,Ds,Ch,Zh}pmv {Ss,Ds,Ch,Zh}pr2": "AP=n * (n + 1) // 2, x=n, y=n",
    "{S,D,C,Z}trmv {S,D,C,Z}trsv {S,D,C,Z}syr {,,C,Z}her": "A=(n, n), x=n",
    "{S,D,C,Z}tbmv {S,D,C,Z}tbsv": "A=(k + 1, n), x=n",
    "{S,D,C,Z}tpmv {S,D,C,Z}tpsv {Ss,Ds,Ch,Zh}pr": "AP=n * (n + 1) // 2, x=n",
    "{Sger,Dger,Cgeru,Zgeru} {,,C,Z}gerc": "A=(m, n), x=m, y=n",
    "{S,D,C,Z}gemm": "A=turned(m, k, transa), B=turned(k, n, transb), C=(m, n)",
    "{S,D,C,Z}symm {,,C,Z}hemm": "A=(m, m) if side == 'L' else (n, n), B=(m, n), C=(m, n)",
    "{S,D,C,Z}syrk {,,C,Z}herk": "A=turned(n, k, trans), C=(n, n)",
    "{S,D,C,Z}syr2k {,,C,Z}her2k": "A=turned(n, k, trans), B=turned(n, k, trans), C=(n, n)",
    "{S,D,C,Z}trsm": "A=(m, m) if side == 'L' else (n, n), B=(m, n)",
}
SHAPES = {name: text for patterns, text in CLASSIC.items() for name, _ in spelt(*patterns.split())}
REAL_SCALARS = {"rot": "c", "srot": "c s", "drot": "c s", "sscal": "alpha", "dscal": "alpha", "her": "alpha"}
REAL_SCALARS |= {"hpr": "alpha", "herk": "alpha beta", "her2k": "beta"}


@pytest.fixture(scope="module")
def handle():
    with braze.Device("cuda"), cublas.Handle() as made:
        yield made


def routine(name):
    return getattr(cublas, "cublas" + name)


def turned(rows, columns, trans):
    return (rows, columns) if trans == "N" else (columns, rows)


def call_scipy(name, values):
    """Calls the Fortran interface of SciPy's BLAS, so that it sees memory laid out exactly as cuBLAS does."""
    capsule = (cython_blas.__pyx_capi__ | cython_lapack.__pyx_capi__)[name.lower()]
    api, text, pointer = ctypes.pythonapi, ctypes.c_char_p, ctypes.c_void_p
    label = ctypes.PYFUNCTYPE(text, ctypes.py_object)(("PyCapsule_GetName", api))(capsule)
    entry = ctypes.PYFUNCTYPE(pointer, ctypes.py_object, text)(("PyCapsule_GetPointer", api))(capsule, label)
    arrays = [numpy.asarray(value, {int: "int32", str: "S1"}.get(type(value))) for value in values]
    ctypes.CFUNCTYPE(None, *[pointer] * len(arrays))(entry)(*(array.ctypes.data for array in arrays))


def classic_arguments(name, dtype, flags):
    """Operands have gaps between their columns or elements, and end with their last element."""
    values = SIZES | flags
    for seed, scalar in enumerate(["alpha", "beta", "c", "s"]):
        is_real = scalar in REAL_SCALARS.get(name[1:], "").split()
        values[scalar] = sample((), real_type(dtype) if is_real else dtype, seed)[()]
    for seed, (operand, shape) in enumerate(eval(f"dict({SHAPES[name]})", {"turned": turned}, values).items()):
        if isinstance(shape, tuple):
            values[f"ld{operand.lower()}"] = shape[0] + 2
            span = (shape[0] + 2) * shape[1] - 2
        else:
            span = (shape - 1) * abs(values.get(f"inc{operand}", 1)) + 1
        data = sample(span, dtype, seed)
        values[operand] = data / abs(data) * (1 + abs(data) / 4)  # no small diagonals to divide by
        if name[1] == "h" and operand in ("A", "AP", "C") and "r" in name:  # BLAS may leave or zero imaginary diagonals
            values[operand] = values[operand].real.astype(dtype)
    return {key: values[key] for key in parameters(routine(name))[1:]}


@each_of(*" ".join(CLASSIC).split())
def test_classic_routine_matches_scipy(handle, name, dtype):
    choices = FLAGS | {"trans": {"syrk": "NT", "syr2k": "NT", "herk": "NC", "her2k": "NC"}.get(name[1:], "NTC")}
    used = [key for key in parameters(routine(name)) if key in FLAGS]
    for flags in itertools.product(*(choices[key] for key in used)):
        want = classic_arguments(name, dtype, dict(zip(used, flags, strict=True)))
        arrays = {key: braze.array(value) for key, value in want.items() if isinstance(value, numpy.ndarray)}
        arguments = {"handle": handle} | want | arrays
        assert_each_array_is_needed_whole(routine(name), arguments)
        assert routine(name)(*arguments.values()) is None
        call_scipy(name, want.values())
        for key, got in arrays.items():
            assert_close(got, want[key], (key, flags))


@each_of("I{s,d,c,z}amax", "I{s,d,c,z}amin")
def test_extreme_positions_count_from_zero(handle, name, dtype):
    x = numpy.tile(sample(10, dtype), 2)
    sizes = abs(x[::2].real) + abs(x[::2].imag)
    assert routine(name)(handle, 10, braze.asarray(x), 2) == getattr(sizes, "arg" + name[-3:])()
    assert routine(name)(handle, 0, braze.asarray(x), 1) == -1


@each_of("{S,D,Sc,Dz}asum", "{S,D,Sc,Dz}nrm2", "{Sdot,Ddot,Cdotu,Zdotu}", "{,,C,Z}dotc")
def test_sums_are_numpy_scalars(handle, name, dtype):
    vectors = [sample(18, dtype, seed) for seed in range(2 if "dot" in name else 1)]
    got = routine(name)(handle, 9, *(value for vector in vectors for value in (braze.asarray(vector), 2)))
    assert type(got) is (dtype if "dot" in name else real_type(dtype)).type
    assert_close(got, getattr(blas, name.lower())(*(vector[::2] for vector in vectors)))


@each_of("{S,D,C,Z}rotg")
def test_rotg(handle, name, dtype):
    a, b = sample(2, dtype)
    r, c, s = routine(name)(handle, a, b)
    assert (r.dtype, c.dtype, s.dtype) == (dtype, real_type(dtype), dtype)
    assert_close([c * a + s * b, c * b - s.conj() * a, c * c + abs(s) ** 2], [r, 0, 1])
    assert_close(routine(name)(handle, 3, 4), [5, 0.6, 0.8])


@each_of("{S,D,,}rotm")
def test_rotmg_makes_what_rotm_applies(handle, name, dtype):
    rotation = routine(name + "g")(handle, 1.5, 2.5, 3.0, 0.5)
    assert (rotation.dtype, rotation.shape) == (dtype, (5,))
    x, y = sample((2, 7), dtype)
    got = braze.asarray([x, y])
    routine(name)(handle, 7, got[0], 1, got[1], 1, rotation)
    want = getattr(blas, name.lower())(x, y, getattr(blas, name.lower() + "g")(1.5, 2.5, 3.0, 0.5))
    assert_close(got, want)


@each_of("{,,C,Z}syr2")
def test_complex_syr2(handle, name, dtype):
    a, (x, y) = sample((5, 5), dtype), sample((2, 5), dtype, 1)
    got = on_gpu(a)
    routine(name)(handle, "u", 5, 2j, braze.asarray(x), 1, braze.asarray(y), 1, got, 5)
    assert_close(got, a + numpy.triu(2j * (numpy.outer(x, y) + numpy.outer(y, x))))


@each_of("{S,D,C,Z}trmm")
def test_trmm_has_an_output_of_its_own(handle, name, dtype):
    b = sample((4, 3), dtype)
    for side, n in enumerate(b.shape):
        a, got = sample((n, n), dtype, 1), on_gpu(0 * b)
        routine(name)(handle, side, "L", "C", "U", 4, 3, 2, on_gpu(a), n, on_gpu(b), 4, got, 4)
        assert_close(got, getattr(blas, name.lower())(2, a, b, side=side, lower=1, trans_a=2, diag=1))


@each_of("{S,D,C,Z}geam")
def test_geam(handle, name, dtype):
    a, b, got = sample((3, 4), dtype), sample((4, 3), dtype, 1), braze.empty((4, 3), dtype, order="F")
    routine(name)(handle, "C", "N", 4, 3, 2, on_gpu(a), 3, -3, on_gpu(b), 4, got, 4)
    assert_close(got, 2 * adjoint(a) - 3 * b)
    routine(name)(handle, "T", "N", 4, 3, 1, on_gpu(a), 3, 0, None, 4, got, 4)
    assert_close(got, a.T)


@each_of("{S,D,C,Z}dgmm")
def test_dgmm(handle, name, dtype):
    a, got = sample((4, 3), dtype), braze.empty((4, 3), dtype, order="F")
    for side, x in ("L", sample((4, 1), dtype, 1)), ("R", sample(3, dtype, 1)):
        routine(name)(handle, side, 4, 3, on_gpu(a), 4, braze.asarray(x), 1, got, 4)
        assert_close(got, a * x)


def addresses(stack):
    return braze.asarray([address(matrix) for matrix in stack])


@each_of("{S,D,C,Z}gemmBatched", "{S,D,C,Z}gemmStridedBatched")
def test_batched_products(handle, name, dtype):
    a, b, c = sample((7, 3, 4), dtype), sample((7, 3, 5), dtype, 1), sample((7, 4, 5), dtype, 2)
    stacks = [on_gpu(a), on_gpu(b), on_gpu(c)]
    A, B, C = ((s, s.shape[1], s[0].size) if "Strided" in name else (addresses(s), s.shape[1]) for s in stacks)
    arguments = dict(zip(parameters(routine(name)), (handle, "C", "N", 4, 5, 3, 2, *A, *B, 3, *C, 7), strict=True))
    assert_each_array_is_needed_whole(routine(name), arguments)
    routine(name)(**arguments)
    assert_close(stacks[2], 2 * adjoint(a) @ b + 3 * c)


@each_of("{S,D,C,Z}trsmBatched")
def test_batched_triangular_systems(handle, name, dtype):
    a, b = definite((7, 4, 4), dtype), sample((7, 4, 3), dtype, 1)
    triangles, got = on_gpu(a), on_gpu(b)
    routine(name)(handle, "L", "U", "N", "N", 4, 3, 2, addresses(triangles), 4, addresses(got), 4, 7)
    assert_close(got, numpy.linalg.solve(numpy.triu(a), 2 * b))


@each_of("{S,D,C,Z}getrfBatched")
def test_batched_lu_solves_and_inverts(handle, name, dtype):
    a, b = regular((7, 4, 4), dtype), sample((7, 4, 3), dtype, 1)
    lu, solved, inverse = on_gpu(a), on_gpu(b), on_gpu(a)
    pivots, infos, info = braze.empty((7, 4), "int32"), braze.ones(7, "int32"), numpy.ones(1, "int32")
    routine(name)(handle, 4, addresses(lu), 4, pivots, infos, 7)
    factors, swaps, _ = zip(*map(lapack.get_lapack_funcs("getrf", dtype=dtype), a), strict=True)
    assert_close(lu, factors)
    assert pivots.tolist() == (numpy.array(swaps) + 1).tolist()
    routine(name[0] + "getrsBatched")(handle, "T", 4, 3, addresses(lu), 4, pivots, addresses(solved), 4, info, 7)
    assert_close(solved, numpy.linalg.solve(a.mT, b))
    routine(name[0] + "getriBatched")(handle, 4, addresses(lu), 4, pivots, addresses(inverse), 4, infos, 7)
    assert_close(inverse, numpy.linalg.inv(a))
    assert infos.tolist() + info.tolist() == [0] * 8


@each_of("{S,D,C,Z}gelsBatched")
def test_batched_least_squares(handle, name, dtype):
    a, b = regular((7, 5, 3), dtype), sample((7, 5, 2), dtype, 1)
    work, got, infos, info = on_gpu(a), on_gpu(b), braze.ones(7, "int32"), numpy.ones(1, "int32")
    routine(name)(handle, "N", 5, 3, 2, addresses(work), 5, addresses(got), 5, info.ctypes.data, infos, 7)
    assert_close(got[:, :3], numpy.linalg.pinv(a) @ b)
    assert infos.tolist() + info.tolist() == [0] * 8


@pytest.fixture(scope="module")
def tiled():
    with braze.Device("cuda"), cublas.cublasXtCreate() as made:
        cublas.cublasXtDeviceSelect(made, 1, [0])
        cublas.cublasXtSetBlockDim(made, 64)
        assert cublas.cublasXtGetBlockDim(made) == 64
        yield made


@each_of("Xt{S,D,C,Z}gemm")
def test_tiled_products_take_any_memory(tiled, name, dtype):
    a, b, c = (numpy.asfortranarray(sample((100, 100), dtype, seed)) for seed in range(3))
    want = 2 * a.T @ b + c
    routine(name)(tiled, "T", "N", 100, 100, 100, 1, on_gpu(a) * 2, 100, b, 100, 1, c, 100)
    assert_close(c, want)


@each_of("Xt{S,D,C,Z}trsm")
def test_tiled_triangular_systems(tiled, name, dtype):
    a, b = (numpy.asfortranarray(matrix) for matrix in (definite((100, 100), dtype), sample((100, 7), dtype)))
    want = numpy.linalg.solve(numpy.tril(a), 200 * b)
    routine(name)(tiled, "L", "L", "N", "N", 100, 7, 200, a, 100, b, 100)
    assert_close(b, want)


def test_version_and_the_shared_handle():
    shared = cublas.cublasGetCurrentCtx()
    assert cublas.cublasGetCurrentCtx() is shared
    assert cublas.cublasGetVersion(shared) >= 120000
    shared.close()
    assert not cublas.cublasGetCurrentCtx().closed


def test_host_scalars_are_refused_in_device_pointer_mode():
    handle, x = cublas.cublasCreate(), braze.ones(3)
    cublas.cublasSetPointerMode(handle, 1)
    assert cublas.cublasGetPointerMode(handle) == 1
    with pytest.raises(ValueError, match="pointer mode 0"):
        cublas.cublasDscal(handle, 3, 2, x, 1)
    with pytest.raises(ValueError, match="pointer mode 0"):
        cublas.cublasDasum(handle, 3, x, 1)
    cublas.cublasSetPointerMode(handle, 0)
    assert cublas.cublasDasum(handle, 3, x, 1) == 3
    cublas.cublasDestroy(handle)
