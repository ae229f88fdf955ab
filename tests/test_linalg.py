"""braze.linalg has NumPy's signatures, results and errors, and SciPy's where it solves with a factor."""

import inspect
import warnings

import numpy
import pytest
import scipy.linalg
from hard_matrices import adjoint
from oracle import assert_matches, check, check_raises, needs, sample

import braze

DTYPES = ["int32", "float32", "float64", "complex64", "complex128"]
INF = numpy.inf


def definite(shape, dtype="float64"):
    a = sample(shape, dtype)
    return (a @ adjoint(a) + (abs(a) ** 2).sum((-2, -1), keepdims=True) * numpy.eye(shape[-1])).astype(dtype)


def unsigned_svd(xp, a, **options):
    u, values, vh = xp.linalg.svd(a, **options)
    k = values.shape[-1]
    return (u[..., :k] * values[..., None, :]) @ vh[..., :k, :], values, adjoint(u) @ u, vh @ adjoint(vh)


def unsigned_eigh(xp, a, side):
    values, vectors = xp.linalg.eigh(a, side)
    return values, (vectors * values[..., None, :]) @ adjoint(vectors)


def unsorted_eig(xp, a):
    values, vectors = xp.linalg.eig(a)
    return (
        values.sum(-1),
        xp.linalg.eigvals(a).sum(-1),
        a.astype(values.dtype) @ vectors - vectors * values[..., None, :],
    )


ANY_SHAPE = {
    "svd": unsigned_svd,
    "thin svd": lambda xp, a: unsigned_svd(xp, a, full_matrices=False),
    "svdvals": lambda xp, a: (xp.linalg.svdvals(a), xp.linalg.svd(a, compute_uv=False)),
    "qr": lambda xp, a: [xp.linalg.qr(a, mode) for mode in ("reduced", "complete", "r", "raw")],
    "pinv": lambda xp, a: (xp.linalg.pinv(a), xp.linalg.pinv(a, 0.5), xp.linalg.pinv(a / 1, rtol=None)),
    "matrix_norm": lambda xp, a: [xp.linalg.matrix_norm(a, ord=order) for order in ("fro", "nuc")],
    "diagonal": lambda xp, a: (xp.linalg.diagonal(a, offset=1), xp.linalg.trace(a), xp.linalg.matrix_transpose(a)),
}
SQUARE = {
    "inv": lambda xp, a: xp.linalg.inv(a),
    "solve": lambda xp, a: (xp.linalg.solve(a, a[..., ::2]), xp.linalg.solve(a, xp.ones(a.shape[-1], a.dtype))),
    "det": lambda xp, a: (xp.linalg.det(a), xp.linalg.slogdet(a)),
    "eigh": lambda xp, a: [unsigned_eigh(xp, a, side) for side in "LU"],
    "eigvalsh": lambda xp, a: [xp.linalg.eigvalsh(a, side) for side in "lu"],
    "eig": unsorted_eig,
    "matrix_power": lambda xp, a: [xp.linalg.matrix_power(a, n) for n in (0, 1, 2, 5, -1, -3)],
}
DEFINITE = {
    "cholesky": lambda xp, a: (xp.linalg.cholesky(xp.tril(a)), xp.linalg.cholesky(xp.triu(a), upper=True)),
    "hermitian": lambda xp, a: (unsigned_svd(xp, -a, hermitian=True), xp.linalg.pinv(a, hermitian=True)),
}
PROGRAMS = ANY_SHAPE | SQUARE | DEFINITE


def operand(name, shape, dtype="float64"):
    return (definite if name in DEFINITE else sample)(shape, dtype)


def assert_close(got, want):
    """Each array of a result, to within rounding of its largest element."""
    if isinstance(want, tuple | list):
        assert getattr(got, "_fields", None) == getattr(want, "_fields", None)
        for pair in zip(got, want, strict=True):
            assert_close(*pair)
    else:
        assert_matches(got, want, 2000, float(abs(want).max(initial=1)))


def agree(program, *inputs):
    assert_close(program(braze, *map(braze.asarray, inputs)), program(numpy, *inputs))


