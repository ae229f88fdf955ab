"""The demos, at small sizes."""

import importlib
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy
import pytest
from matplotlib import image
from scipy.optimize import curve_fit

DEMOS = Path(__file__).parent.parent / "demos"
DEMO = DEMOS / "analyse.py"


def test_the_demo_agrees_with_numpy_and_draws(device, tmp_path):
    picture = tmp_path / "picture.png"
    environment = {**os.environ, "BRAZE_DEVICE": str(device), "BRAZE_STRICT": "1"}
    done = subprocess.run([sys.executable, DEMO, "--picture", picture], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert f"on {device}," in done.stdout
    assert "braze agrees with NumPy" in done.stdout
    assert image.imread(picture).std() > 0.1


def test_the_demo_notices_wrong_answers():
    demo = runpy.run_path(str(DEMO))
    want = {"first": numpy.ones(3), "second": numpy.ones(3)}
    for wrong in [1, 1, 1.000001], [1, numpy.nan, 1], [[1.0] * 3], numpy.ones(3, "float32"):
        assert not demo["difference"]({**want, "second": numpy.array(wrong)}, want) <= demo["TOLERANCE"]


@pytest.fixture
def run(device, tmp_path, monkeypatch):
    """Runs a demo through its command line, checks that it draws, and gives its module and results."""
    monkeypatch.syspath_prepend(DEMOS)
    monkeypatch.setenv("BRAZE_STRICT", "1")
    monkeypatch.setenv("BRAZE_DEVICE", str(device))

    def run(name, **sizes):
        demo, seen = importlib.import_module(name), []
        monkeypatch.setattr(sys, "argv", [name, "--picture", str(tmp_path / "picture.png")])
        demo.main(demo.analyse, lambda figure, results: (seen.append(results), demo.draw(figure, results)), **sizes)
        assert image.imread(tmp_path / "picture.png").std() > 0.05
        return demo, seen[0]

    return run


def test_compression_errors_are_those_predicted(run):
    demo, results = run("svd_compression", step=6)
    numpy.testing.assert_allclose(results["errors"], results["predicted"].get()[list(demo.RANKS)], rtol=1e-9)


def test_the_spectrogram_follows_the_tone(run):
    demo, results = run("spectrogram", seconds=0.5)
    assert abs(results["miss"]).max() < demo.RATE / demo.FRAME


def test_the_modes_are_the_waves(run):
    demo, results = run("dynamic_modes", size=16)
    numpy.testing.assert_allclose(results["rates"].get(), demo.RATES, atol=0.02)


def test_the_pattern_is_numpys(run, monkeypatch):
    demo, results = run("reaction_diffusion", size=32, steps=90)
    monkeypatch.setattr(demo, "np", numpy)
    want = demo.analyse(32, 90)["snapshots"][90]
    assert want.max() > 0.2
    numpy.testing.assert_array_equal(results["snapshots"][90].get(), want, strict=True)


def test_the_price_is_the_formulas(run):
    demo, results = run("option_pricing", paths=20_000)
    prices = {name: float(estimates[-1]) for name, estimates in results["estimates"].items()}
    assert abs(prices["European"] - demo.black_scholes()) < 4 * results["error"] < 0.5
    assert 0 < prices["knock-out"] < prices["Asian"] < prices["European"]


def test_the_fits_are_scipys(run):
    _, results = run("fit_many_series", series=500)
    t, y, truth, fitted = (results[name].get() for name in ("t", "y", "truth", "fitted"))
    assert abs(fitted - truth).max() < 0.25
    for series in range(0, 500, 50):
        want, _ = curve_fit(lambda t, a, rate, b: a * numpy.exp(-rate * t) + b, t, y[:, series], truth[:, series])
        numpy.testing.assert_allclose(fitted[:, series], want, atol=1e-5)


def test_dask_finds_the_patterns(run, capsys):
    pytest.importorskip("distributed")
    pytest.importorskip("braze._dask")
    _, results = run("larger_than_memory", size=0.04, limit=4.0, workers=1)
    assert abs(results["match"]).min() > 0.9
    assert "100% Completed" in capsys.readouterr().out


def test_the_notebook_runs(device, tmp_path, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    for name, value in {"BRAZE_DEVICE": device, "IPYTHONDIR": tmp_path, "JUPYTER_RUNTIME_DIR": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("BRAZE_STRICT", "1")
    notebook = nbclient.execute(nbformat.read(DEMOS / "tour.ipynb", 4), timeout=120)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    pages = [output.data["text/html"] for output in outputs if "text/html" in output.get("data", ())]
    printed = "".join(output.get("text", "") for output in outputs)
    assert sum("image/png" in output.get("data", ()) for output in outputs) == 2
    assert [page.partition(">")[0].split()[0] for page in pages] == ["<svg", "<table"]
    assert "fused kernels" in printed
    assert re.search(r"^([1-9]\d*) \1$", printed, re.MULTILINE)
