"""einsum. Everything that follows from the subscripts and shapes is worked out once."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy

from braze import _core
from braze._core import ndarray
from braze._fallback import routine
from braze._routines.arrays.arguments import as_arrays, check_cast, device_dtype, writable
from braze._routines.products.contraction import Path, Step, cheap_path, shaped_like, steps_along
from braze._routines.products.options import in_order
from braze._routines.products.subscripts import Labels, lengths_of, parse, split_arguments

# For each axis of a view, the axes of the array that it runs along together.
_Axes = list[list[int]]


class _Plan(NamedTuple):
    views: list[_Axes | None]  # each operand's diagonals, without axes of length one
    steps: list[Step]
    order: tuple[int, ...]  # from the last step's axes to the result's
    shape: tuple[int, ...]
    as_view: _Axes | None  # the whole job, if it sums nothing


def _axes_of(wanted: Labels, labels: Labels) -> _Axes:
    return [[axis for axis, own in enumerate(labels) if own == label] for label in wanted]


def _view(a: ndarray, axes: _Axes) -> ndarray:
    shape, strides = a.shape, a.strides
    steps = [strides[group[0]] if len(group) == 1 else sum(strides[axis] for axis in group) for group in axes]
    return _core.strided_view(a, [shape[group[0]] for group in axes], steps)


@functools.lru_cache(maxsize=1024)
def _plan(subscripts: str, shapes: tuple[tuple[int, ...], ...], path: Path | None) -> _Plan:
    inputs, output = parse(subscripts, [len(shape) for shape in shapes])
    lengths = lengths_of(inputs, shapes)
    plain = [
        tuple(dict.fromkeys(label for label, length in zip(labels, shape, strict=True) if length != 1))
        for labels, shape in zip(inputs, shapes, strict=True)
    ]
    steps, last = steps_along(path or cheap_path(plain, output, lengths), plain, output, lengths)
    return _Plan(
        [None if own == labels else _axes_of(own, labels) for own, labels in zip(plain, inputs, strict=True)],
        steps,
        tuple(last.index(label) for label in output if label in last),
        tuple(lengths[label] for label in output),
        _axes_of(output, inputs[0]) if len(inputs) == 1 and len(output) == len(lengths) else None,
    )


def _path_asked_for(optimize: Any, subscripts: str, arrays: Sequence[ndarray]) -> Path | None:
    """The caller's own path, or one within the caller's limit on memory; otherwise the choice is ours."""
    if optimize is None or isinstance(optimize, bool) or optimize in ("greedy", "optimal"):
        return None
    return tuple(map(tuple, einsum_path(subscripts, *arrays, optimize=optimize)[0][1:]))


def _common_dtype(arrays: Sequence[ndarray], out: ndarray | None, dtype: Any, casting: Any) -> numpy.dtype:
    dtypes = {x.dtype for x in arrays} if out is None else {x.dtype for x in (*arrays, out)}
    if dtype is None and len(dtypes) == 1 and casting == "safe":
        return dtypes.pop()
    common = numpy.result_type(*dtypes) if dtype is None else device_dtype(dtype)
    for own in dtypes:
        check_cast("einsum", own, common, casting)
    if out is not None:
        check_cast("einsum", common, out.dtype, casting)
    return common


def _contract(plan: _Plan, arrays: Sequence[ndarray], dtype: numpy.dtype) -> Any:
    values = [x if axes is None else _view(x, axes) for x, axes in zip(arrays, plan.views, strict=True)]
    values = [x if x.dtype == dtype else x.astype(dtype) for x in values]
    # As in NumPy, float16 is rounded only at the end, which a lone matmul does by itself.
    if dtype.char == "e" and not (len(plan.steps) == 1 and plan.steps[0].is_matmul):
        values = [x.astype(numpy.float32) for x in values]
    for positions, run, _ in plan.steps:
        values.append(run(*[values.pop(position) for position in positions][::-1]))
    result = values.pop().transpose(plan.order)
    if result.shape != plan.shape:
        result = result.reshape(plan.shape)
    # Summing along axes of length one does nothing, but must still give a new array.
    aliases = len(arrays) == 1 and _core.memory_of(result)[0] == _core.memory_of(arrays[0])[0]
    return result.astype(dtype) if aliases or result.dtype != dtype else result


@routine
def einsum(
    *operands: Any, out: Any = None, optimize: Any = False, dtype: Any = None, order: Any = "K", casting: Any = "safe"
) -> Any:
    """Sums of products in Einstein's notation, such as ``einsum("ij,jk->ik", a, b)``.

    Operands are contracted in pairs, in a cheap order, whether or not `optimize` asks for that.
    """
    subscripts, given = split_arguments(operands)
    arrays = as_arrays(given)
    path = None if optimize is False else _path_asked_for(optimize, subscripts, arrays)
    plan = _plan(subscripts, tuple([x.shape for x in arrays]), path)
    if order != "K" or casting != "safe":
        numpy.einsum("", 0, order=order, casting=casting)  # raises if either is no option
    if out is None and plan.as_view is not None and (dtype is None or arrays[0].dtype == dtype):
        return _view(arrays[0], plan.as_view) if plan.shape else arrays[0][()]
    if out is not None:
        writable("einsum", out)
        if out.ndim != len(plan.shape) or numpy.broadcast_shapes(out.shape, plan.shape) != out.shape:
            raise ValueError(f"einsum: `out` has shape {out.shape}, but the result has shape {plan.shape}")
    # When NumPy optimizes, `out` has no say in the dtype, and takes the result by assignment.
    typed_out = None if optimize and len(arrays) > 1 else out
    result = _contract(plan, arrays, _common_dtype(arrays, typed_out, dtype, casting))
    if out is not None:
        out[...] = result
        return out
    if order != "K":
        result = in_order(result, order, arrays)
    return result if plan.shape else result[()]


def einsum_path(*operands: Any, optimize: Any = "greedy", einsum_call: bool = False) -> Any:
    """An order of contraction for `einsum`, and a report of its cost. Only the operands' shapes are looked at."""
    arguments = [shaped_like(x.shape) if isinstance(x, _core.array_base) else x for x in operands]
    if not einsum_call:
        return numpy.einsum_path(*arguments, optimize=optimize)
    contractions = numpy.einsum_path(*arguments, optimize=optimize, einsum_call=True)[1]  # type: ignore[arg-type]
    return as_arrays(split_arguments(operands)[1]), contractions
