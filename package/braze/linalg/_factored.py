"""SciPy's solvers with triangular factors. Leading axes broadcast, and `overwrite_` options never change an input."""

import warnings
from typing import Any

import numpy
from numpy.linalg import LinAlgError

import braze
from braze import _core
from braze._core import ndarray
from braze._routines.arrays.arguments import as_arrays, beside, fetch

_TRANSPOSITIONS = {"N": 0, "T": 1, "C": 2, 0: 0, 1: 1, 2: 2}


def _operands(name: str, *given: Any) -> list[ndarray]:
    """A matrix and any right-hand side, in the dtype that SciPy's LAPACK would work in."""
    arrays = as_arrays(given)
    if arrays[0].ndim < 2:
        raise ValueError(f"{name}: expected a matrix, not an array of shape {arrays[0].shape}")
    dtype = numpy.result_type(*(numpy.promote_types(a.dtype, numpy.float32) for a in arrays))
    return [a.astype(dtype, copy=False) for a in arrays]


def _refuse_faults(name: str, finite: list[ndarray], faults: dict[Any, Any] | None = None) -> None:
    """Raises the first error whose mask holds anywhere, for one wait in all. Any array in `finite` must be so."""
    masks = [(ValueError(f"{name}: array must not contain infs or NaNs"), ~braze.isfinite(a)) for a in finite]
    masks += (faults or {}).items()
    for (error, _), found in zip(masks, fetch(*(mask.any() for _, mask in masks)) if masks else (), strict=True):
        if found:
            raise error


def _check_system(name: str, a: ndarray, b: ndarray) -> None:
    if a.shape[-2] != a.shape[-1]:
        raise ValueError(f"{name}: expected a square matrix, not shape {a.shape}")
    if b.ndim == 0 or b.shape[-min(b.ndim, 2)] != a.shape[-1]:
        raise ValueError(f"{name}: shapes {a.shape} and {b.shape} are incompatible")


def _transposition(name: str, trans: Any) -> int:
    if trans not in _TRANSPOSITIONS:
        raise ValueError(f"{name}: `trans` must be 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")
    return _TRANSPOSITIONS[trans]


def _conjugated(a: ndarray, wanted: bool) -> ndarray:
    return a.conj() if wanted and a.dtype.kind == "c" else a


def _substitute(a: ndarray, b: ndarray, trans: int, lower: bool, unit_diagonal: bool = False) -> ndarray:
    """The right-hand side is cheaper to conjugate than the matrix."""
    x = _core.substitute(a.mT if trans else a, _conjugated(b, trans == 2), lower != bool(trans), unit_diagonal)
    return _conjugated(x, trans == 2)


