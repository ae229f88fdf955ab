"""The keyword options of matmul, vecdot, matvec and vecmat, as views and casts around a call that has none."""

import operator
from typing import Any

import numpy
from numpy.exceptions import AxisError
from numpy.lib.array_utils import normalize_axis_tuple

from braze import _core
from braze._core import ndarray
from braze._routines.arrays.arguments import as_arrays

_CORE_NDIMS = {"vecdot": (1, 1), "matvec": (2, 1), "vecmat": (1, 2)}


def _core_axes(name: str, counts: list[int], options: dict[str, Any]) -> list[tuple[int, ...]]:
    """Where the core axes of both operands and the result are."""
    if name != "vecdot" and ("axis" in options or "keepdims" in options):
        raise TypeError("only vecdot takes axis and keepdims")
    if "axis" in options:
        if "axes" in options:
            raise TypeError("cannot specify both 'axis' and 'axes'")
        return [(operator.index(options["axis"]),) * count for count in counts]
    last = [tuple(range(-count, 0)) for count in counts]
    axes = options.get("axes", last)
    if not isinstance(axes, list):
        raise TypeError(f"axes should be a list, not {axes!r}")
    if len(axes) == 2 and name == "vecdot":
        axes = [*axes, last[2]]
    if len(axes) != 3:
        raise ValueError(f"axes needs an entry for both operands and the result, not {axes!r}")
    entries = [entry if isinstance(entry, tuple) else (operator.index(entry),) for entry in axes]
    for entry, count in zip(entries, counts, strict=True):
        if len(entry) != count:
            raise AxisError(f"axes has {entry} for an array with {count} core dimensions")
    return entries


def _core_last(ndim: int, axes: tuple[int, ...]) -> list[int]:
    core = normalize_axis_tuple(axes, ndim)
    return [*(axis for axis in range(ndim) if axis not in core), *core]


def _loop_dtype(a: ndarray, b: ndarray, out: Any, options: dict[str, Any]) -> numpy.dtype:
    typing = {key: options[key] for key in ("casting", "signature") if key in options}
    if options.get("dtype") is not None:
        if "signature" in typing:
            raise TypeError("cannot specify both 'signature' and 'dtype'")
        typing["signature"] = (None, None, options["dtype"])
    # All four functions have the same loops.
    return numpy.matmul.resolve_dtypes((a.dtype, b.dtype, getattr(out, "dtype", None)), **typing)[2]


def in_order(result: ndarray, order: Any, operands: list[ndarray]) -> ndarray:
    """`result` in the memory order that the option `order` asks for."""
    if order in ("A", "a"):
        order = "F" if all(x.flags.f_contiguous for x in operands) else "C"
    return _core.asarray(result, order=order)


def apply(name: str, x1: Any, x2: Any, options: dict[str, Any]) -> Any:
    """The function `name` of two operands, with the keywords that its caller gave."""
    operands = as_arrays((x1, x2))
    out = options.get("out")
    if isinstance(out, tuple) and len(out) == 1:
        (out,) = out
    if isinstance(out, numpy.ndarray):
        raise _core.Unsupported("`out` is a NumPy array")
    if not (out is None or out is ... or isinstance(out, ndarray)):
        raise TypeError(f"`out` must be an array, not {type(out).__name__}")
    keepdims = options.get("keepdims", False)
    if not isinstance(keepdims, bool) or not isinstance(options.get("subok", True), bool):
        raise TypeError("'keepdims' and 'subok' must be booleans")
    counts = list(_CORE_NDIMS.get(name) or (1 if x.ndim == 1 else 2 for x in operands))
    if any(x.ndim < count for x, count in zip(operands, counts, strict=True)):
        raise ValueError(f"shapes {operands[0].shape} and {operands[1].shape} do not have enough dimensions")
    *operand_axes, result_axes = _core_axes(name, [*counts, sum(counts) - 2 + keepdims], options)

    dtype = _loop_dtype(operands[0], operands[1], out, options)
    factors = [
        x.transpose(_core_last(x.ndim, axes)).astype(dtype, copy=False)
        for x, axes in zip(operands, operand_axes, strict=True)
    ]
    result = getattr(_core, name)(*factors, ...)
    if keepdims:
        result = result[..., None]
    if isinstance(out, ndarray):
        target = out.transpose(_core_last(out.ndim, result_axes))
        core = len(result_axes)
        if result.ndim > out.ndim or target.shape[out.ndim - core :] != result.shape[result.ndim - core :]:
            raise ValueError(f"`out` has shape {out.shape}, which does not fit a result of shape {result.shape}")
        target[...] = result
        return out
    places = _core_last(result.ndim, result_axes)
    result = in_order(result.transpose([places.index(d) for d in range(result.ndim)]), options.get("order"), operands)
    return result if result.ndim or out is ... else result[()]
