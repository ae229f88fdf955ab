"""braze.skcuda.linalg against NumPy and SciPy, in every dtype and both memory orders."""

import numpy
import pytest
import scipy.linalg
from oracle import sample

import braze
from braze.skcuda import cula, gpuarray, linalg, rlinalg

FLAGS = {"n": lambda a: a, "T": numpy.transpose, "c": lambda a: a.conj().T}


@pytest.fixture(params=["float32 C", "float64 F", "complex64 F", "complex128 C"])
def make(request):
    """Gives seeded arrays of one dtype and order, each on the host and on the device."""
    dtype, order = request.param.split()

    def make(*shape, change=lambda a: a):
        make.count += 1
        host = numpy.asarray(change(sample(shape, dtype, make.count)), order=order)
        return host, gpuarray.to_gpu(host)

    make.count, make.order = 0, order
    return make


def positive_definite(a):
    return a @ a.conj().T + len(a) * numpy.eye(len(a), dtype=a.dtype)


def assert_close(got, want, order=None):
    if isinstance(want, numpy.generic):
        assert type(got) is type(want)
    elif isinstance(got, braze.ndarray):
        assert order is None or got.flags[order]
        got = got.get()
    tolerance = 200 * numpy.finfo(want.dtype).eps * abs(want).max()
    numpy.testing.assert_allclose(got, want, rtol=0, atol=tolerance, strict=True)


@pytest.mark.parametrize(("transa", "transb"), ["nn", "Tn", "nc", "cT"])
def test_products(make, transa, transb):
    (a, a_gpu), (b, b_gpu) = make(3, 4, change=FLAGS[transa]), make(4, 5, change=FLAGS[transb])
    (c, c_gpu), (v, v_gpu) = make(3, 5), make(4)
    product = FLAGS[transa](a) @ FLAGS[transb](b)
    assert_close(linalg.dot(a_gpu, b_gpu, transa, transb), product, make.order)
    assert_close(linalg.dot(a_gpu, v_gpu, transa), FLAGS[transa](a) @ v)
    assert_close(linalg.dot(v_gpu, b_gpu, transb=transb), v @ FLAGS[transb](b))
    assert linalg.add_dot(a_gpu, b_gpu, c_gpu, transa, transb, numpy.float64(2), -3) is c_gpu
    assert_close(c_gpu, 2 * product - 3 * c)
    c_gpu.fill(numpy.nan)
    assert_close(linalg.add_dot(a_gpu, b_gpu, c_gpu, transa, transb, beta=0), product)
    c_gpu.fill(0)
    assert linalg.dot(a_gpu, b_gpu, transa, transb, out=c_gpu) is c_gpu
    assert_close(c_gpu, product)


def test_vectors_slices_and_chains(make):
    (a, a_gpu), (b, b_gpu) = make(4, 4), make(4, 4)
    assert_close(linalg.dot(a_gpu[:, 0], b_gpu[1]), a[:, 0] @ b[1])
    assert_close(linalg.dot(a_gpu[1:, :3], b_gpu[:3, 2:]), a[1:, :3] @ b[:3, 2:])
    assert_close(linalg.mdot(a_gpu, b_gpu, a_gpu, handle=None), a @ b @ a, make.order)
    assert_close(linalg.norm(a_gpu), numpy.linalg.norm(a))
    assert_close(linalg.trace(a_gpu[:3]), numpy.trace(a[:3]))


@pytest.mark.parametrize("overwrite", [False, True])
def test_functions_that_can_overwrite(make, overwrite):
    (d, d_gpu), (x, x_gpu) = make(4), make(4, 4)
    for call, formula in [
        (lambda a: linalg.dot_diag(d_gpu, a, overwrite=overwrite), lambda a: d[:, None] * a),
        (lambda a: linalg.dot_diag(d_gpu[:, None], a, "t", overwrite), lambda a: a * d),
        (lambda a: linalg.add_diag(d_gpu[None], a, overwrite), lambda a: a + numpy.diag(d)),
        (lambda a: linalg.multiply(x_gpu, a, overwrite), lambda a: x * a),
        (lambda a: linalg.tril(a, overwrite), numpy.tril),
        (lambda a: linalg.triu(a, 1, overwrite), lambda a: numpy.triu(a, 1)),
        (lambda a: linalg.inv(a, overwrite, gpuarray.empty(4, "int32")), numpy.linalg.inv),
    ]:
        a, a_gpu = make(4, 4, change=positive_definite)
        result = call(a_gpu)
        assert (result is a_gpu) == overwrite
        assert_close(result, formula(a), make.order)
        assert_close(a_gpu, formula(a) if overwrite else a)
    result = linalg.conj(x_gpu, overwrite)
    assert (result is x_gpu) == (overwrite or x.dtype.kind == "f")
    assert_close(result, x.conj())


