"""Every route of every factorisation is as accurate as LAPACK, on the matrices that break fast routes."""

import conftest
import numpy
import pytest
import scipy.linalg
from hard_matrices import (
    KINDS,
    adjoint,
    assert_as_accurate,
    assert_values_as_accurate,
    distance,
    exact_values,
    hard,
    hermitian,
    skew,
)
from oracle import assert_matches, needs, sample, within

import braze
from braze import _core

EPS = numpy.finfo(float).eps
RANK_DEFICIENT = ("ones", "low rank", "copied columns", "equal blocks")
F8, C16 = "float64", "complex128"
EMULATED, GPU = "on the emulator too", "on a GPU alone"


def cases(*rows):
    """Runs a test for rows of route, shape, dtype and, unless that is on each real device, where to run."""
    names = [f"{route}-{'x'.join(map(str, shape))}-{dtype}" for route, shape, dtype, *_ in rows]
    values = [((route, *where), shape, dtype) for route, shape, dtype, *where in rows]
    spread = pytest.mark.parametrize(("route", "shape", "dtype"), values, indirect=["route"], ids=names)
    return lambda test: pytest.mark.emulated(spread(test))


@pytest.fixture
def route(request, device):
    """Holds calls to the route, and gives the kinds of matrices to try: all, unless that would be slow."""
    (name, *where), size = request.param, numpy.prod(request.getfixturevalue("shape"))
    if device == "cpu" and (name == "small" or GPU in where):
        pytest.skip("the cpu device has no such route")
    if device != "cpu" and conftest.EMULATES and EMULATED not in where:
        pytest.skip("needs a GPU")
    is_slow = device != "cpu" and (not where or size > (1000 if conftest.EMULATES else 12_000))
    _core.choose_linalg_route(name)
    yield ["positive", "low rank", "graded", "ones", "ones and identity", "equal blocks"] if is_slow else list(KINDS)
    _core.choose_linalg_route()


def on_host(results):
    return [braze.asnumpy(a) for a in results]


def svd_errors(a, u, values, vh):
    k = values.shape[-1]
    return distance((u[..., :k] * values[..., None, :]) @ vh[..., :k, :], a), skew(u), skew(adjoint(vh))


@cases(
    ("small", (5, 3, 3), F8, EMULATED),
    ("small", (2, 9, 14), C16, EMULATED),
    ("small", (3000, 3, 3), F8, GPU),
    ("small", (3, 48, 48), F8, GPU),
    ("small", (88, 88), F8, GPU),
    ("small", (2, 70, 33), C16, GPU),
    ("small", (400, 7), F8, GPU),
    ("large", (60, 60), F8),
    ("large", (2, 90, 31), C16),
    ("large", (20, 300), F8),
    ("large", (9, 1), F8),
    ("any", (100, 100), F8, GPU),
    ("any", (130, 400), C16, GPU),
    ("any", (5000, 10), F8, GPU),
    ("any", (330, 330), F8, GPU),
    ("library", (2, 12, 20), F8),
    ("library", (20, 12), C16),
)
def test_svd(route, shape, dtype, subtests):
    for kind in route:
        with subtests.test(kind):
            a = hard(kind, shape, dtype)
            for full in (False, True) if shape[-2] != shape[-1] and max(shape[-2:]) < 400 else (False,):
                got, want = on_host(braze.linalg.svd(a, full)), numpy.linalg.svd(a, full)
                assert [part.shape for part in got] == [part.shape for part in want]
                assert_as_accurate(svd_errors(a, *got), svd_errors(a, *want))
            k = min(shape[-2:])
            exact = exact_values(a, want.S, want.U[..., :k], adjoint(want.Vh)[..., :k])
            for values in got[1], braze.linalg.svdvals(a).get():
                assert (numpy.diff(values) <= 0).all()
                assert_values_as_accurate(values, want.S, exact)
            if "graded" not in kind:  # these have singular values at the very threshold
                assert_matches(braze.linalg.matrix_rank(braze.asarray(a)), numpy.linalg.matrix_rank(a))


@cases(("library", (20_000, 100), F8, GPU))
def test_the_librarys_svd_of_columns_that_shrink_to_subnormal_numbers(route, shape, dtype):
    a = hard("ones", shape, dtype)
    assert_as_accurate(svd_errors(a, *on_host(braze.linalg.svd(a, False))), svd_errors(a, *numpy.linalg.svd(a, False)))


