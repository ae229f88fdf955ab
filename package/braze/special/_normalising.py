"""Sums of exponentials, taken about the largest term so that none overflows."""

from typing import Any

import numpy

import braze
from braze._routines.arrays.arguments import as_operands, device_among, promoted, scalar_if_0d


def _as_inexact(*values: Any) -> list[Any]:
    operands = as_operands(*values)
    dtype, device = promoted(*operands, 1.0), device_among(operands)
    return [braze.asarray(operand, dtype, device=device) for operand in operands]


def _peak(a: Any, axis: Any) -> Any:
    """The largest real part, or 0 where that is not finite."""
    peak = braze.max(a.real, axis, keepdims=True, initial=-numpy.inf)
    return braze.where(braze.isfinite(peak), peak, 0)


def logsumexp(a: Any, axis: Any = None, b: Any = None, keepdims: bool = False, return_sign: bool = False) -> Any:
    """``log(sum(b * exp(a)))``; with `return_sign`, the logarithm of the sum's magnitude, and its sign.

    >>> braze.special.logsumexp([1000.0, 1000.0]).round(3).item()
    1000.693
    """
    if b is None:
        (a,) = _as_inexact(a)
    else:
        a, b = _as_inexact(a, b)
        a = braze.where(b == 0, -numpy.inf, a)
    a = braze.atleast_1d(a)
    peak = _peak(a, axis)
    # The largest terms are summed apart, so that log1p keeps what the others add.
    is_peak = a == peak
    lead = braze.sum(is_peak if b is None else braze.where(is_peak, b, 0), axis, a.dtype, keepdims=True)
    terms = braze.where(is_peak, 0, braze.exp(a - peak))
    rest = braze.sum(terms if b is None else b * terms, axis, keepdims=True)
    total = lead + rest
    logarithm = braze.log(abs(total) if return_sign else total)
    if a.dtype.kind == "f":
        logarithm = braze.where((lead == 1) & (rest > -0.5), braze.log1p(rest), logarithm)
    results = [logarithm + peak, braze.sign(total)] if return_sign else [logarithm + peak]
    results = [scalar_if_0d(each if keepdims else each.squeeze(axis)) for each in results]
    return tuple(results) if return_sign else results[0]


def softmax(x: Any, axis: Any = None) -> Any:
    """``exp(x) / sum(exp(x))``.

    >>> braze.special.softmax([1000.0, 1000.0])
    array([0.5, 0.5])
    """
    (x,) = _as_inexact(x)
    terms = braze.exp(x - x.max(axis, keepdims=True))
    return terms / terms.sum(axis, keepdims=True)


def log_softmax(x: Any, axis: Any = None) -> Any:
    """``log(softmax(x))``, which stays finite where the softmax underflows.

    >>> braze.special.log_softmax([0.0, -1000.0]).tolist()
    [0.0, -1000.0]
    """
    (x,) = _as_inexact(x)
    shifted = x - _peak(x, axis)
    return shifted - braze.log(braze.exp(shifted).sum(axis, keepdims=True))
