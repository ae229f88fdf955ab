"""What braze lacks runs in NumPy, with one warning."""

import collections
import importlib
import pickle

import numpy
import pytest
from oracle import assert_matches, check, check_raises, sample

import braze
from braze import _fallback

X = sample((3, 4))
quiet = pytest.mark.filterwarnings("ignore::braze.FallbackWarning")


@pytest.fixture(autouse=True)
def nothing_has_fallen_back(monkeypatch):
    monkeypatch.delenv("BRAZE_STRICT", raising=False)
    monkeypatch.setattr(_fallback, "calls", collections.Counter())


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("array", lambda a: braze.array(["x", "y"])),
        ("stack", lambda a: braze.stack([a, numpy.full(a.shape, "x")])),
        ("stack", lambda a: numpy.stack([a, numpy.full(a.shape, "x")])),
        ("ndarray.astype", lambda a: a.astype(str)),
        ("multiply", lambda a: a * numpy.timedelta64(1, "s")),
        ("ufunc.reduce", lambda a: braze.add.reduce(a, dtype=object)),
        ("char.upper", lambda a: braze.char.upper(["x"])),
        ("polynomial.polynomial.polyval", lambda a: braze.polynomial.polynomial.polyval(a, [1, 2])),
    ],
)
def test_one_warning_at_the_callers_line(name, call):
    with pytest.warns(braze.FallbackWarning, match=f"^{name} runs in NumPy") as caught:
        call(braze.array(X))
        call(braze.array(X))
    assert [(warning.filename, warning.lineno) for warning in caught] == [(__file__, call.__code__.co_firstlineno)]
    assert _fallback.calls == {name: 2}


def test_an_installed_library_may_use_numpy_freely(monkeypatch):
    monkeypatch.setenv("BRAZE_STRICT", "1")
    library = compile("numpy.broadcast_arrays(a, [None])", "/lib/site-packages/plots.py", "eval")
    assert eval(library, {"numpy": numpy, "a": braze.ones(2)})[1].tolist() == [None, None]


def test_strict_mode(monkeypatch):
    monkeypatch.setenv("BRAZE_STRICT", "1")
    a = braze.zeros(2)
    with pytest.raises(NotImplementedError, match=r"add would run in NumPy .* BRAZE_STRICT=1"):
        braze.add(a, numpy.ones(2, "longdouble"), out=a)
    assert a.tolist() == [0, 0]


@pytest.mark.parametrize(
    "program",
    [
        lambda xp: xp.sqrt(numpy.array(["x"])),
        lambda xp: xp.array(["x"], float),
        lambda xp: xp.busday_count("no date", "2020-01-01"),
        lambda xp: xp.add(xp.broadcast_to(1.0, 2), numpy.ones(2, "longdouble"), out=xp.broadcast_to(1.0, 2)),
    ],
)
def test_numpys_error_comes_without_a_warning(program, monkeypatch):
    check_raises(program)
    monkeypatch.setenv("BRAZE_STRICT", "1")
    check_raises(program)


@quiet
def test_dates_strings_and_records():
    days = braze.arange("2024-02-27", "2024-03-02", dtype="datetime64[D]")
    assert str(days[braze.array([0.5, 3, 9, 1]).argmax()]) == "2024-02-29"
    labels, counts = braze.unique(["b", "a", "b"], return_counts=True)
    assert labels.tolist() == ["a", "b"]
    assert_matches(counts, numpy.array([1, 2]))
    table = braze.zeros(2, [("x", float), ("name", "U3")])
    table["x"] = braze.arange(2)
    assert table.tolist() == [(0, ""), (1, "")]


@quiet
def test_submodules():
    from braze.polynomial import Polynomial
    from braze.polynomial.chebyshev import chebval

    assert Polynomial is numpy.polynomial.Polynomial
    assert_matches(chebval(braze.array(X), [1, 2, 3]), numpy.polynomial.chebyshev.chebval(X, [1, 2, 3]))
    assert_matches(pickle.loads(pickle.dumps(chebval))(braze.ones(1), [1, 2]), numpy.array([3.0]))
    masked = braze.ma.masked_less(braze.array(X), 0)
    assert braze.mean(masked) == (braze.zeros(4) + masked).mean() == numpy.ma.masked_less(X, 0).mean()
    assert braze.ma.masked is numpy.ma.masked
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("braze.polynomial.nothing")


@quiet
@pytest.mark.parametrize(
    "program",
    [
        lambda xp, a: (xp.add(a, numpy.ones(4, "longdouble"), out=a) is a, a),
        lambda xp, a: (xp.add(1, numpy.ones(3, "longdouble"), a.T[1]) is None, a),
        lambda xp, a: (xp.copyto(a[::2], numpy.array(["1", "2", "3", "4"]), "unsafe") is None, a),
        lambda xp, a: (xp.ma.put(a, [1], [5]) is None, a),
    ],
)
def test_changes_reach_the_device_array(program):
    check(program, X)


@quiet
def test_a_view_that_is_really_a_copy_cannot_be_written():
    records = braze.zeros(4).view([("x", float), ("y", float)])
    with pytest.raises(ValueError, match="read-only"):
        records["x"] = 1


@pytest.mark.parametrize(
    "program",
    [
        lambda xp, a, out: xp.negative(a, out),
        lambda xp, a, out: xp.add(a, out, out=out, where=a > 0),
        lambda xp, a, out: xp.modf(a, out=(None, out))[1],
        lambda xp, a, out: a[None].max(0, out),
        lambda xp, a, out: xp.concatenate([a[:1], a[1:]], out=out),
        lambda xp, a, out: xp.clip(a, 0, 1, out),
        lambda xp, a, out: xp.maximum.accumulate(a, out=out),
        lambda xp, a, out: xp.copyto(out, a) or out,
    ],
)
def test_a_numpy_array_as_out(program, monkeypatch):
    monkeypatch.setenv("BRAZE_STRICT", "1")
    got, want = numpy.ones((4, 3)).T, numpy.ones((3, 4))
    assert program(braze, braze.array(X), got) is got
    numpy.testing.assert_array_equal(got, program(numpy, X, want))


@quiet
@pytest.mark.emulated
def test_results_go_where_the_operands_are():
    on_cpu = braze.asarray(X, device="cpu")
    assert braze.polynomial.polynomial.polyval(on_cpu, [1, 2]).device == "cpu"
    assert braze.full(2, numpy.longdouble(1), float, device=on_cpu.device).device == "cpu"
    assert braze.asarray(["x"], device=braze.Device()).tolist() == ["x"]