@cases(("large", (40, 30), F8), ("any", (100, 95), F8, GPU))
def test_svd_of_a_stack_of_every_kind(route, shape, dtype):
    stack = numpy.array([hard(kind, shape, dtype) for kind in KINDS])
    for a, *got in zip(stack, *on_host(braze.linalg.svd(stack, False)), strict=True):
        assert_as_accurate(svd_errors(a, *got), svd_errors(a, *numpy.linalg.svd(a, False)))


@cases(("any", (40, 12), F8), ("large", (50, 50), C16), ("large", (30, 80), F8), ("any", (300, 150), F8, GPU))
@pytest.mark.parametrize("kind", ["positive", "low rank", "copied columns", "zero", "tiny", "huge"])
def test_pinv_and_lstsq_agree_with_numpy(route, shape, dtype, kind):
    a, b = hard(kind, shape, dtype), sample((shape[0], 2), dtype, 1)
    assert distance(braze.linalg.pinv(a, rtol=None).get(), numpy.linalg.pinv(a, rtol=None)) < 1e-11
    got, want = on_host(braze.linalg.lstsq(a, b)), numpy.linalg.lstsq(a, b)
    assert distance(got[0], want[0]) < 1e-11
    numpy.testing.assert_allclose(got[1], want[1], rtol=1e-11, strict=True)
    assert got[2] == want[2]


def eigh_errors(a, values, vectors):
    return distance((vectors * values[..., None, :]) @ adjoint(vectors), a), skew(vectors)


@cases(
    ("small", (5, 3, 3), F8, EMULATED),
    ("small", (2, 11, 11), C16, EMULATED),
    ("small", (3, 48, 48), F8, GPU),
    ("large", (2, 2), F8, EMULATED),
    ("large", (2, 19, 19), F8, EMULATED),
    ("large", (21, 21), C16, EMULATED),
    ("any", (100, 100), F8, GPU),
    ("any", (300, 300), F8, GPU),
    ("any", (200, 200), C16, GPU),
    ("any", (40, 65, 65), F8, GPU),
    ("library", (3, 20, 20), F8),
    ("library", (20, 20), C16),
)
def test_eigh(route, shape, dtype, subtests):
    for kind in route:
        with subtests.test(kind):
            a = hermitian(kind, shape, dtype)
            got, want = on_host(braze.linalg.eigh(numpy.tril(a))), numpy.linalg.eigh(a)
            assert_as_accurate(eigh_errors(a, *got), eigh_errors(a, *want))
            exact = exact_values(a, *want)
            for values in got[0], braze.linalg.eigvalsh(numpy.triu(a), "U").get():
                assert (numpy.diff(values) >= 0).all()
                assert_values_as_accurate(values, want.eigenvalues, exact)


@pytest.mark.gpu
@pytest.mark.parametrize(("n", "dtype"), [(1100, F8), (2048, F8), (2400, F8), (1100, C16), (2100, C16)])
def test_eigh_of_matrices_that_fill_the_chip(n, dtype):
    a = braze.asarray(sample((n, n), dtype))
    a = a + adjoint(a)
    values, vectors = braze.linalg.eigh(a)
    norm = braze.linalg.norm
    assert norm(a @ vectors - vectors * values) < 100 * EPS * norm(a)
    assert norm(adjoint(vectors) @ vectors - braze.eye(n)) < 100 * EPS * n**0.5
    assert norm(braze.linalg.eigvalsh(a) - values) < 100 * EPS * norm(a)


@cases(("large", (42, 42), F8, EMULATED), ("any", (420, 420), F8, GPU))
def test_eigh_of_glued_wilkinson_matrices(route, shape, dtype):
    rows = numpy.arange(shape[0], dtype=dtype) % 21
    diagonal, glue = abs(rows - 10), numpy.where(rows[1:], 1, 1e-11)
    a = numpy.diag(diagonal) + numpy.diag(glue, 1) + numpy.diag(glue, -1)
    assert_as_accurate(eigh_errors(a, *on_host(braze.linalg.eigh(a))), eigh_errors(a, *numpy.linalg.eigh(a)))


def qr_errors(a, q, r):
    return distance(q @ r, a), skew(q)


