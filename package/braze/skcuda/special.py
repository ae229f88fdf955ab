"""skcuda.special."""

from typing import Any

from braze import special
from braze._core import as_array, ndarray
from braze.skcuda._arguments import inexact
from braze.skcuda._session import init

__all__ = ["exp1", "expi", "init", "sici"]


def _of_kind(name: str, a: Any, kind: str) -> ndarray:
    a = inexact(name, a)
    if a.dtype.kind != kind:
        raise ValueError(f"{name}: {a.dtype} is unsupported here; braze.special.{name} takes it")
    return a


def sici(x_gpu: Any) -> tuple[ndarray, ndarray]:
    """The sine and cosine integrals of real numbers."""
    sine, cosine = special.sici(_of_kind("sici", x_gpu, "f"))
    return as_array(sine), as_array(cosine)


def exp1(z_gpu: Any) -> ndarray:
    """The exponential integral E1 of complex numbers."""
    return as_array(special.exp1(_of_kind("exp1", z_gpu, "c")))


def expi(z_gpu: Any) -> ndarray:
    """The exponential integral Ei of complex numbers."""
    return as_array(special.expi(_of_kind("expi", z_gpu, "c")))
