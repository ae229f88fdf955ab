"""Tells the user's own code from that of installed libraries."""

import functools
import os
import site


@functools.cache
def is_installed(file: str) -> bool:
    """True for a file of the standard library or in site-packages, as it is named or where its links lead."""
    import sysconfig
    from pathlib import Path

    roots = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    roots += [*site.getsitepackages(), site.getusersitepackages()]
    return any(
        not {"site-packages", "dist-packages"}.isdisjoint(path.parts) or any(map(path.is_relative_to, roots))
        for path in (Path(os.path.abspath(file)), Path(file).resolve())
    )