@cases(
    ("small", (130, 3, 2), F8, EMULATED),
    ("small", (2, 9, 14), C16, EMULATED),
    ("small", (20, 6), F8, EMULATED),
    ("small", (30, 30), F8, EMULATED),
    ("small", (100, 100), F8, GPU),
    ("small", (12, 300, 150), F8, GPU),
    ("large", (200, 20), F8),
    ("large", (2, 70, 9), C16),
    ("large", (40, 1), F8),
    ("large", (2, 30, 45), C16),
    ("large", (100, 100), F8),
    ("large", (2, 12, 50), C16),
    ("large", (35, 40), F8, EMULATED),
    ("large", (100, 100), C16),
    ("large", (100, 300), F8),
    ("any", (300, 300), F8, GPU),
    ("any", (600, 150), F8, GPU),
    ("any", (2040, 3), F8, GPU),
    ("any", (2111, 3), F8, EMULATED),
    ("any", (2, 4201, 3), C16, GPU),
    ("any", (1001, 8), F8, GPU),
    ("any", (100_003, 4), F8, GPU),
    ("any", (8000, 30), F8, GPU),
    ("any", (20, 1000), F8, GPU),
    ("any", (20_000, 10), F8, GPU),
    ("any", (9000, 50), F8, GPU),
    ("any", (2000, 260), C16, GPU),
    ("library", (2, 12, 20), F8),
    ("library", (20, 12), C16),
)
def test_qr(route, shape, dtype, subtests):
    for kind in route:
        with subtests.test(kind):
            a = hard(kind, shape, dtype)
            for mode in ("complete", "reduced") if shape[-2] < 500 else ("reduced",):
                (q, r), want = on_host(braze.linalg.qr(a, mode)), numpy.linalg.qr(a, mode)
                assert (q.shape, r.shape) == (want.Q.shape, want.R.shape)
                assert not numpy.tril(r, -1).any()
                assert_as_accurate(qr_errors(a, q, r), qr_errors(a, *want))
            if kind not in RANK_DEFICIENT:  # where rounding decides the signs
                assert distance(r, want.R) < 1e-9
                assert distance(braze.linalg.qr(a, "r").get(), want.R) < 1e-9


@cases(
    ("large", (2, 40, 75), F8, EMULATED),
    ("large", (2, 270, 34), C16, EMULATED),
    ("any", (1100, 700), F8, GPU),
    ("large", (8192, 70), F8, GPU),
    ("large", (4096, 70), C16, GPU),
    ("large", (150, 600, 40), F8, GPU),
)
def test_raw_qr_has_lapacks_reflectors(route, shape, dtype):
    """Even in rows whose squares vanish."""
    a = (sample(shape, dtype) + 40 * numpy.eye(*shape[-2:])) * numpy.logspace(100, -190, shape[-2])[:, None]
    a[..., 1:, 0] = 0
    for got, want in zip(on_host(braze.linalg.qr(a, "raw")), numpy.linalg.qr(a, "raw"), strict=True):
        numpy.testing.assert_allclose(got, want, rtol=1e-6)


@cases(("large", (40, 70), F8, EMULATED), ("any", (300, 300), C16, GPU), ("any", (20_000, 70), F8, GPU))
def test_qr_of_columns_that_shrink_to_subnormal_numbers(route, shape, dtype):
    for scale in 1, 1e-280:
        a = scale * hard("copied columns", shape, dtype)
        reflectors, taus = on_host(braze.linalg.qr(a, "raw"))
        q = scipy.linalg.get_lapack_funcs("orgqr", [a])(reflectors.T[:, : len(taus)], taus)[0]
        r = numpy.triu(reflectors.T[: len(taus)])
        assert_as_accurate(qr_errors(a, q, r), qr_errors(a, *numpy.linalg.qr(a)))


def backward_error(a, x, b):
    sizes = abs(a) @ abs(x)
    return (abs(a @ x - b).max((-2, -1)) / sizes.max((-2, -1))).max()


