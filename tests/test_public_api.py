"""Every public function can be looked up: by help, by inspect.signature, by completion and in the manual."""

import contextlib
import ctypes
import importlib
import inspect
import pydoc
import re
import runpy
from pathlib import Path

import pytest
from oracle import needs

import braze

DOCS = Path(__file__).parent.parent / "docs"
API = runpy.run_path(str(DOCS / "_extensions" / "api_pages.py"))
MODULES = {module.__name__: module for module in API["public_modules"]()}
# These follow the manuals of NVIDIA, MOT, neurotools and scikit-cuda, name for name.
MIRRORS = ("braze.cublas", "braze.cudart", "braze.cufft", "braze.cusolver", "braze.custom.", "braze.skcuda")
BUILT_IN_CONSTRUCTORS = (BaseException, ctypes.Structure, braze.ufunc)


def everything(module):
    for name, value in API["members"](module):
        yield name, value
        if inspect.isclass(value):
            yield from ((f"{name}.{key}", member) for key, member in API["members"](value))


def has_signature(value):
    try:
        return bool(inspect.signature(value))
    except (TypeError, ValueError):
        return issubclass(value, BUILT_IN_CONSTRUCTORS) if inspect.isclass(value) else not callable(value)


def test_each_kind_of_name_is_seen():
    assert {"sin", "sum", "meshgrid", "profile", "ndarray.get", "Event.done"} <= dict(everything(braze)).keys()
    assert {"braze.linalg", "braze.lib.scimath"} <= MODULES.keys()


@pytest.mark.parametrize("name", MODULES)
def test_functions_have_docstrings_and_signatures(name):
    if name == "braze":
        needs("numpy", "2.4.0", "lack the signatures of the readers that braze wraps")
    module = MODULES[name]
    found = dict(everything(module))
    assert module.__doc__
    assert [key for key, value in found.items() if not inspect.getdoc(value)] == []
    assert [key for key, value in found.items() if not has_signature(value)] == []
    assert {key.partition(".")[0] for key in found} <= set(dir(module))


@pytest.mark.parametrize("value", [braze.sum, braze.sin, braze.meshgrid, braze.ndarray.reshape, braze.Stream], ids=str)
def test_help_shows_the_signature_and_the_docstring(value):
    text = pydoc.plain(pydoc.render_doc(value))
    assert f"{value.__name__}(" in text
    assert inspect.getdoc(value).splitlines()[0] in text


@pytest.mark.parametrize("name", [name for name in MODULES if not name.startswith(MIRRORS)])
def test_functions_that_are_not_numpys_have_examples(name):
    known = []
    with contextlib.suppress(ModuleNotFoundError):
        known += dir(importlib.import_module(name.replace("braze", "numpy")))
        known += re.findall(r"``(\w+)``", (DOCS / "coverage.rst").read_text())  # those of later releases too
    own = {key: value for key, value in API["members"](MODULES[name]) if key not in known}
    bare = {key: value for key, value in own.items() if ">>>" not in inspect.getdoc(value)}
    assert [key for key, value in bare.items() if not inspect.isclass(value) and not API["is_borrowed"](value)] == []
