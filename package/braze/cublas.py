"""cuBLAS under its own names, on braze's arrays or on addresses. Matrices are column-major."""

from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from braze import _core, _statuses
from braze import cudart as _cudart

_members = _core.library_members(__name__)
globals().update(_members)

if _TYPE_CHECKING:

    def __getattr__(name: str) -> _Any: ...


_NAMES = """
NotInitialized 3 AllocFailed 7 InvalidValue ArchMismatch 11 MappingError 13 ExecutionFailed InternalError
NotSupported LicenseError
"""
_errors = _statuses.Statuses(globals(), "cublasError", "cublas", _NAMES, out_of_memory=3)
cublasExceptions = _errors.classes
cublasCheckStatus = _raise = _errors.check

_shared: dict[int, _Any] = {}


def cublasGetCurrentCtx() -> _Any:
    """A handle on the current GPU that all callers share."""
    ordinal = _cudart.cudaGetDevice()
    if ordinal not in _shared or _shared[ordinal].closed:
        _shared[ordinal] = _members["Handle"]()
    return _shared[ordinal]