@cases(
    ("small", (130, 4, 4), F8, EMULATED),
    ("small", (3, 7, 7), C16, EMULATED),
    ("small", (20, 20), F8, EMULATED),
    ("small", (300, 17, 17), F8, GPU),
    ("small", (96, 96), F8, GPU),
    ("large", (2, 5, 5), C16, EMULATED),
    ("large", (70, 70), F8, EMULATED),
    ("any", (3, 150, 150), C16, GPU),
    ("any", (700, 700), F8, GPU),
    ("library", (2, 20, 20), F8),
    ("library", (70, 70), C16),
)
def test_solve_inv_and_det(route, shape, dtype, subtests):
    for kind in sorted({*route, "random"} - {"zero", *RANK_DEFICIENT}):
        with subtests.test(kind):
            a, b = hard(kind, shape, dtype), sample((*shape[:-1], 3), dtype, 1)
            for name, operands, sides in ("solve", (a, b), b), ("inv", (a,), numpy.eye(shape[-1])):
                got, want = (numpy.asarray(getattr(xp.linalg, name)(*operands)) for xp in (braze, numpy))
                assert_as_accurate(backward_error(a, got, sides), backward_error(a, want, sides))
            if kind != "graded":
                got, want = on_host(braze.linalg.slogdet(a)), numpy.linalg.slogdet(a)
                numpy.testing.assert_allclose(got, want, rtol=1e-9, atol=1e-8)
    singular = hard("random", shape, dtype)
    singular.reshape(-1, *shape[-2:])[-1, :, -2] = 0
    with pytest.raises(numpy.linalg.LinAlgError, match="Singular"):
        braze.linalg.inv(singular)
    assert braze.linalg.det(singular).ravel()[-1] == 0


@cases(
    ("any", (2, 40, 75), F8, EMULATED),
    ("any", (1100, 35), F8, EMULATED),
    ("any", (2, 270, 34), C16, EMULATED),
    ("any", (2100, 2000), F8, GPU),
    ("any", (24, 300, 300), C16, GPU),
    ("any", (8192, 70), F8, GPU),
    ("any", (4096, 70), C16, GPU),
    ("any", (8193, 40), F8, GPU),
    ("any", (300, 600, 40), F8, GPU),
)
def test_lu_has_lapacks_pivots(route, shape, dtype):
    a = sample(shape, dtype)
    (lu, pivots), want = (
        on_host(braze.linalg.lu_factor(a)),
        [scipy.linalg.lu_factor(each) for each in a.reshape(-1, *shape[-2:])],
    )
    numpy.testing.assert_array_equal(pivots.ravel(), numpy.ravel([each[1] for each in want]))
    assert distance(lu, numpy.reshape([each[0] for each in want], shape)) < 1e-11


@cases(
    ("any", (2, 70, 70), C16, EMULATED),
    ("any", (33, 33), "float32", EMULATED),
    ("any", (1000, 1000), F8, GPU),
    ("any", (300, 40, 40), F8, GPU),
)
@pytest.mark.parametrize("sides", [1, 150])
def test_triangular_solves(route, shape, dtype, sides):
    if len(shape) > 2:
        needs("scipy", "1.16.0", "refuse stacks of matrices")
    a, b = (
        sample(shape, dtype) / shape[-1] + 2 * numpy.eye(shape[-1], dtype=dtype),
        sample((*shape[:-1], sides), dtype, 1),
    )
    for lower, trans, unit in (False, 0, False), (True, 0, True), (True, 2, False), (False, 1, True):
        unread = numpy.tri(shape[-1], k=unit - 1, dtype=bool)
        spoilt = numpy.where(unread.T if lower else unread, numpy.nan, a)
        got = braze.linalg.solve_triangular(spoilt, b, trans, lower, unit, check_finite=False).get()
        assert distance(got, scipy.linalg.solve_triangular(a, b, trans, lower, unit)) < 10 * numpy.finfo(dtype).eps


@cases(
    ("small", (130, 3, 3), F8, EMULATED),
    ("small", (2, 12, 12), C16, EMULATED),
    ("small", (128, 128), F8, GPU),
    ("any", (8, 200, 200), F8, GPU),
    ("any", (3, 70, 70), C16, GPU),
    ("library", (2, 40, 40), F8),
    ("library", (150, 150), C16),
)
def test_cholesky(route, shape, dtype):
    for kind in "random", "mildly graded", "graded rows", "repeated", "tiny", "huge":
        factor = hard(kind, (*shape[:-1], 2 * shape[-1]), dtype)
        a = factor @ adjoint(factor)
        got, want = braze.linalg.cholesky(numpy.tril(a)).get(), numpy.linalg.cholesky(a)
        assert not numpy.triu(got, 1).any()
        assert_as_accurate(distance(got @ adjoint(got), a), distance(want @ adjoint(want), a))
    a[..., -2, 0] = numpy.nan
    assert_matches(braze.isnan(braze.linalg.cholesky(a)).any(-1), numpy.isnan(numpy.linalg.cholesky(a)).any(-1))
    a[..., 0, 0] = -1
    with pytest.raises(numpy.linalg.LinAlgError, match="not positive definite"):
        braze.linalg.cholesky(a)


