"""Medians and quantiles, read from rows in sorted order. Only checks of weights, or of a `q` on the device, wait."""

import math
from collections.abc import Callable
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_tuple

from braze import _core
from braze._core import array_base, as_array, get_unchecked, ndarray, ufuncs, where
from braze._fallback import routine
from braze._routines.arrays.arguments import NOT_GIVEN, as_arrays, beside, deliver, fetch, promoted
from braze._routines.ordering.quantile_methods import INTERPOLATING, PICKING
from braze._routines.ordering.sorts import line_key, pick, sorted_at


def _axes(a: ndarray, axis: Any) -> tuple[int, ...]:
    return tuple(range(a.ndim)) if axis is None else normalize_axis_tuple(axis, a.ndim)


def _rows(a: ndarray, axes: tuple[int, ...]) -> ndarray:
    """A dense array with the other axes first, and `axes` joined into the last."""
    if len(axes) == a.ndim:
        return a.reshape(-1)
    kept = [d for d in range(a.ndim) if d not in axes]
    moved = _core.ascontiguousarray(a.transpose(*kept, *axes))
    return moved.reshape(*moved.shape[: len(kept)], math.prod(moved.shape[len(kept) :]))


def _finish(name: str, result: Any, a: ndarray, axes: tuple[int, ...], keepdims: Any, out: Any) -> Any:
    if keepdims is not NOT_GIVEN and keepdims:
        of_q = result.shape[: result.ndim - (a.ndim - len(axes))]
        result = result.reshape(of_q + tuple([1 if d in axes else length for d, length in enumerate(a.shape)]))
    if result.ndim == 0 and name != "median" and isinstance(out, ndarray):
        result = _core.broadcast_to(result, out.shape)
    return deliver(name, result, out)


def _ends(rows: ndarray, skips_nan: bool) -> tuple[Any, list[Any]]:
    """How many elements of each row take part, and if NaN is to spread, the place where one would be sorted to."""
    length = rows.shape[-1]
    if rows.dtype.kind not in "fc":
        return length, []
    return (_core.sum(rows == rows, -1), []) if skips_nan else (length, [length - 1])


def _spread_nan(result: Any, last: list[Any]) -> Any:
    return where(last[0] != last[0], last[0], result) if last else result


