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


def _combine(operator: Any, x_gpu: Any, y_gpu: Any) -> Any:
    x, y = on_device(x_gpu), on_device(y_gpu)
    if x.ndim == 2 == y.ndim and x.strides != y.strides:
        shared_order("binaryop_2d", x, y)
    try:
        return as_array(operator(x, y))
    except ValueError as error:
        if "broadcast" in str(error):
            raise TypeError(f"unsupported combination of shapes: {x.shape} and {y.shape}") from None
        raise


def binaryop_2d(c_op: str, py_op: Any, commutative: bool, x_gpu: Any, y_gpu: Any) -> Any:
    """``x c_op y`` with broadcasting, for one of C's operators ``+ - * / %``."""
    one_of("c_op", c_op, *_OPERATORS)
    return _combine(_OPERATORS[c_op], x_gpu, y_gpu)


def add(x_gpu: Any, y_gpu: Any) -> Any:
    """``x + y``."""
    return _combine(_OPERATORS["+"], x_gpu, y_gpu)


def subtract(x_gpu: Any, y_gpu: Any) -> Any:
    """``x - y``."""
    return _combine(_OPERATORS["-"], x_gpu, y_gpu)


def multiply(x_gpu: Any, y_gpu: Any) -> Any:
    """``x * y``."""
    return _combine(_OPERATORS["*"], x_gpu, y_gpu)


def divide(x_gpu: Any, y_gpu: Any) -> Any:
    """``x / y``. Integers keep their dtype, and round towards zero."""
    return _combine(_divide_as_in_c, x_gpu, y_gpu)


def _along(operator: Any, x_gpu: Any, a_gpu: Any, axis: int | None, out: Any, stream: Any) -> Any:
    if stream is not None:
        with on_stream(stream):
            return _along(operator, x_gpu, a_gpu, axis, out, None)
    x, a = on_device(x_gpu), on_device(a_gpu)
    if x.ndim != 2:
        raise ValueError(f"x must be a matrix, not shape {x.shape}")
    if axis is None:
        axis = 1 if a.ndim != 2 or a.shape == (1, x.shape[1]) or len(a) != len(x) else 0
    if a.ndim != 1 and a.size == max(a.shape, default=1):
        a = a.ravel()
    if not -2 <= axis < 2 or a.shape != (x.shape[axis],):
        raise ValueError(f"shape {a_gpu.shape} is no vector along axis {axis} of shape {x.shape}")
    result = operator(x, a if axis % 2 else a[:, None])
    return result if out is None else stored(result, out)


def binaryop_matvec(
    binary_op: str, x_gpu: Any, a_gpu: Any, axis: int | None = None, out: Any = None, stream: Any = None
) -> Any:
    """``x binary_op a`` for a vector `a` that runs along `axis` of the matrix `x`."""
    one_of("binary_op", binary_op, *_OPERATORS)
    return _along(_OPERATORS[binary_op], x_gpu, a_gpu, axis, out, stream)


def add_matvec(x_gpu: Any, a_gpu: Any, axis: int | None = None, out: Any = None, stream: Any = None) -> Any:
    """Adds a vector that runs along `axis` to a matrix."""
    return _along(_OPERATORS["+"], x_gpu, a_gpu, axis, out, stream)


def mult_matvec(x_gpu: Any, a_gpu: Any, axis: int | None = None, out: Any = None, stream: Any = None) -> Any:
    """Multiplies a matrix by a vector that runs along `axis`."""
    return _along(_OPERATORS["*"], x_gpu, a_gpu, axis, out, stream)


def div_matvec(x_gpu: Any, a_gpu: Any, axis: int | None = None, out: Any = None, stream: Any = None) -> Any:
    """Divides a matrix by a vector that runs along `axis`. Integers keep their dtype, and round towards zero."""
    return _along(_divide_as_in_c, x_gpu, a_gpu, axis, out, stream)
