"""skcuda.rlinalg: braze.rlinalg with scikit-cuda's defaults, and results in F order."""

from typing import Any

import numpy

from braze import rlinalg
from braze._core import ndarray
from braze.skcuda._arguments import inexact, one_of
from braze.skcuda._arithmetic import add_matvec, div_matvec, mult_matvec
from braze.skcuda._matrices import hermitian, transpose
from braze.skcuda._modes import in_f_order
from braze.skcuda._session import init

__all__ = [
    "LinAlgError",
    "add_matvec",
    "cdmd",
    "div_matvec",
    "hermitian",
    "init",
    "mult_matvec",
    "rdmd",
    "rsvd",
    "transpose",
]


class LinAlgError(Exception):
    """A factorisation did not converge."""


def _call(function: Any, a_gpu: Any, *args: Any) -> tuple[ndarray, ...]:
    try:
        return in_f_order(function(inexact(function.__name__, a_gpu, 2), *args))
    except numpy.linalg.LinAlgError as error:
        raise LinAlgError(str(error)) from None


def rsvd(
    a_gpu: Any, k: int | None = None, p: int = 0, q: int = 0, method: str = "standard", handle: Any = None
) -> tuple[ndarray, ...]:
    """`braze.rlinalg.rsvd`. Both methods, 'standard' and 'fast', give the same factors."""
    one_of("method", method, "standard", "fast")
    if k is None:
        raise ValueError("rsvd: k is required")
    return _call(rlinalg.rsvd, a_gpu, k, p, q)


def rdmd(
    a_gpu: Any,
    k: int | None = None,
    p: int = 5,
    q: int = 1,
    modes: str = "exact",
    method_rsvd: str = "standard",
    return_amplitudes: bool = False,
    return_vandermonde: bool = False,
    handle: Any = None,
) -> tuple[ndarray, ...]:
    """`braze.rlinalg.rdmd`."""
    one_of("method_rsvd", method_rsvd, "standard", "fast")
    return _call(rlinalg.rdmd, a_gpu, k, p, q, modes, return_amplitudes, return_vandermonde)


def cdmd(
    a_gpu: Any,
    k: int | None = None,
    c: int | None = None,
    modes: str = "exact",
    return_amplitudes: bool = False,
    return_vandermonde: bool = False,
    handle: Any = None,
) -> tuple[ndarray, ...]:
    """`braze.rlinalg.cdmd`. The modes can only be 'exact'."""
    one_of("modes", modes, "exact")
    return _call(rlinalg.cdmd, a_gpu, k, c, return_amplitudes, return_vandermonde)
