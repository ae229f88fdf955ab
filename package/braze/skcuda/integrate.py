"""skcuda.integrate. Integrals are NumPy scalars of the samples' dtype."""

from typing import Any

import numpy

from braze import _core, integrate
from braze._core import host_scalar, ndarray, trapezoid
from braze.skcuda._arguments import inexact, one_of
from braze.skcuda._session import init, shutdown

__all__ = ["gen_simps_mult", "gen_trapz2d_mult", "gen_trapz_mult", "init", "shutdown", "simps", "trapz", "trapz2d"]


def _spacing(dx: Any) -> float:
    if isinstance(dx, complex | numpy.complexfloating):
        raise ValueError(f"the spacing must be real, not {dx}")
    return float(dx)


def trapz(x_gpu: Any, dx: Any = 1.0, handle: Any = None) -> Any:
    """The integral of a vector by the trapezoid rule."""
    return host_scalar(trapezoid(inexact("trapz", x_gpu, 1), None, _spacing(dx)))


def trapz2d(x_gpu: Any, dx: Any = 1.0, dy: Any = 1.0, handle: Any = None) -> Any:
    """The integral of a matrix by the trapezoid rule."""
    return host_scalar(integrate.trapz2d(inexact("trapz2d", x_gpu, 2), _spacing(dx), _spacing(dy)))


def simps(x_gpu: Any, dx: Any = 1.0, even: str = "avg", handle: Any = None) -> Any:
    """The integral of a vector by Simpson's rule, with the weights of `gen_simps_mult`."""
    x = inexact("simps", x_gpu, 1)
    with x.device:
        return host_scalar((x * gen_simps_mult(len(x), x.real.dtype, even)).sum() * _spacing(dx))


def gen_trapz_mult(N: int, dtype: Any) -> ndarray:
    """The weights of the trapezoid rule on `N` points one apart."""
    place = _core.counting(N, 1)
    return ((place > 0).astype(dtype) + (place < N - 1)) / 2


def gen_trapz2d_mult(mat_shape: tuple[int, int], dtype: Any) -> ndarray:
    """The weights of the trapezoid rule on a grid of points one apart."""
    rows, columns = mat_shape
    return gen_trapz_mult(rows, dtype)[:, None] * gen_trapz_mult(columns, dtype)


def gen_simps_mult(N: int, dtype: Any, even: str = "avg") -> ndarray:
    """The weights of Simpson's rule on `N` points one apart.

    If `N` is even, the rule covers the 'first' or 'last' ``N - 1`` points and a trapezoid the rest; 'avg' is the mean.
    """
    one_of("even", even, "avg", "first", "last")
    if N < 3:
        return gen_trapz_mult(N, dtype)
    place = _core.counting(N, 1)
    if N % 2:
        return integrate._thirds(place, N).astype(dtype) * (1 / 3)
    first, last = (
        _core.where(each == N - 1, 3, _core.where(each == N - 2, 5, 2 * integrate._thirds(each, N - 1)))
        for each in (place, N - 1 - place)
    )
    return (first + last if even == "avg" else 2 * (first if even == "first" else last)).astype(dtype) * (1 / 12)
