"""The examples in docstrings, in the README and in the docs."""

import doctest
import importlib.util
import pkgutil
import re
from pathlib import Path

import numpy
import pytest

import braze

ROOT = Path(__file__).parent.parent


def documented(name, value):
    """The names and docstrings of an object and its members. doctest's own finder passes over C functions."""
    yield name, value.__doc__
    if isinstance(value, type):
        for key, member in vars(value).items():
            if is_ours(member) or isinstance(member, property):
                yield f"{name}.{key}", member.__doc__


def is_ours(value):
    borrows_its_docstring = isinstance(value, braze.ufunc)
    return str(getattr(value, "__module__", "")).startswith("braze") and not borrows_its_docstring


def docstrings():
    names = [found.name for found in pkgutil.walk_packages(braze.__path__, "braze.")]
    if importlib.util.find_spec("dask") is None:
        names.remove("braze._dask")
    for module in map(importlib.import_module, ["braze", *names]):
        yield module.__name__, module.__doc__
        for key, value in list(vars(module).items()):
            if is_ours(value):
                yield from documented(f"{module.__name__}.{key}", value)


def examples():
    """Each text that has examples, under the first name it is found by."""
    pages = [(path.name, path.read_text()) for path in [ROOT / "README.rst", *sorted(ROOT.glob("docs/*.rst"))]]
    numpys = {getattr(value, "__doc__", None) for value in vars(numpy).values() if callable(value)}
    names = {}
    for name, text in [*docstrings(), *pages]:
        if isinstance(text, str) and ">>>" in text and text not in numpys:
            names.setdefault(text, name)
    return {name: text for text, name in names.items()}


EXAMPLES = examples()


def test_examples_are_found_in_python_and_in_c():
    for value in braze.explain, braze.trapezoid, braze.Device, braze.ndarray.get:
        assert value.__doc__ in EXAMPLES.values()


NEEDS_A_GPU = {"libraries.rst"}


@pytest.mark.parametrize("name", [pytest.param(n, marks=[pytest.mark.gpu] * (n in NEEDS_A_GPU)) for n in EXAMPLES])
def test_example(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module in re.findall(r">>> import (\w+)", EXAMPLES[name]):
        pytest.importorskip(module)
    test = doctest.DocTestParser().get_doctest(EXAMPLES[name], {"braze": braze}, name, name, 0)
    report = []
    outcome = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(test, out=report.append)
    assert outcome.failed == 0, "".join(report)