def solve_triangular(
    a: Any,
    b: Any,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> ndarray:
    """The `x` for which one triangle of `a`, transposed if `trans` is 1 and conjugated too if 2, times `x` is `b`.

    >>> braze.linalg.solve_triangular([[2.0, 1.0], [0.0, 4.0]], [4.0, 8.0])
    array([1., 2.])
    """
    name = "solve_triangular"
    a, b = _operands(name, a, b)
    _check_system(name, a, b)
    singular = LinAlgError(f"{name}: singular matrix: its diagonal holds a zero")
    faults = None if unit_diagonal or b.size == 0 else {singular: a.diagonal(0, -2, -1) == 0}
    _refuse_faults(name, [a, b] if check_finite else [], faults)
    return _substitute(a, b, _transposition(name, trans), bool(lower), unit_diagonal)


def lu_factor(a: Any, overwrite_a: bool = False, check_finite: bool = True) -> tuple[ndarray, ndarray]:
    """L under U in one matrix, and the row that each was exchanged with. Warns if a matrix is singular.

    >>> lu, rows = braze.linalg.lu_factor([[1.0, 2.0], [2.0, 8.0]])
    >>> lu.tolist(), rows.tolist()
    ([[2.0, 8.0], [0.5, -2.0]], [1, 1])
    """
    (a,) = _operands("lu_factor", a)
    _refuse_faults("lu_factor", [a] if check_finite else [])
    lu, pivots, singular = _core.lu_factors(a)
    if singular:
        from scipy.linalg import LinAlgWarning

        warnings.warn("lu_factor: a diagonal number is exactly zero. Singular matrix.", LinAlgWarning, stacklevel=2)
    return lu, pivots


def _rows_in_order(b: ndarray, order: ndarray) -> ndarray:
    ndim = max(b.ndim, order.ndim + 1)
    return braze.take_along_axis(b[(None,) * (ndim - b.ndim)], order[(None,) * (ndim - order.ndim - 1)][..., None], -2)


def lu_solve(
    lu_and_piv: tuple[Any, Any], b: Any, trans: int = 0, overwrite_b: bool = False, check_finite: bool = True
) -> ndarray:
    """Solves with the matrix that `lu_factor` was given; `trans` is as in `solve_triangular`.

    >>> factors = braze.linalg.lu_factor([[1.0, 2.0], [4.0, 4.0]])
    >>> braze.linalg.lu_solve(factors, [5.0, 12.0])
    array([1., 2.])
    """
    name = "lu_solve"
    lu, pivots = lu_and_piv
    lu, b = _operands(name, lu, b)
    _check_system(name, lu, b)
    pivots, n, trans = beside(lu, pivots), lu.shape[-1], _transposition(name, trans)
    if pivots.shape[-1:] != (n,):
        raise ValueError(f"{name}: pivots of shape {pivots.shape} do not go with factors of shape {lu.shape}")
    if pivots.size == 0:
        return _core.substitute(lu, b)
    astray = ValueError(f"{name}: a pivot is outside the {n} rows of the matrix")
    _refuse_faults(name, [b] if check_finite else [], {astray: (pivots < 0) | (pivots >= n)})
    order = _core.row_order(pivots.reshape(-1, n)).reshape(pivots.shape)
    x = b[:, None] if b.ndim == 1 else b
    if trans:
        x = _rows_in_order(_substitute(lu, _substitute(lu, x, trans, False), trans, True, True), order.argsort())
    else:
        x = _substitute(lu, _substitute(lu, _rows_in_order(x, order), 0, True, True), 0, False)
    return x[..., 0] if b.ndim == 1 else x


def cho_factor(
    a: Any, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[ndarray, bool]:
    """The Cholesky factor, read from the same triangle, and `lower`: what `cho_solve` takes.

    >>> factor, lower = braze.linalg.cho_factor([[4.0, 2.0], [2.0, 10.0]])
    >>> braze.triu(factor).round(12).tolist()
    [[2.0, 1.0], [0.0, 3.0]]
    """
    (a,) = _operands("cho_factor", braze.atleast_2d(a))
    if a.shape[-2] != a.shape[-1]:
        raise ValueError(f"cho_factor: expected a square matrix, not shape {a.shape}")
    _refuse_faults("cho_factor", [a] if check_finite else [])
    return _core.linalg_cholesky(a, upper=not lower), lower


def cho_solve(c_and_lower: tuple[Any, Any], b: Any, overwrite_b: bool = False, check_finite: bool = True) -> ndarray:
    """Solves with the matrix that `cho_factor` was given.

    >>> factor = braze.linalg.cho_factor([[4.0, 2.0], [2.0, 10.0]])
    >>> braze.linalg.cho_solve(factor, [8.0, 22.0]).round(12)
    array([1., 2.])
    """
    c, lower = c_and_lower
    c, b = _operands("cho_solve", c, b)
    _check_system("cho_solve", c, b)
    sides = set(numpy.asarray(lower, bool).flat)  # SciPy's cho_factor repeats it for each matrix
    if len(sides) > 1:
        raise ValueError("cho_solve: the factors must be all lower or all upper")
    _refuse_faults("cho_solve", [c, b] if check_finite else [])
    x, lower = b[:, None] if b.ndim == 1 else b, any(sides)
    for trans in (0, 2) if lower else (2, 0):
        x = _substitute(c, x, trans, lower)
    return x[..., 0] if b.ndim == 1 else x
