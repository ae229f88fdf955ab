"""Runs in NumPy what braze lacks."""

import functools
import inspect
import operator
import os
import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy

from braze import _core


class FallbackWarning(UserWarning):
    """A call ran in NumPy, on the host. With BRAZE_STRICT=1 in the environment, it is an error instead."""


_Function = TypeVar("_Function", bound=Callable[..., Any])
_warned: set[str] = set()


def _report(name: str, reason: object) -> None:
    if os.environ.get("BRAZE_STRICT") == "1":
        raise NotImplementedError(f"{name} would run in NumPy ({reason}), which BRAZE_STRICT=1 forbids")
    if name not in _warned:
        _warned.add(name)
        warnings.warn(f"{name} runs in NumPy, on the host: {reason}", FallbackWarning, stacklevel=3)


def _to_host(value: Any) -> Any:
    if isinstance(value, _core.array_base):
        return _core.host_scalar(value) if isinstance(value, _core.scalar) else value.get()
    return type(value)(map(_to_host, value)) if type(value) in (list, tuple) else value


def _to_device(value: Any) -> Any:
    if type(value) is numpy.ndarray and value.dtype.char in "?bhilqBHILQefdFD":
        return _core.asarray(value)
    return type(value)(map(_to_device, value)) if type(value) in (list, tuple) else value


def stand_in(name: str, reason: object) -> Callable[..., Any]:
    """NumPy's function with the dotted `name`, made to take and give device arrays."""
    try:
        function = operator.attrgetter(name)(numpy)
    except AttributeError:  # one of braze's own, whose caller falls back instead
        raise _core.Unsupported(str(reason)) from None

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        result = function(*_to_host(args), **{key: _to_host(value) for key, value in kwargs.items()})
        _report(name, reason)
        return _to_device(result)

    return call


def routine(function: _Function) -> _Function:
    """Marks a public function: if it raises Unsupported, NumPy's function of the same name runs instead."""
    package = function.__module__.split(".")[1]
    name = function.__name__ if package.startswith("_") else f"{package}.{function.__name__}"

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except _core.Unsupported as error:
            reason = str(error)
        return stand_in(name, reason)(*args, **kwargs)

    return cast(_Function, call)


def attribute(name: str) -> Any:
    """What stands for a name of NumPy's that braze does not define."""
    if name.startswith("_") or not hasattr(numpy, name):
        raise AttributeError(f"module 'braze' has no attribute {name!r}")
    value = getattr(numpy, name)
    return stand_in(name, "braze lacks it") if callable(value) and not inspect.isclass(value) else value
