"""The distinct elements of an array. Each function waits once, for their number."""

import math
from typing import Any, NamedTuple

from numpy.lib.array_utils import normalize_axis_index

from braze import _core
from braze._core import as_array, get_unchecked, ndarray
from braze._fallback import routine
from braze._routines.arrays.axes import moveaxis
from braze._routines.ordering.sorts import lexsort, run_bounds, run_numbers


class UniqueAllResult(NamedTuple):
    """What `unique_all` returns."""

    values: ndarray
    indices: ndarray
    inverse_indices: ndarray
    counts: ndarray


class UniqueCountsResult(NamedTuple):
    """What `unique_counts` returns."""

    values: ndarray
    counts: ndarray


class UniqueInverseResult(NamedTuple):
    """What `unique_inverse` returns."""

    values: ndarray
    inverse_indices: ndarray


def _sorted_slices(slices: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """The slices along the first axis in lexical order, where they came from, and the bounds of their runs."""
    count = len(slices)
    rows = slices.reshape(count, math.prod(slices.shape[1:]))
    order = lexsort(rows.T[::-1]) if rows.size else _core.counting(count, 1, 0, rows.device)
    rows = get_unchecked(rows, order)
    bounds = _core.ones(count + 1, bool, device=rows.device)
    bounds[1:-1] = _core.any(rows[1:] != rows[:-1], 1)
    return rows.reshape(slices.shape), order, bounds


@routine
def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or slices along `axis`, always in order.

    On request also where each first occurs, the indices that rebuild `ar` from them, and how often each occurs.
    """
    ar = as_array(ar)
    axis = None if axis is None else normalize_axis_index(axis, ar.ndim)
    by_slices = axis is not None and ar.ndim > 1
    if by_slices:
        ordered, order, bounds = _sorted_slices(moveaxis(ar, axis, 0))
    elif return_index or return_inverse:
        ordered, order = _core.sort_with_indices(ar, None)
        bounds = run_bounds(ordered, equal_nan)
    else:
        ordered = _core.sort(ar, None)
        bounds = run_bounds(ordered, equal_nan)
    # Recorded before the wait, so that the device has work during it.
    inverse = run_numbers(order, bounds) if return_inverse else None
    if by_slices or return_index or return_counts:
        places = _core.flatnonzero(bounds)
        results = [get_unchecked(ordered, places[:-1])]
    else:
        results = [ordered[bounds[:-1]]]
    if by_slices:
        results[0] = moveaxis(results[0], 0, axis)
    if return_index:
        results.append(get_unchecked(order, places[:-1]))
    if inverse is not None:
        results.append(inverse if by_slices else inverse.reshape(ar.shape))
    if return_counts:
        results.append(places[1:] - places[:-1])
    return tuple(results) if len(results) > 1 else results[0]


@routine
def unique_all(x: Any) -> UniqueAllResult:
    """`unique` with all its results, where no NaN equals another."""
    return UniqueAllResult(*unique(as_array(x), True, True, True, equal_nan=False))


@routine
def unique_counts(x: Any) -> UniqueCountsResult:
    """The distinct elements and how often each occurs, where no NaN equals another."""
    return UniqueCountsResult(*unique(as_array(x), return_counts=True, equal_nan=False))


@routine
def unique_inverse(x: Any) -> UniqueInverseResult:
    """The distinct elements and the indices that rebuild `x` from them, where no NaN equals another."""
    return UniqueInverseResult(*unique(as_array(x), return_inverse=True, equal_nan=False))


@routine
def unique_values(x: Any) -> ndarray:
    """The distinct elements, where no NaN equals another."""
    return unique(as_array(x), equal_nan=False)
