"""skcuda.misc's arithmetic between matrices and vectors."""

from typing import Any

from braze._core import as_array, ufuncs
from braze.skcuda._arguments import on_device, on_stream, one_of, shared_order, stored

__all__ = [
    "add",
    "add_matvec",
    "binaryop_2d",
    "binaryop_matvec",
    "div_matvec",
    "divide",
    "mult_matvec",
    "multiply",
    "subtract",
]


def _divide_as_in_c(x: Any, y: Any) -> Any:
    if x.dtype.kind in "iu" and y.dtype.kind in "iu":
        return (x - ufuncs["fmod"](x, y)) // y
    return x / y


_OPERATORS: dict[str, Any] = {
    "+": ufuncs["add"],
    "-": ufuncs["subtract"],
    "*": ufuncs["multiply"],
    "/": _divide_as_in_c,
    "%": ufuncs["fmod"],
}


def binaryop_2d(c_op: str, py_op: Any, commutative: bool, x_gpu: Any, y_gpu: Any) -> Any:
    """``x c_op y`` with broadcasting, for one of C's operators ``+ - * / %``."""
    one_of("c_op", c_op, *_OPERATORS)
    x, y = on_device(x_gpu), on_device(y_gpu)
    if x.strides != y.strides:
        shared_order("binaryop_2d", x, y)
    if x.shape != y.shape and any(1 != m != n != 1 for m, n in zip(x.shape[::-1], y.shape[::-1], strict=False)):
        raise TypeError(f"unsupported combination of shapes: {x.shape} and {y.shape}")
    return as_array(_OPERATORS[c_op](x, y))


def add(x_gpu: Any, y_gpu: Any) -> Any:
    """``x + y``."""
    return binaryop_2d("+", None, True, x_gpu, y_gpu)


def subtract(x_gpu: Any, y_gpu: Any) -> Any:
    """``x - y``."""
    return binaryop_2d("-", None, False, x_gpu, y_gpu)


def multiply(x_gpu: Any, y_gpu: Any) -> Any:
    """``x * y``."""
    return binaryop_2d("*", None, True, x_gpu, y_gpu)


def divide(x_gpu: Any, y_gpu: Any) -> Any:
    """``x / y``. Integers keep their dtype, and round towards zero."""
    return binaryop_2d("/", None, False, x_gpu, y_gpu)


def binaryop_matvec(
    binary_op: str, x_gpu: Any, a_gpu: Any, axis: int | None = None, out: Any = None, stream: Any = None
) -> Any:
    """``x binary_op a`` for a vector `a` that runs along `axis` of the matrix `x`."""
    one_of("binary_op", binary_op, *_OPERATORS)
    x, a = on_device(x_gpu), on_device(a_gpu)
    if x.ndim != 2:
        raise ValueError(f"binaryop_matvec: x must be a matrix, not shape {x.shape}")
    if axis is None:
        axis = 1 if a.ndim != 2 or a.shape == (1, x.shape[1]) or len(a) != len(x) else 0
    if not -2 <= axis < 2 or a.size != x.shape[axis] or a.size != max(a.shape, default=1):
        raise ValueError(f"binaryop_matvec: shape {a.shape} is no vector along axis {axis} of shape {x.shape}")
    vector = a.reshape(a.size) if axis % 2 else a.reshape(a.size, 1)
    with on_stream(stream):
        return stored(_OPERATORS[binary_op](x, vector), out, out is not None)


def add_matvec(x_gpu: Any, a_gpu: Any, axis: int | None = None, out: Any = None, stream: Any = None) -> Any:
    """Adds a vector that runs along `axis` to a matrix."""
    return binaryop_matvec("+", x_gpu, a_gpu, axis, out, stream)


def mult_matvec(x_gpu: Any, a_gpu: Any, axis: int | None = None, out: Any = None, stream: Any = None) -> Any:
    """Multiplies a matrix by a vector that runs along `axis`."""
    return binaryop_matvec("*", x_gpu, a_gpu, axis, out, stream)


def div_matvec(x_gpu: Any, a_gpu: Any, axis: int | None = None, out: Any = None, stream: Any = None) -> Any:
    """Divides a matrix by a vector that runs along `axis`. Integers keep their dtype, and round towards zero."""
    return binaryop_matvec("/", x_gpu, a_gpu, axis, out, stream)