def _median(name: str, a: Any, axis: Any, out: Any, keepdims: Any) -> Any:
    a = as_array(a)
    axes = _axes(a, axis)
    rows = _rows(a, axes)
    if a.size == 0:
        return _finish(name, _core.mean(rows, -1), a, axes, keepdims, out)
    count, end = _ends(rows, name == "nanmedian")
    low, high, *last = sorted_at(rows, [(count - 1) // 2, count // 2, *end], count)
    dtype = a.dtype if a.dtype.kind in "fc" else numpy.dtype(float)
    result = low.astype(dtype)
    if isinstance(count, array_base) or count % 2 == 0:
        mean = (ufuncs["add"](low, high, dtype=promoted(dtype, numpy.float32)) / 2).astype(dtype, copy=False)
        result = where(count % 2 == 1, result, mean) if isinstance(count, array_base) else mean
    return _finish(name, _spread_nan(result, last), a, axes, keepdims, out)


@routine
def median(a: Any, axis: Any = None, out: Any = None, overwrite_input: bool = False, keepdims: bool = False) -> Any:
    """The middle value over the given axes, or NaN if there is one. The input is never overwritten."""
    return _median("median", a, axis, out, keepdims)


@routine
def nanmedian(
    a: Any, axis: Any = None, out: Any = None, overwrite_input: bool = False, keepdims: bool = NOT_GIVEN
) -> Any:
    """The middle value over the given axes, with NaNs left out."""
    return _median("nanmedian", a, axis, out, keepdims)


def _fractions(name: str, q: Any, a: ndarray, result_ndim: int) -> Any:
    """`q` as a fraction: a Python number if it is one, else an array whose axes lead those of the result."""
    percent = name.endswith("percentile")
    if type(q) in (int, float):
        q = q / 100 if percent else q
        valid = 0 <= q <= 1
    else:
        q = as_array(q) if isinstance(q, array_base) else numpy.asarray(q)
        q = q / 100 if percent else q
        valid = bool(((q >= 0) & (q <= 1)).all())
        if q.ndim > 2:
            raise ValueError(f"{name}: q must be a scalar or 1d, but has shape {q.shape}")
        q = beside(a, q).reshape(q.shape + (1,) * result_ndim)
    if not valid:
        kind, whole = ("Percentiles", 100) if percent else ("Quantiles", 1)
        raise ValueError(f"{name}: {kind} must be in the range [0, {whole}]")
    return q


def _cast(value: Any, dtype: Any) -> Any:
    return value.astype(dtype, copy=False) if isinstance(value, array_base) else value


def _between(low: Any, high: Any, share: Any, dtype: numpy.dtype) -> Any:
    """Measuring from the nearer end keeps the result between the two, and exact at both."""
    span = high - low
    if not isinstance(share, array_base):
        return high - span * float(1 - share) if share >= 0.5 else low + span * float(share)
    return where(share >= 0.5, high - span * _cast(1 - share, dtype), low + span * _cast(share, dtype))


def _unweighted(rows: ndarray, q: Any, method: str, skips_nan: bool) -> Any:
    count, end = _ends(rows, skips_nan)
    given = q.dtype if isinstance(q, array_base) else numpy.dtype(type(q))
    working = given if given.char in "fd" else numpy.dtype(float if given.kind == "f" else int)
    place = (PICKING.get(method) or INTERPOLATING[method])(_cast(count, working), _cast(q, working))
    if method in PICKING or (method == "linear" and given.kind != "f"):
        result, *last = sorted_at(rows, [place, *end], count)
        return _spread_nan(result.copy(), last)
    below = place // 1
    low, high, *last = sorted_at(rows, [below, below + 1, *end], count)
    share = place - below
    if method == "averaged_inverted_cdf":
        share = _cast(1 - 0.5 * (share == 0), working)
    if not isinstance(q, array_base):
        factors = promoted(rows, 0.0)  # a Python number leaves the precision to the data
    else:
        share = _cast(share, given) if given.kind == "f" else share
        factors = share.dtype
    return _spread_nan(_between(low, high, share, factors), last)


def _weight_rows(name: str, weights: Any, a: ndarray, axis: Any) -> ndarray:
    weights, axes = beside(a, weights), _axes(a, axis)
    if weights.shape == a.shape:
        return _rows(weights, axes)
    if axis is None:
        raise TypeError(f"{name}: Axis must be specified when shapes of a and weights differ.")
    if weights.shape != tuple([a.shape[d] for d in axes]):
        raise ValueError(f"{name}: Shape of weights must be consistent with the axes of a, but is {weights.shape}")
    return weights.reshape(-1) if len(axes) < a.ndim else weights.transpose(numpy.argsort(axes).tolist()).reshape(-1)


def _count_below(rows: ndarray, bound: Any) -> Any:
    """How many elements of each sorted row are less than `bound`: a bisection of all rows at once."""
    if rows.ndim == 1:
        return _core.searchsorted(rows, bound)
    count: Any = 0
    length = rows.shape[-1]
    for bit in reversed(range(length.bit_length())):
        count = where(pick(rows, count + (1 << bit) - 1, length) < bound, count + (1 << bit), count)
    return count


def _weighted(name: str, rows: ndarray, weights: ndarray, q: Any, skips_nan: bool) -> Any:
    """The first element of each row at which the running share of the weight reaches `q`."""
    rows, order = _core.sort_with_indices(rows)
    negative = _core.any(weights < 0)
    weights = get_unchecked(weights, line_key(weights, order))
    count, end = _ends(rows, skips_nan)
    if skips_nan:
        weights = where(rows == rows, weights, 0)
    running = _core.cumsum(weights, -1, float)
    total = running[..., -1]
    negative, useless = fetch(negative, _core.any(~((total > 0) & (total < math.inf)) & (count > 0)))
    if negative or useless:
        problem = "must be non-negative" if negative else "included NaN, inf or were all zero"
        raise ValueError(f"{name}: Weights {problem}.")
    shares = running / total[..., None]
    if isinstance(q, array_base) and q.dtype.kind == "f":
        shares = shares.astype(q.dtype, copy=False)
    # Elements before the first that has weight are passed over, even by q = 0.
    place = _count_below(where(shares == 0, -1, shares), q)
    return _spread_nan(pick(rows, place, count), [rows[..., last] for last in end])


def _quantile_function(name: str, summary: str) -> Callable[..., Any]:
    skips_nan = name.startswith("nan")

    def function(
        a: Any,
        q: Any,
        axis: Any = None,
        out: Any = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: Any = NOT_GIVEN if skips_nan else False,
        *,
        weights: Any = None,
    ) -> Any:
        a = as_arrays((a, q))[0] if isinstance(q, array_base) else as_array(a)
        if a.dtype.kind == "c":
            raise TypeError(f"{name}: a must be an array of real numbers, not {a.dtype}")
        if weights is not None and method != "inverted_cdf":
            raise ValueError(f"{name}: Only method 'inverted_cdf' supports weights, not {method!r}")
        if method not in PICKING and method not in INTERPOLATING:
            known = ", ".join(map(repr, [*PICKING, *INTERPOLATING]))
            raise ValueError(f"{name}: {method!r} is not a valid method. Use one of: {known}")
        axes = _axes(a, axis)
        q, rows = _fractions(name, q, a, a.ndim - len(axes)), _rows(a, axes)
        if skips_nan and a.size == 0:
            return _finish(name, _core.mean(rows, -1), a, axes, keepdims, out)
        if rows.shape[-1] == 0:
            raise IndexError(f"{name}: an axis of length 0 has no quantiles")
        if weights is None:
            result = _unweighted(rows, q, method, skips_nan)
        else:
            result = _weighted(name, rows, _weight_rows(name, weights, a, axis), q, skips_nan)
        return _finish(name, result, a, axes, keepdims, out)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"{summary} The input is never overwritten."
    return routine(function)


quantile = _quantile_function("quantile", "The value below which a fraction `q` of the elements lie.")
percentile = _quantile_function("percentile", "The value below which `q` percent of the elements lie.")
nanquantile = _quantile_function("nanquantile", "`quantile` with NaNs left out.")
nanpercentile = _quantile_function("nanpercentile", "`percentile` with NaNs left out.")
