"""NumPy's handling of floating-point errors. Devices detect none, so a request to act on them is refused."""

from typing import Any

import numpy


def _refuse_actions(function: str, settings: dict[str, Any]) -> None:
    for error, action in settings.items():
        if action in ("raise", "call", "log", "print"):
            raise NotImplementedError(
                f"{function}: {error}={action!r} cannot be honoured, since braze does not detect floating-point "
                "errors; test results with isfinite()"
            )


class errstate(numpy.errstate):
    """A context with other settings for what runs in NumPy. Only "ignore" and "warn" are accepted."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        _refuse_actions("errstate", settings)


def seterr(all: Any = None, divide: Any = None, over: Any = None, under: Any = None, invalid: Any = None) -> Any:
    """Change the settings for what runs in NumPy, and return the old ones. Only "ignore" and "warn" are accepted."""
    settings = {"all": all, "divide": divide, "over": over, "under": under, "invalid": invalid}
    _refuse_actions("seterr", settings)
    return numpy.seterr(**settings)
