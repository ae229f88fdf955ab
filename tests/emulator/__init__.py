"""Runs braze's CUDA kernels on the CPU, so that a machine with no GPU tests the cuda device too.

The driver is a stand-in, and the host's C++ compiler takes the place of NVRTC. Of NVIDIA's other libraries
only a few of cuBLAS's are emulated, and nothing is learnt about speed or about races between blocks.
"""

import ctypes
import functools
import hashlib
import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from braze import _core, _kernel_cache, _libraries

HERE = Path(__file__).parent
BUILDS = Path(tempfile.gettempdir(), f"braze-emulator-{os.getuid()}")
FLAGS = ["-std=c++17", "-O1", "-w", "-fPIC", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-gnu-unique"]
CHECKS = ["-fsanitize=alignment", "-fsanitize-undefined-trap-on-error"]
PLAIN = os.environ | {"LD_PRELOAD": ""}  # a sanitizer's runtime would only slow the compiler


def is_possible():
    return platform.machine() == "x86_64" and shutil.which("g++") is not None


def _built(key, suffix, command, source=""):
    """The output of `command`, which is run only if no process has done so for this key."""
    path = BUILDS / (hashlib.sha256(repr(key).encode()).hexdigest()[:24] + suffix)
    if not path.exists():
        draft = path.with_suffix(f".{os.getpid()}")
        done = subprocess.run([*command, "-o", draft], input=source, text=True, capture_output=True, env=PLAIN)
        if done.returncode != 0:
            raise _core.CudaError(f"a kernel did not compile:\n{done.stderr[:4000]}")
        draft.rename(path)
    return path


@functools.cache
def _includes():
    """A folder with the kernel files, and kernel.h precompiled."""
    files = {**_core.kernel_files(), "kernel.h": (HERE / "kernel.h").read_text()}
    folder = BUILDS / hashlib.sha256(repr(files).encode()).hexdigest()[:24]
    if not folder.exists():
        draft = Path(tempfile.mkdtemp(dir=BUILDS))
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)
        subprocess.run(["g++", *FLAGS, *CHECKS, "-x", "c++-header", draft / "kernel.h"], check=True, env=PLAIN)
        try:
            draft.rename(folder)
        except OSError:  # another process was quicker
            shutil.rmtree(draft)
    return folder


def _with_includes(source, files, seen):
    def expand(match):
        name = match[1]
        return "" if name in seen else seen.add(name) or _with_includes(files[name], files, seen)

    return re.sub(r'#include "(.+)"', expand, source)


def _image_of(source, architecture, driver_version):
    whole = _with_includes(source, _core.kernel_files(), set())
    kernels = re.findall(r"^KERNEL\(([^,\n]+?)(?:, .*?)?\)\s+(\w+)\(", whole, re.MULTILINE)
    kernels += [(1024, name) for name in re.findall(r'extern "C"\s+__global__ void (\w+)\(', source)]
    for threads, name in kernels:
        source += (
            f'\nextern "C" int launch_{name}(const unsigned *shape, void **given)'
            f"{{ return emulator::launch<{name}>({threads}, shape, given); }}"
        )
    command = ["g++", *FLAGS, *CHECKS, "-shared", "-I", _includes(), "-include", "kernel.h", "-x", "c++", "-"]
    return os.fsencode(_built((source, whole, (HERE / "kernel.h").read_text()), ".so", command, source))


@functools.wraps(_libraries.locate)
def _locate(library, driver_version, real=_libraries.locate):
    if library != "cublas":
        return real(library, driver_version)
    command = ["g++", "-std=c++17", "-O2", "-shared", "-fPIC", HERE / "cublas.cpp"]
    return os.fsencode(_built((HERE / "cublas.cpp").read_text(), ".so", command))


@functools.cache
def install():
    """Make cuda:0 the emulator, and return its driver. Call this before braze looks for a GPU."""
    BUILDS.mkdir(mode=0o700, exist_ok=True)
    command = ["gcc", "-O1", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", HERE / "driver.c"]
    _kernel_cache.image_of, _libraries.locate = _image_of, _locate
    return ctypes.CDLL(str(_built((HERE / "driver.c").read_text(), ".so", command)))


def is_installed():
    return install.cache_info().currsize > 0
