"""Compiles C++ for the cpu device with the system's compiler."""

import ctypes
import os
import platform
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from braze import _core, _kernel_cache
from braze.custom._errors import CompileError

# Integers wrap and products round by themselves, as on a GPU. A missing function is an error here, not at the call.
_FLAGS = "-std=c++17 -O3 -shared -fPIC -DBRAZE_HOST -fsigned-char -fwrapv -ffp-contract=off -fno-math-errno".split()
_FLAGS += ["-fno-strict-aliasing", "-fno-semantic-interposition", "-Werror=return-type", "-Wl,-z,defs"]


class Rejected(Exception):
    """Holds the compiler's output."""


def _compiler() -> list[str]:
    name, *options = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    path = shutil.which(name)
    if path is None:
        raise CompileError(
            f"custom kernels on the cpu device need a C++17 compiler, and {name!r} was not found: "
            "install GCC's or Clang's, or set CXX to its name"
        )
    return [path, *options]


def _compile(command: list[str], source: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="braze-") as folder:
        for name, text in {**_core.kernel_files(), "kernel.cpp": source}.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, "utf-8")
        done = subprocess.run(
            [*command, "-I.", "kernel.cpp", "-o", "kernel.so"],
            cwd=folder,
            env=os.environ | {"LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )
        if done.returncode != 0:
            raise Rejected(done.stderr)
        return Path(folder, "kernel.so").read_bytes()


def load(source: str) -> ctypes.CDLL:
    """The library that `source` compiles to. It is never unloaded."""
    command = [*_compiler(), *_FLAGS]
    build = os.stat(command[0])
    facts = command, build.st_size, build.st_mtime_ns, platform.machine(), platform.libc_ver(), _core.kernel_files()
    image = _kernel_cache.cached(repr((facts, source)).encode(), lambda: _compile(command, source))
    with tempfile.NamedTemporaryFile(prefix="braze-", suffix=".so") as file:
        file.write(image)
        file.flush()
        return ctypes.CDLL(file.name)
