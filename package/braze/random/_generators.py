"""Generator and RandomState. Each wraps its NumPy twin, which holds all state and draws what the device does not.

They derive from NumPy's classes so that libraries accept them. One that is `_counted` may draw on the device.
"""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy

from braze import _core, _round_trip
from braze._installed import is_installed
from braze.random import _composite, _pcg, _shuffling
from braze.random._distributions import PLAIN_TYPES, SAMPLERS, Sampler


def _on_host(method: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Calls NumPy. Arrays come back on the device, and single numbers stay where they are cheap."""
    if PLAIN_TYPES.issuperset(map(type, (*args, *kwargs.values()) if kwargs else args)):
        result = method(*args, **kwargs)
        return _core.as_array(result) if type(result) is numpy.ndarray else result
    trip = _round_trip.RoundTrip(tracks_changes=True)
    result = method(*trip.to_host(args), **trip.to_host(kwargs))
    trip.write_back()
    return trip.to_device(result)


def _expects_numpy(caller: FrameType | None) -> bool:
    """Whether an installed library takes the generator for NumPy's. Dask knows better."""
    return (
        caller is not None
        and (names := caller.f_globals).get("np") is numpy
        and is_installed(caller.f_code.co_filename)
        and "braze" not in names
        and not names.get("__name__", "").startswith("dask.")
    )


def _method(base: type, name: str, counted: Sampler | None, exact: Sampler | None) -> Callable[..., Any]:
    original = getattr(base, name)

    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        if _expects_numpy(sys._getframe().f_back):
            return _round_trip.on_host(getattr(self._host, name), *args, **kwargs)
        sampler = counted if self._counted else exact
        if sampler is not None and (args or kwargs) and (result := sampler(self._host, args, kwargs)) is not None:
            return result
        return _on_host(getattr(self._host, name), args, kwargs)

    method.__name__, method.__qualname__ = name, f"{base.__name__}.{name}"
    method.__doc__ = f"numpy.random.{base.__name__}.{name}, with arrays on the device."
    method.__wrapped__ = original  # type: ignore[attr-defined]  # for its signature
    return method


def _add_methods(cls: type, counted: dict[str, Sampler], exact: dict[str, Sampler]) -> None:
    """Gives `cls` each public method of its NumPy base that it does not define itself."""
    base = cls.__bases__[-1]
    counted = {
        **SAMPLERS,
        "bytes": _sampler(_composite.random_bytes),
        **{name: _sampler(getattr(_composite, name)) for name in ("dirichlet", "multinomial", "multivariate_normal")},
        **counted,
    }
    for name in ("choice", "permutation", "permuted"):
        counted[name], exact[name] = (_sampler(getattr(_shuffling, name), mode) for mode in (True, False))
    for name in dir(base):
        if not name.startswith("_") and name not in vars(cls):
            setattr(cls, name, _method(base, name, counted.get(name), exact.get(name)))


def _sampler(function: Any, *mode: bool) -> Sampler:
    return lambda host, args, kwargs: function(host, *mode, *args, **kwargs)


class Generator(numpy.random.Generator):
    """Gives the numbers of numpy.random.Generator on the same bit generator, with arrays on the device."""

    def __init__(self, bit_generator: numpy.random.BitGenerator) -> None:
        super().__init__(bit_generator)
        self._host = numpy.random.Generator(bit_generator)
        self._counted = self._always_counted = False

    @property
    def bit_generator(self) -> numpy.random.BitGenerator:
        """The state. An unseeded generator follows NumPy once this has been seen, since it may be saved or set."""
        self._counted = self._always_counted
        return self._host.bit_generator

    def spawn(self, n_children: int) -> list[Any]:
        """Independent generators of the same kind."""
        children = self._host.bit_generator.spawn(n_children)
        return [_generator(child, self._counted, self._always_counted) for child in children]

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Put the entries of an array or a list in random order, in place."""
        if isinstance(x, _core.ndarray):
            _shuffling.shuffle(self._host, self._counted, x, axis)
        else:
            self._host.shuffle(x, axis)

    def __reduce__(self) -> Any:
        return _generator, (self._host.bit_generator, self._counted, self._always_counted)

    def __str__(self) -> str:
        return str(self._host)


class RandomState(numpy.random.RandomState):
    """NumPy's legacy generator, with arrays on the device. Once seeded, it gives NumPy's numbers."""

    def __init__(self, seed: Any = None) -> None:
        self._host = numpy.random.RandomState(_plain(seed))
        self._counted = seed is None
        super().__init__(self._host._bit_generator)

    def seed(self, seed: Any = None) -> None:
        """Start again from `seed`, or from fresh entropy."""
        self._host.seed(_plain(seed))
        self._counted = seed is None

    def get_state(self, legacy: Any = True) -> Any:
        """The state, for `set_state`. Draws follow NumPy from here on, so that they can be repeated."""
        self._counted = False
        return self._host.get_state(legacy)

    def set_state(self, state: Any) -> None:
        """Go on from a state that `get_state` gave, here or in NumPy."""
        self._host.set_state(state)
        self._counted = False

    def shuffle(self, x: Any) -> None:
        """Put the entries of an array or a list in random order, in place."""
        if isinstance(x, _core.ndarray):
            _shuffling.shuffle(self._host, self._counted, x)
        else:
            self._host.shuffle(x)

    def __reduce__(self) -> Any:
        return _random_state, (self._host, self._counted)


class DeviceSeed(numpy.random.PCG64):
    """Makes `default_rng` draw on the device. Dask finds the library that is to draw from a bit generator's type."""


def _plain(seed: Any) -> Any:
    return seed.tolist() if isinstance(seed, _core.array_base) else seed


def _generator(bit_generator: numpy.random.BitGenerator, counted: bool, always: bool) -> Generator:
    generator = Generator(bit_generator)
    generator._counted, generator._always_counted = counted, always
    return generator


def _random_state(host: numpy.random.RandomState, counted: bool) -> RandomState:
    state = RandomState(host._bit_generator)
    state._host, state._counted = host, counted
    return state


def _by_dimensions(sampler: Sampler) -> Sampler:
    return lambda host, dimensions, kwargs: None if kwargs else sampler(host, (dimensions,), kwargs)


_add_methods(
    Generator,
    {"integers": _sampler(_composite.integers)},
    {"random": _sampler(_pcg.random), "uniform": _sampler(_pcg.uniform)},
)
_add_methods(
    RandomState,
    {
        "randint": _sampler(_composite.integers),
        "random_integers": _sampler(_composite.random_integers),
        "random_sample": SAMPLERS["random"],
        "rand": _by_dimensions(SAMPLERS["random"]),
        "randn": _by_dimensions(SAMPLERS["standard_normal"]),
    },
    {},
)


def default_rng(seed: Any = None) -> Generator:
    """A Generator. With a seed it gives NumPy's numbers; with none it draws on the device, which is much faster.

    >>> braze.random.default_rng(0).integers(10, size=3).tolist()
    [8, 6, 5]
    """
    if isinstance(seed, Generator):
        return seed
    if isinstance(seed, DeviceSeed):
        return device_rng(seed)
    return _generator(numpy.random.default_rng(_plain(seed)).bit_generator, seed is None, False)


def device_rng(seed: Any = None) -> Generator:
    """A Generator that draws on the device, repeatably. Its numbers are not NumPy's.

    >>> first, again = (braze.random.device_rng(7).normal(size=1000) for _ in range(2))
    >>> bool((first == again).all())
    True
    """
    return _generator(numpy.random.default_rng(_plain(seed)).bit_generator, True, True)
