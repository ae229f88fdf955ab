"""What braze adds to IPython and Jupyter."""

import atexit
import functools
import sys
from typing import Any

from braze._redirect import Redirection, print_summary
from braze._reports.timing import time_cell

_active: list[Redirection] = []


def running_shell() -> Any:
    """IPython's shell, or None."""
    return getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()


def add_magics(shell: Any) -> None:
    """Gives a shell ``%braze_time`` and ``%%braze_time``. None is ignored."""
    if shell is not None:
        from IPython.core.magic import no_var_expand

        magic = no_var_expand(functools.update_wrapper(functools.partial(time_cell, shell), time_cell))
        shell.register_magic_function(magic, "line_cell", "braze_time")


def load_ipython_extension(shell: Any) -> None:
    """From here on, ``import numpy`` gives braze in cells and in the user's own modules."""
    add_magics(shell)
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
