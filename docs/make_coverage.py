"""Writes coverage.rst: which of NumPy's names braze defines. Run it after adding a function."""

import importlib
import inspect
import operator
import textwrap
from collections.abc import Iterator
from pathlib import Path

import numpy

import braze
from braze._fallback import StandIn

PAGE = Path(__file__).with_name("coverage.rst")
MODULES = ["", ".linalg", ".fft", ".random", ".lib.stride_tricks", ".lib.scimath"]
CLASSES = ["ndarray", "ufunc", "random.Generator"]
PLACES = {
    "device": "braze's own. Arrays are made or computed on the device; readers and writers add a transfer to NumPy's",
    "fallback": "runs in NumPy on host copies, with one ``FallbackWarning``",
    "shared": "NumPy's own constant, type or helper, which needs no device",
    "absent": "not there",
}
INTRODUCTION = """\
.. Written by docs/make_coverage.py.

Coverage
========

Where each public name of NumPy {version} runs. A function of braze's own still falls back for a dtype that devices
lack; `differences <differences.rst>`_ has the rules. Every function in NumPy's other submodules, such as ``ma``,
``polynomial`` and ``strings``, falls back. `Seeded random numbers <random.rst>`_ are mostly drawn on the host.
"""


def _place(owner: object, original: object, name: str) -> str:
    if not hasattr(owner, name):
        return "absent"
    value = getattr(owner, name)
    if isinstance(value, StandIn):
        return "fallback"
    return "shared" if value is getattr(original, name) else "device"


def survey() -> Iterator[tuple[str, dict[str, str]]]:
    """Each namespace or class, with the place of each of its names."""
    for path in MODULES:
        owner, original = (importlib.import_module(package + path) for package in ("braze", "numpy"))
        public = [name for name in getattr(original, "__all__", dir(original)) if name[0] != "_"]
        names = [name for name in public if not inspect.ismodule(getattr(original, name))]
        yield "numpy" + path, {name: _place(owner, original, name) for name in names}
    for path in CLASSES:
        owner, original = (operator.attrgetter(path)(package) for package in (braze, numpy))
        yield f"numpy.{path}", {name: _place(owner, original, name) for name in dir(original) if name[0] != "_"}


def _table(rows: dict[str, str]) -> str:
    lines = [".. list-table::", ""]
    for label, text in rows.items():
        lines += f"   * - {label}", textwrap.fill(text, 120, initial_indent="     - ", subsequent_indent=" " * 7)
    return "\n".join(lines) + "\n"


def render() -> str:
    """The page's text."""
    parts = [INTRODUCTION.format(version=".".join(numpy.__version__.split(".")[:2])), _table(PLACES)]
    for title, places in survey():
        groups = {place: sorted(name for name in places if places[name] == place) for place in PLACES}
        rows = {
            f"{place} ({len(names)})": " ".join(f"``{name}``" for name in names)
            for place, names in groups.items()
            if names
        }
        parts += f"{title}\n{'-' * len(title)}\n", _table(rows)
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(render())
