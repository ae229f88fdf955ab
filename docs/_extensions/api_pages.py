"""Writes docs/api, a page for each public module, from the package's signatures and docstrings.

autodoc does not see the names that load on first use, nor the extension's own types of function.
"""

import importlib
import inspect
import pkgutil
import re
import shutil
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import braze
from braze._fallback import StandIn

_MARKUP = re.compile(r"(`+).*?\1|[*|]", re.DOTALL)


def public_modules(package: ModuleType = braze) -> Iterator[ModuleType]:
    yield package
    for found in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if not found.name.startswith("_"):
            yield from public_modules(importlib.import_module(f"{package.__name__}.{found.name}"))


def is_ours(value: Any) -> bool:
    """True for braze's own functions, methods and classes."""
    home = getattr(value, "__module__", None) or type(value).__module__
    return callable(value) and home.partition(".")[0] == "braze" and not isinstance(value, StandIn)


def members(owner: Any) -> Iterator[tuple[str, Any]]:
    """The public functions and classes of a module, or the methods and properties of a class."""
    if inspect.ismodule(owner):
        found = {name: getattr(owner, name) for name in getattr(owner, "__all__", dir(owner)) if name[0] != "_"}
        yield from sorted((name, value) for name, value in found.items() if is_ours(value))
        return
    found = {name: value for base in owner.__mro__[::-1] if is_ours(base) for name, value in vars(base).items()}
    for name, value in sorted(found.items()):
        if name[0] != "_" and not isinstance(value, StandIn):
            if isinstance(value, property) or inspect.isgetsetdescriptor(value):
                yield name, value
            elif callable(getattr(owner, name)):
                yield name, getattr(owner, name)


def _signature(value: Any, is_method: bool) -> str:
    """Without annotations, which say little where any array-like will do."""
    try:
        parameters = list(inspect.signature(value).parameters.values())
    except (TypeError, ValueError):  # a class that users do not call
        return ""
    if is_method and not inspect.ismethod(value) and parameters and parameters[0].name == "self":
        del parameters[0]
    return str(inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters]))


def is_borrowed(value: Any) -> bool:
    """True for a ufunc of NumPy's or SciPy's, whose docstring is theirs."""
    return isinstance(value, braze.ufunc) and "Parameters\n----" in inspect.getdoc(value)


def _paragraph(text: str) -> str:
    """Docstrings are written for `help`: stars and bars are mathematics, and lines of "name: text" are a list."""
    if text.startswith((">>>", " ")):
        return text
    text = _MARKUP.sub(lambda found: found[0] if found[1] else "\\" + found[0], text)
    return textwrap.indent(text, "- ") if all(re.match(r"\w+: ", line) for line in text.splitlines()) else text


def _docstring(value: Any) -> str:
    if is_borrowed(value):
        library = "scipy.special" if value.__module__ == "braze.special" else "numpy"
        return f"The ufunc `{library}.{value.__name__}`, on the device."
    return "\n\n".join(map(_paragraph, (inspect.getdoc(value) or "").split("\n\n")))


def _entries(owner: Any) -> Iterator[str]:
    in_class = inspect.isclass(owner)
    for name, value in members(owner):
        is_class = inspect.isclass(value) and not in_class
        kind = "class" if is_class else "function" if not in_class else "method" if callable(value) else "property"
        body = "\n\n".join([_docstring(value), *(_entries(value) if is_class else ())])
        signature = _signature(value, in_class) if callable(value) else ""
        yield f".. py:{kind}:: {name}{signature}\n\n{textwrap.indent(body, '   ')}\n"


def _write_pages(app: Any) -> None:
    folder = Path(app.srcdir, "api")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for module in public_modules():
        name = module.__name__
        heading = f"{name}\n{'=' * len(name)}\n\n.. py:module:: {name}\n\n{_docstring(module)}\n"
        (folder / f"{name}.rst").write_text("\n".join([heading, *_entries(module)]))


def setup(app: Any) -> None:
    app.connect("builder-inited", _write_pages)
