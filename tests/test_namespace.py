"""The names in braze, and the functions among them that compute nothing on a device."""

import importlib
import io
import os
import pickle
import subprocess
import sys

import numpy
import pytest
from oracle import assert_matches, check, check_raises, sample

import braze

QUESTIONS = {
    "ndim": lambda xp, a: [xp.ndim(x) for x in (a, [a[0, :2], a[1, :2]], 1)],
    "shape": lambda xp, a: [xp.shape(x) for x in (a, [a[0, :2], a[1, :2]], 1)],
    "size": lambda xp, a: [xp.size(a), xp.size(a, 1), xp.size([1, 2])],
    "result_type": lambda xp, a: xp.result_type(a, 1.0, "int8").name,
    "can_cast": lambda xp, a: [xp.can_cast(a, "float64"), xp.can_cast(a, int, "same_kind")],
    "common_type": lambda xp, a: xp.common_type(a).__name__,
    "min_scalar_type": lambda xp, a: xp.min_scalar_type(a).name,
    "complex": lambda xp, a: [xp.iscomplexobj(a), xp.isrealobj([a[0, 0]]), xp.iscomplexobj(1j)],
    "isscalar": lambda xp, a: [xp.isscalar(x) for x in (a, 1, "text")],
    "broadcast": lambda xp, a: xp.broadcast_shapes(a.shape, (1, 1, 1)),
    "iterable": lambda xp, a: xp.iterable(a),
    "finfo": lambda xp, a: float(xp.finfo(a.dtype).eps),
}


@pytest.mark.parametrize("xp", [braze, numpy], ids=["braze", "through NumPy"])
@pytest.mark.parametrize("name", QUESTIONS)
def test_questions_download_nothing(name, xp):
    shape = (10**6, 10**6)
    huge = braze.broadcast_to(braze.ones((), "float32"), shape)
    assert QUESTIONS[name](xp, huge) == QUESTIONS[name](numpy, numpy.broadcast_to(numpy.float32(1), shape))


def test_a_ragged_list_has_no_shape():
    check_raises(lambda xp: xp.shape([xp.ones(2), xp.ones(3)]))


def test_broadcast():
    def program(xp, a):
        pairs = xp.broadcast(xp.broadcast(a, [[1], [2]]), 5.0)
        return pairs.shape, pairs.size, pairs.numiter, list(pairs), pairs.index, pairs.reset() or next(pairs)

    check(program, sample(3))


def test_every_name_of_numpy_is_there():
    assert {name for name in numpy.__all__ if name[0] != "_"} <= set(braze.__all__) <= set(dir(braze))
    assert all(hasattr(braze, name) for name in braze.__all__)
    with pytest.raises(AttributeError):
        braze.no_such_name  # noqa: B018


def test_aliases_are_those_of_numpy():
    for name, value in vars(numpy).items():
        if isinstance(value, numpy.ufunc) and value.signature is None and name != "isnat":
            assert getattr(braze, name) is getattr(braze, value.__name__)
            assert isinstance(getattr(braze, name), braze.ufunc)


def test_types_are_numpys():
    assert braze.float32 is numpy.float32
    for module in "dtypes", "exceptions", "typing":
        assert importlib.import_module(f"braze.{module}") is importlib.import_module(f"numpy.{module}")


def test_functions_can_be_pickled():
    for function in braze.sin, braze.sum, braze.stack, braze.load, braze.shape:
        assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize("action", ["raise", "call", "log", "print"])
def test_acting_on_floating_point_errors_is_refused(action):
    before = braze.geterr()
    for function in braze.errstate, braze.seterr:
        with pytest.raises(NotImplementedError, match=f"divide='{action}'"):
            function(divide=action)
    assert braze.geterr() == before


def test_errstate_governs_numpy():
    with braze.errstate(divide="ignore"):
        assert numpy.float64(1) / 0 == braze.ones(1)[0] / 0 == braze.inf


def test_show_config(capsys, device):
    braze.__config__.show()
    assert f"default device  {device}" in capsys.readouterr().out


def test_testing():
    a = braze.arange(3.0)
    braze.testing.assert_equal({"key": [a, a.sum()]}, {"key": [[0, 1, 2], 3]})
    braze.testing.assert_allclose(a, a + 1e-9, atol=1e-8)
    with pytest.raises(AssertionError):
        braze.testing.assert_equal(a, a + 1)
    with braze.testing.assert_raises(AssertionError):
        braze.testing.assert_array_equal(a, a.astype(int), strict=True)


def test_binary_files(tmp_path, monkeypatch):
    monkeypatch.setenv("BRAZE_STRICT", "1")
    host = sample((3, 4)).T
    a = braze.asarray(host)
    braze.save(tmp_path / "one", a)
    numpy.savez(tmp_path / "many", a, total=a[0, 0], names=["x"])
    assert_matches(braze.load(tmp_path / "one.npy"), host)
    assert isinstance(braze.load(tmp_path / "one.npy", mmap_mode="r"), numpy.memmap)
    with braze.load(tmp_path / "many.npz") as archive:
        assert_matches([archive["arr_0"], dict(archive)["total"]], [host, numpy.array(host[0, 0])])
        assert archive["names"].tolist() == ["x"]


def test_text_and_buffers(monkeypatch):
    monkeypatch.setenv("BRAZE_STRICT", "1")

    def program(xp, a):
        text = io.StringIO()
        xp.savetxt(text, a, delimiter=";", header="title")
        return (
            xp.loadtxt(io.StringIO(text.getvalue()), delimiter=";", unpack=True),
            xp.genfromtxt(io.StringIO("1,,3"), delimiter=","),
            xp.frombuffer(b"abcd", "uint16"),
            xp.fromiter((x * 2 for x in a[0]), "float32"),
            xp.fromstring("1 2", sep=" "),
        )

    check(program, sample((3, 4)))
    check_raises(lambda xp: xp.loadtxt(io.StringIO("1 x")))


def test_the_routines_load_on_first_use(device):
    if device != "cpu":
        pytest.skip("the same on every device")
    script = """
import sys, braze
def loaded():
    return {name.split(".")[1] for name in sys.modules if name.startswith("braze.")}
assert {"stack", "emath", "linalg", "ma"} <= set(dir(braze)) & set(braze.__all__)
assert loaded().isdisjoint({"_routines", "fft", "linalg", "lib", "random"}), loaded()
assert braze.add.outer([1], [2]).shape == (1, 1) and braze.matmul.nin == 2
from braze import *
assert stack is vars(braze)["stack"] and emath is braze.lib.scimath
"""
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"BRAZE_DEVICE": "cpu"})


@pytest.mark.parametrize("over", [braze.frombuffer, lambda shared: braze.ndarray(2, buffer=shared)])
def test_a_writable_buffer_stays_shared(over):
    shared = bytearray(16)
    a = over(shared)
    a[:] = braze.arange(2.0)
    a += braze.ones(2)
    assert numpy.frombuffer(shared).tolist() == [1, 2]
    shared[:8] = bytes(8)
    assert_matches(braze.add(a, 0), numpy.array([0.0, 2.0]))
