"""numpy.testing, whose assertions take device arrays and scalars as they take NumPy's."""

import functools
from collections.abc import Callable
from typing import Any

import numpy.testing

from braze._round_trip import RoundTrip

__all__ = list(numpy.testing.__all__)


def _on_host(assertion: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(assertion)
    def call(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        trip = RoundTrip()
        return assertion(*trip.to_host(args), **trip.to_host(kwargs))

    return call


assert_allclose = _on_host(numpy.testing.assert_allclose)
assert_almost_equal = _on_host(numpy.testing.assert_almost_equal)
assert_approx_equal = _on_host(numpy.testing.assert_approx_equal)
assert_array_almost_equal = _on_host(numpy.testing.assert_array_almost_equal)
assert_array_almost_equal_nulp = _on_host(numpy.testing.assert_array_almost_equal_nulp)
assert_array_compare = _on_host(numpy.testing.assert_array_compare)
assert_array_equal = _on_host(numpy.testing.assert_array_equal)
assert_array_less = _on_host(numpy.testing.assert_array_less)
assert_array_max_ulp = _on_host(numpy.testing.assert_array_max_ulp)
assert_equal = _on_host(numpy.testing.assert_equal)


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(numpy.testing, name)


def __dir__() -> list[str]:
    return __all__
