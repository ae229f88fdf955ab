"""Adds members written in Python to a type written in C."""

import importlib
from collections.abc import Callable
from types import FunctionType
from typing import Any


def extends(target: type) -> Callable[[type], type]:
    """A class decorator that gives `target` the functions and properties in the class's body."""

    def add_members(body: type) -> type:
        for name, member in vars(body).items():
            if isinstance(member, FunctionType):
                member.__module__ = "braze"
                member.__qualname__ = f"{target.__name__.replace('array_base', 'ndarray')}.{name}"
            if isinstance(member, FunctionType | property | classmethod):
                setattr(target, name, member)
        return body

    return add_members


class OnDemand:
    """Holds the place of a member that `module` puts on the type when it is imported."""

    def __init__(self, module: str, name: str) -> None:
        self._module, self._name = module, name

    def __get__(self, instance: object, owner: type) -> Any:
        return getattr(importlib.import_module(self._module), self._name).__get__(instance, owner)
