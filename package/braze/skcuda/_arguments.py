"""scikit-cuda's checks of arrays and flags, and its kinds of result."""

import contextlib
from typing import Any

import numpy

from braze._core import array_base, as_array, asarray, ndarray
from braze._streams import Stream
from braze.skcuda import gpuarray as gpuarray  # results need PyCUDA's members

INEXACT = frozenset(map(numpy.dtype, "fdFD"))
_CURRENT_STREAM = contextlib.nullcontext()


def on_device(a: Any) -> ndarray:
    """`a` as a braze array that shares its memory, since a call may write to it."""
    if type(a) is ndarray:
        return a
    if not isinstance(a, array_base) and not hasattr(a, "__cuda_array_interface__"):
        raise TypeError(f"expected a device array, not {type(a).__name__}: upload it with gpuarray.to_gpu")
    return as_array(a)


def inexact(name: str, a: Any, ndim: int | None = None, like: ndarray | None = None) -> ndarray:
    """A device array of one of the four BLAS dtypes; if they are given, with `ndim` axes and the dtype of `like`."""
    a = on_device(a)
    if a.dtype not in INEXACT:
        raise ValueError(f"{name}: the dtype must be float32, float64, complex64 or complex128, not {a.dtype}")
    if like is not None and a.dtype != like.dtype:
        raise ValueError(f"{name}: the operands must have one dtype, not {like.dtype} and {a.dtype}")
    if ndim is not None and a.ndim != ndim:
        raise ValueError(f"{name}: expected a {ndim}-D array, not shape {a.shape}")
    return a


def square(name: str, a: Any) -> ndarray:
    """A square matrix of a BLAS dtype."""
    a = inexact(name, a, 2)
    if a.shape[0] != a.shape[1]:
        raise ValueError(f"{name}: the matrix must be square, not {a.shape}")
    return a


def letter(name: str, value: Any, allowed: str) -> str:
    """A flag in upper case."""
    if not isinstance(value, str) or len(value) != 1 or value.upper() not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(allowed)}, not {value!r}")
    return value.upper()


def one_of(name: str, value: Any, *allowed: str) -> None:
    """`value` must be among `allowed`."""
    if value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")


def is_column_major(a: ndarray) -> bool:
    """True for a matrix in F order, or a slice of one. A single row or column is in both orders, so gives False."""
    return a.ndim == 2 and min(a.shape) > 1 and abs(a.strides[0]) < abs(a.strides[1])


def in_order_of(a: ndarray, result: ndarray) -> ndarray:
    """`result` in the memory order of `a`."""
    return asarray(result, order="F" if is_column_major(a) else "C")


def shared_order(name: str, *arrays: ndarray) -> bool:
    """Whether the matrices among `arrays` are in F order. They must agree."""
    orders = {is_column_major(a) for a in arrays if a.ndim == 2 and min(a.shape) > 1}
    if len(orders) > 1:
        raise ValueError(f"{name}: the matrices must all be in C order, or all in F order")
    return True in orders


def on_stream(stream: Any) -> Any:
    """A context in which work goes to `stream`: braze's, another with a `handle`, or None for the current one."""
    if stream is None:
        return _CURRENT_STREAM
    return stream if isinstance(stream, Stream) else Stream(handle=stream.handle or 0)


def stored(result: Any, target: Any, overwrite: bool = True) -> Any:
    """With `overwrite`, `target` once it holds `result`; else `result`."""
    if not overwrite:
        return result
    place = on_device(target)
    if place.shape != result.shape or not numpy.can_cast(result.dtype, place.dtype, "same_kind"):
        raise ValueError(f"a result of {result.dtype}{result.shape} cannot be stored in {place.dtype}{place.shape}")
    place[...] = result
    return target
