"""Your own kernels, written in C. Kernel source is trusted code: it runs with all the rights of the process."""

from braze.custom._errors import CompileError
from braze.custom._module import Module

__all__ = ["CompileError", "Module"]
