"""Arrays made from a rule."""

import math
from typing import Any

import numpy

from braze import _core


def arange(start: Any, /, stop: Any = None, step: Any = 1, *, dtype: Any = None, device: Any = None) -> _core.ndarray:
    """Evenly spaced values from `start` up to, but not including, `stop`."""
    if stop is None:
        start, stop = 0, start
    dtype = numpy.result_type(*(numpy.asarray(value) for value in (start, stop, step)), int) if dtype is None else dtype
    first, second = numpy.array([start, start + step], dtype)
    positions = _core.counting(max(math.ceil((stop - start) / step), 0), 1, device=device)
    return positions.astype(dtype) * (second - first) + first
