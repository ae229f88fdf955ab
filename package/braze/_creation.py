"""What calling `ndarray` does."""

from typing import Any

import numpy

from braze import _core
from braze._fallback import stand_in
from braze._routines.arrays.arguments import device_dtype


def _allocate(
    shape: Any, dtype: Any = None, buffer: Any = None, offset: int = 0, strides: Any = None, order: Any = None
) -> Any:
    if buffer is not None and not isinstance(buffer, _core.array_base):
        over = numpy.ndarray(shape, dtype, buffer, offset, strides, order)
        return over if over.flags.writeable else _core.as_array(over)
    fresh = _core.empty(shape, device_dtype(dtype), "F" if order in ("F", "f") else "C")
    if buffer is None and strides is None:
        return fresh
    if buffer is None:
        buffer, offset = fresh, 0
    if not (buffer._c_contiguous or buffer._f_contiguous):
        raise ValueError("ndarray: the buffer is not contiguous")
    if strides is None and not 0 <= offset <= buffer.nbytes - fresh.nbytes:
        raise TypeError("ndarray: buffer is too small for requested array")
    origin = _core.ravel(buffer, "K")[:0].view(fresh.dtype)
    return _core.strided_view(origin, fresh.shape, fresh.strides if strides is None else strides, offset)


def construct(cls: type, args: tuple[Any, ...], kwargs: dict[str, Any] | None) -> Any:
    """`cls(*args, **kwargs)` for `ndarray` and its subclasses. A writable buffer on the host gives a NumPy array."""
    try:
        array = _allocate(*args, **kwargs or {})
    except _core.Unsupported as error:
        return stand_in("ndarray", str(error))(*args, **kwargs or {})
    return array if cls is _core.ndarray else _core.recast(array, cls, None)
