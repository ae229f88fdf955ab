"""Finds NVIDIA's libraries, in a toolkit or in the wheels of braze's extras."""

import functools
import os

from cuda import pathfinder

from braze._core import CudaError


@functools.cache
def locate(library: str, driver_version: int) -> bytes:
    """Load a library such as "cublas" with those that it needs, and return its path."""
    extra = "cuda12" if 0 < driver_version < 13000 else "cuda13"
    try:
        path = pathfinder.load_nvidia_dynamic_lib(library).abs_path
    except pathfinder.DynamicLibNotFoundError as error:
        raise CudaError(f"NVIDIA's {library} library is missing; run: pip install 'braze[{extra}]'") from error
    if extra == "cuda12" and ".so.13" in os.path.basename(path):
        raise CudaError(f"{path} needs a newer driver; remove CUDA 13, and run: pip install 'braze[cuda12]'")
    return os.fsencode(path)
