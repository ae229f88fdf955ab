"""NumPy on the GPU: ``import braze as np``.

A name that NumPy has and braze does not define is still here: it runs in NumPy, with a FallbackWarning.
"""

from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

import numpy as _numpy

from braze import _core, _mirrors
from braze import fft as fft
from braze import linalg as linalg
from braze._array.flat import flatiter as flatiter
from braze._array.printing import *
from braze._creation import arange as arange
from braze._explain import explain as explain
from braze._fallback import FallbackWarning as FallbackWarning
from braze._ipython import load_ipython_extension, unload_ipython_extension
from braze._namespace.compiled import *
from braze._namespace.config import show_config as show_config
from braze._namespace.files import *
from braze._namespace.floating_point import *
from braze._namespace.inspection import *
from braze._namespace.shared import *
from braze._namespace.standard import API_VERSIONS as _API_VERSIONS
from braze._namespace.standard import __array_namespace_info__ as __array_namespace_info__
from braze._namespace.ufuncs import *
from braze._routines.arrays import *
from braze._routines.numerics import *
from braze._routines.ordering import *
from braze._routines.products import *
from braze._routines.signal import *
from braze._streams import *

__version__ = "0.1.0"
__array_api_version__ = _API_VERSIONS[-1]

if _TYPE_CHECKING:  # they follow the imports, and have no need of __all__
    from braze import lib as lib
    from braze import random as random
    from braze import serialization as serialization
    from braze import testing as testing
else:
    __all__ = sorted({name for name in (*_numpy.__all__, *globals()) if name[0] != "_" and "ipython" not in name})
    __all__ += ["__array_namespace_info__", "__version__"]

_mirrors.install()


def __getattr__(name: str) -> _Any:
    return _mirrors.attribute(__name__, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_mirrors.submodules(), *(name for name in dir(_numpy) if not name.startswith("_"))})
