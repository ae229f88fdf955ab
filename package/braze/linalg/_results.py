"""The tuples that factorisations return."""

from typing import Any, NamedTuple

import numpy

from braze._core import ndarray

EIG_IS_ALWAYS_COMPLEX = tuple(map(int, numpy.__version__.split(".")[:2])) >= (2, 5)


class EigResult(NamedTuple):
    """Eigenvalues, and a column of `eigenvectors` for each."""

    eigenvalues: ndarray
    eigenvectors: ndarray


class EighResult(NamedTuple):
    """Real eigenvalues, ascending, and an orthonormal column of `eigenvectors` for each."""

    eigenvalues: ndarray
    eigenvectors: ndarray


class QRResult(NamedTuple):
    """The factors of ``Q @ R``."""

    Q: ndarray
    R: ndarray


class SlogdetResult(NamedTuple):
    """The factors of ``sign * exp(logabsdet)``."""

    sign: Any
    logabsdet: Any


class SVDResult(NamedTuple):
    """The factors of ``(U * S) @ Vh``."""

    U: ndarray
    S: ndarray
    Vh: ndarray
