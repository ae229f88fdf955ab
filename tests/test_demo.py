"""demos/analyse.py."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy
from matplotlib import image

DEMO = Path(__file__).parent.parent / "demos" / "analyse.py"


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
