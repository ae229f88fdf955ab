"""Tapering windows, and the special functions that go with them."""

import math
from collections.abc import Callable
from typing import Any

import numpy

import braze
from braze import _core
from braze._fallback import routine
from braze._routines.arrays.arguments import scalar_if_0d

Array = _core.ndarray


def _window(length: Any, profile: Callable[[Array], Array]) -> Array:
    """`profile` at evenly spaced points from -1 to 1, which are exactly symmetric."""
    if not isinstance(length, int):
        if not numpy.can_cast(numpy.asarray(length).dtype, float) or length % 1 != 0:
            raise _core.Unsupported(f"a window of length {length!r}")
        length = int(length)
    if length <= 1:
        return _core.ones(max(length, 0))
    return profile(_core.counting(length, 2, 1 - length) / (length - 1))


@routine
def bartlett(M: Any) -> Array:
    """A triangular window of `M` points."""
    return _window(M, lambda x: 1 - abs(x))


@routine
def hanning(M: Any) -> Array:
    """A raised cosine of `M` points, which ends at zero."""
    return _window(M, lambda x: braze.cos(x * math.pi) * 0.5 + 0.5)


@routine
def hamming(M: Any) -> Array:
    """A raised cosine of `M` points, which ends at 0.08."""
    return _window(M, lambda x: braze.cos(x * math.pi) * 0.46 + 0.54)


@routine
def blackman(M: Any) -> Array:
    """A window of `M` points made from three cosine terms."""
    return _window(M, lambda x: braze.cos(x * math.pi) * 0.5 + 0.42 + braze.cos(x * math.tau) * 0.08)


@routine
def kaiser(M: Any, beta: Any) -> Array:
    """A window of `M` points; a larger `beta` lowers the side lobes and widens the main one."""
    beta = float(beta)
    return _window(M, lambda x: _core.bessel_i0(braze.sqrt(1 - x * x) * beta) / _core.bessel_i0(_core.full((), beta)))


@routine
def i0(x: Any) -> Array:
    """The modified Bessel function of the first kind and order zero."""
    x = _core.as_array(x)
    if x.dtype.kind == "c":
        raise TypeError(f"i0 not supported for complex values, such as {x.dtype}")
    return _core.bessel_i0(x).astype(x.dtype if x.dtype.kind == "f" else float, copy=False)


@routine
def sinc(x: Any) -> Array:
    """sin(pi x) / (pi x), which is 1 at zero."""
    angle = _core.as_array(x) * math.pi
    return scalar_if_0d(_core.where(angle, braze.sin(angle) / angle, 1))
