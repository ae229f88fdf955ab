"""Medians and quantiles, read from sorted rows. Only checks of weights, or of a `q` on the device, wait."""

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
from braze._routines.ordering.sorts import line_key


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


def _numbers_in(rows: ndarray) -> Any:
    return _core.sum(rows == rows, -1)


def _pick(rows: ndarray, place: Any, count: Any) -> Any:
    """From each row, the element at `place`, or else the nearest of its first `count`."""
    if not isinstance(place, array_base):
        return rows[..., min(max(int(place), 0), count - 1)]
    place = ufuncs["maximum"](ufuncs["minimum"](place.astype("int64", copy=False), count - 1), 0)
    return get_unchecked(rows, line_key(rows, place[..., None]))[..., 0]


def _spread_nan(result: Any, rows: ndarray) -> Any:
    """NaN for each sorted row that has one."""
    if rows.dtype.kind not in "fc" or rows.shape[-1] == 0:
        return result
    last = rows[..., -1]
    return where(last != last, last, result)


def _median(name: str, a: Any, axis: Any, out: Any, keepdims: Any) -> Any:
    a = as_array(a)
    axes = _axes(a, axis)
    rows = _core.sort(_rows(a, axes))
    length = rows.shape[-1]
    if name == "median" or a.dtype.kind not in "fc" or length == 0:
        result = _spread_nan(_core.mean(rows[..., max(length - 1, 0) // 2 : length // 2 + 1], -1), rows)
    else:
        count = _numbers_in(rows)
        low, high = _pick(rows, (count - 1) // 2, count), _pick(rows, count // 2, count)
        total = ufuncs["add"](low, high, dtype=promoted(a, numpy.float32))
        result = where(count % 2 == 1, low, (total / 2).astype(a.dtype))
    return _finish(name, result, a, axes, keepdims, out)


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


def _unweighted(rows: ndarray, count: Any, q: Any, method: str) -> Any:
    """Quantiles of the first `count` elements of each sorted row."""
    given = q.dtype if isinstance(q, array_base) else numpy.dtype(type(q))
    working = given if given.char in "fd" else numpy.dtype(float if given.kind == "f" else int)
    place = (PICKING.get(method) or INTERPOLATING[method])(_cast(count, working), _cast(q, working))
    if method in PICKING or (method == "linear" and given.kind != "f"):
        return _pick(rows, place, count).copy()
    below = place // 1
    low, high, share = _pick(rows, below, count), _pick(rows, below + 1, count), place - below
    if method == "averaged_inverted_cdf":
        share = _cast(1 - 0.5 * (share == 0), working)
    if not isinstance(q, array_base):
        factors = promoted(rows, 0.0)  # a Python number leaves the precision to the data
    else:
        share = _cast(share, given) if given.kind == "f" else share
        factors = share.dtype
    # Measuring from the nearer end keeps the result between the two, and exact at both.
    span = high - low
    if not isinstance(share, array_base):
        return high - span * float(1 - share) if share >= 0.5 else low + span * float(share)
    return where(share >= 0.5, high - span * _cast(1 - share, factors), low + span * _cast(share, factors))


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
        count = where(_pick(rows, count + (1 << bit) - 1, length) < bound, count + (1 << bit), count)
    return count


def _weighted(name: str, rows: ndarray, weights: ndarray, q: Any) -> tuple[Any, ndarray]:
    """The first element of each row at which the running share of the weight reaches `q`, and the sorted rows."""
    rows, order = _core.sort_with_indices(rows)
    negative = _core.any(weights < 0)
    weights = get_unchecked(weights, line_key(weights, order))
    count: Any = rows.shape[-1]
    if name.startswith("nan"):
        weights, count = where(rows == rows, weights, 0), _numbers_in(rows)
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
    return _pick(rows, _count_below(where(shares == 0, -1, shares), q), count), rows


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
            rows = _core.sort(rows)
            count = _numbers_in(rows) if skips_nan and a.dtype.kind == "f" else rows.shape[-1]
            result = _unweighted(rows, count, q, method)
        else:
            result, rows = _weighted(name, rows, _weight_rows(name, weights, a, axis), q)
        return _finish(name, result if skips_nan else _spread_nan(result, rows), a, axes, keepdims, out)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"{summary} The input is never overwritten."
    return routine(function)


quantile = _quantile_function("quantile", "The value below which a fraction `q` of the elements lie.")
percentile = _quantile_function("percentile", "The value below which `q` percent of the elements lie.")
nanquantile = _quantile_function("nanquantile", "`quantile` with NaNs left out.")
nanpercentile = _quantile_function("nanpercentile", "`percentile` with NaNs left out.")
