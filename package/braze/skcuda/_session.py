"""scikit-cuda's global handles. Only scripts' own low-level calls use them, so each is made when first read."""

import importlib
from typing import Any

from braze import _core

_PREFIXES = {"cublas": "cublas", "cusolver": "cusolverDn"}
_handles: dict[str, int] = {}


def _routine(library: str, verb: str) -> Any:
    return getattr(importlib.import_module(f"braze.skcuda.{library}"), _PREFIXES[library] + verb)


def handle(library: str) -> int | None:
    """The handle of 'cublas' or 'cusolver'; None on the cpu device."""
    if library not in _handles and _core.Device() != "cpu":
        _handles[library] = _routine(library, "Create")()
    return _handles.get(library)


def init(allocator: Any = None) -> None:
    """Open the default device. No function needs this first, and memory always comes from braze's pool."""
    _core.Device()


def shutdown() -> None:
    """Destroy the global handles. They are made again if they are read again."""
    while _handles:
        library, number = _handles.popitem()
        _routine(library, "Destroy")(number)
