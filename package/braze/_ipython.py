"""``%load_ext braze``."""

import atexit
from typing import Any

from braze._redirect import Redirection, print_summary

_active: list[Redirection] = []


def load_ipython_extension(shell: Any) -> None:
    """From here on, ``import numpy`` gives braze in cells and in the user's own modules."""
    if not _active:
        _active.append(Redirection())
        _active[0].install()
        atexit.register(print_summary)


def unload_ipython_extension(shell: Any) -> None:
    """``import numpy`` gives NumPy again."""
    if _active:
        _active.pop().remove()
        atexit.unregister(print_summary)
        print_summary()
