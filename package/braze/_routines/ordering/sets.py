"""Arrays as sets of their elements."""

from typing import Any

import numpy

from braze import _core
from braze._core import get_unchecked, ndarray, ufuncs
from braze._fallback import routine
from braze._routines.arrays.arguments import as_arrays, fetch, promoted
from braze._routines.arrays.joining import concatenate
from braze._routines.ordering.sorts import run_bounds
from braze._routines.ordering.uniques import unique

# Up to this many members, or comparisons in all, it is quicker to try each than to sort and search.
_FEW_MEMBERS, _FEW_COMPARISONS = 8, 1 << 20


def _promotion_rounds(first: ndarray, second: ndarray) -> bool:
    """True for uint64 with a signed integer type, which have only float64 in common."""
    return first.dtype.kind + second.dtype.kind in ("iu", "ui") and promoted(first, second).kind == "f"


def _locate(elements: ndarray, ordered: ndarray) -> tuple[Any, Any]:
    """Whether each element is in a sorted vector, and if so where it first occurs."""
    if ordered.size == 0:
        return _core.zeros_like(elements, bool), _core.zeros_like(elements, "int64")
    wanted = elements
    if _promotion_rounds(elements, ordered):
        wanted = elements.astype(ordered.dtype)  # those that wrap around fail the exact comparison below
    places = ufuncs["minimum"](_core.searchsorted(ordered, wanted), ordered.size - 1)
    return get_unchecked(ordered, places) == elements, places


def _contains(members: ndarray, elements: ndarray) -> Any:
    if 0 < members.size <= _FEW_MEMBERS:
        found = elements == members[0:1].reshape(())
        for position in range(1, members.size):
            found = found | (elements == members[position : position + 1].reshape(()))
        return found
    if members.size * elements.size <= _FEW_COMPARISONS:
        return _core.any(elements[..., None] == members, -1)
    return _locate(elements, _core.sort(members))[0]


def _check_kind(kind: str | None, elements: ndarray, members: ndarray) -> None:
    """The route does not depend on `kind`, but what NumPy's table refuses is refused here too."""
    if kind not in (None, "sort", "table"):
        raise ValueError(f"isin: Invalid kind: {kind!r}. It must be None, 'sort' or 'table'.")
    if kind == "table" and not (elements.dtype.kind in "biu" and members.dtype.kind in "biu"):
        raise ValueError(f"isin: The 'table' method needs integers, not {elements.dtype} and {members.dtype}")
    if kind == "table" and members.dtype.kind == "i" and members.size > 0:
        least, most = fetch(_core.min(members), _core.max(members))
        if most - least > numpy.iinfo(members.dtype).max:
            raise RuntimeError(f"isin: with kind='table', values {least} to {most} exceed the maximum {members.dtype}")


@routine
def isin(
    element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False, *, kind: str | None = None
) -> ndarray:
    """Whether each element is one of `test_elements`, or with `invert` whether it is not."""
    elements, members = as_arrays((element, test_elements))
    _check_kind(kind, elements, members)
    found = _contains(members.reshape(-1), elements.reshape(-1))
    return (~found if invert else found).reshape(elements.shape)


@routine
def in1d(ar1: Any, ar2: Any, assume_unique: bool = False, invert: bool = False, *, kind: str | None = None) -> ndarray:
    """`isin`, flattened. NumPy had it until 2.4.

    >>> braze.in1d([[1, 2]], [2])
    array([False,  True])
    """
    return isin(ar1, ar2, assume_unique, invert, kind=kind).reshape(-1)


@routine
def intersect1d(ar1: Any, ar2: Any, assume_unique: bool = False, return_indices: bool = False) -> Any:
    """The sorted values that both arrays have, and on request where they first occur in each."""
    ar1, ar2 = as_arrays((ar1, ar2))
    dtype = "int64" if _promotion_rounds(ar1, ar2) else promoted(ar1, ar2)
    if return_indices:
        (first, order1), (second, order2) = _core.sort_with_indices(ar1, None), _core.sort_with_indices(ar2, None)
    else:
        first, second = _core.sort(ar1, None), _core.sort(ar2, None)
    shared, places = _locate(first, second)
    if not assume_unique:
        shared &= run_bounds(first, equal_nan=False)[:-1]
    if not return_indices:
        del places  # or it would be stored
        return first[shared].astype(dtype, copy=False)
    chosen = _core.flatnonzero(shared)
    values = get_unchecked(first, chosen).astype(dtype, copy=False)
    return values, get_unchecked(order1, chosen), get_unchecked(order2, get_unchecked(places, chosen))


@routine
def union1d(ar1: Any, ar2: Any) -> ndarray:
    """The sorted values that either array has."""
    return unique(concatenate(as_arrays((ar1, ar2)), axis=None))


@routine
def setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> ndarray:
    """The values of `ar1` that `ar2` lacks: sorted, or with `assume_unique` in their own order."""
    ar1, ar2 = as_arrays((ar1, ar2))
    values = ar1.reshape(-1) if assume_unique else _core.sort(ar1, None)
    kept = ~_contains(ar2.reshape(-1), values)
    return values[kept if assume_unique else kept & run_bounds(values, equal_nan=True)[:-1]]


@routine
def setxor1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> ndarray:
    """The sorted values that exactly one of the arrays has."""
    parts = as_arrays((ar1, ar2))
    values = _core.sort(concatenate(parts if assume_unique else [unique(part) for part in parts], axis=None))
    bounds = run_bounds(values, equal_nan=False)
    return values[bounds[:-1] & bounds[1:]]
