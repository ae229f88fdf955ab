"""What happens on a machine that has a driver but not NVIDIA's libraries."""

import inspect
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from cuda import pathfinder

import braze
from braze import _libraries

INSTALLER = Path(__file__).parent.parent / "tools" / "install_for_gpu.py"


@pytest.fixture
def installed(monkeypatch):
    """The libraries that can be found, as a dict of paths that starts empty."""
    paths = {}

    def load(library):
        if library not in paths:
            raise pathfinder.DynamicLibNotFoundError(library)
        return SimpleNamespace(abs_path=paths[library])

    monkeypatch.setattr(pathfinder, "load_nvidia_dynamic_lib", load)
    monkeypatch.setattr(_libraries, "locate", inspect.unwrap(_libraries.locate))  # without its cache, or the emulator
    return paths


@pytest.mark.parametrize("library", ["nvrtc", "cublas", "cufft", "cusolver"])
@pytest.mark.parametrize(("driver", "extra"), [(12040, "cuda12"), (13000, "cuda13")])
def test_the_error_names_the_library_and_the_install_command(installed, library, driver, extra):
    with pytest.raises(braze.CudaError, match=rf"{library}.*pip install 'braze\[{extra}\]'"):
        _libraries.locate(library, driver)


@pytest.mark.parametrize(("library", "in_cuda_13"), [("nvrtc", 13), ("cublas", 13), ("cufft", 12), ("cusolver", 12)])
def test_a_library_newer_than_the_driver_or_older_than_cuda_12_is_refused(installed, library, in_cuda_13):
    installed[library] = path = f"/toolkit/lib{library}.so.{in_cuda_13}.0.1"
    assert _libraries.locate(library, 13000) == path.encode()
    with pytest.raises(braze.CudaError, match=r"newer driver.*pip install 'braze\[cuda12\]'"):
        _libraries.locate(library, 12080)
    installed[library] = f"/toolkit/lib{library}.so.{in_cuda_13 - 2}"
    with pytest.raises(braze.CudaError, match="too old; remove CUDA 11"):
        _libraries.locate(library, 12040)


def test_the_error_reaches_the_caller_and_the_cpu_still_works():
    program = """
from cuda import pathfinder

def load(library):
    raise pathfinder.DynamicLibNotFoundError(library)

pathfinder.load_nvidia_dynamic_lib = load
import braze
print(braze.ones(3, device="cpu").sum())
braze._core.compile_source("", 90)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "3.0\n"
    assert "CudaError" in done.stderr
    assert "pip install 'braze[cuda13]'" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(("driver", "architecture", "cuda"), [(13000, 90, 13), (12060, 90, 12), (13000, 70, 12)])
def test_make_installs_the_matching_extra_only_if_it_is_needed(installed, driver, architecture, cuda):
    pip_arguments = runpy.run_path(str(INSTALLER))["pip_arguments"]
    installed.update(
        nvrtc="/toolkit/libnvrtc.so.12", cublas="/toolkit/libcublas.so.12", cufft="/toolkit/libcufft.so.11"
    )
    assert pip_arguments(driver, architecture, peers=False)[-1].endswith(f"[cuda{cuda}]")
    installed["cusolver"] = "/toolkit/libcusolver.so.11"
    assert pip_arguments(driver, architecture, peers=False) == []
    assert f"cupy-cuda{cuda}x" in pip_arguments(driver, architecture, peers=True)