def test_construction(make):
    (a, a_gpu), (v, v_gpu) = make(3, 5), make(4)
    assert_close(linalg.transpose(a_gpu), a.T, "C")
    assert_close(rlinalg.hermitian(a_gpu), a.conj().T, "C")
    assert_close(linalg.diag(a_gpu), numpy.diag(a), "C")
    assert_close(linalg.diag(v_gpu), numpy.diag(v), "C")
    assert_close(linalg.eye(3, a.dtype), numpy.eye(3, dtype=a.dtype))
    assert_close(linalg.vander(v_gpu, 3), numpy.vander(v, 3, increasing=True).astype(v.dtype), "F")
    assert linalg.scale(0.5, a_gpu, alpha_real=True) is None
    assert_close(a_gpu, a / 2)
    assert linalg.eye(1).dtype == "float32"


@pytest.mark.parametrize("jobs", ["AA", "ss", "AS", "SA"])
@pytest.mark.parametrize(("m", "n"), [(5, 3), (3, 5)])
def test_svd(make, m, n, jobs):
    a, a_gpu = make(m, n)
    u, s, vh = linalg.svd(a_gpu, *jobs)
    assert (u.shape, vh.shape) == ((m, m if jobs[0] == "A" else 3), (n if jobs[1] == "A" else 3, n))
    assert_close(linalg.dot(u[:, :3], linalg.dot_diag(s.astype(a.dtype), vh[:3])), a, "C")
    assert_close(a_gpu, a)


def test_svd_leaves_out_or_stores_a_factor(make):
    a, a_gpu = make(4, 4)
    u, s, vh = (factor.get() for factor in linalg.svd(a_gpu))
    assert_close(linalg.svd(a_gpu, "N", "N"), numpy.linalg.svdvals(a))
    for got, want in zip((*linalg.svd(a_gpu, "N"), *linalg.svd(a_gpu, "O", "N")), (s, vh, u, s), strict=True):
        assert_close(got, want)
    assert_close(a_gpu, u)


@pytest.mark.parametrize("shape", [(5, 3), (3, 5)])
def test_pinv_and_qr(make, shape):
    a, a_gpu = make(*shape)
    q, r = numpy.linalg.qr(a)
    assert_close(linalg.pinv(a_gpu, lib="cula"), numpy.linalg.pinv(a), "C")
    assert_close(linalg.pinv(a_gpu, 0.9), numpy.linalg.pinv(a, 0.9))
    results = *linalg.qr(a_gpu), linalg.qr(a_gpu, "economic"), linalg.qr(a_gpu, "r")
    for got, want in zip(results, (q, r, q, r), strict=True):
        assert_close(got, want, "F")


def unpacked(vectors, values):
    if vectors.dtype.kind == "c":
        return vectors
    later, earlier = numpy.roll(vectors, -1, 1), numpy.roll(vectors, 1, 1)
    return numpy.select([values.imag > 0, values.imag < 0], [vectors + 1j * later, earlier - 1j * vectors], vectors)


@pytest.mark.parametrize("lib", ["cusolver", "cula"])
def test_eig_of_a_general_matrix(make, lib):
    a, a_gpu = make(5, 5)
    right, w, left = (each.get() for each in linalg.eig(a_gpu, "V", "V", "T", lib))
    assert right.dtype == left.dtype == a.dtype and right.flags.f_contiguous and w.imag.any()
    right, left = unpacked(right, w), unpacked(left, w)
    assert_close(a @ right, right * w)
    assert_close(left.conj().T @ a, w[:, None] * left.conj().T)
    assert_close(numpy.linalg.norm([right, left], axis=1), numpy.ones((2, 5), a.real.dtype))
    assert_close(linalg.eig(a_gpu, "N", "N", lib=lib).get().sum(), a.trace())
    assert [each.ndim for each in (*linalg.eig(a_gpu), *linalg.eig(a_gpu, "V", "N"))] == [2, 1, 1, 2]


def test_eig_of_a_hermitian_matrix(make):
    a, a_gpu = make(5, 5, change=lambda a: (a * numpy.arange(5, dtype="f")) @ a.conj().T)
    vectors, w = linalg.eig(a_gpu)
    assert_close(w, numpy.linalg.eigvalsh(a))
    assert_close(a @ vectors.get(), vectors.get() * w.get())
    assert_close(linalg.eig(a_gpu, "N", "N"), numpy.linalg.eigvalsh(a))


def test_a_large_element_does_not_hide_a_rotation():
    a = numpy.array([[1e8, 0, 0], [0, 0, 1], [0, -1, 0]], "float32")
    assert sorted(linalg.eig(gpuarray.to_gpu(a), "N", "N", "T").get().imag) == pytest.approx([-1, 0, 1])


