"""Chains and powers of matrices, and the array API's forms of the main namespace's products."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import braze
from braze import _core
from braze._core import as_array, ndarray
from braze._fallback import routine
from braze._routines.arrays.arguments import as_arrays
from braze.linalg._arguments import check_matrices, check_single_matrices


@routine
def matrix_power(a: Any, n: Any) -> ndarray:
    """Each matrix raised to the integer power `n`, by repeated squaring."""
    a = as_array(a)
    check_matrices("matrix_power", a, square=True)
    try:
        n = operator.index(n)
    except TypeError as error:
        raise TypeError(f"matrix_power: exponent must be an integer, not {n!r}") from error
    if n == 0:
        identities = braze.empty_like(a)
        identities[...] = braze.eye(a.shape[-1], dtype=a.dtype, device=a.device)
        return identities
    result = base = a if n > 0 else _core.linalg_inv(a)
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result
        result = result @ base if bit == "1" else result
    return result


@functools.lru_cache(64)
def _cheapest_splits(lengths: tuple[int, ...]) -> dict[tuple[int, int], int]:
    """Where to cut each run of a chain whose matrix i is lengths[i] by lengths[i + 1]."""
    count = len(lengths) - 1
    costs, splits = {(i, i + 1): 0 for i in range(count)}, {}
    for span in range(2, count + 1):
        for start, end in enumerate(range(span, count + 1)):
            corners = lengths[start] * lengths[end]
            costs[start, end], splits[start, end] = min(
                (costs[start, cut] + costs[cut, end] + corners * lengths[cut], cut) for cut in range(start + 1, end)
            )
    return splits


@routine
def multi_dot(arrays: Sequence[Any], *, out: Any = None) -> Any:
    """The product of a chain of matrices, in the cheapest order. The first and the last may be vectors."""
    if len(arrays) < 2:
        raise ValueError(f"multi_dot: Expecting at least two arrays, got {len(arrays)}")
    if len(arrays) == 2:
        return braze.dot(arrays[0], arrays[1], out=out)
    first, *middle, last = as_arrays(list(arrays))
    chain = [first[None] if first.ndim == 1 else first, *middle, last[:, None] if last.ndim == 1 else last]
    check_single_matrices("multi_dot", *chain)
    splits = _cheapest_splits((*(len(a) for a in chain), chain[-1].shape[1]))

    def product(start: int, end: int, out: Any = None) -> Any:
        if end == start + 1:
            return chain[start]
        return braze.dot(product(start, splits[start, end]), product(splits[start, end], end), out=out)

    result = product(0, len(chain), out)
    return result[0, 0] if first.ndim == last.ndim == 1 else result.ravel() if 1 in (first.ndim, last.ndim) else result


@routine
def outer(x1: Any, x2: Any, /) -> ndarray:
    """The outer product of two vectors."""
    x1, x2 = as_arrays((x1, x2))
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"outer: Input arrays must be one-dimensional, but have shapes {x1.shape} and {x2.shape}")
    return braze.outer(x1, x2)


@routine
def cross(x1: Any, x2: Any, /, *, axis: int = -1) -> ndarray:
    """The cross products of the vectors of three elements along `axis`."""
    x1, x2 = as_arrays((x1, x2))
    if x1.shape[axis] != 3 or x2.shape[axis] != 3:
        raise ValueError(f"cross: input arrays must be (arrays of) 3-dimensional vectors: {x1.shape}, {x2.shape}")
    return braze.cross(x1, x2, axis=axis)


def diagonal(x: Any, /, *, offset: int = 0) -> ndarray:
    """A diagonal of each matrix."""
    return braze.diagonal(x, offset, -2, -1)


def trace(x: Any, /, *, offset: int = 0, dtype: Any = None) -> Any:
    """The sum of a diagonal of each matrix."""
    return braze.trace(x, offset, -2, -1, dtype)


def matmul(x1: Any, x2: Any, /) -> Any:
    """The matrix product."""
    return _core.matmul(x1, x2)


def matrix_transpose(x: Any, /) -> ndarray:
    """A view in which each matrix is transposed."""
    return braze.matrix_transpose(x)


def tensordot(a: Any, b: Any, /, *, axes: Any = 2) -> ndarray:
    """The product summed over `axes`."""
    return braze.tensordot(a, b, axes)


def vecdot(x1: Any, x2: Any, /, *, axis: int = -1) -> Any:
    """The inner products of the vectors along `axis`, with `x1` conjugated."""
    return _core.vecdot(x1, x2) if axis == -1 else _core.vecdot(x1, x2, axis=axis)
