"""Your own kernels, written in C. Kernel source is trusted code: it runs with all the rights of the process."""

import importlib
from types import ModuleType

from braze.custom._errors import CompileError
from braze.custom._foreach import foreach
from braze.custom._module import Module
from braze.custom._plan import ExecPlan
from braze.custom._stencil import correlate2d, stencil
from braze.custom._ufunc import ufunc

__all__ = ["CompileError", "ExecPlan", "Module", "correlate2d", "foreach", "stencil", "ufunc"]


def __getattr__(name: str) -> ModuleType:
    if name not in ("mot", "neurotools"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{name}")
