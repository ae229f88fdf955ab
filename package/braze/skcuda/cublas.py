"""skcuda.cublas: braze.cublas, with ints for handles."""

import ctypes as ctypes  # scripts reach c_void_p through this module
from typing import TYPE_CHECKING, Any

from braze import cublas as _cublas
from braze.cublas import *
from braze.skcuda import misc
from braze.skcuda._numbers import number_of

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...


def _flags(letters: str) -> dict[int | str, int]:
    return {key: value for value, letter in enumerate(letters) for key in (value, letter, letter.upper())}


_CUBLAS_OP, _CUBLAS_FILL_MODE, _CUBLAS_DIAG, _CUBLAS_SIDE_MODE = map(_flags, ["ntc", "lu", "nu", "lr"])


def cublasCreate() -> int:
    """Make a handle on the current GPU."""
    return number_of(_cublas.Handle())


def cublasGetCurrentCtx() -> int:  # type: ignore[no-redef]
    """The global handle. cuBLAS no longer has an implicit one."""
    return misc._global_cublas_handle or int(_cublas.cublasGetCurrentCtx())  # None on the cpu device
