"""Gives arrays and device scalars the methods that no loop would call."""

from typing import Any

import numpy

from braze import _core
from braze._core import array_base, ndarray, scalar


def _to_numpy(self: array_base, dtype: Any = None, copy: bool | None = None) -> numpy.ndarray:
    if copy is False:
        raise ValueError("converting a braze array to NumPy always copies")
    return numpy.asarray(self.get(), dtype)


for (
    _name
) in "sum prod max min any all mean var std argmax argmin cumsum cumprod ravel swapaxes squeeze nonzero".split():
    setattr(array_base, _name, getattr(_core, _name))

array_base.__array__ = _to_numpy
array_base.__array_priority__ = 100.0
array_base.__complex__ = lambda self: complex(_core.host_scalar(self))
array_base.item = lambda self, *index: self.get().item(*index)
array_base.tolist = lambda self: self.get().tolist()
ndarray.__repr__ = lambda self: repr(self.get())
ndarray.__str__ = lambda self: str(self.get())
scalar.__repr__ = lambda self: repr(_core.host_scalar(self))
scalar.__str__ = lambda self: str(_core.host_scalar(self))
scalar.__format__ = lambda self, spec: format(_core.host_scalar(self), spec)
