"""Orderings that are built from a stable sort."""

import operator
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from braze import _core
from braze._core import as_array, get_unchecked, ndarray, sort_with_indices
from braze._fallback import routine
from braze._routines.arrays.arguments import along, as_arrays, positions, with_length

# With more keys than this, sorting them all side by side takes fewer launches than sorting by each in turn.
_FEW_KEYS = 8


def line_key(a: ndarray, indices: Any, axis: int = -1) -> tuple[Any, ...]:
    """The key with which each line of `a` along `axis` is indexed by its own line of `indices`."""
    axis %= a.ndim
    return tuple([indices if d == axis else positions(a, d, length) for d, length in enumerate(a.shape)])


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
    if operator.index(k) < 0 or (k > a.shape[axis] and a.size > 0):
        raise ValueError(f"top_k: k(={k}) must be between 0 and the length of the axis, {a.shape[axis]}")
    values, indices = sort_with_indices(a, axis, mode == "largest")
    best = along(axis, slice(k))
    return values[best].copy(), indices[best].copy()
