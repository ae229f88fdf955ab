"""skcuda.cusolver: braze.cusolver, with ints for handles."""

from typing import TYPE_CHECKING, Any

from braze import cusolver as _cusolver
from braze.cusolver import *
from braze.skcuda._numbers import number_of

if TYPE_CHECKING:

    def __getattr__(name: str) -> Any: ...


_CUSOLVER_EIG_MODE = {0: 0, "novector": 0, "CUSOLVER_EIG_MODE_NOVECTOR": 0}
_CUSOLVER_EIG_MODE |= {1: 1, "vector": 1, "CUSOLVER_EIG_MODE_VECTOR": 1}


def cusolverDnCreate() -> int:
    """Make a handle on the current GPU."""
    return number_of(_cusolver.Handle())


def cusolverDnCreateSyevjInfo() -> int:
    """Make settings for the Jacobi eigensolvers."""
    return number_of(_cusolver.SyevjInfo())


def _potrf(name: str) -> Any:
    routine = getattr(_cusolver, name)

    def potrf(handle: Any, uplo: Any, n: int, a: Any, lda: int, workspace: Any, devIpiv: int, devInfo: Any) -> None:
        """The Cholesky factor, in one triangle of a. `devIpiv` is the length of the workspace."""
        routine(handle, uplo, n, a, lda, workspace, devIpiv, devInfo)

    potrf.__name__ = potrf.__qualname__ = name
    return potrf


globals().update({name: _potrf(name) for name in (f"cusolverDn{letter}potrf" for letter in "SDCZ")})
