"""NumPy on the GPU: ``import braze as np``."""

from typing import Any

from braze import _core, _fallback, _methods, fft, linalg, random
from braze._core import (
    CudaError,
    Device,
    all,
    any,
    argmax,
    argmin,
    array,
    asarray,
    ascontiguousarray,
    asfortranarray,
    asnumpy,
    broadcast_to,
    copy,
    cumprod,
    cumsum,
    empty,
    empty_like,
    eye,
    flatnonzero,
    full,
    full_like,
    max,
    mean,
    min,
    ndarray,
    nonzero,
    ones,
    ones_like,
    prod,
    ravel,
    reshape,
    scalar,
    squeeze,
    std,
    sum,
    swapaxes,
    synchronize,
    transpose,
    trapezoid,
    ufunc,
    var,
    where,
    zeros,
    zeros_like,
)
from braze._creation import arange
from braze._explain import explain
from braze._fallback import FallbackWarning
from braze._routines.arrays import *
from braze._routines.numerics import *
from braze._routines.ordering import *
from braze._routines.products import *
from braze._routines.signal import *

__version__ = "0.1.0"

trapz = trapezoid
globals().update({name: function for name, function in _core.ufuncs.items() if name != "clip"})
abs = _core.ufuncs["absolute"]


def __getattr__(name: str) -> Any:
    return _fallback.attribute(name)