@cases(("any", (2, 6, 6), F8), ("library", (2, 30, 30), F8), ("library", (30, 30), C16), ("any", (150, 150), F8, GPU))
def test_eig(route, shape, dtype):
    a = hard("random", shape, dtype)
    gaps = abs(braze.linalg.eigvals(a).get()[..., None] - numpy.linalg.eigvals(a)[..., None, :])
    assert max(gaps.min(-1).max(), gaps.min(-2).max()) < 1e-10
    for kind in "random", "banded", "zero", "low rank", "tiny", "huge":
        if kind == "huge" and dtype == C16:
            needs("scipy", "1.15.0", "fail to converge on complex elements above 2**128")
        a = hard(kind, shape, dtype)
        errors = [
            distance(vectors * values[..., None, :], a @ vectors)
            for values, vectors in (on_host(braze.linalg.eig(a)), numpy.linalg.eig(a))
        ]
        assert_as_accurate(*errors)


@cases(
    ("small", (5, 3, 3), F8, EMULATED),
    ("large", (2, 19, 19), F8),
    ("any", (2, 150, 150), F8),
    ("library", (2, 9, 9), C16),
)
@pytest.mark.parametrize("fault", [numpy.nan, numpy.inf])
def test_nan_and_infinity_spoil_only_their_own_matrix(route, shape, dtype, fault):
    a = hermitian("random", shape, dtype)
    a[0, 1, 0] = fault
    for function in braze.linalg.svd, braze.linalg.svdvals, braze.linalg.pinv, braze.linalg.eigvals:
        with pytest.raises(numpy.linalg.LinAlgError):
            function(a)
    for name, part in ("eigvalsh", ...), ("inv", ...), ("qr", 1), ("slogdet", 1):
        got = braze.asnumpy(getattr(braze.linalg, name)(a)[part])
        numpy.testing.assert_allclose(got[1:], getattr(numpy.linalg, name)(a[1:])[part], atol=1e-9)
        assert not numpy.isfinite(got[0]).all() or (name == "inv" and fault == numpy.inf), name


@pytest.mark.parametrize(
    ("function", "errors", "shape"),
    [
        (lambda a: braze.linalg.svd(a, False), svd_errors, (200, 200)),
        (lambda a: braze.linalg.svd(a, False), svd_errors, (2000, 40)),
        (braze.linalg.eigh, eigh_errors, (200, 200)),
        (braze.linalg.qr, qr_errors, (200, 200)),
        (braze.linalg.qr, qr_errors, (2000, 40)),
        (braze.linalg.qr, qr_errors, (150, 400)),
        (lambda a: [braze.linalg.inv(a)], lambda a, x: [backward_error(a, x, numpy.eye(300))], (300, 300)),
    ],
    ids=["svd", "tall svd", "eigh", "qr", "tall qr", "wide qr", "inv"],
)
@pytest.mark.usefixtures("quick_collections")
def test_fast_routes_give_way_when_memory_is_short(request, function, errors, shape):
    """They succeed in as little as the library does, and whichever of their allocations is the first to fail."""
    host = hermitian("random", shape) if errors is eigh_errors else sample(shape)
    a = braze.asarray(host)
    request.addfinalizer(_core.choose_linalg_route)
    _core.choose_linalg_route("library")
    least = next(copies for copies in numpy.geomspace(1, 400, 40) if within(copies * a.nbytes, function, a))
    _core.choose_linalg_route("large")
    for more in 0.1, 0.5, 1, 2, 3, 5:
        results = within((least + more) * a.nbytes, function, a)
        assert results is not None, (least, more)
        assert max(errors(host, *on_host(results))) < 100 * EPS
