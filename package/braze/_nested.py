"""Builds one array from nested lists that hold device arrays."""

import functools
from typing import Any

import numpy

from braze import _core
from braze._core import array_base

_SEQUENCES = (list, tuple)


def _holds_array(item: Any) -> bool:
    return isinstance(item, array_base) or (isinstance(item, _SEQUENCES) and any(map(_holds_array, item)))


def _refuse_ragged(shapes: set[Any]) -> None:
    if len(shapes) > 1:
        raise ValueError(
            "setting an array element with a sequence. The requested array has an inhomogeneous shape: "
            f"its items have sizes {sorted(shapes)[:4]}"
        )


def join(items: Any, dtype: numpy.dtype | None) -> _core.ndarray:
    """`asarray(items, dtype)` for items that hold a device array. Everything on the host goes up in one transfer."""
    try:
        return _join(items, dtype)
    except RecursionError:
        raise ValueError("setting an array element with a sequence that contains itself") from None


def _join(items: Any, dtype: numpy.dtype | None) -> _core.ndarray:
    outer = [len(items)]
    while all(isinstance(item, _SEQUENCES) for item in items):
        _refuse_ragged({len(item) for item in items})
        outer.append(len(items[0]))
        items = [inner for item in items for inner in item]

    parts, host_rows = {}, []
    for row, item in enumerate(items):
        if isinstance(item, array_base):
            parts[row] = item
        elif _holds_array(item):
            parts[row] = _join(item, dtype)
        else:
            host_rows.append(row)
    shapes, types = {part.shape for part in parts.values()}, [part.dtype for part in parts.values()]
    device = next(iter(parts.values())).device
    if host_rows:
        uploaded = _core.as_array(numpy.array([items[row] for row in host_rows], dtype), None, device)
        shapes.add(uploaded.shape[1:])
        types.append(uploaded.dtype)
    _refuse_ragged(shapes)
    inner = shapes.pop()
    if dtype is None:
        dtype = functools.reduce(numpy.promote_types, dict.fromkeys(types))

    joined = _core.empty((*outer, *inner), dtype, device=device)
    rows = joined.reshape(len(items), *inner)
    if host_rows:
        _core.scatter(rows, numpy.array(host_rows), uploaded, distinct=True)
    for row, part in parts.items():
        rows[row] = part if part.device is device else part.to_device(device)
    return joined
