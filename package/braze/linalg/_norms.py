"""Norms. All but those of singular values are formulas, which fuse with their operand."""

import math
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_tuple

import braze
from braze import _core
from braze._core import as_array, ndarray
from braze._fallback import routine
from braze._routines.arrays.arguments import on_host


def _inexact(x: Any) -> ndarray:
    x = as_array(x)
    return x if x.dtype.kind in "fc" else x.astype(numpy.float64)


def _length(x: ndarray, axes: tuple[int, ...] | None, keepdims: bool) -> Any:
    if x.dtype == numpy.float16 and axes is None:  # NumPy's dot rounds only the sum
        return braze.sqrt(braze.square(x, dtype=numpy.float32).sum(keepdims=keepdims).astype(x.dtype))
    squares = x.real * x.real + x.imag * x.imag if x.dtype.kind == "c" else x * x
    return braze.sqrt(squares.sum(axes, keepdims=keepdims))


def _of_vectors(name: str, x: ndarray, order: Any, axes: tuple[int, ...] | None, keepdims: bool) -> Any:
    if order is None or order == 2:
        return _length(x, axes, keepdims)
    if isinstance(order, str):
        raise ValueError(f"{name}: Invalid norm order '{order}' for vectors")
    sizes = abs(x)
    if order == math.inf:
        return sizes.max(axes, keepdims=keepdims, initial=0)
    if order == -math.inf:
        return sizes.min(axes, keepdims=keepdims)
    if order == 0:
        return (x != 0).sum(axes, sizes.dtype, keepdims=keepdims)
    if order == 1:
        return sizes.sum(axes, keepdims=keepdims)
    sizes **= order
    return sizes.sum(axes, keepdims=keepdims) ** numpy.reciprocal(order, dtype=sizes.dtype)


def _of_matrices(name: str, x: ndarray, order: Any, axes: tuple[int, ...], keepdims: bool) -> Any:
    rows, columns = axes = normalize_axis_tuple(axes, x.ndim, allow_duplicate=True)
    if rows == columns:
        raise ValueError(f"{name}: Duplicate axes given: {axes}")
    if order in (None, "fro", "f"):
        return _length(x, axes, keepdims)
    if order in (2, -2, "nuc"):
        values = _core.linalg_svdvals(braze.moveaxis(x, axes, (-2, -1)))
        parts = braze.moveaxis(values[..., None], (-2, -1), axes)
    elif order in (1, -1, math.inf, -math.inf):
        parts = abs(x).sum(rows if abs(order) == 1 else columns, keepdims=True)
    else:
        raise ValueError(f"{name}: Invalid norm order for matrices: {order!r}")
    if order == "nuc":
        return parts.sum(axes, keepdims=keepdims)
    return parts.max(axes, keepdims=keepdims, initial=0) if order > 0 else parts.min(axes, keepdims=keepdims)


@routine
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    """The norm of the vectors along one axis, or of the matrices along two.

    >>> braze.linalg.norm(braze.asarray([[3.0, 4.0], [5.0, 12.0]]), axis=1)
    array([ 5., 13.])
    """
    x, ord = _inexact(x), on_host(ord)
    if axis is None:
        if ord is None or (ord == 2 and x.ndim == 1) or (ord in ("fro", "f") and x.ndim == 2):
            return _length(x, None, keepdims)
        axis = tuple(range(x.ndim))
    elif not isinstance(axis, tuple):
        try:
            axis = (int(axis),)
        except (TypeError, ValueError) as error:
            raise TypeError(f"norm: 'axis' must be None, an integer or a tuple of integers, not {axis!r}") from error
    if len(axis) not in (1, 2):
        raise ValueError(f"norm: Improper number of dimensions to norm: {len(axis)}")
    return (_of_vectors if len(axis) == 1 else _of_matrices)("norm", x, ord, axis, keepdims)


@routine
def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: Any = "fro") -> Any:
    """The norm of each matrix."""
    return _of_matrices("matrix_norm", _inexact(x), on_host(ord), (-2, -1), keepdims)


@routine
def vector_norm(x: Any, /, *, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> Any:
    """The norm of the elements along any axes, taken as one vector."""
    x = _inexact(x)
    axes = tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)
    return _of_vectors("vector_norm", x, on_host(ord), axes, keepdims)
