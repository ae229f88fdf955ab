"""The randomised singular value decomposition, and dynamic mode decompositions.

`rng` is whatever ``braze.random.default_rng`` takes. With a seed, the draws are the same on every device.
"""

import operator
from typing import Any

import numpy

import braze
from braze._core import as_array, ndarray
from braze.linalg._arguments import check_single_matrices, factor_dtype, in_double_precision

__all__ = ["cdmd", "dmd", "rdmd", "rsvd"]


def _matrix(name: str, a: Any) -> ndarray:
    a = as_array(a)
    check_single_matrices(name, a)
    return a.astype(factor_dtype(name, a), copy=False)


def _rank(name: str, k: Any, most: int) -> int:
    k = most if k is None else operator.index(k)
    if not 1 <= k <= most:
        raise ValueError(f"{name}: k must lie between 1 and {most} for this matrix, not {k}")
    return k


def _sketch(shape: tuple[int, int], model: ndarray, rng: Any) -> ndarray:
    """Uniform numbers between -1 and 1, in both parts if `model` is complex."""
    with model.device:
        parts = braze.random.default_rng(rng).uniform(-1, 1, (shape[0], shape[1] * (1 + (model.dtype.kind == "c"))))
    return as_array(parts, model.real.dtype).view(model.dtype)


def _basis(a: ndarray) -> ndarray:
    return braze.linalg.qr(a)[0]


def rsvd(a: Any, k: int, p: int = 10, q: int = 2, *, rng: Any = None) -> tuple[ndarray, ndarray, ndarray]:
    """The leading `k` singular triplets ``(U, s, Vh)``, from ``k + p`` random samples and `q` power iterations.

    >>> a = braze.outer(braze.ones(400), braze.ones(100))
    >>> braze.rlinalg.rsvd(a, 1, rng=0)[1].round(9)
    array([200.])
    """
    a = _matrix("rsvd", a)
    k = _rank("rsvd", operator.index(k), min(a.shape))
    if p < 0 or q < 0:
        raise ValueError(f"rsvd: p and q cannot be negative, but are {p} and {q}")
    basis = _basis(a @ _sketch((a.shape[1], min(k + p, *a.shape)), a, rng))
    for _ in range(q):
        basis = _basis(a @ _basis((basis.conj().T @ a).conj().T))
    u, s, vh = braze.linalg.svd(basis.conj().T @ a, full_matrices=False)
    return basis @ u[:, :k], s[:k], vh[:k]


def _snapshots(name: str, a: Any, k: Any, modes: str) -> tuple[ndarray, int]:
    a = _matrix(name, a)
    if modes not in ("exact", "standard"):
        raise ValueError(f"{name}: modes must be 'exact' or 'standard', not {modes!r}")
    return a, _rank(name, k, min(a.shape[0], a.shape[1] - 1))


def _leading(a: ndarray, k: int) -> tuple[ndarray, ndarray, ndarray]:
    u, s, vh = braze.linalg.svd(in_double_precision(a), full_matrices=False)
    return u[:, :k], s[:k], vh[:k]


def _inverse_factor(s: ndarray, vh: ndarray, dtype: numpy.dtype) -> ndarray:
    """``V / s``, without the directions that are only the rounding errors of the data."""
    return vh.conj().T * braze.where(s > s[0] * numpy.finfo(dtype).eps, 1 / s, 0)


def _results(a: ndarray, step: ndarray, lift: ndarray, with_amplitudes: bool, with_vandermonde: bool) -> Any:
    """From the small matrix that steps the snapshots on, and the one that takes its eigenvectors to modes."""
    values, vectors = braze.linalg.eig(in_double_precision(step))
    dtype = omega_dtype = numpy.promote_types(a.dtype, numpy.complex64)
    if a.dtype.kind == "f":
        spectrum = values.get()
        if not spectrum.imag.any():
            values, vectors, dtype = values.real, vectors.real, a.dtype
            omega_dtype = omega_dtype if (spectrum.real < 0).any() else dtype
    modes = lift @ vectors
    results = [modes.astype(dtype, copy=False)]
    if with_amplitudes:
        results.append(braze.linalg.lstsq(modes, a[:, 0])[0].astype(dtype, copy=False))
    if with_vandermonde:
        results.append(braze.vander(values, a.shape[1] - 1, increasing=True).astype(dtype, copy=False))
    omega = braze.log(values.astype(numpy.promote_types(omega_dtype, float), copy=False))
    return *results, omega.astype(omega_dtype, copy=False)


