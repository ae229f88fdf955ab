"""Products of arrays."""

from braze._core import dot, inner, matmul, matvec, vdot, vecdot, vecmat

__all__ = ["dot", "inner", "matmul", "matvec", "vdot", "vecdot", "vecmat"]
