"""Answers for the names that `import braze` leaves undefined: braze's that load on first use, and NumPy's."""

import functools
import importlib
import inspect
import os
import re
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy

from braze._fallback import StandIn

# These compute nothing, so they serve as they are.
_SHARED_MODULES = {"core", "ctypeslib", "dtypes", "exceptions", "f2py", "typing", "version"}
_WELL_KNOWN = {"_CopyMode", "_NoValue"}  # private, but libraries use them
_SHARED_FUNCTIONS = {"isfortran", "test", "typename"}


def _is_function(value: Any) -> bool:
    return callable(value) and not inspect.isclass(value) and not hasattr(value, "__origin__")


@functools.cache
def _submodules() -> frozenset[str]:
    """The public submodules that braze has of its own."""
    files = os.listdir(os.path.dirname(__file__))
    return frozenset(found[1] for file in files if (found := re.fullmatch(r"([a-z]\w*|__config__)(\.py)?", file)))


@functools.cache
def _on_demand() -> dict[str, list[str]]:
    """For each name that loads on first use, its module and its name there."""
    with open(os.path.join(os.path.dirname(__file__), "_on_demand.pyi"), encoding="utf-8") as stub:
        return {name: home for *home, name in re.findall(r"^from (\S+) import (\w+) as (\w+)$", stub.read(), re.M)}


def top_level(name: str) -> Any:
    """An attribute of braze that is not among its globals yet."""
    if name in _on_demand():
        module, own_name = _on_demand()[name]
        return getattr(importlib.import_module(module), own_name)
    if name in _submodules():
        return importlib.import_module(f"braze.{name}")
    if name == "__all__":
        own = vars(sys.modules["braze"]).keys() - _submodules() | _on_demand().keys()
        public = (name for name in {*numpy.__all__, *own} if name[0] != "_" and "ipython" not in name)
        return [*sorted(public), "__array_namespace_info__", "__version__"]
    return attribute("braze", name)


def top_level_names() -> list[str]:
    """What `dir(braze)` gives."""
    numpys = (name for name in dir(numpy) if not name.startswith("_"))
    return sorted({*vars(sys.modules["braze"]), *_on_demand(), *_submodules(), *numpys})


@functools.cache
def attribute(module: str, name: str) -> Any:
    """What stands for `name` in braze's `module`: a stand-in for a function, and a class or constant as it is."""
    if name.startswith("_") and name not in _WELL_KNOWN:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    value = getattr(_original(module), name)  # NumPy's error says what has replaced a name that is gone
    if inspect.ismodule(value) and value.__name__.startswith("numpy.") and "._" not in value.__name__:
        return importlib.import_module("braze" + value.__name__.removeprefix("numpy"))
    path = f"{module}.{name}".removeprefix("braze.")
    return StandIn(path, value, "braze lacks it") if _is_function(value) and path not in _SHARED_FUNCTIONS else value


def _original(module: str) -> ModuleType:
    return importlib.import_module("numpy" + module.removeprefix("braze"))


class _Importer:
    """Makes `import braze.polynomial` work, for each public submodule that only NumPy has."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not name.startswith("braze.") or "._" in name:
            return None
        try:
            original = _original(name)
        except ModuleNotFoundError:
            return None
        return ModuleSpec(name, self, loader_state=original, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        original = module.__spec__.loader_state
        if module.__name__.split(".")[1] in _SHARED_MODULES:
            sys.modules[module.__name__] = original
            return
        public = [name for name in dir(original) if not name.startswith("_")]
        module.__doc__, module.__all__ = original.__doc__, list(getattr(original, "__all__", public))
        module.__getattr__ = functools.partial(attribute, module.__name__)
        module.__dir__ = public.copy


def install() -> None:
    """The importer comes last, so braze's own submodules win."""
    sys.meta_path.append(_Importer())
