"""What CULA's and pCULA's routines share: statuses, handles, and matrices made from addresses."""

import functools
import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy

import braze
from braze import _statuses, cublas, cudart

NO_MEMORY, ARGUMENT_ERROR, DATA_ERROR = 5, 7, 8
_NAMES = """
-1 NotFound 1 NotInitialized NoHardware InsufficientRuntime InsufficientComputeCapability InsufficientMemory
FeatureNotImplemented ArgumentError DataError BlasError RuntimeError BadStorageFormat InvalidReferenceHandle
UnspecifiedError
"""
exceptions: dict[str, Any] = {"__name__": "braze.skcuda.cula"}
statuses = _statuses.Statuses(exceptions, "culaError", "cula", _NAMES, NO_MEMORY)
del exceptions["__name__"]
latest = SimpleNamespace(status=0, info=0)

_DTYPES = dict(zip("SDCZ", map(numpy.dtype, "fdFD"), strict=True))
_SIZES = {"m", "n", "k", "p", "nrhs"}
_FLAGS = {"trans": "NTC", "transa": "NTC", "transb": "NTC", "uplo": "LU", "upio": "LU", "diag": "NU", "side": "LR"}
_FLAGS |= {"jobu": "ASON", "jobvt": "ASON", "jobz": "NV", "jobvl": "NV", "jobvr": "NV"}


def failure(status: int, info: int, note: str) -> Exception:
    """Record a status as the latest, and return its exception."""
    latest.status, latest.info = status, info
    error = statuses.classes.get(status, statuses.base)(info)
    error.add_note(note)
    return error


@functools.cache
def _handle(kind: Any, ordinal: int) -> Any:
    return kind()


def handle(kind: Any) -> Any:
    """CULA's own handle of this class on the current GPU."""
    return _handle(kind, cudart.cudaGetDevice())


@functools.cache
def tiled_handle(ordinals: tuple[int, ...]) -> Any:
    made = cublas.XtHandle()
    cublas.cublasXtDeviceSelect(made, len(ordinals), ordinals)
    return made


def close_handles() -> None:
    _handle.cache_clear()
    tiled_handle.cache_clear()


class Call:
    """One call's checked arguments, as attributes. Its pointers are the device's."""

    def __init__(self, name: str, letter: str, arguments: dict[str, Any]) -> None:
        self.name, self.letter, self.dtype, self.arguments = name, letter, _DTYPES[letter], arguments
        for key, value in arguments.items():
            if key in _FLAGS:
                arguments[key] = str(value).upper()
                self.require(key, arguments[key] in list(_FLAGS[key]), f"one of {', '.join(_FLAGS[key])}")
            elif key in _SIZES:
                self.require(key, value >= 0, "at least 0")

    def __getattr__(self, key: str) -> Any:
        return self.arguments[key]

    def require(self, key: str, holds: bool, what: str) -> None:
        if not holds:
            position = list(self.arguments).index(key) + 1
            raise failure(ARGUMENT_ERROR, -position, f"{self.name}: {key} must be {what}, not {self.arguments[key]!r}")

    def matrix(self, key: str, rows: int, columns: int) -> Any:
        lead = "ld" + key.lower()
        self.require(lead, self.arguments[lead] >= max(1, rows), f"at least {max(1, rows)}")
        return self._array(key, self.dtype, (rows, columns), (1, int(self.arguments[lead])))

    def vector(self, key: str, length: int, dtype: Any = None) -> Any:
        return self._array(key, numpy.dtype(dtype or self.dtype), (length,), (1,))

    def _array(self, key: str, dtype: numpy.dtype, shape: tuple[int, ...], steps: tuple[int, ...]) -> Any:
        if 0 in shape:
            return braze.empty(shape, dtype, device=self.device())
        pointer = self.arguments[key]
        self.require(key, pointer is not None and not getattr(pointer, "ndim", 0), "an address")
        address = int(getattr(pointer, "value", pointer) or 0)
        self.require(key, address > 0 and address % dtype.alignment == 0, f"an address of {dtype} values")
        strides = tuple(step * dtype.itemsize for step in steps)
        return self._over(
            key, {"version": 3, "data": (address, False), "typestr": dtype.str, "shape": shape, "strides": strides}
        )

    def _over(self, key: str, interface: dict[str, Any]) -> Any:
        return braze.asarray(SimpleNamespace(__cuda_array_interface__=interface), copy=False)

    def device(self) -> str:
        return f"cuda:{cudart.cudaGetDevice()}"

    def finish(self) -> None:
        """Runs after the routine, even one that has raised culaDataError."""
        braze.synchronize()


Body = Callable[[Call], Any]


def define(namespace: dict[str, Any], prefix: str, stems: str, parameters: str, body: Body, kind: type[Call]) -> None:
    """Add a function for each of `stems`. They start with their precision's letter, or "?" for all four."""
    either = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(key, either) for key in parameters.split(", ")])

    def add(name: str, letter: str) -> None:
        def routine(*args: Any, **kwargs: Any) -> Any:
            call = kind(name, letter, signature.bind(*args, **kwargs).arguments)
            latest.status = latest.info = 0
            try:
                with braze.Device(call.device()):
                    return body(call)
            except cublas.cublasInvalidValue as error:
                raise failure(ARGUMENT_ERROR, 0, f"{name}: a leading dimension or an increment is invalid") from error
            except MemoryError as error:
                raise failure(NO_MEMORY, 0, f"{name}: {error}") from error
            except numpy.linalg.LinAlgError as error:
                raise failure(DATA_ERROR, 1, f"{name}: {error}") from error
            finally:
                call.finish()

        routine.__name__ = routine.__qualname__ = name
        routine.__module__, routine.__doc__ = namespace["__name__"], body.__doc__
        routine.__signature__ = signature  # type: ignore[attr-defined]
        namespace[name] = routine

    for stem in stems.split():
        for letter in stem[0].replace("?", "SDCZ"):
            add(prefix + letter + stem[1:], letter)
