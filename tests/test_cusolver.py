"""Every cuSOLVER routine, against SciPy's LAPACK."""

import numpy
import pytest
from lowlevel import (
    adjoint,
    assert_close,
    assert_each_array_is_needed_whole,
    definite,
    each_of,
    on_gpu,
    parameters,
    real_type,
    regular,
)
from oracle import sample
from scipy.linalg import lapack

import braze
from braze import cusolver

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def handle():
    with braze.Device("cuda"), cusolver.Handle() as made:
        yield made


def run(handle, name, **values):
    """Calls a routine with the workspace that it asks for, and returns its `info`."""
    routine, query = (getattr(cusolver, f"cusolverDn{name}{end}", None) for end in ("", "_bufferSize"))
    info = braze.full(values.get("batchSize", 1), 99, "int32")
    values |= {"handle": handle, "info": info, "devInfo": info, "lda": values["a"].shape[-2]}
    if query is not None:
        values["lwork"] = query(**{key: values[key] for key in parameters(query)})
        values["work"] = values["workspace"] = braze.empty(values["lwork"], values["a"].dtype)
    arguments = {key: values[key] for key in parameters(routine)}
    assert_each_array_is_needed_whole(routine, arguments)
    assert routine(**arguments) is None
    return info.tolist()


def scipys(name):
    return getattr(lapack, name.lower())


@each_of("{S,D,C,Z}getrf")
def test_lu(handle, name, dtype):
    for m, n in (6, 4), (4, 6), (5, 5):
        a, pivots = regular((m, n), dtype), braze.empty(min(m, n), "int32")
        lu, (want, swaps, _) = on_gpu(a), scipys(name)(a)
        assert run(handle, name, m=m, n=n, a=lu, devIpiv=pivots) == [0]
        assert_close(lu, want)
        assert pivots.tolist() == (swaps + 1).tolist()
    b = sample((5, 2), dtype, 1)
    for trans in range(3):
        x = on_gpu(b)
        assert run(handle, name[0] + "getrs", trans=trans, n=5, nrhs=2, a=lu, devIpiv=pivots, B=x, ldb=5) == [0]
        assert_close(x, scipys(name[0] + "getrs")(want, swaps, b, trans)[0])
    assert run(handle, name, m=5, n=5, a=0 * lu, devIpiv=pivots) == [1]


@each_of("{S,D,C,Z}potrf")
@pytest.mark.parametrize("uplo", "LU")
def test_cholesky(handle, name, dtype, uplo):
    a, b, triangle = definite((5, 5), dtype), sample((5, 2), dtype, 1), numpy.tril if uplo == "L" else numpy.triu
    factor, x = on_gpu(a), on_gpu(b)
    assert run(handle, name, uplo=uplo, n=5, a=factor) == [0]
    assert_close(triangle(factor.get()), scipys(name)(a, lower=uplo == "L")[0])
    assert run(handle, name[0] + "potrs", uplo=uplo, n=5, nrhs=2, a=factor, B=x, ldb=5) == [0]
    assert_close(x, scipys(name[0] + "posv")(a, b)[1])
    assert run(handle, name, uplo=uplo, n=5, a=on_gpu(-a)) == [1]


@each_of("{Sor,Dor,Cun,Zun}gqr")
def test_qr(handle, name, dtype):
    a = sample((6, 4), dtype)
    got, tau, (want, want_tau, *_) = on_gpu(a), braze.empty(4, dtype), scipys(name[0] + "geqrf")(a)
    assert run(handle, name[0] + "geqrf", m=6, n=4, a=got, tau=tau) == [0]
    assert_close(got, want)
    assert_close(tau, want_tau)
    assert run(handle, name, m=6, n=4, k=4, a=got, tau=tau) == [0]
    assert_close(got, scipys(name)(want, want_tau)[0])


