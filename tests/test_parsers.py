"""Whatever text or bytes our parsers are given, they read it rightly or refuse it. `make fuzz` tries far more."""

import contextlib
import os

import hypothesis
import numpy
import pytest
from hypothesis import strategies
from oracle import assert_matches, sample

import braze
from braze import _kernel_cache
from braze.custom import CompileError, _parsing, mot


@pytest.fixture(autouse=True)
def once(device):
    if device != "cpu":
        pytest.skip("parsing is the same for every device")


def texts(*pieces, max_size=20):
    return strategies.lists(strategies.sampled_from(pieces), max_size=max_size).map("".join)


TERMS = strategies.lists(texts(*"iijjkkI", "...", " ", max_size=3), min_size=1, max_size=3).map(",".join)
SUBSCRIPTS = TERMS | strategies.tuples(TERMS, texts(*"ijkI", "...", " ", max_size=3)).map("->".join)
SUBSCRIPTS |= texts(*"ij,,.->1é ", "->", "...", max_size=8)


@hypothesis.given(SUBSCRIPTS, strategies.data())
def test_einsum_takes_and_refuses_what_numpy_does(subscripts, data):
    operands = []
    for seed, term in enumerate(subscripts.partition("->")[0].split(",")):
        ndim = sum(map(str.isalpha, term)) + data.draw(strategies.integers(0, 2 * ("." in term)))
        operands.append(sample([data.draw(strategies.sampled_from([2, 2, 2, 1, 3])) for _ in range(ndim)], int, seed))
    try:
        wanted = numpy.einsum(subscripts, *operands)
    except ValueError:
        with pytest.raises(ValueError, match="einsum"):
            braze.einsum(subscripts, *operands)
    else:
        assert_matches(braze.asarray(braze.einsum(subscripts, *operands)), numpy.asarray(wanted))


GAPS = texts(" ", "\n", "/* ){;' */", '// }(" \n', "\n#define BRACE {\n", max_size=2).map(" {} ".format)
TYPES = strategies.sampled_from(["float", "unsigned long", "const float *", "global double4*", "struct pair *"])
BODIES = texts("x = a[0];", "if (x) { f(1, 2); }", 's = "}\\"";', "c = '{';", "c = '\\'';", "/* } */", max_size=4)
OTHERS = ["", "int table[2] = {1, 2};", "struct pair { int a, b; };", "float declared(int a);", "int n = sizeof(int);"]
FUNCTIONS = strategies.tuples(strategies.sampled_from(OTHERS), GAPS, TYPES, strategies.lists(TYPES, max_size=3), BODIES)


@hypothesis.given(strategies.lists(FUNCTIONS, max_size=3))
def test_c_functions_are_found_whatever_surrounds_them(functions):
    text, wanted = "", []
    for number, (other, gap, result, types, body) in enumerate(functions):
        parameters = tuple(f"{kind} p{index}" for index, kind in enumerate(types))
        text += f"{other}{gap}{result}{gap}f{number}{gap}({f',{gap}'.join(parameters)}{gap}){gap}{{{body}}}"
        wanted.append((result, f"f{number}", parameters, body))
    assert [found[:4] for found in _parsing.definitions(text)] == wanted


DEBRIS = texts(*"(){}[],;*=#'\"\\\n é\0", "/*", "*/", "//", " float ", " global ", " const ", " f ", " x ", "4", "()")


@hypothesis.given(DEBRIS, strategies.integers(0, 60), strategies.integers(0, 9))
def test_damaged_c_is_read_or_refused(debris, place, length):
    whole = "float f(global const float* row, int n, float m[2][3]) { return row[n]; }"
    text = whole[:place] + debris + whole[place + length :]
    with contextlib.suppress(CompileError):
        for found in _parsing.definitions(text):
            assert found.name in text[found.start : found.end]
            assert text[: found.end].endswith("{" + found.body + "}")
    with contextlib.suppress(CompileError, ValueError):
        assert mot.parse_cl_function(text).get_cl_function_name() in text


@pytest.mark.parametrize("piece", ["(", "/*", '"', "a ", " ", "#\\\n", "f() ", "'\\", '"\\'])
def test_long_runs_in_c_take_no_longer_than_their_length(piece):
    """A parser that backtracks over them would need minutes."""
    with contextlib.suppress(CompileError):
        assert len(_parsing.definitions(piece * 100_000 + "=(){}")) <= 1


def test_a_damaged_cache_entry_is_never_used(monkeypatch, tmp_path):
    monkeypatch.setenv("BRAZE_CACHE_DIR", os.fspath(tmp_path))
    _kernel_cache.cached(b"recipe", lambda: b"machine code")
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()

    @hypothesis.given(strategies.integers(0, len(whole)), strategies.integers(0, len(whole)), strategies.binary())
    def test(start, length, debris):
        path.write_bytes(whole[:start] + debris + whole[start + length :])
        assert _kernel_cache.cached(b"recipe", lambda: b"machine code") == b"machine code"
        assert path.read_bytes() == whole

    test()
