"""skcuda.linalg's products, and its ways of making and rearranging matrices."""

import functools
from typing import Any

import numpy

import braze
from braze import _core
from braze._core import as_array, host_scalar, ndarray
from braze.skcuda._arguments import INEXACT, in_order_of, inexact, letter, shared_order, square, stored

__all__ = [
    "add_diag",
    "add_dot",
    "conj",
    "diag",
    "dot",
    "dot_diag",
    "eye",
    "hermitian",
    "mdot",
    "multiply",
    "norm",
    "scale",
    "trace",
    "transpose",
    "tril",
    "triu",
    "vander",
]


def _operand(a: ndarray, trans: str) -> ndarray:
    if trans == "N":
        return a
    trans = letter("a transpose flag", trans, "NTC")
    return a if trans == "N" else a.T if trans == "T" else a.conj().T


def _product(name: str, x: ndarray, y: ndarray, transa: str, transb: str, *others: ndarray) -> Any:
    if not (0 < x.ndim < 3 and 0 < y.ndim < 3):
        raise ValueError(f"{name}: expected vectors or matrices, not shapes {x.shape} and {y.shape}")
    column_major = shared_order(name, x, y, *others)
    x, y = _operand(x, transa), _operand(y, transb)
    if x.shape[-1] != y.shape[0]:
        raise ValueError(f"{name}: shapes {x.shape} and {y.shape} are not aligned")
    return (y.T @ x.T).T if column_major else x @ y


def dot(x_gpu: Any, y_gpu: Any, transa: str = "N", transb: str = "N", handle: Any = None, out: Any = None) -> Any:
    """``op(x) @ op(y)`` in the operands' order, for the flags N, T and C. Two vectors give a NumPy scalar."""
    x = inexact("dot", x_gpu)
    y = inexact("dot", y_gpu, like=x)
    if x.ndim == y.ndim == 1:
        return host_scalar(_core.dot(x, y))
    if out is None:
        return _product("dot", x, y, transa, transb)
    return stored(_product("dot", x, y, transa, transb, inexact("dot", out, like=x)), out)


def add_dot(
    a_gpu: Any,
    b_gpu: Any,
    c_gpu: Any,
    transa: str = "N",
    transb: str = "N",
    alpha: Any = 1.0,
    beta: Any = 1.0,
    handle: Any = None,
) -> Any:
    """Stores ``alpha * op(a) @ op(b) + beta * c`` in `c`, and returns it. With ``beta=0``, `c` is not read."""
    c = inexact("add_dot", c_gpu, 2)
    product = _product("add_dot", inexact("add_dot", a_gpu, 2, c), inexact("add_dot", b_gpu, 2, c), transa, transb, c)
    if product.shape != c.shape:
        raise ValueError(f"add_dot: the product has shape {product.shape}, but c has shape {c.shape}")
    total = product if alpha == 1 else product * _weak(alpha)
    return stored(total if beta == 0 else total + (c if beta == 1 else c * _weak(beta)), c_gpu)


def _weak(number: Any) -> Any:
    """A NumPy scalar as a Python number, which takes on an array's precision."""
    return number.item() if isinstance(number, numpy.generic) else number


def mdot(*args: Any, handle: Any = None) -> Any:
    """The product of the matrices, from left to right."""
    return functools.reduce(dot, args)


def _diagonal(name: str, d_gpu: Any, a: ndarray, axis: int) -> ndarray:
    d, length = inexact(name, d_gpu, like=a), a.shape[axis]
    if d.shape == (length,):
        return d
    if d.shape not in ((1, length), (length, 1)):
        raise ValueError(f"{name}: d must be a vector of length {length}, not shape {d.shape}")
    return d.reshape(length)


def dot_diag(d_gpu: Any, a_gpu: Any, trans: str = "N", overwrite: bool = False, handle: Any = None) -> Any:
    """``diag(d) @ a``, or with ``trans='T'``, ``a @ diag(d)``."""
    a, axis = inexact("dot_diag", a_gpu, 2), trans != "N" and letter("trans", trans, "NT") == "T"
    d = _diagonal("dot_diag", d_gpu, a, axis)
    return stored(a * (d if axis else d[:, None]), a_gpu, overwrite)