@pytest.mark.parametrize("uplo", "Lu")
def test_cholesky(make, uplo):
    (a, a_gpu), (b, b_gpu) = make(4, 4, change=positive_definite), make(4, 2)
    lower = (uplo == "L") == (make.order == "F")
    factor = numpy.linalg.cholesky(a, upper=not lower)
    factored, zeroed = a_gpu.copy("K"), a_gpu.copy("K")
    assert linalg.cho_factor(factored, uplo) is linalg.cholesky(zeroed, uplo) is None
    assert linalg.cho_solve(a_gpu, b_gpu, uplo) is None
    assert_close(zeroed, factor)
    assert_close(factored, factor + (numpy.triu(a, 1) if lower else numpy.tril(a, -1)))
    assert_close(a_gpu, factored.get())
    assert_close(b_gpu, numpy.linalg.solve(a, b))


def test_det(make):
    a, a_gpu = make(4, 4)
    for overwrite in False, True:
        value = linalg.det(a_gpu, overwrite)
        assert type(value) is numpy.ndarray
        assert_close(value[()], numpy.linalg.det(a))
        assert_close(a_gpu, scipy.linalg.lu_factor(a)[0] if overwrite else a)


def test_a_singular_matrix_raises_and_is_kept():
    a = gpuarray.to_gpu(numpy.array([[1, 2], [2, 4]], "float32"))
    assert linalg.det(a) == 0
    for error, call in [
        (linalg.LinAlgError, lambda: linalg.inv(a, overwrite=True)),
        (linalg.LinAlgError, lambda: linalg.det(a, lib="cula")),
        (linalg.LinAlgError, lambda: linalg.cho_solve(a, a[0])),
        (cula.culaDataError, lambda: linalg.cho_factor(a, lib="cula")),
    ]:
        with pytest.raises(error):
            call()
        assert a.tolist() == [[1, 2], [2, 4]]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_pca(dtype):
    x = sample((30, 5), dtype) + numpy.arange(5, dtype=dtype)
    u, s, _ = numpy.linalg.svd(x - x.mean(0), full_matrices=False)
    pca = linalg.PCA()
    assert_close(abs(pca.fit_transform(gpuarray.to_gpu(x))), abs(u * s), "C")
    pca.set_n_components(2)
    assert pca.get_n_components() == 2
    assert_close(abs(pca.fit_transform(gpuarray.to_gpu(x.T.copy()), True)), abs(u * s)[:, :2].T, "C")
    with pytest.raises(TypeError, match="int64"):
        pca.fit_transform(braze.ones((3, 2), int))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: linalg.norm(a.astype(int)), "dtype must be"),
        (lambda a: linalg.dot(a, a.astype("f"), "T"), "one dtype"),
        (lambda a: linalg.dot(a, a), "not aligned"),
        (lambda a: linalg.dot(a, a.T), "order"),
        (lambda a: linalg.dot(a, a, "x"), "transpose flag"),
        (lambda a: linalg.dot(a, a, "T", out=a), "cannot be stored"),
        (lambda a: linalg.add_dot(a, a, a, "T"), "c has shape"),
        (lambda a: linalg.dot_diag(a[0], a), "length 3"),
        (lambda a: linalg.multiply(a, a[0]), "differ"),
        (lambda a: linalg.multiply(a * 1j, a, overwrite=True), "cannot be stored"),
        (lambda a: linalg.diag(a[None]), "vector or a matrix"),
        (lambda a: linalg.eye(0), "positive"),
        (lambda a: linalg.svd(a, "O", "O"), "both"),
        (lambda a: linalg.svd(a, lib="magma"), "lib"),
        (lambda a: linalg.qr(a, "full"), "mode"),
        (lambda a: linalg.eig(a), "square"),
        (lambda a: linalg.inv(a[:2], ipiv_gpu=braze.empty(1, "int32")), "at least 2"),
        (lambda a: linalg.det(a[:2], workspace_gpu=a.astype("f")), "float64"),
        (lambda a: linalg.cho_solve(braze.eye(2), a), "system"),
        (lambda a: linalg.PCA(0), "positive"),
        (lambda a: linalg.PCA().fit_transform(a.T), "C order"),
        (lambda a: linalg.PCA().fit_transform(a[0]), "2-D"),
    ],
)
def test_bad_input(call, message):
    a = braze.ones((3, 2))
    with pytest.raises(ValueError, match=message):
        call(a)
    assert (a == 1).all()


def test_a_host_array_is_refused_since_a_write_would_be_lost():
    with pytest.raises(TypeError, match="to_gpu"):
        linalg.scale(2, numpy.ones(3))
