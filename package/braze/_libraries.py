"""Finds NVIDIA's libraries, in a toolkit or in the wheels of braze's extras."""

import functools
import os
import re

from cuda import pathfinder

from braze._core import CudaError

_ONE_BEHIND = "cufft", "cusolver"  # CUDA 13 has libcufft.so.12


@functools.cache
def locate(library: str, driver_version: int) -> bytes:
    """Load a library such as "cublas" with those that it needs, and return its path."""
    extra = "cuda12" if 0 < driver_version < 13000 else "cuda13"
    try:
        path = pathfinder.load_nvidia_dynamic_lib(library).abs_path
    except pathfinder.DynamicLibNotFoundError as error:
        raise CudaError(f"NVIDIA's {library} library is missing; run: pip install 'braze[{extra}]'") from error
    if numbered := re.search(r"\.so\.(\d+)", os.path.basename(path)):
        cuda = int(numbered[1]) + (library in _ONE_BEHIND)
        if cuda < 12 or 0 < driver_version < 1000 * cuda:
            fault = "is too old" if cuda < 12 else "needs a newer driver"
            raise CudaError(f"{path} {fault}; remove CUDA {cuda}, and run: pip install 'braze[{extra}]'")
    return os.fsencode(path)
