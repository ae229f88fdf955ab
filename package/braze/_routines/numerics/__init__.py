"""Elementwise formulas, differences and statistics."""

from braze._routines.numerics.comparing import allclose, array_equal, array_equiv, count_nonzero, isclose
from braze._routines.numerics.differences import diff, ediff1d, gradient, unwrap
from braze._routines.numerics.elements import (
    angle,
    around,
    clip,
    fix,
    imag,
    iscomplex,
    isneginf,
    isposinf,
    isreal,
    nan_to_num,
    real,
    real_if_close,
    round,
)

__all__ = [
    "allclose",
    "angle",
    "around",
    "array_equal",
    "array_equiv",
    "clip",
    "count_nonzero",
    "diff",
    "ediff1d",
    "fix",
    "gradient",
    "imag",
    "isclose",
    "iscomplex",
    "isneginf",
    "isposinf",
    "isreal",
    "nan_to_num",
    "real",
    "real_if_close",
    "round",
    "unwrap",
]
