"""Copies with slices put in or left out."""

import operator
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

import braze
from braze import _core
from braze._core import array_base, as_array, get_unchecked, ndarray
from braze._fallback import routine
from braze._routines.arrays.arguments import EVERYTHING, along, beside, fetch, on_host, with_length
from braze._routines.arrays.axes import moveaxis
from braze._routines.arrays.joining import concatenate


def _with_axis(arr: Any, axis: int | None) -> tuple[ndarray, int]:
    arr = as_array(arr)
    return (arr.reshape(-1), 0) if axis is None else (arr, normalize_axis_index(axis, arr.ndim))


def _places(obj: Any, length: int) -> Any:
    """An index argument as an array, on the host unless it is on a device already."""
    if isinstance(obj, slice):
        return numpy.arange(*obj.indices(length))
    if isinstance(obj, array_base | numpy.ndarray):
        return obj
    places = numpy.asarray(obj)
    return places if places.size else places.astype(numpy.intp)


def _without_run(arr: ndarray, axis: int, start: int, stop: int) -> ndarray:
    return concatenate([arr[along(axis, slice(start))], arr[along(axis, slice(stop, None))]], axis)


@routine
def delete(arr: Any, obj: Any, axis: int | None = None) -> ndarray:
    """A copy without the slices along `axis` that `obj` selects; of the flattened array if `axis` is None."""
    arr, axis = _with_axis(arr, axis)
    length = arr.shape[axis]
    if isinstance(obj, slice):
        run = range(length)[obj]
        if len(run) < 2 or abs(run.step) == 1:
            start = min(run[0], run[-1]) if run else 0
            return _without_run(arr, axis, start, start + len(run))
    else:
        obj = _places(obj, length)
        if obj.dtype.kind == "b" and obj.shape != (length,):
            raise ValueError(f"delete: a boolean `obj` must have the axis's shape ({length},), not {obj.shape}")
        if obj.size == 1 and obj.dtype.kind in "iu":
            if not -length <= (place := int(obj.item())) < length:
                raise IndexError(f"delete: index {place} is out of bounds for axis {axis} with size {length}")
            return _without_run(arr, axis, place % length, place % length + 1)
    keep = _core.ones_like(arr, bool, shape=length)
    keep[obj] = False
    return arr[along(axis, keep)]


def _insert_at(arr: ndarray, place: Any, values: Any, axis: int) -> ndarray:
    length, index = arr.shape[axis], place.item()
    if not -length <= index <= length:
        raise IndexError(f"insert: index {index} is out of bounds for axis {axis} with size {length}")
    index = operator.index(index + length if index < 0 else index)
    values = beside(arr, values, arr.dtype)
    values = values[(None,) * (arr.ndim - values.ndim) + (...,)]
    if place.ndim == 0:
        values = moveaxis(values, 0, axis)
    count = values.shape[axis]
    result = _core.empty_like(arr, None, "A", True, with_length(arr.shape, axis, length + count))
    result[along(axis, slice(index))] = arr[along(axis, slice(index))]
    result[along(axis, slice(index, index + count))] = values
    result[along(axis, slice(index + count, None))] = arr[along(axis, slice(index, None))]
    return result


@routine
def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> ndarray:
    """A copy with `values` put in before the indices `obj` along `axis`; of the flattened array if that is None."""
    arr, axis = _with_axis(arr, axis)
    length = arr.shape[axis]
    places = _places(obj, length)
    if places.ndim > 1 or (places.dtype.kind == "b" and places.ndim == 0):
        raise ValueError(f"insert: `obj` must be one dimensional or an integer, but has shape {places.shape}")
    if places.dtype.kind == "b":
        places = places.nonzero()[0]
    if places.size == 1:
        return _insert_at(arr, on_host(places), values, axis)
    if places.dtype.kind not in "iu":
        raise IndexError(f"insert: indices must be integers, not {places.dtype}")
    places = places.astype(numpy.intp)
    if ((places < -length) | (places > length)).any():
        raise IndexError(f"insert: an index is out of bounds for axis {axis} with size {length}")
    # Each new slice moves on by one for every other that goes in before it.
    xp: Any = braze if isinstance(places, array_base) else numpy
    places = xp.where(places < 0, places + length, places)
    places = beside(arr, places + xp.argsort(xp.argsort(places, stable=True)))
    if length:
        old = _core.ones_like(places, bool, shape=length + places.size)
        _core.scatter(old, places, False, in_range=True)
        result = get_unchecked(arr, along(axis, _core.cumsum(old) - 1))
    else:
        result = _core.empty_like(arr, shape=with_length(arr.shape, axis, places.size))
    _core.scatter(result, along(axis, places), values, in_range=True, distinct=True)
    return result


@routine
def trim_zeros(filt: Any, trim: str = "fb", axis: Any = None) -> Any:
    """`filt` without the zeros at its front ("f") and back ("b") along the given axes. Waits for their extent."""
    if not isinstance(filt, array_base | numpy.ndarray):
        options: dict[str, Any] = {"trim": trim} if axis is None else {"trim": trim, "axis": axis}
        return numpy.trim_zeros(filt, **options)  # a list stays a list
    filt, trim = as_array(filt), trim.lower()
    if trim not in ("fb", "bf", "f", "b"):
        raise ValueError(f"trim_zeros: unexpected character(s) in `trim`: {trim!r}")
    axes = range(filt.ndim) if axis is None else normalize_axis_tuple(axis, filt.ndim, "axis")
    key = [EVERYTHING] * filt.ndim
    for own in axes:
        used = _core.any(filt, tuple(d for d in range(filt.ndim) if d != own))
        places = _core.counting(used.size, 1, 0, filt.device)
        start, last = fetch(_core.min(places, initial=used.size, where=used), _core.max(places, initial=-1, where=used))
        key[own] = slice(start if "f" in trim else 0, last + 1 if "b" in trim else None)
    return filt[tuple(key)] if axes else filt