def test_every_name_has_numpys_signature():
    for name in set(numpy.linalg.__all__) - {"LinAlgError"}:
        got, want = (inspect.signature(getattr(xp.linalg, name)).parameters.values() for xp in (braze, numpy))
        assert name in braze.linalg.__all__
        assert [(p.kind, p.default) for p in got] == [(p.kind, p.default) for p in want], name
        assert all(p.name == q.name or p.kind is p.POSITIONAL_ONLY for p, q in zip(got, want, strict=True)), name
    assert braze.linalg.LinAlgError is numpy.linalg.LinAlgError


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", PROGRAMS)
def test_dtypes_and_stacks(name, dtype):
    for shape in [(4, 4), (2, 1, 4, 4), *([(3, 4, 3), (3, 4)] if name in ANY_SHAPE else [])]:
        agree(PROGRAMS[name], operand(name, shape, dtype))


@pytest.mark.parametrize("n", [1, 4, 100])
@pytest.mark.parametrize("name", PROGRAMS)
def test_any_layout_gives_the_same_and_is_left_unchanged(name, n):
    a = operand(name, (2, n, n)) + 2 * n**0.5 * numpy.eye(n)
    padded = braze.zeros((2, 2 * n, n + 1))
    padded[:, ::2, 1:] = a
    views = [padded[:, ::2, 1:], braze.asarray(a[::-1, ::-1, ::-1], order="F")[::-1, ::-1, ::-1]]
    want = PROGRAMS[name](numpy, a)
    for view in [*views, braze.asarray(a.mT.copy()).mT]:
        assert_close(PROGRAMS[name](braze, view), want)
        assert_matches(view, a)
    agree(lambda xp, a: PROGRAMS[name](xp, xp.broadcast_to(a[0], (3, n, n))), a)


@pytest.mark.parametrize("name", PROGRAMS)
def test_empty_shapes(name):
    for shape in [(0, 0), (0, 3, 3), (2, 0, 0), *([(0, 3), (2, 3, 0), (0, 2, 3)] if name in ANY_SHAPE else [])]:
        for dtype in "float32", "complex128":
            agree(PROGRAMS[name], numpy.zeros(shape, dtype))


def test_complex_numbers_whose_sizes_overflow():
    a = numpy.diag(numpy.r_[3e38 + 3e38j, numpy.linspace(2e37, 1e37, 139)]).astype("complex64")
    numpy.testing.assert_allclose(braze.linalg.svdvals(a), [INF, *a.diagonal().real[1:]], rtol=1e-6)


def test_results_own_their_memory():
    a = braze.asarray(definite((4, 4)))
    for result in *braze.linalg.svd(a), *braze.linalg.qr(a), braze.linalg.inv(a), *braze.linalg.svd(a[:0]):
        assert result.flags.writeable
        assert result.flags.c_contiguous
        assert result.base is None


@pytest.mark.parametrize(
    ("a", "b"),
    [((3, 3), (2, 3, 4)), ((2, 3, 3), (3, 1)), ((2, 1, 3, 3), (5, 3, 2)), ((3, 3, 3), (3,)), ((3, 3), (3, 0))],
)
def test_solve_broadcasts_and_promotes(a, b):
    agree(lambda xp, a, b: xp.linalg.solve(a, b), sample(a, "float32"), sample(b, "complex64"))
    agree(lambda xp, a, b: xp.linalg.solve(a, b), sample(a, "float32"), sample(b, "int8"))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(7, 3), (3, 7), (4, 4), (0, 3), (3, 0)])
def test_lstsq(shape, dtype):
    for sides in (), (2,), (0,):
        for rcond in None, -1, 0.6:
            b = sample((shape[0], *sides), dtype, 1)
            agree(lambda xp, a, b, rcond=rcond: xp.linalg.lstsq(a, b, rcond), sample(shape, dtype), b)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "complex128"])
def test_norms(dtype):
    x = sample((3, 4, 2), dtype)
    x[0, 0] = 0

    def norms(xp, x):
        la = xp.linalg
        yield from (la.norm(x), la.norm(x, keepdims=True), la.norm(x[0, 0, 0]), la.norm(x[1], 1), la.norm(x[:0]))
        for order in None, 0, 1, 2, 3, 0.5, -1, INF, -INF:
            yield from (la.norm(x, order, 1), la.norm(x, order, -1, True), la.norm(x[1, 1], order))
            yield from (la.vector_norm(x, ord=order, axis=axis, keepdims=True) for axis in (None, (2, 0)))
        for order in None, "fro", 1, -1, INF, -INF, *(() if dtype == "float16" else (2, -2, "nuc")):
            yield from (la.norm(x, order, (2, 0)), la.norm(x, order, (0, 1), True), la.matrix_norm(x, ord=order))

    check(lambda xp, x: list(norms(xp, x)), x, ulps=16)