@each_of("{S,D,C,Z}gesvd")
@pytest.mark.parametrize("job", "ASN")
def test_svd(handle, name, dtype, job):
    a, s = sample((6, 4), dtype), braze.empty(4, real_type(dtype))
    shapes = {"A": [(6, 6), (4, 4)], "S": [(6, 4), (4, 4)]}.get(job)
    u, vt = [braze.empty(shape, dtype, order="F") for shape in shapes] if shapes else (None, None)
    outputs = {"s": s, "U": u, "ldu": 6, "vt": vt, "ldvt": 4, "rwork": None}
    assert run(handle, name, jobu=job, jobvt=job.lower(), m=6, n=4, a=on_gpu(a), **outputs) == [0]
    assert_close(s, scipys(name)(a)[1])
    if shapes:
        assert_close(u.get()[:, :4] * s.get() @ vt.get(), a)
        assert_close(adjoint(u.get()) @ u.get(), numpy.eye(u.shape[1]))


@each_of("{Ssy,Dsy,Che,Zhe}evd", "{Ssy,Dsy,Che,Zhe}evj", "{Ssy,Dsy,Che,Zhe}evjBatched")
def test_hermitian_eigenproblems(handle, name, dtype):
    count = 3 if "Batched" in name else 1
    a, w = definite((count, 5, 5), dtype), braze.empty((count, 5), real_type(dtype))
    for jobz in "novector", "CUSOLVER_EIG_MODE_VECTOR":
        v, options = on_gpu(numpy.triu(a)), {"params": cusolver.SyevjInfo(), "batchSize": count}
        assert run(handle, name, jobz=jobz, uplo="u", n=5, a=v, w=w, **options) == [0] * count
        assert_close(w, [scipys(name[:5])(matrix)[0] for matrix in a])
    assert_close(v.get() * w.get()[:, None] @ adjoint(v.get()), a)


def test_jacobi_settings(handle):
    a, w, settings = definite((40, 40), "float64"), braze.empty(40), cusolver.cusolverDnCreateSyevjInfo()

    def solve():
        info = run(handle, "Dsyevj", jobz=1, uplo=0, n=40, a=on_gpu(a), w=w, params=settings)
        reports = cusolver.cusolverDnXsyevjGetSweeps, cusolver.cusolverDnXsyevjGetResidual
        return info, *(report(handle, settings) for report in reports)

    info, sweeps, residual = solve()
    assert info == [0]
    assert residual < 1e-12 * numpy.linalg.norm(a)
    cusolver.cusolverDnXsyevjSetTolerance(settings, 0.01)
    _, fewer, larger = solve()
    assert fewer < sweeps
    assert residual < larger <= 0.01 * numpy.linalg.norm(a)
    cusolver.cusolverDnXsyevjSetTolerance(settings, 1e-15)
    cusolver.cusolverDnXsyevjSetMaxSweeps(settings, 1)
    assert solve()[:2] == ([41], 1)
    cusolver.cusolverDnDestroySyevjInfo(settings)
    assert settings.closed


@pytest.mark.parametrize(("sorts", "want"), [(0, [3, 1, 2]), (1, [1, 2, 3])])
def test_batches_may_go_unsorted(handle, sorts, want):
    a, w, settings = on_gpu(numpy.diag([3.0, 1, 2])), braze.empty(3), cusolver.SyevjInfo()
    cusolver.cusolverDnXsyevjSetSortEig(settings, sorts)
    run(handle, "DsyevjBatched", jobz=1, uplo=0, n=3, a=a, w=w, params=settings, batchSize=1)
    assert w.tolist() == want


def test_a_workspace_is_held_against_what_the_routine_needs(handle):
    a, tau, info = braze.ones((300, 300)), braze.empty(300), braze.empty(1, "int32")
    with pytest.raises(ValueError, match="the workspace spans"):
        cusolver.cusolverDnDgeqrf(handle, 300, 300, a, 300, tau, braze.empty(1), 1, info)


def test_streams():
    handle, stream = cusolver.cusolverDnCreate(), braze.Stream()
    assert cusolver.cusolverDnGetStream(handle) is None
    cusolver.cusolverDnSetStream(handle, stream)
    assert cusolver.cusolverDnGetStream(handle) == stream.handle
    cusolver.cusolverDnDestroy(handle)
    assert handle.closed
