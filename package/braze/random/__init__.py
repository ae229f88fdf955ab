"""Random numbers, as in numpy.random. Seeded generators give NumPy's numbers; the others draw on the device."""

from typing import Any

import numpy.random as _numpy_random
from numpy.random import MT19937, PCG64, PCG64DXSM, SFC64, BitGenerator, Philox, SeedSequence

from braze.random._generators import Generator, RandomState, default_rng, device_rng

_global_state = RandomState()
_legacy = {name: getattr(_global_state, name) for name in _numpy_random.__all__ if hasattr(RandomState, name)}
_legacy.update(ranf=_global_state.random_sample, sample=_global_state.random_sample)
globals().update(_legacy)
bit_generator, mtrand = _numpy_random.bit_generator, _numpy_random.mtrand

__all__ = [
    "MT19937",
    "PCG64",
    "PCG64DXSM",
    "SFC64",
    "BitGenerator",
    "Generator",
    "Philox",
    "RandomState",
    "SeedSequence",
    "default_rng",
    "device_rng",
    "get_bit_generator",
    "set_bit_generator",
]
__all__ += _legacy


def seed(seed: Any = None) -> None:
    """Start the legacy functions again: from `seed`, with NumPy's numbers, or from fresh entropy."""
    kind = type(_global_state._host._bit_generator)
    if kind is MT19937:
        _global_state.seed(seed)
    else:
        _global_state.set_state(kind(seed).state)


def get_bit_generator() -> BitGenerator:
    """The bit generator behind the legacy functions, which follow NumPy from here on."""
    _global_state._counted = False
    return _global_state._host._bit_generator


def set_bit_generator(bitgen: BitGenerator) -> None:
    """Make the legacy functions draw from `bitgen`, as NumPy's would."""
    if _global_state._host is mtrand._rand:
        mtrand.set_bit_generator(bitgen)
    else:
        _global_state._host = _numpy_random.RandomState(bitgen)
    _global_state._counted = False


def _share_state_with_numpy() -> None:
    """For when braze stands in for NumPy: `seed` must then reach the libraries that draw from NumPy's functions."""
    _global_state._host = mtrand._rand
