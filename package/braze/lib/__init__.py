"""`numpy.lib`. Names that are not defined here are NumPy's."""

import sys
from typing import Any

from numpy.lib import array_utils, introspect, mixins

from braze import _mirrors
from braze.lib import scimath, stride_tricks

__all__ = ["array_utils", "introspect", "mixins", "scimath", "stride_tricks"]

# These read no array's elements, so they serve as they are.
sys.modules.update({own.__name__.replace("numpy", "braze"): own for own in (array_utils, introspect, mixins)})


def __getattr__(name: str) -> Any:
    return _mirrors.attribute(__name__, name)
