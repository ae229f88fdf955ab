"""cuSOLVER's dense routines under their own names, on braze's arrays or on addresses. Matrices are column-major."""

from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from braze import _core, _statuses

_members = _core.library_members(__name__)
globals().update(_members)

if _TYPE_CHECKING:

    def __getattr__(name: str) -> _Any: ...


_NAMES = """
NOT_INITIALIZED ALLOC_FAILED INVALID_VALUE ARCH_MISMATCH MAPPING_ERROR EXECUTION_FAILED INTERNAL_ERROR
MATRIX_TYPE_NOT_SUPPORTED NOT_SUPPORTED ZERO_PIVOT INVALID_LICENSE
"""
_errors = _statuses.Statuses(globals(), "CUSOLVER_ERROR", "CUSOLVER_STATUS_", _NAMES, out_of_memory=2)
CUSOLVER_EXCEPTIONS = _errors.classes
cusolverCheckStatus = _raise = _errors.check
