"""Functions of single elements that are not ufuncs."""

import math
import operator
from typing import Any

import numpy

from braze import _core
from braze._core import array_base, as_array, ndarray, ufuncs, where
from braze._fallback import routine
from braze._routines.arrays.arguments import NOT_GIVEN, as_subject, deliver, scalar_if_0d, writable

_clip, _maximum, _minimum, _rint = (ufuncs[name] for name in ("clip", "maximum", "minimum", "rint"))
_INTEGER_RANGES = {numpy.dtype(code): (numpy.iinfo(code).min, numpy.iinfo(code).max) for code in "bhilBHIL"}


@routine
def clip(
    a: Any,
    a_min: Any = NOT_GIVEN,
    a_max: Any = NOT_GIVEN,
    out: Any = None,
    *,
    min: Any = NOT_GIVEN,
    max: Any = NOT_GIVEN,
    **kwargs: Any,
) -> Any:
    """The elements limited to an interval. A bound of None leaves that side open."""
    if a_max is NOT_GIVEN:  # the array API standard, unlike NumPy, allows the lower bound alone
        if a_min is not NOT_GIVEN and min is not NOT_GIVEN:
            raise TypeError("clip() got multiple values for the lower bound")
        a_min, a_max = (None if own is NOT_GIVEN else own for own in (min if a_min is NOT_GIVEN else a_min, max))
    elif a_min is NOT_GIVEN:
        raise TypeError("clip() missing 1 required positional argument: 'a_min'")
    elif min is not NOT_GIVEN or max is not NOT_GIVEN:
        raise ValueError("clip: `min` and `max` cannot be passed together with `a_min` and `a_max`")
    a = as_subject(a)
    if a.dtype.kind in "iu":
        lowest, highest = _INTEGER_RANGES[a.dtype]
        a_min = None if type(a_min) is int and a_min <= lowest else a_min
        a_max = None if type(a_max) is int and a_max >= highest else a_max
    if out is not None:
        kwargs["out"] = out
    if a_min is None:
        return ufuncs["positive"](a, **kwargs) if a_max is None else _minimum(a, a_max, **kwargs)
    return _maximum(a, a_min, **kwargs) if a_max is None else _clip(a, a_min, a_max, **kwargs)


def _power_of_ten(exponent: int) -> float:
    # Repeated products, as in NumPy: beyond 1e22 they are not the nearest powers.
    return math.prod([10.0] * min(exponent, 309), start=1.0)


def _rounded(a: Any, decimals: int, out: Any = None) -> Any:
    if decimals == 0:
        return _rint(a, out)
    there, back = ("multiply", "divide") if decimals > 0 else ("divide", "multiply")
    scale = _power_of_ten(abs(decimals))
    return ufuncs[back](_rint(ufuncs[there](a, scale, out), out), scale, out)


@routine
def round(a: Any, decimals: int = 0, out: Any = None) -> Any:
    """The elements rounded to `decimals` places, with halves going to the even neighbour."""
    a, decimals = as_subject(a), operator.index(decimals)
    kind = a.dtype.kind
    if not -(2**31) <= decimals < 2**31:
        raise OverflowError(f"round: decimals is out of range: {decimals}")
    if out is not None and writable("round", out).size != a.size:
        raise ValueError(f"round: `out` has shape {out.shape}, but the result has shape {a.shape}")
    if kind == "b" and decimals != 0 and out is None:
        raise TypeError("round: booleans cannot be rounded to decimal places")
    if kind == "c" and decimals != 0:
        result = _core.empty_like(a)
        result.real, result.imag = _rounded(a.real, decimals), _rounded(a.imag, decimals)
        return deliver("round", result, out)
    if kind in "iu" and decimals >= 0:
        return deliver("round", a.copy("K"), out)
    return _rounded(a, decimals).astype(a.dtype) if kind in "iu" and out is None else _rounded(a, decimals, out)


around = round


@routine
def fix(x: Any, out: Any = None) -> Any:
    """The elements rounded towards zero."""
    return ufuncs["trunc"](x, out)


@routine
def real(val: Any) -> Any:
    """The real part: a view of a complex array, and any other array itself."""
    return val.real if isinstance(val, array_base | int | float | complex | numpy.generic) else as_subject(val).real


@routine
def imag(val: Any) -> Any:
    """The imaginary part: a view of a complex array, and zeros for any other."""
    return val.imag if isinstance(val, array_base | int | float | complex | numpy.generic) else as_subject(val).imag


@routine
def angle(z: Any, deg: bool = False) -> Any:
    """The argument of each number, in radians or degrees."""
    z = as_subject(z)
    radians = ufuncs["arctan2"](z.imag if z.dtype.kind == "c" else 0, z.real)
    return radians * (180 / math.pi) if deg else radians


@routine
def isreal(x: Any) -> Any:
    """Whether each imaginary part is zero."""
    return as_subject(x).imag == 0


@routine
def iscomplex(x: Any) -> Any:
    """Whether each imaginary part is other than zero."""
    return as_subject(x).imag != 0


@routine
def real_if_close(a: Any, tol: float = 100) -> ndarray:
    """The real part if every imaginary part is below `tol`, which above 1 counts epsilons; else `a`."""
    a = as_array(a)
    if a.dtype.kind != "c":
        return a
    return a.real if _core.all(abs(a.imag) < (numpy.finfo(a.dtype).eps * tol if tol > 1 else tol)) else a


def _is_infinity(name: str, x: Any, infinity: float, out: Any) -> Any:
    x = as_subject(x)
    if x.dtype.kind == "c":
        raise TypeError(f"{name}: the sign of an infinity is ambiguous for {x.dtype}")
    return ufuncs["equal"](x, infinity, out)


@routine
def isposinf(x: Any, out: Any = None) -> Any:
    """Whether each element is positive infinity."""
    return _is_infinity("isposinf", x, math.inf, out)


@routine
def isneginf(x: Any, out: Any = None) -> Any:
    """Whether each element is negative infinity."""
    return _is_infinity("isneginf", x, -math.inf, out)


def _made_finite(x: Any, nan: Any, posinf: Any, neginf: Any) -> ndarray:
    limits, result = numpy.finfo(x.dtype), x
    for found, value in [
        (ufuncs["isnan"](x), nan),
        (x == math.inf, limits.max if posinf is None else posinf),
        (x == -math.inf, limits.min if neginf is None else neginf),
    ]:
        result = where(found, value, result)
    if result.dtype.kind != "f" or result.shape != x.shape:
        error = TypeError if result.shape == x.shape else ValueError
        raise error(f"nan_to_num: the replacements do not fit {x.dtype} elements in shape {x.shape}")
    return result.astype(x.dtype, copy=False)


@routine
def nan_to_num(x: Any, copy: bool | None = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    """The elements with NaN and the infinities replaced, by default with zero and the largest finite numbers."""
    if not copy and isinstance(x, numpy.ndarray):
        writable("nan_to_num", x)
    x = as_array(x)
    if x.dtype.kind == "f" and copy:
        return scalar_if_0d(_made_finite(x, nan, posinf, neginf))
    result = x.copy("K") if copy else x
    if x.dtype.kind in "fc":
        for part in ("real", "imag") if x.dtype.kind == "c" else ("real",):
            setattr(result, part, _made_finite(getattr(x, part), nan, posinf, neginf))
    return scalar_if_0d(result)
