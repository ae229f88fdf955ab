"""Counts, and sums of weights, by bin."""

import math
import operator
from typing import Any

import numpy

from braze import _core
from braze._core import as_array, ndarray, tally, where
from braze._fallback import routine
from braze._routines.arrays.arguments import as_arrays, beside, promoted
from braze._routines.ordering.edges import edges_beside, extremes, host_values, read_histogram

_EXACT_IN_FLOAT64 = 1 << 53


def _is_sequence(value: Any) -> bool:
    return hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0 and not isinstance(value, str)


def _real_weights(name: str, weights: Any, model: ndarray) -> Any:
    """One real weight for each element of the vector `model`, or None."""
    if weights is None:
        return None
    weights = beside(model, weights)
    if weights.shape != model.shape:
        raise ValueError(f"{name}: weights should have the same shape as the data, {model.shape}, not {weights.shape}")
    if weights.dtype.kind == "c":
        raise TypeError(f"{name}: Cannot cast weights from {weights.dtype} to float64")
    return weights


@routine
def bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> ndarray:
    """How often each integer from 0 up occurs, or its total weight. Waits to learn the largest."""
    is_array = hasattr(x, "dtype")
    x = as_array(x) if weights is None else as_arrays((x, weights))[0]
    if x.ndim != 1:
        raise ValueError(f"bincount: x must have one dimension, not {x.ndim}")
    if x.dtype.kind not in "biu" and (is_array or x.size > 0):
        raise TypeError(f"bincount: Cannot cast x from {x.dtype} to an index")
    if operator.index(minlength) < 0:
        raise ValueError(f"bincount: 'minlength' must not be negative, but is {minlength}")
    if x.size == 0:
        return _core.zeros(minlength, "int64", device=x.device)
    weights = _real_weights("bincount", weights, x)
    largest = int(_core.max(x.astype("uint64")))  # negative numbers become the largest of all
    if largest >= 1 << 63 and x.dtype.kind == "i":
        raise ValueError(f"bincount: x must have no negative elements, but has {largest - (1 << 64)}")
    if largest >= (1 << 63) - 1:
        raise ValueError(f"bincount: {largest} is too large to be an index")
    return tally(x, max(largest + 1, operator.index(minlength)), weights)


def _cell_numbers(columns: list[ndarray], grid: list[ndarray]) -> ndarray:
    """The flat position of each point's cell, or -1."""
    cells: Any = 0
    inside: Any = True
    # Every search comes before the formulas, so that they run as one kernel.
    places = [_core.searchsorted(edges, values, "right") for values, edges in zip(columns, grid, strict=True)]
    for values, edges, after in zip(columns, grid, places, strict=True):
        numbers = after - 1 - (values == edges[-1:])
        within = (numbers >= 0) & (numbers < edges.size - 1)
        cells, inside = cells * (edges.size - 1) + numbers, inside & within
    small = math.prod([edges.size for edges in grid]) < 1 << 31
    return where(inside, cells, -1).astype("int32" if small else "int64", copy=False)


def _is_wide_integer(a: Any) -> bool:
    return a is not None and a.dtype.kind in "iu" and a.dtype.itemsize == 8


def _totals(a: ndarray, edges: ndarray, weights: Any, needs_integers: bool) -> ndarray:
    if weights is not None and weights.dtype.kind == "c":
        totals = _core.empty(max(edges.size - 1, 0), weights.dtype, device=a.device)
        totals.real[...] = _totals(a, edges, weights.real, needs_integers)
        totals.imag[...] = _totals(a, edges, weights.imag, needs_integers)
        return totals
    if not needs_integers:
        return tally(a, edges) if weights is None else tally(a, edges, weights).astype(weights.dtype, copy=False)
    totals = _core.zeros(edges.size, "int64" if weights is None else weights.dtype, device=a.device)
    amounts = 1 if weights is None else weights
    _core.scatter(totals, _cell_numbers([a], [edges]), amounts, _core.ufuncs["add"], in_range=True)
    return totals[:-1]


def _widths(edges: ndarray) -> ndarray:
    return edges[1:] != edges[:-1] if edges.dtype == bool else edges[1:] - edges[:-1]