@pytest.mark.parametrize("dtype", ["int64", "float32", "complex128"])
@pytest.mark.parametrize("p", [None, 1, -1, 2, -2, INF, -INF, "fro", "nuc"])
def test_cond(p, dtype):
    if dtype.startswith("complex"):
        needs("numpy", "2.4.0", "give complex condition numbers")
    a = sample((3, 4, 4), dtype)
    agree(lambda xp, a: (xp.linalg.cond(a, p), xp.linalg.cond(a[0], p)), a)
    a = a * numpy.array([1, 0, numpy.nan])[:, None, None]
    assert_matches(braze.linalg.cond(a, p)[1:], numpy.array([INF, numpy.nan]))


def test_matrix_rank():
    a = numpy.diag([4.0, 2, 1e-3, 1e-17]) * [[[1]], [[-3]]]
    for options in {}, {"hermitian": True}, {"tol": 1}, {"tol": [3, 1e-4]}, {"rtol": 0.1}, {"rtol": [0.6, 0]}:
        check(lambda xp, a, options=options: xp.linalg.matrix_rank(a, **options), a)
    check(lambda xp, a: [xp.linalg.matrix_rank(x) for x in (a[0], a[0, 0], 0 * a[0, 0], 3)], a)


def test_tensors_and_products():
    def program(xp, t, a, v):
        la = xp.linalg
        chains = [a, a.T], [v, a.T, a], [a.T, a, v], [v, a.T, a, a.T, a, v], [a, a.T, a, a.T]
        return [
            *(la.tensorinv(t, 2), la.tensorsolve(t, t[..., 0]), la.tensorsolve(t.T, t[..., 0].T, axes=(0,))),
            *(la.outer(v, a[:, 0]), la.cross(a, v), la.vecdot(a, a, axis=0), la.matmul(a, v)),
            la.tensordot(t, a, axes=1),
            *map(la.multi_dot, chains),
        ]

    agree(program, sample((2, 3, 6), "complex128"), sample((6, 3)), sample(3))
    a, out = braze.eye(3) * 2, braze.empty((3, 3))
    assert braze.linalg.multi_dot([a, a, a], out=out) is out
    assert_matches(out, numpy.eye(3) * 8)


def test_multi_dot_never_forms_the_large_product():
    tall = braze.ones((1 << 20, 1))
    assert braze.linalg.multi_dot([tall, tall.T, tall, tall.T, tall])[0, 0] == 2.0**40


@pytest.mark.parametrize(
    "program",
    [
        *(lambda la, a, name=name: getattr(la, name)(a[0]) for name in ["svd", "qr", "inv", "det", "eig", "pinv"]),
        *(lambda la, a, name=name: getattr(la, name)(a[:2]) for name in ["inv", "slogdet", "eigh", "cholesky"]),
        *(lambda la, a, name=name: getattr(la, name)(a.astype("f2")) for name in ["svd", "det", "eigvals", "cond"]),
        lambda la, a: la.inv(a * 0),
        lambda la, a: la.solve(a * 0, a),
        lambda la, a: la.solve(a, a[:2]),
        lambda la, a: la.solve(a, a[0, 0]),
        lambda la, a: la.cholesky(-a @ a.T),
        lambda la, a: la.svd(a * numpy.nan),
        lambda la, a: la.eig(a * INF),
        lambda la, a: la.qr(a, "other"),
        lambda la, a: la.eigh(a, "X"),
        lambda la, a: la.lstsq(a, a[:2]),
        lambda la, a: la.lstsq(a[None], a),
        lambda la, a: la.norm(a, "other"),
        lambda la, a: la.norm(a[0], "fro"),
        lambda la, a: la.norm(a[None], 1),
        lambda la, a: la.norm(a, axis=(0, -2)),
        lambda la, a: la.norm(a, axis=(0, 2)),
        lambda la, a: la.norm(a, axis=[0, 1]),
        lambda la, a: la.cond(a[:0]),
        lambda la, a: la.cond(a[:2], 1),
        lambda la, a: la.matrix_power(a, 1.5),
        lambda la, a: la.matrix_power(a[:2], 2),
        lambda la, a: la.matrix_rank(a, 1, rtol=1),
        lambda la, a: la.pinv(a, 1, rtol=1),
        lambda la, a: la.multi_dot([a]),
        lambda la, a: la.multi_dot([a, a[0], a]),
        lambda la, a: la.multi_dot([a, a[:2], a]),
        lambda la, a: la.outer(a, a),
        lambda la, a: la.cross(a[:, :2], a[:, :2]),
        lambda la, a: la.tensorinv(a, 0),
        lambda la, a: la.tensorsolve(a[:2], a[0]),
    ],
)
def test_bad_input_raises_numpys_class(program):
    check_raises(lambda xp, a: program(xp.linalg, a), sample((3, 3)))


