"""A C function that runs once at every point of a grid."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy

from braze import _core
from braze.custom._function import DTYPES, GENERIC, Function, common_type, dtype_or_number
from braze.custom._program import CONTRACTS

_GRID = """
constexpr int AXES = {axes};
struct Arguments {{ {fields} }};
inline void measure(const Arguments &a, long *extents) {{ {extents} }}
inline void visit(const Arguments &a, const long *index) {{ {name}({arguments}); }}
#include "custom/foreach.h"
"""


@functools.cache
def _function(source: str) -> Function:
    function = Function(source, only_reads=False)
    if function.result.ctype != "void":
        raise function.refusal("foreach takes a function that returns void")
    return function


@functools.cache
def _kernel(function: Function, bound: int, generic: numpy.dtype | None) -> _core.Kernel:
    declared, generic = function.parameters, generic or common_type([])
    if bound >= len(declared):
        raise TypeError(
            f"{function.name}: takes {len(declared)} arguments, so binding {bound} leaves none for an index"
        )
    for index in declared[bound:]:
        if index.pointer or index.ctype == GENERIC or DTYPES[index.ctype].kind not in "iu":
            raise TypeError(f"{function.name}: parameter {index.name!r} is no integer, so it needs a bound argument")
    code, name = function.instance(generic)
    axes = range(len(declared) - bound)
    code += _GRID.format(
        axes=len(axes),
        fields=" ".join(f"{p.spelling(generic)} a{i};" for i, p in enumerate(declared)),
        extents=" ".join(f"extents[{d}] = a.a{bound + d};" for d in axes),
        name=name,
        arguments=", ".join([*(f"a.a{i}" for i in range(bound)), *(f"index[{d}]" for d in axes)]),
    )
    program = function.program(code, CONTRACTS)
    return program.kernel("braze_kernel", [p.parameter(generic) for p in declared], function.name)


def _generic_type(function: Function, args: tuple[Any, ...]) -> numpy.dtype:
    """An array that is written cannot be converted, so it alone decides."""
    pairs = [pair for pair in zip(function.parameters, args, strict=False) if pair[0].ctype == GENERIC]
    written = [value for p, value in pairs if p.pointer and not p.const and value is not None]
    return common_type(dtype_or_number(value) for value in written[:1] or [v for _, v in pairs if v is not None])


class Bound:
    """A function with its arguments. Call it with one extent for each of its remaining parameters."""

    __slots__ = "args", "function", "kernel"

    def __init__(self, function: Function, args: tuple[Any, ...]) -> None:
        self.function, self.args = function, args
        self.kernel = _kernel(function, len(args), _generic_type(function, args) if function.is_generic else None)

    @property
    def written(self) -> list[_core.ndarray]:
        """The arrays that the function may change."""
        pairs = zip(self.function.parameters, self.args, strict=False)
        return [value for p, value in pairs if p.pointer and not p.const and isinstance(value, _core.ndarray)]

    def __call__(self, *extents: int) -> None:
        function, extents = self.function, (*map(operator.index, extents),)
        if len(self.args) + len(extents) != len(function.parameters):
            names = [index.name for index in function.parameters[len(self.args) :]]
            raise TypeError(f"{function.name}: takes one extent for each of {names}, but {len(extents)} were given")
        if min(extents) < 0:
            raise ValueError(f"{function.name}: an extent cannot be negative, as in {extents}")
        self.kernel(*self.args, *extents, count=math.prod(extents))


def foreach(source: str, /, *args: Any) -> Callable[..., None]:
    """Bind `args` to the last C function in `source`. The result runs it over extents, once for each index.

    The function gets the bound arguments and then one integer for each extent, in any order and in parallel. Arrays
    pass as pointers to their elements in C order. The source is trusted code: nothing checks its indices.

    >>> t = braze.empty((2, 2), "float32")
    >>> fill = "void fill(float *t, int width, int r, int c) { t[r * width + c] = r - c; }"
    >>> braze.custom.foreach(fill, t, 2)(2, 2)
    >>> t.tolist()
    [[0.0, -1.0], [1.0, 0.0]]
    """
    return Bound(_function(source), args)
