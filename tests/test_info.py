"""python -m braze --info."""

import os
import re
import subprocess
import sys

import pytest

import braze
from braze import _core, _libraries

GPU = {"name": "A card", "architecture": 90, "bytes": 3 << 30, "driver": 12040}


def test_the_command_reports_a_bad_setting_instead_of_failing():
    command, environment = [sys.executable, "-m", "braze", "--info"], os.environ | {"BRAZE_DEVICE": "gpu"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert re.search(rf"^braze +{braze.__version__}$", done.stdout, re.MULTILINE)
    assert re.search(r"^error +unknown device 'gpu'", done.stdout, re.MULTILINE)


def test_what_is_missing_comes_with_its_fix(monkeypatch):
    def locate(library, driver):
        raise braze.CudaError(f"install {library} for {driver}")

    monkeypatch.setattr(_core, "gpus", list)
    assert "nvidia-smi" in braze.show_config("dicts")["gpus"]
    monkeypatch.setattr(_core, "gpus", lambda: [GPU])
    monkeypatch.setattr(_libraries, "locate", locate)
    facts = braze.show_config("dicts")
    assert (facts["cuda:0"], facts["driver"]) == ("A card, sm_90, 3.0 GiB", "CUDA 12.4")
    assert facts["cufft"] == "install cufft for 12040"


@pytest.mark.gpu
def test_each_library_has_its_version():
    facts = braze.show_config("dicts")
    for library in "nvrtc", "cublas", "cufft", "cusolver":
        assert re.match(r"1\d\.\d+(\.\d+)? at /", facts[library])
