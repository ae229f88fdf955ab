"""What inspect.signature gives for a ufunc. NumPy's own have no signature before 2.4."""

import functools
from inspect import Parameter, Signature

_OPTIONS = {"where": True, "casting": "same_kind", "order": "K", "dtype": None, "subok": True, "signature": None}


@functools.cache
def of_ufunc(nin: int, nout: int) -> Signature:
    inputs = ["x"] if nin == 1 else [f"x{number}" for number in range(1, nin + 1)]
    return Signature(
        [
            *(Parameter(name, Parameter.POSITIONAL_ONLY) for name in inputs),
            Parameter("out", Parameter.POSITIONAL_OR_KEYWORD, default=None if nout == 1 else (None,) * nout),
            *(Parameter(name, Parameter.KEYWORD_ONLY, default=default) for name, default in _OPTIONS.items()),
        ]
    )
