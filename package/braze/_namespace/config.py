"""Describes this installation, for bug reports."""

import platform
from typing import Any

import numpy

import braze
from braze import _core


def _facts() -> dict[str, Any]:
    from importlib import metadata

    from braze import _kernel_cache, _libraries

    facts: dict[str, Any] = {
        "braze": braze.__version__,
        "python": platform.python_version(),
        "numpy": numpy.__version__,
        "scipy": metadata.version("scipy"),
        "kernel cache": str(_kernel_cache.directory()),
    }
    try:
        facts["default device"] = str(_core.Device())
        gpus = _core.gpus()
    except _core.CudaError as error:
        return facts | {"error": str(error)}
    for ordinal, gpu in enumerate(gpus):
        facts[f"cuda:{ordinal}"] = f"{gpu['name']}, sm_{gpu['architecture']}, {gpu['bytes'] / 2**30:.1f} GiB"
    if gpus:
        driver = gpus[0]["driver"]
        facts["driver"] = f"CUDA {driver // 1000}.{driver % 1000 // 10}"
        for library in "nvrtc", "cublas", "cufft", "cusolver":
            try:
                facts[library] = _libraries.locate(library, driver).decode()
            except _core.CudaError as error:
                facts[library] = str(error)
    return facts


def show_config(mode: str = "stdout") -> dict[str, Any] | None:
    """Print the versions, devices and CUDA libraries in use; with ``mode="dicts"``, return them.

    >>> braze.show_config("dicts")["braze"] == braze.__version__
    True
    """
    if mode not in ("stdout", "dicts"):
        raise AttributeError(f"show_config: mode must be 'stdout' or 'dicts', not {mode!r}")
    if mode == "dicts":
        return _facts()
    print(*(f"{name:<16}{value}" for name, value in _facts().items()), sep="\n")
    return None
