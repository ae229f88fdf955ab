"""NumPy's text for arrays. Of an array that is shown with gaps, only the elements shown are downloaded."""

import re
from typing import Any

import numpy

from braze import _core
from braze._array.extend import extends

__all__ = ["array2string", "array_repr", "array_str"]


def _corners(a: Any, threshold: Any = None, edgeitems: Any = None) -> numpy.ndarray | None:
    """A small array with the same summary as `a`; None if `a` is shown in full."""
    options = numpy.get_printoptions()
    threshold = options["threshold"] if threshold is None else threshold
    edgeitems = options["edgeitems"] if edgeitems is None else edgeitems
    if not isinstance(a, _core.ndarray) or a.size <= max(threshold, 1) or edgeitems < 1:
        return None
    edge = edgeitems + 1  # so that there is still something to leave out
    steps: list[tuple[int, int]] = []
    for length, stride in zip(a.shape, a.strides, strict=True):
        if length > 2 * edge:
            steps += (2, (length - edge) * stride), (edge, stride)
        elif length > 1:
            steps.append((length, stride))
    shape, strides = zip(*steps, strict=True)
    corners = _core.strided_view(a, shape, strides)
    return corners.get().reshape([min(length, 2 * edge) for length in a.shape])


def array2string(a: Any, *args: Any, threshold: int | None = None, edgeitems: int | None = None, **options: Any) -> str:
    """The elements as text. The options are those of numpy.array2string."""
    corners = _corners(a, threshold, edgeitems)
    shown, threshold = (numpy.asanyarray(a), threshold) if corners is None else (corners, 0)
    return numpy.array2string(shown, *args, threshold=threshold, edgeitems=edgeitems, **options)


def array_str(a: Any, max_line_width: Any = None, precision: Any = None, suppress_small: Any = None) -> str:
    """What `str` gives for an array."""
    if isinstance(a, _core.ndarray) and a.ndim > 0:
        return array2string(a, max_line_width, precision, suppress_small)
    return numpy.array_str(numpy.asanyarray(a), max_line_width, precision, suppress_small)


def array_repr(arr: Any, max_line_width: Any = None, precision: Any = None, suppress_small: Any = None) -> str:
    """What `repr` gives for an array."""
    options = numpy.get_printoptions()
    corners = None if options.get("override_repr") else _corners(arr)
    shown = numpy.asanyarray(arr) if corners is None else corners
    if isinstance(arr, _core.ndarray) and type(arr) is not _core.ndarray:
        shown = shown.view(type(type(arr).__name__, (numpy.ndarray,), {}))
    if corners is None:
        return numpy.array_repr(shown, max_line_width, precision, suppress_small)
    with numpy.printoptions(threshold=0, formatter=options["formatter"]):
        text = numpy.array_repr(shown, max_line_width, precision, suppress_small)
    # Where NumPy names the shape, it has named that of the corners.
    parts = re.fullmatch(r"(.*\],)\s+shape=\(.*?\)(.*)", text, re.DOTALL)
    if parts is None:
        return text
    body, facts = parts[1], f"shape={arr.shape}{parts[2]}"
    width = options["linewidth"] if max_line_width is None else max_line_width
    fits = len(body.rpartition("\n")[2]) + len(facts) < width
    return body + (" " if fits else "\n" + " " * (text.index("(") + 1)) + facts


@extends(_core.ndarray)
class _Array:
    def __repr__(self) -> str:
        return array_repr(self)

    def __str__(self) -> str:
        return array_str(self)

    def __format__(self: Any, spec: str) -> str:
        return format(_core.host_scalar(self), spec) if self.ndim == 0 else object.__format__(self, spec)


@extends(_core.scalar)
class _Scalar:
    def __repr__(self) -> str:
        return repr(_core.host_scalar(self))

    def __str__(self) -> str:
        return str(_core.host_scalar(self))

    def __format__(self, spec: str) -> str:
        return format(_core.host_scalar(self), spec)
