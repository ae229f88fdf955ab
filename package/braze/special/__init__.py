"""SciPy's special functions, as ufuncs that fuse with the formula around them.

A function that ``scipy.special`` has and braze does not define runs in SciPy, with a FallbackWarning.
"""

import functools as _functools
import sys as _sys
from typing import Any as _Any

import scipy.special as _scipy

from braze._fallback import StandIn as _StandIn
from braze.special._normalising import log_softmax as log_softmax
from braze.special._normalising import logsumexp as logsumexp
from braze.special._normalising import softmax as softmax
from braze.special._ufuncs import *


def __getattr__(name: str) -> _Any:
    # SciPy's array API dispatch looks here for native functions, and has better ways than a fallback with the rest.
    scipy_asks = _sys._getframe(1).f_globals.get("__name__", "").startswith("scipy.")
    if scipy_asks or name.startswith("_") or name not in _scipy.__all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _borrowed(name)


@_functools.cache
def _borrowed(name: str) -> _Any:
    value = getattr(_scipy, name)
    return value if isinstance(value, type) else _StandIn(f"special.{name}", value, "braze lacks it")
