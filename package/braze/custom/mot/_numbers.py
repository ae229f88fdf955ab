"""MOT's utilities for values and covariances. Each runs where its data is: on a device, or in NumPy."""

import contextlib
from typing import Any

import numpy

from braze.custom.mot._types import as_array, module_of


def is_scalar(value: Any) -> bool:
    """Whether `value` is a scalar or an array of one element."""
    return numpy.isscalar(value) or getattr(value, "size", None) == 1


def all_elements_equal(value: Any) -> bool:
    """Whether every element equals the first."""
    elements = as_array(value).ravel()
    return bool((elements[1:] == elements[:1]).all())


def get_single_value(value: Any) -> Any:
    """The value that every element has."""
    elements = as_array(value).ravel()
    if elements.size == 0 or not all_elements_equal(elements):
        raise ValueError("the elements are not all equal" if elements.size else "there are no elements")
    return elements[0].item()


def _matrices(stack: Any, name: str) -> Any:
    stack = as_array(stack)
    if stack.ndim != 3 or stack.shape[1] != stack.shape[2]:
        raise ValueError(f"{name} must have the shape (n, p, p), not {stack.shape}")
    return stack


def _pseudo_inverses(stack: Any) -> Any:
    """With zeros for each matrix whose SVD fails."""
    xp = module_of(stack)
    with contextlib.suppress(numpy.linalg.LinAlgError):
        return xp.linalg.pinv(stack)
    if len(stack) == 1:
        return xp.zeros_like(stack)
    return xp.concatenate([_pseudo_inverses(half) for half in xp.array_split(stack, 2)])


def hessian_to_covariance(hessian: Any, output_singularity: bool = False) -> Any:
    """The inverse of each matrix, or the pseudo-inverse of a singular one, with the diagonal made non-negative.

    NaN counts as zero. With `output_singularity`, returns ``(covariances, is_singular)``.
    """
    hessian = _matrices(hessian, "hessian")
    xp = module_of(hessian)
    hessian = xp.nan_to_num(hessian)
    diagonal = xp.eye(hessian.shape[1], dtype=bool, device=hessian.device)
    with numpy.errstate(all="ignore"):
        singular = xp.linalg.slogdet(hessian).sign == 0
        covariance = xp.linalg.inv(xp.where(singular[:, None, None], diagonal, hessian))
        if singular.any():
            covariance[singular] = _pseudo_inverses(hessian[singular])
    covariance = xp.where(diagonal, abs(covariance), covariance)
    return (covariance, singular) if output_singularity else covariance


def covariance_to_correlations(covariance: Any) -> Any:
    """The correlations of each matrix, clipped to [-1, 1], with 0 where one is undefined.

    >>> from braze.custom import mot
    >>> mot.covariance_to_correlations([[[4, 3], [3, 9]]]).tolist()
    [[[1.0, 0.5], [0.5, 1.0]]]
    """
    covariance = _matrices(covariance, "covariance")
    xp = module_of(covariance)
    variances = covariance.diagonal(axis1=1, axis2=2)
    with numpy.errstate(all="ignore"):
        # Only the mantissas are multiplied, since the product of two variances may leave the range.
        mantissas, exponents = xp.frexp(variances)
        mantissas, halves = xp.ldexp(mantissas, exponents % 2), exponents // 2
        scaled = xp.ldexp(covariance, -(halves[:, :, None] + halves[:, None, :]))
        correlations = scaled / xp.sqrt(mantissas[:, :, None] * mantissas[:, None, :])
    return xp.where(xp.isfinite(correlations), correlations, 0).clip(-1, 1)
