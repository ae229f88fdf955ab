"""Orderings that are built from a stable sort."""

import itertools
import math
import operator
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from braze import _core
from braze._core import array_base, as_array, get_unchecked, ndarray, sort_with_indices, ufuncs
from braze._fallback import routine
from braze._routines.arrays.arguments import along, as_arrays, positions, with_length

# With more keys than this, sorting them all side by side takes fewer launches than sorting by each in turn.
_FEW_KEYS = 8
# In rows at least this long, selecting up to this many elements is quicker than sorting.
_LONG_ROW, _FEW_PLACES = 1 << 16, 7


def line_key(a: ndarray, indices: Any, axis: int = -1) -> tuple[Any, ...]:
    """The key with which each line of `a` along `axis` is indexed by its own line of `indices`."""
    axis %= a.ndim
    return tuple([indices if d == axis else positions(a, d, length) for d, length in enumerate(a.shape)])


def _clipped(place: Any, count: Any) -> Any:
    if not isinstance(place, array_base):
        return min(max(int(place), 0), count - 1)
    return ufuncs["maximum"](ufuncs["minimum"](place.astype("int64", copy=False), count - 1), 0)


def pick(rows: ndarray, place: Any, count: Any) -> Any:
    """From each row, the element at `place`, or else the nearest of its first `count`.

    Both are numbers, or arrays that broadcast with the other axes of `rows`, before which they may add more.
    """
    place = _clipped(place, count)
    if not isinstance(place, array_base):
        return rows[..., place]
    return get_unchecked(rows, line_key(rows, place[..., None]))[..., 0]


def sorted_at(rows: ndarray, places: list[Any], count: Any) -> list[Any]:
    """What `pick` would give for each of `places` if the rows were sorted."""
    others, length = rows.shape[:-1], rows.shape[-1]
    if length >= _LONG_ROW and rows.size > 0 and rows.dtype.kind != "c":
        added = [getattr(place, "shape", ())[: -len(others) or None] for place in places]
        starts = [0, *itertools.accumulate(map(math.prod, added))]
        if 0 < starts[-1] <= _FEW_PLACES:
            table = _core.empty((starts[-1], *others), "int64", device=rows.device)
            for place, shape, (start, stop) in zip(places, added, itertools.pairwise(starts), strict=True):
                table[start:stop].reshape(shape + others)[...] = _clipped(place, count)
            found = _core.order_statistics(rows.reshape(-1, length), table.reshape(len(table), -1).T).T
            return [
                found[start:stop].reshape(shape + others)
                for shape, (start, stop) in zip(added, itertools.pairwise(starts), strict=True)
            ]
    rows = _core.sort(rows)
    return [pick(rows, place, count) for place in places]


def run_bounds(ordered: ndarray, equal_nan: bool) -> ndarray:
    """For each gap of sorted rows, both ends included, whether it ends one run of equal elements or starts one."""
    before, after = ordered[..., :-1], ordered[..., 1:]
    bounds = _core.ones(
        with_length(ordered.shape, ordered.ndim - 1, ordered.shape[-1] + 1), bool, device=ordered.device
    )
    differ = before != after
    bounds[..., 1:-1] = differ & (before == before) if equal_nan and ordered.dtype.kind in "fc" else differ
    return bounds


def run_numbers(order: ndarray, bounds: ndarray) -> ndarray:
    """The number of the run that each element went to, in the order that they had before the sort."""
    numbers = _core.empty_like(order)
    runs = _core.cumsum(bounds[..., :-1], -1) - 1
    _core.scatter(numbers, line_key(order, order), runs, in_range=True, distinct=True)
    return numbers


def _halved(keys: ndarray) -> ndarray:
    """Half as many rows of keys, which give the same order: each packs the ranks within two neighbours."""
    ordered, order = sort_with_indices(_core.ascontiguousarray(keys))
    ranks = run_numbers(order, run_bounds(ordered, equal_nan=True))
    packed, minor = ranks[::-2][::-1] * keys.shape[1], ranks[-2::-2][::-1]
    packed[len(keys) % 2 :] += minor
    return packed


@routine
def lexsort(keys: Any, axis: int = -1) -> Any:
    """The indices that sort by the last key, then where that ties by the one before, and so on."""
    if isinstance(keys, ndarray) and keys.ndim == 2 and keys.dtype.kind != "c" and keys.shape[1] < 1 << 31:
        while len(keys) > _FEW_KEYS:
            keys = _halved(keys)
    if not hasattr(keys, "__getitem__") or len(keys) == 0:
        raise TypeError("lexsort: need sequence of keys with len > 0")
    first, *rest = as_arrays(list(keys))
    if any(key.shape != first.shape for key in rest):
        raise ValueError(f"lexsort: all keys need to be the same shape, not {[key.shape for key in (first, *rest)]}")
    axis = normalize_axis_index(axis, max(first.ndim, 1))
    if first.ndim == 0:
        return _core.zeros_like(first, "int64")[()]
    order = _core.argsort(first, axis, stable=True)
    for key in rest:
        step = _core.argsort(get_unchecked(key, line_key(key, order, axis)), axis, stable=True)
        order = get_unchecked(order, line_key(order, step, axis))
    return order


@routine
def sort_complex(a: Any) -> ndarray:
    """A complex copy, sorted along the last axis by real and then imaginary part."""
    a = as_array(a)
    return _core.sort(a).astype("complex64" if a.dtype.char in "bhBHF" else "complex128", copy=False)


@routine
def top_k(a: Any, k: int, /, *, axis: int | None = -1, mode: str = "largest", sorted: bool = True) -> tuple[Any, Any]:
    """The `k` largest or smallest elements along an axis, always in order, and their indices. NaN comes last."""
    if mode not in ("largest", "smallest"):
        raise ValueError(f"top_k: mode must be 'largest' or 'smallest', not {mode!r}")
    a = as_array(a)
    if axis is None:
        a, axis = a.reshape(-1), 0
    axis = normalize_axis_index(axis, a.ndim)
    if operator.index(k) < 0:
        raise ValueError(f"top_k: k(={k}) provided must be a non-negative integer.")
    if k > a.shape[axis] and a.size > 0:
        raise ValueError(f"top_k: k(={k}) is out of bounds for an axis of length {a.shape[axis]}")
    descending = mode == "largest"
    best = _core.argpartition(a, max(k - 1, 0), axis, descending=descending)[along(axis, slice(k))]
    values, order = sort_with_indices(get_unchecked(a, line_key(a, best, axis)), axis, descending)
    return values, get_unchecked(best, line_key(best, order, axis))
