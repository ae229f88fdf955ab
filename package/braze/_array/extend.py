"""Adds members written in Python to a type written in C."""

from collections.abc import Callable
from types import FunctionType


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
