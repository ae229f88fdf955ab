"""cuFFT under its own names, on braze's arrays or on addresses. No transform is normalised."""

from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from braze import _core, _statuses

_members = _core.library_members(__name__)
globals().update(_members)

if _TYPE_CHECKING:

    def __getattr__(name: str) -> _Any: ...


_NAMES = """
InvalidPlan AllocFailed InvalidType InvalidValue InternalError ExecFailed SetupFailed InvalidSize UnalignedData
"""
_errors = _statuses.Statuses(globals(), "cufftError", "cufft", _NAMES, out_of_memory=2)
cufftExceptions = _errors.classes
cufftCheckStatus = _raise = _errors.check

CUFFT_C2C, CUFFT_R2C, CUFFT_C2R = 0x29, 0x2A, 0x2C
CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D = 0x69, 0x6A, 0x6C
CUFFT_FORWARD, CUFFT_INVERSE = -1, 1
CUFFT_COMPATIBILITY_NATIVE = 0
CUFFT_COMPATIBILITY_FFTW_PADDING = 1
CUFFT_COMPATIBILITY_FFTW_ASYMMETRIC = 2
CUFFT_COMPATIBILITY_FFTW_ALL = 3


def cufftSetCompatibilityMode(plan: _Any, mode: int) -> None:
    """Accept the FFTW-padded layout, which is the only one that cuFFT still has."""
    if mode != CUFFT_COMPATIBILITY_FFTW_PADDING:
        raise NotImplementedError(f"cufftSetCompatibilityMode: cuFFT has only the FFTW-padded layout, not mode {mode}")
