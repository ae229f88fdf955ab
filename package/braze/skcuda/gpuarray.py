"""What scikit-cuda's users need of pycuda.gpuarray, and of the rest of PyCUDA.

A GPUArray is a braze array: importing this module gives that type `gpudata`, `ptr` and `set`. Memory always comes from
braze's pool, so `allocator` is ignored.
"""

from typing import Any

import numpy

from braze import _core, arange
from braze._array.extend import extends
from braze._core import empty_like, ones_like, zeros_like
from braze._core import ndarray as GPUArray
from braze.skcuda.driver import DeviceAllocation, address_of
from braze.skcuda.driver import Stream as Stream
from braze.skcuda.driver import mem_alloc as mem_alloc
from braze.skcuda.tools import clear_context_caches as clear_context_caches
from braze.skcuda.tools import make_default_context as make_default_context

__all__ = ["GPUArray", "arange", "empty", "empty_like", "ones_like", "to_gpu", "zeros", "zeros_like"]


@extends(_core.array_base)
class _Addresses:
    gpudata = property(DeviceAllocation, doc="The first element's address, as an int that keeps the array alive.")
    ptr = property(address_of, doc="The first element's address.")


@extends(GPUArray)
class _Upload:
    def set(self: Any, ary: numpy.ndarray) -> None:
        """Upload a NumPy array of the same size and dtype."""
        if ary.size != self.size or ary.dtype != self.dtype:
            raise ValueError(f"set: {ary.dtype}{ary.shape} does not fit an array of {self.dtype}{self.shape}")
        self[...] = ary.reshape(self.shape)


def to_gpu(ary: Any, allocator: Any = None) -> GPUArray:
    """A copy on the default device, in the same memory order."""
    return _core.array(ary)


def empty(shape: Any, dtype: Any, allocator: Any = None, order: str = "C") -> GPUArray:
    """An uninitialised array."""
    return _core.empty(shape, dtype, order)


def zeros(shape: Any, dtype: Any = float, allocator: Any = None, order: str = "C") -> GPUArray:
    """An array of zeros."""
    return _core.zeros(shape, dtype, order)
