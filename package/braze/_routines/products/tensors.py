"""Products that are a formula, or one matmul between reshapes."""

import math
import numbers
import operator
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from braze import _core
from braze._core import ndarray
from braze._fallback import routine
from braze._routines.arrays.arguments import as_arrays
from braze._routines.arrays.axes import moveaxis
from braze._routines.arrays.matrices import diagonal

_multiply = _core.ufuncs["multiply"]


@routine
def outer(a: Any, b: Any, out: Any = None) -> ndarray:
    """The matrix of every element of `a` times every element of `b`."""
    a, b = as_arrays((a, b))
    return _multiply(a.reshape(a.size, 1), b.reshape(1, b.size), out)


@routine
def kron(a: Any, b: Any) -> Any:
    """The Kronecker product: a block `x * b` for each element `x` of `a`."""
    a, b = as_arrays((a, b))
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    pairs = list(zip((1,) * (b.ndim - a.ndim) + a.shape, (1,) * (a.ndim - b.ndim) + b.shape, strict=True))
    # Axes of length one are left out, or doubling the axes could pass NumPy's limit on their number.
    axes = [(length, side) for pair in pairs for side, length in enumerate(pair) if length != 1]
    a, b = (x.reshape([length if side == own else 1 for length, side in axes]) for own, x in enumerate((a, b)))
    return _multiply(a, b, out=..., order="C").reshape([p * q for p, q in pairs])


def _summed_axes(given: Any, a: ndarray) -> list[int]:
    axes = [operator.index(axis) for axis in (given if hasattr(given, "__len__") else [given])]
    axes = [normalize_axis_index(axis, a.ndim, "tensordot") for axis in axes]
    if len(set(axes)) < len(axes):
        raise ValueError(f"tensordot: duplicate axes are not allowed, but got {given}")
    return axes


@routine
def tensordot(a: Any, b: Any, axes: Any = 2) -> ndarray:
    """Sums of products over pairs of axes: two lists of them, or the last `axes` of `a` and the first of `b`."""
    a, b = as_arrays((a, b))
    first, second = (range(-int(axes), 0), range(axes)) if isinstance(axes, numbers.Integral) else axes
    first, second = _summed_axes(first, a), _summed_axes(second, b)
    a_shape, b_shape = a.shape, b.shape
    lengths = [a_shape[axis] for axis in first]
    if lengths != [b_shape[axis] for axis in second]:
        raise ValueError(f"tensordot: shape-mismatch for sum, of axes {first} of {a_shape} and {second} of {b_shape}")
    rows, columns = [d for d in range(a.ndim) if d not in first], [d for d in range(b.ndim) if d not in second]
    m, n, k = [a_shape[d] for d in rows], [b_shape[d] for d in columns], math.prod(lengths)
    left, right = (
        a.transpose(rows + first).reshape(math.prod(m), k),
        b.transpose(second + columns).reshape(k, math.prod(n)),
    )
    return _core.matmul(left, right).reshape(m + n)


def _components(a: ndarray, axis: int) -> list[ndarray]:
    if a.shape[axis] != 3:
        # Whether vectors of two are deprecated or refused depends on NumPy's version.
        error = _core.Unsupported if a.shape[axis] == 2 else ValueError
        raise error(f"cross: both arrays must hold 3-dimensional vectors, not {a.shape[axis]}-dimensional ones")
    before = (slice(None),) * axis
    return [a[(*before, index, ...)] for index in range(3)]


@routine
def cross(a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None) -> ndarray:
    """The cross products of the vectors along one axis of each array. The other axes broadcast."""
    a, b = as_arrays((a, b))
    if axis is not None:
        axisa = axisb = axisc = axis
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError(f"cross: Input arrays must be at least 1-dimensional, but have shapes {a.shape} and {b.shape}")
    axisa, axisb = normalize_axis_index(axisa, a.ndim, "axisa"), normalize_axis_index(axisb, b.ndim, "axisb")
    u, v = _components(a, axisa), _components(b, axisb)
    parts = [u[i] * v[j] - u[j] * v[i] for i, j in ((1, 2), (2, 0), (0, 1))]
    result = _core.empty((*parts[0].shape, 3), parts[0].dtype, device=a.device)
    result[..., 0], result[..., 1], result[..., 2] = parts
    return result if axisc == -1 else moveaxis(result, -1, normalize_axis_index(axisc, result.ndim, "axisc"))


@routine
def trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None) -> Any:
    """The sum along a diagonal of two axes."""
    return _core.sum(diagonal(_core.as_array(a), offset, axis1, axis2), -1, dtype, out)
