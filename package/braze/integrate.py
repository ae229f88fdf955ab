"""Integrals of sampled data, as in scipy.integrate."""

from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index

from braze import _core
from braze._core import as_array, ndarray, trapezoid
from braze._routines.arrays.arguments import along, beside, positions, scalar_if_0d, with_length

__all__ = ["cumulative_trapezoid", "simpson", "trapezoid", "trapz2d"]


def _samples(name: str, y: Any, axis: int) -> tuple[ndarray, int]:
    y = as_array(y)
    axis = normalize_axis_index(axis, y.ndim)
    if y.shape[axis] == 0:
        raise ValueError(f"{name}: at least one point is required")
    return y.astype(numpy.result_type(y.dtype, 1.0), copy=False), axis


def _run(a: ndarray, axis: int, start: int | None, stop: int | None, step: int = 1) -> ndarray:
    return a[along(axis, slice(start, stop, step))]


def _gaps(name: str, y: ndarray, x: Any, axis: int) -> ndarray:
    """The distances between the points `x`, shaped to broadcast against `y`."""
    x = beside(y, x)
    if x.ndim == 1:
        x = x.reshape(with_length((1,) * y.ndim, axis, x.size))
    if x.ndim != y.ndim or x.shape[axis] != y.shape[axis]:
        raise ValueError(f"{name}: x must be 1-D or have the axes of y, and be as long as y along the axis")
    return _run(x, axis, 1, None) - _run(x, axis, None, -1)


def cumulative_trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1, initial: Any = None) -> ndarray:
    """The integral up to each point after the first, by the trapezoid rule; with ``initial=0``, the first too.

    >>> braze.integrate.cumulative_trapezoid([1.0, 3.0, 5.0], initial=0)
    array([0., 2., 6.])
    """
    y, axis = _samples("cumulative_trapezoid", y, axis)
    if initial is not None and initial != 0:
        raise ValueError(f"cumulative_trapezoid: `initial` must be None or 0, not {initial!r}")
    gaps = dx if x is None else _gaps("cumulative_trapezoid", y, x, axis)
    areas = gaps * (_run(y, axis, 1, None) + _run(y, axis, None, -1)) * 0.5
    if initial is None:
        return areas.cumsum(axis)
    result = _core.empty_like(areas, shape=with_length(areas.shape, axis, y.shape[axis]))
    _run(result, axis, 0, 1)[...] = 0
    areas.cumsum(axis, out=_run(result, axis, 1, None))
    return result


def _ratio(top: Any, bottom: Any) -> Any:
    """0 where points coincide, as in SciPy."""
    return _core.where(bottom != 0, top / bottom, 0)


def _thirds(place: ndarray, count: int) -> ndarray:
    """Three times the weights of Simpson's rule on an odd number of points."""
    return _core.where((place == 0) | (place == count - 1), 1, 2 + 2 * (place & 1))


def _even_parabolas(y: ndarray, axis: int, count: int, dx: Any) -> Any:
    """Simpson's rule on the first `count` points, an odd number. Weights by position read each point just once."""
    weights = _thirds(positions(y, axis, count), count).astype(y.real.dtype)
    return (_run(y, axis, 0, count) * weights).sum(axis, keepdims=True) * (dx / 3)


def _uneven_parabolas(y: ndarray, axis: int, count: int, gaps: ndarray) -> Any:
    left, right = (_run(gaps, axis, start, count - 1, 2) for start in range(2))
    first, middle, last = (_run(y, axis, start, count - 2 + start, 2) for start in range(3))
    span, skew = left + right, _ratio(left, right)
    weighted = first * (2 - _ratio(1, skew)) + middle * (span * _ratio(span, left * right)) + last * (2 - skew)
    return (span / 6 * weighted).sum(axis, keepdims=True)


def _last_interval(y: ndarray, axis: int, gaps: ndarray | None, dx: Any) -> Any:
    """The integral over the last interval of the parabola through the last three points."""
    first, middle, last = (_run(y, axis, start, start + 1 or None) for start in (-3, -2, -1))
    if gaps is None:
        return (5 * last + 8 * middle - first) * (dx / 12)
    left, right = _run(gaps, axis, -2, -1), _run(gaps, axis, -1, None)
    span, sixth = left + right, right / 6
    weighted = last * _ratio(2 * right + 3 * left, span) + middle * _ratio(right + 3 * left, left)
    return sixth * (weighted - first * _ratio(right * right, left * span))


def simpson(y: Any, x: Any = None, *, dx: Any = 1.0, axis: int = -1) -> Any:
    """The integral by Simpson's rule. With an even number of points, a parabola of its own gives the last interval.

    >>> float(braze.integrate.simpson([0.0, 1.0, 8.0, 27.0, 64.0]))
    64.0
    """
    y, axis = _samples("simpson", y, axis)
    length = y.shape[axis]
    gaps = None if x is None else _gaps("simpson", y, x, axis)
    if length < 3:
        return trapezoid(y, x, dx, axis)
    if gaps is not None:  # products of integers could overflow
        gaps = gaps.astype(numpy.result_type(gaps.dtype, 1.0), copy=False)
    count = length if length % 2 else length - 1
    total = _even_parabolas(y, axis, count, dx) if gaps is None else _uneven_parabolas(y, axis, count, gaps)
    if count < length:
        total = total + _last_interval(y, axis, gaps, dx)
    return scalar_if_0d(total.squeeze(axis))


def trapz2d(z: Any, dx: Any = 1.0, dy: Any = 1.0) -> Any:
    """The integral over the last two axes by the trapezoid rule, with samples `dx` and `dy` apart.

    >>> float(braze.integrate.trapz2d(braze.ones((3, 5)), dx=0.5))
    4.0
    """
    z = as_array(z)
    if z.ndim < 2:
        raise ValueError(f"trapz2d: the samples must have at least two axes, not shape {z.shape}")
    return trapezoid(trapezoid(z, None, dx), None, dy)
