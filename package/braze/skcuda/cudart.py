"""skcuda.cudart: braze.cudart, with ctypes pointers."""

import ctypes
from typing import Any, ClassVar

import numpy

from braze import cudart as _cudart
from braze.cudart import *


class float2(ctypes.Structure):
    _fields_: ClassVar = [("x", ctypes.c_float), ("y", ctypes.c_float)]


class double2(ctypes.Structure):
    _fields_: ClassVar = [("x", ctypes.c_double), ("y", ctypes.c_double)]


class cuFloatComplex(float2):
    value = property(lambda self: complex(self.x, self.y), doc="As a Python complex.")


class cuDoubleComplex(double2):
    value = property(lambda self: complex(self.x, self.y), doc="As a Python complex.")


def gpuarray_ptr(g: Any) -> Any:
    """A ctypes pointer, of the elements' type, to a device array's first element."""
    element = {"F": cuFloatComplex, "D": cuDoubleComplex}.get(g.dtype.char) or numpy.ctypeslib.as_ctypes_type(g.dtype)
    return ctypes.cast(g.__cuda_array_interface__["data"][0], ctypes.POINTER(element))


def cudaMalloc(count: int, ctype: Any = None) -> Any:
    """Allocate `count` bytes. The result is a c_void_p, or a pointer to `ctype`."""
    return ctypes.cast(_cudart.cudaMalloc(count), ctypes.c_void_p if ctype is None else ctypes.POINTER(ctype))


def cudaMallocPitch(pitch: Any, rows: int, cols: int, elesize: int) -> tuple[ctypes.c_void_p, int]:
    """Allocate rows of `cols` elements, and return them with the bytes between rows. `pitch` is not read."""
    address, chosen = _cudart.cudaMallocPitch(cols * elesize, rows)
    return ctypes.c_void_p(address), chosen
