"""Tables of one-line NumPy programs, which must behave under braze as they do under NumPy.

A line sees `np` and fresh copies of the arrays in SAMPLES. Its value is that of its last statement, and the samples
that it names are compared afterwards too. A prefix such as "2.3+" names the first NumPy that behaves so.
"""

import ast
import re

import numpy
import pytest
from oracle import check, check_raises, sample

SAMPLES = {
    "z": sample(()),
    "v": sample(7, seed=1),
    "w": sample(7, seed=2),
    "m": sample((4, 5), seed=3),
    "q": sample((4, 4), seed=4),
    "t": sample((2, 3, 4), seed=5),
    "f": sample((4, 5), "float32", 6),
    "h": sample(7, "float16", 7),
    "c": sample((4, 5), "complex128", 8),
    "n": sample((4, 5), "int16", 9),
    "u": sample((3, 11), "uint8", 10),
    "b": sample((4, 5), "bool", 11),
    "i": numpy.array([3, 0, -1, 3, 1]),
    "e": numpy.empty((0, 5)),
    "odd": numpy.array([[numpy.nan, 1.5, -2.5], [numpy.inf, -0.0, -numpy.inf], [numpy.nan] * 3, [4, numpy.nan, 0.5]]),
}
_VERSION = tuple(map(int, numpy.__version__.split(".")[:2]))


def table(text):
    """Parametrises a test's `line` with the lines of `text` that this NumPy can judge."""
    found = (re.fullmatch(r"(?:2\.(\d+)\+ )?(.+)", line.strip()) for line in text.strip().splitlines())
    return pytest.mark.parametrize("line", [own[2] for own in found if (2, int(own[1] or 0)) <= _VERSION])


def _program(line, samples, constants):
    tree = ast.parse(line)
    names = sorted({node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} & samples.keys())
    last = compile(ast.Expression(tree.body.pop().value), "line", "eval")
    rest = compile(tree, "line", "exec")

    def run(xp, *arrays):
        scope = {"np": xp, "numpy": numpy, **constants, **dict(zip(names, arrays, strict=True))}
        exec(rest, scope)
        return eval(last, scope), arrays

    return run, *(samples[name] for name in names)


def check_line(line, ulps=0, scale=None, constants=None, **samples):
    check(*_program(line, SAMPLES | samples, constants or {}), ulps=ulps, scale=scale)


def check_line_raises(line):
    check_raises(*_program(line, SAMPLES, {}))
