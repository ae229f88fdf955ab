"""Questions about an array's shape and type. Only min_scalar_type, of a single number, waits for the device."""

import functools
import math
from typing import Any

import numpy

from braze import _core


def _likeness(value: Any) -> Any:
    """`value` with each device array replaced by a NumPy array of its shape and dtype that takes no memory."""
    if isinstance(value, _core.array_base):
        return numpy.ndarray(value.shape, value.dtype, bytes(value.itemsize), strides=(0,) * value.ndim)
    return [_likeness(item) for item in value] if type(value) in (list, tuple) else value


def _dtype_of(value: Any) -> Any:
    return value.dtype if isinstance(value, _core.array_base) else value


class broadcast:
    """The shape that arrays broadcast to, and an iterator over tuples of their elements."""

    __module__ = "braze"

    def __init__(self, *arrays: Any) -> None:
        self._arrays: list[Any] = [part for a in arrays for part in (a._arrays if isinstance(a, broadcast) else [a])]
        self.shape = numpy.broadcast_shapes(*map(shape, self._arrays))
        self.nd = self.ndim = len(self.shape)
        self.size, self.numiter, self.index = math.prod(self.shape), len(self._arrays), 0

    @functools.cached_property
    def iters(self) -> tuple[Any, ...]:
        """A flat iterator over each array, broadcast."""
        return tuple(_core.broadcast_to(a, self.shape).flat for a in self._arrays)

    def reset(self) -> None:
        """Go back to the first tuple."""
        self.index = 0
        for iterator in self.iters:
            iterator.index = 0

    def __iter__(self) -> "broadcast":
        return self

    def __next__(self) -> tuple[Any, ...]:
        if self.index >= self.size:
            raise StopIteration
        self.index += 1
        return tuple(map(next, self.iters))


def ndim(a: Any) -> int:
    """The number of axes."""
    return a.ndim if isinstance(a, _core.array_base) else numpy.ndim(_likeness(a))


def shape(a: Any) -> tuple[int, ...]:
    """The length of each axis."""
    return a.shape if isinstance(a, _core.array_base) else numpy.shape(_likeness(a))


def size(a: Any, axis: Any = None) -> int:
    """The number of elements, in all or along the given axes."""
    return a.size if axis is None and isinstance(a, _core.array_base) else numpy.size(_likeness(a), axis)


def isscalar(element: Any) -> bool:
    """Whether `element` is one number or string. A device scalar is, and an array with no axes is not."""
    return isinstance(element, _core.scalar) or numpy.isscalar(element)


def iscomplexobj(x: Any) -> bool:
    """Whether the type of `x` is complex, whatever its values."""
    return x.dtype.kind == "c" if isinstance(x, _core.array_base) else numpy.iscomplexobj(_likeness(x))


def isrealobj(x: Any) -> bool:
    """Whether the type of `x` is anything but complex."""
    return not iscomplexobj(x)


def result_type(*arrays_and_dtypes: Any) -> numpy.dtype:
    """The dtype that the arguments promote to."""
    return numpy.result_type(*map(_dtype_of, arrays_and_dtypes))


def can_cast(from_: Any, to: Any, casting: Any = "safe") -> bool:
    """Whether the rule `casting` allows the conversion."""
    return numpy.can_cast(_dtype_of(from_), to, casting)


def common_type(*arrays: Any) -> type:
    """The inexact scalar type that can hold all the arrays."""
    return numpy.common_type(*_likeness(arrays))


def min_scalar_type(a: Any, /) -> numpy.dtype:
    """The smallest dtype that holds a single number; for an array with axes, its dtype."""
    is_number = isinstance(a, _core.array_base) and a.ndim == 0
    return numpy.min_scalar_type(_core.host_scalar(a) if is_number else _likeness(a))


def mintypecode(typechars: Any, typeset: Any = "GDFgdf", default: str = "d") -> str:
    """The character of the smallest type in `typeset` that all the given types cast to."""
    return numpy.mintypecode(_likeness(typechars), typeset, default)
