"""demos/benchmarks/sweep_functions.py, without its timings. On a GPU the sweep makes these checks as it runs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

SWEEP = Path(__file__).parent.parent / "demos" / "benchmarks" / "sweep_functions.py"


def test_every_function_has_a_benchmark_that_gives_numpys_answer(device):
    if device != "cpu":
        pytest.skip("the table is the same for every device")
    environment = {**os.environ, "BRAZE_DEVICE": "cpu"}
    done = subprocess.run([sys.executable, SWEEP, "--check"], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith(" 0 faults\n")