@routine
def histogram(a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None) -> tuple[Any, Any]:
    """The number, weight or density of the elements in each bin, and the edges. Waits if it has to find the range."""
    a, weights, known = read_histogram("histogram", a, bins, range, weights)
    edges = edges_beside(a, bins, known)
    if known.dtype.kind == "c":
        raise _core.Unsupported("devices have no bins for complex numbers")
    # With edges that were given, NumPy compares and adds integers exactly, and a tally works in float64.
    needs_integers = known.size > 1 and (
        (_is_wide_integer(weights) and _is_sequence(bins))
        or (_is_wide_integer(known) and max(-int(known[0]), int(known[-1])) >= _EXACT_IN_FLOAT64)
    )
    totals = _totals(a, edges, weights, needs_integers)
    return (totals / _widths(edges).astype(float) / _core.sum(totals) if density else totals), edges


def _columns(sample: Any) -> list[ndarray]:
    """One vector for each dimension: the columns of a matrix, or the rows of a sequence."""
    if type(sample) in (list, tuple) and sample and _is_sequence(sample[0]):
        columns = as_arrays(sample)
        if any(column.shape != (len(columns[0]),) for column in columns):
            raise ValueError(f"histogramdd: expected vectors of one length, not {[part.shape for part in columns]}")
        dtype = promoted(*columns)
        return [column.astype(dtype, copy=False) for column in columns]
    sample = as_array(sample)
    if sample.ndim > 2:
        raise ValueError(f"histogramdd: the sample must have at most two axes, but has shape {sample.shape}")
    return list(sample.T) if sample.ndim == 2 else [sample.reshape(-1)]


def _edges_along(bins: Any, ends: Any) -> numpy.ndarray:
    if numpy.ndim(bins) != 0:
        return numpy.histogram_bin_edges((), bins)
    if bins < 1:
        raise ValueError(f"histogramdd: the number of bins must be positive, not {bins}")
    first, last = ends
    if not -math.inf < first <= last < math.inf:
        raise ValueError(f"histogramdd: the range [{first}, {last}] is not finite, or does not rise")
    if first == last:
        first, last = first - 0.5, last + 0.5
    return numpy.linspace(first, last, operator.index(bins) + 1)


def _grid(columns: list[ndarray], bins: Any, ranges: Any) -> list[ndarray]:
    bins, ranges = host_values(bins), host_values(ranges)
    bins = bins if _is_sequence(bins) else [bins] * len(columns)
    ranges = [None] * len(columns) if ranges is None else list(ranges)
    if not len(bins) == len(ranges) == len(columns):
        raise ValueError(f"histogramdd: bins and range must have one entry for each of {len(columns)} dimensions")
    unknown = [d for d, ends in enumerate(ranges) if ends is None and numpy.ndim(bins[d]) == 0]
    found = extremes([columns[d] for d in unknown]) if unknown and columns[0].size else [(0, 1)] * len(unknown)
    for d, ends in zip(unknown, found, strict=True):
        ranges[d] = ends
    return [beside(columns[0], _edges_along(*pair)) for pair in zip(bins, ranges, strict=True)]


@routine
def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> tuple[ndarray, list[ndarray]]:
    """A histogram of points in any number of dimensions, and the edges along each."""
    columns = _columns(sample)
    if not columns or columns[0].dtype.kind == "c":
        raise _core.Unsupported("the points have no real coordinates")
    weights, grid = _real_weights("histogramdd", weights, columns[0]), _grid(columns, bins, range)
    shape = [edges.size - 1 for edges in grid]
    if math.prod(shape) >= 1 << 60:
        raise ValueError(f"histogramdd: an array of shape {shape} is too big")
    totals = tally(_cell_numbers(columns, grid), math.prod(shape), weights).astype(float, copy=False).reshape(shape)
    if not density:
        return totals, grid
    densities = totals
    for axis, edges in enumerate(grid):
        densities = densities / _widths(edges).reshape(shape[axis], *[1] * (len(grid) - 1 - axis))
    return densities / _core.sum(totals), grid


@routine
def histogram2d(
    x: Any, y: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> tuple[ndarray, ndarray, ndarray]:
    """A histogram of points in the plane, and the edges along x and y."""
    if len(x) != len(y):
        raise ValueError(f"histogram2d: x and y must have the same length, not {len(x)} and {len(y)}")
    if _is_sequence(bins) and len(bins) not in (1, 2):
        bins = [bins, bins]
    totals, (x_edges, y_edges) = histogramdd(as_arrays((x, y)), bins, range, density, weights)
    return totals, x_edges, y_edges
