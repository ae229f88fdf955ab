"""Asks about, and insists on, how arrays lie in memory."""

from types import SimpleNamespace
from typing import Any

import numpy

from braze import _core
from braze._core import array_base, as_array, ndarray, ufuncs
from braze._fallback import routine
from braze._routines.arrays.arguments import device_dtype, scalar_if_0d

_REQUIREMENTS = {
    name: names[0]
    for names in [
        ("C", "C_CONTIGUOUS", "CONTIGUOUS"),
        ("F", "F_CONTIGUOUS", "FORTRAN"),
        ("A", "ALIGNED"),
        ("W", "WRITEABLE"),
        ("O", "OWNDATA"),
        ("E", "ENSUREARRAY"),
    ]
    for name in names
}


@routine
def asanyarray(
    a: Any, dtype: Any = None, order: Any = None, *, device: Any = None, copy: bool | None = None, like: Any = None
) -> ndarray:
    """`asarray` that lets subclasses through."""
    if order is None and copy is None:
        return as_array(a, dtype, device)
    converted = as_array(a, dtype, device)
    return _core.asarray(a if copy is False or converted is a else converted, dtype, order, device=device, copy=copy)


@routine
def asarray_chkfinite(a: Any, dtype: Any = None, order: Any = None) -> ndarray:
    """`asarray` that refuses infinities and NaN. Waits for the check."""
    a = _core.asarray(as_array(a, dtype), None, order)
    if a.dtype.kind in "fc" and not _core.all(ufuncs["isfinite"](a)):
        raise ValueError("asarray_chkfinite: array must not contain infs or NaNs")
    return a


@routine
def astype(x: Any, dtype: Any, /, *, copy: bool = True, device: Any = None) -> Any:
    """`x` cast to `dtype`, and moved to `device` if one is given."""
    if not isinstance(x, array_base | numpy.ndarray | numpy.generic):
        raise TypeError(f"astype: Input should be an array or a scalar with a dtype, not {type(x).__name__}")
    if not isinstance(x, array_base):
        x = scalar_if_0d(as_array(x)) if isinstance(x, numpy.generic) else as_array(x)
    x = x.astype(device_dtype(dtype), copy=copy)
    return x if device is None else x.to_device(device)


@routine
def require(a: Any, dtype: Any = None, requirements: Any = None, *, like: Any = None) -> ndarray:
    """`a` as an array with the named flags, such as "C", "F", "W" and "O"; a copy only if it lacks one."""
    if isinstance(requirements, str) and requirements.upper() in _REQUIREMENTS:
        requirements = [requirements]
    wanted = {_REQUIREMENTS[name.upper()] for name in requirements or ()}
    if {"C", "F"} <= wanted:
        raise ValueError('require: Cannot specify both "C" and "F" order')
    order = "C" if "C" in wanted else "F" if "F" in wanted else "A"
    a = asanyarray(a, dtype, order)
    if "E" in wanted and type(a) is not ndarray:
        a = a.view(ndarray)
    return a.copy(order) if ("W" in wanted and not a._writeable) or ("O" in wanted and a.base is not None) else a


def _outline(a: array_base) -> numpy.ndarray:
    """A NumPy array laid out as `a` is, for NumPy's overlap solver, which reads no element."""
    address = sum(_core.memory_of(a))
    layout = {"shape": a.shape, "strides": a.strides, "typestr": a.dtype.str, "data": (address, True), "version": 3}
    return numpy.asarray(SimpleNamespace(__array_interface__=layout))


def _overlap(test: Any, a: Any, b: Any, options: dict[str, Any]) -> bool:
    if not isinstance(a, array_base) and not isinstance(b, array_base):
        return test(a, b, **options)
    if isinstance(a, ndarray) and isinstance(b, ndarray) and _core.memory_of(a)[0] == _core.memory_of(b)[0]:
        return test(_outline(a), _outline(b), **options)
    return False


def shares_memory(a: Any, b: Any, /, max_work: int | None = -1) -> bool:
    """Whether two arrays have a byte in common."""
    return _overlap(numpy.shares_memory, a, b, {"max_work": max_work})


def may_share_memory(a: Any, b: Any, /, max_work: int | None = 0) -> bool:
    """Whether the stretches of memory that two arrays lie in overlap."""
    return _overlap(numpy.may_share_memory, a, b, {"max_work": max_work})
