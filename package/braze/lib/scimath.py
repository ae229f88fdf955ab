"""`emath`: functions that turn complex outside their real domain. Finding out waits for the device."""

from collections.abc import Callable
from typing import Any

import numpy

from braze import _core
from braze._core import as_array, ndarray, ufuncs
from braze._fallback import routine
from braze._routines.arrays.arguments import as_arrays

__all__ = ["arccos", "arcsin", "arctanh", "log", "log2", "log10", "logn", "power", "sqrt"]


def _widened(x: Any, is_outside: Callable[[ndarray], Any]) -> ndarray:
    x = as_array(x)
    if x.dtype.kind == "c" or not _core.any(is_outside(x)):
        return x
    return x.astype(numpy.complex64 if x.dtype.char in "bBhHf" else numpy.complex128)


def _negative(x: ndarray) -> Any:
    return x < 0


def _beyond_one(x: ndarray) -> Any:
    return abs(x) > 1


@routine
def sqrt(x: Any) -> Any:
    """The square root, complex if any element is negative."""
    return ufuncs["sqrt"](_widened(x, _negative))


@routine
def log(x: Any) -> Any:
    """The natural logarithm, complex if any element is negative."""
    return ufuncs["log"](_widened(x, _negative))


@routine
def log2(x: Any) -> Any:
    """The logarithm to base 2, complex if any element is negative."""
    return ufuncs["log2"](_widened(x, _negative))


@routine
def log10(x: Any) -> Any:
    """The logarithm to base 10, complex if any element is negative."""
    return ufuncs["log10"](_widened(x, _negative))


@routine
def logn(n: Any, x: Any) -> Any:
    """The logarithm to base `n`, complex if any base or element is negative."""
    n, x = as_arrays((n, x))
    return log(x) / log(n)


@routine
def power(x: Any, p: Any) -> Any:
    """`x` to the power `p`: complex if any base is negative, and inexact if any exponent is."""
    x, p = as_arrays((x, p))
    return ufuncs["power"](_widened(x, _negative), p * 1.0 if p.dtype.kind == "i" and _core.any(p < 0) else p)


@routine
def arccos(x: Any) -> Any:
    """The inverse cosine, complex if any element is outside [-1, 1]."""
    return ufuncs["arccos"](_widened(x, _beyond_one))


@routine
def arcsin(x: Any) -> Any:
    """The inverse sine, complex if any element is outside [-1, 1]."""
    return ufuncs["arcsin"](_widened(x, _beyond_one))


@routine
def arctanh(x: Any) -> Any:
    """The inverse hyperbolic tangent, complex if any element is outside [-1, 1]."""
    return ufuncs["arctanh"](_widened(x, _beyond_one))
