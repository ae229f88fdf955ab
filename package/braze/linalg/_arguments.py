"""Checks on matrices, with NumPy's exceptions."""

import numpy
from numpy.linalg import LinAlgError

from braze._core import ndarray


def check_matrices(name: str, a: ndarray, *, square: bool = False) -> None:
    """`a` must be a matrix, or a stack of them."""
    if a.ndim < 2:
        raise LinAlgError(f"{name}: {a.ndim}-dimensional array given. Array must be at least two-dimensional")
    if square and a.shape[-2] != a.shape[-1]:
        raise LinAlgError(f"{name}: Last 2 dimensions of the array must be square, not {a.shape[-2:]}")


def check_single_matrices(name: str, *arrays: ndarray) -> None:
    """Each of `arrays` must be one matrix."""
    for a in arrays:
        if a.ndim != 2:
            raise LinAlgError(f"{name}: {a.ndim}-dimensional array given. Array must be two-dimensional")


def factor_dtype(name: str, *arrays: ndarray) -> numpy.dtype:
    """The dtype of the results of a factorisation that involves all of `arrays`."""
    if any(a.dtype == numpy.float16 for a in arrays):
        raise TypeError(f"{name}: array type float16 is unsupported in linalg")
    return numpy.result_type(*(a.dtype if a.dtype.kind in "fc" else numpy.float64 for a in arrays))


def in_double_precision(a: ndarray) -> ndarray:
    """`a` itself if it is."""
    return a.astype(numpy.promote_types(a.dtype, numpy.float64), copy=False)
