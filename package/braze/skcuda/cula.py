"""skcuda.cula: CULA's LAPACK on device addresses, rebuilt on cuSOLVER and cuBLAS. Calls wait for their results."""

import re
from typing import TYPE_CHECKING, Any

from braze import _core, cublas, cudart, cusolver
from braze.skcuda import _cula_calls as _calls
from braze.skcuda._cula_routines import ROUTINES as _ROUTINES

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...


_libcula_toolkit = "standard"

globals().update(_calls.exceptions)
culaExceptions = _calls.statuses.classes
culaStandardNotFound = type("culaStandardNotFound", (_calls.statuses.base,), {"__doc__": "Never raised."})

for _stems, (_parameters, _body) in _ROUTINES.items():
    _calls.define(globals(), "culaDevice", _stems, _parameters, _body, _calls.Call)


def culaCheckStatus(status: int) -> None:
    """Raise the class of a status, with the latest `info`. 0 is success."""
    if status != 0:
        raise _calls.statuses.classes.get(status, _calls.statuses.base)(culaGetErrorInfo())


def culaInitialize() -> None:
    """Make the handles now. Otherwise the first call that needs one makes it."""
    _calls.handle(cublas.Handle)
    _calls.handle(cusolver.Handle)


def culaShutdown() -> None:
    """Close the handles."""
    _calls.close_handles()


def culaFreeBuffers() -> None:
    """Give the memory that braze's pool is not using back to the driver."""
    _core.free_cached_memory(f"cuda:{cudart.cudaGetDevice()}")


def culaSelectDevice(dev: int) -> None:
    """Make a GPU this thread's current one."""
    cudart.cudaSetDevice(dev)


def culaGetLastStatus() -> int:
    """The status of the latest call."""
    return _calls.latest.status


def culaGetErrorInfo() -> int:
    """The latest call's `info`, as in LAPACK: -i for a bad i-th argument, and positive for bad data."""
    return _calls.latest.info


def culaGetStatusString(e: int) -> bytes:
    """A status in words."""
    name = "NoError" if e == 0 else culaExceptions[e].__name__ if e in culaExceptions else "UnknownStatus"
    return " ".join(re.findall("[A-Z][a-z]+", name)).capitalize().encode()


def culaGetErrorInfoString(e: int, i: int, bufsize: int = 100) -> bytes:
    """A status and its `info` in words, in less than `bufsize` bytes."""
    return (b"%s (info %d)" % (culaGetStatusString(e), i))[: max(bufsize - 1, 0)]


def culaGetVersion() -> int:
    """The release of CULA whose interface this is: R18."""
    return 18000


def culaGetCudaMinimumVersion() -> int:
    """The oldest CUDA that braze runs on."""
    return 12000


def culaGetCublasMinimumVersion() -> int:
    """The oldest cuBLAS that braze runs on."""
    return 120000


def culaGetCublasRuntimeVersion() -> int:
    """The version of cuBLAS."""
    return cublas.cublasGetVersion(_calls.handle(cublas.Handle))


culaGetExecutingDevice, culaGetDeviceCount = cudart.cudaGetDevice, cudart.cudaGetDeviceCount
culaGetCudaRuntimeVersion, culaGetCudaDriverVersion = cudart.cudaRuntimeGetVersion, cudart.cudaDriverGetVersion
