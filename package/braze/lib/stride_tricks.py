"""Views with strides of the caller's choosing."""

import operator
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_tuple

from braze import _core
from braze._fallback import routine
from braze._routines.arrays.arguments import on_host

__all__ = ["as_strided", "sliding_window_view"]


@routine
def as_strided(
    x: Any,
    shape: Any = None,
    strides: Any = None,
    subok: bool = False,
    writeable: bool = True,
    *,
    check_bounds: bool | None = None,
) -> _core.ndarray:
    """A view with any shape and strides. One that leaves the memory of `x` is always refused."""
    given, x = x, _core.as_array(x)
    shape = x.shape if shape is None else tuple(shape)
    if strides is None:
        strides = _core.empty_like(x, order="C", shape=shape).strides if x._c_contiguous else x.strides
    view = _core.strided_view(x, shape, tuple(strides))
    if not writeable:
        view._writeable = False
    return _core.recast(view, type(given), given) if subok and isinstance(given, _core.ndarray) else view


@routine
def sliding_window_view(
    x: Any, window_shape: Any, axis: Any = None, *, subok: bool = False, writeable: bool = False
) -> _core.ndarray:
    """A view of every window of `window_shape` along the given axes. The window's own axes come last."""
    given, x, window_shape = x, _core.as_array(x), on_host(window_shape)
    window = tuple(map(operator.index, window_shape if numpy.iterable(window_shape) else [window_shape]))
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim, allow_duplicate=True)
    if len(window) != len(axes):
        raise ValueError(f"sliding_window_view: window_shape {window} needs one length for each of {len(axes)} axes")
    shape, strides = list(x.shape), x.strides
    for own, length in zip(axes, window, strict=True):
        if not 0 <= length <= shape[own]:
            raise ValueError(f"sliding_window_view: a window of {length} does not fit an axis of length {shape[own]}")
        shape[own] -= length - 1
    return as_strided(
        given if isinstance(given, _core.ndarray) else x,
        (*shape, *window),
        (*strides, *(strides[own] for own in axes)),
        subok,
        writeable,
    )