def _decompose(a: ndarray, factors: tuple[ndarray, ndarray, ndarray], modes: str, *extras: bool) -> Any:
    u, s, vh = factors
    image = a[:, 1:] @ _inverse_factor(s, vh, a.dtype)
    return _results(a, u.conj().T @ image, image if modes == "exact" else u, *extras)


def dmd(
    a: Any, k: Any = None, modes: str = "exact", return_amplitudes: bool = False, return_vandermonde: bool = False
) -> tuple[ndarray, ...]:
    """The rank `k` dynamic mode decomposition of the snapshots in the columns of `a`: ``(F, [b,] [V,] omega)``.

    Column ``t`` is about ``F @ (b * exp(omega * t))``, and ``V[:, t]`` is ``exp(omega * t)``. The modes `F` are
    eigenvectors of the fitted step ('exact'), or their projections on the snapshots ('standard'). Results for real data
    are complex only if the spectrum needs it.

    >>> modes, omega = braze.rlinalg.dmd([[1.0, 2.0, 4.0], [3.0, 6.0, 12.0]], k=1)
    >>> braze.exp(omega).round(9)
    array([2.])
    """
    a, k = _snapshots("dmd", a, k, modes)
    return _decompose(a, _leading(a[:, :-1], k), modes, return_amplitudes, return_vandermonde)


def rdmd(
    a: Any,
    k: Any = None,
    p: int = 10,
    q: int = 2,
    modes: str = "exact",
    return_amplitudes: bool = False,
    return_vandermonde: bool = False,
    *,
    rng: Any = None,
) -> tuple[ndarray, ...]:
    """`dmd`, with `rsvd` in place of the SVD.

    >>> modes, omega = braze.rlinalg.rdmd([[1.0, 2.0, 4.0], [3.0, 6.0, 12.0]], k=1, rng=0)
    >>> braze.exp(omega).round(9)
    array([2.])
    """
    a, k = _snapshots("rdmd", a, k, modes)
    return _decompose(a, rsvd(a[:, :-1], k, p, q, rng=rng), modes, return_amplitudes, return_vandermonde)


def cdmd(
    a: Any,
    k: Any = None,
    c: Any = None,
    return_amplitudes: bool = False,
    return_vandermonde: bool = False,
    *,
    rng: Any = None,
) -> tuple[ndarray, ...]:
    """`dmd` with exact modes, whose spectrum is found from `c` random mixtures of the rows; None mixes nothing.

    >>> modes, omega = braze.rlinalg.cdmd([[1.0, 2.0, 4.0], [3.0, 6.0, 12.0]], k=1, c=1, rng=0)
    >>> braze.exp(omega).round(9)
    array([2.])
    """
    if c is None:
        return dmd(a, k, "exact", return_amplitudes, return_vandermonde)
    a, rank = _snapshots("cdmd", a, k, "exact")
    if operator.index(c) < (1 if k is None else rank):
        raise ValueError(f"cdmd: c must be at least 1 and at least k, not {c}")
    mixed = _sketch((c, len(a)), a, rng) @ a
    u, s, vh = _leading(mixed[:, :-1], rank)
    inverse = _inverse_factor(s, vh, a.dtype)
    lift = a[:, 1:] @ inverse.astype(a.dtype, copy=False)
    return _results(a, u.conj().T @ (mixed[:, 1:] @ inverse), lift, return_amplitudes, return_vandermonde)
