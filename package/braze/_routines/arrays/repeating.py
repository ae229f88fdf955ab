"""Repeats and rotates elements."""

import math
import operator
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from braze import _core
from braze._core import array_base, as_array, get_unchecked, ndarray, ufuncs
from braze._fallback import routine
from braze._routines.arrays.arguments import (
    EVERYTHING,
    along,
    as_subject,
    beside,
    check_cast,
    fetch,
    on_host,
    with_length,
)


def owners(ends: ndarray, total: int) -> ndarray:
    """For each of `total` places, the number of the run that it is in. `ends` are the runs' rising ends."""
    dtype = numpy.int32 if ends.size < 2**31 else numpy.int64
    crossed = _core.zeros(total + 1, dtype, device=ends.device)
    _core.scatter(crossed, ends, 1, ufuncs["add"], in_range=True)
    return _core.cumsum(crossed[:total], dtype=dtype)


def _repeat_each(a: ndarray, counts: Any, axis: int) -> ndarray:
    if counts.shape != (a.shape[axis],):
        raise ValueError(f"repeat: counts of shape {counts.shape} do not fit an axis of length {a.shape[axis]}")
    least, most, total = counts.min(initial=0), counts.max(initial=0), counts.sum()
    least, most, total = fetch(least, most, total) if isinstance(counts, array_base) else map(int, (least, most, total))
    if least < 0:
        raise ValueError(f"repeat: repeats may not contain negative values, such as {least}")
    if most * counts.size >= 2**63 and counts.sum(dtype=float) >= 2.0**63:
        raise ValueError("repeat: the result is too big")
    return get_unchecked(a, along(axis, owners(_core.cumsum(beside(a, counts), dtype=numpy.int64), total)))


@routine
def repeat(a: Any, repeats: Any, axis: int | None = None) -> ndarray:
    """Each element `repeats` times in a row, along `axis` or in the flattened array."""
    a = as_subject(a)
    if axis is None or a.ndim == 0:
        a, axis = a.reshape(-1), axis or 0
    axis = normalize_axis_index(axis, a.ndim)
    if type(repeats) is not int:
        if isinstance(repeats, array_base | numpy.ndarray):
            check_cast("repeat", repeats.dtype, numpy.dtype(numpy.intp), "same_kind")
            repeats = repeats.astype(numpy.intp, copy=False)
        else:
            repeats = numpy.asarray(repeats, numpy.intp)
        if repeats.shape not in ((), (1,)):
            return _repeat_each(a, repeats, axis)
        repeats = int(on_host(repeats).item())
    if repeats < 0:
        raise ValueError(f"repeat: repeats may not contain negative values, such as {repeats}")
    shape = a.shape
    result = _core.empty_like(a, None, "C", True, with_length(shape, axis, shape[axis] * repeats))
    result.reshape(with_length(shape, axis, shape[axis], repeats))[...] = a[along(axis + 1, None)]
    return result


@routine
def tile(A: Any, reps: Any) -> ndarray:
    """Whole copies of `A` side by side, `reps` of them along each axis."""
    A, reps = as_array(A), on_host(reps)
    counts = tuple(map(operator.index, reps)) if numpy.iterable(reps) else (operator.index(reps),)
    pairs = list(zip((1,) * (A.ndim - len(counts)) + counts, (1,) * (len(counts) - A.ndim) + A.shape, strict=True))
    result = _core.empty_like(A, None, "C", True, [count * length for count, length in pairs])
    if result.size:
        pairs = [pair for pair in pairs if pair != (1, 1)]
        copies = result.reshape([length for pair in pairs for length in pair])
        copies[...] = A.reshape([length for _, own in pairs for length in (1, own)])
    return result


@routine
def resize(a: Any, new_shape: Any) -> ndarray:
    """The elements of `a` in C order, over and over, until they fill `new_shape`."""
    flat = as_array(a).reshape(-1)
    if flat.size == 0:
        return _core.zeros_like(flat, shape=new_shape)
    result = _core.empty_like(flat, shape=new_shape)
    copies, rest = divmod(result.size, flat.size)
    filling = result.reshape(-1)
    filling[: result.size - rest].reshape(copies, flat.size)[...] = flat
    filling[result.size - rest :] = flat[:rest]
    return result


def _shifts(shift: Any, axis: Any, ndim: int) -> dict[int, int]:
    if type(shift) is type(axis) is int:
        return {normalize_axis_index(axis, ndim): shift}
    pairs = numpy.broadcast(on_host(shift), normalize_axis_tuple(axis, ndim, allow_duplicate=True))
    if pairs.ndim > 1:
        raise ValueError("roll: 'shift' and 'axis' should be scalars or 1D sequences")
    totals: dict[int, int] = {}
    for distance, own in pairs:
        totals[int(own)] = totals.get(int(own), 0) + int(distance)
    return totals


@routine
def roll(a: Any, shift: Any, axis: Any = None) -> ndarray:
    """The elements moved `shift` places on, with those that fall off the end coming back at the start."""
    a = as_array(a)
    if axis is None and a.ndim != 1:
        return roll(a.reshape(-1), shift, 0).reshape(a.shape)
    shape, shifts = a.shape, _shifts(shift, 0 if axis is None else axis, a.ndim)
    if not shifts or not math.prod(shape):
        return a.copy("K")
    if a._f_contiguous and not a._c_contiguous:
        return roll(a.T, list(shifts.values()), [~own for own in shifts]).T
    # A gather, unlike copies of slices, fuses into the formula that reads it. Negative indices wrap.
    first, last = min(shifts), max(shifts)
    key = [
        _core.counting(
            (shape[d],) + (1,) * (last - d), (1,) + (0,) * (last - d), shifts.get(d, 0) % shape[d] * -1, a.device
        )
        for d in range(first, last + 1)
    ]
    return get_unchecked(a, (EVERYTHING,) * first + tuple(key))
