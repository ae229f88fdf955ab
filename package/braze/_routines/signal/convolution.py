"""Convolution by direct sums. An FFT would lose the small values of a result beside its large ones."""

from typing import Any

import numpy

import braze
from braze import _core
from braze._fallback import routine
from braze._routines.arrays.arguments import as_arrays

Array = _core.ndarray

_WORTH_A_WAIT = 1 << 23  # products
_LEAST_BLOCKED_TAPS = 48
_MAX_BLOCK = 256
_MAX_PARTIAL_SUMS = 1 << 24


def operands(*values: Any) -> list[Array]:
    """Arrays with at least one axis, on the device of the first that has one."""
    return [a if a.ndim else a.reshape(1) for a in as_arrays(values)]


def _padded(a: Array, before: int, length: int) -> Array:
    """`length` elements, of which `a` supplies those from `before` on and the others are zero."""
    if length == len(a):
        return a
    padded = _core.empty(length, a.dtype, device=a.device)
    padded[:before] = padded[before + len(a) :] = 0
    padded[before : before + len(a)] = a
    return padded


def _windows(a: Array, shape: tuple[int, ...], steps: tuple[int, ...], start: int = 0) -> Array:
    stride = a.strides[0]
    return _core.strided_view(a, shape, [step * stride for step in steps], start * stride)


def _by_reduction(signal: Array, taps: Array, before: int, count: int, masked: bool) -> Array:
    """One fused pass over all the products. The mask keeps the padding from turning an infinite tap into NaN."""
    shape = (len(taps), count)
    products = _windows(_padded(signal, before, count + len(taps) - 1), shape, (1, 1)) * taps[:, None]
    if masked:
        places = _core.counting(shape, (1, 1), -before, signal.device)
        products = _core.where(places.astype(numpy.uint64) < len(signal), products, 0)
    return products.sum(0, signal.dtype)


def _by_matrix_products(signal: Array, taps: Array, before: int, count: int) -> Array:
    """The same sums at the speed of matmul: rows of the signal, times square blocks of the taps' Toeplitz matrix."""
    block = min(1 << (len(taps) - 1).bit_length(), _MAX_BLOCK)
    rows, depth = -(-count // block), -(-(len(taps) - 1) // block) + 1
    signal, taps = _padded(signal, before, (rows + depth) * block), _padded(taps, block - 1, (depth + 1) * block)
    total, batch = None, max(_MAX_PARTIAL_SUMS // (max(rows, block) * block), 1)
    for first in range(0, depth, batch):
        size = min(batch, depth - first)
        left = _windows(signal, (size, rows, block), (block, block, 1), first * block)
        right = _windows(taps, (size, block, block), (block, 1, -1), (first + 1) * block - 1)
        partial = (left @ right.copy()).sum(0)
        total = partial if total is None else total + partial
    assert total is not None
    return total.reshape(-1)[:count]


def _slide(signal: Array, taps: Array, before: int, count: int) -> Array:
    """result[k] = sum(signal[k + j - before] * taps[j]), over the j for which both exist."""
    if signal.dtype == numpy.float16:
        return _slide(signal.astype(numpy.float32), taps.astype(numpy.float32), before, count).astype(numpy.float16)
    is_padded = count + len(taps) - 1 > len(signal)
    if signal.dtype.kind not in "fc":
        return _by_reduction(signal, taps, before, count, False)
    if count * len(taps) < _WORTH_A_WAIT:
        return _by_reduction(signal, taps, before, count, is_padded)
    if min(count, len(taps)) >= _LEAST_BLOCKED_TAPS and braze.isfinite(signal).all() & braze.isfinite(taps).all():
        return _by_matrix_products(signal, taps, before, count)
    return _by_reduction(signal, taps, before, count, is_padded and not braze.isfinite(taps).all())


def _convolve(name: str, a: Any, v: Any, mode: Any) -> Array:
    a, v = operands(a, v)
    for label, sequence in ("a", a), ("v", v):
        if sequence.ndim != 1 or sequence.size == 0:
            raise ValueError(f"{name}: {label} cannot be empty or have several axes; its shape is {sequence.shape}")
    if mode not in ("valid", "same", "full"):
        numpy.correlate([0], [0], mode)  # raises, unless it is one of NumPy's older spellings
        mode = {"v": "valid", "s": "same", "f": "full"}[mode[0].lower() if isinstance(mode, str) else "vsf"[mode]]
    dtype, swapped = numpy.promote_types(a.dtype, v.dtype), len(v) > len(a)
    a, v = a.astype(dtype, copy=False), v.astype(dtype, copy=False)
    if name == "correlate":
        v = (braze.conjugate(v) if dtype.kind == "c" else v)[::-1]
    signal, taps = (v, a[::-1]) if swapped else (a, v[::-1])
    # An even number of taps has two centres, and NumPy's correlate takes the other one when it swaps.
    centre = (len(taps) - (swapped and name == "correlate")) // 2
    before, after = {"valid": (0, 0), "same": (centre, len(taps) - 1 - centre), "full": (len(taps) - 1,) * 2}[mode]
    return _slide(signal, taps, before, before + len(signal) + after - len(taps) + 1)


@routine
def convolve(a: Any, v: Any, mode: Any = "full") -> Array:
    """The linear convolution of two sequences: all of it, its middle ("same"), or where they overlap fully ("valid").

    >>> braze.convolve([1, 2, 3], [1, 1]).tolist()
    [1, 3, 5, 3]
    """
    return _convolve("convolve", a, v, mode)


@routine
def correlate(a: Any, v: Any, mode: Any = "valid") -> Array:
    """The sum of a[n + k] * conj(v[n]) for each shift k; `mode` is as in `convolve`."""
    return _convolve("correlate", a, v, mode)