def add_diag(d_gpu: Any, a_gpu: Any, overwrite: bool = False, handle: Any = None) -> Any:
    """``a + diag(d)``."""
    a = square("add_diag", a_gpu)
    d = _diagonal("add_diag", d_gpu, a, 0)
    result = a if overwrite else a.copy("K")
    diagonal = _core.strided_view(result, len(a), sum(result.strides))
    diagonal += d
    return a_gpu if overwrite else result


def multiply(x_gpu: Any, y_gpu: Any, overwrite: bool = False) -> Any:
    """``x * y`` for equal shapes. With `overwrite` it goes into `y`."""
    x, y = inexact("multiply", x_gpu), inexact("multiply", y_gpu)
    if x.shape != y.shape:
        raise ValueError(f"multiply: shapes {x.shape} and {y.shape} differ")
    return stored(as_array(x * y), y_gpu, overwrite)


def scale(alpha: Any, x_gpu: Any, alpha_real: bool = False, handle: Any = None) -> None:
    """``x *= alpha``."""
    x = inexact("scale", x_gpu)
    x *= _weak(alpha)


def conj(x_gpu: Any, overwrite: bool = False) -> Any:
    """The complex conjugate. A real array is returned as it is."""
    x = inexact("conj", x_gpu)
    return stored(as_array(x.conj()), x_gpu, overwrite) if x.dtype.kind == "c" else x_gpu


def norm(x_gpu: Any, handle: Any = None) -> Any:
    """The 2-norm of all elements, as a NumPy scalar."""
    return host_scalar(braze.linalg.norm(inexact("norm", x_gpu)))


def trace(x_gpu: Any, handle: Any = None) -> Any:
    """The sum of the diagonal, as a NumPy scalar."""
    return host_scalar(inexact("trace", x_gpu, 2).trace())


def transpose(a_gpu: Any, handle: Any = None) -> ndarray:
    """A copy of the transpose, in C order."""
    return inexact("transpose", a_gpu, 2).T.copy()


def hermitian(a_gpu: Any, handle: Any = None) -> ndarray:
    """A copy of the conjugate transpose, in C order."""
    return inexact("hermitian", a_gpu, 2).T.copy().conj()


def diag(v_gpu: Any) -> ndarray:
    """The diagonal matrix of a vector, or a copy of the diagonal of a matrix."""
    v = inexact("diag", v_gpu)
    if v.size == 0 or v.ndim not in (1, 2):
        raise ValueError(f"diag: expected a vector or a matrix with elements, not shape {v.shape}")
    return braze.diag(v) if v.ndim == 1 else v.diagonal().copy()


def eye(N: int, dtype: Any = numpy.float32) -> ndarray:
    """The identity matrix."""
    if N <= 0 or numpy.dtype(dtype) not in INEXACT:
        raise ValueError(f"eye: needs a positive size and a real or complex dtype, not {N} and {numpy.dtype(dtype)}")
    return _core.eye(N, dtype=dtype)


def tril(a_gpu: Any, overwrite: bool = False, handle: Any = None) -> Any:
    """The lower triangle."""
    a = inexact("tril", a_gpu, 2)
    return stored(in_order_of(a, braze.tril(a)), a_gpu, overwrite)


def triu(a_gpu: Any, k: int = 0, overwrite: bool = False, handle: Any = None) -> Any:
    """The upper triangle, from diagonal `k` on."""
    a = inexact("triu", a_gpu, 2)
    return stored(in_order_of(a, braze.triu(a, k)), a_gpu, overwrite)


def vander(a_gpu: Any, n: int | None = None, handle: Any = None) -> ndarray:
    """The powers 0 to ``n - 1`` of a vector as columns, in F order."""
    a = inexact("vander", a_gpu, 1)
    is_first = _core.counting((len(a) if n is None else n, 1), (1, 0), device=a.device) == 0
    return _core.where(is_first, 1, a).cumprod(0).T
