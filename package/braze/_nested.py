"""Builds one array from nested lists that hold device arrays."""

from typing import Any

import numpy

from braze import _core


def join(items: list[Any] | tuple[Any, ...], dtype: numpy.dtype | None) -> _core.ndarray:
    """`asarray(items, dtype)` for items whose first leaf is a device array."""
    first = _core.asarray(items[0])
    parts = [first, *(_core.asarray(item, device=first.device) for item in items[1:])]
    if any(part.shape != first.shape for part in parts):
        raise ValueError("setting an array element with a sequence. The requested array has an inhomogeneous shape")
    dtype = numpy.result_type(*{part.dtype for part in parts}) if dtype is None else dtype
    joined = _core.empty((len(parts), *first.shape), dtype, device=first.device)
    for position, part in enumerate(parts):
        joined[position] = part
    return joined
