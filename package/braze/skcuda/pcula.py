"""skcuda.pcula: CULA's routines on host addresses. Products span GPUs, and factorisations use the current one."""

import ctypes
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy

import braze
from braze import cublas, cudart
from braze.skcuda import _cula_calls as _calls
from braze.skcuda._cula_routines import ROUTINES as _ROUTINES
from braze.skcuda.cula import culaCheckStatus as culaCheckStatus
from braze.skcuda.cula import culaExceptions as culaExceptions

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...


globals().update(_calls.exceptions)


class pculaConfig(ctypes.Structure):
    """Products use `ncuda` GPUs: those in `cudaDeviceList`, or else the first. The other fields are not read."""

    _fields_: ClassVar = [
        ("ncuda", ctypes.c_int),
        ("cudaDeviceList", ctypes.c_void_p),
        ("maxCudaMemoryUsage", ctypes.c_void_p),
        ("preserveTuningResult", ctypes.c_int),
        ("dotFileName", ctypes.c_char_p),
        ("timelineFileName", ctypes.c_char_p),
    ]


def pculaConfigInit(config: pculaConfig) -> None:
    """Fill in the defaults, which use every GPU."""
    ctypes.pointer(config)[0] = pculaConfig(ncuda=cudart.cudaGetDeviceCount())


class _HostCall(_calls.Call):
    """Its arrays are copies of the host's, and go back if the routine writes them."""

    def __init__(self, name: str, letter: str, arguments: dict[str, Any]) -> None:
        self.copies: list[tuple[numpy.ndarray, Any]] = []
        super().__init__(name, letter, arguments)

    def _over(self, key: str, interface: dict[str, Any]) -> Any:
        host = numpy.asarray(SimpleNamespace(__array_interface__=interface))
        copy = braze.array(host, order="F")
        if key == "b" or not self.name.endswith("trs"):
            self.copies.append((host, copy))
        return copy

    def finish(self) -> None:
        for host, copy in self.copies:
            host[...] = copy.get()


def _tiled(c: _calls.Call) -> None:
    """The BLAS routine of this name, in tiles over the configuration's GPUs."""
    config, *arguments = c.arguments.values()
    count = config.ncuda if config.ncuda > 0 else cudart.cudaGetDeviceCount()
    ordinals = (ctypes.c_int * count).from_address(config.cudaDeviceList) if config.cudaDeviceList else range(count)
    getattr(cublas, c.name.replace("pcula", "cublasXt"))(_calls.tiled_handle(tuple(ordinals)), *arguments)


_OWN = {stem: _ROUTINES[stem] for stem in ("?getrf", "?getrs", "?gesv", "?potrf", "?potrs", "?posv")} | {
    "?gemm": (_ROUTINES["?gemm"][0], _tiled),
    "?trsm": ("side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb", _tiled),
}
for _stem, (_parameters, _body) in _OWN.items():
    _calls.define(globals(), "pcula", _stem, "config, " + _parameters.replace("upio", "uplo"), _body, _HostCall)
