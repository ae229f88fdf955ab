"""The frequencies of a transform's bins, and their order."""

from typing import Any

import numpy

import braze
from braze import _core
from braze._fallback import routine


def _bins(n: Any, d: Any, device: Any, *, halved: bool) -> _core.ndarray:
    if not isinstance(n, int | numpy.integer):
        raise ValueError(f"{'rfftfreq' if halved else 'fftfreq'}: n should be an integer, not {n!r}")
    n = int(n)
    spacing = 1.0 / (n * d)
    if halved:
        return _core.counting(max(n // 2 + 1, 0), 1, device=device) * spacing
    bins = _core.counting(n, 1, device=device)
    return _core.where(bins > (n - 1) // 2, bins - n, bins) * spacing


@routine
def fftfreq(n: Any, d: Any = 1.0, device: Any = None, *, dtype: Any = None) -> _core.ndarray:
    """The frequency of each bin of `fft`, for `n` samples `d` apart."""
    return _bins(n, d, device, halved=False).astype(dtype, copy=False)


@routine
def rfftfreq(n: Any, d: Any = 1.0, device: Any = None, *, dtype: Any = None) -> _core.ndarray:
    """The frequency of each bin of `rfft`, for `n` samples `d` apart."""
    return _bins(n, d, device, halved=True).astype(dtype, copy=False)


def _roll_halfway(x: Any, axes: Any, sign: int) -> _core.ndarray:
    x = _core.as_array(x)
    axes = range(x.ndim) if axes is None else [axes] if isinstance(axes, int | numpy.integer) else axes
    return braze.roll(x, [sign * (x.shape[axis] // 2) for axis in axes], tuple(axes))


@routine
def fftshift(x: Any, axes: Any = None) -> _core.ndarray:
    """A spectrum with its zero frequency moved to the middle of each of `axes`."""
    return _roll_halfway(x, axes, 1)


@routine
def ifftshift(x: Any, axes: Any = None) -> _core.ndarray:
    """The inverse of `fftshift`."""
    return _roll_halfway(x, axes, -1)
