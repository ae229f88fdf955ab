"""scikit-cuda's handles are plain ints, which stay valid until they are destroyed."""

from typing import Any

_alive: set[Any] = set()


def number_of(handle: Any) -> int:
    """Keep a new handle for as long as it is open, and return the number that the wrappers know it by."""
    _alive.difference_update([old for old in _alive if old.closed])
    _alive.add(handle)
    return int(handle)
