"""Products of arrays."""

from braze._core import dot, inner, matmul, matvec, vdot, vecdot, vecmat
from braze._routines.products.einstein import einsum, einsum_path
from braze._routines.products.tensors import cross, kron, outer, tensordot, trace

__all__ = [
    "cross",
    "dot",
    "einsum",
    "einsum_path",
    "inner",
    "kron",
    "matmul",
    "matvec",
    "outer",
    "tensordot",
    "trace",
    "vdot",
    "vecdot",
    "vecmat",
]
