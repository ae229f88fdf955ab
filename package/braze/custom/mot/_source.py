"""Source text: code objects, guards and MOT's predefined types."""

import abc
import hashlib
from collections.abc import Iterator

from braze import _core
from braze.custom.mot._dialect import Piece


class CLCodeObject(abc.ABC):
    """Anything that a function can depend on."""

    @abc.abstractmethod
    def get_cl_code(self) -> str:
        """The source, with all that it depends on."""

    def _pieces(self, seen: set[int]) -> Iterator[Piece]:
        """The same in named parts, without the dependencies whose ids are in `seen`."""
        code = self.get_cl_code()
        yield Piece("code object", code, code)


class SimpleCLCodeObject(CLCodeObject):
    """Source as it is, such as typedefs and macros."""

    def __init__(self, cl_code: str) -> None:
        if not isinstance(cl_code, str):
            raise TypeError(f"cl_code must be a string, not {type(cl_code).__name__}")
        self._code = cl_code

    def get_cl_code(self) -> str:
        return self._code


def guard(name: str) -> tuple[str, str]:
    return f"#ifndef {name}\n#define {name}\n", "\n#endif\n"


def add_include_guards(cl_str: str, guard_name: str | None = None) -> str:
    """Source that is compiled only once. The guard's default name is ``GUARD_`` and the MD5 of the source."""
    opening, closing = guard(guard_name or f"GUARD_{hashlib.md5(cl_str.encode(), usedforsecurity=False).hexdigest()}")
    return opening + cl_str + closing


def get_float_type_def(double_precision: bool, include_complex: bool = True) -> str:
    """The source of ``mot_float_type`` and the predefined constants, and optionally of the complex types."""
    precision = f"#ifndef MOT_DOUBLE_PRECISION\n#define MOT_DOUBLE_PRECISION {int(bool(double_precision))}\n#endif\n"
    complex_types = '#include "opencl/complex.cuh"\n' if include_complex else ""
    return precision + _core.kernel_files()["opencl/precision.cuh"] + complex_types
