"""Where a quantile lies among `n` sorted values, counted from zero, by each of NumPy's methods.

The formulas take Python numbers and device arrays alike. Their terms are grouped to round as NumPy's do, since
one bit decides which element a discontinuous method picks.
"""

from collections.abc import Callable
from typing import Any

Rule = Callable[[Any, Any], Any]


def _ceil(x: Any) -> Any:
    return -(-x // 1)


def _nearest(n: Any, q: Any) -> Any:
    below, excess = divmod((n - 1) * q, 1)
    return below + ((excess > 0.5) | ((excess == 0.5) & (below % 2 == 1)))


def _closest_observation(n: Any, q: Any) -> Any:
    below, excess = divmod(n * q - 1 - 0.5, 1)
    return below + ((excess != 0) | (below % 2 == 0))


def _plotting_position(alpha: float) -> Rule:
    """Hyndman and Fan's family, where it treats both ends alike."""
    return lambda n, q: n * q + (alpha + q * (1 - alpha - alpha)) - 1


# These name an element.
PICKING: dict[str, Rule] = {
    "inverted_cdf": lambda n, q: _ceil(n * q - 1),
    "closest_observation": _closest_observation,
    "lower": lambda n, q: (n - 1) * q // 1,
    "higher": lambda n, q: _ceil((n - 1) * q),
    "nearest": _nearest,
}

# These give a place between two.
INTERPOLATING: dict[str, Rule] = {
    "linear": lambda n, q: (n - 1) * q,
    "midpoint": lambda n, q: ((n - 1) * q // 1 + _ceil((n - 1) * q)) * 0.5,
    "averaged_inverted_cdf": lambda n, q: n * q - 1,
    "interpolated_inverted_cdf": lambda n, q: n * q - 1,
    "hazen": _plotting_position(1 / 2),
    "weibull": _plotting_position(0),
    "median_unbiased": _plotting_position(1 / 3),
    "normal_unbiased": _plotting_position(3 / 8),
}