def assert_like_scipy(program, *inputs):
    arrays = [braze.asarray(a) for a in inputs]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        want = program(scipy.linalg, *inputs)
    assert_close(program(braze.linalg, *arrays), want)
    assert_matches(arrays, list(inputs))


@pytest.mark.parametrize("dtype", ["int16", *DTYPES[1:]])
@pytest.mark.parametrize(
    ("shape", "sides"),
    [((5, 5), (5,)), ((5, 5), (5, 70)), ((4, 5, 5), (4, 5, 2)), ((2, 1, 5, 5), (3, 5, 2)), ((5, 5), (2, 5, 3))],
)
@pytest.mark.parametrize("order", "CF")
def test_solvers_with_a_factor(shape, sides, order, dtype):
    if max(len(shape), len(sides)) > 2:
        needs("scipy", "1.16.0", "refuse stacks of matrices")

    def program(la, a, general, b):
        yield la.lu_factor(general)
        for trans in 0, 1, 2:
            yield la.lu_solve(la.lu_factor(general), b, trans)
            yield from (la.solve_triangular(general, b, trans, lower) for lower in (False, True))
        yield la.solve_triangular(general, b, "C", unit_diagonal=True, check_finite=False)
        yield from (la.cho_solve(la.cho_factor(a, lower), b) for lower in (False, True))

    inputs = definite(shape, "float32" if dtype == "int16" else dtype), sample(shape, dtype, 2), sample(sides, dtype, 1)
    assert_like_scipy(lambda *args: list(program(*args)), *(numpy.asarray(a, order=order) for a in inputs))


def test_factors_of_odd_shapes():
    needs("scipy", "1.16.0", "refuse empty matrices")
    for shape in (3, 6), (6, 3), (0, 0):
        assert_like_scipy(lambda la, a: la.lu_factor(a), sample(shape))
    for n, sides in (0, (0,)), (0, (0, 2)), (3, (3, 0)):
        assert_like_scipy(
            lambda la, a, b: (la.lu_solve(la.lu_factor(a), b), la.cho_solve((a, True), b), la.solve_triangular(a, b)),
            numpy.eye(n),
            numpy.ones(sides),
        )


def test_factors_are_scipys_too():
    a, b = definite((6, 6), "complex128"), sample(6)
    a[[0, 3]] = a[[3, 0]]
    assert_close(braze.linalg.lu_solve(scipy.linalg.lu_factor(a), b), numpy.linalg.solve(a, b))
    a = definite((6, 6), "complex128")
    assert_close(braze.linalg.cho_solve(scipy.linalg.cho_factor(a), b), numpy.linalg.solve(a, b))
    assert_close(braze.linalg.cho_factor(a)[0], scipy.linalg.cholesky(a))


def test_bad_input_to_solvers_with_a_factor():
    la, a = braze.linalg, definite((3, 3))
    with pytest.warns(scipy.linalg.LinAlgWarning, match="Singular"):
        la.lu_factor(0 * a)
    for call, kind, words in [
        (lambda: la.solve_triangular(a - a[0, 0], a), numpy.linalg.LinAlgError, "singular"),
        (lambda: la.cho_factor(-a), numpy.linalg.LinAlgError, "not positive definite"),
        (lambda: la.solve_triangular(a, a * INF), ValueError, "infs or NaNs"),
        (lambda: la.lu_factor(a * numpy.nan), ValueError, "infs or NaNs"),
        (lambda: la.cho_solve((a * INF, True), a), ValueError, "infs or NaNs"),
        (lambda: la.solve_triangular(a[:2], a), ValueError, "square"),
        (lambda: la.solve_triangular(a, a[:2]), ValueError, "incompatible"),
        (lambda: la.solve_triangular(a, a, "X"), ValueError, "trans"),
        (lambda: la.lu_factor(a[0]), ValueError, "expected a matrix"),
        (lambda: la.lu_solve((a, [0, 1, 3]), a), ValueError, "pivot is outside"),
        (lambda: la.lu_solve((a, [0, 1]), a), ValueError, "pivots of shape"),
    ]:
        with pytest.raises(kind, match=words):
            call()
