"""Linear algebra, as in numpy.linalg, and the solvers of scipy.linalg that reuse a factor."""

from numpy.linalg import LinAlgError

from braze import _core
from braze.linalg._factored import cho_factor, cho_solve, lu_factor, lu_solve, solve_triangular
from braze.linalg._norms import matrix_norm, norm, vector_norm
from braze.linalg._products import (
    cross,
    diagonal,
    matmul,
    matrix_power,
    matrix_transpose,
    multi_dot,
    outer,
    tensordot,
    trace,
    vecdot,
)
from braze.linalg._systems import cond, lstsq, matrix_rank, pinv, tensorinv, tensorsolve

cholesky, qr = _core.linalg_cholesky, _core.linalg_qr
det, slogdet = _core.linalg_det, _core.linalg_slogdet
eig, eigvals = _core.linalg_eig, _core.linalg_eigvals
eigh, eigvalsh = _core.linalg_eigh, _core.linalg_eigvalsh
inv, solve = _core.linalg_inv, _core.linalg_solve
svd, svdvals = _core.linalg_svd, _core.linalg_svdvals

__all__ = [
    "LinAlgError",
    "cho_factor",
    "cho_solve",
    "cholesky",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "multi_dot",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_triangular",
    "svd",
    "svdvals",
    "tensordot",
    "tensorinv",
    "tensorsolve",
    "trace",
    "vecdot",
    "vector_norm",
]
