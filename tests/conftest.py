"""Runs each test on every device. Without a GPU, tests marked `emulated` run on the emulator as well."""

import os
import subprocess
import sys

import emulator
import pytest

import braze
from braze import _core

# Asked in another process, because the emulator has to be in place before this one looks for a driver.
HAS_GPU = subprocess.run([sys.executable, "-c", "import braze; exit(not braze._core.gpus())"]).returncode == 0
EMULATES = not HAS_GPU and emulator.is_possible()
if EMULATES:
    os.environ["BRAZE_DEVICE"] = "cpu"
    emulator.install()


def pytest_addoption(parser):
    parser.addoption("--emulate-all", action="store_true", help="with no GPU, run every test on the emulator too")
    parser.addoption("--huge", action="store_true", help="run the tests that need 64 GB of GPU memory")
    parser.addoption("--no-pool", action="store_true", help="allocate each array by itself, for a memory checker")


def pytest_generate_tests(metafunc):
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    emulated = EMULATES and ("emulated" in marks or metafunc.config.getoption("emulate_all"))
    names = ["cuda"] if "gpu" in marks else ["cpu", "cuda"] if HAS_GPU or emulated else ["cpu"]
    metafunc.parametrize("device", names, indirect=True)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not HAS_GPU:
        pytest.skip("needs a GPU")
    if item.get_closest_marker("huge") and not item.config.getoption("huge"):
        pytest.skip("needs --huge")


@pytest.fixture(autouse=True)
def device(request):
    """The default device during the test."""
    with braze.Device(getattr(request, "param", None)) as entered:
        if request.config.getoption("no_pool"):
            braze.limit_memory(cached=0)
        yield entered


@pytest.fixture
def configure():
    """Changes the engine's settings until the test ends."""
    before = _core.configure()
    yield _core.configure
    _core.configure(**before)


@pytest.fixture(params=["interpreted", "compiled"])
def each_mode(request, device, configure):
    """Runs the test once with a GPU's kernels interpreted wherever they can be, and once with all compiled."""
    if request.param == "compiled" and device == "cpu":
        pytest.skip("the cpu device compiles nothing")
    configure(compile_after=0 if request.param == "compiled" else 1 << 60)
