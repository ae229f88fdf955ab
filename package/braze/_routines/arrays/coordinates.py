"""Makes and converts index arrays."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy

from braze import _core
from braze._core import array_base, as_array, get_unchecked, ndarray, ufuncs
from braze._fallback import routine
from braze._routines.arrays.arguments import as_operands, on_host, scalar_if_0d
from braze._routines.arrays.joining import stack
from braze._routines.arrays.progressions import arange
from braze._routines.arrays.repeating import owners
from braze._routines.arrays.taking import brought_in_range, read_mode


@routine
def argwhere(a: Any) -> ndarray:
    """One row of indices for each element that is not zero. Waits for their number."""
    a = as_array(a)
    if a.ndim == 0:
        return _core.empty_like(a, numpy.intp, shape=(int(bool(a)), 0))
    return _core.flatnonzero(a)[:, None] if a.ndim == 1 else stack(_core.nonzero(a)).T


@routine
def diag_indices(n: int, ndim: int = 2) -> tuple[ndarray, ...]:
    """The key that selects the main diagonal of an array with `ndim` axes of length `n`."""
    return (arange(n),) * ndim


def cube_side(name: str, shape: tuple[int, ...]) -> int:
    """The length that all of two or more axes have."""
    if len(shape) < 2 or len(set(shape)) > 1:
        raise ValueError(f"{name}: the array must be at least 2-d, with all axes of equal length, not {shape}")
    return shape[0]


@routine
def diag_indices_from(arr: Any) -> tuple[ndarray, ...]:
    """The key that selects the main diagonal of `arr`."""
    arr = as_array(arr)
    return (arange(cube_side("diag_indices_from", arr.shape), device=arr.device),) * arr.ndim


@routine
def mask_indices(n: int, mask_func: Callable[..., Any], k: int = 0) -> tuple[ndarray, ...]:
    """The indices of what `mask_func(matrix, k)` keeps of a square matrix of order `n`."""
    return _core.nonzero(mask_func(_core.ones((n, n), int), k))


def _triangle(rows: Any, columns: Any, k: Any, upper: bool, device: Any = None) -> tuple[ndarray, ndarray]:
    """Works from the length of each row, so it needs neither a mask nor a wait."""
    rows, columns = (max(operator.index(length), 0) for length in (rows, rows if columns is None else columns))
    k = min(max(operator.index(k) - upper, -rows - 1), columns)

    def ramp_sum(last: int) -> int:
        rising = min(max(last, 0), columns)
        return rising * (rising + 1) // 2 + max(last - columns, 0) * columns

    total = ramp_sum(rows + k) - ramp_sum(k)
    total = rows * columns - total if upper else total
    lower_lengths = ufuncs["clip"](_core.counting(rows, 1, k + 1, device), 0, columns)
    ends = _core.cumsum(columns - lower_lengths if upper else lower_lengths)
    row = owners(ends, total).astype(numpy.intp)
    origins = ends - (columns if upper else lower_lengths)
    return row, _core.counting(total, 1, 0, device) - get_unchecked(origins, row)


@routine
def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[ndarray, ndarray]:
    """The rows and columns on and below diagonal `k` of an `n` by `m` matrix."""
    return _triangle(n, m, k, False)


@routine
def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[ndarray, ndarray]:
    """The rows and columns on and above diagonal `k` of an `n` by `m` matrix."""
    return _triangle(n, m, k, True)


def _triangle_of(name: str, arr: Any, k: int, upper: bool) -> tuple[ndarray, ndarray]:
    if arr.ndim != 2:
        raise ValueError(f"{name}: input array must be 2-d, not {arr.ndim}-d")
    return _triangle(arr.shape[0], arr.shape[1], k, upper, arr.device if isinstance(arr, array_base) else None)


@routine
def tril_indices_from(arr: Any, k: int = 0) -> tuple[ndarray, ndarray]:
    """The rows and columns on and below diagonal `k` of the matrix `arr`."""
    return _triangle_of("tril_indices_from", arr, k, False)


@routine
def triu_indices_from(arr: Any, k: int = 0) -> tuple[ndarray, ndarray]:
    """The rows and columns on and above diagonal `k` of the matrix `arr`."""
    return _triangle_of("triu_indices_from", arr, k, True)


def _read_shape(name: str, shape: Any, order: Any) -> tuple[list[int], bool]:
    """The lengths, and whether the first axis is the fastest."""
    shape = on_host(shape)
    lengths = list(map(operator.index, shape if numpy.iterable(shape) else [shape]))
    if order not in ("C", "F", "c", "f", None):
        raise ValueError(f"{name}: only 'C' or 'F' order is permitted, not {order!r}")
    if min(lengths, default=0) < 0 or math.prod(lengths) >= 2**63:
        raise ValueError(f"{name}: no array has the shape {shape}")
    return lengths, order in ("F", "f")


def _integers(name: str, objects: Any) -> list[Any]:
    """Device arrays of int64, or Python ints."""
    operands = as_operands(*objects)
    for value in operands:
        if not isinstance(value, int) and (not hasattr(value, "dtype") or value.dtype.kind not in "biu"):
            raise TypeError(f"{name}: indices must be integral: only int indices permitted")
    return [value.astype(numpy.intp, copy=False) if isinstance(value, array_base) else int(value) for value in operands]


def _holds_anywhere(condition: Any) -> bool:
    return condition if isinstance(condition, bool) else bool(_core.any(condition))


def _on_device(value: Any) -> Any:
    return scalar_if_0d(value if isinstance(value, array_base) else _core.full((), value, numpy.intp))


@routine
def ravel_multi_index(multi_index: Any, dims: Any, mode: Any = "raise", order: str = "C") -> Any:
    """The flat positions, in an array of shape `dims`, of the elements with the given indices."""
    name = "ravel_multi_index"
    lengths, backwards = _read_shape(name, dims, order)
    modes = [read_mode(name, own) for own in (mode if isinstance(mode, tuple | list) else [mode] * len(lengths))]
    if not len(multi_index) == len(modes) == len(lengths):
        raise ValueError(f"{name}: multi_index and any list of modes must be a sequence of length {len(lengths)}")
    axes = list(zip(_integers(name, multi_index), lengths, modes, strict=True))
    flat: Any = 0
    outside: Any = False
    for index, length, own in reversed(axes) if backwards else axes:
        if own == "raise" or length == 0:
            outside = (index < 0) | (index >= length) | outside
        else:
            index = brought_in_range(index, length, own)
        flat = flat * length + index
    if _holds_anywhere(outside):
        raise ValueError(f"{name}: invalid entry in coordinates array for shape {tuple(lengths)}")
    return _on_device(flat)


def unravelled(flat: Any, lengths: Any) -> tuple[Any, ...]:
    """The indices along each axis of positions in C order, which are known to be in range."""
    found = []
    for length in lengths[:0:-1]:
        slower = flat // max(length, 1)
        found.append(flat - slower * length)
        flat = slower
    return (flat, *reversed(found))


@routine
def unravel_index(indices: Any, shape: Any, order: str = "C") -> tuple[Any, ...]:
    """For each axis of an array of `shape`, the indices of the elements at the given flat positions."""
    lengths, backwards = _read_shape("unravel_index", shape, order)
    (flat,), size = _integers("unravel_index", [indices]), math.prod(lengths)
    if _holds_anywhere((flat < 0) | (flat >= size)):
        raise ValueError(f"unravel_index: an index is out of bounds for array with size {size}")
    if not lengths:
        if getattr(flat, "ndim", 0):
            raise ValueError("unravel_index: multiple indices are not supported for 0d arrays")
        return ()
    found = unravelled(+flat, lengths[::-1])[::-1] if backwards else unravelled(+flat, lengths)
    return tuple(map(_on_device, found))
